//! The quick way into a kernel that takes only scalars and slices. The places of its arguments follow from their Rust
//! types, so no store has to wait for a look at the signature. Whatever does not fit is left to [`super::bind`].

use std::mem::MaybeUninit;
use std::ops::Range;

use super::signature::{Param, Signature};
use crate::lower::Field;
use crate::runtime::{MAX_SIZE, Record};

/// Enough for 16 slices and 16 results.
const WORDS: usize = 16 * Record::size(1) + 16;

/// The lengths that each parameter accepts.
#[derive(Clone)]
pub(super) struct Plan(Box<[Lengths]>);

#[derive(Clone)]
struct Lengths {
    range: Range<u64>,
    /// The word with the length that this one has to equal: an earlier slice's, or else its own.
    same_as: usize,
}

impl Plan {
    /// `None` if a parameter needs more than a check of its length.
    pub(super) fn new(signature: &Signature) -> Option<Plan> {
        let mut word = 0;
        let lengths = |param: &Param| {
            if param.word != word || param.is_array() != param.is_like_slice {
                return None;
            }
            let Some(dimension) = param.dimensions.first() else {
                word += 1;
                return Some(Lengths { range: 0..0, same_as: param.word });
            };
            word += Record::size(1);
            let range = match dimension.size {
                Field::Constant(size) => size as u64..size as u64 + 1,
                _ => 0..MAX_SIZE as u64 + 1,
            };
            let source = param.declaration.extents[0].same_as.map(|axis| signature.size_word(axis));
            // An output may have its length from a later input, which is not in the frame yet.
            let same_as = Some(source.unwrap_or(param.word + Record::size(0))).filter(|&source| source < word)?;
            Some(Lengths { range, same_as })
        };
        let plan = signature.params.iter().map(lengths).collect::<Option<_>>()?;
        let has_room = word == signature.param_words && signature.frame_words <= WORDS;
        (has_room && signature.frame_words == word + signature.results().len()).then_some(Plan(plan))
    }
}

/// The memory of a [`PlainFrame`].
pub(super) type Words = [MaybeUninit<u64>; WORDS];

/// A frame that takes its arguments in order, once their types have been checked.
pub struct PlainFrame<'f> {
    plan: &'f [Lengths],
    words: &'f mut Words,
    /// The next parameter, and its first word.
    position: usize,
    word: usize,
}

impl<'f> PlainFrame<'f> {
    #[inline(always)]
    pub(super) fn new(plan: &'f Plan, words: &'f mut Words) -> Self {
        PlainFrame { plan: &plan.0, words, position: 0, word: 0 }
    }

    /// Appends one argument, and gives the word that it starts at.
    #[inline(always)]
    pub(super) fn push(&mut self, words: &[u64]) -> usize {
        let start = self.word;
        self.words[start..][..words.len()].write_copy_of_slice(words);
        (self.position, self.word) = (self.position + 1, start + words.len());
        start
    }

    /// Appends a slice, and tells whether its length fits.
    #[inline(always)]
    pub(super) fn push_slice<T>(&mut self, slice: *mut [T]) -> bool {
        let (Lengths { range, same_as }, length) = (&self.plan[self.position], slice.len() as u64);
        self.push(&Record::of_slice(slice));
        // SAFETY: every word up to the end of this slice's record has been written, and no link leads further.
        range.contains(&length) && unsafe { self.words[*same_as].assume_init() } == length
    }
}
