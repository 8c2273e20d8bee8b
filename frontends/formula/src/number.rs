//! Python's own numbers, and its operators on them. They have no type of NumPy's until they meet an array.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

use crate::error::{ErrorKind, Refusal};
use crate::operation::{Operation, Rule};

/// Far past the largest float. Python has no limit, and so never ends on `9 ** 9 ** 9`.
pub(crate) const MAX_BITS: u64 = 4096;

#[derive(Clone, Debug)]
pub(crate) enum Number {
    Bool(bool),
    /// What fits, so that the usual integers allocate nothing.
    Int(i128),
    Big(BigInt),
    Float(f64),
}

impl Number {
    pub(crate) fn integer(value: BigInt) -> Result<Number, Refusal> {
        match value.to_i128() {
            Some(small) => Ok(Number::Int(small)),
            None if value.bits() <= MAX_BITS => Ok(Number::Big(value)),
            None => Err(too_large()),
        }
    }

    /// The value of a boolean or an integer. Any beyond 128 bits is past the limits of all types alike.
    pub(crate) fn saturated(&self) -> Option<i128> {
        match self {
            &Number::Bool(value) => Some(value.into()),
            &Number::Int(value) => Some(value),
            Number::Big(value) => Some(if value.is_negative() { i128::MIN } else { i128::MAX }),
            Number::Float(_) => None,
        }
    }

    pub(crate) fn to_float(&self) -> Result<f64, Refusal> {
        match self {
            &Number::Bool(value) => Ok(value.into()),
            &Number::Int(value) => Ok(value as f64),
            Number::Big(value) => value.to_f64().filter(|float| float.is_finite()).ok_or_else(float_overflow),
            &Number::Float(value) => Ok(value),
        }
    }

    pub(crate) fn is_true(&self) -> bool {
        self.to_float() != Ok(0.0)
    }

    fn to_big(&self) -> Option<BigInt> {
        if let Number::Big(value) = self { Some(value.clone()) } else { self.saturated().map(BigInt::from) }
    }

    pub(crate) fn unary(&self, operator: Operation) -> Result<Number, Refusal> {
        match (operator, self) {
            (Operation::Negative, Number::Float(value)) => Ok(Number::Float(-value)),
            (Operation::Positive, &Number::Float(value)) => Ok(Number::Float(value)),
            (_, Number::Float(_)) => Err(not_on_floats(operator)),
            (Operation::Invert, _) => Number::Int(-1).binary(Operation::Subtract, self),
            (Operation::Negative, _) => Number::Int(0).binary(Operation::Subtract, self),
            _ => Number::Int(0).binary(Operation::Add, self),
        }
    }

    pub(crate) fn binary(&self, operator: Operation, other: &Number) -> Result<Number, Refusal> {
        if operator.rule() == Rule::Comparison {
            return Ok(Number::Bool(operator.holds_for(self.compare(other))));
        }
        let is_fraction = operator == Operation::Divide || operator == Operation::Power && other.saturated() < Some(0);
        let Some((x, y)) = self.to_big().zip(other.to_big()).filter(|_| !is_fraction) else {
            return on_floats(operator, self.to_float()?, other.to_float()?).map(Number::Float);
        };
        let result = on_integers(operator, x, y)?;
        match (self, other, operator.rule()) {
            (Number::Bool(_), Number::Bool(_), Rule::Bits) => Ok(Number::Bool(!result.is_zero())),
            _ => Number::integer(result),
        }
    }

    /// Exactly, also between an integer and a float.
    fn compare(&self, other: &Number) -> Option<Ordering> {
        match (self, other) {
            (Number::Float(x), Number::Float(y)) => x.partial_cmp(y),
            (Number::Float(_), _) => other.compare(self).map(Ordering::reverse),
            (_, Number::Float(y)) if !y.is_finite() => 0.0.partial_cmp(y),
            (_, &Number::Float(y)) => Some(self.to_big()?.cmp(&BigInt::from_f64(y)?).then(y.trunc().total_cmp(&y))),
            _ => Some(self.to_big()?.cmp(&other.to_big()?)),
        }
    }
}

fn on_integers(operator: Operation, x: BigInt, y: BigInt) -> Result<BigInt, Refusal> {
    let count = || y.to_u64().unwrap_or(u64::MAX);
    Ok(match operator {
        Operation::Add => x + y,
        Operation::Subtract => x - y,
        Operation::Multiply => x * y,
        Operation::FloorDivide | Operation::Remainder if y.is_zero() => return Err(by_zero()),
        Operation::FloorDivide => x.div_floor(&y),
        Operation::Remainder => x.mod_floor(&y),
        // Of the powers of -1, 0 and 1, the second and the third repeat for ever.
        Operation::Power if x.bits() <= 1 && count() > 1 => x.pow(2 + u32::from(y.is_odd())),
        Operation::Power if x.bits().saturating_sub(1).saturating_mul(count()) > MAX_BITS => return Err(too_large()),
        Operation::Power => x.pow(count() as u32),
        Operation::ShiftLeft | Operation::ShiftRight if y.is_negative() => {
            return Err((ErrorKind::Value, format!("expected a shift by 0 or more, found {y}")));
        }
        Operation::ShiftLeft => x << count().min(MAX_BITS),
        Operation::ShiftRight => x >> count().min(MAX_BITS),
        Operation::And => x & y,
        Operation::Or => x | y,
        _ => x ^ y,
    })
}

fn on_floats(operator: Operation, x: f64, y: f64) -> Result<f64, Refusal> {
    Ok(match operator {
        Operation::Add => x + y,
        Operation::Subtract => x - y,
        Operation::Multiply => x * y,
        Operation::Divide | Operation::FloorDivide | Operation::Remainder if y == 0.0 => return Err(by_zero()),
        Operation::Divide => x / y,
        Operation::FloorDivide => {
            let quotient = (x - x % y) / y - f64::from(has_other_sign(x % y, y));
            if quotient == 0.0 { 0_f64.copysign(x / y) } else { quotient.round() }
        }
        Operation::Remainder => (x % y + if has_other_sign(x % y, y) { y } else { 0.0 }).copysign(y),
        Operation::Power => match x.powf(y) {
            power if power.is_finite() || !x.is_finite() || !y.is_finite() => power,
            _ if x == 0.0 => return Err(by_zero()),
            power if power.is_nan() => {
                return Err((ErrorKind::Type, format!("{x:?} to the {y:?} is a complex number")));
            }
            _ => return Err(float_overflow()),
        },
        _ => return Err(not_on_floats(operator)),
    })
}

fn has_other_sign(remainder: f64, divisor: f64) -> bool {
    remainder != 0.0 && (remainder < 0.0) != (divisor < 0.0)
}

fn by_zero() -> Refusal {
    (ErrorKind::ZeroDivision, "division of Python numbers by zero".into())
}

pub(crate) fn too_large() -> Refusal {
    (ErrorKind::Limit, format!("expected an integer of at most {MAX_BITS} bits"))
}

fn float_overflow() -> Refusal {
    (ErrorKind::Overflow, "this number is too large for a float".into())
}

fn not_on_floats(operator: Operation) -> Refusal {
    (ErrorKind::Type, format!("`{}` takes integers, found a float", operator.name()))
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            Number::Int(value) => value.fmt(f),
            Number::Big(value) => value.fmt(f),
            Number::Float(value) => write!(f, "{value:?}"),
        }
    }
}
