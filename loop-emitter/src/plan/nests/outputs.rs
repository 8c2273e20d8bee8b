//! A temporary that is only copied to an output in the end lives in that output from the start.

use tightloop_interfaces::internal::attribute;
use tightloop_ir::dialect::func::Func;
use tightloop_ir::dialect::memref;
use tightloop_ir::{DYNAMIC, Module, Op, Rewriter, Value};

use super::temporaries::{is_small, is_temporary};

pub(super) fn adopt_temporaries(rewriter: &mut Rewriter<'_>, func: Func) {
    for (position, output) in rewriter.arguments(rewriter.body(func.op(), 0)).to_vec().into_iter().enumerate() {
        let is_output = func.argument_attribute(rewriter, position, attribute::OVERWRITTEN).is_some();
        let copy =
            rewriter.only_use(output).map(|used| used.op).filter(|&op| is_output && rewriter.kind(op) == memref::STORE);
        let Some((copy, alloc)) = copy.and_then(|copy| Some((copy, source(rewriter, copy, output)?))) else { continue };
        let element = rewriter.operand(copy, 0);
        rewriter.erase(copy);
        rewriter.replace(alloc, &[output]);
        if let Some(load) = rewriter.defined_by(element, memref::LOAD).filter(|_| !rewriter.is_used(element)) {
            rewriter.erase(load);
        }
    }
}

/// The allocation of a temporary just like `output`, if `copy` stores what that holds at the same index. Outputs are
/// written last, so it holds that for good.
fn source(module: &Module, copy: Op, output: Value) -> Option<Op> {
    let (element, index) = (module.operand(copy, 0), &module.operands(copy)[2..]);
    let loaded = module.defined_by(element, memref::LOAD).map(|load| module.operands(load));
    let beside = |op: &Op| module.kind(*op) == memref::STORE && module.parent_block(*op) == module.parent_block(copy);
    let stored = module.uses(element).map(|used| used.op).filter(beside).map(|store| &module.operands(store)[1..]);
    let is_static = module.shape(module.ty(output)).is_some_and(|shape| !shape.contains(&DYNAMIC));
    let is_alike = |memref: Value| module.ty(memref) == module.ty(output) && is_static && !is_small(module, memref);
    let places = loaded.into_iter().chain(stored).filter(|place| is_alike(place[0]) && place[1..] == *index);
    places.filter_map(|place| module.defining_op(place[0])).find(|&op| is_temporary(module, op))
}
