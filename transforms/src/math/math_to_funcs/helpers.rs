//! The bodies of the functions. They use only `arith` and `scf`, and hold for every width from one bit up: exponents
//! shift as unsigned numbers, and no constant is needed that a narrow type cannot hold.

use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::func::{self, Func};
use tightloop_ir::dialect::{cf, math, scf};
use tightloop_ir::{OpKind, Rewriter, Type, Value};

use crate::rewrite::compute::{compare_constant, with_constant};

/// Writes the body of `func`, which does what an op of `kind` does on scalars.
pub(super) fn fill(rewriter: &mut Rewriter<'_>, func: Func, kind: OpKind) {
    let entry = rewriter.body(func.op(), 0);
    rewriter.at_end(entry);
    let result = match *rewriter.arguments(entry) {
        [base, exponent] if kind == math::IPOWI => ipowi(rewriter, base, exponent),
        [base, exponent] => fpowi(rewriter, base, exponent),
        ref arguments => ctlz(rewriter, arguments[0]),
    };
    func::return_values(rewriter, &[result]);
}

/// A negative power is a reciprocal rounded towards zero: of 0 an error, of 1 and -1 themselves, and otherwise 0.
fn ipowi(rewriter: &mut Rewriter<'_>, base: Value, exponent: Value) -> Value {
    let ty = rewriter.ty(base);
    let [zero, one] = [0, 1].map(|constant| arith::integer(rewriter, ty, constant));
    let reciprocal = |rewriter: &mut Rewriter<'_>| {
        let is_defined = arith::cmpi(rewriter, IntPredicate::Ne, base, zero);
        cf::assert(rewriter, is_defined, "zero to a negative power is a division by zero");
        let units = [1, -1].map(|unit| compare_constant(rewriter, IntPredicate::Eq, base, unit));
        let (is_unit, is_odd) = (arith::apply(rewriter, arith::ORI, &units), is_odd(rewriter, exponent));
        let of_unit = arith::select(rewriter, is_odd, base, one);
        vec![arith::select(rewriter, is_unit, of_unit, zero)]
    };
    let is_negative = arith::cmpi(rewriter, IntPredicate::Slt, exponent, zero);
    let power = |rewriter: &mut Rewriter<'_>| vec![square_and_multiply(rewriter, arith::MULI, one, base, exponent)];
    let choice = scf::If::build(rewriter, is_negative, &[ty], reciprocal, power);
    rewriter.result(choice.op())
}

/// Rounding makes the order matter, and this is MLIR's: the least exponent, which has no negation, takes the greatest
/// power and one more factor; and a negative one takes a single reciprocal at the end.
fn fpowi(rewriter: &mut Rewriter<'_>, base: Value, exponent: Value) -> Value {
    let (ty, integer) = (rewriter.ty(base), rewriter.ty(exponent));
    let (zero, true_bit) = (arith::integer(rewriter, integer, 0), arith::integer(rewriter, Type::I1, 1));
    // A conversion gives 1.0 in every float format, without our knowing its bits.
    let one = arith::cast(rewriter, arith::UITOFP, true_bit, ty);
    let is_negative = arith::cmpi(rewriter, IntPredicate::Slt, exponent, zero);
    let negated = arith::apply(rewriter, arith::SUBI, &[zero, exponent]);
    let magnitude = arith::select(rewriter, is_negative, negated, exponent);
    let is_least = arith::cmpi(rewriter, IntPredicate::Slt, magnitude, zero);
    let greatest = with_constant(rewriter, arith::XORI, exponent, -1);
    let magnitude = arith::select(rewriter, is_least, greatest, magnitude);

    let power = square_and_multiply(rewriter, arith::MULF, one, base, magnitude);
    let once_more = arith::apply(rewriter, arith::MULF, &[power, base]);
    let power = arith::select(rewriter, is_least, once_more, power);
    let reciprocal = arith::apply(rewriter, arith::DIVF, &[one, power]);
    arith::select(rewriter, is_negative, reciprocal, power)
}

/// Counts down from the width, once for each bit up to the highest that is set.
fn ctlz(rewriter: &mut Rewriter<'_>, value: Value) -> Value {
    let ty = rewriter.ty(value);
    let width = rewriter.width(ty).unwrap_or(0);
    let width = arith::integer(rewriter, ty, width.into());
    for_each_bit(rewriter, value, &[width], |rewriter, _, count| {
        vec![with_constant(rewriter, arith::SUBI, count[0], 1)]
    })
}

fn square_and_multiply(rewriter: &mut Rewriter<'_>, times: OpKind, one: Value, base: Value, exponent: Value) -> Value {
    for_each_bit(rewriter, exponent, &[one, base], |rewriter, rest, state| {
        let (product, is_set) = (arith::apply(rewriter, times, state), is_odd(rewriter, rest));
        vec![arith::select(rewriter, is_set, product, state[0]), arith::apply(rewriter, times, &[state[1], state[1]])]
    })
}

/// Runs `step` on `bits`, `bits >> 1` and so on until that is 0. Returns the first value of the last state.
fn for_each_bit(
    rewriter: &mut Rewriter<'_>,
    bits: Value,
    state: &[Value],
    step: impl FnOnce(&mut Rewriter<'_>, Value, &[Value]) -> Vec<Value>,
) -> Value {
    let inits = [&[bits], state].concat();
    let types = rewriter.types_of(&inits);
    let looped = scf::While::create(rewriter, &inits, &types);
    let (before, after) = (looped.before(rewriter), looped.after(rewriter));
    let [tested, current] = [before, after].map(|block| rewriter.arguments(block).to_vec());
    rewriter.within(before, |rewriter| {
        let goes_on = compare_constant(rewriter, IntPredicate::Ne, tested[0], 0);
        scf::condition(rewriter, goes_on, &tested);
    });
    scf::fill(rewriter, after, |rewriter| {
        let next = step(rewriter, current[0], &current[1..]);
        // A shift by the whole width would be poison.
        let rest = match types[0] {
            Type::I1 => arith::integer(rewriter, Type::I1, 0),
            _ => with_constant(rewriter, arith::SHRUI, current[0], 1),
        };
        [vec![rest], next].concat()
    });
    rewriter.results(looped.op())[1]
}

fn is_odd(rewriter: &mut Rewriter<'_>, value: Value) -> Value {
    let lowest = with_constant(rewriter, arith::ANDI, value, 1);
    compare_constant(rewriter, IntPredicate::Ne, lowest, 0)
}
