//! XLA's loop emitter for tightloop: shapes, arrays, loop nests, and array programs with their planner.
//!
//! There are two levels. A [`LoopEmitter`] emits one nest over a [`Shape`] and fills [`Array`]s from a generator, in
//! any function that a [`Builder`](tightloop_ir::Builder) is building. A [`KernelBuilder`] makes a whole function from
//! [`Lazy`] arrays, and plans which of them to compute where they are read and which to store.

#![forbid(unsafe_code)]

mod array;
mod emitter;
mod index;
mod lazy;
mod nest;
mod plan;
mod shape;
mod stage;

pub use array::Array;
pub use emitter::LoopEmitter;
pub use index::{Index, IntoIndex};
pub use lazy::{Arrays, Edge, Elements, KernelBuilder, Lazy};
pub use nest::{Flat, InLayoutOrder, Nest, NestPlan, Nesting, Parallel, Partitioned, Unrolled};
pub use shape::{Extent, Shape};
pub use stage::Placement;

/// What the front ends share with this crate. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::lazy::Variables;
}
