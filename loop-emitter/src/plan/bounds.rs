//! Proves how large an index can be at one place, from the loops and the conditions around it.
//!
//! Only results depend on these proofs, not safety: the backend checks each access for itself.

use std::cell::Cell;

use hashbrown::HashMap;
use tightloop_interfaces::internal::{AffineForm, Interval, Term};
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{Mixed, memref, scf};
use tightloop_ir::{Definition, Module, Op, Type, Value};

use crate::stage::Stage;

/// Bounds the work of one question.
const MAX_STEPS: u32 = 200;
/// No loop runs this long, and a bound beyond it is as good as none. Sums of smaller numbers do not wrap.
const VAST: i64 = 1 << 48;

/// Forms that a counter is at least, and forms that it is at most, where those say more than its loop's bounds.
pub(super) type Limits = HashMap<Value, [Vec<AffineForm>; 2]>;

/// The form of an index.
pub(super) fn form(module: &Module, index: impl Into<Mixed>) -> AffineForm {
    AffineForm::within(module, index, &|value| range(module, value))
}

/// The interval of `value`, where a counter that starts near zero stays far from wrapping.
pub(super) fn range(module: &Module, value: Value) -> Interval {
    let interval = Interval::of(module, value);
    let is_slow = |looped: scf::For| {
        let [lower, _, step] = looped.bounds(module).map(|bound| arith::constant_integer(module, bound));
        step == Some(1) && lower.is_some_and(|lower| lower < VAST / 2)
    };
    if loop_of(module, value).is_some_and(is_slow) {
        Interval { max: interval.max.min(VAST.into()), ..interval }
    } else {
        interval
    }
}

/// The loop that `value` is the `index` counter of.
pub(super) fn loop_of(module: &Module, value: Value) -> Option<scf::For> {
    let Definition::Argument(block, 0) = module.definition(value) else { return None };
    scf::For::new(module, module.block_owner(block)?)
        .filter(|it| !it.is_unsigned(module) && module.ty(value) == Type::INDEX)
}

/// What is known at one op.
pub(super) struct Bounds<'a> {
    module: &'a Module,
    limits: &'a Limits,
    /// The stage whose index is taken to be within its shape.
    inside: Option<Stage>,
    /// Forms that are not negative there.
    facts: Vec<AffineForm>,
    steps: Cell<u32>,
}

impl<'a> Bounds<'a> {
    pub(super) fn at(module: &'a Module, limits: &'a Limits, op: Op, inside: Option<Stage>) -> Self {
        let mut bounds = Self { module, limits, inside, facts: Vec::new(), steps: Cell::new(0) };
        if let Some(stage) = inside {
            stage.extents(module).into_iter().for_each(|extent| bounds.assume(form(module, extent).offset(-1)));
        }
        let path: Vec<Op> = module.ancestors(op).collect();
        for (&inner, &outer) in path.iter().zip(&path[1..]).rev() {
            if let Some(branch) = scf::If::new(module, outer) {
                bounds.assume_that(
                    branch.condition(module),
                    module.parent_block(inner) == Some(branch.then_block(module)),
                    4,
                );
            } else if let Some(looped) =
                scf::For::new(module, outer).and_then(|it| loop_of(module, it.induction_var(module)))
            {
                let [lower, upper, _] = looped.bounds(module);
                bounds.assume(form(module, upper).plus(-1, &form(module, lower)).offset(-1));
            }
        }
        bounds
    }

    /// A number that `form` is at most.
    pub(super) fn most(&self, form: &AffineForm) -> Option<i64> {
        self.steps.set(MAX_STEPS);
        self.search(form, &self.facts, i64::MIN)
    }

    /// A number that `form` is at least.
    pub(super) fn least(&self, form: &AffineForm) -> Option<i64> {
        self.most(&form.times(-1)).map(|most| -most)
    }

    /// Whether `a + gap <= b`.
    pub(super) fn is_below(&self, a: &AffineForm, gap: i64, b: &AffineForm) -> bool {
        self.steps.set(MAX_STEPS);
        self.search(&a.clone().plus(-1, b), &self.facts, -gap).is_some_and(|most| most <= -gap)
    }

    pub(super) fn is_within(&self, index: &AffineForm, extent: Mixed) -> bool {
        self.is_below(&0.into(), 0, index) && self.is_below(index, 1, &form(self.module, extent))
    }

    /// The outcome of comparing `a` with `b`, if it is always the same.
    pub(super) fn decide(&self, predicate: IntPredicate, a: &AffineForm, b: &AffineForm) -> Option<bool> {
        use IntPredicate::*;
        let is_natural = |form| self.is_below(&0.into(), 0, form);
        let is_negative = |form| self.is_below(form, 1, &0.into());
        match predicate {
            Eq if a == b => Some(true),
            Eq => (self.is_below(a, 1, b) || self.is_below(b, 1, a)).then_some(false),
            Slt if !self.cannot_wrap(a) || !self.cannot_wrap(b) => None,
            Slt if self.is_below(a, 1, b) => Some(true),
            Slt => self.is_below(b, 0, a).then_some(false),
            Ult if is_natural(a) && is_natural(b) => self.decide(Slt, a, b),
            Ult => (is_negative(a) && is_natural(b) && self.cannot_wrap(a) && self.cannot_wrap(b)).then_some(false),
            Sgt | Ugt => self.decide(predicate.swapped(), b, a),
            _ => self.decide(predicate.negated(), a, b).map(|holds| !holds),
        }
    }

    /// Whether the sum is the number that the ops compute: it is one value, or adds up sizes and coordinates, which are
    /// far from wrapping. The order of any other says nothing of the order of its terms.
    fn cannot_wrap(&self, form: &AffineForm) -> bool {
        let is_small = |number: i64| number.unsigned_abs() < 1 << 32;
        let has_small_numbers = is_small(form.constant()) && form.terms().iter().all(|term| is_small(term.1));
        let is_alone = form.as_value().is_some() || form.as_constant().is_some();
        is_alone || has_small_numbers && !form.any_value(&|value| !self.is_modest(value, 6))
    }

    /// Whether `value` follows from sizes, coordinates and small numbers alone.
    fn is_modest(&self, value: Value, depth: u32) -> bool {
        let (module, interval) = (self.module, range(self.module, value));
        let are_modest = |values: &[Value]| depth > 0 && values.iter().all(|&it| self.is_modest(it, depth - 1));
        if interval.is_within(Interval::new(-VAST, VAST)) || self.limits.contains_key(&value) {
            return true;
        }
        match module.definition(value) {
            Definition::Argument(block, _) if self.inside.is_some_and(|it| it.body(module) == Some(block)) => true,
            Definition::Argument(..) => loop_of(module, value).is_some_and(|it| are_modest(&it.bounds(module)[..2])),
            Definition::Result(op, _) => match module.kind(op) {
                memref::DIM => true,
                arith::ADDI | arith::SUBI | arith::MULI | arith::MINSI | arith::MAXSI => {
                    are_modest(module.operands(op))
                }
                arith::CEILDIVUI | arith::DIVUI => range(module, module.operand(op, 0)).min >= 0,
                arith::REMUI | arith::SELECT => are_modest(&module.operands(op)[1..]),
                _ => false,
            },
        }
    }

    fn assume(&mut self, natural: AffineForm) {
        if natural.as_constant().is_none() && !self.facts.contains(&natural) {
            self.facts.push(natural);
        }
    }

    /// Learns from `condition` being `holds`.
    fn assume_that(&mut self, condition: Value, holds: bool, depth: u32) {
        use IntPredicate::*;
        let module = self.module;
        let Some((op, depth)) = module.defining_op(condition).zip(depth.checked_sub(1)) else { return };
        let &[lhs, rhs] = module.operands(op) else { return };
        match (module.kind(op), holds) {
            (arith::ANDI, true) | (arith::ORI, false) => {
                [lhs, rhs].into_iter().for_each(|it| self.assume_that(it, holds, depth))
            }
            (arith::XORI, _) if arith::constant_bits(module, rhs) == Some(1) => self.assume_that(lhs, !holds, depth),
            (arith::CMPI, _) if module.ty(lhs) == Type::INDEX => {
                let predicate =
                    if holds { IntPredicate::of(module, op) } else { IntPredicate::of(module, op).negated() };
                let (predicate, a, b) = match predicate {
                    Sgt | Sge | Ugt | Uge => (predicate.swapped(), form(module, rhs), form(module, lhs)),
                    _ => (predicate, form(module, lhs), form(module, rhs)),
                };
                if !(self.cannot_wrap(&a) && self.cannot_wrap(&b)) {
                    return;
                }
                let slack = b.clone().plus(-1, &a);
                match predicate {
                    Ult | Ule if self.is_below(&0.into(), 0, &b) => {
                        self.assume(a);
                        self.assume(slack.offset(-i64::from(predicate == Ult)));
                    }
                    Slt | Sle => self.assume(slack.offset(-i64::from(predicate == Slt))),
                    Eq => [slack.times(-1), slack].into_iter().for_each(|it| self.assume(it)),
                    Ne if self.is_below(&a, 0, &b) => self.assume(slack.offset(-1)),
                    Ne if self.is_below(&b, 0, &a) => self.assume(slack.times(-1).offset(-1)),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// The least upper bound of `form` that turns up, by replacing its innermost term with each thing that bounds it.
    /// It stops at one that is at most `enough`.
    fn search(&self, form: &AffineForm, facts: &[AffineForm], enough: i64) -> Option<i64> {
        let Some((term, factor)) = form.terms().iter().max_by(|a, b| self.order(&a.0, &b.0)) else {
            return Some(form.constant()).filter(|constant| constant.abs() < VAST);
        };
        self.steps.set(self.steps.get().checked_sub(1)?);
        let (rest, is_upper) = (form.clone().plus(-factor, &term.clone().into()), *factor > 0);
        let with = |bound: &AffineForm| self.search(&rest.clone().plus(*factor, bound), facts, enough);
        let mut best: Option<i64> = None;
        let mut is_settled_by = |found: Option<i64>| {
            best = best.into_iter().chain(found).min();
            best.is_some_and(|best| best <= enough)
        };
        let mut by_facts = facts.iter().enumerate().filter_map(|(position, fact)| {
            let cancels = |(own, by): &&(Term, i64)| own == term && by.signum() != factor.signum() && factor % by == 0;
            let (_, by) = fact.terms().iter().find(cancels)?;
            let others = [&facts[..position], &facts[position + 1..]].concat();
            Some(self.search(&form.clone().plus(-factor / by, fact), &others, enough))
        });
        if !by_facts.any(&mut is_settled_by) {
            match self.bounds_of(term, is_upper) {
                Limit::Any(bounds) => bounds.iter().map(with).any(is_settled_by),
                Limit::Both([a, b]) => is_settled_by(with(&a).and_then(|a| Some(a.max(with(&b)?)))),
                Limit::Choice(condition, [yes, no]) => {
                    let under = |holds, arm: &AffineForm| {
                        let mut inner = Self { facts: facts.to_vec(), steps: self.steps.clone(), ..*self };
                        inner.assume_that(condition, holds, 2);
                        self.search(&rest.clone().plus(*factor, arm), &inner.facts, enough)
                    };
                    is_settled_by(under(true, &yes).and_then(|yes| Some(yes.max(under(false, &no)?))))
                }
            };
        }
        best
    }

    /// What `term` is at most, or else at least.
    fn bounds_of(&self, term: &Term, is_upper: bool) -> Limit {
        let module = self.module;
        let by_interval = || {
            let interval = AffineForm::from(term.clone()).interval(&|value| range(module, value));
            let end = i64::try_from(if is_upper { interval.max } else { interval.min }).ok();
            Limit::Any(end.filter(|end| end.unsigned_abs() < VAST as u64).map(AffineForm::from).into_iter().collect())
        };
        let &Term::Value(value) = term else { return by_interval() };
        let between =
            |first: AffineForm, end: AffineForm| Limit::Any(vec![if is_upper { end.offset(-1) } else { first }]);
        if let Some(limits) = self.limits.get(&value) {
            return Limit::Any(limits[usize::from(is_upper)].clone());
        }
        let op = match module.definition(value) {
            Definition::Result(op, _) => op,
            Definition::Argument(block, position) => {
                if let Some(stage) = self.inside.filter(|stage| stage.body(module) == Some(block)) {
                    return between(0.into(), form(module, stage.extents(module)[position]));
                }
                let bounds = loop_of(module, value).map(|looped| looped.bounds(module));
                return bounds
                    .map_or_else(by_interval, |[lower, upper, _]| between(form(module, lower), form(module, upper)));
            }
        };
        let operand = |position| form(module, module.operand(op, position));
        let exact = |position| {
            Some(operand(position))
                .filter(|it| self.cannot_wrap(it))
                .unwrap_or_else(|| module.operand(op, position).into())
        };
        match (module.kind(op), is_upper) {
            (arith::MINSI, true) | (arith::MAXSI, false) => Limit::Any(vec![exact(0), exact(1)]),
            (arith::MINSI | arith::MAXSI, _) => Limit::Both([exact(0), exact(1)]),
            (arith::SELECT, _) => Limit::Choice(module.operand(op, 0), [operand(1), operand(2)]),
            (arith::REMUI | arith::MINUI, _) if range(module, module.operand(op, 1)).min >= 0 => {
                between(0.into(), operand(1).offset((module.kind(op) == arith::MINUI).into()))
            }
            (arith::CEILDIVUI, false) if range(module, module.operand(op, 0)).min >= 0 => Limit::Any(vec![0.into()]),
            (arith::INDEX_CASTUI, _) => match module.width(module.ty(module.operand(op, 0))) {
                Some(width @ ..=32) => between(0.into(), (1 << width).into()),
                _ => by_interval(),
            },
            _ => by_interval(),
        }
    }

    /// Orders terms by how late they are defined. A term is bounded by earlier ones, so a search ends.
    fn order(&self, a: &Term, b: &Term) -> std::cmp::Ordering {
        let module = self.module;
        let rank = |term: &Term| match *term {
            Term::Value(value) => {
                let owner = module.defining_block(value).and_then(|block| module.block_owner(block));
                (owner.map_or(0, |owner| module.ancestors(owner).count()), module.defining_op(value))
            }
            _ => (usize::MAX, None),
        };
        match (rank(a), rank(b)) {
            ((x, Some(a)), (y, Some(b))) if x == y && module.parent_block(a) == module.parent_block(b) => {
                module.is_before(b, a).cmp(&module.is_before(a, b))
            }
            ((x, a), (y, b)) => (x, a.is_some()).cmp(&(y, b.is_some())),
        }
    }
}

/// How a term is bounded on one side.
enum Limit {
    /// By each of these.
    Any(Vec<AffineForm>),
    /// By one of these, unknown which.
    Both([AffineForm; 2]),
    /// It is the first if the condition holds, else the second.
    Choice(Value, [AffineForm; 2]),
}
