//! What the definitions of scalar integers prove about them: their linear form, their range and their order.
//!
//! A fact holds wherever its value is defined. None comes from a branch or from an earlier check, so a check may move
//! without taking its reasons along, and none comes from a flag such as `nsw`. What a branch does teach is kept apart,
//! as `premises`.

mod order;
mod premises;
#[cfg(test)]
mod tests;

use super::Linear;
use crate::lir::{Binary, Cast, Function, Lane, Op, Type, Value};

/// Bound the work of one question, however long the computation behind a value is.
const MAX_STEPS: u32 = 24;
const MAX_DEPTH: u8 = 40;

/// The least and the greatest that a number can be.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Interval {
    pub(crate) min: i128,
    pub(crate) max: i128,
}

impl Interval {
    pub(crate) fn new(min: impl Into<i128>, max: impl Into<i128>) -> Interval {
        Interval { min: min.into(), max: max.into() }
    }

    fn of_type(ty: Type) -> Interval {
        let half = 1i128 << (ty.bits() - 1);
        Interval::new(-half, half - 1)
    }

    fn fits(self, ty: Type) -> bool {
        let all = Interval::of_type(ty);
        all.min <= self.min && self.max <= all.max
    }

    fn plus(self, factor: i64, other: Interval) -> Interval {
        let [a, b] = [other.min, other.max].map(|end| end * i128::from(factor));
        Interval::new(self.min + a.min(b), self.max + a.max(b))
    }
}

/// How to compute a value ahead of the place where it is defined.
#[derive(Clone, Copy, Default)]
struct Origin {
    /// The number of instructions that there were once everything that it is computed from existed.
    age: u32,
    /// The longest chain of instructions to repeat; zero if it cannot be computed again.
    height: u8,
}

#[derive(Clone, Copy, Default)]
struct Known {
    range: Option<(i64, i64)>,
    origin: Option<Origin>,
    /// For an induction variable, its position in `Facts::counters`.
    counter: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Facts {
    known: Vec<Known>,
    /// The least and the greatest value of each induction variable.
    counters: Vec<[Linear; 2]>,
    /// Sums that are not negative at the place that is being lowered.
    premises: Vec<Linear>,
}

impl Facts {
    /// Records a range that whoever defines `value` guarantees.
    pub(crate) fn assume(&mut self, value: Value, min: i64, max: i64) {
        self.entry(value).range = Some((min, max));
    }

    /// Records that `counter` is at least `lower` and at most `upper - gap`, all as signed numbers.
    pub(crate) fn assume_counter(&mut self, f: &Function, counter: Value, [lower, upper]: [Value; 2], gap: i64) {
        let min = self.range(f, lower).min;
        let max = min.max(self.range(f, upper).max - i128::from(gap));
        self.assume(counter, min as i64, max as i64);
        if let Some(last) = self.exact(f, upper).offset(-gap) {
            let first = self.exact(f, lower);
            self.entry(counter).counter = Some(self.counters.len() as u32);
            self.counters.push([first, last]);
        }
    }

    /// A sum that wraps to `value`.
    pub(crate) fn linear(&mut self, f: &Function, value: Value) -> Linear {
        self.decompose(f, value, &mut { MAX_STEPS })
    }

    /// A sum that equals `value`.
    pub(crate) fn exact(&mut self, f: &Function, value: Value) -> Linear {
        self.decompose_exactly(f, value, &mut { MAX_STEPS })
    }

    /// The range of `value`, as a signed number.
    pub(crate) fn range(&mut self, f: &Function, value: Value) -> Interval {
        self.range_within(f, value, MAX_DEPTH)
    }

    pub(crate) fn interval(&mut self, f: &Function, sum: &Linear) -> Interval {
        let constant = Interval::new(sum.constant, sum.constant);
        sum.terms.iter().fold(constant, |total, &(value, factor)| total.plus(factor, self.range(f, value)))
    }

    /// Whether the sum is a multiple of `2 ^ bits`, even after it has wrapped.
    pub(crate) fn is_aligned(&mut self, f: &Function, sum: &Linear, bits: u32) -> bool {
        self.has_zeros(f, sum, bits, &mut { MAX_STEPS })
    }

    /// The sum with every counter newer than `outer` at its first value, and without the other terms that change while
    /// `outer` does not. This is a guess at the least that it is in one iteration of `outer`'s loop, not a fact.
    pub(crate) fn at_first_iterations(&mut self, f: &Function, sum: &Linear, outer: Value) -> Option<Linear> {
        let mut sum = sum.clone();
        while let Some(&(newest, _)) = sum.terms.iter().rfind(|term| term.0 != outer && self.age(f, term.0) > outer.0) {
            let first = self.entry(newest).counter.map(|counter| &self.counters[counter as usize][0]);
            sum = sum.substitute(newest, first.unwrap_or(&Linear::default()))?;
        }
        Some(sum)
    }

    /// The number of instructions after which `value` can be had, if need be by computing it again.
    pub(crate) fn age(&mut self, f: &Function, value: Value) -> u32 {
        self.origin(f, value, MAX_DEPTH).age
    }

    fn entry(&mut self, value: Value) -> &mut Known {
        if value.index() >= self.known.len() {
            self.known.resize((value.index() + 1).next_multiple_of(256), Known::default());
        }
        &mut self.known[value.index()]
    }

    fn decompose(&mut self, f: &Function, value: Value, steps: &mut u32) -> Linear {
        self.try_decompose(f, value, steps).unwrap_or_else(|| Linear::atom(value))
    }

    fn decompose_exactly(&mut self, f: &Function, value: Value, steps: &mut u32) -> Linear {
        let sum = self.try_decompose(f, value, steps);
        sum.filter(|sum| self.interval(f, sum).fits(f.ty(value))).unwrap_or_else(|| Linear::atom(value))
    }

    fn try_decompose(&mut self, f: &Function, value: Value, steps: &mut u32) -> Option<Linear> {
        if let Some(constant) = f.signed_constant(value) {
            return Linear::constant(constant);
        }
        *steps = steps.checked_sub(1)?;
        let (inst, [a, b, ..]) = (&f[value], f[value].args);
        match inst.op {
            Op::Binary(Binary::Add) => self.decompose(f, a, steps).plus(1, &self.decompose(f, b, steps)),
            Op::Binary(Binary::Sub) => self.decompose(f, a, steps).plus(-1, &self.decompose(f, b, steps)),
            Op::Binary(Binary::Mul) => {
                let (a, b) = (self.decompose(f, a, steps), self.decompose(f, b, steps));
                let (factor, rest) =
                    if let Some(factor) = b.as_constant() { (factor, a) } else { (a.as_constant()?, b) };
                Linear::default().plus(factor, &rest)
            }
            Op::Binary(Binary::Shl) => {
                let amount = f.constant(b).filter(|&amount| amount < u64::from(inst.ty.bits().min(32)))?;
                Linear::default().plus(1 << amount, &self.decompose(f, a, steps))
            }
            Op::Cast(Cast::Truncate) => Some(self.decompose(f, a, steps)),
            Op::Cast(Cast::SignExtend) => Some(self.decompose_exactly(f, a, steps)),
            Op::Cast(Cast::ZeroExtend) if self.range(f, a).min >= 0 => Some(self.decompose_exactly(f, a, steps)),
            _ => None,
        }
    }

    fn range_within(&mut self, f: &Function, value: Value, depth: u8) -> Interval {
        if let Some(constant) = f.signed_constant(value) {
            return Interval::new(constant, constant);
        }
        if let Some((min, max)) = self.entry(value).range {
            return Interval::new(min, max);
        }
        let ty = f.ty(value);
        let derived = depth.checked_sub(1).and_then(|depth| self.derive_range(f, value, depth));
        let range = derived.filter(|range| range.fits(ty)).unwrap_or(Interval::of_type(ty));
        self.assume(value, range.min as i64, range.max as i64);
        range
    }

    /// The range that `value` would have if it did not wrap.
    fn derive_range(&mut self, f: &Function, value: Value, depth: u8) -> Option<Interval> {
        let (inst, [x, y, z, _]) = (&f[value], f[value].args);
        let mut range = |value| self.range_within(f, value, depth);
        let (op, a, b) = match inst.op {
            Op::Cast(Cast::SignExtend | Cast::Truncate) => return Some(range(x)),
            Op::Cast(Cast::ZeroExtend) if range(x).min >= 0 => return Some(range(x)),
            Op::Cast(Cast::ZeroExtend) => return Some(Interval::new(0, f.ty(x).ones())),
            Op::Select => return Some(Interval::new(range(y).min.min(range(z).min), range(y).max.max(range(z).max))),
            Op::Binary(op) => (op, range(x), range(y)),
            _ => return None,
        };
        let is_amount = b.min == b.max && (0..i128::from(inst.ty.bits())).contains(&b.min);
        Some(match op {
            Binary::Add => a.plus(1, b),
            Binary::Sub => a.plus(-1, b),
            Binary::Mul => {
                let corners = [a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max];
                Interval::new(*corners.iter().min()?, *corners.iter().max()?)
            }
            Binary::SMin => Interval::new(a.min.min(b.min), a.max.min(b.max)),
            Binary::SMax => Interval::new(a.min.max(b.min), a.max.max(b.max)),
            Binary::And | Binary::UMin if a.min >= 0 || b.min >= 0 => {
                Interval::new(0, [a, b].iter().filter(|side| side.min >= 0).map(|side| side.max).min()?)
            }
            // A negative constant clears at most the bits that its complement has.
            Binary::And if b.min == b.max => Interval::new(a.min + b.min + 1, a.max),
            Binary::Shl if is_amount => Interval::new(a.min << b.min, a.max << b.min),
            Binary::SShr if is_amount => Interval::new(a.min >> b.min, a.max >> b.min),
            Binary::UShr if is_amount && a.min >= 0 => Interval::new(a.min >> b.min, a.max >> b.min),
            Binary::UShr if is_amount => Interval::new(0, inst.ty.ones() >> b.min),
            Binary::SDiv | Binary::UDiv if a.min >= 0 && b.min > 0 => Interval::new(a.min / b.max, a.max / b.min),
            Binary::URem if b.min > 0 => Interval::new(0, b.max - 1),
            Binary::SRem if b.min > 0 => Interval::new(if a.min >= 0 { 0 } else { 1 - b.max }, b.max - 1),
            _ => return None,
        })
    }

    fn has_zeros(&mut self, f: &Function, sum: &Linear, bits: u32, steps: &mut u32) -> bool {
        let is_aligned = |&(value, factor): &(Value, i64)| {
            let mask = f.as_binary(Binary::And, value).and_then(|(_, mask)| f.constant(mask));
            factor.trailing_zeros() + mask.map_or(0, u64::trailing_zeros) >= bits
        };
        let Some(&(value, _)) = sum.terms.iter().rfind(|term| !is_aligned(term)) else {
            return sum.constant.trailing_zeros() >= bits;
        };
        let choices = match f[value].op {
            _ if *steps == 0 || f.ty(value).lane() != Lane::I64 => return false,
            Op::Select => &f[value].args[1..3],
            Op::Binary(Binary::SMin | Binary::SMax) => &f[value].args[..2],
            _ => return false,
        };
        *steps -= 1;
        choices.iter().all(|&choice| {
            let chosen = sum.substitute(value, &self.linear(f, choice));
            chosen.is_some_and(|sum| self.has_zeros(f, &sum, bits, steps))
        })
    }

    fn origin(&mut self, f: &Function, value: Value, depth: u8) -> Origin {
        if f[value].op.is_constant() {
            return Origin::default();
        }
        if let Some(origin) = self.entry(value).origin {
            return origin;
        }
        let mut origin = Origin { age: value.0 + 1, height: 0 };
        if depth > 0 && is_repeatable(f, value) {
            let operands = f.operands(&f[value]).map(|operand| self.origin(f, operand, depth - 1));
            let all = operands
                .fold(Origin::default(), |a, b| Origin { age: a.age.max(b.age), height: a.height.max(b.height) });
            if all.height < MAX_DEPTH {
                origin = Origin { height: all.height + 1, ..all };
            }
        }
        self.entry(value).origin = Some(origin);
        origin
    }
}

/// Whether a copy of the instruction surely gives the same integer. One with an unspecified result need not.
fn is_repeatable(f: &Function, value: Value) -> bool {
    let (inst, [_, b, ..]) = (&f[value], f[value].args);
    match inst.op {
        _ if !inst.ty.is_int() || inst.ty.is_vector() => false,
        Op::Binary(op) if op.is_shift() => f.constant(b).is_some_and(|amount| amount < u64::from(inst.ty.bits())),
        Op::Binary(Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem) => {
            f.constant(b).is_some_and(|divisor| divisor != 0)
        }
        Op::Binary(_) | Op::Unary(_) | Op::IntCompare(_) | Op::Select => true,
        Op::Cast(cast) => matches!(cast, Cast::SignExtend | Cast::ZeroExtend | Cast::Truncate),
        _ => false,
    }
}
