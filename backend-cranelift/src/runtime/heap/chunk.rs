//! One allocation from the system.

use std::alloc::{self, Layout};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use tightloop_interfaces::ElementType;
use tightloop_interfaces::internal::Elements;

/// What the system's allocator gives by itself. Asking for no more lets it hand out fresh pages without touching them.
pub(super) const NATURAL_ALIGNMENT: usize = 16;

/// Bytes that compiled code may use for as long as this lives. They start as zeros, so they never hold anything that
/// was not written to this chunk.
pub(crate) struct Chunk {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: a chunk owns its bytes, and gives out nothing but their address.
unsafe impl Send for Chunk {}
// SAFETY: as above.
unsafe impl Sync for Chunk {}

impl Chunk {
    pub(crate) fn new(bytes: usize) -> Option<Chunk> {
        Chunk::allocate(bytes, NATURAL_ALIGNMENT)
    }

    pub(super) fn allocate(bytes: usize, alignment: usize) -> Option<Chunk> {
        let layout = Layout::from_size_align(bytes.max(alignment), alignment).ok()?;
        // SAFETY: the layout is not empty.
        let start = unsafe { alloc::alloc_zeroed(layout) };
        let chunk = Chunk { start: NonNull::new(start)?, layout };
        #[cfg(target_os = "linux")]
        chunk.ask_for_huge_pages();
        Some(chunk)
    }

    /// The size of a chunk that has `bytes` from an aligned address on.
    pub(crate) fn room_for(bytes: usize, alignment: usize) -> usize {
        bytes.max(1).saturating_add(alignment.saturating_sub(NATURAL_ALIGNMENT))
    }

    pub(super) fn layout(&self) -> Layout {
        self.layout
    }

    pub(crate) fn aligned(&self, alignment: usize) -> usize {
        self.start.as_ptr().expose_provenance().next_multiple_of(alignment)
    }

    /// The bytes from the aligned address on.
    pub(crate) fn bytes_mut(&mut self, alignment: usize) -> &mut [u8] {
        let padding = self.aligned(alignment) - self.start.addr().get();
        // SAFETY: the chunk owns this many initialized bytes, and is borrowed mutably.
        let all = unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.layout.size()) };
        &mut all[padding..]
    }

    /// Whether the chunk can become a vector of elements of this size.
    pub(super) fn is_like_vec(&self, element_bytes: usize) -> bool {
        self.layout.align() == element_bytes && self.layout.size().is_multiple_of(element_bytes)
    }

    /// The first `count` elements, in a vector that owns the chunk's memory.
    pub(crate) fn into_elements(self, element: ElementType, count: usize) -> Elements {
        assert!(self.is_like_vec(element.bytes()) && count * element.bytes() <= self.layout.size());
        let capacity = self.layout.size() / element.bytes();
        let start = ManuallyDrop::new(self).start.as_ptr();
        // SAFETY: the memory is the global allocator's, and has the layout of such a vector. All its bytes are
        // initialized, and any bits are a number.
        unsafe {
            match element.bytes() {
                _ if element == ElementType::Bool => {
                    // A dangling memref may have put any byte there.
                    std::slice::from_raw_parts_mut(start, count).iter_mut().for_each(|byte| *byte &= 1);
                    Elements::Bool(Vec::from_raw_parts(start.cast(), count, capacity))
                }
                1 => Elements::Bits8(Vec::from_raw_parts(start, count, capacity)),
                2 => Elements::Bits16(Vec::from_raw_parts(start.cast(), count, capacity)),
                4 => Elements::Bits32(Vec::from_raw_parts(start.cast(), count, capacity)),
                _ => Elements::Bits64(Vec::from_raw_parts(start.cast(), count, capacity)),
            }
        }
    }

    /// The opposite of [`Chunk::into_elements`]. `None` if the vector has no memory.
    pub(super) fn from_elements(elements: Elements) -> Option<Chunk> {
        fn of<T>(vec: Vec<T>) -> Option<Chunk> {
            let layout = Layout::array::<T>(vec.capacity()).ok().filter(|layout| layout.size() > 0)?;
            Some(Chunk { start: NonNull::new(ManuallyDrop::new(vec).as_mut_ptr().cast())?, layout })
        }
        match elements {
            Elements::Bool(vec) => of(vec),
            Elements::Bits8(vec) => of(vec),
            Elements::Bits16(vec) => of(vec),
            Elements::Bits32(vec) => of(vec),
            Elements::Bits64(vec) => of(vec),
        }
    }

    /// Makes zeros of this many bytes from the aligned address on.
    pub(super) fn clear(&mut self, bytes: usize, alignment: usize) {
        let padding = self.aligned(alignment) - self.start.addr().get();
        assert!(padding + bytes <= self.layout.size());
        // SAFETY: these bytes are the chunk's, and no Rust reference points into it.
        unsafe { self.start.add(padding).write_bytes(0, bytes) };
    }

    /// Fresh memory then takes one page fault for 2 MiB instead of 512. It is only advice, so it may well be refused.
    #[cfg(target_os = "linux")]
    fn ask_for_huge_pages(&self) {
        const HUGE_PAGE: usize = 2 << 20;
        if self.layout.size() >= 2 * HUGE_PAGE {
            let padding = self.start.align_offset(HUGE_PAGE);
            let length = (self.layout.size() - padding) / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: these pages are the chunk's, and the advice changes nothing in them.
            unsafe { libc::madvise(self.start.as_ptr().add(padding).cast(), length, libc::MADV_HUGEPAGE) };
        }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: this is what `allocate` allocated.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}
