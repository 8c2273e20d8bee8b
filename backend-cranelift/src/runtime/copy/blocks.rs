//! Transposes square blocks whose lines each fill a vector register.

use std::array::from_fn;

/// The size of a register that every supported processor has.
pub(super) const BYTES: usize = 16;

type Line = [u8; BYTES];

/// A [`transpose`] for one size of element.
pub(super) type Transpose = unsafe fn(*const u8, *mut u8, [[i64; 2]; 2], [i64; 2]);

/// Copies a matrix of `sizes`, which are multiples of the `N` elements that a line holds. The source and the target each
/// have two `strides`, in bytes.
///
/// # Safety
/// One of the two is contiguous in its first dimension, and the other in its second. All their elements may be read, and
/// those of the target written.
pub(super) unsafe fn transpose<const N: usize>(from: *const u8, to: *mut u8, strides: [[i64; 2]; 2], sizes: [i64; 2]) {
    let element = (BYTES / N) as i64;
    let is_read_down = strides[0][0] == element && strides[1][1] == element;
    let between_lines = if is_read_down { [strides[0][1], strides[1][0]] } else { [strides[0][0], strides[1][1]] };
    for column in (0..sizes[1]).step_by(N) {
        for row in (0..sizes[0]).step_by(N) {
            let place = |side: usize, line: usize| {
                let block = row.wrapping_mul(strides[side][0]).wrapping_add(column.wrapping_mul(strides[side][1]));
                block.wrapping_add(between_lines[side].wrapping_mul(line as i64)) as isize
            };
            // SAFETY: each line is `N` neighbouring elements of this block.
            let mut lines: [Line; N] =
                from_fn(|line| unsafe { from.wrapping_offset(place(0, line)).cast::<Line>().read() });
            // Each round rotates the bits of an element's row and column by one.
            for _ in 0..N.ilog2() {
                lines = from_fn(|line| interleave::<N>([lines[line / 2], lines[line / 2 + N / 2]], line % 2));
            }
            for (number, line) in lines.into_iter().enumerate() {
                // SAFETY: as above.
                unsafe { to.wrapping_offset(place(1, number)).cast::<Line>().write(line) };
            }
        }
    }
}

/// The elements of one `half` of two lines, in turns.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn interleave<const N: usize>(lines: [Line; 2], half: usize) -> Line {
    use std::arch::x86_64::*;
    // SAFETY: any 16 bytes are a vector, and every x86-64 processor has SSE2.
    unsafe {
        let [a, b] = std::mem::transmute::<[Line; 2], [__m128i; 2]>(lines);
        std::mem::transmute::<__m128i, Line>(match (N, half) {
            (2, 0) => _mm_unpacklo_epi64(a, b),
            (2, _) => _mm_unpackhi_epi64(a, b),
            (4, 0) => _mm_unpacklo_epi32(a, b),
            (4, _) => _mm_unpackhi_epi32(a, b),
            (8, 0) => _mm_unpacklo_epi16(a, b),
            (8, _) => _mm_unpackhi_epi16(a, b),
            (_, 0) => _mm_unpacklo_epi8(a, b),
            _ => _mm_unpackhi_epi8(a, b),
        })
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn interleave<const N: usize>(lines: [Line; 2], half: usize) -> Line {
    let size = BYTES / N;
    from_fn(|byte| lines[byte / size % 2][half * BYTES / 2 + byte / size / 2 * size + byte % size])
}
