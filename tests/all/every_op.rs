//! Demands everything of every op in the table, so that none can be half done.
//!
//! `tests/ops` holds text as the first release printed it, in both forms. Add to it, but change nothing: text that
//! users have stored must keep reading. Each `.out` is what `mlir-runner` prints for the program beside it.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use tightloop::{HostFunctions, Jit, OptLevel, Target};
use tightloop_interfaces::Expand;
use tightloop_ir::dialect::builtin;
use tightloop_ir::{Interface, Module, OpKind, ParseOptions};

use crate::engines::Engine;

pub(crate) struct Sample {
    custom: &'static str,
    generic: &'static str,
}

macro_rules! sample {
    ($name:literal) => {
        Sample {
            custom: include_str!(concat!("../ops/", $name, ".mlir")),
            generic: include_str!(concat!("../ops/", $name, ".generic.mlir")),
        }
    };
}

/// What safe code can compile, what needs the unchecked entry, what is only read and printed, and what runs as others.
pub(crate) const SAMPLES: [Sample; 4] =
    [sample!("checked"), sample!("unchecked"), sample!("text_only"), sample!("expanded")];

pub(crate) fn read(text: &str) -> Module {
    Module::parse_with(text, &ParseOptions::new().allow_unregistered(true)).unwrap_or_else(|error| panic!("{error}"))
}

impl Sample {
    pub(crate) fn module(&self) -> Module {
        read(self.custom)
    }
}

#[test]
fn the_samples_hold_every_op() {
    let kinds = |module: Module| module.walk(module.root()).map(|op| module.kind(op)).collect::<HashSet<_>>();
    let [checked, unchecked, text_only, expanded] = SAMPLES.map(|sample| kinds(sample.module()));
    for kind in OpKind::builtins() {
        let sample = match kind.builtin_def().unwrap().name() {
            _ if kind == builtin::UNREALIZED_CONVERSION_CAST => &text_only,
            name if name.starts_with("llvm.") => &unchecked,
            _ if <dyn Expand>::builtin(kind).is_some() => &expanded,
            _ => &checked,
        };
        assert!(sample.contains(&kind), "add {kind:?} to tests/ops");
    }
}

#[test]
fn every_op_reads_and_prints_in_both_forms() {
    for sample in SAMPLES {
        let module = sample.module();
        let (custom, generic) = (module.to_string(), module.display_generic().to_string());
        for text in [sample.generic, &custom, &generic] {
            assert_eq!(read(text).display_generic().to_string(), generic);
        }
        // MLIR has no custom form for the intrinsics.
        for name in OpKind::builtins().map(|kind| module.kind_name(kind)).filter(|name| !name.contains(".intr.")) {
            assert!(!custom.contains(&format!("\"{name}\"")), "{name} is printed in generic form");
        }
    }
}

/// Transcendental functions may differ in the last digit that is printed.
pub(crate) fn assert_prints(engine: &str, printed: &str, expected: &str) {
    assert_eq!(printed.lines().count(), expected.lines().count(), "{engine} prints:\n{printed}");
    for (number, (found, wanted)) in (1..).zip(printed.lines().zip(expected.lines())) {
        let are_close = match (found.parse::<f64>(), wanted.parse::<f64>()) {
            (Ok(a), Ok(b)) if wanted.contains('.') => (a - b).abs() <= 1e-5 * b.abs(),
            _ => false,
        };
        assert!(found == wanted || are_close, "{engine} prints {found} on line {number}, expected {wanted}");
    }
}

#[test]
fn every_checked_op_runs_alike_in_every_engine() {
    for (sample, expected) in [(0, include_str!("../ops/checked.out")), (3, include_str!("../ops/expanded.out"))] {
        for engine in Engine::all(&SAMPLES[sample].module()) {
            let outcome = engine.call("main", &mut []);
            assert_eq!(outcome.returned, Ok(Vec::new()), "in {}", engine.name);
            assert_prints(engine.name, &outcome.printed, expected);
        }
    }
}

#[test]
fn every_llvm_op_runs_alike_interpreted_and_compiled() {
    let (module, expected) = (SAMPLES[1].module(), include_str!("../ops/unchecked.out"));
    assert_eq!(Engine::interpreter("the interpreter", &module).call("main", &mut []).printed, expected);
    let printed = Arc::new(Mutex::new(String::new()));
    let sink = printed.clone();
    let runner = HostFunctions::new().with_runner(move |text| sink.lock().unwrap().push_str(text));
    let jit = Jit::builder().host_functions(runner).build();
    assert!(jit.compile_program(module.clone()).is_err(), "the safe entry takes raw pointers");
    // SAFETY: the sample touches only its own stack slot, as the interpreter has just confirmed.
    let program = unsafe { jit.compile_unchecked(module) }.unwrap();
    program.kernel("main").unwrap().call_dyn(&mut []).unwrap();
    assert_eq!(*printed.lock().unwrap(), expected);
}

#[test]
fn every_op_compiles_for_both_targets() {
    let [checked, unchecked, ..] = SAMPLES.map(|sample| sample.module());
    for target in [Target::X86_64, Target::X86_64Baseline, Target::Aarch64] {
        for level in [OptLevel::Lowering, OptLevel::Full] {
            let runner = HostFunctions::new().with_runner(|_| ());
            let jit = Jit::builder().target(target).opt_level(level).host_functions(runner).build();
            jit.compile_program(checked.clone()).unwrap();
            // SAFETY: nothing is called.
            unsafe { jit.compile_unchecked(unchecked.clone()) }.unwrap();
        }
    }
}
