//! The exception for each of tightloop's errors.

use pyo3::exceptions::{
    PyMemoryError, PyNotImplementedError, PyOverflowError, PyRuntimeError, PySyntaxError, PyTypeError, PyValueError,
    PyZeroDivisionError,
};
use pyo3::prelude::*;
use tightloop::formula::{Error, ErrorKind};
use tightloop::{Diagnostic, DiagnosticKind, Trap, TrapKind};

pyo3::import_exception!(tightloop._support, UndefinedName);

/// How many bytes of a long line are shown on each side of a mistake.
const CONTEXT: usize = 60;

/// Shows the place in the `text` of the formula.
pub(crate) fn of_formula(error: &Error, text: &str) -> PyErr {
    let (problem, mut message) = (error.diagnostic(), error.diagnostic().message().to_owned());
    if let Some(position) = problem.position() {
        let line = text.trim_start_matches('\u{feff}').lines().nth(position.line() as usize - 1).unwrap_or_default();
        let (before, after) = line.split_at(line.floor_char_boundary(position.column() as usize - 1));
        let row = if text.trim_end().contains('\n') { format!("line {}, ", position.line()) } else { String::new() };
        message += &format!(", at {row}column {}", before.chars().count() + 1);
        let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT))..];
        let shown = [before, &after[..after.floor_char_boundary(CONTEXT)]].concat().replace(char::is_control, " ");
        message += &format!("\n    {shown}\n    {}^", " ".repeat(before.chars().count()));
    }
    let message = with_notes(message, problem);
    match error.kind() {
        ErrorKind::Syntax => PySyntaxError::new_err(message),
        ErrorKind::Name => UndefinedName::new_err(message),
        ErrorKind::Type => PyTypeError::new_err(message),
        ErrorKind::Value | ErrorKind::Limit => PyValueError::new_err(message),
        ErrorKind::Overflow => PyOverflowError::new_err(message),
        ErrorKind::ZeroDivision => PyZeroDivisionError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// Without the position, which is in a text that the user has not seen.
pub(crate) fn of_diagnostic(problem: Diagnostic) -> PyErr {
    let message = with_notes(problem.message().into(), &problem);
    match problem.kind() {
        DiagnosticKind::Unsupported => PyNotImplementedError::new_err(message),
        DiagnosticKind::Limit => PyValueError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

pub(crate) fn of_trap(trap: Trap) -> PyErr {
    let message = trap.message().to_owned();
    match trap.kind() {
        TrapKind::OutOfMemory => PyMemoryError::new_err(message),
        TrapKind::Argument | TrapKind::Assertion | TrapKind::InvalidSize => PyValueError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

fn with_notes(message: String, problem: &Diagnostic) -> String {
    problem.notes().fold(message, |message, note| message + "\n" + note)
}
