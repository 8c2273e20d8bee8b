//! A memref in memory: its base, extent, offset and rank, then a size and a stride for each dimension.

use smallvec::{SmallVec, smallvec};
use tightloop_interfaces::Trap;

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

    /// Copies the elements as if in row-major order. Strides of zero can make that take years, so it asks `poll`.
    ///
    /// # Safety
    /// Both have the same sizes and elements of `bytes`, and those of `to` may be written.
    pub(super) unsafe fn copy_to(
        &self,
        to: &Record,
        bytes: usize,
        is_boolean: bool,
        poll: impl Fn() -> Result<(), Trap>,
    ) -> Result<(), Trap> {
        // The inner dimensions in which both are contiguous move as one run.
        let (mut outer, mut run) = (self.sizes.len(), 1);
        while outer > 0 && (self.sizes[outer - 1] == 1 || [self.strides[outer - 1], to.strides[outer - 1]] == [run; 2])
        {
            outer -= 1;
            run = run.wrapping_mul(self.sizes[outer]);
        }
        // Elements that stand alone move a plane at a time instead, in loops that know their size.
        let by_planes = (run == 1 && outer > 0 && !is_boolean).then(|| Plane::of([self, to], outer, bytes)).flatten();
        outer -= by_planes.as_ref().map_or(0, |plane| plane.rank);
        let mut index: SmallVec<[i64; 4]> = smallvec![0; outer];
        let mut more = !self.is_empty();
        while more {
            poll()?;
            let [source, target] = [self, to].map(|record| {
                let steps = index.iter().zip(&record.strides).map(|(&index, &stride)| index.wrapping_mul(stride));
                record.address(steps.fold(record.offset, i64::wrapping_add), bytes)
            });
            match &by_planes {
                // SAFETY: these are the first elements of a plane of each memref.
                Some(plane) => unsafe { plane.copy(source, target, &poll) }?,
                // SAFETY: each run consists of elements of its memref. They may overlap.
                None => unsafe { target.copy_from(source, run as usize * bytes) },
            }
            if is_boolean {
                // A dangling source may hold any bytes, and the target may be the host's `bool`s.
                // SAFETY: these are the bytes that were just written.
                (0..run as usize * bytes).for_each(|at| unsafe { *target.add(at) &= 1 });
            }
            more = index.iter_mut().zip(&self.sizes).rev().any(|(index, &size)| {
                *index = if *index + 1 < size { *index + 1 } else { 0 };
                *index != 0
            });
        }
        Ok(())
    }

    pub(super) fn address(&self, position: i64, element_bytes: usize) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.base.wrapping_add((position as usize).wrapping_mul(element_bytes)))
    }
}

/// The last one or two dimensions of a copy.
struct Plane {
    rank: usize,
    sizes: [i64; 2],
    /// Of the source and of the target, in bytes.
    strides: [[i64; 2]; 2],
    /// Whether to go down the columns of a few rows at a time, which is how one of the two lies in memory.
    by_columns: bool,
    copy_line: unsafe fn(*const u8, *mut u8, [i64; 2], i64),
}

impl Plane {
    const ROWS: i64 = 32;
    const ELEMENTS_BETWEEN_POLLS: i64 = 1 << 16;

    /// The plane that ends with the dimension before `end`.
    fn of(records @ [from, to]: [&Record; 2], end: usize, bytes: usize) -> Option<Plane> {
        let copy_line = match bytes {
            1 => copy_line::<u8>,
            2 => copy_line::<u16>,
            4 => copy_line::<u32>,
            8 => copy_line::<u64>,
            _ => return None,
        };
        let last_two = |all: &[i64], missing| [end.checked_sub(2).map_or(missing, |row| all[row]), all[end - 1]];
        let strides = records.map(|it| last_two(&it.strides, 0).map(|stride| stride.wrapping_mul(bytes as i64)));
        let lies_by_columns = |[down, across]: &[i64; 2]| (1..across.unsigned_abs()).contains(&down.unsigned_abs());
        let order_is_free = || {
            let [a, b] =
                records.map(|it| it.span().map(|at| at.saturating_mul(bytes as i128).saturating_add(it.base as i128)));
            (b[0].saturating_sub(a[1]) >= bytes as i128 || a[0].saturating_sub(b[1]) >= bytes as i128)
                && to.has_distinct_elements()
        };
        let by_columns = strides.iter().any(lies_by_columns) && !from.is_empty() && order_is_free();
        Some(Plane { rank: end.min(2), sizes: last_two(&from.sizes, 1), strides, by_columns, copy_line })
    }

    /// # Safety
    /// The pointers are to the first elements of this plane in the records that it was made of.
    unsafe fn copy(&self, from: *const u8, to: *mut u8, poll: impl Fn() -> Result<(), Trap>) -> Result<(), Trap> {
        let [rows, columns] = self.sizes;
        let line = |at: [i64; 2], along: usize, count: i64| {
            let [a, b] =
                self.strides.map(|it| at[0].wrapping_mul(it[0]).wrapping_add(at[1].wrapping_mul(it[1])) as isize);
            // SAFETY: the loops below stay within the sizes.
            unsafe {
                (self.copy_line)(
                    from.wrapping_offset(a),
                    to.wrapping_offset(b),
                    self.strides.map(|it| it[along]),
                    count,
                )
            }
        };
        let height = if self.by_columns { Self::ROWS } else { 1 };
        for row in (0..rows).step_by(height as usize) {
            for first in (0..columns).step_by(Self::ELEMENTS_BETWEEN_POLLS as usize) {
                poll()?;
                let width = (columns - first).min(Self::ELEMENTS_BETWEEN_POLLS);
                if self.by_columns {
                    (first..first + width).for_each(|column| line([row, column], 0, height.min(rows - row)));
                } else {
                    line([row, first], 1, width);
                }
            }
        }
        Ok(())
    }
}

/// Copies `count` elements, at least one, which are `strides` bytes apart in the source and in the target.
///
/// # Safety
/// All of them may be read, and those of the target written.
unsafe fn copy_line<T: Copy>(from: *const u8, to: *mut u8, strides: [i64; 2], count: i64) {
    let at = |position: i64, side: usize| position.wrapping_mul(strides[side]) as isize;
    // SAFETY: the caller's promise.
    unsafe {
        if strides == [0, size_of::<T>() as i64] {
            let element = from.cast::<T>().read_unaligned();
            (0..count as usize).for_each(|position| to.cast::<T>().add(position).write_unaligned(element));
        } else {
            for position in 0..count {
                let element = from.wrapping_offset(at(position, 0)).cast::<T>().read_unaligned();
                to.wrapping_offset(at(position, 1)).cast::<T>().write_unaligned(element);
            }
        }
    }
}
