//! Arithmetic notation for writing formulas. Each operator makes one op, on a scalar or on every lane of a vector.

use std::cell::RefCell;
use std::ops;

use hashbrown::HashMap;
use tightloop_ir::dialect::arith::{self, FloatPredicate, IntPredicate};
use tightloop_ir::dialect::{math, scf, vector};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{Block, CombiningKind, NewOp, Op, OpKind, Rewriter, Type, Value};

use crate::Target;

/// The constants made so far, by the entry block that holds them, their type and their bits.
pub(super) type Constants = HashMap<(Block, Type, u64), Value>;

/// Makes the ops that replace one op.
pub(super) struct Emitter<'a, 'm> {
    state: RefCell<(&'a mut Rewriter<'m>, &'a mut Constants)>,
    site: Site,
}

#[derive(Clone, Copy)]
struct Site {
    op: Op,
    target: Target,
    entry: Block,
}

/// Hides the lifetimes of an [`Emitter`], so that [`Lanes`] needs only one.
trait Sink {
    fn site(&self) -> Site;
    fn edit(&self, edit: &mut dyn FnMut(&mut Rewriter<'_>, &mut Constants));
}

impl<'a, 'm> Emitter<'a, 'm> {
    pub(super) fn new(
        rewriter: &'a mut Rewriter<'m>,
        op: Op,
        target: Target,
        entry: Block,
        constants: &'a mut Constants,
    ) -> Self {
        Self { state: RefCell::new((rewriter, constants)), site: Site { op, target, entry } }
    }

    pub(super) fn lanes(&self, value: Value) -> Lanes<'_> {
        Lanes { sink: self, value }
    }
}

impl Sink for Emitter<'_, '_> {
    fn site(&self) -> Site {
        self.site
    }

    fn edit(&self, edit: &mut dyn FnMut(&mut Rewriter<'_>, &mut Constants)) {
        let (rewriter, constants) = &mut *self.state.borrow_mut();
        edit(rewriter, constants);
    }
}

/// A scalar or vector value. A Rust number beside it becomes a constant of the same type.
#[derive(Clone, Copy)]
pub(super) struct Lanes<'e> {
    sink: &'e dyn Sink,
    value: Value,
}

/// What can stand beside [`Lanes`] in a formula.
pub(super) trait Operand<'e>: Copy {
    fn beside(self, other: Lanes<'e>) -> Lanes<'e>;
}

impl<'e> Operand<'e> for Lanes<'e> {
    fn beside(self, _: Lanes<'e>) -> Lanes<'e> {
        self
    }
}

impl<'e> Operand<'e> for f64 {
    fn beside(self, other: Lanes<'e>) -> Lanes<'e> {
        other.with_bits(other.format().encode(self))
    }
}

/// The bits of an integer.
impl<'e> Operand<'e> for u64 {
    fn beside(self, other: Lanes<'e>) -> Lanes<'e> {
        other.with_bits(self)
    }
}

/// Facts.
impl<'e> Lanes<'e> {
    pub(super) fn value(self) -> Value {
        self.value
    }

    /// The type of one lane.
    pub(super) fn ty(self) -> Type {
        self.rewrite(|rewriter| rewriter.element_type(rewriter.ty(self.value)))
    }

    pub(super) fn format(self) -> Format {
        self.rewrite(|rewriter| Format::of(rewriter, rewriter.element_type(rewriter.ty(self.value))))
            .expect("only ops on types that execute are expanded")
    }

    pub(super) fn target(self) -> Target {
        self.sink.site().target
    }

    /// The one of two things that is meant for this width.
    pub(super) fn pick<T>(self, for_32_bits: T, for_64_bits: T) -> T {
        if self.format().width() == 32 { for_32_bits } else { for_64_bits }
    }

    /// The number of bits below the exponent, in a float of this width.
    pub(super) fn fraction_bits(self) -> u64 {
        self.pick(23, 52)
    }

    /// The exponent field of 1.0, in a float of this width.
    pub(super) fn bias(self) -> u64 {
        self.pick(127, 1023)
    }

    /// The bits of every lane, if they are constant and equal.
    pub(super) fn as_constant(self) -> Option<u64> {
        self.rewrite(|rewriter| arith::constant_bits(rewriter, self.value))
    }

    fn rewrite<T>(self, rewrite: impl FnOnce(&mut Rewriter<'_>) -> T) -> T {
        self.edit(|rewriter, _| rewrite(rewriter))
    }

    fn edit<T>(self, edit: impl FnOnce(&mut Rewriter<'_>, &mut Constants) -> T) -> T {
        let (mut edit, mut result) = (Some(edit), None);
        self.sink.edit(&mut |rewriter, constants| result = edit.take().map(|edit| edit(rewriter, constants)));
        result.expect("a sink calls its closure once")
    }

    fn make(self, make: impl FnOnce(&mut Rewriter<'_>) -> Value) -> Self {
        Self { value: self.rewrite(make), ..self }
    }
}

/// Ops.
impl<'e> Lanes<'e> {
    /// The constant of the same type with these bits.
    fn with_bits(self, bits: u64) -> Self {
        let entry = self.sink.site().entry;
        let value = self.edit(|rewriter, constants| {
            let (ty, point) = (rewriter.ty(self.value), rewriter.point());
            *constants.entry((entry, ty, bits)).or_insert_with(|| {
                rewriter.at_start(entry);
                let constant = arith::splat(rewriter, ty, bits);
                rewriter.set_point(point);
                constant
            })
        });
        Self { value, ..self }
    }

    /// `number`, in the type of `self`.
    pub(super) fn like(self, number: impl Operand<'e>) -> Self {
        number.beside(self)
    }

    pub(super) fn unary(self, kind: OpKind) -> Self {
        self.make(|rewriter| arith::apply(rewriter, kind, &[self.value]))
    }

    pub(super) fn binary(self, kind: OpKind, other: impl Operand<'e>) -> Self {
        let other = other.beside(self).value;
        self.make(|rewriter| arith::apply(rewriter, kind, &[self.value, other]))
    }

    /// `self * factor + term`, rounded once if the target can do that.
    pub(super) fn mul_add(self, factor: impl Operand<'e>, term: impl Operand<'e>) -> Self {
        if !self.target().has_fma() {
            return self * factor + term;
        }
        let operands = [self, factor.beside(self), term.beside(self)].map(Self::value);
        self.make(|rewriter| arith::apply(rewriter, math::FMA, &operands))
    }

    /// `coefficients[0] + coefficients[1] * self + ...`
    pub(super) fn polynomial(self, coefficients: &[f64]) -> Self {
        let terms = coefficients.iter().rev().map(|&coefficient| self.like(coefficient));
        terms.reduce(|sum, term| sum.mul_add(self, term)).unwrap_or(self)
    }

    /// `self + self³ * (coefficients[0] + coefficients[1] * self² + ...)`
    pub(super) fn odd_series(self, coefficients: &[f64]) -> Self {
        let square = self * self;
        (self * square).mul_add(square.polynomial(coefficients), self)
    }

    /// The high half of the digits of a float. The product of two such halves is exact.
    pub(super) fn high_half(self) -> Self {
        (self.bitcast() & self.format().wrap(u64::MAX << self.pick(12, 27))).bitcast()
    }

    /// The low and the high half of the product of two unsigned integers.
    pub(super) fn wide_mul(self, other: Self) -> [Self; 2] {
        let op = self.rewrite(|rewriter| {
            let types = [rewriter.ty(self.value); 2];
            rewriter.create(NewOp::new(arith::MULUI_EXTENDED).operands(&[self.value, other.value]).results(&types))
        });
        self.results(op)
    }

    pub(super) fn sqrt(self) -> Self {
        self.unary(math::SQRT)
    }

    pub(super) fn with_sign_of(self, other: Self) -> Self {
        self.binary(math::COPYSIGN, other)
    }

    pub(super) fn abs(self) -> Self {
        self.unary(math::ABSF)
    }

    /// NaN stays NaN. This form, unlike `arith.minimumf`, is one instruction on x86-64.
    pub(super) fn at_most(self, limit: f64) -> Self {
        self.like(limit).is(FloatPredicate::Olt, self).select(self.like(limit), self)
    }

    /// NaN stays NaN.
    pub(super) fn at_least(self, limit: f64) -> Self {
        self.like(limit).is(FloatPredicate::Ogt, self).select(self.like(limit), self)
    }

    pub(super) fn is(self, predicate: FloatPredicate, other: impl Operand<'e>) -> Self {
        let other = other.beside(self).value;
        self.make(|rewriter| arith::cmpf(rewriter, predicate, self.value, other))
    }

    pub(super) fn is_integer(self, predicate: IntPredicate, other: impl Operand<'e>) -> Self {
        let other = other.beside(self).value;
        self.make(|rewriter| arith::cmpi(rewriter, predicate, self.value, other))
    }

    /// Whether the lowest bit of an integer is set.
    pub(super) fn is_odd(self) -> Self {
        (self & 1).is_integer(IntPredicate::Ne, 0)
    }

    pub(super) fn select(self, yes: Self, no: impl Operand<'e>) -> Self {
        let no = no.beside(yes).value;
        self.make(|rewriter| arith::select(rewriter, self.value, yes.value, no))
    }

    /// Converts a float to the float type `element`, or zero-extends or truncates an integer.
    pub(super) fn to(self, element: Type) -> Self {
        let is_wider = self.rewrite(|rewriter| rewriter.width(element)) > Some(self.format().width());
        match (self.format().is_float(), is_wider) {
            _ if self.ty() == element => self,
            (true, true) => self.cast(arith::EXTF, element),
            (true, false) => self.cast(arith::TRUNCF, element),
            (false, true) => self.cast(arith::EXTUI, element),
            (false, false) => self.cast(arith::TRUNCI, element),
        }
    }

    /// The bits of a float as an integer, or the float that an integer's bits make.
    pub(super) fn bitcast(self) -> Self {
        let element =
            if self.format().is_float() { self.pick(Type::I32, Type::I64) } else { self.pick(Type::F32, Type::F64) };
        self.cast(arith::BITCAST, element)
    }

    /// The scalar that has every bit that some lane has.
    pub(super) fn union(self) -> Self {
        self.make(|rewriter| {
            let Some(ty) = rewriter.as_vector(rewriter.ty(self.value)) else { return self.value };
            let (mut flat, is_flat, lanes, element) = (self.value, ty.shape.len() == 1, ty.lanes() as i64, ty.element);
            if !is_flat {
                let ty = rewriter.vector_type(&[lanes], element);
                flat = rewriter.create_value(NewOp::new(vector::SHAPE_CAST).operands(&[flat]), ty);
            }
            vector::reduction(rewriter, CombiningKind::Or, flat, None)
        })
    }

    /// A scalar, in each lane that `other` has.
    pub(super) fn spread_like(self, other: Self) -> Self {
        self.make(|rewriter| match rewriter.as_vector(rewriter.ty(other.value)).map(|ty| ty.shape.to_vec()) {
            Some(shape) => vector::broadcast(rewriter, self.value, &shape),
            None => self.value,
        })
    }

    fn cast(self, kind: OpKind, element: Type) -> Self {
        self.make(|rewriter| arith::cast(rewriter, kind, self.value, element))
    }
}

/// Control flow. The receiver is a condition for each lane.
impl<'e> Lanes<'e> {
    /// What `rarely` gives if the condition holds in any lane, and else what `usually` gives. Both have the types of
    /// `like`.
    pub(super) fn if_any<const N: usize>(
        self,
        like: [Self; N],
        rarely: impl FnOnce() -> [Self; N],
        usually: impl FnOnce() -> [Self; N],
    ) -> [Self; N] {
        let (any, like) = (self.union().value, like.map(Self::value));
        let op = self.rewrite(|rewriter| {
            let choice = scf::If::create(rewriter, any, &rewriter.types_of(&like), true);
            choice.set_unlikely(rewriter);
            choice.op()
        });
        self.fill(op, 0, |[]| (rarely().into(), None));
        self.fill(op, 1, |[]| (usually().into(), None));
        self.results(op)
    }

    /// Applies `step` to `state` for as long as the scalar `goes_on` holds.
    pub(super) fn repeat_while<const N: usize>(
        state: [Self; N],
        goes_on: impl FnOnce([Self; N]) -> Self,
        step: impl FnOnce([Self; N]) -> [Self; N],
    ) -> [Self; N] {
        let (first, inits) = (state[0], state.map(Self::value));
        let op = first.rewrite(|rewriter| scf::While::create(rewriter, &inits, &rewriter.types_of(&inits)).op());
        first.fill(op, 0, |state: [Self; N]| (state.into(), Some(goes_on(state).value)));
        first.fill(op, 1, |state| (step(state).into(), None));
        first.results(op)
    }

    fn results<const N: usize>(self, op: Op) -> [Self; N] {
        std::array::from_fn(|position| self.make(|rewriter| rewriter.results(op)[position]))
    }

    /// The op that is being replaced, on these operands. The backend runs it lane by lane.
    pub(super) fn unexpanded(self, others: &[Self]) -> Self {
        let (op, others) = (self.sink.site().op, others.iter().map(|other| other.value));
        let operands: Vec<_> = std::iter::once(self.value).chain(others).collect();
        self.make(|rewriter| arith::apply(rewriter, rewriter.kind(op), &operands))
    }

    /// Fills a region of `op`, and ends it with an `scf.condition` if `body` gives one, or else an `scf.yield`.
    fn fill<const N: usize>(self, op: Op, region: usize, body: impl FnOnce([Self; N]) -> (Vec<Self>, Option<Value>)) {
        let (block, point) = self.rewrite(|rewriter| (rewriter.body(op, region), rewriter.point()));
        self.rewrite(|rewriter| rewriter.at_end(block));
        let (results, condition) = body(std::array::from_fn(|at| self.make(|rewriter| rewriter.arguments(block)[at])));
        let results: Vec<_> = results.into_iter().map(Self::value).collect();
        self.rewrite(|rewriter| {
            match condition {
                Some(condition) => scf::condition(rewriter, condition, &results),
                None => scf::yield_values(rewriter, &results),
            };
            rewriter.set_point(point);
        });
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $on_integers:ident $on_floats:ident;)*) => {$(
        impl<'e, Other: Operand<'e>> ops::$operator<Other> for Lanes<'e> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.binary(if self.format().is_float() { arith::$on_floats } else { arith::$on_integers }, other)
            }
        }
    )*};
}

operators! {
    Add add ADDI ADDF; Sub sub SUBI SUBF; Mul mul MULI MULF; Div div DIVUI DIVF;
    BitAnd bitand ANDI ANDI; BitOr bitor ORI ORI; BitXor bitxor XORI XORI; Shl shl SHLI SHLI; Shr shr SHRUI SHRUI;
}

impl ops::Neg for Lanes<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(arith::NEGF)
    }
}
