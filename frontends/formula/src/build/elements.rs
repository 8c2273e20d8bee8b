//! What each operation makes of single elements, as NumPy computes it. None can fault.

use std::cmp::Ordering;

use tightloop_ir::dialect::arith::IntPredicate;
use tightloop_ir::{Builder, Expr, Type};

use crate::dtype::{DType, Kind};
use crate::operation::{Operation, Rule};

pub(super) fn constant(b: Builder<'_>, dtype: DType, bits: u64) -> Expr<'_> {
    let (ty, format) = (dtype.ty().signless(), dtype.element_type().format());
    if dtype.is_float() { b.constant(ty, format.decode(bits)) } else { b.constant(ty, bits) }
}

pub(super) fn small_power(base: Expr<'_>, exponent: i8) -> Expr<'_> {
    in_single(base, base, |base, _| base.powi(exponent))
}

/// `kinds` are those of the operands.
pub(super) fn apply<'b>(operation: Operation, operands: &[Expr<'b>], kinds: &[Kind]) -> Expr<'b> {
    match (operands, kinds[0]) {
        (&[condition, yes, no], _) => condition.select(yes, no),
        (&[x], Kind::Float) => of_float(operation, x),
        (&[x], kind) => of_integer(operation, x, kind == Kind::Signed),
        (&[x, y], Kind::Float) => of_floats(operation, x, y),
        (&[x, y], _) if operation.rule() == Rule::Comparison => compare_integers(operation, [x, y], kinds),
        (&[x, y], Kind::Bool) if operation == Operation::Add => x | y,
        (&[x, y], Kind::Bool) if operation == Operation::Multiply => x & y,
        (_, kind) => of_integers(operation, operands[0], operands[1], kind == Kind::Signed),
    }
}

fn of_float(operation: Operation, x: Expr<'_>) -> Expr<'_> {
    match operation {
        Operation::Positive => x,
        Operation::Negative => -x,
        Operation::Abs => x.abs(),
        Operation::Sign => x.gt(0).select(like(x, 1.0), x.lt(0).select(like(x, -1.0), x.abs())),
        Operation::Square => x * x,
        Operation::Floor => x.floor(),
        Operation::Ceil => x.ceil(),
        Operation::Trunc => x.trunc(),
        Operation::Round | Operation::Rint => x.round_ties_even(),
        Operation::Sqrt => x.sqrt(),
        Operation::Cbrt => x.cbrt(),
        Operation::Exp => x.exp(),
        Operation::Exp2 => x.exp2(),
        Operation::Expm1 => x.exp_m1(),
        Operation::Log => x.ln(),
        Operation::Log2 => x.log2(),
        Operation::Log10 => x.log10(),
        Operation::Log1p => x.ln_1p(),
        Operation::Sin => x.sin(),
        Operation::Cos => x.cos(),
        Operation::Tan => x.tan(),
        Operation::Arcsin => x.asin(),
        Operation::Arccos => x.acos(),
        Operation::Arctan => x.atan(),
        Operation::Sinh => x.sinh(),
        Operation::Cosh => x.cosh(),
        Operation::Tanh => x.tanh(),
        Operation::Arcsinh => x.asinh(),
        Operation::Arccosh => x.acosh(),
        Operation::Arctanh => x.atanh(),
        Operation::Signbit => like(x, 1.0).copysign(x).lt(0),
        Operation::IsNan => x.is_nan(),
        Operation::IsInf => x.is_infinite(),
        Operation::IsFinite => x.is_finite(),
        _ => unreachable!("no rule gives {operation:?} one float"),
    }
}

/// A boolean counts as an unsigned integer.
fn of_integer(operation: Operation, x: Expr<'_>, is_signed: bool) -> Expr<'_> {
    match operation {
        Operation::Negative => -x,
        Operation::Invert => !x,
        Operation::Square => x * x,
        Operation::Abs if is_signed => x.abs(),
        Operation::Sign if is_signed => x.smax(-1).smin(1),
        Operation::Sign => x.umin(1),
        Operation::IsNan | Operation::IsInf => x.builder().constant(Type::I1, false),
        Operation::IsFinite => x.builder().constant(Type::I1, true),
        Operation::Positive | Operation::Abs => x,
        Operation::Floor | Operation::Ceil | Operation::Trunc | Operation::Round => x,
        _ => unreachable!("no rule gives {operation:?} one integer"),
    }
}

fn of_floats<'b>(operation: Operation, x: Expr<'b>, y: Expr<'b>) -> Expr<'b> {
    match operation {
        Operation::Add => x + y,
        Operation::Subtract => x - y,
        Operation::Multiply => x * y,
        Operation::Divide => x / y,
        Operation::FloorDivide => in_single(x, y, floor_divide),
        Operation::Remainder => {
            let truncated = x % y;
            has_other_sign(truncated, y).select(truncated + y, truncated).copysign(y)
        }
        Operation::Fmod => x % y,
        Operation::Power => x.powf(y),
        Operation::Minimum => x.min(y),
        Operation::Maximum => x.max(y),
        Operation::Arctan2 => x.atan2(y),
        Operation::Hypot => hypot(x, y),
        Operation::Copysign => x.copysign(y),
        Operation::Less => x.lt(y),
        Operation::LessEqual => x.le(y),
        Operation::Greater => x.gt(y),
        Operation::GreaterEqual => x.ge(y),
        Operation::Equal => x.eq(y),
        Operation::NotEqual => x.ne(y),
        _ => unreachable!("no rule gives {operation:?} two floats"),
    }
}

fn of_integers<'b>(operation: Operation, x: Expr<'b>, y: Expr<'b>, is_signed: bool) -> Expr<'b> {
    match (operation, is_signed) {
        (Operation::Add, _) => x + y,
        (Operation::Subtract, _) => x - y,
        (Operation::Multiply, _) => x * y,
        (Operation::And, _) => x & y,
        (Operation::Or, _) => x | y,
        (Operation::Xor, _) => x ^ y,
        (Operation::ShiftLeft, _) => x << y,
        (Operation::ShiftRight, true) => x.ashr(y),
        (Operation::ShiftRight, false) => x.lshr(y),
        (Operation::Minimum, true) => x.smin(y),
        (Operation::Minimum, false) => x.umin(y),
        (Operation::Maximum, true) => x.smax(y),
        (Operation::Maximum, false) => x.umax(y),
        (Operation::Power, true) => x.powi(y.smax(0)),
        // The op takes its exponent as signed.
        (Operation::Power, false) => (x * x).powi(y.lshr(1)) * (y & 1).eq(1).select(x, 1),
        // Whatever is divided by 0 gives 0, and the most negative number by -1 wraps.
        (Operation::FloorDivide, true) => is_trivial(y).select(x * y, x.sdiv_floor(is_trivial(y).select(1, y))),
        (Operation::FloorDivide, false) => y.eq(0).select(y, x.udiv(y.umax(1))),
        (Operation::Fmod, true) => x.srem(is_trivial(y).select(1, y)),
        (Operation::Remainder, true) => {
            let truncated = of_integers(Operation::Fmod, x, y, true);
            (truncated.ne(0) & (truncated ^ y).slt(0)).select(truncated + y, truncated)
        }
        (Operation::Remainder | Operation::Fmod, false) => x.urem(y.umax(1)),
        _ => unreachable!("no rule gives {operation:?} two integers"),
    }
}

fn is_trivial(divisor: Expr<'_>) -> Expr<'_> {
    divisor.eq(0) | divisor.eq(-1)
}

/// If only one is signed, it is the less when it is negative.
fn compare_integers<'b>(operation: Operation, [x, y]: [Expr<'b>; 2], kinds: &[Kind]) -> Expr<'b> {
    let [signed, unsigned] = match operation {
        Operation::Less => [IntPredicate::Slt, IntPredicate::Ult],
        Operation::LessEqual => [IntPredicate::Sle, IntPredicate::Ule],
        Operation::Greater => [IntPredicate::Sgt, IntPredicate::Ugt],
        Operation::GreaterEqual => [IntPredicate::Sge, IntPredicate::Uge],
        Operation::Equal => [IntPredicate::Eq; 2],
        _ => [IntPredicate::Ne; 2],
    };
    let b = x.builder();
    let (is_negative, order) = match [kinds[0], kinds[1]].map(|kind| kind == Kind::Signed) {
        [true, true] => return b.icmp(signed, x, y),
        [false, false] => return b.icmp(unsigned, x, y),
        [true, false] => (x.slt(0), Ordering::Less),
        [false, true] => (y.slt(0), Ordering::Greater),
    };
    is_negative.select(operation.holds_for(Some(order)), b.icmp(unsigned, x, y))
}

fn like(other: Expr<'_>, value: f64) -> Expr<'_> {
    other.builder().constant(other.ty(), value)
}

/// Halves are computed in single precision, and rounded once.
fn in_single<'b>(x: Expr<'b>, y: Expr<'b>, compute: impl FnOnce(Expr<'b>, Expr<'b>) -> Expr<'b>) -> Expr<'b> {
    let wide = if x.ty() == Type::F16 { Type::F32 } else { x.ty() };
    compute(x.cast(wide), y.cast(wide)).cast(x.ty())
}

fn has_other_sign<'b>(remainder: Expr<'b>, divisor: Expr<'b>) -> Expr<'b> {
    remainder.ne(0) & (remainder.lt(0) ^ divisor.lt(0))
}

/// By way of the exact remainder, so that `1 // 0.1` is 9 although the quotient rounds to 10.
fn floor_divide<'b>(x: Expr<'b>, y: Expr<'b>) -> Expr<'b> {
    let (truncated, quotient) = (x % y, x / y);
    let nearly = (x - truncated) / y;
    let nearly = has_other_sign(truncated, y).select(nearly - 1, nearly);
    let whole = (nearly - nearly.floor()).gt(0.5).select(nearly.floor() + 1, nearly.floor());
    y.eq(0).select(quotient, whole.copysign(quotient))
}

/// In `f64`, scaled by a power of two where a square could overflow or underflow.
fn hypot<'b>(x: Expr<'b>, y: Expr<'b>) -> Expr<'b> {
    let [a, b] = [x, y].map(|side| side.cast(Type::F64).abs());
    let length = if x.ty() == Type::F64 {
        let (longer, power) = (a.max(b), |exponent: i32| like(a, 2_f64.powi(exponent)));
        let pick = |large, small| longer.gt(power(400)).select(large, longer.lt(power(-400)).select(small, power(0)));
        let [a, b] = [a, b].map(|side| side * pick(power(-600), power(600)));
        (a * a + b * b).sqrt() * pick(power(600), power(-600))
    } else {
        (a * a + b * b).sqrt()
    };
    (a.is_infinite() | b.is_infinite()).select(f64::INFINITY, length).cast(x.ty())
}
