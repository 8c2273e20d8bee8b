//! How each value in a loop differs between consecutive iterations, if those run side by side.

use hashbrown::HashMap;
use smallvec::SmallVec;
use tightloop_ir::dialect::{arith, scf};
use tightloop_ir::{Module, Op, Use, Value};

use crate::analysis::counted::{Counted, MAX_STRIDE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progression {
    /// The same in every iteration that reaches it.
    Uniform,
    /// An integer that grows by this much from each iteration to the next.
    Strided(i64),
    Varying,
}

/// Takes the iterations to be independent, so a load from a uniform address is uniform.
pub(crate) struct Uniformity {
    /// Every value that is not uniform.
    lanes: HashMap<Value, Progression>,
}

impl Uniformity {
    pub(crate) fn new(module: &Module, looped: Counted) -> Self {
        let mut uniformity = Self { lanes: HashMap::new() };
        let mut pending = module.arguments(looped.body(module)).to_vec();
        while let Some(value) = pending.pop() {
            if uniformity.lanes.insert(value, Progression::Varying).is_none() {
                pending.extend(module.uses(value).flat_map(|used| dependents(module, looped, used)));
            }
        }
        uniformity.lanes.insert(looped.induction_var(module), Progression::Strided(looped.step));
        for op in module.walk(looped.op()) {
            if let Some(stride) =
                uniformity.stride(module, op).filter(|stride| stride.unsigned_abs() < MAX_STRIDE as u64)
            {
                uniformity.lanes.insert(module.result(op), Progression::Strided(stride));
            }
        }
        uniformity
    }

    /// Takes the iterations from the last to the first instead.
    pub(crate) fn mirror(&mut self) {
        for progression in self.lanes.values_mut() {
            if let Progression::Strided(stride) = progression {
                *stride = -*stride;
            }
        }
    }

    pub(crate) fn of(&self, value: Value) -> Progression {
        self.lanes.get(&value).copied().unwrap_or(Progression::Uniform)
    }

    pub(crate) fn is_uniform(&self, value: Value) -> bool {
        !self.lanes.contains_key(&value)
    }

    pub(crate) fn are_uniform(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| self.is_uniform(value))
    }

    /// The stride of the result of `op`. Arithmetic that wraps and casts that narrow keep a stride; extensions do not.
    fn stride(&self, module: &Module, op: Op) -> Option<i64> {
        let result = *module.results(op).first().filter(|&&result| !self.is_uniform(result))?;
        let operand = |position| match self.of(module.operand(op, position)) {
            Progression::Uniform => Some(0),
            Progression::Strided(stride) => Some(stride),
            Progression::Varying => None,
        };
        let constant = || arith::constant_integer(module, module.operand(op, 1));
        let width = module.width(module.ty(result))?;
        match module.kind(op) {
            arith::ADDI => Some(operand(0)? + operand(1)?),
            arith::SUBI => Some(operand(0)? - operand(1)?),
            arith::MULI => operand(0)?.checked_mul(constant()?),
            arith::SHLI => Some(operand(0)? << constant().filter(|&by| (0..i64::from(width).min(32)).contains(&by))?),
            arith::INDEX_CAST | arith::INDEX_CASTUI | arith::TRUNCI
                if width <= module.width(module.ty(module.operand(op, 0)))? =>
            {
                operand(0)
            }
            _ => None,
        }
    }
}

/// The values that vary if this operand does.
fn dependents(module: &Module, root: Counted, Use { op, index }: Use) -> SmallVec<[Value; 4]> {
    let arguments = |op, region| module.arguments(module.body(op, region));
    let carried = |op, position: usize| [arguments(op, 0)[1 + position], module.results(op)[position]][..].into();
    let parent = module.parent_op(op).unwrap_or(op);
    match (module.kind(op), module.kind(parent)) {
        (scf::YIELD, _) if parent == root.op() => SmallVec::new(),
        (scf::YIELD, scf::FOR) => carried(parent, index),
        (scf::YIELD, scf::WHILE) => arguments(parent, 0)[index..=index].into(),
        (scf::YIELD, _) => module.results(parent)[index..=index].into(),
        // Iterations that leave the loop at different times take different values with them.
        (scf::CONDITION, _) if index == 0 => module.results(parent).into(),
        (scf::CONDITION, _) => [arguments(parent, 1)[index - 1], module.results(parent)[index - 1]][..].into(),
        (scf::WHILE, _) => arguments(op, 0)[index..=index].into(),
        (scf::FOR, _) if index >= 3 => carried(op, index - 3),
        // The induction variable follows the lower bound and the step, but not the upper bound.
        (scf::FOR, _) => {
            arguments(op, 0)[usize::from(index == 1)..].iter().chain(module.results(op)).copied().collect()
        }
        _ => module.results(op).into(),
    }
}
