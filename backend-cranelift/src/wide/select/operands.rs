//! How a value reaches the instruction that uses it: in a register, or straight from memory.

use iced_x86::{Code, OpKind, Register};
use regalloc2::VReg;

use super::Selector;
use crate::lir::{Cast, FunctionId, Inst, Op, Type, Value};
use crate::wide::machine::{Arg, Base, Bytes, Memory, Reg, fitted};
use crate::wide::opcodes::*;
use crate::wide::registers::{GPR, MASK, VECTOR, class_of};

/// What an operand may read from memory.
#[derive(Clone, Copy)]
pub(super) struct Reads {
    pub(super) bytes: u32,
    /// The size of an element that it can broadcast instead, or 0.
    pub(super) broadcast: u32,
}

impl Reads {
    pub(super) fn exactly(bytes: u32) -> Reads {
        Reads { bytes, broadcast: 0 }
    }
}

/// The size of the register that instructions name for a type. The bits beyond the type's own are arbitrary.
pub(super) fn register_bytes(ty: Type) -> u32 {
    ty.bytes().max(if class_of(ty) == GPR { 4 } else { 16 })
}

impl Selector<'_> {
    pub(super) fn temporary(&mut self, ty: Type) -> Reg {
        Reg { vreg: self.out.new_vreg(class_of(ty)), bytes: register_bytes(ty) }
    }

    /// A new register of the same kind.
    pub(super) fn another(&mut self, reg: Reg) -> Reg {
        Reg { vreg: self.out.new_vreg(reg.vreg.class()), ..reg }
    }

    pub(super) fn is_wanted(&self, value: Value) -> bool {
        self.vregs[value.index()] != VReg::invalid()
    }

    /// The register that the value's own instruction defines.
    pub(super) fn own_reg(&mut self, value: Value) -> Reg {
        let ty = self.function.ty(value);
        if !self.is_wanted(value) {
            self.vregs[value.index()] = self.out.new_vreg(class_of(ty));
        }
        Reg { vreg: self.vregs[value.index()], bytes: register_bytes(ty) }
    }

    pub(super) fn reg(&mut self, value: Value) -> Reg {
        let source = self.source(value);
        let inst = &self.function[source];
        let reg = match class_of(inst.ty) {
            _ if !inst.op.is_constant() => self.own_reg(source),
            VECTOR => self.vector_constant(self.bytes_of(inst)),
            _ => self.constant(inst),
        };
        reg.sized(register_bytes(self.function.ty(value)))
    }

    /// A register for a block's parameter to take over, which therefore must not hold a constant for others.
    pub(super) fn passed(&mut self, value: Value) -> VReg {
        let source = self.source(value);
        let inst = &self.function[source];
        if inst.op.is_constant() { self.constant(inst).vreg } else { self.own_reg(source).vreg }
    }

    pub(super) fn copy(&mut self, to: Reg, from: Arg) {
        let code = match to.vreg.class() {
            GPR => fitted(Code::Mov_r32_rm32, to),
            MASK => Code::VEX_Kmovq_kr_km64,
            VECTOR => VMOVUPS.code(self.is_evex, to.bytes),
        };
        self.emit(code, &[Arg::Write(to), from]);
    }

    pub(super) fn store_register(&mut self, to: Memory, from: Reg) {
        let code = match from.vreg.class() {
            GPR => fitted(Code::Mov_rm32_r32, from),
            _ => VMOVUPS_STORE.code(self.is_evex, from.bytes),
        };
        self.emit(code, &[Arg::Memory(to), Arg::Read(from)]);
    }

    /// The value whose register holds this one in its low bits.
    fn source(&self, mut value: Value) -> Value {
        loop {
            let inst = &self.function[value];
            let takes_low_bits = match inst.op {
                Op::Cast(Cast::Truncate) => !inst.ty.is_vector(),
                Op::Cast(Cast::Bitcast) => true,
                Op::Half | Op::Extract => inst.imm == 0,
                _ => false,
            };
            if !takes_low_bits || class_of(inst.ty) != class_of(self.function.ty(inst.args[0])) {
                return value;
            }
            value = inst.args[0];
        }
    }

    /// Whether an instruction here could overwrite the value without a copy being made first.
    pub(super) fn dies_here(&self, value: Value) -> bool {
        let source = self.source(value);
        let looped = |block| self.cfg.innermost_loop(block);
        !self.function[source].op.is_constant()
            && !self.is_wanted(source)
            && looped(self.points[source.index()].block) == looped(self.here.block)
    }

    /// The instruction of a value that only this one uses, and that may as well be computed here.
    pub(super) fn absorbable(&self, value: Value) -> Option<Inst> {
        let inst = self.function[value];
        let is_near = self.points[value.index()].block == self.here.block && !inst.op.is_constant();
        (is_near && self.uses[value.index()] == 1).then_some(inst)
    }

    /// The load behind a value, if an operand can take its place, and whether that is as a broadcast.
    pub(super) fn absorbable_load(&self, value: Value, reads: Reads) -> Option<(Inst, bool)> {
        let inst = self.absorbable(value)?;
        match inst.op {
            Op::Load { .. }
                if inst.ty.bytes() == reads.bytes && self.points[value.index()].epoch == self.here.epoch =>
            {
                Some((inst, false))
            }
            Op::Cast(Cast::Bitcast) => self.absorbable_load(inst.args[0], reads),
            Op::Splat if inst.ty.lane().bytes() == reads.broadcast => {
                let (load, _) = self.absorbable_load(inst.args[0], Reads::exactly(reads.broadcast))?;
                Some((load, true))
            }
            _ => None,
        }
    }

    /// Whether the value is better off as the operand that may lie in memory.
    pub(super) fn prefers_memory(&self, value: Value, reads: Reads) -> bool {
        self.function[value].op.is_constant() || self.absorbable_load(value, reads).is_some()
    }

    /// What the last source of a vector instruction reads, for operands of this type.
    pub(super) fn reads(&self, family: Family, ty: Type) -> Reads {
        match ty.is_vector() || family.broadcast() > 0 {
            true => Reads { bytes: register_bytes(ty), broadcast: if self.is_evex { family.broadcast() } else { 0 } },
            false => Reads::exactly(ty.bytes()),
        }
    }

    /// An operand that may be a register or memory.
    pub(super) fn operand(&mut self, value: Value, reads: Reads) -> Arg {
        if let Some((load, is_broadcast)) = self.absorbable_load(value, reads) {
            return Arg::Memory(Memory { is_broadcast, ..self.address(&load) });
        }
        let inst = &self.function[value];
        if inst.op.is_constant() && class_of(inst.ty) == VECTOR {
            return self.constant_operand(self.bytes_of(inst), reads);
        }
        Arg::ReadAny(self.reg(value))
    }

    pub(super) fn constant_operand(&mut self, bytes: Bytes, reads: Reads) -> Arg {
        if let Some(reg) = self.hoisted(&bytes) {
            return Arg::ReadAny(reg);
        }
        let is_broadcast = reads.broadcast > 0 && repeats(&bytes, reads.broadcast);
        let size = if is_broadcast { reads.broadcast } else { reads.bytes };
        Arg::Memory(Memory { is_broadcast, ..self.pool(&bytes[..size as usize]) })
    }

    pub(super) fn vector_constant(&mut self, bytes: Bytes) -> Reg {
        self.hoisted(&bytes).unwrap_or_else(|| {
            let reg = Reg { vreg: self.out.new_vreg(VECTOR), bytes: bytes.len() as u32 };
            self.load_vector_constant(reg, &bytes);
            reg
        })
    }

    /// A scalar constant that fits the immediate of an instruction.
    pub(super) fn immediate(&self, value: Value) -> Option<i32> {
        self.function.signed_constant(value)?.try_into().ok()
    }

    fn bytes_of(&self, constant: &Inst) -> Bytes {
        self.function.constant_bytes(constant, register_bytes(constant.ty) as usize)
    }

    /// Makes a constant afresh, here.
    pub(super) fn constant(&mut self, inst: &Inst) -> Reg {
        let reg = self.temporary(inst.ty);
        let mut load_address =
            |base, offset| self.emit(Code::Lea_r64_m, &[Arg::Write(reg), Arg::Memory(Memory::at(base, offset))]);
        match (inst.op, class_of(inst.ty)) {
            (Op::StackAddress, _) => load_address(Base::Stack, inst.imm as i32),
            (Op::FunctionAddress, _) => load_address(Base::Function(FunctionId(inst.imm as u32)), 0),
            (_, VECTOR) => self.load_vector_constant(reg, &self.bytes_of(inst)),
            (_, MASK) if inst.imm == 0 || inst.imm as u64 == inst.ty.ones() => {
                let code = if inst.imm == 0 { Code::VEX_Kxorq_kr_kr_kr } else { Code::VEX_Kxnorq_kr_kr_kr };
                self.emit(code, &[Arg::Write(reg), Arg::Physical(Register::K0), Arg::Physical(Register::K0)]);
            }
            (_, MASK) => {
                let bits = self.pool(&inst.imm.to_le_bytes());
                self.emit(Code::VEX_Kmovq_kr_km64, &[Arg::Write(reg), Arg::Memory(bits)]);
            }
            _ => {
                let (code, bytes, kind) = match inst.imm {
                    0..=0xffff_ffff => (Code::Mov_r32_imm32, 4, OpKind::Immediate32),
                    -0x8000_0000..0 => (Code::Mov_rm64_imm32, 8, OpKind::Immediate32to64),
                    _ => (Code::Mov_r64_imm64, 8, OpKind::Immediate64),
                };
                self.emit(code, &[Arg::Write(reg.sized(bytes)), Arg::Immediate(kind, inst.imm)]);
            }
        }
        reg
    }

    pub(super) fn clear(&mut self, reg: Reg) {
        self.emit_sized(
            VXORPS,
            16,
            &[Arg::Write(reg.sized(16)), Arg::Physical(Register::XMM0), Arg::Physical(Register::XMM0)],
        );
    }

    pub(super) fn load_vector_constant(&mut self, reg: Reg, bytes: &[u8]) {
        let (family, size) = match bytes {
            _ if bytes.iter().all(|&byte| byte == 0) => return self.clear(reg),
            _ if repeats(bytes, 4) => (VBROADCASTSS, 4),
            _ if repeats(bytes, 8) => (VPBROADCASTQ, 8),
            _ => (VMOVUPS, bytes.len()),
        };
        let memory = self.pool(&bytes[..size]);
        self.emit_sized(family, reg.bytes, &[Arg::Write(reg), Arg::Memory(memory)]);
    }

    fn pool(&mut self, bytes: &[u8]) -> Memory {
        let pool = &mut self.out.pool;
        let offset = *self.pooled.entry(Bytes::from_slice(bytes)).or_insert_with(|| {
            pool.resize(pool.len().next_multiple_of(bytes.len()), 0);
            pool.extend_from_slice(bytes);
            (pool.len() - bytes.len()) as i32
        });
        Memory::at(Base::Pool, offset)
    }

    /// The address of an access, or of all the lanes of a gather or scatter.
    pub(super) fn address(&mut self, access: &Inst) -> Memory {
        let [base, index, ..] = access.args;
        let start = &self.function[base];
        let (base, offset) = match i32::try_from(start.imm.wrapping_add(access.imm)) {
            Ok(offset) if start.op == Op::StackAddress => (Base::Stack, offset),
            _ => (Base::Reg(self.reg(base).vreg), access.imm as i32),
        };
        let index = index.is_some().then(|| self.reg(index));
        Memory { index, scale: access.op.scale().filter(|_| index.is_some()).unwrap_or(1), ..Memory::at(base, offset) }
    }
}

fn repeats(bytes: &[u8], period: u32) -> bool {
    bytes[period as usize..] == bytes[..bytes.len() - period as usize]
}
