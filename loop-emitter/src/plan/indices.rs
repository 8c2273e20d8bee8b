//! Index arithmetic, kept simple, computed once, and as far out as its operands allow.
//!
//! So two reads of one element have the same operands, and a read that a loop does not change can leave it.

use hashbrown::HashMap;
use smallvec::SmallVec;
use tightloop_interfaces::internal::{AffineForm, Term};
use tightloop_interfaces::is_speculatable_alone;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::func::Func;
use tightloop_ir::dialect::scf;
use tightloop_ir::{Block, InsertionPoint, Module, Op, OpKind, Overflow, Rewriter, Type, Value};

use super::bounds::{Bounds, Limits, form, range};
use crate::stage::{BY_EXTENT, Stage};

pub(super) struct Indices {
    entry: Block,
    sums: HashMap<AffineForm, Value>,
    /// What is not affine, such as a minimum, by its op and operands.
    others: HashMap<(OpKind, SmallVec<[Value; 2]>), Value>,
    limits: Limits,
}

impl Indices {
    pub(super) fn new(module: &Module, func: Func) -> Self {
        Self { entry: module.body(func.op(), 0), sums: HashMap::new(), others: HashMap::new(), limits: Limits::new() }
    }

    /// What is known at `op`, where the index of the stage `inside` is taken to be within its shape.
    pub(super) fn bounds<'a>(&'a self, module: &'a Module, op: Op, inside: Option<Stage>) -> Bounds<'a> {
        Bounds::at(module, &self.limits, op, inside)
    }

    /// Records forms that `counter` is at least, and forms that it is at most.
    pub(super) fn limit(&mut self, counter: Value, least: Vec<AffineForm>, most: Vec<AffineForm>) {
        self.limits.insert(counter, [least, most]);
    }

    /// The value of `form`, for use at the insertion point.
    pub(super) fn value(&mut self, rewriter: &mut Rewriter<'_>, form: &AffineForm) -> Value {
        if let Some(known) =
            form.as_value().or_else(|| self.sums.get(form).copied().filter(|&it| is_alive(rewriter, it)))
        {
            return known;
        }
        let (outer, values) = (rewriter.point(), values_in(form));
        let ranges = Vec::from_iter(values.iter().map(|&value| (value, range(rewriter, value))));
        let earliest = self.earliest_point(rewriter, &values);
        rewriter.set_point(earliest.unwrap_or(outer));
        let value = form.emit(rewriter, &|value| ranges.iter().find(|it| it.0 == value).expect("it is in the form").1);
        rewriter.set_point(outer);
        if earliest.is_some() {
            self.sums.insert(form.clone(), value);
        }
        value
    }

    /// The value of the op `kind` on two indices, for use at the insertion point.
    pub(super) fn apply(&mut self, rewriter: &mut Rewriter<'_>, kind: OpKind, operands: [&AffineForm; 2]) -> Value {
        let operands = operands.map(|operand| self.value(rewriter, operand));
        let result = arith::apply(rewriter, kind, &operands);
        rewriter.defining_op(result).and_then(|op| self.simplify(rewriter, op)).unwrap_or(result)
    }

    /// If `op` is index arithmetic or a test of it, replaces it by a simpler or an earlier value, and gives that, or
    /// else moves it out as far as it can go.
    pub(super) fn simplify(&mut self, rewriter: &mut Rewriter<'_>, op: Op) -> Option<Value> {
        let &[result] = rewriter.results(op) else { return None };
        if !matches!(rewriter.ty(result), Type::INDEX | Type::I1) || arith::overflow(rewriter, op) != Overflow::NONE {
            return None;
        }
        let outer = (rewriter.point(), rewriter.current_location());
        rewriter.before(op);
        let simpler = self.simpler(rewriter, op, result).filter(|&simpler| simpler != result);
        rewriter.set_point(outer.0);
        rewriter.set_location(outer.1);
        simpler.inspect(|&simpler| rewriter.replace(op, &[simpler]))
    }

    fn simpler(&mut self, rewriter: &mut Rewriter<'_>, op: Op, result: Value) -> Option<Value> {
        let (kind, operands) = (rewriter.kind(op), SmallVec::<[Value; 2]>::from(rewriter.operands(op)));
        let truth = |value| arith::constant_bits(rewriter, value).map(|bits| bits != 0);
        let decide = |predicate| {
            let [a, b] = [0, 1].map(|position| form(rewriter, operands[position]));
            self.bounds(rewriter, op, None).decide(predicate, &a, &b)
        };
        match (kind, rewriter.ty(result)) {
            (arith::SELECT, _) => return Some(operands[if truth(operands[0])? { 1 } else { 2 }]),
            (arith::CMPI, _) if rewriter.ty(operands[0]) == Type::INDEX => {
                return decide(IntPredicate::of(rewriter, op))
                    .map(|holds| arith::splat(rewriter, Type::I1, holds.into()));
            }
            (arith::ANDI | arith::ORI, Type::I1) => {
                let known = (0..2).find_map(|position| Some((position, truth(operands[position])?)));
                return known.map(|(position, holds)| {
                    operands[if holds == (kind == arith::ORI) { position } else { 1 - position }]
                });
            }
            (_, Type::I1) => return None,
            (arith::MINSI | arith::MAXSI, _) => {
                let is_first_smaller =
                    decide(IntPredicate::Sle).filter(|&holds| holds).or_else(|| decide(IntPredicate::Slt));
                if let Some(is_first_smaller) = is_first_smaller {
                    return Some(operands[usize::from(is_first_smaller != (kind == arith::MINSI))]);
                }
            }
            (arith::DIVUI | arith::REMUI, _) if rewriter.attribute(op, BY_EXTENT).is_some() => {
                let [quotient, remainder] = self.undo_flattening(rewriter, op)?;
                return Some(self.value(rewriter, if kind == arith::DIVUI { &quotient } else { &remainder }));
            }
            (
                arith::CONSTANT
                | arith::ADDI
                | arith::SUBI
                | arith::MULI
                | arith::DIVUI
                | arith::REMUI
                | arith::CEILDIVUI,
                _,
            ) => {}
            _ => return None,
        }
        let sum = form(rewriter, result);
        if sum.as_value() != Some(result) {
            return Some(self.value(rewriter, &sum));
        }
        let key = (kind, operands);
        if let Some(&known) = self.others.get(&key).filter(|&&known| is_alive(rewriter, known)) {
            return Some(known);
        }
        let earliest = self.earliest_point(rewriter, &key.1).filter(|_| is_speculatable_alone(rewriter, op))?;
        rewriter.move_op(op, earliest);
        self.others.insert(key, result);
        None
    }

    /// The row and the column, if `division` divides `row * extent + column` by that extent.
    fn undo_flattening(&self, module: &Module, division: Op) -> Option<[AffineForm; 2]> {
        let (dividend, extent) = (form(module, module.operand(division, 0)), module.operand(division, 1));
        dividend.terms().iter().find_map(|term| {
            let &(Term::Value(product), 1) = term else { return None };
            let row = match *module.operands(module.defined_by(product, arith::MULI)?) {
                [row, by] | [by, row] if by == extent => row,
                _ => return None,
            };
            let column = dividend.clone().plus(-1, &product.into());
            self.bounds(module, division, None).is_within(&column, extent.into()).then(|| [form(module, row), column])
        })
    }

    /// The first point that has all of `values`, which the insertion point has. `None` among branching blocks.
    fn earliest_point(&self, module: &Rewriter<'_>, values: &[Value]) -> Option<InsertionPoint> {
        let current = module.current_block();
        let around = module.block_owner(current).into_iter().flat_map(|owner| module.ancestors(owner));
        let blocks = [current].into_iter().chain(around.filter_map(|op| module.parent_block(op)));
        let defines = |block| values.iter().any(|&value| module.defining_block(value) == Some(block));
        let is_branching = |block| module.block_region(block).is_some_and(|region| module.blocks(region).len() > 1);
        let block = blocks.into_iter().find(|&block| defines(block) || block == self.entry || is_branching(block))?;
        let is_in_entry = |&value: &Value| module.defining_block(value) == Some(self.entry);
        let block = if values.iter().all(is_in_entry) { self.entry } else { Some(block).filter(|&it| defines(it))? };
        let ops = values.iter().filter_map(|&value| module.defining_op(value));
        let last = ops
            .filter(|&op| module.parent_block(op) == Some(block))
            .reduce(|a, b| if module.is_before(a, b) { b } else { a });
        Some(
            last.map_or(module.first_op(block), |last| module.next_op(last))
                .map_or(InsertionPoint::End(block), InsertionPoint::Before),
        )
    }
}

fn is_alive(module: &Module, value: Value) -> bool {
    module.defining_op(value).is_none_or(|op| !module.is_erased(op))
}

/// The values that `form` is made of.
pub(super) fn values_in(form: &AffineForm) -> SmallVec<[Value; 4]> {
    let values = std::cell::RefCell::new(SmallVec::new());
    form.any_value(&|value| {
        values.borrow_mut().push(value);
        false
    });
    values.into_inner()
}

/// The counters and coordinates that `index` follows from by arithmetic, or `None` if it depends on data too.
pub(super) fn counters_in(module: &Module, index: &AffineForm) -> Option<SmallVec<[Value; 4]>> {
    const MAX_STEPS: usize = 64;
    let (mut pending, mut counters) = (values_in(index), SmallVec::new());
    for _ in 0..MAX_STEPS {
        let Some(value) = pending.pop() else { return Some(counters) };
        match module.defining_op(value) {
            None if module.ty(value) == Type::INDEX && !counters.contains(&value) => counters.push(value),
            None => {}
            Some(op) if module.kind(op) == scf::IF => pending.extend(module.captures(op)),
            Some(op) if module.has_traits(op, tightloop_ir::Traits::NO_EFFECT) => {
                pending.extend_from_slice(module.operands(op))
            }
            Some(_) => return None,
        }
    }
    None
}
