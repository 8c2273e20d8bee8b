//! What the conditions that lead to a place say about its integers. A premise holds only there, so it can spare a check
//! at that place, but it never enters a range, a linear form or anything else that is kept.

use super::Facts;
use crate::checks::Linear;
use crate::lir::{Binary, Function, IntCond, Op, Type, Value};

/// How deep to look into conjunctions and negations.
const MAX_DEPTH: u32 = 4;

impl Facts {
    /// Records that the boolean is true in all that is lowered from here on, until the premises are forgotten.
    pub(crate) fn suppose(&mut self, f: &Function, condition: Value) {
        self.learn(f, condition, true, MAX_DEPTH);
    }

    /// [`Self::suppose`], of a boolean that is false.
    pub(crate) fn suppose_not(&mut self, f: &Function, condition: Value) {
        self.learn(f, condition, false, MAX_DEPTH);
    }

    pub(crate) fn premise_count(&self) -> usize {
        self.premises.len()
    }

    /// Keeps the first `count`.
    pub(crate) fn forget_premises(&mut self, count: usize) {
        self.premises.truncate(count);
    }

    fn learn(&mut self, f: &Function, condition: Value, holds: bool, depth: u32) {
        let Some(depth) = depth.checked_sub(1).filter(|_| f.ty(condition) == Type::BOOL) else { return };
        let [a, b, ..] = f[condition].args;
        // Only a byte that is 0 or 1 is a boolean, and the operands of one need not be.
        let is_boolean = |value| is_boolean(f, value, depth);
        match f[condition].op {
            Op::IntCompare(cond) => self.compare(f, if holds { cond } else { cond.negated() }, [a, b]),
            Op::Binary(Binary::Xor) if f.constant(b) == Some(1) => self.learn(f, a, !holds, depth),
            Op::Binary(op) if op == if holds { Binary::And } else { Binary::Or } => {
                [a, b].into_iter().filter(|&side| is_boolean(side)).for_each(|side| self.learn(f, side, holds, depth));
            }
            _ => {}
        }
    }

    fn compare(&mut self, f: &Function, cond: IntCond, [a, b]: [Value; 2]) {
        use IntCond::*;
        if matches!(cond, Sgt | Sge | Ugt | Uge) {
            return self.compare(f, cond.swapped(), [b, a]);
        }
        let (low, high, zero) = (self.exact(f, a), self.exact(f, b), Linear::default());
        let gap = |low: &Linear, high: &Linear, least: i64| high.minus(low)?.offset(-least);
        let premises = match cond {
            Slt | Sle => [gap(&low, &high, (cond == Slt).into()), None],
            Eq => [gap(&low, &high, 0), gap(&high, &low, 0)],
            Ne if self.is_at_most_here(f, &low, &high) => [gap(&low, &high, 1), None],
            Ne if self.is_at_most_here(f, &high, &low) => [gap(&high, &low, 1), None],
            Ult | Ule if self.is_at_most_here(f, &zero, &high) => [gap(&low, &high, (cond == Ult).into()), Some(low)],
            _ => return,
        };
        self.premises.extend(premises.into_iter().flatten());
    }
}

/// Whether the byte is surely 0 or 1.
fn is_boolean(f: &Function, value: Value, depth: u32) -> bool {
    match f[value].op {
        Op::IntCompare(_) => true,
        Op::Const => f.constant(value) <= Some(1),
        Op::Binary(Binary::And | Binary::Or | Binary::Xor) if depth > 0 => {
            f[value].args[..2].iter().all(|&side| is_boolean(f, side, depth - 1))
        }
        _ => false,
    }
}
