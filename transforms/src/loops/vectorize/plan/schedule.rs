//! The order in which a body is widened. The lanes of a recurrence come from those of its term, so what computes the
//! term has to go before the first op that looks at the recurrence.

use hashbrown::HashMap;
use tightloop_interfaces::is_effect_free;
use tightloop_ir::dialect::memref;
use tightloop_ir::{Module, Op, Type, Value};

use super::carried::Carried;
use crate::analysis::alias::is_unchanged_by;
use crate::analysis::counted::{Counted, is_innermost};
use crate::analysis::ops::{body_ops, is_at_most};

/// Bounds the depth of the search, and the comparisons of buffers.
const MAX_OPS: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Op(Op),
    /// Of the carried value at this position.
    Recurrence(usize),
}

pub(super) fn schedule(module: &Module, looped: Counted, carried: &[Carried]) -> Result<Vec<Step>, &'static str> {
    let ops = body_ops(module, looped.body(module)).map(Step::Op);
    let (mut recurrences, mut makers, mut reason) = (Vec::new(), HashMap::new(), None);
    for (position, (kind, &argument)) in carried.iter().zip(looped.iter_args(module)).enumerate() {
        let Carried::Recurrence(recurrence) = kind else { continue };
        let reason = *reason.get_or_insert(recurrence.otherwise.as_str());
        // Masks have no shuffles.
        if module.ty(argument) == Type::I1 {
            return Err(reason);
        }
        let values = [argument].into_iter().chain(recurrence.step.map(|step| module.result(step)));
        makers.extend(values.map(|value| (value, Step::Recurrence(position))));
        recurrences.push(Step::Recurrence(position));
    }
    let Some(reason) = reason else { return Ok(ops.collect()) };
    let mut scheduler = Scheduler { module, looped, carried, makers, is_done: HashMap::new(), order: Vec::new() };
    let is_scheduled = is_at_most(module, looped.op(), MAX_OPS)
        && is_innermost(module, looped.op())
        && ops.chain(recurrences).all(|step| scheduler.visit(step));
    is_scheduled.then_some(scheduler.order).ok_or(reason)
}

struct Scheduler<'a> {
    module: &'a Module,
    looped: Counted,
    carried: &'a [Carried],
    /// The recurrence that gives each of its values their lanes.
    makers: HashMap<Value, Step>,
    is_done: HashMap<Step, bool>,
    order: Vec<Step>,
}

impl Scheduler<'_> {
    /// Schedules `step` after all that it needs. Fails on a cycle, and if an op would have to move that cannot.
    fn visit(&mut self, step: Step) -> bool {
        if let Some(&is_done) = self.is_done.get(&step) {
            return is_done;
        }
        self.is_done.insert(step, false);
        let needed = match step {
            Step::Op(op) => [self.module.operands(op), &self.module.captures(op)].concat(),
            Step::Recurrence(position) if let Carried::Recurrence(it) = &self.carried[position] => vec![it.term],
            Step::Recurrence(_) => Vec::new(),
        };
        let is_ready = needed.into_iter().all(|value| self.provide(value));
        self.order.push(step);
        self.is_done.insert(step, is_ready);
        is_ready
    }

    fn provide(&mut self, value: Value) -> bool {
        let (module, looped) = (self.module, self.looped.op());
        if let Some(&maker) = self.makers.get(&value) {
            return self.visit(maker);
        }
        let Some(op) = module.defining_op(value).filter(|&op| module.parent_op(op) == Some(looped)) else {
            return true;
        };
        let may_move = || match module.kind(op) {
            memref::LOAD => is_unchanged_by(module, module.operand(op, 0), looped),
            _ => is_effect_free(module, op),
        };
        (self.is_done.contains_key(&Step::Op(op)) || may_move()) && self.visit(Step::Op(op))
    }
}
