//! Passes that make loops faster.

pub(crate) mod contraction;
pub(crate) mod fuse;
pub(crate) mod licm;
pub(crate) mod nest;
pub(crate) mod normalize;
pub(crate) mod promote;
pub(crate) mod ranges;
pub(crate) mod search;
pub(crate) mod slide;
pub(crate) mod solves;
pub(crate) mod straight;
pub(crate) mod strides;
pub(crate) mod subsets;
pub(crate) mod unroll;
pub(crate) mod vectorize;
