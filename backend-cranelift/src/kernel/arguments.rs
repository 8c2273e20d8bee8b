//! What a host can pass to a kernel.

use std::fmt;
use std::marker::PhantomData;

use smallvec::SmallVec;
use tightloop_interfaces::internal::{ArgParts, Buffer};
use tightloop_interfaces::{Arg, Element, ElementType, OwnedArray, Scalar, Trap, TrapKind};

use super::bind::Frame;

/// A scalar, a borrowed slice, array, vector or [`OwnedArray`], an [`Arg`], a [`DynArg`] or, with the feature `ndarray`, a view or a
/// borrowed array of that crate. Nothing is copied.
pub trait Argument: sealed::Argument {}

/// A tuple of up to 16 [`Argument`]s, or a mutably borrowed list of them.
pub trait Arguments: sealed::Arguments {}

impl<A: sealed::Argument> Argument for A {}
impl<A: sealed::Arguments> Arguments for A {}

pub(super) mod sealed {
    use super::{Frame, Trap};

    pub trait Argument {
        /// Binds one parameter, to memory that is borrowed as long as `self` is.
        fn bind(&mut self, frame: &mut Frame<'_>) -> Result<(), Trap>;
    }

    pub trait Arguments {
        fn count(&self) -> usize;
        fn bind(&mut self, frame: &mut Frame<'_>) -> Result<(), Trap>;
    }
}

/// Any one [`Argument`], so that a list can hold arguments of several sorts.
pub struct DynArg<'a>(Contents<'a>);

enum Contents<'a> {
    Arg(Arg<'a>),
    Strided(Strided, PhantomData<&'a mut [u8]>),
}

/// An array of which only the elements are borrowed, and not what lies between them.
struct Strided {
    element: ElementType,
    first: *mut u8,
    is_mutable: bool,
    /// Whether it comes from a pointer, so that it may overlap other arguments.
    is_raw: bool,
    shape: SmallVec<[i64; 4]>,
    strides: SmallVec<[i64; 4]>,
}

// SAFETY: this is a borrow of numbers, like a slice.
unsafe impl Send for Strided {}
// SAFETY: as above; nothing can be done through a shared one.
unsafe impl Sync for Strided {}

impl DynArg<'_> {
    /// The array whose element `[i, j]` is `i * strides[0] + j * strides[1]` elements after `first`.
    ///
    /// # Safety
    /// While the result lives, each element must be initialized and valid to read and, if `is_mutable`, to write.
    /// Nothing else may write it meanwhile, nor read it if `is_mutable`, but for other such arguments of one call.
    ///
    /// Arguments that overlap give the program's own result, or the call is refused: the optimizer takes an array that
    /// is written to be apart from all others. Views that only interleave do not overlap.
    pub unsafe fn from_raw_parts(
        element: ElementType,
        first: *mut u8,
        shape: &[usize],
        strides: &[isize],
        is_mutable: bool,
    ) -> Result<Self, Trap> {
        let problem = if shape.len() != strides.len() {
            format!("the shape {shape:?} needs as many strides, found {strides:?}")
        } else if shape.iter().any(|&size| size > isize::MAX as usize) {
            format!("the shape {shape:?} is too large")
        } else if !first.addr().is_multiple_of(element.bytes()) {
            format!("the address {first:p} is not aligned for {element}")
        } else {
            let strided = Strided { is_raw: true, ..Strided::new(element, first, shape, strides, is_mutable) };
            return Ok(Self(Contents::Strided(strided, PhantomData)));
        };
        Err(Trap::new(TrapKind::Argument, problem))
    }
}

impl Strided {
    fn new(element: ElementType, first: *mut u8, shape: &[usize], strides: &[isize], is_mutable: bool) -> Self {
        let (shape, strides) =
            (shape.iter().map(|&it| it as i64).collect(), strides.iter().map(|&it| it as i64).collect());
        Strided { element, first, is_mutable, is_raw: false, shape, strides }
    }

    /// The position of the first element and the number of elements, if they follow each other without a gap.
    fn as_slice(&self) -> Option<(i64, i64)> {
        let mut moving: SmallVec<[(i64, i64); 4]> =
            self.strides.iter().copied().zip(self.shape.iter().copied()).collect();
        moving.retain(|&mut (stride, size)| size == 0 || size > 1 && stride != 0);
        moving.sort_unstable_by_key(|(stride, _)| stride.unsigned_abs());
        moving.iter().try_fold((0, 1_i64), |(offset, length), &(stride, size)| {
            let longer = length.checked_mul(size).filter(|_| size > 0 && stride.unsigned_abs() == length as u64)?;
            Some((if stride < 0 { offset + longer - length } else { offset }, longer))
        })
    }

    fn bind(&self, frame: &mut Frame<'_>) -> Result<(), Trap> {
        let Strided { element, first, is_mutable, is_raw, ref shape, ref strides } = *self;
        if is_raw {
            frame.expect_raw();
        }
        // With gaps, a slice of no length keeps the kernel from reaching anything but the elements.
        let (offset, length) = self.as_slice().unwrap_or_default();
        let (address, length) = (first.wrapping_sub(offset as usize * element.bytes()), length as usize);
        frame.bind(ArgParts::Buffer(Buffer { element, address, length, writable: is_mutable, offset, shape, strides }))
    }
}

impl<'a, A: Into<Arg<'a>>> From<A> for DynArg<'a> {
    fn from(argument: A) -> Self {
        Self(Contents::Arg(argument.into()))
    }
}

impl fmt::Debug for DynArg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Contents::Arg(arg) => arg.fmt(f),
            Contents::Strided(Strided { element, shape, strides, .. }, _) => {
                write!(f, "{element}{shape:?} with strides {strides:?}")
            }
        }
    }
}

impl sealed::Argument for DynArg<'_> {
    fn bind(&mut self, frame: &mut Frame<'_>) -> Result<(), Trap> {
        match &mut self.0 {
            Contents::Arg(arg) => arg.bind(frame),
            Contents::Strided(strided, _) => strided.bind(frame),
        }
    }
}

impl sealed::Argument for Arg<'_> {
    fn bind(&mut self, frame: &mut Frame<'_>) -> Result<(), Trap> {
        frame.bind(self.parts())
    }
}

impl sealed::Argument for &OwnedArray {
    fn bind(&mut self, frame: &mut Frame<'_>) -> Result<(), Trap> {
        Arg::from(*self).bind(frame)
    }
}

macro_rules! scalars {
    ($($ty:ty),*) => {$(
        impl sealed::Argument for $ty {
            fn bind(&mut self, frame: &mut Frame<'_>) -> Result<(), Trap> {
                frame.bind(ArgParts::Scalar((*self).into()))
            }
        }
    )*};
}

scalars!(Scalar, bool, i8, u8, i16, u16, i32, u32, i64, u64, isize, usize, f32, f64);

macro_rules! slices {
    ($($container:ty $(, $length:ident)?;)*) => {$(
        impl<T: Element $(, const $length: usize)?> sealed::Argument for &$container {
            fn bind(&mut self, frame: &mut Frame<'_>) -> Result<(), Trap> {
                Arg::from(&self[..]).bind(frame)
            }
        }

        impl<T: Element $(, const $length: usize)?> sealed::Argument for &mut $container {
            fn bind(&mut self, frame: &mut Frame<'_>) -> Result<(), Trap> {
                Arg::from(&mut self[..]).bind(frame)
            }
        }

        impl<T: Argument $(, const $length: usize)?> sealed::Arguments for &mut $container {
            fn count(&self) -> usize {
                self.len()
            }

            fn bind(&mut self, frame: &mut Frame<'_>) -> Result<(), Trap> {
                self.iter_mut().try_for_each(|argument| argument.bind(frame))
            }
        }
    )*};
}

slices! { [T]; Vec<T>; [T; N], N; }

macro_rules! tuples {
    () => { tuples!(@one); };
    ($first:ident $value:ident $($rest:ident)*) => { tuples!(@one $first $value $($rest)*); tuples!($($rest)*); };
    (@one $($ty:ident $value:ident)*) => {
        impl<$($ty: Argument),*> sealed::Arguments for ($($ty,)*) {
            fn count(&self) -> usize {
                <[&str]>::len(&[$(stringify!($ty)),*])
            }

            fn bind(&mut self, _frame: &mut Frame<'_>) -> Result<(), Trap> {
                let ($($value,)*) = self;
                $($value.bind(_frame)?;)*
                Ok(())
            }
        }
    };
}

tuples!(A a B b C c D d E e F f G g H h I i J j K k L l M m N n O o P p);

#[cfg(feature = "ndarray")]
mod views {
    use ndarray::{Array, ArrayView, ArrayViewMut, Dimension};

    use super::*;

    impl<'a> DynArg<'a> {
        /// A view of `ndarray`, of any strides.
        pub fn view<T: Element, D: Dimension>(view: ArrayView<'a, T, D>) -> Self {
            let strided = Strided::new(T::TYPE, view.as_ptr().cast_mut().cast(), view.shape(), view.strides(), false);
            Self(Contents::Strided(strided, PhantomData))
        }

        /// A mutable view of `ndarray`, of any strides.
        pub fn view_mut<T: Element, D: Dimension>(mut view: ArrayViewMut<'a, T, D>) -> Self {
            let strided = Strided::new(T::TYPE, view.as_mut_ptr().cast(), view.shape(), view.strides(), true);
            Self(Contents::Strided(strided, PhantomData))
        }
    }

    macro_rules! arrays {
        ($($ty:ty => $view:ident;)*) => {$(
            impl<T: Element, D: Dimension> sealed::Argument for $ty {
                fn bind(&mut self, frame: &mut Frame<'_>) -> Result<(), Trap> {
                    DynArg::$view(self.$view()).bind(frame)
                }
            }
        )*};
    }

    arrays! {
        ArrayView<'_, T, D> => view;
        ArrayViewMut<'_, T, D> => view_mut;
        &Array<T, D> => view;
        &mut Array<T, D> => view_mut;
    }
}
