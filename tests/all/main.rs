//! The tests that cross layers. They are one program, since each costs a link.

mod accuracy;
#[cfg(feature = "cli")]
mod command;
mod differential;
mod embedding;
mod emitter;
mod engines;
mod every_op;
mod filetests;
#[cfg(feature = "formula")]
mod formula;
mod host;
mod interpreter;
mod limits;
mod motion;
mod reference;
mod released;
mod results;
mod safety;
#[cfg(feature = "stablehlo")]
mod stablehlo;
#[path = "../support/mod.rs"]
mod support;
mod text;
mod verifier;
