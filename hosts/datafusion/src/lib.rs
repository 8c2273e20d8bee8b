//! An optimizer rule that compiles DataFusion's filters, projections and aggregates with tightloop.
//!
//! ```
//! use datafusion::execution::SessionStateBuilder;
//! use datafusion::prelude::SessionContext;
//!
//! #[tokio::main]
//! async fn main() -> datafusion::error::Result<()> {
//!     let state = tightloop_datafusion::install(SessionStateBuilder::new_with_default_features()).build();
//!     let ctx = SessionContext::new_with_state(state);
//!     let query = "SELECT sum(value * value % 7) FROM range(1000000) WHERE value % 3 = 0";
//!     ctx.sql(query).await?.show().await?;
//!     ctx.sql(&format!("EXPLAIN {query}")).await?.show().await // It has a CompiledExec.
//! }
//! ```

mod aggregates;
#[cfg(feature = "ballista")]
mod ballista;
mod cache;
mod chain;
mod exec;
mod rule;
mod subtree;
mod translate;
mod work;

use std::sync::Arc;

use datafusion::execution::SessionStateBuilder;

#[cfg(feature = "ballista")]
pub use self::ballista::CompilingEngine;
pub use self::rule::CompileExpressions;

/// Adds [`CompileExpressions`] after the rules that `builder` has.
pub fn install(builder: SessionStateBuilder) -> SessionStateBuilder {
    builder.with_physical_optimizer_rule(Arc::new(CompileExpressions::new()))
}
