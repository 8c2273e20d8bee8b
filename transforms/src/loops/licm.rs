//! Loop-invariant code motion: an op without effects, whose operands and captures come from outside a loop, moves
//! before that loop.
//!
//! ```mlir
//! scf.for %i = ... {                  %sum = arith.addi %a, %b
//!   %sum = arith.addi %a, %b          scf.if %loop_runs {
//!   %rest = arith.remsi %sum, %c        %rest = arith.remsi %sum, %c
//!   "use"(%i, %rest)                    scf.for %i = ... { "use"(%i, %rest) }
//! }                                   }
//! ```
//!
//! An op that can fault moves only if every iteration runs it and some iteration does. It then faults only in a
//! program that would have faulted anyway.

use tightloop_interfaces::{Loop, is_effect_free};
use tightloop_ir::{Diagnostic, Op, Traits, Value};

use crate::analysis::counted::loops_inside_out;
use crate::analysis::ops::holds_assertion;
use crate::rewrite::hoist::{hoist_invariants, hoist_speculatable, is_invariant, obstacle_to_early_fault};
use crate::{Pass, PassContext};

/// `--loop-invariant-code-motion`
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Licm;

impl Licm {
    /// The pass.
    pub fn new() -> Self {
        Self
    }
}

impl Pass for Licm {
    fn name(&self) -> &str {
        "loop-invariant-code-motion"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let loops = loops_inside_out(cx);
        // Guards come second: by then the bounds that they test stand as far out as they can.
        let mut may_gain = false;
        for &looped in &loops {
            may_gain |= hoist_speculatable(cx, looped).left_some;
        }
        if may_gain {
            for &looped in &loops {
                hoist_invariants(cx, looped);
            }
        }
        if cx.wants_remarks() {
            loops.into_iter().rev().for_each(|looped| explain(cx, looped));
        }
        Ok(())
    }
}

/// Says why each op that is left in `looped` could not move, unless it plainly depends on the iteration.
fn explain(cx: &mut PassContext<'_>, looped: Loop) {
    let entry = looped.entry(cx);
    let barrier = entry.and_then(|entry| cx.ops(entry).find(|&op| holds_assertion(cx, op)));
    let blocks: Vec<_> = looped.regions(cx).into_iter().flat_map(|region| cx.blocks(region).to_vec()).collect();
    let ops: Vec<Op> = blocks.into_iter().flat_map(|block| cx.ops(block)).collect();
    for op in ops {
        let is_outside = |&value: &Value| looped.is_defined_outside(cx, value);
        if cx.has_traits(op, Traits::TERMINATOR) || !cx.operands(op).iter().all(is_outside) {
            continue;
        }
        let reason = if !is_invariant(cx, op, |value| is_outside(&value)) {
            if Loop::new(cx, op).is_some() {
                continue;
            }
            "its regions use a value that changes with the iteration"
        } else if !is_effect_free(cx, op) {
            "it may read or write memory, or have another effect"
        } else if let Some(obstacle) = obstacle_to_early_fault(cx, op) {
            obstacle
        } else if cx.parent_block(op) != entry {
            "it can fault, and an iteration may not reach it"
        } else if barrier.is_some_and(|barrier| cx.is_before(barrier, op)) {
            "it can fault, and an assertion stands before it"
        } else {
            "it can fault, and the loop may not run and cannot be guarded"
        };
        let message = format!("'{}' stays in its loop: {reason}", cx.name(op));
        cx.remark(op, message);
    }
}
