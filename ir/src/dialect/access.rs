//! One view of the ops that read or write a memref or tensor at a list of indices.

use std::ops::Range;

use super::{VERIFIED, memref, tensor, vector};
use crate::{Module, Op, Value};

/// The operands of a load, store, extract, insert or transfer, by their role. The `affine` ops have a map in place of
/// indices; see [`affine::map_operands`](super::affine::map_operands).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// The memref or tensor.
    pub base: Value,
    /// The position of `base` among the operands. The indices follow it.
    pub base_position: usize,
    /// The positions of the indices among the operands.
    pub index_range: Range<usize>,
    /// What a write stores; `None` for a read.
    pub stored: Option<Value>,
    /// The offset of each lane of a gather or scatter.
    pub lane_offsets: Option<Value>,
    /// The lanes that take part.
    pub mask: Option<Value>,
    /// What a read gives for the other lanes: the pass-through vector, or the padding scalar of a transfer.
    pub fallback: Option<Value>,
}

impl Access {
    /// The access that `op` makes, if it is one of these ops and has operands enough.
    pub fn of(module: &Module, op: Op) -> Option<Self> {
        let (kind, operands) = (module.kind(op), module.operands(op));
        let masked = |group| module.segment(op, group).len();
        // How many operands stand before the base, and after the indices.
        let (base_position, trailing) = match kind {
            memref::LOAD | tensor::EXTRACT | vector::LOAD => (0, 0),
            memref::STORE | memref::ATOMIC_RMW | tensor::INSERT | vector::STORE => (1, 0),
            vector::MASKEDLOAD | vector::EXPANDLOAD | vector::MASKEDSTORE | vector::COMPRESSSTORE => (0, 2),
            vector::GATHER | vector::SCATTER => (0, 3),
            vector::TRANSFER_READ => (0, 1 + masked(3)),
            vector::TRANSFER_WRITE => (1, masked(3)),
            _ => return None,
        };
        let end = operands.len().checked_sub(trailing).filter(|&end| end > base_position)?;
        let (mut stored, mut lane_offsets, mut mask, mut fallback) = (None, None, None, None);
        let roles: &mut [&mut Option<Value>] = match kind {
            vector::MASKEDLOAD | vector::EXPANDLOAD => &mut [&mut mask, &mut fallback],
            vector::MASKEDSTORE | vector::COMPRESSSTORE => &mut [&mut mask, &mut stored],
            vector::GATHER => &mut [&mut lane_offsets, &mut mask, &mut fallback],
            vector::SCATTER => &mut [&mut lane_offsets, &mut mask, &mut stored],
            vector::TRANSFER_READ => &mut [&mut fallback, &mut mask],
            _ => &mut [&mut mask],
        };
        for (role, &operand) in roles.iter_mut().zip(&operands[end..]) {
            **role = Some(operand);
        }
        let stored = stored.or(operands[..base_position].first().copied());
        let (base, index_range) = (operands[base_position], base_position + 1..end);
        Some(Self { base, base_position, index_range, stored, lane_offsets, mask, fallback })
    }

    /// The indices, given the op that this access is of.
    pub fn indices<'m>(&self, module: &'m Module, op: Op) -> &'m [Value] {
        &module.operands(op)[self.index_range.clone()]
    }
}

impl vector::Transfer {
    /// The operands by role.
    pub fn access(self, module: &Module) -> Access {
        Access::of(module, self.op()).expect(VERIFIED)
    }
}
