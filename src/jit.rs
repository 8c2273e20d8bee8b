//! The compiler as a whole: a pipeline, the backend and an optional cache.

use std::sync::Arc;

use tightloop_backend_cranelift::internal::guarded;
use tightloop_backend_cranelift::{Backend, Cancellation, Capabilities, Kernel, Listing, Program, Target};
use tightloop_interfaces::{HostFn, HostFunctions};
use tightloop_ir::{Diagnostic, DiagnosticKind, Module, ParseOptions, Registry};
use tightloop_transforms::{self as transforms, Observer, Pipeline};

use crate::Trace;
use crate::cache::Cache;

/// Compiles modules to machine code. Make one and keep it: any number of threads may share it, and its clones share
/// its cache. It installs no signal handler, and starts no thread unless its options ask for some.
#[derive(Clone, Debug)]
pub struct Jit {
    backend: Backend,
    pipeline: Pipeline,
    registry: Arc<Registry>,
    cache: Option<Arc<Cache>>,
}

/// How much a [`Jit`] optimizes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OptLevel {
    /// Only the lowering that the backend needs: `-O0`.
    Lowering,
    /// Everything: `-O2`.
    #[default]
    Full,
}

impl Default for Jit {
    fn default() -> Self {
        Self::new()
    }
}

impl Jit {
    /// A compiler for this processor that optimizes fully, with no cache, no threads and no host functions.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Starts from the options of [`Self::new`].
    pub fn builder() -> JitBuilder {
        JitBuilder::default()
    }

    /// The passes that run before the backend.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// What the processor's vectors can do, for a host that has several ways to write a kernel.
    pub fn capabilities(&self) -> Capabilities {
        self.backend.capabilities()
    }

    /// Reads MLIR text, with the ops of [`JitBuilder::registry`]. To name its file, use [`Module::parse_with`].
    ///
    /// With the feature `stablehlo`, that may be StableHLO.
    pub fn parse(&self, text: &str) -> Result<Module, Diagnostic> {
        guarded("reading text", || Module::parse_with(text, &ParseOptions::new().registry(self.registry.clone())))
    }

    /// Compiles a module that defines one public function, and gives that function.
    pub fn compile(&self, module: Module) -> Result<Kernel, Diagnostic> {
        only_kernel(&self.compile_program(module)?)
    }

    /// [`Self::parse`], then [`Self::compile`].
    pub fn compile_text(&self, text: &str) -> Result<Kernel, Diagnostic> {
        self.compile(self.parse(text)?)
    }

    /// Compiles every public function of a module.
    pub fn compile_program(&self, module: Module) -> Result<Program, Diagnostic> {
        let compile = |module| self.backend.compile(&self.lower(module)?);
        match &self.cache {
            Some(cache) => guarded("compiling", || cache.get_or_compile(module, &default_registry(), compile)),
            None => compile(module),
        }
    }

    /// [`Self::compile_program`], which records each stage in `trace` and leaves the cache alone.
    pub fn compile_traced(&self, module: Module, trace: &mut Trace) -> Result<Program, Diagnostic> {
        let mut recorder = trace.start();
        let mut module = into_loops(module, |stage, loops| recorder.after_pass(stage, loops))?;
        guarded("running the passes", || self.pipeline.run_observed(&mut module, &mut recorder))?;
        let program = self.backend.compile(&module)?;
        recorder.finish(&program);
        Ok(program)
    }

    /// [`Self::compile_program`], which also takes the `llvm` ops on raw pointers, and leaves the cache alone.
    ///
    /// # Safety
    ///
    /// Whatever arguments its kernels are called with, the module must use a pointer only where Rust could use a raw
    /// pointer in the same way, and any passes and lowerings of the host's own must keep that so.
    #[allow(unsafe_code)]
    pub unsafe fn compile_unchecked(&self, module: Module) -> Result<Program, Diagnostic> {
        let module = self.lower(module)?;
        // SAFETY: the caller makes the same promise, for the module as it is after lowering.
        unsafe { self.backend.compile_unchecked(&module) }
    }

    /// The module as the backend gets it.
    pub fn lower(&self, module: Module) -> Result<Module, Diagnostic> {
        let mut module = into_loops(module, |_, _| {})?;
        guarded("running the passes", || self.pipeline.run(&mut module))?;
        Ok(module)
    }

    /// The text of what the backend makes of a module.
    pub fn listing(&self, module: Module, listing: Listing) -> Result<String, Diagnostic> {
        self.backend.listing(&self.lower(module)?, listing)
    }
}

/// The module without the ops of any front end. `converted` hears the name of each conversion and its outcome.
#[cfg_attr(not(feature = "stablehlo"), expect(unused_variables))]
fn into_loops(module: Module, converted: impl FnOnce(&str, &Module)) -> Result<Module, Diagnostic> {
    #[cfg(feature = "stablehlo")]
    if tightloop_stablehlo::is_stablehlo(&module) {
        let loops = guarded("converting StableHLO", || tightloop_stablehlo::convert(module))?;
        converted(crate::trace::CONVERSION, &loops);
        return Ok(loops);
    }
    Ok(module)
}

/// The built-in ops, and those of the front ends.
fn default_registry() -> Arc<Registry> {
    cfg_select! {
        feature = "stablehlo" => tightloop_stablehlo::registry(),
        _ => Arc::default(),
    }
}

fn only_kernel(program: &Program) -> Result<Kernel, Diagnostic> {
    <[Kernel; 1]>::try_from(Vec::from_iter(program.kernels())).map(|[kernel]| kernel).map_err(|all| {
        Diagnostic::new(DiagnosticKind::Invalid, format!("expected one public function, found {}", all.len()))
            .with_note("`Jit::compile_program` takes any number")
    })
}

/// The options of a [`Jit`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct JitBuilder {
    backend: Backend,
    level: OptLevel,
    pipeline: Option<Pipeline>,
    host_functions: HostFunctions,
    registry: Option<Arc<Registry>>,
    cache: usize,
}

impl JitBuilder {
    /// Sets how much to optimize.
    pub fn opt_level(self, level: OptLevel) -> Self {
        Self { level, ..self }
    }

    /// Runs `pipeline` in place of the one that the level picks. End it with [`Pipeline::lowering`], or extend the
    /// [`Jit::pipeline`] of another `Jit`.
    pub fn pipeline(self, pipeline: Pipeline) -> Self {
        Self { pipeline: Some(pipeline), ..self }
    }

    /// Sets the processor. Code for another one can be listed but not called.
    pub fn target(self, target: Target) -> Self {
        Self { backend: self.backend.target(target), ..self }
    }

    /// Uses no vector register of more than this many bits.
    pub fn max_vector_bits(self, bits: u32) -> Self {
        Self { backend: self.backend.max_vector_bits(bits), ..self }
    }

    /// Lets large loops whose iterations are independent run on up to this many threads.
    #[cfg(feature = "threads")]
    pub fn threads(self, threads: usize) -> Self {
        Self { backend: self.backend.threads(threads), ..self }
    }

    /// Like [`Self::threads`], on the host's own pool.
    #[cfg(feature = "threads")]
    pub fn thread_pool(self, pool: Arc<crate::ThreadPool>) -> Self {
        Self { backend: self.backend.thread_pool(pool), ..self }
    }

    /// Like [`Self::threads`], for testing: loops are shared however short they are.
    #[cfg(feature = "threads")]
    #[doc(hidden)]
    pub fn eager_threads(self, threads: usize) -> Self {
        Self { backend: self.backend.eager_threads(threads), ..self }
    }

    /// Lets kernels call `function` under `name`; see [`HostFunctions::with`].
    pub fn host_fn<Params>(self, name: &str, function: impl HostFn<Params>) -> Self {
        Self { host_functions: self.host_functions.with(name, function), ..self }
    }

    /// Sets all the functions that kernels may call.
    pub fn host_functions(self, host_functions: HostFunctions) -> Self {
        Self { host_functions, ..self }
    }

    /// Sets the ops that [`Jit::parse`] and [`Jit::compile_text`] know.
    pub fn registry(self, registry: impl Into<Arc<Registry>>) -> Self {
        Self { registry: Some(registry.into()), ..self }
    }

    /// Caps the bytes that one call may have allocated at a time, its results included. The default is half of what
    /// the process may use.
    pub fn memory_limit(self, bytes: usize) -> Self {
        Self { backend: self.backend.memory_limit(bytes), ..self }
    }

    /// Makes kernels poll `cancellation`, so that another thread can stop all their calls.
    pub fn cancellation(self, cancellation: Cancellation) -> Self {
        Self { backend: self.backend.cancellation(cancellation), ..self }
    }

    /// Makes kernels poll even without a [`Self::cancellation`], so that [`Kernel::with_cancellation`] can stop one
    /// call, by a switch or at a deadline.
    pub fn cancellable(self, on: bool) -> Self {
        Self { backend: self.backend.cancellable(on), ..self }
    }

    /// Makes the processor take subnormal floats for zeros during a call, as audio hosts want. A result that involves
    /// one may then differ from the interpreter's.
    pub fn flush_to_zero(self, on: bool) -> Self {
        Self { backend: self.backend.flush_to_zero(on), ..self }
    }

    /// Names compiled code in `/tmp/perf-PID.map`, where Linux's `perf` looks for it.
    pub fn perf_map(self, on: bool) -> Self {
        Self { backend: self.backend.perf_map(on), ..self }
    }

    /// Keeps the `capacity` most recently used programs, and reuses the code of one for any module of the same
    /// structure. Faults name the positions of that module. A program that writes a global is compiled each time.
    pub fn cache(self, capacity: usize) -> Self {
        Self { cache: capacity, ..self }
    }

    /// The compiler.
    pub fn build(self) -> Jit {
        let backend = self.backend.host_functions(self.host_functions);
        let pipeline = self.pipeline.unwrap_or_else(|| match self.level {
            OptLevel::Lowering => Pipeline::lowering(),
            OptLevel::Full => Pipeline::optimizing(vector_unit(&backend)),
        });
        let cache = (self.cache > 0).then(|| Arc::new(Cache::new(self.cache)));
        Jit { backend, pipeline, registry: self.registry.unwrap_or_else(default_registry), cache }
    }
}

/// What the passes should know of the processor that `backend` writes for.
fn vector_unit(backend: &Backend) -> transforms::Target {
    let unit = backend.capabilities();
    transforms::Target::default()
        .with_vector_bits(unit.vector_bits())
        .with_vector_registers(unit.vector_registers())
        .with_masked_access([8, 16, 32, 64].into_iter().find(|&lane_bits| unit.has_masked_access(lane_bits)))
        .with_fma(unit.has_fma())
        .with_fast_gather(unit.has_fast_gather())
}
