//! Integer division that cannot trap: by multiplication for a constant, in floating point for a vector, and else with
//! a divisor that is made harmless first.

use super::Legalizer;
use crate::lir::Binary::{self, *};
use crate::lir::{Cast, Inst, IntCond, Lane, Unary, Value};

impl Legalizer<'_> {
    pub(super) fn expand_division(&mut self, op: Binary, inst: Inst) -> Option<Value> {
        let (ty, [a, b, ..]) = (inst.ty, inst.args);
        let is_signed = matches!(op, SDiv | SRem);
        let is_remainder = matches!(op, SRem | URem);
        let quotient = match self.constant(b) {
            Some(0) => return Some(b),
            Some(divisor) if op == URem && divisor.is_power_of_two() => {
                return Some(self.binary_imm(And, a, (divisor - 1) as i64));
            }
            Some(divisor) if is_signed => self.divide_signed_by(a, ty.lane().sign_extend(divisor)),
            Some(divisor) => self.divide_unsigned_by(a, divisor),
            None if !ty.is_vector() && ty.bits() < 32 => {
                let extend = if is_signed { Cast::SignExtend } else { Cast::ZeroExtend };
                return Some(self.in_wider_lanes(inst, extend, |this, [a, b]| this.binary(op, a, b)));
            }
            None if !ty.is_vector() => return Some(self.divide_guarded(op, inst)),
            None if ty.lane() == Lane::I64 => return None,
            None => {
                // With twice the bits, a rounded quotient never reaches the next integer.
                let float = ty.with_lane(if ty.lane() == Lane::I32 { Lane::F64 } else { Lane::F32 });
                if !self.fits_register(float) {
                    return Some(self.half_by_half(inst));
                }
                let to_float = if is_signed { Cast::SignedToFloat } else { Cast::UnsignedToFloat };
                let [x, y] = [a, b].map(|operand| self.cast(to_float, float, operand));
                let exact = self.binary(FDiv, x, y);
                let quotient =
                    self.cast(if is_signed { Cast::FloatToSigned } else { Cast::FloatToUnsigned }, ty, exact);
                if is_signed {
                    let (may_overflow, negated) = (self.icmp_imm(IntCond::Eq, b, -1), self.unary(Unary::Neg, a));
                    self.select(may_overflow, negated, quotient)
                } else {
                    quotient
                }
            }
        };
        if !is_remainder {
            return Some(quotient);
        }
        let multiple = self.mul(quotient, b);
        Some(self.sub(a, multiple))
    }

    /// Divides by 1 in place of 0 and -1, the divisors for which the processor may trap.
    fn divide_guarded(&mut self, op: Binary, inst: Inst) -> Value {
        let [a, b, ..] = inst.args;
        let is_harmful = if matches!(op, SDiv | SRem) {
            let next = self.binary_imm(Add, b, 1);
            self.icmp_imm(IntCond::Ule, next, 1)
        } else {
            self.icmp_imm(IntCond::Eq, b, 0)
        };
        let one = self.int(inst.ty, 1);
        let divisor = self.select(is_harmful, one, b);
        let result = self.place(Inst::new(inst.op, inst.ty, &[a, divisor], 0));
        if op != SDiv {
            return result;
        }
        let negated = self.unary(Unary::Neg, a);
        self.select(is_harmful, negated, result)
    }

    /// Granlund and Montgomery's method, as is the signed one.
    fn divide_unsigned_by(&mut self, a: Value, divisor: u64) -> Value {
        if divisor.is_power_of_two() {
            return self.binary_imm(UShr, a, divisor.ilog2().into());
        }
        let (width, log) = (self.ty(a).lane().bits(), divisor.ilog2() + 1);
        if let Some((factor, shift)) = reciprocal(divisor, width, width) {
            let high = self.binary_imm(UMulHigh, a, factor);
            return self.binary_imm(UShr, high, shift);
        }
        let divisor = u128::from(divisor);
        let high = self.binary_imm(UMulHigh, a, ((((1 << log) - divisor) << width) / divisor + 1) as i64);
        let rest = self.sub(a, high);
        let half = self.binary_imm(UShr, rest, 1);
        let sum = self.add(high, half);
        self.binary_imm(UShr, sum, (log - 1).into())
    }

    fn divide_signed_by(&mut self, a: Value, divisor: i64) -> Value {
        let (width, magnitude) = (self.ty(a).lane().bits(), divisor.unsigned_abs());
        let log = magnitude.ilog2();
        let sign = self.binary_imm(SShr, a, (width - 1).into());
        let quotient = if magnitude == 1 {
            a
        } else if magnitude.is_power_of_two() {
            let bias = self.binary_imm(UShr, sign, (width - log).into());
            let biased = self.add(a, bias);
            self.binary_imm(SShr, biased, log.into())
        } else if let Some((factor, shift)) = reciprocal(magnitude, width, width - 1) {
            let high = self.binary_imm(SMulHigh, a, factor);
            let floor = self.binary_imm(SShr, high, shift);
            self.sub(floor, sign)
        } else {
            let high = self.binary_imm(SMulHigh, a, ((1u128 << (width + log)) / u128::from(magnitude) + 1) as i64);
            let sum = self.add(a, high);
            let floor = self.binary_imm(SShr, sum, log.into());
            self.sub(floor, sign)
        };
        if divisor < 0 { self.unary(Unary::Neg, quotient) } else { quotient }
    }
}

/// A factor below `2^bits` and a shift such that the high half of a product with it, shifted, is the quotient by
/// `divisor` of any magnitude up to `2^bits`. Most divisors that are no power of two have one; the others need one more bit.
fn reciprocal(divisor: u64, width: u32, bits: u32) -> Option<(i64, i64)> {
    (0..=divisor.ilog2()).find_map(|shift| {
        let one = 1u128 << (width + shift);
        let factor = one.div_ceil(divisor.into());
        let excess = factor * u128::from(divisor) - one;
        (factor >> bits == 0 && excess < one >> bits).then_some((factor as i64, shift.into()))
    })
}
