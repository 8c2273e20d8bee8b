//! Formulas for tightloop: Python's expressions, with the meaning that NumPy 2 gives them.
//!
//! A [`Formula`] is parsed once. Binding it to operands settles its types, its broadcasting and whatever Python would
//! compute by itself, and leaves a [`Program`] that no longer depends on sizes or values. That is built from the loop
//! emitter's arrays, whose planner decides what to store.
//!
//! ```
//! use tightloop_formula::{DType, Formula, Operand};
//!
//! let formula = Formula::parse("x - mean(x, axis=0)")?;
//! let module = formula.build(&[Operand::declared(DType::Float32, 2)])?;
//! assert!(module.to_string().contains("arith.subf"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod bind;
mod build;
mod dtype;
mod error;
mod number;
mod operand;
mod operation;
mod program;
mod syntax;

use tightloop_ir::Module;

pub use bind::Binding;
pub use dtype::DType;
pub use error::{Error, ErrorKind};
pub use operand::{Operand, Order, Target};
pub use program::Program;
pub use syntax::{MAX_BYTES, MAX_DEPTH};

/// An expression in Python's syntax over named arrays and numbers. Nothing is ever evaluated as Python.
#[derive(Clone, Debug)]
pub struct Formula(syntax::Tree);

impl Formula {
    /// Reads a formula of at most [`MAX_BYTES`] that is nested at most [`MAX_DEPTH`] deep.
    pub fn parse(text: &str) -> Result<Self, Error> {
        syntax::parse(text).map(Self)
    }

    /// The names of its variables, in the order of their first use.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.variables.iter().map(|variable| &*variable.name)
    }

    /// The error that the variable at `position` has no value. It suggests the nearest of the `known` names.
    pub fn undefined<'n>(&self, position: usize, known: impl IntoIterator<Item = &'n str>) -> Error {
        let syntax::Variable { name, place } = &self.0.variables[position];
        Error::new(ErrorKind::Name, *place, format!("`{name}` is not defined")).suggesting(name, known)
    }

    /// Checks the formula for one operand for each of its [variables](Self::variables), as NumPy would.
    pub fn bind(&self, operands: &[Operand<'_>], target: Target<'_>) -> Result<Binding, Error> {
        bind::bind(&self.0, operands, target)
    }

    /// A kernel that takes one argument for each of the variables, which are [declared](Operand::declared) or
    /// described by `operands`, and has one output. A Python number among them becomes a constant, and no parameter.
    pub fn build(&self, operands: &[Operand<'_>]) -> Result<Module, Error> {
        self.build_program(&self.bind(operands, Target::New(Order::RowMajor))?.into_specialized())
    }

    /// The kernel for a program that [`Self::bind`] of this formula has made. It takes each operand that is not a
    /// Python number, those of rank 0 as scalars; then the [numbers](Binding::numbers); and then the result, unless
    /// that overwrites an operand.
    pub fn build_program(&self, program: &Program) -> Result<Module, Error> {
        build::build(program, &Vec::from_iter(self.variables())).map_err(Error::from)
    }
}
