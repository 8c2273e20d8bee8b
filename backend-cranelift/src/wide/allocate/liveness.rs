//! What the allocator has to know ahead: where each value is live and used, and what each loop needs.
//!
//! This takes time in proportion to the length of all live ranges, which `legalize::spill` keeps linear.

use regalloc2::{OperandConstraint, OperandKind, VReg};

use super::file::{CLASSES, File, Register};
use super::lists::Lists;
use crate::object::Failure;
use crate::wide::machine::{Kind, Program};

/// A number for each class of registers.
type Counts = [u32; 3];

pub(super) struct Liveness {
    pub(super) lives: Vec<Life>,
    pub(super) blocks: Vec<BlockFacts>,
    /// For each block, the values that are live at its start, without its parameters.
    pub(super) live_in: Lists<VReg>,
    /// For each value, its uses in order.
    pub(super) uses: Lists<Use>,
    /// For each operand, whether its value is dead after the instruction.
    pub(super) ends: Vec<bool>,
    /// The calls that are not cold, in order.
    calls: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Use {
    pub(super) at: u32,
    pub(super) block: u32,
}

#[derive(Clone)]
pub(super) struct Life {
    pub(super) value: VReg,
    pub(super) block: usize,
    /// The first instruction that can use it.
    pub(super) born: usize,
    /// The first and the last instruction at which its slot may be in use.
    pub(super) hull: [usize; 2],
    /// The parameter or the result that takes its place.
    pub(super) heir: Option<VReg>,
    /// The register that an instruction wants it in.
    pub(super) fixed: Option<Register>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct BlockFacts {
    /// 0 if it is cold, and else one more than the loops that it is in.
    pub(super) heat: u32,
    /// If a loop starts here, its last block.
    pub(super) latch: Option<usize>,
    /// The most registers that are needed at once in the block, or in the hot blocks of the loop that starts here.
    pub(super) pressure: Counts,
}

impl Liveness {
    pub(super) fn new(program: &Program, file: &File) -> Result<Self, Failure> {
        let unborn = Life { value: VReg::invalid(), block: 0, born: 0, hull: [0; 2], heir: None, fixed: None };
        let (mut lives, mut calls) = (vec![unborn; program.vregs], Vec::new());
        let mut uses = Vec::with_capacity(program.operands.len());
        for (block, data) in program.blocks.iter().enumerate() {
            let mut define = |value: VReg, born: usize| {
                assert_eq!(lives[value.vreg()].value, VReg::invalid(), "a value has one definition");
                lives[value.vreg()] = Life { value, block, born, hull: [born; 2], heir: None, fixed: None };
            };
            let mut note =
                |value: VReg, at| uses.push((value.vreg() as u32, Use { at: at as u32, block: block as u32 }));
            data.params.iter().for_each(|&param| define(param, data.insts.start));
            for at in data.insts.clone() {
                calls.extend((program.insts[at].kind == Kind::Call).then_some(at));
                for operand in &program.operands[program.operand_range(at)] {
                    match operand.kind() {
                        OperandKind::Def => define(operand.vreg(), at + 1),
                        OperandKind::Use => note(operand.vreg(), at),
                    }
                }
            }
            data.args.iter().for_each(|&arg| note(arg, data.insts.end - 1));
        }
        let uses = Lists::new(program.vregs, &uses);
        let live_in = find_live_blocks(program, &uses, &mut lives)?;
        let (blocks, ends) = (vec![BlockFacts::default(); program.blocks.len()], vec![false; program.operands.len()]);
        let mut liveness = Self { lives, blocks, live_in, uses, ends, calls };
        let (lost, mut live_where) = (CLASSES.map(|it| (file.usable(it) - file.kept).size()), vec![0; program.vregs]);
        (0..program.blocks.len())
            .rev()
            .for_each(|block| liveness.go_back_through(program, block, lost, &mut live_where));
        liveness.find_loops(program);
        Ok(liveness)
    }

    pub(super) fn crosses_call(&self, value: VReg) -> bool {
        let [first, last] = self.lives[value.vreg()].hull;
        self.calls.get(self.calls.partition_point(|&call| call < first)).is_some_and(|&call| call < last)
    }

    /// `lost` is what a call overwrites. A value is live while `live_where` has the number after that of the block.
    fn go_back_through(&mut self, program: &Program, block: usize, lost: Counts, live_where: &mut [usize]) {
        let (data, mut live) = (&program.blocks[block], Counts::default());
        let set_live = |live: &mut Counts, live_where: &mut [usize], value: VReg| {
            let was_dead = std::mem::replace(&mut live_where[value.vreg()], block + 1) != block + 1;
            live[value.class() as usize] += u32::from(was_dead);
        };
        let onward = data.successors.iter().flat_map(|to| &self.live_in[to.index()]);
        onward.chain(&data.args).for_each(|&value| set_live(&mut live, live_where, value));
        for (&arg, &param) in
            data.args.iter().zip(data.successors.iter().flat_map(|to| &program.blocks[to.index()].params))
        {
            let (jump, [first, last]) = (data.insts.end - 1, self.lives[param.vreg()].hull);
            self.lives[param.vreg()].hull = [first.min(jump), last.max(jump)];
            self.lives[arg.vreg()].heir = Some(param);
        }
        let mut peak = live;
        for at in data.insts.clone().rev() {
            let (operands, ends) =
                (&program.operands[program.operand_range(at)], &mut self.ends[program.operand_range(at)]);
            for (operand, ends) in operands.iter().zip(&mut *ends) {
                *ends = live_where[operand.vreg().vreg()] != block + 1;
            }
            let mut copies = Counts::default();
            for (operand, &is_dead) in operands.iter().zip(&*ends).filter(|(it, _)| it.kind() == OperandKind::Def) {
                live[operand.class() as usize] -= u32::from(!is_dead);
                match operand.constraint() {
                    OperandConstraint::Reuse(input) if ends[input] => {
                        self.lives[operands[input].vreg().vreg()].heir = Some(operand.vreg());
                    }
                    OperandConstraint::Reuse(_) => copies[operand.class() as usize] += 1,
                    _ => {}
                }
            }
            if program.insts[at].kind == Kind::Call {
                raise(&mut peak, live, lost);
            }
            for operand in operands.iter().filter(|operand| operand.kind() == OperandKind::Use) {
                set_live(&mut live, live_where, operand.vreg());
                if let (OperandConstraint::FixedReg(register), false) = (operand.constraint(), data.is_cold) {
                    self.lives[operand.vreg().vreg()].fixed = Some(Register::new(register));
                }
            }
            raise(&mut peak, live, copies);
        }
        self.blocks[block].pressure = peak;
    }

    /// A loop is taken to be the blocks from the target of a jump back up to that jump. Only speed depends on it.
    fn find_loops(&mut self, program: &Program) {
        let mut open: Vec<[usize; 2]> = Vec::new();
        for (block, data) in program.blocks.iter().enumerate() {
            let latest = data.predecessors.iter().map(|from| from.index()).max().filter(|&from| from >= block);
            let latch = latest.map(|latch| open.last().map_or(latch, |&[_, outer]| latch.min(outer)));
            open.extend(latch.map(|latch| [block, latch]));
            let heat = if data.is_cold { 0 } else { 1 + open.len().saturating_sub(data.is_aside.into()) as u32 };
            self.blocks[block] = BlockFacts { heat, latch, ..self.blocks[block] };
            let mut inner = if data.is_cold { Counts::default() } else { self.blocks[block].pressure };
            while let Some(&[header, latch]) = open.last() {
                raise(&mut self.blocks[header].pressure, inner, Counts::default());
                if latch > block {
                    break;
                }
                inner = if program.blocks[header].is_cold { inner } else { self.blocks[header].pressure };
                open.pop();
            }
        }
    }
}

/// Walks back from the uses of each value to its definition, and widens its hull on the way.
fn find_live_blocks(program: &Program, uses: &Lists<Use>, lives: &mut [Life]) -> Result<Lists<VReg>, Failure> {
    let (mut visitors, mut pending) = (vec![usize::MAX; program.blocks.len()], Vec::new());
    let mut found = Vec::with_capacity(2 * program.insts.len());
    for (number, life) in lives.iter_mut().enumerate() {
        let Some(last) = uses[number].last() else { continue };
        if life.value == VReg::invalid() || (uses[number][0].at as usize) < life.born {
            return Err(Failure::Internal(format!("the virtual register {number} is used before it is defined")));
        }
        life.hull[1] = last.at as usize;
        visitors[life.block] = number;
        pending.extend(uses[number].iter().map(|it| it.block as usize).filter(|&block| block != life.block));
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut visitors[block], number) == number {
                continue;
            }
            if block < life.block {
                return Err(Failure::Internal(format!("a path leads around the virtual register {number}")));
            }
            found.push((block as u32, life.value));
            for from in &program.blocks[block].predecessors {
                life.hull[1] = life.hull[1].max(program.blocks[from.index()].insts.end - 1);
                pending.push(from.index());
            }
        }
    }
    Ok(Lists::new(program.blocks.len(), &found))
}

fn raise(peak: &mut Counts, live: Counts, more: Counts) {
    *peak = std::array::from_fn(|class| peak[class].max(live[class] + more[class]));
}
