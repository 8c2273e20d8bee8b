//! What a kernel may assume of its columns, from the batches that it has met.

use arrow_array::{Array, ArrayRef};
use arrow_buffer::ArrowNativeType;

use super::call::values;
use crate::emit::interface::Assumed;
use crate::program::Program;
use crate::types::{Class, Range};

const ANY_SIZE: u32 = 128;

/// What holds for `columns`, and for all that `before` held for.
pub(super) fn assume(program: &Program, columns: &[ArrayRef], before: Option<&[Assumed]>) -> Vec<Assumed> {
    let assume = |(position, (column, is_sized)): (usize, (&ArrayRef, bool))| {
        let (needed, before) = (if is_sized { bits(column) } else { ANY_SIZE }, before.map(|before| before[position]));
        let bits = match before {
            _ if needed > 64 => ANY_SIZE,
            Some(before) if needed <= before.bits => before.bits,
            // A column that has outgrown one guess may go on growing, and each step costs a compile.
            Some(_) => needed.next_multiple_of(16),
            None => (needed + 1).next_multiple_of(4).min(needed.next_multiple_of(32)),
        };
        Assumed { has_nulls: has_nulls(column) || before.is_some_and(|before| before.has_nulls), bits }
    };
    columns.iter().zip(program.sized_columns()).enumerate().map(assume).collect()
}

/// The most that any batch could need.
pub(super) fn assume_nothing(columns: usize) -> Vec<Assumed> {
    vec![Assumed { has_nulls: true, bits: ANY_SIZE }; columns]
}

pub(super) fn has_nulls(column: &dyn Array) -> bool {
    column.logical_null_count() > 0
}

/// The bits of a signed integer that holds all of `column`, with what lies under its nulls.
fn bits(column: &dyn Array) -> u32 {
    fn of<T: ArrowNativeType + Into<i128>>(column: &dyn Array) -> u32 {
        let magnitude = |&value: &T| value.into() ^ value.into() >> 127;
        129 - values(column).typed_data().iter().map(magnitude).fold(0, |all, next| all | next).leading_zeros()
    }
    match Class::of(column.data_type()) {
        Class::Exact(stored) if stored == Range::signed(32) => of::<i32>(column),
        Class::Exact(stored) if stored == Range::unsigned(32) => of::<u32>(column),
        Class::Exact(stored) if stored == Range::signed(64) => of::<i64>(column),
        Class::Exact(stored) if stored == Range::unsigned(64) => of::<u64>(column),
        Class::Exact(stored) if stored == Range::signed(128) => of::<i128>(column),
        _ => ANY_SIZE,
    }
}
