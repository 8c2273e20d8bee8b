//! Cuts a loop that slides windows into strips. Each fills its windows afresh, so strips can go to threads.

use tightloop_ir::dialect::scf;
use tightloop_ir::{Op, Rewriter};

use crate::plan::cost;
use crate::plan::loops::{Sliding, cut_into_blocks};

/// A strip has this many rows for each that it shares with the one before, and at least the second number.
const ROWS_FOR_OVERLAP: i64 = 16;
const MIN_ROWS: i64 = 32;

/// Puts `looped` inside a loop over strips, if it has several.
pub(super) fn cut(rewriter: &mut Rewriter<'_>, looped: Op, windows: &Sliding) {
    let Some(rows) = scf::For::new(rewriter, looped).filter(|_| rewriter.results(looped).is_empty()) else {
        return;
    };
    let counter = rows.induction_var(rewriter);
    let height = (windows.overlap * ROWS_FOR_OVERLAP).max(MIN_ROWS);
    // A loop that was split for a reshape no longer counts the rows.
    let counts_rows =
        windows.first_trips.iter().all(|&test| rewriter.is_erased(test) || rewriter.operand(test, 0) == counter);
    if !counts_rows || cost::trips(rewriter, looped) < 2.0 * height as f64 {
        return;
    }
    let start = cut_into_blocks(rewriter, looped, &[rows], height).induction_var(rewriter);
    for &test in &windows.first_trips {
        if !rewriter.is_erased(test) {
            rewriter.set_operand(test, 1, start);
        }
    }
}
