//! The loops that the loop passes work on: `scf.for` over `index`, with a constant step.

use tightloop_interfaces::Loop;
use tightloop_ir::dialect::{LoopHints, arith, scf};
use tightloop_ir::{Module, Op, Type};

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
