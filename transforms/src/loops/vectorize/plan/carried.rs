//! The kinds of carried values that do not keep iterations from running side by side.

use tightloop_interfaces::internal::{NoReduction, Reduction};
use tightloop_ir::dialect::{arith, memref, scf};
use tightloop_ir::{CombiningKind, FastMath, Module, Op, OpKind, Type, Use, Value};

use crate::analysis::counted::Counted;
use crate::analysis::ops::yielded;
use crate::analysis::uniformity::{Progression, Uniformity};

pub(crate) enum Carried {
    Reduction(Reduction),
    Cursor(Cursor),
    Bits(Bits),
    Recurrence(Recurrence),
}

/// An index that advances by one in the iterations that store at it, as in a filter.
pub(crate) struct Cursor {
    /// The carried value.
    pub(crate) at: Value,
    pub(crate) keeps: Value,
    pub(crate) stores: Vec<Op>,
}

/// A word that gathers one condition from each iteration: `word | condition << place`.
pub(crate) struct Bits {
    pub(crate) step: Op,
    pub(crate) condition: Value,
    /// Grows by one in each iteration.
    pub(crate) place: Value,
}

/// A value that iterations look at, and whose lanes follow from the lanes of a `term` that does not depend on it.
/// Whether that is so turns out when the body is scheduled.
pub(crate) struct Recurrence {
    pub(crate) term: Value,
    /// The op that combines the two, in a scan. Without one, the term is just carried to the next iteration.
    pub(crate) step: Option<Op>,
    /// What to say if the term does depend on it.
    pub(super) otherwise: NoReduction,
}

impl Carried {
    pub(super) fn of(module: &Module, looped: Counted, uniformity: &Uniformity, position: usize) -> Self {
        if let Some(cursor) = Cursor::of(module, looped, position) {
            return Self::Cursor(cursor);
        }
        match Reduction::of(module, *looped, position) {
            Ok(_) if let Some(bits) = Bits::of(module, looped, uniformity, position) => Self::Bits(bits),
            Ok(reduction) => Self::Reduction(reduction),
            Err(otherwise) => Self::Recurrence(Recurrence::of(module, looped, position, otherwise)),
        }
    }
}

impl Cursor {
    fn of(module: &Module, looped: Counted, position: usize) -> Option<Self> {
        let (at, next) = (looped.iter_args(module)[position], looped.yielded(module)[position]);
        let choice = scf::If::new(module, module.defining_op(next).filter(|_| module.only_use(next).is_some())?)?;
        let (kept, skipped) = (choice.then_block(module), choice.else_block(module)?);
        let result = module.results(choice.op()).iter().position(|&result| result == next)?;
        let advanced = yielded(module, kept)[result];
        let increment = module.defined_by(advanced, arith::ADDI).filter(|_| module.only_use(advanced).is_some())?;
        let is_cursor = module.ty(at) == Type::INDEX
            && module.parent_op(choice.op()) == Some(looped.op())
            && yielded(module, skipped)[result] == at
            && module.operand(increment, 0) == at
            && arith::constant_integer(module, module.operand(increment, 1)) == Some(1);
        let passed_on = Use { op: module.terminator(skipped), index: result };
        let store = |Use { op, .. }| {
            let is_store = module.kind(op) == memref::STORE && module.parent_block(op) == Some(kept);
            matches!(*module.operands(op), [stored, _, _] if is_store && stored != at).then_some(op)
        };
        let stores = module.uses(at).filter(|&used| used.op != increment && used != passed_on).map(store);
        let stores = stores.collect::<Option<Vec<Op>>>().filter(|stores| is_cursor && !stores.is_empty())?;
        Some(Self { at, keeps: choice.condition(module), stores })
    }
}

impl Bits {
    fn of(module: &Module, looped: Counted, uniformity: &Uniformity, position: usize) -> Option<Self> {
        let (step, term) = last_step(module, looped, position)?;
        let shift = module.defined_by(term, arith::SHLI)?;
        let (bit, place) = (module.operand(shift, 0), module.operand(shift, 1));
        let condition = module.operand(module.defined_by(bit, arith::EXTUI)?, 0);
        let is_packed = matches!(module.kind(step), arith::ORI | arith::ADDI | arith::XORI)
            && module.ty(condition) == Type::I1
            && matches!(module.ty(term), Type::I8 | Type::I16 | Type::I32 | Type::I64)
            && uniformity.of(place) == Progression::Strided(1);
        is_packed.then_some(Self { step, condition, place })
    }
}

impl Recurrence {
    fn of(module: &Module, looped: Counted, position: usize, otherwise: NoReduction) -> Self {
        let may_regroup = |op, kind: OpKind| match kind {
            arith::ADDF | arith::MULF => arith::fastmath(module, op).contains(FastMath::REASSOC),
            _ => CombiningKind::from_op_kind(kind).is_some(),
        };
        match last_step(module, looped, position).filter(|&(step, _)| may_regroup(step, module.kind(step))) {
            Some((step, term)) => Self { term, step: Some(step), otherwise },
            None => Self { term: looped.yielded(module)[position], step: None, otherwise },
        }
    }
}

/// The op that makes the next value from the carried one and one other, and that other.
fn last_step(module: &Module, looped: Counted, position: usize) -> Option<(Op, Value)> {
    let step = module.defining_op(looped.yielded(module)[position])?;
    let operands: [Value; 2] = module.operands(step).try_into().ok()?;
    let own = operands.iter().position(|&operand| operand == looped.iter_args(module)[position])?;
    Some((step, operands[1 - own]))
}
