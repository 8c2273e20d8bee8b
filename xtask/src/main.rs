//! Development commands for tightloop: `cargo xtask --help`.

#![forbid(unsafe_code)]

mod bench;
mod cross;
mod fuzz;
mod hosts;
mod lint;
mod pipeline;
mod shell;
#[path = "../../tests/support/mod.rs"]
mod support;
mod ulp;

use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Development commands for tightloop.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Take a kernel through every stage, check it against the interpreter and print the time of each stage
    Pipeline(pipeline::Options),
    /// Check the house rules, then run rustfmt, clippy and rustdoc
    Lint(lint::Options),
    /// Time tightloop beside LLVM, XLA and Numba
    Bench(bench::Options),
    /// Build the tests for aarch64 and run them under qemu-user
    Aarch64(cross::Options),
    /// Run the tests with musl as the C library
    Musl(cross::Options),
    /// Build the tests for Windows and run them under Wine
    Windows(cross::Options),
    /// Check the types of the code for macOS
    Macos(cross::Options),
    /// Compare the passes and the JIT with the interpreter on generated programs
    Fuzz(fuzz::Options),
    /// Build and test the packages for Python and C
    Hosts(hosts::Options),
    /// Measure the error of the approximated functions
    Ulp(ulp::Options),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Pipeline(options) => pipeline::run(&options),
        Task::Lint(options) => lint::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Aarch64(options) => cross::aarch64(&options),
        Task::Musl(options) => cross::musl(&options),
        Task::Windows(options) => cross::windows(&options),
        Task::Macos(options) => cross::macos(&options),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::Hosts(options) => hosts::run(&options),
        Task::Ulp(options) => ulp::run(&options),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
