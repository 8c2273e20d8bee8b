//! Lets one call at a time use a program's globals.

use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use tightloop_interfaces::{Trap, TrapKind};

use crate::runtime::PerProcess;
use crate::runtime::cancellation::{Cancellation, cancelled};

/// How often a call that waits, and can be cancelled, looks at its switches.
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// Unlike a plain lock, it notices a host function that calls back in.
#[derive(Default)]
pub(super) struct Turns(PerProcess<Lock>);

#[derive(Default)]
struct Lock {
    holder: Mutex<Option<ThreadId>>,
    is_free: Condvar,
}

pub(super) struct Turn<'t>(&'t Lock);

impl Turns {
    /// Waits for the turn, or until one of the switches is on.
    pub(super) fn take(&self, switches: [Option<&Cancellation>; 2]) -> Result<Turn<'_>, Trap> {
        let (lock, own) = (self.0.get(), thread::current().id());
        let mut holder = lock.holder.lock().unwrap_or_else(PoisonError::into_inner);
        while let Some(other) = *holder {
            if other == own {
                return Err(Trap::new(TrapKind::Host, "a program that writes a global is running on this thread"));
            } else if switches.into_iter().flatten().any(Cancellation::is_cancelled) {
                return Err(cancelled());
            }
            holder = match switches {
                [None, None] => lock.is_free.wait(holder).unwrap_or_else(PoisonError::into_inner),
                _ => lock.is_free.wait_timeout(holder, POLL_INTERVAL).unwrap_or_else(PoisonError::into_inner).0,
            };
        }
        *holder = Some(own);
        Ok(Turn(lock))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.0.holder.lock().unwrap_or_else(PoisonError::into_inner) = None;
        self.0.is_free.notify_one();
    }
}
