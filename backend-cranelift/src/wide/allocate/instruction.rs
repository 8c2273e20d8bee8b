//! The registers of one instruction. All its moves go before it.

use regalloc2::OperandConstraint::{self, FixedReg, Reuse};
use regalloc2::OperandKind::{Def, Use};
use regalloc2::{Function, Operand};
use smallvec::{SmallVec, smallvec};

use super::file::{Register, Set};
use super::{Allocator, register_or_slot};
use crate::wide::machine::Kind;

/// One instruction's operands, and the registers that they have got so far.
struct Operands<'a> {
    all: &'a [Operand],
    /// Whether each one's value is dead afterward.
    ends: &'a [bool],
    registers: SmallVec<[Option<Register>; 8]>,
    /// What no move may overwrite any more.
    blocked: Set,
    /// What the results go to.
    written: Set,
}

impl Operands<'_> {
    fn set(&mut self, position: usize, register: Register) {
        (self.registers[position], self.blocked) = (Some(register), self.blocked | register);
    }
}

impl Allocator<'_> {
    pub(super) fn instruction(&mut self, at: usize) {
        let range = self.program.operand_range(at);
        let (all, ends) = (&self.program.operands[range.clone()], &self.liveness.ends[range]);
        let registers = smallvec![None; all.len()];
        let mut operands = Operands { all, ends, registers, blocked: Set::NONE, written: Set::NONE };
        self.here = at;
        if all.iter().any(|operand| matches!(operand.constraint(), FixedReg(_))) {
            self.place_fixed(&mut operands);
        }
        self.place_inputs(&mut operands);
        let mut lost = operands.written;
        if matches!(self.program.insts[at].kind, Kind::Call | Kind::ColdCall) {
            lost = lost | Set::new(self.program.inst_clobbers(regalloc2::Inst::new(at)));
        }
        (lost & self.file.all_taken()).for_each(|register| self.vacate(register, lost | operands.blocked));
        self.place_results(&mut operands);

        self.output.inst_alloc_offsets.push(self.output.allocs.len() as u32);
        for (operand, register) in all.iter().zip(operands.registers) {
            self.output.allocs.push(register_or_slot(register, operand.vreg()));
        }
    }

    /// An input gets a copy in its register, and stays where it is.
    fn place_fixed(&mut self, operands: &mut Operands<'_>) {
        for (position, operand) in operands.all.iter().enumerate() {
            if let FixedReg(register) = operand.constraint() {
                operands.set(position, Register::new(register));
            }
        }
        for (operand, &register) in operands.all.iter().zip(&operands.registers) {
            match register {
                Some(register) if operand.kind() == Def => operands.written = operands.written | register,
                Some(register) if self.values[operand.vreg().vreg()].register != Some(register) => {
                    self.vacate(register, operands.blocked);
                    self.fetch(operand.vreg(), register);
                }
                _ => {}
            }
        }
    }

    /// Afterward, the inputs that end here have given up their registers.
    fn place_inputs(&mut self, operands: &mut Operands<'_>) {
        let all = operands.all.iter().enumerate();
        for (position, operand) in
            all.clone().filter(|(_, it)| it.kind() == Use && !matches!(it.constraint(), FixedReg(_)))
        {
            if let Some(register) = self.values[operand.vreg().vreg()].register {
                operands.set(position, register);
            }
        }
        for (position, operand) in all.clone() {
            if (operand.kind(), operand.constraint(), operands.registers[position])
                == (Use, OperandConstraint::Reg, None)
            {
                let register = self.load(*operand, operands.blocked);
                operands.set(position, register);
            }
        }
        for (position, result) in all.clone() {
            let Reuse(input) = result.constraint() else { continue };
            let mut register = operands.registers[input].expect("what is overwritten is in a register");
            if !operands.ends[input] || operands.written.contains(register) {
                let copy = self.make_room(result.vreg(), operands.blocked);
                self.emit(register.allocation(), copy.allocation());
                register = copy;
            }
            operands.set(input, register);
            (operands.registers[position], operands.written) = (Some(register), operands.written | register);
        }
        all.filter(|&(position, _)| operands.ends[position]).for_each(|(_, operand)| self.release(operand.vreg()));
    }

    fn load(&mut self, operand: Operand, avoided: Set) -> Register {
        let value = operand.vreg();
        self.values[value.vreg()].register.unwrap_or_else(|| {
            let register = self.make_room(value, avoided);
            self.fetch(value, register);
            self.assign(value, register);
            register
        })
    }

    /// Inputs are read before results are written, so a result may take the register of any.
    fn place_results(&mut self, operands: &mut Operands<'_>) {
        let results =
            operands.all.iter().map(|it| it.vreg()).enumerate().filter(|&(at, _)| operands.all[at].kind() == Def);
        for (position, value) in results {
            let register = *operands.registers[position].get_or_insert_with(|| self.make_room(value, operands.written));
            operands.written = operands.written | register;
            if !operands.ends[position] {
                self.define(value, register);
            }
        }
    }
}
