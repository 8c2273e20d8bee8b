//! Copying a slice of a nest, with or without the loops around it. Loops are distributed this way.

use tightloop_ir::dialect::scf;
use tightloop_ir::{Block, Mapping, Op, Rewriter};

use crate::analysis::counted::Counted;
use crate::analysis::slice::Slice;

/// Copies the ops of `block` that are in `slice`, in their order.
pub(crate) fn copy_ops(rewriter: &mut Rewriter<'_>, block: Block, slice: &Slice, mapping: &mut Mapping) {
    for op in rewriter.ops(block).filter(|&op| slice.contains(op)).collect::<Vec<_>>() {
        rewriter.clone_op(op, mapping);
    }
}

/// Makes a nest like `loops`, of which each stands in the one before and none carries a value, with only the ops of
/// `slice` in it. The slice has to hold what their bounds need.
pub(crate) fn copy_nest(rewriter: &mut Rewriter<'_>, loops: &[Counted], slice: &Slice, mapping: &mut Mapping) -> Op {
    let (looped, inner) = (loops[0], &loops[1..]);
    let bounds = looped.bounds(rewriter).map(|bound| mapping.get(bound));
    let copy = scf::For::build(rewriter, bounds, &[], |rewriter, counter, _| {
        mapping.insert(looped.induction_var(rewriter), counter);
        for op in rewriter.ops(looped.body(rewriter)).collect::<Vec<_>>() {
            if inner.first().is_some_and(|inner| inner.op() == op) {
                copy_nest(rewriter, inner, slice, mapping);
            } else if slice.contains(op) {
                rewriter.clone_op(op, mapping);
            }
        }
        Vec::new()
    });
    looped.hints(rewriter).set(rewriter, copy.op());
    copy.op()
}
