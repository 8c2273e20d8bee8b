//! Rewrites a function into the instructions that one code generator covers, and optimizes it on the way.
//!
//! The function is built anew, in one pass. Each instruction is folded if it can be; else expanded, if the generator
//! lacks it; else merged with an equal one or placed in the outermost loop that it can be. Expansions are built in
//! the same way, so they may use any simpler operation, and their invariant parts leave the loop too.

mod address;
mod casts;
mod division;
mod floats;
mod fold;
mod idioms;
mod induction;
mod integers;
mod lanes;
mod masks;
mod memory;
mod place;
mod schedule;
mod spill;
mod tidy;

use hashbrown::HashMap;

use crate::lir::{Block, BlockData, Builder, Cfg, Edge, Exit, Function, Inst, Op, Sink, Type, Value};
use crate::target::Cpu;

/// What a code generator can do by itself.
#[derive(Clone, Copy)]
pub(crate) struct Coverage {
    pub(crate) cpu: Cpu,
    /// If not, every mask becomes a vector of integers that are 0 or -1, as wide as the lanes that it governs.
    pub(crate) has_mask_registers: bool,
    /// Is never asked about constants, nor about `Neg` and `Not`, which become `Sub` and `Xor`. Nor about division,
    /// which a generator has to cover for `i32` and `i64`, given operands for which it cannot trap.
    pub(crate) covers: fn(Cpu, &Function, &Inst) -> bool,
}

/// A function that holds only covered instructions and no unused value. Each access has a 32-bit offset, and no value
/// lives long in a register.
pub(crate) struct Legalized {
    pub(crate) function: Function,
    pub(crate) cfg: Cfg,
    /// How often each value is used.
    pub(crate) uses: Vec<u32>,
    /// For each loop, whether it is short enough for a generator to keep constants in registers throughout.
    pub(crate) is_short: Vec<bool>,
}

impl Legalized {
    /// The number of instructions.
    pub(crate) fn size(&self) -> usize {
        self.cfg.order().iter().map(|&block| self.function[block].insts.len() + 1).sum()
    }
}

pub(crate) fn legalize(source: &Function, coverage: Coverage) -> Legalized {
    let mut source = source.clone();
    let cfg = tidy::add_preheaders(&mut source);
    let sole_arguments = tidy::sole_arguments(&source, &cfg);
    let function = Function {
        name: std::mem::take(&mut source.name),
        result: source.result,
        insts: Vec::with_capacity(source.insts.len()),
        blocks: source.blocks.iter().map(|block| BlockData { cold: block.cold, ..BlockData::default() }).collect(),
        stack_bytes: source.stack_bytes,
        ..Function::default()
    };
    let state = State {
        coverage,
        cfg: &cfg,
        homes: Vec::with_capacity(source.insts.len()),
        last_writes: vec![None; source.blocks.len()],
        known: HashMap::with_capacity(source.insts.len()),
        lane_lists: HashMap::new(),
        scratch: None,
    };
    let mut copier = Copier {
        source: &source,
        out: Builder::with_sink(function, state),
        copies: vec![Value::NONE; source.insts.len()],
        sole_arguments,
        reached: vec![false; source.blocks.len()],
        lost_edges: false,
    };
    copier.copy_blocks();
    copier.out.reduce_strength();
    let (mut function, lost_edges) = (copier.out.finish(), copier.lost_edges);
    let cfg = if lost_edges { Cfg::new(&function) } else { cfg };
    let mut uses = tidy::remove_unused(&mut function, &cfg);
    let mut cfg = if tidy::merge_blocks(&mut function, &cfg) { Cfg::new(&function) } else { cfg };
    if spill::is_long(&function, &cfg) {
        cfg = spill::split_long_blocks(&mut function, cfg);
        spill::cut_large_webs(&mut function, &cfg);
        spill::spill_long_ranges(&mut function, &cfg);
        uses = tidy::remove_unused(&mut function, &cfg);
    }
    schedule::schedule(&mut function, &cfg, &uses);
    Legalized { is_short: spill::short_loops(&function, &cfg), function, cfg, uses }
}

/// The builder of the new function. The other files of this module add its rules.
type Legalizer<'c> = Builder<State<'c>>;

struct State<'c> {
    coverage: Coverage,
    cfg: &'c Cfg,
    /// The block of each value.
    homes: Vec<Block>,
    /// The latest instruction of each block that writes memory.
    last_writes: Vec<Option<Value>>,
    /// The latest value of each pure instruction.
    known: HashMap<Inst, Value>,
    /// Where each list of lanes starts in the pool.
    lane_lists: HashMap<Vec<u64>, i64>,
    /// Stack memory that stands in for the clear lanes of a masked access.
    scratch: Option<Value>,
}

impl Sink for State<'_> {
    fn accept(out: &mut Builder<Self>, mut inst: Inst) -> Value {
        if !out.sink.coverage.has_mask_registers
            && let Some(value) = out.hold_masks_in_lanes(&mut inst)
        {
            return value;
        }
        match out.fold(&mut inst) {
            Some(value) => value,
            None if inst.op.is_constant() || out.covers(&inst) => out.place(inst),
            None => out.expand(inst),
        }
    }

    fn holds_mask(ty: Type) -> bool {
        !ty.is_float()
    }
}

impl Legalizer<'_> {
    fn covers(&self, inst: &Inst) -> bool {
        let Coverage { cpu, covers, .. } = self.sink.coverage;
        !matches!(inst.op, Op::Binary(op) if op.is_division()) && covers(cpu, &self.function, inst)
    }

    /// Builds an instruction only if that takes no expansion, which might lead back to where it came from.
    fn if_covered(&mut self, inst: Inst) -> Option<Value> {
        self.covers(&inst).then(|| self.rebuild(inst))
    }

    fn rebuild(&mut self, inst: Inst) -> Value {
        State::accept(self, inst)
    }

    fn fits_register(&self, ty: Type) -> bool {
        ty.bits() <= self.sink.coverage.cpu.vector_bits()
    }

    fn expand(&mut self, inst: Inst) -> Value {
        let [a, b, ..] = inst.args;
        let expanded = match inst.op {
            Op::Unary(op) if inst.ty.is_float() => self.expand_float_unary(op, a),
            Op::Unary(op) => self.expand_int_unary(op, inst),
            Op::Binary(op) if inst.ty.is_float() => Some(self.expand_float_binary(op, a, b)),
            Op::Binary(op) => self.expand_int_binary(op, inst),
            Op::Fma => self.expand_fma(inst),
            Op::IntCompare(cond) => Some(self.expand_int_compare(cond, a, b)),
            Op::FloatCompare(cond) => Some(self.expand_float_compare(cond, a, b)),
            Op::Cast(op) => self.expand_cast(op, inst.ty, a),
            Op::Extract | Op::Insert | Op::Shuffle => Some(self.expand_lane_move(inst)),
            Op::Half | Op::Concat => Some(self.expand_lane_move(inst)),
            op if op.scale().is_some() => Some(self.expand_masked_access(inst)),
            _ => Some(self.expand_mask_op(inst)),
        };
        expanded.unwrap_or_else(|| self.lane_by_lane(inst))
    }
}

/// Feeds the old function to the legalizer.
struct Copier<'s, 'c> {
    source: &'s Function,
    out: Legalizer<'c>,
    copies: Vec<Value>,
    sole_arguments: Vec<Value>,
    /// Whether an edge to each block has been copied, which also makes its parameters.
    reached: Vec<bool>,
    lost_edges: bool,
}

impl Copier<'_, '_> {
    fn copy_blocks(&mut self) {
        let source = self.source;
        for &param in &source[Block::ENTRY].params {
            self.copies[param.index()] = self.out.add_placed_param(Block::ENTRY, source.ty(param));
        }
        self.reached[0] = true;
        for &block in self.out.sink.cfg.order() {
            // A block that folded branches have cut off so far may yet be the second entry of a cycle.
            if !std::mem::replace(&mut self.reached[block.index()], true) {
                for &param in &source[block].params {
                    if !self.sole_arguments[param.index()].is_some() {
                        let ty = self.out.held_type(source.ty(param));
                        self.copies[param.index()] = self.out.add_placed_param(block, ty);
                    }
                }
            }
            self.out.switch_to(block);
            for &value in &source[block].insts {
                self.copies[value.index()] = self.copy_inst(source[value]);
            }
            self.out.function.blocks[block.index()].exit = self.copy_exit(&source[block].exit);
        }
    }

    fn copy_of(&mut self, value: Value) -> Value {
        let value = tidy::resolve(&self.sole_arguments, value);
        if !self.copies[value.index()].is_some() {
            debug_assert!(self.source[value].op.is_constant(), "{value:?} does not dominate its use");
            self.copies[value.index()] = self.copy_inst(self.source[value]);
        }
        self.copies[value.index()]
    }

    fn copy_inst(&mut self, old: Inst) -> Value {
        let source = self.source;
        let mut inst = Inst { args: old.args.map(|arg| if arg.is_some() { self.copy_of(arg) } else { arg }), ..old };
        match inst.op {
            Op::Lanes | Op::Shuffle => {
                inst.imm = self.out.lane_pool.len() as i64;
                self.out.function.lane_pool.extend_from_slice(source.lanes(&old));
            }
            Op::Call { .. } => {
                inst.imm = self.out.arg_pool.len() as i64;
                for &arg in source.call_args(&old) {
                    let arg = self.copy_of(arg);
                    self.out.function.arg_pool.push(arg);
                }
            }
            // Only the old function can tell a mask from a vector of bytes.
            Op::Extract | Op::Insert if source.ty(old.args[0]).is_mask() => return self.out.access_mask_lane(inst),
            _ => {}
        }
        self.out.rebuild(inst)
    }

    fn copy_exit(&mut self, exit: &Exit) -> Exit {
        match exit {
            Exit::Open => unreachable!("a block that is reached has an exit"),
            Exit::Return(value) => Exit::Return(value.map(|value| self.copy_of(value))),
            Exit::Jump(edge) => Exit::Jump(self.copy_edge(edge)),
            Exit::Branch(condition, edges) => {
                let condition = self.copy_of(*condition);
                if let Some(bits) = self.out.constant(condition) {
                    self.lost_edges = true;
                    return Exit::Jump(self.copy_edge(&edges[usize::from(bits == 0)]));
                }
                let [then, otherwise] = edges.each_ref().map(|edge| self.copy_edge(edge));
                match self.out.negated(condition) {
                    Some(opposite) => Exit::Branch(opposite, [otherwise, then]),
                    None => Exit::Branch(condition, [then, otherwise]),
                }
            }
        }
    }

    fn copy_edge(&mut self, edge: &Edge) -> Edge {
        let is_first = !std::mem::replace(&mut self.reached[edge.to.index()], true);
        let mut copy = Edge { to: edge.to, args: Default::default() };
        for (&param, &arg) in self.source[edge.to].params.iter().zip(&edge.args) {
            if self.sole_arguments[param.index()].is_some() {
                continue;
            }
            let arg = self.copy_of(arg);
            if is_first {
                self.copies[param.index()] = self.out.add_placed_param(edge.to, self.out.ty(arg));
            }
            let held = self.out.ty(self.copies[param.index()]);
            copy.args.push(self.out.resize_signed(held, arg));
        }
        copy
    }
}
