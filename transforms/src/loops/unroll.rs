//! `--unroll-loops`: replaces tiny loops by copies of their body, and unrolls brief ones and those that ask for it.
//!
//! ```text
//! scf.for %i = %c0 to %c2 step %c1 {      memref.store %x, %m[%c0]
//!   memref.store %x, %m[%i]           =>  memref.store %x, %m[%c1]
//! }
//! ```

use tightloop_ir::dialect::{memref, scf};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{Diagnostic, Mapping, Module, Op, Rewriter, Traits, Value};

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
const MAX_BRIEF_OPS: usize = 6;
const BRIEF_COPIES: i64 = 4;

/// Replaces tiny loops by copies of their body, and unrolls brief scalar loops and loops marked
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
            let is_worthwhile = || trips.is_none_or(|trips| trips > self.max_trips) && is_brief(cx, looped);
            match (looped.hints(cx).unroll.or_else(|| is_worthwhile().then_some(BRIEF_COPIES)), trips) {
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

/// Whether the loop is a few simple ops on scalars, as a histogram is. If it carried floats, it would wait for them
/// however little it branched.
fn is_brief(module: &Module, looped: Counted) -> bool {
    let format = |&value: &Value| Format::of(module, module.ty(value));
    let is_simple = |op| {
        (matches!(module.kind(op), memref::LOAD | memref::STORE) || module.has_traits(op, Traits::ELEMENTWISE))
            && module.results(op).iter().all(|result| format(result).is_some())
    };
    let (carried, mut ops) = (looped.inits(module), body_ops(module, looped.body(module)).enumerate());
    // The copy of a nest that runs if its buffers overlap is not worth more code.
    let is_fallback = || module.ancestors(looped.op()).any(|op| is_in_else(module, op));
    carried.iter().all(|value| matches!(format(value), Some(Format::Int(_))))
        && ops.all(|(count, op)| count < MAX_BRIEF_OPS && is_simple(op))
        && !(carried.is_empty() && is_fallback())
}

fn is_in_else(module: &Module, op: Op) -> bool {
    let choice = module.parent_op(op).and_then(|parent| scf::If::new(module, parent));
    choice.is_some_and(|choice| choice.else_block(module) == module.parent_block(op))
}

/// Makes `copies` iterations from `first` on, and returns what the last one yields.
fn repeat(rewriter: &mut Rewriter<'_>, looped: Counted, copies: i64, first: Value, carried: &[Value]) -> Vec<Value> {
    let mut mapping = Mapping::new();
    (0..copies).fold(carried.to_vec(), |mut arguments, copy| {
        arguments.insert(0, compute::add_constant(rewriter, first, copy * looped.step));
        clone_body(rewriter, looped.body(rewriter), &arguments, &mut mapping)
    })
}
