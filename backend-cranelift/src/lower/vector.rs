//! The vector ops that make, rearrange and reduce values.

use std::ops::Range;

use hashbrown::HashMap;
use smallvec::SmallVec;
use tightloop_ir::dialect::{Access, Mixed, arith, vector};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{self as ir, CombiningKind, FastMath, Strided};

use super::arith::Task;
use super::pieces::pieces;
use super::types::{lane_of, stored_lane_of};
use super::{Lowerer, Numbers, Outcome, Parts};
use crate::checks::Linear;
use crate::lir::{Address, Binary, Cast, IntCond, Type, Unary, Value};

impl<'m> Lowerer<'m> {
    pub(super) fn vector_op(&mut self, op: ir::Op) -> Outcome {
        let (module, operands) = (self.module, self.module.operands(op));
        let parts = match module.kind(op) {
            vector::TRANSFER_READ | vector::TRANSFER_WRITE | vector::MASK => return Err(self.unsupported(op)),
            _ if let Some(access) = Access::of(module, op) => return self.vector_access(op, &access),
            vector::TO_ELEMENTS => {
                let source = Parts::from_slice(self.parts(operands[0]));
                for (lane, &result) in module.results(op).iter().enumerate() {
                    let scalar = self.lane(&source, lane);
                    self.define(result, &[scalar]);
                }
                return Ok(());
            }
            vector::SHAPE_CAST => Parts::from_slice(self.parts(operands[0])),
            vector::FROM_ELEMENTS => self.join_elements(operands, self.numbers(module.result(op))),
            vector::STEP => self.constant_lanes(self.numbers(module.result(op)), |lane| lane as u64),
            vector::CREATE_MASK | vector::CONSTANT_MASK => self.mask(op),
            vector::REDUCTION => smallvec::smallvec![self.reduction(op)],
            vector::BITCAST => self.bitcast(operands[0], self.numbers(module.result(op))),
            vector::EXTRACT | vector::INSERT => self.extract_or_insert(op),
            _ => self.rearrange(op).ok_or_else(|| self.unsupported(op))?,
        };
        self.give(op, &parts);
        Ok(())
    }

    /// Empty for a scalar.
    fn shape_of(&self, value: ir::Value) -> &'m [i64] {
        self.module.shape(self.module.ty(value)).unwrap_or_default()
    }

    /// An element that was taken from a vector is picked from that vector, so that whole rows stay in their registers.
    fn join_elements(&mut self, elements: &[ir::Value], numbers: Numbers) -> Parts {
        let (mut sources, mut positions, mut picks) = (Vec::new(), HashMap::new(), Vec::new());
        for &element in elements {
            // An outlined loop may have captured the element and not its vector.
            let origin = lane_origin(self.module, element).filter(|(source, _)| self.definitions.contains_key(source));
            let (source, lane) = origin.unwrap_or((element, 0));
            let position = *positions.entry(source).or_insert_with(|| {
                sources.push(Parts::from_slice(self.parts(source)));
                sources.len() - 1
            });
            picks.push((position, lane));
        }
        let sources: Vec<&[Value]> = sources.iter().map(|parts| &parts[..]).collect();
        self.permute(numbers, &sources, |lane| picks[lane])
    }

    /// The ops whose every lane is a fixed lane of an operand.
    fn rearrange(&mut self, op: ir::Op) -> Option<Parts> {
        let (kind, operands, result) =
            (self.module.kind(op), self.module.operands(op), *self.module.results(op).first()?);
        let (numbers, shape, first) = (self.numbers(result), self.shape_of(result), self.shape_of(*operands.first()?));
        if kind == vector::BROADCAST && self.numbers(operands[0]).lanes == 1 {
            let scalar = self.scalar(operands[0]);
            return Some(self.part_types(&[numbers]).into_iter().map(|ty| self.b.splat(ty, scalar)).collect());
        }
        let sources: Vec<Parts> = operands.iter().map(|&operand| Parts::from_slice(self.parts(operand))).collect();
        let sources: Vec<&[Value]> = sources.iter().map(|parts| &parts[..]).collect();
        let strides = Strided::row_major(first).strides;
        let (start, steps): (i64, Vec<i64>) = match kind {
            vector::SHUFFLE => {
                let (picks, row) = (vector::shuffle_picks(self.module, op), numbers.lanes / *shape.first()? as usize);
                let split = self.numbers(operands[0]).lanes;
                // A negative pick is poison.
                let lane_of_both = |lane: usize| picks[lane / row].max(0) as usize * row + lane % row;
                let pick = |lane: usize| lane.checked_sub(split).map_or((0, lane), |lane| (1, lane));
                return Some(self.permute(numbers, &sources, |lane| pick(lane_of_both(lane))));
            }
            vector::INSERT_STRIDED_SLICE => {
                let strides = Strided::row_major(shape).strides;
                let start = dot(&vector::slice_offsets(self.module, op), &strides);
                let mut picks: Vec<_> = (0..numbers.lanes).map(|lane| (1, lane)).collect();
                for lane in 0..self.numbers(operands[0]).lanes {
                    picks[place(lane, first, start, &strides[shape.len() - first.len()..])] = (0, lane);
                }
                return Some(self.permute(numbers, &sources, |lane| picks[lane]));
            }
            vector::BROADCAST => {
                let stretched = first.iter().zip(&strides).map(|(&size, &stride)| if size == 1 { 0 } else { stride });
                (0, std::iter::repeat_n(0, shape.len() - first.len()).chain(stretched).collect())
            }
            vector::TRANSPOSE => {
                (0, vector::permutation(self.module, op).iter().map(|&k| strides[k as usize]).collect())
            }
            vector::EXTRACT_STRIDED_SLICE => (dot(&vector::slice_offsets(self.module, op), &strides), strides),
            _ => return None,
        };
        Some(self.permute(numbers, &sources, |lane| (0, place(lane, shape, start, &steps))))
    }

    /// A position that is out of bounds gives poison, which here is the last one that is not.
    fn extract_or_insert(&mut self, op: ir::Op) -> Parts {
        let (module, is_insert) = (self.module, self.module.kind(op) == vector::INSERT);
        let (whole, result) = (module.operand(op, is_insert.into()), self.numbers(module.result(op)));
        let (shape, mut parts) = (self.shape_of(whole), Parts::from_slice(self.parts(whole)));
        let inserted = is_insert.then(|| Parts::from_slice(self.parts(module.operand(op, 0))));
        let (mut start, mut moving) = (0, None);
        for ((at, &size), stride) in
            vector::position(module, op).into_iter().zip(shape).zip(Strided::row_major(shape).strides)
        {
            match (at.as_constant(module), at) {
                (None, Mixed::Value(at)) => {
                    let at = self.b.binary_imm(Binary::UMin, self.scalar(at), size - 1);
                    let lanes = self.b.binary_imm(Binary::Mul, at, stride);
                    moving = Some(moving.map_or(lanes, |others| self.b.add(others, lanes)));
                }
                (at, _) => start += (at.unwrap_or(0) as usize).min(size as usize - 1) * stride as usize,
            }
        }
        if let Some(moving) = moving {
            let (spare, bytes) = (self.scratch(self.numbers(whole).bytes()), result.format.bytes());
            self.store_numbers(&parts, spare.into());
            let at = Address::indexed(spare, moving, bytes as u8).offset((start * bytes) as i64);
            inserted.iter().for_each(|inserted| self.store_numbers(inserted, at));
            return self.load_numbers(result, if is_insert { spare.into() } else { at });
        }
        let Some(inserted) = inserted else { return self.permute(result, &[&parts], |lane| (0, start + lane)) };
        let replaced = start..start + self.numbers(module.operand(op, 0)).lanes;
        if replaced.len() == 1 {
            let (piece, at) = self.locate(&parts, start);
            parts[piece] = self.b.insert(parts[piece], at, inserted[0]);
            return parts;
        }
        self.permute(
            result,
            &[&parts, &inserted],
            |lane| if replaced.contains(&lane) { (1, lane - start) } else { (0, lane) },
        )
    }

    fn mask(&mut self, op: ir::Op) -> Parts {
        let (module, result) = (self.module, self.module.result(op));
        let (numbers, shape) = (self.numbers(result), self.shape_of(result));
        let shape = if shape.is_empty() { &[1] } else { shape };
        let strides = Strided::row_major(shape).strides;
        let index = |lane: usize, dimension: usize| lane as i64 / strides[dimension] % shape[dimension];
        if module.kind(op) == vector::CONSTANT_MASK {
            let ends = vector::mask_sizes(self.module, op);
            return self
                .constant_lanes(numbers, |lane| ends.iter().enumerate().all(|(k, &end)| index(lane, k) < end).into());
        }
        let ends: Parts = module.operands(op).iter().map(|&end| self.scalar(end)).collect();
        let all = pieces(numbers.lanes, self.piece_lanes(Format::Int(1)));
        let piece = |(start, lanes): (usize, u32)| {
            if let [count] = ends[..] {
                let count = if start == 0 { count } else { self.b.binary_imm(Binary::SMax, count, 0) };
                let count = self.b.binary_imm(Binary::Sub, count, start as i64);
                return self.first_lanes(lanes, count);
            }
            // The lanes below each end, as bits.
            let bits = ends.iter().enumerate().fold(self.int(-1), |bits, (dimension, &end)| {
                let mut by_index = std::collections::BTreeMap::<i64, u64>::new();
                (0..lanes).for_each(|k| *by_index.entry(index(start + k as usize, dimension)).or_default() |= 1 << k);
                by_index.into_iter().fold(bits, |bits, (index, lanes)| {
                    let is_below = self.b.icmp_imm(IntCond::Sgt, end, index);
                    let cleared = self.b.binary_imm(Binary::And, bits, !lanes as i64);
                    self.b.select(is_below, bits, cleared)
                })
            });
            self.b.mask_from_bits(lanes, bits)
        };
        all.map(piece).collect()
    }

    /// With mask registers, a count that is known to be small takes only a shift. That of a loop's remainder is.
    fn first_lanes(&mut self, lanes: u32, count: Value) -> Value {
        let (facts, b) = (&mut self.checks.facts, &mut self.b);
        let (exact, zero) = (facts.exact(b, count), Linear::default());
        let is_small = |most: Linear| facts.is_at_most(b, &zero, &exact) && facts.is_at_most(b, &exact, &most);
        if self.settings.cpu.vector_bits() < 512 || !Linear::constant(63).is_some_and(is_small) {
            return b.first_lanes(lanes, count);
        }
        let ones = b.int(Type::I64, -1);
        let beyond = b.binary(Binary::Shl, ones, count);
        let bits = b.unary(Unary::Not, beyond);
        b.mask_from_bits(lanes, bits)
    }

    fn reduction(&mut self, op: ir::Op) -> Value {
        let (module, operands) = (self.module, self.module.operands(op));
        let (Numbers { format, lanes }, combining) = (self.numbers(operands[0]), CombiningKind::of(module, op));
        let task = Task { kind: combining.op_kind(format.is_float()), from: format, to: format, op: Some(op) };

        let parts = match format {
            Format::Int(1) => Parts::from_slice(self.parts(operands[0])),
            _ => self.regrouped(operands[0], self.computing_lanes(format)),
        };
        let mut scalars: Parts = operands[1..].iter().map(|&start| self.scalar(start)).collect();
        if matches!(task.kind, arith::ADDF | arith::MULF) && !arith::fastmath(module, op).contains(FastMath::REASSOC) {
            // Each lane is taken out when its turn comes, so that they are not all live at once.
            let first = scalars.first().copied().unwrap_or_else(|| self.lane(&parts, 0));
            return (1 - scalars.len()..lanes).fold(first, |so_far, lane| {
                let next = self.lane(&parts, lane);
                self.apply_binary(task, so_far, next)
            });
        }
        let types: SmallVec<[Type; 8]> = parts.iter().map(|&piece| self.b.ty(piece)).collect();
        let mut rest = &parts[..];
        for alike in types.chunk_by(|a, b| a == b).filter_map(|types| rest.split_off(..types.len())) {
            let piece = self.combine_as_tree(task, alike);
            scalars.push(self.reduce_piece(task, piece));
        }
        scalars[1..].iter().fold(scalars[0], |so_far, &next| self.apply_binary(task, so_far, next))
    }

    fn combine_as_tree(&mut self, task: Task, pieces: &[Value]) -> Value {
        if let [piece] = *pieces {
            return piece;
        }
        let (low, high) = pieces.split_at(pieces.len() / 2);
        let [low, high] = [low, high].map(|half| self.combine_as_tree(task, half));
        self.apply_binary(task, low, high)
    }

    fn reduce_piece(&mut self, task: Task, mut piece: Value) -> Value {
        match task.kind {
            arith::ORI if task.from == Format::Int(1) => self.b.any(piece),
            arith::ANDI if task.from == Format::Int(1) => self.b.all(piece),
            _ => {
                while self.b.ty(piece).is_vector() {
                    let [low, high] = self.b.halves(piece);
                    piece = self.apply_binary(task, low, high);
                }
                piece
            }
        }
    }

    fn bitcast(&mut self, source: ir::Value, to: Numbers) -> Parts {
        let from = self.numbers(source);
        let (parts, [old, new]) =
            (self.regrouped(source, self.piece_lanes(from.format)), [from, to].map(|it| it.format.width()));
        let is_whole = |numbers: Numbers| numbers.format.width() == 8 * numbers.format.bytes() as u32;
        if is_whole(from) && is_whole(to) {
            // The pieces of both are full registers and then the binary digits of the same number of bits.
            let cast =
                |piece| self.b.cast(Cast::Bitcast, Type::new(lane_of(to.format), self.b.ty(piece).bits() / new), piece);
            return parts.into_iter().map(cast).collect();
        }
        let all = pieces(to.lanes, self.piece_lanes(to.format));
        let piece = |(start, lanes): (usize, u32)| match to.format {
            Format::Int(1) => {
                let bits = self.bits_of(&parts, old, start..start + lanes as usize);
                self.b.mask_from_bits(lanes, bits)
            }
            _ => self.assemble(Type::new(lane_of(to.format), lanes), |this, lane| {
                let (low, ty) = ((start + lane as usize) * new as usize, Type::scalar(stored_lane_of(to.format)));
                let bits = this.bits_of(&parts, old, low..low + new as usize);
                let bits = this.b.cast(Cast::Truncate, ty.as_int(), bits);
                let bits = this.wrap(to.format, bits);
                this.b.cast(Cast::Bitcast, ty, bits)
            }),
        };
        all.map(piece).collect()
    }

    /// An `i64` that starts with these bits of a vector whose lanes have `width` bits. A mask gives a piece at a time.
    fn bits_of(&mut self, parts: &[Value], width: u32, range: Range<usize>) -> Value {
        let (mut bits, mut lane) = (self.int(0), range.start / width as usize);
        while lane * (width as usize) < range.end {
            let (piece, at) = self.locate(parts, lane);
            let (word, first, lanes) = if width == 1 {
                (self.b.mask_to_bits(parts[piece]), lane - at as usize, self.b.ty(parts[piece]).lanes() as usize)
            } else {
                let scalar = self.b.extract(parts[piece], at);
                let scalar = self.b.cast(Cast::Bitcast, self.b.ty(scalar).as_int(), scalar);
                (self.b.cast(Cast::ZeroExtend, Type::I64, scalar), lane, 1)
            };
            let shift = (first * width as usize) as i64 - range.start as i64;
            let placed = self.b.binary_imm(if shift < 0 { Binary::UShr } else { Binary::Shl }, word, shift.abs());
            (bits, lane) = (self.b.or(bits, placed), first + lanes);
        }
        bits
    }
}

/// The vector that `element` was taken from, and its lane there.
fn lane_origin(module: &ir::Module, element: ir::Value) -> Option<(ir::Value, usize)> {
    let ir::Definition::Result(op, position) = module.definition(element) else { return None };
    let source = *module.operands(op).first()?;
    match module.kind(op) {
        vector::TO_ELEMENTS => Some((source, position)),
        vector::EXTRACT => {
            let mut indices = vector::position(module, op).into_iter().zip(module.shape(module.ty(source))?);
            let lane = indices.try_fold(0, |lane, (index, &size)| {
                Some(lane * size + index.as_constant(module).filter(|index| (0..size).contains(index))?)
            });
            Some((source, lane? as usize))
        }
        _ => None,
    }
}

fn dot(a: &[i64], b: &[i64]) -> i64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Where the lane of a vector of this shape is, if its first is at `start` and each dimension takes these steps.
fn place(mut lane: usize, shape: &[i64], start: i64, steps: &[i64]) -> usize {
    shape.iter().zip(steps).rev().fold(start, |sum, (&size, &step)| {
        let index = lane % size as usize;
        lane /= size as usize;
        sum + index as i64 * step
    }) as usize
}
