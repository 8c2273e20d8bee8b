//! The `tightloop` command: `opt`, `run`, `compile` and `eval`.

mod args;
mod compile;
mod eval;
mod inputs;
mod npy;
mod opt;
mod report;
mod run;
mod save;
mod source;

use std::process::ExitCode;

use args::Command;

fn main() -> ExitCode {
    let outcome = match args::parse() {
        Command::Opt(options) => opt::opt(&options),
        Command::Run(options) => run::run(&options),
        Command::Compile(options) => compile::compile(&options),
        Command::Eval(options) => eval::eval(&options),
    };
    outcome.map_or_else(|status| ExitCode::from(status as u8), |()| ExitCode::SUCCESS)
}
