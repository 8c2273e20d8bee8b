//! The tests of `tightloop-datafusion`, and those of `tightloop-arrow` that need DataFusion as their oracle.

mod agreement;
mod generate;
mod plans;
mod types;
