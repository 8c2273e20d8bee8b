//! Loops that take a vector at each step, under a mask for the end of the array. Only the last step needs that mask.

use tightloop_interfaces::Loop;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::vector;
use tightloop_ir::{Module, Op, Rewriter, Value};

use super::split;
use crate::analysis::counted::Counted;
use crate::rewrite::compute;
use crate::rewrite::split::mark_as_remainder;

pub(super) struct WholeSteps {
    looped: Counted,
    /// The sizes from which the counter is subtracted, to find how many elements are left.
    ends: Vec<Value>,
    /// The masks and conditions that are all true if a whole step is left.
    tests: Vec<Value>,
}

impl WholeSteps {
    pub(super) fn of(module: &Module, looped: Counted) -> Option<Self> {
        // From such a start, no subtraction wraps.
        arith::constant_integer(module, looped.bounds(module)[0]).filter(|&lower| lower >= 0)?;
        let (counter, around) = (looped.induction_var(module), Loop::new(module, looped.op())?);
        let (mut ends, mut tests) = (Vec::new(), Vec::new());
        for left in module.uses(counter).map(|used| used.op).filter(|&op| module.kind(op) == arith::SUBI) {
            let (end, left) = (module.operand(left, 0), module.result(left));
            let users = module.uses(left).map(|used| used.op);
            let found = users.filter(|&op| needed(module, op).is_some_and(|count| count <= looped.step));
            let found = Vec::from_iter(found.map(|op| module.result(op)));
            if !found.is_empty() && around.is_defined_outside(module, end) {
                ends.push(end);
                tests.extend(found);
            }
        }
        (!ends.is_empty()).then_some(Self { looped, ends, tests })
    }

    pub(super) fn split_off(self, rewriter: &mut Rewriter<'_>) {
        rewriter.before(self.looped.op());
        let [lower, upper, _] = self.looped.bounds(rewriter);
        let end = self.ends.iter().fold(upper, |least, &end| compute::min(rewriter, least, end));
        let middle = compute::last_whole_step(rewriter, [lower, end], self.looped.step);
        let [(whole, copies), (rest, _)] = split(rewriter, self.looped, [[lower, middle], [middle, upper]]);
        mark_as_remainder(rewriter, rest.op());
        rewriter.before(whole.op());
        for test in copies.get_all(&self.tests) {
            let all_true = arith::splat(rewriter, rewriter.ty(test), 1);
            rewriter.replace_uses(test, all_true);
        }
    }
}

/// The least first operand that makes the result of `op` all true, if it has no other that varies.
fn needed(module: &Module, op: Op) -> Option<i64> {
    match module.kind(op) {
        vector::CREATE_MASK if let Some(&[lanes]) = module.shape(module.ty(module.result(op))) => Some(lanes),
        arith::CMPI if IntPredicate::of(module, op) == IntPredicate::Sgt => {
            arith::constant_integer(module, module.operand(op, 1))?.checked_add(1)
        }
        _ => None,
    }
}
