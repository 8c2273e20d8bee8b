//! The rows of a column that a mask has set. Going a word at a time takes about half the time of Arrow's filter.

use std::sync::{Arc, LazyLock};

use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray, downcast_primitive_array};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, BooleanBufferBuilder, Buffer, NullBuffer};
use tightloop::{Arg, Element, Kernel, Type};

use super::call::{JIT, words};
use crate::emit::interface::WORD;
use crate::emit::packer;
use crate::error::Result;

/// With fewer than one row in this many set, visiting those is quicker than a kernel's pass over all.
const SPARSE: usize = 8;

type Packer = LazyLock<Result<Kernel>>;

static PACK_32: Packer = LazyLock::new(|| Ok(JIT.compile(packer(Type::I32)?)?));
static PACK_64: Packer = LazyLock::new(|| Ok(JIT.compile(packer(Type::I64)?)?));

/// `None` unless the column is of a primitive type. `count` bits are set.
pub(super) fn compact(column: &dyn Array, mask: &BooleanBuffer, count: usize) -> Option<Result<ArrayRef>> {
    downcast_primitive_array!(column => Some(primitive(column, mask, count)), _ => None)
}

fn primitive<T: ArrowPrimitiveType>(
    column: &PrimitiveArray<T>,
    mask: &BooleanBuffer,
    count: usize,
) -> Result<ArrayRef> {
    let (all, is_for_kernel) = (column.values(), count >= WORD.max(mask.len() / SPARSE) && has_compressing_store());
    let kept = match (size_of::<T::Native>(), align_of::<T::Native>()) {
        (4, 4) if is_for_kernel => packed::<i32>(&PACK_32, all.inner(), mask, count)?.into(),
        (8, 8) if is_for_kernel => packed::<i64>(&PACK_64, all.inner(), mask, count)?.into(),
        _ => values(all, mask, count).into(),
    };
    let nulls = column.nulls().filter(|nulls| nulls.null_count() > 0);
    let nulls = nulls.map(|nulls| NullBuffer::new(bits(nulls.inner(), mask, count)));
    Ok(Arc::new(PrimitiveArray::<T>::new(kept, nulls).with_data_type(column.data_type().clone())))
}

fn has_compressing_store() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("avx512bw"),
        _ => false,
    }
}

fn packed<E: ArrowNativeType + Element>(
    packer: &Packer,
    all: &Buffer,
    mask: &BooleanBuffer,
    count: usize,
) -> Result<Buffer> {
    let (mut kept, (whole, rest)) = (vec![E::default(); count], all.typed_data::<E>().as_chunks::<WORD>());
    let (bitmap, last) = (words(mask).slice_with_length(0, whole.len() * WORD / 8), mask.bit_chunks().remainder_bits());
    let (first, after) = kept.split_at_mut(count - last.count_ones() as usize);
    let rows = Arg::from(whole.as_flattened()).shaped(&[whole.len(), WORD])?;
    packer.as_ref().map_err(Clone::clone)?.call((bitmap.typed_data::<i64>(), rows, first))?;
    after.iter_mut().zip(places(last)).for_each(|(kept, place)| *kept = rest[place]);
    Ok(Buffer::from_vec(kept))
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

fn bits(all: &BooleanBuffer, mask: &BooleanBuffer, count: usize) -> BooleanBuffer {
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
