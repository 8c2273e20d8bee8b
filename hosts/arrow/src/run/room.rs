//! Memory for a kernel to fill. Zeroing it would take a third of a simple kernel's time, so each thread keeps a little of
//! what has been dropped.

use std::cell::RefCell;
use std::mem::take;
use std::ops::RangeInclusive;

use arrow_buffer::{Buffer, MutableBuffer};
use bytes::Bytes;

const KEPT_SIZES: RangeInclusive<usize> = 4 << 10..=256 << 10;
const KEPT_BLOCKS: usize = 8;

thread_local! {
    /// The last was dropped last.
    static SPARE: RefCell<Vec<MutableBuffer>> = const { RefCell::new(Vec::new()) };
}

/// It starts at a cache line. A sum that straddled two would have to wait for each of its stores.
pub(super) struct Room(MutableBuffer);

impl Room {
    /// With any contents.
    pub(super) fn new(bytes: usize) -> Self {
        let reuse = |spare: &RefCell<Vec<MutableBuffer>>| {
            let mut spare = spare.borrow_mut();
            spare.iter().rposition(|block| block.len() == bytes).map(|position| spare.remove(position))
        };
        Self(SPARE.try_with(reuse).ok().flatten().unwrap_or_else(|| MutableBuffer::from_len_zeroed(bytes)))
    }

    /// Up to a quarter more, so that batches of which about as many rows pass can use each other's.
    pub(super) fn at_least(bytes: usize) -> Self {
        let step = if KEPT_SIZES.contains(&bytes) { bytes.next_power_of_two() / 8 } else { 1 };
        Self::new(bytes.next_multiple_of(step))
    }

    pub(super) fn filled(words: usize, word: i64) -> Self {
        let mut room = Self::new(words * size_of::<i64>());
        room.0.typed_data_mut().fill(word);
        room
    }
}

impl AsRef<[u8]> for Room {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl AsMut<[u8]> for Room {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl From<Room> for Buffer {
    fn from(mut room: Room) -> Self {
        if KEPT_SIZES.contains(&room.0.len()) { Bytes::from_owner(room).into() } else { take(&mut room.0).into() }
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        if !KEPT_SIZES.contains(&self.0.len()) {
            return;
        }
        let keep = |spare: &RefCell<Vec<MutableBuffer>>| {
            let mut spare = spare.borrow_mut();
            if spare.len() == KEPT_BLOCKS {
                spare.remove(0);
            }
            spare.push(take(&mut self.0));
        };
        // A thread that is ending keeps nothing.
        _ = SPARE.try_with(keep);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BYTES: usize = 1 << 16;

    #[test]
    fn a_block_is_not_reused_while_a_slice_of_it_lives() {
        let slice = Buffer::from(Room::filled(BYTES / 8, 7)).slice(8);
        let other = Buffer::from(Room::filled(BYTES / 8, 9));
        assert!(slice.typed_data::<i64>().iter().all(|&word| word == 7));
        drop((other, slice));
        assert_eq!(Room::new(BYTES).0.typed_data::<i64>()[0], 7);
    }

    #[test]
    fn few_blocks_are_kept_and_none_that_is_large() {
        drop(Vec::from_iter((0..3 * KEPT_BLOCKS).map(|_| Room::new(BYTES))));
        drop(Room::new(1 << 20));
        assert_eq!(SPARE.with_borrow(|spare| spare.iter().map(|it| it.len()).sum::<usize>()), KEPT_BLOCKS * BYTES);
    }
}
