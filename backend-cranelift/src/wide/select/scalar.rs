//! Instructions whose result lies in a general register or in the flags.
//!
//! Integers of 8 and 16 bits are computed in 32, with arbitrary bits above their own.

use iced_x86::{Code, OpKind};

use super::Selector;
use super::operands::Reads;
use crate::lir::{Binary, Cast, FloatCond, Inst, IntCond, Op, Type, Unary, Value};
use crate::wide::machine::Arg::{self, Byte, Immediate, Physical, Read, ReadAny, Update, Write};
use crate::wide::machine::{Base, Condition, Memory, Reg, fitted, reads, writes};
use crate::wide::opcodes::*;
use crate::wide::registers::{RAX, RDX};
use crate::wide::table::{self, by_width};

/// The 32-bit forms of an instruction whose second operand is a register or memory, a byte, or four bytes.
pub(super) type Forms = [Code; 3];

const SUB: Forms = [Code::Sub_r32_rm32, Code::Sub_rm32_imm8, Code::Sub_rm32_imm32];
pub(super) const AND: Forms = [Code::And_r32_rm32, Code::And_rm32_imm8, Code::And_rm32_imm32];
const OR: Forms = [Code::Or_r32_rm32, Code::Or_rm32_imm8, Code::Or_rm32_imm32];
const XOR: Forms = [Code::Xor_r32_rm32, Code::Xor_rm32_imm8, Code::Xor_rm32_imm32];
const CMP: Forms = [Code::Cmp_r32_rm32, Code::Cmp_rm32_imm8, Code::Cmp_rm32_imm32];
const IMUL: Forms = [Code::Imul_r32_rm32, Code::Imul_r32_rm32_imm8, Code::Imul_r32_rm32_imm32];

/// The shortest form that takes the constant.
pub(super) fn with_immediate(forms: Forms, bytes: u32, value: i32) -> (Code, Arg) {
    let (code, kinds) = match i8::try_from(value) {
        Ok(_) => (forms[1], [OpKind::Immediate8to32, OpKind::Immediate8to64]),
        Err(_) => (forms[2], [OpKind::Immediate32, OpKind::Immediate32to64]),
    };
    (after(code, u32::from(bytes == 8)), Immediate(kinds[usize::from(bytes == 8)], value.into()))
}

impl Selector<'_> {
    pub(super) fn scalar(&mut self, inst: &Inst, result: Reg) {
        let [a, b, c, _] = inst.args;
        match inst.op {
            Op::Unary(op) => {
                let code = match op {
                    Unary::Clz => Code::Lzcnt_r32_rm32,
                    Unary::Ctz => Code::Tzcnt_r32_rm32,
                    Unary::Popcnt => Code::Popcnt_r32_rm32,
                    op => unreachable!("{op:?} of {} is not covered", inst.ty),
                };
                let a = self.scalar_operand(a);
                self.emit(fitted(code, result), &[Write(result), a]);
            }
            Op::Binary(op) => self.scalar_binary(op, a, b, result),
            Op::IntCompare(_) | Op::FloatCompare(_) | Op::Any | Op::All => {
                let condition = self.test(inst);
                self.emit(nth(Code::Seto_rm8, condition.0.into()), &[Write(result.sized(1))]);
            }
            Op::Select => {
                let overwrites_first = self.dies_here(b) || (self.function[b].op.is_constant() && !self.dies_here(c));
                let (kept, moved) = if overwrites_first { (b, c) } else { (c, b) };
                let (kept, moved) = (self.reg(kept), self.scalar_operand(moved));
                let condition = self.condition(a);
                let condition = if overwrites_first { !condition } else { condition };
                self.emit(
                    fitted(nth(Code::Cmovo_r32_rm32, 3 * u32::from(condition.0)), result),
                    &[Update(result, kept), moved],
                );
            }
            Op::Cast(op) => self.scalar_cast(op, inst.ty, a, result),
            Op::Extract if inst.imm == 0 => self.move_to_gpr(a, result),
            Op::Extract => {
                let vector = self.reg(a);
                let family = by_width(inst.ty, [VPEXTRB, VPEXTRW, VPEXTRD, VPEXTRQ]);
                self.emit_sized(family, 16, &[Write(result), Read(vector), Byte(inst.imm as u8)]);
            }
            Op::MaskToBits => self.mask_to_bits(a, result),
            Op::CompareAndSwap => {
                let [address, expected, new] = [a, b, c].map(|operand| self.reg(operand));
                let code = by_width(
                    inst.ty,
                    [Code::Cmpxchg_rm8_r8, Code::Cmpxchg_rm16_r16, Code::Cmpxchg_rm32_r32, Code::Cmpxchg_rm64_r64],
                );
                let cell = Arg::Memory(Memory::at(Base::Reg(address.vreg), 0));
                self.emit(code, &[cell, Read(new.sized(inst.ty.bytes())), reads(expected, RAX), writes(result, RAX)]);
                self.last_emitted().template.set_has_lock_prefix(true);
            }
            Op::StackPointer => self.emit(Code::Mov_r64_rm64, &[Write(result), Physical(iced_x86::Register::RSP)]),
            op => unreachable!("{op:?} of {} is not covered", inst.ty),
        }
    }

    fn scalar_operand(&mut self, value: Value) -> Arg {
        self.operand(value, Reads::exactly(self.function.ty(value).bytes().max(4)))
    }

    /// The form that takes `b` as its second operand.
    fn with_operand(&mut self, forms: Forms, reg: Reg, b: Value) -> (Code, Arg) {
        match self.immediate(b) {
            Some(value) => with_immediate(forms, reg.bytes, value),
            None => (fitted(forms[0], reg), self.scalar_operand(b)),
        }
    }

    fn scalar_binary(&mut self, op: Binary, mut a: Value, mut b: Value, result: Reg) {
        if op.is_commutative() && self.immediate(b).is_none() && !self.dies_here(a) {
            (a, b) = (b, a);
        }
        match op {
            Binary::Add => self.add(a, b, result),
            Binary::Mul if let Some(factor) = self.immediate(b) => {
                let (a, (code, factor)) = (self.scalar_operand(a), with_immediate(IMUL, result.bytes, factor));
                self.emit(code, &[Write(result), a, factor]);
            }
            Binary::Sub if self.immediate(a) == Some(0) => {
                let b = self.reg(b);
                self.emit(fitted(Code::Neg_rm32, result), &[Update(result, b)]);
            }
            Binary::AndNot => {
                let (a, b) = (self.reg(a), self.scalar_operand(b));
                self.emit(fitted(Code::VEX_Andn_r32_r32_rm32, result), &[Write(result), Read(a), b]);
            }
            Binary::Shl => self.shift([Code::Shl_rm32_imm8, Code::VEX_Shlx_r32_rm32_r32], a, b, result),
            Binary::UShr => self.shift([Code::Shr_rm32_imm8, Code::VEX_Shrx_r32_rm32_r32], a, b, result),
            Binary::SShr => self.shift([Code::Sar_rm32_imm8, Code::VEX_Sarx_r32_rm32_r32], a, b, result),
            Binary::SMulHigh | Binary::UMulHigh => {
                let (a, b, low) = (self.reg(a), self.reg(b), self.another(result));
                let code = if op == Binary::SMulHigh { Code::Imul_rm32 } else { Code::Mul_rm32 };
                self.emit(fitted(code, result), &[Read(b), reads(a, RAX), writes(low, RAX), writes(result, RDX)]);
            }
            _ if op.is_division() => self.divide(op, a, b, result),
            _ => {
                let forms = match op {
                    Binary::Sub => SUB,
                    Binary::Mul => IMUL,
                    Binary::And => AND,
                    Binary::Or => OR,
                    Binary::Xor => XOR,
                    op => unreachable!("{op:?} of a scalar is not covered"),
                };
                let (a, (code, b)) = (self.reg(a), self.with_operand(forms, result, b));
                self.emit(code, &[Update(result, a), b]);
            }
        }
    }

    /// `lea` overwrites neither operand, and scales one for free.
    fn add(&mut self, a: Value, b: Value, result: Reg) {
        let scaled = |value| {
            let shift = self.absorbable(value).filter(|inst| inst.op == Op::Binary(Binary::Shl))?;
            Some((shift.args[0], 1 << self.immediate(shift.args[1]).filter(|amount| (1..=3).contains(amount))?))
        };
        let (base, index, offset) = match (self.immediate(b), scaled(a), scaled(b)) {
            (Some(offset), ..) => (a, None, offset),
            (_, Some(index), _) => (b, Some(index), 0),
            (.., index) => (a, index.or(Some((b, 1))), 0),
        };
        let mut sum = Memory::at(Base::Reg(self.reg(base).vreg), offset);
        if let Some((index, scale)) = index {
            (sum.index, sum.scale) = (Some(self.reg(index).sized(8)), scale);
        }
        self.emit(fitted(Code::Lea_r32_m, result), &[Write(result), Arg::Memory(sum)]);
    }

    fn shift(&mut self, [by_constant, by_register]: [Code; 2], a: Value, b: Value, result: Reg) {
        if let Some(amount) = self.immediate(b) {
            let a = self.reg(a);
            return self.emit(fitted(by_constant, result), &[Update(result, a), Byte(amount as u8)]);
        }
        let (a, b) = (self.scalar_operand(a), self.reg(b));
        self.emit(fitted(by_register, result), &[Write(result), a, Read(b)]);
    }

    fn divide(&mut self, op: Binary, a: Value, b: Value, result: Reg) {
        let (low, divisor, unused) = (self.reg(a), self.reg(b), self.another(result));
        let (high, code) = if matches!(op, Binary::SDiv | Binary::SRem) {
            let sign = self.another(result);
            self.emit(if result.bytes == 8 { Code::Cqo } else { Code::Cdq }, &[reads(low, RAX), writes(sign, RDX)]);
            (sign, Code::Idiv_rm32)
        } else {
            (self.constant(&Inst::new(Op::Const, Type::I32, &[], 0)), Code::Div_rm32)
        };
        let (quotient, remainder) =
            if matches!(op, Binary::SDiv | Binary::UDiv) { (result, unused) } else { (unused, result) };
        let args = [Read(divisor), reads(low, RAX), reads(high, RDX), writes(quotient, RAX), writes(remainder, RDX)];
        self.emit(fitted(code, result), &args);
    }

    fn scalar_cast(&mut self, op: Cast, to: Type, a: Value, result: Reg) {
        let from = self.function.ty(a);
        let (code, result) = match (op, from.bytes()) {
            (Cast::Bitcast, _) => return self.move_to_gpr(a, result),
            (Cast::ZeroExtend, 1) => (Code::Movzx_r32_rm8, result.sized(4)),
            (Cast::ZeroExtend, 2) => (Code::Movzx_r32_rm16, result.sized(4)),
            (Cast::ZeroExtend, _) => (Code::Mov_r32_rm32, result.sized(4)),
            (Cast::SignExtend, 1) => (fitted(Code::Movsx_r32_rm8, result), result),
            (Cast::SignExtend, 2) => (fitted(Code::Movsx_r32_rm16, result), result),
            (Cast::SignExtend, _) => (Code::Movsxd_r64_rm32, result),
            _ => (table::cast(op, from, to).expect("it is covered").code(self.is_evex, 16), result),
        };
        let a = match self.operand(a, Reads::exactly(from.bytes())) {
            ReadAny(reg) => ReadAny(reg.sized(from.bytes())),
            memory => memory,
        };
        self.emit(code, &[Write(result), a]);
    }

    fn move_to_gpr(&mut self, vector: Value, result: Reg) {
        let vector = self.reg(vector);
        self.emit_sized(
            if result.bytes == 8 { VMOVQ_TO_GPR } else { VMOVD_TO_GPR },
            16,
            &[Write(result), Read(vector)],
        );
    }

    /// Sets the flags, and gives the condition under which the boolean is true.
    pub(super) fn condition(&mut self, boolean: Value) -> Condition {
        let inst = &self.function[boolean];
        let is_test = matches!(inst.op, Op::IntCompare(_) | Op::FloatCompare(_) | Op::Any | Op::All);
        // Repeating a test from elsewhere would keep two values alive in place of one.
        if is_test && self.points[boolean.index()].block == self.here.block {
            return self.test(inst);
        }
        let byte = Read(self.reg(boolean).sized(1));
        self.emit(Code::Test_rm8_r8, &[byte, byte]);
        !Condition::EQUAL
    }

    fn test(&mut self, inst: &Inst) -> Condition {
        let [a, b, ..] = inst.args;
        match inst.op {
            Op::IntCompare(cond) => self.compare_integers(cond, a, b),
            Op::FloatCompare(cond) => self.compare_floats(cond, a, b),
            op => self.test_mask(op, a),
        }
    }

    fn compare_integers(&mut self, cond: IntCond, a: Value, b: Value) -> Condition {
        let a = self.reg(a);
        if self.immediate(b) == Some(0) {
            self.emit(fitted(Code::Test_rm32_r32, a), &[Read(a), Read(a)]);
        } else {
            let (code, b) = self.with_operand(CMP, a, b);
            self.emit(code, &[Read(a), b]);
        }
        match cond {
            IntCond::Eq => Condition::EQUAL,
            IntCond::Ne => !Condition::EQUAL,
            IntCond::Slt => Condition::LESS,
            IntCond::Sge => !Condition::LESS,
            IntCond::Sgt => Condition::GREATER,
            IntCond::Sle => !Condition::GREATER,
            IntCond::Ult => Condition::BELOW,
            IntCond::Uge => !Condition::BELOW,
            IntCond::Ugt => Condition::ABOVE,
            IntCond::Ule => !Condition::ABOVE,
        }
    }

    /// With a NaN, `vucomiss` reports "below", "equal" and "parity" at once.
    fn compare_floats(&mut self, cond: FloatCond, a: Value, b: Value) -> Condition {
        let condition = match cond {
            FloatCond::Ogt => Condition::ABOVE,
            FloatCond::Ule => !Condition::ABOVE,
            FloatCond::Ult => Condition::BELOW,
            FloatCond::Oge => !Condition::BELOW,
            FloatCond::Ueq => Condition::EQUAL,
            FloatCond::One => !Condition::EQUAL,
            FloatCond::Uno => Condition::PARITY,
            FloatCond::Ord => !Condition::PARITY,
            FloatCond::Oeq | FloatCond::Une => unreachable!("{cond:?} is not covered"),
            _ => return self.compare_floats(cond.swapped(), b, a),
        };
        let ty = self.function.ty(a);
        let (a, b) = (self.reg(a), self.operand(b, Reads::exactly(ty.bytes())));
        self.emit_sized(if ty == Type::F32 { VUCOMISS } else { VUCOMISD }, 16, &[Read(a), b]);
        condition
    }

    pub(super) fn last_emitted(&mut self) -> &mut crate::wide::machine::Inst {
        self.out.insts.last_mut().expect("an instruction has just been emitted")
    }
}
