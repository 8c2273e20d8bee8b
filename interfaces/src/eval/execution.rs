//! The state of a run, and the loop that steps it.
//!
//! There is one slot for each SSA value and a stack of calls, and no other state: a loop keeps its counter in its
//! block's argument and what it has gathered in its results. So neither nesting nor recursion uses the host's stack.

use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;
use tightloop_ir::dialect::{Mixed, scf, ub};
use tightloop_ir::internal::SideTable;
use tightloop_ir::internal::scalar::{Format, Operation};
use tightloop_ir::{Block, DYNAMIC, Module, Op, SymbolTable, Traits, Type, TypeKind, Value};

use super::Interpreter;
use super::array::{Array, Dims, Item};
use super::datum::{Contents, Datum, Word};
use super::memory::{Memory, Owner};
use super::stack::Calls;
use crate::host::arrays_of;
use crate::{Trap, TrapKind};

pub(super) type Data = SmallVec<[Datum; 4]>;

pub(super) struct Execution<'m> {
    pub(super) module: &'m Module,
    pub(super) options: &'m Interpreter<'m>,
    pub(super) values: SideTable<Value, Datum>,
    pub(super) memory: Memory,
    pub(super) calls: Calls,
    pub(super) globals: HashMap<Op, Datum>,
    /// How many runs that ops of other crates began are under way.
    pub(super) nested_runs: usize,
    pub(super) operations: SideTable<Op, Option<Operation>>,
    scopes: HashMap<Op, SymbolTable>,
    steps_left: u64,
}

/// What comes after an op.
pub(super) enum Flow {
    /// The op after it.
    Next,
    /// The op after this other one, whose results are set.
    After(Op),
    /// The start of a block, whose arguments are set.
    Enter(Block),
    /// The end of the run.
    Leave(Vec<Datum>),
}

impl<'m> Execution<'m> {
    pub(super) fn new(options: &'m Interpreter<'m>) -> Self {
        Self {
            module: options.module,
            options,
            values: SideTable::default(),
            memory: Memory::new(options.memory_limit, options.detects_poison),
            calls: Calls::default(),
            globals: HashMap::new(),
            nested_runs: 0,
            operations: SideTable::default(),
            scopes: HashMap::new(),
            steps_left: options.step_limit,
        }
    }

    /// Runs until the host's call returns, or the region of another crate's op ends.
    pub(super) fn run(&mut self, mut flow: Flow) -> Result<Vec<Datum>, Trap> {
        let mut last = self.module.root();
        loop {
            let next = match flow {
                Flow::Next => self.module.next_op(last),
                Flow::After(op) => self.module.next_op(op),
                Flow::Enter(block) => self.module.first_op(block),
                Flow::Leave(results) => return Ok(results),
            };
            // Only the regions of other crates' ops can end without a terminator.
            let Some(op) = next else { return Ok(Vec::new()) };
            flow = self.step(op).map_err(|trap| trap.about(|| arrays_of(self.module, op)).at_op(self.module, op))?;
            last = op;
        }
    }

    fn step(&mut self, op: Op) -> Result<Flow, Trap> {
        let Some(steps_left) = self.steps_left.checked_sub(1) else {
            return Err(Trap::new(
                TrapKind::Cancelled,
                format!("still running after {} steps", self.options.step_limit),
            ));
        };
        self.steps_left = steps_left;
        let Some(def) = self.module.kind(op).builtin_def() else { return self.foreign(op) };
        if def.traits().contains(Traits::ELEMENTWISE) {
            return self.elementwise(op);
        }
        match def.name().split_once('.').unwrap_or_default().0 {
            "arith" => self.constant(op),
            "func" => self.func(op),
            "cf" => self.cf(op),
            "scf" => self.scf(op),
            "affine" => self.affine(op),
            "memref" => self.memref(op),
            "tensor" => self.tensor(op),
            "bufferization" => self.bufferization(op),
            "vector" => self.vector(op, None),
            "llvm" => self.llvm(op),
            _ if self.module.kind(op) == ub::POISON => {
                let poison = self.poison(self.result_type(op))?;
                self.give(op, poison)
            }
            _ => Err(self.unsupported(op)),
        }
    }

    pub(super) fn poison(&mut self, ty: Type) -> Result<Datum, Trap> {
        Ok(match self.module.type_kind(ty) {
            TypeKind::Index | TypeKind::Integer(..) | TypeKind::Float(_) | TypeKind::Pointer(_) => Word::POISON.into(),
            TypeKind::Vector(_) => vec![Word::POISON; self.item(ty)?.words()].into_iter().collect(),
            TypeKind::Tensor(tensor) if !tensor.shape.contains(&DYNAMIC) => {
                self.new_tensor(ty, tensor.shape[..].into())?.into()
            }
            _ => Datum::default(),
        })
    }

    pub(super) fn unsupported(&self, op: Op) -> Trap {
        Trap::unsupported(&self.module.unsupported(op, "cannot be interpreted"))
    }

    /// The symbol `name`, as `user` sees it.
    pub(super) fn symbol(&mut self, user: Op, name: Option<&str>) -> Result<Op, Trap> {
        let scope = self.module.symbol_scope(user);
        let symbols = self.scopes.entry(scope).or_insert_with(|| SymbolTable::new(self.module, scope));
        name.and_then(|name| symbols.get(name)).ok_or_else(|| self.unsupported(user))
    }
}

/// Reading operands.
impl<'m> Execution<'m> {
    #[inline]
    pub(super) fn operand(&self, op: Op, position: usize) -> &Datum {
        &self.values[self.module.operand(op, position)]
    }

    pub(super) fn array(&self, value: Value) -> Result<Rc<Array>, Trap> {
        self.values[value].array().cloned()
    }

    /// The bits of a word that must not be poison.
    #[inline]
    pub(super) fn defined(&self, word: Word) -> Result<u64, Trap> {
        if word.poison && self.options.detects_poison {
            return Err(Trap::new(TrapKind::Poison, "poison or uninitialized memory is used"));
        }
        Ok(word.bits)
    }

    pub(super) fn unsigned(&self, value: Value) -> Result<u64, Trap> {
        self.defined(self.values[value].word()?)
    }

    pub(super) fn signed(&self, value: Value) -> Result<i64, Trap> {
        Ok(self.format(self.module.ty(value))?.signed(self.unsigned(value)?))
    }

    /// The values of operands of type `index`.
    pub(super) fn indices(&self, values: &[Value]) -> Result<Dims, Trap> {
        let mut indices = Dims::new();
        for &value in values {
            indices.push(self.unsigned(value)? as i64);
        }
        Ok(indices)
    }

    pub(super) fn mixed(&self, list: &[Mixed]) -> Result<Dims, Trap> {
        let item = |item: &Mixed| item.as_value().map_or(Ok(item.or_dynamic()), |value| self.signed(value));
        list.iter().map(item).collect()
    }

    /// An operand that `op` passes on or changes. A tensor that nothing will read again is moved, so that a chain of
    /// updates needs no copies.
    pub(super) fn consume(&mut self, op: Op, value: Value) -> Datum {
        if matches!(self.values[value].0, Contents::Array(_)) && self.is_last_use(op, value) {
            return std::mem::take(&mut self.values[value]);
        }
        self.values[value].clone()
    }

    pub(super) fn consume_all(&mut self, op: Op, values: &[Value]) -> Data {
        values.iter().map(|&value| self.consume(op, value)).collect()
    }

    fn is_last_use(&self, op: Op, value: Value) -> bool {
        let (module, block) = (self.module, self.module.parent_block(op));
        let is_earlier = |user| {
            module
                .ancestors(user)
                .find(|&outer| module.parent_block(outer) == block)
                .is_some_and(|it| module.is_before(it, op))
        };
        // The shared outputs of an `scf.forall` are bound once for all of its iterations.
        module.is_tensor(module.ty(value))
            && module.defining_block(value) == block
            && module.kind(module.parent_op(op).unwrap_or(op)) != scf::FORALL
            && module.uses(value).filter(|used| !is_earlier(used.op)).count() == 1
    }
}

/// Types and results.
impl Execution<'_> {
    pub(super) fn result_type(&self, op: Op) -> Type {
        self.module.ty(self.module.result(op))
    }

    pub(super) fn format(&self, scalar: Type) -> Result<Format, Trap> {
        let is_pointer = || matches!(self.module.type_kind(scalar), TypeKind::Pointer(_)).then_some(Format::Int(64));
        Format::of(self.module, scalar).or_else(is_pointer).ok_or_else(|| self.unsupported_type(scalar))
    }

    /// The scalar or vector type `ty`.
    pub(super) fn item(&self, ty: Type) -> Result<Item, Trap> {
        const MAX_LANES: usize = 1 << 24;
        match self.module.as_vector(ty) {
            None => Ok(Item { format: self.format(ty)?, lanes: None }),
            Some(vector) if !vector.scalable.is_empty() || vector.lanes() > MAX_LANES => Err(self.unsupported_type(ty)),
            Some(vector) => Ok(Item { format: self.format(vector.element)?, lanes: Some(vector.lanes()) }),
        }
    }

    pub(super) fn unsupported_type(&self, ty: Type) -> Trap {
        Trap::new(TrapKind::Unsupported, format!("the type {} is unsupported", self.module.display_type(ty)))
    }

    /// A tensor of poison with the element type of `ty`.
    pub(super) fn new_tensor(&mut self, ty: Type, shape: Dims) -> Result<Array, Trap> {
        let item = self.item(self.module.element_type(ty))?;
        Array::new(&mut self.memory, item, shape, Owner::Values)
    }

    /// The shape of `ty`, with the next of `sizes` for each dynamic dimension.
    pub(super) fn shape_with(&self, ty: Type, sizes: &[Value]) -> Result<Dims, Trap> {
        self.mixed(&Mixed::merge(self.module.shape(ty).unwrap_or_default(), sizes))
    }

    pub(super) fn bind(&mut self, values: &[Value], data: impl IntoIterator<Item = Datum>) {
        for (&value, datum) in values.iter().zip(data) {
            self.values[value] = datum;
        }
    }

    /// Sets the first result of `op`.
    #[inline]
    pub(super) fn give(&mut self, op: Op, datum: impl Into<Datum>) -> Result<Flow, Trap> {
        self.values[self.module.result(op)] = datum.into();
        Ok(Flow::Next)
    }

    /// Sets the results of `op`, and goes on after it.
    pub(super) fn finish(&mut self, op: Op, data: impl IntoIterator<Item = Datum>) -> Flow {
        self.bind(self.module.results(op), data);
        Flow::After(op)
    }

    pub(super) fn enter(&mut self, block: Block, arguments: impl IntoIterator<Item = Datum>) -> Flow {
        self.bind(self.module.arguments(block), arguments);
        Flow::Enter(block)
    }
}
