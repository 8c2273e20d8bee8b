//! Element-wise ops: constant folding and identities.

use smallvec::SmallVec;
use tightloop_ir::dialect::arith::{self, *};
use tightloop_ir::dialect::math;
use tightloop_ir::internal::scalar::{self, Format};
use tightloop_ir::{AttrKind, Module, Op, OpKind, Overflow, Rewriter, Traits, Type, Value};

use super::{Rewritten, is_true, replace};
use crate::rewrite::compute;
use tightloop_interfaces::internal::Interval;

/// The most distinct elements that are folded at once.
const MAX_FOLDED_ELEMENTS: usize = 256;

pub(super) fn simplify(rewriter: &mut Rewriter<'_>, op: Op) -> Rewritten {
    if let Some(constants) = fold(rewriter, op) {
        return replace(rewriter, op, &constants);
    }
    let is_constant = |value| constant_attr(rewriter, value).is_some();
    if let &[lhs, rhs] = rewriter.operands(op)
        && rewriter.has_traits(op, Traits::COMMUTATIVE)
        && is_constant(lhs)
        && !is_constant(rhs)
    {
        rewriter.set_operands(op, &[rhs, lhs]);
    }
    let &[result] = rewriter.results(op) else { return None };
    // The rules make constants, which a dynamic shape or a very wide integer cannot be.
    if !rewriter.operands(op).iter().chain([&result]).all(|&value| has_constants(rewriter, rewriter.ty(value))) {
        return None;
    }
    let replacement = match *rewriter.operands(op) {
        [value] => unary(rewriter, op, value),
        [lhs, rhs] if rewriter.kind(op) == CMPI => compare(rewriter, op, lhs, rhs),
        [lhs, rhs] if lhs == rhs => same_operands(rewriter, op, lhs),
        [lhs, rhs] if rewriter.is_integer(rewriter.element_type(rewriter.ty(lhs))) => integer(rewriter, op, lhs, rhs),
        [lhs, rhs] => float(rewriter, op, lhs, rhs),
        [condition, yes, no] if rewriter.kind(op) == SELECT => choice(rewriter, condition, yes, no),
        _ => None,
    };
    replace(rewriter, op, &[replacement?])
}

fn has_constants(module: &Module, ty: Type) -> bool {
    !module.is_tensor(ty) && Format::of(module, module.element_type(ty)).is_some()
}

fn fold(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Vec<Value>> {
    let elements = |&value| match rewriter.attr_kind(constant_attr(rewriter, value)?) {
        AttrKind::Scalar(_, bits) => Some(std::slice::from_ref(bits)),
        AttrKind::Dense(_, elements) if (1..=MAX_FOLDED_ELEMENTS).contains(&elements.len()) => Some(&elements[..]),
        _ => None,
    };
    let operands: SmallVec<[&[u64]; 3]> = rewriter.operands(op).iter().map(elements).collect::<Option<_>>()?;
    let lane = |lane: usize| {
        let bits: SmallVec<[u64; 3]> = operands.iter().map(|elements| elements[lane % elements.len()]).collect();
        scalar::fold(rewriter, op, &bits)
    };
    let lanes: Vec<_> = (0..operands.iter().map(|elements| elements.len()).max()?).map(lane).collect::<Option<_>>()?;
    drop(operands);
    let types = rewriter.types_of(rewriter.results(op));
    let constant = |(position, ty)| match &lanes[..] {
        [only] => splat(rewriter, ty, only[position]),
        _ => {
            let attr = rewriter.intern_attr(AttrKind::Dense(ty, lanes.iter().map(|lane| lane[position]).collect()));
            constant(rewriter, attr)
        }
    };
    Some(types.into_iter().enumerate().map(constant).collect())
}

fn unary(rewriter: &mut Rewriter<'_>, op: Op, value: Value) -> Option<Value> {
    let (kind, ty) = (rewriter.kind(op), rewriter.ty(rewriter.result(op)));
    let inner = rewriter.defining_op(value)?;
    let &source = rewriter.operands(inner).first()?;
    let width = |value| rewriter.width(rewriter.element_type(rewriter.ty(value)));
    let returns = rewriter.ty(source) == ty;
    match (kind, rewriter.kind(inner)) {
        (NEGF, NEGF) | (BITCAST, BITCAST) | (TRUNCI, EXTSI | EXTUI) if returns => Some(source),
        (INDEX_CAST | INDEX_CASTUI, INDEX_CAST | INDEX_CASTUI) if returns && width(value) >= width(source) => {
            Some(source)
        }
        (INDEX_CAST, INDEX_CAST) if returns && Interval::of(rewriter, source).fits(rewriter, rewriter.ty(value)) => {
            Some(source)
        }
        (EXTSI | INDEX_CAST, EXTSI) | (EXTUI | INDEX_CASTUI, EXTUI) | (TRUNCI, TRUNCI) => {
            let element = rewriter.element_type(ty);
            Some(cast(rewriter, kind, source, element))
        }
        (math::ABSF, math::ABSF) | (math::ABSI, math::ABSI) => Some(value),
        (INDEX_CAST, ADDI | SUBI | MULI) if ty == Type::INDEX => widen_index(rewriter, inner),
        _ => None,
    }
}

/// Redoes narrow arithmetic that cannot wrap on `index`, where loop analysis and range checks can follow it.
fn widen_index(rewriter: &mut Rewriter<'_>, narrow: Op) -> Option<Value> {
    let value = rewriter.result(narrow);
    let cannot_wrap = overflow(rewriter, narrow).contains(Overflow::NSW)
        || Interval::unwrapped(rewriter, value).is_some_and(|range| range.fits(rewriter, rewriter.ty(value)));
    let is_leaf = |&operand: &Value| {
        rewriter.defining_op(operand).is_none_or(|op| matches!(rewriter.kind(op), CONSTANT | INDEX_CAST))
    };
    // Without the second condition, shared operands would be redone once for each path to them.
    if !cannot_wrap || !(rewriter.only_use(value).is_some() || rewriter.operands(narrow).iter().all(is_leaf)) {
        return None;
    }
    let operands = [0, 1].map(|position| cast(rewriter, INDEX_CAST, rewriter.operand(narrow, position), Type::INDEX));
    Some(apply(rewriter, rewriter.kind(narrow), &operands))
}

fn same_operands(rewriter: &mut Rewriter<'_>, op: Op, value: Value) -> Option<Value> {
    match rewriter.kind(op) {
        ANDI | ORI | MINSI | MAXSI | MINUI | MAXUI | MINIMUMF | MAXIMUMF | MINNUMF | MAXNUMF => Some(value),
        SUBI | XORI => Some(arith::integer(rewriter, rewriter.ty(value), 0)),
        _ => None,
    }
}

fn integer(rewriter: &mut Rewriter<'_>, op: Op, lhs: Value, rhs: Value) -> Option<Value> {
    let kind = rewriter.kind(op);
    let Some(constant) = constant_integer(rewriter, rhs) else {
        // (a + b) - b
        let sum = rewriter.operands(rewriter.defined_by(lhs, ADDI).filter(|_| kind == SUBI)?);
        return Some(sum[1 - sum.iter().position(|&term| term == rhs)?]);
    };
    match (kind, constant) {
        (ADDI | SUBI | ORI | XORI | SHLI | SHRSI | SHRUI | MAXUI, 0) | (ANDI | MINUI, -1) => Some(lhs),
        (MULI | DIVSI | DIVUI | CEILDIVSI | CEILDIVUI | FLOORDIVSI | math::IPOWI, 1) => Some(lhs),
        (MULI | ANDI | MINUI, 0) | (ORI | MAXUI, -1) => Some(rhs),
        (REMSI | REMUI, 1) => Some(arith::integer(rewriter, rewriter.ty(lhs), 0)),
        (SUBI, _) => Some(compute::add_constant(rewriter, lhs, constant.wrapping_neg())),
        (ADDI, _) => {
            let (value, inner) = with_constant(rewriter, lhs, ADDI)?;
            Some(compute::add_constant(rewriter, value, inner.wrapping_add(constant)))
        }
        (MULI, _) => {
            let (value, inner) = with_constant(rewriter, lhs, MULI)?;
            Some(compute::mul_constant(rewriter, value, inner.wrapping_mul(constant)))
        }
        (XORI, -1) => {
            let compare = rewriter.defined_by(lhs, CMPI)?;
            let (predicate, operands) = (IntPredicate::of(rewriter, compare), rewriter.operands(compare));
            let (a, b) = (operands[0], operands[1]);
            Some(cmpi(rewriter, predicate.negated(), a, b))
        }
        _ => None,
    }
}

/// The operands of the op of `kind` that defines `value`, if the second is constant.
fn with_constant(module: &Module, value: Value, kind: OpKind) -> Option<(Value, i64)> {
    let op = module.defined_by(value, kind)?;
    Some((module.operand(op, 0), constant_integer(module, module.operand(op, 1))?))
}

fn float(rewriter: &mut Rewriter<'_>, op: Op, lhs: Value, rhs: Value) -> Option<Value> {
    let ty = rewriter.ty(rhs);
    let format = Format::of(rewriter, rewriter.element_type(ty)).filter(|format| format.is_float())?;
    let bits = constant_bits(rewriter, rhs)?;
    let is = |value| bits == format.encode(value);
    match rewriter.kind(op) {
        MULF | DIVF if is(1.0) => Some(lhs),
        ADDF if is(-0.0) => Some(lhs),
        SUBF if is(0.0) => Some(lhs),
        DIVF => {
            // Only a power of two has a reciprocal that gives every quotient exactly.
            let divisor = format.decode(bits);
            let reciprocal = format.encode(1.0 / divisor);
            let is_exact = divisor.is_normal() && divisor.to_bits() << 12 == 0;
            let is_exact = is_exact && format.decode(reciprocal) * divisor == 1.0;
            let reciprocal = is_exact.then(|| splat(rewriter, ty, reciprocal))?;
            let product = apply(rewriter, MULF, &[lhs, reciprocal]);
            let (multiply, flags) = (rewriter.defining_op(product)?, rewriter.property(op, "fastmath"));
            rewriter.set_property(multiply, "fastmath", flags);
            Some(product)
        }
        _ => None,
    }
}

fn compare(rewriter: &mut Rewriter<'_>, op: Op, lhs: Value, rhs: Value) -> Option<Value> {
    use IntPredicate::*;
    let predicate = IntPredicate::of(rewriter, op);
    if lhs == rhs {
        let holds = matches!(predicate, Eq | Sle | Sge | Ule | Uge);
        return Some(arith::integer(rewriter, rewriter.ty(rewriter.result(op)), holds.into()));
    }
    let is_constant = |value| constant_attr(rewriter, value).is_some();
    (is_constant(lhs) && !is_constant(rhs)).then(|| cmpi(rewriter, predicate.swapped(), rhs, lhs))
}

fn choice(rewriter: &mut Rewriter<'_>, condition: Value, yes: Value, no: Value) -> Option<Value> {
    use IntPredicate::*;
    if let Some(holds) = is_true(rewriter, condition).or((yes == no).then_some(true)) {
        return Some(if holds { yes } else { no });
    }
    if rewriter.ty(condition) == rewriter.ty(yes)
        && [yes, no].map(|it| is_true(rewriter, it)) == [Some(true), Some(false)]
    {
        return Some(condition);
    }
    let compare = rewriter.defined_by(condition, CMPI)?;
    let predicate = match IntPredicate::of(rewriter, compare) {
        predicate if rewriter.operands(compare) == [yes, no] => predicate,
        predicate if rewriter.operands(compare) == [no, yes] => predicate.swapped(),
        _ => return None,
    };
    let kind = match predicate {
        Eq => return Some(no),
        Ne => return Some(yes),
        Slt | Sle => MINSI,
        Sgt | Sge => MAXSI,
        Ult | Ule => MINUI,
        Ugt | Uge => MAXUI,
        _ => return None,
    };
    Some(apply(rewriter, kind, &[yes, no]))
}
