//! Passes that rewrite ops which the backend does not take into ops that it does.

mod affine;
mod allocas;
mod foreign;
mod parallel;
mod vector;

pub use affine::LowerAffine;
pub use allocas::LowerAllocas;
pub use foreign::ExpandOps;
pub use parallel::LowerParallel;
pub use vector::LowerVector;
