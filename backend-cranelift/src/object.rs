//! What a code generator makes of one function.

use cranelift_codegen::binemit::Reloc;

use crate::lir::FunctionId;

/// The machine code of one function, not yet linked.
pub(crate) struct Object {
    pub(crate) bytes: Vec<u8>,
    pub(crate) alignment: u32,
    pub(crate) relocations: Vec<Relocation>,
    /// All the stack that a call takes before it calls another function.
    pub(crate) frame_bytes: u64,
}

/// A field of an [`Object`] that has to refer to a function.
pub(crate) struct Relocation {
    pub(crate) offset: u32,
    pub(crate) kind: Reloc,
    pub(crate) target: FunctionId,
    pub(crate) addend: i64,
}

/// Why a generator gave up on a function.
pub(crate) enum Failure {
    /// Names the limit and the size.
    TooLarge(String),
    Internal(String),
}

/// The most that one function may have of something.
pub(crate) struct Limit {
    pub(crate) most: u64,
    unit: &'static str,
}

impl Limit {
    /// regalloc2 numbers no more values than this, and an operation makes about one.
    pub(crate) const OPERATIONS: Limit = Limit { most: 1 << 21, unit: "machine operations" };
    pub(crate) const REGISTERS: Limit = Limit { most: regalloc2::VReg::MAX as u64 - 1, unit: "virtual registers" };
    pub(crate) const SPILLS: Limit =
        Limit { most: 8 * (regalloc2::SpillSlot::MAX as u64 - 1), unit: "bytes for spills" };
    /// Keeps every offset into a frame far within 32 bits.
    pub(crate) const STACK: Limit = Limit { most: 1 << 28, unit: "bytes of stack" };

    pub(crate) fn check(self, needed: u64) -> Result<(), Failure> {
        let Limit { most, unit } = self;
        if needed > most {
            return Err(Failure::TooLarge(format!("it needs {needed} {unit}, and the limit is {most}")));
        }
        Ok(())
    }
}
