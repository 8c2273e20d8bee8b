//! Arrow's types as kernels see them, and the types that operands of different ones meet in. The rules are DataFusion's.

use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType, TimeUnit};
use tightloop::Type;

/// How the values of a type are computed with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Truth,
    /// Integers, decimals, dates and times, with all that their storage can hold. Arrow does not hold a decimal to its
    /// precision.
    Exact(Range),
    Float(Type),
    Text,
    /// Only whether it is null can be asked.
    Opaque,
}

impl Class {
    pub(crate) fn of(ty: &DataType) -> Self {
        use DataType::*;
        match ty {
            Boolean => Self::Truth,
            Int8 => Self::Exact(Range::signed(8)),
            Int16 => Self::Exact(Range::signed(16)),
            Int32 | Date32 => Self::Exact(Range::signed(32)),
            Int64 | Date64 | Timestamp(..) | Duration(_) => Self::Exact(Range::signed(64)),
            UInt8 => Self::Exact(Range::unsigned(8)),
            UInt16 => Self::Exact(Range::unsigned(16)),
            UInt32 => Self::Exact(Range::unsigned(32)),
            UInt64 => Self::Exact(Range::unsigned(64)),
            Decimal128(1..=DECIMAL128_MAX_PRECISION, 0..=38) => Self::Exact(Range::signed(128)),
            Float32 => Self::Float(Type::F32),
            Float64 => Self::Float(Type::F64),
            Utf8 | LargeUtf8 | Utf8View => Self::Text,
            _ => Self::Opaque,
        }
    }

    /// Whether a kernel can make a column of it.
    pub(crate) fn is_computed(self) -> bool {
        !matches!(self, Self::Text | Self::Opaque)
    }
}

/// The integers from `min` to `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub(crate) min: i128,
    pub(crate) max: i128,
}

impl Range {
    pub(crate) const fn signed(bits: u32) -> Self {
        Self { min: i128::MIN >> (128 - bits), max: i128::MAX >> (128 - bits) }
    }

    pub(crate) const fn unsigned(bits: u32) -> Self {
        Self { min: 0, max: i128::MAX >> (127 - bits) }
    }

    pub(crate) const fn point(value: i128) -> Self {
        Self { min: value, max: value }
    }

    /// What the storage of `ty` can hold.
    pub(crate) fn stored(ty: &DataType) -> Self {
        if let Class::Exact(range) = Class::of(ty) { range } else { Self::point(0) }
    }

    /// What a cast to `ty` lets through.
    pub(crate) fn declared(ty: &DataType) -> Self {
        let DataType::Decimal128(precision, _) = *ty else { return Self::stored(ty) };
        let max = power_of_ten(precision.into()) - 1;
        Self { min: -max, max }
    }

    /// The bits that tell its integers apart.
    pub(crate) fn bits(self) -> u32 {
        128 - self.max.abs_diff(self.min).leading_zeros()
    }

    pub(crate) fn contains(self, value: i128) -> bool {
        (self.min..=self.max).contains(&value)
    }

    pub(crate) fn is_within(self, other: Self) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The part of this range that is in `bounds`, or the nearest bound if there is none.
    pub(crate) fn clamp(self, bounds: Self) -> Self {
        Self { min: self.min.clamp(bounds.min, bounds.max), max: self.max.clamp(bounds.min, bounds.max) }
    }
}

/// `exponent` is at most 38.
pub(crate) fn power_of_ten(exponent: i32) -> i128 {
    10i128.pow(exponent.unsigned_abs())
}

/// The digits after the point.
pub(crate) fn scale(ty: &DataType) -> i32 {
    if let DataType::Decimal128(_, scale) = *ty { scale.into() } else { 0 }
}

pub(crate) fn is_decimal(ty: &DataType) -> bool {
    matches!(ty, DataType::Decimal128(..)) && Class::of(ty) != Class::Opaque
}

pub(crate) fn is_number(ty: &DataType) -> bool {
    ty.is_numeric() && Class::of(ty) != Class::Opaque
}

pub(crate) fn ticks_per_second(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    }
}

/// A decimal with at most the precision that there can be.
pub(crate) fn decimal(precision: i32, scale: i32) -> DataType {
    DataType::Decimal128(precision.clamp(1, DECIMAL128_MAX_PRECISION.into()) as u8, scale as i8)
}

/// The digits before and after the point that hold every value of an integer or a decimal.
pub(crate) fn digits(ty: &DataType) -> (i32, i32) {
    match *ty {
        DataType::Decimal128(precision, scale) => (i32::from(precision) - i32::from(scale), scale.into()),
        _ => (Range::unsigned(Range::stored(ty).bits()).max.ilog10() as i32 + 1, 0),
    }
}

/// The type in which values of `a` and `b` are compared or chosen between.
pub(crate) fn common(a: &DataType, b: &DataType) -> Option<DataType> {
    use DataType::*;
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Null, other) | (other, Null) => other.clone(),
        _ if Class::of(a) == Class::Text && Class::of(b) == Class::Text => a.clone(),
        (Date32, Int32) | (Int32, Date32) => Date32,
        _ if !is_number(a) || !is_number(b) => return None,
        (Float64, other @ Decimal128(..)) | (other @ Decimal128(..), Float64) => {
            return common(other, &decimal(30, 15));
        }
        (Float32, other @ Decimal128(..)) | (other @ Decimal128(..), Float32) => return common(other, &decimal(14, 7)),
        (Float64, _) | (_, Float64) => Float64,
        (Float32, _) | (_, Float32) => Float32,
        _ => {
            let both = Range::stored(a).union(Range::stored(b));
            let integers = [UInt8, Int8, UInt16, Int16, UInt32, Int32, UInt64, Int64];
            let ((whole_a, scale_a), (whole_b, scale_b)) = (digits(a), digits(b));
            let wider = || decimal(whole_a.max(whole_b) + scale_a.max(scale_b), scale_a.max(scale_b));
            integers.into_iter().find(|ty| both.is_within(Range::stored(ty))).unwrap_or_else(wider)
        }
    })
}

/// Whether a cast is compiled. Those that need a calendar, a time zone or a parser are not.
pub(crate) fn can_cast(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    match (from, to) {
        _ if is_number(from) && is_number(to) => true,
        (Boolean, number) | (number, Boolean) => is_number(number) && !is_decimal(number),
        (Date32, Int32 | Int64 | Date64 | Timestamp(_, None)) | (Int32 | Int64 | Date64, Date32) => true,
        (Date64 | Timestamp(..) | Duration(_), Int64) | (Int64, Date64 | Timestamp(_, None) | Duration(_)) => true,
        (Timestamp(_, from), Timestamp(_, to)) => from.is_some() || to.is_none(),
        _ => Class::of(from) == Class::Text && Class::of(to) == Class::Text,
    }
}
