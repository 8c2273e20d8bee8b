//! Compiled filters, projections and aggregates over Arrow record batches.
//!
#![doc = include_str!("../../../docs/queries.md")]
#![forbid(unsafe_code)]

mod aggregator;
mod emit;
mod error;
mod expr;
mod filter;
mod program;
mod projector;
mod run;
mod types;

pub use aggregator::{Aggregate, Aggregator};
pub use error::{Error, ErrorKind};
pub use expr::{Expr, MAX_DEPTH, call, case, col, lit};
pub use program::MAX_OPERATIONS;
pub use projector::Projector;

/// What an engine may share between its partitions.
const _: () = {
    const fn is_shareable<T: Send + Sync + 'static>() {}
    is_shareable::<(Expr, Projector, Aggregator, Error)>();
};
