//! Constants, of Arrow's types.

use std::fmt;
use std::sync::Arc;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, DecimalType};
use arrow_schema::DataType;

use crate::types::{Class, Range, is_number, power_of_ten, scale};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Literal {
    pub(crate) ty: DataType,
    pub(crate) value: Constant,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Constant {
    Null,
    /// A boolean as 0 or 1, a decimal without its point, or the bits of a float as a signed integer.
    Number(i128),
    Text(Arc<str>),
}

impl Literal {
    pub(crate) fn number(ty: DataType, value: impl Into<i128>) -> Self {
        Self { ty, value: Constant::Number(value.into()) }
    }

    pub(crate) fn null(ty: DataType) -> Self {
        Self { ty, value: Constant::Null }
    }

    /// The first element of `array`, if there is one and kernels know its type.
    pub(crate) fn first_of(array: &dyn Array) -> Option<Self> {
        let ty = array.data_type().clone();
        let value = match Class::of(&ty) {
            _ if array.is_empty() => return None,
            _ if array.logical_nulls().is_some_and(|nulls| nulls.is_null(0)) => Constant::Null,
            Class::Opaque => return None,
            Class::Truth => Constant::Number(array.as_boolean().value(0).into()),
            Class::Text => Constant::Text(Arc::from(match ty {
                DataType::Utf8 => array.as_string::<i32>().value(0),
                DataType::LargeUtf8 => array.as_string::<i64>().value(0),
                _ => array.as_string_view().value(0),
            })),
            Class::Exact(_) | Class::Float(_) => {
                let (data, width, mut bytes) = (array.to_data(), ty.primitive_width()?, [0; 16]);
                bytes[16 - width..].copy_from_slice(&data.buffers()[0][data.offset() * width..][..width]);
                let (high, spare) = (i128::from_le_bytes(bytes), 128 - 8 * width);
                Constant::Number(if ty.is_unsigned_integer() { (high as u128 >> spare) as i128 } else { high >> spare })
            }
        };
        Some(Self { ty, value })
    }

    /// This constant as a `to`, where that is simple and cannot fail. Kernels make the other casts.
    pub(crate) fn cast(&self, to: &DataType) -> Option<Self> {
        let value = match (&self.value, Class::of(&self.ty), Class::of(to)) {
            _ if self.ty == *to => self.value.clone(),
            (Constant::Null, ..) | (_, Class::Text, Class::Text) => self.value.clone(),
            (&Constant::Number(value), Class::Exact(_), Class::Exact(_)) if is_number(&self.ty) && is_number(to) => {
                let gained = Some(scale(to) - scale(&self.ty)).filter(|&digits| digits >= 0)?;
                Constant::Number(
                    value.checked_mul(power_of_ten(gained)).filter(|&it| Range::declared(to).contains(it))?,
                )
            }
            (&Constant::Number(value), _, Class::Float(_)) if self.ty.is_integer() => {
                return Some(if *to == DataType::Float32 { (value as f32).into() } else { (value as f64).into() });
            }
            _ => return None,
        };
        Some(Self { ty: to.clone(), value })
    }

    pub(crate) fn as_float(&self) -> Option<f64> {
        match (&self.ty, &self.value) {
            (DataType::Float32, &Constant::Number(bits)) => Some(f32::from_bits(bits as u32).into()),
            (DataType::Float64, &Constant::Number(bits)) => Some(f64::from_bits(bits as u64)),
            _ => None,
        }
    }
}

macro_rules! from_rust {
    ($($rust:ty: $ty:ident $(as $bits:ty)?),*) => {$(
        impl From<$rust> for Literal {
            fn from(value: $rust) -> Self {
                $(let value = value.to_bits() as $bits;)?
                Self::number(DataType::$ty, value)
            }
        }
    )*};
}

from_rust!(bool: Boolean, f32: Float32 as i32, f64: Float64 as i64);
from_rust!(i8: Int8, i16: Int16, i32: Int32, i64: Int64, u8: UInt8, u16: UInt16, u32: UInt32, u64: UInt64);

impl From<&str> for Literal {
    fn from(text: &str) -> Self {
        Self { ty: DataType::Utf8, value: Constant::Text(text.into()) }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.value, &self.ty) {
            _ if let Some(float) = self.as_float() => write!(f, "{float:?}"),
            (Constant::Null, _) => f.write_str("NULL"),
            (Constant::Text(text), _) => write!(f, "'{}'", text.escape_debug()),
            (&Constant::Number(value), DataType::Boolean) => write!(f, "{}", value != 0),
            (&Constant::Number(value), &DataType::Decimal128(_, scale)) => {
                f.write_str(&Decimal128Type::format_decimal(value, u8::MAX, scale))
            }
            (Constant::Number(value), ty) if ty.is_integer() => write!(f, "{value}"),
            (Constant::Number(value), ty) => write!(f, "{ty}({value})"),
        }
    }
}
