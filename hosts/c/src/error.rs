//! Errors, and the guard that every function which can fail runs under.

use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use tightloop::ir::Position;
use tightloop::{Diagnostic, DiagnosticKind, Trap, TrapKind, formula};

/// How a function has ended.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum tl_status {
    /// Well.
    TL_OK,
    /// A null pointer, or an array of the wrong type or shape. Nothing has run.
    TL_BAD_ARGUMENT,
    /// A text or a formula with a mistake in it.
    TL_BAD_PROGRAM,
    /// A valid program that tightloop cannot run.
    TL_UNSUPPORTED,
    /// A program past a limit, or a call past that of memory.
    TL_LIMIT,
    /// A fault while running, such as an index out of range. Outputs may be partly written.
    TL_FAULT,
    /// A fault of tightloop itself.
    TL_INTERNAL,
}

/// What has gone wrong.
pub struct tl_error {
    status: tl_status,
    message: CString,
    position: Option<Position>,
}

pub(crate) type Outcome<T = ()> = Result<T, tl_error>;

impl tl_error {
    fn new(status: tl_status, message: String, position: Option<&Position>) -> Self {
        Self { status, message: c_string(&message), position: position.cloned() }
    }

    pub(crate) fn argument(message: String) -> Self {
        Self::new(tl_status::TL_BAD_ARGUMENT, message, None)
    }
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("no zero is left")
}

impl From<Diagnostic> for tl_error {
    fn from(problem: Diagnostic) -> Self {
        let status = match problem.kind() {
            DiagnosticKind::Syntax | DiagnosticKind::Invalid => tl_status::TL_BAD_PROGRAM,
            DiagnosticKind::Unsupported => tl_status::TL_UNSUPPORTED,
            DiagnosticKind::Limit => tl_status::TL_LIMIT,
            _ => tl_status::TL_INTERNAL,
        };
        Self::new(status, problem.to_string(), problem.position())
    }
}

impl From<formula::Error> for tl_error {
    fn from(error: formula::Error) -> Self {
        Diagnostic::from(error).into()
    }
}

impl From<Trap> for tl_error {
    fn from(trap: Trap) -> Self {
        let status = match trap.kind() {
            TrapKind::Argument => tl_status::TL_BAD_ARGUMENT,
            TrapKind::Unsupported => tl_status::TL_UNSUPPORTED,
            TrapKind::OutOfMemory | TrapKind::StackOverflow => tl_status::TL_LIMIT,
            _ => tl_status::TL_FAULT,
        };
        Self::new(status, trap.to_string(), trap.position())
    }
}

/// Runs `work`, lets no panic out, and reports to `error`, which is null or valid to write.
unsafe fn guarded<T>(error: *mut *mut tl_error, work: impl FnOnce() -> Outcome<T>) -> Result<T, tl_status> {
    let internal = |_| Err(tl_error::new(tl_status::TL_INTERNAL, "internal error: a panic".into(), None));
    let (outcome, problem) = match catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(internal) {
        Ok(value) => (Ok(value), None),
        Err(problem) => (Err(problem.status), Some(problem)),
    };
    if !error.is_null() {
        // SAFETY: the caller's promise.
        unsafe { error.write(problem.map_or(ptr::null_mut(), |problem| Box::into_raw(problem.into()))) };
    }
    outcome
}

/// [`guarded`], for a function that returns a status.
pub(crate) unsafe fn status_of(error: *mut *mut tl_error, work: impl FnOnce() -> Outcome) -> tl_status {
    // SAFETY: the caller's promise.
    unsafe { guarded(error, work) }.err().unwrap_or(tl_status::TL_OK)
}

/// [`guarded`], for a function that returns a handle or null.
pub(crate) unsafe fn handle_of<T>(error: *mut *mut tl_error, work: impl FnOnce() -> Outcome<T>) -> *mut T {
    // SAFETY: the caller's promise.
    unsafe { guarded(error, work) }.map_or(ptr::null_mut(), |value| Box::into_raw(value.into()))
}

/// Frees what [`handle_of`] has made.
pub(crate) unsafe fn free_handle<T>(handle: *mut T) {
    if !handle.is_null() {
        // SAFETY: every handle is a box, and the caller gives this one up.
        drop(unsafe { Box::from_raw(handle) });
    }
}

/// The sort of error; `TL_OK` for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_error_status(error: *const tl_error) -> tl_status {
    // SAFETY: the caller's promise.
    unsafe { error.as_ref() }.map_or(tl_status::TL_OK, |error| error.status)
}

/// Its place, what was expected and what was found, in UTF-8. It lives as long as the error, and is never null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_error_message(error: *const tl_error) -> *const c_char {
    // SAFETY: the caller's promise.
    unsafe { error.as_ref() }.map_or(c"no error", |error| &error.message).as_ptr()
}

/// Its line in the text or the formula, from 1; 0 if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_error_line(error: *const tl_error) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { error.as_ref() }.and_then(|error| error.position.as_ref()).map_or(0, Position::line)
}

/// Its column, in bytes from 1; 0 if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_error_column(error: *const tl_error) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { error.as_ref() }.and_then(|error| error.position.as_ref()).map_or(0, Position::column)
}

/// Frees an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_error_free(error: *mut tl_error) {
    // SAFETY: the caller's promise.
    unsafe { free_handle(error) }
}
