//! The options of the backend, and the way from a module to a program.

use std::fmt;
use std::sync::{Arc, OnceLock};

use tightloop_interfaces::HostFunctions;
use tightloop_ir::{Diagnostic, DiagnosticKind, Module};

use crate::code::{self, Generator};
use crate::guard::guarded;
use crate::kernel::{CallOptions, Program};
use crate::lower::{Lowered, Settings, lower};
use crate::runtime::cancellation::Cancellation;
use crate::runtime::floats::FloatMode;
use crate::runtime::threads::Threads;
use crate::runtime::{PerProcess, memory};
use crate::target::{Arch, Cpu, Level};

/// Turns modules into machine code with safety checks. It takes the ops that a lowering pipeline leaves.
///
/// Any number of threads may share one, and a clone is cheap.
#[derive(Clone)]
pub struct Backend {
    target: Target,
    max_vector_bits: u32,
    host_functions: HostFunctions,
    calls: CallOptions,
    threads: Option<Arc<Threads>>,
    perf_map: bool,
    /// Made on first use, for the processor that the options above it name.
    generator: Arc<PerProcess<OnceLock<(Cpu, Generator)>>>,
}

/// The processor to generate code for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// The one that this runs on, with all its extensions.
    #[default]
    Host,
    /// The host if it is an x86-64 processor, else one with AVX2.
    X86_64,
    /// Any x86-64 processor: SSE2, and no AVX or FMA.
    X86_64Baseline,
    /// Any aarch64 processor.
    Aarch64,
}

/// What a [`Backend::listing`] shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Listing {
    /// Cranelift's IR, or the backend's own for a function with vectors wider than Cranelift's.
    Clif,
    /// Assembly. For x86-64 it needs the feature `disassembler`.
    Asm,
}

/// What the vector unit of a backend's target can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Capabilities(Cpu);

impl Default for Backend {
    fn default() -> Self {
        Self::new()
    }
}

impl Backend {
    /// A backend for the host, with no host functions, no threads and a memory limit of half of what the
    /// process may use.
    pub fn new() -> Self {
        Self {
            target: Target::Host,
            max_vector_bits: u32::MAX,
            host_functions: HostFunctions::new(),
            calls: CallOptions {
                float_mode: FloatMode::IEEE,
                memory_limit: memory::usable() / 2,
                cancellation: None,
                is_cancellable: false,
                timer: Arc::default(),
                kept_bytes: Arc::default(),
            },
            threads: None,
            perf_map: false,
            generator: Arc::default(),
        }
    }

    /// Sets the processor. Code for one that the host is not still compiles, but its calls fail.
    #[must_use]
    pub fn target(self, target: Target) -> Self {
        Self { target, generator: Arc::default(), ..self }
    }

    /// Caps the width of vector registers, at no less than 128 bits.
    #[must_use]
    pub fn max_vector_bits(self, bits: u32) -> Self {
        Self { max_vector_bits: bits, generator: Arc::default(), ..self }
    }

    /// Sets the functions that a program may declare and call.
    #[must_use]
    pub fn host_functions(self, host_functions: HostFunctions) -> Self {
        Self { host_functions, ..self }
    }

    /// Caps the bytes that one call may allocate, and separately those of a program's globals.
    #[must_use]
    pub fn memory_limit(self, bytes: usize) -> Self {
        Self { calls: CallOptions { memory_limit: bytes, ..self.calls }, ..self }
    }

    /// Makes loops and calls poll `cancellation`.
    #[must_use]
    pub fn cancellation(self, cancellation: Cancellation) -> Self {
        Self { calls: CallOptions { cancellation: Some(cancellation), is_cancellable: true, ..self.calls }, ..self }
    }

    /// Sets whether loops and calls poll even without a [`Self::cancellation`], so that each call can have its own.
    #[must_use]
    pub fn cancellable(self, on: bool) -> Self {
        let is_cancellable = on || self.calls.cancellation.is_some();
        Self { calls: CallOptions { is_cancellable, ..self.calls }, ..self }
    }

    /// Sets whether the processor takes subnormal floats for zeros during a call.
    #[must_use]
    pub fn flush_to_zero(self, on: bool) -> Self {
        let float_mode = if on { FloatMode::FLUSH_TO_ZERO } else { FloatMode::IEEE };
        Self { calls: CallOptions { float_mode, ..self.calls }, ..self }
    }

    /// Sets whether the names of compiled functions are appended to `/tmp/perf-PID.map`, where `perf` finds them.
    #[must_use]
    pub fn perf_map(self, on: bool) -> Self {
        Self { perf_map: on, ..self }
    }

    /// Lets loops whose iterations are independent run on up to `count` threads, the calling one included. The others
    /// start when a loop first needs them, and end when the backend and its programs are dropped.
    #[cfg(feature = "threads")]
    #[must_use]
    pub fn threads(self, count: usize) -> Self {
        Self { threads: Some(Arc::new(Threads::new(count))), ..self }
    }

    /// Like [`Self::threads`], with as many threads as the host's own pool has, and none started.
    #[cfg(feature = "threads")]
    #[must_use]
    pub fn thread_pool(self, pool: Arc<rayon::ThreadPool>) -> Self {
        Self { threads: Some(Arc::new(Threads::in_pool(pool))), ..self }
    }

    /// Like [`Self::threads`], for testing: loops are shared however short they are.
    #[cfg(feature = "threads")]
    #[doc(hidden)]
    #[must_use]
    pub fn eager_threads(self, count: usize) -> Self {
        let mut threads = Threads::new(count);
        threads.is_eager = true;
        Self { threads: Some(Arc::new(threads)), ..self }
    }

    /// What the target can do, within the cap on vector width.
    pub fn capabilities(&self) -> Capabilities {
        Capabilities(self.cpu())
    }

    /// Verifies a module and compiles its public functions. No call of them can break memory safety.
    pub fn compile(&self, module: &Module) -> Result<Program, Diagnostic> {
        guarded("generating code", || self.link(module, self.lower(module, false)?))
    }

    /// Like [`Self::compile`], but also takes the `llvm` ops. Accesses to memrefs are checked all the same.
    ///
    /// # Safety
    /// Whatever arguments its kernels are called with, the module must use a pointer only where Rust could use a raw
    /// pointer in the same way. A pointer parameter takes a `usize`.
    pub unsafe fn compile_unchecked(&self, module: &Module) -> Result<Program, Diagnostic> {
        guarded("generating code", || self.link(module, self.lower(module, true)?))
    }

    /// The text of the code for a module, `llvm` ops included. Its form may change between releases.
    pub fn listing(&self, module: &Module, listing: Listing) -> Result<String, Diagnostic> {
        let listing = match listing {
            Listing::Clif => code::Listing::Clif,
            Listing::Asm => code::Listing::Asm,
        };
        let list = || self.generator().1.listing(&self.lower(module, true)?.functions, listing).map_err(diagnose);
        guarded("generating code", list)
    }

    pub(crate) fn cpu(&self) -> Cpu {
        self.generator().0
    }

    fn generator(&self) -> &(Cpu, Generator) {
        self.generator.get().get_or_init(|| {
            let cpu = match self.target {
                Target::Host => Cpu::host().unwrap_or_else(Cpu::aarch64),
                Target::X86_64 => Cpu::for_arch(Arch::X86_64),
                Target::X86_64Baseline => Cpu::x86_64(Level::V1),
                Target::Aarch64 => Cpu::for_arch(Arch::Aarch64),
            };
            let cpu = cpu.with_max_vector_bits(self.max_vector_bits);
            (cpu, Generator::new(cpu))
        })
    }

    fn lower(&self, module: &Module, is_unchecked: bool) -> Result<Lowered, Diagnostic> {
        module.verify()?;
        let settings = Settings {
            cpu: self.cpu(),
            host_functions: &self.host_functions,
            memory_limit: self.calls.memory_limit,
            is_cancellable: self.calls.is_cancellable,
            cancellation: self.calls.cancellation.as_ref().map(Cancellation::address),
            threads: self.threads.as_ref(),
            is_unchecked,
        };
        lower(module, &settings)
    }

    fn link(&self, module: &Module, lowered: Lowered) -> Result<Program, Diagnostic> {
        let generator = &self.generator().1;
        let code = match generator.compile(&lowered.functions) {
            Ok(code) => Some(code),
            Err(code::Error::ForeignCpu) => None,
            Err(error) => return Err(diagnose(error)),
        };
        if let Some(code) = code.as_ref().filter(|_| self.perf_map) {
            let refused = |error| Diagnostic::new(DiagnosticKind::Limit, format!("cannot write the perf map: {error}"));
            code.write_perf_map().map_err(refused)?;
        }
        Program::new(module, self.calls.clone(), lowered, code)
    }
}

fn diagnose(error: code::Error) -> Diagnostic {
    let kind = match error {
        code::Error::ForeignCpu | code::Error::NoDisassembler => DiagnosticKind::Unsupported,
        code::Error::TooLarge(_) | code::Error::Memory(_) => DiagnosticKind::Limit,
        code::Error::Internal { .. } => DiagnosticKind::Internal,
    };
    Diagnostic::new(kind, error.to_string())
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backend").field("target", &self.target).finish_non_exhaustive()
    }
}

impl Capabilities {
    /// The width of a vector register.
    pub fn vector_bits(self) -> u32 {
        self.0.vector_bits()
    }

    /// The number of vector registers.
    pub fn vector_registers(self) -> u32 {
        self.0.vector_registers()
    }

    /// Whether one instruction makes a masked load or store of lanes of this width.
    pub fn has_masked_access(self, lane_bits: u32) -> bool {
        self.0.has_masked_access(lane_bits)
    }

    /// Whether masks have registers of their own, which any instruction can take.
    pub fn has_mask_registers(self) -> bool {
        self.0.has_masked_access(8)
    }

    /// Whether one instruction moves the chosen lanes of this width together, as a filter does.
    pub fn has_compress(self, lane_bits: u32) -> bool {
        self.0.has_compress(lane_bits)
    }

    /// Whether one instruction gathers lanes of 32 or 64 bits faster than a load for each would.
    pub fn has_fast_gather(self) -> bool {
        self.0.has_gather() && !self.0.has_slow_gather()
    }

    /// Whether one instruction gathers lanes of 32 or 64 bits.
    pub fn has_gather(self) -> bool {
        self.0.has_gather()
    }

    /// Whether one instruction multiplies and adds, rounding once.
    pub fn has_fma(self) -> bool {
        self.0.has_fma()
    }
}
