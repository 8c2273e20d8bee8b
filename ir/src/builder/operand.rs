//! What a builder takes in place of a value: an expression, or a Rust number that becomes a constant.

use super::session::{Checked, Context};
use super::{Expr, Function, Phi};
use crate::dialect::arith;
use crate::scalar::Format;
use crate::{Type, Value};

/// An [`Expr`], a [`Phi`], a [`Function`], or a Rust number or `bool`.
///
/// A number takes the type of the operand beside it, or the type that its place demands, and it is an error if an
/// integer does not fit, with the sign that the op takes. With nothing to go by it has the type that it has in Rust; `usize` is `index`.
pub trait Operand<'b>: Copy + IntoRaw<'b> {}

impl<'b, T: Copy + IntoRaw<'b>> Operand<'b> for T {}

/// Seals [`Operand`].
pub trait IntoRaw<'b> {
    #[doc(hidden)]
    fn raw(self) -> Raw<'b>;
}

/// An operand of any kind. A number comes with its own type.
#[derive(Clone, Copy)]
pub enum Raw<'b> {
    Expr(Expr<'b>),
    Function(Function<'b>),
    Integer(i128, Type),
    Float(f64, Type),
}

macro_rules! literals {
    ($variant:ident as $wide:ty: $($rust:ty => $ty:ident),*) => {$(
        impl<'b> IntoRaw<'b> for $rust {
            fn raw(self) -> Raw<'b> {
                Raw::$variant(self as $wide, Type::$ty)
            }
        }
    )*};
}

literals!(Integer as i128: bool => I1, i8 => I8, i16 => I16, i32 => I32, i64 => I64, isize => INDEX);
literals!(Integer as i128: u8 => I8, u16 => I16, u32 => I32, u64 => I64, usize => INDEX);
literals!(Float as f64: f32 => F32, f64 => F64);

impl<'b> IntoRaw<'b> for Raw<'b> {
    fn raw(self) -> Self {
        self
    }
}

impl<'b> IntoRaw<'b> for Expr<'b> {
    fn raw(self) -> Raw<'b> {
        Raw::Expr(self)
    }
}

impl<'b> IntoRaw<'b> for Phi<'b> {
    fn raw(self) -> Raw<'b> {
        Raw::Expr(self.expr())
    }
}

impl<'b> IntoRaw<'b> for Function<'b> {
    fn raw(self) -> Raw<'b> {
        Raw::Function(self)
    }
}

impl Context<'_, '_> {
    /// The value of `operand`. A number becomes a constant of type `hint`, or else of its own type.
    pub(super) fn resolve(&mut self, operand: Raw<'_>, hint: Option<Type>) -> Checked<Value> {
        match operand {
            Raw::Expr(expr) => self.own(expr),
            Raw::Function(function) => self.address_of(function),
            Raw::Integer(_, own) | Raw::Float(_, own) => {
                let ty = hint.unwrap_or(own);
                let bits = self.literal_bits(operand, self.element_type(ty))?;
                let constant = arith::splat(self, ty, bits);
                self.checked(constant)
            }
        }
    }

    /// The value of an operand that must be of type `ty`.
    pub(super) fn typed(&mut self, operand: Raw<'_>, ty: Type) -> Checked<Value> {
        let value = self.resolve(operand, Some(ty))?;
        match self.ty(value) {
            found if found == ty => Ok(value),
            found => Err(format!("expected {}, found {}", self.display_type(ty), self.display_type(found))),
        }
    }

    /// The values of operands that should share a type. Numbers take that of the first expression.
    pub(super) fn alike<const N: usize>(&mut self, operands: [Raw<'_>; N]) -> Checked<[Value; N]> {
        let first = operands.iter().find(|operand| matches!(operand, Raw::Expr(_))).unwrap_or(&operands[0]);
        let ty = match *first {
            Raw::Expr(expr) => Some(self.ty(self.own(expr)?)),
            Raw::Integer(_, ty) | Raw::Float(_, ty) => Some(ty),
            Raw::Function(_) => None,
        };
        let mut values = [self.resolve(operands[0], ty)?; N];
        for (value, &operand) in values.iter_mut().zip(&operands).skip(1) {
            *value = self.resolve(operand, ty)?;
        }
        Ok(values)
    }

    /// Whether `value` is a float, or a vector or tensor of floats.
    pub(super) fn is_float(&self, value: Value) -> bool {
        self.as_float(self.element_type(self.ty(value))).is_some()
    }

    fn literal_bits(&self, literal: Raw<'_>, ty: Type) -> Checked<u64> {
        let found = match (literal, Format::of(self, ty)) {
            (Raw::Integer(number, _), Some(Format::Int(width))) => {
                if (-1 << (width - 1)..1 << width).contains(&number) {
                    return Ok(number as u64);
                }
                format!("{number}, which does not fit")
            }
            (Raw::Integer(number, _), Some(float)) => return Ok(float.encode(number as f64)),
            (Raw::Float(number, _), Some(float)) if float.is_float() => return Ok(float.encode(number)),
            (Raw::Float(number, _), _) => format!("the float {number:?}"),
            _ => "an integer".into(),
        };
        Err(format!("expected {}, found {found}", self.display_type(ty)))
    }
}
