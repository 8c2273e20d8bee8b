//! The built-in ops: a table of kinds for each dialect, with views of the structured ops.
//!
//! Operands and properties stand exactly as in MLIR 22's generic form. Views assume a verified op and may panic on
//! any other. A [`Builder`](crate::Builder) makes ops and checks them; the hidden functions here, which tightloop's own
//! passes use, check nothing.

/// One row for each op: its constant, its name, its family if it is element-wise, and its traits.
macro_rules! ops {
    ($number:literal $dialect:literal; $($kind:ident = $name:literal, $($family:ident,)? [$($traits:ident),*];)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Row { $($kind),* }

        $(
            #[doc = concat!("`", $dialect, ".", $name, "`")]
            pub const $kind: $crate::OpKind = $crate::OpKind($number << $crate::OpKind::ROW_BITS | Row::$kind as u32);
        )*

        pub(super) static TABLE: [$crate::OpDef; [$(Row::$kind),*].len()] = [$(
            $crate::OpDef::builtin(
                concat!($dialect, ".", $name),
                [$($crate::op_def::Family::$family,)? $crate::op_def::Family::Other][0],
                [$({ let _ = stringify!($family); $crate::Traits::ELEMENTWISE },)? $crate::Traits::NONE][0]
                    $(.union($crate::Traits::$traits))*,
            )
        ),*];
    };
}

/// A `Copy` wrapper around an op of a known kind.
macro_rules! view {
    ($(#[$doc:meta])* $name:ident, $kinds:pat) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name($crate::Op);

        impl $name {
            /// The view of `op`, if it is of the right kind.
            #[inline]
            pub fn new(module: &$crate::Module, op: $crate::Op) -> Option<Self> {
                matches!(module.kind(op), $kinds).then_some(Self(op))
            }

            /// The op itself.
            pub fn op(self) -> $crate::Op {
                self.0
            }
        }
    };
}

mod access;
pub mod affine;
pub mod arith;
pub mod bufferization;
pub mod builtin;
pub mod cf;
pub mod func;
mod hints;
pub mod index;
pub mod llvm;
pub mod math;
pub mod memref;
mod mixed;
pub mod scf;
pub mod tensor;
pub mod ub;
pub mod vector;

#[doc(hidden)]
pub use access::Access;
#[doc(hidden)]
pub use hints::LoopHints;
pub use memref::slice::Slice;
pub use mixed::{Mixed, output_shape, reassociation};

/// Each dialect's rows, at the number that its table starts with.
pub(crate) static TABLES: [&[crate::OpDef]; 14] = [
    &builtin::TABLE,
    &func::TABLE,
    &cf::TABLE,
    &ub::TABLE,
    &arith::TABLE,
    &math::TABLE,
    &scf::TABLE,
    &affine::TABLE,
    &memref::TABLE,
    &tensor::TABLE,
    &bufferization::TABLE,
    &vector::TABLE,
    &llvm::TABLE,
    &index::TABLE,
];

const VERIFIED: &str = "the op is verified";
