//! What runs the iterations that the main loop leaves over.

use std::fmt;

use tightloop_ir::dialect::memref;
use tightloop_ir::{Definition, Module, Op};

use crate::Target;
use crate::analysis::alias::is_unchanged_by;
use crate::analysis::counted::{Counted, is_loop, outer_loops};

/// Each kind of vector loop with its lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tail {
    /// A loop whose last vector is partly off.
    Masked(i64),
    /// A loop whose last vector is moved back to end with the last iteration, and so does some a second time. The
    /// scalar loop is left for when there is not even one whole vector.
    Overlapping(i64),
    /// A loop of whole vectors with fewer lanes, and then the scalar loop.
    Narrower(i64),
    Scalar,
}

/// Whether the last iterations of the loop `op` can run again to no effect: it carries nothing, and reads nothing that
/// it writes.
pub(super) fn is_repeatable(module: &Module, op: Op) -> bool {
    /// The test takes time for each pair of accesses.
    const MAX_BUFFERS: usize = 16;
    let loads = module.walk(op).filter(|&it| module.kind(it) == memref::LOAD);
    let mut read = Vec::from_iter(loads.map(|load| module.operand(load, 0)));
    read.sort_unstable();
    read.dedup();
    module.results(op).is_empty()
        && read.len() <= MAX_BUFFERS
        && read.into_iter().all(|buffer| is_unchanged_by(module, buffer, op))
}

/// Whether `looped` starts at the counter of a loop around it. A tail that steps back would hide that it stays in its
/// block, and so keep the blocks from going to threads.
pub(super) fn is_block(module: &Module, looped: Counted) -> bool {
    let Definition::Argument(block, _) = module.definition(looped.bounds(module)[0]) else { return false };
    module.block_owner(block).is_some_and(|owner| is_loop(module, owner))
}

/// Whether the loop `op` stores, does little else, and is the one loop in another. Its rows may have only a few
/// elements, and before AVX-512 one masked store takes longer than those do as scalars.
pub(super) fn is_brief_row(module: &Module, op: Op, target: Target) -> bool {
    const MAX_OPS: usize = 8;
    !target.has_mask_registers()
        && module.parent_op(op).is_some_and(|parent| is_loop(module, parent) && outer_loops(module, parent) == [op])
        && module.walk(op).nth(MAX_OPS).is_none()
        && module.walk(op).any(|it| module.kind(it) == memref::STORE)
}

impl fmt::Display for Tail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Masked(_) => "a masked tail",
            Self::Overlapping(_) => "an overlapping tail",
            Self::Narrower(_) => "a narrower tail",
            Self::Scalar => "a scalar tail",
        })
    }
}
