//! What can go wrong, with the expression and the row at which it did.

use std::fmt;

use arrow_schema::ArrowError;
use tightloop::{Diagnostic, Trap};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A mistake in an expression, or a row that an expression has no value for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    row: Option<usize>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A column is missing, or types do not go together.
    Invalid,
    /// The expression is too large, or has a type or a function that is not compiled. Evaluate it another way.
    Unsupported,
    /// Checked arithmetic overflowed.
    Overflow,
    /// An integer or a decimal was divided by zero.
    DivisionByZero,
    /// A value does not fit the type of a cast, or is not the number of a group.
    OutOfRange,
    /// The square root of a negative number, or zero to a negative power.
    Undefined,
    /// The compiler or its runtime gave up, as it does if the system refuses memory.
    Compiler,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), row: None }
    }

    /// `culprit` has no value at `row`.
    pub(crate) fn at_row(kind: ErrorKind, culprit: impl fmt::Display, row: usize) -> Self {
        let problem = match kind {
            ErrorKind::Overflow => "overflow",
            ErrorKind::DivisionByZero => "division by zero",
            ErrorKind::OutOfRange => "a value out of range",
            _ => "an undefined result",
        };
        Self { kind, message: format!("{problem} in `{culprit}`"), row: Some(row) }
    }

    /// The same error, in a batch that has `skipped` more rows before it.
    pub(crate) fn after(self, skipped: usize) -> Self {
        Self { row: self.row.map(|row| row + skipped), ..self }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The row of the batch, counted from 0, unless the expression itself is at fault.
    pub fn row(&self) -> Option<usize> {
        self.row
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.row.map_or(Ok(()), |row| write!(f, ", row {row}"))
    }
}

impl std::error::Error for Error {}

impl From<Diagnostic> for Error {
    fn from(problem: Diagnostic) -> Self {
        Self::new(ErrorKind::Compiler, problem.to_string())
    }
}

impl From<Trap> for Error {
    fn from(problem: Trap) -> Self {
        Self::new(ErrorKind::Compiler, problem.to_string())
    }
}

impl From<ArrowError> for Error {
    fn from(problem: ArrowError) -> Self {
        Self::new(ErrorKind::Invalid, problem.to_string())
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        Self::ExternalError(Box::new(error))
    }
}
