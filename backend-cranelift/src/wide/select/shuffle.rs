//! Moves of lanes. A shuffle is seen as one of bytes, and gets the cheapest instruction that moves them so.
//!
//! Most instructions work within each block of 16 bytes, and need neither a table nor a register for one.

use smallvec::SmallVec;

use super::Selector;
use super::operands::Reads;
use crate::lir::{Inst, Lane, Op};
use crate::wide::machine::Arg::{self, Byte, Read, ReadAny, Update, Write};
use crate::wide::machine::Bytes;
use crate::wide::machine::Reg;
use crate::wide::opcodes::*;
use crate::wide::table::by_width;

const BLOCK: usize = 16;

impl Selector<'_> {
    pub(super) fn move_lanes(&mut self, inst: &Inst, result: Reg) {
        let (ty, first, second) = (inst.ty, self.reg(inst.args[0]), inst.args[1]);
        match inst.op {
            Op::Half | Op::Extract => {
                let (family, position) = match ty.bytes() {
                    32 => (VEXTRACTF64X4, 1),
                    16 => (VEXTRACTF128, 1),
                    bytes => (VPSRLDQ, bytes * inst.imm as u32),
                };
                self.emit_sized(family, first.bytes, &[Write(result), Read(first), Byte(position as u8)]);
            }
            Op::Concat => {
                let (family, position) = match ty.bytes() {
                    64 => (VINSERTF64X4, Byte(1)),
                    32 => (VINSERTF128, Byte(1)),
                    16 => (VUNPCKLPD, Arg::None),
                    8 => (VUNPCKLPS, Arg::None),
                    _ => (VPUNPCKLWD, Arg::None),
                };
                let high = self.operand(second, Reads::exactly(first.bytes));
                self.emit_sized(
                    family,
                    result.bytes,
                    &[Write(result), Read(first.sized(result.bytes)), high, position],
                );
            }
            Op::Insert => {
                let (scalar, lane) = (self.operand(second, Reads::exactly(ty.lane().bytes())), inst.imm as u8);
                let (family, scalar, position) = match (ty.lane(), scalar) {
                    (Lane::F32, _) => (VINSERTPS, scalar, lane << 4),
                    (Lane::F64, ReadAny(reg)) => {
                        let (low, high, picks) =
                            if lane == 0 { (reg, first, 0b11_10_01_00) } else { (first, reg, 0b01_00_01_00) };
                        return self.emit_sized(VSHUFPS, 16, &[Write(result), Read(low), ReadAny(high), Byte(picks)]);
                    }
                    _ => (by_width(ty, [VPINSRB, VPINSRW, VPINSRD, VPINSRQ]), scalar, lane),
                };
                self.emit_sized(family, 16, &[Write(result), Read(first), scalar, Byte(position)]);
            }
            Op::Shuffle => {
                let (size, lanes) = (ty.lane().bytes(), ty.lanes());
                let start = |&pick: &u64| pick as u32 % lanes * size + pick as u32 / lanes * result.bytes;
                let picks = self
                    .function
                    .lanes(inst)
                    .iter()
                    .map(start)
                    .flat_map(|start| (start..start + size).map(|byte| byte as u8));
                let picks: Bytes = picks.collect();
                if let Some(table) = in_blocks_or_zero(&picks).filter(|_| self.function.constant(second) == Some(0)) {
                    let table = self.constant_operand(table, Reads::exactly(result.bytes));
                    return self.emit_sized(VPSHUFB, result.bytes, &[Write(result), Read(first), table]);
                }
                let second = self.reg(second);
                self.permute([first, second], &picks, result);
            }
            op => unreachable!("{op:?} of {ty} is not covered"),
        }
    }

    /// Each of the result's first bytes picks one from the whole registers of the two sources, in that order.
    pub(super) fn permute(&mut self, mut sources: [Reg; 2], picks: &[u8], result: Reg) {
        let size = sources[0].bytes as usize;
        let (result, mut picks) = (result.sized(size as u32), Picks { bytes: Bytes::from_slice(picks), size });
        // From here on, the first byte comes from the first source.
        if usize::from(picks.bytes[0]) >= size {
            sources.reverse();
            picks.bytes.iter_mut().for_each(|byte| *byte ^= size as u8);
        }
        let is_unary = sources[0].vreg == sources[1].vreg || picks.bytes.iter().all(|&byte| usize::from(byte) < size);
        if is_unary {
            sources[1] = sources[0];
            picks.bytes.iter_mut().for_each(|byte| *byte %= size as u8);
        }
        if let Some((family, control)) = picks.without_table(is_unary, self.is_evex) {
            let second = if family == VPERMQ { Arg::None } else { Read(sources[1]) };
            return self.emit_sized(
                family,
                result.bytes,
                &[Write(result), Read(sources[0]), second, control.map_or(Arg::None, Byte)],
            );
        }
        if let Some(skipped) = picks.as_slide(is_unary).filter(|_| self.is_evex) {
            let [low, high] = sources.map(Read);
            return self.emit_sized(VALIGND, result.bytes, &[Write(result), high, low, Byte(skipped)]);
        }
        let stays_in_blocks = picks.bytes.iter().enumerate().all(|(to, &from)| usize::from(from) / BLOCK == to / BLOCK);
        let tables = [
            (4, VPERMD, VPERMT2D, true),
            (2, VPERMW, VPERMT2W, self.is_evex),
            (1, VPERMB, VPERMT2B, self.cpu.has_late_avx512()),
        ];
        let usable = tables.into_iter().filter(|&(.., exists)| exists && !stays_in_blocks);
        match usable.filter_map(|(unit, one, two, _)| Some((unit, picks.units(unit)?, one, two))).next() {
            Some((unit, units, one, _)) if is_unary => {
                let table = self.vector_constant(picks.table(&units, unit));
                self.emit_sized(one, result.bytes, &[Write(result), Read(table), ReadAny(sources[0])]);
            }
            Some((unit, units, _, two)) if self.is_evex => {
                let table = self.vector_constant(picks.table(&units, unit));
                self.emit_sized(two, result.bytes, &[Update(result, sources[0]), Read(table), ReadAny(sources[1])]);
            }
            Some((_, units, ..)) => self.permute_each_and_blend(sources, &picks, &units, result),
            None if is_unary && let Some([within, across]) = picks.as_narrowing() => {
                let packed = self.another(result);
                self.permute(sources, &within, packed);
                self.permute([packed; 2], &across, result);
            }
            None => self.permute_by_blocks(sources, &picks, result),
        }
    }

    fn permute_each_and_blend(&mut self, sources: [Reg; 2], picks: &Picks, units: &[u8], result: Reg) {
        let count = (picks.size / 4) as u8;
        let within: Bytes = picks.bytes.iter().map(|byte| byte % picks.size as u8).collect();
        let [first, second] = [0, 1].map(|side| {
            if units.iter().zip(0..).all(|(&from, to)| from / count != side || from % count == to) {
                return sources[usize::from(side)];
            }
            let moved = self.another(result);
            self.permute([sources[usize::from(side)]; 2], &within, moved);
            moved
        });
        let sides = units.iter().rev().fold(0, |bits, from| bits << 1 | (from / count));
        self.emit_sized(VPBLENDD, result.bytes, &[Write(result), Read(first), Read(second), Byte(sides)]);
    }

    /// Any shuffle at all: rotates the blocks of each source, takes the bytes that are then in reach, and merges them.
    fn permute_by_blocks(&mut self, sources: [Reg; 2], picks: &Picks, result: Reg) {
        let blocks = picks.size / BLOCK;
        let mut terms: SmallVec<[(usize, usize, Bytes); 4]> = SmallVec::new();
        for (to, &from) in picks.bytes.iter().enumerate() {
            let (side, turns) =
                (usize::from(from) / picks.size, (usize::from(from) / BLOCK + blocks - to / BLOCK) % blocks);
            let known = terms.iter().position(|term| (term.0, term.1) == (side, turns)).unwrap_or_else(|| {
                terms.push((side, turns, smallvec::smallvec![0x80; picks.size]));
                terms.len() - 1
            });
            terms[known].2[to] = from % BLOCK as u8;
        }
        let (count, mut merged) = (terms.len(), None);
        for (number, (side, turns, table)) in terms.into_iter().enumerate() {
            let mut source = sources[side];
            if turns > 0 {
                let rotation: Bytes = (0..picks.size).map(|byte| ((byte + turns * BLOCK) % picks.size) as u8).collect();
                source = self.another(result);
                self.permute([sources[side]; 2], &rotation, source);
            }
            let sum = if number + 1 == count { result } else { self.another(result) };
            let taken = if merged.is_none() { sum } else { self.another(result) };
            let table = self.constant_operand(table, Reads::exactly(result.bytes));
            self.emit_sized(VPSHUFB, result.bytes, &[Write(taken), Read(source), table]);
            if let Some(earlier) = merged.replace(sum) {
                self.emit_sized(VPORD, result.bytes, &[Write(sum), Read(earlier), Read(taken)]);
            }
        }
    }
}

/// The table of `vpshufb` for picks from a whole register and from zeros, if none leaves its block.
fn in_blocks_or_zero(picks: &[u8]) -> Option<Bytes> {
    let entry = |(to, &from): (usize, &u8)| match usize::from(from) {
        from if from >= picks.len() => Some(0x80),
        from => (from / BLOCK == to / BLOCK).then_some((from % BLOCK) as u8),
    };
    picks.iter().enumerate().map(entry).collect::<Option<Bytes>>().filter(|table| table.len() >= BLOCK)
}

/// Where each byte of a result comes from, in two registers of `size` bytes. Later bytes do not matter.
struct Picks {
    bytes: Bytes,
    size: usize,
}

impl Picks {
    /// The same picks in aligned units of several bytes, if none is torn apart.
    fn units(&self, unit: usize) -> Option<Bytes> {
        let is_whole =
            |bytes: &[u8]| usize::from(bytes[0]) % unit == 0 && bytes.windows(2).all(|pair| pair[0] + 1 == pair[1]);
        self.bytes.chunks(unit).map(|bytes| is_whole(bytes).then_some(bytes[0] / unit as u8)).collect()
    }

    /// Picks within blocks, and then picks of 4 bytes at a time, that together do the same. There are such if each 4
    /// bytes come from one block, and no block has to give more than it holds, as in a truncation.
    fn as_narrowing(&self) -> Option<[Bytes; 2]> {
        let (mut within, mut across) = (Bytes::from_iter(0..self.size as u8), Bytes::new());
        let mut filled = [0; 4];
        for unit in self.bytes.chunks(4) {
            let block = usize::from(unit[0]) / BLOCK;
            let start = block * BLOCK + filled[block];
            filled[block] += 4;
            if unit.len() < 4 || filled[block] > BLOCK || unit.iter().any(|&from| usize::from(from) / BLOCK != block) {
                return None;
            }
            within[start..start + 4].copy_from_slice(unit);
            across.extend((start..start + 4).map(|byte| byte as u8));
        }
        (across.iter().enumerate().any(|(to, &from)| usize::from(from) / BLOCK != to / BLOCK))
            .then_some([within, across])
    }

    /// How many units of 4 bytes are skipped, if the picks are a run from the first source on into the second.
    fn as_slide(&self, is_unary: bool) -> Option<u8> {
        let (units, count) = (self.units(4)?, (self.size / 4) as u8);
        let period = if is_unary { count } else { 2 * count };
        units.iter().zip(units[0]..).all(|(&unit, expected)| unit == expected % period).then_some(units[0])
    }

    fn table(&self, units: &[u8], unit: usize) -> Bytes {
        (0..self.size).map(|byte| units.get(byte / unit).copied().filter(|_| byte % unit == 0).unwrap_or(0)).collect()
    }

    /// One instruction and its immediate, if one will do.
    fn without_table(&self, is_unary: bool, is_evex: bool) -> Option<(Family, Option<u8>)> {
        let second = if is_unary { 0 } else { self.size };
        let is = |pattern: &dyn Fn(usize) -> usize| {
            self.bytes.iter().enumerate().all(|(to, &from)| usize::from(from) == pattern(to))
        };
        // Fields of `bits` bits, each the position of a unit among `count`.
        let control = |units: &[u8], count: u8, bits: u8| {
            units.iter().take(4).rev().fold(0, |control, unit| control << bits | (unit % count))
        };

        for (unit, halves) in
            [(4, [VUNPCKLPS, VUNPCKHPS]), (2, [VPUNPCKLWD, VPUNPCKHWD]), (1, [VPUNPCKLBW, VPUNPCKHBW])]
        {
            for (half, family) in halves.into_iter().enumerate() {
                if is(&|to| {
                    to / BLOCK * BLOCK
                        + half * BLOCK / 2
                        + to % BLOCK / unit / 2 * unit
                        + to % unit
                        + to / unit % 2 * second
                }) {
                    return Some((family, None));
                }
            }
        }
        if let Some(units) = self.units(4)
            && is(&|to| {
                to / BLOCK * BLOCK + usize::from(units[to % BLOCK / 4] % 4) * 4 + to % 4 + to % BLOCK / 8 * second
            })
        {
            return Some((VSHUFPS, Some(control(&units, 4, 2))));
        }
        if let Some(blocks) = self.units(BLOCK).filter(|_| self.size > BLOCK) {
            let count = (self.size / BLOCK) as u8;
            if !is_evex {
                return Some((VPERM2F128, Some(control(&blocks, 4, 4))));
            }
            if is(&|to| usize::from(blocks[to / BLOCK] % count) * BLOCK + to % BLOCK + to * 2 / self.size * second) {
                return Some((VSHUFF32X4, Some(control(&blocks, count, count / 2))));
            }
        }
        let quadwords = self.units(8).filter(|_| is_unary && self.size == 32)?;
        Some((VPERMQ, Some(control(&quadwords, 4, 2))))
    }
}
