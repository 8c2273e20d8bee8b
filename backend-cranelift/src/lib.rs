//! Safety checks, machine code and the runtime of tightloop.

mod backend;
mod checks;
mod clif;
mod code;
mod kernel;
mod legalize;
mod lir;
mod lower;
mod object;
mod runtime;
mod target;
mod wide;

pub use backend::{Backend, Cancellation, Capabilities, Listing, Target};
pub use kernel::{Argument, Arguments, DynArg, In, Kernel, Out, Param, ParamTypes, Program, Results, Signature, Typed};
#[cfg(feature = "threads")]
#[doc(no_inline)]
pub use rayon::ThreadPool;
