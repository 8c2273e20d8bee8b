//! The C interface of tightloop. Its documentation is that of `include/tightloop.h`.
//!
//! Every function asks the same of its caller: a pointer that is not null points to what its type says, as many of it as
//! any count beside it says, and a handle has not been freed.

#![allow(non_camel_case_types, clippy::missing_safety_doc)]

pub mod array;
pub mod call;
pub mod error;
pub mod kernel;
mod pointers;
