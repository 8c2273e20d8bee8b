//! `--vectorize-loops`: reorders each loop nest, vectorizes it, and interleaves iterations that share their loads.
//!
//! ```text
//! scf.for %i = 0 to %n step 1 {         scf.if %no_overlap {
//!   %x = memref.load %a[%i]               scf.for %i = 0 to %mid step 64 { vector.load .. vector.store }
//!   memref.store %x, %b[%i]         =>    scf.for %i = %mid to %n step 16 { vector.maskedload .. }
//! }                                     } else { the loop as it was }
//! ```
//!
//! The steps are one pass because they share one test: each may assume what can be checked before the nest
//! starts, such as that two buffers do not overlap. See `versions`.

mod collapse;
mod flatten;
mod jam;
mod order;
mod recurrence;
mod short_rows;
mod skew;
mod tile;

use std::fmt;

use tightloop_interfaces::internal::attribute;
use tightloop_ir::dialect::Access;
use tightloop_ir::{Diagnostic, Module, Op, Rewriter};

use self::collapse::Collapse;
use self::flatten::Flatten;
use self::jam::Jam;
use self::order::Interchange;
use self::recurrence::Recurrences;
use self::short_rows::ShortRows;
use self::tile::Tiling;
use crate::analysis::counted::{Counted, is_innermost, is_loop, obstacle, outer_loops};
use crate::analysis::dependence::Reason;
use crate::analysis::layout::Assumption;
use crate::loops::vectorize::{self, VectorPlan};
use crate::rewrite::versions::Versions;
use crate::{Pass, PassContext, Target};

/// Reorders each nest of `scf.for`, vectorizes it, and interleaves iterations that share their loads.
#[derive(Clone, Copy, Debug)]
pub struct VectorizeLoops {
    target: Target,
}

impl VectorizeLoops {
    /// The pass, for vectors of this processor.
    pub fn new(target: Target) -> Self {
        Self { target }
    }
}

impl Pass for VectorizeLoops {
    fn name(&self) -> &str {
        "vectorize-loops"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let mut pending = outer_loops(cx, cx.root());
        pending.reverse();
        while let Some(op) = pending.pop() {
            match obstacle(cx, op) {
                None => self.optimize(cx, op),
                Some(obstacle) => {
                    let name = cx.name(obstacle).to_owned();
                    match Access::of(cx, obstacle) {
                        // A pass made this loop, and has said so.
                        _ if !cx.wants_remarks()
                            || cx.walk(op).any(|op| cx.attribute(op, attribute::SCRATCH).is_some()) => {}
                        Some(access) if cx.is_defined_inside(op, access.base) => {
                            cx.remark(op, format_args!("not vectorized: a '{name}' uses a buffer made in the loop"));
                        }
                        _ => cx.remark(op, format_args!("not vectorized: it holds a '{name}'")),
                    }
                    pending.extend(outer_loops(cx, op).into_iter().rev());
                }
            }
        }
        Ok(())
    }
}

impl VectorizeLoops {
    fn optimize(self, cx: &mut PassContext<'_>, root: Op) {
        let (target, mut nest) = (self.target, Versions::around(cx, root));
        let versions = &mut nest;
        for inner in innermost_loops(cx, versions) {
            if !take(cx, versions, inner, |module, _, inner| Ok(Collapse::plan(module, inner)))
                && !take(cx, versions, inner, |module, versions, inner| Ok(Flatten::plan(module, versions, inner)))
            {
                take(cx, versions, inner, |module, versions, inner| {
                    Ok(ShortRows::plan(module, versions, inner, target))
                });
                take(cx, versions, inner, |module, _, inner| Interchange::plan(module, inner));
                take(cx, versions, inner, |module, _, inner| Tiling::plan(module, inner, target));
                take(cx, versions, inner, |module, versions, inner| {
                    let for_streams = || Jam::for_streams(module, versions, inner, target);
                    Ok(Jam::for_row_in_memory(module, versions, inner).or_else(for_streams))
                });
            }
        }
        for inner in innermost_loops(cx, versions) {
            take(cx, versions, inner, |module, _, inner| Ok(Recurrences::plan(module, inner)));
        }
        let plans: Vec<VectorPlan> =
            outer_loops_of(cx, versions).into_iter().flat_map(|op| vectorize::choose(cx, op, target)).collect();
        plans.iter().for_each(|plan| versions.assume(cx, &plan.assumptions));
        plans.iter().for_each(|plan| cx.remark(plan.looped.op(), plan));
        // A plan may name the results of an earlier loop, which that loop's rewrite replaces.
        plans.iter().rev().for_each(|plan| vectorize::apply(cx, versions, plan));
        for inner in innermost_loops(cx, versions) {
            take(cx, versions, inner, |module, versions, inner| Ok(Jam::for_chains(module, versions, inner, target)));
        }
        nest.finish(cx);
    }
}

/// A step, with the evidence that it is legal. `Ok(None)` if it would gain nothing, and the reason if it would but may
/// not be taken.
type Planned<S> = Result<Option<S>, Reason>;

/// One rewrite of a nest. Planning it changes nothing, and what it displays becomes its remark.
trait Step: fmt::Display {
    /// What a loop has been once the step is taken.
    const NAME: &str;

    /// The loop that the remark is about.
    fn subject(&self) -> Counted;

    /// What has to be tested before the nest.
    fn assumptions(&self) -> &[Assumption];

    fn apply(self, rewriter: &mut Rewriter<'_>, versions: &mut Versions);
}

/// Plans a step around the innermost loop `inner`, takes it if there is one, and says whether there was.
fn take<S: Step>(
    cx: &mut PassContext<'_>,
    versions: &mut Versions,
    inner: Op,
    plan: impl FnOnce(&Module, &Versions, Counted) -> Planned<S>,
) -> bool {
    let Some(looped) = (!cx.is_erased(inner)).then(|| Counted::new(cx, inner)).flatten() else { return false };
    match plan(cx, versions, looped) {
        Ok(Some(step)) => {
            cx.remark(step.subject().op(), &step);
            versions.assume(cx, step.assumptions());
            step.apply(cx, versions);
            return true;
        }
        Err(reason) => cx.remark(inner, format_args!("not {}: in the loop around it, {reason}", S::NAME)),
        Ok(None) => {}
    }
    false
}

fn outer_loops_of(module: &Module, versions: &Versions) -> Vec<Op> {
    let of = |op| if is_loop(module, op) { vec![op] } else { outer_loops(module, op) };
    module.ops(versions.block(module)).flat_map(of).collect()
}

fn innermost_loops(module: &Module, versions: &Versions) -> Vec<Op> {
    let ops = module.ops(versions.block(module)).flat_map(|op| module.walk(op));
    ops.filter(|&op| is_loop(module, op) && is_innermost(module, op)).collect()
}
