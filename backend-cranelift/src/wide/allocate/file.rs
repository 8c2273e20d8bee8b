//! The registers of all classes under one numbering, and what each holds.

use std::ops::{BitAnd, BitOr, Not, Sub};

use regalloc2::{Allocation, PReg, PRegSet, RegClass, VReg};

use crate::target::Cpu;
use crate::wide::registers::{self, GPR, MASK, VECTOR};

pub(super) const CLASSES: [RegClass; 3] = [GPR, MASK, VECTOR];
const REGISTERS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Register(u8);

/// It yields its members from the lowest up.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Set(u64);

pub(super) struct File {
    usable: Set,
    /// Those that a call leaves as they are.
    pub(super) kept: Set,
    /// Those that the function has to save for its caller if it uses them.
    owed: Set,
    taken: Set,
    holders: [VReg; REGISTERS],
}

impl Register {
    pub(super) fn new(register: PReg) -> Self {
        Self((Set::of_class(register.class()).0.trailing_zeros() as usize + register.hw_enc()) as u8)
    }

    fn index(self) -> usize {
        self.0.into()
    }

    pub(super) fn allocation(self) -> Allocation {
        let class = CLASSES[(self.index() / 16).min(2)];
        Allocation::reg(PReg::new(self.index() - Set::of_class(class).0.trailing_zeros() as usize, class))
    }
}

impl Set {
    pub(super) const NONE: Self = Self(0);

    pub(super) fn new(registers: PRegSet) -> Self {
        registers.into_iter().fold(Self::NONE, |set, register| set | Register::new(register))
    }

    fn of_class(class: RegClass) -> Self {
        Self(match class {
            GPR => 0xffff,
            MASK => 0xffff << 16,
            VECTOR => 0xffff_ffff << 32,
        })
    }

    pub(super) fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 == 1
    }

    pub(super) fn size(self) -> u32 {
        self.0.count_ones()
    }

    /// Those that are `better`, unless none is.
    pub(super) fn preferring(self, better: Self) -> Self {
        if self & better == Self::NONE { self } else { self & better }
    }
}

impl Iterator for Set {
    type Item = Register;

    fn next(&mut self) -> Option<Register> {
        let lowest = (self.0 != 0).then_some(Register(self.0.trailing_zeros() as u8))?;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

impl BitOr<Register> for Set {
    type Output = Self;

    fn bitor(self, register: Register) -> Self {
        Self(self.0 | 1 << register.0)
    }
}

impl BitOr for Set {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Set {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Set {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl Not for Set {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl File {
    pub(super) fn new(cpu: Cpu) -> Self {
        let usable = Set::new(registers::usable(cpu));
        let kept = usable - Set::new(cpu.convention().caller_saved());
        let owed = Set::new(cpu.convention().callee_saved());
        Self { usable, kept, owed, taken: Set::NONE, holders: [VReg::invalid(); REGISTERS] }
    }

    pub(super) fn usable(&self, class: RegClass) -> Set {
        self.usable & Set::of_class(class)
    }

    pub(super) fn cheapest(&self, among: Set) -> Option<Register> {
        among.preferring(!self.owed).next()
    }

    pub(super) fn free(&self, class: RegClass) -> Set {
        self.usable(class) - self.taken
    }

    pub(super) fn taken(&self, class: RegClass) -> Set {
        self.taken & Set::of_class(class)
    }

    pub(super) fn all_taken(&self) -> Set {
        self.taken
    }

    pub(super) fn is_taken(&self, register: Register) -> bool {
        self.taken.contains(register)
    }

    /// Of a register that is taken.
    pub(super) fn holder(&self, register: Register) -> VReg {
        self.holders[register.index()]
    }

    pub(super) fn take(&mut self, register: Register, value: VReg) {
        assert!(!self.is_taken(register), "a register holds one value");
        (self.taken, self.holders[register.index()]) = (self.taken | register, value);
    }

    pub(super) fn give_back(&mut self, register: Register) {
        self.taken = self.taken - (Set::NONE | register);
    }
}
