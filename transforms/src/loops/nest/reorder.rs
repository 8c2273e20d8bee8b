//! Fits the two innermost loops to the layout of what they access: interchanges them if the outer one is the better
//! to walk memory with, and tiles them if the accesses disagree.
//!
//! Both are legal if the iterations of the outer loop are independent, since those of the inner keep their order.

use tightloop_interfaces::{Loop, is_effect_free};
use tightloop_ir::dialect::arith::IntPredicate;
use tightloop_ir::dialect::{Access, LoopHints, arith, memref, scf};
use tightloop_ir::{InsertionPoint, Mapping, Module, Op, Rewriter, Value};

use super::jam::jam;
use crate::analysis::counted::{Counted, loops_in};
use crate::analysis::dependence::SafeDistance;
use crate::analysis::ops::body_ops;
use crate::analysis::pattern::AccessPattern;
use crate::analysis::uniformity::Uniformity;
use crate::loops::vectorize::{VectorPlan, transpose_side};
use crate::rewrite::compute;
use crate::rewrite::hoist::hoist_speculatable;
use crate::rewrite::versions::Versions;
use crate::{PassContext, Target};

/// The rows of a tile. That many cache lines stay in the first-level cache until each has been used up.
const TILE: i64 = 256;

pub(super) fn reorder(cx: &mut PassContext<'_>, versions: &mut Versions, inner: Counted, target: Target) -> Option<()> {
    let outer = perfectly_around(cx, inner).filter(|_| inner.inits(cx).is_empty() && !inner.hints(cx).stays_scalar)?;
    let accesses: Vec<Op> =
        cx.walk(inner.op()).filter(|&op| matches!(cx.kind(op), memref::LOAD | memref::STORE)).collect();
    let walks = |looped| {
        let uniformity = Uniformity::new(cx, looped);
        accesses.iter().map(|&op| AccessPattern::of(cx, &uniformity, op)).collect::<Vec<_>>()
    };
    // Of two orders that are as bad, the better is the one whose stores are contiguous.
    let badness = |walks: &[AccessPattern]| -> usize {
        let strays = accesses
            .iter()
            .zip(walks)
            .filter(|(_, pattern)| matches!(pattern, AccessPattern::Across | AccessPattern::Scattered));
        strays.map(|(&op, _)| if cx.kind(op) == memref::STORE { 3 } else { 2 }).sum()
    };
    let mut along_inner = Some(walks(inner)).filter(|walks| badness(walks) > 0)?;
    let (mut along_outer, assumptions) = (walks(outer), SafeDistance::total(cx, outer)?);
    let (mut outer, mut inner) = (outer, inner);
    if badness(&along_outer) < badness(&along_inner) {
        versions.assume(cx, &assumptions);
        cx.remark(inner.op(), "interchanged with the loop around it, to walk memory in order");
        interchange(cx, outer, inner);
        (outer, inner) = (Counted::new(cx, outer.op())?, Counted::new(cx, inner.op())?);
        (along_outer, along_inner) = (along_inner, along_outer);
    }

    let crosses = |&position: &usize| {
        (along_outer[position], along_inner[position]) == (AccessPattern::Forward, AccessPattern::Across)
    };
    let crossing = (0..accesses.len()).filter(crosses).filter_map(|position| Access::of(cx, accesses[position]));
    let side =
        crossing.filter(|access| access.stored.is_none()).filter_map(|access| transpose_side(cx, access.base)).max()?;
    let assumptions = SafeDistance::total(cx, outer)?;
    versions.assume(cx, &assumptions);
    let (lanes, is_long) = (
        VectorPlan::new(cx, inner.op(), target).ok().map(|plan| plan.lanes),
        inner.trips(cx).is_none_or(|trips| trips > TILE as u64),
    );
    if let Some(lanes) = lanes {
        split_off_edges(cx, [(outer, side), (inner, lanes)]);
    }
    if is_long {
        cx.remark(inner.op(), format_args!("tiled by {TILE}, since its accesses disagree on the layout"));
        tile(cx, outer, inner);
    }
    // Neighbours in the outer loop load neighbours in memory, which the vectorizer transposes in registers.
    lanes.map(|_| jam(cx, outer, side))
}

/// Leaves each of the two loops a multiple of its count of trips, and has one scalar nest after them do the rest.
/// That is far less code than a remainder for each copy that tiling, jamming and vectorizing make.
fn split_off_edges(rewriter: &mut Rewriter<'_>, loops @ [(outer, _), (inner, _)]: [(Counted, i64); 2]) {
    let mut mapping = Mapping::new();
    rewriter.after(outer.op());
    let edges = rewriter.clone_op(outer.op(), &mut mapping);
    rewriter.before(outer.op());
    let [rows, columns] = loops.map(|(looped, count)| {
        let [lower, upper, _] = looped.bounds(rewriter);
        let end = compute::last_whole_step(rewriter, [lower, upper], looped.step * count);
        rewriter.set_operand(looped.op(), 1, end);
        LoopHints { trip_multiple: Some(count), ..looped.hints(rewriter) }.set(rewriter, looped.op());
        end
    });
    let copies = loops_in(rewriter, edges);
    copies.iter().for_each(|&copy| LoopHints::default().as_remainder().set(rewriter, copy));
    rewriter.before(copies[1]);
    let is_begun = arith::cmpi(rewriter, IntPredicate::Slt, mapping.get(outer.induction_var(rewriter)), rows);
    let start = arith::select(rewriter, is_begun, columns, inner.bounds(rewriter)[0]);
    rewriter.set_operand(copies[1], 0, start);
}

/// The loop that holds `inner` and only arithmetic besides, if the two span a rectangle.
pub(super) fn perfectly_around(module: &Module, inner: Counted) -> Option<Counted> {
    let outer = Counted::new(module, module.parent_op(inner.op())?)?;
    let is_arithmetic =
        |op| module.regions(op).is_empty() && is_effect_free(module, op) && module.is_before(op, inner.op());
    let is_perfect = body_ops(module, outer.body(module)).all(|op| op == inner.op() || is_arithmetic(op));
    (is_perfect && !inner.bounds(module).iter().any(|&bound| module.is_defined_inside(outer.op(), bound)))
        .then_some(outer)
}

/// Makes, before `outer`, the bounds for running the range of `inner` around it. That range is emptied if `outer` has
/// no iteration: it may be vast, since it was never entered then.
fn bounds_outside(rewriter: &mut Rewriter<'_>, outer: Counted, inner: Counted) -> [Value; 3] {
    let ([first, end, _], [lower, upper, step]) = (outer.bounds(rewriter), inner.bounds(rewriter));
    rewriter.before(outer.op());
    if outer.trips(rewriter).is_some_and(|trips| trips > 0) {
        return [lower, upper, step];
    }
    let runs = arith::cmpi(rewriter, IntPredicate::Slt, first, end);
    [lower, arith::select(rewriter, runs, upper, lower), step]
}

fn interchange(rewriter: &mut Rewriter<'_>, outer: Counted, inner: Counted) {
    rewriter.at_start(inner.body(rewriter));
    for op in body_ops(rewriter, outer.body(rewriter)).filter(|&op| op != inner.op()).collect::<Vec<_>>() {
        rewriter.move_op(op, rewriter.point());
    }
    let (outer_bounds, inner_bounds) = (outer.bounds(rewriter), bounds_outside(rewriter, outer, inner));
    let [i, j] = [outer, inner].map(|looped| looped.induction_var(rewriter));
    rewriter.set_operands(outer.op(), &inner_bounds);
    rewriter.set_operands(inner.op(), &outer_bounds);
    let uses_of_j: Vec<_> = rewriter.uses(j).collect();
    rewriter.replace_uses(i, j);
    uses_of_j.into_iter().for_each(|used| rewriter.set_operand(used.op, used.index, i));
    let [was_outer, was_inner] = [outer, inner].map(|looped| looped.hints(rewriter));
    was_outer.set(rewriter, inner.op());
    // What was said of the inner loop held only within one iteration of the outer.
    let is_parallel = was_inner.is_parallel && was_outer.is_parallel;
    LoopHints { is_parallel, ..was_inner }.set(rewriter, outer.op());
    if let Some(looped) = Loop::new(rewriter, inner.op()) {
        hoist_speculatable(rewriter, looped);
    }
}

/// Cuts the range of `inner` into pieces, and runs all of `outer` for one piece before the next.
fn tile(rewriter: &mut Rewriter<'_>, outer: Counted, inner: Counted) {
    let ([lower, upper, _], length) = (bounds_outside(rewriter, outer, inner), TILE * inner.step);
    let step = arith::index(rewriter, length);
    scf::For::build(rewriter, [lower, upper, step], &[], |rewriter, start, _| {
        let left = compute::sub(rewriter, upper, start);
        let taken = arith::apply(rewriter, arith::MINUI, &[left, step]);
        let end = compute::add(rewriter, start, taken);
        rewriter.set_operand(inner.op(), 0, start);
        rewriter.set_operand(inner.op(), 1, end);
        let hints = inner.hints(rewriter);
        let trip_multiple = hints.trip_multiple.filter(|count| TILE % count == 0);
        LoopHints { trip_multiple, ..hints }.set(rewriter, inner.op());
        rewriter.move_op(outer.op(), InsertionPoint::End(rewriter.current_block()));
        Vec::new()
    });
}
