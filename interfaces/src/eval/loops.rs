//! Counted loops. The iterations of a parallel one run in row-major order.

use smallvec::SmallVec;
use tightloop_ir::dialect::arith::{self, AtomicKind};
use tightloop_ir::dialect::{affine, scf};
use tightloop_ir::internal::scalar::{Format, Operation};
use tightloop_ir::{Definition, Op, OpKind, Value};

use super::datum::{Datum, Word};
use super::execution::{Data, Execution, Flow};
use crate::{Trap, TrapKind};

/// The values of one induction variable. It is wide enough that the last step cannot wrap.
#[derive(Clone, Copy)]
struct Range {
    lower: i128,
    upper: i128,
    step: i128,
}

type Ranges = SmallVec<[Range; 2]>;

impl Execution<'_> {
    /// Starts an `scf.for` or an `affine.for`.
    pub(super) fn start_for(&mut self, op: Op) -> Result<Flow, Trap> {
        let (range, operands) = (self.ranges(op)?[0], self.module.operands(op));
        let inits = self.consume_all(op, &operands[operands.len() - self.module.results(op).len()..]);
        self.iterate(op, range, range.lower, inits)
    }

    pub(super) fn continue_for(&mut self, op: Op, carried: Data) -> Result<Flow, Trap> {
        let range = self.ranges(op)?[0];
        let current = self.counter(op, self.module.arguments(self.module.body(op, 0))[0])?;
        self.iterate(op, range, current + range.step, carried)
    }

    fn iterate(&mut self, op: Op, range: Range, counter: i128, carried: Data) -> Result<Flow, Trap> {
        if counter >= range.upper {
            return Ok(self.finish(op, carried));
        }
        let body = self.module.body(op, 0);
        let counter = self.format(self.module.ty(self.module.arguments(body)[0]))?.wrap(counter as u64);
        Ok(self.enter(body, std::iter::once(Word::new(counter).into()).chain(carried)))
    }

    /// A bound or the induction variable of `op`, as the loop compares it.
    fn counter(&self, op: Op, value: Value) -> Result<i128, Trap> {
        match scf::For::new(self.module, op) {
            Some(looped) if looped.is_unsigned(self.module) => self.unsigned(value).map(i128::from),
            _ => self.signed(value).map(i128::from),
        }
    }

    fn ranges(&self, op: Op) -> Result<Ranges, Trap> {
        let module = self.module;
        let zip = |lower: &[i64], upper: &[i64], steps: &[i64]| {
            let range =
                |dim: usize| Range { lower: lower[dim].into(), upper: upper[dim].into(), step: steps[dim].into() };
            (0..steps.len()).map(range).collect()
        };
        let ranges: Ranges = if let Some(looped) = scf::For::new(module, op) {
            let [lower, upper, step] = looped.bounds(module).map(|bound| self.counter(op, bound));
            smallvec::smallvec![Range { lower: lower?, upper: upper?, step: step? }]
        } else if let Some(looped) = affine::For::new(module, op) {
            let (lower, upper) = (looped.lower(module), looped.upper(module));
            let lower = self.extreme(lower.0.results(), lower, i64::max)?;
            zip(&[lower], &[self.extreme(upper.0.results(), upper, i64::min)?], &[looped.step(module)])
        } else if let Some(looped) = affine::Parallel::new(module, op) {
            let bounds = |groups: Vec<_>, map, pick: fn(i64, i64) -> i64| {
                groups.into_iter().map(|group| self.extreme(group, map, pick)).collect::<Result<Vec<_>, _>>()
            };
            let lower = bounds(looped.lower_groups(module), looped.lower(module), i64::max)?;
            zip(&lower, &bounds(looped.upper_groups(module), looped.upper(module), i64::min)?, &looped.steps(module))
        } else {
            let [lower, upper, steps] = match scf::Forall::new(module, op) {
                Some(looped) => looped.bounds(module).map(|list| self.mixed(&list)),
                None => [0, 1, 2].map(|group| self.indices(module.segment(op, group))),
            };
            zip(&lower?, &upper?, &steps?)
        };
        match ranges.iter().find(|range| range.step <= 0) {
            Some(range) => {
                Err(Trap::new(TrapKind::LoopStep, format!("a loop's step must be positive, found {}", range.step)))
            }
            None => Ok(ranges),
        }
    }

    /// Starts a parallel loop, whose results begin as `inits`.
    pub(super) fn start_nest(&mut self, op: Op, inits: &[Value]) -> Result<Flow, Trap> {
        let (ranges, inits) = (self.ranges(op)?, self.consume_all(op, inits));
        self.bind(self.module.results(op), inits);
        if ranges.iter().any(|range| range.lower >= range.upper) {
            return Ok(Flow::Next);
        }
        Ok(self.enter(self.module.body(op, 0), ranges.iter().map(|range| Datum::index(range.lower as i64))))
    }

    fn continue_nest(&mut self, op: Op) -> Result<Flow, Trap> {
        let body = self.module.body(op, 0);
        for (range, &variable) in self.ranges(op)?.iter().zip(self.module.arguments(body)).rev() {
            let next = self.counter(op, variable)? + range.step;
            self.values[variable] = Datum::index(if next < range.upper { next } else { range.lower } as i64);
            if next < range.upper {
                return Ok(Flow::Enter(body));
            }
        }
        Ok(Flow::After(op))
    }

    /// Runs the regions of an `scf.reduce` from the one at `position` on, and then the next iteration.
    pub(super) fn reduce_from(&mut self, reduce: Op, position: usize) -> Result<Flow, Trap> {
        let looped = self.parent(reduce);
        let Some(&so_far) = self.module.results(looped).get(position) else { return self.continue_nest(looped) };
        let arguments = [self.values[so_far].clone(), self.operand(reduce, position).clone()];
        Ok(self.enter(self.module.body(reduce, position), arguments))
    }

    pub(super) fn end_reduction(&mut self, op: Op) -> Result<Flow, Trap> {
        let (module, reduce) = (self.module, self.parent(op));
        let position = module.regions(reduce).iter().take_while(|&&it| Some(it) != module.parent_region(op)).count();
        let result = module.results(self.parent(reduce))[position];
        self.values[result] = self.operand(op, 0).clone();
        self.reduce_from(reduce, position + 1)
    }

    /// The body reads the shared outputs as they were before the loop; its writes gather in the results.
    pub(super) fn start_forall(&mut self, op: Op) -> Result<Flow, Trap> {
        let (arguments, outputs) = (self.module.arguments(self.module.body(op, 0)), self.module.segment(op, 3));
        let initial: Data = outputs.iter().map(|&output| self.values[output].clone()).collect();
        self.bind(&arguments[arguments.len() - outputs.len()..], initial);
        self.start_nest(op, outputs)
    }

    pub(super) fn commit_forall(&mut self, in_parallel: Op) -> Result<Flow, Trap> {
        let (module, looped) = (self.module, self.parent(in_parallel));
        let (body, results) = (module.body(looped, 0), module.results(looped));
        let first_output = module.arguments(body).len() - results.len();
        for insert in module.child_blocks(in_parallel).flat_map(|block| module.ops(block)) {
            let result = match module.operands(insert).get(1).map(|&destination| module.definition(destination)) {
                Some(Definition::Argument(block, at)) if block == body && at >= first_output => {
                    results[at - first_output]
                }
                _ => return Err(self.unsupported(insert)),
            };
            let so_far = std::mem::take(&mut self.values[result]);
            self.values[result] = self.insert_slice(insert, so_far).map_err(|trap| trap.at_op(module, insert))?;
        }
        self.continue_nest(looped)
    }

    pub(super) fn start_affine_parallel(&mut self, op: Op) -> Result<Flow, Trap> {
        for (&result, kind) in self.module.results(op).iter().zip(self.reductions(op)) {
            let format = self.format(self.module.ty(result))?;
            self.values[result] = kind.op_kind().map_or(Word::POISON, |kind| identity(kind, format)).into();
        }
        self.start_nest(op, &[])
    }

    /// Adds what one iteration of an `affine.parallel` yields to the results.
    pub(super) fn accumulate(&mut self, op: Op, yielded: &[Datum]) -> Result<Flow, Trap> {
        for ((&result, kind), datum) in self.module.results(op).iter().zip(self.reductions(op)).zip(yielded) {
            let format = self.format(self.module.ty(result))?;
            self.values[result] =
                self.combine(kind.op_kind(), format, self.values[result].word()?, datum.word()?)?.into();
        }
        self.continue_nest(op)
    }

    fn reductions(&self, op: Op) -> Vec<AtomicKind> {
        affine::Parallel::new(self.module, op).map(|looped| looped.reductions(self.module)).unwrap_or_default()
    }

    /// `old` and `new` under the op `kind`; without one, `new`.
    pub(super) fn combine(&self, kind: Option<OpKind>, format: Format, old: Word, new: Word) -> Result<Word, Trap> {
        kind.map_or(Ok(new), |kind| Ok(self.apply(&Operation::new(kind, format), [old, new, Word::new(0)])?[0]))
    }
}

/// What a reduction by `kind` of no values gives.
pub(super) fn identity(kind: OpKind, format: Format) -> Word {
    Word::new(match kind {
        arith::MULI | arith::MULF => format.encode(1.0),
        arith::ANDI | arith::MINUI => format.wrap(u64::MAX),
        arith::MINSI => format.sign_bit() - 1,
        arith::MAXSI => format.sign_bit(),
        arith::MINIMUMF => format.encode(f64::INFINITY),
        arith::MAXIMUMF => format.encode(f64::NEG_INFINITY),
        arith::MINNUMF | arith::MAXNUMF => format.encode(f64::NAN),
        _ => 0,
    })
}
