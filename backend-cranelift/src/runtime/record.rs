//! A memref in memory: its base, extent, offset and rank, then a size and a stride for each dimension.

use smallvec::{SmallVec, smallvec};

/// No dimension is larger, which leaves the arithmetic of checks room to spare.
pub(crate) const MAX_SIZE: i64 = 1 << 56;
pub(crate) const MAX_RANK: usize = 64;

/// Element `[i, j]` is `offset + i * strides[0] + j * strides[1]` elements after the base.
pub(crate) struct Record {
    pub(crate) base: usize,
    pub(crate) offset: i64,
    pub(crate) sizes: SmallVec<[i64; 4]>,
    pub(crate) strides: SmallVec<[i64; 4]>,
}

impl Record {
    pub(crate) const BASE: usize = 0;
    /// How many elements from the base on may be used. Zero for a host's view with gaps, which are not the call's.
    pub(crate) const EXTENT: usize = 1;
    pub(crate) const OFFSET: usize = 2;
    pub(crate) const RANK: usize = 3;

    /// The word that holds the size of a dimension, and so also the number of words for that rank.
    #[inline]
    pub(crate) const fn size(dimension: usize) -> usize {
        4 + 2 * dimension
    }

    pub(crate) const fn stride(dimension: usize) -> usize {
        Record::size(dimension) + 1
    }

    /// The words of a slice's record.
    #[inline(always)]
    pub(crate) fn of_slice<T>(slice: *mut [T]) -> [u64; Record::size(1)] {
        let length = slice.len() as u64;
        [slice.cast::<T>().expose_provenance() as u64, length, 0, 1, length, 1]
    }

    /// A dense array at `base`, whose size is known not to overflow.
    pub(crate) fn row_major(base: usize, sizes: &[i64]) -> Record {
        let mut strides: SmallVec<[i64; 4]> = smallvec![1; sizes.len()];
        for dimension in (1..sizes.len()).rev() {
            strides[dimension - 1] = strides[dimension] * sizes[dimension];
        }
        Record { base, offset: 0, sizes: sizes.into(), strides }
    }

    /// # Safety
    /// `words` points to a whole record.
    pub(crate) unsafe fn read(words: *const u64) -> Record {
        // SAFETY: the record has the words that its rank calls for.
        let word = |position| unsafe { words.add(position).read() } as i64;
        let dimensions = 0..word(Record::RANK) as usize;
        Record {
            base: word(Record::BASE) as usize,
            offset: word(Record::OFFSET),
            sizes: dimensions.clone().map(|dimension| word(Record::size(dimension))).collect(),
            strides: dimensions.map(|dimension| word(Record::stride(dimension))).collect(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.sizes.contains(&0)
    }

    /// The lowest and the highest position of an element, given that there is one and that no size is negative.
    pub(crate) fn span(&self) -> [i128; 2] {
        self.sizes.iter().zip(&self.strides).fold([self.offset.into(); 2], |[low, high], (&size, &stride)| {
            let distance = i128::from(size - 1) * i128::from(stride);
            [low.saturating_add(distance.min(0)), high.saturating_add(distance.max(0))]
        })
    }

    /// Whether no two indices name one element: each stride is longer than all the shorter ones can go together.
    pub(super) fn has_distinct_elements(&self) -> bool {
        let moving = self.strides.iter().zip(&self.sizes).filter(|(_, size)| **size > 1);
        let mut steps: SmallVec<[(u64, u64); 4]> =
            moving.map(|(stride, &size)| (stride.unsigned_abs(), size as u64)).collect();
        steps.sort_unstable();
        let reach = |reach: u64, &(stride, size): &(u64, u64)| {
            reach.checked_add(stride.checked_mul(size - 1)?).filter(|_| stride > reach)
        };
        steps.iter().try_fold(0, reach).is_some()
    }

    /// Whether the elements follow each other in row-major order.
    pub(super) fn is_row_major(&self) -> bool {
        let grow =
            |run: i64, (&size, &stride): (&i64, &i64)| (size == 1 || stride == run).then(|| run.wrapping_mul(size));
        self.sizes.iter().zip(&self.strides).rev().try_fold(1, grow).is_some()
    }

    pub(super) fn address(&self, position: i64, element_bytes: usize) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.base.wrapping_add((position as usize).wrapping_mul(element_bytes)))
    }
}
