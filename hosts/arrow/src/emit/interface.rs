//! What a kernel is asked for, what it assumes, and what it takes and leaves.

use std::sync::Arc;

use tightloop::Type;

use crate::error::ErrorKind;
use crate::program::Id;

/// The rows of one word of a bitmap. A kernel works on whole words.
pub(crate) const WORD: usize = 64;

/// The most rows that one call sums.
pub(crate) const SUMMED_ROWS: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    /// The rows for which all of these are true. None is looked at where one before it is not.
    Keep(Vec<Id>),
    Columns(Vec<(Id, Packing)>),
    Totals(Vec<(Total, Id)>, Option<Groups>),
}

/// Which rows of a column get a value. Its bitmap of nulls has a bit for every row in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Packing {
    AllRows,
    /// Those that count, one after another. Only for a number of up to 64 bits.
    LiveRows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Total {
    Count,
    Sum,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Groups {
    pub(crate) key: Id,
    pub(crate) count: usize,
}

/// What a kernel takes for granted of a column. The host sees to the nulls, and the kernel checks the size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Assumed {
    pub(crate) has_nulls: bool,
    /// The values fit a signed integer of this many bits.
    pub(crate) bits: u32,
}

/// An array whose rows each have `width` elements. It has two dimensions, unless it is [`Content::Packed`].
pub(crate) struct Parameter {
    pub(crate) content: Content,
    pub(crate) element: Type,
    pub(crate) width: usize,
}

/// Columns go by their positions in the program.
pub(crate) enum Content {
    /// The bitmap of the rows that count.
    Live,
    Validity(usize),
    /// The values of a column, its bits if they are booleans, or its views if they are strings.
    Values(usize),
    /// The [`key`] of each string of a column.
    Keys(usize),
    /// The bitmap of a test that keys cannot settle.
    Matches(TextTest),
    Output,
    /// An output with one element for each row that counts.
    Packed,
    /// One row of constants.
    Table(Vec<i64>),
    /// Rows that last from one word to the next, whose elements all start with these bits.
    State {
        rows: usize,
        first: i64,
    },
}

impl Content {
    /// `None` if they depend on the batch.
    pub(crate) fn fixed_rows(&self) -> Option<usize> {
        match self {
            Self::Table(_) => Some(1),
            Self::State { rows, .. } => Some(*rows),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Text {
    Column(usize),
    Constant(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TextTest {
    pub(crate) text: Text,
    pub(crate) wanted: Text,
    /// Whether it is enough that the text starts with what is wanted.
    pub(crate) is_prefix: bool,
}

/// The bytes of a string that its key holds.
pub(crate) const KEY_BYTES: usize = 7;

/// The first bytes of a string, padded with zeros, and above them its length, up to 255.
pub(crate) fn key(first: [u8; 8], length: usize) -> u64 {
    u64::from_le_bytes(first) & key_mask(length) | (length.min(255) as u64) << (8 * KEY_BYTES)
}

/// The part of a key that a prefix of this length settles.
pub(crate) fn key_mask(length: usize) -> u64 {
    !(u64::MAX << (8 * length.min(KEY_BYTES)))
}

/// The first `N` of `bytes`, padded with zeros.
pub(crate) fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}

/// Where a kernel leaves what it was asked for, by the positions of its parameters.
pub(crate) enum Results {
    Kept(usize),
    Columns(Vec<Stored>),
    Totals(Vec<Tally>, Tables),
    /// For each row, the position of the first check that it fails, or -1.
    Culprits(usize, Vec<(Id, ErrorKind)>),
}

#[derive(Clone, Copy)]
pub(crate) struct Stored {
    pub(crate) values: usize,
    pub(crate) validity: Option<usize>,
    pub(crate) packing: Packing,
}

/// The parts of one total.
pub(crate) struct Tally {
    pub(crate) count: Cell,
    pub(crate) value: Tallied,
}

pub(crate) enum Tallied {
    Nothing,
    Cell(Cell),
    /// The numbers are too large for lanes, so the host gets them as a column of 128 bits.
    Spilled(Stored),
}

/// One column of a table of partial results.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub(crate) table: usize,
    pub(crate) column: usize,
}

/// How groups map to the rows of the tables.
#[derive(Clone, Copy)]
pub(crate) struct Tables {
    /// Each group has this many rows, one after another.
    pub(crate) copies: usize,
    /// The group of each row of the batch, if there are groups and the host needs them.
    pub(crate) groups: Option<usize>,
}

/// The position of the state that says whether a row has failed, and whether a value was larger than assumed.
pub(crate) const VERDICTS: usize = 0;
