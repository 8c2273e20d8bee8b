//! Masks: those in the registers of AVX-512, whose bits beyond the last lane are arbitrary, and tests of any mask.

use iced_x86::{Code, OpKind};

use super::Selector;
use super::scalar::{AND, with_immediate};
use super::vector::Destination;
use crate::lir::{Binary, Inst, IntCond, Op, Type, Value};
use crate::wide::machine::Arg::{self, Byte, Mask, Read, Update, Write};
use crate::wide::machine::{Condition, Reg};
use crate::wide::opcodes::*;
use crate::wide::table::by_width;

/// The entry for masks of up to 8, of 16, of 32 or of 64 lanes.
fn by_lanes(ty: Type, row: [Code; 4]) -> Code {
    row[(ty.lanes().max(8) / 8).ilog2() as usize]
}

impl Selector<'_> {
    pub(super) fn mask(&mut self, inst: &Inst, result: Reg) {
        let (ty, [a, b, ..]) = (inst.ty, inst.args);
        let comparison =
            |value| self.absorbable(value).filter(|inst| matches!(inst.op, Op::IntCompare(_) | Op::FloatCompare(_)));
        match inst.op {
            Op::IntCompare(_) | Op::FloatCompare(_) => self.compare_into_mask(inst, [Write(result), Arg::None]),
            Op::Binary(Binary::And)
                if let Some((compare, other)) = comparison(b).zip(Some(a)).or(comparison(a).zip(Some(b))) =>
            {
                let other = self.reg(other);
                self.compare_into_mask(&compare, [Write(result), Mask(other.vreg)]);
            }
            Op::Binary(Binary::Xor) if self.function.is_all_ones(b) => {
                let a = self.reg(a);
                self.emit(Code::VEX_Knotq_kr_kr, &[Write(result), Read(a)]);
            }
            Op::Binary(op) => {
                let code = match op {
                    Binary::And => Code::VEX_Kandq_kr_kr_kr,
                    Binary::Or => Code::VEX_Korq_kr_kr_kr,
                    Binary::Xor => Code::VEX_Kxorq_kr_kr_kr,
                    Binary::AndNot => Code::VEX_Kandnq_kr_kr_kr,
                    op => unreachable!("{op:?} of a mask is not covered"),
                };
                let (a, b) = (self.reg(a), self.reg(b));
                self.emit(code, &[Write(result), Read(a), Read(b)]);
            }
            Op::Half => {
                let a = self.reg(a);
                self.emit(Code::VEX_Kshiftrq_kr_kr_imm8, &[Write(result), Read(a), Byte(ty.lanes() as u8)]);
            }
            Op::Concat if ty.lanes() <= 8 => {
                let (low, high, raised) = (self.exact_mask(a), self.reg(b), self.another(result));
                self.emit(Code::VEX_Kshiftlq_kr_kr_imm8, &[Write(raised), Read(high), Byte(ty.lanes() as u8 / 2)]);
                self.emit(Code::VEX_Korq_kr_kr_kr, &[Write(result), Read(low), Read(raised)]);
            }
            Op::Concat => {
                let row = [
                    Code::INVALID,
                    Code::VEX_Kunpckbw_kr_kr_kr,
                    Code::VEX_Kunpckwd_kr_kr_kr,
                    Code::VEX_Kunpckdq_kr_kr_kr,
                ];
                let (low, high) = (self.reg(a), self.reg(b));
                self.emit(by_lanes(ty, row), &[Write(result), Read(high), Read(low)]);
            }
            Op::MaskFromBits => {
                let bits = self.reg(a);
                self.emit(Code::VEX_Kmovq_kr_r64, &[Write(result), Read(bits)]);
            }
            Op::FirstLanes => self.first_lanes(a, result),
            op => unreachable!("{op:?} of {ty} is not covered"),
        }
    }

    /// `bzhi` reads only the low byte of the count, so any count outside `0..64` takes all of `fill`.
    fn first_lanes(&mut self, count: Value, result: Reg) {
        let (count, [flipped, fill, low, bits]) = (self.reg(count), [(); 4].map(|()| self.temporary(Type::I64)));
        self.emit(Code::Not_rm64, &[Update(flipped, count)]);
        self.emit(Code::Sar_rm64_imm8, &[Update(fill, flipped), Byte(63)]);
        self.emit(Code::VEX_Bzhi_r64_rm64_r64, &[Write(low), Read(fill), Read(count)]);
        self.emit(Code::Cmp_rm64_imm8, &[Read(count), Arg::Immediate(OpKind::Immediate8to64, 64)]);
        self.emit(Code::Cmovae_r64_rm64, &[Update(bits, low), Read(fill)]);
        self.emit(Code::VEX_Kmovq_kr_r64, &[Write(result), Read(bits)]);
    }

    fn compare_into_mask(&mut self, inst: &Inst, destination: Destination) {
        let [a, b, ..] = inst.args;
        let row = match inst.op {
            Op::IntCompare(IntCond::Ne) => Some([VPTESTMB, VPTESTMW, VPTESTMD, VPTESTMQ]),
            Op::IntCompare(IntCond::Eq) => Some([VPTESTNMB, VPTESTNMW, VPTESTNMD, VPTESTNMQ]),
            _ => None,
        };
        let Some(row) = row.filter(|_| self.function.constant(b) == Some(0)) else {
            return self.compare(inst, destination);
        };
        let family = by_width(self.function.ty(a), row);
        match self.absorbable(a) {
            Some(Inst { op: Op::Binary(Binary::And), args, .. }) => {
                self.two_sources(family, destination, [args[0], args[1]], true)
            }
            _ => {
                let a = self.reg(a);
                self.emit_sized(family, a.bytes, &[destination[0], destination[1], Read(a), Read(a)]);
            }
        }
    }

    /// The mask with no bit set beyond its lanes.
    pub(super) fn exact_mask(&mut self, mask: Value) -> Reg {
        let ty = self.function.ty(mask);
        let (bits, exact) = (self.reg(mask), self.temporary(ty));
        let lanes = self.constant(&Inst::new(Op::Const, Type::mask(64), &[], ty.ones() as i64));
        self.emit(Code::VEX_Kandq_kr_kr_kr, &[Write(exact), Read(bits), Read(lanes)]);
        exact
    }

    pub(super) fn mask_to_bits(&mut self, mask: Value, result: Reg) {
        let (ty, source) = (self.function.ty(mask), self.reg(mask));
        let (code, is_exact) = if ty.is_mask() {
            let row = [Code::VEX_Kmovb_r32_kr, Code::VEX_Kmovw_r32_kr, Code::VEX_Kmovd_r32_kr, Code::VEX_Kmovq_r64_kr];
            (by_lanes(ty, row), ty.lanes() >= 8)
        } else {
            let bytes = [Code::VEX_Vpmovmskb_r32_xmm, Code::VEX_Vpmovmskb_r32_ymm];
            let singles = [Code::VEX_Vmovmskps_r32_xmm, Code::VEX_Vmovmskps_r32_ymm];
            let doubles = [Code::VEX_Vmovmskpd_r32_xmm, Code::VEX_Vmovmskpd_r32_ymm];
            (
                by_width(ty, [bytes, [Code::INVALID; 2], singles, doubles])[usize::from(ty.bits() == 256)],
                ty.bits() >= 128,
            )
        };
        let result = result.sized(if ty.lanes() == 64 { 8 } else { 4 });
        let bits = if is_exact { result } else { self.another(result) };
        self.emit(code, &[Write(bits), Read(source)]);
        if !is_exact {
            let (code, lanes) = with_immediate(AND, result.bytes, ty.condition().ones() as i32);
            self.emit(code, &[Update(result, bits), lanes]);
        }
    }

    /// Sets the flags for [`Op::Any`] or [`Op::All`].
    pub(super) fn test_mask(&mut self, op: Op, mask: Value) -> Condition {
        let ty = self.function.ty(mask);
        if ty.is_mask() {
            let row = [
                Code::VEX_Kortestb_kr_kr,
                Code::VEX_Kortestw_kr_kr,
                Code::VEX_Kortestd_kr_kr,
                Code::VEX_Kortestq_kr_kr,
            ];
            let [a, b] = match self.absorbable(mask) {
                Some(Inst { op: Op::Binary(Binary::Or), args, .. }) => [self.reg(args[0]), self.reg(args[1])],
                _ => [self.reg(mask); 2],
            };
            self.emit(by_lanes(ty, row), &[Read(a), Read(b)]);
        } else {
            let mask = self.reg(mask);
            let other =
                if op == Op::Any { mask } else { self.vector_constant(smallvec::smallvec![!0; mask.bytes as usize]) };
            self.emit_sized(VPTEST, mask.bytes, &[Read(mask), Read(other)]);
        }
        if op == Op::Any { !Condition::EQUAL } else { Condition::BELOW }
    }
}
