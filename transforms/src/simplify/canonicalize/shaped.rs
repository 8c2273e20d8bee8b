//! Sizes, casts and indices of memrefs and tensors.

use tightloop_ir::dialect::{Access, Mixed, Slice, affine, arith, memref, tensor};
use tightloop_ir::{DYNAMIC, Module, Op, Rewriter, Value};

use super::Rewritten;

/// What `value` is a cast of, if that has a rank and says no less of the shape.
fn cast_source(module: &Module, value: Value) -> Option<Value> {
    let cast = module.defining_op(value).filter(|&op| matches!(module.kind(op), memref::CAST | tensor::CAST))?;
    let source = module.operand(cast, 0);
    let (from, to) = (module.shape(module.ty(source))?, module.shape(module.ty(value)).unwrap_or(&[]));
    let layout = |value| module.as_memref(module.ty(value)).and_then(|ty| ty.strided());
    let keeps = |from: &[i64], to: &[i64]| from.iter().zip(to).all(|(&from, &to)| from != DYNAMIC || to == DYNAMIC);
    let keeps_strides = layout(source).zip(layout(value)).is_none_or(|(from, to)| keeps(&from.strides, &to.strides));
    (keeps(from, to) && keeps_strides).then_some(source)
}

pub(super) fn access_source_of_cast(rewriter: &mut Rewriter<'_>, op: Op) -> Rewritten {
    let access = Access::of(rewriter, op)?;
    let source = cast_source(rewriter, access.base)?;
    rewriter.set_operand(op, access.base_position, source);
    Some(())
}

pub(super) fn size(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Value> {
    let shaped = rewriter.operand(op, 0);
    let dim = usize::try_from(arith::constant_integer(rewriter, rewriter.operand(op, 1))?).ok()?;
    let shape = rewriter.shape(rewriter.ty(shaped))?;
    if *shape.get(dim)? != DYNAMIC {
        return Some(memref::size(rewriter, shaped, dim).materialize(rewriter));
    }
    let source = rewriter.defining_op(shaped)?;
    let size = match rewriter.kind(source) {
        memref::ALLOC | memref::ALLOCA | tensor::EMPTY => Mixed::merge(shape, rewriter.operands(source))[dim],
        memref::SUBVIEW | memref::REINTERPRET_CAST | tensor::EXTRACT_SLICE => {
            // Only static dimensions are ever dropped, so the dynamic ones line up.
            let sizes = Mixed::split(&Slice::of(rewriter, source)?.sizes).1;
            (*sizes.get(shape[..dim].iter().filter(|&&size| size == DYNAMIC).count())?).into()
        }
        memref::CAST | tensor::CAST => memref::size(rewriter, cast_source(rewriter, shaped)?, dim),
        tensor::INSERT | tensor::INSERT_SLICE => memref::size(rewriter, rewriter.operand(source, 1), dim),
        _ => return None,
    };
    Some(size.materialize(rewriter))
}

pub(super) fn rank(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Value> {
    let shaped = rewriter.operand(op, 0);
    let rank = rewriter.shape(rewriter.ty(cast_source(rewriter, shaped).unwrap_or(shaped)))?.len();
    Some(arith::index(rewriter, rank as i64))
}

pub(super) fn cast(rewriter: &Rewriter<'_>, op: Op) -> Option<Value> {
    let round_trip = cast_source(rewriter, rewriter.operand(op, 0));
    same_type(rewriter, op).or(round_trip.filter(|&source| rewriter.ty(source) == rewriter.ty(rewriter.result(op))))
}

pub(super) fn same_type(module: &Module, op: Op) -> Option<Value> {
    Some(module.operand(op, 0)).filter(|&source| module.ty(source) == module.ty(module.result(op)))
}

pub(super) fn affine_value(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Value> {
    let (map, operands) = affine::map_operands(rewriter, op)?;
    let inputs: Vec<i64> = operands.iter().map(|&it| arith::constant_integer(rewriter, it)).collect::<Option<_>>()?;
    let (dims, symbols) = inputs.split_at(map.dims());
    let results: Vec<i64> = map.results().iter().map(|expr| expr.evaluate(dims, symbols)).collect::<Option<_>>()?;
    let value = if rewriter.kind(op) == affine::MAX { results.into_iter().max() } else { results.into_iter().min() };
    Some(arith::index(rewriter, value?))
}
