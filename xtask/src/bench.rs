//! `cargo xtask bench`: builds the command and hands it to the scripts in `bench/`.

use std::env;
use std::path::{self, PathBuf};

use crate::Result;
use crate::shell::{self, cargo, command};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A Python that has numpy, jax, numba and halide
    #[arg(long, default_value = "python3")]
    python: String,
    /// Measure only the whole programs of this folder, and rewrite their table and chart in docs/performance.md
    #[arg(long, value_name = "FOLDER", conflicts_with = "compare")]
    programs: Option<PathBuf>,
    /// Arguments for bench/compare.py, such as `run saxpy --peers llvm`. Without any, every kernel is measured, and their
    /// tables and chart of docs/performance.md are rewritten
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    compare: Vec<String>,
}

pub(crate) fn run(options: &Options) -> Result {
    shell::run(&mut cargo("build --release --package tightloop"))?;
    // This program was built into the same folder.
    let tightloop = env::current_exe()?.with_file_name("tightloop");
    let mut python = command(&options.python);
    match &options.programs {
        Some(folder) => python.args(["bench/report.py", "programs", "--programs"]).arg(path::absolute(folder)?),
        None if options.compare.is_empty() => python.arg("bench/report.py"),
        None => python.arg("bench/compare.py").args(&options.compare),
    };
    shell::run(python.arg("--tightloop").arg(tightloop))
}
