//! Interchange: the loop of a perfect nest that walks memory best becomes its innermost.

use std::{fmt, iter};

use tightloop_interfaces::Loop;
use tightloop_ir::dialect::LoopHints;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::{Module, Rewriter, Value};

use super::{Planned, Step};
use crate::analysis::counted::{Counted, perfectly_around};
use crate::analysis::dependence;
use crate::analysis::layout::Assumption;
use crate::analysis::ops::body_ops;
use crate::cost::reuse::Reuse;
use crate::rewrite::hoist::hoist_speculatable;
use crate::rewrite::versions::Versions;

/// How many loops around the innermost are considered.
const MAX_DEPTH: usize = 7;

pub(super) struct Interchange {
    /// From the loop that moves to the innermost.
    loops: Vec<Counted>,
    assumptions: Vec<Assumption>,
}

impl Interchange {
    pub(super) fn plan(module: &Module, inner: Counted) -> Planned<Self> {
        let is_free = |looped: &Counted| looped.inits(module).is_empty() && !looped.hints(module).stays_scalar;
        let mut loops: Vec<Counted> = Vec::new();
        for looped in iter::successors(Some(inner), |&looped| perfectly_around(module, looped)).take(1 + MAX_DEPTH) {
            let mut bounds = loops.iter().flat_map(|inner| inner.bounds(module));
            if !is_free(&looped) || bounds.any(|bound| module.is_defined_inside(looped.op(), bound)) {
                break;
            }
            loops.push(looped);
        }
        let misses = |level: usize| Reuse::along(module, loops[level], inner).misses(module);
        let Some(present) = (loops.len() > 1).then(|| misses(0)).filter(|&misses| misses > 0) else { return Ok(None) };
        let mut better: Vec<(u32, usize)> =
            (1..loops.len()).map(|level| (misses(level), level)).filter(|it| it.0 < present).collect();
        better.sort_unstable();
        let mut outcome = Ok(None);
        for (_, level) in better {
            match dependence::sinking(module, loops[level], 0) {
                Ok(assumptions) => {
                    return Ok(Some(Self { loops: loops[..=level].iter().rev().copied().collect(), assumptions }));
                }
                Err(reason) => outcome = Err(reason),
            }
        }
        outcome
    }
}

impl Step for Interchange {
    const NAME: &str = "interchanged";

    fn subject(&self) -> Counted {
        self.loops[self.loops.len() - 1]
    }

    fn assumptions(&self) -> &[Assumption] {
        &self.assumptions
    }

    /// The ops stay where they are and exchange their ranges, so the innermost op is still that.
    fn apply(self, rewriter: &mut Rewriter<'_>, _: &mut Versions) {
        for pair in self.loops.windows(2) {
            let [outer, inner] = [0, 1].map(|at| Counted::new(rewriter, pair[at].op()).expect("steps stay constant"));
            exchange(rewriter, outer, inner);
        }
    }
}

impl fmt::Display for Interchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let which = if self.loops.len() == 2 { "the loop around it" } else { "an outer loop" };
        write!(f, "interchanged with {which}, to walk memory in order")
    }
}

/// Makes, before `outer`, the bounds for running the range of `inner` around it. That range is emptied if `outer` has
/// no iteration: it may be vast, since it was never entered then.
pub(super) fn bounds_outside(rewriter: &mut Rewriter<'_>, outer: Counted, inner: Counted) -> [Value; 3] {
    let ([first, end, _], [lower, upper, step]) = (outer.bounds(rewriter), inner.bounds(rewriter));
    rewriter.before(outer.op());
    if outer.trips(rewriter).is_some_and(|trips| trips > 0) {
        return [lower, upper, step];
    }
    let runs = arith::cmpi(rewriter, IntPredicate::Slt, first, end);
    [lower, arith::select(rewriter, runs, upper, lower), step]
}

fn exchange(rewriter: &mut Rewriter<'_>, outer: Counted, inner: Counted) {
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
    LoopHints { is_parallel: was_inner.is_parallel && was_outer.is_parallel, ..was_inner }.set(rewriter, outer.op());
    if let Some(looped) = Loop::new(rewriter, inner.op()) {
        hoist_speculatable(rewriter, looped);
    }
}
