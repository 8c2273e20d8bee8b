//! Makes loops count upward in `index`, which is what the loop passes follow.

use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::scf;
use tightloop_ir::{Mapping, Rewriter, Type, Value};

use super::blocks::{clone_body, inline_body};
use super::compute;
use crate::analysis::counter::{CountedWhile, Counter, Need};

impl CountedWhile {
    /// Emits the test of all that the loop needs in order to count.
    pub(crate) fn test_needs(&self, rewriter: &mut Rewriter<'_>) -> Value {
        use IntPredicate::{Sge, Sle};
        let (start, bound) = (self.start(rewriter), self.bound);
        let test = |need: &Need| match *need {
            Need::BoundAtMost(most) => compute::compare_constant(rewriter, Sle, bound, most),
            Need::BoundAtLeast(least) => compute::compare_constant(rewriter, Sge, bound, least),
            Need::StartNotNegative => compute::compare_constant(rewriter, Sge, start, 0),
            Need::StartNotPastBound => {
                arith::cmpi(rewriter, if self.counter.step > 0 { Sle } else { Sge }, start, bound)
            }
        };
        let tests: Vec<Value> = self.needs.iter().map(test).collect();
        compute::all(rewriter, &tests)
    }

    /// Replaces the loop, where its needs are met. Its test is copied into the body and behind the loop.
    pub(crate) fn into_for(self, rewriter: &mut Rewriter<'_>) -> scf::For {
        let (op, Counter { position, step }) = (self.looped.op(), self.counter);
        let (before, after, ty) = (self.looped.before(rewriter), self.looped.after(rewriter), rewriter.ty(self.bound));
        // `-1 - x` reverses the order of all integers, and never wraps.
        let upward = |rewriter: &mut Rewriter<'_>, value| match step {
            1.. => value,
            _ => {
                let minus_one = arith::integer(rewriter, ty, -1);
                compute::sub(rewriter, minus_one, value)
            }
        };
        let with_counter = |rewriter: &mut Rewriter<'_>, others: &[Value], index| {
            let (tested, mut carried) = (upward(rewriter, index), others.to_vec());
            carried.insert(position, compute::add_constant(rewriter, tested, self.offset.wrapping_neg()));
            carried
        };
        rewriter.before(op);
        let [lower, bound] = [self.start(rewriter), self.bound].map(|value| upward(rewriter, value));
        let upper = compute::add_constant(rewriter, bound, self.is_inclusive.into());
        let (stride, mut inits) = (arith::integer(rewriter, ty, step.abs()), rewriter.operands(op).to_vec());
        inits.remove(position);
        let new = scf::For::build(rewriter, [lower, upper, stride], &inits, |rewriter, index, carried| {
            let carried = with_counter(rewriter, carried, index);
            let forwarded = clone_body(rewriter, before, &carried, &mut Mapping::new());
            let mut next = inline_body(rewriter, after, &forwarded[1..]);
            next.remove(position);
            next
        });
        let mut end = arith::apply(rewriter, arith::MAXSI, &[upper, lower]);
        if step.abs() > 1 {
            let trips = trips(rewriter, [lower, upper, stride]);
            let distance = compute::mul(rewriter, trips, stride);
            end = compute::add(rewriter, lower, distance);
        }
        let results = rewriter.results(new.op()).to_vec();
        let last = with_counter(rewriter, &results, end);
        let forwarded = inline_body(rewriter, before, &last);
        rewriter.replace(op, &forwarded[1..]);
        new
    }

    fn start(&self, rewriter: &mut Rewriter<'_>) -> Value {
        compute::add_constant(rewriter, rewriter.operand(self.looped.op(), self.counter.position), self.offset)
    }
}

/// How often a loop with these signed bounds and this positive step runs, as an unsigned number.
pub(crate) fn trips(rewriter: &mut Rewriter<'_>, [lower, upper, step]: [Value; 3]) -> Value {
    let end = arith::apply(rewriter, arith::MAXSI, &[upper, lower]);
    let span = compute::sub(rewriter, end, lower);
    arith::apply(rewriter, arith::CEILDIVUI, &[span, step])
}

/// Makes a loop over another integer type count in `index`.
pub(crate) fn widen_induction_var(rewriter: &mut Rewriter<'_>, looped: scf::For) {
    let (counter, is_unsigned) = (looped.induction_var(rewriter), looped.is_unsigned(rewriter));
    let ty = rewriter.ty(counter);
    let is_positive = arith::constant_integer(rewriter, looped.bounds(rewriter)[2]).is_some_and(|step| step > 0);
    let fits = rewriter.width(ty).is_some_and(|width| width + u32::from(is_unsigned) <= 64);
    if ty == Type::INDEX || !fits || !is_positive {
        return;
    }
    let extend = if is_unsigned { arith::INDEX_CASTUI } else { arith::INDEX_CAST };
    rewriter.before(looped.op());
    for (position, bound) in looped.bounds(rewriter).into_iter().enumerate() {
        let wide = arith::cast(rewriter, extend, bound, Type::INDEX);
        rewriter.set_operand(looped.op(), position, wide);
    }
    rewriter.set_property(looped.op(), "unsignedCmp", None);
    rewriter.set_type(counter, Type::INDEX);
    rewriter.at_start(looped.body(rewriter));
    let narrow = arith::cast(rewriter, arith::INDEX_CAST, counter, ty);
    rewriter.replace_uses_if(counter, narrow, |module, used| module.results(used.op) != [narrow]);
}
