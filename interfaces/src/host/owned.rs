//! The results of a run, which belong to the host.

use std::fmt;
use std::sync::Weak;

use smallvec::SmallVec;

use super::element::Sealed;
use super::storage::{Elements, Recycler, Stored};
use super::{Arg, Element, ElementType, Scalar, Trap, TrapKind};

/// A dense row-major array, or a scalar, that a function has given to the host. A borrowed one is an argument.
///
/// Its elements can be taken as integers of either sign, and those of `f16` and `bf16` as `u16`. To ask for another
/// type is a [`TrapKind::Argument`]. Nothing is copied. Two are equal if their types, shapes and bits are.
#[derive(Clone, PartialEq, Eq)]
pub struct OwnedArray {
    element: ElementType,
    is_unsigned: bool,
    is_array: bool,
    shape: SmallVec<[usize; 4]>,
    elements: Elements,
    origin: Origin,
}

/// Where the memory of an array goes when it is dropped. It is no part of the array's value, and a copy has none.
#[derive(Default)]
struct Origin(Option<Weak<dyn Recycler>>);

impl Clone for Origin {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Origin {}

impl Drop for OwnedArray {
    fn drop(&mut self) {
        if let Some(recycler) = self.origin.0.as_ref().and_then(Weak::upgrade) {
            recycler.recycle(self.take_elements());
        }
    }
}

macro_rules! with_vec {
    ($elements:expr, $vec:ident => $body:expr) => {
        match $elements {
            Elements::Bool($vec) => $body,
            Elements::Bits8($vec) => $body,
            Elements::Bits16($vec) => $body,
            Elements::Bits32($vec) => $body,
            Elements::Bits64($vec) => $body,
        }
    };
}

impl OwnedArray {
    /// `shape` is `None` for a scalar. Panics unless `elements` has as many of type `element` as it calls for.
    #[doc(hidden)]
    pub fn new(element: ElementType, is_unsigned: bool, shape: Option<&[i64]>, elements: Elements) -> Self {
        let sizes = shape.unwrap_or_default().iter().map(|&size| size as usize).collect();
        let origin = Origin::default();
        let array = Self { element, is_unsigned, is_array: shape.is_some(), shape: sizes, elements, origin };
        assert_eq!(array.bytes().len(), array.shape.iter().product::<usize>() * element.bytes());
        array
    }

    /// Makes the array give its memory to `recycler` when it is dropped.
    #[doc(hidden)]
    pub fn return_to(&mut self, recycler: Weak<dyn Recycler>) {
        self.origin = Origin(Some(recycler));
    }

    /// The type of an element.
    pub fn element_type(&self) -> ElementType {
        self.element
    }

    /// Whether the function declares its integers unsigned, with `tightloop.unsigned`.
    pub fn is_unsigned(&self) -> bool {
        self.is_unsigned
    }

    /// Whether it is an array, which may be of rank 0, and not a scalar.
    pub fn is_array(&self) -> bool {
        self.is_array
    }

    /// The size of each dimension. A scalar has none.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements as they are in memory.
    pub fn bytes(&self) -> &[u8] {
        with_vec!(&self.elements, vec => bytemuck::cast_slice(vec))
    }

    /// The elements, in row-major order.
    pub fn as_slice<T: Element>(&self) -> Result<&[T], Trap> {
        self.check_type::<T>()?;
        Ok(T::borrow(&self.elements))
    }

    /// The elements, in row-major order.
    pub fn into_vec<T: Element>(mut self) -> Result<Vec<T>, Trap> {
        self.check_type::<T>()?;
        Ok(T::take(self.take_elements()))
    }

    /// The array as `ndarray` has it.
    #[cfg(feature = "ndarray")]
    pub fn into_ndarray<T: Element>(self) -> Result<ndarray::ArrayD<T>, Trap> {
        let shape = ndarray::IxDyn(&self.shape);
        let array = ndarray::ArrayD::from_shape_vec(shape, self.into_vec()?);
        Ok(array.expect("there are as many elements as the shape calls for"))
    }

    /// The value of a scalar, or of an array of rank 0.
    pub fn scalar<T: Element>(&self) -> Result<T, Trap> {
        match self.as_slice()? {
            &[value] if self.shape.is_empty() => Ok(value),
            _ => Err(Trap::new(TrapKind::Argument, format!("expected a scalar, found the shape {:?}", self.shape))),
        }
    }

    /// The elements in row-major order, whatever their type.
    pub fn scalars(&self) -> impl ExactSizeIterator<Item = Scalar> {
        let bits = |position: usize| with_vec!(&self.elements, vec => vec[position].into_raw_bits());
        let count = with_vec!(&self.elements, vec => vec.len());
        (0..count).map(move |position| Scalar::from_bits(self.element, bits(position)))
    }

    fn take_elements(&mut self) -> Elements {
        self.origin = Origin::default();
        std::mem::replace(&mut self.elements, Elements::Bits8(Vec::new()))
    }

    fn check_type<T: Element>(&self) -> Result<(), Trap> {
        if self.element.accepts(T::TYPE) {
            return Ok(());
        }
        let (asked, held) = (std::any::type_name::<T>(), self.element.name(self.is_unsigned));
        Err(Trap::new(TrapKind::Argument, format!("expected a result of {asked}, found one of {held}")))
    }
}

impl Elements {
    /// The elements of type `element` that have these bits.
    pub fn collect<E>(element: ElementType, bits: impl Iterator<Item = Result<u64, E>>) -> Result<Self, E> {
        fn narrowed<T: Element, E>(bits: impl Iterator<Item = Result<u64, E>>) -> Result<Vec<T>, E> {
            bits.map(|bits| bits.map(T::from_raw_bits)).collect()
        }
        Ok(match element.bytes() {
            _ if element == ElementType::Bool => Self::Bool(narrowed(bits)?),
            1 => Self::Bits8(narrowed(bits)?),
            2 => Self::Bits16(narrowed(bits)?),
            4 => Self::Bits32(narrowed(bits)?),
            _ => Self::Bits64(narrowed(bits)?),
        })
    }
}

impl<'a> From<&'a OwnedArray> for Arg<'a> {
    fn from(array: &'a OwnedArray) -> Self {
        let flat = match (array.element, array.scalars().next()) {
            (_, Some(scalar)) if !array.is_array => return scalar.into(),
            (ElementType::F32, _) => Arg::from(f32::borrow(&array.elements)),
            (ElementType::F64, _) => Arg::from(f64::borrow(&array.elements)),
            _ => with_vec!(&array.elements, vec => Arg::from(vec)),
        };
        flat.shaped(&array.shape).expect("there are as many elements as the shape calls for")
    }
}

impl fmt::Debug for OwnedArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 64;
        f.write_str(&self.element.name(self.is_unsigned))?;
        if self.is_array {
            write!(f, "{:?}", self.shape)?;
        }
        let show = |scalar: Scalar| match self.element.format() {
            format if format.is_float() => format!("{:?}", format.decode(scalar.bits())),
            _ if self.is_unsigned => scalar.bits().to_string(),
            _ => scalar.to_string(),
        };
        let shown: Vec<_> = self.scalars().take(SHOWN).map(show).collect();
        write!(f, " [{}{}]", shown.join(", "), if self.scalars().len() > SHOWN { ", ..." } else { "" })
    }
}
