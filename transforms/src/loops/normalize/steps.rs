//! Steps and strides that are known only at run time, unsigned bounds, and counters that follow a longer step.

use tightloop_interfaces::internal::{Arithmetic, Interval};
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{Access, scf};
use tightloop_ir::{Module, Rewriter, Value};

use super::{may_version, version};
use crate::PassContext;
use crate::analysis::counted::{Counted, is_innermost, is_loop};
use crate::rewrite::compute;
use crate::rewrite::counting::{trips, widen_induction_var};
use crate::rewrite::split::mark_as_remainder;

/// How many ops may lie between an index and the product in it.
const MAX_DEPTH: u32 = 4;
/// A loop with more strides than this is unlikely to find all of them 1.
const MAX_STRIDES: usize = 4;

pub(super) fn normalize(cx: &mut PassContext<'_>, looped: scf::For) {
    if looped.is_unsigned(cx) {
        make_signed(cx, looped);
    }
    if is_innermost(cx, looped.op()) {
        assume_unit_strides(cx, looped);
    }
    if let Some(counted) = Counted::new(cx, looped.op()).filter(|it| it.step > 1 && carries_counter(cx, looped)) {
        count_trips(cx, counted);
    }
}

/// Signed and unsigned numbers have the same order unless one is negative.
fn make_signed(cx: &mut PassContext<'_>, looped: scf::For) {
    let (op, mut unproven) = (looped.op(), looped.bounds(cx).to_vec());
    unproven.retain(|&bound| Interval::of(cx, bound).min < 0);
    if !unproven.is_empty() {
        if !may_version(cx, op) {
            return;
        }
        cx.before(op);
        let test = |&bound: &Value| compute::compare_constant(cx, IntPredicate::Sge, bound, 0);
        let tests: Vec<Value> = unproven.iter().map(test).collect();
        let all_hold = compute::all(cx, &tests);
        let original = version(cx, op, all_hold);
        mark_as_remainder(cx, original);
    }
    cx.set_property(op, "unsignedCmp", None);
    widen_induction_var(cx, looped);
}

/// A step or a stride that is an argument is mostly 1. In a nest, a factor of the counter is more likely a row's length.
fn assume_unit_strides(cx: &mut PassContext<'_>, looped: scf::For) {
    let (op, step) = (looped.op(), looped.bounds(cx)[2]);
    let mut strides = Vec::from_iter(arith::constant_integer(cx, step).is_none().then_some(step));
    let is_nested = cx.ancestors(op).skip(1).any(|outer| is_loop(cx, outer));
    let mut accesses = cx.walk(op).filter_map(|inner| Some((inner, Access::of(cx, inner)?))).peekable();
    let has_accesses = accesses.peek().is_some();
    for (inner, access) in accesses {
        if let (&[index], false) = (access.indices(cx, inner), is_nested || strides.len() > MAX_STRIDES) {
            find_strides(cx, looped, index, MAX_DEPTH, &mut strides);
        }
    }
    let may_be_one = |&stride: &Value| Interval::new(1, 1).is_within(Interval::of(cx, stride));
    if !has_accesses
        || !(1..=MAX_STRIDES).contains(&strides.len())
        || !strides.iter().all(may_be_one)
        || !may_version(cx, op)
    {
        return;
    }
    cx.remark(op, "copied for a step and strides of 1");
    cx.before(op);
    let tests = Vec::from_iter(strides.iter().map(|&it| compute::compare_constant(cx, IntPredicate::Eq, it, 1)));
    let all_hold = compute::all(cx, &tests);
    version(cx, op, all_hold);
    cx.before(op);
    for stride in strides {
        let ty = cx.ty(stride);
        let one = arith::integer(cx, ty, 1);
        for user in cx.walk(op).collect::<Vec<_>>() {
            while let Some(position) = cx.operands(user).iter().position(|&operand| operand == stride) {
                cx.set_operand(user, position, one);
            }
        }
    }
    widen_induction_var(cx, looped);
}

/// Adds the invariants that multiply something which varies, in `index`.
fn find_strides(module: &Module, looped: scf::For, index: Value, depth: u32, strides: &mut Vec<Value>) {
    let varies = |value| module.is_defined_inside(looped.op(), value);
    let Some(depth) = depth.checked_sub(1).filter(|_| varies(index)) else { return };
    match (Arithmetic::of(module, index), module.defined_by(index, arith::INDEX_CAST)) {
        (Some(Arithmetic::Sum(a, _, b)), _) => {
            [a, b].into_iter().for_each(|term| find_strides(module, looped, term, depth, strides));
        }
        (Some(Arithmetic::Product(a, b)), _) => {
            let (moving, stride) = if varies(a) { (a, b) } else { (b, a) };
            if !varies(stride) && follows_counter(module, looped, moving, depth) && !strides.contains(&stride) {
                strides.push(stride);
            }
        }
        (_, Some(cast)) => find_strides(module, looped, module.operand(cast, 0), depth, strides),
        _ => {}
    }
}

/// Whether `value` is the induction variable, perhaps cast or moved by an invariant.
fn follows_counter(module: &Module, looped: scf::For, value: Value, depth: u32) -> bool {
    let is_shift = |&op: &_| matches!(module.kind(op), arith::INDEX_CAST | arith::ADDI | arith::SUBI) && depth > 0;
    let source = module.defining_op(value).filter(is_shift).map(|op| module.operand(op, 0));
    value == looped.induction_var(module) || source.is_some_and(|it| follows_counter(module, looped, it, depth - 1))
}

fn carries_counter(module: &Module, looped: scf::For) -> bool {
    looped.iter_args(module).iter().zip(looped.yielded(module)).any(|(&carried, &next)| {
        let is_invariant = |value| !module.is_defined_inside(looped.op(), value);
        matches!(Arithmetic::of(module, next), Some(Arithmetic::Sum(a, 1, b)) if a == carried && is_invariant(b))
    })
}

/// Makes the loop count its trips, from which canonicalization can work out every other counter.
fn count_trips(rewriter: &mut Rewriter<'_>, looped: Counted) {
    let (op, bounds @ [lower, ..], counter) = (looped.op(), looped.bounds(rewriter), looped.induction_var(rewriter));
    rewriter.before(op);
    let new_bounds = [arith::index(rewriter, 0), trips(rewriter, bounds), arith::index(rewriter, 1)];
    new_bounds.into_iter().enumerate().for_each(|(position, bound)| rewriter.set_operand(op, position, bound));
    rewriter.at_start(looped.body(rewriter));
    let distance = compute::mul_constant(rewriter, counter, looped.step);
    let index = compute::add(rewriter, lower, distance);
    rewriter.replace_uses_if(counter, index, |module, used| module.results(used.op) != [distance]);
}
