//! The moves before each jump, which take values from where one block leaves them to where the next expects them.

use hashbrown::HashMap;
use regalloc2::{Allocation, RegClass};

use super::file::{CLASSES, Register, Set};
use super::{Allocator, Whereabouts, register_or_slot, slot};
use crate::wide::machine::Kind;

/// How many spare slots each class has: one to break a cycle, and one for a register that is borrowed meanwhile.
pub(super) const SPARE_SLOTS: usize = 2;

/// Moves that take effect as if all at once.
#[derive(Default)]
struct Transfers {
    /// In the order in which they were added.
    targets: Vec<Allocation>,
    /// What has yet to go to each target.
    sources: HashMap<Allocation, (Allocation, RegClass)>,
    /// How many of those read each place.
    readers: HashMap<Allocation, u32>,
    /// The registers that hold something before or after.
    busy: Set,
}

impl Transfers {
    fn add(&mut self, [source, target]: [Allocation; 2], class: RegClass) {
        self.targets.push(target);
        self.sources.insert(target, (source, class));
        *self.readers.entry(source).or_default() += 1;
    }
}

impl Allocator<'_> {
    /// A branch needs none, since each of its targets has no other predecessor.
    pub(super) fn join_edges(&mut self) {
        let (program, mut transfers) = (self.program, Transfers::default());
        self.values.resize(program.vregs + CLASSES.len() * SPARE_SLOTS, Whereabouts::default());
        for (block, data) in program.blocks.iter().enumerate() {
            (self.block, self.here) = (block, data.insts.end - 1);
            if program.insts[self.here].kind == Kind::Jump {
                self.collect(data.successors[0].index(), &mut transfers);
                self.carry_out(&mut transfers);
            }
        }
    }

    fn collect(&mut self, to: usize, transfers: &mut Transfers) {
        let (program, liveness) = (self.program, self.liveness);
        let (departure, arrival) = (self.borders[self.block].departures[0], self.borders[to].arrival);
        let kept = liveness.live_in[to].iter().map(|&value| [value; 2]);
        let passed = program.blocks[self.block].args.iter().zip(&program.blocks[to].params).map(|(&a, &b)| [a, b]);
        transfers.busy = Set::NONE;
        for (position, [old, new]) in kept.chain(passed).enumerate() {
            let [from, to] = [departure, arrival].map(|start| self.places[start + position]);
            transfers.busy = from.register.into_iter().chain(to.register).fold(transfers.busy, |busy, it| busy | it);
            let source = register_or_slot(from.register, old);
            if let Some(register) = to.register.filter(|_| to.register != from.register) {
                transfers.add([source, register.allocation()], old.class());
            }
            let must_fill = to.is_in_slot && (old != new || !from.is_in_slot && !self.try_storing_at_definition(old));
            if must_fill {
                transfers.add([source, slot(new.vreg())], old.class());
            }
        }
    }

    fn carry_out(&mut self, transfers: &mut Transfers) {
        let mut targets = std::mem::take(&mut transfers.targets);
        targets.iter().for_each(|&target| self.fill_chain(target, transfers));
        // What is left are cycles, in which each place has one reader.
        for target in targets.drain(..) {
            let Some(&(source, class)) = transfers.sources.get(&target) else { continue };
            let spare = self.spare_register(class, transfers.busy);
            let aside = spare.map_or_else(|| self.spare_slot(class, 0), Register::allocation);
            let busy = transfers.busy;
            transfers.busy = spare.map_or(busy, |spare| busy | spare);
            self.transfer([source, aside], class, transfers.busy);
            transfers.sources.insert(target, (aside, class));
            transfers.readers.remove(&source);
            transfers.readers.insert(aside, 1);
            self.fill_chain(source, transfers);
            transfers.busy = busy;
        }
        transfers.targets = targets;
    }

    /// Fills `target` unless it has yet to be read, then the place that it was filled from, and so on.
    fn fill_chain(&mut self, mut target: Allocation, transfers: &mut Transfers) {
        while transfers.readers.get(&target).is_none_or(|&count| count == 0)
            && let Some((source, class)) = transfers.sources.remove(&target)
        {
            self.transfer([source, target], class, transfers.busy);
            transfers.readers.entry(source).and_modify(|count| *count -= 1);
            target = source;
        }
    }

    /// No instruction moves from one slot to another.
    fn transfer(&mut self, [from, to]: [Allocation; 2], class: RegClass, busy: Set) {
        if from.is_reg() || to.is_reg() {
            return self.emit(from, to);
        }
        let spare = self.spare_register(class, busy);
        let by = spare.or_else(|| self.file.usable(class).next()).expect("each class has registers").allocation();
        let saved = spare.is_none().then(|| self.spare_slot(class, 1));
        let steps = [saved.map(|saved| [by, saved]), Some([from, by]), Some([by, to]), saved.map(|saved| [saved, by])];
        steps.into_iter().flatten().for_each(|[from, to]| self.emit(from, to));
    }

    fn spare_register(&self, class: RegClass, busy: Set) -> Option<Register> {
        self.file.cheapest(self.file.usable(class) - busy)
    }

    fn spare_slot(&mut self, class: RegClass, which: usize) -> Allocation {
        let number = self.program.vregs + SPARE_SLOTS * class as usize + which;
        self.values[number].has_slot = true;
        slot(number)
    }
}
