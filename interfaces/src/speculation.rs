//! Whether an op may run where the program would not have run it: whether it can neither fault nor run for ever.
//! What it does to memory is another question; see `effects`.

use tightloop_ir::dialect::{Access, Mixed, Slice, affine, arith, math, memref, scf, tensor, vector};
use tightloop_ir::{
    AffineExpr, AffineOp, DYNAMIC, Definition, Interface, Layout, MemRefType, Module, Op, Traits, Value,
};

use crate::index::Interval;
use crate::{Loop, is_effect_free};

/// How an op from another crate says that it is safe on the operands that it has. An op that is safe on all operands
/// has [`Traits::SPECULATABLE`] instead.
pub trait Speculation: Sync + 'static {
    /// Whether `op` can neither fault nor run for ever, provided that the ops in its regions cannot.
    fn is_speculatable(&self, module: &Module, op: Op) -> bool;
}

impl Interface for dyn Speculation {}

/// Whether `op` and every op in it can neither fault nor run for ever, wherever its operands are in scope.
pub fn is_speculatable(module: &Module, op: Op) -> bool {
    module.walk(op).all(|inner| is_speculatable_alone(module, inner))
}

/// Whether `op` may run anywhere that its operands are in scope, or not at all: it has no effect and cannot fault.
pub fn is_pure(module: &Module, op: Op) -> bool {
    is_effect_free(module, op) && is_speculatable(module, op)
}

/// [`is_speculatable`], without looking at the ops in the regions of `op`.
pub fn is_speculatable_alone(module: &Module, op: Op) -> bool {
    // A region of several blocks may hold a cycle.
    if module.regions(op).iter().any(|&region| module.blocks(region).len() > 1) {
        return false;
    }
    if module.has_traits(op, Traits::SPECULATABLE) {
        return true;
    }
    let constant = |position| arith::constant_integer(module, module.operand(op, position));
    let operand_shape = || module.shape(module.ty(module.operand(op, 0)));
    match module.kind(op) {
        arith::DIVUI | arith::REMUI | arith::CEILDIVUI => constant(1).is_some_and(|divisor| divisor != 0),
        arith::DIVSI | arith::REMSI | arith::CEILDIVSI | arith::FLOORDIVSI => {
            constant(1).is_some_and(|divisor| divisor != 0 && divisor != -1)
        }
        math::IPOWI => constant(0).is_some_and(|base| base != 0) || constant(1).is_some_and(|power| power >= 0),
        memref::DIM | tensor::DIM => {
            operand_shape().zip(constant(1)).is_some_and(|(shape, dim)| (0..shape.len() as i64).contains(&dim))
        }
        memref::CAST | tensor::CAST => only_forgets(module, op),
        memref::SUBVIEW | tensor::EXTRACT_SLICE => slice_fits(module, op, module.operand(op, 0)),
        tensor::INSERT_SLICE | tensor::PARALLEL_INSERT_SLICE => {
            operand_shape().is_some_and(|shape| !shape.contains(&DYNAMIC))
                && slice_fits(module, op, module.operand(op, 1))
        }
        tensor::EMPTY => module.operands(op).is_empty(),
        tensor::SPLAT => module.operands(op).len() == 1,
        tensor::EXPAND_SHAPE | memref::EXPAND_SHAPE | memref::COLLAPSE_SHAPE => {
            let is_plain = |value| module.as_memref(module.ty(value)).is_none_or(is_contiguous);
            is_plain(module.operand(op, 0))
                && module.shape(module.ty(module.result(op))).is_some_and(|shape| !shape.contains(&DYNAMIC))
        }
        tensor::EXTRACT | tensor::INSERT => is_in_bounds(module, op),
        vector::TRANSFER_READ | vector::TRANSFER_WRITE => {
            // The buffer behind a memref may have been freed.
            Access::of(module, op).is_some_and(|access| module.is_tensor(module.ty(access.base)))
                && is_in_bounds(module, op)
        }
        affine::APPLY | affine::MIN | affine::MAX => {
            affine::map_operands(module, op).is_some_and(|(map, _)| map.results().iter().all(divides_safely))
        }
        affine::IF => affine::condition(module, op)
            .is_some_and(|set| set.constraints().iter().all(|constraint| divides_safely(constraint.expr()))),
        affine::DELINEARIZE_INDEX => module.operands(op).len() == 1,
        affine::FOR | affine::PARALLEL => {
            let maps = module.properties(op).filter_map(|(_, attr)| module.as_affine_map(attr));
            maps.flat_map(|map| map.results()).all(divides_safely) && surely_ends(module, op)
        }
        scf::FOR | scf::PARALLEL | scf::FORALL => surely_ends(module, op),
        scf::IF | scf::INDEX_SWITCH | scf::EXECUTE_REGION | scf::REDUCE | scf::IN_PARALLEL | vector::MASK => true,
        _ => module.interface::<dyn Speculation>(op).is_some_and(|it| it.is_speculatable(module, op)),
    }
}

/// Whether every element that the load, store, extract, insert or transfer `op` must find inside its memref or tensor
/// is proven to be there. A transfer needs that only along the dimensions where it neither pads nor skips lanes.
pub fn is_in_bounds(module: &Module, op: Op) -> bool {
    let Some(access) = Access::of(module, op).filter(|access| access.lane_offsets.is_none()) else { return false };
    let indices = access.indices(module, op);
    let moved = access.stored.unwrap_or_else(|| module.result(op));
    let is_whole_element = module.ty(moved) == module.element_type(module.ty(access.base));
    let lanes = module.shape(module.ty(moved)).filter(|_| !is_whole_element).unwrap_or(&[]);
    let mut extents = vec![Some(1); indices.len()];
    if let Some(transfer) = vector::Transfer::new(module, op) {
        let along = transfer.permutation_map(module).results().iter().zip(transfer.in_bounds(module)).zip(lanes);
        for ((expr, promised), &count) in along {
            if let AffineExpr::Dim(dim) = *expr {
                // Only the far end of a dimension is padded, so the first index still must not be negative.
                extents[dim as usize] = promised.then_some(count);
            }
        }
    } else {
        extents.iter_mut().rev().zip(lanes.iter().rev()).for_each(|(extent, &count)| *extent = Some(count));
    }
    indices.iter().zip(extents).enumerate().all(|(dim, (&index, extent))| match extent {
        Some(extent) => fits(module, index.into(), extent, access.base, dim),
        None => range(module, index.into()).is_some_and(|(least, _)| least >= 0),
    })
}

/// The least value of an index, and a bound that it stays below.
fn range(module: &Module, index: Mixed) -> Option<(i64, Mixed)> {
    if let Some(constant) = index.as_constant(module) {
        return Some((constant, constant.checked_add(1)?.into()));
    }
    let Definition::Argument(block, 0) = module.definition(index.as_value()?) else { return None };
    let looped = scf::For::new(module, module.block_owner(block)?).filter(|looped| !looped.is_unsigned(module))?;
    let [lower, upper, _] = looped.bounds(module);
    Some((arith::constant_integer(module, lower)?, upper.into()))
}

/// Whether `extent` indices from `first` on lie inside dimension `dim` of `base`.
fn fits(module: &Module, first: Mixed, extent: i64, base: Value, dim: usize) -> bool {
    let Some(&size) = module.shape(module.ty(base)).and_then(|shape| shape.get(dim)) else { return false };
    let is_within = |first| Interval::of(module, first).is_within(Interval::new(0, size.saturating_sub(extent)));
    if size != DYNAMIC && first.as_value().is_some_and(is_within) {
        return true;
    }
    let Some((0.., end)) = range(module, first) else { return false };
    if let Some(end) = end.as_constant(module) {
        return size != DYNAMIC && i128::from(end) - 1 + i128::from(extent) <= i128::from(size);
    }
    let measures_dim = |op| {
        matches!(module.kind(op), memref::DIM | tensor::DIM)
            && module.operand(op, 0) == base
            && arith::constant_integer(module, module.operand(op, 1)) == Some(dim as i64)
    };
    extent == 1 && end.as_value().and_then(|end| module.defining_op(end)).is_some_and(measures_dim)
}

fn slice_fits(module: &Module, op: Op, base: Value) -> bool {
    let Some(slice) = Slice::of(module, op) else { return false };
    (0..slice.offsets.len()).all(|dim| {
        let (Some(size @ 1..), Some(stride @ 1..)) =
            (slice.sizes[dim].as_constant(module), slice.strides[dim].as_constant(module))
        else {
            return false;
        };
        let extent = (size - 1).checked_mul(stride).and_then(|last| last.checked_add(1));
        extent.is_some_and(|extent| fits(module, slice.offsets[dim], extent, base, dim))
    })
}

/// Whether a cast claims nothing that the type of its source does not already say.
fn only_forgets(module: &Module, op: Op) -> bool {
    let (from, to) = (module.ty(module.operand(op, 0)), module.ty(module.result(op)));
    let Some(to_shape) = module.shape(to) else { return true };
    let forgets = |from: &[i64], to: &[i64]| from.iter().zip(to).all(|(from, to)| from == to || *to == DYNAMIC);
    let layout_forgets = match module.as_memref(from).zip(module.as_memref(to)) {
        Some((from, to)) if from.layout != to.layout => {
            !is_contiguous(to)
                && from.strided().zip(to.strided()).is_some_and(|(from, to)| {
                    forgets(&from.strides, &to.strides) && forgets(&[from.offset], &[to.offset])
                })
        }
        _ => true,
    };
    layout_forgets && module.shape(from).is_some_and(|from_shape| forgets(from_shape, to_shape))
}

fn is_contiguous(memref: &MemRefType) -> bool {
    memref.layout == Layout::Identity
}

fn divides_safely(expr: &AffineExpr) -> bool {
    !expr.any(&|part| match part {
        AffineExpr::Binary(AffineOp::Mod | AffineOp::FloorDiv | AffineOp::CeilDiv, sides) => {
            sides[1].as_constant().is_none_or(|divisor| divisor <= 0)
        }
        _ => false,
    })
}

/// A step other than 1 may be negative, or carry the induction variable past the largest integer.
fn surely_ends(module: &Module, op: Op) -> bool {
    let Some(looped) = Loop::new(module, op) else { return false };
    let steps: Option<Vec<i64>> =
        looped.steps(module).and_then(|steps| steps.iter().map(|step| step.as_constant(module)).collect());
    steps.is_some_and(|steps| steps.iter().all(|&step| step == 1) || looped.trip_count(module).is_some())
}
