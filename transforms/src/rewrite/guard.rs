//! Making sure that what stands just before or after a loop runs only if the loop does.
//!
//! ```mlir
//! %r = scf.if %lower_is_below_upper {
//!   %last = scf.for %i = %lower to %upper ... iter_args(%x = %init) { ... }
//!   scf.yield %last
//! } else {
//!   scf.yield %init
//! }
//! ```
//!
//! Where the loops around would do nothing without this one, the conditional goes around them too. That keeps a
//! perfect nest whole, and lets what leaves the inner loop go on to leave the others.

use std::iter;

use tightloop_interfaces::{Loop, is_effect_free, is_removable, own_effects};
use tightloop_ir::dialect::scf;
use tightloop_ir::{Definition, InsertionPoint, Module, Op, Rewriter, Value};

use crate::rewrite::blocks::MAX_MADE_DEPTH;

/// Whether `looped` runs whenever it is reached, after it has been guarded if need be. If not, nothing has changed.
pub(crate) fn ensure_runs(rewriter: &mut Rewriter<'_>, looped: Loop) -> bool {
    if looped.surely_runs(rewriter) {
        return true;
    }
    let is_too_deep = rewriter.ancestors(looped.op()).nth(MAX_MADE_DEPTH).is_some();
    if is_too_deep || looped.trip_count(rewriter) == Some(0) || looped.results_if_skipped(rewriter).is_none() {
        return false;
    }
    let mut outermost = looped;
    while let Some(outer) = idle_without(rewriter, outermost).filter(|&outer| can_test_before(rewriter, looped, outer))
    {
        outermost = outer;
    }
    let (op, Some(skipped)) = (outermost.op(), outermost.results_if_skipped(rewriter)) else { return false };
    rewriter.before(op);
    let Some(condition) = looped.entry_condition(rewriter) else { return false };

    let results = rewriter.results(op).to_vec();
    let types = rewriter.types_of(&results);
    let guard = scf::If::create(rewriter, condition, &types, !results.is_empty());
    for (position, &result) in results.iter().enumerate() {
        let guarded = rewriter.results(guard.op())[position];
        rewriter.replace_uses(result, guarded);
    }
    let then = guard.then_block(rewriter);
    rewriter.move_op(op, InsertionPoint::End(then));
    scf::fill(rewriter, then, |_| results);
    if let Some(otherwise) = guard.else_block(rewriter) {
        scf::fill(rewriter, otherwise, |_| skipped);
    }
    true
}

/// Whether the bounds of `looped` are known before `outer` starts, and a test there is recognized as its guard.
fn can_test_before(module: &Module, looped: Loop, outer: Loop) -> bool {
    let bounds = looped.lower_bounds(module).zip(looped.upper_bounds(module));
    bounds.is_some_and(|(lower, upper)| {
        let mut values = lower.into_iter().chain(upper).filter_map(|bound| bound.as_value());
        values.all(|value| !module.is_defined_inside(outer.op(), value))
    })
}

/// The counted loop just around `inner`, if skipping `inner` each time comes to the same as skipping it.
fn idle_without(module: &Module, inner: Loop) -> Option<Loop> {
    let (block, outer) = (module.parent_block(inner.op())?, Loop::new(module, module.parent_op(inner.op())?)?);
    let is_simple = outer.steps(module).is_some()
        && module.child_blocks(outer.op()).eq([block])
        && own_effects(module, outer.op()).next().is_none()
        && outer.results_if_skipped(module)?.len() == outer.yielded_values(module).len();
    let terminator = module.last_op(block).filter(|&last| is_simple && is_effect_free(module, last))?;

    // Stopping at the first op with a region keeps the search linear over many loops in one block.
    let is_idle = |op: Op| op == terminator || module.regions(op).is_empty() && is_removable(module, op);
    let before = iter::successors(module.previous_op(inner.op()), |&op| module.previous_op(op));
    let after = iter::successors(module.next_op(inner.op()), |&op| module.next_op(op));
    if !after.chain(before).all(is_idle) {
        return None;
    }
    let skipped = inner.results_if_skipped(module)?;
    let if_skipped = |value: Value| match module.definition(value) {
        Definition::Result(op, position) if op == inner.op() => skipped[position],
        _ => value,
    };
    outer.yielded_values(module).iter().map(|&value| if_skipped(value)).eq(outer.iter_args(module)).then_some(outer)
}
