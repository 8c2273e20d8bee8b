//! Loads and stores. None touches a byte beyond its type, or one of a clear lane.

use iced_x86::{Code, OpKind};

use super::Selector;
use super::operands::{Reads, register_bytes};
use super::scalar::with_immediate;
use super::vector::masked_move;
use crate::lir::{Binary, Inst, Op, Type, Value};
use crate::wide::machine::Arg::{self, Byte, Immediate, Mask, Memory, Read, Update, Write, ZeroingMask};
use crate::wide::machine::{Reg, fitted};
use crate::wide::opcodes::*;
use crate::wide::registers::{GPR, class_of};
use crate::wide::table::{self, by_width};

impl Selector<'_> {
    pub(super) fn load(&mut self, inst: &Inst, result: Reg) {
        let (ty, [_, _, fallback, mask]) = (inst.ty, inst.args);
        let at = Memory(self.address(inst));
        match inst.op {
            Op::Load { .. } if class_of(ty) == GPR => {
                let code =
                    by_width(ty, [Code::Movzx_r32_rm8, Code::Movzx_r32_rm16, Code::Mov_r32_rm32, Code::Mov_r64_rm64]);
                self.emit(code, &[Write(result), at]);
            }
            Op::Load { .. } => {
                let family = match ty.bytes() {
                    2 => VPBROADCASTW,
                    4 => VMOVSS,
                    8 => VMOVSD,
                    _ => VMOVUPS,
                };
                self.emit_sized(family, result.bytes, &[Write(result), at]);
            }
            Op::Gather { .. } => self.gather(inst, at, result),
            _ if self.is_evex => {
                let expands = matches!(inst.op, Op::ExpandLoad { .. });
                let family =
                    if expands { by_width(ty, [VPEXPANDB, VPEXPANDW, VPEXPANDD, VPEXPANDQ]) } else { masked_move(ty) };
                let mask = self.access_mask(mask, ty);
                let [result_arg, mask] = self.masked_destination(result, mask, fallback);
                self.emit_sized(family, result.bytes, &[result_arg, mask, at]);
            }
            _ => {
                let (mask, is_wide) = (self.reg(mask), ty.lane().bits() == 64);
                let loaded = if self.function.constant(fallback) == Some(0) { result } else { self.another(result) };
                self.emit_sized(
                    if is_wide { VPMASKMOVQ } else { VPMASKMOVD },
                    result.bytes,
                    &[Write(loaded), Read(mask), at],
                );
                if loaded.vreg != result.vreg {
                    let fallback = self.reg(fallback);
                    self.emit_sized(
                        VBLENDVPS,
                        result.bytes,
                        &[Write(result), Read(fallback), Read(loaded), Read(mask)],
                    );
                }
            }
        }
    }

    pub(super) fn store(&mut self, inst: &Inst) {
        let [_, indices, value, mask] = inst.args;
        let (ty, at) = (self.function.ty(value), Memory(self.address(inst)));
        if class_of(ty) == GPR {
            return self.update_in_place(inst, at).unwrap_or_else(|| self.store_integer(at, value));
        }
        let data = self.reg(value);
        let masked_store = by_width(ty, [VMOVDQU8_STORE, VMOVDQU16_STORE, VMOVDQU32_STORE, VMOVDQU64_STORE]);
        match inst.op {
            Op::Store { .. } => {
                let (family, lane) = match ty.bytes() {
                    2 => (VPEXTRW, Byte(0)),
                    4 => (VMOVSS_STORE, Arg::None),
                    8 => (VMOVSD_STORE, Arg::None),
                    _ => (VMOVUPS_STORE, Arg::None),
                };
                self.emit_sized(family, data.bytes, &[at, Read(data), lane]);
            }
            Op::Scatter { .. } => {
                let (indices, mask) = (self.function.ty(indices), self.scratch_copy(mask));
                let family = table::indexed_access(inst.op, ty, indices).expect("it is covered");
                self.emit_sized(family, ty.bytes().max(indices.bytes()), &[at, Mask(mask.vreg), Read(data)]);
            }
            // Compressing straight into memory takes AMD's processors over a hundred cycles.
            Op::CompressStore { .. } => {
                let (mask, packed) = (self.access_mask(mask, ty), self.another(data));
                let family = by_width(ty, [VPCOMPRESSB, VPCOMPRESSW, VPCOMPRESSD, VPCOMPRESSQ]);
                self.emit_sized(family, data.bytes, &[Write(packed), ZeroingMask(mask.vreg), Read(data)]);
                let first = self.packed_mask(mask, ty);
                self.emit_sized(masked_store, data.bytes, &[at, Mask(first.vreg), Read(packed)]);
            }
            _ if self.is_evex => {
                let mask = self.access_mask(mask, ty);
                self.emit_sized(masked_store, data.bytes, &[at, Mask(mask.vreg), Read(data)]);
            }
            _ => {
                let family = if ty.lane().bits() == 64 { VPMASKMOVQ_STORE } else { VPMASKMOVD_STORE };
                let mask = self.reg(mask);
                self.emit_sized(family, data.bytes, &[at, Read(mask), Read(data)]);
            }
        }
    }

    /// `x[i] += y` and its kin as one instruction, if that is what `store` ends.
    fn update_in_place(&mut self, store: &Inst, at: Arg) -> Option<()> {
        let update = self.absorbable(store.args[2]).filter(|update| update.ty.bytes() >= 4)?;
        let Op::Binary(op) = update.op else { return None };
        let forms = match op {
            Binary::Add => [Code::Add_rm32_r32, Code::Add_rm32_imm8, Code::Add_rm32_imm32],
            Binary::Sub => [Code::Sub_rm32_r32, Code::Sub_rm32_imm8, Code::Sub_rm32_imm32],
            Binary::Or => [Code::Or_rm32_r32, Code::Or_rm32_imm8, Code::Or_rm32_imm32],
            Binary::Xor => [Code::Xor_rm32_r32, Code::Xor_rm32_imm8, Code::Xor_rm32_imm32],
            _ => return None,
        };
        let place = |access: &Inst| (access.args[0], access.args[1], access.op.scale(), access.imm);
        let is_old = |value| {
            let load = self.absorbable_load(value, Reads::exactly(update.ty.bytes()));
            load.is_some_and(|(load, _)| place(&load) == place(store))
        };
        let term = match update.args {
            [old, term, ..] if is_old(old) => term,
            [term, old, ..] if op.is_commutative() && is_old(old) => term,
            _ => return None,
        };
        let (code, term) = match self.immediate(term) {
            Some(number) => with_immediate(forms, update.ty.bytes(), number),
            None => {
                let term = self.reg(term);
                (fitted(forms[0], term), Read(term))
            }
        };
        self.emit(code, &[at, term]);
        Some(())
    }

    fn store_integer(&mut self, at: Arg, value: Value) {
        let ty = self.function.ty(value);
        if let Some(constant) = self.immediate(value) {
            let code =
                by_width(ty, [Code::Mov_rm8_imm8, Code::Mov_rm16_imm16, Code::Mov_rm32_imm32, Code::Mov_rm64_imm32]);
            let kind =
                by_width(ty, [OpKind::Immediate8, OpKind::Immediate16, OpKind::Immediate32, OpKind::Immediate32to64]);
            return self.emit(code, &[at, Immediate(kind, constant.into())]);
        }
        let value = self.reg(value).sized(ty.bytes());
        self.emit(
            by_width(ty, [Code::Mov_rm8_r8, Code::Mov_rm16_r16, Code::Mov_rm32_r32, Code::Mov_rm64_r64]),
            &[at, Read(value)],
        );
    }

    /// The instruction faults if its result, indices and mask share a register. Fresh copies cannot.
    fn gather(&mut self, inst: &Inst, at: Arg, result: Reg) {
        let [_, indices, fallback, mask] = inst.args;
        let indices = self.function.ty(indices);
        let (start, mask) = (self.scratch_copy(fallback), self.scratch_copy(mask));
        let args = if self.is_evex {
            [Update(result, start), Mask(mask.vreg), at]
        } else {
            [Update(result, start), at, Read(mask)]
        };
        let family = table::indexed_access(inst.op, inst.ty, indices).expect("it is covered");
        self.emit_sized(family, inst.ty.bytes().max(indices.bytes()), &args);
    }

    /// A copy that the next instruction may destroy, as gathers and scatters do to their masks.
    fn scratch_copy(&mut self, value: Value) -> Reg {
        let inst = &self.function[value];
        if inst.op.is_constant() {
            return self.constant(inst);
        }
        let (copy, source) = (self.temporary(inst.ty), self.operand(value, Reads::exactly(register_bytes(inst.ty))));
        self.copy(copy, source);
        copy
    }

    /// A short vector is accessed as a longer one, whose further lanes have to be clear.
    fn access_mask(&mut self, mask: Value, data: Type) -> Reg {
        if data.bits() < 128 { self.exact_mask(mask) } else { self.reg(mask) }
    }

    /// As many first lanes as the mask has set ones.
    fn packed_mask(&mut self, mask: Reg, data: Type) -> Reg {
        let ([bits, packed], first) = ([(); 2].map(|()| self.temporary(Type::I64)), self.another(mask));
        let lanes = self.constant(&Inst::new(Op::Const, Type::I64, &[], data.condition().ones() as i64));
        self.emit(Code::VEX_Kmovq_r64_kr, &[Write(bits), Read(mask)]);
        self.emit(Code::VEX_Pext_r64_r64_rm64, &[Write(packed), Read(lanes), Read(bits)]);
        self.emit(Code::VEX_Kmovq_kr_r64, &[Write(first), Read(packed)]);
        first
    }
}
