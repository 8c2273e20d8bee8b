//! What a host says about the values of a formula's variables, and about where the result goes.

use num_bigint::BigInt;

use crate::dtype::DType;
use crate::number::Number;

/// The value of a variable, without the elements of an array.
///
/// One that is made from a `bool`, an `i128` or an `f64` is a Python number, which takes the type of the array that it
/// meets. A number that has a type of its own is an array of rank 0.
#[derive(Clone, Debug)]
pub struct Operand<'a>(pub(crate) Contents<'a>);

#[derive(Clone, Debug)]
pub(crate) enum Contents<'a> {
    Number(Number),
    Array(DType, &'a [usize], &'a [isize]),
    Declared(DType, usize),
}

impl<'a> Operand<'a> {
    /// An array with this shape, and with strides that count elements.
    pub fn array(dtype: DType, shape: &'a [usize], strides: &'a [isize]) -> Self {
        Self(Contents::Array(dtype, shape, strides))
    }

    /// Any array of this rank. Broadcasting adds dimensions in front of it, but does not stretch a size of 1.
    pub fn declared(dtype: DType, rank: usize) -> Self {
        Self(Contents::Declared(dtype, rank))
    }

    /// A Python integer of any size, from its two's complement with the lowest byte first.
    pub fn integer(bytes: &[u8]) -> Self {
        let value = BigInt::from_signed_bytes_le(bytes);
        Self(Contents::Number(i128::try_from(&value).map_or(Number::Big(value), Number::Int)))
    }
}

impl From<bool> for Operand<'_> {
    fn from(value: bool) -> Self {
        Self(Contents::Number(Number::Bool(value)))
    }
}

impl From<i128> for Operand<'_> {
    fn from(value: i128) -> Self {
        Self(Contents::Number(Number::Int(value)))
    }
}

impl From<f64> for Operand<'_> {
    fn from(value: f64) -> Self {
        Self(Contents::Number(Number::Float(value)))
    }
}

/// Where the result of a formula goes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Target<'a> {
    /// Into a new array without gaps. [`Binding`](crate::Binding) has its type, shape and strides.
    New(Order),
    /// Into an array of this type, shape and strides, which overlaps no operand. The result is cast and broadcast.
    Given(DType, &'a [usize], &'a [isize]),
    /// Like [`Self::Given`], over the operand at this position, of which the formula sees the old elements.
    Operand(usize),
}

/// The order of the dimensions of a new array in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// The last is the fastest, as in C.
    RowMajor,
    /// The first is the fastest, as in Fortran.
    ColumnMajor,
    /// That of the operands if they agree, and else row-major.
    Keep,
}
