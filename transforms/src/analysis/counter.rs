//! The counters of an `scf.while`, and the test that makes one of them decide when the loop ends.

use tightloop_interfaces::internal::{Arithmetic, Interval};
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::scf;
use tightloop_ir::{Definition, Module, Overflow, Value};

use super::counted::{MAX_STRIDE, is_loop};
use super::ops::yielded;

/// How many additions of constants are looked through.
const MAX_STEPS: usize = 8;

/// A carried integer to which each iteration adds the same constant.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    /// Among the carried values.
    pub(crate) position: usize,
    pub(crate) step: i64,
}

impl Counter {
    pub(crate) fn of(module: &Module, looped: scf::While, position: usize) -> Option<Self> {
        let next = yielded(module, looped.after(module))[position];
        let width = module
            .width(module.ty(next))
            .filter(|width| module.is_integer(module.ty(next)) && (8..=64).contains(width))?;
        let (source, step) = offset_from_argument(module, looped, next)?;
        let is_small = step != 0 && step.unsigned_abs() < (MAX_STRIDE as u64).min(1 << (width - 2));
        (source == position && is_small).then_some(Self { position, step })
    }
}

/// A loop that goes on for as long as its counter, plus `offset`, has not reached `bound`.
pub(crate) struct CountedWhile {
    pub(crate) looped: scf::While,
    pub(crate) counter: Counter,
    pub(crate) offset: i64,
    pub(crate) bound: Value,
    /// Whether it also goes on at the bound itself.
    pub(crate) is_inclusive: bool,
    /// What has to hold for the counter not to wrap or miss the bound, and is not proven.
    pub(crate) needs: Vec<Need>,
}

/// A condition on signed numbers. The *start* is the value that is tested first.
#[derive(Clone, Copy)]
pub(crate) enum Need {
    BoundAtMost(i64),
    BoundAtLeast(i64),
    StartNotNegative,
    StartNotPastBound,
}

impl CountedWhile {
    pub(crate) fn of(module: &Module, looped: scf::While) -> Option<Self> {
        let before = looped.before(module);
        let (predicate, [lhs, rhs]) = comparison(module, yielded(module, before)[0])?;
        let is_invariant = |value| !module.is_defined_inside(looped.op(), value);
        let (predicate, tested, bound) =
            if is_invariant(rhs) { (predicate, lhs, rhs) } else { (predicate.swapped(), rhs, lhs) };
        let (position, offset) = offset_from_argument(module, looped, tested).filter(|_| is_invariant(bound))?;
        let counter = Counter::of(module, looped, position)?;
        // The ops before the test run once more than the others, and so are copied.
        if module.ops(before).flat_map(|op| module.walk(op)).any(|op| is_loop(module, op)) {
            return None;
        }
        use IntPredicate::*;
        let is_inclusive = match (predicate, counter.step) {
            (Slt | Ult, 1..) | (Sgt | Ugt, ..0) | (Ne, 1 | -1) => false,
            (Sle | Ule, 1..) | (Sge | Uge, ..0) => true,
            _ => return None,
        };
        let mut counted = Self { looped, counter, offset, bound, is_inclusive, needs: Vec::new() };
        counted.needs = counted.unproven_needs(module, predicate, tested);
        Some(counted)
    }

    fn unproven_needs(&self, module: &Module, predicate: IntPredicate, tested: Value) -> Vec<Need> {
        use IntPredicate::*;
        let (Counter { position, step }, ty) = (self.counter, module.ty(self.bound));
        let (all, bound) = (Interval::of_type(module, ty), Interval::of(module, self.bound));
        let first = Interval::of(module, module.operand(self.looped.op(), position));
        let start = Some(first.plus(self.offset, Interval::new(1, 1))).filter(|it| it.is_within(all)).unwrap_or(all);
        let is_unsigned = matches!(predicate, Ult | Ule | Ugt | Uge);
        let overshoot = step.abs() - i64::from(!self.is_inclusive);

        // A wrap under `nsw` would make the next test one of poison.
        let next = yielded(module, self.looped.after(module))[position];
        let increment = module.defining_op(forwarded_source(module, self.looped, next));
        let is_tested_next = self.offset == 0 || Some(tested) == increment.map(|op| module.result(op));
        let never_wraps = increment.is_some_and(|op| {
            let source = forwarded_source(module, self.looped, module.operand(op, 0));
            arith::overflow(module, op).contains(Overflow::NSW)
                && source == module.arguments(self.looped.before(module))[position]
        });
        let may_wrap = is_unsigned || !(never_wraps && is_tested_next);

        let least = if is_unsigned { 0 } else { all.min as i64 } + if step < 0 && may_wrap { overshoot } else { 0 };
        let most = all.max as i64 - if step > 0 && may_wrap { overshoot } else { 0 };
        let may_start_past = if step > 0 { start.max > bound.min } else { start.min < bound.max };
        let needs = [
            (Need::BoundAtLeast(least), bound.min < least.into()),
            (Need::BoundAtMost(most), bound.max > most.into()),
            (Need::StartNotNegative, is_unsigned && start.min < 0),
            (Need::StartNotPastBound, predicate == Ne && may_start_past),
        ];
        needs.into_iter().filter_map(|(need, is_open)| is_open.then_some(need)).collect()
    }
}

/// The comparison of integers that `condition` is, or is the negation of.
fn comparison(module: &Module, condition: Value) -> Option<(IntPredicate, [Value; 2])> {
    let negation = module.defined_by(condition, arith::XORI);
    let negation = negation.filter(|&op| arith::constant_bits(module, module.operand(op, 1)) == Some(1));
    let compare = module.defined_by(negation.map_or(condition, |op| module.operand(op, 0)), arith::CMPI)?;
    let predicate = IntPredicate::of(module, compare);
    Some((if negation.is_some() { predicate.negated() } else { predicate }, module.operands(compare).try_into().ok()?))
}

/// The position of the carried value that `value` is a constant away from, and that constant.
fn offset_from_argument(module: &Module, looped: scf::While, mut value: Value) -> Option<(usize, i64)> {
    let mut offset = 0_i64;
    for _ in 0..MAX_STEPS {
        value = forwarded_source(module, looped, value);
        if let Definition::Argument(block, position) = module.definition(value) {
            return (block == looped.before(module)).then_some((position, offset));
        }
        let Arithmetic::Sum(lhs, sign, rhs) = Arithmetic::of(module, value)? else { return None };
        let (rest, constant) = match [lhs, rhs].map(|side| arith::constant_integer(module, side)) {
            [_, Some(constant)] => (lhs, constant.checked_mul(sign)?),
            [Some(constant), None] if sign == 1 => (rhs, constant),
            _ => return None,
        };
        (value, offset) = (rest, offset.checked_add(constant)?);
    }
    None
}

/// What the test passes on as `value`, if that is an argument of the body; else `value`.
fn forwarded_source(module: &Module, looped: scf::While, value: Value) -> Value {
    match module.definition(value) {
        Definition::Argument(block, position) if block == looped.after(module) => {
            yielded(module, looped.before(module))[1 + position]
        }
        _ => value,
    }
}
