//! The passes and pipelines of tightloop.
//!
//! A [`Pass`] rewrites a module and keeps its meaning. A [`Pipeline`] is a list of them, built in Rust or parsed from
//! the names that `mlir-opt` uses. No pass turns a program that runs into one that faults.

#![forbid(unsafe_code)]

mod alias;
mod blocks;
mod bufferize;
mod canonicalize;
mod catalog;
mod cfg;
mod compute;
mod contract;
mod counted;
mod cse;
mod expand_math;
mod greedy;
mod hints;
mod inline;
mod licm;
mod lift;
mod lower;
mod math_to_funcs;
mod nest;
mod options;
mod pass;
mod pipeline;
mod promote;
mod standard;
mod symbol_dce;
mod unroll;
mod vectorize;

#[doc(hidden)]
pub use alias::MarkNoAlias;
pub use bufferize::{Bufferize, ParameterLayout};
pub use canonicalize::Canonicalize;
pub use catalog::PassInfo;
#[doc(hidden)]
pub use contract::FuseMultiplyAdd;
pub use cse::Cse;
#[doc(hidden)]
pub use expand_math::ExpandMath;
pub use inline::Inline;
pub use licm::{Licm, SubsetHoisting, hoist_invariants, hoist_invariants_from_regions, hoist_subsets};
#[doc(hidden)]
pub use lift::LiftCfToScf;
pub use lower::{ExpandOps, LowerAffine};
#[doc(hidden)]
pub use lower::{LowerParallel, LowerVector};
pub use math_to_funcs::MathToFuncs;
#[doc(hidden)]
pub use nest::VectorizeLoops;
pub use pass::{Pass, PassContext, Remark};
pub use pipeline::{Observer, Pipeline};
#[doc(hidden)]
pub use promote::PromoteMemory;
pub use symbol_dce::SymbolDce;
pub use tightloop_interfaces::Machine as Target;
#[doc(hidden)]
pub use unroll::UnrollLoops;
