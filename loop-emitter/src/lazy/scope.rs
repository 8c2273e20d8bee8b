//! An array is a Rust value, and may outlive the closure that made it. Its stage then moves out to where it is used.

use tightloop_interfaces::is_pure;
use tightloop_ir::{InsertionPoint, Op, Rewriter, Value};

use crate::stage::Dialect;

/// Makes `array` visible at the insertion point, if it depends on nothing but what is.
pub(super) fn bring_into_scope(rewriter: &mut Rewriter<'_>, dialect: Dialect, array: Value) {
    let Some(stage) = rewriter.defining_op(array) else { return };
    let (current, owner) = (rewriter.current_block(), rewriter.block_owner(rewriter.current_block()));
    let is_around = |block| {
        block == Some(current)
            || owner.is_some_and(|op| rewriter.ancestors(op).any(|it| rewriter.parent_block(it) == block))
    };
    let statement = rewriter.ancestors(stage).find(|&op| is_around(rewriter.parent_block(op)));
    if let Some(statement) = statement.filter(|&statement| statement != stage) {
        move_out_of(rewriter, dialect, array, statement);
    }
}

/// Moves what computes `value` before `statement`, and says whether it could.
pub(super) fn move_out_of(rewriter: &mut Rewriter<'_>, dialect: Dialect, value: Value, statement: Op) -> bool {
    let mut pending = vec![value];
    while let Some(&value) = pending.last() {
        if !rewriter.is_defined_inside(statement, value) {
            pending.pop();
            continue;
        }
        let is_movable = |&op: &Op| rewriter.kind(op) == dialect.map || is_pure(rewriter, op);
        let Some(op) = rewriter.defining_op(value).filter(is_movable) else { return false };
        let needed = rewriter.operands(op).iter().copied().chain(rewriter.captures(op));
        let inside = Vec::from_iter(needed.filter(|&needed| rewriter.is_defined_inside(statement, needed)));
        if inside.is_empty() {
            rewriter.move_op(op, InsertionPoint::Before(statement));
        }
        pending.extend(inside);
    }
    true
}
