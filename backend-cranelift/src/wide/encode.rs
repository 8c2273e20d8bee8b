//! Turns allocated instructions into bytes: registers, spills, the frame, and all else that needs no address yet.
//!
//! ```text
//! return address, saved registers | padding | old rsp | spill slots | stack area | outgoing arguments |   <- rsp
//! ```
//! There is no frame pointer, which frees a register. `rsp` is aligned for the widest spill.

use cranelift_codegen::binemit::Reloc;
use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};
use regalloc2::{Allocation, Edit, Function, InstOrEdit, Output, PReg, PRegSet, SpillSlot};

use super::layout::{Assembled, Body, Ending, Patch, Target};
use super::machine::{Inst, Kind, Program, Slot, set_address};
use super::opcodes::{VMOVAPS, VMOVUPS_STORE};
use super::registers::{self, GPR, LOST_IN_THUNK, MASK, SLOT_BYTES, VECTOR};
use crate::object::{Failure, Limit};
use crate::target::Convention;

const PAGE_BYTES: i32 = 4096;
/// The thunk's return address, and as much again to keep the stack aligned.
const THUNK_BYTES: i32 = 16;
/// What a convention keeps of a vector register.
const KEPT_VECTOR_BYTES: u32 = 16;

pub(super) struct Frame {
    saved: Vec<PReg>,
    /// The vector registers that the caller expects back, each with a spill slot.
    saved_vectors: Vec<(PReg, usize)>,
    /// The registers that the thunk of cold calls keeps, each with a spill slot.
    thunk: Option<Vec<(PReg, usize)>>,
    /// What the thunk leaves to its callee, above the stack pointer.
    shadow_bytes: i32,
    spills_start: i32,
    /// Of everything below the padding; 0 if `rsp` is left where the saved registers end.
    bytes: i32,
    alignment: i32,
}

impl Frame {
    pub(super) fn new(program: &Program, allocation: &Output, convention: Convention) -> Result<Frame, Failure> {
        let has = |kind| program.insts.iter().any(|inst| inst.kind == kind);
        let moved = allocation.edits.iter().map(|(_, Edit::Move { to, .. })| to);
        let written: PRegSet = allocation.allocs.iter().chain(moved).filter_map(|place| place.as_reg()).collect();
        let (mut slots, has_thunk) = (allocation.num_spillslots, has(Kind::ColdCall));
        let is_kept = |&register: &PReg| program.caller_saved.contains(register) && !LOST_IN_THUNK.contains(register);
        let mut with_slot = |register: PReg, size: usize| {
            slots = slots.next_multiple_of(size) + size;
            (register, slots - size)
        };
        let kept = written.into_iter().filter(is_kept);
        let thunk = has_thunk.then(|| kept.map(|it| with_slot(it, program.spillslot_size(it.class()))).collect());
        let owed = written.into_iter().filter(|&register| convention.callee_saved().contains(register));
        let (saved, vectors): (Vec<_>, Vec<_>) = owed.partition(|register| register.class() == GPR);
        let saved_vectors =
            vectors.into_iter().map(|it| with_slot(it, (KEPT_VECTOR_BYTES / SLOT_BYTES) as usize)).collect();
        let spills_start =
            u64::from(program.outgoing_bytes) + program.stack_bytes.next_multiple_of(program.vector_bytes.into());
        let end = spills_start + slots as u64 * u64::from(SLOT_BYTES);
        let bytes = if end > 0 || has_thunk || has(Kind::Call) { end + 8 } else { 0 };
        Limit::STACK.check(bytes)?;
        Limit::SPILLS.check(end - spills_start)?;
        Ok(Frame {
            saved,
            saved_vectors,
            shadow_bytes: convention.argument_bytes(0) as i32,
            thunk,
            spills_start: spills_start as i32,
            bytes: bytes as i32,
            alignment: program.vector_bytes as i32,
        })
    }

    /// The most stack that a call takes.
    pub(super) fn total_bytes(&self) -> u64 {
        8 * (1 + self.saved.len() as u64) + (self.bytes + self.alignment + THUNK_BYTES + self.shadow_bytes) as u64
    }

    fn old_stack_pointer(&self) -> MemoryOperand {
        MemoryOperand::with_base_displ(Register::RSP, (self.bytes - 8).into())
    }
}

pub(super) fn encode(program: &Program, allocation: &Output, frame: &Frame) -> Result<Assembled, IcedError> {
    let encoder = Encoder::try_with_capacity(64, 8 * program.insts.len())?;
    let mut writer =
        Writer { program, frame, encoder, length: 0, spills_start: frame.spills_start, patches: Vec::new() };
    let mut bodies = Vec::with_capacity(program.blocks.len());
    for (number, block) in program.blocks.iter().enumerate() {
        let (start, first_patch, mut ending) = (writer.length, writer.patches.len(), Ending::None);
        if number == 0 {
            writer.prologue()?;
        }
        for item in allocation.block_insts_and_edits(program, regalloc2::Block::new(number)) {
            let id = match item {
                InstOrEdit::Inst(id) => id,
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    writer.copy(from, to)?;
                    continue;
                }
            };
            let inst = &program.insts[id.index()];
            match inst.kind {
                Kind::Entry => continue,
                Kind::Jump => ending = Ending::Jump(block.successors[0].index()),
                Kind::Branch(condition) => {
                    ending = Ending::Branch(condition, [0, 1].map(|side| block.successors[side].index()))
                }
                Kind::Return => writer.epilogue()?,
                // Code without AVX is slow while the upper halves hold anything.
                Kind::Call => writer.write(&Instruction::with(Code::VEX_Vzeroupper))?,
                Kind::Plain | Kind::ColdCall => {}
            }
            if inst.template.code() != Code::INVALID {
                writer.inst(inst, &program.slots[program.operand_range(id.index())], allocation.inst_allocs(id))?;
            }
        }
        bodies.push(Body { bytes: start..writer.length, patches: first_patch..writer.patches.len(), ending });
    }
    let thunk = writer.length;
    if let Some(kept) = &frame.thunk {
        writer.thunk(kept)?;
    }
    Ok(Assembled { bytes: writer.encoder.take_buffer(), patches: writer.patches, bodies, thunk })
}

struct Writer<'a> {
    program: &'a Program,
    frame: &'a Frame,
    encoder: Encoder,
    length: usize,
    /// From `rsp` as it is in the code that is being written.
    spills_start: i32,
    patches: Vec<Patch>,
}

impl<'a> Writer<'a> {
    /// As if at address 0.
    fn write(&mut self, instruction: &Instruction) -> Result<(), IcedError> {
        self.length += self.encoder.encode(instruction, 0)?;
        Ok(())
    }

    fn inst(&mut self, inst: &Inst, slots: &[Slot], places: &[Allocation]) -> Result<(), IcedError> {
        let mut instruction = inst.template;
        for (&slot, &place) in slots.iter().zip(places) {
            let name = |bytes| registers::name(place.as_reg().expect("an address or a mask lies in a register"), bytes);
            match slot {
                Slot::Operand { position, bytes } => {
                    self.set_operand(&mut instruction, position.into(), place, bytes.into())
                }
                Slot::Base => instruction.set_memory_base(name(8)),
                Slot::Index { bytes } => instruction.set_memory_index(name(bytes.into())),
                Slot::Mask => instruction.set_op_mask(name(8)),
                Slot::Nowhere => {}
            }
        }
        let start = self.length;
        self.write(&instruction)?;
        if let Some(function) = inst.target {
            let kind = if inst.kind == Kind::Call { Reloc::X86CallPCRel4 } else { Reloc::X86PCRel4 };
            self.patches.push(Patch { at: self.length - 4, target: Target::Function(function, kind) });
        } else if inst.kind == Kind::ColdCall {
            self.patches.push(Patch { at: self.length - 4, target: Target::Thunk });
        } else if instruction.memory_base() == Register::RIP {
            let at = start + self.encoder.get_constant_offsets().displacement_offset();
            self.patches.push(Patch { at, target: Target::Pool { instruction: start } });
        }
        Ok(())
    }

    fn set_operand(&self, instruction: &mut Instruction, position: u32, place: Allocation, bytes: u32) {
        if let Some(register) = place.as_reg() {
            instruction.set_op_register(position, registers::name(register, bytes));
        } else {
            let offset = self.spills_start + (place.index() as u32 * SLOT_BYTES) as i32;
            set_address(instruction, position, Register::RSP, offset);
        }
    }

    /// A move, a spill or a reload, of a whole register.
    fn copy(&mut self, from: Allocation, to: Allocation) -> Result<(), IcedError> {
        let class = from.as_reg().or(to.as_reg()).expect("the allocator moves through a register").class();
        let bytes = if class == VECTOR { self.program.vector_bytes } else { 8 };
        let mut instruction = Instruction::default();
        instruction.set_code(match (class, to.is_reg()) {
            (GPR, true) => Code::Mov_r64_rm64,
            (GPR, false) => Code::Mov_rm64_r64,
            (MASK, true) => Code::VEX_Kmovq_kr_km64,
            (MASK, false) => Code::VEX_Kmovq_m64_kr,
            (VECTOR, is_load) => if is_load { VMOVAPS } else { VMOVUPS_STORE }.code(bytes == 64, bytes),
        });
        self.set_operand(&mut instruction, 0, to, bytes);
        self.set_operand(&mut instruction, 1, from, bytes);
        self.write(&instruction)
    }

    fn thunk(&mut self, kept: &[(PReg, usize)]) -> Result<(), IcedError> {
        let mut homes =
            kept.iter().map(|&(register, slot)| (Allocation::reg(register), Allocation::stack(SpillSlot::new(slot))));
        self.spills_start += THUNK_BYTES;
        self.write(&Instruction::with1(Code::Push_r64, Register::R11)?)?;
        homes.clone().try_for_each(|(register, slot)| self.copy(register, slot))?;
        self.write(&Instruction::with(Code::VEX_Vzeroupper))?;
        self.move_stack_pointer(-self.frame.shadow_bytes)?;
        self.write(&Instruction::with1(Code::Call_rm64, Register::R11)?)?;
        self.move_stack_pointer(self.frame.shadow_bytes)?;
        homes.try_for_each(|(register, slot)| self.copy(slot, register))?;
        self.write(&Instruction::with1(Code::Pop_r64, Register::R11)?)?;
        self.write(&Instruction::with(Code::Retnq))
    }

    fn move_stack_pointer(&mut self, bytes: i32) -> Result<(), IcedError> {
        if bytes == 0 { Ok(()) } else { self.write(&Instruction::with2(Code::Add_rm64_imm8, Register::RSP, bytes)?) }
    }

    fn saved_vectors(&self) -> impl Iterator<Item = (Register, MemoryOperand)> + use<'a> {
        let frame = self.frame;
        frame.saved_vectors.iter().map(|&(register, slot)| {
            let offset = frame.spills_start + (slot as u32 * SLOT_BYTES) as i32;
            (registers::name(register, KEPT_VECTOR_BYTES), MemoryOperand::with_base_displ(Register::RSP, offset.into()))
        })
    }

    fn prologue(&mut self) -> Result<(), IcedError> {
        use Register::{R11, RAX, RSP};
        let frame = self.frame;
        for &register in &frame.saved {
            self.write(&Instruction::with1(Code::Push_r64, registers::name(register, 8))?)?;
        }
        if frame.bytes == 0 {
            return Ok(());
        }
        self.write(&Instruction::with2(Code::Mov_r64_rm64, RAX, RSP)?)?;
        // A frame that could step over the guard page touches every page, from the top down.
        let pages = (frame.bytes + frame.alignment + 8) / PAGE_BYTES;
        if pages > 0 {
            self.write(&Instruction::with2(
                Code::Lea_r64_m,
                R11,
                MemoryOperand::with_base_displ(RSP, (-pages * PAGE_BYTES).into()),
            )?)?;
            let start = self.length;
            self.write(&Instruction::with2(Code::Sub_rm64_imm32, RSP, PAGE_BYTES)?)?;
            self.write(&Instruction::with2(Code::Mov_rm64_r64, MemoryOperand::with_base(RSP), RAX)?)?;
            self.write(&Instruction::with2(Code::Cmp_r64_rm64, RSP, R11)?)?;
            self.write(&Instruction::with_branch(Code::Jne_rel8_64, start.wrapping_sub(self.length) as u64)?)?;
        }
        self.write(&Instruction::with2(
            Code::Lea_r64_m,
            RSP,
            MemoryOperand::with_base_displ(RAX, (-frame.bytes).into()),
        )?)?;
        self.write(&Instruction::with2(Code::And_rm64_imm8, RSP, -frame.alignment)?)?;
        self.write(&Instruction::with2(Code::Mov_rm64_r64, frame.old_stack_pointer(), RAX)?)?;
        for (register, home) in self.saved_vectors() {
            self.write(&Instruction::with2(Code::VEX_Vmovups_xmmm128_xmm, home, register)?)?;
        }
        let (arguments, area) = (8 * (frame.saved.len() as i32 + 1), self.program.outgoing_bytes as i32);
        for &[from, to] in &self.program.stack_params {
            let [from, to] = [(RAX, arguments + from), (RSP, area + to)]
                .map(|(base, offset)| MemoryOperand::with_base_displ(base, offset.into()));
            self.write(&Instruction::with2(Code::Mov_r64_rm64, R11, from)?)?;
            self.write(&Instruction::with2(Code::Mov_rm64_r64, to, R11)?)?;
        }
        Ok(())
    }

    fn epilogue(&mut self) -> Result<(), IcedError> {
        let frame = self.frame;
        for (register, home) in self.saved_vectors() {
            self.write(&Instruction::with2(Code::VEX_Vmovups_xmm_xmmm128, register, home)?)?;
        }
        if frame.bytes > 0 {
            self.write(&Instruction::with2(Code::Mov_r64_rm64, Register::RSP, frame.old_stack_pointer())?)?;
        }
        for &register in frame.saved.iter().rev() {
            self.write(&Instruction::with1(Code::Pop_r64, registers::name(register, 8))?)?;
        }
        self.write(&Instruction::with(Code::VEX_Vzeroupper))
    }
}
