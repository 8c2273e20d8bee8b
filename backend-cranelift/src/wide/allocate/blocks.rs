//! Where values are at the start and the end of a block, and what loops change about that.

use std::cmp::Reverse;
use std::ops::Range;

use regalloc2::{RegClass, VReg};
use smallvec::SmallVec;

use super::file::{CLASSES, Register, Set};
use super::liveness::Use;
use super::{Allocator, Place};

/// The registers that a loop keeps free for reading the invariants that have none.
const FOR_RELOADS: usize = 1;
/// How much more often a block is taken to run than one outside its loop, as a power of two.
const TRIPS_LOG2: u32 = 3;

/// Each is the start of a list of places: one for each value that is live into a block, then one for each parameter.
#[derive(Clone, Copy, Default)]
pub(super) struct Borders {
    pub(super) arrival: usize,
    /// For each successor.
    pub(super) departures: [usize; 2],
}

pub(super) struct OpenLoop {
    insts: Range<usize>,
    /// The registers that its parameters and those of the loops around it have to be in again.
    pub(super) carried: Set,
}

impl Allocator<'_> {
    pub(super) fn enter_block(&mut self) {
        let (program, liveness, block) = (self.program, self.liveness, self.block);
        let (live, params) = (&liveness.live_in[block], &program.blocks[block].params);
        self.file.all_taken().for_each(|register| self.release(self.file.holder(register)));
        while self.loops.pop_if(|looped| looped.insts.end <= self.here).is_some() {}
        let Some(departure) = self.best_departure() else { return };
        self.borders[block].arrival = departure;

        let latch = liveness.blocks[block].latch;
        let looped = latch.map(|latch| self.here..program.blocks[latch].insts.end);
        for (position, &value) in live.iter().enumerate() {
            let Place { register, is_in_slot } = self.places[departure + position];
            register.into_iter().for_each(|register| self.assign(value, register));
            self.values[value.vreg()].is_in_slot = is_in_slot;
        }
        if looped.is_none() && params.is_empty() {
            return;
        }
        let mut wanted = SmallVec::new();
        if let Some(insts) = &looped {
            CLASSES.into_iter().for_each(|class| self.choose_invariants(class, insts, &mut wanted));
        }
        self.place_params(departure + live.len());
        for value in wanted {
            self.free_register(value, Set::NONE).into_iter().for_each(|register| self.assign(value, register));
        }
        self.borders[block].arrival = self.places.len();
        for &value in live.iter().chain(params) {
            let state = &mut self.values[value.vreg()];
            state.is_in_slot |= state.register.is_none() && !liveness.uses[value.vreg()].is_empty();
            self.places.push(self.place(value));
        }
        if let Some(insts) = looped {
            self.open_loop(insts);
        }
    }

    /// The edge into the block that is to need no moves: the hottest so far, and of those the one with least in the frame.
    fn best_departure(&self) -> Option<usize> {
        let (blocks, block) = (&self.program.blocks, self.block);
        let departure =
            |from: usize| self.borders[from].departures[usize::from(blocks[from].successors[0].index() != block)];
        let merit = |&from: &usize| {
            let places = &self.places[departure(from)..][..self.liveness.live_in[block].len()];
            (self.liveness.blocks[from].heat, places.iter().filter_map(|place| place.register).count(), from)
        };
        match blocks[block].predecessors[..] {
            [from] => Some(departure(from.index())),
            ref all => {
                all.iter().map(|from| from.index()).filter(|&from| from < block).max_by_key(merit).map(departure)
            }
        }
    }

    pub(super) fn leave_block(&mut self) {
        let data = &self.program.blocks[self.block];
        for (side, to) in data.successors.iter().enumerate() {
            self.borders[self.block].departures[side] = self.places.len();
            for &value in self.liveness.live_in[to.index()].iter().chain(&data.args) {
                self.places.push(self.place(value));
            }
        }
    }

    /// Gives `value` its first register, which is then the best for all that have the same heir.
    pub(super) fn define(&mut self, value: VReg, register: Register) {
        self.assign(value, register);
        self.values[value.vreg()].first = Some(register);
        if let Some(heir) = self.liveness.lives[value.vreg()].heir {
            self.values[heir.vreg()].wish.get_or_insert(register);
        }
    }

    /// `arguments` is where the places of the arguments start, on the edge that is to need no moves.
    fn place_params(&mut self, arguments: usize) {
        let params = self.program.blocks[self.block].params.iter().copied().zip(arguments..);
        let used = params.filter(|(param, _)| !self.liveness.uses[param.vreg()].is_empty());
        let mut homeless = SmallVec::<[VReg; 8]>::new();
        for (param, argument) in SmallVec::<[_; 8]>::from_iter(used) {
            match self.places[argument].register.filter(|&it| !self.file.is_taken(it) && self.is_safe_in(param, it)) {
                Some(register) => self.define(param, register),
                None => homeless.push(param),
            }
        }
        for param in homeless {
            match self.free_register(param, Set::NONE) {
                Some(register) => self.define(param, register),
                None => (self.values[param.vreg()].has_slot, self.values[param.vreg()].is_stored) = (true, true),
            }
        }
    }

    /// Whether no call would drive `value` out of `register`, or it could do no better.
    fn is_safe_in(&self, value: VReg, register: Register) -> bool {
        let better = self.file.free(value.class()) & self.file.kept;
        self.file.kept.contains(register) || better == Set::NONE || !self.liveness.crosses_call(value)
    }

    /// Takes the registers of the invariants that the loop `insts` has no room for, and tells which others want one.
    fn choose_invariants(&mut self, class: RegClass, insts: &Range<usize>, wanted: &mut SmallVec<[VReg; 8]>) {
        let invariants = self.liveness.live_in[self.block].iter().copied().filter(|value| value.class() == class);
        let count = invariants.clone().count();
        let own = (self.liveness.blocks[self.block].pressure[class as usize] as usize).saturating_sub(count);
        let mut room = (self.file.usable(class).size() as usize).saturating_sub(own);
        let is_placed = |this: &Self, value: VReg| {
            this.values[value.vreg()].register.is_some_and(|register| this.is_safe_in(value, register))
        };
        if count <= room && invariants.clone().all(|value| is_placed(self, value)) {
            return;
        }
        let mut ranked = SmallVec::<[_; 16]>::from_iter(invariants.map(|value| (self.weight(value, insts), value)));
        ranked.sort_by_key(|&(weight, value)| Reverse((weight, self.values[value.vreg()].register.is_some())));
        if ranked.get(room).is_some_and(|&(weight, _)| weight > 0) {
            room = room.saturating_sub(FOR_RELOADS);
        }
        ranked.iter().skip(room).for_each(|&(_, value)| self.release(value));
        for &(weight, value) in ranked.iter().take(room) {
            if !is_placed(self, value) {
                self.release(value);
                wanted.extend((weight > 0).then_some(value));
            }
        }
    }

    fn open_loop(&mut self, insts: Range<usize>) {
        for register in self.file.all_taken() {
            let value = &mut self.values[self.file.holder(register).vreg()];
            (value.wish, value.resident_at) = (Some(register), insts.start);
        }
        let params = self.program.blocks[self.block].params.iter().filter_map(|it| self.values[it.vreg()].register);
        let around = self.loops.last().map_or(Set::NONE, |outer| outer.carried);
        self.loops.push(OpenLoop { insts, carried: params.fold(around, |set, register| set | register) });
    }

    /// About how often the hot blocks among `insts` use `value`.
    fn weight(&self, value: VReg, insts: &Range<usize>) -> u64 {
        let inside = self.uses_from(value, insts.start).take_while(|it| insts.contains(&(it.at as usize)));
        let depth = |it: Use| self.heat(it).saturating_sub(self.liveness.blocks[self.block].heat);
        inside.map(|it| 1 << (TRIPS_LOG2 * depth(it)).min(32)).sum()
    }

    /// How many loops end before `value` is needed again, and how far off that is in the last of them. The next iteration
    /// needs only what it starts with in a register.
    pub(super) fn distance_to_use(&self, value: VReg) -> (usize, usize) {
        let next = |from: usize| self.uses_from(value, from).next().map_or(usize::MAX, |it| it.at as usize);
        let (ahead, born) = (next(self.here + 1), self.liveness.lives[value.vreg()].born);
        let within = self.loops.iter().rev().enumerate().find_map(|(left, OpenLoop { insts, .. })| {
            let stays = born < insts.start && self.values[value.vreg()].resident_at >= insts.start;
            let next_time = || stays.then(|| next(insts.start)).filter(|&at| at < insts.end);
            Some((left, if ahead < insts.end { ahead } else { next_time()? + insts.len() }))
        });
        within.unwrap_or((self.loops.len(), ahead))
    }

    /// To a hot block, the uses in cold ones do not count.
    fn uses_from(&self, value: VReg, first: usize) -> impl Iterator<Item = Use> {
        let (all, is_cold) = (&self.liveness.uses[value.vreg()], self.liveness.blocks[self.block].heat == 0);
        let later = all[all.partition_point(|it| (it.at as usize) < first)..].iter().copied();
        later.filter(move |&it| is_cold || self.heat(it) > 0)
    }

    fn heat(&self, used: Use) -> u32 {
        self.liveness.blocks[used.block as usize].heat
    }
}
