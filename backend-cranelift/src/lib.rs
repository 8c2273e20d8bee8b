//! Safety checks, machine code and the runtime of tightloop.

mod backend;
mod checks;
mod clif;
mod code;
mod guard;
mod kernel;
mod legalize;
mod lir;
mod lower;
mod object;
mod runtime;
mod target;
mod wide;

pub use backend::{Backend, Capabilities, Listing, Target};
pub use kernel::{Argument, Arguments, DynArg, In, Kernel, Out, Param, ParamTypes, Program, Results, Signature, Typed};
#[cfg(feature = "threads")]
#[doc(no_inline)]
pub use rayon::ThreadPool;
pub use runtime::cancellation::Cancellation;

/// Shared with tightloop's other crates. Not part of the public API: any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::guard::guarded;
    pub use crate::kernel::Places;
    pub use crate::runtime::PerProcess;
}
