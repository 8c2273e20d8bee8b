//! `--split-ranges`: cuts the range of a loop where its body changes its ways, so that the long parts are plain.
//!
//! ```text
//! for %i = 0 to %n {                     for %i = 0 to 1       { y[%i] = x[max(%i - 1, 0)] }
//!   y[%i] = x[max(%i - 1, 0)]      =>    for %i = 1 to %n      { y[%i] = x[%i - 1] }
//! }
//! ```
//!
//! The parts run in order, so this is always legal.

mod crossing;
mod interior;
mod steps;

use tightloop_ir::dialect::LoopHints;
use tightloop_ir::{Diagnostic, Mapping, Rewriter, Value};

use self::crossing::Crossing;
use self::interior::Interior;
use self::steps::WholeSteps;
use crate::analysis::counted::{Counted, loops_in, obstacle};
use crate::analysis::ops::is_at_most;
use crate::{Pass, PassContext, Target};

/// A longer body is not copied.
const MAX_OPS: usize = 400;
/// A loop of fewer trips does not fill vectors, so that the loop around it is the one to split.
const MIN_TRIPS: u64 = 16;

/// Splits loops where a clamp, a wrap or a condition on the counter changes, or where a store passes a fixed load.
#[derive(Clone, Copy, Debug)]
pub struct SplitRanges {
    target: Target,
}

impl SplitRanges {
    /// The pass.
    pub fn new(target: Target) -> Self {
        Self { target }
    }
}

impl Pass for SplitRanges {
    fn name(&self) -> &str {
        "split-ranges"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let least = if self.target.is_miniature() { 4 } else { MIN_TRIPS };
        for op in loops_in(cx, cx.root()).into_iter().rev() {
            let is_stepping = |looped: &Counted| looped.step > 1 && is_at_most(cx, op, MAX_OPS);
            let stepping = (!cx.is_erased(op)).then(|| Counted::new(cx, op).filter(is_stepping)).flatten();
            if let Some(steps) = stepping.and_then(|looped| WholeSteps::of(cx, looped)) {
                cx.remark(op, "split, so that only its last step is masked");
                steps.split_off(cx);
                continue;
            }
            let is_short =
                |op| Counted::new(cx, op).and_then(|looped| looped.trips(cx)).is_some_and(|trips| trips < least);
            let is_fit =
                |looped: &Counted| looped.step == 1 && !looped.hints(cx).stays_scalar && is_at_most(cx, op, MAX_OPS);
            let Some(looped) = (!cx.is_erased(op)).then(|| Counted::new(cx, op).filter(is_fit)).flatten() else {
                continue;
            };
            if is_short(op) || !loops_in(cx, op).into_iter().skip(1).all(is_short) || obstacle(cx, op).is_some() {
                continue;
            }
            if let Some(interior) = Interior::of(cx, looped, self.target) {
                cx.remark(op, "split, so that its interior has no clamps, wraps or conditions on the counter");
                interior.split_off(cx);
            } else if let Some(crossing) = Crossing::of(cx, looped) {
                cx.remark(op, "split around the iteration that stores to an element which all load");
                crossing.split(cx);
            }
        }
        Ok(())
    }
}

/// Replaces `looped` by a copy for each of `ranges`, which have to cover its own in order. Gives the copies, each with
/// what stands in it for the values of the original.
fn split<const N: usize>(
    rewriter: &mut Rewriter<'_>,
    looped: Counted,
    ranges: [[Value; 2]; N],
) -> [(Counted, Mapping); N] {
    let mut carried = looped.inits(rewriter).to_vec();
    let copies = ranges.map(|[lower, upper]| {
        let mut mapping = Mapping::new();
        let copy = rewriter.clone_op(looped.op(), &mut mapping);
        let operands = [&[lower, upper, looped.bounds(rewriter)[2]], &carried[..]].concat();
        rewriter.set_operands(copy, &operands);
        LoopHints::of(rewriter, copy).for_part().set(rewriter, copy);
        carried = rewriter.results(copy).to_vec();
        (Counted::new(rewriter, copy).expect("it has the step of the original"), mapping)
    });
    rewriter.replace(looped.op(), &carried);
    copies
}
