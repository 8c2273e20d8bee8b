//! Handing a value from each iteration to the next, in place of a load.

use tightloop_interfaces::internal::{AffineForm, Interval};
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::scf;
use tightloop_ir::{Rewriter, Type, Value};

use crate::analysis::counted::Counted;

impl Counted {
    /// What `load` makes, before the loop, of the `indices` of the first iteration. If there is none, it does not run.
    pub(crate) fn ahead_of_first_trip(
        self,
        rewriter: &mut Rewriter<'_>,
        indices: &[AffineForm],
        ty: Type,
        load: impl Fn(&mut Rewriter<'_>, &[Value]) -> Value,
    ) -> Value {
        let (counter, [lower, upper, _]) = (self.induction_var(rewriter), self.bounds(rewriter));
        let load_first = |rewriter: &mut Rewriter<'_>| {
            let first = |index: &AffineForm| {
                let stride = index.stride(counter).unwrap_or(0);
                let first = index.clone().plus(-stride, &counter.into()).plus(stride, &lower.into());
                first.emit(rewriter, &|_| Interval::INDEX)
            };
            let indices: Vec<Value> = indices.iter().map(first).collect();
            load(rewriter, &indices)
        };
        rewriter.before(self.op());
        if self.trips(rewriter).is_some_and(|trips| trips > 0) {
            return load_first(rewriter);
        }
        let runs = arith::cmpi(rewriter, IntPredicate::Slt, lower, upper);
        let guard = scf::If::create(rewriter, runs, &[ty], true).op();
        scf::fill(rewriter, rewriter.body(guard, 0), |rewriter| vec![load_first(rewriter)]);
        scf::fill(rewriter, rewriter.body(guard, 1), |rewriter| vec![arith::splat(rewriter, ty, 0)]);
        rewriter.result(guard)
    }

    /// A new value of the body: `first` in the first iteration, and then the `next` of the one before.
    pub(crate) fn carry(self, rewriter: &mut Rewriter<'_>, first: Value, next: Value) -> Value {
        let (body, ty) = (self.body(rewriter), rewriter.ty(first));
        for (user, value) in [(self.op(), first), (rewriter.terminator(body), next)] {
            let operands = [rewriter.operands(user), &[value]].concat();
            rewriter.set_operands(user, &operands);
        }
        rewriter.add_result(self.op(), ty);
        rewriter.add_argument(body, ty)
    }
}
