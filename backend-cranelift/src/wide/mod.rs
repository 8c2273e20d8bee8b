//! The wide generator: AVX2 and AVX-512 code for the functions whose vectors are beyond Cranelift.
//!
//! It compiles the whole function, scalar code included, so that no loop pays for a call. `select` picks instructions
//! from `table`, `allocate` assigns registers, `encode` makes the bytes with iced-x86, and `layout` orders them.

mod allocate;
mod encode;
mod layout;
mod machine;
mod opcodes;
mod registers;
mod select;
mod table;

use crate::legalize::{Coverage, Legalized, legalize};
use crate::lir::{Function, Inst, Op};
use crate::object::{Failure, Limit, Object};
use crate::target::{Cpu, Level};
use encode::Frame;
use machine::Program;

/// Whether the function has a vector that is too long for Cranelift, or an access that Cranelift would take apart.
pub(crate) fn takes(cpu: Cpu, function: &Function) -> bool {
    let is_masked = |op: Op| op.scale().is_some() && !matches!(op, Op::Load { .. } | Op::Store { .. });
    let is_wide = |inst: &Inst| inst.ty.bits() > 128 || inst.ty.lanes() > 16 || is_masked(inst.op);
    cpu.vector_bits() > 128 && function.insts.iter().any(is_wide)
}

/// The function as the generator sees it.
pub(crate) fn legalized(cpu: Cpu, function: &Function) -> Legalized {
    legalize(function, Coverage { cpu, has_mask_registers: cpu.has(Level::V4), covers: table::covers })
}

/// Memory that is reused from one function to the next.
#[derive(Default)]
pub(crate) struct Workspace {
    program: Program,
}

impl Workspace {
    pub(crate) fn compile(&mut self, cpu: Cpu, function: &Function) -> Result<Object, Failure> {
        let legal = legalized(cpu, function);
        Limit::OPERATIONS.check(legal.size() as u64)?;
        select::select(&legal, cpu, &mut self.program);
        let program = &self.program;
        Limit::REGISTERS.check(program.vregs as u64)?;
        let allocation = &allocate::allocate(program, cpu)?;
        if cfg!(any(test, debug_assertions)) {
            allocate::check(program, allocation).map_err(internal)?;
        }
        let frame = Frame::new(program, allocation, cpu.convention())?;
        let (bytes, relocations) =
            layout::lay_out(program, &encode::encode(program, allocation, &frame).map_err(internal)?);
        Ok(Object { bytes, alignment: layout::LINE_BYTES as u32, relocations, frame_bytes: frame.total_bytes() })
    }
}

fn internal(error: impl std::fmt::Debug) -> Failure {
    Failure::Internal(format!("{error:?}"))
}
