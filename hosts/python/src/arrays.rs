//! NumPy's arrays as a kernel takes them.

use std::ffi::c_int;
use std::ops::Range;
use std::ptr;

use numpy::npyffi::{NPY_ARRAY_FORCECAST, NPY_ARRAY_IN_ARRAY, NPY_ARRAY_WRITEABLE, NPY_TYPES, PyArrayObject_fields};
use numpy::{PY_ARRAY_API, PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyType;
use smallvec::SmallVec;
use tightloop::formula::DType;
use tightloop::{DynArg, ElementType, Scalar};

use crate::errors;

/// Each type with NumPy's kind, size and number for it.
const DTYPES: [(DType, u8, usize, NPY_TYPES); 12] = [
    (DType::Float64, b'f', 8, NPY_TYPES::NPY_DOUBLE),
    (DType::Float32, b'f', 4, NPY_TYPES::NPY_FLOAT),
    (DType::Float16, b'f', 2, NPY_TYPES::NPY_HALF),
    (DType::Int64, b'i', 8, if LONG_BYTES == 8 { NPY_TYPES::NPY_LONG } else { NPY_TYPES::NPY_LONGLONG }),
    (DType::Int32, b'i', 4, NPY_TYPES::NPY_INT),
    (DType::Int16, b'i', 2, NPY_TYPES::NPY_SHORT),
    (DType::Int8, b'i', 1, NPY_TYPES::NPY_BYTE),
    (DType::UInt64, b'u', 8, if LONG_BYTES == 8 { NPY_TYPES::NPY_ULONG } else { NPY_TYPES::NPY_ULONGLONG }),
    (DType::UInt32, b'u', 4, NPY_TYPES::NPY_UINT),
    (DType::UInt16, b'u', 2, NPY_TYPES::NPY_USHORT),
    (DType::UInt8, b'u', 1, NPY_TYPES::NPY_UBYTE),
    (DType::Bool, b'b', 1, NPY_TYPES::NPY_BOOL),
];
const LONG_BYTES: usize = size_of::<std::ffi::c_long>();

/// `None` for any that formulas do not compute with. A package's own type may claim a kind, but has a higher number.
pub(crate) fn dtype_of(descriptor: &Bound<'_, PyArrayDescr>) -> Option<DType> {
    let key = (descriptor.kind(), descriptor.itemsize());
    let is_builtin = descriptor.num() <= NPY_TYPES::NPY_HALF as c_int;
    DTYPES.iter().find(|row| (row.1, row.2) == key && is_builtin).map(|row| row.0)
}

pub(crate) fn descriptor(py: Python<'_>, dtype: DType) -> PyResult<Bound<'_, PyArrayDescr>> {
    let number = DTYPES.iter().find(|row| row.0 == dtype).expect("each type has a row").3;
    // SAFETY: this gives a new reference to a descriptor, or null with an exception.
    unsafe {
        let descriptor = PY_ARRAY_API.PyArray_DescrFromType(py, number as c_int);
        Ok(Bound::from_owned_ptr_or_err(py, descriptor.cast())?.cast_into_unchecked())
    }
}

/// An array as it was when this was made. Another thread may change its shape, but the reference keeps its memory.
pub(crate) struct View<'py> {
    pub(crate) array: Bound<'py, PyUntypedArray>,
    element: ElementType,
    first: *mut u8,
    pub(crate) is_writable: bool,
    pub(crate) shape: SmallVec<[usize; 4]>,
    /// In elements.
    pub(crate) strides: SmallVec<[isize; 4]>,
}

impl<'py> View<'py> {
    /// `None` unless its elements are of the size of `element`, aligned, and in the machine's byte order.
    pub(crate) fn of(array: Bound<'py, PyUntypedArray>, element: ElementType) -> Option<Self> {
        // SAFETY: the object is an array, and the GIL is held.
        let &PyArrayObject_fields { data, flags, .. } = unsafe { &(*array.as_array_ptr()).fields };
        let (descriptor, bytes) = (array.dtype(), element.bytes());
        let misalignment = array.strides().iter().fold(data.addr(), |all, &stride| all | stride as usize) & (bytes - 1);
        if descriptor.itemsize() != bytes || descriptor.is_native_byteorder() == Some(false) || misalignment != 0 {
            return None;
        }
        let strides = array.strides().iter().map(|stride| stride >> bytes.trailing_zeros()).collect();
        let (shape, is_writable) = (SmallVec::from_slice(array.shape()), flags & NPY_ARRAY_WRITEABLE != 0);
        Some(View { array, element, first: data.cast(), is_writable, shape, strides })
    }

    /// Anything that NumPy can make a row-major array of `descriptor` of, with a copy only if it is not one already.
    pub(crate) fn dense(
        value: &Bound<'py, PyAny>,
        descriptor: Bound<'py, PyArrayDescr>,
        element: ElementType,
    ) -> PyResult<Self> {
        let (py, flags) = (value.py(), NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST);
        // SAFETY: this takes over the reference to the descriptor, and gives one to an array or null.
        let array = unsafe {
            let array = PY_ARRAY_API.PyArray_FromAny(
                py,
                value.as_ptr(),
                descriptor.into_dtype_ptr(),
                0,
                0,
                flags,
                ptr::null_mut(),
            );
            Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked()
        };
        Self::of_made(array, element)
    }

    /// A new array of the class `class`, or an `ndarray`, with elements of no value yet.
    ///
    /// # Safety
    /// `class` derives from `ndarray`. `strides` count elements, and are none or those of an array without gaps.
    pub(crate) unsafe fn empty(
        class: Option<&Bound<'py, PyType>>,
        descriptor: Bound<'py, PyArrayDescr>,
        element: ElementType,
        shape: &[usize],
        strides: impl Iterator<Item = isize>,
    ) -> PyResult<Self> {
        let py = descriptor.py();
        let class = class.map_or_else(|| py.get_type::<PyUntypedArray>().as_type_ptr(), PyTypeMethods::as_type_ptr);
        let mut strides: SmallVec<[isize; 4]> = strides.map(|it| it.saturating_mul(element.bytes() as isize)).collect();
        let strides = if strides.is_empty() { ptr::null_mut() } else { strides.as_mut_ptr() };
        let (rank, sizes, null) = (shape.len() as c_int, shape.as_ptr().cast_mut().cast(), ptr::null_mut());
        // SAFETY: this takes over the reference to the descriptor, only reads the sizes and strides, and refuses sizes
        // that overflow. It gives a reference to an array, or null.
        let array = unsafe {
            let array = PY_ARRAY_API.PyArray_NewFromDescr(
                py,
                class,
                descriptor.into_dtype_ptr(),
                rank,
                sizes,
                strides,
                null,
                0,
                null.cast(),
            );
            Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked()
        };
        Self::of_made(array, element)
    }

    fn of_made(array: Bound<'py, PyUntypedArray>, element: ElementType) -> PyResult<Self> {
        let misfit =
            || pyo3::exceptions::PyTypeError::new_err(format!("expected a dtype that holds a plain {element}"));
        Self::of(array, element).ok_or_else(misfit)
    }

    /// The value of an array of rank 0.
    pub(crate) fn scalar(&self) -> Option<Scalar> {
        self.shape.is_empty().then(|| {
            let mut bytes = [0; 8];
            // SAFETY: such an array has one element.
            unsafe { self.first.copy_to_nonoverlapping(bytes.as_mut_ptr(), self.element.bytes()) };
            let bits = u64::from_le_bytes(bytes);
            Scalar::from_bits(self.element, if self.element == ElementType::Bool { (bits != 0).into() } else { bits })
        })
    }

    pub(crate) fn argument(&self, is_written: bool) -> PyResult<DynArg<'_>> {
        let is_mutable = is_written && self.is_writable;
        // SAFETY: `self` keeps the elements alive. As with NumPy's own functions, it is for the user to keep other
        // threads off them, and a kernel checks every index whatever they hold.
        unsafe { DynArg::from_raw_parts(self.element, self.first, &self.shape, &self.strides, is_mutable) }
            .map_err(errors::of_trap)
    }

    /// Whether each index names the same memory in both.
    pub(crate) fn is_same(&self, other: &View<'_>) -> bool {
        (self.first, &self.shape, &self.strides) == (other.first, &other.shape, &other.strides)
    }

    pub(crate) fn may_overlap(&self, other: &View<'_>) -> bool {
        let (own, others) = (self.addresses(), other.addresses());
        own.start < others.end && others.start < own.end
    }

    fn addresses(&self) -> Range<i128> {
        let (first, bytes) = (self.first.addr() as i128, self.element.bytes() as i128);
        self.shape.iter().zip(&self.strides).fold(first..first + bytes, |range, (&size, &stride)| {
            let distance = size.saturating_sub(1) as i128 * stride as i128 * bytes;
            range.start + distance.min(0)..range.end + distance.max(0)
        })
    }
}
