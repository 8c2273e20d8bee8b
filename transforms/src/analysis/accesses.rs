//! The loads and stores of a piece of code, by buffer, with their subscripts as affine forms.

use hashbrown::HashMap;
use smallvec::SmallVec;
use tightloop_interfaces::internal::AffineForm;
use tightloop_ir::dialect::{Access, memref, vector};
use tightloop_ir::{Module, Op, Value};

use super::alias::without_casts;

/// The elements that one op reads or writes.
#[derive(Clone)]
pub(crate) struct MemoryAccess {
    pub(crate) op: Op,
    /// The buffer, without casts.
    pub(crate) base: Value,
    pub(crate) writes: bool,
    /// Grows with the op's place in the text.
    pub(crate) position: usize,
    /// One for each dimension; `None` where the index could be any.
    pub(crate) subscripts: SmallVec<[Option<Subscript>; 2]>,
}

/// A run of indices in one dimension.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Subscript {
    pub(crate) first: AffineForm,
    pub(crate) lanes: i64,
}

impl MemoryAccess {
    pub(crate) fn of(module: &Module, op: Op, position: usize) -> Option<Self> {
        let access = Access::of(module, op)?;
        let scalar = |&index| Some(Subscript { first: AffineForm::of(module, index), lanes: 1 });
        let mut subscripts: SmallVec<[_; 2]> = access.indices(module, op).iter().map(scalar).collect();
        if !matches!(module.kind(op), memref::LOAD | memref::STORE) {
            let lanes = module.shape(module.ty(access.stored.unwrap_or_else(|| module.result(op)))).unwrap_or(&[]);
            let stays_in_row = vector::is_in_row(module, op) || subscripts.len() == 1;
            match (subscripts.last_mut(), lanes) {
                (Some(last), &[lanes]) if stays_in_row => {
                    let run = last.take().filter(|_| access.lane_offsets.is_none());
                    *last = run.map(|run| Subscript { lanes, ..run });
                }
                _ => subscripts.fill(None),
            }
        }
        let (base, writes) = (without_casts(module, access.base), access.stored.is_some());
        Some(Self { op, base, writes, position, subscripts })
    }
}

/// All accesses through one view.
pub(crate) struct Buffer {
    pub(crate) base: Value,
    pub(crate) accesses: Vec<MemoryAccess>,
}

impl Buffer {
    /// The buffers that the ops in `root` access, in the order of their first accesses.
    pub(crate) fn all_in(module: &Module, root: Op) -> Vec<Self> {
        let (mut buffers, mut positions) = (Vec::new(), HashMap::new());
        for access in module.walk(root).enumerate().filter_map(|(position, op)| MemoryAccess::of(module, op, position))
        {
            let at = *positions.entry(access.base).or_insert_with(|| {
                buffers.push(Self { base: access.base, accesses: Vec::new() });
                buffers.len() - 1
            });
            buffers[at].accesses.push(access);
        }
        buffers
    }

    pub(crate) fn writes(&self) -> impl Iterator<Item = &MemoryAccess> {
        self.accesses.iter().filter(|access| access.writes)
    }

    pub(crate) fn is_written(&self) -> bool {
        self.writes().next().is_some()
    }
}
