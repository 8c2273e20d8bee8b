//! The steps of operators, functions and reductions.

use smallvec::SmallVec;

use super::promotion::{self, Typing};
use super::{Binder, Term};
use crate::dtype::{DType, Kind};
use crate::error::{ErrorKind, Refusal};
use crate::number::Number;
use crate::operation::{Operation, Reduction, Rule};
use crate::program::{Action, Dim, Dims};

/// Up to this power, multiplying is quicker than `pow` and within a few units in the last place of it.
const MAX_SMALL_POWER: f64 = 8.0;

impl Binder {
    pub(super) fn apply(&mut self, operation: Operation, operands: &[&Term]) -> Result<Term, Refusal> {
        let python = match *operands {
            _ if !operation.is_operator() => None,
            [Term::Number { value, is_literal }] => Some((value.unary(operation)?, *is_literal)),
            [Term::Number { value: x, is_literal }, Term::Number { value: y, is_literal: is_other_literal }] => {
                Some((x.binary(operation, y)?, *is_literal && *is_other_literal))
            }
            _ => None,
        };
        if let Some((value, is_literal)) = python {
            return Ok(Term::Number { value, is_literal });
        }
        let mut dims = Dims::from_slice(operands[0].dims());
        for operand in operands[1..].iter().filter(|operand| !operand.dims().is_empty()) {
            dims = self.sizes.broadcast(&dims, operand.dims())?;
        }
        Ok(Term::Array { step: self.elementwise(operation, operands)?, dims })
    }

    fn elementwise(&mut self, operation: Operation, operands: &[&Term]) -> Result<usize, Refusal> {
        let conditions = usize::from(operation.rule() == Rule::Choice);
        let typings = operands[conditions..].iter().map(|operand| self.typing(operand, operands.len() == 1));
        let typings = SmallVec::<[Typing; 2]>::from_iter(typings);
        let [dtype, result] = promotion::resolve(operation, &typings)?;
        let special = match *operands {
            [x, y] if operation.rule() == Rule::Comparison => self.exact_comparison(operation, [x, y], &typings)?,
            [base, Term::Number { value, .. }] if operation == Operation::Power => self.power(base, value, dtype)?,
            _ => None,
        };
        if let Some(step) = special {
            return Ok(step);
        }
        let mut steps = [0; 3];
        for (position, operand) in operands.iter().enumerate() {
            let dtype = if position < conditions { DType::Bool } else { dtype };
            steps[position] = self.convert(operand, dtype, conditions > 0)?;
        }
        Ok(self.step(Action::Apply(operation, steps), result))
    }

    /// Compares integers of which one does not fit the type of the other.
    fn exact_comparison(
        &mut self,
        operation: Operation,
        operands: [&Term; 2],
        typings: &[Typing],
    ) -> Result<Option<usize>, Refusal> {
        let dtypes = [0, 1].map(|side| typings[side].dtype());
        if !dtypes.iter().all(|dtype| dtype.is_integer()) {
            return Ok(None);
        }
        let action = match operands {
            [&Term::Array { step, .. }, Term::Number { value, .. }]
            | [Term::Number { value, .. }, &Term::Array { step, .. }] => {
                let ([least, most], value) = (self.steps[step].dtype.limits(), value.saturated().unwrap_or(0));
                if (least..=most).contains(&value) {
                    return Ok(None);
                }
                let order = if operands[0].number().is_some() { value.cmp(&0) } else { 0.cmp(&value) };
                Action::Fill(step, operation.holds_for(Some(order)))
            }
            [x, y] if dtypes[0].promote(dtypes[1]).is_float() => {
                let [own, other] = dtypes.map(|dtype| if dtype.is_unsigned() { DType::UInt64 } else { DType::Int64 });
                Action::Apply(operation, [self.cast(x, own)?, self.cast(y, other)?, 0])
            }
            _ => return Ok(None),
        };
        Ok(Some(self.step(action, DType::Bool)))
    }

    /// The powers that NumPy computes otherwise than by `pow`, and the other small ones.
    fn power(&mut self, base: &Term, exponent: &Number, dtype: DType) -> Result<Option<usize>, Refusal> {
        let is_mask = self.typing(base, false).dtype() == DType::Bool && !base.dims().is_empty();
        let action = match exponent.to_float()? {
            2.0 if !dtype.is_float() && is_mask => return self.elementwise(Operation::Square, &[base]).map(Some),
            _ if !dtype.is_float() => return Ok(None),
            0.5 => Action::Apply(Operation::Sqrt, [self.cast(base, dtype)?, 0, 0]),
            power @ -1.0..=MAX_SMALL_POWER if power.fract() == 0.0 => {
                Action::Power(self.cast(base, dtype)?, power as i8)
            }
            _ => return Ok(None),
        };
        Ok(Some(self.step(action, dtype)))
    }

    /// As NumPy does it: scaled by a power of ten, rounded, and scaled back.
    pub(super) fn round_to(&mut self, operand: &Term, decimals: &Term) -> Result<Term, Refusal> {
        let (decimals, dtype) = (integer(decimals, "`decimals`")?, self.typing(operand, true).dtype());
        if decimals == 0 || decimals > 0 && dtype.is_integer() {
            return self.apply(Operation::Round, &[operand]);
        } else if dtype.kind() == Kind::Bool {
            return Err((ErrorKind::Type, "`round` to decimals takes numbers, found bool".into()));
        }
        let power = format!("1e{}", decimals.unsigned_abs()).parse().expect("this is a float");
        let scale = Term::Number { value: Number::Float(power), is_literal: true };
        let [there, back] = if decimals > 0 {
            [Operation::Multiply, Operation::Divide]
        } else {
            [Operation::Divide, Operation::Multiply]
        };
        let array = Term::Array { step: self.cast(operand, dtype)?, dims: operand.dims().into() };
        let scaled = self.apply(there, &[&array, &scale])?;
        let rounded = self.apply(Operation::Rint, &[&scaled])?;
        let result = self.apply(back, &[&rounded, &scale])?;
        Ok(Term::Array { step: self.cast(&result, dtype)?, dims: operand.dims().into() })
    }

    pub(super) fn reduce<'t>(
        &mut self,
        reduction: Reduction,
        operand: &Term,
        named: Option<impl Iterator<Item = &'t Term>>,
        keeps_dims: Option<&Term>,
    ) -> Result<Term, Refusal> {
        let (dtype, rank) = (self.typing(operand, true).dtype(), operand.dims().len());
        self.most_reduced = self.most_reduced.max(self.sizes.count(operand.dims()));
        let axes = match named {
            Some(named) => axes_of(named, rank)?,
            None => (0..rank).map(|dim| 1 << dim).sum(),
        };
        let keeps_dims = match keeps_dims.map(|term| term.number().and_then(Number::saturated)) {
            Some(None) => return Err((ErrorKind::Type, "expected `True` or `False` for `keepdims`".into())),
            flag => flag.flatten().unwrap_or(0) != 0,
        };
        let remaining = |(dim, &size)| if axes >> dim & 1 == 0 { Some(size) } else { keeps_dims.then_some(Dim::UNIT) };
        let dims = operand.dims().iter().enumerate().filter_map(remaining).collect();
        let action = Action::Reduce { reduction, operand: self.cast(operand, dtype)?, axes, keeps_dims };
        Ok(Term::Array { step: self.step(action, promotion::reduced(reduction, dtype)), dims })
    }
}

fn axes_of<'t>(mut named: impl Iterator<Item = &'t Term>, rank: usize) -> Result<u64, Refusal> {
    named.try_fold(0, |axes: u64, axis| {
        let axis = integer(axis, "an axis")?;
        match if axis < 0 { axis + rank as i128 } else { axis } {
            // NumPy lets a scalar pass for a vector here.
            -1 | 0 if rank == 0 => Ok(0),
            dim if !(0..rank as i128).contains(&dim) => {
                Err((ErrorKind::Value, format!("axis {axis} is out of bounds for an array of {rank} dimensions")))
            }
            dim if axes >> dim & 1 == 1 => Err((ErrorKind::Value, format!("axis {axis} is named twice"))),
            dim => Ok(axes | 1 << dim),
        }
    })
}

fn integer(term: &Term, what: &str) -> Result<i128, Refusal> {
    let found = match term.number() {
        Some(&Number::Int(value)) => return Ok(value),
        Some(other) => other.to_string(),
        None => "an array; to compare two, use `minimum` or `maximum`".into(),
    };
    Err((ErrorKind::Type, format!("expected a Python integer for {what}, found {found}")))
}
