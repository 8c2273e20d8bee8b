//! State that a forked child must not inherit: a lock that another thread may hold, or a pool whose threads are gone.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

/// How many forks lie between the first process that watched for them and this one.
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// A value of which each process has its own. A forked child starts from the default, and never drops its parent's.
pub struct PerProcess<T> {
    current: AtomicPtr<Stamped<T>>,
    /// Any thread may make the value, use it and drop it.
    shared: PhantomData<std::sync::Arc<T>>,
}

struct Stamped<T> {
    forks: usize,
    value: T,
}

impl<T> PerProcess<T> {
    /// Starts with `value` in this process.
    pub fn new(value: T) -> Self {
        watch_for_forks();
        Self { current: AtomicPtr::new(stamp(value)), shared: PhantomData }
    }
}

impl<T: Default> PerProcess<T> {
    /// The value of this process.
    pub fn get(&self) -> &T {
        loop {
            let current = self.current.load(Ordering::Acquire);
            // SAFETY: what has once been current is freed only with `self`, if ever.
            let stamped = unsafe { &*current };
            if stamped.forks == FORKS.load(Ordering::Relaxed) {
                return &stamped.value;
            }
            let fresh = stamp(T::default());
            if self.current.compare_exchange(current, fresh, Ordering::Release, Ordering::Relaxed).is_err() {
                // SAFETY: no other thread has seen it.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}

impl<T: Default> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let current = *self.current.get_mut();
        // SAFETY: it comes from `stamp`, and nothing borrows `self` any more.
        unsafe {
            if (*current).forks == FORKS.load(Ordering::Relaxed) {
                drop(Box::from_raw(current));
            }
        }
    }
}

fn stamp<T>(value: T) -> *mut Stamped<T> {
    Box::into_raw(Box::new(Stamped { forks: FORKS.load(Ordering::Relaxed), value }))
}

/// A `Once` could itself be held across a fork. Threads that race here count each fork twice, which does no harm.
fn watch_for_forks() {
    #[cfg(unix)]
    {
        use std::sync::atomic::AtomicBool;

        static IS_WATCHING: AtomicBool = AtomicBool::new(false);
        extern "C" fn count_fork() {
            FORKS.fetch_add(1, Ordering::Relaxed);
        }
        // SAFETY: the handler does nothing that a forked child may not do.
        if !IS_WATCHING.load(Ordering::Acquire) && unsafe { libc::pthread_atfork(None, None, Some(count_fork)) } == 0 {
            IS_WATCHING.store(true, Ordering::Release);
        }
    }
}
