//! The ops of a nest that some of its values or statements need.

use hashbrown::HashSet;
use tightloop_interfaces::is_removable;
use tightloop_ir::{Module, Op, Traits, Value};

/// A backward slice. An op with regions is in it as a whole, and the ops in those are not listed.
#[derive(Clone, Default)]
pub(crate) struct Slice {
    ops: HashSet<Op>,
}

impl Slice {
    /// `statements` and the ops in `root` that they or `values` need, but for `given` and what only that needs.
    pub(crate) fn of(module: &Module, root: Op, statements: &[Op], values: &[Value], given: Option<Op>) -> Self {
        let source = |value| module.defining_op(value).filter(|&op| op != root && module.contains(root, op));
        let mut pending: Vec<Op> =
            values.iter().filter_map(|&value| source(value)).chain(statements.iter().copied()).collect();
        let mut ops = HashSet::new();
        while let Some(op) = pending.pop() {
            if Some(op) != given && ops.insert(op) {
                pending.extend(inputs(module, op).filter_map(source));
            }
        }
        Self { ops }
    }

    pub(crate) fn contains(&self, op: Op) -> bool {
        self.ops.contains(&op)
    }

    /// In no particular order.
    pub(crate) fn ops(&self) -> impl Iterator<Item = Op> {
        self.ops.iter().copied()
    }
}

/// The operands of `op`, and what its regions use from outside.
pub(crate) fn inputs(module: &Module, op: Op) -> impl Iterator<Item = Value> {
    let all = module.walk(op).flat_map(|inner| module.operands(inner)).copied();
    all.filter(move |&value| module.regions(op).is_empty() || !module.is_defined_inside(op, value))
}

/// Whether `op` is there for what it does, and not only for its results.
pub(crate) fn is_statement(module: &Module, op: Op) -> bool {
    !module.has_traits(op, Traits::TERMINATOR) && !is_removable(module, op)
}
