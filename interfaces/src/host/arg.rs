//! The arguments of a call: scalars and borrowed arrays.

use smallvec::{SmallVec, smallvec};

use super::element::Data;
use super::{Element, ElementType, Scalar, Trap, TrapKind};

/// An argument: a scalar, or a borrowed slice seen as an array. Up to rank 4 it allocates nothing.
///
/// ```
/// # use tightloop_interfaces::Arg;
/// let (x, mut y) = ([1.0_f32; 6], [0.0_f32; 6]);
/// let args = [
///     Arg::from(2.0_f32),
///     Arg::from(&x).strided(&[3], &[-2], 4)?, // x[4], x[2], x[0]
///     Arg::from(&mut y).shaped(&[2, 3])?,
/// ];
/// # Ok::<(), tightloop_interfaces::Trap>(())
/// ```
#[derive(Debug)]
pub struct Arg<'a>(Contents<'a>);

#[derive(Debug)]
enum Contents<'a> {
    Scalar(Scalar),
    Array(Array<'a>),
}

/// Every element of the array is in `data`.
#[derive(Debug)]
struct Array<'a> {
    data: Data<'a>,
    length: usize,
    offset: i64,
    shape: SmallVec<[i64; 4]>,
    strides: SmallVec<[i64; 4]>,
}

/// What an [`Arg`] holds.
#[derive(Clone, Copy, Debug)]
pub enum ArgParts<'a> {
    /// A scalar.
    Scalar(Scalar),
    /// An array.
    Buffer(Buffer<'a>),
}

/// A borrowed slice, and an array of which every element is in it. Positions count elements.
#[derive(Clone, Copy, Debug)]
pub struct Buffer<'a> {
    /// The type of an element.
    pub element: ElementType,
    /// The start of the slice, valid while the [`Arg`] is borrowed.
    pub address: *mut u8,
    /// The length of the slice.
    pub length: usize,
    /// Whether the slice is borrowed mutably.
    pub writable: bool,
    /// The position of the array's first element.
    pub offset: i64,
    /// The sizes, none negative.
    pub shape: &'a [i64],
    /// The step of each dimension.
    pub strides: &'a [i64],
}

impl<'a> Arg<'a> {
    /// Sees the whole slice as a row-major array of this shape. An empty `shape` takes a slice of one element.
    #[inline]
    pub fn shaped(mut self, shape: &[usize]) -> Result<Self, Trap> {
        self.array()?.reshape(shape)?;
        Ok(self)
    }

    /// Sees the slice as the array whose element `[i, j]` is at `offset + i * strides[0] + j * strides[1]`.
    /// Strides may be zero or negative.
    pub fn strided(mut self, shape: &[usize], strides: &[isize], offset: usize) -> Result<Self, Trap> {
        let array = self.array()?;
        if shape.len() != strides.len() {
            return Err(mismatch(format!("the shape {shape:?} needs as many strides, found {strides:?}")));
        }
        let (mut first, mut last) = (offset as i128, offset as i128);
        for (&size, &stride) in shape.iter().zip(strides) {
            let span = (size as i128 - 1) * stride as i128;
            (first, last) = (first.saturating_add(span.min(0)), last.saturating_add(span.max(0)));
        }
        let length = array.length;
        let fits = if shape.contains(&0) { offset <= length } else { first >= 0 && last < length as i128 };
        if !fits || shape.iter().any(|&size| size > isize::MAX as usize) {
            let array = format!("the shape {shape:?} with strides {strides:?} and offset {offset}");
            return Err(mismatch(format!("{array} does not fit in a slice of {length} elements")));
        }
        array.offset = offset as i64;
        array.shape = shape.iter().map(|&size| size as i64).collect();
        array.strides = strides.iter().map(|&stride| stride as i64).collect();
        Ok(self)
    }

    #[doc(hidden)]
    #[inline]
    pub fn parts(&mut self) -> ArgParts<'_> {
        match &mut self.0 {
            Contents::Scalar(scalar) => ArgParts::Scalar(*scalar),
            Contents::Array(Array { data, length, offset, shape, strides }) => {
                let (element, address, writable) = data.raw();
                ArgParts::Buffer(Buffer {
                    element,
                    address,
                    length: *length,
                    writable,
                    offset: *offset,
                    shape,
                    strides,
                })
            }
        }
    }

    /// The bits of every element of the slice; none for a scalar.
    pub(crate) fn read(&self) -> Vec<u64> {
        if let Contents::Array(array) = &self.0 { array.data.read() } else { Vec::new() }
    }

    /// Sets every element of a mutable slice, and leaves any other argument alone.
    pub(crate) fn write(&mut self, bits_at: impl FnMut(usize) -> Result<u64, Trap>) -> Result<(), Trap> {
        if let Contents::Array(array) = &mut self.0 { array.data.write(bits_at) } else { Ok(()) }
    }

    #[inline]
    fn array(&mut self) -> Result<&mut Array<'a>, Trap> {
        if let Contents::Array(array) = &mut self.0 { Ok(array) } else { Err(mismatch("a scalar has no shape".into())) }
    }

    #[inline]
    fn slice(length: usize, data: Data<'a>) -> Self {
        Self(Contents::Array(Array { data, length, offset: 0, shape: smallvec![length as i64], strides: smallvec![1] }))
    }
}

impl Array<'_> {
    fn reshape(&mut self, shape: &[usize]) -> Result<(), Trap> {
        let (count, length) = (shape.iter().fold(1_usize, |count, &size| count.saturating_mul(size)), self.length);
        if count != length {
            return Err(mismatch(format!("the shape {shape:?} needs {count} elements, but the slice has {length}")));
        }
        if shape.iter().any(|&size| size > isize::MAX as usize) {
            return Err(mismatch(format!("expected sizes of at most {}, found the shape {shape:?}", isize::MAX)));
        }
        self.offset = 0;
        self.shape.clear();
        self.strides.clear();
        let mut stride = 1_usize;
        for &size in shape.iter().rev() {
            self.shape.push(size as i64);
            self.strides.push(stride as i64);
            stride = stride.saturating_mul(size);
        }
        self.shape.reverse();
        self.strides.reverse();
        Ok(())
    }
}

fn mismatch(message: String) -> Trap {
    Trap::new(TrapKind::Argument, message)
}

impl From<Scalar> for Arg<'_> {
    fn from(scalar: Scalar) -> Self {
        Self(Contents::Scalar(scalar))
    }
}

impl<T: Element> From<T> for Arg<'_> {
    fn from(value: T) -> Self {
        Scalar::from(value).into()
    }
}

macro_rules! from_slices {
    ($($container:ty $(, $length:ident)?;)*) => {$(
        impl<'a, T: Element $(, const $length: usize)?> From<&'a $container> for Arg<'a> {
            fn from(items: &'a $container) -> Self {
                Self::slice(items.len(), T::shared(items))
            }
        }

        impl<'a, T: Element $(, const $length: usize)?> From<&'a mut $container> for Arg<'a> {
            fn from(items: &'a mut $container) -> Self {
                Self::slice(items.len(), T::mutable(items))
            }
        }
    )*};
}

from_slices! { [T]; Vec<T>; [T; N], N; }
