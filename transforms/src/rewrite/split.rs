//! Splitting a counted loop into one that takes several iterations at a time, and a remainder.

use tightloop_ir::dialect::{LoopHints, arith, scf};
use tightloop_ir::{Op, Rewriter, Value};

use super::compute;
use crate::analysis::counted::{Counted, loops_in};

impl Counted {
    /// Makes, before this loop, one that does `factor` of its iterations in each of its own for as long as that many
    /// are left. This loop then starts where that one ends; its first values are the caller's to change.
    pub(crate) fn split_off_whole_steps(
        self,
        rewriter: &mut Rewriter<'_>,
        factor: i64,
        inits: &[Value],
        body: impl FnOnce(&mut Rewriter<'_>, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let ([lower, upper, _], hints) = (self.bounds(rewriter), self.hints(rewriter));
        rewriter.before(self.op());
        if self.trips(rewriter).is_some_and(|trips| trips < factor as u64) {
            return inits.to_vec();
        }
        let middle = compute::last_whole_step(rewriter, [lower, upper], self.step * factor);
        let step = arith::index(rewriter, self.step * factor);
        let main = scf::For::build(rewriter, [lower, middle, step], inits, body).op();
        LoopHints { unroll: None, ..hints.for_part() }.set(rewriter, main);
        rewriter.set_operand(self.op(), 0, middle);
        if hints.has_trip_multiple(factor) {
            rewriter.set_operand(self.op(), 1, middle);
        }
        hints.for_part().set(rewriter, self.op());
        rewriter.results(main).to_vec()
    }

    /// Leaves this loop to finish the work from `inits` on, or erases it if none is left.
    pub(crate) fn keep_as_remainder(self, rewriter: &mut Rewriter<'_>, inits: &[Value]) {
        if self.trips(rewriter) == Some(0) {
            return rewriter.replace(self.op(), inits);
        }
        inits.iter().enumerate().for_each(|(position, &init)| rewriter.set_operand(self.op(), 3 + position, init));
        mark_as_remainder(rewriter, self.op());
    }
}

/// Marks the loops that `op` is and holds as running only what others have left over, which is not worth more code.
pub(crate) fn mark_as_remainder(rewriter: &mut Rewriter<'_>, op: Op) {
    for looped in loops_in(rewriter, op) {
        LoopHints::of(rewriter, looped).as_remainder().set(rewriter, looped);
    }
}
