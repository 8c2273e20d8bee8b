//! x86-64 instructions on virtual registers, in the form that the register allocator reads.

use std::ops::Range;

use iced_x86::{Code, Instruction, OpKind, Register};
use regalloc2::{Block, InstRange, Operand, PReg, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

use super::opcodes::after;
use super::registers::{self, GPR, MASK};
use crate::lir::FunctionId;
use crate::target::Cpu;

/// The contents of a vector register.
pub(super) type Bytes = SmallVec<[u8; 64]>;

/// The low `bytes` bytes of a virtual register.
#[derive(Clone, Copy)]
pub(super) struct Reg {
    pub(super) vreg: VReg,
    pub(super) bytes: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub(super) base: Base,
    pub(super) index: Option<Reg>,
    pub(super) scale: u8,
    pub(super) offset: i32,
    pub(super) is_broadcast: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Base {
    Reg(VReg),
    /// The function's stack area.
    Stack,
    /// The arguments of the next call, which lie below that.
    Outgoing,
    /// The constants behind the code.
    Pool,
    /// The start of a function, which the linker fills in.
    Function(FunctionId),
}

/// An operand, in the order of Intel's manual.
#[derive(Clone, Copy)]
pub(super) enum Arg {
    Write(Reg),
    Read(Reg),
    /// Read from a register or from wherever the value is spilled.
    ReadAny(Reg),
    /// The result, which overwrites the second value.
    Update(Reg, Reg),
    Memory(Memory),
    Byte(u8),
    Immediate(OpKind, i64),
    /// A register whose value does not matter, or the stack pointer.
    Physical(Register),
    /// The write mask. Other lanes of the result keep their values.
    Mask(VReg),
    /// The write mask. Other lanes of the result are cleared.
    ZeroingMask(VReg),
    /// A register that the instruction uses without naming it.
    Implicit(Operand),
    None,
}

/// A condition on the flags, as the processor numbers them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Condition(pub(super) u8);

impl Condition {
    pub(super) const BELOW: Condition = Condition(2);
    pub(super) const EQUAL: Condition = Condition(4);
    pub(super) const ABOVE: Condition = Condition(7);
    pub(super) const PARITY: Condition = Condition(10);
    pub(super) const LESS: Condition = Condition(12);
    pub(super) const GREATER: Condition = Condition(15);
}

impl std::ops::Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        Condition(self.0 ^ 1)
    }
}

/// The moves that the allocator inserts keep the flags, so a comparison and its user are separate instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Plain,
    /// Defines the parameters.
    Entry,
    Call,
    /// Calls the address in `r11` through a thunk that keeps the registers, so that hot code spills nothing for it.
    ColdCall,
    Jump,
    /// To the first successor if the condition holds.
    Branch(Condition),
    Return,
}

pub(super) struct Inst {
    pub(super) kind: Kind,
    /// Complete but for the registers.
    pub(super) template: Instruction,
    pub(super) operands: Range<u32>,
    /// The function whose distance the last four bytes hold.
    pub(super) target: Option<FunctionId>,
}

/// Where in its template the register of an operand goes, and at what size.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Operand { position: u8, bytes: u8 },
    Base,
    Index { bytes: u8 },
    Mask,
    Nowhere,
}

#[derive(Default)]
pub(super) struct BlockData {
    pub(super) insts: Range<usize>,
    pub(super) params: SmallVec<[VReg; 4]>,
    /// What the final jump passes. A branch passes nothing.
    pub(super) args: SmallVec<[VReg; 4]>,
    pub(super) predecessors: SmallVec<[Block; 4]>,
    pub(super) successors: SmallVec<[Block; 2]>,
    pub(super) is_cold: bool,
    /// Laid out behind the code that usually runs.
    pub(super) is_aside: bool,
    pub(super) heads_inner_loop: bool,
}

#[derive(Default)]
pub(super) struct Program {
    pub(super) insts: Vec<Inst>,
    pub(super) operands: Vec<Operand>,
    /// One for each operand.
    pub(super) slots: Vec<Slot>,
    pub(super) blocks: Vec<BlockData>,
    pub(super) pool: Vec<u8>,
    pub(super) vregs: usize,
    /// The size of a whole vector register.
    pub(super) vector_bytes: u32,
    /// The size of what [`Base::Stack`] points into.
    pub(super) stack_bytes: u64,
    /// The size of what [`Base::Outgoing`] points into, a multiple of `vector_bytes`.
    pub(super) outgoing_bytes: u32,
    /// For each parameter that arrives on the stack, its offset among the arguments and that of its copy in the area.
    pub(super) stack_params: Vec<[i32; 2]>,
    /// What a call may overwrite.
    pub(super) caller_saved: PRegSet,
}

impl Reg {
    pub(super) fn sized(self, bytes: u32) -> Reg {
        Reg { bytes, ..self }
    }
}

impl Memory {
    pub(super) fn at(base: Base, offset: i32) -> Memory {
        Memory { base, index: None, scale: 1, offset, is_broadcast: false }
    }
}

impl Program {
    pub(super) fn reset(&mut self, cpu: Cpu, stack_bytes: u64, outgoing_bytes: u32) {
        self.insts.clear();
        self.operands.clear();
        self.slots.clear();
        self.blocks.clear();
        self.pool.clear();
        self.stack_params.clear();
        (self.vregs, self.vector_bytes, self.stack_bytes) = (0, cpu.vector_bits() / 8, stack_bytes);
        self.outgoing_bytes = outgoing_bytes.next_multiple_of(self.vector_bytes);
        self.caller_saved = cpu.convention().caller_saved();
    }

    /// The offset of `size` more bytes in the stack area, aligned to their size.
    pub(super) fn new_slot(&mut self, size: u32) -> i32 {
        let offset = self.stack_bytes.next_multiple_of(size.into());
        self.stack_bytes = offset + u64::from(size);
        offset as i32
    }

    pub(super) fn new_vreg(&mut self, class: RegClass) -> VReg {
        // Past the limit, the program is refused before anything reads these numbers.
        self.vregs += 1;
        VReg::new((self.vregs - 1).min(VReg::MAX - 1), class)
    }

    pub(super) fn push(&mut self, kind: Kind, code: Code, args: &[Arg]) {
        let (start, mut target) = (self.operands.len(), None);
        let mut template = Instruction::default();
        template.set_code(code);
        if code == Code::Call_rel32_64 {
            template.set_op0_kind(OpKind::NearBranch64);
        }
        let mut position = 0;
        for &arg in args {
            let slot = |reg: Reg| Slot::Operand { position: position as u8, bytes: reg.bytes as u8 };
            match arg {
                Arg::Write(reg) => self.bind(Operand::reg_def(reg.vreg), slot(reg)),
                Arg::Read(reg) => self.bind(Operand::reg_use(reg.vreg), slot(reg)),
                Arg::ReadAny(reg) => self.bind(Operand::any_use(reg.vreg), slot(reg)),
                Arg::Update(result, input) => {
                    self.bind(Operand::reg_reuse_def(result.vreg, self.operands.len() + 1 - start), slot(result));
                    self.bind(Operand::reg_use(input.vreg), Slot::Nowhere);
                }
                Arg::Memory(memory) => {
                    self.bind_address(&mut template, position, memory);
                    if let Base::Function(function) = memory.base {
                        target = Some(function);
                    }
                }
                Arg::Byte(byte) => {
                    template.set_op_kind(position, OpKind::Immediate8);
                    template.set_immediate8(byte);
                }
                Arg::Immediate(kind, value) => {
                    template.set_op_kind(position, kind);
                    template.set_immediate_i64(position, value);
                }
                Arg::Physical(register) => template.set_op_register(position, register),
                Arg::Mask(mask) | Arg::ZeroingMask(mask) => {
                    debug_assert_eq!(mask.class(), MASK);
                    template.set_zeroing_masking(matches!(arg, Arg::ZeroingMask(_)));
                    self.bind(Operand::reg_use(mask), Slot::Mask);
                    continue;
                }
                Arg::Implicit(operand) => {
                    self.bind(operand, Slot::Nowhere);
                    continue;
                }
                Arg::None => continue,
            }
            position += 1;
        }
        self.insts.push(Inst { kind, template, operands: start as u32..self.operands.len() as u32, target });
    }

    fn bind(&mut self, operand: Operand, slot: Slot) {
        self.operands.push(operand);
        self.slots.push(slot);
    }

    fn bind_address(&mut self, template: &mut Instruction, position: u32, memory: Memory) {
        let base = if matches!(memory.base, Base::Pool | Base::Function(_)) { Register::RIP } else { Register::RSP };
        let start = if matches!(memory.base, Base::Stack) { self.outgoing_bytes as i32 } else { 0 };
        set_address(template, position, base, memory.offset.wrapping_add(start));
        template.set_memory_index_scale(memory.scale.into());
        template.set_is_broadcast(memory.is_broadcast);
        if let Base::Reg(base) = memory.base {
            debug_assert_eq!(base.class(), GPR);
            self.bind(Operand::reg_use(base), Slot::Base);
        }
        if let Some(index) = memory.index {
            self.bind(Operand::reg_use(index.vreg), Slot::Index { bytes: index.bytes as u8 });
        }
    }

    pub(super) fn operand_range(&self, inst: usize) -> Range<usize> {
        let Range { start, end } = self.insts[inst].operands;
        start as usize..end as usize
    }
}

/// An operand that has to be in `home`.
pub(super) fn reads(reg: Reg, home: PReg) -> Arg {
    Arg::Implicit(Operand::reg_fixed_use(reg.vreg, home))
}

/// A result that appears in `home`.
pub(super) fn writes(reg: Reg, home: PReg) -> Arg {
    Arg::Implicit(Operand::reg_fixed_def(reg.vreg, home))
}

/// The 32-bit or the 64-bit form, as the register requires.
pub(super) fn fitted(code: Code, reg: Reg) -> Code {
    after(code, u32::from(reg.bytes == 8))
}

/// Makes an operand `[base + offset]`, with the shortest displacement that the encoder finds.
pub(super) fn set_address(instruction: &mut Instruction, position: u32, base: Register, offset: i32) {
    instruction.set_op_kind(position, OpKind::Memory);
    instruction.set_memory_base(base);
    instruction.set_memory_displacement64(i64::from(offset) as u64);
    instruction.set_memory_displ_size(if base == Register::RIP { 8 } else { u32::from(offset != 0) });
}

impl regalloc2::Function for Program {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let Range { start, end } = self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(start), regalloc2::Inst::new(end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].kind == Kind::Return
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].kind, Kind::Jump | Kind::Branch(_))
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.operands[self.operand_range(inst.index())]
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        let mut clobbers = match self.insts[inst.index()].kind {
            Kind::Call => self.caller_saved,
            Kind::ColdCall => registers::LOST_IN_THUNK,
            _ => return PRegSet::empty(),
        };
        for result in self.inst_operands(inst).iter().filter(|operand| operand.kind() == regalloc2::OperandKind::Def) {
            clobbers.remove(PReg::new(0, result.class()));
        }
        clobbers
    }

    fn num_vregs(&self) -> usize {
        self.vregs
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == registers::VECTOR { (self.vector_bytes / registers::SLOT_BYTES) as usize } else { 1 }
    }
}
