//! Instruction selection: from a legalized function to x86-64 instructions on virtual registers.
//!
//! Blocks and instructions are visited last to first, so every use of a value is seen before its definition. A user
//! may absorb a load, a comparison or a constant, and a value whose register nobody has asked for is not computed.

mod calls;
mod masks;
mod memory;
mod operands;
mod pressure;
mod scalar;
mod shuffle;
mod vector;

use hashbrown::HashMap;
use iced_x86::Code;
use regalloc2::{Operand, PReg, VReg};
use smallvec::SmallVec;

use super::machine::{Arg, BlockData, Bytes, Kind, Program, Reg};
use super::opcodes::Family;
use super::registers::{GPR, MASK, class_of};
use crate::legalize::Legalized;
use crate::lir::{Block, Cfg, Edge, Exit, Function, Inst, Op, Type};
use crate::target::{Cpu, Level};

pub(super) fn select(legal: &Legalized, cpu: Cpu, out: &mut Program) {
    let Legalized { function, cfg, uses, .. } = legal;
    out.reset(cpu, function.stack_bytes, calls::outgoing_bytes(function, cpu.convention()));
    let points = points(function, cfg);
    let mut selector = Selector {
        cpu,
        is_evex: cpu.has(Level::V4),
        function,
        cfg,
        uses,
        out,
        numbers: vec![regalloc2::Block::invalid(); function.blocks.len()],
        vregs: vec![VReg::invalid(); function.insts.len()],
        budgets: pressure::Budgets::new(legal, &points, cpu),
        points,
        here: Point::default(),
        pooled: HashMap::new(),
    };
    selector.number_blocks();
    for &block in cfg.order().iter().rev() {
        selector.block(block);
    }
    let total = out.insts.len();
    out.insts.reverse();
    for block in &mut out.blocks {
        block.insts = total - block.insts.end..total - block.insts.start;
    }
}

struct Selector<'a> {
    cpu: Cpu,
    is_evex: bool,
    function: &'a Function,
    cfg: &'a Cfg,
    uses: &'a [u32],
    /// Holds its instructions last to first until the end.
    out: &'a mut Program,
    numbers: Vec<regalloc2::Block>,
    /// Invalid until a user asks for it.
    vregs: Vec<VReg>,
    points: Vec<Point>,
    here: Point,
    budgets: pressure::Budgets,
    /// Where each constant lies in the pool.
    pooled: HashMap<Bytes, i32>,
}

/// Where an instruction stands.
#[derive(Clone, Copy)]
struct Point {
    block: Block,
    /// Two instructions have the same epoch if they share a block and nothing writes memory between them.
    epoch: u32,
}

impl Default for Point {
    fn default() -> Point {
        Point { block: Block::ENTRY, epoch: u32::MAX }
    }
}

fn points(function: &Function, cfg: &Cfg) -> Vec<Point> {
    let (mut points, mut epoch) = (vec![Point::default(); function.insts.len()], 0);
    for &block in cfg.order() {
        epoch += 1;
        for &value in function[block].params.iter().chain(&function[block].insts) {
            points[value.index()] = Point { block, epoch };
            epoch += u32::from(function[value].op.writes_memory());
        }
    }
    points
}

impl Selector<'_> {
    /// The allocator needs a block of its own on a branch's edge, wherever it may have to put moves.
    fn is_split(&self, edge: &Edge) -> bool {
        !edge.args.is_empty() || self.cfg.predecessors(edge.to).len() > 1
    }

    /// The edges of a block that get blocks, in the order in which those follow it: a back edge first.
    fn split_edges(&self, block: Block) -> SmallVec<[usize; 2]> {
        let Exit::Branch(_, edges) = &self.function[block].exit else { return SmallVec::new() };
        let order = if self.cfg.dominates(edges[1].to, block) { [1, 0] } else { [0, 1] };
        order.into_iter().filter(|&side| self.is_split(&edges[side])).collect()
    }

    fn number_blocks(&mut self) {
        let cfg = self.cfg;
        for &block in cfg.order() {
            self.numbers[block.index()] = regalloc2::Block::new(self.out.blocks.len());
            let is_cold = cfg.is_cold(block);
            let heads_inner_loop =
                cfg.innermost_loop(block).is_some_and(|looped| cfg.header(looped) == block && cfg.is_innermost(looped));
            self.out.blocks.push(BlockData { is_cold, is_aside: is_cold, heads_inner_loop, ..BlockData::default() });
            let edges = self.function[block].exit.edges();
            let is_latch = edges.iter().any(|edge| cfg.dominates(edge.to, block));
            for side in self.split_edges(block) {
                let is_cold = is_cold || cfg.is_cold(edges[side].to);
                let is_aside = is_cold || (!is_latch && cfg.depth(edges[side].to) < cfg.depth(block));
                self.out.blocks.push(BlockData { is_cold, is_aside, ..BlockData::default() });
            }
        }
    }

    fn block(&mut self, block: Block) {
        let (data, number) = (&self.function[block], self.numbers[block.index()]);
        let last = data.insts.last().filter(|&&last| !self.function[last].op.writes_memory());
        self.here = Point { block, epoch: last.map_or(0, |last| self.points[last.index()].epoch) };

        let mut successors: SmallVec<[_; 2]> =
            data.exit.edges().iter().map(|edge| self.numbers[edge.to.index()]).collect();
        for (position, side) in self.split_edges(block).into_iter().enumerate().rev() {
            successors[side] = regalloc2::Block::new(number.index() + 1 + position);
            let start = self.out.insts.len();
            self.in_order(|this| this.jump(successors[side], &data.exit.edges()[side]));
            self.out.blocks[successors[side].index()].insts = start..self.out.insts.len();
        }

        let start = self.out.insts.len();
        self.in_order(|this| match &data.exit {
            Exit::Open => unreachable!("a block that is reached has an exit"),
            Exit::Jump(edge) => this.jump(number, edge),
            Exit::Branch(condition, _) => {
                let condition = this.condition(*condition);
                this.out.push(Kind::Branch(condition), Code::INVALID, &[]);
                successors.iter().for_each(|&to| this.connect(number, to));
            }
            Exit::Return(value) => {
                let result = value.map(|value| this.passed(value));
                let result = result.map(|vreg| Arg::Implicit(Operand::reg_fixed_use(vreg, PReg::new(0, vreg.class()))));
                this.out.push(Kind::Return, Code::Retnq, result.as_slice());
            }
        });
        self.in_order(|this| this.prepare_loop(block));
        for &value in data.insts.iter().rev() {
            let inst = &self.function[value];
            if self.is_wanted(value) || inst.op.writes_memory() {
                self.here = self.points[value.index()];
                let result = (inst.ty != Type::VOID).then(|| self.own_reg(value));
                self.in_order(|this| this.inst(inst, result));
            }
        }
        let params: SmallVec<[Reg; 4]> = data.params.iter().map(|&param| self.own_reg(param)).collect();
        if block == Block::ENTRY {
            self.in_order(|this| this.receive_arguments(&params));
        } else {
            self.out.blocks[number.index()].params = params.iter().map(|param| param.vreg).collect();
        }
        self.out.blocks[number.index()].insts = start..self.out.insts.len();
    }

    /// Lets `emit` write its instructions first to last.
    fn in_order(&mut self, emit: impl FnOnce(&mut Self)) {
        let start = self.out.insts.len();
        emit(self);
        self.out.insts[start..].reverse();
    }

    fn jump(&mut self, from: regalloc2::Block, edge: &Edge) {
        self.out.blocks[from.index()].args = edge.args.iter().map(|&arg| self.passed(arg)).collect();
        self.out.push(Kind::Jump, Code::INVALID, &[]);
        self.connect(from, self.numbers[edge.to.index()]);
    }

    fn connect(&mut self, from: regalloc2::Block, to: regalloc2::Block) {
        self.out.blocks[from.index()].successors.push(to);
        self.out.blocks[to.index()].predecessors.push(from);
    }

    fn inst(&mut self, inst: &Inst, result: Option<Reg>) {
        match (inst.op, result) {
            (Op::Call { .. }, _) => self.call(inst, result),
            (_, None) => self.store(inst),
            (op, Some(result)) if op.scale().is_some() => self.load(inst, result),
            (_, Some(result)) => match class_of(inst.ty) {
                GPR => self.scalar(inst, result),
                MASK => self.mask(inst, result),
                _ => self.vector(inst, result),
            },
        }
    }

    fn emit(&mut self, code: Code, args: &[Arg]) {
        self.out.push(Kind::Plain, code, args);
    }

    /// Emits the form of a vector instruction whose widest register holds `bytes` bytes.
    fn emit_sized(&mut self, family: Family, bytes: u32, args: &[Arg]) {
        self.emit(family.code(self.is_evex, bytes), args);
    }
}
