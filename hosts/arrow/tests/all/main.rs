//! The tests of `tightloop-arrow`. Those against DataFusion's own evaluation are in `hosts/datafusion`.

mod aggregates;
mod batches;
mod mistakes;
mod reports;
mod strings;

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Decimal128Array, RecordBatch};
use tightloop_arrow::{Error, Expr, Projector};

fn array(values: impl Array + 'static) -> ArrayRef {
    Arc::new(values)
}

fn decimals(values: &[i128], precision: u8, scale: i8) -> ArrayRef {
    array(Decimal128Array::from(values.to_vec()).with_precision_and_scale(precision, scale).unwrap())
}

fn batch<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, column)| (name, column, true))).unwrap()
}

fn try_evaluate(batch: &RecordBatch, expr: Expr) -> Result<ArrayRef, Error> {
    Ok(Projector::new(&batch.schema(), None, [expr])?.evaluate(batch)?.column(0).clone())
}

#[track_caller]
fn check(batch: &RecordBatch, expr: Expr, expected: impl Array + 'static) {
    assert_eq!(try_evaluate(batch, expr.clone()).unwrap().to_data(), expected.to_data(), "{expr}");
}
