//! A strided view of a buffer: what a memref or a tensor is at run time.

use std::ops::RangeInclusive;
use std::rc::Rc;

use smallvec::SmallVec;
use tightloop_ir::internal::scalar::Format;

use super::datum::{Datum, Word};
use super::memory::{Buffer, Memory, Owner};
use crate::host::Positions;
use crate::{Trap, TrapKind};

/// Sizes, strides or indices.
pub(super) type Dims = SmallVec<[i64; 4]>;

/// The element type of an array.
#[derive(Clone, Copy, Debug)]
pub(super) struct Item {
    pub(super) format: Format,
    /// `Some` if the elements are vectors.
    pub(super) lanes: Option<usize>,
}

impl Item {
    /// How many scalars make one element.
    pub(super) fn words(self) -> usize {
        self.lanes.unwrap_or(1)
    }

    fn bytes(self) -> usize {
        self.words() * self.format.bytes()
    }
}

/// A *position* counts elements from the start of the buffer.
#[derive(Clone, Debug)]
pub(super) struct Array {
    pub(super) buffer: Rc<Buffer>,
    pub(super) item: Item,
    pub(super) offset: i64,
    pub(super) shape: Dims,
    pub(super) strides: Dims,
}

impl Array {
    /// A fresh row-major array.
    pub(super) fn new(memory: &mut Memory, item: Item, shape: Dims, owner: Owner) -> Result<Self, Trap> {
        let strides = row_major(&shape);
        Self::with_layout(memory, item, shape, strides, 0, owner)
    }

    pub(super) fn with_layout(
        memory: &mut Memory,
        item: Item,
        shape: Dims,
        strides: Dims,
        offset: i64,
        owner: Owner,
    ) -> Result<Self, Trap> {
        let span = span(offset, &shape, &strides)?;
        let elements = if span.is_empty() { 0 } else { *span.end() + 1 };
        let bytes = i64::try_from(elements.saturating_mul(item.bytes() as i128)).ok().filter(|_| *span.start() >= 0);
        let buffer = memory.allocate(bytes.ok_or_else(|| invalid_shape(&shape))? as usize, owner)?;
        Ok(Self { buffer, item, offset, shape, strides })
    }

    /// A row-major copy.
    pub(super) fn duplicate(&self, memory: &mut Memory) -> Result<Self, Trap> {
        let copy = Self::new(memory, self.item, self.shape.clone(), Owner::Values)?;
        copy.copy_from(self)?;
        Ok(copy)
    }

    /// Another view of the same buffer. It must not reach outside.
    pub(super) fn view(&self, offset: i64, shape: Dims, strides: Dims) -> Result<Self, Trap> {
        let (span, length) = (span(offset, &shape, &strides)?, self.buffer.length / self.item.bytes().max(1));
        if !span.is_empty() && (*span.start() < 0 || *span.end() >= length as i128) {
            let message = format!("a view of elements {} to {} leaves a buffer of {length}", span.start(), span.end());
            return Err(Trap::new(TrapKind::OutOfBounds, message));
        }
        Ok(Self { buffer: self.buffer.clone(), item: self.item, offset, shape, strides })
    }

    /// The view of `sizes` indices in each dimension, from `offsets` on and `steps` apart.
    pub(super) fn slice(&self, offsets: &[i64], sizes: &[i64], steps: &[i64]) -> Result<Self, Trap> {
        for (((&first, &count), &step), &size) in offsets.iter().zip(sizes).zip(steps).zip(&self.shape) {
            if count < 0 {
                return Err(invalid_shape(sizes));
            }
            if count > 0 || first != size {
                check_index(first, size)?;
                check_index(first.saturating_add((count - 1).max(0).saturating_mul(step)), size)?;
            }
        }
        let strides = steps.iter().zip(&self.strides).map(|(step, stride)| step.wrapping_mul(*stride)).collect();
        self.view(self.unchecked_position(offsets), sizes.into(), strides)
    }

    /// This array without the unit dimensions that are not in `kept`.
    pub(super) fn keep_dims(mut self, kept: &[usize]) -> Self {
        self.shape = kept.iter().map(|&dim| self.shape[dim]).collect();
        self.strides = kept.iter().map(|&dim| self.strides[dim]).collect();
        self
    }

    pub(super) fn position(&self, indices: &[i64]) -> Result<i64, Trap> {
        if indices.len() != self.shape.len() {
            return Err(mismatch(format!("expected {} indices, found {}", self.shape.len(), indices.len())));
        }
        for (&index, &size) in indices.iter().zip(&self.shape) {
            check_index(index, size)?;
        }
        Ok(self.unchecked_position(indices))
    }

    pub(super) fn unchecked_position(&self, indices: &[i64]) -> i64 {
        indices
            .iter()
            .zip(&self.strides)
            .fold(self.offset, |sum, (index, stride)| sum.wrapping_add(index.wrapping_mul(*stride)))
    }

    /// The position of each element, in row-major order.
    pub(super) fn positions(&self) -> Positions<'_> {
        Positions::new(self.offset, &self.shape, &self.strides)
    }

    pub(super) fn load_word(&self, position: i64, lane: usize) -> Result<Word, Trap> {
        self.buffer.load(self.byte_offset(position, lane), self.item.format)
    }

    pub(super) fn store_word(&self, position: i64, lane: usize, word: Word) -> Result<(), Trap> {
        self.buffer.store(self.byte_offset(position, lane), self.item.format, word)
    }

    pub(super) fn load(&self, position: i64) -> Result<Datum, Trap> {
        match self.item.lanes {
            None => self.load_word(position, 0).map(Datum::from),
            Some(lanes) => (0..lanes).map(|lane| self.load_word(position, lane)).collect(),
        }
    }

    pub(super) fn store(&self, position: i64, element: &Datum) -> Result<(), Trap> {
        element.words()?.iter().enumerate().try_for_each(|(lane, &word)| self.store_word(position, lane, word))
    }

    /// Sets the elements in row-major order, going round `words` as often as it takes.
    pub(super) fn fill(&self, words: impl Iterator<Item = Word> + Clone) -> Result<(), Trap> {
        let places = self.positions().flat_map(|position| (0..self.item.words()).map(move |lane| (position, lane)));
        places.zip(words.cycle()).try_for_each(|((position, lane), word)| self.store_word(position, lane, word))
    }

    /// Copies element by element in row-major order, which decides what views that overlap get.
    pub(super) fn copy_from(&self, source: &Self) -> Result<(), Trap> {
        source.expect_shape(&self.shape)?;
        self.positions().zip(source.positions()).try_for_each(|(to, from)| self.store(to, &source.load(from)?))
    }

    pub(super) fn expect_shape(&self, shape: &[i64]) -> Result<(), Trap> {
        match *self.shape == *shape {
            true => Ok(()),
            false => Err(mismatch(format!("expected the sizes {shape:?}, found {:?}", self.shape))),
        }
    }

    fn byte_offset(&self, position: i64, lane: usize) -> usize {
        (position as usize).wrapping_mul(self.item.bytes()).wrapping_add(lane * self.item.format.bytes())
    }
}

pub(super) fn row_major(shape: &[i64]) -> Dims {
    let mut strides = Dims::from_elem(1, shape.len());
    for dim in (1..shape.len()).rev() {
        strides[dim - 1] = strides[dim].saturating_mul(shape[dim]);
    }
    strides
}

/// Steps `index` to the next one of `shape` in row-major order; `false` when it comes round to the first.
pub(super) fn advance(index: &mut [i64], shape: &[i64]) -> bool {
    index.iter_mut().zip(shape).rev().any(|(index, &size)| {
        *index = if *index + 1 < size { *index + 1 } else { 0 };
        *index != 0
    })
}

/// Every index of `shape`, in row-major order.
pub(super) fn indices(shape: &[i64]) -> impl Iterator<Item = Dims> {
    let first = (!shape.contains(&0)).then(|| Dims::from_elem(0, shape.len()));
    std::iter::successors(first, |index| {
        let mut next = index.clone();
        advance(&mut next, shape).then_some(next)
    })
}

pub(super) fn check_index(index: i64, size: i64) -> Result<(), Trap> {
    if (0..size).contains(&index) { Ok(()) } else { Err(Trap::out_of_bounds(index, size)) }
}

pub(super) fn mismatch(message: String) -> Trap {
    Trap::new(TrapKind::ShapeMismatch, message)
}

pub(super) fn invalid_shape(shape: &[i64]) -> Trap {
    Trap::new(TrapKind::InvalidSize, format!("the sizes {shape:?} are negative or too large"))
}

fn span(offset: i64, shape: &[i64], strides: &[i64]) -> Result<RangeInclusive<i128>, Trap> {
    if shape.iter().any(|&size| size < 0) {
        return Err(invalid_shape(shape));
    }
    if shape.contains(&0) {
        return Ok(RangeInclusive::new(1, 0));
    }
    shape.iter().try_fold(1_i64, |count, &size| count.checked_mul(size)).ok_or_else(|| invalid_shape(shape))?;
    let reaches = shape.iter().zip(strides).map(|(&size, &stride)| i128::from(size - 1) * i128::from(stride));
    let (down, up) = reaches.fold((0, 0), |(down, up), reach| (down + reach.min(0), up + reach.max(0)));
    Ok(i128::from(offset) + down..=i128::from(offset) + up)
}
