//! The registers of x86-64, and their roles in the calling conventions of System V and of Windows.

use iced_x86::Register;
use regalloc2::{PReg, PRegSet, RegClass};

use crate::lir::Type;
use crate::target::{Convention, Cpu};

pub(super) const GPR: RegClass = RegClass::Int;
/// Holds scalar floats too.
pub(super) const VECTOR: RegClass = RegClass::Vector;
/// regalloc2's third class is free for the mask registers.
pub(super) const MASK: RegClass = RegClass::Float;

/// The unit in which the allocator counts spill slots.
pub(super) const SLOT_BYTES: u32 = 8;

pub(super) const RAX: PReg = PReg::new(0, GPR);
pub(super) const RDX: PReg = PReg::new(2, GPR);
pub(super) const R11: PReg = PReg::new(11, GPR);
/// All but `rsp`.
const ALL_GPRS: u32 = 0xffef;
/// `k0` cannot be a write mask.
const MASKS: u32 = 0xfe;
/// The registers that hold a result or the callee.
pub(super) const LOST_IN_THUNK: PRegSet = set(VECTOR, 1).with(RAX).with(R11);

pub(super) fn class_of(ty: Type) -> RegClass {
    match ty {
        _ if ty.is_mask() => MASK,
        _ if ty.is_vector() || ty.is_float() => VECTOR,
        _ => GPR,
    }
}

/// Where an argument travels.
#[derive(Clone, Copy)]
pub(super) enum Passed {
    In(PReg),
    /// This far above the stack pointer, just before the call.
    OnStack(i32),
}

impl Convention {
    /// The general registers that a function has to keep, and the vector registers whose low 128 bits it has to.
    pub(super) fn callee_saved(self) -> PRegSet {
        with(set(GPR, self.kept_gprs()), VECTOR, self.kept_vectors())
    }

    /// What a call may overwrite. No convention keeps a whole vector register.
    pub(super) fn caller_saved(self) -> PRegSet {
        with(with(set(GPR, ALL_GPRS & !self.kept_gprs()), VECTOR, !0), MASK, MASKS)
    }

    /// Where arguments of these classes go.
    pub(super) fn arguments(self, classes: impl Iterator<Item = RegClass>) -> impl Iterator<Item = Passed> {
        let (mut ints, mut floats) = (0.., 0..);
        classes.enumerate().map_while(move |(position, class)| {
            let number = match (self, class) {
                // `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
                (Convention::SystemV, GPR) => [7, 6, 2, 1, 8, 9][ints.next()?],
                (Convention::SystemV, _) => floats.next()?,
                (Convention::Windows, _) if position >= 4 => return Some(Passed::OnStack(8 * position as i32)),
                // `rcx`, `rdx`, `r8` and `r9`.
                (Convention::Windows, GPR) => [1, 2, 8, 9][position],
                (Convention::Windows, _) => position,
            };
            Some(Passed::In(PReg::new(number, class)))
        })
    }

    /// The bytes above the stack pointer that belong to a callee with this many arguments.
    pub(super) fn argument_bytes(self, count: usize) -> u32 {
        match self {
            Convention::SystemV => 0,
            // The first four have their places too, which the callee may use as it likes.
            Convention::Windows => 8 * count.max(4) as u32,
        }
    }

    fn kept_gprs(self) -> u32 {
        match self {
            // `rbx`, `rbp` and `r12` to `r15`.
            Convention::SystemV => 0xf028,
            // Those, `rsi` and `rdi`.
            Convention::Windows => 0xf0e8,
        }
    }

    fn kept_vectors(self) -> u32 {
        match self {
            Convention::SystemV => 0,
            // `xmm6` to `xmm15`.
            Convention::Windows => 0xffc0,
        }
    }
}

/// The registers that values can be given.
pub(super) fn usable(cpu: Cpu) -> PRegSet {
    with(with(set(GPR, ALL_GPRS), MASK, MASKS), VECTOR, u32::MAX >> (32 - cpu.vector_registers()))
}

/// The name of a register's low `bytes` bytes.
pub(super) fn name(register: PReg, bytes: u32) -> Register {
    let number = register.hw_enc() as u32;
    let first = match (register.class(), bytes) {
        (MASK, _) => Register::K0,
        (VECTOR, ..=16) => Register::XMM0,
        (VECTOR, 32) => Register::YMM0,
        (VECTOR, _) => Register::ZMM0,
        // `ah` to `bh` come between.
        (GPR, 1) if number >= 4 => Register::AH,
        (GPR, 1) => Register::AL,
        (GPR, 2) => Register::AX,
        (GPR, 4) => Register::EAX,
        (GPR, _) => Register::RAX,
    };
    first + number
}

const fn set(class: RegClass, members: u32) -> PRegSet {
    with(PRegSet::empty(), class, members)
}

const fn with(mut set: PRegSet, class: RegClass, mut members: u32) -> PRegSet {
    while members != 0 {
        set.add(PReg::new(members.trailing_zeros() as usize, class));
        members &= members - 1;
    }
    set
}
