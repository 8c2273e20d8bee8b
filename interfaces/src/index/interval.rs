//! The least and the greatest value that an integer can take.

use tightloop_ir::dialect::{arith, math, memref, scf, tensor};
use tightloop_ir::{Definition, Module, Type, Value};

use super::arithmetic::{Arithmetic, Division};

/// The signed numbers from `min` to `max`, both included. Arithmetic on intervals does not wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// The least.
    pub min: i128,
    /// The greatest.
    pub max: i128,
}

/// How many definitions are followed, which keeps a question cheap.
const DEPTH: u32 = 6;

impl Interval {
    /// Every value of an `index`.
    pub const INDEX: Self = Self::new(i64::MIN, i64::MAX);

    /// From `min` to `max`, both included.
    pub const fn new(min: i64, max: i64) -> Self {
        Self { min: min as i128, max: max as i128 }
    }

    /// What follows for `value` from constants, sizes, the bounds of loops, and arithmetic on those.
    pub fn of(module: &Module, value: Value) -> Self {
        Self::within_depth(module, value, DEPTH)
    }

    /// Every value of an integer type.
    pub fn of_type(module: &Module, ty: Type) -> Self {
        let half = 1 << (module.width(module.element_type(ty)).unwrap_or(64).clamp(1, 127) - 1);
        Self { min: -half, max: half - 1 }
    }

    /// What the op behind `value` would give if it did not wrap.
    pub fn unwrapped(module: &Module, value: Value) -> Option<Self> {
        Self::derive(module, value, DEPTH)
    }

    /// Whether each of these numbers is one of `outer`.
    pub fn is_within(self, outer: Self) -> bool {
        outer.min <= self.min && self.max <= outer.max
    }

    /// Whether each of these numbers is a value of `ty`.
    pub fn fits(self, module: &Module, ty: Type) -> bool {
        self.is_within(Self::of_type(module, ty))
    }

    /// `self + factor * other`
    #[must_use]
    pub fn plus(self, factor: i64, other: Self) -> Self {
        self.combine(other.combine(Self::new(factor, factor), i128::saturating_mul), i128::saturating_add)
    }

    /// The quotients by a positive `divisor`, rounded down.
    #[must_use]
    pub fn floor_div(self, divisor: i64) -> Self {
        Self { min: self.min.div_euclid(divisor.into()), max: self.max.div_euclid(divisor.into()) }
    }

    /// The results of an `operator` that takes its extremes at the corners.
    fn combine(self, other: Self, operator: fn(i128, i128) -> i128) -> Self {
        let [a, b] = [other.min, other.max].map(|end| operator(self.min, end));
        let [c, d] = [other.min, other.max].map(|end| operator(self.max, end));
        Self { min: a.min(b).min(c).min(d), max: a.max(b).max(c).max(d) }
    }

    fn within_depth(module: &Module, value: Value, depth: u32) -> Self {
        let whole = Self::of_type(module, module.ty(value));
        Self::derive(module, value, depth).filter(|interval| interval.is_within(whole)).unwrap_or(whole)
    }

    fn derive(module: &Module, value: Value, depth: u32) -> Option<Self> {
        Self::from_operands(module, value, &mut |value| Some(Self::within_depth(module, value, depth.checked_sub(1)?)))
    }

    /// [`Self::unwrapped`], for a caller that has its own way to the intervals of the operands.
    pub fn from_operands(module: &Module, value: Value, of: &mut dyn FnMut(Value) -> Option<Self>) -> Option<Self> {
        // An interval cannot hold every value of the widest types.
        module.width(module.element_type(module.ty(value))).filter(|&width| width < 128)?;
        let mut dividend = |by: Division| of(by.dividend).filter(|dividend| by.takes_negatives || dividend.min >= 0);
        match Arithmetic::of(module, value) {
            Some(Arithmetic::Constant(constant)) => Some(Self::new(constant, constant)),
            Some(Arithmetic::Sum(a, factor, b)) => Some(of(a)?.plus(factor, of(b)?)),
            Some(Arithmetic::Multiple(a, factor)) => Some(Self::new(0, 0).plus(factor, of(a)?)),
            Some(Arithmetic::Product(a, b)) => Some(of(a)?.combine(of(b)?, i128::saturating_mul)),
            Some(Arithmetic::Quotient(by)) => Some(dividend(by)?.floor_div(by.divisor)),
            Some(Arithmetic::Remainder(by)) => dividend(by).map(|_| Self::new(0, by.divisor - 1)),
            None => Self::derive_other(module, value, of),
        }
    }

    fn derive_other(module: &Module, value: Value, of: &mut dyn FnMut(Value) -> Option<Self>) -> Option<Self> {
        let op = match module.definition(value) {
            Definition::Result(op, _) => op,
            Definition::Argument(block, 0) => {
                let looped = scf::For::new(module, module.block_owner(block)?).filter(|it| !it.is_unsigned(module))?;
                let [lower, upper, _] = looped.bounds(module);
                let min = of(lower)?.min;
                return Some(Self { min, max: min.max(of(upper)?.max - 1) });
            }
            Definition::Argument(..) => return None,
        };
        let mut operand = |position| of(module.operand(op, position));
        match module.kind(op) {
            arith::MINSI => Some(operand(0)?.combine(operand(1)?, i128::min)),
            arith::MAXSI => Some(operand(0)?.combine(operand(1)?, i128::max)),
            arith::INDEX_CAST | arith::EXTSI | arith::TRUNCI => operand(0),
            arith::EXTUI | arith::INDEX_CASTUI => operand(0).filter(|source| source.min >= 0).or_else(|| {
                let source = Self::of_type(module, module.ty(module.operand(op, 0)));
                Some(Self { min: 0, max: source.max.checked_sub(source.min)? })
            }),
            arith::MINUI => {
                let (a, b) = (operand(0)?, operand(1).filter(|limit| limit.min >= 0)?);
                Some(if a.min >= 0 { a.combine(b, i128::min) } else { Self { min: 0, ..b } })
            }
            arith::SELECT => {
                let (yes, no) = (operand(1)?, operand(2)?);
                Some(Self { min: yes.min.min(no.min), max: yes.max.max(no.max) })
            }
            math::ABSI => operand(0).map(|signed| Self { min: 0, max: signed.max.max(-signed.min) }),
            arith::ANDI => operand(1).filter(|mask| mask.min >= 0).map(|mask| Self { min: 0, ..mask }),
            memref::DIM | tensor::DIM => Some(Self::new(0, i64::MAX)),
            _ => None,
        }
    }
}
