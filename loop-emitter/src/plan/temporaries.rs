//! The life of each temporary: it is made outside all loops, and freed after its last use.

use tightloop_ir::dialect::func::Func;
use tightloop_ir::dialect::{memref, scf};
use tightloop_ir::{InsertionPoint, Module, NewOp, Op, Rewriter};

use crate::stage::TEMPORARY;

/// A temporary of up to this many elements is on the stack, from where the optimizer can take it into registers.
const MAX_ON_STACK: i64 = 64;

pub(super) fn manage(rewriter: &mut Rewriter<'_>, func: Func) {
    let is_temporary = |&op: &Op| rewriter.kind(op) == memref::ALLOC && rewriter.attribute(op, TEMPORARY).is_some();
    for alloc in Vec::from_iter(rewriter.walk(func.op()).filter(is_temporary)) {
        rewriter.set_attribute(alloc, TEMPORARY, None);
        let memref = rewriter.result(alloc);
        if !rewriter.is_used(memref) {
            rewriter.erase(alloc);
            continue;
        }
        if let Some(outermost) = outermost_loop(rewriter, alloc) {
            rewriter.move_op(alloc, InsertionPoint::Before(outermost));
        }
        let (ty, shape) = (rewriter.ty(memref), rewriter.shape(rewriter.ty(memref)).unwrap_or_default());
        let count = shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size).filter(|_| size >= 0));
        if count.is_some_and(|count| count <= MAX_ON_STACK) {
            rewriter.before(alloc);
            let alloca = rewriter.create(NewOp::new(memref::ALLOCA).segment(&[]).segment(&[]).results(&[ty]));
            for (name, attr) in Vec::from_iter(rewriter.attributes(alloc).map(|(name, attr)| (name.to_owned(), attr))) {
                rewriter.set_attribute(alloca, &name, attr);
            }
            rewriter.replace(alloc, &[rewriter.result(alloca)]);
        } else if let Some(last) = last_use(rewriter, alloc) {
            rewriter.after(last);
            rewriter.create(NewOp::new(memref::DEALLOC).operands(&[memref]));
        }
    }
}

/// The outermost sequential loop that `alloc` can stand before.
fn outermost_loop(module: &Module, alloc: Op) -> Option<Op> {
    let can_leave = |&op: &Op| {
        matches!(module.kind(op), scf::FOR | scf::WHILE | scf::IF)
            && !module.operands(alloc).iter().any(|&size| module.is_defined_inside(op, size))
    };
    module.ancestors(alloc).skip(1).take_while(can_leave).filter(|&op| module.kind(op) != scf::IF).last()
}

/// The last statement beside `alloc` that uses it. `None` if another block does, or a view might: the end of the call
/// frees it then.
fn last_use(module: &Module, alloc: Op) -> Option<Op> {
    module.uses(module.result(alloc)).try_fold(alloc, |last, used| {
        let statement = module.ancestors(used.op).find(|&op| module.parent_block(op) == module.parent_block(alloc))?;
        let is_plain = memref::view_source(module, used.op).is_none()
            && !module.has_traits(used.op, tightloop_ir::Traits::TERMINATOR);
        is_plain.then(|| if module.is_before(last, statement) { statement } else { last })
    })
}
