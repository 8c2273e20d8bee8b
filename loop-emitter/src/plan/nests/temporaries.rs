//! The life of each temporary: a whole array is made outside all loops and freed after its last use, and a few rows
//! are made in their loop.

use tightloop_interfaces::internal::attribute;
use tightloop_ir::dialect::func::Func;
use tightloop_ir::dialect::{memref, scf};
use tightloop_ir::{InsertionPoint, Module, NewOp, Op, Rewriter, Value};

use crate::plan::loops::{Nests, Scope};
use crate::stage::TEMPORARY;

/// A temporary of up to this many elements is on the stack, from where the optimizer can take it into registers.
const MAX_ON_STACK: i64 = 64;

pub(super) fn is_temporary(module: &Module, op: Op) -> bool {
    module.kind(op) == memref::ALLOC && module.attribute(op, TEMPORARY).is_some()
}

/// Whether `memref` has so few elements that it is on the stack.
pub(super) fn is_small(module: &Module, memref: Value) -> bool {
    let shape = module.shape(module.ty(memref)).unwrap_or_default();
    let count = shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size).filter(|_| size >= 0));
    count.is_some_and(|count| count <= MAX_ON_STACK)
}

pub(super) fn manage(rewriter: &mut Rewriter<'_>, func: Func, nests: &Nests) {
    for alloc in Vec::from_iter(rewriter.walk(func.op()).filter(|&op| is_temporary(rewriter, op))) {
        let (memref, unit) = (rewriter.result(alloc), rewriter.unit_attr());
        let users = Vec::from_iter(rewriter.uses(memref).map(|used| used.op));
        // Merged nests may have taken its readers. The store of a fill cannot fault.
        if users.iter().all(|&op| rewriter.kind(op) == memref::STORE && nests.is_in_fill(rewriter, op)) {
            users.into_iter().for_each(|store| rewriter.erase(store));
            rewriter.erase(alloc);
            continue;
        }
        rewriter.set_attribute(alloc, TEMPORARY, None);
        rewriter.set_attribute(alloc, attribute::SCRATCH, unit);
        // Rows belong to an iteration, so that each thread can have its own.
        let local = nests.rows_of.get(&memref).and_then(|&scope| match scope {
            Scope::Iteration(looped) => rewriter.first_op(rewriter.body(looped, 0)),
            Scope::Run(looped) => {
                rewriter.parent_op(looped).filter(|&it| rewriter.kind(it) == scf::FOR).map(|_| looped)
            }
        });
        if let Some(before) = local.or_else(|| outermost_loop(rewriter, alloc)) {
            rewriter.move_op(alloc, InsertionPoint::Before(before));
        }
        if local.is_some() || is_small(rewriter, memref) {
            move_to_stack(rewriter, alloc);
        } else if let Some(last) = last_use(rewriter, alloc) {
            rewriter.after(last);
            rewriter.create(NewOp::new(memref::DEALLOC).operands(&[memref]));
        }
    }
}

fn move_to_stack(rewriter: &mut Rewriter<'_>, alloc: Op) {
    let (sizes, ty) = (rewriter.operands(alloc).to_vec(), rewriter.ty(rewriter.result(alloc)));
    rewriter.before(alloc);
    let alloca = rewriter.create(NewOp::new(memref::ALLOCA).segment(&sizes).segment(&[]).results(&[ty]));
    for (name, attr) in Vec::from_iter(rewriter.attributes(alloc).map(|(name, attr)| (name.to_owned(), attr))) {
        rewriter.set_attribute(alloca, &name, attr);
    }
    rewriter.replace(alloc, &[rewriter.result(alloca)]);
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
