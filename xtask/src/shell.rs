//! Running other programs in the workspace.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;

/// The folder of the workspace.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

/// Where Cargo builds.
pub(crate) fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// `program`, to be run in the workspace's folder.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    command
}

/// Cargo, with these arguments.
pub(crate) fn cargo(arguments: &str) -> Command {
    let mut cargo = command(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(arguments.split_whitespace());
    cargo
}

/// Runs `command` to its end, which has to be a success.
pub(crate) fn run(command: &mut Command) -> Result {
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// [`run`], which returns what the command prints.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let ended = command.stderr(Stdio::inherit()).output();
    let ended = ended.map_err(|error| format!("error: cannot start {:?}: {error}", command.get_program()))?;
    if !ended.status.success() {
        return Err(format!("error: {command:?} failed with {}", ended.status).into());
    }
    Ok(String::from_utf8(ended.stdout)?)
}
