//! `--unroll-loops`: replaces tiny loops by copies of their body, and unrolls brief ones and those that ask for it.
//!
//! ```text
//! scf.for %i = %c0 to %c2 step %c1 {      memref.store %x, %m[%c0]
//!   memref.store %x, %m[%i]           =>  memref.store %x, %m[%c1]
//! }
//! ```

use tightloop_ir::dialect::memref;
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{Diagnostic, Mapping, Module, Rewriter, Traits, Value};

use crate::analysis::counted::{Counted, is_innermost};
use crate::analysis::ops::{body_ops, is_at_most};
use crate::rewrite::blocks::clone_body;
use crate::rewrite::compute;
use crate::{Pass, PassContext};

/// The most ops that a tiny loop may become.
const MAX_TINY_OPS: usize = 160;
/// The most ops that a loop may become on request.
const MAX_REQUESTED_OPS: usize = 4096;
/// Beside a body of up to this many ops, counting and branching take much of the time.
const MAX_BRIEF_OPS: usize = 4;
const RECURRENCE_COPIES: i64 = 4;

/// Replaces tiny loops by copies of their body, and unrolls brief integer recurrences and loops marked
/// `tightloop.unroll = N`.
#[derive(Clone, Copy, Debug)]
pub struct UnrollLoops {
    max_trips: u64,
    unrolls_partly: bool,
}

impl Default for UnrollLoops {
    fn default() -> Self {
        Self { max_trips: 8, unrolls_partly: true }
    }
}

impl UnrollLoops {
    /// Only the loops that are too short for a vector, so that the loops around them can be vectorized instead.
    pub(crate) const SHORTEST: Self = Self { max_trips: 3, unrolls_partly: false };
}

impl Pass for UnrollLoops {
    fn name(&self) -> &str {
        "unroll-loops"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        for op in cx.post_order(cx.root()) {
            let Some(looped) = Counted::new(cx, op) else { continue };
            let fits = |copies: u64, ops: usize| is_at_most(cx, op, ops / copies.max(1) as usize);
            let trips = looped.trips(cx);
            let is_worthwhile = || trips.is_none_or(|trips| trips > self.max_trips) && is_brief_recurrence(cx, looped);
            match (looped.hints(cx).unroll.or_else(|| is_worthwhile().then_some(RECURRENCE_COPIES)), trips) {
                (Some(factor @ 2..), _) if self.unrolls_partly && fits(factor as u64, MAX_REQUESTED_OPS) => {
                    cx.remark(op, format_args!("unrolled {factor} times"));
                    let inits = looped.inits(cx).to_vec();
                    let results = looped.split_off_whole_steps(cx, factor, &inits, |rewriter, first, carried| {
                        repeat(rewriter, looped, factor, first, carried)
                    });
                    looped.keep_as_remainder(cx, &results);
                }
                (None, Some(trips)) if trips <= self.max_trips && fits(trips, MAX_TINY_OPS) && is_innermost(cx, op) => {
                    cx.remark(op, "unrolled fully");
                    cx.before(op);
                    let (first, inits) = (looped.bounds(cx)[0], looped.inits(cx).to_vec());
                    let results = repeat(cx, looped, trips as i64, first, &inits);
                    cx.replace(op, &results);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Whether the loop carries integers through a few simple ops, as a prefix sum does. With floats it would wait for them
/// however little it branched.
fn is_brief_recurrence(module: &Module, looped: Counted) -> bool {
    let is_integer = |&value: &Value| matches!(Format::of(module, module.ty(value)), Some(Format::Int(_)));
    let is_simple =
        |op| matches!(module.kind(op), memref::LOAD | memref::STORE) || module.has_traits(op, Traits::ELEMENTWISE);
    let (carried, mut ops) = (looped.inits(module), body_ops(module, looped.body(module)).enumerate());
    !carried.is_empty()
        && carried.iter().all(is_integer)
        && ops.all(|(count, op)| count < MAX_BRIEF_OPS && is_simple(op))
}

/// Makes `copies` iterations from `first` on, and returns what the last one yields.
fn repeat(rewriter: &mut Rewriter<'_>, looped: Counted, copies: i64, first: Value, carried: &[Value]) -> Vec<Value> {
    let mut mapping = Mapping::new();
    (0..copies).fold(carried.to_vec(), |mut arguments, copy| {
        arguments.insert(0, compute::add_constant(rewriter, first, copy * looped.step));
        clone_body(rewriter, looped.body(rewriter), &arguments, &mut mapping)
    })
}
