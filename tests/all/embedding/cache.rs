//! Compiles that meet in the cache share code and nothing else. A panic on the way in is an error.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tightloop::transforms::{Pass, PassContext};
use tightloop::{
    Diagnostic, DiagnosticKind, Jit, KernelBuilder, Listing, Module, ParseOptions, Pipeline, Trace, Trap, Type,
};

/// Calls a function each time that it runs.
struct Probe<F>(F);

impl<F: Fn() + Send + Sync + 'static> Pass for Probe<F> {
    fn name(&self) -> &str {
        "probe"
    }

    fn run(&self, _: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        self.0();
        Ok(())
    }
}

fn probed(probe: impl Fn() + Send + Sync + 'static) -> Jit {
    Jit::builder().pipeline(Pipeline::new().then(Probe(probe)).append(Pipeline::lowering())).cache(8).build()
}

#[test]
fn a_panic_in_a_pass_is_an_error_on_every_way_in() {
    let jit = probed(|| panic!("a slip in the pass"));
    let module = || jit.parse("func.func @f() { return }").unwrap();
    let problems = [
        jit.compile(module()).unwrap_err(),
        jit.compile_traced(module(), &mut Trace::new()).unwrap_err(),
        jit.lower(module()).unwrap_err(),
        jit.listing(module(), Listing::Asm).unwrap_err(),
        jit.pipeline().run(&mut module()).unwrap_err(),
    ];
    for problem in problems {
        assert_eq!(problem.kind(), DiagnosticKind::Internal);
        assert!(problem.message().contains("probe") && problem.message().contains("a slip in the pass"), "{problem}");
    }
}

#[test]
fn two_compiles_never_share_a_written_global() {
    let text = r#"memref.global "private" @count : memref<i64> = dense<0>
        func.func @next(%step: i64) -> i64 {
          %count = memref.get_global @count : memref<i64>
          %old = memref.atomic_rmw addi %step, %count[] : (i64, memref<i64>) -> i64
          return %old : i64
        }"#;
    let jit = Jit::builder().cache(8).build();
    let [first, second] = [(); 2].map(|()| jit.compile_text(text).unwrap().typed::<(i64,), i64>().unwrap());
    assert_eq!([&first, &first, &second, &first].map(|next| next.call((5,)).unwrap()), [0, 5, 0, 10]);
}

#[test]
fn a_cached_program_reports_its_callers_own_positions() {
    let compiles = Arc::new(AtomicUsize::new(0));
    let counter = compiles.clone();
    let jit = probed(move || _ = counter.fetch_add(1, Relaxed));
    let place = |trap: Trap| format!("{} from {:?}", trap.position().unwrap(), trap.origin().map(ToString::to_string));
    let kernels = [("a.mlir", 0), ("b.mlir", 3), ("a.mlir", 0)].map(|(file, blank_lines)| {
        let text = format!(
            "{}func.func @f(%n: i32) -> i32 {{\n%r = arith.divsi %n, %n : i32 loc(\"{file}.py\":7:1)\nreturn %r : i32\n}}",
            "\n".repeat(blank_lines)
        );
        let module = Module::parse_with(&text, &ParseOptions::new().file(file)).unwrap();
        (jit.compile(module).unwrap(), file, blank_lines)
    });
    for (kernel, file, blank_lines) in kernels {
        let faults = [kernel.call((0,)).unwrap_err(), kernel.run((0,)).unwrap_err()];
        for fault in faults.into_iter().chain(kernel.typed::<(i32,), i32>().unwrap().call((0,)).err()) {
            assert_eq!(place(fault), format!("{file}:{}:6 from Some(\"{file}.py:7:1\")", blank_lines + 2));
        }
        let misfits = [kernel.call(()).err(), kernel.run((0.5,)).err(), kernel.typed::<(i32,), ()>().err()];
        for misfit in misfits {
            assert_eq!(place(misfit.unwrap()), format!("{file}:{}:1 from None", blank_lines + 1));
        }
    }
    assert_eq!(compiles.load(Relaxed), 1);
}

#[test]
fn ops_that_shared_a_position_are_told_apart_for_a_later_caller() {
    let jit = Jit::builder().cache(8).build();
    let build = |is_spread: bool| {
        let k = KernelBuilder::new("quotients");
        let (a, b) = (k.scalar("a", Type::I32), k.scalar("b", Type::I32));
        let ([p, q], lines) = if is_spread {
            let first = (a.sdiv(b), line!());
            let second = (b.sdiv(a), line!());
            ([first.0, second.0], [first.1, second.1])
        } else {
            ([(a, b), (b, a)].map(|(x, y)| x.sdiv(y)), [line!(); 2])
        };
        k.returns(p + q);
        (k.finish().unwrap(), lines)
    };
    for (module, lines) in [false, true, false].map(build) {
        let kernel = jit.compile(module).unwrap();
        assert_eq!([(1, 0), (0, 1)].map(|it| kernel.call(it).unwrap_err().position().unwrap().line()), lines);
    }
}

#[test]
fn a_compile_that_fails_names_the_same_place_with_a_cache_as_without() {
    let text = "func.func private @missing()
        func.func @f() {
          func.call @missing() : () -> ()
          %wide = arith.constant 1 : i128 loc(\"model.py\":3:4)
          return
        }";
    let [cached, plain] = [8, 0].map(|size| Jit::builder().cache(size).build().compile_text(text).unwrap_err());
    assert!(plain.position().is_some());
    assert_eq!(cached, plain);
}
