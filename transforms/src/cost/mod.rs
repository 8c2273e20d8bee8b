//! What pays: estimates that steer the passes, and never decide what is legal.

pub(crate) mod ops;
pub(crate) mod reuse;
pub(crate) mod tiles;
