//! `tightloop opt`.

use std::slice;

use tightloop::ir::{Diagnostic, Module, PrintOptions};

use crate::args::Opt;
use crate::report::{self, Status};
use crate::save;
use crate::source::Source;

const SEPARATOR: &str = "// -----";

pub(crate) fn opt(options: &Opt) -> Result<(), Status> {
    let source = Source::read(&options.file)?;
    let parts = if options.split_input_file { source.text.split(SEPARATOR).collect() } else { vec![&source.text[..]] };
    let (mut printed, mut outcome, mut line) = (Vec::new(), Ok(()), 1);
    for part in parts {
        printed.push(transform(options, &source, part, line).unwrap_or_else(|problem| {
            outcome = Err(source.reject(&problem));
            String::new()
        }));
        line += part.matches('\n').count() as u32;
    }
    let printed = printed.join(&format!("{SEPARATOR}\n"));
    if options.output == std::path::Path::new("-") {
        report::output(&printed);
    } else if outcome.is_ok() {
        save::all(slice::from_ref(&options.output), |_, file| file.write_all(printed.as_bytes()))?;
    }
    outcome
}

fn transform(options: &Opt, source: &Source, part: &str, first_line: u32) -> Result<String, Diagnostic> {
    let parse = source.parse_options().allow_unregistered(options.allow_unregistered_dialect).first_line(first_line);
    let mut module = match Module::parse_with(part, &parse) {
        // The StableHLO that tightloop cannot run is as foreign to it as any other dialect.
        Err(problem) if problem.is_unsupported() && options.allow_unregistered_dialect => {
            Module::parse_with(part, &parse.registry(Default::default())).map_err(|_| problem)?
        }
        parsed => parsed?,
    };
    if options.convert_stablehlo_to_loops {
        module = tightloop::stablehlo::convert(module)?;
    }
    options.passes.0.clone().verify_each(true).run_observed(&mut module, &mut { options.watch })?;
    let print = PrintOptions::new().generic(options.mlir_print_op_generic).locations(options.mlir_print_debuginfo);
    Ok(module.display_with(print).to_string())
}
