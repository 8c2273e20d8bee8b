//! The state of one call from the host, and what all calls of a program have in common.

use std::mem::{MaybeUninit, offset_of};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tightloop_interfaces::internal::Elements;
use tightloop_interfaces::{ElementType, Trap};

use super::cancellation::{Cancellation, cancelled};
use super::floats::{FloatMode, FloatScope};
use super::heap::{Heap, Heaps, Quota};
use super::record::Record;

pub(crate) type Entry = unsafe extern "C" fn(*mut Context, *mut u64) -> u32;

/// What the calls of one program run with.
pub(crate) struct Environment {
    pub(crate) float_mode: FloatMode,
    /// The largest frame of the program.
    pub(crate) frame_bytes: usize,
    pub(crate) memory_limit: usize,
    /// What stops every call.
    pub(crate) cancellation: Option<Cancellation>,
    pub(crate) heaps: Arc<Heaps>,
    /// Those of threaded loops. Apart from the others, so that a call finds its large temporaries where it left them.
    pub(crate) worker_heaps: Heaps,
}

/// What a fault says about itself. Its status tells how much of this it has written.
pub(super) type Evidence = [MaybeUninit<i64>; Context::MAX_EVIDENCE];

/// The state of one call on one thread, which is in the program's float mode for as long as this lives. Making one
/// allocates nothing.
pub(crate) struct Context<'c> {
    /// Calls fault once the stack pointer is below this.
    stack_limit: usize,
    /// What stops this call alone.
    pub(super) switch: &'c AtomicBool,
    pub(super) environment: &'c Environment,
    pub(super) floats: FloatScope,
    pub(super) quota: Quota,
    /// Where `heap` comes from, and goes back to.
    pub(super) heaps: &'c Heaps,
    pub(super) heap: Option<Box<Heap>>,
    pub(super) trap: Option<Trap>,
    pub(super) evidence: Evidence,
}

impl Context<'static> {
    pub(crate) const MAX_EVIDENCE: usize = 31;
    pub(crate) const EVIDENCE: i64 = offset_of!(Context, evidence) as i64;
    pub(crate) const STACK_LIMIT: i64 = offset_of!(Context, stack_limit) as i64;
    pub(crate) const SWITCH: i64 = offset_of!(Context, switch) as i64;
}

impl<'c> Context<'c> {
    #[inline(always)]
    pub(crate) fn new(
        environment: &'c Environment,
        stack_limit: usize,
        switch: Option<&'c AtomicBool>,
        quota: Quota,
    ) -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Context {
            stack_limit,
            switch: switch.unwrap_or(&NEVER),
            environment,
            floats: FloatScope::enter(environment.float_mode),
            quota,
            heaps: &environment.heaps,
            heap: None,
            trap: None,
            evidence: [MaybeUninit::uninit(); _],
        }
    }

    /// The elements of a memref that the function has returned, which come to `bytes`. They are copied unless their
    /// memory can be given away.
    ///
    /// # Safety
    /// Each element of `record` is of type `element`, and may be read. What has been given away is still alive.
    pub(crate) unsafe fn export(
        &mut self,
        record: &Record,
        element: ElementType,
        bytes: usize,
    ) -> Result<Elements, Trap> {
        let chunk = match self.heap.as_mut().and_then(|heap| heap.detach(record, bytes, element.bytes())) {
            Some(chunk) => chunk,
            None => {
                let chunk = self.quota.result(self.heaps, bytes, element.bytes(), false)?;
                let dense = Record::row_major(chunk.aligned(1), &record.sizes);
                // SAFETY: the caller vouches for the source, and the chunk has room for all of it.
                unsafe { record.copy_to(&dense, element.bytes(), false, || self.poll())? };
                chunk
            }
        };
        Ok(chunk.into_elements(element, bytes / element.bytes()))
    }

    /// Fails if the call is to stop.
    pub(super) fn poll(&self) -> Result<(), Trap> {
        let shared = self.environment.cancellation.as_ref().map(Cancellation::flag);
        let is_on = |flag: &AtomicBool| flag.load(Ordering::Relaxed);
        if is_on(self.switch) || shared.is_some_and(is_on) { Err(cancelled()) } else { Ok(()) }
    }

    pub(super) fn heap(&mut self) -> (&mut Heap, &mut Quota) {
        (self.heap.get_or_insert_with(|| self.heaps.take()), &mut self.quota)
    }

    /// What a helper returns.
    pub(super) fn report(&mut self, outcome: Result<(), Trap>) -> u32 {
        self.trap = outcome.err();
        self.trap.is_some().into()
    }
}

impl Drop for Context<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(heap) = self.heap.take() {
            self.heaps.put_back(heap);
        }
    }
}
