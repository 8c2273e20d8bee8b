//! Turns a form back into ops.

use tightloop_ir::dialect::arith;
use tightloop_ir::{OpKind, Rewriter, Value};

use super::form::{AffineForm, Ranges, Term};

impl AffineForm {
    /// Makes the ops that compute the form, none of which can fault. `ranges` allows cheaper divisions.
    pub fn emit(&self, rewriter: &mut Rewriter<'_>, ranges: Ranges<'_>) -> Value {
        let mut sum = None;
        for (term, factor) in &self.terms {
            let value = term.emit(rewriter, ranges);
            sum = Some(match (sum, *factor) {
                (None, 1) => value,
                (None, _) => with_constant(rewriter, arith::MULI, value, *factor),
                (Some(sum), 1) => arith::apply(rewriter, arith::ADDI, &[sum, value]),
                (Some(sum), -1) => arith::apply(rewriter, arith::SUBI, &[sum, value]),
                (Some(sum), _) => {
                    let multiple = with_constant(rewriter, arith::MULI, value, *factor);
                    arith::apply(rewriter, arith::ADDI, &[sum, multiple])
                }
            });
        }
        match (sum, self.constant) {
            (None, constant) => arith::index(rewriter, constant),
            (Some(sum), 0) => sum,
            (Some(sum), constant) => with_constant(rewriter, arith::ADDI, sum, constant),
        }
    }
}

impl Term {
    fn emit(&self, rewriter: &mut Rewriter<'_>, ranges: Ranges<'_>) -> Value {
        let (dividend, divisor) = match self {
            Self::Value(value) => return *value,
            Self::Quotient(dividend, divisor) | Self::Remainder(dividend, divisor) => (dividend, *divisor),
        };
        let (may_be_negative, dividend) = (dividend.interval(ranges).min < 0, dividend.emit(rewriter, ranges));
        match self {
            Self::Quotient(..) if may_be_negative => with_constant(rewriter, arith::FLOORDIVSI, dividend, divisor),
            Self::Quotient(..) => with_constant(rewriter, arith::DIVUI, dividend, divisor),
            _ if may_be_negative && divisor.count_ones() != 1 => {
                let quotient = with_constant(rewriter, arith::FLOORDIVSI, dividend, divisor);
                let whole = with_constant(rewriter, arith::MULI, quotient, divisor);
                arith::apply(rewriter, arith::SUBI, &[dividend, whole])
            }
            _ => with_constant(rewriter, arith::REMUI, dividend, divisor),
        }
    }
}

fn with_constant(rewriter: &mut Rewriter<'_>, kind: OpKind, lhs: Value, rhs: i64) -> Value {
    let rhs = arith::index(rewriter, rhs);
    arith::apply(rewriter, kind, &[lhs, rhs])
}
