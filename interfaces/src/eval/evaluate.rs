//! How the ops of other crates run in the interpreter.

use tightloop_ir::{Interface, Module, Op, Traits, Value};

use super::datum::{Contents, Datum, Word};
use super::execution::{Execution, Flow};
use crate::{Trap, TrapKind};

/// Gives an op its meaning in the [`Interpreter`](crate::Interpreter). A terminator needs none: it ends its region.
pub trait Evaluate: Sync {
    /// The results of the op.
    fn evaluate(&self, cx: &mut Evaluation<'_, '_>) -> Result<Vec<Datum>, Trap>;
}

impl Interface for dyn Evaluate {}

/// One execution of an op.
pub struct Evaluation<'a, 'm> {
    execution: &'a mut Execution<'m>,
    op: Op,
}

impl<'m> Evaluation<'_, 'm> {
    /// The module that is running.
    pub fn module(&self) -> &'m Module {
        self.execution.module
    }

    /// The op.
    pub fn op(&self) -> Op {
        self.op
    }

    /// The value of each operand.
    pub fn operands(&self) -> Vec<Datum> {
        self.module().operands(self.op).iter().map(|&operand| self.execution.values[operand].clone()).collect()
    }

    /// Runs the region at position `region`, and gives the operands of the terminator that ends it.
    pub fn run_region(&mut self, region: usize, arguments: Vec<Datum>) -> Result<Vec<Datum>, Trap> {
        self.run_region_of(self.op, region, arguments)
    }

    /// [`Self::run_region`] of another op, whose captures are still what they were when that one ran.
    #[doc(hidden)]
    pub fn run_region_of(&mut self, op: Op, region: usize, arguments: Vec<Datum>) -> Result<Vec<Datum>, Trap> {
        let (module, limit) = (self.module(), self.execution.options.nesting_limit);
        let block = module.regions(op).get(region).and_then(|&region| module.entry(region));
        let block =
            block.ok_or_else(|| Trap::new(TrapKind::Unsupported, format!("region {region} is missing or empty")))?;
        if self.execution.nested_runs >= limit {
            return Err(Trap::new(TrapKind::StackOverflow, format!("custom ops nest more than {limit} deep")));
        }
        let arguments = self.execution.fitted(module.arguments(block), arguments)?;
        let (flow, depth) = (self.execution.enter(block, arguments), self.execution.calls.depth());
        self.execution.nested_runs += 1;
        let results = self.execution.run(flow);
        self.execution.nested_runs -= 1;
        // The op may go on after a trap, so the calls that it cut short must end.
        self.execution.unwind_to(depth);
        results
    }

    /// What `value` is now.
    #[doc(hidden)]
    pub fn value(&self, value: Value) -> Datum {
        self.execution.values[value].clone()
    }

    /// A copy of a memref, which lasts as long as anything holds it.
    #[doc(hidden)]
    pub fn duplicate(&mut self, memref: &Datum) -> Result<Datum, Trap> {
        Ok(memref.array()?.duplicate(&mut self.execution.memory)?.into())
    }

    /// The sizes of a memref or tensor.
    pub fn shape(&self, array: &Datum) -> Result<Vec<i64>, Trap> {
        Ok(array.array()?.shape.to_vec())
    }

    /// An element of a memref or tensor.
    pub fn load(&self, array: &Datum, indices: &[i64]) -> Result<Datum, Trap> {
        let array = array.array()?;
        array.load(array.position(indices)?)
    }

    /// Sets an element of a memref.
    pub fn store(&mut self, element: &Datum, memref: &Datum, indices: &[i64]) -> Result<(), Trap> {
        let array = memref.array()?;
        array.store(array.position(indices)?, element)
    }
}

impl Execution<'_> {
    pub(super) fn foreign(&mut self, op: Op) -> Result<Flow, Trap> {
        let module = self.module;
        match module.interface::<dyn Evaluate>(op) {
            Some(meaning) => {
                let results = meaning.evaluate(&mut Evaluation { execution: self, op })?;
                let results = self.fitted(module.results(op), results)?;
                Ok(self.finish(op, results))
            }
            None if module.has_traits(op, Traits::TERMINATOR)
                && module.kind(self.parent(op)).builtin_def().is_none() =>
            {
                self.yield_from(op)
            }
            None => Err(self.unsupported(op)),
        }
    }

    /// Checks that what another crate gives can stand for `values`, and drops any bits past their widths.
    fn fitted(&self, values: &[Value], data: Vec<Datum>) -> Result<Vec<Datum>, Trap> {
        let misfit = |message| Trap::new(TrapKind::Unsupported, message);
        if values.len() != data.len() {
            return Err(misfit(format!("expected {} values, found {}", values.len(), data.len())));
        }
        let fit = |(&value, datum): (&Value, Datum)| {
            let ty = self.module.ty(value);
            match (&datum.0, self.item(ty)) {
                (Contents::Array(array), Err(_)) => self.check_type(array, ty).map(|()| datum),
                (_, Err(_)) => Ok(datum),
                (_, Ok(item)) if datum.words()?.len() == item.words() => {
                    let words = datum.words()?.iter().map(|&word| Word { bits: item.format.wrap(word.bits), ..word });
                    self.scalar_or_vector(ty, words)
                }
                _ => Err(misfit(format!("expected a value of type {}", self.module.display_type(ty)))),
            }
        };
        values.iter().zip(data).map(fit).collect()
    }
}
