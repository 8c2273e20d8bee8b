//! The ops whose result at an index depends on the operands at that index alone.

use tightloop_ir::{Expr, Type};

use crate::converter::{Meaning, formula, pointwise, single};
use crate::scalar;
use crate::site::{Checked, Site, ensure};
use crate::text::attributes::{COMPARISON, DIRECTION};
use crate::types::{Class, Element, Tensor};

type Unary = for<'b> fn(Expr<'b>, Element) -> Expr<'b>;
type Binary = for<'b> fn(Expr<'b>, Expr<'b>, Element) -> Expr<'b>;

pub(crate) fn unary<'m>(op: Site<'m>, classes: &[Class], function: Unary) -> Checked<Meaning<'m>> {
    let [x] = op.operands()?;
    op.of_class("an operand", x, classes)?;
    pointwise(op.gives(x.shape, x.element)?, move |_, elements| function(elements[0], x.element))
}

pub(crate) fn binary<'m>(op: Site<'m>, classes: &[Class], function: Binary) -> Checked<Meaning<'m>> {
    let x = pair(op)?;
    op.of_class("operands", x, classes)?;
    pointwise(op.gives(x.shape, x.element)?, move |_, elements| function(elements[0], elements[1], x.element))
}

/// The type of both operands.
fn pair(op: Site<'_>) -> Checked<Tensor<'_>> {
    let [x, y] = op.operands()?;
    ensure!(op, x == y, "needs operands of one type, found {x} and {y}");
    Ok(x)
}

pub(crate) fn compare(op: Site<'_>) -> Checked<Meaning<'_>> {
    let (x, direction) = (pair(op)?, op.keyword("comparison_direction", &DIRECTION)?);
    let order = op.or("compare_type", "NOTYPE", |op, name| op.keyword(name, &COMPARISON))?;
    let fitting: &[&str] = match x.element.class {
        Class::Float => &["FLOAT", "TOTALORDER"],
        Class::Signed => &["SIGNED"],
        Class::Unsigned | Class::Boolean => &["UNSIGNED"],
    };
    let fits = order == "NOTYPE" || fitting.contains(&order);
    ensure!(op, fits, "needs the comparison type {} for {x}, found {order}", fitting.join(" or "));
    pointwise(op.gives(x.shape, Element::BOOLEAN)?, move |_, elements| {
        let [a, b] = [elements[0], elements[1]];
        if order != "TOTALORDER" {
            return scalar::compare(direction, a, b, x.element.class);
        }
        let [a, b] = [a, b].map(|float| scalar::total_order_key(float, x.element));
        scalar::compare(direction, a, b, Class::Signed)
    })
}

pub(crate) fn select(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [predicate, yes, no] = op.operands()?;
    ensure!(op, yes == no, "needs choices of one type, found {yes} and {no}");
    scalar_or_like(op, "a predicate", Tensor { element: Element::BOOLEAN, ..yes }, predicate)?;
    pointwise(op.gives(yes.shape, yes.element)?, |_, elements| elements[0].select(elements[1], elements[2]))
}

pub(crate) fn clamp(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [low, x, high] = op.operands()?;
    scalar_or_like(op, "a minimum", x, low)?;
    scalar_or_like(op, "a maximum", x, high)?;
    pointwise(op.gives(x.shape, x.element)?, move |_, elements| {
        let raised = scalar::maximum(elements[1], elements[0], x.element);
        scalar::minimum(raised, elements[2], x.element)
    })
}

fn scalar_or_like(op: Site<'_>, what: &str, full: Tensor<'_>, found: Tensor<'_>) -> Checked {
    let scalar = Tensor::scalar(full.element);
    ensure!(op, found == full || found == scalar, "needs {what} of type {full} or {scalar}, found {found}");
    Ok(())
}

pub(crate) fn convert(op: Site<'_>) -> Checked<Meaning<'_>> {
    let ([x], to) = (op.operands()?, op.result()?.element);
    if op.gives(x.shape, to)? == x {
        return single(|_, operands| operands[0]);
    }
    pointwise(op.result()?, move |_, elements| scalar::convert(elements[0], x.element, to))
}

pub(crate) fn is_finite(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [x] = op.operands()?;
    op.of_class("an operand", x, &[Class::Float])?;
    pointwise(op.gives(x.shape, Element::BOOLEAN)?, |_, elements| elements[0].is_finite())
}

pub(crate) fn reduce_precision(op: Site<'_>) -> Checked<Meaning<'_>> {
    let ([x], exponent, mantissa) = (op.operands()?, op.integer("exponent_bits")?, op.integer("mantissa_bits")?);
    op.of_class("an operand", x, &[Class::Float])?;
    ensure!(op, exponent >= 1 && mantissa >= 0, "needs a format of e1m0 at least, found e{exponent}m{mantissa}");
    pointwise(op.gives(x.shape, x.element)?, move |_, elements| {
        scalar::reduce_precision(elements[0], x.element, exponent.min(64) as u32, mantissa.min(64) as u32)
    })
}

/// A wider element is split along a new last dimension, with its low bits first.
pub(crate) fn bitcast_convert(op: Site<'_>) -> Checked<Meaning<'_>> {
    let ([x], result) = (op.operands()?, op.result()?);
    let (from, to) = (x.element, result.element);
    let (wide, narrow) = if from.width() < to.width() { (result, x) } else { (x, result) };
    let (step, parts) = (narrow.element.width(), wide.element.width() / narrow.element.width());
    let shape = Vec::from_iter(wide.shape.iter().copied().chain((parts > 1).then_some(parts.into())));
    op.same(&format!("a {wide} to go with a tensor"), Tensor { shape: &shape, ..narrow }, narrow)?;
    formula(result, move |cx, operands, index| {
        let bits_at = |index: &[_]| recast(operands[0].at(index), from.bits());
        let bits = match index.split_last() {
            Some((part, index)) if from.width() > to.width() => {
                bits_at(index).lshr(part.ucast(from.bits()) * step).ucast(to.bits())
            }
            _ if from.width() == to.width() => bits_at(index),
            _ => (0..parts).fold(cx.b.constant(to.bits(), 0), |whole, part| {
                whole | bits_at(&[index, &[cx.b.index(part)]].concat()).ucast(to.bits()) << (part * step)
            }),
        };
        recast(bits, to.ty)
    })
}

fn recast(x: Expr<'_>, ty: Type) -> Expr<'_> {
    if x.ty() == ty { x } else { x.bitcast(ty) }
}

pub(crate) fn map(op: Site<'_>) -> Checked<Meaning<'_>> {
    let inputs = op.all_operands()?;
    let result = op.gives(op.common_shape("inputs", &inputs)?, op.result()?.element)?;
    let (dims, all) = (op.dims("dimensions", result.rank())?, result.dims_except(&[]));
    ensure!(op, dims == all, "needs 'dimensions' to be {all:?}, found {dims:?}");
    let body = op.scalar_body(0, &Vec::from_iter(inputs.iter().map(|input| input.element)), &[result.element])?;
    pointwise(result, move |cx, elements| cx.apply(body, elements)[0])
}
