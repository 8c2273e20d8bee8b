//! What is done to each batch.

use datafusion::arrow::error::ArrowError;
use datafusion::arrow::record_batch::RecordBatch;
use datafusion::error::{DataFusionError, Result};
use tightloop_arrow::{Aggregator, Error, ErrorKind, Projector};

/// One kernel of Arrow's is as quick as one of ours, so it takes this many operations for fusing to gain anything.
pub(crate) const WORTH_FUSING: usize = 2;

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Work {
    Rows(Projector),
    Totals(Aggregator),
}

impl Work {
    pub(crate) fn evaluate(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        match self {
            Self::Rows(projector) => projector.evaluate(batch),
            Self::Totals(aggregator) => aggregator.evaluate(batch),
        }
        .map_err(as_datafusion_would)
    }
}

/// Code that looks at the root of an error finds the kind that it knows.
fn as_datafusion_would(error: Error) -> DataFusionError {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::DivisionByZero => DataFusionError::from(ArrowError::DivideByZero).context(message),
        ErrorKind::Overflow => ArrowError::ArithmeticOverflow(message).into(),
        ErrorKind::OutOfRange => ArrowError::CastError(message).into(),
        ErrorKind::Undefined => ArrowError::ComputeError(message).into(),
        _ => DataFusionError::External(Box::new(error)),
    }
}
