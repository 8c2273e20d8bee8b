//! Proves that one sum is at most another.

use super::{Facts, MAX_STEPS};
use crate::checks::Linear;
use crate::lir::{Binary, Function, Inst, IntCond, Op, Value};

/// How many of the latest premises a proof may use.
const PREMISE_WINDOW: usize = 8;

impl Facts {
    /// Whether `a <= b` follows from the definitions of their terms and from the bounds of loops.
    pub(crate) fn is_at_most(&mut self, f: &Function, a: &Linear, b: &Linear) -> bool {
        self.follows(f, Vec::new(), a, b)
    }

    /// [`Self::is_at_most`], or else with the premises. Then it holds only at the place that is being lowered.
    pub(crate) fn is_at_most_here(&mut self, f: &Function, a: &Linear, b: &Linear) -> bool {
        self.is_at_most(f, a, b) || {
            let premises = self.premises[self.premises.len().saturating_sub(PREMISE_WINDOW)..].to_vec();
            !premises.is_empty() && self.follows(f, premises, a, b)
        }
    }

    fn follows(&mut self, f: &Function, premises: Vec<Linear>, a: &Linear, b: &Linear) -> bool {
        b.minus(a).is_some_and(|slack| Proof { facts: self, f, premises, steps: MAX_STEPS }.is_non_negative(&slack))
    }
}

struct Proof<'p> {
    facts: &'p mut Facts,
    f: &'p Function,
    premises: Vec<Linear>,
    steps: u32,
}

impl Proof<'_> {
    /// Replaces terms by their bounds, the newest first, until the ranges of what is left decide.
    fn is_non_negative(&mut self, sum: &Linear) -> bool {
        let interval = self.facts.interval(self.f, sum);
        if interval.min >= 0 || interval.max < 0 || self.steps == 0 {
            return interval.min >= 0;
        }
        self.steps -= 1;
        for &(value, factor) in sum.terms.iter().rev() {
            if (0..self.premises.len()).rev().any(|premise| self.holds_by_premise(sum, value, premise)) {
                return true;
            }
            if let Some(holds) = self.holds_by_definition(sum, value, factor < 0) {
                return holds;
            }
        }
        false
    }

    /// Takes away the multiple of a premise that rids the sum of `value`.
    fn holds_by_premise(&mut self, sum: &Linear, value: Value, position: usize) -> bool {
        let premise = &self.premises[position];
        let (own, other) = (sum.factor(value), premise.factor(value));
        let is_bound = own.signum() == other.signum() && own % other == 0;
        is_bound && sum.clone().plus(-own / other, premise).is_some_and(|rest| self.is_non_negative(&rest))
    }

    /// `None` if the op behind `value` bounds it no better than its range does. `is_upper` says which bound is needed.
    fn holds_by_definition(&mut self, sum: &Linear, value: Value, is_upper: bool) -> Option<bool> {
        if let Some(counter) = self.facts.entry(value).counter {
            let bound = self.facts.counters[counter as usize][usize::from(is_upper)].clone();
            return Some(self.holds_at(sum, value, Some(bound)));
        }
        let (f, zero) = (self.f, Some(Linear::default()));
        let [a, b, c, _] = f[value].args;
        let mut holds_for = |operand| {
            let bound = self.exact(operand);
            self.holds_at(sum, value, Some(bound))
        };
        match (f[value].op, is_upper) {
            (Op::Binary(Binary::SMin), true) | (Op::Binary(Binary::SMax), false) => Some(holds_for(a) || holds_for(b)),
            (Op::Binary(Binary::SMin | Binary::SMax), _) => Some(holds_for(a) && holds_for(b)),
            (Op::Select, _) => Some([(b, true), (c, false)].into_iter().all(|(choice, is_met)| {
                let (count, premise, bound) = (self.premises.len(), self.premise(a, is_met), self.exact(choice));
                self.premises.extend(premise);
                let holds = self.holds_at(sum, value, Some(bound));
                self.premises.truncate(count);
                holds
            })),
            // Clearing any bits but the sign makes a number smaller, by at most those bits and not below zero.
            (Op::Binary(Binary::And), _) if let Some(mask @ ..0) = f.signed_constant(b) => {
                if is_upper {
                    return Some(holds_for(a));
                }
                let least = self.exact(a).offset(mask + 1);
                Some(self.holds_at(sum, value, least) || self.holds_at(sum, value, zero) && self.is_at_least(a, 0))
            }
            (Op::Binary(Binary::UMin), _) => {
                let mut is_limit = |limit| {
                    let bound = if is_upper { Some(self.exact(limit)) } else { zero.clone() };
                    self.holds_at(sum, value, bound) && self.is_at_least(limit, 0)
                };
                (is_limit(b) || is_limit(a)).then_some(true)
            }
            (Op::Binary(op @ (Binary::URem | Binary::SRem)), _) => {
                let bound = if is_upper { self.exact(b).offset(-1) } else { zero };
                let is_bound = |this: &mut Self| is_upper || op == Binary::URem || this.is_at_least(a, 0);
                (self.holds_at(sum, value, bound) && self.is_at_least(b, 1) && is_bound(self)).then_some(true)
            }
            (Op::Binary(op @ (Binary::UDiv | Binary::SDiv | Binary::UShr | Binary::SShr)), _) => {
                let number = f.signed_constant(b)?;
                let is_amount = (0..i64::from(f.ty(value).bits().min(32))).contains(&number);
                let divisor =
                    if op.is_shift() { is_amount.then(|| 1 << number)? } else { (number > 0).then_some(number)? };
                let scaled = self.without_quotient(sum, value, divisor, is_upper)?;
                (self.is_non_negative(&scaled) && (op == Binary::SShr || self.is_at_least(a, 0))).then_some(true)
            }
            _ => None,
        }
    }

    /// A sum that is not negative where `condition` is `is_met`, if that is a signed comparison.
    fn premise(&mut self, condition: Value, is_met: bool) -> Option<Linear> {
        let Inst { op: Op::IntCompare(cond), args: [a, b, ..], .. } = self.f[condition] else { return None };
        let (low, high, least) = match if is_met { cond } else { cond.negated() } {
            IntCond::Slt => (a, b, 1),
            IntCond::Sle => (a, b, 0),
            IntCond::Sgt => (b, a, 1),
            IntCond::Sge => (b, a, 0),
            _ => return None,
        };
        self.exact(high).minus(&self.exact(low))?.offset(-least)
    }

    /// The sum is not negative if `divisor` times it is above `-divisor`, and there the dividend can stand in for the
    /// quotient, which is rounded down.
    fn without_quotient(&mut self, sum: &Linear, quotient: Value, divisor: i64, is_upper: bool) -> Option<Linear> {
        let multiple = self.exact(self.f[quotient].args[0]).offset(if is_upper { 0 } else { 1 - divisor })?;
        let others = sum.substitute(quotient, &Linear::default())?;
        Linear::constant(divisor - 1)?.plus(divisor, &others)?.plus(sum.factor(quotient), &multiple)
    }

    fn holds_at(&mut self, sum: &Linear, value: Value, bound: Option<Linear>) -> bool {
        bound.and_then(|bound| sum.substitute(value, &bound)).is_some_and(|sum| self.is_non_negative(&sum))
    }

    fn is_at_least(&mut self, value: Value, least: i64) -> bool {
        self.exact(value).offset(-least).is_some_and(|slack| self.is_non_negative(&slack))
    }

    fn exact(&mut self, value: Value) -> Linear {
        self.facts.exact(self.f, value)
    }
}
