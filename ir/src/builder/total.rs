//! Casts and shifts that have a result for every operand, where MLIR's own ops give poison.

use super::known::{FloatRange, unsigned_bound};
use super::operand::Raw;
use super::session::{Checked, Context};
use super::sign::Sign;
use super::{Builder, Expr};
use crate::dialect::arith::{self, FloatPredicate, IntPredicate};
use crate::scalar::Format;
use crate::{OpKind, Type, Value};

impl<'b> Builder<'b> {
    /// A shift that goes on past the width: until nothing is left, or only the sign.
    #[track_caller]
    pub(super) fn shift(self, kind: OpKind, operands: [Raw<'b>; 2]) -> Expr<'b> {
        self.make(|cx| {
            let [value, amount] = cx.alike(operands)?;
            let ty = cx.ty(value);
            cx.expect_sign(&operands[..1], ty, Sign::of_kind(kind))?;
            cx.expect_sign(&operands[1..], ty, Some(Sign::Unsigned))?;
            let shifted = arith::apply(cx, kind, &[value, amount]);
            cx.checked(shifted)?;
            let last = u64::from(cx.width(cx.element_type(ty)).unwrap_or(1)) - 1;
            if unsigned_bound(cx, amount) <= last {
                return Ok(shifted);
            }
            let last = arith::splat(cx, ty, last);
            let is_within = arith::cmpi(cx, IntPredicate::Ule, amount, last);
            let rest =
                if kind == arith::SHRSI { arith::apply(cx, kind, &[value, last]) } else { arith::splat(cx, ty, 0) };
            Ok(arith::select(cx, is_within, shifted, rest))
        })
    }
}

impl Context<'_, '_> {
    /// Demands that each Rust number among `operands` keep its value as a `ty` that is read with `sign`.
    pub(super) fn expect_sign(&self, operands: &[Raw<'_>], ty: Type, sign: Option<Sign>) -> Checked<()> {
        let element = self.element_type(ty);
        let (Some(sign), Some(Format::Int(width))) = (sign, Format::of(self, element)) else { return Ok(()) };
        let (least, most) = sign.limits(width.into());
        operands.iter().try_for_each(|operand| match *operand {
            Raw::Integer(number, own) if own != Type::I1 && !(least..=most).contains(&number) => {
                let (sign, ty) =
                    (if sign == Sign::Signed { "a signed" } else { "an unsigned" }, self.display_type(element));
                Err(format!("expected {sign} {ty}, from {least} to {most}, found {number}"))
            }
            _ => Ok(()),
        })
    }

    /// The float `value` as the nearest integer of type `to` towards zero, and NaN as 0: Rust's `as`.
    pub(super) fn saturate(&mut self, mut value: Value, to: Type, sign: Sign) -> Checked<Value> {
        let mut from = self.element_type(self.ty(value));
        if matches!(from, Type::F16 | Type::BF16) {
            (value, from) = (self.convert(value, Type::F32, Sign::Signed)?, Type::F32);
        }
        let (Some(format), Some(Format::Int(width))) = (Format::of(self, from), Format::of(self, to)) else {
            return self.convert(value, to, sign);
        };
        let ((least, most), known) = (sign.limits(width.into()), FloatRange::of(self, value));
        // The ends of the range: zero or powers of two, and so exact.
        let (floor, ceiling) = (least as f64, (most + 1) as f64);
        let (may_be_low, may_be_high) = (known.least.trunc() < floor, known.most >= ceiling);
        let most_is_a_float = format.decode(format.encode(most as f64)) < ceiling;

        let (original, floats) = (value, self.ty(value));
        let mut hold = |cx: &mut Self, is_inside, limit: f64| {
            let limit = arith::splat(cx, floats, format.encode(limit));
            let is_inside = arith::cmpf(cx, is_inside, value, limit);
            value = arith::select(cx, is_inside, value, limit);
        };
        // A NaN fails this test too, so where the floor is zero it needs none of its own.
        if may_be_low || known.may_be_nan && least == 0 {
            hold(self, FloatPredicate::Ogt, floor);
        }
        if may_be_high && most_is_a_float {
            hold(self, FloatPredicate::Olt, most as f64);
        }
        let mut integer = self.convert(value, to, sign)?;
        let mut except = |cx: &mut Self, predicate, other: Value, result: i128| {
            let (applies, ty) = (arith::cmpf(cx, predicate, original, other), cx.ty(integer));
            let result = arith::splat(cx, ty, result as u64);
            integer = arith::select(cx, applies, result, integer);
        };
        if may_be_high && !most_is_a_float {
            let ceiling = arith::splat(self, floats, format.encode(ceiling));
            except(self, FloatPredicate::Oge, ceiling, most);
        }
        if known.may_be_nan && least != 0 {
            except(self, FloatPredicate::Uno, original, 0);
        }
        Ok(integer)
    }
}
