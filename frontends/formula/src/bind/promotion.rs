//! The type that an operation computes in, by the rules of NumPy 2, and what a Python number is in that type.

use crate::dtype::{DType, Kind};
use crate::error::{ErrorKind, Refusal};
use crate::number::Number;
use crate::operation::{Operation, Reduction, Rule};

/// The type of an operand.
#[derive(Clone, Copy)]
pub(super) enum Typing {
    Strong(DType),
    /// A Python number, with the type that it takes if no operand of its kind has one.
    Weak(DType),
}

impl Typing {
    /// A number that stands alone is first made an array, so that its value picks its type.
    pub(super) fn of(number: &Number, is_alone: bool) -> Typing {
        match number {
            Number::Bool(_) => Typing::Strong(DType::Bool),
            Number::Float(_) => Typing::Weak(DType::Float64),
            _ if is_alone && number.saturated() > Some(i64::MAX.into()) => Typing::Strong(DType::UInt64),
            _ => Typing::Weak(DType::Int64),
        }
    }

    pub(super) fn dtype(self) -> DType {
        let (Typing::Strong(dtype) | Typing::Weak(dtype)) = self;
        dtype
    }

    fn promote(self, other: Typing) -> Typing {
        match (self, other) {
            (Typing::Strong(x), Typing::Strong(y)) => Typing::Strong(x.promote(y)),
            (Typing::Weak(x), Typing::Weak(y)) => Typing::Weak(x.promote(y)),
            (Typing::Strong(strong), Typing::Weak(weak)) | (Typing::Weak(weak), Typing::Strong(strong)) => {
                Typing::Strong(if strong.is_float() || strong.is_integer() && weak.is_integer() {
                    strong
                } else {
                    weak
                })
            }
        }
    }
}

/// The type that the operands are cast to, and that of the result. `operands` are without the condition of `where`.
pub(super) fn resolve(operation: Operation, operands: &[Typing]) -> Result<[DType; 2], Refusal> {
    let common = operands.iter().copied().reduce(Typing::promote).expect("there is an operand").dtype();
    let refuse = |takes: &str, advice: &str| {
        let found = Vec::from_iter(operands.iter().map(|operand| operand.dtype().to_string())).join(" and ");
        Err((ErrorKind::Type, format!("`{}` takes {takes}, found {found}{advice}", operation.name())))
    };
    let dtype = match (operation.rule(), common.kind()) {
        (Rule::Numbers, Kind::Bool) => return refuse("numbers", "; on booleans, use `^` and `~`"),
        (Rule::Bits | Rule::Shift, Kind::Float) => return refuse("integers that have a type in common", ""),
        (Rule::Arithmetic | Rule::Shift, Kind::Bool) => DType::Int8,
        (Rule::Rounding, Kind::Bool) => DType::Float16,
        (Rule::Quotient, kind) if kind != Kind::Float => DType::Float64,
        // Each operand is cast straight to the float, so `int8` and `uint8` need not go by way of `int16`.
        (Rule::Float, _) if let [Typing::Strong(x), Typing::Strong(y)] = operands => x.as_float().promote(y.as_float()),
        (Rule::Float | Rule::FloatTest, _) => common.as_float(),
        _ => common,
    };
    let is_question = matches!(operation.rule(), Rule::FloatTest | Rule::Test | Rule::Comparison);
    Ok([dtype, if is_question { DType::Bool } else { dtype }])
}

/// The type of the result.
pub(super) fn reduced(reduction: Reduction, operand: DType) -> DType {
    match (reduction, operand.kind()) {
        (Reduction::Any | Reduction::All, _) => DType::Bool,
        (Reduction::Min | Reduction::Max, _) | (_, Kind::Float) => operand,
        (Reduction::Mean, _) => DType::Float64,
        (_, Kind::Unsigned) => DType::UInt64,
        _ => DType::Int64,
    }
}

/// The bits of `number` as a `dtype`. An integer has to fit, unless it `wraps` as it does in `where`.
pub(super) fn encode(number: &Number, dtype: DType, wraps: bool) -> Result<u64, Refusal> {
    let format = dtype.element_type().format();
    match dtype.kind() {
        Kind::Bool => Ok(number.is_true().into()),
        Kind::Float => Ok(format.encode(number.to_float()?)),
        _ => {
            let [least, most] = if wraps { [i64::MIN.into(), u64::MAX.into()] } else { dtype.limits() };
            let value = number.saturated().filter(|value| (least..=most).contains(value));
            let overflow =
                || (ErrorKind::Overflow, format!("the Python integer {number} is out of bounds for {dtype}"));
            value.map(|value| format.wrap(value as u64)).ok_or_else(overflow)
        }
    }
}
