//! Buffers of bytes, their made-up addresses and their lifetimes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use tightloop_ir::internal::scalar::Format;

use super::datum::Word;
use crate::{Trap, TrapKind};

/// Every buffer is aligned to this, with at least this much unused before it.
const PAGE: u64 = 4096;

/// All the memory of one call.
pub(super) struct Memory {
    /// The buffers that a pointer can reach. Being here also keeps an allocation alive until it is freed.
    reachable: BTreeMap<u64, Rc<Buffer>>,
    next_address: u64,
    in_use: Rc<Cell<usize>>,
    limit: usize,
    tracks_poison: bool,
}

/// Who ends the life of a buffer.
#[derive(Clone, Debug)]
pub(super) enum Owner {
    /// A `memref.dealloc`, or the end of the call.
    Heap,
    /// The function that made it, which clears this flag when it returns.
    Frame(Rc<Cell<bool>>),
    /// Nobody: it lasts while a value holds it.
    Values,
    /// The module.
    Global,
    /// The host. It does not count towards the limit.
    Host,
    /// The host, once the run has ended.
    Output,
}

#[derive(Debug)]
pub(super) struct Buffer {
    pub(super) address: u64,
    pub(super) length: usize,
    pub(super) is_constant: Cell<bool>,
    owner: Owner,
    /// `None` once freed.
    bytes: RefCell<Option<Bytes>>,
}

#[derive(Debug)]
struct Bytes {
    data: Vec<u8>,
    /// One for each byte, or none if poison is not tracked.
    defined: Vec<bool>,
    /// The count that `data` is charged to.
    account: Option<Rc<Cell<usize>>>,
}

impl Drop for Bytes {
    fn drop(&mut self) {
        if let Some(in_use) = &self.account {
            in_use.set(in_use.get() - self.data.len());
        }
    }
}

impl Memory {
    pub(super) fn new(limit: usize, tracks_poison: bool) -> Self {
        Self { reachable: BTreeMap::new(), next_address: PAGE << 8, in_use: Rc::default(), limit, tracks_poison }
    }

    /// A buffer of poison, whose bits are zero.
    pub(super) fn allocate(&mut self, length: usize, owner: Owner) -> Result<Rc<Buffer>, Trap> {
        let account = (!matches!(owner, Owner::Host)).then(|| self.in_use.clone());
        let room = if account.is_some() { self.limit - self.in_use.get() } else { usize::MAX };
        // Asking first turns a refusal into an error. `vec!` would abort, but it leaves untouched pages unmapped.
        if length > room || Vec::<u8>::new().try_reserve_exact(length).is_err() {
            let message =
                format!("cannot allocate {length} bytes, with {} of {} in use", self.in_use.get(), self.limit);
            return Err(Trap::new(TrapKind::OutOfMemory, message));
        }
        account.iter().for_each(|in_use| in_use.set(in_use.get() + length));
        let defined = vec![false; if self.tracks_poison { length } else { 0 }];
        let bytes = RefCell::new(Some(Bytes { data: vec![0; length], defined, account }));
        let buffer = Rc::new(Buffer { address: self.next_address, length, is_constant: false.into(), owner, bytes });
        self.next_address = self.next_address.wrapping_add((length as u64).next_multiple_of(PAGE) + PAGE);
        if matches!(buffer.owner, Owner::Heap) {
            self.expose(&buffer);
        }
        Ok(buffer)
    }

    pub(super) fn free(&mut self, buffer: &Buffer) -> Result<(), Trap> {
        if matches!(buffer.owner, Owner::Frame(_) | Owner::Global | Owner::Host | Owner::Output) {
            return Err(Trap::new(
                TrapKind::InvalidMemory,
                "this memory is not from 'memref.alloc', so it cannot be freed",
            ));
        }
        self.forget(buffer.address);
        buffer.bytes.take().map(drop).ok_or_else(|| Trap::new(TrapKind::InvalidMemory, "memory is freed twice"))
    }

    /// Lets pointers reach `buffer`.
    pub(super) fn expose(&mut self, buffer: &Rc<Buffer>) {
        self.reachable.insert(buffer.address, buffer.clone());
    }

    pub(super) fn forget(&mut self, address: u64) {
        self.reachable.remove(&address);
    }

    /// The buffer that `address` points into or past, and how far.
    pub(super) fn resolve(&self, address: u64) -> Result<(Rc<Buffer>, usize), Trap> {
        let (start, buffer) = self.reachable.range(..=address).next_back().ok_or_else(|| {
            Trap::new(TrapKind::InvalidMemory, format!("the pointer {address:#x} points into no allocation"))
        })?;
        Ok((buffer.clone(), (address - start) as usize))
    }
}

impl Buffer {
    pub(super) fn is_the_hosts(&self) -> bool {
        matches!(self.owner, Owner::Host)
    }

    pub(super) fn is_in_frame(&self, frame: &Rc<Cell<bool>>) -> bool {
        matches!(&self.owner, Owner::Frame(own) if Rc::ptr_eq(own, frame))
    }

    pub(super) fn load(&self, at: usize, format: Format) -> Result<Word, Trap> {
        let (range, bytes) = (self.range(at, format.bytes())?, self.bytes.borrow());
        let bytes = bytes.as_ref().ok_or_else(freed)?;
        let mut bits = [0; 8];
        bits[..range.len()].copy_from_slice(&bytes.data[range.clone()]);
        let poison = bytes.defined.get(range).is_some_and(|defined| defined.contains(&false));
        Ok(Word { bits: format.wrap(u64::from_le_bytes(bits)), poison })
    }

    pub(super) fn store(&self, at: usize, format: Format, word: Word) -> Result<(), Trap> {
        if self.is_constant.get() {
            return Err(Trap::new(TrapKind::InvalidMemory, "a constant or a shared argument is written"));
        }
        let (range, mut bytes) = (self.range(at, format.bytes())?, self.bytes.borrow_mut());
        let bytes = bytes.as_mut().ok_or_else(freed)?;
        bytes.data[range.clone()].copy_from_slice(&word.bits.to_le_bytes()[..range.len()]);
        if let Some(defined) = bytes.defined.get_mut(range) {
            defined.fill(!word.poison);
        }
        Ok(())
    }

    /// The `length` bytes from `at` on, if they may be touched.
    pub(super) fn range(&self, at: usize, length: usize) -> Result<Range<usize>, Trap> {
        if matches!(&self.owner, Owner::Frame(is_running) if !is_running.get()) {
            return Err(Trap::new(TrapKind::InvalidMemory, "stack memory is used after its function returned"));
        }
        match at.checked_add(length) {
            Some(end) if end <= self.length => Ok(at..end),
            _ => {
                let message = format!("{length} bytes at offset {} leave a buffer of {}", at as isize, self.length);
                Err(Trap::new(TrapKind::OutOfBounds, message))
            }
        }
    }
}

fn freed() -> Trap {
    Trap::new(TrapKind::InvalidMemory, "memory is used after it was freed")
}
