//! Vectors whose lanes are known.

use tightloop_ir::dialect::{arith, vector};
use tightloop_ir::{AttrKind, Op, Rewriter, Value};

use super::shaped::same_type;

pub(super) fn broadcast(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Value> {
    let ty = rewriter.ty(rewriter.result(op));
    same_type(rewriter, op).or_else(|| {
        let bits = arith::constant_bits(rewriter, rewriter.operand(op, 0))?;
        Some(arith::splat(rewriter, ty, bits))
    })
}

/// One lane, at a constant position.
pub(super) fn extract(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Value> {
    let (source, ty) = (rewriter.operand(op, 0), rewriter.ty(rewriter.result(op)));
    let shape = rewriter.shape(rewriter.ty(source)).filter(|_| rewriter.as_vector(ty).is_none())?;
    let position = vector::position(rewriter, op);
    let lane = position.iter().zip(shape).try_fold(0, |lane, (index, &size)| {
        let index = index.as_constant(rewriter).filter(|index| (0..size).contains(index))?;
        Some(lane * size as usize + index as usize)
    })?;
    let definition = rewriter.defining_op(source)?;
    match rewriter.kind(definition) {
        vector::BROADCAST => Some(rewriter.operand(definition, 0)).filter(|&scalar| rewriter.ty(scalar) == ty),
        vector::FROM_ELEMENTS => Some(rewriter.operand(definition, lane)),
        vector::INSERT if vector::position(rewriter, definition) == position => Some(rewriter.operand(definition, 0)),
        arith::CONSTANT => {
            let AttrKind::Dense(_, lanes) = rewriter.attr_kind(arith::constant_attr(rewriter, source)?) else {
                return None;
            };
            let bits = *lanes.get(lane).or(lanes.first())?;
            Some(arith::splat(rewriter, ty, bits))
        }
        _ => None,
    }
}
