//! StableHLO for tightloop: the ops that JAX, PyTorch/XLA and TensorFlow export, and their conversion to loops.
//!
//! With a [`registry`], a module reads, verifies and prints them. [`convert`] writes each op as a formula of its index
//! on the loop emitter's stages, whose planner decides what to store.
//!
//! ```
//! use tightloop_ir::{Module, ParseOptions};
//!
//! let text = "func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
//!     %y = stablehlo.tanh %x : tensor<8xf32>
//!     return %y : tensor<8xf32>
//! }";
//! let module = Module::parse_with(text, &ParseOptions::new().registry(tightloop_stablehlo::registry()))?;
//! assert!(tightloop_stablehlo::convert(module)?.to_string().contains("math.tanh"));
//! # Ok::<(), tightloop_ir::Diagnostic>(())
//! ```

#![forbid(unsafe_code)]

mod converter;
mod counts;
mod flow;
mod ops;
mod program;
mod repeats;
mod scalar;
mod site;
mod table;
mod text;
mod types;

pub use program::{convert, is_stablehlo};
pub use table::{register, registry};
