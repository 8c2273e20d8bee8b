//! The ops that make a tensor from nothing, or rearrange the elements of others in a way that is known beforehand.

use tightloop_ir::dialect::arith;
use tightloop_ir::internal::text::commas;
use tightloop_ir::{AttrKind, Type};

use super::padding::{Padding, padded};
use crate::converter::{Data, Meaning, formula, shape_of, single};
use crate::scalar;
use crate::site::{Checked, Site, ensure};
use crate::types::{Class, Element, Tensor};

pub(crate) fn constant(op: Site<'_>) -> Checked<Meaning<'_>> {
    let (module, [], result) = (op.module, op.operands()?, op.result()?);
    let (element, count) = (result.element, result.count() as usize);
    let value = op.property("value", format_args!("the elements of a {result}"), |attr| {
        let is_whole = match module.attr_kind(attr) {
            AttrKind::Dense(_, bits) => bits.len() == 1 || bits.len() == count,
            AttrKind::Packed(ty, bytes) => Some(bytes.len()) == module.packed_size(*ty).map(|size| size * count),
            // Sparse elements, and resources that the text does not hold.
            kind => matches!(kind, AttrKind::Opaque(text, _) if text.starts_with(['s', 'd'])),
        };
        (is_whole && module.attr_type(attr) == Some(op.result_types()[0])).then_some(attr)
    })?;
    if let AttrKind::Opaque(text, _) = module.attr_kind(value) {
        let form = if text.starts_with('s') { "sparse elements" } else { "a resource that the text does not hold" };
        return Err(module.unsupported(op.op, format_args!("is unsupported for {form}")));
    }
    single(move |cx, _| {
        if let Some(bits) = module.as_splat(value) {
            let scalar = cx.b.expr(cx.b.rewrite(|rewriter| arith::splat(rewriter, element.ty, bits)));
            return cx.splat(result.shape, scalar);
        }
        let signless = cx.b.rewrite(|kernels| {
            let ty = kernels.tensor_type(result.shape, element.ty);
            match module.attr_kind(value) {
                AttrKind::Packed(_, bytes) => kernels.intern_attr(AttrKind::Packed(ty, bytes.clone())),
                AttrKind::Dense(_, bits) if element.class == Class::Unsigned => {
                    kernels.intern_attr(AttrKind::Dense(ty, bits.clone()))
                }
                _ => value,
            }
        });
        cx.k.of_attr(signless, element.ty, &Vec::from_iter(result.shape.iter().map(|&size| size as usize))).into()
    })
}

pub(crate) fn iota(op: Site<'_>) -> Checked<Meaning<'_>> {
    let ([], result) = (op.operands()?, op.result()?);
    op.of_class("a result", result, &[Class::Signed, Class::Unsigned, Class::Float])?;
    let dim = op.dim("iota_dimension", result.rank())?;
    // Vectors of 32 bits convert to floats on every processor.
    let counter = if result.shape[dim] <= i32::MAX.into() && result.element.ty != Type::I64 {
        Element::I32
    } else {
        Element::I64
    };
    formula(result, move |_, _, index| scalar::convert(index[dim].cast(counter.ty), counter, result.element))
}

pub(crate) fn get_dimension_size(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [x] = op.operands()?;
    let size = x.shape[op.dim("dimension", x.rank())?];
    formula(op.gives(&[], Element::I32)?, move |cx, _, _| cx.b.constant(Type::I32, size as i32))
}

pub(crate) fn broadcast_in_dim(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [x] = op.operands()?;
    let result = op.gives(op.result()?.shape, x.element)?;
    let dims = op.dims("broadcast_dimensions", result.rank())?;
    ensure!(op, dims.len() == x.rank(), "needs {} 'broadcast_dimensions' for a {x}, found {dims:?}", x.rank());
    let stretches = x.shape.iter().zip(&dims).all(|(&size, &dim)| size == 1 || size == result.shape[dim]);
    ensure!(op, stretches, "needs sizes that are 1 or those of dimensions {dims:?} of its {result}, found {x}");
    single(move |cx, operands| match operands[0] {
        Data::Scalar(scalar) | Data::Splat(scalar, _) => cx.splat(result.shape, scalar),
        array if x.shape == result.shape && dims.is_sorted() => array,
        Data::Array(array) => array.broadcast_in_dims(shape_of(result.shape), &dims).into(),
    })
}

pub(crate) fn reshape(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [x] = op.operands()?;
    let result = op.gives(op.result()?.shape, x.element)?;
    ensure!(op, result.count() == x.count(), "needs a result of {} elements, found {result}", x.count());
    single(move |cx, operands| match operands[0].as_splat() {
        Some(element) => cx.splat(result.shape, element),
        None if x.count() == 1 => cx.splat(result.shape, operands[0].at(&vec![cx.b.index(0); x.rank()])),
        None => cx.lazy(operands[0]).reshape(shape_of(result.shape)).into(),
    })
}

pub(crate) fn transpose(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [x] = op.operands()?;
    let permutation = op.dims("permutation", x.rank())?;
    ensure!(op, permutation.len() == x.rank(), "needs {} entries in 'permutation', found {permutation:?}", x.rank());
    op.gives(&x.sizes(&permutation), x.element)?;
    single(move |cx, operands| cx.lazy(operands[0]).transpose(&permutation).into())
}

pub(crate) fn reverse(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [x] = op.operands()?;
    let dims = op.dims("dimensions", x.rank())?;
    op.gives(x.shape, x.element)?;
    single(move |cx, operands| cx.lazy(operands[0]).reverse(&dims).into())
}

pub(crate) fn slice(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [x] = op.operands()?;
    let (starts, limits) = (op.per_dim("start_indices", x.rank(), 0)?, op.per_dim("limit_indices", x.rank(), 0)?);
    let strides = op.per_dim("strides", x.rank(), 1)?;
    let is_inside = (0..x.rank()).all(|dim| starts[dim] <= limits[dim] && limits[dim] <= x.shape[dim]);
    ensure!(op, is_inside, "needs ranges inside its {x}, found {starts:?} to {limits:?}");
    let shape = Vec::from_iter((0..x.rank()).map(|dim| (limits[dim] - starts[dim] + strides[dim] - 1) / strides[dim]));
    formula(op.gives(&shape, x.element)?, move |_, operands, index| {
        let source = |dim: usize| {
            let stepped = if strides[dim] == 1 { index[dim] } else { index[dim] * strides[dim] };
            if starts[dim] == 0 { stepped } else { stepped + starts[dim] }
        };
        operands[0].at(&Vec::from_iter((0..x.rank()).map(source)))
    })
}

pub(crate) fn concatenate(op: Site<'_>) -> Checked<Meaning<'_>> {
    let parts = op.all_operands()?;
    let Some(&first) = parts.first() else { return op.fail("needs operands, found none") };
    let dim = op.dim("dimension", first.rank())?;
    let others = first.dims_except(&[&[dim]]);
    let fits = |part: &Tensor<'_>| {
        part.element == first.element && part.rank() == first.rank() && part.sizes(&others) == first.sizes(&others)
    };
    ensure!(
        op,
        parts.iter().all(fits),
        "needs operands that differ only in dimension {dim}, found ({})",
        commas(&parts)
    );
    let mut shape = first.shape.to_vec();
    shape[dim] = parts.iter().fold(0, |sum, part| part.shape[dim].saturating_add(sum));
    op.gives(&shape, first.element)?;
    single(move |cx, operands| {
        let filled = operands.iter().zip(&parts).filter(|(_, part)| part.count() > 0);
        cx.k.concatenate(dim, &Vec::from_iter(filled.map(|(&operand, _)| cx.lazy(operand)))).into()
    })
}

pub(crate) fn pad(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [x, value] = op.operands()?;
    op.same("a padding value", Tensor::scalar(x.element), value)?;
    let list = |name, least| op.per_dim(name, x.rank(), least);
    let (low, high) = (list("edge_padding_low", i64::MIN)?, list("edge_padding_high", i64::MIN)?);
    let interior = list("interior_padding", 0)?;
    let padding =
        |dim: usize| Padding { size: x.shape[dim], low: low[dim], high: high[dim], dilation: interior[dim] + 1 };
    let paddings = Vec::from_iter((0..x.rank()).map(padding));
    op.gives(&Vec::from_iter(paddings.iter().map(|padding| padding.padded_size())), x.element)?;
    single(move |cx, operands| padded(cx, operands[0], &paddings, operands[1].scalar()))
}
