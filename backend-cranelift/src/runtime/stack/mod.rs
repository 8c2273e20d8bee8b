//! How much stack is left, and a spare one for when that is too little or unknown.
//!
//! Nobody can tell where the stack of a coroutine ends. So what may need much of one moves to a spare stack, which its
//! thread keeps for the next time.

#[cfg_attr(all(windows, target_arch = "aarch64"), path = "no_spare.rs")]
mod spare;
mod system;

/// Left free for the helpers and host functions that the deepest function calls.
const RESERVE: usize = 48 << 10;

/// Runs `work` with at least `bytes` of stack, and tells it where that stack ends. `None` if there is no such stack.
pub(crate) fn with_room<R>(bytes: usize, work: impl FnOnce(usize) -> R) -> Option<R> {
    let here = pointer();
    let own = system::bounds().filter(|bounds| bounds.contains(&here));
    match own.map(|bounds| bounds.start).or_else(|| spare::end_below(here)) {
        Some(end) if here - end >= bytes => Some(work(end)),
        _ => spare::run(work),
    }
}

/// Runs `work`, and tells it the lowest stack pointer from which a function with a frame of this size may be called.
/// `None` if even the caller is below that.
pub(crate) fn with_limit<R>(frame_bytes: usize, work: impl FnOnce(usize) -> R) -> Option<R> {
    with_room(0, |end| {
        let limit = end.saturating_add(RESERVE).saturating_add(frame_bytes);
        (limit <= pointer()).then(|| work(limit))
    })?
}

#[inline(always)]
fn pointer() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}
