//! What a program keeps from one call to the next, so that its temporaries and results take no page faults.

use std::ops::RangeInclusive;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use tightloop_interfaces::internal::{Elements, Recycler};

use super::chunk::NATURAL_ALIGNMENT;
use super::{Chunk, Heap};
use crate::runtime::memory;

/// The most chunks in one reserve.
pub(super) const MAX_CHUNKS: usize = 1024;
/// A chunk is freed when this many calls in a row have done without it.
const MAX_IDLE_CALLS: u32 = 16;
/// A smaller result is quicker to allocate and to clear than to keep.
pub(crate) const MIN_RECYCLED_BYTES: usize = 16 << 10;
/// As many calls at once find a reserve.
const MAX_HEAPS: usize = 64;
/// All programs of one backend together keep no more than the process's memory divided by this.
const SHARE_OF_MEMORY: usize = 8;

/// Chunks that hold the data of earlier calls.
#[derive(Default)]
pub(super) struct Reserve {
    /// Sorted by [`key`], each with the number of calls since its last use.
    chunks: Vec<(Chunk, u32)>,
    bytes: usize,
    /// How much of the backend's [`KeptBytes`] stands for this reserve.
    counted: usize,
}

fn key(chunk: &Chunk) -> (usize, usize) {
    (chunk.layout().align(), chunk.layout().size())
}

impl Reserve {
    /// The smallest chunk of this alignment that has one of these sizes.
    pub(super) fn take(&mut self, alignment: usize, bytes: RangeInclusive<usize>) -> Option<Chunk> {
        let position = self.chunks.partition_point(|(chunk, _)| key(chunk) < (alignment, *bytes.start()));
        let largest = (alignment, *bytes.end());
        self.chunks.get(position).filter(|(chunk, _)| key(chunk) <= largest)?;
        let (chunk, _) = self.chunks.remove(position);
        self.bytes -= chunk.layout().size();
        Some(chunk)
    }

    fn add(&mut self, chunk: Chunk) {
        if self.chunks.len() < MAX_CHUNKS {
            self.bytes += chunk.layout().size();
            self.chunks.insert(self.chunks.partition_point(|(other, _)| key(other) < key(&chunk)), (chunk, 0));
        }
    }

    /// Frees the largest chunks until no more than `bytes` are left.
    pub(super) fn shrink_to(&mut self, bytes: usize) {
        while self.bytes > bytes
            && let Some((chunk, _)) = self.chunks.pop()
        {
            self.bytes -= chunk.layout().size();
        }
    }

    /// Counts one more call that has done without these chunks, and frees those that have been idle for long.
    fn age(&mut self, is_counted: impl Fn(&Chunk) -> bool) {
        self.chunks.retain_mut(|(chunk, idle_calls)| {
            *idle_calls += u32::from(is_counted(chunk));
            *idle_calls < MAX_IDLE_CALLS
        });
        self.bytes = self.chunks.iter().map(|(chunk, _)| chunk.layout().size()).sum();
    }

    /// Takes in what a call has used.
    pub(super) fn restock(&mut self, used: impl Iterator<Item = Chunk>) {
        self.age(|_| true);
        used.for_each(|chunk| self.add(chunk));
    }
}

/// The bytes that all programs of one backend keep.
pub(crate) type KeptBytes = Arc<AtomicUsize>;

/// The heaps of a program that no call is using. There is no lock, so a real-time thread never waits for one, and a
/// forked child finds none held.
pub(crate) struct Heaps {
    slots: [AtomicPtr<Heap>; MAX_HEAPS],
    kept: KeptBytes,
    /// The most bytes in one reserve.
    limit: usize,
}

impl Heaps {
    pub(crate) fn new(kept: KeptBytes, limit: usize) -> Heaps {
        Heaps { slots: [const { AtomicPtr::new(ptr::null_mut()) }; _], kept, limit }
    }

    pub(in crate::runtime) fn take(&self) -> Box<Heap> {
        self.slots.iter().find_map(empty).unwrap_or_default()
    }

    /// Takes back the heap of a call that has ended.
    pub(in crate::runtime) fn put_back(&self, mut heap: Box<Heap>) {
        heap.end_call();
        self.store(heap);
    }

    /// The memory of a dropped result that wastes little as one of `bytes`.
    pub(super) fn take_result(&self, bytes: usize, element_bytes: usize) -> Option<Chunk> {
        if bytes < MIN_RECYCLED_BYTES {
            return None;
        }
        let mut heap = self.take();
        let chunk = heap.reserve.take(element_bytes, bytes..=bytes + bytes / 4);
        if chunk.is_none() {
            // A program without temporaries ends no call on this heap, and results of old sizes would stay for good.
            heap.reserve.age(|chunk| chunk.layout().align() < NATURAL_ALIGNMENT);
        }
        self.store(heap);
        chunk
    }

    fn store(&self, mut heap: Box<Heap>) {
        let others = self.kept.load(Ordering::Relaxed).saturating_sub(heap.reserve.counted);
        heap.reserve.shrink_to(self.limit.min((memory::usable() / SHARE_OF_MEMORY).saturating_sub(others)));
        let Reserve { bytes, counted, .. } = &mut heap.reserve;
        if bytes != counted {
            self.kept.fetch_add(bytes.wrapping_sub(std::mem::replace(counted, *bytes)), Ordering::Relaxed);
        }
        let heap = Box::into_raw(heap);
        let fill = |slot: &AtomicPtr<_>| {
            slot.compare_exchange(ptr::null_mut(), heap, Ordering::Release, Ordering::Relaxed).is_ok()
        };
        if !self.slots.iter().any(fill) {
            // SAFETY: no slot has taken it.
            self.forget(&*unsafe { Box::from_raw(heap) });
        }
    }

    fn forget(&self, heap: &Heap) {
        self.kept.fetch_sub(heap.reserve.counted, Ordering::Relaxed);
    }
}

impl Recycler for Heaps {
    fn recycle(&self, elements: Elements) {
        if let Some(chunk) = Chunk::from_elements(elements) {
            let mut heap = self.take();
            heap.reserve.add(chunk);
            self.store(heap);
        }
    }
}

fn empty(slot: &AtomicPtr<Heap>) -> Option<Box<Heap>> {
    ptr::NonNull::new(slot.load(Ordering::Relaxed))?;
    let heap = ptr::NonNull::new(slot.swap(ptr::null_mut(), Ordering::Acquire))?;
    // SAFETY: a slot owns its heap, and the swap has passed that on.
    Some(unsafe { Box::from_raw(heap.as_ptr()) })
}

impl Drop for Heaps {
    fn drop(&mut self) {
        self.slots.iter().filter_map(empty).for_each(|heap| self.forget(&heap));
    }
}
