//! `--lower-vector`: leaves only one-dimensional vector accesses. Transfers, `vector.mask`, and loads, stores, gathers
//! and scatters of any other rank are rewritten. Accesses to tensors stay until those are bufferized.

mod tile;

use tightloop_ir::dialect::vector::{self, Transfer};
use tightloop_ir::dialect::{Access, memref};
use tightloop_ir::{AffineExpr, Diagnostic, DiagnosticKind, NewOp, Op, Rewriter, Value};

use self::tile::{Axis, Tile};
use crate::rewrite::mask::unmask;
use crate::{Pass, PassContext};

/// An access may become an op for each lane, so a short text could otherwise ask for any amount of code.
const MOST_LANES: usize = 1 << 16;

/// Rewrites transfers, `vector.mask` and vector accesses of any rank as one-dimensional accesses.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct LowerVector;

impl Pass for LowerVector {
    fn name(&self) -> &str {
        "lower-vector"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        use vector::*;
        let is_wanted = |&op: &Op| {
            let kind = cx.kind(op);
            matches!(kind, MASK | TRANSFER_READ | TRANSFER_WRITE | LOAD | STORE | MASKEDLOAD | MASKEDSTORE)
                || matches!(kind, GATHER | SCATTER | EXPANDLOAD | COMPRESSSTORE)
        };
        for op in cx.walk(cx.root()).filter(is_wanted).collect::<Vec<_>>() {
            if cx.kind(op) == MASK {
                // The op inside comes next in the list.
                unmask(cx, op)?;
            } else if let Some(access) = Access::of(cx, op).filter(|access| cx.is_memref(cx.ty(access.base))) {
                lower(cx, op, &access)?;
            }
        }
        Ok(())
    }
}

fn lower(rewriter: &mut Rewriter<'_>, op: Op, access: &Access) -> Result<(), Diagnostic> {
    let ty = rewriter.ty(access.stored.unwrap_or_else(|| rewriter.result(op)));
    let is_one_element = ty == rewriter.element_type(rewriter.ty(access.base));
    let Some(lanes) = rewriter.as_vector(ty) else { return Ok(()) };
    let transfer = Transfer::new(rewriter, op);
    if lanes.shape.len() == 1 && transfer.is_none() && !is_one_element {
        return Ok(());
    }
    if !lanes.scalable.is_empty() {
        return Err(rewriter.unsupported(op, "moves a scalable vector, which cannot be run"));
    }
    if lanes.lanes() > MOST_LANES {
        let message = format!("expected an access of at most {MOST_LANES} lanes, found {}", lanes.lanes());
        return Err(rewriter.diagnostic(DiagnosticKind::Limit, rewriter.location(op), message));
    }
    let element = rewriter.element_type(rewriter.ty(access.base));
    if rewriter.element_type(element) != lanes.element || !lanes.shape.ends_with(rewriter.shape(element).unwrap_or(&[]))
    {
        return Err(rewriter.unsupported(op, "reinterprets the elements of its memref, which cannot be run"));
    }
    let shape = lanes.shape.clone();
    let is_one_row = shape.split_last().is_some_and(|(_, outer)| outer.iter().all(|&size| size == 1));
    rewriter.before(op);
    let result = match transfer {
        Some(transfer) => lower_transfer(rewriter, transfer, access, &shape),
        None if is_one_element => lower_whole_element(rewriter, op, access),
        None if access.lane_offsets.is_some() || is_one_row => flatten(rewriter, op),
        None => {
            let rank = access.index_range.len();
            let Some(first) = rank.checked_sub(shape.len()) else {
                return Err(rewriter.unsupported(op, "moves a vector of a higher rank than its memref"));
            };
            let axes = shape.iter().zip(first..).map(|(&count, dim)| Axis { dim, count, is_padded: false });
            Tile::new(rewriter, op, access, axes.collect()).transfer(rewriter, access.stored)
        }
    };
    rewriter.replace(op, result.as_slice());
    Ok(())
}

/// Moves the lanes as they lie in memory, and transposes and broadcasts them apart from that.
fn lower_transfer(rewriter: &mut Rewriter<'_>, transfer: Transfer, access: &Access, shape: &[i64]) -> Option<Value> {
    let dims = transfer.permutation_map(rewriter).results().iter().zip(transfer.in_bounds(rewriter));
    let (mut axes, mut broadcasts) = (Vec::new(), Vec::new());
    for (position, (expr, in_bounds)) in dims.enumerate() {
        match *expr {
            AffineExpr::Dim(dim) => {
                axes.push((position, Axis { dim: dim as usize, count: shape[position], is_padded: !in_bounds }))
            }
            _ => broadcasts.push(position),
        }
    }
    axes.sort_by_key(|(_, axis)| axis.dim);
    // The vector's dimensions as the tile has them, after the broadcast ones and before those of a memref's element.
    let of_element = axes.len() + broadcasts.len()..shape.len();
    let order: Vec<usize> = broadcasts.into_iter().chain(axes.iter().map(|axis| axis.0)).chain(of_element).collect();
    let tile = Tile::new(rewriter, transfer.op(), access, axes.into_iter().map(|axis| axis.1).collect());
    if let Some(stored) = access.stored {
        let stored = transpose(rewriter, stored, &order);
        return tile.transfer(rewriter, Some(stored));
    }
    let mut read = tile.transfer(rewriter, None)?;
    let wide: Vec<i64> = order.iter().map(|&position| shape[position]).collect();
    if rewriter.shape(rewriter.ty(read)) != Some(&wide) {
        read = vector::broadcast(rewriter, read, &wide);
    }
    let mut inverse = vec![0; order.len()];
    order.iter().enumerate().for_each(|(from, &to)| inverse[to] = from);
    Some(transpose(rewriter, read, &inverse))
}

/// A load or store of a memref whose elements are vectors of that very type.
fn lower_whole_element(rewriter: &mut Rewriter<'_>, op: Op, access: &Access) -> Option<Value> {
    let indices = access.indices(rewriter, op).to_vec();
    let Some(stored) = access.stored else { return Some(memref::load(rewriter, access.base, &indices)) };
    memref::store(rewriter, stored, access.base, &indices);
    None
}

/// The same op on vectors of one dimension.
fn flatten(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Value> {
    let mut operands = rewriter.operands(op).to_vec();
    for operand in &mut operands {
        if let Some(lanes) = rewriter.as_vector(rewriter.ty(*operand)).map(|ty| ty.lanes()) {
            *operand = reshape(rewriter, *operand, &[lanes as i64]);
        }
    }
    let Some(&result) = rewriter.results(op).first() else {
        rewriter.create_like(op, &operands, &[]);
        return None;
    };
    let ty = rewriter.as_vector(rewriter.ty(result))?.clone();
    let flat = rewriter.vector_type(&[ty.lanes() as i64], ty.element);
    let read = rewriter.create_like(op, &operands, &[flat]);
    let read = rewriter.result(read);
    Some(reshape(rewriter, read, &ty.shape))
}

fn reshape(rewriter: &mut Rewriter<'_>, value: Value, shape: &[i64]) -> Value {
    let element = rewriter.element_type(rewriter.ty(value));
    let ty = rewriter.vector_type(shape, element);
    rewriter.create_value(NewOp::new(vector::SHAPE_CAST).operands(&[value]), ty)
}

/// The vector whose dimension `k` is dimension `order[k]` of `value`.
fn transpose(rewriter: &mut Rewriter<'_>, value: Value, order: &[usize]) -> Value {
    let Some(ty) = rewriter.as_vector(rewriter.ty(value)).filter(|_| !order.is_sorted()) else { return value };
    let (shape, element) = (order.iter().map(|&dim| ty.shape[dim]).collect::<Vec<_>>(), ty.element);
    let ty = rewriter.vector_type(&shape, element);
    let permutation = rewriter.i64_array_attr(&order.iter().map(|&dim| dim as i64).collect::<Vec<_>>());
    rewriter.create_value(NewOp::new(vector::TRANSPOSE).operands(&[value]).property("permutation", permutation), ty)
}
