//! What the safe API promises: every fault is an error, and a call touches only what it was given.

mod arguments;
mod copies;
mod faults;
mod memory;
mod ranges;
mod rows;
#[cfg(feature = "threads")]
mod threads;

use tightloop::{Jit, JitBuilder, Kernel, Module, OptLevel, Target};

use crate::engines::Engine;

/// Constants that every function of these tests starts with, on its first line.
const CONSTANTS: &str = "%c0 = arith.constant 0 : index %c1 = arith.constant 1 : index %c2 = arith.constant 2 : index";

/// The function `@f`, whose body starts on line 2, and whatever else the module has.
fn module(signature: &str, body: &str, rest: &str) -> Module {
    let text = format!("func.func @f{signature} {{ {CONSTANTS}\n{body}\n}}\n{rest}");
    Module::parse(&text).unwrap_or_else(|problem| panic!("{problem}\n{text}"))
}

fn kernel(jit: JitBuilder, signature: &str, body: &str) -> Kernel {
    jit.build().compile(module(signature, body, "")).unwrap()
}

fn both_levels() -> [JitBuilder; 2] {
    [OptLevel::Lowering, OptLevel::Full].map(|level| Jit::builder().opt_level(level))
}

fn engines(module: &Module) -> Vec<Engine<'_>> {
    let mut engines = Engine::all(module);
    if cfg!(target_arch = "x86_64") {
        engines.push(Engine::compiled("-O2 without AVX", module, Jit::builder().target(Target::X86_64Baseline)));
    }
    engines
}
