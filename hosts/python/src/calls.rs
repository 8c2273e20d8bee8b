//! Calls of kernels, as a Python process expects of native code.

use pyo3::prelude::*;
use tightloop::{DynArg, Kernel, TrapKind};

use crate::errors;
use crate::interrupt::Interrupt;

/// With fewer elements, a call is over before another thread would have taken the GIL.
pub(crate) const RELEASES_GIL_FROM: usize = 1 << 12;

/// What a call does for the rest of the process. Each costs more than the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    KeepsGil,
    ReleasesGil,
    /// Also stops on Ctrl-C. If Python's handler raises nothing, the call starts again, so it must not write its inputs.
    Interruptible,
}

pub(crate) fn call(py: Python<'_>, kernel: &Kernel, arguments: &mut [DynArg<'_>], manner: Manner) -> PyResult<()> {
    if manner == Manner::KeepsGil {
        return kernel.call(arguments).map(drop).map_err(errors::of_trap);
    }
    loop {
        let interrupt = (manner == Manner::Interruptible).then(Interrupt::watch).flatten();
        let outcome = match interrupt.as_ref().map(|interrupt| interrupt.cancellation) {
            Some(cancellation) => {
                // A signal from before our handler stood in would otherwise wait for the whole call.
                py.check_signals()?;
                py.detach(|| kernel.with_cancellation(cancellation.clone())?.call(&mut *arguments))
            }
            None => py.detach(|| kernel.call(&mut *arguments)),
        };
        drop(interrupt);
        match outcome {
            Err(trap) if trap.kind() == TrapKind::Cancelled => py.check_signals()?,
            outcome => return outcome.map(drop).map_err(errors::of_trap),
        }
    }
}
