//! Builds the tests for another system, and runs them where Linux on x86-64 can, so that the code that the JIT makes for
//! that system really runs.
//!
//! The build goes to `TIGHTLOOP_CROSS_DIR` if that is set, and else to Cargo's usual folder.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::{Result, shell};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Arguments for Cargo, such as a package or the name of a test
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub(crate) fn aarch64(options: &Options) -> Result {
    /// Where the cross compiler's packages put the C library.
    const SYSROOT: &str = "/usr/aarch64-linux-gnu";
    let linker = installed("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu libc6-dev-arm64-cross")?;
    let runner = installed("qemu-aarch64", "qemu-user")?;
    let mut test = cargo("test", "aarch64-unknown-linux-gnu", &[("LINKER", linker), ("RUNNER", runner)], options)?;
    // Unoptimized and emulated, some tests take minutes each.
    test.env("CARGO_PROFILE_DEV_OPT_LEVEL", "1");
    test.env("QEMU_LD_PREFIX", env::var_os("QEMU_LD_PREFIX").unwrap_or(SYSROOT.into()));
    shell::run(&mut test)
}

pub(crate) fn musl(options: &Options) -> Result {
    shell::run(&mut cargo("test", "x86_64-unknown-linux-musl", &[], options)?)
}

pub(crate) fn windows(options: &Options) -> Result {
    let linker = installed("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64")?;
    let runner = installed("wine", "wine wine64")?;
    let libraries = shell::target().join("wine");
    fs::create_dir_all(&libraries)?;
    let mut compile = shell::command(linker);
    compile.args(["-shared", "xtask/src/bcryptprimitives.c", "-o"]).arg(libraries.join("bcryptprimitives.dll"));
    shell::run(&mut compile)?;
    let mut test = cargo("test", "x86_64-pc-windows-gnu", &[("LINKER", linker), ("RUNNER", runner)], options)?;
    shell::run(test.env("WINEPATH", libraries).env("WINEDEBUG", "-all"))
}

pub(crate) fn macos(options: &Options) -> Result {
    ["aarch64-apple-darwin", "x86_64-apple-darwin"]
        .into_iter()
        .try_for_each(|target| shell::run(&mut cargo("check", target, &[], options)?))
}

fn installed(program: &'static str, packages: &str) -> Result<&'static str> {
    match shell::command(program).arg("--version").stdout(Stdio::null()).status() {
        Ok(_) => Ok(program),
        Err(_) => Err(format!("error: {program} is missing; on Debian, run `apt-get install {packages}`").into()),
    }
}

/// Fetches the standard library of `target` if it is missing. A test that starts one of the workspace's programs has to
/// do so through the runner among `settings` too.
fn cargo(verb: &str, target: &str, settings: &[(&str, &str)], options: &Options) -> Result<Command> {
    let libraries = shell::output(shell::command("rustc").args(["--print", "target-libdir", "--target", target]))?;
    if !Path::new(libraries.trim()).is_dir() {
        shell::run(shell::command("rustup").args(["target", "add", target]))?;
    }
    let (mut command, prefix) = (shell::cargo(verb), target.to_uppercase().replace('-', "_"));
    command.args(["--target", target]).args(&options.arguments);
    command.envs(settings.iter().map(|(name, value)| (format!("CARGO_TARGET_{prefix}_{name}"), value)));
    command.envs(env::var_os("TIGHTLOOP_CROSS_DIR").map(|folder| ("CARGO_TARGET_DIR", folder)));
    Ok(command)
}
