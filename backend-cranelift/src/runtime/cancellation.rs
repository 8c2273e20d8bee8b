//! Stopping calls. Compiled code only polls a byte, so a deadline needs a thread that sets the byte in time.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use tightloop_interfaces::{Trap, TrapKind};

use super::PerProcess;

/// What a call that has been stopped says.
pub(crate) const CANCELLED: &str = "the host cancelled the call";

/// The timer's thread ends once it has had nothing to watch for this long.
const LINGER: Duration = Duration::from_secs(1);

/// A switch with which any thread can end calls: all those of a compiler, or those made through one [`Kernel`].
///
/// [`Kernel`]: crate::Kernel
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<Switch>);

#[derive(Debug, Default)]
struct Switch {
    is_on: AtomicBool,
    deadline: Option<Instant>,
}

impl Cancellation {
    /// A switch that is off.
    pub fn new() -> Self {
        Self::default()
    }

    /// A switch that also goes on by itself at `deadline`, for good. While calls wait for deadlines, their compiler
    /// keeps one thread to watch the clock.
    pub fn at(deadline: Instant) -> Self {
        Self(Arc::new(Switch { is_on: false.into(), deadline: Some(deadline) }))
    }

    /// Makes calls end at their next poll, with a trap, until [`Self::reset`].
    pub fn cancel(&self) {
        self.0.is_on.store(true, Ordering::Relaxed);
    }

    /// Lets calls run again, unless the deadline has passed.
    pub fn reset(&self) {
        self.0.is_on.store(false, Ordering::Relaxed);
        if self.is_overdue() {
            self.cancel();
        }
    }

    /// Whether the switch is on.
    pub fn is_cancelled(&self) -> bool {
        self.flag().load(Ordering::Relaxed) || self.is_overdue()
    }

    /// What compiled code polls.
    pub(crate) fn flag(&self) -> &AtomicBool {
        &self.0.is_on
    }

    pub(crate) fn address(&self) -> usize {
        self.flag().as_ptr().expose_provenance()
    }

    pub(crate) fn has_deadline(&self) -> bool {
        self.0.deadline.is_some()
    }

    fn is_overdue(&self) -> bool {
        self.0.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }
}

#[cold]
pub(crate) fn cancelled() -> Trap {
    Trap::new(TrapKind::Cancelled, CANCELLED)
}

/// Turns on the switches of running calls at their deadlines.
#[derive(Default)]
pub(crate) struct Timer(PerProcess<Arc<Clock>>);

#[derive(Default)]
struct Clock {
    schedule: Mutex<Schedule>,
    has_earlier_alarm: Condvar,
}

#[derive(Default)]
struct Schedule {
    /// By deadline, and then by a serial number.
    alarms: BTreeMap<(Instant, u64), Cancellation>,
    serial: u64,
    /// When the thread next looks at the alarms; `None` if there is no thread.
    wakes_at: Option<Instant>,
}

/// A deadline is watched for as long as this lives.
pub(crate) struct Alarm<'t> {
    clock: &'t Clock,
    key: (Instant, u64),
}

impl Timer {
    /// `None` if there is no deadline to wait for.
    pub(crate) fn watch(&self, cancellation: &Cancellation) -> Result<Option<Alarm<'_>>, Trap> {
        let Some(deadline) = cancellation.0.deadline else { return Ok(None) };
        if cancellation.is_overdue() {
            cancellation.cancel();
            return Ok(None);
        }
        let clock = self.0.get();
        let mut schedule = clock.lock();
        match schedule.wakes_at {
            Some(wakes_at) if wakes_at <= deadline => {}
            Some(_) => clock.has_earlier_alarm.notify_one(),
            None => {
                let own = clock.clone();
                thread::Builder::new().name("tightloop-timer".into()).spawn(move || own.run()).map_err(|error| {
                    Trap::new(TrapKind::OutOfMemory, format!("cannot start a thread to watch the deadline: {error}"))
                })?;
                schedule.wakes_at = Some(deadline);
            }
        }
        schedule.serial += 1;
        let key = (deadline, schedule.serial);
        schedule.alarms.insert(key, cancellation.clone());
        Ok(Some(Alarm { clock, key }))
    }
}

impl Clock {
    fn run(&self) {
        let (mut schedule, mut seen) = (self.lock(), 0);
        loop {
            let now = Instant::now();
            while let Some(due) = schedule.alarms.first_entry().filter(|alarm| alarm.key().0 <= now) {
                due.remove().cancel();
            }
            let next = schedule.alarms.keys().next().map(|key| key.0 - now);
            if next.is_none() && std::mem::replace(&mut seen, schedule.serial) == schedule.serial {
                schedule.wakes_at = None;
                return;
            }
            let nap = next.map_or(LINGER, |next| next.min(LINGER));
            schedule.wakes_at = Some(now + nap);
            schedule = self.has_earlier_alarm.wait_timeout(schedule, nap).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn lock(&self) -> MutexGuard<'_, Schedule> {
        self.schedule.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        self.clock.lock().alarms.remove(&self.key);
    }
}
