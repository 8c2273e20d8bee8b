//! `memref.copy` between views of any strides.

mod blocks;

use smallvec::{SmallVec, smallvec};
use tightloop_interfaces::Trap;

use super::Record;

impl Record {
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
}

/// The last one or two dimensions of a copy.
struct Plane {
    rank: usize,
    sizes: [i64; 2],
    /// Of the source and of the target, in bytes.
    strides: [[i64; 2]; 2],
    order: Order,
    copy_line: unsafe fn(*const u8, *mut u8, [i64; 2], i64),
}

#[derive(Clone, Copy)]
enum Order {
    Rows,
    /// Down the columns of a few rows at a time, which is how one of the two lies in memory.
    Columns,
    /// The same in square blocks of this side, since one is contiguous along its rows and the other down its columns.
    Blocks(i64, blocks::Transpose),
}

impl Plane {
    const ROWS: i64 = 64;
    const ELEMENTS_BETWEEN_POLLS: i64 = 1 << 16;

    /// The plane that ends with the dimension before `end`.
    fn of(records @ [from, to]: [&Record; 2], end: usize, bytes: usize) -> Option<Plane> {
        let (copy_line, transpose): (unsafe fn(_, _, _, _), blocks::Transpose) = match bytes {
            1 => (copy_line::<u8>, blocks::transpose::<16>),
            2 => (copy_line::<u16>, blocks::transpose::<8>),
            4 => (copy_line::<u32>, blocks::transpose::<4>),
            8 => (copy_line::<u64>, blocks::transpose::<2>),
            _ => return None,
        };
        let last_two = |all: &[i64], missing| [end.checked_sub(2).map_or(missing, |row| all[row]), all[end - 1]];
        let strides = records.map(|it| last_two(&it.strides, 0).map(|stride| stride.wrapping_mul(bytes as i64)));
        let mut plane =
            Plane { rank: end.min(2), sizes: last_two(&from.sizes, 1), strides, order: Order::Rows, copy_line };
        let lies_by_columns = |[down, across]: &[i64; 2]| (1..across.unsigned_abs()).contains(&down.unsigned_abs());
        let order_is_free = || {
            let [a, b] =
                records.map(|it| it.span().map(|at| at.saturating_mul(bytes as i128).saturating_add(it.base as i128)));
            (b[0].saturating_sub(a[1]) >= bytes as i128 || a[0].saturating_sub(b[1]) >= bytes as i128)
                && to.has_distinct_elements()
        };
        if strides.iter().any(lies_by_columns) && !from.is_empty() && order_is_free() {
            let is_contiguous = |side: usize, dimension: usize| strides[side][dimension] == bytes as i64;
            let is_transposed = (0..2).any(|side| is_contiguous(side, 0) && is_contiguous(1 - side, 1));
            plane.order =
                if is_transposed { Order::Blocks((blocks::BYTES / bytes) as i64, transpose) } else { Order::Columns };
        }
        Some(plane)
    }

    /// # Safety
    /// The pointers are to the first elements of this plane in the records that it was made of.
    unsafe fn copy(&self, from: *const u8, to: *mut u8, poll: impl Fn() -> Result<(), Trap>) -> Result<(), Trap> {
        let [rows, columns] = self.sizes;
        let elements = |at: [i64; 2]| {
            let [a, b] =
                self.strides.map(|it| at[0].wrapping_mul(it[0]).wrapping_add(at[1].wrapping_mul(it[1])) as isize);
            (from.wrapping_offset(a), to.wrapping_offset(b))
        };
        let line = |at: [i64; 2], along: usize, count: i64| {
            let (from, to) = elements(at);
            // SAFETY: the loops below stay within the sizes.
            unsafe { (self.copy_line)(from, to, self.strides.map(|it| it[along]), count) }
        };
        let most_rows = if let Order::Rows = self.order { 1 } else { Self::ROWS };
        for row in (0..rows).step_by(most_rows as usize) {
            for first in (0..columns).step_by(Self::ELEMENTS_BETWEEN_POLLS as usize) {
                poll()?;
                let (height, width) = (most_rows.min(rows - row), (columns - first).min(Self::ELEMENTS_BETWEEN_POLLS));
                match self.order {
                    Order::Rows => line([row, first], 1, width),
                    Order::Columns => (first..first + width).for_each(|column| line([row, column], 0, height)),
                    Order::Blocks(side, transpose) => {
                        let ((from, to), [tall, wide]) =
                            (elements([row, first]), [height, width].map(|it| it - it % side));
                        // SAFETY: these blocks lie within the sizes, and the strides are as `Order::Blocks` says.
                        unsafe { transpose(from, to, self.strides, [tall, wide]) };
                        (tall..height).for_each(|offset| line([row + offset, first], 1, width));
                        (wide..width).for_each(|offset| line([row, first + offset], 0, height));
                    }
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
    let (from, to, size) = (from.cast::<T>(), to.cast::<T>(), size_of::<T>() as i64);
    // Each use is compiled by itself, to vectors if its strides are constant.
    let copy = |strides: [i64; 2]| {
        for position in 0..count {
            let [a, b] = strides.map(|stride| position.wrapping_mul(stride) as isize);
            // SAFETY: the caller's promise.
            unsafe { to.wrapping_byte_offset(b).write_unaligned(from.wrapping_byte_offset(a).read_unaligned()) };
        }
    };
    match (strides[0] / size, strides[1] == size) {
        // SAFETY: the caller's promise.
        (0, true) => unsafe {
            let element = from.read_unaligned();
            (0..count as usize).for_each(|position| to.add(position).write_unaligned(element));
        },
        (-1, true) => copy([-size, size]),
        (2, true) => copy([2 * size, size]),
        _ => copy(strides),
    }
}
