//! Conversions between numeric types, which pick their op by the two types.

use std::cmp::Ordering;

use super::operand::{IntoRaw, Raw};
use super::session::{Checked, Context};
use super::sign::Sign;
use super::{Builder, Expr};
use crate::dialect::arith;
use crate::{OpKind, Type, Value};

/// The kinds of number that a conversion takes or gives. `index` is an integer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Integer,
    Float,
    Any,
}

impl<'b> Expr<'b> {
    /// This number as a `ty`, as Rust's `as` makes it: integers are taken as signed, `true` is 1, and a float is
    /// rounded towards zero and held within the integers of `ty`, with NaN as 0. Of a vector, each lane is converted.
    #[track_caller]
    pub fn cast(self, ty: Type) -> Self {
        self.cast_as(ty, Sign::Signed)
    }

    /// [`Self::cast`] with integers taken as unsigned.
    #[track_caller]
    pub fn ucast(self, ty: Type) -> Self {
        self.cast_as(ty, Sign::Unsigned)
    }

    #[track_caller]
    fn cast_as(self, ty: Type, sign: Sign) -> Self {
        self.builder.make(|cx| {
            let (from, to) = (cx.element_type(cx.ty(self.value)), cx.element_type(ty));
            cx.expect_class(from, Class::Any)?;
            cx.expect_class(to.signless(), Class::Any)?;
            let sign_of = |integer: Type| if integer.is_unsigned() { Sign::Unsigned } else { sign };
            if cx.is_float(self.value) && cx.is_integer(to.signless()) {
                return cx.saturate(self.value, to.signless(), sign_of(to));
            }
            cx.convert(self.value, to.signless(), sign_of(from))
        })
    }

    /// The same bits as a `ty` of the same width.
    #[track_caller]
    pub fn bitcast(self, ty: Type) -> Self {
        self.builder.cast_by(arith::BITCAST, self.raw(), ty.signless())
    }
}

impl<'b> Builder<'b> {
    /// Converts from a number of the first class to one of the second.
    #[track_caller]
    pub(super) fn convert(self, operand: Raw<'b>, ty: Type, classes: [Class; 2], sign: Sign) -> Expr<'b> {
        self.make(|cx| {
            let value = cx.resolve(operand, None)?;
            cx.expect_sign(&[operand], cx.ty(value), Some(sign))?;
            let to = cx.element_type(ty);
            cx.expect_class(cx.element_type(cx.ty(value)), classes[0])?;
            cx.expect_class(to, classes[1])?;
            cx.convert(value, to, sign)
        })
    }

    /// Converts with exactly this op.
    #[track_caller]
    pub(super) fn cast_by(self, kind: OpKind, value: Raw<'b>, ty: Type) -> Expr<'b> {
        self.make(|cx| {
            let value = cx.resolve(value, None)?;
            let to = cx.element_type(ty);
            cx.cast(kind, value, to)
        })
    }
}

impl Context<'_, '_> {
    fn expect_class(&self, ty: Type, class: Class) -> Checked<()> {
        let (is_integer, is_float) = (self.is_integer(ty), self.as_float(ty).is_some());
        let (holds, expected) = match class {
            Class::Integer => (is_integer, "an integer"),
            Class::Float => (is_float, "a float"),
            Class::Any => (is_integer || is_float, "a number"),
        };
        if holds { Ok(()) } else { Err(format!("expected {expected} type, found {}", self.display_type(ty))) }
    }

    fn cast(&mut self, kind: OpKind, value: Value, to: Type) -> Checked<Value> {
        let result = arith::cast(self, kind, value, to);
        self.checked(result)
    }

    pub(super) fn convert(&mut self, value: Value, to: Type, sign: Sign) -> Checked<Value> {
        let from = self.element_type(self.ty(value));
        if from == to {
            return Ok(value);
        }
        let by_sign = |if_signed, if_unsigned| if sign == Sign::Signed { if_signed } else { if_unsigned };
        let has_index = from == Type::INDEX || to == Type::INDEX;
        let kind = match (self.is_integer(from), self.is_integer(to), self.width(from).cmp(&self.width(to))) {
            (true, true, _) if has_index => by_sign(arith::INDEX_CAST, arith::INDEX_CASTUI),
            _ if has_index => return self.convert_through(value, [Type::I64, to], sign),
            (true, true, Ordering::Less) => by_sign(arith::EXTSI, arith::EXTUI),
            (true, true, _) => arith::TRUNCI,
            (true, false, _) => by_sign(arith::SITOFP, arith::UITOFP),
            (false, true, _) => by_sign(arith::FPTOSI, arith::FPTOUI),
            (false, false, Ordering::Less) => arith::EXTF,
            (false, false, Ordering::Equal) if from != Type::F32 => {
                return self.convert_through(value, [Type::F32, to], sign);
            }
            (false, false, _) => arith::TRUNCF,
        };
        self.cast(kind, value, to)
    }

    fn convert_through(&mut self, value: Value, steps: [Type; 2], sign: Sign) -> Checked<Value> {
        steps.into_iter().try_fold(value, |value, to| self.convert(value, to, sign))
    }
}
