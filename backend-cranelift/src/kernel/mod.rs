//! Compiled programs, and calls of their functions from the host.

mod arguments;
mod bind;
mod enter;
mod overlap;
mod places;
mod plain;
mod run;
mod signature;
mod turns;
mod typed;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use tightloop_interfaces::internal::Prototype;
use tightloop_interfaces::{Arg, Scalar, Trap, TrapKind};
use tightloop_ir::dialect::func::Func;
use tightloop_ir::{Diagnostic, Module, Position, SymbolTable};

use crate::code::Code;
use crate::lower::Lowered;
use crate::runtime::cancellation::{Cancellation, Timer};
use crate::runtime::floats::FloatMode;
use crate::runtime::heap::{Heaps, KeptBytes};
use crate::runtime::{Entry, Environment, Site};
use turns::Turns;

pub use arguments::{Argument, Arguments, DynArg};
pub use places::Places;
pub use signature::{Param, Signature};
pub use typed::{In, Out, ParamTypes, Results, Typed};

/// A function that calls no other and has no larger frame is like any Rust function, and needs no look at the stack.
const SMALL_FRAME_BYTES: usize = 4 << 10;

/// The compiled functions of a module. The code is freed when the last clone and the last [`Kernel`] are dropped.
#[derive(Clone)]
pub struct Program(Arc<Instance>);

/// A public function of a [`Program`], which it keeps alive. Any number of threads may call it at once.
#[derive(Clone)]
pub struct Kernel {
    instance: Arc<Instance>,
    position: usize,
    /// What stops the calls that are made through this handle.
    cancellation: Option<Cancellation>,
    /// The entry, if a call needs no look at the stack, no turn and no timer.
    unguarded: Option<Entry>,
}

/// What a backend's options say about calls.
#[derive(Clone)]
pub(crate) struct CallOptions {
    pub(crate) float_mode: FloatMode,
    pub(crate) memory_limit: usize,
    pub(crate) cancellation: Option<Cancellation>,
    /// Whether loops and calls poll.
    pub(crate) is_cancellable: bool,
    pub(crate) timer: Arc<Timer>,
    pub(crate) kept_bytes: KeptBytes,
}

/// One use of compiled code. Compiles that meet in a cache share the code and nothing else.
struct Instance {
    compiled: Arc<Compiled>,
    environment: Environment,
    /// Empty unless the code was compiled with numbers for positions.
    places: Places,
}

struct Compiled {
    /// Sorted by name.
    exports: Vec<Export>,
    sites: Vec<Site>,
    remarks: Vec<(Option<Position>, String)>,
    options: CallOptions,
    /// The largest frame.
    frame_bytes: usize,
    /// Whether calls have to see how much stack is left.
    checks_stack: bool,
    /// Present if the program writes a global.
    turns: Option<Turns>,
    _code: Option<Code>,
    _pinned: Vec<Arc<dyn Any + Send + Sync>>,
}

/// A function that the host can call.
struct Export {
    signature: Signature,
    /// `None` if the code is for another processor.
    entry: Option<Entry>,
    /// What gives the sizes of the outputs.
    shapes: Option<Box<Export>>,
}

impl Program {
    pub(crate) fn new(
        module: &Module,
        options: CallOptions,
        lowered: Lowered,
        code: Option<Code>,
    ) -> Result<Self, Diagnostic> {
        let Lowered { functions, sites, pinned, survey, remarks } = lowered;
        let symbols = SymbolTable::new(module, module.root());
        let export = |function: Func| {
            let address = code.as_ref().map(|code| code.address(survey.id(function.op())));
            // SAFETY: lowering gives every function this signature.
            let entry = address.map(|address| unsafe { std::mem::transmute::<*const u8, Entry>(address) });
            let signature = Signature::new(module, &survey, function, Prototype::new(module, &symbols, function)?);
            Ok::<_, Diagnostic>(Export { signature, entry, shapes: None })
        };
        let mut exports = Vec::new();
        for &function in &survey.functions[..survey.public_count] {
            let public = export(function)?;
            let shapes = public.signature.prototype.shapes.map(export).transpose()?.map(Box::new);
            exports.push(Export { shapes, ..public });
        }
        exports.sort_by(|a, b| a.signature.name().cmp(b.signature.name()));
        let frame_bytes = code.as_ref().map_or(0, |code| code.max_frame_bytes() as usize);
        let has_calls = survey.has_calls || functions.len() > survey.functions.len();
        let compiled = Compiled {
            exports,
            sites,
            remarks,
            options,
            frame_bytes,
            checks_stack: has_calls || frame_bytes > SMALL_FRAME_BYTES,
            turns: survey.writes_globals.then(Turns::default),
            _code: code,
            _pinned: pinned,
        };
        Ok(Program::instantiate(Arc::new(compiled), Places::default()))
    }

    fn instantiate(compiled: Arc<Compiled>, places: Places) -> Program {
        let options = &compiled.options;
        let heaps = || Heaps::new(options.kept_bytes.clone(), options.memory_limit);
        let environment = Environment {
            float_mode: options.float_mode,
            frame_bytes: compiled.frame_bytes,
            memory_limit: options.memory_limit,
            cancellation: options.cancellation.clone(),
            heaps: Arc::new(heaps()),
            worker_heaps: heaps(),
        };
        Program(Arc::new(Instance { compiled, environment, places }))
    }

    /// The same code, for the module that `places` were taken from.
    #[doc(hidden)]
    pub fn with_places(&self, places: Places) -> Program {
        Program::instantiate(self.0.compiled.clone(), places)
    }

    /// Whether calls can leave something in the code's own memory, so that two compiles must not share it.
    #[doc(hidden)]
    pub fn writes_globals(&self) -> bool {
        self.0.compiled.turns.is_some()
    }

    /// The public function with this name.
    pub fn kernel(&self, name: &str) -> Option<Kernel> {
        let position = self.0.compiled.exports.binary_search_by(|export| export.signature.name().cmp(name)).ok()?;
        Some(self.kernel_at(position))
    }

    /// The public functions, sorted by name.
    pub fn kernels(&self) -> impl ExactSizeIterator<Item = Kernel> {
        (0..self.0.compiled.exports.len()).map(|position| self.kernel_at(position))
    }

    /// Which loops may run on threads, and why the others may not. There are none unless threads were asked for.
    pub fn remarks(&self) -> impl Iterator<Item = (Option<Position>, &str)> {
        self.0.compiled.remarks.iter().map(|(position, message)| {
            (self.0.places.find(position.as_ref()).map_or(position, |place| &place.position).clone(), &message[..])
        })
    }

    fn kernel_at(&self, position: usize) -> Kernel {
        let compiled = &self.0.compiled;
        let has_deadline = compiled.options.cancellation.as_ref().is_some_and(Cancellation::has_deadline);
        let is_guarded = compiled.checks_stack || compiled.turns.is_some() || has_deadline;
        let unguarded = compiled.exports[position].entry.filter(|_| !is_guarded);
        Kernel { instance: self.0.clone(), position, cancellation: None, unguarded }
    }
}

impl Kernel {
    /// The function's name, without its `@`.
    pub fn name(&self) -> &str {
        self.signature().name()
    }

    /// What the function takes and returns.
    #[inline]
    pub fn signature(&self) -> &Signature {
        &self.export().signature
    }

    /// Calls the function with a tuple of [`Argument`]s, or a mutable slice of them, and gives its results.
    pub fn call(&self, mut arguments: impl Arguments) -> Result<Vec<Scalar>, Trap> {
        let signature = self.signature();
        signature.check_call(arguments.count()).map_err(|trap| self.locate(trap))?;
        let results = |words: &[u64]| {
            let scalar = |(ty, &bits): (Option<_>, _)| Some(Scalar::from_bits(ty?, bits));
            signature.results().zip(words).filter_map(scalar).collect()
        };
        // SAFETY: there are as many arguments as parameters, each is bound in turn, and they stay borrowed.
        let outcome = unsafe { self.invoke(self.export(), |frame| arguments.bind(frame), results) };
        outcome.map_err(|trap| self.locate(trap))
    }

    /// Calls the function with arguments whose number and types are known only at run time.
    pub fn call_dyn(&self, arguments: &mut [Arg<'_>]) -> Result<Vec<Scalar>, Trap> {
        self.call(arguments)
    }

    /// Another handle to the function, whose calls `cancellation` stops. No other calls notice it.
    ///
    /// It is an error unless the compiler was made `cancellable`, or given a cancellation of its own.
    pub fn with_cancellation(&self, cancellation: Cancellation) -> Result<Kernel, Trap> {
        if !self.instance.compiled.options.is_cancellable {
            let message = "this kernel never polls for a cancellation; compile it with `cancellable(true)`";
            return Err(self.locate(self.signature().place.mark(Trap::new(TrapKind::Unsupported, message))));
        }
        Ok(Kernel { instance: self.instance.clone(), cancellation: Some(cancellation), unguarded: None, ..*self })
    }

    #[inline]
    fn export(&self) -> &Export {
        &self.instance.compiled.exports[self.position]
    }

    /// Moves a fault from the module that was compiled to this instance's. Every way out to the host does it once.
    #[cold]
    fn locate(&self, trap: Trap) -> Trap {
        match self.instance.places.find(trap.position()) {
            Some(place) => trap.moved_to(place.position.clone(), place.origin.clone()),
            None => trap,
        }
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.kernels()).finish()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({})", self.signature())
    }
}

const _: () = {
    const fn is_shareable<T: Send + Sync + Clone>() {}
    is_shareable::<(Program, Kernel, Typed<(In<f32>,), ()>)>();
};
