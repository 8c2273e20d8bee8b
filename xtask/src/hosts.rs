//! `cargo xtask hosts`: builds and tests the hosts, which need more than Rust or take long to build.

use std::process::Command;
use std::{env, fs};

use crate::Result;
use crate::shell::{self, cargo, command, target};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Which ones [default: all]
    hosts: Vec<Host>,
    /// Build with optimizations
    #[arg(long)]
    release: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Host {
    /// The wheel, in an environment of its own. Needs python3 with venv
    Python,
    /// Both libraries, under AddressSanitizer. Needs cc
    C,
    /// The projector and the aggregator
    Arrow,
    /// The optimizer rule, with clippy and rustdoc, since it is a workspace of its own
    Datafusion,
    /// A query on a scheduler and two executors, on loopback
    Ballista,
}

pub(crate) fn run(options: &Options) -> Result {
    let hosts = if options.hosts.is_empty() { clap::ValueEnum::value_variants() } else { &options.hosts[..] };
    let profile = if options.release { "release" } else { "dev" };
    hosts.iter().try_for_each(|host| match host {
        Host::Python => python(profile),
        Host::C => c(profile),
        Host::Arrow => shell::run(&mut cargo(&format!("test --package tightloop-arrow --profile {profile}"))),
        Host::Datafusion => datafusion(profile),
        Host::Ballista => {
            shell::run(&mut beside_datafusion(&format!("run --example cluster --features cluster --profile {profile}")))
        }
    })
}

fn beside_datafusion(arguments: &str) -> Command {
    let mut cargo = cargo(arguments);
    cargo.current_dir(shell::root().join("hosts/datafusion"));
    cargo
}

fn datafusion(profile: &str) -> Result {
    shell::run(&mut beside_datafusion("clippy --all-targets -- -D warnings"))?;
    shell::run(beside_datafusion("doc --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    shell::run(&mut beside_datafusion(&format!("test --profile {profile}")))
}

/// Installs the package as a user would, and tests what has been installed.
fn python(profile: &str) -> Result {
    let environment = target().join("python");
    shell::run(command("python3").args(["-m", "venv"]).arg(&environment))?;
    let module = |arguments: &str| {
        let mut python = command(environment.join("bin/python"));
        python.arg("-m").args(arguments.split_whitespace());
        python
    };
    let mut install = module("pip install --quiet --requirement bench/requirements-lint.txt ./hosts/python[test]");
    shell::run(install.env("MATURIN_PEP517_ARGS", format!("--profile {profile}")))?;
    shell::run(&mut module("mypy --config-file hosts/python/pyproject.toml hosts/python/python"))?;
    shell::run(&mut module("mypy.stubtest --mypy-config-file hosts/python/pyproject.toml tightloop._native"))?;
    shell::run(&mut module("pytest --quiet -p no:cacheprovider hosts/python/tests"))
}

/// Links the example with the shared library, and the tests with the static one.
fn c(profile: &str) -> Result {
    check_header()?;
    shell::run(&mut cargo(&format!("build --package tightloop-c --profile {profile}")))?;
    let built = target().join(if profile == "dev" { "debug" } else { profile });
    let shared = [format!("-L{}", built.display()), format!("-Wl,-rpath,{}", built.display()), "-ltightloop_c".into()];
    let fixed = [built.join("libtightloop_c.a").display().to_string(), "-lm".into(), "-pthread".into()];
    for (source, name, libraries) in [("examples/axpy.c", "c-axpy", shared), ("tests/api.c", "c-api", fixed)] {
        let mut compile = command(env::var_os("CC").unwrap_or("cc".into()));
        compile.args("-std=c11 -g -Wall -Werror -fsanitize=address -Ihosts/c/include -o".split(' '));
        shell::run(compile.arg(built.join(name)).arg(format!("hosts/c/{source}")).args(libraries))?;
        shell::run(&mut Command::new(built.join(name)))?;
    }
    Ok(())
}

/// With `TIGHTLOOP_BLESS` set, it renews the header instead.
fn check_header() -> Result {
    let (tools, path) = (target().join("tools"), shell::root().join("hosts/c/include/tightloop.h"));
    shell::run(cargo("install --quiet --debug --locked cbindgen@0.29.4 --root").arg(&tools))?;
    let mut cbindgen = command(tools.join("bin/cbindgen"));
    let header = shell::output(cbindgen.args("--quiet --config hosts/c/cbindgen.toml hosts/c/src/lib.rs".split(' ')))?;
    if env::var_os("TIGHTLOOP_BLESS").is_some() {
        fs::write(&path, &header)?;
    }
    if fs::read_to_string(&path)? != header {
        return Err(format!("{}: error: this is stale; run again with TIGHTLOOP_BLESS=1", path.display()).into());
    }
    Ok(())
}
