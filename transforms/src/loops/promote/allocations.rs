//! Local buffers that are only ever loaded and stored at constant indices become one value for each element.
//! Front ends for C keep their scalar variables in such buffers. Other small buffers, if each iteration of a loop
//! allocates and frees them, are allocated once for the whole loop.

use hashbrown::HashMap;
use tightloop_ir::dialect::{LoopHints, arith, memref, scf};
use tightloop_ir::{Block, InsertionPoint, Layout, MemRefType, Module, Op, Rewriter, Type};

use super::rename::{Variables, can_thread};
use crate::analysis::location::address;

/// More values than this would not stay in registers.
const MOST_ELEMENTS: i64 = 16;

/// A buffer that leaves a loop lives longer, and exists even if the loop does not run, so it must be small.
const MOST_REUSED_ELEMENTS: i64 = 1 << 13;

struct Buffer {
    element: Type,
    length: usize,
    /// Each load or store, with the position of its element.
    accesses: Vec<(Op, usize)>,
    /// The allocation, its casts and its deallocations, each before its users.
    scaffolding: Vec<Op>,
}

pub(super) fn promote(rewriter: &mut Rewriter<'_>, allocations: &[Op]) {
    let (mut blocks, mut buffers) = (Vec::new(), HashMap::<Block, Vec<Buffer>>::new());
    for &op in allocations {
        if let Some((block, buffer)) = rewriter.parent_block(op).and_then(|at| Some((at, inspect(rewriter, op, at)?))) {
            let of_block = buffers.entry(block).or_default();
            blocks.extend(of_block.is_empty().then_some(block));
            of_block.push(buffer);
        } else {
            reuse_across_iterations(rewriter, op);
        }
    }
    for block in blocks {
        let (mut variables, mut values) = (Variables::default(), Vec::new());
        for buffer in &buffers[&block] {
            for &(access, position) in &buffer.accesses {
                variables.add(rewriter, block, access, values.len() + position, false);
            }
            rewriter.before(buffer.scaffolding[0]);
            // Fresh memory reads as zero in compiled code.
            let zero = arith::splat(rewriter, buffer.element, 0);
            values.resize(values.len() + buffer.length, zero);
        }
        variables.rename_block(rewriter, block, &mut values);
        buffers[&block].iter().flat_map(|buffer| buffer.scaffolding.iter().rev()).for_each(|&op| rewriter.erase(op));
    }
}

fn reuse_across_iterations(rewriter: &mut Rewriter<'_>, allocation: Op) {
    let mut users = rewriter.uses(rewriter.result(allocation)).map(|used| used.op);
    let is_matching = |&op: &Op| {
        rewriter.kind(op) == memref::DEALLOC && rewriter.parent_block(op) == rewriter.parent_block(allocation)
    };
    let free = users.find(is_matching);
    drop(users);
    let Some(free) = free.filter(|_| small_type(rewriter, allocation, MOST_REUSED_ELEMENTS).is_some()) else { return };
    while let Some(looped) = rewriter.parent_op(allocation)
        && rewriter.kind(looped) == scf::FOR
        && !LoopHints::of(rewriter, looped).is_parallel
    {
        rewriter.move_op(allocation, InsertionPoint::Before(looped));
        rewriter.after(looped);
        rewriter.move_op(free, rewriter.point());
    }
}

/// The type and length of a plain buffer of at most `limit` scalars.
fn small_type(module: &Module, allocation: Op, limit: i64) -> Option<(&MemRefType, usize)> {
    let ty = module.as_memref(module.ty(module.result(allocation))).filter(|ty| ty.layout == Layout::Identity)?;
    module.width(ty.element).filter(|&width| width <= 64)?;
    let grow = |length: i64, &size: &i64| length.checked_mul(size).filter(|length| (1..=limit).contains(length));
    Some((ty, ty.shape.iter().try_fold(1, grow)? as usize))
}

fn inspect(module: &Module, allocation: Op, block: Block) -> Option<Buffer> {
    let (ty, length) = small_type(module, allocation, MOST_ELEMENTS)?;
    let mut buffer = Buffer { element: ty.element, length, accesses: Vec::new(), scaffolding: vec![allocation] };
    let mut views = vec![module.result(allocation)];
    while let Some(view) = views.pop() {
        for used in module.uses(view) {
            match (module.kind(used.op), used.index) {
                (memref::LOAD, 0) | (memref::STORE, 1) if can_thread(module, used.op, block) => {
                    let mut indices = address(module, used.op)[1..].iter().zip(&ty.shape);
                    let position = indices.try_fold(0, |position, (&index, &size)| {
                        let index = arith::constant_integer(module, index).filter(|index| (0..size).contains(index))?;
                        Some(position * size + index)
                    });
                    buffer.accesses.push((used.op, position? as usize));
                }
                (memref::CAST, _) if module.shape(module.ty(module.result(used.op))).is_some() => {
                    buffer.scaffolding.push(used.op);
                    views.push(module.result(used.op));
                }
                (memref::DEALLOC, _) => buffer.scaffolding.push(used.op),
                _ => return None,
            }
        }
    }
    Some(buffer)
}
