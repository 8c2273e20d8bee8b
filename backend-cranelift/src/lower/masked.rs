//! Accesses under a mask. Only the lanes that are set have to be in bounds, and only they touch memory.

use tightloop_ir as ir;
use tightloop_ir::dialect::{Access, arith, vector};
use tightloop_ir::internal::scalar::Format;

use super::access::Row;
use super::pieces::pieces;
use super::{Lowerer, Parts};
use crate::checks::{Linear, Span, UnbrokenLoop};
use crate::lir::{Address, Binary, Builder, Cast, IntCond, Type, Unary, Value};

/// How deep to look into the conjunctions of a mask.
const MAX_CONJUNCTIONS: u32 = 3;

impl Lowerer<'_> {
    /// A masked load or store, an expanding load or a compressing store.
    pub(super) fn masked_access(&mut self, op: ir::Op, access: &Access, mask: ir::Value, row: &Row) {
        let is_packed = matches!(self.module.kind(op), vector::EXPANDLOAD | vector::COMPRESSSTORE);
        let data = access.stored.or(access.fallback).expect("a masked load has a fallback");
        let format = self.numbers(data).format;
        let masks = self.regrouped(mask, self.piece_lanes(format));
        if is_packed {
            let count = masks.iter().fold(self.int(0), |sum, &mask| {
                let count = self.count_lanes(mask);
                self.b.add(sum, count)
            });
            self.check_prefix(row, count, self.numbers(mask).lanes);
        } else {
            self.check_mask(row, mask, &masks);
        }
        let (mut at, mut loaded) = (row.address, Parts::new());
        for (piece, &mask) in self.regrouped(data, self.piece_lanes(format)).into_iter().zip(&masks) {
            let piece = self.unmask(piece);
            let read = match (access.stored.is_some(), is_packed) {
                (is_store, _) if !self.b.ty(piece).is_vector() => self.access_if(mask, at, piece, is_store),
                (false, false) => Some(self.b.masked_load(at, mask, piece)),
                (false, true) => Some(self.b.expand_load(at, mask, piece)),
                (true, _) => {
                    (if is_packed { Builder::compress_store } else { Builder::masked_store })(
                        &mut self.b,
                        piece,
                        at,
                        mask,
                    );
                    None
                }
            };
            loaded.extend(read.map(|read| self.loaded(format, read)));
            at = match is_packed {
                true => Address::indexed(self.address_value(at), self.count_lanes(mask), format.bytes() as u8),
                false => at.offset(self.b.ty(piece).bytes().into()),
            };
        }
        if access.stored.is_none() {
            self.give(op, &loaded);
        }
    }

    fn count_lanes(&mut self, mask: Value) -> Value {
        let bits = self.b.mask_to_bits(mask);
        self.b.unary(Unary::Popcnt, bits)
    }

    /// Stores a scalar, or loads one with `data` as the fallback. If the condition is false, the stack stands in.
    fn access_if(&mut self, condition: Value, at: Address, data: Value, is_store: bool) -> Option<Value> {
        let (address, spare) = (self.address_value(at), self.scratch(8));
        let address = self.b.select(condition, address, spare);
        self.b.store(data, if is_store { address } else { spare });
        (!is_store).then(|| self.b.load(self.b.ty(data), address))
    }

    fn check_mask(&mut self, row: &Row, mask: ir::Value, masks: &[Value]) {
        let lanes = self.numbers(mask).lanes;
        if let Some(count) = self.prefix_length(mask, 0) {
            return self.check_prefix(row, count, lanes);
        }
        let bound = self.prefix_length(mask, MAX_CONJUNCTIONS);
        let cover = |this: &mut Self, index| match bound {
            Some(count) => this.tail_span(index, count, lanes),
            None => Some(this.span(index, lanes)),
        };
        let Some([index, size]) = self.unproven(row, cover) else { return };
        // Only a vector that is partly outside needs a look at its mask.
        let b = &mut self.b;
        let last = b.binary_imm(Binary::Add, index, lanes as i64 - 1);
        let outermost = b.binary(Binary::UMax, index, last);
        let (is_inside, edge, next) = (b.icmp(IntCond::Ult, outermost, size), b.new_block(&[]), b.new_block(&[]));
        b.set_cold(edge);
        b.branch(is_inside, (next, &[]), (edge, &[]));
        b.switch_to(edge);
        for ((start, lanes), &mask) in pieces(lanes, b.ty(masks[0]).lanes()).zip(masks) {
            let first = b.binary_imm(Binary::Add, index, start as i64);
            let (before, within) = (b.unary(Unary::Neg, first), b.sub(size, first));
            let [before, within] = [before, within].map(|count| b.first_lanes(lanes, count));
            let valid = b.binary(Binary::AndNot, before, within);
            let invalid = b.binary(Binary::AndNot, valid, mask);
            let failed = b.any(invalid);
            self.checks.out_of_bounds_if(b, failed, |b| {
                let lane = first_set_lane(b, invalid);
                [b.add(first, lane), size]
            });
        }
        b.jump(next, &[]);
        b.switch_to(next);
    }

    /// Indices that hold all those of an access of `lanes` from `index` on. The tail of a loop stays within its range.
    pub(super) fn masked_span(&mut self, index: Value, mask: Option<ir::Value>, lanes: usize) -> Span {
        let count = mask.and_then(|mask| self.prefix_length(mask, MAX_CONJUNCTIONS));
        count.and_then(|count| self.tail_span(index, count, lanes)).unwrap_or_else(|| self.span(index, lanes))
    }

    /// Whether a lane of the mask is set; `None` if one always is.
    pub(super) fn has_lanes(&mut self, mask: ir::Value) -> Option<Value> {
        if let Some(count) = self.prefix_length(mask, 0) {
            let exact = self.checks.facts.linear(&self.b, count);
            let is_rest =
                |looped: &UnbrokenLoop| looped.upper.minus(&Linear::atom(looped.counter)).as_ref() == Some(&exact);
            let is_positive = exact.as_constant() > Some(0) || self.checks.enclosing_loop().is_some_and(is_rest);
            return (!is_positive).then(|| self.b.icmp_imm(IntCond::Sgt, count, 0));
        }
        Parts::from_slice(self.parts(mask)).into_iter().fold(None, |others, piece| {
            let any = self.b.any(piece);
            Some(others.map_or(any, |others| self.b.or(others, any)))
        })
    }

    /// A count such that only the lanes below it can be set. With a `depth` of zero, all those are set.
    fn prefix_length(&mut self, mask: ir::Value, depth: u32) -> Option<Value> {
        let (module, op) = (self.module, self.module.defining_op(mask)?);
        match (module.kind(op), module.operands(op)) {
            // An outlined loop may have captured the mask and not its count.
            (vector::CREATE_MASK, &[count]) => self.definitions.contains_key(&count).then(|| self.scalar(count)),
            (arith::CONSTANT, _) if arith::constant_bits(module, mask) == Some(1) => {
                Some(self.int(self.numbers(mask).lanes as i64))
            }
            (arith::ANDI, sides) if depth > 0 => sides.iter().find_map(|&side| self.prefix_length(side, depth - 1)),
            _ => None,
        }
    }

    /// Checks the first `count` of `lanes` lanes. The count may be any number.
    fn check_prefix(&mut self, row: &Row, count: Value, lanes: usize) {
        let cover =
            |this: &mut Self, index| this.tail_span(index, count, lanes).or_else(|| Some(this.span(index, lanes)));
        let Some([index, size]) = self.unproven(row, cover) else { return };
        let (span, guard) = match (self.tail_span(index, count, lanes), self.b.signed_constant(count)) {
            (Some(span), _) => (span, None),
            (_, Some(..=0)) => return,
            (_, Some(count)) => (self.span(index, lanes.min(count as usize)), None),
            _ => {
                let length = self.b.binary_imm(Binary::SMin, count, lanes as i64);
                let end = self.b.add(index, length);
                let [start, end] = [index, end].map(|index| self.checks.facts.linear(&self.b, index));
                (Span { start, end, reach: lanes as i128 }, Some(self.b.icmp_imm(IntCond::Sgt, count, 0)))
            }
        };
        self.checks.demand(&mut self.b, span, size, guard);
    }

    /// All that the enclosing loop accesses, if the index moves with its counter and `count` is what is left of it.
    fn tail_span(&mut self, index: Value, count: Value, lanes: usize) -> Option<Span> {
        let [index, count] = [index, count].map(|value| self.checks.facts.linear(&self.b, value));
        let looped = self.checks.enclosing_loop()?.clone();
        let (counter, step) = (looped.counter, looped.step.filter(|&step| step <= lanes as i64)?);
        let is_invariant = |atom| atom == counter || self.checks.facts.age(&self.b, atom) <= looped.preheader.age;
        if index.factor(counter) != 1
            || count != looped.upper.minus(&Linear::atom(counter))?
            || !index.atoms().all(is_invariant)
        {
            return None;
        }
        let (start, end) = (index.substitute(counter, &looped.first)?, index.substitute(counter, &looped.upper)?);
        Span::between(start, end, looped.reach + i128::from(step))
    }

    pub(super) fn gather_or_scatter(&mut self, op: ir::Op, access: &Access, offsets: ir::Value, row: &Row) {
        let data = access.stored.or(access.fallback).expect("a gather has a fallback");
        let (mask, format) = (access.mask.expect("a gather has a mask"), self.numbers(data).format);
        let unproven = self.check_constant_offsets(row, offsets, mask);
        // 32 bits do for the offsets, unless something has to be added to them or they have to be scaled.
        let starts_at_zero = unproven.is_none_or(|[index, _]| self.b.constant(index) == Some(0));
        let offset_format = self.numbers(offsets).format;
        let is_narrow = offset_format.width() <= 32 && starts_at_zero && self.b.constant(row.stride) == Some(1);
        let held = Format::Int(if is_narrow { 32 } else { 64 });
        let most = self.piece_lanes(held).min(self.piece_lanes(format));
        let (masks, mut offsets) = (self.regrouped(mask, most), self.regrouped(offsets, most));
        for piece in &mut offsets {
            let bytes = self.unmask(*piece);
            let signed = self.signed(offset_format, bytes);
            *piece = self.resize(Cast::SignExtend, held, signed);
        }
        if let Some([index, size]) = unproven {
            self.check_offsets(&offsets, &masks, index, size);
        }
        let (base, mut loaded) = (self.address_value(row.address), Parts::new());
        for ((piece, mut offsets), mask) in self.regrouped(data, most).into_iter().zip(offsets).zip(masks) {
            let piece = self.unmask(piece);
            if self.b.constant(row.stride) != Some(1) {
                let stride = self.b.splat(self.b.ty(offsets), row.stride);
                offsets = self.b.mul(offsets, stride);
            }
            let mut at = Address::indexed(base, offsets, format.bytes() as u8);
            let read = if !self.b.ty(piece).is_vector() {
                at.index = self.b.cast(Cast::SignExtend, Type::I64, offsets);
                self.access_if(mask, at, piece, access.stored.is_some())
            } else if access.stored.is_some() {
                self.b.scatter(piece, at, mask);
                None
            } else {
                Some(self.b.gather(at, mask, piece))
            };
            loaded.extend(read.map(|read| self.loaded(format, read)));
        }
        if access.stored.is_none() {
            self.give(op, &loaded);
        }
    }

    /// Checks constant offsets as one span, if that settles it. Else gives the index and size to check each lane with.
    fn check_constant_offsets(&mut self, row: &Row, offsets: ir::Value, mask: ir::Value) -> Option<[Value; 2]> {
        let (module, format) = (self.module, self.numbers(offsets).format);
        let lanes = match arith::constant_attr(module, offsets).map(|attr| module.attr_kind(attr)) {
            Some(ir::AttrKind::Dense(_, lanes)) => &lanes[..],
            _ => &[],
        };
        let lanes = lanes.iter().map(|&bits| format.signed(bits));
        let ends = lanes.clone().min().zip(lanes.max());
        let cover = |this: &mut Self, index| {
            let (low, high) = ends?;
            Span::new(this.checks.facts.linear(&this.b, index).offset(low)?, high.checked_sub(low)?.checked_add(1)?)
        };
        let [index, size] = self.unproven(row, cover)?;
        let Some(span) = cover(self, index).filter(|_| arith::constant_bits(module, mask) == Some(1)) else {
            return Some([index, size]);
        };
        self.checks.demand(&mut self.b, span, size, None);
        None
    }

    /// Checks that `index + offset` is below `size` in each lane that is set. With 32-bit offsets, `index` is zero.
    fn check_offsets(&mut self, offsets: &[Value], masks: &[Value], index: Value, size: Value) {
        let (spare, b) = (self.scratch(64), &mut self.b);
        let pieces: Vec<_> =
            offsets.iter().zip(masks).map(|(&offsets, &mask)| (b.ty(offsets), offsets, mask)).collect();
        for alike in pieces.chunk_by(|a, b| a.0 == b.0) {
            let ty = alike[0].0;
            // As unsigned numbers, negative offsets are above this limit too.
            let limit = if ty.element() == Type::I32 { b.binary_imm(Binary::UMin, size, 1 << 31) } else { size };
            let [start, limit] = [index, limit].map(|scalar| {
                let scalar = b.cast(Cast::Truncate, ty.element(), scalar);
                b.splat(ty, scalar)
            });
            // Each lane of `highest` is the highest index that any piece uses there, if `used` says that one does.
            let (mut highest, mut used) = (b.add(alike[0].1, start), alike[0].2);
            for &(_, offsets, mask) in &alike[1..] {
                let indices = b.add(offsets, start);
                let (earlier, own) = (b.select(used, highest, indices), b.select(mask, indices, highest));
                (highest, used) = (b.binary(Binary::UMax, earlier, own), b.or(used, mask));
            }
            let is_outside = b.icmp(IntCond::Uge, highest, limit);
            let invalid = b.and(is_outside, used);
            let failed = b.any(invalid);
            self.checks.out_of_bounds_if(b, failed, |b| {
                b.store(highest, spare);
                let lane = first_set_lane(b, invalid);
                [b.load(ty.element(), Address::indexed(spare, lane, ty.element().bytes() as u8)), size]
            });
        }
    }
}

fn first_set_lane(b: &mut Builder, mask: Value) -> Value {
    let bits = b.mask_to_bits(mask);
    b.unary(Unary::Ctz, bits)
}
