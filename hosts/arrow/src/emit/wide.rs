//! Integers of 128 bits, as two of 64.

use tightloop::ir::dialect::arith;
use tightloop::ir::{NewOp, OpKind};
use tightloop::{Builder, Emit, Expr, JitBuilder, Type};

const TWO_TO_64: f64 = 18_446_744_073_709_551_616.0;

/// The host functions that give the halves of a quotient.
const QUOTIENT: [&str; 2] = ["quotient_low", "quotient_high"];

#[derive(Clone, Copy)]
pub(super) struct Wide<'k> {
    pub(super) low: Expr<'k>,
    pub(super) high: Expr<'k>,
}

/// Gives kernels the functions that they call.
pub(crate) fn with_host_functions(jit: JitBuilder) -> JitBuilder {
    let join = |low: u64, high: i64| i128::from(high) << 64 | i128::from(low);
    QUOTIENT.into_iter().zip([0, 64]).fold(jit, |jit, (name, shift)| {
        jit.host_fn(name, move |a: u64, b: i64, c: u64, d: i64| {
            (join(a, b).checked_div(join(c, d)).unwrap_or(0) >> shift) as i64
        })
    })
}

/// Both halves of the product of two `i64`.
fn extended<'k>(kind: OpKind, a: Expr<'k>, b: Expr<'k>) -> Wide<'k> {
    let halves = a.builder().op(NewOp::new(kind).operands(&[a.value(), b.value()]).results(&[Type::I64; 2]));
    Wide { low: halves[0], high: halves[1] }
}

impl<'k> Wide<'k> {
    pub(super) fn constant(b: Builder<'k>, value: i128) -> Self {
        Self { low: b.constant(Type::I64, value as i64), high: b.constant(Type::I64, (value >> 64) as i64) }
    }

    pub(super) fn product(a: Expr<'k>, b: Expr<'k>) -> Self {
        extended(arith::MULSI_EXTENDED, a, b)
    }

    pub(super) fn select(condition: Expr<'k>, yes: Self, no: Self) -> Self {
        Self { low: condition.select(yes.low, no.low), high: condition.select(yes.high, no.high) }
    }

    pub(super) fn equals(self, other: Self) -> Expr<'k> {
        ((self.low ^ other.low) | (self.high ^ other.high)).eq(0)
    }

    pub(super) fn is_less(self, other: Self) -> Expr<'k> {
        self.high.slt(other.high) | (self.high.eq(other.high) & self.low.ult(other.low))
    }

    /// The sum, and whether it has wrapped.
    pub(super) fn add(self, other: Self) -> (Self, Expr<'k>) {
        let low = self.low + other.low;
        let high = self.high + other.high + low.ult(self.low).ucast(Type::I64);
        (Self { low, high }, ((self.high ^ high) & (other.high ^ high)).slt(0))
    }

    pub(super) fn subtract(self, other: Self) -> (Self, Expr<'k>) {
        let high = self.high - other.high - self.low.ult(other.low).ucast(Type::I64);
        (Self { low: self.low - other.low, high }, ((self.high ^ other.high) & (self.high ^ high)).slt(0))
    }

    /// What is not used of the test for wrapping is removed as dead code.
    pub(super) fn multiply(self, other: Self) -> (Self, Expr<'k>) {
        let lowest = extended(arith::MULUI_EXTENDED, self.low, other.low);
        let product = Self { high: lowest.high + self.low * other.high + self.high * other.low, ..lowest };

        let [a, b] = [self, other].map(|factor| factor.negated_if(factor.high.slt(0)));
        let is_first_long = a.high.ne(0);
        let (long, short) = (Self::select(is_first_long, a, b), Self::select(is_first_long, b, a));
        let [lower, upper] = [long.low, long.high].map(|half| extended(arith::MULUI_EXTENDED, half, short.low));
        let high = lower.high + upper.low;
        let is_beyond_128_bits = (short.high | upper.high).ne(0) | high.ult(upper.low);
        let is_least = high.eq(i64::MIN) & lower.low.eq(0) & (self.high ^ other.high).slt(0);
        (product, is_beyond_128_bits | (high.slt(0) & !is_least))
    }

    /// The quotient by a divisor that is neither 0 nor -1.
    pub(super) fn divide(self, divisor: Self) -> Self {
        let b = self.low.builder();
        let [low, high] = QUOTIENT.map(|name| {
            b.call(b.declare(name, &[Type::I64; 4], &[Type::I64]), &[self.low, self.high, divisor.low, divisor.high])[0]
        });
        Self { low, high }
    }

    fn negated_if(self, condition: Expr<'k>) -> Self {
        Self::select(condition, Self::constant(condition.builder(), 0).subtract(self).0, self)
    }

    /// The nearest `f64`.
    pub(super) fn to_float(self) -> Expr<'k> {
        let Self { low, high } = self.negated_if(self.high.slt(0));
        // The top 64 bits round as all would, once the last of them says whether any other is set.
        let spare = high.leading_zeros();
        let top = (high << spare) | low.lshr(64 - spare) | (low << spare).ne(0).ucast(Type::I64);
        let scale = ((1023 + 64 - spare) << 52).bitcast(Type::F64);
        let magnitude = top.ucast(Type::F64) * scale;
        self.high.slt(0).select(-magnitude, magnitude)
    }

    /// `whole` is an `f64` without a fraction, in range.
    pub(super) fn from_float(whole: Expr<'k>) -> Self {
        let high = (whole.abs() / TWO_TO_64).floor();
        let low = whole.abs() - high * TWO_TO_64;
        Self { low: low.ucast(Type::I64), high: high.ucast(Type::I64) }.negated_if(whole.lt(0.0))
    }
}
