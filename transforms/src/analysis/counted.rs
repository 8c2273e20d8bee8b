//! The loops that the loop passes work on: `scf.for` over `index`, with a constant step.

use tightloop_interfaces::{Loop, is_effect_free};
use tightloop_ir::dialect::{Access, LoopHints, arith, cf, memref, scf, vector};
use tightloop_ir::{Definition, Module, Op, Type, Value};

use super::ops::body_ops;

/// Steps and strides stay below this, so that no product of them with a count of lanes overflows.
pub(crate) const MAX_STRIDE: i64 = 1 << 20;

/// An `scf.for` over `index` whose step is a positive constant. Dereferences to its view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Counted {
    view: scf::For,
    pub(crate) step: i64,
}

impl std::ops::Deref for Counted {
    type Target = scf::For;

    fn deref(&self) -> &scf::For {
        &self.view
    }
}

impl Counted {
    pub(crate) fn new(module: &Module, op: Op) -> Option<Self> {
        let view = scf::For::new(module, op).filter(|view| !view.is_unsigned(module))?;
        let step = Some(view.bounds(module)[2]).filter(|&step| module.ty(step) == Type::INDEX)?;
        let step = arith::constant_integer(module, step).filter(|step| (1..MAX_STRIDE).contains(step))?;
        Some(Self { view, step })
    }

    /// The loop that `value` is the counter of.
    pub(crate) fn of_counter(module: &Module, value: Value) -> Option<Self> {
        let Definition::Argument(block, 0) = module.definition(value) else { return None };
        Self::new(module, module.block_owner(block)?)
    }

    pub(crate) fn hints(self, module: &Module) -> LoopHints {
        LoopHints::of(module, self.op())
    }

    pub(crate) fn trips(self, module: &Module) -> Option<u64> {
        let [lower, upper, _] = self.bounds(module);
        if lower == upper { Some(0) } else { Loop::new(module, self.op())?.trip_count(module) }
    }
}

pub(crate) fn is_loop(module: &Module, op: Op) -> bool {
    matches!(module.kind(op), scf::FOR | scf::WHILE)
}

/// The `scf.for` and `scf.while` ops that `op` is and holds, outer ones first.
pub(crate) fn loops_in(module: &Module, op: Op) -> Vec<Op> {
    module.walk(op).filter(|&op| is_loop(module, op)).collect()
}

pub(crate) fn is_innermost(module: &Module, looped: Op) -> bool {
    !module.walk(looped).skip(1).any(|op| is_loop(module, op))
}

/// The loops in `op` that stand in no other loop in it.
pub(crate) fn outer_loops(module: &Module, op: Op) -> Vec<Op> {
    let mut found = Vec::new();
    for inner in module.child_blocks(op).flat_map(|block| module.ops(block)) {
        if is_loop(module, inner) {
            found.push(inner);
        } else if !module.regions(inner).is_empty() {
            found.extend(outer_loops(module, inner));
        }
    }
    found
}

/// Every loop of `module`, of any kind, each after the loops in it.
pub(crate) fn loops_inside_out(module: &Module) -> Vec<Loop> {
    let loops = module.walk(module.root()).filter(|&op| !module.regions(op).is_empty());
    let mut loops: Vec<Loop> = loops.filter_map(|op| Loop::new(module, op)).collect();
    loops.reverse();
    loops
}

/// The first op that keeps `root` from being analysed as one nest: one that does more than to compute, assert, or
/// access a buffer from outside.
pub(crate) fn obstacle(module: &Module, root: Op) -> Option<Op> {
    module.walk(root).find(|&op| match module.kind(op) {
        scf::FOR | scf::WHILE | scf::IF | cf::ASSERT => false,
        memref::ATOMIC_RMW | vector::TRANSFER_READ | vector::TRANSFER_WRITE => true,
        _ => match Access::of(module, op) {
            Some(access) => {
                let layout = module.as_memref(module.ty(access.base)).and_then(|ty| ty.strided());
                layout.is_none() || module.is_defined_inside(root, access.base)
            }
            None => !module.regions(op).is_empty() || !is_effect_free(module, op),
        },
    })
}

/// Whether `op` is or holds a loop.
pub(crate) fn holds_loop(module: &Module, op: Op) -> bool {
    module.walk(op).any(|op| is_loop(module, op))
}

/// The loop that holds `inner` and only arithmetic besides, if the two span a rectangle.
pub(crate) fn perfectly_around(module: &Module, inner: Counted) -> Option<Counted> {
    let outer = Counted::new(module, module.parent_op(inner.op())?)?;
    let is_arithmetic =
        |op| module.regions(op).is_empty() && is_effect_free(module, op) && module.is_before(op, inner.op());
    let is_perfect = body_ops(module, outer.body(module)).all(|op| op == inner.op() || is_arithmetic(op));
    (is_perfect && !inner.bounds(module).iter().any(|&bound| module.is_defined_inside(outer.op(), bound)))
        .then_some(outer)
}
