//! Dissolves a `vector.mask` into the op that it holds.

use tightloop_interfaces::internal::Reduction;
use tightloop_ir::dialect::{Access, arith, vector};
use tightloop_ir::{AttrKind, CombiningKind, Diagnostic, FastMath, Op, Rewriter, Value};

use crate::analysis::ops::body_ops;
use crate::rewrite::blocks::inline_body;

/// Replaces the `vector.mask` `op` by the op in it, which stays the same op.
pub(crate) fn unmask(rewriter: &mut Rewriter<'_>, op: Op) -> Result<(), Diagnostic> {
    let (mask, pass_through) = (rewriter.operand(op, 0), rewriter.operands(op).get(1).copied());
    let body = rewriter.body(op, 0);
    let inner = body_ops(rewriter, body).next();
    if let Some(others) = pass_through {
        let transfer = inner.and_then(|inner| vector::Transfer::new(rewriter, inner));
        if rewriter.shape(rewriter.ty(others)) != rewriter.shape(rewriter.ty(mask))
            || transfer.is_some_and(|transfer| !transfer.permutation_map(rewriter).is_minor_identity())
        {
            return Err(rewriter.unsupported(op, "has a pass-through value that is not laid out as its mask is"));
        }
    }
    rewriter.before(op);
    if let Some(inner) = inner {
        match (rewriter.kind(inner), Access::of(rewriter, inner)) {
            (vector::REDUCTION, _) => mask_reduction(rewriter, inner, mask)?,
            (vector::TRANSFER_READ | vector::TRANSFER_WRITE, Some(access)) => {
                let mask = access.mask.map_or(mask, |own| arith::apply(rewriter, arith::ANDI, &[own, mask]));
                rewriter.set_segment(inner, 3, &[mask]);
            }
            (vector::GATHER | vector::SCATTER, Some(Access { mask: Some(own), index_range, .. })) => {
                let mask = arith::apply(rewriter, arith::ANDI, &[own, mask]);
                rewriter.set_operand(inner, index_range.end + 1, mask);
            }
            _ => return Err(rewriter.unsupported(inner, "cannot be run under a mask")),
        }
    }
    let mut results = inline_body(rewriter, body, &[]);
    if let (Some(others), Some(result)) = (pass_through, results.first_mut()) {
        *result = arith::select(rewriter, mask, *result, others);
    }
    rewriter.replace(op, &results);
    Ok(())
}

/// The lanes that are off take the value that changes nothing.
fn mask_reduction(rewriter: &mut Rewriter<'_>, op: Op, mask: Value) -> Result<(), Diagnostic> {
    let (lanes, element) = (rewriter.operand(op, 0), rewriter.ty(rewriter.result(op)));
    let kind = CombiningKind::of(rewriter, op).op_kind(rewriter.as_float(element).is_some());
    let identity = Reduction::identity(rewriter, kind, element);
    let identity = identity.ok_or_else(|| rewriter.unsupported(op, "has an element type that cannot be run"))?;
    let ty = rewriter.ty(lanes);
    let neutral = arith::splat(rewriter, ty, identity);
    let lanes = arith::select(rewriter, mask, lanes, neutral);
    rewriter.set_operand(op, 0, lanes);
    // That value may be a NaN or an infinity, which other flags would turn into poison.
    let flags = arith::fastmath(rewriter, op) & FastMath::REASSOC;
    let flags = rewriter.intern_attr(AttrKind::FastMath(flags));
    rewriter.set_property(op, "fastmath", flags);
    Ok(())
}
