//! Short ways to emit integer arithmetic. Constants are combined on the way.

use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::{OpKind, Rewriter, Type, Value};

/// `lhs kind rhs` for a constant on the right.
pub(crate) fn with_constant(rewriter: &mut Rewriter<'_>, kind: OpKind, lhs: Value, rhs: i64) -> Value {
    let rhs = arith::integer(rewriter, rewriter.ty(lhs), rhs);
    arith::apply(rewriter, kind, &[lhs, rhs])
}

pub(crate) fn add_constant(rewriter: &mut Rewriter<'_>, lhs: Value, rhs: i64) -> Value {
    match arith::constant_integer(rewriter, lhs) {
        _ if rhs == 0 => lhs,
        Some(known) => arith::integer(rewriter, rewriter.ty(lhs), known.wrapping_add(rhs)),
        None => with_constant(rewriter, arith::ADDI, lhs, rhs),
    }
}

pub(crate) fn mul_constant(rewriter: &mut Rewriter<'_>, lhs: Value, rhs: i64) -> Value {
    match arith::constant_integer(rewriter, lhs) {
        _ if rhs == 1 => lhs,
        Some(known) => arith::integer(rewriter, rewriter.ty(lhs), known.wrapping_mul(rhs)),
        None => with_constant(rewriter, arith::MULI, lhs, rhs),
    }
}

pub(crate) fn add(rewriter: &mut Rewriter<'_>, lhs: Value, rhs: Value) -> Value {
    commute(rewriter, arith::ADDI, add_constant, [lhs, rhs])
}

pub(crate) fn mul(rewriter: &mut Rewriter<'_>, lhs: Value, rhs: Value) -> Value {
    commute(rewriter, arith::MULI, mul_constant, [lhs, rhs])
}

pub(crate) fn sub(rewriter: &mut Rewriter<'_>, lhs: Value, rhs: Value) -> Value {
    match arith::constant_integer(rewriter, rhs) {
        Some(known) => add_constant(rewriter, lhs, known.wrapping_neg()),
        None => arith::apply(rewriter, arith::SUBI, &[lhs, rhs]),
    }
}

pub(crate) fn compare_constant(rewriter: &mut Rewriter<'_>, predicate: IntPredicate, lhs: Value, rhs: i64) -> Value {
    let rhs = arith::integer(rewriter, rewriter.ty(lhs), rhs);
    arith::cmpi(rewriter, predicate, lhs, rhs)
}

/// `values` combined from the left by `kind`; `None` if there are none.
pub(crate) fn combine(rewriter: &mut Rewriter<'_>, kind: OpKind, values: &[Value]) -> Option<Value> {
    values.iter().copied().reduce(|lhs, rhs| arith::apply(rewriter, kind, &[lhs, rhs]))
}

/// Whether all of `conditions` hold.
pub(crate) fn all(rewriter: &mut Rewriter<'_>, conditions: &[Value]) -> Value {
    combine(rewriter, arith::ANDI, conditions).unwrap_or_else(|| arith::integer(rewriter, Type::I1, 1))
}

/// The bound up to which a loop from `lower` to `upper` can take whole steps of `step`, which is positive.
pub(crate) fn last_whole_step(rewriter: &mut Rewriter<'_>, [lower, upper]: [Value; 2], step: i64) -> Value {
    let known = |value| arith::constant_integer(rewriter, value);
    if let (Some(lower), Some(upper)) = (known(lower), known(upper)) {
        let end = upper.max(lower);
        return arith::index(rewriter, end.wrapping_sub((end.abs_diff(lower) % step as u64) as i64));
    }
    // The span may pass the signed maximum, so it is taken as unsigned.
    let end = arith::apply(rewriter, arith::MAXSI, &[upper, lower]);
    let span = sub(rewriter, end, lower);
    let whole = match step.count_ones() {
        1 => with_constant(rewriter, arith::ANDI, span, -step),
        _ => {
            let steps = with_constant(rewriter, arith::DIVUI, span, step);
            mul_constant(rewriter, steps, step)
        }
    };
    add(rewriter, lower, whole)
}

fn commute(
    rewriter: &mut Rewriter<'_>,
    kind: OpKind,
    by_constant: fn(&mut Rewriter<'_>, Value, i64) -> Value,
    [lhs, rhs]: [Value; 2],
) -> Value {
    match (arith::constant_integer(rewriter, lhs), arith::constant_integer(rewriter, rhs)) {
        (_, Some(known)) => by_constant(rewriter, lhs, known),
        (Some(known), _) => by_constant(rewriter, rhs, known),
        _ => arith::apply(rewriter, kind, &[lhs, rhs]),
    }
}
