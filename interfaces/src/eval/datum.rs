//! The values of a running program.

use std::any::Any;
use std::rc::Rc;

use tightloop_ir::Op;

use super::array::Array;
use crate::{Element, Trap, TrapKind};

/// A value of any type, as the interpreter holds it.
#[derive(Clone, Debug, Default)]
pub struct Datum(pub(super) Contents);

#[derive(Clone, Debug, Default)]
pub(super) enum Contents {
    /// Not computed yet, moved away after its last use, or the poison of a type that has no bits.
    #[default]
    Absent,
    /// A number or a pointer.
    Scalar(Word),
    /// The lanes in row-major order. The shape is the type's.
    Vector(Rc<[Word]>),
    /// A memref, or a tensor, whose memory is written only while nothing else holds it.
    Array(Rc<Array>),
    Function(Op),
    /// An LLVM struct or array.
    Aggregate(Rc<[Datum]>),
    /// What only the ops of another crate understand.
    Foreign(Rc<dyn Any>),
}

/// One scalar or lane. Poison has bits too, so that a run that does not look for it can go on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word {
    pub(super) bits: u64,
    pub(super) poison: bool,
}

impl Word {
    pub(super) const POISON: Self = Self { bits: 0, poison: true };

    pub(super) fn new(bits: u64) -> Self {
        Self { bits, poison: false }
    }
}

impl Datum {
    /// The vector with these lanes, in row-major order.
    pub fn from_lanes<T: Element>(lanes: impl IntoIterator<Item = T>) -> Self {
        lanes.into_iter().map(|lane| Word::new(lane.into_raw_bits())).collect()
    }

    /// The bits of a scalar, read as a `T`.
    pub fn get<T: Element>(&self) -> Result<T, Trap> {
        Ok(T::from_raw_bits(self.word()?.bits))
    }

    /// The bits of each lane of a vector, read as a `T`. A scalar has one lane.
    pub fn lanes<T: Element>(&self) -> Result<Vec<T>, Trap> {
        Ok(self.words()?.iter().map(|word| T::from_raw_bits(word.bits)).collect())
    }

    /// A value that only [`Self::foreign`] can look into.
    #[doc(hidden)]
    pub fn from_foreign(value: impl Any) -> Self {
        Self(Contents::Foreign(Rc::new(value)))
    }

    /// What [`Self::from_foreign`] was given.
    #[doc(hidden)]
    pub fn foreign<T: Any>(&self) -> Result<Rc<T>, Trap> {
        let held = if let Contents::Foreign(held) = &self.0 { held.clone().downcast().ok() } else { None };
        held.ok_or_else(|| self.is_not("a value of the op's own dialect"))
    }

    pub(super) fn index(value: i64) -> Self {
        Word::new(value as u64).into()
    }

    #[inline]
    pub(super) fn word(&self) -> Result<Word, Trap> {
        if let Contents::Scalar(word) = self.0 { Ok(word) } else { Err(self.is_not("a scalar")) }
    }

    /// The lanes of a vector, or a scalar alone.
    #[inline]
    pub(super) fn words(&self) -> Result<&[Word], Trap> {
        match &self.0 {
            Contents::Scalar(word) => Ok(std::slice::from_ref(word)),
            Contents::Vector(words) => Ok(words),
            _ => Err(self.is_not("a scalar or a vector")),
        }
    }

    #[inline]
    pub(super) fn array(&self) -> Result<&Rc<Array>, Trap> {
        if let Contents::Array(array) = &self.0 { Ok(array) } else { Err(self.is_not("a memref or a tensor")) }
    }

    pub(super) fn is_not(&self, expected: &str) -> Trap {
        match self.0 {
            Contents::Absent => Trap::new(TrapKind::Poison, format!("expected {expected}, found poison")),
            _ => Trap::new(TrapKind::Unsupported, format!("expected {expected}, found another kind of value")),
        }
    }
}

impl<T: Element> From<T> for Datum {
    fn from(value: T) -> Self {
        Word::new(value.into_raw_bits()).into()
    }
}

impl From<Word> for Datum {
    fn from(word: Word) -> Self {
        Self(Contents::Scalar(word))
    }
}

impl From<Array> for Datum {
    fn from(array: Array) -> Self {
        Self(Contents::Array(Rc::new(array)))
    }
}

impl FromIterator<Word> for Datum {
    fn from_iter<I: IntoIterator<Item = Word>>(lanes: I) -> Self {
        Self(Contents::Vector(lanes.into_iter().collect()))
    }
}
