//! Vectors as lists of registers.
//!
//! The parts of a vector are its *pieces*: as many as fit of one number of lanes, then ever smaller ones for the rest.
//! So 23 lanes may be 8 + 8 + 4 + 2 + 1, and no lane is padding. Whoever needs another size regroups them.

use smallvec::SmallVec;
use tightloop_ir as ir;
use tightloop_ir::internal::scalar::Format;

use super::types::lane_of;
use super::{Lowerer, Numbers, Parts};
use crate::lir::{Binary, IntCond, Lane, Type, Value};

/// The first lane and the number of lanes of each piece, given the most that one may have.
pub(super) fn pieces(lanes: usize, most: u32) -> impl Iterator<Item = (usize, u32)> + use<> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let size = 1 << (lanes - start).min(most as usize).checked_ilog2()?;
        start += size as usize;
        Some((start - size as usize, size))
    })
}

/// A lane of one of the vectors that [`Lowerer::permute`] is given.
pub(super) type Pick = (usize, usize);

impl Lowerer<'_> {
    /// The lanes that fill a register.
    pub(super) fn piece_lanes(&self, format: Format) -> u32 {
        match format {
            Format::Int(1) => self.mask_lanes,
            _ => self.settings.cpu.vector_bits() / (8 * format.bytes() as u32),
        }
    }

    /// The lanes that fill a register while they are computed with.
    pub(super) fn computing_lanes(&self, format: Format) -> u32 {
        self.piece_lanes(if matches!(format, Format::F16 | Format::BF16) { Format::F32 } else { format })
    }

    /// The pieces of a vector, with at most `most` lanes each.
    pub(super) fn regrouped(&mut self, vector: ir::Value, most: u32) -> Parts {
        let parts = Parts::from_slice(self.parts(vector));
        self.regroup(parts, self.numbers(vector), most)
    }

    pub(super) fn regroup(&mut self, parts: Parts, numbers: Numbers, most: u32) -> Parts {
        if pieces(numbers.lanes, most).next() == Some((0, self.b.ty(parts[0]).lanes())) {
            return parts;
        }
        let lane = lane_of(numbers.format);
        pieces(numbers.lanes, most).map(|(start, lanes)| self.slice(&parts, start, Type::new(lane, lanes))).collect()
    }

    pub(super) fn lane(&mut self, parts: &[Value], lane: usize) -> Value {
        let (piece, at) = self.locate(parts, lane);
        self.b.extract(parts[piece], at)
    }

    /// The position of the piece that holds a lane, and the lane's position in it.
    pub(super) fn locate(&self, parts: &[Value], lane: usize) -> (usize, u32) {
        let lanes = |piece: usize| self.b.ty(parts[piece]).lanes() as usize;
        let (mut piece, mut at) = (lane / lanes(0), lane % lanes(0));
        while at >= lanes(piece) {
            at -= lanes(piece);
            piece += 1;
        }
        (piece, at as u32)
    }

    /// The lanes from `start` on, as one piece.
    fn slice(&mut self, parts: &[Value], start: usize, ty: Type) -> Value {
        let (piece, mut at) = self.locate(parts, start);
        let (mut piece, wanted) = (parts[piece], ty.lanes());
        let mut lanes = self.b.ty(piece).lanes();
        if wanted > 1 && wanted <= lanes && at.is_multiple_of(wanted) {
            while lanes > wanted {
                lanes /= 2;
                piece = self.b.halves(piece)[(at / lanes) as usize];
                at %= lanes;
            }
            return piece;
        }
        if wanted > lanes && lanes > 1 && at == 0 {
            let half = ty.with_lanes(wanted / 2);
            let [low, high] = [0, wanted as usize / 2].map(|skipped| self.slice(parts, start + skipped, half));
            return self.b.concat(low, high);
        }
        self.assemble(ty, |this, lane| this.lane(parts, start + lane as usize))
    }

    /// Builds a piece from its lanes.
    pub(super) fn assemble(&mut self, ty: Type, mut lane: impl FnMut(&mut Self, u32) -> Value) -> Value {
        let first = lane(self, 0);
        let mut piece = self.b.splat(ty, first);
        for at in 1..ty.lanes() {
            let next = lane(self, at);
            if next != first {
                piece = self.b.insert(piece, at, next);
            }
        }
        piece
    }

    pub(super) fn constant_lanes(&mut self, Numbers { format, lanes }: Numbers, bits: impl Fn(usize) -> u64) -> Parts {
        let all = pieces(lanes, self.piece_lanes(format));
        let constant = |(start, lanes): (usize, u32)| {
            let bits: SmallVec<[u64; 16]> = (start..start + lanes as usize).map(&bits).collect();
            self.b.lane_bits(Type::new(lane_of(format), lanes), &bits)
        };
        all.map(constant).collect()
    }

    /// The vector whose every lane is the one that `pick` names.
    pub(super) fn permute(&mut self, result: Numbers, sources: &[&[Value]], pick: impl Fn(usize) -> Pick) -> Parts {
        let all = pieces(result.lanes, self.piece_lanes(result.format));
        let piece = |(start, lanes): (usize, u32)| {
            let picks: SmallVec<[Pick; 16]> = (start..start + lanes as usize).map(&pick).collect();
            self.pick_lanes(Type::new(lane_of(result.format), lanes), sources, &picks)
        };
        all.map(piece).collect()
    }

    fn pick_lanes(&mut self, ty: Type, sources: &[&[Value]], picks: &[Pick]) -> Value {
        let (source, start) = picks[0];
        let is_shuffle =
            !ty.is_mask() && ty.is_vector() && self.b.ty(sources[source][self.locate(sources[source], start).0]) == ty;
        if !is_shuffle && picks.iter().all(|&pick| pick == picks[0]) {
            let scalar = self.lane(sources[source], start);
            return self.b.splat(ty, scalar);
        }
        let is_run = picks.iter().zip(start..).all(|(&pick, lane)| pick == (source, lane));
        if is_run && start.is_multiple_of(picks.len()) {
            return self.slice(sources[source], start, ty);
        }
        let place = |&(source, lane): &Pick| {
            let (piece, at) = self.locate(sources[source], lane);
            (sources[source][piece], at)
        };
        let places: SmallVec<[(Value, u32); 16]> = picks.iter().map(place).collect();
        if ty.lanes() > 2 && places.iter().any(|&(piece, _)| self.b.ty(piece).lanes() < ty.lanes()) {
            let (low, high) = picks.split_at(picks.len() / 2);
            let [low, high] = [low, high].map(|half| self.pick_lanes(ty.with_lanes(ty.lanes() / 2), sources, half));
            return self.b.concat(low, high);
        }
        if ty.is_mask() || places.iter().any(|&(piece, _)| self.b.ty(piece) != ty) {
            return self.assemble(ty, |this, lane| this.b.extract(places[lane as usize].0, places[lane as usize].1));
        }
        let has_one_source = places.iter().all(|place| place.0 == places[0].0);
        if ty.bits() == 256 && ty.lane().bits() < 32 && self.settings.cpu.vector_bits() == 256 && !has_one_source {
            return self.pick_by_blocks(ty, &places);
        }
        // The first shuffle takes lanes from two pieces, and each further one from one more.
        let mut merged = places[0].0;
        let mut order: SmallVec<[u32; 16]> = places.iter().map(|place| place.1).collect();
        let mut seen: Parts = smallvec::smallvec![merged];
        for &(piece, _) in &places {
            if !seen.contains(&piece) {
                seen.push(piece);
                order
                    .iter_mut()
                    .zip(&places)
                    .filter(|(_, it)| it.0 == piece)
                    .for_each(|(at, it)| *at = ty.lanes() + it.1);
                merged = self.b.shuffle(merged, piece, &order);
                order = (0..ty.lanes()).collect();
            }
        }
        if seen.len() == 1 { self.b.shuffle(merged, merged, &order) } else { merged }
    }

    /// AVX2 moves narrow lanes only within blocks of 128 bits. So each block that the low half of the result needs is
    /// put beside one that the high half needs, and gives its lanes from there. The fields of a record share such pairs.
    fn pick_by_blocks(&mut self, ty: Type, places: &[(Value, u32)]) -> Value {
        let (lanes, in_block) = (ty.lanes(), ty.lanes() / 2);
        let block_of = |&(piece, at): &(Value, u32)| (piece, at / in_block);
        let [low, high] = [0, 1].map(|half| {
            let mut blocks: SmallVec<[_; 16]> =
                places[(half * in_block) as usize..][..in_block as usize].iter().map(block_of).collect();
            blocks.sort_unstable();
            blocks.dedup();
            blocks
        });
        let (zero, mut merged) = (self.b.bits(ty, 0), None);
        for pair in 0..low.len().max(high.len()) {
            let [first, second] = [(&low, &high, 0), (&high, &low, 1)]
                .map(|(own, other, half)| own.get(pair).copied().unwrap_or_else(|| (other[pair].0, half)));
            let starts = [first.1 * in_block, lanes + second.1 * in_block];
            let paired = match [first, second] == [(first.0, 0), (first.0, 1)] {
                true => first.0,
                false => self.b.shuffle(
                    first.0,
                    second.0,
                    &Vec::from_iter(starts.into_iter().flat_map(|it| it..it + in_block)),
                ),
            };
            let pick = |(place, lane): (&(Value, u32), u32)| match [&low, &high][(lane / in_block) as usize].get(pair) {
                Some(&block) if block == block_of(place) => lane / in_block * in_block + place.1 % in_block,
                _ => lanes + lane,
            };
            let picks = Vec::from_iter(places.iter().zip(0..).map(pick));
            let taken = if picks.iter().copied().eq(0..lanes) { paired } else { self.b.shuffle(paired, zero, &picks) };
            merged = Some(merged.map_or(taken, |others| self.b.or(others, taken)));
        }
        merged.expect("a vector has lanes")
    }

    /// A mask as bytes that are 0 or 1, like a scalar `i1`. Anything else stays as it is.
    pub(super) fn unmask(&mut self, piece: Value) -> Value {
        let ty = self.b.ty(piece);
        if !ty.is_mask() {
            return piece;
        }
        let [one, zero] = [1, 0].map(|bits| self.b.bits(ty.with_lane(Lane::I8), bits));
        self.b.select(piece, one, zero)
    }

    /// The inverse of [`Self::unmask`].
    pub(super) fn remask(&mut self, format: Format, piece: Value) -> Value {
        let ty = self.b.ty(piece);
        let is_bytes = format == Format::Int(1) && ty.is_vector() && !ty.is_mask();
        if is_bytes { self.b.icmp_imm(IntCond::Ne, piece, 0) } else { piece }
    }

    /// Clears the bits above an integer of an odd width.
    pub(super) fn wrap(&mut self, format: Format, piece: Value) -> Value {
        if format.width() >= self.b.ty(piece).lane().bits() {
            return piece;
        }
        self.b.binary_imm(Binary::And, piece, format.wrap(u64::MAX) as i64)
    }

    /// Fills the bits above an integer of an odd width with its sign.
    pub(super) fn signed(&mut self, format: Format, piece: Value) -> Value {
        let spare = i64::from(self.b.ty(piece).lane().bits() - format.width());
        if spare == 0 {
            return piece;
        }
        if let Some(bits) = self.b.constant(piece) {
            return self.b.int(self.b.ty(piece), format.signed(bits));
        }
        let high = self.b.binary_imm(Binary::Shl, piece, spare);
        self.b.binary_imm(Binary::SShr, high, spare)
    }
}
