//! What the last few ops before a value say about its range, so that a guard which could never act is left out.

use crate::dialect::{arith, math, scf};
use crate::scalar::Format;
use crate::{Definition, Module, Value};

/// How many ops back an answer may look.
const DEPTH: u32 = 6;

/// A number that the integer `value`, taken as unsigned, never exceeds.
pub(super) fn unsigned_bound(module: &Module, value: Value) -> u64 {
    bound(module, value, DEPTH)
}

fn bound(module: &Module, value: Value, depth: u32) -> u64 {
    let width = module.width(module.element_type(module.ty(value))).unwrap_or(64).clamp(1, 64);
    let all = u64::MAX >> (64 - width);
    let derived = || {
        let depth = depth.checked_sub(1)?;
        let op = match module.definition(value) {
            Definition::Result(op, _) => op,
            Definition::Argument(block, 0) => {
                let [lower, upper, _] = scf::For::new(module, module.block_owner(block)?)?.bounds(module);
                let [lower, upper] = [lower, upper].map(|end| bound(module, end, depth));
                return (lower.max(upper) <= all / 2).then(|| upper.saturating_sub(1));
            }
            Definition::Argument(..) => return None,
        };
        let operand = |position| bound(module, module.operand(op, position), depth);
        let constant = |position| arith::constant_bits(module, module.operand(op, position));
        match module.kind(op) {
            arith::ANDI | arith::MINUI => Some(operand(0).min(operand(1))),
            arith::REMUI => Some(operand(0).min(operand(1).saturating_sub(1))),
            arith::ADDI => operand(0).checked_add(operand(1)),
            arith::MULI => operand(0).checked_mul(operand(1)),
            arith::SUBI => constant(0).filter(|&from| operand(1) <= from),
            arith::SHRUI => operand(0).checked_shr(constant(1)?.try_into().ok()?),
            arith::SELECT => Some(operand(1).max(operand(2))),
            arith::EXTUI | arith::TRUNCI | arith::INDEX_CASTUI => Some(operand(0)),
            arith::EXTSI | arith::INDEX_CAST => {
                let sign =
                    1u64.checked_shl(module.width(module.element_type(module.ty(module.operand(op, 0))))? - 1)?;
                Some(operand(0)).filter(|&most| most < sign)
            }
            math::CTLZ | math::CTTZ | math::CTPOP => Some(width.into()),
            _ => None,
        }
    };
    arith::constant_bits(module, value).or_else(derived).map_or(all, |most| most.min(all))
}

/// The floats that a value may be.
#[derive(Clone, Copy)]
pub(super) struct FloatRange {
    pub(super) least: f64,
    pub(super) most: f64,
    pub(super) may_be_nan: bool,
}

impl FloatRange {
    const ANY: Self = Self { least: f64::NEG_INFINITY, most: f64::INFINITY, may_be_nan: true };

    pub(super) fn of(module: &Module, value: Value) -> Self {
        Self::derive(module, value, DEPTH).unwrap_or(Self::ANY)
    }

    fn derive(module: &Module, value: Value, depth: u32) -> Option<Self> {
        let format = Format::of(module, module.element_type(module.ty(value)))?;
        // Rounding keeps the order of numbers, so rounded ends bound a rounded result.
        let between = |least: f64, most: f64, may_be_nan| {
            let [least, most] = [least, most].map(|end| format.decode(format.encode(end)));
            (least <= most).then_some(Self { least, most, may_be_nan })
        };
        if let Some(bits) = arith::constant_bits(module, value) {
            return between(format.decode(bits), format.decode(bits), false);
        }
        let (op, depth) = (module.defining_op(value)?, depth.checked_sub(1)?);
        let operand = |position| Self::derive(module, module.operand(op, position), depth).unwrap_or(Self::ANY);
        let finite = |position| Some(operand(position)).filter(|it| it.least.is_finite() && it.most.is_finite());
        match module.kind(op) {
            arith::UITOFP => between(0.0, unsigned_bound(module, module.operand(op, 0)) as f64, false),
            arith::SITOFP => {
                let integer = module.operand(op, 0);
                let half = 2f64.powi(module.width(module.element_type(module.ty(integer)))? as i32 - 1);
                match unsigned_bound(module, integer) as f64 {
                    most if most < half => between(0.0, most, false),
                    _ => between(-half, half - 1.0, false),
                }
            }
            arith::EXTF => Some(operand(0)),
            math::FLOOR | math::CEIL | math::TRUNC | math::ROUND | math::ROUNDEVEN => {
                let x = operand(0);
                between(x.least.floor(), x.most.ceil(), x.may_be_nan)
            }
            math::CLAMPF => Some(operand(0).limited(operand(2), f64::min).limited(operand(1), f64::max)),
            arith::MINIMUMF => Some(operand(0).limited(operand(1), f64::min)),
            arith::MAXIMUMF => Some(operand(0).limited(operand(1), f64::max)),
            arith::MINNUMF => operand(0).limited_as_number(operand(1), f64::min),
            arith::MAXNUMF => operand(0).limited_as_number(operand(1), f64::max),
            kind @ (arith::ADDF | arith::SUBF | arith::MULF) => {
                let (x, y) = (finite(0)?, finite(1)?);
                let apply = |(x, y): (f64, f64)| match kind {
                    arith::ADDF => x + y,
                    arith::SUBF => x - y,
                    _ => x * y,
                };
                let ends = [(x.least, y.least), (x.least, y.most), (x.most, y.least), (x.most, y.most)].map(apply);
                let [least, most] = [f64::min, f64::max].map(|pick| ends.into_iter().fold(ends[0], pick));
                // With `fastmath`, what is computed may differ from what is written.
                let is_exact = arith::fastmath(module, op) == crate::FastMath::NONE;
                between(least, most, x.may_be_nan || y.may_be_nan).filter(|_| is_exact)
            }
            _ => None,
        }
    }

    fn limited(self, limit: Self, pick: fn(f64, f64) -> f64) -> Self {
        let may_be_nan = self.may_be_nan || limit.may_be_nan;
        Self { least: pick(self.least, limit.least), most: pick(self.most, limit.most), may_be_nan }
    }

    /// As [`Self::limited`], where a NaN becomes the limit.
    fn limited_as_number(self, limit: Self, pick: fn(f64, f64) -> f64) -> Option<Self> {
        let Self { least, most, .. } = self.limited(limit, pick);
        let (least, most) =
            if self.may_be_nan { (least.min(limit.least), most.max(limit.most)) } else { (least, most) };
        (!limit.may_be_nan).then_some(Self { least, most, may_be_nan: false })
    }
}
