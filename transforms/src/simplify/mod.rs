//! Passes that make a program smaller or plainer, whatever it computes.

pub(crate) mod canonicalize;
pub(crate) mod cse;
pub(crate) mod inline;
pub(crate) mod lift;
pub(crate) mod no_alias;
pub(crate) mod symbol_dce;
