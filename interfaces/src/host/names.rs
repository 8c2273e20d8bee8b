//! What faults call the arrays that they are about.

use tightloop_ir::dialect::func::Func;
use tightloop_ir::dialect::{memref, tensor};
use tightloop_ir::{Definition, Module, Op, Value};

use super::attribute;

/// An array that is a view of more views than this goes unnamed, so that naming takes constant time.
const MAX_VIEWS: usize = 64;

/// The names of the memrefs and tensors that `op` takes, as in "`x`" or "`x` and argument 2". `None` if it takes one
/// that has no name, or none at all.
pub fn arrays_of(module: &Module, op: Op) -> Option<String> {
    let is_array = |&&value: &&Value| module.is_memref(module.ty(value)) || module.is_tensor(module.ty(value));
    let names = module.operands(op).iter().filter(is_array).map(|&array| name_of(module, array));
    Some(names.collect::<Option<Vec<_>>>().filter(|names| matches!(names.len(), 1 | 2))?.join(" and "))
}

/// The name of the parameter, global or allocation that `array` is or is a view of.
fn name_of(module: &Module, mut array: Value) -> Option<String> {
    let quoted = |name| module.as_str(name).map(|name| format!("`{}`", name.escape_debug()));
    for _ in 0..MAX_VIEWS {
        let op = match module.definition(array) {
            Definition::Result(op, _) => op,
            Definition::Argument(block, position) => {
                let function = Func::new(module, module.block_owner(block)?)?;
                (function.entry(module) == Some(block)).then_some(())?;
                let name = function.argument_attribute(module, position, attribute::NAME).and_then(quoted);
                return name.or_else(|| module.is_public(function.op()).then(|| format!("argument {position}")));
            }
        };
        array = match module.kind(op) {
            memref::GET_GLOBAL => {
                return Some(format!("@{}", module.as_symbol(module.property(op, "name")?)?.escape_debug()));
            }
            memref::ALLOC | memref::ALLOCA => return quoted(module.attribute(op, attribute::NAME)?),
            tensor::CAST | tensor::EXTRACT_SLICE => module.operand(op, 0),
            _ => memref::view_source(module, op)?,
        };
    }
    None
}
