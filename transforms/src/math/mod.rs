//! Passes that choose how arithmetic and mathematical functions are computed.

pub(crate) mod contract;
pub(crate) mod expand;
pub(crate) mod math_to_funcs;
pub(crate) mod narrow;
