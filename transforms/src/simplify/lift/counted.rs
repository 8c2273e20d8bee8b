//! Finds the loops that count up to a bound, and makes them count in `index`.

use tightloop_interfaces::{is_effect_free, is_speculatable};
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::scf;
use tightloop_ir::{Mapping, Module, Op, Overflow, Rewriter, Type, Value};

use crate::analysis::ops::{body_ops, yielded};
use crate::rewrite::blocks::{clone_body, inline_body};
use crate::rewrite::compute;
use tightloop_interfaces::internal::Interval;

/// The counter of an `scf.while`.
struct Counter {
    /// Its position among the carried values.
    position: usize,
    bound: Value,
    /// Whether the loop also runs when the counter equals the bound.
    is_inclusive: bool,
    step: i64,
}

impl Counter {
    fn of(module: &Module, looped: scf::While) -> Option<Self> {
        let (before, after) = (looped.before(module), looped.after(module));
        let compare = module.defined_by(yielded(module, before)[0], arith::CMPI)?;
        let (lhs, rhs) = (module.operand(compare, 0), module.operand(compare, 1));
        let (counter, bound, is_inclusive) = match IntPredicate::of(module, compare) {
            predicate @ (IntPredicate::Slt | IntPredicate::Sle) => (lhs, rhs, predicate == IntPredicate::Sle),
            predicate @ (IntPredicate::Sgt | IntPredicate::Sge) => (rhs, lhs, predicate == IntPredicate::Sge),
            _ => return None,
        };
        let position = module.arguments(before).iter().position(|&argument| argument == counter)?;
        let increment = module.defined_by(yielded(module, after)[position], arith::ADDI)?;
        let passed = module.arguments(after).iter().position(|&argument| argument == module.operand(increment, 0))?;
        let step = arith::constant_integer(module, module.operand(increment, 1)).filter(|&step| step > 0)?;

        // A counter that wraps would run on where an `scf.for` ends.
        let ty = module.ty(counter);
        let past_bound = Interval::of(module, bound).max + i128::from(step) - i128::from(!is_inclusive);
        let cannot_wrap = past_bound <= Interval::of_type(module, ty).max
            || arith::overflow(module, increment).contains(Overflow::NSW);
        let is_counted = yielded(module, before)[1 + passed] == counter
            && !module.is_defined_inside(looped.op(), bound)
            && module.width(ty).is_some_and(|width| width <= 64);
        (is_counted && cannot_wrap).then_some(Self { position, bound, is_inclusive, step })
    }
}

/// Replaces a counted `scf.while`. Its test is copied into the body and behind the loop, so it has to be harmless.
pub(super) fn lift_while(rewriter: &mut Rewriter<'_>, op: Op) -> Option<scf::For> {
    let old = scf::While::new(rewriter, op)?;
    let (before, after) = (old.before(rewriter), old.after(rewriter));
    let is_harmless =
        |op| rewriter.regions(op).is_empty() && is_effect_free(rewriter, op) && is_speculatable(rewriter, op);
    let counter = Counter::of(rewriter, old).filter(|_| body_ops(rewriter, before).all(is_harmless))?;

    rewriter.before(op);
    let inits = rewriter.operands(op).to_vec();
    let upper = compute::add_constant(rewriter, counter.bound, counter.is_inclusive.into());
    let step = arith::integer(rewriter, rewriter.ty(upper), counter.step);
    // The counter is still carried, for its last value. If that is unused, canonicalization drops it.
    let new = scf::For::build(rewriter, [inits[counter.position], upper, step], &inits, |rewriter, index, carried| {
        let mut carried = carried.to_vec();
        carried[counter.position] = index;
        let forwarded = clone_body(rewriter, before, &carried, &mut Mapping::new());
        inline_body(rewriter, after, &forwarded[1..])
    });
    let last = rewriter.results(new.op()).to_vec();
    let forwarded = inline_body(rewriter, before, &last);
    rewriter.replace(op, &forwarded[1..]);
    Some(new)
}

/// Makes a loop over another integer type count in `index`, which is what the loop passes follow.
pub(super) fn widen_induction_var(rewriter: &mut Rewriter<'_>, looped: scf::For) {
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
