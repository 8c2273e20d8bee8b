//! All that the command writes: results to standard output, everything else to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use annotate_snippets::{Group, Level, Renderer};
use tightloop::ir::Module;
use tightloop::transforms::{Observer, Remark};

use crate::args::Watch;

/// The exit status after a problem that has been reported.
#[derive(Clone, Copy)]
pub(crate) enum Status {
    BadInput = 1,
    Fault = 3,
}

/// Writes to standard output. If that fails there is nothing left to work for, so it exits.
pub(crate) fn output(text: &str) {
    match io::stdout().write_all(text.as_bytes()) {
        Ok(()) => {}
        // The reader has seen all that it wanted.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(0),
        Err(error) => std::process::exit(plain(&format!("cannot write the output: {error}")) as i32),
    }
}

/// Writes a line to standard error, if that is open.
pub(crate) fn say(line: impl Display) {
    _ = writeln!(io::stderr(), "{line}");
}

/// Shows the IR as a pass has left it.
pub(crate) fn dump(pass: &str, ir: impl Display) {
    say(format!("// -----// IR Dump After {pass} //----- //\n{ir}"));
}

/// Reports a problem that has no place in the input.
pub(crate) fn plain(message: &str) -> Status {
    say(Renderer::plain().render(&[Group::with_title(Level::ERROR.primary_title(message))]));
    Status::BadInput
}

impl Observer for Watch {
    fn wants_remarks(&self) -> bool {
        self.remarks
    }

    fn remark(&mut self, remark: Remark) {
        say(remark);
    }

    fn after_pass(&mut self, pass: &str, module: &Module) {
        if self.mlir_print_ir_after_all {
            dump(pass, module);
        }
    }
}
