//! What is known of an integer from the ops that compute it: its affine form, and the interval that it lies in.
//!
//! Only `arithmetic` knows which ops add, scale or divide. Everything else that takes an index apart asks it.

mod arithmetic;
mod division;
mod emit;
mod form;
mod interval;
mod read;
#[cfg(test)]
mod tests;

pub use arithmetic::{Arithmetic, Division};
pub use form::{AffineForm, Ranges, Term};
pub use interval::Interval;
