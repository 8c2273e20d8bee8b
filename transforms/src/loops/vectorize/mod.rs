//! Runs consecutive iterations of a loop side by side, one to a lane.
//!
//! `plan` decides whether and how wide, and changes nothing. `widen` then copies the body with a vector for each value
//! that differs between iterations. Conditionals and inner loops that iterations take differently run under a mask,
//! and a lane whose mask is clear never faults and never writes.
//!
//! The loop becomes a main loop on vectors of several registers, and a [`Tail`].

mod plan;
mod widen;

use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{LoopHints, Mixed, scf, vector};
use tightloop_ir::{Op, Rewriter, Value};

use self::plan::{Carried, Tail};
pub(crate) use self::plan::{MAX_FIELDS, VectorPlan, transpose_side};
use self::widen::Widener;
use self::widen::reduction::{Accumulator, select};
use crate::analysis::counted::outer_loops;
use crate::rewrite::compute;
use crate::rewrite::versions::Versions;
use crate::{PassContext, Target};

/// The loops to vectorize among `op` and those in it. Inner loops are preferred, since they walk less memory.
pub(crate) fn choose(cx: &mut PassContext<'_>, op: Op, target: Target) -> Vec<VectorPlan> {
    /// An outer loop is taken if it costs at most this share of what its best inner loop does.
    const CLEARLY_BETTER: f32 = 0.6;
    const INNER_IS_BETTER: &str = "a loop in it is, which gains more";
    let inner: Vec<VectorPlan> = outer_loops(cx, op).into_iter().flat_map(|op| choose(cx, op, target)).collect();
    let reason = if cx.kind(op) != scf::FOR {
        "its trips cannot be counted before it starts"
    } else if inner.iter().any(|plan| !plan.goes_lane_by_lane) {
        INNER_IS_BETTER
    } else {
        match VectorPlan::new(cx, op, target) {
            Ok(plan) if inner.iter().all(|other| plan.cost <= CLEARLY_BETTER * other.cost) => {
                let remark = "not vectorized: a loop around it is, which gains more";
                inner.iter().for_each(|other| cx.remark(other.looped.op(), remark));
                return vec![plan];
            }
            Err(reason) if inner.is_empty() => reason,
            _ => INNER_IS_BETTER,
        }
    };
    if !LoopHints::of(cx, op).is_remainder() {
        cx.remark(op, format_args!("not vectorized: {reason}"));
    }
    inner
}

/// The nest must have assumed what the plan does.
pub(crate) fn apply(rewriter: &mut Rewriter<'_>, versions: &mut Versions, plan: &VectorPlan) {
    let looped = plan.looped;
    rewriter.before(looped.op());
    let inits = looped.inits(rewriter).to_vec();
    let start = |(kind, &init): (&Carried, _)| match kind {
        Carried::Reduction(reduction) => Accumulator(reduction).start(rewriter, init, plan.lanes),
        Carried::Recurrence(_) => vector::broadcast(rewriter, init, &[plan.lanes]),
        Carried::Cursor(_) | Carried::Bits(_) => init,
    };
    let starts: Vec<Value> = plan.carried.iter().zip(&inits).map(start).collect();
    let mut iteration = |rewriter: &mut Rewriter<'_>, first, carried: &[Value]| {
        Widener::new(plan, versions, plan.lanes, None).iteration(rewriter, first, carried)
    };
    let ([start, ..], trips) = (looped.bounds(rewriter), looped.trips(rewriter));
    let mut partials = if trips == Some(plan.lanes as u64) {
        let [lower, upper, _] = looped.bounds(rewriter);
        rewriter.set_operand(looped.op(), 0, upper);
        iteration(rewriter, lower, &starts)
    } else {
        looped.split_off_whole_steps(rewriter, plan.lanes, &starts, iteration)
    };
    let tail = if looped.trips(rewriter) == Some(0) { Tail::Scalar } else { plan.tail };
    if let Tail::Masked(lanes) | Tail::Narrower(lanes) = tail {
        partials = plan.map_reductions(partials, |_, it, wide| Accumulator(it).narrow(rewriter, wide, lanes));
    }
    match tail {
        Tail::Masked(lanes) => partials = masked_tail(rewriter, versions, plan, lanes, &partials),
        Tail::Overlapping(lanes) => overlapping_tail(rewriter, versions, plan, lanes, start),
        Tail::Narrower(lanes) => {
            LoopHints::default().as_remainder().set(rewriter, looped.op());
            partials = looped.split_off_whole_steps(rewriter, lanes, &partials, |rewriter, first, carried| {
                Widener::new(plan, versions, lanes, None).iteration(rewriter, first, carried)
            });
        }
        Tail::Scalar => {}
    }
    let finish = |((kind, partial), &init): ((&Carried, _), _)| match kind {
        Carried::Reduction(reduction) => Accumulator(reduction).finish(rewriter, partial, init),
        Carried::Recurrence(_) => vector::extract(rewriter, partial, &[Mixed::Constant(plan.lanes - 1)]),
        Carried::Cursor(_) | Carried::Bits(_) => partial,
    };
    let totals: Vec<Value> = plan.carried.iter().zip(partials).zip(&inits).map(finish).collect();
    match tail {
        Tail::Masked(_) => rewriter.replace(looped.op(), &totals),
        Tail::Overlapping(_) if trips.is_some() => rewriter.replace(looped.op(), &totals),
        _ => looped.keep_as_remainder(rewriter, &totals),
    }
}

/// Does what is left of the loop, which began at `start`, unless all of it is shorter than one vector.
fn overlapping_tail(rewriter: &mut Rewriter<'_>, versions: &mut Versions, plan: &VectorPlan, lanes: i64, start: Value) {
    let [lower, upper, _] = plan.looped.bounds(rewriter);
    let end = arith::apply(rewriter, arith::MAXSI, &[upper, start]);
    let span = arith::apply(rewriter, arith::SUBI, &[end, start]);
    let is_long = compute::compare_constant(rewriter, IntPredicate::Uge, span, lanes);
    let end = arith::select(rewriter, is_long, upper, lower);
    let (last, step) = (compute::add_constant(rewriter, upper, -lanes), arith::index(rewriter, lanes));
    let tail = scf::For::build(rewriter, [lower, end, step], &[], |rewriter, first, _| {
        let first = arith::apply(rewriter, arith::MINSI, &[first, last]);
        Widener::new(plan, versions, lanes, None).iteration(rewriter, first, &[])
    });
    LoopHints::default().as_remainder().set(rewriter, tail.op());
    rewriter.set_operand(plan.looped.op(), 0, end);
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
        let mut counter = first;
        if plan.is_mirrored {
            let running = compute::with_constant(rewriter, arith::MINSI, left, lanes);
            let end = compute::add(rewriter, first, running);
            counter = compute::add_constant(rewriter, end, -1);
        }
        let next = Widener::new(plan, versions, lanes, Some(mask)).iteration_at(rewriter, counter, carried);
        plan.map_reductions(next, |at, _, next| select(rewriter, plan.target, mask, next, carried[at]))
    });
    LoopHints::default().as_remainder().set(rewriter, tail.op());
    rewriter.results(tail.op()).to_vec()
}
