//! From verified MLIR to the low-level IR, in one pass, with every check in place.
//!
//! One MLIR value becomes a list of low-level values, its *parts*; `types` says which. Any op or type that this does
//! not know is refused as unsupported.

mod access;
mod allocate;
mod arith;
mod calls;
mod control;
mod floats;
mod llvm;
mod loops;
mod masked;
mod pieces;
mod polls;
mod survey;
mod threads;
mod types;
mod values;
mod vector;
mod views;

use std::any::Any;
use std::sync::Arc;

use hashbrown::HashMap;
use smallvec::SmallVec;
use tightloop_interfaces::HostFunctions;
use tightloop_ir::dialect::{self, cf, func, memref, scf, ub};
use tightloop_ir::{self as ir, Diagnostic, DiagnosticKind, Module, Position, Traits};

use crate::checks::{Checks, STATUS};
use crate::lir::{self, Block, Builder, Type, Value};
use crate::runtime::Site;
use crate::runtime::threads::Threads;
use crate::target::Cpu;

pub(crate) use survey::Survey;
pub(crate) use types::{Field, MemrefRepr, Numbers, Repr};

/// Large vectors multiply the number of instructions.
const MAX_INSTRUCTIONS: usize = 1 << 23;

// Every site takes an instruction, and the op that passes the limit makes fewer than the limit.
const _: () = assert!(2 * MAX_INSTRUCTIONS <= Site::MAX_COUNT);

type Parts = SmallVec<[Value; 8]>;
type Outcome<T = ()> = Result<T, Diagnostic>;

/// All that the code depends on, besides the module.
pub(crate) struct Settings<'s> {
    pub(crate) cpu: Cpu,
    pub(crate) host_functions: &'s HostFunctions,
    /// The most bytes of globals.
    pub(crate) memory_limit: usize,
    /// Whether loops and calls poll the switch of their call.
    pub(crate) is_cancellable: bool,
    /// The address of another byte that they poll.
    pub(crate) cancellation: Option<usize>,
    pub(crate) threads: Option<&'s Arc<Threads>>,
    /// Whether the `llvm` ops are taken.
    pub(crate) is_unchecked: bool,
}

pub(crate) struct Lowered {
    /// Those of the survey first, in its order.
    pub(crate) functions: Vec<lir::Function>,
    pub(crate) sites: Vec<Site>,
    /// All whose address is in the code.
    pub(crate) pinned: Vec<Arc<dyn Any + Send + Sync>>,
    pub(crate) remarks: Vec<(Option<Position>, String)>,
    pub(crate) survey: Survey,
}

/// Lowers the public functions of a verified module, and all that they can reach.
pub(crate) fn lower(module: &Module, settings: &Settings<'_>) -> Outcome<Lowered> {
    let survey = Survey::new(module, settings.host_functions, settings.is_unchecked)?;
    let (mut unit, mut functions, mut sites) = (Unit::default(), Vec::new(), Vec::new());
    for (&function, lane_bits) in survey.functions.iter().zip(&survey.mask_lane_bits) {
        let checks = Checks::new(module, sites.len(), module.location(function.op()));
        let (name, mask_lanes) = (function.name(module), settings.cpu.vector_bits() / lane_bits);
        let mut lowerer = Lowerer::new(module, settings, &survey, &mut unit, name, checks, mask_lanes);
        match function.entry(module) {
            Some(entry) => lowerer.function_body(function, entry)?,
            None => lowerer.host_thunk(function),
        }
        let (function, own_sites) = lowerer.finish();
        functions.push(function);
        sites.extend(own_sites);
    }
    functions.extend(unit.outlined);
    Ok(Lowered { functions, sites, pinned: unit.pinned, remarks: unit.remarks, survey })
}

/// What the functions of one module share.
#[derive(Default)]
struct Unit {
    pinned: Vec<Arc<dyn Any + Send + Sync>>,
    /// The bodies of threaded loops, whose numbers follow those of the module's functions.
    outlined: Vec<lir::Function>,
    remarks: Vec<(Option<Position>, String)>,
    /// The address of each global.
    globals: HashMap<ir::Op, usize>,
    global_bytes: usize,
    /// In the functions that are finished.
    instructions: usize,
}

/// Lowers one function, or the body of one loop that is tried for threads.
struct Lowerer<'m> {
    module: &'m Module,
    settings: &'m Settings<'m>,
    survey: &'m Survey,
    unit: &'m mut Unit,
    b: Builder,
    checks: Checks<'m>,
    /// Where the parts of each value start and end in `pool`.
    definitions: HashMap<ir::Value, [u32; 2]>,
    pool: Vec<Value>,
    /// The lanes of a mask that no vector gives a size to.
    mask_lanes: u32,
    local: Local,
}

/// What the ops of a function leave for later ones to see.
#[derive(Default)]
struct Local {
    /// How many loops, and how many ops that the runtime evaluates, have been lowered.
    loops: usize,
    evaluations: usize,
    /// The blocks that end in a return.
    returns: Vec<Block>,
    /// Whether something on the heap lives until the function returns.
    owns_memory: bool,
    /// The bases of the allocations that end with the blocks being lowered, the innermost last.
    temporaries: Vec<Value>,
    /// Stack memory that is free again after each op, and its size.
    scratch: Option<(Value, usize)>,
    /// The induction variable of the last loop in which a vector access moves along with each step.
    streaming: Option<Value>,
    /// For outermost loops, whether they or a loop in them carry a float.
    float_nests: HashMap<ir::Op, bool>,
    /// Present in the body of a loop that is being tried for threads.
    trial: Option<threads::Trial>,
}

impl<'m> Lowerer<'m> {
    fn new(
        module: &'m Module,
        settings: &'m Settings<'m>,
        survey: &'m Survey,
        unit: &'m mut Unit,
        name: &str,
        checks: Checks<'m>,
        mask_lanes: u32,
    ) -> Self {
        let b = Builder::new(name, &[Type::I64, Type::I64], Some(STATUS));
        let (definitions, pool) = (HashMap::with_capacity(112), Vec::with_capacity(256));
        Lowerer { module, settings, survey, unit, b, checks, definitions, pool, mask_lanes, local: Local::default() }
    }

    /// The function, and the places where it can fault.
    fn finish(mut self) -> (lir::Function, Vec<Site>) {
        self.release_frame_memory();
        self.unit.instructions += self.b.insts.len() + self.pool.len() / 8;
        (self.b.finish(), self.checks.sites)
    }

    fn context(&self) -> Value {
        self.b.params(Block::ENTRY)[0]
    }

    fn frame(&self) -> Value {
        self.b.params(Block::ENTRY)[1]
    }

    /// Lowers all of a block but its terminator.
    fn ops(&mut self, block: ir::Block) -> Outcome {
        let (module, terminator) = (self.module, self.module.terminator(block));
        for op in module.ops(block).take_while(|&op| op != terminator) {
            (self.checks.location, self.checks.op) = (module.location(op), Some(op));
            self.check_limits(op)?;
            self.op(op)?;
            // A failed assertion says more than the bad access that it stands guard over.
            if self.survey.has_output(op) || module.kind(op) == cf::ASSERT && self.checks.enclosing_loop().is_none() {
                self.checks.fence(&mut self.b);
            }
        }
        self.checks.location = module.location(terminator);
        Ok(())
    }

    fn check_limits(&self, op: ir::Op) -> Outcome {
        let size = self.unit.instructions + self.b.insts.len() + self.pool.len() / 8;
        if size <= MAX_INSTRUCTIONS {
            return Ok(());
        }
        let message = format!(
            "the program is too large to compile: up to here it needs {size} machine operations, and the limit is {MAX_INSTRUCTIONS}"
        );
        Err(self.module.diagnostic(DiagnosticKind::Limit, self.module.location(op), message))
    }

    fn op(&mut self, op: ir::Op) -> Outcome {
        match self.module.kind(op) {
            scf::FOR => self.for_loop(op),
            scf::WHILE => self.while_loop(op),
            scf::IF => self.conditional(op),
            scf::INDEX_SWITCH => self.index_switch(op),
            scf::EXECUTE_REGION => self.execute_region(op),
            _ => self.simple_op(op),
        }
    }

    /// Apart from `op`, so that the frames of nested regions stay small.
    #[inline(never)]
    fn simple_op(&mut self, op: ir::Op) -> Outcome {
        let kind = self.module.kind(op);
        match kind {
            dialect::arith::CONSTANT => self.constant(op)?,
            _ if kind.builtin_def().is_none() => return Err(self.unsupported(op)),
            _ if self.module.has_traits(op, Traits::ELEMENTWISE) => self.elementwise(op)?,
            memref::LOAD | memref::STORE | memref::ATOMIC_RMW => self.element_access(op)?,
            memref::ALLOC | memref::ALLOCA => self.allocation(op)?,
            memref::DEALLOC => self.deallocation(op),
            memref::GET_GLOBAL => self.get_global(op)?,
            func::CALL | func::CALL_INDIRECT => self.call(op),
            func::CONSTANT => self.function_constant(op),
            cf::ASSERT => self.assertion(op),
            ub::POISON => self.poison(op)?,
            dialect::vector::PRINT => self.print(op)?,
            _ => match self.module.name(op).split_once('.') {
                Some(("memref", _)) => self.memref_op(op)?,
                Some(("vector", _)) => self.vector_op(op)?,
                Some(("llvm", _)) => self.llvm_op(op)?,
                _ => return Err(self.unsupported(op)),
            },
        }
        Ok(())
    }

    fn unsupported(&self, op: ir::Op) -> Diagnostic {
        self.module.unsupported(op, "is unsupported by the backend, so a pass has to lower it first")
    }

    fn int(&mut self, value: i64) -> Value {
        self.b.int(Type::I64, value)
    }

    /// The address of `data`, which lives as long as the code.
    fn pin<T: Send + Sync + 'static>(&mut self, data: T) -> Value {
        let data = Arc::new(data);
        let address = Arc::as_ptr(&data).expose_provenance();
        self.unit.pinned.push(data);
        self.int(address as i64)
    }

    /// Calls a function of the runtime.
    fn call_helper(&mut self, helper: *const (), args: &[Value], result: Type) -> Value {
        let callee = self.int(helper.expose_provenance() as i64);
        self.b.call(callee, args, result)
    }

    /// Calls a function of the runtime that takes the context first and may fail.
    fn try_helper(&mut self, helper: *const (), args: &[Value]) {
        let args: Parts = [self.context()].iter().chain(args).copied().collect();
        let outcome = self.call_helper(helper, &args, STATUS);
        self.checks.check_helper(&mut self.b, outcome);
    }

    /// Stack memory that the current op may use as it likes.
    fn scratch(&mut self, bytes: usize) -> Value {
        match self.local.scratch {
            Some((address, size)) if bytes <= size => address,
            smaller => {
                let size = bytes.max(smaller.map_or(64, |(_, size)| 2 * size));
                let address = self.b.stack_slot(size as u32);
                self.local.scratch = Some((address, size));
                address
            }
        }
    }
}
