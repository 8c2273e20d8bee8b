//! The rows of a batch that have passed so far.

use arrow_array::{ArrayRef, BooleanArray, UInt64Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_select::filter::FilterBuilder;
use arrow_select::take::take;

use super::compact::{self, compact};
use crate::error::Result;

#[derive(Clone)]
pub(crate) enum Selection {
    All,
    /// Kernels run on all rows, and heed only those that are set. No bit past the last row is. With their number.
    Mask(BooleanBuffer, usize),
    /// Kernels run on copies of just these rows.
    Few(UInt64Array),
}

/// The rows that a column has.
pub(crate) enum Span {
    Batch,
    /// Those that a kernel has run on.
    Kernel,
    Selected,
}

impl Selection {
    pub(crate) fn count(&self, all: usize) -> usize {
        match self {
            Self::All => all,
            Self::Mask(_, count) => *count,
            Self::Few(rows) => rows.len(),
        }
    }

    /// The same rows, in the form that is quicker for a kernel that takes `per_row` nanoseconds for a row, if a copy of
    /// one takes `per_copy`.
    pub(super) fn for_times(self, per_row: f32, per_copy: f32) -> Self {
        match self {
            Self::Mask(mask, count) if count as f32 * (per_copy + per_row) < mask.len() as f32 * per_row => {
                Self::Few(UInt64Array::from_iter_values(mask.set_indices().map(|row| row as u64)))
            }
            _ => self,
        }
    }

    /// Those that `kept` has set, which has a bit for each row that a kernel has run on.
    pub(crate) fn narrowed(&self, kept: BooleanBuffer) -> Self {
        match self {
            Self::Few(rows) => Self::Few(UInt64Array::from_iter_values(kept.set_indices().map(|at| rows.value(at)))),
            _ => {
                let count = kept.count_set_bits();
                Self::Mask(kept, count)
            }
        }
    }

    /// What a kernel reads of a column of the batch.
    pub(super) fn input(&self, column: &ArrayRef) -> Result<ArrayRef> {
        Ok(if let Self::Few(rows) = self { take(column, rows, None)? } else { column.clone() })
    }

    /// The row of the batch that a kernel knows as `row`.
    pub(super) fn origin(&self, row: usize) -> usize {
        if let Self::Few(rows) = self { rows.value(row) as usize } else { row }
    }

    /// The nulls of the selected rows, from those of all that a kernel has run on.
    pub(crate) fn nulls(&self, nulls: NullBuffer) -> NullBuffer {
        match self {
            Self::Mask(mask, count) => NullBuffer::new(compact::bits(nulls.inner(), mask, *count)),
            Self::All | Self::Few(_) => nulls,
        }
    }

    /// The selected rows of `columns`.
    pub(crate) fn apply(&self, columns: impl Iterator<Item = Result<(ArrayRef, Span)>>) -> Result<Vec<ArrayRef>> {
        let mut filter = None;
        let apply = |column: Result<(ArrayRef, Span)>| match (self, column?) {
            (&Self::Mask(ref mask, count), (column, Span::Batch | Span::Kernel)) => {
                let prepare = || FilterBuilder::new(&BooleanArray::new(mask.clone(), None)).optimize().build();
                compact(&column, mask, count)
                    .map_or_else(|| Ok(filter.get_or_insert_with(prepare).filter(&column)?), Ok)
            }
            (_, (column, Span::Batch)) => self.input(&column),
            (_, (column, _)) => Ok(column),
        };
        columns.map(apply).collect()
    }
}
