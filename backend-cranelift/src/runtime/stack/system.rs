//! The bounds of the current thread's own stack, as each system gives them.

use std::ops::Range;

/// The addresses that the stack may grow over. `None` if the system does not say.
#[cfg(unix)]
pub(super) fn bounds() -> Option<Range<usize>> {
    thread_local!(static BOUNDS: Option<Range<usize>> = ask());
    BOUNDS.with(Clone::clone)
}

/// Asked each time, as the answer is that of the running fiber.
#[cfg(windows)]
pub(super) fn bounds() -> Option<Range<usize>> {
    /// The guard pages, and what Rust sets aside for reporting an overflow.
    const UNUSABLE_BYTES: usize = 32 << 10;
    let (mut low, mut high) = (0, 0);
    // SAFETY: this writes only the two numbers.
    unsafe { windows_sys::Win32::System::Threading::GetCurrentThreadStackLimits(&mut low, &mut high) };
    Some(low + UNUSABLE_BYTES..high)
}

#[cfg(target_vendor = "apple")]
fn ask() -> Option<Range<usize>> {
    // SAFETY: these only read what describes the current thread.
    let (top, size) = unsafe {
        let thread = libc::pthread_self();
        (libc::pthread_get_stackaddr_np(thread).addr(), libc::pthread_get_stacksize_np(thread))
    };
    Some(top.checked_sub(size)?..top)
}

#[cfg(any(target_os = "linux", target_os = "android"))]
fn ask() -> Option<Range<usize>> {
    let (mut attributes, mut start, mut size) = (std::mem::MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only once the first call has initialized them.
    let status = unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        let status = libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        status
    };
    let reported = (status == 0).then(|| start.addr()..start.addr() + size)?;
    let Some(top) = main::top_above(reported.end) else { return Some(reported) };
    // musl reports only what is mapped so far. glibc also knows of a mapping that is in the way.
    let floor = if cfg!(target_env = "musl") { 0 } else { reported.start };
    Some(top.saturating_sub(main::size()).max(floor)..reported.end)
}

#[cfg(all(unix, not(any(target_os = "linux", target_os = "android", target_vendor = "apple"))))]
fn ask() -> Option<Range<usize>> {
    None
}

/// The stack of Linux's main thread, which is mapped as it grows.
#[cfg(any(target_os = "linux", target_os = "android"))]
mod main {
    use crate::runtime::memory;

    /// The usual limit. The arguments and the environment, which are at the top, never take more.
    const USUAL_BYTES: usize = 8 << 20;
    const LARGEST_PAGE: usize = 64 << 10;
    /// A path and the pointer after it.
    const PATH_BYTES: usize = 4096 + 8;

    /// An address at or just above the top of the main stack, if that is the stack whose frames start at `end`.
    pub(super) fn top_above(end: usize) -> Option<usize> {
        // SAFETY: none of these has a precondition.
        let (is_first_thread, path) = unsafe {
            (libc::syscall(libc::SYS_gettid) == libc::getpid().into(), libc::getauxval(libc::AT_EXECFN) as usize)
        };
        // The program's path is the last thing on the main stack. The first thread of a forked child may have another.
        // glibc rounds `end` up to a page, which with a small environment takes it past the path.
        (is_first_thread && (path + LARGEST_PAGE).checked_sub(end)? <= USUAL_BYTES).then_some(path + PATH_BYTES)
    }

    /// How far it can be trusted to grow, whatever its limit allows.
    pub(super) fn size() -> usize {
        let affordable = match memory::soft_limit(libc::RLIMIT_AS as _) {
            // There is no telling how much of a limited address space the host has left.
            Some(_) => USUAL_BYTES,
            None => (memory::usable() / 8).clamp(USUAL_BYTES, 1 << 30),
        };
        memory::soft_limit(libc::RLIMIT_STACK as _).map_or(affordable, |limit| limit.min(affordable))
    }
}
