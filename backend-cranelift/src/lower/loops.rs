//! `scf.for` and `scf.while`.
//!
//! A counted loop is rotated, and counts in 64 bits whatever its type. Its counter never wraps and never leaves its
//! bounds, which is what range checks rely on.

use smallvec::SmallVec;
use tightloop_interfaces::TrapKind;
use tightloop_ir as ir;
use tightloop_ir::dialect::scf;

use super::{Lowerer, Outcome, Parts};
use crate::checks::{Anchor, Entry, Linear, UnbrokenLoop};
use crate::lir::{Binary, Cast, IntCond, Type, Value};

/// The bounds of a loop, in 64 bits. The step is not zero, and is positive unless `is_unsigned`.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) lower: Value,
    pub(super) upper: Value,
    pub(super) step: Value,
    pub(super) is_unsigned: bool,
}

impl Bounds {
    pub(super) fn less(self) -> IntCond {
        if self.is_unsigned { IntCond::Ult } else { IntCond::Slt }
    }
}

impl Lowerer<'_> {
    pub(super) fn for_loop(&mut self, op: ir::Op) -> Outcome {
        let looped = scf::For::new(self.module, op).expect("the caller has seen its kind");
        let bounds = self.bounds(looped);
        self.local.loops += 1;
        if let Some(threads) = self.settings.threads
            && self.threaded_loop(looped, bounds, threads)?
        {
            return Ok(());
        }
        self.counted_loop(looped, bounds, None)
    }

    fn bounds(&mut self, looped: scf::For) -> Bounds {
        let is_unsigned = looped.is_unsigned(self.module);
        let format = self.numbers(looped.induction_var(self.module)).format;
        let [lower, upper, step] = looped.bounds(self.module).map(|bound| {
            let bound = if is_unsigned { self.scalar(bound) } else { self.signed(format, self.scalar(bound)) };
            match self.b.constant(bound) {
                Some(bits) => self.int(if is_unsigned { bits as i64 } else { format.signed(bits) }),
                None => self.b.cast(if is_unsigned { Cast::ZeroExtend } else { Cast::SignExtend }, Type::I64, bound),
            }
        });
        if self.checks.facts.range(&self.b, step).min < 1 {
            let failed = self.b.icmp_imm(if is_unsigned { IntCond::Eq } else { IntCond::Sle }, step, 0);
            let message = "a loop's step must be positive, found {}";
            self.checks.fault_if(&mut self.b, failed, TrapKind::LoopStep, message, &[step]);
        }
        let may_be_negative = |&bound: &Value| self.checks.facts.range(&self.b, bound).min < 0;
        Bounds { lower, upper, step, is_unsigned: is_unsigned && [lower, upper, step].iter().any(may_be_negative) }
    }

    /// `firsts` may stand in for the first values of all that the loop carries, none of which it only passes on.
    pub(super) fn counted_loop(&mut self, looped: scf::For, bounds: Bounds, firsts: Option<Parts>) -> Outcome {
        let module = self.module;
        let [results, inits, arguments, yielded] = self.changing_values(looped);
        let (exit, mut firsts) = (self.block_defining(&results), firsts.unwrap_or_else(|| self.edge_args(&inits)));
        let runs = self.runs(bounds);
        if let Some(runs) = runs {
            let preheader = self.b.new_block(&[]);
            self.b.branch(runs, (preheader, &[]), (exit, &firsts));
            self.b.switch_to(preheader);
        }
        let gap = self.last_gap(bounds);
        let (goes_on, end) = self.exit_test(bounds, gap);
        let ends = self.counter_ends(bounds, gap);

        let preheader = Anchor::here(&self.b);
        let header = self.block_defining(&arguments);
        let counter = self.b.add_param(header, Type::I64);
        if let Some(trial) = &mut self.local.trial {
            trial.counter.get_or_insert(counter);
        }
        firsts.push(bounds.lower);
        self.b.jump(header, &firsts);
        self.b.switch_to(header);
        if !bounds.is_unsigned {
            self.checks.facts.assume_counter(&self.b, counter, [bounds.lower, bounds.upper], gap.unwrap_or(1));
        }
        let format = self.numbers(looped.induction_var(module)).format;
        let narrow = self.resize(Cast::Truncate, format, counter);
        let narrow = self.wrap(format, narrow);
        self.define(looped.induction_var(module), &[narrow]);
        let step = self.b.signed_constant(bounds.step).filter(|&step| step > 0);
        let upper = self.checks.facts.linear(&self.b, bounds.upper);
        let steps = self.checks.facts.range(&self.b, bounds.step);
        let longest_step = if bounds.is_unsigned && steps.min < 0 { u64::MAX.into() } else { steps.max };
        let entry = ends.map_or(Entry::Unknown, |(first, last, reach)| {
            Entry::Loop(Box::new(UnbrokenLoop {
                preheader,
                runs,
                counter,
                first,
                last,
                upper,
                reach,
                step,
                longest_step,
            }))
        });
        let loops_before = self.local.loops;
        self.block(looped.body(module), entry)?;

        self.checks.location = module.location(looped.op());
        let ends_soon = self.local.loops == loops_before && self.only_streams(looped, counter);
        if !ends_soon {
            self.poll_cancellation();
        }
        let mut nexts = self.edge_args(&yielded);
        let next = self.b.add(counter, bounds.step);
        let again = self.b.icmp(goes_on, next, end);
        nexts.push(next);
        self.b.branch(again, (header, &nexts), (exit, &nexts[..nexts.len() - 1]));
        self.b.switch_to(exit);
        if ends_soon {
            self.poll_cancellation();
        }
        Ok(())
    }

    /// The results, first values, arguments and next values of what the loop carries. What it only passes on is
    /// defined here instead, so that it counts as invariant.
    fn changing_values(&mut self, looped: scf::For) -> [SmallVec<[ir::Value; 4]>; 4] {
        let module = self.module;
        let lists =
            [module.results(looped.op()), looped.inits(module), looped.iter_args(module), looped.yielded(module)];
        let mut changing: [SmallVec<_>; 4] = Default::default();
        for position in 0..lists[0].len() {
            let values @ [result, init, argument, next] = lists.map(|list| list[position]);
            if next == argument || next == init {
                self.alias(&[result, argument], &[init, init]);
            } else {
                changing.iter_mut().zip(values).for_each(|(list, value)| list.push(value));
            }
        }
        changing
    }

    /// Whether the loop runs; `None` if it surely does.
    fn runs(&mut self, bounds: Bounds) -> Option<Value> {
        let (facts, b) = (&mut self.checks.facts, &self.b);
        let (second, upper) = (facts.exact(b, bounds.lower).offset(1), facts.exact(b, bounds.upper));
        let surely = !bounds.is_unsigned && second.is_some_and(|second| facts.is_at_most(b, &second, &upper));
        (!surely).then(|| self.b.icmp(bounds.less(), bounds.lower, bounds.upper))
    }

    /// How far the last value of the counter is below the upper bound, if that is always the same.
    fn last_gap(&mut self, bounds: Bounds) -> Option<i64> {
        let (facts, b) = (&mut self.checks.facts, &self.b);
        let step = b.signed_constant(bounds.step).filter(|&step| step > 0)?;
        if step == 1 {
            return Some(1);
        }
        let distance = facts.linear(b, bounds.upper).minus(&facts.linear(b, bounds.lower))?;
        match distance.as_constant() {
            Some(distance @ 1..) => Some((distance - 1) % step + 1),
            _ if step.count_ones() == 1 => facts.is_aligned(b, &distance, step.trailing_zeros()).then_some(step),
            // Wrapping keeps only the multiples of a power of two.
            _ => {
                let distance = facts.exact(b, bounds.upper).minus(&facts.exact(b, bounds.lower))?;
                (!bounds.is_unsigned && distance.is_multiple_of(step)).then_some(step)
            }
        }
    }

    /// How to compare the next value of the counter, and with what, to go on.
    fn exit_test(&mut self, bounds: Bounds, gap: Option<i64>) -> (IntCond, Value) {
        let [upper, step] = [bounds.upper, bounds.step].map(|bound| self.checks.facts.range(&self.b, bound).max);
        let lands_on_bound = gap.is_some() && gap == self.b.signed_constant(bounds.step);
        if lands_on_bound || !bounds.is_unsigned && upper - 1 + step <= i64::MAX.into() {
            return (bounds.less(), bounds.upper);
        }
        // The step past the last value may wrap, but then it is no earlier value of the counter.
        let distance = self.distance_to_last(bounds);
        let last = self.b.add(bounds.lower, distance);
        (IntCond::Ne, self.b.add(last, bounds.step))
    }

    fn distance_to_last(&mut self, bounds: Bounds) -> Value {
        let distance = self.b.sub(bounds.upper, bounds.lower);
        let distance = self.b.binary_imm(Binary::Sub, distance, 1);
        match self.b.constant(bounds.step) {
            Some(step) if step.is_power_of_two() => {
                self.b.binary_imm(Binary::And, distance, step.wrapping_neg() as i64)
            }
            _ => {
                let steps = self.b.binary(Binary::UDiv, distance, bounds.step);
                self.b.mul(steps, bounds.step)
            }
        }
    }

    /// The first and the last value of the counter, and the most that they can be apart.
    fn counter_ends(&mut self, bounds: Bounds, gap: Option<i64>) -> Option<(Linear, Linear, i128)> {
        let first = self.checks.facts.linear(&self.b, bounds.lower);
        let last = match gap {
            Some(gap) => self.checks.facts.linear(&self.b, bounds.upper).offset(-gap)?,
            None => Linear::atom(self.distance_to_last(bounds)).plus(1, &first)?,
        };
        let (facts, b) = (&mut self.checks.facts, &self.b);
        let distance = facts.exact(b, bounds.upper).minus(&facts.exact(b, bounds.lower));
        let distance = distance.filter(|_| !bounds.is_unsigned).map(|distance| facts.interval(b, &distance).max);
        Some((first, last, distance.map_or(u64::MAX.into(), |distance| (distance - 1).clamp(0, u64::MAX.into()))))
    }

    pub(super) fn while_loop(&mut self, op: ir::Op) -> Outcome {
        let (module, before, after) = (self.module, self.module.body(op, 0), self.module.body(op, 1));
        let firsts = self.edge_args(module.operands(op));
        self.local.loops += 1;
        let header = self.block_defining(module.arguments(before));
        self.b.jump(header, &firsts);
        self.b.switch_to(header);
        self.block(before, Entry::Unknown)?;

        let (condition, forwarded) = module.operands(module.terminator(before)).split_at(1);
        let (condition, body, exit) = (self.scalar(condition[0]), self.b.new_block(&[]), self.b.new_block(&[]));
        self.b.branch(condition, (body, &[]), (exit, &[]));
        self.alias(module.arguments(after), forwarded);
        self.alias(module.results(op), forwarded);
        self.b.switch_to(body);
        let premises = self.checks.facts.premise_count();
        self.checks.facts.suppose(&self.b, condition);
        self.block(after, Entry::Unknown)?;
        self.checks.facts.forget_premises(premises);

        self.checks.location = module.location(op);
        self.poll_cancellation();
        let nexts = self.edge_args(module.operands(module.terminator(after)));
        self.b.jump(header, &nexts);
        self.b.switch_to(exit);
        Ok(())
    }
}
