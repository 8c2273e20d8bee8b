//! `cargo xtask fuzz`: the long run of the differential tests. The programs run in child processes, so that a crash or
//! a hang in compiled code is a finding rather than the end of the run.

use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, panic, process, thread};

use tightloop::ir::Op;
use tightloop::ir::dialect::{arith, math};
use tightloop::{HostFunctions, Interpreter, Module};

use crate::support::arrays;
use crate::support::differential::{Case, Engine, generate, shrink};
use crate::{Result, shell};

const BATCH: u64 = 2000;
const PATIENCE: Duration = Duration::from_secs(60);

/// Lowers without optimizing. `mlir-opt` folds as it goes all the same.
const MLIR_PIPELINE: &str = "builtin.module(convert-elementwise-to-linalg,\
    one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops,scf-forall-to-for,\
    func.func(lower-vector-mask,lower-vector-multi-reduction),\
    convert-vector-to-scf{full-unroll},expand-strided-metadata,affine-expand-index-ops,\
    lower-affine,convert-math-to-funcs,convert-scf-to-cf,arith-expand,convert-vector-to-llvm,convert-math-to-llvm,\
    convert-math-to-libm,convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts)";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many programs to generate
    #[arg(long, default_value_t = 100_000)]
    count: u64,
    /// The seed of the first
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Give each program to every engine, rather than to two passes and two JITs in turn
    #[arg(long)]
    thorough: bool,
    /// Give each program only to the engines with this text in their name
    #[arg(long)]
    only: Option<String>,
    /// Check only the programs that have this text, such as the name of an op, or "idiom"
    #[arg(long)]
    with: Option<String>,
    /// Compare one program in this many with mlir-runner, if it is installed; 0 for none
    #[arg(long, default_value_t = 500)]
    mlir_every: u64,
    /// Stop after this many failures
    #[arg(long, default_value_t = 20)]
    max_failures: usize,
    /// Check the @kernel of this file at every length, in place of generated programs
    #[arg(long)]
    file: Option<PathBuf>,
    /// Generate array programs, and compare their plans, in place of loops
    #[arg(long)]
    arrays: bool,
    /// Check the programs in this process
    #[arg(long, hide = true)]
    worker: bool,
}

pub(crate) fn run(options: &Options) -> Result {
    fs::create_dir_all(folder())?;
    if let Some(file) = &options.file {
        let case = Case::new(Module::parse(&fs::read_to_string(file)?)?, 0..71);
        let mut engines = Engine::interpreted().into_iter().chain(Engine::compiled()).filter(|it| options.wants(it));
        return engines.try_for_each(|engine| engine.check(&case)).map_err(|failure| failure.to_string().into());
    }
    let seeds = options.seed..options.seed + options.count;
    if options.worker { work(options, seeds) } else { supervise(options, seeds) }
}

impl Options {
    fn wants(&self, engine: &Engine) -> bool {
        self.only.as_ref().is_none_or(|text| engine.name.contains(text))
    }
}

fn folder() -> PathBuf {
    shell::root().join("target/fuzz")
}

/// Saves a finding, and gives the line that reports it.
fn save(seed: u64, report: &str) -> Result<String> {
    let path = folder().join(format!("{seed}.mlir"));
    fs::write(&path, report)?;
    let summary: Vec<_> = report.lines().map_while(|line| line.strip_prefix("// ")).collect();
    Ok(format!("{}: {}", path.display(), summary.join(" ")))
}

fn supervise(options: &Options, seeds: Range<u64>) -> Result {
    let (start, mut next) = (Instant::now(), seeds.start);
    let (mut defined, mut agreed_with_mlir, mut failures) = (0, 0, 0);
    while next < seeds.end && failures < options.max_failures {
        let (first, mut finding) = (next, None);
        let output = worker(options, first..seeds.end.min(first + BATCH)).stderr(Stdio::inherit()).output()?;
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            match line.split_once(' ').unwrap_or((line, "")) {
                ("seed", seed) => next = seed.parse::<u64>()? + 1,
                ("defined", _) => defined += 1,
                ("agreed", _) => agreed_with_mlir += 1,
                (_, report) => finding = Some(report.to_owned()),
            }
        }
        if next == first {
            return Err(format!("a worker ended with {} before its first program", output.status).into());
        }
        if !output.status.success() {
            let program = if options.arrays { String::new() } else { shrink_crash(next - 1) };
            finding = Some(save(next - 1, &format!("// The worker ended with {}.\n{program}", output.status))?);
        }
        failures += finding.inspect(|finding| println!("{finding}")).iter().count();
    }
    let (count, seconds) = (next - seeds.start, start.elapsed().as_secs());
    println!(
        "{count} programs in {seconds} s: {defined} had a defined result, and {agreed_with_mlir} were also run by MLIR"
    );
    if failures == 0 { Ok(()) } else { Err(format!("{failures} failed").into()) }
}

fn this_task() -> Command {
    let mut command = Command::new(env::current_exe().unwrap_or_default());
    command.arg("fuzz");
    command
}

fn worker(options: &Options, seeds: Range<u64>) -> Command {
    let mut command = this_task();
    command.args(["--worker", &format!("--seed={}", seeds.start), &format!("--count={}", seeds.end - seeds.start)]);
    command.arg(format!("--mlir-every={}", options.mlir_every)).args(options.thorough.then_some("--thorough"));
    command.args(options.arrays.then_some("--arrays"));
    command.args(options.only.iter().map(|text| format!("--only={text}")));
    command.args(options.with.iter().map(|text| format!("--with={text}")));
    command
}

/// The smallest form of a program that still ends its process on a signal.
fn shrink_crash(seed: u64) -> String {
    let Ok(module) = Module::parse(&generate(seed)) else { return String::new() };
    let path = folder().join(format!("{seed}.mlir"));
    let crashes = |module: &Module| {
        let ended =
            fs::write(&path, module.to_string()).ok().and_then(|()| briefly(this_task().arg("--file").arg(&path)));
        ended.is_some_and(|status| status.code().is_none())
    };
    if crashes(&module) { shrink(module, crashes) } else { module }.to_string()
}

/// How `command` ends, unless it cannot start or takes too long.
fn briefly(command: &mut Command) -> Option<ExitStatus> {
    let (mut child, start) = (command.stderr(Stdio::null()).spawn().ok()?, Instant::now());
    while start.elapsed() < PATIENCE / 10 {
        if let Some(status) = child.try_wait().ok()? {
            return Some(status);
        }
        thread::sleep(Duration::from_millis(5));
    }
    child.kill().and_then(|()| child.wait()).ok();
    None
}

/// Checks programs until one fails, and says on standard output how far it has come.
fn work(options: &Options, seeds: Range<u64>) -> Result {
    let (alive, watchdog) = mpsc::channel();
    thread::spawn(move || {
        if std::iter::repeat_with(|| watchdog.recv_timeout(PATIENCE)).find_map(|it| it.err())
            == Some(RecvTimeoutError::Timeout)
        {
            eprintln!("no progress in {PATIENCE:?}");
            process::exit(1);
        }
    });
    let groups = [Engine::interpreted(), Engine::compiled()]
        .map(|group| Vec::from_iter(group.into_iter().filter(|it| options.wants(it))));
    for seed in seeds {
        println!("seed {seed}");
        if options.with.as_ref().is_some_and(|text| !generate(seed).contains(text)) {
            continue;
        }
        alive.send(())?;
        if options.arrays {
            match arrays::check(seed) {
                Ok(true) => println!("defined"),
                Ok(false) => {}
                Err(report) => {
                    println!("failed {}", save(seed, &report)?);
                    return Ok(());
                }
            }
            continue;
        }
        let case = Case::of_seed(seed);
        let share = |group: &Vec<Engine>| if options.thorough { group.len() } else { group.len().min(2) };
        let engines =
            groups.iter().flat_map(|group| (0..share(group)).map(move |k| &group[(seed as usize + k) % group.len()]));
        for engine in engines {
            if let Err(failure) = engine.check(&case) {
                panic::set_hook(Box::new(|_| {}));
                println!("failed {}", save(seed, &engine.report(&case, &failure))?);
                return Ok(());
            }
        }
        if case.is_defined() {
            println!("defined");
            match seed.checked_rem(options.mlir_every).filter(|&rest| rest == 0).and_then(|_| agrees_with_mlir(&case)) {
                Some(true) => println!("agreed"),
                Some(false) => {
                    let shrunk = |module: &Module| case.with_module(module.clone());
                    let smallest = shrink(case.module.clone(), |module| {
                        alive.send(()).is_ok() && agrees_with_mlir(&shrunk(module)) == Some(false)
                    });
                    let report =
                        format!("// mlir-runner differs from the interpreter.\n{}", shrunk(&smallest).standalone());
                    println!("failed {}", save(seed, &report)?);
                    return Ok(());
                }
                None => {}
            }
        }
    }
    Ok(())
}

/// Whether the op is one of those that docs/numerics.md says MLIR 22 treats differently.
fn is_known_to_differ(module: &Module, op: Op) -> bool {
    let types = || module.operands(op).iter().chain(module.results(op)).map(|&value| module.ty(value));
    let is_packed = |ty| {
        let width = module.as_vector(ty).and_then(|_| module.width(module.element_type(ty)));
        width.is_some_and(|width| width < 8 || !width.is_power_of_two())
    };
    let is_memory = |ty| module.is_memref(ty) || module.is_tensor(ty);
    let holds = |memory, vector| module.element_type(memory) == module.element_type(vector);
    matches!(module.kind(op), math::CLAMPF | arith::MINNUMF | arith::MAXNUMF)
        || types().any(|vector| is_packed(vector) && types().any(|memory| is_memory(memory) && holds(memory, vector)))
}

/// `None` if MLIR is not installed, cannot compile the program, or is known to give it another meaning.
fn agrees_with_mlir(case: &Case) -> Option<bool> {
    if case.module.walk(case.module.root()).any(|op| is_known_to_differ(&case.module, op)) {
        return None;
    }
    let (text, llvm) =
        (case.is_defined().then(|| case.standalone())?, env::var("LLVM_PREFIX").unwrap_or("/usr/lib/llvm-22".into()));
    let (input, output) =
        (folder().join(format!("{}.in", process::id())), folder().join(format!("{}.out", process::id())));
    let tool = |name: &str, args: &[&str], text: &str| {
        fs::write(&input, text).ok()?;
        let status = briefly(
            Command::new(format!("{llvm}/bin/{name}")).args(args).arg(&input).stdout(fs::File::create(&output).ok()?),
        );
        let printed = fs::read_to_string(&output).ok();
        fs::remove_file(&input).and(fs::remove_file(&output)).ok()?;
        printed.filter(|_| status.is_some_and(|status| status.success()))
    };
    let lowered = tool("mlir-opt", &[&format!("--pass-pipeline={MLIR_PIPELINE}")], &text)?;
    let libraries = format!("--shared-libs={llvm}/lib/libmlir_c_runner_utils.so");
    let theirs = tool("mlir-runner", &["-O0", "--entry-point-result=void", &libraries], &lowered)?;

    let (sender, printed) = mpsc::channel();
    let runner = HostFunctions::new().with_runner(move |text| drop(sender.send(text.to_owned())));
    Interpreter::new(&Module::parse(&text).ok()?).host_functions(runner).call("main", &mut []).ok()?;
    Some(printed.try_iter().collect::<String>() == theirs.replace("-nan", "nan"))
}
