//! The command line.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, CommandFactory, FromArgMatches, Parser, ValueEnum};
use tightloop::transforms::PassInfo;
use tightloop::{Diagnostic, Jit, JitBuilder, OptLevel, Pipeline};

/// A JIT compiler for loops over arrays. It reads MLIR 22 and StableHLO.
#[derive(Parser)]
#[command(name = "tightloop", version, after_help = format!("{}\n{STATUS}", pass_list()))]
pub(crate) enum Command {
    /// Run passes on a file, in the order given, and print the result
    Opt(Opt),
    /// Compile a file and call its main function
    Run(Run),
    /// Compile every public function of a file, and run nothing
    Compile(Compile),
    /// Evaluate a formula over NumPy files, as NumPy would
    Eval(Eval),
}

const STATUS: &str = "Exit status: 0 success, 1 bad input, 2 bad usage, 3 a fault while running.";

#[derive(Args)]
pub(crate) struct Opt {
    /// An MLIR file, or - for standard input
    #[arg(default_value = "-")]
    pub(crate) file: PathBuf,
    /// Write the result to this file
    #[arg(short, value_name = "FILE", default_value = "-")]
    pub(crate) output: PathBuf,
    /// Accept ops of any name in generic form
    #[arg(long)]
    pub(crate) allow_unregistered_dialect: bool,
    /// Print every op in generic form
    #[arg(long)]
    pub(crate) mlir_print_op_generic: bool,
    /// Print the location of each op
    #[arg(long)]
    pub(crate) mlir_print_debuginfo: bool,
    /// Treat the parts between lines of `// -----` as separate files
    #[arg(long)]
    pub(crate) split_input_file: bool,
    /// Turn StableHLO into loops over memrefs, before any pass
    #[arg(long)]
    pub(crate) convert_stablehlo_to_loops: bool,
    #[command(flatten)]
    pub(crate) watch: Watch,
    #[command(flatten)]
    pub(crate) passes: Passes,
}

#[derive(Args)]
pub(crate) struct Run {
    /// The function to call. The results that have no --output are printed last
    #[arg(short, long, value_name = "NAME", default_value = "main")]
    pub(crate) entry: String,
    /// A NumPy file with the next argument. A bf16 travels as an f32
    #[arg(long, value_name = "FILE.npy")]
    pub(crate) input: Vec<PathBuf>,
    /// Save the next result in this NumPy file
    #[arg(long, value_name = "FILE.npy")]
    pub(crate) output: Vec<PathBuf>,
    /// Call the function this many times, and print the time of the quickest call
    #[arg(long, value_name = "N")]
    pub(crate) repeat: Option<NonZero<usize>>,
    /// Run the unoptimized program in the reference interpreter
    #[arg(long)]
    pub(crate) interpret: bool,
    #[command(flatten)]
    pub(crate) code: Code,
}

#[derive(Args)]
pub(crate) struct Compile {
    /// Print this stage
    #[arg(long, value_name = "STAGE")]
    pub(crate) emit: Option<Emit>,
    /// The architecture to compile for [default: this machine's]
    #[arg(long)]
    pub(crate) target: Option<Architecture>,
    /// Compile this many times, and print the median time of each stage and of the whole
    #[arg(long, value_name = "N")]
    pub(crate) repeat: Option<NonZero<usize>>,
    #[command(flatten)]
    pub(crate) code: Code,
}

#[derive(Args)]
pub(crate) struct Eval {
    /// A Python expression, as in 'where(a > b, sqrt(a), sum(b, axis=0))'
    #[arg(allow_hyphen_values = true)]
    pub(crate) formula: String,
    /// A NumPy file with the value of a variable
    #[arg(long, value_name = "NAME=FILE.npy", value_parser = named_file)]
    pub(crate) input: Vec<(String, PathBuf)>,
    /// Save the result in this NumPy file, instead of printing it
    #[arg(long, value_name = "FILE.npy")]
    pub(crate) output: Option<PathBuf>,
}

fn named_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=').map(|(name, file)| (name.trim().into(), file.into())).ok_or("expected NAME=FILE.npy")
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Emit {
    Mlir,
    Clif,
    Asm,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Architecture {
    #[value(name = "x86_64", alias = "x86-64")]
    X86_64,
    #[value(alias = "arm64")]
    Aarch64,
}

/// What to compile, and how.
#[derive(Args)]
pub(crate) struct Code {
    /// An MLIR file, or - for standard input
    #[arg(default_value = "-")]
    pub(crate) file: PathBuf,
    /// 0 only lowers; any other level optimizes fully
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,
    /// Use no wider vector registers [default: the processor's widest]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(128..))]
    max_vector_bits: Option<u32>,
    /// Spread large loops over at most this many threads [default: one for each core in `run`, none in `compile`]
    #[arg(long, value_name = "N")]
    pub(crate) threads: Option<NonZero<usize>>,
    #[command(flatten)]
    pub(crate) watch: Watch,
}

impl Code {
    pub(crate) fn jit(&self) -> JitBuilder {
        let level = if self.level == 0 { OptLevel::Lowering } else { OptLevel::Full };
        Jit::builder().opt_level(level).max_vector_bits(self.max_vector_bits.unwrap_or(u32::MAX))
    }
}

/// What to show on standard error while passes run.
#[derive(Args, Clone, Copy)]
pub(crate) struct Watch {
    /// Show the IR after each pass
    #[arg(long)]
    pub(crate) mlir_print_ir_after_all: bool,
    /// Say what each pass did to the loops, and why it left others alone
    #[arg(long)]
    pub(crate) remarks: bool,
}

/// A flag for each pass, and `--pass-pipeline`, in the order in which they were typed.
pub(crate) struct Passes(pub(crate) Pipeline);

const PIPELINE: &str = "pass-pipeline";

impl Args for Passes {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flag = |name| Arg::new(name).long(name).action(ArgAction::Append).help_heading("Passes");
        let pass = |info: &'static PassInfo| {
            flag(info.name())
                .help(describe(info, "  "))
                .value_name("OPTIONS")
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("")
                .value_parser(move |options: &str| info.pipeline(options).map_err(usage_error))
        };
        let pipeline = flag(PIPELINE)
            .help("Several passes, as in 'builtin.module(cse,inline{max-ops=50})'")
            .value_name("PIPELINE")
            .value_parser(|text: &str| Pipeline::parse(text).map_err(usage_error));
        command.args(PassInfo::all().map(pass)).arg(pipeline)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Passes {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let typed = |name| Some(matches.indices_of(name)?.zip(matches.get_many::<Pipeline>(name)?));
        let names = PassInfo::all().map(PassInfo::name).chain([PIPELINE]);
        let mut parts: Vec<_> = names.filter_map(typed).flatten().collect();
        parts.sort_by_key(|&(position, _)| position);
        Ok(Self(parts.into_iter().fold(Pipeline::new(), |all, (_, part)| all.append(part.clone()))))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|passes| *self = passes)
    }
}

fn usage_error(problem: Diagnostic) -> String {
    [problem.message()].into_iter().chain(problem.notes()).collect::<Vec<_>>().join("; ")
}

/// What a pass does, with a line for each option.
fn describe(info: &PassInfo, indent: &str) -> String {
    let options = info.options().map(|(name, meaning)| format!("\n{indent}{name}: {meaning}"));
    [info.summary().to_owned()].into_iter().chain(options).collect()
}

fn pass_list() -> String {
    let passes = PassInfo::all().map(|info| format!("  --{}\n      {}\n", info.name(), describe(info, "        ")));
    ["Passes of `opt`:\n".to_owned()].into_iter().chain(passes).collect()
}

/// Reads the process's arguments. On bad usage it exits with 2.
pub(crate) fn parse() -> Command {
    let command = Command::command();
    let long_flags: Vec<&str> =
        command.get_subcommands().flat_map(|it| it.get_arguments()).filter_map(Arg::get_long).collect();
    // LLVM's tools take one dash as well as two.
    let with_two_dashes = |word: OsString| {
        let name = word.to_str().and_then(|word| word.strip_prefix('-')?.split('=').next());
        match name.is_some_and(|name| name == "help" || long_flags.contains(&name)) {
            true => ["-".as_ref(), word.as_os_str()].into_iter().collect(),
            false => word,
        }
    };
    let words: Vec<OsString> = std::env::args_os().map(with_two_dashes).collect();
    Command::from_arg_matches(&command.get_matches_from(words)).unwrap_or_else(|error| error.exit())
}
