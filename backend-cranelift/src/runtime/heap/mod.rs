//! The memory that a call allocates. None of it goes back to the system before the call ends.
//!
//! What the program frees waits for a later allocation of about its size. So a dangling memref always points into the
//! call's own memory, which holds nothing but numbers, and yet a loop that allocates and frees does not grow.

mod chunk;
mod reserve;

use std::collections::BTreeMap;

use tightloop_interfaces::{Trap, TrapKind};

use super::Record;
use chunk::NATURAL_ALIGNMENT;
use reserve::Reserve;

pub(crate) use chunk::Chunk;
pub(crate) use reserve::{Heaps, KeptBytes, MIN_RECYCLED_BYTES};

/// A cache line, and the widest vector.
pub(crate) const ALIGNMENT: usize = 64;

/// A kept chunk serves no temporary that is more than this many times smaller.
const MAX_OVERSIZE: usize = 4;

/// What one op allocates.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub(crate) element_bytes: usize,
    /// A power of two. `None` makes the memory that of a `Vec`, which the host can be given as it is.
    pub(crate) alignment: Option<usize>,
    /// If false, the memory may instead hold what the program has left there, in this call or an earlier one.
    pub(crate) needs_zeros: bool,
}

/// The bytes that a call holds, and may hold.
pub(crate) struct Quota {
    held: usize,
    limit: usize,
}

/// A chunk that a call has taken. It counts as `bytes`, which may be less than its size, so that what a call may do
/// never depends on what earlier ones have left.
struct Lease {
    chunk: Chunk,
    bytes: usize,
}

#[derive(Default)]
pub(super) struct Heap {
    /// What `memref.dealloc` may free, by its base.
    live: hashbrown::HashMap<usize, Lease>,
    /// What lives until a function returns, with the address of that function's frame. The innermost is last.
    in_frames: Vec<(usize, Lease)>,
    /// By the alignment of the chunk, and then by the bytes of the lease.
    free: BTreeMap<(usize, usize), Vec<Lease>>,
    /// What earlier calls have left, and this one has not taken.
    reserve: Reserve,
    /// The carried values of the chunks of a threaded loop.
    pub(super) partials: Vec<u64>,
}

impl Quota {
    #[inline]
    pub(crate) fn new(limit: usize) -> Quota {
        Quota { held: 0, limit }
    }

    /// Memory for a result of the call, which is never the program's to free. It may be that of an earlier result, which
    /// `heaps` have taken back.
    pub(crate) fn result(
        &mut self,
        heaps: &Heaps,
        bytes: usize,
        element_bytes: usize,
        needs_zeros: bool,
    ) -> Result<Chunk, Trap> {
        self.check(bytes, bytes)?;
        self.held += bytes;
        let Some(mut chunk) = heaps.take_result(bytes, element_bytes) else {
            return Chunk::allocate(bytes, element_bytes).ok_or_else(|| refused(bytes));
        };
        if needs_zeros {
            chunk.clear(bytes, element_bytes);
        }
        Ok(chunk)
    }

    pub(super) fn left(&self) -> usize {
        self.limit - self.held
    }

    fn check(&self, bytes: usize, room: usize) -> Result<(), Trap> {
        if room <= self.left() {
            return Ok(());
        }
        let message = format!("allocating {bytes} bytes would pass the memory limit of {} bytes", self.limit);
        Err(Trap::new(TrapKind::OutOfMemory, message))
    }
}

fn refused(bytes: usize) -> Trap {
    Trap::new(TrapKind::OutOfMemory, format!("cannot allocate {bytes} bytes"))
}

impl Heap {
    /// The address of `bytes` that live until their `frame` is released, or else until they are freed.
    pub(super) fn allocate(
        &mut self,
        bytes: usize,
        request: &Request,
        frame: Option<usize>,
        quota: &mut Quota,
    ) -> Result<usize, Trap> {
        let (lease, base) = self.take(bytes, request, quota)?;
        match frame {
            Some(frame) => self.in_frames.push((frame, lease)),
            None => _ = self.live.insert(base, lease),
        }
        Ok(base)
    }

    /// `None` if nothing that can be freed starts at `base`.
    pub(super) fn free(&mut self, base: usize) -> Option<()> {
        self.live.remove(&base).map(|lease| self.recycle(lease))
    }

    pub(super) fn release(&mut self, frame: usize) {
        while let Some((_, lease)) = self.in_frames.pop_if(|(owner, _)| *owner == frame) {
            self.recycle(lease);
        }
    }

    /// Frees what starts at `base` before its frame is released.
    pub(super) fn release_early(&mut self, base: usize, alignment: usize) {
        if let Some(position) = self.in_frames.iter().rposition(|(_, lease)| lease.chunk.aligned(alignment) == base) {
            let (_, lease) = self.in_frames.remove(position);
            self.recycle(lease);
        }
    }

    /// The bytes that this call has freed and not used again.
    pub(super) fn idle_bytes(&self) -> usize {
        self.free.values().flatten().map(|lease| lease.bytes).sum()
    }

    /// Gives a lease, and the address of the `bytes` in it.
    fn take(&mut self, bytes: usize, request: &Request, quota: &mut Quota) -> Result<(Lease, usize), Trap> {
        let (class, alignment) = match request.alignment {
            Some(alignment) => (NATURAL_ALIGNMENT, alignment),
            None => (request.element_bytes, request.element_bytes),
        };
        let room = Chunk::room_for(bytes, alignment);
        let (mut lease, is_fresh) = match self.reuse(class, room, quota) {
            Some(lease) => (lease, false),
            None => {
                quota.check(bytes, room)?;
                // With four sizes to each doubling, ever larger requests hold only a few times the largest.
                let step = (1 << room.ilog2().saturating_sub(2)).max(class);
                let rounded = room.checked_next_multiple_of(step).filter(|&rounded| rounded <= quota.left() / 2);
                let size = rounded.unwrap_or(room);
                quota.held += size;
                let kept = self.reserve.take(class, size..=size.saturating_mul(MAX_OVERSIZE));
                let is_fresh = kept.is_none();
                let chunk = kept.or_else(|| {
                    self.reserve.shrink_to(quota.left());
                    Chunk::allocate(size, class)
                });
                (Lease { chunk: chunk.ok_or_else(|| refused(bytes))?, bytes: size }, is_fresh)
            }
        };
        let base = lease.chunk.aligned(alignment);
        if request.needs_zeros && !is_fresh {
            lease.chunk.clear(bytes, alignment);
        }
        Ok((lease, base))
    }

    /// What this call has freed. Near the limit any that is large enough will do; otherwise large ones are left for
    /// large requests.
    fn reuse(&mut self, class: usize, room: usize, quota: &Quota) -> Option<Lease> {
        let largest = if room <= quota.left() { room.saturating_mul(2).max(class) } else { usize::MAX };
        self.free.range_mut((class, room)..=(class, largest)).find_map(|(_, leases)| leases.pop())
    }

    fn recycle(&mut self, lease: Lease) {
        self.free.entry((lease.chunk.layout().align(), lease.bytes)).or_default().push(lease);
    }

    /// Takes the memory of `record` out of the heap, if that is a dense array which fills most of a `Vec`.
    pub(super) fn detach(&mut self, record: &Record, bytes: usize, element_bytes: usize) -> Option<Chunk> {
        let chunk = &self.live.get(&record.base)?.chunk;
        let fits = chunk.is_like_vec(element_bytes) && bytes >= chunk.layout().size() / 2;
        (fits && record.offset == 0 && record.is_row_major())
            .then(|| self.live.remove(&record.base))?
            .map(|it| it.chunk)
    }

    /// Moves all that the call held to the reserve.
    fn end_call(&mut self) {
        let in_use = self.live.drain().map(|entry| entry.1).chain(self.in_frames.drain(..).map(|entry| entry.1));
        let leases = in_use.chain(std::mem::take(&mut self.free).into_values().flatten());
        self.reserve.restock(leases.map(|lease| lease.chunk));
        self.live.shrink_to(reserve::MAX_CHUNKS);
        self.in_frames.shrink_to(reserve::MAX_CHUNKS);
    }
}
