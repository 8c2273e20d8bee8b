//! Calls, and the parameters of the function itself.

use iced_x86::Code;
use regalloc2::PReg;
use smallvec::SmallVec;

use super::Selector;
use crate::lir::{Function, FunctionId, Inst, Op};
use crate::target::Convention;
use crate::wide::machine::{Arg, Base, Kind, Memory, Reg, reads, writes};
use crate::wide::opcodes::VMOVSD_STORE;
use crate::wide::registers::{GPR, Passed, R11};

/// The room that the arguments of the function's calls take on the stack.
pub(super) fn outgoing_bytes(function: &Function, convention: Convention) -> u32 {
    let counts =
        function.insts.iter().filter_map(|inst| if let Op::Call { args } = inst.op { Some(args) } else { None });
    counts.max().map_or(0, |count| convention.argument_bytes(count.into()))
}

impl Selector<'_> {
    /// Starts the function. The prologue has copied what arrives on the stack into the frame.
    pub(super) fn receive_arguments(&mut self, params: &[Reg]) {
        let homes = self.cpu.convention().arguments(params.iter().map(|param| param.vreg.class()));
        let (mut definitions, mut copied) = (SmallVec::<[Arg; 4]>::new(), Vec::new());
        for (&param, home) in params.iter().zip(homes) {
            match home {
                Passed::In(register) => definitions.push(writes(param, register)),
                Passed::OnStack(offset) => {
                    let slot = self.out.new_slot(param.bytes.max(8));
                    self.out.stack_params.push([offset, slot]);
                    copied.push((param, slot));
                }
            }
        }
        self.out.push(Kind::Entry, Code::INVALID, &definitions);
        copied.into_iter().for_each(|(param, slot)| self.copy(param, Arg::Memory(Memory::at(Base::Stack, slot))));
    }

    pub(super) fn call(&mut self, inst: &Inst, result: Option<Reg>) {
        let regs: SmallVec<[Reg; 8]> = self.function.call_args(inst).iter().map(|&arg| self.reg(arg)).collect();
        let mut args = SmallVec::<[Arg; 8]>::new();
        for (&reg, home) in regs.iter().zip(self.cpu.convention().arguments(regs.iter().map(|reg| reg.vreg.class()))) {
            match home {
                Passed::In(register) => args.push(reads(reg, register)),
                Passed::OnStack(offset) if reg.vreg.class() == GPR => {
                    self.store_register(Memory::at(Base::Outgoing, offset), reg);
                }
                Passed::OnStack(offset) => {
                    self.emit_sized(
                        VMOVSD_STORE,
                        16,
                        &[Arg::Memory(Memory::at(Base::Outgoing, offset)), Arg::Read(reg)],
                    );
                }
            }
        }
        // The thunk has a frame of its own, so it cannot pass on what lies in this one.
        let is_cold = self.cfg.is_cold(self.here.block) && args.len() == regs.len();
        args.extend(result.map(|result| writes(result, PReg::new(0, result.vreg.class()))));
        let callee = &self.function[inst.args[0]];
        if is_cold {
            args.push(reads(self.reg(inst.args[0]), R11));
            self.out.push(Kind::ColdCall, Code::Call_rel32_64, &args);
        } else if callee.op == Op::FunctionAddress {
            self.out.push(Kind::Call, Code::Call_rel32_64, &args);
            self.last_emitted().target = Some(FunctionId(callee.imm as u32));
        } else {
            args.push(Arg::Read(self.reg(inst.args[0])));
            self.out.push(Kind::Call, Code::Call_rm64, &args);
        }
    }
}
