//! `tightloop run`.

use std::fmt::Write;
use std::io;
use std::num::NonZero;
use std::thread;
use std::time::{Duration, Instant};

use tightloop::ir::dialect::func::Func;
use tightloop::ir::{Rewriter, SymbolTable};
use tightloop::{
    Arg, Diagnostic, DiagnosticKind, ElementType, Interpreter, Module, OwnedArray, Scalar, Trap, TrapKind,
};
use tightloop_interfaces::internal::Prototype;

use crate::args::Run;
use crate::compile::{compile_watched, runner};
use crate::inputs::{Entry, Input};
use crate::report::{self, Status};
use crate::source::Source;
use crate::{npy, save};

type Call<'c> = &'c dyn Fn(&mut [Arg<'_>]) -> Result<Vec<OwnedArray>, Trap>;

pub(crate) fn run(options: &Run) -> Result<(), Status> {
    let source = Source::read(&options.code.file)?;
    let reject = |problem| source.reject(&problem);
    let mut module = source.parse().map_err(reject)?;
    expose_entry(&mut module, &options.entry).map_err(reject)?;
    let is_stablehlo = tightloop_stablehlo::is_stablehlo(&module);
    let module = tightloop::stablehlo::convert(module).map_err(reject)?;
    let inputs = load_inputs(&module, options, is_stablehlo).map_err(reject)?;
    let repeat = |call: Call<'_>| repeat(&source, call, inputs, options.repeat.map_or(1, NonZero::get), !is_stablehlo);
    let outcome = if options.interpret {
        let interpreter = Interpreter::new(&module).host_functions(runner());
        repeat(&|arguments| interpreter.run(&options.entry, arguments))
    } else {
        let threads = options.code.threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
        let jit = options.code.jit().host_functions(runner()).threads(threads).build();
        let program = compile_watched(&jit, module, options.code.watch).map_err(reject)?;
        let missing = || report::plain(&format!("@{} cannot be called from outside its module", options.entry));
        let kernel = program.kernel(&options.entry).ok_or_else(missing)?;
        repeat(&|arguments| kernel.run_dyn(arguments))
    };
    let (results, best) = outcome?;
    save::all(&options.output, |position, file| npy::write(&results[position], file))?;
    results[options.output.len()..].iter().for_each(|result| report::output(&text_of(result)));
    if options.repeat.is_some() {
        report::output(&format!("best {:.3} ms\n", best.as_secs_f64() * 1e3));
    }
    Ok(())
}

/// Makes the function to call public, so that no pass removes it.
fn expose_entry(module: &mut Module, name: &str) -> Result<(), Diagnostic> {
    let defined = || Func::all(module).filter(|func| func.entry(module).is_some());
    let Some(entry) = defined().find(|func| func.name(module) == name) else {
        let callable = defined().filter(|it| module.is_public(it.op()) || it.signature(module).inputs.is_empty());
        let names: Vec<String> = callable.take(10).map(|func| format!("{:?}", func.name(module))).collect();
        let problem =
            Diagnostic::new(DiagnosticKind::Invalid, format!("expected a function {name:?} to run, found none"));
        return Err(if names.is_empty() {
            problem
        } else {
            problem.with_note(format!("-e can name {}", names.join(", ")))
        });
    };
    Rewriter::new(module).set_property(entry.op(), "sym_visibility", None);
    Ok(())
}

/// Also checks the number of outputs, so that no work is done in vain.
fn load_inputs(module: &Module, options: &Run, has_signs: bool) -> Result<Vec<Input>, Diagnostic> {
    let symbols = SymbolTable::new(module, module.root());
    let function = symbols.get(&options.entry).and_then(|op| Func::new(module, op)).expect("the entry is there");
    let prototype = Prototype::new(module, &symbols, function)?;
    let (results, files) = (prototype.outputs().count() + prototype.results.len(), options.output.len());
    if files > results {
        return Err(
            module.invalid(function.op(), format_args!("has {results} results to save, found {files} of --output"))
        );
    }
    Entry { module, function, prototype, has_signs }.load(&options.input)
}

/// The results of the last call, and the time of the quickest. If a call `may_write` its inputs, it gets copies.
fn repeat(
    source: &Source,
    call: Call<'_>,
    mut inputs: Vec<Input>,
    times: usize,
    may_write: bool,
) -> Result<(Vec<OwnedArray>, Duration), Status> {
    let (mut results, mut best) = (Vec::new(), Duration::MAX);
    for left in (0..times).rev() {
        results.clear();
        let copies = (may_write && left > 0).then(|| inputs.iter().map(Input::copy).collect::<io::Result<Vec<_>>>());
        let mut copies =
            copies.transpose().map_err(|error| report::plain(&format!("cannot copy the inputs: {error}")))?;
        let arguments = copies.as_mut().unwrap_or(&mut inputs).iter_mut().map(Input::arg);
        let mut arguments = arguments.collect::<Result<Vec<_>, _>>().map_err(|trap| fault(source, &trap))?;
        let start = Instant::now();
        results = call(&mut arguments).map_err(|trap| fault(source, &trap))?;
        best = best.min(start.elapsed());
    }
    Ok((results, best))
}

/// A scalar as MLIR's runner prints it. An array as nested lists with a row on each line, and with all its digits.
pub(crate) fn text_of(result: &OwnedArray) -> String {
    let number = |scalar: Scalar| match (scalar.ty(), scalar.ty().format()) {
        _ if result.is_unsigned() => scalar.bits().to_string(),
        _ if !result.is_array() => scalar.to_string(),
        (ElementType::Bool, _) => (scalar.bits() != 0).to_string(),
        (ElementType::F64, format) => format!("{:?}", format.decode(scalar.bits())),
        (_, format) if format.is_float() => format!("{:?}", format.decode(scalar.bits()) as f32),
        _ => scalar.to_string(),
    };
    let rank = result.shape().len();
    // The number of lists that start at this position.
    let starting = |position: usize| {
        let spans = result.shape().iter().rev().scan(1, |span, &size| Some(*span * size).inspect(|&next| *span = next));
        spans.take_while(|&span| position.is_multiple_of(span)).count()
    };
    let mut text = String::from(if result.scalars().len() == 0 { "[]" } else { "" });
    for (position, scalar) in result.scalars().enumerate() {
        let (opened, closed) = (starting(position), starting(position + 1));
        match opened {
            _ if position == 0 => {}
            0 => text.push_str(", "),
            _ => text.push_str(&format!(",\n{}", " ".repeat(rank - opened))),
        }
        write!(text, "{}{}{}", "[".repeat(opened), number(scalar), "]".repeat(closed))
            .expect("a string takes any text");
    }
    text + "\n"
}

pub(crate) fn fault(source: &Source, trap: &Trap) -> Status {
    let origin = trap.origin().map(|origin| format!("this comes from {origin}"));
    source.report(trap.position(), trap.message(), origin.as_deref().into_iter());
    match trap.kind() {
        TrapKind::Unsupported | TrapKind::Argument => Status::BadInput,
        _ => Status::Fault,
    }
}
