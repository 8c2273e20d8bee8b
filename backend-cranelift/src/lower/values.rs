//! The parts of values, and how they travel: along edges of the control flow, through frames and through memory.

use tightloop_ir::dialect::arith;
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{self as ir, AttrKind};

use super::pieces::pieces;
use super::types::{lane_of, stored_lane_of};
use super::{Field, Lowerer, MemrefRepr, Numbers, Outcome, Parts, Repr};
use crate::lir::{Address, Block, Type, Value};
use crate::runtime::{MAX_SIZE, Record};

impl<'m> Lowerer<'m> {
    pub(super) fn repr(&self, value: ir::Value) -> &'m Repr {
        self.survey.repr(self.module.ty(value))
    }

    /// Panics unless the verifier has made sure that the value is a scalar or a vector.
    pub(super) fn numbers(&self, value: ir::Value) -> Numbers {
        if let Repr::Numbers(numbers) = self.repr(value) { *numbers } else { unreachable!("a scalar or a vector") }
    }

    pub(super) fn parts(&self, value: ir::Value) -> &[Value] {
        let [start, end] = self.definitions[&value];
        &self.pool[start as usize..end as usize]
    }

    /// The one part of a scalar.
    pub(super) fn scalar(&self, value: ir::Value) -> Value {
        self.parts(value)[0]
    }

    pub(super) fn define(&mut self, value: ir::Value, parts: &[Value]) {
        self.definitions.insert(value, [self.pool.len() as u32, (self.pool.len() + parts.len()) as u32]);
        self.pool.extend_from_slice(parts);
    }

    /// Defines the first result of `op`.
    pub(super) fn give(&mut self, op: ir::Op, parts: &[Value]) {
        self.define(self.module.result(op), parts);
    }

    pub(super) fn alias(&mut self, values: &[ir::Value], originals: &[ir::Value]) {
        for (&value, original) in values.iter().zip(originals) {
            self.definitions.insert(value, self.definitions[original]);
        }
    }

    pub(super) fn constant(&mut self, op: ir::Op) -> Outcome {
        let (module, result) = (self.module, self.module.result(op));
        let parts = match (arith::constant_attr(module, result).map(|attr| module.attr_kind(attr)), self.repr(result)) {
            (Some(AttrKind::Scalar(_, bits)), &Repr::Numbers(numbers)) => self.constant_lanes(numbers, |_| *bits),
            (Some(AttrKind::Dense(_, bits)), &Repr::Numbers(numbers)) if !bits.is_empty() => {
                self.constant_lanes(numbers, |lane| bits[lane % bits.len()])
            }
            _ => return Err(module.unsupported(op, "has a value of an unsupported kind")),
        };
        self.give(op, &parts);
        Ok(())
    }

    /// Poison is zero. That makes a memref empty, and a function one that faults when it is called.
    pub(super) fn poison(&mut self, op: ir::Op) -> Outcome {
        let result = self.module.result(op);
        if let Repr::Memref(MemrefRepr { fields, .. }) = self.repr(result) {
            let mut sizes = fields.iter().skip(Record::size(0)).step_by(2);
            if !sizes.any(|size| matches!(size, Field::Dynamic | Field::Constant(0))) {
                return Err(self.module.unsupported(op, "is unsupported for a memref without a dynamic size"));
            }
        }
        self.receive(result, |this, ty| this.b.bits(ty, 0));
        Ok(())
    }

    /// A block whose parameters define `values`.
    pub(super) fn block_defining(&mut self, values: &[ir::Value]) -> Block {
        let (current, block) = (self.b.current_block(), self.b.new_block(&[]));
        self.b.switch_to(block);
        values.iter().for_each(|&value| self.receive(value, |this, ty| this.b.add_param(block, ty)));
        self.b.switch_to(current);
        block
    }

    /// The arguments of an edge to a block that defines values of the same types.
    pub(super) fn edge_args(&mut self, values: &[ir::Value]) -> Parts {
        let mut args = Parts::new();
        for &value in values {
            match self.repr(value) {
                Repr::Numbers(_) => args.extend(self.regrouped(value, self.piece_lanes(self.numbers(value).format))),
                Repr::Memref(MemrefRepr { fields, .. }) if !fields.is_empty() => {
                    let words = self.parts(value).iter().zip(fields);
                    args.extend(words.filter(|(_, field)| **field == Field::Dynamic).map(|(&word, _)| word));
                }
                _ => args.extend_from_slice(self.parts(value)),
            }
        }
        args
    }

    /// Defines a value from the parts that its type does not imply, which `next` gives one by one.
    pub(super) fn receive(&mut self, value: ir::Value, mut next: impl FnMut(&mut Self, Type) -> Value) {
        let parts: Parts = match self.repr(value) {
            Repr::Memref(memref) => self.record(memref, |this, _| next(this, Type::I64)),
            repr => self.part_types(members(repr)).into_iter().map(|ty| next(self, ty)).collect(),
        };
        self.define(value, &parts);
    }

    pub(super) fn part_types(&self, members: &[Numbers]) -> smallvec::SmallVec<[Type; 8]> {
        let types = members.iter().flat_map(|&Numbers { format, lanes }| {
            pieces(lanes, self.piece_lanes(format)).map(move |(_, lanes)| Type::new(lane_of(format), lanes))
        });
        types.collect()
    }

    /// A record, given the words of one that is known to be valid and of this type.
    fn record(&mut self, memref: &MemrefRepr, mut word: impl FnMut(&mut Self, usize) -> Value) -> Parts {
        let mut words = Parts::new();
        for position in 0..self.survey.record_words(memref) {
            words.push(match memref.fields.get(position).unwrap_or(&Field::Dynamic) {
                Field::Constant(constant) => self.int(*constant),
                Field::RowMajor => Value::NONE,
                Field::Dynamic => word(self, position),
            });
            let is_size = position >= Record::size(0) && position % 2 == Record::size(0) % 2;
            if is_size && !memref.fields.is_empty() {
                self.checks.facts.assume(words[position], 0, MAX_SIZE);
            }
        }
        self.derive_strides(memref, &mut words);
        words
    }

    /// Sets the strides that the type leaves to be row-major.
    pub(super) fn derive_strides(&mut self, memref: &MemrefRepr, words: &mut [Value]) {
        for (stride, _) in memref.fields.iter().enumerate().rev().filter(|(_, field)| **field == Field::RowMajor) {
            words[stride] = self.product(words[stride + 1], words[stride + 2]);
        }
    }

    /// `a * b`, which is one of them if the other is 1.
    pub(super) fn product(&mut self, a: Value, b: Value) -> Value {
        match (self.b.constant(a), self.b.constant(b)) {
            (Some(1), _) | (_, Some(0)) => b,
            (_, Some(1)) | (Some(0), _) => a,
            (Some(a), Some(b)) => self.int(a.wrapping_mul(b) as i64),
            _ => self.b.mul(a, b),
        }
    }

    /// Defines `values` from consecutive places in a frame.
    pub(super) fn load_from_frame(&mut self, values: &[ir::Value], mut at: Address) {
        for &value in values {
            let parts = match self.repr(value) {
                Repr::Memref(memref) => {
                    self.record(memref, |this, position| this.b.load(Type::I64, at.offset(8 * position as i64)))
                }
                repr => {
                    let places = members(repr).iter().zip(word_offsets(repr));
                    places.flat_map(|(&member, offset)| self.load_numbers(member, at.offset(offset))).collect()
                }
            };
            self.define(value, &parts);
            at = at.offset(self.frame_bytes([self.module.ty(value)]));
        }
    }

    /// Stores `values` at consecutive places in a frame.
    pub(super) fn store_in_frame(&mut self, values: &[ir::Value], mut at: Address) {
        for &value in values {
            let parts = Parts::from_slice(self.parts(value));
            match self.repr(value) {
                Repr::Memref(_) => self.store_words(&parts, at),
                repr @ Repr::Aggregate(members) => {
                    for (parts, offset) in self.split_members(members, &parts).iter().zip(word_offsets(repr)) {
                        self.store_numbers(parts, at.offset(offset));
                    }
                }
                _ => self.store_numbers(&parts, at),
            }
            at = at.offset(self.frame_bytes([self.module.ty(value)]));
        }
    }

    pub(super) fn frame_bytes(&self, types: impl IntoIterator<Item = ir::Type>) -> i64 {
        types.into_iter().map(|ty| 8 * self.survey.frame_words(ty) as i64).sum()
    }

    /// The parts of each member of an aggregate.
    pub(super) fn split_members<'p>(&self, members: &[Numbers], mut parts: &'p [Value]) -> Vec<&'p [Value]> {
        let counts = members.iter().map(|member| pieces(member.lanes, self.piece_lanes(member.format)).count());
        counts.filter_map(|count| parts.split_off(..count)).collect()
    }

    pub(super) fn store_words(&mut self, words: &[Value], at: Address) {
        words.iter().zip(0..).for_each(|(&word, position)| self.b.store(word, at.offset(8 * position)));
    }

    pub(super) fn load_numbers(&mut self, Numbers { format, lanes }: Numbers, at: Address) -> Parts {
        let all = pieces(lanes, self.piece_lanes(format));
        let load = |(start, lanes)| {
            let piece =
                self.b.load(Type::new(stored_lane_of(format), lanes), at.offset((start * format.bytes()) as i64));
            self.loaded(format, piece)
        };
        all.map(load).collect()
    }

    pub(super) fn store_numbers(&mut self, parts: &[Value], mut at: Address) {
        for &piece in parts {
            let piece = self.unmask(piece);
            self.b.store(piece, at);
            at = at.offset(self.b.ty(piece).bytes().into());
        }
    }

    /// What was read from memory, where the spare bits of a number may be anything.
    pub(super) fn loaded(&mut self, format: Format, piece: Value) -> Value {
        let piece = self.wrap(format, piece);
        self.remask(format, piece)
    }
}

/// The scalars and vectors of anything but a memref.
fn members(repr: &Repr) -> &[Numbers] {
    match repr {
        Repr::Numbers(numbers) => std::slice::from_ref(numbers),
        Repr::Aggregate(members) => members,
        _ => &[Numbers::ADDRESS],
    }
}

/// Where each member starts in a frame.
fn word_offsets(repr: &Repr) -> impl Iterator<Item = i64> {
    members(repr)
        .iter()
        .scan(0, |end, member| Some(std::mem::replace(end, *end + member.bytes().next_multiple_of(8) as i64)))
}
