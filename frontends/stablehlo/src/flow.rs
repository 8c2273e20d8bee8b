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
    sources: RefCell<HashMap<(Block, usize), Option<Source>>>,
    depth: Cell<usize>,
}

/// The position of an argument, and what is added to it.
type Source = (usize, i64);

impl<'m> Flow<'m> {
    pub(crate) fn new(module: &'m Module, symbols: &'m SymbolTable) -> Self {
        Self { module, symbols, sources: RefCell::default(), depth: Cell::new(0) }
    }

    /// What each trip through the `body` of a loop adds to the value at `position`, if that is all it does to it.
    pub(crate) fn step(&self, body: Block, position: usize) -> Option<i64> {
        self.source(body, position).filter(|source| source.0 == position).map(|source| source.1)
    }

    /// Where the result of `block` at `position` comes from.
    fn source(&self, block: Block, position: usize) -> Option<Source> {
        if let Some(&known) = self.sources.borrow().get(&(block, position)) {
            return known;
        }
        let (module, depth) = (self.module, Some(self.depth.get()).filter(|&depth| depth < MAX_DEPTH)?);
        let (mut value, mut added) = (module.operand(module.terminator(block), position), 0i64);
        self.depth.set(depth + 1);
        while let Some((earlier, more)) = self.one_back(value) {
            (value, added) = (earlier, added.wrapping_add(more));
        }
        self.depth.set(depth);
        let source = match module.definition(value) {
            Definition::Argument(owner, argument) if owner == block => Some((argument, added)),
            _ => None,
        };
        self.sources.borrow_mut().insert((block, position), source);
        source
    }

    /// The operand that `value` is a constant more than, and that constant.
    fn one_back(&self, value: Value) -> Option<(Value, i64)> {
        let module = self.module;
        let Definition::Result(op, position) = module.definition(value) else { return None };
        let operands = module.operands(op);
        let (operand, added) = match module.name(op) {
            "stablehlo.add" => (0..2).find_map(|side| Some((side, self.integer(operands[1 - side])?)))?,
            "stablehlo.subtract" => (0, self.integer(operands[1])?.wrapping_neg()),
            "stablehlo.convert" if module.ty(operands[0]) == module.ty(value) => (0, 0),
            "stablehlo.while" if self.step(module.body(op, 1), position) == Some(0) => (position, 0),
            _ if module.kind(op) == func::CALL => {
                self.source(module.body(self.symbols.get(func::callee(module, op)?)?, 0), position)?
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
