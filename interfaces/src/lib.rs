//! What passes may ask of an op in tightloop, and the reference interpreter.

#![forbid(unsafe_code)]

mod effects;
mod eval;
mod expand;
mod host;
mod index;
mod loop_like;
mod machine;
mod reduction;
mod speculation;
mod subset;

pub use effects::{Effect, Effects, effects, is_effect_free, is_removable};
pub use eval::{Datum, Evaluate, Evaluation, Interpreter};
pub use expand::Expand;
pub use host::{Arg, Element, ElementType, HostFn, HostFunctions, OwnedArray, Scalar, Trap, TrapKind, View, ViewMut};
pub use loop_like::{Carried, Loop, LoopLike, NewYields, block_is_in_loop};
pub use machine::Machine;
pub use speculation::{Speculation, is_speculatable};
pub use subset::{Subset, SubsetExtraction, SubsetInsertion};
#[doc(hidden)]
pub use {
    effects::own_effects,
    speculation::{is_in_bounds, is_pure, is_speculatable_alone},
};

/// Shared with tightloop's other crates. Not part of the public API: any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::expand::expand_all;
    pub use crate::host::{
        ASSUMED_MEMORY, ArgParts, Axis, Buffer, Cells, Declaration, Elements, Extent, HostFunction, HostValue,
        ParamKind, Print, Prototype, Recycler, UntypedView, arrays_of, attribute, linux_memory,
    };
    pub use crate::index::{AffineForm, Arithmetic, Division, Interval, Ranges, Term};
    pub use crate::machine::is_integer_division;
    pub use crate::reduction::{NoReduction, Reduction};
}
