//! Running passes: pipelines, and the names and options by which text asks for them.

pub(crate) mod catalog;
mod options;
pub(crate) mod pipeline;
mod standard;
mod text;
