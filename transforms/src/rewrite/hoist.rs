//! Moving invariant ops out of one loop.

use tightloop_interfaces::{Loop, is_effect_free, is_speculatable, is_speculatable_alone};
use tightloop_ir::dialect::{arith, memref, tensor};
use tightloop_ir::{Dominance, Module, Op, Region, Rewriter, Traits, Value};

use super::guard;
use crate::analysis::ops::holds_assertion;

/// Moves the invariant ops out of `looped`, and returns how many moved. Ops in nested regions move only with their
/// owner, so call this on inner loops first. It may put the loop under an `scf.if`, and move the insertion point.
pub fn hoist_invariants(rewriter: &mut Rewriter<'_>, looped: Loop) -> usize {
    let Progress { moved, left_some } = hoist_speculatable(rewriter, looped);
    let Some(entry) = looped.entry(rewriter).filter(|_| left_some) else { return moved };
    let barrier = rewriter.ops(entry).find(|&op| holds_assertion(rewriter, op));
    let may_fault_early = |module: &Module, op: Op| {
        module.parent_block(op) == Some(entry)
            && barrier.is_none_or(|barrier| module.is_before(op, barrier))
            && obstacle_to_early_fault(module, op).is_none()
    };
    let is_outside = |module: &Module, value, _| looped.is_defined_outside(module, value);
    let is_candidate = |op| {
        is_invariant(rewriter, op, |value| looped.is_defined_outside(rewriter, value))
            && is_effect_free(rewriter, op)
            && may_fault_early(rewriter, op)
    };
    if !rewriter.ops(entry).any(is_candidate) || !guard::ensure_runs(rewriter, looped) {
        return moved;
    }
    let should_move = |module: &Module, op, _| {
        is_effect_free(module, op) && (is_speculatable(module, op) || may_fault_early(module, op))
    };
    let regions = looped.regions(rewriter);
    moved
        + hoist_invariants_from_regions(rewriter, &regions, is_outside, should_move, |rw, op, _| {
            looped.move_out(rw, op)
        })
}

/// Moves each op that stands directly in one of `regions` if `is_defined_outside` holds for its operands and captures
/// and `should_move` holds for it. Moving is `move_out`'s job. Ops are taken in order, so a chain moves whole.
/// Returns how many moved.
pub fn hoist_invariants_from_regions(
    rewriter: &mut Rewriter<'_>,
    regions: &[Region],
    mut is_defined_outside: impl FnMut(&Module, Value, Region) -> bool,
    mut should_move: impl FnMut(&Module, Op, Region) -> bool,
    mut move_out: impl FnMut(&mut Rewriter<'_>, Op, Region),
) -> usize {
    let mut moved = 0;
    for &region in regions {
        let blocks = match rewriter.blocks(region) {
            [_, _, ..] => Dominance::new(rewriter, region).reverse_post_order().to_vec(),
            blocks => blocks.to_vec(),
        };
        for block in blocks {
            let mut next = rewriter.first_op(block);
            while let Some(op) = next {
                next = rewriter.next_op(op);
                if is_invariant(rewriter, op, |value| is_defined_outside(rewriter, value, region))
                    && should_move(rewriter, op, region)
                {
                    move_out(rewriter, op, region);
                    moved += 1;
                }
            }
        }
    }
    moved
}

pub(crate) struct Progress {
    pub(crate) moved: usize,
    /// Whether an invariant op stayed only because it can fault.
    pub(crate) left_some: bool,
}

/// Moves the invariant ops that need no guard.
pub(crate) fn hoist_speculatable(rewriter: &mut Rewriter<'_>, looped: Loop) -> Progress {
    let (regions, mut left_some) = (looped.regions(rewriter), false);
    let should_move = |module: &Module, op, _| {
        is_effect_free(module, op) && {
            let is_safe = is_speculatable(module, op);
            left_some |= !is_safe;
            is_safe
        }
    };
    let is_outside = |module: &Module, value, _| looped.is_defined_outside(module, value);
    let moved =
        hoist_invariants_from_regions(rewriter, &regions, is_outside, should_move, |rw, op, _| looped.move_out(rw, op));
    Progress { moved, left_some }
}

pub(crate) fn is_invariant(module: &Module, op: Op, mut is_outside: impl FnMut(Value) -> bool) -> bool {
    let mut captures = module.walk(op).skip(1).flat_map(|inner| module.operands(inner));
    module.operands(op).iter().all(|&operand| is_outside(operand))
        && !module.has_traits(op, Traits::TERMINATOR)
        && module.successors(op).is_empty()
        && (module.regions(op).is_empty()
            || captures.all(|&value| module.is_defined_inside(op, value) || is_outside(value)))
}

/// Why `op` stays even in a loop that surely runs it.
pub(crate) fn obstacle_to_early_fault(module: &Module, op: Op) -> Option<&'static str> {
    let may_not_end = |inner| {
        !module.regions(inner).is_empty() && Loop::new(module, inner).is_some() && !is_speculatable_alone(module, inner)
    };
    if module.walk(op).any(may_not_end) {
        return Some("it may run for ever");
    }
    let measures_no_dimension = matches!(module.kind(op), memref::DIM | tensor::DIM)
        && module.shape(module.ty(module.operand(op, 0))).is_some()
        && arith::constant_integer(module, module.operand(op, 1)).is_some();
    measures_no_dimension.then_some("it always faults")
}
