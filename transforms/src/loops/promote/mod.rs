//! Keeps memory in values where aliasing allows. Cranelift does none of this, and hosts pass memrefs.
//!
//! The pass expects `scf` control flow, and invariant indices to have left their loops already.

mod allocations;
mod loops;
mod rename;

use tightloop_ir::Diagnostic;
use tightloop_ir::dialect::{func, memref, scf};

use crate::rewrite::carried::remove_dead_results;
use crate::rewrite::forward::forward;
use crate::{Pass, PassContext};

/// `--promote-memory`: turns small local buffers into values, hoists invariant loads, carries load-store accumulators
/// through their loops, forwards stores to loads, and drops stores that are overwritten unread.
#[derive(Clone, Copy, Debug, Default)]
pub struct PromoteMemory {
    only_locals: bool,
}

impl PromoteMemory {
    /// The pass.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only the small local buffers, so that the loops around an accumulator keep their shape.
    pub(crate) const LOCALS: Self = Self { only_locals: true };
}

impl Pass for PromoteMemory {
    fn name(&self) -> &str {
        "promote-memory"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let (mut funcs, mut loops, mut allocations, mut frees) = (Vec::new(), Vec::new(), Vec::new(), false);
        for op in cx.walk(cx.root()) {
            match cx.kind(op) {
                func::FUNC => funcs.push(op),
                scf::FOR => loops.push(op),
                memref::ALLOC | memref::ALLOCA => allocations.push(op),
                memref::DEALLOC => frees = true,
                _ => {}
            }
        }
        allocations::promote(cx, &allocations);
        if self.only_locals {
            // A variable that each iteration sets before it reads it is not worth carrying.
            for op in loops.into_iter().rev().filter(|_| !allocations.is_empty()) {
                if !cx.is_erased(op) {
                    remove_dead_results(cx, op);
                }
            }
            return Ok(());
        }
        for looped in loops.into_iter().rev() {
            loops::promote(cx, looped, frees);
        }
        for func in funcs {
            forward(cx, func);
        }
        Ok(())
    }
}
