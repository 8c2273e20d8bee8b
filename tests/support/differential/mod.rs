//! Differential testing: whatever the interpreter defines for a program, every pass and every way of compiling it
//! must give too. Where it faults on a store that is out of range, so must they. Where it faults otherwise they may
//! give anything, so long as they return.

mod generate;
mod inputs;
mod shrink;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

pub(crate) use generate::generate;
use inputs::Argument;
pub(crate) use shrink::shrink;
use tightloop::ir::dialect::{memref, vector};
use tightloop::transforms::{Observer, PassInfo};
use tightloop::{Arg, HostFunctions, Interpreter, Jit, JitBuilder, Module, OptLevel, Pipeline, Scalar, Trap, TrapKind};

use super::optimizing_jits;

/// Enough for nearly every generated program. After a pass there may be many more ops to run.
const STEP_LIMIT: u64 = 200_000;
const STEP_LIMIT_AFTER_PASSES: u64 = 400 * STEP_LIMIT;

/// A way to run a program other than interpreting it as it is.
pub(crate) struct Engine {
    pub(crate) name: String,
    method: Method,
    printed: Printed,
}

type Call<'a> = dyn Fn(&mut [Arg<'_>]) -> Result<Vec<Scalar>, Trap> + 'a;

enum Method {
    /// These passes, and then the interpreter.
    Passes(Pipeline),
    Compiled(Box<Jit>),
}

#[derive(Clone, Default)]
struct Printed(Arc<Mutex<String>>);

impl Printed {
    fn runner(&self) -> HostFunctions {
        let text = self.0.clone();
        HostFunctions::new().with_runner(move |more| text.lock().expect("printing does not panic").push_str(more))
    }

    fn take(&self) -> String {
        std::mem::take(&mut self.0.lock().expect("printing does not panic"))
    }
}

impl Engine {
    /// Each pass alone, and the default pipeline for each width whether or not this machine has it.
    pub(crate) fn interpreted() -> Vec<Self> {
        let wider = ["256", "512"].map(|bits| format!("optimize{{vector-bits={bits}}}"));
        let engine = |name: String| {
            let pipeline = Pipeline::parse(&name).expect("the pass exists").verify_each(false);
            Self { name, method: Method::Passes(pipeline), printed: Printed::default() }
        };
        let pipeline = Pipeline::optimizing(tightloop::transforms::Target::default().with_miniature_sizes(true));
        let miniature = Self {
            method: Method::Passes(pipeline),
            name: "optimize in miniature".into(),
            printed: Printed::default(),
        };
        PassInfo::all().map(|pass| pass.name().to_owned()).chain(wider).map(engine).chain([miniature]).collect()
    }

    /// `-O0`, `-O2` at each width, with threads, and for the oldest x86-64.
    pub(crate) fn compiled() -> Vec<Self> {
        let engine = |(name, builder): (String, JitBuilder)| {
            let printed = Printed::default();
            Self { name, method: Method::Compiled(Box::new(builder.host_functions(printed.runner()).build())), printed }
        };
        let mut builders = optimizing_jits();
        for bits in [256, 512] {
            let target = tightloop::transforms::Target::default().with_vector_bits(bits).with_masked_access(Some(32));
            let pipeline = Pipeline::optimizing(target.with_vector_registers(bits / 16).with_miniature_sizes(true));
            builders.push((format!("-O2 in miniature at {bits} bits"), Jit::builder().pipeline(pipeline)));
        }
        builders.push(("-O2 with threads".into(), Jit::builder().eager_threads(2)));
        builders.push(("-O0 with threads".into(), Jit::builder().opt_level(OptLevel::Lowering).eager_threads(2)));
        builders.push(("-O0".into(), Jit::builder().opt_level(OptLevel::Lowering)));
        builders.push(("-O0 at 128 bits".into(), Jit::builder().opt_level(OptLevel::Lowering).max_vector_bits(128)));
        builders.into_iter().map(engine).collect()
    }

    /// Compares with `case`.
    pub(crate) fn check(&self, case: &Case) -> Result<(), Failure> {
        let fail = |kind, round, message: String| Failure { engine: self.name.clone(), kind, round, message };
        let compare = |call: &Call<'_>| {
            case.rounds.iter().try_for_each(|round| {
                let found = inputs::after_call(&round.arguments, call)
                    .map(|arguments| Outcome { arguments, printed: self.printed.take() });
                self.printed.take();
                round.compare(found).map_err(|(kind, message)| fail(kind, round.number, message))
            })
        };
        let refusal = |error: tightloop::Diagnostic| fail(FailureKind::Refusal, 0, error.to_string());
        let outcome = catch_unwind(AssertUnwindSafe(|| match &self.method {
            Method::Passes(pipeline) => {
                let mut module = case.module.clone();
                pipeline.run(&mut module).and_then(|()| module.verify()).map_err(refusal)?;
                let interpreter =
                    Interpreter::new(&module).host_functions(self.printed.runner()).step_limit(STEP_LIMIT_AFTER_PASSES);
                compare(&|args| interpreter.call("kernel", args))
            }
            Method::Compiled(jit) => {
                let program = jit.compile_program(case.module.clone()).map_err(refusal)?;
                let kernel = program.kernel("kernel").expect("the program has a @kernel");
                compare(&|args| kernel.call_dyn(args))
            }
        }));
        outcome.unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
            Err(fail(FailureKind::Panic, 0, text.unwrap_or("no message").into()))
        })
    }

    /// The first pass after which the interpreter no longer agrees; `None` if the fault is in the backend.
    fn blame(&self, case: &Case) -> Option<String> {
        struct Judge<'a>(&'a Case, Option<String>);
        impl Observer for Judge<'_> {
            fn after_pass(&mut self, pass: &str, module: &Module) {
                let differs = |round: &Round| round.compare(interpret(module, &round.arguments, false)).is_err();
                if self.1.is_none() && self.0.rounds.iter().any(differs) {
                    self.1 = Some(pass.into());
                }
            }
        }
        let pipeline = match &self.method {
            Method::Passes(pipeline) => pipeline,
            Method::Compiled(jit) => jit.pipeline(),
        };
        let mut judge = Judge(case, None);
        let ran = catch_unwind(AssertUnwindSafe(|| pipeline.run_observed(&mut case.module.clone(), &mut judge)));
        judge.1.or_else(|| (!matches!(ran, Ok(Ok(())))).then(|| "the pipeline".into()))
    }

    /// A small file that shows `failure`, ready for `tightloop run`.
    pub(crate) fn report(&self, case: &Case, failure: &Failure) -> String {
        let one_round = Case::new(case.module.clone(), [failure.round]);
        let recheck = |module: &Module| {
            let case = one_round.with_module(module.clone());
            self.check(&case).err().filter(|again| again.kind == failure.kind).map(|again| (again, case))
        };
        let smallest = shrink(case.module.clone(), |module| recheck(module).is_some());
        let Some((failure, case)) = recheck(&smallest) else {
            return format!("// {failure}\n// It does not fail again.\n{smallest}");
        };
        let culprit = self.blame(&case).unwrap_or("the backend".into());
        format!(
            "// {}\n// The fault is in {culprit}.\n{}",
            failure.to_string().replace('\n', "\n// "),
            case.standalone()
        )
    }
}

/// A program, and what the interpreter makes of it.
pub(crate) struct Case {
    pub(crate) module: Module,
    rounds: Vec<Round>,
}

/// One call.
struct Round {
    number: u64,
    arguments: Vec<Argument>,
    expected: Expected,
}

enum Expected {
    Outcome(Outcome),
    /// Some fault, since a store is out of range and no pass may drop that.
    Fault(Trap),
    /// The call shows poison, or faults at an op that may be removed.
    Anything,
}

struct Outcome {
    arguments: Vec<Argument>,
    printed: String,
}

impl Case {
    /// The generated program of `seed`, with two sets of arguments.
    pub(crate) fn of_seed(seed: u64) -> Self {
        let text = generate(seed);
        let module = Module::parse(&text).unwrap_or_else(|error| panic!("seed {seed} is invalid: {error}"));
        Self::new(module, [0, 1].map(|round| seed % (1 << 32) * 2 + round))
    }

    pub(crate) fn new(module: Module, rounds: impl IntoIterator<Item = u64>) -> Self {
        let round = |number| {
            let arguments = inputs::arguments(&module, number);
            let expected = match interpret(&module, &arguments, true) {
                Ok(outcome) => Expected::Outcome(outcome),
                Err(trap) if trap.kind() == TrapKind::Cancelled => return None,
                Err(trap) if is_stray_store(&module, &trap) => Expected::Fault(trap),
                Err(_) => Expected::Anything,
            };
            Some(Round { number, arguments, expected })
        };
        Self { rounds: rounds.into_iter().filter_map(round).collect(), module }
    }

    /// Another program, with the same first set of arguments.
    pub(crate) fn with_module(&self, module: Module) -> Self {
        Self::new(module, self.rounds.first().map(|round| round.number))
    }

    /// Whether the interpreter gives a result for the first set of arguments.
    pub(crate) fn is_defined(&self) -> bool {
        self.rounds.first().is_some_and(|round| matches!(round.expected, Expected::Outcome(_)))
    }

    /// The program, with a `@main` that passes the first set of arguments and prints what becomes of them.
    pub(crate) fn standalone(&self) -> String {
        let text = self.module.to_string();
        let functions = text.trim_end().trim_start_matches("module {\n").trim_end_matches('}');
        format!("{functions}{}", self.rounds.first().map(|round| inputs::driver(&round.arguments)).unwrap_or_default())
    }
}

fn interpret(module: &Module, arguments: &[Argument], is_reference: bool) -> Result<Outcome, Trap> {
    let (printed, steps) = (Printed::default(), if is_reference { STEP_LIMIT } else { STEP_LIMIT_AFTER_PASSES });
    let interpreter =
        Interpreter::new(module).host_functions(printed.runner()).step_limit(steps).detect_poison(is_reference);
    let arguments = inputs::after_call(arguments, |args| interpreter.call("kernel", args))?;
    Ok(Outcome { arguments, printed: printed.take() })
}

fn is_stray_store(module: &Module, trap: &Trap) -> bool {
    let is_store = |op| {
        use vector::{COMPRESSSTORE, MASKEDSTORE, SCATTER};
        matches!(module.kind(op), memref::STORE | vector::STORE | MASKEDSTORE | COMPRESSSTORE | SCATTER)
    };
    trap.kind() == TrapKind::OutOfBounds
        && module
            .walk(module.root())
            .any(|op| is_store(op) && module.position(module.location(op)).as_ref() == trap.position())
}

impl Round {
    fn compare(&self, found: Result<Outcome, Trap>) -> Result<(), (FailureKind, String)> {
        let expected = match &self.expected {
            Expected::Outcome(outcome) => outcome,
            Expected::Fault(trap) if found.is_ok() => return Err((FailureKind::NoTrap, format!("expected: {trap}"))),
            Expected::Fault(_) | Expected::Anything => return Ok(()),
        };
        let found = found.map_err(|trap| (FailureKind::Trap, trap.to_string()))?;
        let misprint = || {
            (found.printed != expected.printed)
                .then(|| format!("printed {:?}, expected {:?}", found.printed, expected.printed))
        };
        inputs::difference(&expected.arguments, &found.arguments)
            .or_else(misprint)
            .map_or(Ok(()), |it| Err((FailureKind::Result, it)))
    }
}

/// How an engine differs from the interpreter.
#[derive(Debug)]
pub(crate) struct Failure {
    engine: String,
    kind: FailureKind,
    round: u64,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum FailureKind {
    Panic,
    Refusal,
    Trap,
    NoTrap,
    Result,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:?} in round {}: {}", self.engine, self.kind, self.round, self.message)
    }
}
