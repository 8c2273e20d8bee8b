//! Integers, decimals and times, each in as few bits as its range needs. An operation that cannot overflow on such
//! ranges has no check.
//!
//! A row that is null or has failed may hold any bits. No operation faults on those.

use tightloop::{Builder, Expr, Type};

use super::wide::Wide;
use crate::expr::op::Arithmetic;
use crate::types::Range;

#[derive(Clone, Copy)]
pub(super) struct Exact<'k> {
    /// An `i32` or an `i64`.
    low: Expr<'k>,
    /// There if the range needs more than 64 bits.
    high: Option<Expr<'k>>,
    pub(super) range: Range,
}

/// A result, and the condition under which it is wrong, if there is one.
pub(super) type Checked<'k> = (Exact<'k>, Option<Expr<'k>>);

/// Whether either condition holds.
pub(super) fn either<'k>(a: Option<Expr<'k>>, b: Option<Expr<'k>>) -> Option<Expr<'k>> {
    a.into_iter().chain(b).reduce(|a, b| a | b)
}

pub(super) fn integer_type(bits: u32) -> Type {
    match bits {
        ..=8 => Type::I8,
        9..=16 => Type::I16,
        17..=32 => Type::I32,
        _ => Type::I64,
    }
}

/// The narrower of `i32` and `i64` that holds all of `range`.
fn container(range: Range) -> Option<Type> {
    [32, 64].into_iter().find(|&bits| range.is_within(Range::signed(bits))).map(integer_type)
}

/// The range of a sum, a difference or a product, unless it passes 128 bits.
fn range_of(arithmetic: Arithmetic, a: Range, b: Range) -> Option<Range> {
    let apply = match arithmetic {
        Arithmetic::Add => i128::checked_add,
        Arithmetic::Subtract => i128::checked_sub,
        _ => i128::checked_mul,
    };
    let corners = [(a.min, b.min), (a.min, b.max), (a.max, b.min), (a.max, b.max)];
    let corners = corners.map(|(a, b)| apply(a, b).map(Range::point));
    corners.into_iter().try_fold(corners[0]?, |range, corner| Some(range.union(corner?)))
}

fn wrapping<'k>(arithmetic: Arithmetic, a: Expr<'k>, b: Expr<'k>) -> Expr<'k> {
    match arithmetic {
        Arithmetic::Add => a + b,
        Arithmetic::Subtract => a - b,
        _ => a * b,
    }
}

impl<'k> Exact<'k> {
    /// `value` is a signed integer in `range`.
    pub(super) fn new(value: Expr<'k>, range: Range) -> Self {
        Self { low: if value.ty() == Type::I64 { value } else { value.cast(Type::I32) }, high: None, range }
    }

    pub(super) fn from_wide(Wide { low, high }: Wide<'k>, range: Range) -> Self {
        Self { low, high: Some(high), range: Range::signed(128) }.within(range)
    }

    pub(super) fn constant(b: Builder<'k>, value: i128) -> Self {
        match container(Range::point(value)) {
            Some(ty) => Self::new(b.constant(ty, value as i64), Range::point(value)),
            None => Self::from_wide(Wide::constant(b, value), Range::point(value)),
        }
    }

    pub(super) fn from_truth(condition: Expr<'k>) -> Self {
        Self::new(condition.ucast(Type::I32), Range::unsigned(1))
    }

    /// The low bits of `bits`, read as an integer of 64 bits or fewer that has the range `stored`.
    pub(super) fn from_bits(bits: Expr<'k>, stored: Range) -> Self {
        let bits = bits.cast(integer_type(stored.bits()));
        match container(stored) {
            Some(ty) => Self::new(if stored.min < 0 { bits } else { bits.ucast(ty) }, stored),
            None => Self::from_wide(Wide { low: bits, high: bits.builder().constant(Type::I64, 0) }, stored),
        }
    }

    /// The same number, in the rows where it lies within `bounds`.
    pub(super) fn within(self, bounds: Range) -> Self {
        let range = self.range.clamp(bounds);
        Self { high: self.high.filter(|_| container(range).is_none()), range, ..self }
    }

    /// Fails where the number lies outside `bounds`.
    pub(super) fn checked(self, bounds: Range) -> Checked<'k> {
        let below = (self.range.min < bounds.min).then(|| self.is_less(self.like(bounds.min)));
        let above = (self.range.max > bounds.max).then(|| self.like(bounds.max).is_less(self));
        (self.within(bounds), either(below, above))
    }

    /// Another number in the same kernel.
    pub(super) fn like(self, value: i128) -> Self {
        Self::constant(self.low.builder(), value)
    }

    /// The low bits, as an integer type of at most 64.
    pub(super) fn bits(self, ty: Type) -> Expr<'k> {
        self.low.cast(ty)
    }

    /// The number in the lane that it has, unless it needs two.
    pub(super) fn narrow(self) -> Option<Expr<'k>> {
        self.high.is_none().then_some(self.low)
    }

    pub(super) fn wide(self) -> Wide<'k> {
        let low = self.bits(Type::I64);
        let sign = || if self.range.min < 0 { low.ashr(63) } else { low.builder().constant(Type::I64, 0) };
        Wide { low, high: self.high.unwrap_or_else(sign) }
    }

    /// The lane for an operation on both that has to hold `range`. Narrowing would cost shuffles, so it is no narrower
    /// than theirs.
    fn lane_with(self, other: Self, range: Range) -> Option<Type> {
        let is_long = [self, other].iter().any(|operand| operand.low.ty() == Type::I64);
        container(range).map(|ty| if is_long { Type::I64 } else { ty })
    }

    /// Both in one lane, if they fit.
    fn pair(self, other: Self) -> Option<[Expr<'k>; 2]> {
        self.lane_with(other, self.range.union(other.range)).map(|ty| [self.bits(ty), other.bits(ty)])
    }

    pub(super) fn equals(self, other: Self) -> Expr<'k> {
        self.pair(other).map_or_else(|| self.wide().equals(other.wide()), |[a, b]| a.eq(b))
    }

    pub(super) fn is_less(self, other: Self) -> Expr<'k> {
        self.pair(other).map_or_else(|| self.wide().is_less(other.wide()), |[a, b]| a.slt(b))
    }

    pub(super) fn select(condition: Expr<'k>, yes: Self, no: Self) -> Self {
        let range = yes.range.union(no.range);
        match yes.pair(no) {
            Some([yes, no]) => Self::new(condition.select(yes, no), range),
            None => Self::from_wide(Wide::select(condition, yes.wide(), no.wide()), range),
        }
    }

    /// A sum, a difference or a product. It fails only beyond 128 bits, where it wraps.
    pub(super) fn apply(self, arithmetic: Arithmetic, other: Self) -> Checked<'k> {
        let range = range_of(arithmetic, self.range, other.range);
        let (wide, has_wrapped) = match (range, arithmetic) {
            (Some(range), _) if range.min == range.max => return (self.like(range.min), None),
            (Some(range), _) if let Some(ty) = self.lane_with(other, range) => {
                let [a, b] = [self, other].map(|operand| match arithmetic {
                    // One instruction multiplies two halves into a whole.
                    Arithmetic::Multiply => operand.bits(container(operand.range).unwrap_or(ty)).cast(ty),
                    _ => operand.bits(ty),
                });
                return (Self::new(wrapping(arithmetic, a, b), range), None);
            }
            (_, Arithmetic::Add) => self.wide().add(other.wide()),
            (_, Arithmetic::Subtract) => self.wide().subtract(other.wide()),
            (Some(range), _) if self.high.or(other.high).is_none() => {
                return (Self::from_wide(Wide::product(self.bits(Type::I64), other.bits(Type::I64)), range), None);
            }
            _ => self.wide().multiply(other.wide()),
        };
        (Self::from_wide(wide, range.unwrap_or(Range::signed(128))), range.is_none().then_some(has_wrapped))
    }

    /// [`Self::apply`] in an integer type of 64 bits or fewer.
    pub(super) fn apply_wrapping(self, arithmetic: Arithmetic, other: Self, stored: Range) -> Self {
        if range_of(arithmetic, self.range, other.range).is_some_and(|range| range.is_within(stored)) {
            return self.apply(arithmetic, other).0;
        }
        let ty = integer_type(stored.bits().max(32));
        Self::from_bits(wrapping(arithmetic, self.bits(ty), other.bits(ty)), stored)
    }

    pub(super) fn times(self, factor: i128) -> Checked<'k> {
        if factor == 1 { (self, None) } else { self.apply(Arithmetic::Multiply, self.like(factor)) }
    }

    pub(super) fn negated(self) -> Checked<'k> {
        self.like(0).apply(Arithmetic::Subtract, self)
    }

    /// Whether the number is `value`, if it can be.
    pub(super) fn is(self, value: i128) -> Option<Expr<'k>> {
        self.range.contains(value).then(|| self.equals(self.like(value)))
    }

    /// The quotient, rounded towards zero, and the remainder. A divisor of 0 counts as 1.
    pub(super) fn divide(self, divisor: Self) -> (Checked<'k>, Self) {
        let both = self.range.union(divisor.range).union(Range::point(1));
        let largest = |range: Range| i128::try_from(range.min.unsigned_abs()).unwrap_or(i128::MAX).max(range.max);
        let most = largest(divisor.range).max(1);
        let remainders = self.range.union(Range::point(0)).clamp(Range { min: -most, max: most });
        let quotients = match divisor.range {
            Range { min: least @ 1.., .. } => {
                Range { min: self.range.min.min(0) / least, max: self.range.max.max(0) / least }
            }
            _ => self.range.union(Range { min: -largest(self.range), max: largest(self.range) }),
        };
        // The processor would trap on the least number by -1, so that quotient is made by negating.
        let (quotient, remainder) = match container(both) {
            Some(ty) => {
                let (a, b) = (self.bits(ty), divisor.bits(ty));
                let b =
                    if divisor.range.min == divisor.range.max && most > 1 { b } else { (b + 1).ule(1).select(1, b) };
                let (quotient, lane) = (a.sdiv(b), Range::signed(if ty == Type::I32 { 32 } else { 64 }));
                (Self::new(quotient, quotients.clamp(lane)), Self::new(a - quotient * b, remainders))
            }
            None => {
                let is_harmful = either(divisor.is(0), divisor.is(-1));
                let b = is_harmful.map_or(divisor, |is_harmful| Self::select(is_harmful, self.like(1), divisor)).wide();
                let quotient = self.wide().divide(b);
                let remainder = self.wide().subtract(quotient.multiply(b).0).0;
                (Self::from_wide(quotient, quotients), Self::from_wide(remainder, remainders))
            }
        };
        let Some(is_negating) = divisor.is(-1) else { return ((quotient, None), remainder) };
        let (negated, has_wrapped) = self.negated();
        ((Self::select(is_negating, negated, quotient), has_wrapped.map(|it| it & is_negating)), remainder)
    }

    /// The nearest float. Only an unsigned integer of 64 bits may need two lanes and become an `f32`.
    pub(super) fn to_float(self, ty: Type) -> Expr<'k> {
        match container(self.range) {
            Some(narrowest) => self.bits(narrowest).cast(ty),
            None if self.range.is_within(Range::unsigned(64)) => self.low.ucast(ty),
            None => self.wide().to_float(),
        }
    }

    /// `whole` is a float without a fraction. It fails outside `bounds`, and as a NaN.
    pub(super) fn from_float(whole: Expr<'k>, bounds: Range) -> Checked<'k> {
        let bits = [32, 64].into_iter().find(|&bits| bounds.is_within(Range::signed(bits))).unwrap_or(128);
        let limit = 2f64.powi(bits as i32 - 1);
        let fits = whole.ge(-limit) & whole.lt(limit);
        let number = match bits {
            128 => Self::from_wide(Wide::from_float(whole.cast(Type::F64)), Range::signed(bits)),
            _ => Self::new(whole.cast(integer_type(bits)), Range::signed(bits)),
        };
        let (number, is_outside) = number.checked(bounds);
        (number, either(Some(!fits), is_outside))
    }
}
