//! Ctrl-C during a call. Python's handler only sets a flag for the interpreter, so ours stands in for it meanwhile.

use std::ffi::c_ulong;
use std::sync::OnceLock;

use pyo3::prelude::*;
use tightloop::Cancellation;

/// The identity of the thread that Python raises `KeyboardInterrupt` in, and what stops the calls of that thread.
static MAIN: OnceLock<(c_ulong, Cancellation)> = OnceLock::new();

pub(crate) fn find_main_thread(py: Python<'_>) -> PyResult<()> {
    let identity = py.import("threading")?.call_method0("main_thread")?.getattr("ident")?.extract()?;
    MAIN.get_or_init(|| (identity, Cancellation::new()));
    Ok(())
}

/// While this lives, SIGINT turns its cancellation on. The signal then goes to the usual handler when it is dropped.
pub(crate) struct Interrupt {
    pub(crate) cancellation: &'static Cancellation,
    usual: system::Handler,
}

impl Interrupt {
    /// `None` where Ctrl-C would not stop Python code either.
    pub(crate) fn watch() -> Option<Interrupt> {
        // SAFETY: this has no precondition.
        let (_, cancellation) =
            MAIN.get().filter(|main| main.0 == unsafe { pyo3::ffi::PyThread_get_thread_ident() })?;
        cancellation.reset();
        Some(Interrupt { cancellation, usual: system::Handler::replace()? })
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.usual.restore(self.cancellation);
    }
}

#[cfg(unix)]
mod system {
    use std::{mem, ptr};

    use super::{Cancellation, MAIN};

    pub(super) struct Handler(libc::sigaction);

    /// It only reads and writes atomics, as a signal handler may.
    extern "C" fn cancel(_: libc::c_int) {
        MAIN.get().iter().for_each(|main| main.1.cancel());
    }

    impl Handler {
        /// Installs ours and gives the one before, unless the signal is ignored or ends the process.
        pub(super) fn replace() -> Option<Handler> {
            // SAFETY: zeros are an action with no flags and an empty mask, and the call writes only `usual`.
            let usual = unsafe {
                let [mut own, mut usual] = mem::zeroed::<[libc::sigaction; 2]>();
                (own.sa_sigaction, own.sa_flags) = (cancel as *const () as usize, libc::SA_ONSTACK);
                (libc::sigaction(libc::SIGINT, &own, &mut usual) == 0).then_some(Handler(usual))?
            };
            if [libc::SIG_IGN, libc::SIG_DFL].contains(&usual.0.sa_sigaction) {
                usual.restore(&MAIN.get()?.1);
                return None;
            }
            Some(usual)
        }

        /// Puts it back, and gives it the signal that it has missed.
        pub(super) fn restore(&self, cancellation: &Cancellation) {
            // SAFETY: the action is one that the process has had.
            unsafe {
                libc::sigaction(libc::SIGINT, &self.0, ptr::null_mut());
                if cancellation.is_cancelled() {
                    libc::raise(libc::SIGINT);
                }
            }
        }
    }
}

#[cfg(not(unix))]
mod system {
    pub(super) struct Handler;

    impl Handler {
        pub(super) fn replace() -> Option<Handler> {
            None
        }

        pub(super) fn restore(&self, _: &super::Cancellation) {}
    }
}
