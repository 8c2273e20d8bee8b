//! `tightloop compile`.

use std::time::{Duration, Instant};

use tightloop::{Diagnostic, HostFunctions, Jit, Listing, Module, Program, Target, Trace};

use crate::args::{Architecture, Compile, Emit, Watch};
use crate::report::{self, Status};
use crate::source::Source;

pub(crate) fn compile(options: &Compile) -> Result<(), Status> {
    let source = Source::read(&options.code.file)?;
    let mut jit = options.code.jit().host_functions(runner()).target(match options.target {
        None => Target::Host,
        Some(Architecture::X86_64) => Target::X86_64,
        Some(Architecture::Aarch64) => Target::Aarch64,
    });
    if let Some(threads) = options.code.threads {
        jit = jit.threads(threads.get());
    }
    compile_source(options, &jit.build(), &source).map_err(|problem| source.reject(&problem))
}

fn compile_source(options: &Compile, jit: &Jit, source: &Source) -> Result<(), Diagnostic> {
    compile_watched(jit, source.parse()?, options.code.watch)?;
    if let Some(stage) = options.emit {
        report::output(&match stage {
            Emit::Mlir => jit.lower(source.parse()?)?.to_string(),
            Emit::Clif => jit.listing(source.parse()?, Listing::Clif)?,
            Emit::Asm => jit.listing(source.parse()?, Listing::Asm)?,
        });
    }
    options.repeat.map_or(Ok(()), |rounds| time(jit, source, rounds.get()))
}

/// The external functions that `mlir-runner`'s libraries provide.
pub(crate) fn runner() -> HostFunctions {
    HostFunctions::new().with_runner(report::output)
}

/// Compiles, and shows on standard error what `watch` asks for.
pub(crate) fn compile_watched(jit: &Jit, module: Module, watch: Watch) -> Result<Program, Diagnostic> {
    let trace = if watch.remarks { Trace::new().with_remarks() } else { Trace::new() };
    let mut trace = if watch.mlir_print_ir_after_all { trace.with_ir() } else { trace };
    let program = jit.compile_traced(module, &mut trace);
    trace.stages().for_each(|stage| stage.ir().into_iter().for_each(|ir| report::dump(stage.name(), ir)));
    trace.remarks().for_each(report::say);
    program
}

/// Prints the median time of each stage, and of all from text to callable code.
fn time(jit: &Jit, source: &Source, rounds: usize) -> Result<(), Diagnostic> {
    let (mut trace, mut totals, mut stages) = (Trace::new(), Vec::new(), Vec::new());
    for _ in 0..rounds {
        let start = Instant::now();
        let module = source.parse()?;
        let parsing = start.elapsed();
        let program = jit.compile_traced(module, &mut trace)?;
        totals.push(start.elapsed());
        drop(program);
        stages.resize(1 + trace.stages().len(), Vec::new());
        let times = [parsing].into_iter().chain(trace.stages().map(|stage| stage.time()));
        stages.iter_mut().zip(times).for_each(|(stage, time)| stage.push(time));
    }
    for (name, times) in ["parse"].into_iter().chain(trace.stages().map(|stage| stage.name())).zip(stages) {
        report::say(format_args!("{name:>32} {:8.3} ms", median_ms(times)));
    }
    report::output(&format!("median {:.3} ms\n", median_ms(totals)));
    Ok(())
}

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}
