//! The spare stacks of a thread. It needs a second only while a host function has suspended the call on the first.

use std::cell::{RefCell, UnsafeCell};
use std::ops::Range;
use std::sync::Arc;

use corosensei::stack::{DefaultStack, Stack};

/// As much as a main thread usually has. Only the pages that are used take memory.
const BYTES: usize = 8 << 20;
/// More than the guard pages of any system.
const GUARD_BYTES: usize = 128 << 10;

/// A stack, which is in use while anything but its thread's list holds it. A suspended call may go on and end on
/// another thread.
struct Spare {
    usable: Range<usize>,
    stack: UnsafeCell<DefaultStack>,
}

// SAFETY: only the one call that runs on the stack touches the cell.
unsafe impl Sync for Spare {}

thread_local! {
    static SPARES: RefCell<Vec<Arc<Spare>>> = const { RefCell::new(Vec::new()) };
}

/// The end of the spare stack that `pointer` is in.
pub(super) fn end_below(pointer: usize) -> Option<usize> {
    let end = |spare: &Arc<Spare>| spare.usable.contains(&pointer).then_some(spare.usable.start);
    SPARES.try_with(|spares| spares.borrow().iter().find_map(end)).ok()?
}

/// Runs `work` on a spare stack, and tells it where that ends. `None` if the system has none to give.
pub(super) fn run<R>(work: impl FnOnce(usize) -> R) -> Option<R> {
    let spare = acquire()?;
    // SAFETY: the stack was free, and stays in use for as long as `spare` lives.
    let stack = unsafe { &mut *spare.stack.get() };
    Some(corosensei::on_stack(stack, || work(spare.usable.start)))
}

/// Not inlined, so that the address of one thread's list is not kept for use after a move to another.
#[inline(never)]
fn acquire() -> Option<Arc<Spare>> {
    let acquire = |spares: &mut Vec<Arc<Spare>>| {
        let free = spares.extract_if(.., |spare| Arc::get_mut(spare).is_some()).last();
        let spare = free.or_else(|| {
            let stack = DefaultStack::new(BYTES).ok()?;
            let usable = stack.limit().get() + GUARD_BYTES..stack.base().get();
            Some(Arc::new(Spare { usable, stack: stack.into() }))
        })?;
        spares.push(spare.clone());
        Some(spare)
    };
    SPARES.try_with(|spares| acquire(&mut spares.borrow_mut())).ok()?
}
