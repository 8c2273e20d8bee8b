//! The rule of each op: first the constraints of the specification, then its meaning, which may rely on them.
//!
//! A meaning reads a tensor only inside its shape, and cannot fault. That leaves the planner free to store any stage.

pub(crate) mod control;
pub(crate) mod elementwise;
pub(crate) mod indexing;
pub(crate) mod linalg;
pub(crate) mod loops;
mod padding;
pub(crate) mod products;
mod reducer;
pub(crate) mod reductions;
pub(crate) mod sorting;
pub(crate) mod views;
pub(crate) mod windows;
