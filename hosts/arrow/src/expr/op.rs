//! The operations that expressions are made of.

use std::sync::Arc;

use arrow_schema::DataType;

use super::literal::Literal;

/// An operation as it is written, before its types are known.
#[derive(Clone, Debug)]
pub(crate) enum Op {
    /// By its name, unless its position is given.
    Column(Arc<str>, Option<usize>),
    Literal(Literal),
    /// What could not be built, and why.
    Refused(String),
    Alias(Arc<str>),
    Arithmetic(Arithmetic, Overflow),
    Negate(Overflow),
    Bitwise(Bitwise),
    Compare(Comparison),
    IsDistinctFrom,
    And,
    Or,
    Not,
    IsNull,
    /// Pairs of a condition and a result, and then what is left.
    Case,
    /// The value, and then the list.
    In,
    Cast(DataType, Misfit),
    Call(Arc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// What becomes of an integer that does not fit its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Overflow {
    Wraps,
    Fails,
}

/// What becomes of a value that does not fit the type of a cast.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Misfit {
    Fails,
    IsNull,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bitwise {
    And,
    Or,
    Xor,
}

/// Floats are in their total order, in which a NaN lies beyond the infinity of its sign, but -0 equals 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Equal in every bit, as `IN` and `nullif` want it.
    Identical,
}
