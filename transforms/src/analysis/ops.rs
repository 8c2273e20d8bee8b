//! Small questions about an op or a block.

use tightloop_interfaces::is_removable;
use tightloop_ir::dialect::{cf, vector};
use tightloop_ir::{Block, Module, Op, Traits, Value};

/// The ops of `block` but its terminator.
pub(crate) fn body_ops(module: &Module, block: Block) -> impl Iterator<Item = Op> + Clone {
    module.ops(block).filter(|&op| module.next_op(op).is_some())
}

/// The operands of the terminator of `block`.
pub(crate) fn yielded(module: &Module, block: Block) -> &[Value] {
    module.operands(module.terminator(block))
}

/// How many ops `op` is and holds.
pub(crate) fn size(module: &Module, op: Op) -> usize {
    module.walk(op).count()
}

/// Whether `op` is and holds at most `limit` ops. Takes no longer than that to say.
pub(crate) fn is_at_most(module: &Module, op: Op, limit: usize) -> bool {
    module.walk(op).nth(limit).is_none()
}

/// Whether `op` is the one op of a `vector.mask`, which gives it another meaning than it has alone.
pub(crate) fn is_masked(module: &Module, op: Op) -> bool {
    module.parent_op(op).is_some_and(|parent| module.kind(parent) == vector::MASK)
}

/// Whether `op` can go without changing what the program does.
pub(crate) fn is_dead(module: &Module, op: Op) -> bool {
    !module.results(op).iter().any(|&result| module.is_used(result))
        && !module.has_traits(op, Traits::TERMINATOR)
        && !is_masked(module, op)
        && is_removable(module, op)
}

/// Whether the regions of `op` must not be made to use values from outside. Unknown ops get the benefit of the doubt.
pub(crate) fn is_closed(module: &Module, op: Op) -> bool {
    module.has_traits(op, Traits::ISOLATED) || !module.kind(op).is_registered()
}

/// An assertion usually protects what follows it, and its message says more than the fault that it prevents.
pub(crate) fn holds_assertion(module: &Module, op: Op) -> bool {
    module.walk(op).any(|inner| module.kind(inner) == cf::ASSERT)
}
