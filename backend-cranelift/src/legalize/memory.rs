//! Masked and indexed accesses, one lane at a time. A clear lane goes to scratch memory, so nothing branches.

use super::Legalizer;
use crate::lir::{Address, Binary, Block, Cast, Inst, IntCond, Lane, Op, Type, Value};

/// A range check or two lie between the load of indices and their use.
const MAX_BLOCKS_SINCE_LOAD: usize = 8;

impl Legalizer<'_> {
    pub(super) fn expand_masked_access(&mut self, inst: Inst) -> Value {
        let [base, index, data, mask] = inst.args;
        let ty = self.ty(data);
        let at = Address { base, index, scale: inst.op.scale().unwrap_or(1), offset: inst.imm };
        let size = i64::from(ty.lane().bytes());
        let (bits, is_unmasked) = (self.mask_to_bits(mask), self.is_all_ones(mask));
        let is_indexed = matches!(inst.op, Op::Gather { .. } | Op::Scatter { .. });
        let is_packed = matches!(inst.op, Op::ExpandLoad { .. } | Op::CompressStore { .. });
        let mut next = if is_indexed { base } else { self.address_value(at) };
        // Stores may overwrite the indices in memory, so only a gather reads them again.
        let origin = if matches!(inst.op, Op::Gather { .. }) { self.unchanged_origin(index) } else { None };
        let mut word = Value::NONE;
        let mut lane_address = |this: &mut Self, lane: u32| {
            let own = if is_indexed {
                Address { index: this.index_of_lane(index, origin, lane, &mut word), ..at }
            } else {
                Address::new(next).offset(if is_packed { 0 } else { i64::from(lane) * size })
            };
            if is_unmasked {
                return own;
            }
            let bit = this.binary_imm(Binary::And, bits, 1 << lane);
            let is_set = this.icmp_imm(IntCond::Ne, bit, 0);
            if is_packed {
                let count = this.cast(Cast::ZeroExtend, Type::I64, is_set);
                next = this.address_value(Address::indexed(next, count, size as u8));
            }
            let (own, scratch) = (this.address_value(own), this.scratch());
            Address::new(this.select(is_set, own, scratch))
        };
        if inst.op.writes_memory() {
            for lane in 0..ty.lanes() {
                let (address, scalar) = (lane_address(self, lane), self.extract(data, lane));
                self.store(scalar, address);
            }
            return Value::NONE;
        }
        let loaded = self.vector_of(ty, |this, lane| {
            let address = lane_address(this, lane);
            this.load(ty.element(), address)
        });
        self.select(mask, loaded, data)
    }

    /// Indices leave their vector, or the memory that it came from, 64 bits at a time. `word` keeps the latest.
    fn index_of_lane(&mut self, indices: Value, origin: Option<Address>, lane: u32, word: &mut Value) -> Value {
        let ty = self.ty(indices);
        if self[indices].op.is_constant() {
            let index = self.extract(indices, lane);
            return self.resize_signed(Type::I64, index);
        }
        let (position, is_high) = (lane * ty.lane().bytes() / 8, !(lane * ty.lane().bytes()).is_multiple_of(8));
        if is_high {
            return self.binary_imm(Binary::SShr, *word, 32);
        }
        *word = match origin {
            Some(at) => self.load(Type::I64, at.offset(8 * i64::from(position))),
            None => {
                let words = self.cast(Cast::Bitcast, Type::new(Lane::I64, ty.bits() / 64), indices);
                self.extract(words, position)
            }
        };
        let low = self.cast(Cast::Truncate, ty.element(), *word);
        self.resize_signed(Type::I64, low)
    }

    /// Where a vector was loaded from, if it is plain that nothing has been written since.
    pub(super) fn unchanged_origin(&self, vector: Value) -> Option<Address> {
        let (inst, cfg) = (self[vector], self.sink.cfg);
        let scale = match inst.op {
            Op::Half => {
                return Some(self.unchanged_origin(inst.args[0])?.offset(inst.imm * i64::from(inst.ty.bytes())));
            }
            Op::Load { scale } => scale,
            _ => return None,
        };
        let earlier = |&block: &Block| <[Block; 1]>::try_from(cfg.predecessors(block)).ok().map(|[only]| only);
        let mut unwritten = std::iter::successors(Some(self.current_block()), earlier)
            .take(MAX_BLOCKS_SINCE_LOAD)
            .take_while(|block| self.sink.last_writes[block.index()] < Some(vector));
        let at = Address { base: inst.args[0], index: inst.args[1], scale, offset: inst.imm };
        unwritten.any(|block| block == self.sink.homes[vector.index()]).then_some(at)
    }

    fn scratch(&mut self) -> Value {
        let scratch = self.sink.scratch.unwrap_or_else(|| self.stack_slot(8));
        *self.sink.scratch.insert(scratch)
    }
}
