//! How much memory the process may really use.

use std::sync::atomic::{AtomicUsize, Ordering};

use tightloop_interfaces::internal::{ASSUMED_MEMORY, linux_memory};

/// The least of the physical memory, the limits of the process's control groups, and that of its address space.
pub(crate) fn usable() -> usize {
    /// Zero until the system has been asked.
    static KNOWN: AtomicUsize = AtomicUsize::new(0);
    if KNOWN.load(Ordering::Relaxed) == 0 {
        let machine = linux_memory().or_else(physical).unwrap_or(ASSUMED_MEMORY);
        KNOWN.store(machine.min(address_space().unwrap_or(usize::MAX)), Ordering::Relaxed);
    }
    KNOWN.load(Ordering::Relaxed)
}

#[cfg(unix)]
fn physical() -> Option<usize> {
    // SAFETY: this has no precondition.
    let ask = |name| usize::try_from(unsafe { libc::sysconf(name) }).ok();
    ask(libc::_SC_PHYS_PAGES)?.checked_mul(ask(libc::_SC_PAGESIZE)?)
}

#[cfg(unix)]
fn address_space() -> Option<usize> {
    soft_limit(libc::RLIMIT_AS as _)
}

/// `None` if the resource has no limit.
#[cfg(unix)]
pub(super) fn soft_limit(resource: i32) -> Option<usize> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: this writes only `limit`.
    let is_known = unsafe { libc::getrlimit(resource as _, &mut limit) } == 0;
    (is_known && limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as usize)
}

#[cfg(windows)]
fn physical() -> Option<usize> {
    use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

    let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: this writes only `status`, whose size it has been told.
    (unsafe { GlobalMemoryStatusEx(&mut status) } != 0).then_some(status.ullTotalPhys as usize)
}

#[cfg(windows)]
fn address_space() -> Option<usize> {
    None
}
