//! Runs consecutive iterations of a loop side by side, one to a lane.
//!
//! `plan` decides whether and how wide, and changes nothing. `widen` then copies the body with a vector for each value
//! that differs between iterations. Conditionals and inner loops that iterations take differently run under a mask,
//! and a lane whose mask is clear never faults and never writes.
//!
//! The loop becomes a main loop on vectors of several registers, and a tail: a masked loop on one register where the
//! processor can mask every access, and otherwise the scalar loop.

mod control;
mod cost;
mod cursor;
mod memory;
mod neighbours;
mod plan;
mod reduction;
mod survey;
mod transpose;
mod widen;

use tightloop_ir::dialect::{LoopHints, arith, scf, vector};
use tightloop_ir::{Op, Rewriter, Value};

use crate::analysis::counted::outer_loops;
use crate::rewrite::versions::Versions;
use crate::{PassContext, Target};
pub(crate) use plan::VectorPlan;
pub(crate) use transpose::side as transpose_side;
use widen::Widener;

/// The loops to vectorize among `op` and those in it. Inner loops are preferred, since they walk less memory.
pub(crate) fn choose(cx: &mut PassContext<'_>, op: Op, target: Target) -> Vec<VectorPlan> {
    /// An outer loop is taken if it costs at most this share of what its best inner loop does.
    const CLEARLY_BETTER: f32 = 0.6;
    let inner: Vec<VectorPlan> = outer_loops(cx, op).into_iter().flat_map(|op| choose(cx, op, target)).collect();
    if cx.kind(op) != scf::FOR || inner.iter().any(|plan| !plan.goes_lane_by_lane) {
        return inner;
    }
    match VectorPlan::new(cx, op, target) {
        Ok(plan) if inner.iter().all(|other| plan.cost <= CLEARLY_BETTER * other.cost) => return vec![plan],
        Err(reason) if inner.is_empty() && !LoopHints::of(cx, op).is_remainder() => {
            cx.remark(op, format_args!("not vectorized: {reason}"))
        }
        _ => {}
    }
    inner
}

/// The nest must have assumed what the plan does.
pub(crate) fn apply(rewriter: &mut Rewriter<'_>, versions: &mut Versions, plan: &VectorPlan) {
    let looped = plan.looped;
    rewriter.before(looped.op());
    let inits = looped.inits(rewriter).to_vec();
    let starts = plan.map_reductions(inits.clone(), |_, reduction, init| reduction.start(rewriter, init, plan.lanes));
    let mut partials = looped.split_off_whole_steps(rewriter, plan.lanes, &starts, |rewriter, first, carried| {
        Widener::new(plan, versions, plan.lanes, None).iteration(rewriter, first, carried)
    });
    let tail = plan.masked_tail.filter(|_| looped.trips(rewriter) != Some(0));
    if let Some(lanes) = tail {
        partials = plan.map_reductions(partials, |_, reduction, wide| reduction.narrow(rewriter, wide, lanes));
        partials = masked_tail(rewriter, versions, plan, lanes, &partials);
    }
    let totals = plan.map_reductions(partials, |at, reduction, partial| reduction.finish(rewriter, partial, inits[at]));
    match tail {
        Some(_) => rewriter.replace(looped.op(), &totals),
        None => looped.keep_as_remainder(rewriter, &totals),
    }
}

fn masked_tail(
    rewriter: &mut Rewriter<'_>,
    versions: &mut Versions,
    plan: &VectorPlan,
    lanes: i64,
    inits: &[Value],
) -> Vec<Value> {
    let ([lower, upper, _], step) = (plan.looped.bounds(rewriter), arith::index(rewriter, lanes));
    let tail = scf::For::build(rewriter, [lower, upper, step], inits, |rewriter, first, carried| {
        let left = arith::apply(rewriter, arith::SUBI, &[upper, first]);
        let mask = vector::create_mask(rewriter, left, lanes);
        let next = Widener::new(plan, versions, lanes, Some(mask)).iteration(rewriter, first, carried);
        plan.map_reductions(next, |at, _, next| arith::select(rewriter, mask, next, carried[at]))
    });
    LoopHints::default().as_remainder().set(rewriter, tail.op());
    rewriter.results(tail.op()).to_vec()
}
