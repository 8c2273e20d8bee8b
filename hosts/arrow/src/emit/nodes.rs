//! What each operation gives, where it is null, and where it fails.

use arrow_schema::DataType;
use tightloop::Expr;

use super::columns::{Column, Emitter, Fault, Value};
use super::exact::{Checked, Exact, either, integer_type};
use super::flags::Flag;
use super::floats::{self, Order};
use super::interface::TextTest;
use super::{calendar, casts};
use crate::error::ErrorKind;
use crate::expr::op::{Arithmetic, Bitwise, Comparison, Misfit, Overflow};
use crate::program::functions::UNARY;
use crate::program::{Id, Node, Operation};
use crate::types::{Class, Range, is_decimal, power_of_ten, scale};

/// A value, with the conditions under which it is wrong, in the order in which they are checked.
type Fallible<'k> = (Value<'k>, Vec<(ErrorKind, Option<Expr<'k>>)>);

fn checked<'k>(kind: ErrorKind, (number, fails): Checked<'k>) -> Fallible<'k> {
    (Value::Exact(number), vec![(kind, fails)])
}

impl<'k> Emitter<'k> {
    pub(super) fn node(&mut self, id: Id) -> Column<'k> {
        let node = &self.program.nodes[id];
        let operands = Vec::from_iter(node.operands.iter().map(|&operand| self.columns[operand].clone()));
        match (&node.operation, &operands[..]) {
            (&Operation::Column(column), _) => self.read(column, &node.ty),
            (Operation::Literal(literal), _) => self.literal(literal),
            (Operation::Not, [a]) => negation(a),
            (Operation::And, [a, b]) => self.conjunction(a, b),
            (Operation::Or, [a, b]) => negation(&self.conjunction(&negation(a), &negation(b))),
            (Operation::If, [condition, yes, no]) => {
                let ([holds, _], mut chosen) = (condition.truth(), self.choose(condition.truth()[0], yes, no));
                let is_other = self.flags.not(holds);
                let [yes, no] = [(holds, yes), (is_other, no)].map(|(is_taken, it)| self.only_if(is_taken, it.fault));
                let branch = self.either(yes, no);
                chosen.fault = self.either(condition.fault, branch);
                chosen
            }
            _ => {
                let fault = operands.iter().fold(Fault::NONE, |fault, operand| self.either(fault, operand.fault));
                let column = self.eager(id, node, &operands);
                Column { fault: self.either(fault, column.fault), ..column }
            }
        }
    }

    fn conjunction(&mut self, a: &Column<'k>, b: &Column<'k>) -> Column<'k> {
        let ([a_true, a_false], [b_true, b_false]) = (a.truth(), b.truth());
        let (is_true, is_false) = (self.flags.and(a_true, b_true), self.flags.or(a_false, b_false));
        let (are_valid, is_open) = (self.flags.and(a.is_valid, b.is_valid), self.flags.not(a_false));
        let second = self.only_if(is_open, b.fault);
        let (is_valid, fault) = (self.flags.or(are_valid, is_false), self.either(a.fault, second));
        Column { value: Value::Truth { is_true, is_false }, is_valid, fault }
    }

    fn choose(&mut self, condition: Flag, yes: &Column<'k>, no: &Column<'k>) -> Column<'k> {
        let value = match (&yes.value, &no.value) {
            // What a null holds does not matter.
            (Value::Exact(_) | Value::Float(_), other) if yes.is_valid == Flag::FALSE => other.clone(),
            (other, Value::Exact(_) | Value::Float(_)) if no.is_valid == Flag::FALSE => other.clone(),
            (&Value::Exact(yes), &Value::Exact(no)) => Value::Exact(Exact::select(self.flags.lane(condition), yes, no)),
            (&Value::Float(yes), &Value::Float(no)) => Value::Float(self.flags.lane(condition).select(yes, no)),
            _ => {
                let [is_true, is_false] =
                    [0, 1].map(|at| self.flags.choose(condition, yes.truth()[at], no.truth()[at]));
                Value::Truth { is_true, is_false }
            }
        };
        Column { value, is_valid: self.flags.choose(condition, yes.is_valid, no.is_valid), fault: Fault::NONE }
    }

    /// A node that evaluates all its operands. The fault is only its own.
    fn eager(&mut self, id: Id, node: &'k Node, operands: &[Column<'k>]) -> Column<'k> {
        let are_valid = operands.iter().fold(Flag::TRUE, |all, operand| self.flags.and(all, operand.is_valid));
        let (holds, is_valid) = match (&node.operation, operands) {
            (Operation::IsNull, _) => (self.flags.not(are_valid), Flag::TRUE),
            (Operation::IsDistinctFrom, [a, b]) => {
                let differ = self.compare(Comparison::NotEqual, [node.operands[0], node.operands[1]]);
                let is_any_valid = self.flags.or(a.is_valid, b.is_valid);
                (self.flags.choose(are_valid, differ, is_any_valid), Flag::TRUE)
            }
            (&Operation::Compare(comparison), _) => {
                (self.compare(comparison, [node.operands[0], node.operands[1]]), are_valid)
            }
            (Operation::In(list), [a]) => (self.is_in(&a.value, list), are_valid),
            (Operation::StartsWith, [Column { value: Value::Text(a), .. }, Column { value: Value::Text(b), .. }]) => {
                (self.test(TextTest { text: a.clone(), wanted: b.clone(), is_prefix: true }), are_valid)
            }
            (Operation::IsNan, [Column { value: Value::Float(x), .. }]) => (self.flags.of_lane(x.is_nan()), are_valid),
            (Operation::Cast(_), [a]) if node.ty == DataType::Boolean => {
                let key = self.key(&a.value, Order::Numeric);
                (self.flags.of_lane(!key.equals(key.like(0))), are_valid)
            }
            (Operation::Greatest | Operation::Least, [a, b]) => {
                let [x, y] = [a, b].map(|operand| self.key(&operand.value, Order::Total));
                let is_better =
                    self.flags.of_lane(if node.operation == Operation::Least { y.is_less(x) } else { x.is_less(y) });
                let is_beaten = self.flags.and(b.is_valid, is_better);
                let stays = self.flags.and_not(a.is_valid, is_beaten);
                return Column { is_valid: self.flags.or(a.is_valid, b.is_valid), ..self.choose(stays, a, b) };
            }
            _ => {
                let computed = self.compute(node, operands);
                return self.with_checks(id, computed, are_valid);
            }
        };
        Column { value: self.truth(holds, is_valid), is_valid, fault: Fault::NONE }
    }

    fn with_checks(&mut self, id: Id, (value, checks): Fallible<'k>, is_valid: Flag) -> Column<'k> {
        let mut column = Column { value, is_valid, fault: Fault::NONE };
        for (kind, fails) in checks {
            let fails = self.flags.of_lane(fails);
            if matches!(self.program.nodes[id].operation, Operation::Cast(Misfit::IsNull) | Operation::DatePart(_)) {
                column.is_valid = self.flags.and_not(column.is_valid, fails);
            } else {
                let own = self.check(id, kind, fails);
                column.fault = self.either(column.fault, own);
            }
        }
        Column { fault: self.only_if(is_valid, column.fault), ..column }
    }

    /// A number that is null where an operand is.
    fn compute(&mut self, node: &Node, operands: &[Column<'k>]) -> Fallible<'k> {
        let (ty, stored) = (&node.ty, Range::stored(&node.ty));
        let operand_type = |at: usize| &self.program.nodes[node.operands[at]].ty;
        let float = |value| (Value::Float(value), Vec::new());
        match (&node.operation, &operands[0].value, &operands[operands.len() - 1].value) {
            (&Operation::Arithmetic(arithmetic, Overflow::Wraps), &Value::Exact(a), &Value::Exact(b)) => {
                (Value::Exact(a.apply_wrapping(arithmetic, b, stored)), Vec::new())
            }
            (&Operation::Arithmetic(arithmetic, _), &Value::Exact(a), &Value::Exact(b)) => {
                checked_arithmetic(arithmetic, [(a, operand_type(0)), (b, operand_type(1))], ty)
            }
            (&Operation::Arithmetic(arithmetic, _), &Value::Float(a), &Value::Float(b)) => float(match arithmetic {
                Arithmetic::Add => a + b,
                Arithmetic::Subtract => a - b,
                Arithmetic::Multiply => a * b,
                Arithmetic::Divide => a / b,
                Arithmetic::Remainder => floats::binary(a % b, a, b),
            }),
            (Operation::Negate(Overflow::Wraps), &Value::Exact(a), _) => {
                (Value::Exact(a.like(0).apply_wrapping(Arithmetic::Subtract, a, stored)), Vec::new())
            }
            (Operation::Negate(_), &Value::Exact(a), _) => checked(ErrorKind::Overflow, fit(a.negated(), stored)),
            (Operation::Negate(_), &Value::Float(x), _) => float(-x),
            (Operation::Abs, &Value::Exact(a), _) => {
                let magnitude = Exact::select(a.is_less(a.like(0)), a.negated().0, a);
                checked(ErrorKind::Overflow, magnitude.checked(stored))
            }
            (Operation::Abs, &Value::Float(x), _) => float(x.abs()),
            (Operation::Bitwise(bitwise), &Value::Exact(a), &Value::Exact(b)) => {
                let [a, b] = [a, b].map(|operand| operand.bits(integer_type(stored.bits().max(32))));
                let bits = match bitwise {
                    Bitwise::And => a & b,
                    Bitwise::Or => a | b,
                    Bitwise::Xor => a ^ b,
                };
                (Value::Exact(Exact::from_bits(bits, stored)), Vec::new())
            }
            (Operation::Cast(_), value, _) => {
                let from = operand_type(0).clone();
                self.cast(value, &from, ty)
            }
            (&Operation::Unary(function), &Value::Float(x), _) => {
                let is_undefined = (UNARY[function].name == "sqrt").then(|| x.lt(0.0));
                (Value::Float(floats::unary(&UNARY[function], x)), vec![(ErrorKind::Undefined, is_undefined)])
            }
            (Operation::Power, &Value::Float(x), &Value::Float(y)) => {
                match self.program.literal(node.operands[1]).and_then(|exponent| exponent.as_float()) {
                    Some(2.0) => float(x * x),
                    Some(0.0..) => float(floats::power(x, y)),
                    _ => (Value::Float(floats::power(x, y)), vec![(ErrorKind::Undefined, Some(x.eq(0.0) & y.lt(0.0)))]),
                }
            }
            (Operation::Atan2, &Value::Float(y), &Value::Float(x)) => float(floats::binary(y.atan2(x), y, x)),
            (&Operation::DatePart(part), &Value::Exact(date), _) => {
                checked(ErrorKind::OutOfRange, calendar::part(date, part))
            }
            (operation, ..) => unreachable!("the checker has refused {operation:?} of these types"),
        }
    }

    fn cast(&mut self, value: &Value<'k>, from: &DataType, to: &DataType) -> Fallible<'k> {
        match (value, Class::of(to)) {
            (Value::Text(_), _) => (value.clone(), Vec::new()),
            (Value::Float(x), Class::Float(ty)) => (Value::Float(x.cast(ty)), Vec::new()),
            (Value::Float(x), _) => checked(ErrorKind::OutOfRange, casts::float_to_exact(*x, to)),
            (_, Class::Float(ty)) => {
                (Value::Float(casts::exact_to_float(self.key(value, Order::Bits), from, ty)), Vec::new())
            }
            _ => checked(ErrorKind::OutOfRange, casts::exact_to_exact(self.key(value, Order::Bits), from, to)),
        }
    }
}

fn negation<'k>(column: &Column<'k>) -> Column<'k> {
    let [is_false, is_true] = column.truth();
    Column { value: Value::Truth { is_true, is_false }, ..*column }
}

fn fit<'k>((number, has_wrapped): Checked<'k>, stored: Range) -> Checked<'k> {
    let (number, is_outside) = number.checked(stored);
    (number, either(has_wrapped, is_outside))
}

fn checked_arithmetic<'k>(
    arithmetic: Arithmetic,
    [(a, of_a), (b, of_b)]: [(Exact<'k>, &DataType); 2],
    ty: &DataType,
) -> Fallible<'k> {
    let gained = match arithmetic {
        Arithmetic::Multiply => [0, 0],
        Arithmetic::Divide => [scale(ty) - scale(of_a) + scale(of_b), 0],
        _ => [of_a, of_b].map(|operand| scale(ty) - scale(operand)),
    };
    let [(a, a_wraps), (b, b_wraps)] =
        [(a, gained[0]), (b, gained[1])].map(|(it, digits)| it.times(power_of_ten(digits)));
    let result = match arithmetic {
        Arithmetic::Divide => a.divide(b).0,
        Arithmetic::Remainder => {
            let ((_, has_wrapped), remainder) = a.divide(b);
            (remainder, has_wrapped.filter(|_| is_decimal(ty)))
        }
        _ => a.apply(arithmetic, b),
    };
    let is_by_zero = matches!(arithmetic, Arithmetic::Divide | Arithmetic::Remainder).then(|| b.is(0)).flatten();
    let (result, overflows) = fit(result, Range::stored(ty));
    let checks = [
        (ErrorKind::Overflow, either(a_wraps, b_wraps)),
        (ErrorKind::DivisionByZero, is_by_zero),
        (ErrorKind::Overflow, overflows),
    ];
    (Value::Exact(result), checks.into())
}
