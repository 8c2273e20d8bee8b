//! Short ways to emit integer arithmetic and plain loops. Constants are combined on the way.

use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{Mixed, scf};
use tightloop_ir::internal::scalar;
use tightloop_ir::{Op, OpKind, Rewriter, Type, Value};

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

pub(crate) fn product(rewriter: &mut Rewriter<'_>, indices: &[Value]) -> Value {
    let one = arith::index(rewriter, 1);
    indices.iter().fold(one, |product, &factor| mul(rewriter, product, factor))
}

pub(crate) fn min(rewriter: &mut Rewriter<'_>, lhs: Value, rhs: Value) -> Value {
    let extreme = arith::apply(rewriter, arith::MINSI, &[lhs, rhs]);
    folded(rewriter, extreme)
}

pub(crate) fn max(rewriter: &mut Rewriter<'_>, lhs: Value, rhs: Value) -> Value {
    let extreme = arith::apply(rewriter, arith::MAXSI, &[lhs, rhs]);
    folded(rewriter, extreme)
}

/// The quotient of a number that is not negative by a positive one, rounded down.
pub(crate) fn div(rewriter: &mut Rewriter<'_>, lhs: Value, rhs: Value) -> Value {
    if arith::constant_integer(rewriter, rhs) == Some(1) {
        return lhs;
    }
    let quotient = arith::apply(rewriter, arith::DIVUI, &[lhs, rhs]);
    folded(rewriter, quotient)
}

/// [`div`], rounded up.
pub(crate) fn ceil_div(rewriter: &mut Rewriter<'_>, lhs: Value, rhs: i64) -> Value {
    let (beyond, rhs) = (add_constant(rewriter, lhs, rhs - 1), arith::index(rewriter, rhs));
    div(rewriter, beyond, rhs)
}

pub(crate) fn compare(rewriter: &mut Rewriter<'_>, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
    let holds = arith::cmpi(rewriter, predicate, lhs, rhs);
    folded(rewriter, holds)
}

pub(crate) fn select(rewriter: &mut Rewriter<'_>, condition: Value, yes: Value, no: Value) -> Value {
    match arith::constant_bits(rewriter, condition) {
        Some(0) => no,
        Some(_) => yes,
        None => arith::select(rewriter, condition, yes, no),
    }
}

/// How many of the indices from `first` up to `end` fall in a block of at most `most`.
pub(crate) fn block_length(rewriter: &mut Rewriter<'_>, [first, end]: [Value; 2], most: impl Into<Mixed>) -> Value {
    let (left, most) = (sub(rewriter, end, first), most.into().materialize(rewriter));
    min(rewriter, left, most)
}

/// Makes a loop that carries nothing.
pub(crate) fn for_each(
    rewriter: &mut Rewriter<'_>,
    [lower, upper]: [Value; 2],
    step: impl Into<Mixed>,
    body: impl FnOnce(&mut Rewriter<'_>, Value),
) -> Op {
    let step = step.into().materialize(rewriter);
    let looped = scf::For::build(rewriter, [lower, upper, step], &[], |rewriter, counter, _| {
        body(rewriter, counter);
        Vec::new()
    });
    looped.op()
}

/// Makes a conditional without results.
pub(crate) fn when(rewriter: &mut Rewriter<'_>, condition: Value, body: impl FnOnce(&mut Rewriter<'_>)) {
    let block = scf::If::create(rewriter, condition, &[], false).then_block(rewriter);
    scf::fill(rewriter, block, |rewriter| {
        body(rewriter);
        Vec::new()
    });
}

/// The result of a new op, or the constant that it is.
fn folded(rewriter: &mut Rewriter<'_>, result: Value) -> Value {
    let constant = rewriter.defining_op(result).and_then(|op| {
        let operands: Option<Vec<u64>> =
            rewriter.operands(op).iter().map(|&it| arith::constant_bits(rewriter, it)).collect();
        Some((op, scalar::fold(rewriter, op, &operands?)?[0]))
    });
    let Some((op, bits)) = constant else { return result };
    let constant = arith::splat(rewriter, rewriter.ty(result), bits);
    rewriter.erase(op);
    constant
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
