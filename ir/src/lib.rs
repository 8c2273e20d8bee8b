//! The intermediate representation of tightloop: MLIR's ops, regions, blocks, types and attributes.
//!
//! A [`Module`] owns everything. Handles such as [`Op`] and [`Value`] are 4-byte indices that mean something only in
//! the module that made them, or in a clone of it. Read through the module and edit through a [`Rewriter`].

#![forbid(unsafe_code)]

mod affine_map;
mod attr;
mod builder;
mod bytes;
mod clone;
mod diagnostic;
pub mod dialect;
mod dominance;
mod entity;
mod intern;
mod layout;
pub mod limits;
mod location;
mod module;
mod new_op;
mod op_def;
mod registry;
mod rewriter;
mod scalar;
mod signature;
mod symbols;
mod text;
mod types;
mod uses;
mod verify;
mod walk;

pub use affine_map::{AffineExpr, AffineMap, AffineOp, Constraint, IntegerSet};
pub use attr::{Attr, AttrKind, CombiningKind, FastMath, Overflow};
pub use builder::{Builder, Emit, Expr, ForLoop, Function, OpenLoop, Operand, Outcome, Phi, Values};
pub use clone::Mapping;
pub use diagnostic::{Diagnostic, DiagnosticKind};
#[doc(hidden)]
pub use dominance::Dominance;
pub use entity::{Block, Op, Region, Value};
pub use location::{Location, Position};
pub use module::{Definition, Module};
pub use new_op::NewOp;
pub use op_def::{Interface, OpDef, OpKind, Traits};
pub use registry::Registry;
pub use rewriter::{InsertionPoint, Rewriter};
pub use symbols::SymbolTable;
pub use text::{ParseOptions, PrintOptions};
pub use types::{
    DYNAMIC, FloatKind, FunctionType, Layout, MemRefType, Signedness, Strided, StructType, TensorType, Type, TypeKind,
    VectorType,
};
pub use uses::Use;

/// Shared with tightloop's other crates. Not part of the public API: any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::builder::{ModuleBuilder, flatten};
    pub use crate::bytes::Bytes;
    pub use crate::entity::{Entity, SideTable};
    pub use crate::op_def::Family;
    pub use crate::signature::describe;

    /// The hooks for the custom syntax of a front end.
    pub mod text {
        pub use crate::text::{Argument, DialectSyntax, Draft, OpSyntax, Reader, Writer, commas};
    }

    /// The meaning of each element-wise op.
    pub mod scalar {
        pub use crate::scalar::*;
    }
}
