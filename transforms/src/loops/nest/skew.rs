//! Jams the rows of a stencil that works in place, each a few columns behind the row above, whose results it needs.
//!
//! ```text
//! row 0   a a b b b b b b        a: each row alone, up to where the last one starts
//! row 1   a b b b b b b c        b: all rows together
//! row 2   b b b b b b c c        c: each row alone, to its end
//! ```

use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::{Mapping, Rewriter, Value};

use crate::analysis::counted::Counted;
use crate::analysis::ops::body_ops;
use crate::rewrite::compute::{self, for_each};
use crate::rewrite::split::mark_as_remainder;

/// Makes `rows` iterations from `first` on of a perfect nest of two loops that count by 1 and carry no values.
pub(super) fn skew_and_jam(
    rewriter: &mut Rewriter<'_>,
    [outer, inner]: [Counted; 2],
    first: Value,
    rows: i64,
    lag: i64,
) {
    let ([lower, upper, _], ramp) = (inner.bounds(rewriter), (rows - 1) * lag);
    let [zero, count] = [0, rows].map(|it| arith::index(rewriter, it));
    let upper = compute::max(rewriter, lower, upper);
    let length = compute::sub(rewriter, upper, lower);
    // Rows that are shorter than the ramp are all done in its first part.
    let is_long = compute::compare_constant(rewriter, IntPredicate::Ugt, length, ramp);
    let enter = |rewriter: &mut Rewriter<'_>, row: Value| {
        let mut mapping = Mapping::new();
        mapping.insert(outer.induction_var(rewriter), compute::add(rewriter, first, row));
        for op in body_ops(rewriter, outer.body(rewriter)).filter(|&op| op != inner.op()).collect::<Vec<_>>() {
            rewriter.clone_op(op, &mut mapping);
        }
        mapping
    };
    let element = |rewriter: &mut Rewriter<'_>, mapping: &mut Mapping, column: Value| {
        mapping.insert(inner.induction_var(rewriter), column);
        for op in body_ops(rewriter, inner.body(rewriter)).collect::<Vec<_>>() {
            rewriter.clone_op(op, mapping);
        }
    };
    // `edge` is where the first row joins the others, or leaves them.
    let alone = |rewriter: &mut Rewriter<'_>, edge: Value, is_start: bool| {
        let nest = for_each(rewriter, [zero, count], 1, |rewriter, row| {
            let (mut mapping, behind) = (enter(rewriter, row), compute::mul_constant(rewriter, row, lag));
            let edge = compute::sub(rewriter, edge, behind);
            let edge = compute::select(rewriter, is_long, edge, upper);
            let columns = if is_start { [lower, edge] } else { [edge, upper] };
            for_each(rewriter, columns, 1, |rewriter, column| element(rewriter, &mut mapping, column));
        });
        mark_as_remainder(rewriter, nest);
    };

    let start = compute::add_constant(rewriter, lower, ramp);
    let start = compute::select(rewriter, is_long, start, upper);
    alone(rewriter, start, true);
    let row = |row| {
        let row = arith::index(rewriter, row);
        enter(rewriter, row)
    };
    let mut mappings: Vec<Mapping> = (0..rows).map(row).collect();
    let together = for_each(rewriter, [start, upper], 1, |rewriter, column| {
        for (mapping, row) in mappings.iter_mut().zip(0..) {
            let column = compute::add_constant(rewriter, column, -row * lag);
            element(rewriter, mapping, column);
        }
    });
    mark_as_remainder(rewriter, together);
    alone(rewriter, upper, false);
}
