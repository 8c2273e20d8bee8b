//! From the low-level IR to code that can be called: chooses a generator for each function and links the results.

#[cfg(any(feature = "disassembler", test))]
mod disassemble;
mod link;
mod memory;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cranelift_codegen::isa::OwnedTargetIsa;

use crate::clif;
use crate::lir::Function;
use crate::object::{Failure, Limit, Object};
use crate::target::{Arch, Cpu};
use crate::wide;

pub(crate) use link::Code;

/// A thread does not hold on to the memory that a larger function took.
const MAX_INSTS_TO_KEEP_WORKSPACE: usize = 10_000;

/// Compiles for one processor. Any number of threads may share it.
pub(crate) struct Generator {
    cpu: Cpu,
    isa: OwnedTargetIsa,
    /// Asked once, since `cpuid` traps in a virtual machine.
    runs_on_host: bool,
}

/// What [`Generator::listing`] shows.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Listing {
    /// The input of each generator: CLIF, or the low-level IR where the wide generator takes the function.
    Clif,
    Asm,
}

/// Why there is no code.
#[derive(Debug)]
pub(crate) enum Error {
    /// The host cannot run code for the generator's processor.
    ForeignCpu,
    /// The build leaves out what shows x86-64 code.
    NoDisassembler,
    /// A function has more code, values or stack than a generator can number, as this says.
    TooLarge(String),
    /// The system gave no executable memory, for this reason.
    Memory(String),
    /// A generator broke the contract of the low-level IR.
    Internal { function: String, reason: String },
}

/// What the generators reuse from one function to the next.
#[derive(Default)]
struct Workspace {
    clif: clif::Workspace,
    wide: wide::Workspace,
}

thread_local! {
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

impl Generator {
    pub(crate) fn new(cpu: Cpu) -> Generator {
        Generator { cpu, isa: clif::isa(cpu), runs_on_host: cpu.runs_on_host() }
    }

    /// Compiles functions that may call each other, and makes them executable.
    pub(crate) fn compile(&self, functions: &[Function]) -> Result<Code, Error> {
        let objects = functions.iter().map(|function| guarded(function, |workspace| self.object(workspace, function)));
        let objects = objects.collect::<Result<Vec<_>, _>>()?;
        if self.runs_on_host { Code::link(functions, &objects) } else { Err(Error::ForeignCpu) }
    }

    /// Works for any processor, whatever the host is.
    pub(crate) fn listing(&self, functions: &[Function], listing: Listing) -> Result<String, Error> {
        let sections = functions.iter().map(|function| {
            let text = match (listing, self.cpu.arch()) {
                (Listing::Clif, _) if wide::takes(self.cpu, function) => {
                    guarded(function, |_| Ok(wide::legalized(self.cpu, function).function.to_string()))
                }
                (Listing::Clif, _) => guarded(function, |it| it.clif.clif(self.cpu, &*self.isa, function)),
                #[cfg(any(feature = "disassembler", test))]
                (Listing::Asm, Arch::X86_64) => {
                    guarded(function, |it| Ok(disassemble::disassemble(&self.object(it, function)?, functions)))
                }
                (Listing::Asm, Arch::Aarch64) => {
                    guarded(function, |it| it.clif.assembly(self.cpu, &*self.isa, function))
                }
                #[allow(unreachable_patterns, reason = "it is reached in a build without the disassembler")]
                (Listing::Asm, Arch::X86_64) => Err(Error::NoDisassembler),
            }?;
            let name = function.name.escape_debug();
            Ok(if listing == Listing::Asm { format!("{name}:\n{text}") } else { format!("; {name}\n{text}") })
        });
        Ok(sections.collect::<Result<Vec<_>, _>>()?.join("\n"))
    }

    fn object(&self, workspace: &mut Workspace, function: &Function) -> Result<Object, Failure> {
        if wide::takes(self.cpu, function) {
            workspace.wide.compile(self.cpu, function)
        } else {
            workspace.clif.compile(self.cpu, &*self.isa, function)
        }
    }
}

/// Runs a generator on this thread's workspace. Should it panic, the host still gets an error value.
fn guarded<T>(function: &Function, generate: impl FnOnce(&mut Workspace) -> Result<T, Failure>) -> Result<T, Error> {
    let mut workspace = WORKSPACE.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let attempt = || Limit::STACK.check(function.stack_bytes).and_then(|()| generate(&mut workspace));
    let outcome = catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::Internal(message.unwrap_or("a panic").to_owned()))
    });
    if outcome.is_ok() && function.insts.len() <= MAX_INSTS_TO_KEEP_WORKSPACE {
        _ = WORKSPACE.try_with(|kept| kept.set(Some(workspace)));
    }
    outcome.map_err(|failure| match failure {
        Failure::TooLarge(reason) => {
            Error::TooLarge(format!("function {:?} is too large to compile: {reason}", function.name))
        }
        Failure::Internal(reason) => Error::Internal { function: function.name.clone(), reason },
    })
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::ForeignCpu => write!(f, "this processor cannot run code for the chosen target"),
            Error::NoDisassembler => write!(f, "a listing of x86-64 assembly needs the feature `disassembler`"),
            Error::TooLarge(message) => f.write_str(message),
            Error::Memory(reason) => write!(f, "cannot allocate executable memory: {reason}"),
            Error::Internal { function, reason } => write!(f, "internal error while compiling {function:?}: {reason}"),
        }
    }
}
