//! Moves each costly stage out of the loops that do not change it, so that it can be stored once for all their trips.

use hashbrown::HashSet;
use tightloop_interfaces::is_pure;
use tightloop_ir::dialect::{memref, scf};
use tightloop_ir::{InsertionPoint, Module, Op, Rewriter, Type};

use super::cost;
use super::summary::{Purity, Summaries};
use crate::stage::{Dialect, Stage};

pub(super) fn hoist_all(rewriter: &mut Rewriter<'_>, dialect: Dialect, summaries: &Summaries, func: Op) {
    let is_outside_formulas = |module: &Module, op| module.ancestors(op).all(|outer| module.kind(outer) != dialect.map);
    for looped in rewriter.post_order(func) {
        if matches!(rewriter.kind(looped), scf::FOR | scf::WHILE) && is_outside_formulas(rewriter, looped) {
            for op in worth_moving(rewriter, dialect, summaries, looped) {
                rewriter.move_op(op, InsertionPoint::Before(looped));
            }
        }
    }
}

/// The costly stages directly in `looped` that it does not change, and the ops that they need, in order.
fn worth_moving(module: &Module, dialect: Dialect, summaries: &Summaries, looped: Op) -> Vec<Op> {
    let needs = |op| {
        let values = module.operands(op).iter().copied().chain(module.captures(op));
        values.filter(|&value| module.is_defined_inside(looped, value)).map(|value| module.defining_op(value))
    };
    let can_move = |op| match dialect.stage(module, op).map(|stage| (stage.memref(module), summaries.get(stage))) {
        Some((Some(array), _)) => module.defined_by(array, memref::GET_GLOBAL).is_some(),
        Some((None, summary)) => summary.purity == Purity::Pure && !summary.may_fault,
        None => !module.results(op).is_empty() && is_pure(module, op),
    };
    // A mask is better seen through than stored.
    let is_costly =
        |stage: Stage| summaries.get(stage).work >= cost::LOAD + cost::STRIDE && stage.element(module, 0) != Type::I1;

    let (mut invariant, mut ops) = (HashSet::new(), Vec::new());
    for op in module.child_blocks(looped).flat_map(|block| module.ops(block)) {
        if can_move(op) && needs(op).all(|needed| needed.is_some_and(|it| invariant.contains(&it))) {
            invariant.insert(op);
            ops.push(op);
        }
    }
    let mut needed = HashSet::new();
    ops.reverse();
    ops.retain(|&op| {
        let moves = needed.contains(&op) || dialect.stage(module, op).is_some_and(is_costly);
        if moves {
            needed.extend(needs(op).flatten());
        }
        moves
    });
    ops.reverse();
    ops
}
