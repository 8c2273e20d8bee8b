//! Integers that follow from constants and the counters of loops.
//!
//! JAX wraps each index that may be negative, and the specification clamps or drops each that may be out of range. In a
//! counted loop most of those tests can go only one way. Deciding them here leaves the planner plain affine indices.

use std::cell::RefCell;

use hashbrown::HashMap;
use tightloop_interfaces::internal::{AffineForm, Interval};
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::{Builder, Expr, Module, Type, Value};

use crate::types::{Class, Element, MAX_SIZE};

pub(crate) struct Counts<'k> {
    b: Builder<'k>,
    known: RefCell<Known>,
}

#[derive(Default)]
struct Known {
    /// What the bits of an integer are as a signed number, in terms of indices.
    forms: HashMap<Value, AffineForm>,
    /// The range of each of those indices.
    ranges: HashMap<Value, Interval>,
}

/// What an op comes to.
enum Folded {
    Operand(Value),
    Truth(bool),
    Form(AffineForm),
}

impl<'k> Counts<'k> {
    pub(crate) fn new(b: Builder<'k>) -> Self {
        Self { b, known: RefCell::default() }
    }

    /// `x`, which was just computed, or something simpler that it is known to equal.
    pub(crate) fn fold(&self, x: Expr<'k>) -> Expr<'k> {
        let value = x.value();
        match self.ask(|known, module| known.fold(module, value)) {
            Some(Folded::Operand(operand)) => self.b.expr(operand),
            Some(Folded::Truth(holds)) => self.b.constant(Type::I1, holds),
            Some(Folded::Form(form)) => self.learn(x, form),
            None => x,
        }
    }

    /// The value of a boolean, if it is a constant.
    pub(crate) fn truth(&self, x: Expr<'k>) -> Option<bool> {
        let value = x.value();
        self.b.rewrite(|module| truth(module, value))
    }

    /// The bits of the integer `x` as a signed number.
    pub(crate) fn signed(&self, x: Expr<'k>) -> AffineForm {
        let value = x.value();
        let (form, range) =
            self.ask(|known, module| (known.form(module, value), Interval::of_type(module, module.ty(value))));
        form.unwrap_or_else(|| self.index(x.cast(Type::INDEX), range))
    }

    /// The integer `x` of type `element`, for use as a position. One that is beyond every tensor stays so.
    pub(crate) fn position(&self, x: Expr<'k>, element: Element) -> AffineForm {
        let signed = self.signed(x);
        if element.class == Class::Unsigned && self.range(&signed).min < 0 {
            return self.index(x.ucast(Type::INDEX).umin(MAX_SIZE), Interval::new(0, MAX_SIZE));
        }
        signed
    }

    /// The position from 0 to `most` that is nearest to the integer `x` of type `element`.
    pub(crate) fn clamped(&self, x: Expr<'k>, element: Element, most: i64) -> AffineForm {
        let value = x.value();
        let (is_known, all) = self
            .ask(|known, module| (known.form(module, value).is_some(), Interval::of_type(module, module.ty(value))));
        if is_known || most == 0 || i128::from(most) > all.max {
            return self.clamp(self.position(x, element), 0, most);
        }
        // Narrow integers have more lanes, and not every processor has a minimum of wide ones.
        let inside = if element.class == Class::Unsigned { x.umin(most) } else { x.smax(0).smin(most) };
        self.index(inside.cast(Type::INDEX), Interval::new(0, most))
    }

    /// The number from `least` to `most` that is nearest to `form`.
    pub(crate) fn clamp(&self, form: AffineForm, least: i64, most: i64) -> AffineForm {
        let (range, limits) = (self.range(&form), Interval::new(least, most));
        let [min, max] = [range.min, range.max].map(|end| end.clamp(limits.min, limits.max));
        if min == max {
            return (min as i64).into();
        } else if range.is_within(limits) {
            return form;
        }
        let raised = if range.min < min { self.expr(&form).smax(least) } else { self.expr(&form) };
        self.index(if range.max > max { raised.smin(most) } else { raised }, Interval { min, max })
    }

    /// The counter of a loop from `start` up to `end`.
    pub(crate) fn counter(&self, counter: Expr<'k>, start: &AffineForm, end: &AffineForm) -> AffineForm {
        let min = self.range(start).min;
        self.index(counter, Interval { min, max: min.max(self.range(end).max - 1) })
    }

    /// The greater of two numbers.
    pub(crate) fn max(&self, a: &AffineForm, b: &AffineForm) -> AffineForm {
        let (x, y) = (self.range(a), self.range(b));
        if x.min >= y.max || y.min >= x.max {
            return if x.min >= y.max { a } else { b }.clone();
        }
        self.index(self.expr(a).smax(self.expr(b)), Interval { min: x.min.max(y.min), max: x.max.max(y.max) })
    }

    pub(crate) fn range(&self, form: &AffineForm) -> Interval {
        self.known.borrow().range(form)
    }

    /// `form` as an `index`.
    pub(crate) fn expr(&self, form: &AffineForm) -> Expr<'k> {
        let ranges = &self.known.borrow().ranges;
        self.b.expr(self.b.rewrite(|rewriter| form.emit(rewriter, &|value| ranges[&value])))
    }

    /// `form` as an integer of type `ty`, in which it may wrap.
    pub(crate) fn integer(&self, form: AffineForm, ty: Type) -> Expr<'k> {
        self.learn(self.expr(&form).cast(ty), form)
    }

    fn ask<T>(&self, question: impl FnOnce(&Known, &Module) -> T + Send) -> T {
        let known = &*self.known.borrow();
        self.b.rewrite(|module| question(known, module))
    }

    fn index(&self, index: Expr<'k>, range: Interval) -> AffineForm {
        self.known.borrow_mut().ranges.insert(index.value(), range);
        index.value().into()
    }

    /// Remembers that `x` is `form`, unless that may wrap.
    fn learn(&self, x: Expr<'k>, form: AffineForm) -> Expr<'k> {
        let (range, ty) = (self.range(&form), x.ty());
        match form.as_constant() {
            _ if !self.b.rewrite(|module| range.fits(module, ty)) => x,
            Some(constant) => self.b.constant(ty, constant),
            None => {
                self.known.borrow_mut().forms.insert(x.value(), form);
                x
            }
        }
    }
}

impl Known {
    fn range(&self, form: &AffineForm) -> Interval {
        form.interval(&|value| self.ranges[&value])
    }

    fn form(&self, module: &Module, value: Value) -> Option<AffineForm> {
        let is_number = matches!(module.ty(value), Type::I8 | Type::I16 | Type::I32 | Type::I64);
        let constant = arith::constant_integer(module, value).filter(|_| is_number);
        constant.map(AffineForm::from).or_else(|| self.forms.get(&value).cloned())
    }

    fn fold(&self, module: &Module, value: Value) -> Option<Folded> {
        let op = module.defining_op(value)?;
        let (kind, operands) = (module.kind(op), module.operands(op));
        let form = |position: usize| self.form(module, operands[position]);
        let either = |is_first: bool| Folded::Operand(operands[usize::from(!is_first)]);
        Some(match kind {
            arith::SELECT => Folded::Operand(operands[if truth(module, operands[0])? { 1 } else { 2 }]),
            arith::ANDI | arith::ORI if module.ty(value) == Type::I1 => {
                let (position, holds) = (0..2).find_map(|it| Some((it, truth(module, operands[it])?)))?;
                either((holds == (kind == arith::ORI)) == (position == 0))
            }
            arith::CMPI if module.ty(operands[0]) == Type::I1 => {
                let are_equal = truth(module, operands[0])? == truth(module, operands[1])?;
                let predicate = Some(IntPredicate::of(module, op))
                    .filter(|it| matches!(it, IntPredicate::Eq | IntPredicate::Ne))?;
                Folded::Truth(are_equal == (predicate == IntPredicate::Eq))
            }
            arith::DIVSI | arith::REMSI => {
                let dividend = form(0).filter(|it| self.range(it).min >= 0)?;
                let divide = if kind == arith::DIVSI { AffineForm::floor_div } else { AffineForm::modulo };
                Folded::Form(divide(&dividend, form(1)?.as_constant().filter(|&it| it > 0)?, &|it| self.ranges[&it]))
            }
            arith::CMPI => Folded::Truth(self.decide(IntPredicate::of(module, op), &form(0)?, &form(1)?)?),
            arith::MINSI => either(self.decide(IntPredicate::Sle, &form(0)?, &form(1)?)?),
            arith::MAXSI => either(self.decide(IntPredicate::Sge, &form(0)?, &form(1)?)?),
            arith::ADDI => Folded::Form(form(0)?.plus(1, &form(1)?)),
            arith::SUBI => Folded::Form(form(0)?.plus(-1, &form(1)?)),
            arith::MULI => Folded::Form((0..2).find_map(|it| Some(form(1 - it)?.times(form(it)?.as_constant()?)))?),
            arith::EXTSI | arith::TRUNCI => Folded::Form(form(0)?),
            _ => return None,
        })
    }

    /// The outcome of comparing `a` with `b`, if it is always the same.
    fn decide(&self, predicate: IntPredicate, a: &AffineForm, b: &AffineForm) -> Option<bool> {
        use IntPredicate::*;
        let (x, y) = (self.range(a), self.range(b));
        let gap = x.plus(-1, y);
        // Terms may cancel, but only a difference that cannot wrap tells the order.
        let gap = if gap.is_within(Interval::INDEX) { self.range(&a.clone().plus(-1, b)) } else { gap };
        match predicate {
            Eq if (gap.min, gap.max) == (0, 0) => Some(true),
            Eq => (gap.min > 0 || gap.max < 0).then_some(false),
            Slt => (gap.max < 0 || gap.min >= 0).then_some(gap.max < 0),
            Ult => self.decide(Slt, a, b).filter(|_| x.min >= 0 && y.min >= 0),
            Sgt | Ugt => self.decide(predicate.swapped(), b, a),
            _ => self.decide(predicate.negated(), a, b).map(|holds| !holds),
        }
    }
}

fn truth(module: &Module, value: Value) -> Option<bool> {
    arith::constant_bits(module, value).map(|bits| bits != 0)
}
