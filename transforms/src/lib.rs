//! The passes and pipelines of tightloop.
//!
//! A [`Pass`] rewrites a module and keeps its meaning. A [`Pipeline`] is a list of them, built in Rust or parsed from
//! the names that `mlir-opt` uses. No pass turns a program that runs into one that faults.

#![forbid(unsafe_code)]

mod analysis;
mod cost;
mod driver;
mod loops;
mod lower;
mod math;
mod pass;
mod rewrite;
mod simplify;
mod tensor;

pub use driver::catalog::PassInfo;
pub use driver::pipeline::{Observer, Pipeline};
pub use loops::licm::Licm;
pub use loops::subsets::{SubsetHoisting, hoist_subsets};
#[doc(hidden)]
pub use loops::{
    contraction::TileContractions, fuse::FuseLoops, nest::VectorizeLoops, normalize::NormalizeLoops,
    promote::PromoteMemory, ranges::SplitRanges, search::StripMineSearches, slide::SlideLoads, solves::BlockSolves,
    straight::VectorizeStraightLines, strides::FollowStrides, unroll::UnrollLoops,
};
pub use lower::{ExpandOps, LowerAffine};
#[doc(hidden)]
pub use lower::{LowerAllocas, LowerParallel, LowerVector};
pub use math::math_to_funcs::MathToFuncs;
#[doc(hidden)]
pub use math::{contract::FuseMultiplyAdd, expand::ExpandMath, narrow::NarrowIntegers};
pub use pass::{Pass, PassContext, Remark};
pub use rewrite::hoist::{hoist_invariants, hoist_invariants_from_regions};
pub use simplify::{canonicalize::Canonicalize, cse::Cse, inline::Inline, symbol_dce::SymbolDce};
#[doc(hidden)]
pub use simplify::{lift::LiftCfToScf, no_alias::MarkNoAlias};
pub use tensor::bufferize::{Bufferize, ParameterLayout};
pub use tightloop_interfaces::Machine as Target;
