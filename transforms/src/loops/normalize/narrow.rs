//! Indices that are computed in `i32`, such as `y * width + x`, are computed in `index` instead if they cannot wrap.
//!
//! Sums and products agree in their low bits whatever their width, so only the index itself has to fit. A test before
//! the nest bounds its magnitude, from those of the invariants and of the loops' bounds.

use hashbrown::HashMap;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{math, scf};
use tightloop_ir::{Definition, Module, Op, Rewriter, Type, Value};

use super::{may_version, version};
use crate::PassContext;
use crate::rewrite::compute;
use crate::rewrite::split::mark_as_remainder;

/// Magnitudes stop growing here, so that no product of two wraps. Whatever stays below it is an `i32`.
const TOO_LARGE: i64 = 1 << 31;
/// The longest chain of ops that is followed.
const MAX_DEPTH: u32 = 16;

/// Widens the indices in the loop `root` that are made of its counters and of what is invariant in it.
pub(super) fn widen_indices(cx: &mut PassContext<'_>, root: Op) {
    let mut nest = Nest { root, is_bounded: HashMap::new(), magnitudes: HashMap::new(), widened: HashMap::new() };
    let is_extension = |&op: &Op| {
        matches!(cx.kind(op), arith::INDEX_CAST | arith::EXTSI)
            && cx.ty(cx.operand(op, 0)) == Type::I32
            && matches!(cx.ty(cx.result(op)), Type::INDEX | Type::I64)
            && matches!(nest.node(cx, cx.operand(op, 0)), Some(Node::Arithmetic(_)))
            && nest.is_bounded(cx, cx.operand(op, 0), MAX_DEPTH)
    };
    let casts: Vec<Op> = cx.walk(root).filter(is_extension).collect();
    if casts.is_empty() || !may_version(cx, root) {
        return;
    }
    cx.remark(root, "indexed in 64 bits, after a test that 32 would not wrap");
    cx.before(root);
    let indices = Vec::from_iter(casts.iter().map(|&cast| cx.operand(cast, 0)));
    let magnitudes = Vec::from_iter(indices.iter().map(|&index| nest.magnitude(cx, index)));
    let largest = compute::combine(cx, arith::MAXSI, &magnitudes).expect("there is an index");
    let fits = compute::compare_constant(cx, IntPredicate::Slt, largest, TOO_LARGE);
    let original = version(cx, root, fits);
    mark_as_remainder(cx, original);
    let widened = Vec::from_iter(indices.iter().map(|&index| nest.widen(cx, index)));
    for (cast, mut wide) in casts.into_iter().zip(widened) {
        cx.before(cast);
        if cx.kind(cast) == arith::EXTSI {
            wide = arith::cast(cx, arith::INDEX_CAST, wide, Type::I64);
        }
        cx.replace(cast, &[wide]);
    }
}

/// What an integer of 32 or 64 bits is made of.
#[derive(Clone, Copy)]
enum Node {
    Invariant,
    Counter(scf::For),
    /// A cast of this value.
    Cast(Value),
    /// A sum, a difference or a product.
    Arithmetic(Op),
}

struct Nest {
    root: Op,
    is_bounded: HashMap<Value, bool>,
    magnitudes: HashMap<Value, Value>,
    widened: HashMap<Value, Value>,
}

impl Nest {
    fn node(&self, module: &Module, value: Value) -> Option<Node> {
        if !matches!(module.ty(value), Type::I32 | Type::I64 | Type::INDEX) {
            return None;
        }
        match module.definition(value) {
            _ if !module.is_defined_inside(self.root, value) => Some(Node::Invariant),
            Definition::Argument(block, position) => {
                let looped = scf::For::new(module, module.block_owner(block)?)?;
                (position == 0 && !looped.is_unsigned(module)).then_some(Node::Counter(looped))
            }
            Definition::Result(op, _) => match module.kind(op) {
                arith::INDEX_CAST | arith::EXTSI | arith::TRUNCI => Some(Node::Cast(module.operand(op, 0))),
                arith::ADDI | arith::SUBI | arith::MULI => Some(Node::Arithmetic(op)),
                _ => None,
            },
        }
    }

    fn is_bounded(&mut self, module: &Module, value: Value, depth: u32) -> bool {
        if let Some(&known) = self.is_bounded.get(&value) {
            return known;
        }
        let parts = match self.node(module, value).filter(|_| depth > 0) {
            None => return false,
            Some(Node::Invariant) => Vec::new(),
            Some(Node::Counter(looped)) => looped.bounds(module)[..2].to_vec(),
            Some(Node::Cast(source)) => vec![source],
            Some(Node::Arithmetic(op)) => module.operands(op).to_vec(),
        };
        let is_bounded = parts.into_iter().all(|part| self.is_bounded(module, part, depth - 1));
        self.is_bounded.insert(value, is_bounded);
        is_bounded
    }

    /// Emits a bound on the magnitude of `value`, or [`TOO_LARGE`]. Below that, no step on the way to it has wrapped,
    /// unless its result is multiplied by zero.
    fn magnitude(&mut self, rewriter: &mut Rewriter<'_>, value: Value) -> Value {
        if let Some(&known) = self.magnitudes.get(&value) {
            return known;
        }
        let (kind, parts) = match self.node(rewriter, value).expect("the value is bounded") {
            Node::Cast(source) => return self.magnitude(rewriter, source),
            Node::Invariant => (math::ABSI, vec![as_index(rewriter, value)]),
            Node::Counter(looped) => (arith::MAXSI, self.magnitudes_of(rewriter, &looped.bounds(rewriter)[..2])),
            Node::Arithmetic(op) => {
                let operands = rewriter.operands(op).to_vec();
                let kind = if rewriter.kind(op) == arith::MULI { arith::MULI } else { arith::ADDI };
                (kind, self.magnitudes_of(rewriter, &operands))
            }
        };
        let magnitude = arith::apply(rewriter, kind, &parts);
        let magnitude = compute::with_constant(rewriter, arith::MINUI, magnitude, TOO_LARGE);
        self.magnitudes.insert(value, magnitude);
        magnitude
    }

    fn magnitudes_of(&mut self, rewriter: &mut Rewriter<'_>, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.magnitude(rewriter, value)).collect()
    }

    /// `value` as an `index`, computed where `value` is.
    fn widen(&mut self, rewriter: &mut Rewriter<'_>, value: Value) -> Value {
        if let Some(&known) = self.widened.get(&value) {
            return known;
        }
        let wide = match self.node(rewriter, value).expect("the value is bounded") {
            Node::Cast(source) => self.widen(rewriter, source),
            Node::Invariant => {
                rewriter.before(self.root);
                as_index(rewriter, value)
            }
            Node::Counter(looped) => {
                rewriter.at_start(looped.body(rewriter));
                as_index(rewriter, value)
            }
            Node::Arithmetic(op) => {
                let operands = [0, 1].map(|position| self.widen(rewriter, rewriter.operand(op, position)));
                rewriter.after(op);
                arith::apply(rewriter, rewriter.kind(op), &operands)
            }
        };
        self.widened.insert(value, wide);
        wide
    }
}

fn as_index(rewriter: &mut Rewriter<'_>, value: Value) -> Value {
    if rewriter.ty(value) == Type::INDEX { value } else { arith::cast(rewriter, arith::INDEX_CAST, value, Type::INDEX) }
}
