//! Instructions whose result lies in a vector register: arithmetic on vectors and floats, conversions and selections.

use iced_x86::Code;
use smallvec::SmallVec;

use super::Selector;
use super::operands::{Reads, register_bytes};
use crate::lir::{Binary, Cast, Inst, IntCond, Lane, Op, Type, Value};
use crate::wide::machine::Arg::{self, Byte, Mask, Read, ReadAny, Update, Write, ZeroingMask};
use crate::wide::machine::Reg;
use crate::wide::opcodes::*;
use crate::wide::registers::{GPR, class_of};
use crate::wide::table::{self, FmaForm, by_format, by_width};

/// The first operand of an instruction and its write mask, if it has one.
pub(super) type Destination = [Arg; 2];

impl Selector<'_> {
    pub(super) fn vector(&mut self, inst: &Inst, result: Reg) {
        let [a, b, ..] = inst.args;
        match inst.op {
            Op::Binary(op) if op.is_bitwise() && self.is_evex && self.ternary_logic(inst, result) => {}
            Op::Unary(_) | Op::Binary(_) => self.elementwise(inst, [Write(result), Arg::None]),
            Op::Fma => self.fma(inst, result, None),
            Op::IntCompare(cond) => {
                let row = if cond == IntCond::Eq {
                    [VPCMPEQB, VPCMPEQW, VPCMPEQD, VPCMPEQQ]
                } else {
                    [VPCMPGTB, VPCMPGTW, VPCMPGTD, VPCMPGTQ]
                };
                self.two_sources(by_width(inst.ty, row), [Write(result), Arg::None], [a, b], cond == IntCond::Eq);
            }
            Op::FloatCompare(_) => self.compare(inst, [Write(result), Arg::None]),
            Op::Select => self.select(inst, result),
            Op::Cast(op) => self.convert(op, inst, result),
            Op::Splat => self.splat(inst.ty, a, result),
            _ => self.move_lanes(inst, result),
        }
    }

    fn elementwise(&mut self, inst: &Inst, [result, mask]: Destination) {
        let (ty, [a, b, ..], bytes) = (inst.ty, inst.args, register_bytes(inst.ty));
        let covered = |family: Option<Family>| family.expect("it is covered");
        match inst.op {
            Op::Unary(op) => {
                let (family, mode) = (covered(table::unary(op, ty)), table::rounding_mode(op).map_or(Arg::None, Byte));
                // The scalar forms copy their upper lanes from a first source, which should be nothing slower.
                let sources = match ty.is_vector() {
                    true => [Arg::None, self.operand(a, self.reads(family, ty))],
                    false => [Read(self.reg(a)); 2],
                };
                self.emit_sized(family, bytes, &[result, mask, sources[0], sources[1], mode]);
            }
            Op::Binary(op)
                if op.is_shift()
                    && let Some(amount) = self.function.constant(b) =>
            {
                let family = covered(table::shift_by_constant(op, ty));
                let a = if self.is_evex { self.operand(a, self.reads(family, ty)) } else { Read(self.reg(a)) };
                self.emit_sized(family, bytes, &[result, mask, a, Byte(amount as u8)]);
            }
            Op::Binary(op) => {
                self.two_sources(covered(table::binary(op, ty)), [result, mask], [a, b], op.is_commutative())
            }
            op => unreachable!("{op:?} is not element-wise"),
        }
    }

    pub(super) fn two_sources(
        &mut self,
        family: Family,
        [result, mask]: Destination,
        [a, b]: [Value; 2],
        commutes: bool,
    ) {
        let ty = self.function.ty(a);
        let reads = self.reads(family, ty);
        let (a, b) = if commutes && self.should_swap(a, b, reads) { (b, a) } else { (a, b) };
        let first = self.reg(a);
        let second = if a == b { Read(first) } else { self.operand(b, reads) };
        self.emit_sized(family, first.bytes, &[result, mask, Read(first), second]);
    }

    /// Only the second source may lie in memory. If neither does yet, an invariant is the likelier to be spilled.
    pub(super) fn should_swap(&self, a: Value, b: Value, reads: Reads) -> bool {
        let rank = |value| match self.absorbable_load(value, reads) {
            Some(_) => 3,
            None if self.function[value].op.is_constant() => 2,
            None => u8::from(self.points[value.index()].block != self.here.block),
        };
        rank(a) > rank(b)
    }

    /// Does several bitwise operations on three values with one instruction. Tells whether there were such.
    fn ternary_logic(&mut self, inst: &Inst, result: Reg) -> bool {
        let inner = [0, 1].map(|i| {
            self.absorbable(inst.args[i]).filter(|inner| matches!(inner.op, Op::Binary(op) if op.is_bitwise()))
        });
        let sources = |inner: [Option<Inst>; 2]| {
            let pair = |i: usize| inner[i].map_or([inst.args[i]; 2], |inner| [inner.args[0], inner.args[1]]);
            let mut sources = SmallVec::from_buf([pair(0)[0], pair(0)[1], pair(1)[0], pair(1)[1]]);
            sources.sort_unstable();
            sources.dedup();
            Some((inner, <[Value; 3]>::try_from(sources.as_slice()).ok()?))
        };
        let Some((inner, mut sources)) = [inner, [inner[0], None], [None, inner[1]]].into_iter().find_map(sources)
        else {
            return false;
        };
        let family = if inst.ty.lane().bits() == 64 { VPTERNLOGQ } else { VPTERNLOGD };
        let reads = self.reads(family, inst.ty);
        sources.sort_by_key(|&source| (self.prefers_memory(source, reads), !self.dies_here(source)));
        // Applying the operations to the columns of a truth table gives the column of the result.
        let column =
            |value| [0xf0, 0xcc, 0xaa][sources.iter().position(|&source| source == value).expect("it is a source")];
        let apply = |inst: &Inst, [a, b]: [u8; 2]| match inst.op {
            Op::Binary(Binary::And) => a & b,
            Op::Binary(Binary::Or) => a | b,
            Op::Binary(Binary::Xor) => a ^ b,
            _ => !a & b,
        };
        let side = |i: usize| {
            inner[i].map_or_else(|| column(inst.args[i]), |inner| apply(&inner, [0, 1].map(|i| column(inner.args[i]))))
        };
        let truth = apply(inst, [side(0), side(1)]);
        let (first, second, third) = (self.reg(sources[0]), self.reg(sources[1]), self.operand(sources[2], reads));
        self.emit_sized(family, result.bytes, &[Update(result, first), Read(second), third, Byte(truth)]);
        true
    }

    /// With a mask, the other lanes keep the value that comes with it, which is one of the operands.
    fn fma(&mut self, inst: &Inst, result: Reg, masked: Option<(Arg, Value)>) {
        let ty = inst.ty;
        let signed = |value| {
            let negation =
                self.function.as_binary(Binary::Xor, value).filter(|_| masked.is_none_or(|(_, kept)| kept != value));
            let negation = negation.filter(|&(_, sign)| self.function.constant(sign) == Some(ty.lane().sign_bit()));
            negation
                .filter(|_| self.points[value.index()].block == self.here.block)
                .map_or((value, false), |(plain, _)| (plain, true))
        };
        let [(a, negates_a), (b, negates_b), (c, negates_addend)] = [0, 1, 2].map(|i| signed(inst.args[i]));
        let family = |form| table::fma(form, negates_a != negates_b, negates_addend, ty);
        let reads = self.reads(family(FmaForm::F231), ty);
        let is_free = |&value: &Value| self.dies_here(value) && !self.prefers_memory(value, reads);
        let overwritten = masked
            .map(|(_, kept)| kept)
            .or([c, a, b].into_iter().find(is_free))
            .or([c, a, b].into_iter().find(|&value| self.absorbable_load(value, reads).is_some()))
            .unwrap_or(c);
        let factor = if overwritten == a { b } else { a };
        let (form, second, third) = match overwritten == c {
            true if self.should_swap(a, b, reads) => (FmaForm::F231, b, a),
            true => (FmaForm::F231, a, b),
            false if self.should_swap(factor, c, reads) => (FmaForm::F132, c, factor),
            false => (FmaForm::F213, factor, c),
        };
        let (first, second, third) = (self.reg(overwritten), self.reg(second), self.operand(third, reads));
        let mask = masked.map_or(Arg::None, |(mask, _)| mask);
        self.emit_sized(family(form), result.bytes, &[Update(result, first), mask, Read(second), third]);
    }

    fn select(&mut self, inst: &Inst, result: Reg) {
        let (ty, [condition, a, b, _]) = (inst.ty, inst.args);
        let mask = if ty.is_vector() { self.reg(condition) } else { self.scalar_mask(condition, ty) };
        if !self.is_evex {
            let family = by_width(ty, [VPBLENDVB, VPBLENDVB, VBLENDVPS, VBLENDVPD]);
            let (b, a) = (self.reg(b), self.operand(a, Reads::exactly(result.bytes)));
            return self.emit_sized(family, result.bytes, &[Write(result), Read(b), a, Read(mask)]);
        }
        let clears = self.function.constant(b) == Some(0);
        match self.absorbable(a).filter(|_| ty.is_vector()) {
            Some(fma) if fma.op == Op::Fma && fma.args.contains(&b) => {
                self.fma(&fma, result, Some((Mask(mask.vreg), b)))
            }
            // A write mask has a bit for each lane of the instruction, and no bitwise instruction has narrow lanes.
            Some(inner @ Inst { op: Op::Unary(_) | Op::Binary(_), .. })
                if ty.lane().bits() >= 32 || !matches!(inner.op, Op::Binary(op) if op.is_bitwise()) =>
            {
                let destination = self.masked_destination(result, mask, b);
                self.elementwise(&inner, destination);
            }
            _ if clears => {
                let a = self.operand(a, Reads::exactly(result.bytes));
                self.emit_sized(masked_move(ty), result.bytes, &[Write(result), ZeroingMask(mask.vreg), a]);
            }
            _ => {
                let floats = if ty.is_float() { [VBLENDMPS, VBLENDMPD] } else { [VPBLENDMD, VPBLENDMQ] };
                let family = by_width(ty, [VPBLENDMB, VPBLENDMW, floats[0], floats[1]]);
                self.two_sources(family, [Write(result), Mask(mask.vreg)], [b, a], false);
            }
        }
    }

    /// The lanes that the mask leaves out get those of `fallback`.
    pub(super) fn masked_destination(&mut self, result: Reg, mask: Reg, fallback: Value) -> Destination {
        match self.function.constant(fallback) {
            Some(0) => [Write(result), ZeroingMask(mask.vreg)],
            _ => [Update(result, self.reg(fallback)), Mask(mask.vreg)],
        }
    }

    /// A mask whose first lane is the boolean, for a choice between two floats without a branch.
    fn scalar_mask(&mut self, boolean: Value, ty: Type) -> Reg {
        let mask = self.temporary(if self.is_evex { Type::mask(2) } else { ty });
        let inst = &self.function[boolean];
        if matches!(inst.op, Op::FloatCompare(_))
            && self.function.ty(inst.args[0]) == ty
            && self.points[boolean.index()].block == self.here.block
        {
            self.compare(inst, [Write(mask), Arg::None]);
        } else if self.is_evex {
            let bit = self.reg(boolean);
            self.emit(Code::VEX_Kmovw_kr_r32, &[Write(mask), Read(bit)]);
        } else {
            let (bit, low) = (self.reg(boolean), self.another(mask));
            self.emit_sized(VMOVD, 16, &[Write(low), Read(bit)]);
            self.emit_sized(VPSLLQ, 16, &[Write(mask), Read(low), Byte(ty.bits() as u8 - 1)]);
        }
        mask
    }

    /// A comparison that takes its condition as an immediate.
    pub(super) fn compare(&mut self, inst: &Inst, [result, mask]: Destination) {
        let [a, b, ..] = inst.args;
        let ty = self.function.ty(a);
        let (family, predicates) = match inst.op {
            Op::FloatCompare(cond) => {
                (by_format(ty, [VCMPPS, VCMPPD, VCMPSS, VCMPSD]), [cond, cond.swapped()].map(table::float_predicate))
            }
            Op::IntCompare(cond) => {
                let row = if cond.is_unsigned() {
                    [VPCMPUB, VPCMPUW, VPCMPUD, VPCMPUQ]
                } else {
                    [VPCMPB, VPCMPW, VPCMPD, VPCMPQ]
                };
                (by_width(ty, row), [cond, cond.swapped()].map(table::int_predicate))
            }
            op => unreachable!("{op:?} compares nothing"),
        };
        let reads = self.reads(family, ty);
        let (a, b, predicate) =
            if self.should_swap(a, b, reads) { (b, a, predicates[1]) } else { (a, b, predicates[0]) };
        let (a, b) = (self.reg(a), self.operand(b, reads));
        self.emit_sized(family, a.bytes, &[result, mask, Read(a), b, Byte(predicate)]);
    }

    fn convert(&mut self, op: Cast, inst: &Inst, result: Reg) {
        let (to, a) = (inst.ty, inst.args[0]);
        let from = self.function.ty(a);
        if op == Cast::Bitcast {
            let bits = self.reg(a);
            return self.move_from_gpr(bits, result);
        }
        if op == Cast::Truncate && !self.is_evex {
            let (narrow, wide) = (to.lane().bytes(), from.lane().bytes());
            let picks: Vec<u8> = (0..to.bytes()).map(|byte| (byte / narrow * wide + byte % narrow) as u8).collect();
            let source = self.reg(a);
            return self.permute([source; 2], &picks, result);
        }
        let family = table::cast(op, from, to).expect("it is covered");
        let widest = from.bytes().max(to.bytes());
        let sources = match op {
            Cast::Truncate => [Arg::None, Read(self.reg(a))],
            _ if to.is_vector() => [Arg::None, self.operand(a, Reads::exactly(from.bytes() * widest.max(16) / widest))],
            Cast::FloatResize => [Read(self.reg(a)); 2],
            _ => {
                // The upper lanes come from the first source, which must not make this wait.
                let zeros = self.vector_constant([0; 16].as_slice().into());
                [Read(zeros), self.operand(a, Reads::exactly(from.bytes()))]
            }
        };
        self.emit_sized(family, widest, &[Write(result), sources[0], sources[1]]);
    }

    fn move_from_gpr(&mut self, bits: Reg, result: Reg) {
        self.emit_sized(if bits.bytes == 8 { VMOVQ } else { VMOVD }, 16, &[Write(result), ReadAny(bits)]);
    }

    fn splat(&mut self, ty: Type, scalar: Value, result: Reg) {
        let mut family = by_width(ty, [VPBROADCASTB, VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ]);
        let source = match self.operand(scalar, Reads::exactly(ty.lane().bytes())) {
            ReadAny(bits) if class_of(ty.element()) == GPR && self.is_evex => {
                family = by_width(
                    ty,
                    [VPBROADCASTB_FROM_GPR, VPBROADCASTW_FROM_GPR, VPBROADCASTD_FROM_GPR, VPBROADCASTQ_FROM_GPR],
                );
                Read(bits)
            }
            ReadAny(bits) if class_of(ty.element()) == GPR => {
                let low = self.another(result).sized(16);
                self.move_from_gpr(bits, low);
                Read(low)
            }
            memory @ Arg::Memory(_) if ty.lane() == Lane::F32 => {
                family = VBROADCASTSS;
                memory
            }
            other => other,
        };
        self.emit_sized(family, result.bytes, &[Write(result), source]);
    }
}

/// The move whose write mask has a bit for each lane of the type.
pub(super) fn masked_move(ty: Type) -> Family {
    by_width(ty, [VMOVDQU8, VMOVDQU16, VMOVDQU32, VMOVDQU64])
}
