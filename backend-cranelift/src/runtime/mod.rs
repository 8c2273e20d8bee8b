//! What compiled code calls and what it runs with: memory, host functions, faults, threads and the stack.
//!
//! Every compiled function is an [`Entry`]. Its frame holds the arguments and then the results: a word for a scalar,
//! the lanes for a vector, and a [`Record`] for a memref. No helper unwinds; one that fails leaves a trap in the
//! [`Context`] and returns something other than zero.

pub(crate) mod allocation;
pub(crate) mod cancellation;
mod context;
mod copy;
pub(crate) mod floats;
mod fork;
pub(crate) mod heap;
pub(crate) mod helpers;
pub(crate) mod memory;
mod pool;
mod record;
mod sites;
pub(crate) mod stack;
pub(crate) mod threads;

pub(crate) use context::{Context, Entry, Environment};
pub use fork::PerProcess;
pub(crate) use record::{MAX_RANK, MAX_SIZE, Record};
pub(crate) use sites::{Claim, Culprit, Formula, Place, Site};
