//! Keeps the values that live long in the frame, so that register allocation takes linear time.
//!
//! An allocator's time and memory follow the length of all live ranges together, which can be the square of a
//! function's size: think of a thousand invariants around a switch of a thousand cases. So a value that is live in more
//! than a bounded stretch of code is stored where it is defined, and loaded again for each block or short loop nest
//! that uses it. Few such values would have kept a register anyway.

use hashbrown::HashMap;

use super::tidy::incoming;
use crate::lir::{Block, BlockData, Cfg, Edge, Exit, Function, Inst, Loop, Op, Type, Value};

/// The most code that a value in a register is live in, in the unit of [`length`].
const MAX_LIVE_LENGTH: usize = 128;
/// How many instructions cost the allocator as much as a block does.
const INSTS_PER_UNIT: usize = 32;
/// The instructions in each part of a block that is too long to be one.
const INSTS_PER_PART: usize = 16 * INSTS_PER_UNIT;

/// The most edges that may lead to one parameter, by way of other parameters too.
const MAX_WEB_EDGES: usize = 64;

/// Whether any value can be live in too much code.
pub(super) fn is_long(function: &Function, cfg: &Cfg) -> bool {
    cfg.order().iter().map(|&block| length(function, block)).sum::<usize>() > MAX_LIVE_LENGTH
}

/// Cuts up each block that is longer than a live range may be, since those are measured in whole blocks.
pub(super) fn split_long_blocks(function: &mut Function, cfg: Cfg) -> Cfg {
    let old_blocks = function.blocks.len();
    for &block in cfg.order() {
        if length(function, block) <= MAX_LIVE_LENGTH {
            continue;
        }
        while function[block].insts.len() > INSTS_PER_PART {
            let jump = Exit::Jump(Edge { to: Block(function.blocks.len() as u32), args: Default::default() });
            let head = &mut function.blocks[block.index()];
            let insts = head.insts.split_off(head.insts.len() - INSTS_PER_PART);
            let exit = std::mem::replace(&mut head.exit, jump);
            let tail = BlockData { insts, exit, cold: head.cold, ..BlockData::default() };
            function.blocks.push(tail);
        }
    }
    if function.blocks.len() == old_blocks { cfg } else { Cfg::new(function) }
}

/// For each loop, whether a value may stay in a register throughout.
pub(super) fn short_loops(function: &Function, cfg: &Cfg) -> Vec<bool> {
    let mut lengths = vec![0; cfg.loops().len()];
    for &block in cfg.order() {
        cfg.innermost_loop(block).into_iter().for_each(|looped| lengths[looped.index()] += length(function, block));
    }
    for looped in cfg.loops() {
        cfg.parent(looped).into_iter().for_each(|parent| lengths[parent.index()] += lengths[looped.index()]);
    }
    lengths.into_iter().map(|length| length <= MAX_LIVE_LENGTH).collect()
}

/// Cranelift's allocator merges a parameter with its arguments into one live range, and goes through all that it has merged
/// for each one that it adds. So where such a web grows large, a parameter gets its arguments through the frame.
pub(super) fn cut_large_webs(function: &mut Function, cfg: &Cfg) {
    let (is_short, frame) = (short_loops(function, cfg), frame_address(function));
    let mut web_edges = vec![0; function.insts.len()];
    for &block in &cfg.order()[1..] {
        let predecessors = cfg.predecessors(block);
        let is_hot = cfg.innermost_loop(block).is_some_and(|it| is_short[it.index()] && cfg.header(it) == block);
        // The stores stand before the branch, so both its edges would fill the same slots.
        let may_cut = !is_hot && predecessors.windows(2).all(|pair| pair[0] != pair[1]);
        let (params, mut slots) = (function[block].params.clone(), Vec::new());
        for (position, &param) in params.iter().enumerate() {
            let earlier = incoming(function, cfg, block, position).map(|arg| web_edges[arg.index()]).max();
            let (edges, ty) = (predecessors.len() + earlier.unwrap_or(0), function.ty(param));
            let slot = (may_cut && edges > MAX_WEB_EDGES && !ty.is_mask()).then(|| new_slot(function, ty));
            match slot {
                Some(offset) => function.insts[param.index()] = load(frame, ty, offset),
                None => web_edges[param.index()] = edges,
            }
            slots.push(slot);
        }
        if slots.iter().all(Option::is_none) {
            continue;
        }
        for &from in predecessors {
            let mut exit = std::mem::take(&mut function.blocks[from.index()].exit);
            for edge in exit.edges_mut().iter_mut().filter(|edge| edge.to == block) {
                for (arg, slot) in std::mem::take(&mut edge.args).into_iter().zip(&slots) {
                    match *slot {
                        Some(offset) => _ = append(function, from, store(frame, arg, offset)),
                        None => edge.args.push(arg),
                    }
                }
            }
            function.blocks[from.index()].exit = exit;
        }
        let (kept, loads): (Vec<_>, Vec<_>) = params.iter().partition(|&&param| function[param].op == Op::Param);
        function.blocks[block.index()].params = kept.into();
        function.blocks[block.index()].insts.splice(..0, loads);
    }
}

pub(super) fn spill_long_ranges(function: &mut Function, cfg: &Cfg) {
    let mut homes = vec![Block::ENTRY; function.insts.len()];
    for &block in cfg.order() {
        function[block].params.iter().chain(&function[block].insts).for_each(|value| homes[value.index()] = block);
    }
    let mut fates = vec![Fate::Register; function.insts.len()];
    for mut value in long_ranges(function, cfg, &homes) {
        if function[value].op == Op::Splat {
            fates[value.index()] = Fate::Splat(function[value].args[0]);
            value = function[value].args[0];
        }
        if !function[value].op.is_constant() && fates[value.index()] == Fate::Register {
            fates[value.index()] = Fate::Slot(new_slot(function, stored_type(function.ty(value))));
        }
    }
    let (is_short, frame) = (short_loops(function, cfg), frame_address(function));
    let mut spiller = Spiller { function, cfg, homes, fates, is_short, frame, reloads: HashMap::new() };
    cfg.order().iter().for_each(|&block| spiller.block(block));
}

fn length(function: &Function, block: Block) -> usize {
    1 + function[block].insts.len() / INSTS_PER_UNIT
}

fn frame_address(function: &mut Function) -> Value {
    function.insts.push(Inst::new(Op::StackAddress, Type::I64, &[], 0));
    Value(function.insts.len() as u32 - 1)
}

fn new_slot(function: &mut Function, ty: Type) -> u32 {
    let offset = function.stack_bytes.next_multiple_of(ty.bytes().into());
    function.stack_bytes = offset + u64::from(ty.bytes());
    offset as u32
}

fn load(frame: Value, ty: Type, offset: u32) -> Inst {
    Inst::new(Op::Load { scale: 1 }, ty, &[frame], offset.into())
}

fn store(frame: Value, value: Value, offset: u32) -> Inst {
    Inst::new(Op::Store { scale: 1 }, Type::VOID, &[frame, Value::NONE, value], offset.into())
}

fn append(function: &mut Function, block: Block, inst: Inst) -> Value {
    let value = Value(function.insts.len() as u32);
    function.insts.push(inst);
    function.blocks[block.index()].insts.push(value);
    value
}

fn stored_type(ty: Type) -> Type {
    if ty.is_mask() { Type::I64 } else { ty }
}

/// Walks back from the uses of each value toward its definition, until that has taken too long.
fn long_ranges(function: &Function, cfg: &Cfg, homes: &[Block]) -> Vec<Value> {
    let mut distant_uses = Vec::new();
    for &block in cfg.order() {
        let data = &function[block];
        let passed = data.exit.edges().iter().flat_map(|edge| &edge.args).copied().chain(data.exit.operand());
        let used = data.insts.iter().flat_map(|&value| function.operands(&function[value])).chain(passed);
        let distant = used.filter(|&value| homes[value.index()] != block && !function[value].op.is_constant());
        distant_uses.extend(distant.map(|value| (value, block)));
    }
    distant_uses.sort_unstable_by_key(|&(value, _)| value);
    let lengths = Vec::from_iter((0..function.blocks.len() as u32).map(|block| length(function, Block(block))));
    let (mut visitors, mut pending) = (vec![Value::NONE; function.blocks.len()], Vec::new());
    let is_long = |uses: &&[(Value, Block)]| {
        let (value, mut total) = (uses[0].0, 0);
        visitors[homes[value.index()].index()] = value;
        let mut fits = |block: Block, pending: &mut Vec<Block>| {
            if std::mem::replace(&mut visitors[block.index()], value) != value {
                total += lengths[block.index()];
                pending.push(block);
            }
            total <= MAX_LIVE_LENGTH
        };
        pending.clear();
        let mut is_short = uses.iter().all(|&(_, block)| fits(block, &mut pending));
        while is_short && let Some(block) = pending.pop() {
            is_short = cfg.predecessors(block).iter().all(|&from| fits(from, &mut pending));
        }
        !is_short
    };
    distant_uses.chunk_by(|a, b| a.0 == b.0).filter(is_long).map(|uses| uses[0].0).collect()
}

/// How a value gets from its own block to the others.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Register,
    /// Through the frame, at this offset.
    Slot(u32),
    /// A splat is made again from its scalar, since a generator may cover a shift only for such amounts.
    Splat(Value),
}

struct Spiller<'f> {
    function: &'f mut Function,
    cfg: &'f Cfg,
    homes: Vec<Block>,
    fates: Vec<Fate>,
    is_short: Vec<bool>,
    /// The address of the function's stack area.
    frame: Value,
    /// What stands for a value in a block, and in the loop that the block leads to.
    reloads: HashMap<(Block, Value), Value>,
}

impl Spiller<'_> {
    fn block(&mut self, block: Block) {
        let data = &mut self.function.blocks[block.index()];
        let (params, insts, mut exit) =
            (data.params.clone(), std::mem::take(&mut data.insts), std::mem::take(&mut data.exit));
        params.into_iter().for_each(|param| self.spill(block, param));
        for value in insts {
            let inst = self.function[value];
            self.function.insts[value.index()].args = inst.args.map(|arg| self.reach(block, arg));
            for position in (inst.imm as usize..).take(self.function.call_args(&inst).len()) {
                self.function.arg_pool[position] = self.reach(block, self.function.arg_pool[position]);
            }
            self.function.blocks[block.index()].insts.push(value);
            self.spill(block, value);
        }
        if let Exit::Branch(operand, _) | Exit::Return(Some(operand)) = &mut exit {
            *operand = self.reach(block, *operand);
        }
        exit.edges_mut().iter_mut().flat_map(|edge| &mut edge.args).for_each(|arg| *arg = self.reach(block, *arg));
        self.function.blocks[block.index()].exit = exit;
    }

    fn spill(&mut self, block: Block, mut value: Value) {
        let Fate::Slot(offset) = self.fates[value.index()] else { return };
        if self.function.ty(value).is_mask() {
            value = append(self.function, block, Inst::new(Op::MaskToBits, Type::I64, &[value], 0));
        }
        append(self.function, block, store(self.frame, value, offset));
    }

    /// What the next instruction of `block` uses for `value`.
    fn reach(&mut self, mut block: Block, value: Value) -> Value {
        let Some(&fate) = self.fates.get(value.index()).filter(|&&fate| fate != Fate::Register) else { return value };
        let (cfg, home) = (self.cfg, self.homes[value.index()]);
        let can_leave = |&looped: &Loop| self.is_short[looped.index()] && !cfg.contains(looped, home);
        while let Some(looped) = cfg.innermost_loop(block).filter(can_leave).filter(|_| !cfg.is_cold(block)) {
            block = cfg.preheader(looped);
        }
        if let Some(&known) = if block == home { Some(&value) } else { self.reloads.get(&(block, value)) } {
            return known;
        }
        let ty = self.function.ty(value);
        let copy = match fate {
            Fate::Slot(offset) => self.reload(block, ty, offset),
            Fate::Register => value,
            Fate::Splat(scalar) => {
                let scalar = self.reach(block, scalar);
                append(self.function, block, Inst::new(Op::Splat, ty, &[scalar], 0))
            }
        };
        self.reloads.insert((block, value), copy);
        copy
    }

    fn reload(&mut self, block: Block, ty: Type, offset: u32) -> Value {
        let loaded = append(self.function, block, load(self.frame, stored_type(ty), offset));
        if ty.is_mask() { append(self.function, block, Inst::new(Op::MaskFromBits, ty, &[loaded], 0)) } else { loaded }
    }
}
