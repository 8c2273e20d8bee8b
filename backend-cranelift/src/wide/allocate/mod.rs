//! Register allocation in one pass over the blocks, which come in an order where a value is defined before it is used.
//!
//! A value is in one register, or else in its slot of the frame. When registers run out, the one that is needed last
//! makes room. Each block starts as one of its predecessors ends, and moves on the other edges make up the difference.
//! Only a loop is looked at ahead: its invariants get the registers that its own values leave, by how often they are used.
//!
//! It speaks regalloc2's types, so that the checker of that crate can prove each allocation in tests. That crate's own
//! allocator takes a quarter of a kernel's time to compile, and leaves moves between registers and the frame in loops.

mod blocks;
mod edges;
mod file;
mod instruction;
mod lists;
mod liveness;
mod slots;

use regalloc2::checker::{Checker, CheckerErrors};
use regalloc2::{Allocation, Edit, MachineEnv, Output, PRegSet, ProgPoint, SpillSlot, VReg};

use self::file::{File, Register, Set};
use self::liveness::Liveness;
use super::machine::Program;
use crate::object::Failure;
use crate::target::Cpu;

/// How many jumps ahead a value is followed, to find the register that it will have to be in.
const MAX_HOPS: usize = 4;

pub(super) fn allocate(program: &Program, cpu: Cpu) -> Result<Output, Failure> {
    let file = File::new(cpu);
    let liveness = Liveness::new(program, &file)?;
    let mut allocator = Allocator {
        program,
        liveness: &liveness,
        file,
        values: Vec::from_iter(
            liveness.lives.iter().map(|life| Whereabouts { wish: life.fixed, ..Default::default() }),
        ),
        block: 0,
        here: 0,
        loops: Vec::new(),
        places: Vec::with_capacity(program.insts.len() * 2),
        borders: vec![Default::default(); program.blocks.len()],
        moves: Vec::new(),
        output: Output {
            allocs: Vec::with_capacity(program.operands.len()),
            inst_alloc_offsets: Vec::with_capacity(program.insts.len()),
            ..Output::default()
        },
    };
    for (block, data) in program.blocks.iter().enumerate() {
        (allocator.block, allocator.here) = (block, data.insts.start);
        allocator.enter_block();
        data.insts.clone().for_each(|inst| allocator.instruction(inst));
        allocator.leave_block();
    }
    allocator.join_edges();
    allocator.finish()
}

/// Proves that every instruction finds its operands, on every path.
pub(super) fn check(program: &Program, allocation: &Output) -> Result<(), CheckerErrors> {
    // The checker reads nothing of this but the fixed slots.
    let environment = MachineEnv {
        preferred_regs_by_class: [PRegSet::empty(); 3],
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let mut checker = Checker::new(program, &environment);
    checker.prepare(allocation);
    checker.run()
}

struct Allocator<'a> {
    program: &'a Program,
    liveness: &'a Liveness,
    file: File,
    values: Vec<Whereabouts>,
    block: usize,
    here: usize,
    /// The loops around the block, outermost first.
    loops: Vec<blocks::OpenLoop>,
    /// The lists that `borders` point into.
    places: Vec<Place>,
    borders: Vec<blocks::Borders>,
    /// Until the end, these and `output` name a slot by the number of its value.
    moves: Vec<Move>,
    output: Output,
}

/// Where a value is at one point: in a register, in its slot, or in both.
#[derive(Clone, Copy)]
struct Place {
    register: Option<Register>,
    is_in_slot: bool,
}

#[derive(Clone, Copy, Default)]
struct Whereabouts {
    register: Option<Register>,
    /// Whether its slot has been filled on the way here.
    is_in_slot: bool,
    /// The register that it is defined in.
    first: Option<Register>,
    /// The register that would save a move.
    wish: Option<Register>,
    /// The start of the latest loop whose iterations begin with it in a register.
    resident_at: usize,
    has_slot: bool,
    /// Whether its slot is filled where it is defined, and so on every path.
    is_stored: bool,
}

/// Goes before the instruction `at`.
struct Move {
    at: usize,
    turn: Turn,
    from: Allocation,
    to: Allocation,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// Stores what has just been defined, before anything can overwrite it.
    First,
    InOrder,
}

impl Allocator<'_> {
    fn place(&self, value: VReg) -> Place {
        let Whereabouts { register, is_in_slot, .. } = self.values[value.vreg()];
        Place { register, is_in_slot }
    }

    /// Copies `value` from wherever it is.
    fn fetch(&mut self, value: VReg, to: Register) {
        self.emit(register_or_slot(self.values[value.vreg()].register, value), to.allocation());
    }

    fn emit(&mut self, from: Allocation, to: Allocation) {
        self.moves.push(Move { at: self.here, turn: Turn::InOrder, from, to });
    }

    fn assign(&mut self, value: VReg, register: Register) {
        self.file.take(register, value);
        self.values[value.vreg()].register = Some(register);
    }

    fn release(&mut self, value: VReg) {
        if let Some(register) = self.values[value.vreg()].register.take() {
            self.file.give_back(register);
        }
    }

    /// The best of the free registers for `value` that is not to be avoided.
    fn free_register(&self, value: VReg, avoided: Set) -> Option<Register> {
        let mut free = self.file.free(value.class()) - avoided;
        if self.liveness.crosses_call(value) {
            free = free.preferring(self.file.kept);
        }
        let onward = std::iter::successors(Some(value), |value| self.liveness.lives[value.vreg()].heir);
        let wish = onward.take(MAX_HOPS).find_map(|value| self.values[value.vreg()].wish);
        let awaited = self.loops.last().map_or(Set::NONE, |looped| looped.carried);
        wish.filter(|&wish| free.contains(wish)).or_else(|| self.file.cheapest(free.preferring(!awaited)))
    }

    /// A register for `value`, which is made free if need be.
    fn make_room(&mut self, value: VReg, avoided: Set) -> Register {
        self.free_register(value, avoided).unwrap_or_else(|| {
            let taken = self.file.taken(value.class()) - avoided;
            let last_needed = taken.max_by_key(|&register| self.distance_to_use(self.file.holder(register)));
            let register = last_needed.expect("no instruction needs all registers of a class");
            self.evict(register);
            register
        })
    }

    /// Moves the value in `register`, if there is one, to another or else to its slot.
    fn vacate(&mut self, register: Register, avoided: Set) {
        if !self.file.is_taken(register) {
            return;
        }
        let value = self.file.holder(register);
        let Some(other) = self.free_register(value, avoided) else { return self.evict(register) };
        self.emit(register.allocation(), other.allocation());
        self.release(value);
        self.assign(value, other);
    }

    fn evict(&mut self, register: Register) {
        let value = self.file.holder(register);
        if !self.values[value.vreg()].is_in_slot && !self.try_storing_at_definition(value) {
            self.emit(register.allocation(), slot(value.vreg()));
        }
        self.values[value.vreg()].is_in_slot = true;
        self.release(value);
    }

    /// Gives `value` a slot, and fills that where it is defined, unless that runs more often than a store here would.
    fn try_storing_at_definition(&mut self, value: VReg) -> bool {
        let (life, state) = (&self.liveness.lives[value.vreg()], &mut self.values[value.vreg()]);
        let [there, here] = [life.block, self.block].map(|block| self.liveness.blocks[block].heat);
        state.has_slot = true;
        if let Some(first) = state.first.filter(|_| !state.is_stored && there <= here) {
            state.is_stored = true;
            self.moves.push(Move {
                at: life.born,
                turn: Turn::First,
                from: first.allocation(),
                to: slot(value.vreg()),
            });
        }
        state.is_stored
    }

    fn finish(mut self) -> Result<Output, Failure> {
        if self.values.iter().any(|value| value.has_slot) {
            self.share_slots()?;
        }
        self.moves.sort_by_key(|it| (it.at, it.turn));
        let edit = |Move { at, from, to, .. }| (ProgPoint::before(regalloc2::Inst::new(at)), Edit::Move { from, to });
        Ok(Output { edits: self.moves.into_iter().map(edit).collect(), ..self.output })
    }
}

fn slot(number: usize) -> Allocation {
    Allocation::stack(SpillSlot::new(number))
}

fn register_or_slot(register: Option<Register>, value: VReg) -> Allocation {
    register.map_or(slot(value.vreg()), Register::allocation)
}
