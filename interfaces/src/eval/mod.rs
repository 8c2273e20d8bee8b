//! The reference interpreter: what a program means, before any pass has touched it. It is written to be plainly
//! right rather than fast.

mod affine;
mod array;
mod calls;
mod control;
mod datum;
mod elementwise;
mod entry;
mod evaluate;
mod execution;
mod llvm;
mod loops;
mod memory;
mod memref;
mod stack;
mod tensor;
mod vector;
mod vector_access;
mod views;

pub use datum::Datum;
pub use evaluate::{Evaluate, Evaluation};
use execution::Execution;
use tightloop_ir::{Module, Rewriter};

use crate::expand::{Expand, expand_all};
use crate::host::{ASSUMED_MEMORY, linux_memory};
use crate::{Arg, HostFunctions, OwnedArray, Scalar, Trap};

/// Runs the functions of a module as they are, tensors and structured loops included.
///
/// ```
/// # use tightloop_interfaces::Interpreter;
/// let module = tightloop_ir::Module::parse(
///     "func.func @square(%x: i32) -> i32 {
///        %y = arith.muli %x, %x : i32
///        return %y : i32
///      }",
/// )?;
/// assert_eq!(Interpreter::new(&module).call("square", &mut [7.into()])?, [49.into()]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Interpreter<'m> {
    module: &'m Module,
    host_functions: HostFunctions,
    memory_limit: usize,
    step_limit: u64,
    nesting_limit: usize,
    detects_poison: bool,
}

impl<'m> Interpreter<'m> {
    /// An interpreter with no host functions, no step limit, and a memory limit of half of what Linux lets the process
    /// use. Elsewhere it is 4 GiB.
    pub fn new(module: &'m Module) -> Self {
        let host_functions = HostFunctions::new();
        let memory_limit = linux_memory().unwrap_or(ASSUMED_MEMORY) / 2;
        Self { module, host_functions, memory_limit, step_limit: u64::MAX, nesting_limit: 24, detects_poison: false }
    }

    /// Sets the functions that the program may call.
    pub fn host_functions(self, host_functions: HostFunctions) -> Self {
        Self { host_functions, ..self }
    }

    /// Caps the bytes that a call's own memrefs and tensors hold at one time.
    pub fn memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// Ends a call with [`TrapKind::Cancelled`](crate::TrapKind::Cancelled) after this many ops.
    pub fn step_limit(self, steps: u64) -> Self {
        Self { step_limit: steps, ..self }
    }

    /// Sets how deep the regions of custom ops may nest while they run; 24 at first. Each array in a chain of unplanned
    /// ones is a level. Unlike all else these run on the host's stack, of which a level takes a few kilobytes.
    pub fn nesting_limit(self, depth: usize) -> Self {
        Self { nesting_limit: depth, ..self }
    }

    /// Makes it a [`TrapKind::Poison`](crate::TrapKind::Poison) when poison or uninitialized memory decides a branch,
    /// an address or a divisor, or reaches the host. A call that then succeeds has the same result under every
    /// pipeline. Otherwise poison is some ordinary value, as it is in compiled code.
    pub fn detect_poison(self, detects_poison: bool) -> Self {
        Self { detects_poison, ..self }
    }

    /// Verifies the module and calls the function `name`, which returns only scalars. Globals start afresh each time.
    pub fn call(&self, name: &str, args: &mut [Arg<'_>]) -> Result<Vec<Scalar>, Trap> {
        self.with_execution(|execution| execution.call_from_host(name, args))
    }

    /// Like [`Self::call`], but takes only the inputs. It gives the parameters that are marked `tightloop.output`, and
    /// then the results, which may be tensors and memrefs.
    pub fn run(&self, name: &str, inputs: &mut [Arg<'_>]) -> Result<Vec<OwnedArray>, Trap> {
        self.with_execution(|execution| execution.run_from_host(name, inputs))
    }

    /// An op that has no meaning but its [`Expand`] runs as what it expands to, in a copy of the module.
    fn with_execution<T>(&self, run: impl FnOnce(&mut Execution<'_>) -> Result<T, Trap>) -> Result<T, Trap> {
        let (module, refuse) = (self.module, |diagnostic| Trap::unsupported(&diagnostic));
        module.verify().map_err(refuse)?;
        let lacks_meaning = |module: &Module, op| module.interface::<dyn Evaluate>(op).is_none();
        if !module
            .walk(module.root())
            .any(|op| module.interface::<dyn Expand>(op).is_some() && lacks_meaning(module, op))
        {
            return run(&mut Execution::new(self));
        }
        let mut expanded = module.clone();
        expand_all(&mut Rewriter::new(&mut expanded), lacks_meaning).map_err(refuse)?;
        run(&mut Execution::new(&Interpreter { module: &expanded, ..self.clone() }))
    }
}
