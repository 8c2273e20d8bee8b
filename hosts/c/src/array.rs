//! The one description of an argument or a result.

use std::borrow::Cow;
use std::ffi::c_void;
use std::ops::Range;

use tightloop::{DynArg, ElementType, Scalar};

use crate::error::{Outcome, tl_error};
use crate::pointers;

/// The type of an element. It is passed as a `uint32_t`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum tl_dtype {
    /// A byte that is 0 or 1.
    TL_BOOL = 1,
    TL_I8,
    TL_U8,
    TL_I16,
    TL_U16,
    TL_I32,
    TL_U32,
    TL_I64,
    TL_U64,
    TL_F16,
    TL_BF16,
    TL_F32,
    TL_F64,
}

/// Each with how it is held, and whether it is unsigned.
const DTYPES: [(tl_dtype, ElementType, bool); 13] = [
    (tl_dtype::TL_BOOL, ElementType::Bool, false),
    (tl_dtype::TL_I8, ElementType::I8, false),
    (tl_dtype::TL_U8, ElementType::I8, true),
    (tl_dtype::TL_I16, ElementType::I16, false),
    (tl_dtype::TL_U16, ElementType::I16, true),
    (tl_dtype::TL_I32, ElementType::I32, false),
    (tl_dtype::TL_U32, ElementType::I32, true),
    (tl_dtype::TL_I64, ElementType::I64, false),
    (tl_dtype::TL_U64, ElementType::I64, true),
    (tl_dtype::TL_F16, ElementType::F16, false),
    (tl_dtype::TL_BF16, ElementType::BF16, false),
    (tl_dtype::TL_F32, ElementType::F32, false),
    (tl_dtype::TL_F64, ElementType::F64, false),
];

const MAX_RANK: usize = 64;

pub(crate) fn check_rank(rank: usize) -> Outcome<usize> {
    let too_high = || tl_error::argument(format!("expected a rank of at most {MAX_RANK}, found {rank}"));
    (rank <= MAX_RANK).then_some(rank).ok_or_else(too_high)
}

/// C may pass any number for an enumeration, so none is taken as one.
pub(crate) fn element_of(dtype: u32) -> Outcome<(tl_dtype, ElementType, bool)> {
    let row = DTYPES.into_iter().find(|row| row.0 as u32 == dtype);
    row.ok_or_else(|| tl_error::argument(format!("expected a `tl_dtype`, found {dtype}")))
}

/// 0 for one that C has no name for.
pub(crate) fn dtype_of(element: ElementType, is_unsigned: bool) -> u32 {
    let mut rows = DTYPES.iter().filter(|row| row.1 == element);
    rows.clone().find(|row| row.2 == is_unsigned).or(rows.next()).map_or(0, |row| row.0 as u32)
}

/// An array in the caller's memory. A scalar is one of rank 0.
#[repr(C)]
pub struct tl_array {
    /// The element whose indices are all 0, aligned for its type. It may be null if there is none.
    pub data: *mut c_void,
    /// A `tl_dtype`.
    pub dtype: u32,
    /// The number of dimensions.
    pub rank: usize,
    /// The size of each dimension.
    pub shape: *const usize,
    /// The step of each dimension in elements, which may be 0 or negative; null for row-major without gaps.
    pub strides: *const isize,
    /// Whether a kernel may write it.
    pub is_writable: bool,
}

/// A [`tl_array`] that has been checked as far as it can be.
pub(crate) struct View<'a> {
    first: *mut u8,
    element: ElementType,
    shape: &'a [usize],
    strides: Cow<'a, [isize]>,
    is_writable: bool,
    /// Holds the elements of a copy.
    _owned: Vec<u64>,
}

impl<'a> View<'a> {
    /// # Safety
    /// `array` is true to its documentation.
    pub(crate) unsafe fn new(array: &'a tl_array) -> Outcome<Self> {
        // SAFETY: the caller's promise.
        let shape = unsafe { pointers::slice(array.shape, check_rank(array.rank)?, "shape")? };
        if array.data.is_null() && !shape.contains(&0) {
            return Err(tl_error::argument("expected a pointer in `data`, found null".into()));
        }
        let strides = match array.strides.is_null() {
            true => row_major(shape).into(),
            // SAFETY: the caller's promise.
            false => unsafe { pointers::slice(array.strides, array.rank, "strides")? }.into(),
        };
        let (first, element, is_writable) = (array.data.cast(), element_of(array.dtype)?.1, array.is_writable);
        Ok(View { first, element, shape, strides, is_writable, _owned: Vec::new() })
    }

    /// As a scalar if it can be one and the parameter `is_scalar`.
    pub(crate) fn argument(&self, is_scalar: bool) -> Outcome<DynArg<'_>> {
        if is_scalar && self.shape.is_empty() {
            let mut bytes = [0; 8];
            // SAFETY: an array of rank 0 has one element.
            unsafe { self.first.copy_to_nonoverlapping(bytes.as_mut_ptr(), self.element.bytes()) };
            return Ok(Scalar::from_bits(self.element, u64::from_le_bytes(bytes)).into());
        }
        // SAFETY: the caller of `new` vouches for the elements.
        Ok(unsafe { DynArg::from_raw_parts(self.element, self.first, self.shape, &self.strides, self.is_writable)? })
    }

    pub(crate) fn may_overlap(&self, other: &View<'_>) -> bool {
        self.addresses().zip(other.addresses()).is_some_and(|(a, b)| a.start < b.end && b.start < a.end)
    }

    /// The same array in memory of its own, with the same strides.
    pub(crate) fn copy(&self) -> Option<View<'a>> {
        let (addresses, bytes) = (self.addresses()?, self.element.bytes());
        let (mut owned, words) = (Vec::new(), addresses.len().div_ceil(8));
        owned.try_reserve_exact(words).ok()?;
        owned.resize(words, 0_u64);
        let first = owned.as_mut_ptr().cast::<u8>().wrapping_add(self.first.addr() - addresses.start);
        let mut index = vec![0; self.shape.len()];
        loop {
            let offset = index.iter().zip(&*self.strides).map(|(&at, stride)| at as isize * stride).sum::<isize>();
            let offset = offset * bytes as isize;
            // SAFETY: this is an element of the array, and the copy spans as many bytes.
            unsafe { first.offset(offset).copy_from_nonoverlapping(self.first.offset(offset), bytes) };
            let has_next = index.iter_mut().zip(self.shape).rev().any(|(at, &size)| {
                *at = (*at + 1) % size;
                *at != 0
            });
            if !has_next {
                return Some(View { first, strides: self.strides.clone(), is_writable: false, _owned: owned, ..*self });
            }
        }
    }

    /// From its lowest byte to past its highest. `None` if it has none, or if no array could be that large.
    fn addresses(&self) -> Option<Range<usize>> {
        let (first, bytes) = (self.first.addr(), self.element.bytes());
        self.shape.iter().zip(&*self.strides).try_fold(first..first.checked_add(bytes)?, |range, (&size, &stride)| {
            let distance =
                isize::try_from(size.checked_sub(1)?).ok()?.checked_mul(stride)?.checked_mul(bytes as isize)?;
            Some(range.start.checked_add_signed(distance.min(0))?..range.end.checked_add_signed(distance.max(0))?)
        })
    }
}

fn row_major(shape: &[usize]) -> Vec<isize> {
    let mut strides = vec![1_isize; shape.len()];
    for dimension in (1..shape.len()).rev() {
        strides[dimension - 1] = strides[dimension].saturating_mul(shape[dimension] as isize);
    }
    strides
}
