//! The builder and the loop emitter. What they emit runs in the interpreter and in the JIT, with and without
//! optimization, and is compared with plain Rust.

mod arrays;
mod builder;
mod compositions;
mod fusion;
mod mixin;
mod nests;
mod plans;
mod steps;
mod total;

use std::io::Write;
use std::process::{Command, Stdio};

use ndarray::{ArrayD, Dimension, IntoDimension};
use tightloop::{Arg, Diagnostic, Interpreter, Jit, Module, OptLevel, Scalar, Trap};

type Engine = Box<dyn Fn(&mut [Arg<'_>]) -> Result<Vec<Scalar>, Trap>>;

/// Each way to call the function `f` of `module`, with its name.
fn engines(module: &Module) -> Vec<(&'static str, Engine)> {
    assert_is_mlir(module);
    let compiled = |level| -> Engine {
        let jit = Jit::builder().opt_level(level).build();
        let program = if uses_llvm(module) {
            // SAFETY: the tests that use raw pointers keep within their arrays, as the interpreter confirms first.
            unsafe { jit.compile_unchecked(module.clone()) }
        } else {
            jit.compile_program(module.clone())
        };
        let kernel = program.unwrap_or_else(|error| panic!("{error}\n{module}")).kernel("f").unwrap();
        Box::new(move |args| kernel.call_dyn(args))
    };
    let interpreted = module.clone();
    vec![
        ("interpreter", Box::new(move |args| Interpreter::new(&interpreted).call("f", args))),
        ("-O0", compiled(OptLevel::Lowering)),
        ("-O2", compiled(OptLevel::Full)),
    ]
}

fn uses_llvm(module: &Module) -> bool {
    module.walk(module.root()).any(|op| module.name(op).starts_with("llvm."))
}

/// Checks that the text of `module` reads back, here and in the program that `MLIR_OPT` names, if that is set.
fn assert_is_mlir(module: &Module) {
    let text = module.to_string();
    assert_eq!(Module::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}")).to_string(), text);
    if let Some(program) = std::env::var_os("MLIR_OPT") {
        let mut oracle = Command::new(program).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        oracle.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        assert!(oracle.wait().unwrap().success(), "mlir-opt refuses\n{text}");
    }
}

/// An array of this shape whose elements all differ.
fn numbered(shape: impl IntoDimension) -> ArrayD<i32> {
    let shape = shape.into_dimension().into_dyn();
    ArrayD::from_shape_vec(shape.clone(), (0..shape.size() as i32).map(|k| 3 * k - 7).collect()).unwrap()
}

/// Calls `engine` on `inputs` and then on zeroed outputs shaped like `like`, and returns those.
fn outputs_of(engine: &Engine, inputs: &[&ArrayD<i32>], like: &[ArrayD<i32>]) -> Result<Vec<ArrayD<i32>>, Trap> {
    let mut outputs: Vec<ArrayD<i32>> = like.iter().map(|array| ArrayD::zeros(array.shape())).collect();
    let mut args = Vec::new();
    for input in inputs {
        args.push(Arg::from(input.as_slice().unwrap()).shaped(input.shape())?);
    }
    for (output, like) in outputs.iter_mut().zip(like) {
        args.push(Arg::from(output.as_slice_mut().unwrap()).shaped(like.shape())?);
    }
    engine(&mut args)?;
    drop(args);
    Ok(outputs)
}

#[track_caller]
fn assert_outputs(module: &Module, inputs: &[&ArrayD<i32>], expected: &[ArrayD<i32>]) {
    for (name, engine) in engines(module) {
        let found = outputs_of(&engine, inputs, expected).unwrap_or_else(|trap| panic!("{name}: {trap}\n{module}"));
        assert_eq!(found, expected, "{name}\n{module}");
    }
}

#[track_caller]
fn assert_traps(module: &Module, inputs: &[&ArrayD<i32>], like: &[ArrayD<i32>], message: &str) {
    for (name, engine) in engines(module) {
        let trap = outputs_of(&engine, inputs, like).expect_err(name).to_string();
        assert!(trap.contains(message), "{name}: {trap}");
    }
}

/// Checks that `result` is an error that says `message` and points into the calling file, at or after the call's line.
#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Diagnostic>, message: &str) {
    let (error, caller) = (result.unwrap_err(), std::panic::Location::caller());
    assert!(error.message().contains(message), "{error}");
    let position = error.position().unwrap_or_else(|| panic!("no position: {error}"));
    assert_eq!(position.file(), caller.file(), "{error}");
    assert!(position.line().abs_diff(caller.line()) <= 8, "{error}");
}

fn count(module: &Module, op_name: &str) -> usize {
    module.walk(module.root()).filter(|&op| module.name(op) == op_name).count()
}
