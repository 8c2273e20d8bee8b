//! The one compiler of the process, and how many threads its kernels use.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use tightloop::{Diagnostic, Jit};

use crate::errors;

/// Loops over arrays soon wait for memory, however many cores there are.
const MOST_THREADS_BY_DEFAULT: usize = 16;

struct Settings {
    threads: Option<usize>,
    /// Made for `threads` on first use.
    jit: Option<Jit>,
}

impl Settings {
    fn lock(_: Python<'_>) -> MutexGuard<'static, Settings> {
        static SETTINGS: Mutex<Settings> = Mutex::new(Settings { threads: None, jit: None });
        SETTINGS.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn threads(&mut self) -> usize {
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        *self.threads.get_or_insert_with(|| cores().min(MOST_THREADS_BY_DEFAULT))
    }
}

/// The most threads that one call uses. It starts as the number of cores, up to 16.
#[pyfunction]
pub(crate) fn get_num_threads(py: Python<'_>) -> usize {
    Settings::lock(py).threads()
}

/// Sets the most threads that one call uses, and returns the number that held before.
#[pyfunction]
pub(crate) fn set_num_threads(py: Python<'_>, nthreads: isize) -> PyResult<usize> {
    if nthreads < 1 {
        return Err(PyValueError::new_err(format!("expected 1 thread or more, found {nthreads}")));
    }
    let mut settings = Settings::lock(py);
    let before = settings.threads();
    if before != nthreads as usize {
        *settings = Settings { threads: Some(nthreads as usize), jit: None };
    }
    Ok(before)
}

/// Lends out the compiler without the GIL.
pub(crate) fn compile<T: Send>(py: Python<'_>, work: impl FnOnce(&Jit) -> Result<T, Diagnostic> + Send) -> PyResult<T> {
    let jit = {
        let mut settings = Settings::lock(py);
        let threads = settings.threads();
        settings.jit.get_or_insert_with(|| Jit::builder().threads(threads).cancellable(true).build()).clone()
    };
    // PyO3 would raise what `except Exception` does not catch.
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(|| work(&jit))));
    outcome.map_err(|_| PyRuntimeError::new_err("internal error while compiling"))?.map_err(errors::of_diagnostic)
}
