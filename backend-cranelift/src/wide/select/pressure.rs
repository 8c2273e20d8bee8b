//! Keeps innermost loops free of spills. The registers that a loop's own values leave free go to the constants and
//! invariants that ask first, but addresses that are used more than once have theirs set aside. The others stay in
//! memory, and are read from there wherever they are used.
//!
//! The allocator would find room by itself, but it would shuffle values between registers and the stack in every
//! iteration, and take long to decide so. It also gives up on a value that it has had to split twice, and then keeps
//! it on the stack everywhere. So where calls or outer loops make registers scarce, an inner loop works on copies.

use hashbrown::HashSet;

use super::{Point, Selector};
use crate::legalize::Legalized;
use crate::lir::{Block, Loop, Op, Value};
use crate::target::Cpu;
use crate::wide::machine::{Arg, Base, Bytes, Memory, Reg};
use crate::wide::registers::{GPR, GPR_COUNT, MASK, VECTOR, class_of};

/// For the temporaries of one instruction, which the estimate does not see, and because the allocator seldom finds a
/// fit that leaves no register over.
const RESERVE: u32 = 2;

/// What each loop around another is taken to need: a counter and a bound.
const GPRS_PER_OUTER_LOOP: u32 = 2;

pub(super) struct Budgets {
    loops: Vec<Budget>,
    /// For each value, the latest loop that used it, and what stands in for it there.
    invariants: Vec<Option<(Loop, Option<StandIn>)>>,
    /// The invariants for which a loop has set a general register aside.
    favoured: HashSet<(Loop, Value)>,
    /// The constants that a preheader has yet to load.
    hoisted: Vec<(Block, Bytes, Reg)>,
    /// The invariants that a preheader has yet to copy.
    unfilled: Vec<(Block, Value, StandIn)>,
}

#[derive(Clone, Copy)]
pub(super) enum StandIn {
    Copy(Reg),
    Frame(i32),
}

struct Budget {
    /// The registers of each class that are left.
    spare: [u32; 3],
    /// A loop that masks its lanes by a count finishes another, too soon for hoisted constants to pay.
    is_remainder: bool,
    works_on_copies: bool,
}

/// What the hot blocks of an innermost loop need.
#[derive(Clone, Default)]
struct Pressure {
    live: [u32; 3],
    peak: [u32; 3],
    invariant_gprs: u32,
    /// An invariant in a general register, for each of its uses but one.
    reused: Vec<Value>,
    calls: bool,
    is_remainder: bool,
}

impl Budgets {
    pub(super) fn new(legal: &Legalized, points: &[Point], cpu: Cpu) -> Budgets {
        let Legalized { function, cfg, .. } = legal;
        let mut pressures = vec![Pressure::default(); cfg.loops().len()];
        // Going backward, the loop in which each value is live.
        let (mut live_in, mut calls_anywhere) = (vec![None; function.insts.len()], false);
        for &block in cfg.order().iter().rev().filter(|&&block| !cfg.is_cold(block)) {
            let data = &function[block];
            let mut ops = data.insts.iter().map(|&value| function[value].op);
            let calls = ops.clone().any(|op| matches!(op, Op::Call { .. }));
            calls_anywhere |= calls;
            let Some(looped) = cfg.innermost_loop(block).filter(|&looped| cfg.is_innermost(looped)) else { continue };
            let pressure = &mut pressures[looped.index()];
            pressure.calls |= calls;
            pressure.is_remainder |= ops.any(|op| op == Op::FirstLanes);
            let mut mark = |value: Value, lives: bool| {
                let (inst, state) = (&function[value], lives.then_some(looped));
                let was_live = std::mem::replace(&mut live_in[value.index()], state) == Some(looped);
                let class = class_of(inst.ty) as usize;
                let is_own = cfg.innermost_loop(points[value.index()].block) == Some(looped);
                match (is_own, was_live == lives) {
                    _ if inst.op.is_constant() => {}
                    (true, false) => {
                        pressure.live[class] = if lives { pressure.live[class] + 1 } else { pressure.live[class] - 1 };
                        pressure.peak[class] = pressure.peak[class].max(pressure.live[class]);
                    }
                    (false, false) if class == GPR as usize => pressure.invariant_gprs += 1,
                    (false, true) if class == GPR as usize => pressure.reused.push(value),
                    _ => {}
                }
            };
            data.exit.edges().iter().flat_map(|edge| &edge.args).for_each(|&arg| mark(arg, true));
            for &value in data.params.iter().chain(&data.insts).rev() {
                mark(value, false);
                function.operands(&function[value]).for_each(|operand| mark(operand, true));
            }
        }
        let mut favoured = HashSet::new();
        let budget = |(looped, mut pressure): (Loop, Pressure)| {
            let mut registers = [0; 3];
            (registers[GPR as usize], registers[VECTOR as usize]) = if pressure.calls {
                (cpu.convention().kept_gpr_count(), 0)
            } else {
                (GPR_COUNT, cpu.vector_registers())
            };
            let around = GPRS_PER_OUTER_LOOP * (cfg.depth(cfg.header(looped)) - 1);
            let mut spare =
                std::array::from_fn(|class| registers[class].saturating_sub(pressure.peak[class] + RESERVE));
            if pressure.invariant_gprs > spare[GPR as usize] {
                for value in most_frequent(&mut pressure.reused, spare[GPR as usize] as usize) {
                    favoured.insert((looped, value));
                    spare[GPR as usize] -= 1;
                }
            }
            Budget {
                spare,
                is_remainder: pressure.is_remainder,
                works_on_copies: calls_anywhere
                    || pressure.peak[GPR as usize] + pressure.invariant_gprs + around >= GPR_COUNT,
            }
        };
        let (loops, invariants) = (cfg.loops().zip(pressures).map(budget).collect(), vec![None; function.insts.len()]);
        Budgets { loops, invariants, favoured, hoisted: Vec::new(), unfilled: Vec::new() }
    }

    fn take(&mut self, looped: Loop, class: regalloc2::RegClass) -> Option<()> {
        let spare = &mut self.loops[looped.index()].spare[class as usize];
        spare.checked_sub(1).map(|rest| *spare = rest)
    }
}

fn most_frequent(values: &mut [Value], count: usize) -> impl Iterator<Item = Value> {
    values.sort_unstable();
    let mut runs = Vec::from_iter(values.chunk_by(|a, b| a == b));
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    runs.into_iter().take(count).map(|run| run[0])
}

impl Selector<'_> {
    fn hot_loop(&self) -> Option<Loop> {
        let (cfg, block) = (self.cfg, self.here.block);
        cfg.innermost_loop(block).filter(|&looped| cfg.is_innermost(looped) && !cfg.is_cold(block))
    }

    /// The register that the current loop keeps a vector constant in, if it does.
    pub(super) fn hoisted(&mut self, bytes: &Bytes) -> Option<Reg> {
        let looped = self.hot_loop().filter(|looped| !self.budgets.loops[looped.index()].is_remainder)?;
        let (preheader, budgets) = (self.cfg.preheader(looped), &mut self.budgets);
        if let Some(&(.., reg)) = budgets.hoisted.iter().find(|(block, held, _)| *block == preheader && held == bytes) {
            return Some(reg);
        }
        budgets.take(looped, VECTOR)?;
        let reg = Reg { vreg: self.out.new_vreg(VECTOR), bytes: bytes.len() as u32 };
        budgets.hoisted.push((preheader, bytes.clone(), reg));
        Some(reg)
    }

    /// Where the current loop keeps an invariant, unless that is the invariant's own register.
    pub(super) fn stand_in(&mut self, value: Value) -> Option<StandIn> {
        let (looped, inst) = (self.hot_loop()?, &self.function[value]);
        let class = class_of(inst.ty);
        if class == MASK
            || inst.op.is_constant()
            || self.cfg.innermost_loop(self.points[value.index()].block) == Some(looped)
        {
            return None;
        }
        if let Some((_, known)) = self.budgets.invariants[value.index()].filter(|&(latest, _)| latest == looped) {
            return known;
        }
        let stand_in = if self.budgets.favoured.contains(&(looped, value)) || self.budgets.take(looped, class).is_some()
        {
            self.budgets.loops[looped.index()].works_on_copies.then(|| StandIn::Copy(self.temporary(inst.ty)))
        } else {
            Some(StandIn::Frame(self.out.new_slot(if class == GPR { 8 } else { inst.ty.bytes().max(16) })))
        };
        self.budgets.invariants[value.index()] = Some((looped, stand_in));
        self.budgets.unfilled.extend(stand_in.map(|stand_in| (self.cfg.preheader(looped), value, stand_in)));
        stand_in
    }

    /// Whether an edge enters or leaves a loop whose values must not share registers with any outside it.
    pub(super) fn passes_copies(&self, to: Block) -> bool {
        let inner = |block| self.cfg.innermost_loop(block).filter(|&looped| self.cfg.is_innermost(looped));
        let ends = [self.here.block, to].map(inner);
        ends[0] != ends[1]
            && ends.into_iter().flatten().any(|looped| self.budgets.loops[looped.index()].works_on_copies)
    }

    /// Ends a preheader with what its loop relies on.
    pub(super) fn prepare_loop(&mut self, block: Block) {
        let unfilled: Vec<_> = self.budgets.unfilled.extract_if(.., |entry| entry.0 == block).collect();
        // What goes to the frame was asked for last. It goes first, to make room for the copies.
        for (_, value, stand_in) in unfilled.into_iter().rev() {
            let reg = self.own_reg(value);
            match stand_in {
                StandIn::Copy(copy) => self.copy(copy, Arg::ReadAny(reg)),
                StandIn::Frame(offset) => self.store_register(Memory::at(Base::Stack, offset), reg),
            }
        }
        for (_, bytes, reg) in self.budgets.hoisted.extract_if(.., |entry| entry.0 == block).collect::<Vec<_>>() {
            self.load_vector_constant(reg, &bytes);
        }
    }
}
