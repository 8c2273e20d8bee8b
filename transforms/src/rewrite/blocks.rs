//! Moving and copying the contents of a block without its terminator.

use tightloop_ir::{Block, Mapping, Op, Rewriter, Value};

use crate::analysis::ops::{body_ops, yielded};

/// Passes that nest regions by choice stop at this depth, which leaves room below the limit of the IR.
pub(crate) const MAX_MADE_DEPTH: usize = 24;

/// Moves the ops of `block` to the insertion point and erases it. Returns what it yielded.
pub(crate) fn inline_body(rewriter: &mut Rewriter<'_>, block: Block, arguments: &[Value]) -> Vec<Value> {
    let terminator = rewriter.terminator(block);
    rewriter.inline_block(block, arguments);
    let values = rewriter.operands(terminator).to_vec();
    rewriter.erase(terminator);
    values
}

/// Copies the ops of `block` to the insertion point. Returns what the copy would yield.
pub(crate) fn clone_body(
    rewriter: &mut Rewriter<'_>,
    block: Block,
    arguments: &[Value],
    mapping: &mut Mapping,
) -> Vec<Value> {
    mapping.insert_all(rewriter.arguments(block), arguments);
    for op in body_ops(rewriter, block).collect::<Vec<_>>() {
        rewriter.clone_op(op, mapping);
    }
    mapping.get_all(yielded(rewriter, block))
}

/// Puts the ops of `block`, which is one of its own, in place of `op`.
pub(crate) fn replace_with_body(rewriter: &mut Rewriter<'_>, op: Op, block: Block, arguments: &[Value]) {
    rewriter.before(op);
    let results = inline_body(rewriter, block, arguments);
    rewriter.replace(op, &results);
}
