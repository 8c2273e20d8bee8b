//! What is wrong with a formula or its operands, and where.

use std::fmt;

use tightloop_ir::{Diagnostic, DiagnosticKind, Position};

/// What positions call the text of a formula.
pub(crate) const FILE: &str = "<formula>";

/// Where something starts in a formula. Both count from 1, and the column counts bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) line: u32,
    pub(crate) column: u32,
}

impl Place {
    pub(crate) const START: Place = Place { line: 1, column: 1 };
}

/// A [`Diagnostic`], with the exception that Python or NumPy would raise for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    diagnostic: Diagnostic,
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Text that is not a formula.
    Syntax,
    /// An unknown function or variable.
    Name,
    /// An operation on types that do not have it, or a call with the wrong arguments.
    Type,
    /// Shapes that do not broadcast, an axis that is not there, or another value that makes no sense.
    Value,
    /// A Python integer that does not fit the type that it has to take.
    Overflow,
    /// A division of Python numbers by zero.
    ZeroDivision,
    /// A formula past one of the stated limits.
    Limit,
    /// A fault of tightloop itself.
    Internal,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, place: Place, message: impl Into<String>) -> Self {
        let general = match kind {
            ErrorKind::Syntax => DiagnosticKind::Syntax,
            ErrorKind::Limit => DiagnosticKind::Limit,
            _ => DiagnosticKind::Invalid,
        };
        Self { kind, diagnostic: Diagnostic::new(general, message).at(Position::new(FILE, place.line, place.column)) }
    }

    pub(crate) fn with_note(self, note: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.with_note(note), ..self }
    }

    /// Adds the one of `known` that `name` is most likely a slip for.
    pub(crate) fn suggesting<'n>(self, name: &str, known: impl IntoIterator<Item = &'n str>) -> Self {
        let (lowercase, reach) = (name.to_lowercase(), (name.chars().count() + 1) / 3);
        let candidates = known.into_iter().filter(|other| other.len().abs_diff(name.len()) <= 4 && other.len() <= 100);
        match candidates
            .map(|other| (strsim::osa_distance(&lowercase, &other.to_lowercase()), other.len(), other))
            .min()
        {
            Some((distance, _, nearest)) if distance <= reach => self.with_note(format!("did you mean `{nearest}`?")),
            _ => self,
        }
    }

    /// The sort of problem.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The message, the position and the notes.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        let kind = if diagnostic.kind() == DiagnosticKind::Limit { ErrorKind::Limit } else { ErrorKind::Internal };
        Self { kind, diagnostic }
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        error.diagnostic
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic.fmt(f)
    }
}

impl std::error::Error for Error {}

/// An [`Error`] that has no place yet.
pub(crate) type Refusal = (ErrorKind, String);
