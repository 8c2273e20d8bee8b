//! One step of integer arithmetic, whichever op spells it.

use tightloop_ir::dialect::arith;
use tightloop_ir::{Module, Value};

/// How an integer follows from the operands of its op, modulo 2 to the power of its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// A constant, sign-extended.
    Constant(i64),
    /// The first value plus this multiple of the second.
    Sum(Value, i64, Value),
    /// A value times a constant.
    Multiple(Value, i64),
    /// The product of two values that are not plain constants.
    Product(Value, Value),
    /// A quotient that is rounded down.
    Quotient(Division),
    /// What such a quotient leaves, which is never negative.
    Remainder(Division),
}

/// A division by a positive constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Division {
    /// What is divided, as a signed number.
    pub dividend: Value,
    /// At least 1.
    pub divisor: i64,
    /// Whether the op rounds down for a negative dividend too. If not, nothing is known of its result then.
    pub takes_negatives: bool,
}

impl Arithmetic {
    /// The step that gives `value`, if it is one of these.
    pub fn of(module: &Module, value: Value) -> Option<Self> {
        let op = module.defining_op(value)?;
        let kind = module.kind(op);
        let &[lhs, rhs] = module.operands(op) else {
            return arith::constant_integer(module, value).map(Self::Constant);
        };
        let constant = |operand| arith::constant_integer(module, operand);
        // The sign bit is no positive factor.
        let power_of_two = || {
            let width = module.width(module.ty(value))?.min(64);
            constant(rhs).filter(|shift| (0..i64::from(width) - 1).contains(shift)).map(|shift| 1i64 << shift)
        };
        let by = |divisor: i64, takes_negatives| {
            (divisor > 0).then_some(Division { dividend: lhs, divisor, takes_negatives })
        };
        Some(match kind {
            arith::ADDI => Self::Sum(lhs, 1, rhs),
            arith::SUBI => Self::Sum(lhs, -1, rhs),
            arith::MULI => match (constant(lhs), constant(rhs)) {
                (_, Some(factor)) => Self::Multiple(lhs, factor),
                (Some(factor), _) => Self::Multiple(rhs, factor),
                _ => Self::Product(lhs, rhs),
            },
            arith::SHLI => Self::Multiple(lhs, power_of_two()?),
            arith::SHRSI | arith::SHRUI => Self::Quotient(by(power_of_two()?, kind == arith::SHRSI)?),
            arith::DIVSI | arith::DIVUI => Self::Quotient(by(constant(rhs)?, false)?),
            arith::FLOORDIVSI => Self::Quotient(by(constant(rhs)?, true)?),
            arith::REMSI => Self::Remainder(by(constant(rhs)?, false)?),
            arith::REMUI => Self::Remainder(constant(rhs).and_then(|divisor| by(divisor, divisor.count_ones() == 1))?),
            arith::ANDI => {
                Self::Remainder(by(constant(rhs)?.checked_add(1).filter(|divisor| divisor.count_ones() == 1)?, true)?)
            }
            _ => return None,
        })
    }
}
