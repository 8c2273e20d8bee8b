//! Loops that run once or never, and carried values that need not be carried.

use tightloop_interfaces::Loop;
use tightloop_ir::dialect::{arith, scf};
use tightloop_ir::{Definition, Op, Rewriter, Type, Value};

use super::{Rewritten, is_true, replace};
use crate::analysis::ops::yielded;
use crate::rewrite::blocks::inline_body;
use crate::rewrite::carried::remove_dead_results;
use crate::rewrite::compute;

/// Replaces a loop of any kind that runs once by its body, and one that never runs by its first values.
pub(super) fn remove_loop(rewriter: &mut Rewriter<'_>, op: Op) -> Rewritten {
    let looped = Loop::new(rewriter, op)?;
    if looped.trip_count(rewriter) == Some(0) {
        let inits = looped.inits(rewriter).to_vec();
        if rewriter.types_of(&inits) == rewriter.types_of(rewriter.results(op)) {
            return replace(rewriter, op, &inits);
        }
    }
    looped.promote_if_single_iteration(rewriter).then_some(())
}

pub(super) fn simplify_for(rewriter: &mut Rewriter<'_>, op: Op) -> Rewritten {
    if remove_loop(rewriter, op).is_some() {
        return Some(());
    }
    let looped = scf::For::new(rewriter, op)?;
    for position in (0..rewriter.results(op).len()).rev() {
        let (init, result) = (looped.inits(rewriter)[position], rewriter.results(op)[position]);
        let (carried, next) = (looped.iter_args(rewriter)[position], looped.yielded(rewriter)[position]);
        if next == carried || next == init {
            rewriter.replace_uses(carried, init);
            rewriter.replace_uses(result, init);
        } else if let Some(stride) = stride(rewriter, looped, carried, next) {
            derive_from_induction_var(rewriter, looped, position, stride);
        }
    }
    remove_dead_results(rewriter, op);
    None
}

/// What each iteration adds to an integer, in a loop over `index` with a step of 1.
fn stride(rewriter: &Rewriter<'_>, looped: scf::For, carried: Value, next: Value) -> Option<Value> {
    let sum = rewriter.operands(rewriter.defined_by(next, arith::ADDI)?);
    let stride = sum[1 - sum.iter().position(|&term| term == carried)?];
    let step = looped.bounds(rewriter)[2];
    let is_plain = rewriter.ty(step) == Type::INDEX && arith::constant_integer(rewriter, step) == Some(1);
    let is_scalar = rewriter.width(rewriter.ty(carried)).is_some_and(|width| width <= 64);
    let is_invariant = !rewriter.is_defined_inside(looped.op(), stride);
    (is_plain && is_scalar && is_invariant && !looped.is_unsigned(rewriter)).then_some(stride)
}

/// Computes a counter as `init + (i - lower) * stride`, which frees each iteration from the one before.
fn derive_from_induction_var(rewriter: &mut Rewriter<'_>, looped: scf::For, position: usize, stride: Value) {
    let ([lower, upper, _], init) = (looped.bounds(rewriter), looped.inits(rewriter)[position]);
    let value_at = |rewriter: &mut Rewriter<'_>, index| {
        let (trips, ty) = (compute::sub(rewriter, index, lower), rewriter.ty(init));
        let trips = if ty == Type::INDEX { trips } else { arith::cast(rewriter, arith::INDEX_CAST, trips, ty) };
        let gained = compute::mul(rewriter, trips, stride);
        compute::add(rewriter, init, gained)
    };
    rewriter.at_start(looped.body(rewriter));
    let current = value_at(rewriter, looped.induction_var(rewriter));
    rewriter.replace_uses(looped.iter_args(rewriter)[position], current);
    rewriter.before(looped.op());
    let end = arith::apply(rewriter, arith::MAXSI, &[upper, lower]);
    let last = value_at(rewriter, end);
    rewriter.replace_uses(rewriter.results(looped.op())[position], last);
}

pub(super) fn simplify_while(rewriter: &mut Rewriter<'_>, op: Op) -> Rewritten {
    let looped = scf::While::new(rewriter, op)?;
    let (before, after) = (looped.before(rewriter), looped.after(rewriter));
    if is_true(rewriter, yielded(rewriter, before)[0]) == Some(false) {
        let inits = rewriter.operands(op).to_vec();
        let forwarded = inline_body(rewriter, before, &inits);
        return replace(rewriter, op, &forwarded[1..]);
    }
    for position in (0..rewriter.results(op).len()).rev() {
        let forwarded = yielded(rewriter, before)[1 + position];
        let receivers = [rewriter.results(op)[position], rewriter.arguments(after)[position]];
        if !rewriter.is_defined_inside(op, forwarded) {
            receivers.into_iter().for_each(|receiver| rewriter.replace_uses(receiver, forwarded));
        }
    }
    for position in (0..rewriter.operands(op).len()).rev() {
        let (init, carried) = (rewriter.operand(op, position), rewriter.arguments(before)[position]);
        let next = yielded(rewriter, after)[position];
        let passed = match rewriter.definition(next) {
            Definition::Argument(block, position) if block == after => Some(position),
            _ => None,
        };
        if next == init || passed.is_some_and(|passed| yielded(rewriter, before)[1 + passed] == carried) {
            rewriter.replace_uses(carried, init);
        }
    }
    remove_dead_results(rewriter, op);
    None
}
