//! How values flow through a block: which of its ops matter, and which arguments it gives back as it got them, or with
//! a constant added.

use std::cell::{Cell, RefCell};

use hashbrown::{HashMap, HashSet};
use tightloop_ir::dialect::func;
use tightloop_ir::{Block, Definition, Module, Op, SymbolTable, Value};

use crate::types::Tensor;

/// The most calls and loops, one in another, that are looked through.
const MAX_DEPTH: usize = 16;

/// The ops that the results of `block` need, in order.
pub(crate) fn live_ops(module: &Module, block: Block) -> Vec<Op> {
    let (mut live, end) = (Vec::from_iter(module.ops(block)), module.terminator(block));
    let mut needed: HashSet<Value> = module.operands(end).iter().copied().collect();
    live.reverse();
    live.retain(|&op| {
        let is_needed = module.results(op).iter().any(|result| needed.contains(result));
        if is_needed {
            needed.extend(module.walk(op).flat_map(|op| module.operands(op)));
        }
        is_needed
    });
    live.reverse();
    live
}

pub(crate) struct Flow<'m> {
    module: &'m Module,
    symbols: &'m SymbolTable,
    sources: RefCell<HashMap<(Block, usize, Change), Option<Source>>>,
    depth: Cell<usize>,
}

/// The position of an argument, and what is added to it.
type Source = (usize, i64);

/// What may happen to a value on its way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    Addition,
    /// Anything that can be done in its memory.
    InPlace,
}

impl<'m> Flow<'m> {
    pub(crate) fn new(module: &'m Module, symbols: &'m SymbolTable) -> Self {
        Self { module, symbols, sources: RefCell::default(), depth: Cell::new(0) }
    }

    /// What each trip through the `body` of a loop adds to the value at `position`, if that is all it does to it.
    pub(crate) fn step(&self, body: Block, position: usize) -> Option<i64> {
        self.source(body, position, Change::Addition).filter(|source| source.0 == position).map(|source| source.1)
    }

    /// A tensor from outside `op`, a `case` or an `if`, that some branch gives as the result at `position`, as it is or
    /// with parts updated.
    pub(crate) fn base(&self, op: Op, position: usize) -> Option<Value> {
        let module = self.module;
        let of_branch = |branch| self.trace(module.operand(module.terminator(branch), position), Change::InPlace);
        let is_base = |&base: &Value| {
            !module.is_defined_inside(op, base) && module.ty(base) == module.ty(module.results(op)[position])
        };
        module.child_blocks(op).filter_map(of_branch).map(|(base, _)| base).find(is_base)
    }

    /// Where the result of `block` at `position` comes from.
    fn source(&self, block: Block, position: usize, change: Change) -> Option<Source> {
        if let Some(&known) = self.sources.borrow().get(&(block, position, change)) {
            return known;
        }
        let (value, added) = self.trace(self.module.operand(self.module.terminator(block), position), change)?;
        let source = match self.module.definition(value) {
            Definition::Argument(owner, argument) if owner == block => Some((argument, added)),
            _ => None,
        };
        self.sources.borrow_mut().insert((block, position, change), source);
        source
    }

    /// The earliest value that becomes `value` by such changes, and what is added on the way.
    fn trace(&self, mut value: Value, change: Change) -> Option<(Value, i64)> {
        let (depth, mut added) = (Some(self.depth.get()).filter(|&depth| depth < MAX_DEPTH)?, 0i64);
        self.depth.set(depth + 1);
        while let Some((earlier, more)) = self.one_back(value, change) {
            (value, added) = (earlier, added.wrapping_add(more));
        }
        self.depth.set(depth);
        Some((value, added))
    }

    fn one_back(&self, value: Value, change: Change) -> Option<(Value, i64)> {
        let module = self.module;
        let Definition::Result(op, position) = module.definition(value) else { return None };
        let operands = module.operands(op);
        let (operand, added) = match (module.name(op), change) {
            ("stablehlo.add", _) => (0..2).find_map(|side| Some((side, self.integer(operands[1 - side])?)))?,
            ("stablehlo.subtract", _) => (0, self.integer(operands[1])?.wrapping_neg()),
            ("stablehlo.convert", _) if module.ty(operands[0]) == module.ty(value) => (0, 0),
            ("stablehlo.scatter" | "stablehlo.dynamic_update_slice" | "stablehlo.while", Change::InPlace) => {
                (position, 0)
            }
            ("stablehlo.case" | "stablehlo.if", Change::InPlace) => return Some((self.base(op, position)?, 0)),
            ("stablehlo.while", _) if self.step(module.body(op, 1), position) == Some(0) => (position, 0),
            _ if module.kind(op) == func::CALL => {
                self.source(module.body(self.symbols.get(func::callee(module, op)?)?, 0), position, change)?
            }
            _ => return None,
        };
        Some((operands[operand], added))
    }

    /// The number that `value` is, if it is a constant integer of rank 0.
    fn integer(&self, value: Value) -> Option<i64> {
        let module = self.module;
        let tensor = Tensor::of(module, module.ty(value)).filter(|it| it.rank() == 0 && it.element.is_integer())?;
        let constant = module.defining_op(value).filter(|&op| module.name(op) == "stablehlo.constant")?;
        let spare = 64 - tensor.element.width();
        Some((module.as_splat(module.property(constant, "value")?)? as i64) << spare >> spare)
    }
}
