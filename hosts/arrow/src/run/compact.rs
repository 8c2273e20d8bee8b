//! The rows of a column that a mask has set. Going a word at a time takes about half the time of Arrow's filter.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray, downcast_primitive_array};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer};

use crate::emit::interface::WORD;

/// `None` unless the column is of a primitive type. `count` bits are set.
pub(super) fn compact(column: &dyn Array, mask: &BooleanBuffer, count: usize) -> Option<ArrayRef> {
    downcast_primitive_array!(column => Some(primitive(column, mask, count)), _ => None)
}

fn primitive<T: ArrowPrimitiveType>(column: &PrimitiveArray<T>, mask: &BooleanBuffer, count: usize) -> ArrayRef {
    let nulls = column.nulls().filter(|nulls| nulls.null_count() > 0);
    let nulls = nulls.map(|nulls| NullBuffer::new(bits(nulls.inner(), mask, count)));
    let kept = PrimitiveArray::<T>::new(values(column.values(), mask, count).into(), nulls);
    Arc::new(kept.with_data_type(column.data_type().clone()))
}

fn values<T: Copy>(all: &[T], mask: &BooleanBuffer, count: usize) -> Vec<T> {
    let (mut kept, (whole, rest), words) = (Vec::with_capacity(count), all.as_chunks(), mask.bit_chunks());
    for (rows, word) in std::iter::zip::<&[[T; WORD]], _>(whole, words.iter()) {
        match word {
            u64::MAX => kept.extend_from_slice(rows),
            _ => kept.extend(places(word).map(|place| rows[place])),
        }
    }
    kept.extend(places(words.remainder_bits()).map(|place| rest[place]));
    kept
}

pub(super) fn bits(all: &BooleanBuffer, mask: &BooleanBuffer, count: usize) -> BooleanBuffer {
    let mut kept = BooleanBufferBuilder::new(count);
    for (bits, word) in all.bit_chunks().iter_padded().zip(mask.bit_chunks().iter_padded()) {
        // Nulls are usually few, so only they are visited.
        let clear = |packed: u64, place: usize| packed & !(1 << (word & !(u64::MAX << place)).count_ones());
        let packed = places(word & !bits).fold(u64::MAX, clear);
        kept.append_packed_range(0..word.count_ones() as usize, &packed.to_le_bytes());
    }
    kept.finish()
}

/// The set bits of `word`. Their number is known at the start, so that a `Vec` makes room for them once.
fn places(mut word: u64) -> impl Iterator<Item = usize> {
    (0..word.count_ones()).map(move |_| {
        let place = word.trailing_zeros() as usize % WORD;
        word &= word - 1;
        place
    })
}
