//! What every way into the compiler runs under, so that it neither depends on its host's state nor ends its host.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tightloop_ir::{Diagnostic, DiagnosticKind};

use crate::runtime::floats::{FloatMode, FloatScope};
use crate::runtime::stack;

/// Enough for the deepest nesting that the limits on input allow. Unoptimized frames are several times as large.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 4 << 20 } else { 1 << 20 };

/// Runs `work` with IEEE 754's defaults for floats and with stack enough, and turns a panic into an error. The error
/// says that it happened while `doing` this.
pub fn guarded<T>(doing: &str, work: impl FnOnce() -> Result<T, Diagnostic>) -> Result<T, Diagnostic> {
    let _floats = FloatScope::enter(FloatMode::IEEE);
    let Some(outcome) = stack::with_room(STACK_BYTES, |_| catch_unwind(AssertUnwindSafe(work))) else {
        let message =
            format!("{doing} needs {STACK_BYTES} bytes of stack, which neither the thread nor the system has");
        return Err(Diagnostic::new(DiagnosticKind::Limit, message));
    };
    outcome.unwrap_or_else(|panic| {
        let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        let message = format!("internal error while {doing}: {}", reason.unwrap_or("a panic"));
        Err(Diagnostic::new(DiagnosticKind::Internal, message))
    })
}
