//! Finds the form of an index in the ops that compute it.

use tightloop_ir::dialect::{Mixed, affine};
use tightloop_ir::{AffineExpr, AffineOp, Module, Value};

use super::arithmetic::{Arithmetic, Division};
use super::form::{AffineForm, Ranges};
use super::interval::Interval;

/// How many ops to look through for one index. Sums can share terms, so no limit would mean exponential time.
const MAX_STEPS: u32 = 48;

impl AffineForm {
    /// The form of an `index`. Divisions are simplified with the ranges that [`Interval::of`] finds.
    pub fn of(module: &Module, index: impl Into<Mixed>) -> Self {
        Self::within(module, index, &|value| Interval::of(module, value))
    }

    /// [`Self::of`], for a caller that knows the ranges of values better than their ops say.
    pub fn within(module: &Module, index: impl Into<Mixed>, ranges: Ranges<'_>) -> Self {
        match index.into() {
            Mixed::Constant(constant) => constant.into(),
            Mixed::Value(value) => Reader { module, ranges, steps: MAX_STEPS }.value(value),
        }
    }
}

struct Reader<'a> {
    module: &'a Module,
    ranges: Ranges<'a>,
    steps: u32,
}

impl Reader<'_> {
    fn value(&mut self, value: Value) -> AffineForm {
        self.look_through(value).unwrap_or_else(|| value.into())
    }

    fn look_through(&mut self, value: Value) -> Option<AffineForm> {
        let arithmetic = Arithmetic::of(self.module, value);
        if let Some(Arithmetic::Constant(constant)) = arithmetic {
            return Some(constant.into());
        }
        let op = self.module.defining_op(value)?;
        self.steps = self.steps.checked_sub(1)?;
        match arithmetic {
            Some(Arithmetic::Sum(a, factor, b)) => Some(self.value(a).plus(factor, &self.value(b))),
            Some(Arithmetic::Multiple(a, factor)) => Some(self.value(a).times(factor)),
            Some(Arithmetic::Product(a, b)) => product(&self.value(a), &self.value(b)),
            Some(Arithmetic::Quotient(by)) => Some(self.dividend(by)?.floor_div(by.divisor, self.ranges)),
            Some(Arithmetic::Remainder(by)) => Some(self.dividend(by)?.modulo(by.divisor, self.ranges)),
            _ if self.module.kind(op) == affine::APPLY => {
                let (map, operands) = affine::map_operands(self.module, op)?;
                self.expr(map.results().first()?, operands.split_at(map.dims()))
            }
            _ => None,
        }
    }

    fn dividend(&mut self, by: Division) -> Option<AffineForm> {
        Some(self.value(by.dividend)).filter(|form| by.takes_negatives || form.interval(self.ranges).min >= 0)
    }

    fn expr(&mut self, expr: &AffineExpr, inputs @ (dims, symbols): (&[Value], &[Value])) -> Option<AffineForm> {
        let (operator, sides) = match expr {
            AffineExpr::Dim(k) => return Some(self.value(*dims.get(*k as usize)?)),
            AffineExpr::Symbol(k) => return Some(self.value(*symbols.get(*k as usize)?)),
            AffineExpr::Binary(operator, sides) => (operator, sides),
            _ => return expr.as_constant().map(AffineForm::from),
        };
        let (lhs, rhs) = (self.expr(&sides[0], inputs)?, self.expr(&sides[1], inputs)?);
        let divisor = rhs.as_constant().filter(|&divisor| divisor > 0);
        match operator {
            AffineOp::Add => Some(lhs.plus(1, &rhs)),
            AffineOp::Mul => product(&lhs, &rhs),
            AffineOp::FloorDiv => Some(lhs.floor_div(divisor?, self.ranges)),
            AffineOp::Mod => Some(lhs.modulo(divisor?, self.ranges)),
            _ => None,
        }
    }
}

fn product(a: &AffineForm, b: &AffineForm) -> Option<AffineForm> {
    b.as_constant().map(|factor| a.times(factor)).or_else(|| a.as_constant().map(|factor| b.times(factor)))
}
