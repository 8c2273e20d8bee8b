//! What a code generator makes of one function.

use cranelift_module::ModuleReloc;

/// The machine code of one function, not yet linked.
pub(crate) struct Object {
    pub(crate) bytes: Vec<u8>,
    pub(crate) alignment: u32,
    pub(crate) relocations: Vec<ModuleReloc>,
    /// All the stack that a call takes before it calls another function.
    pub(crate) frame_bytes: u64,
}

/// Why a generator gave up on a function.
pub(crate) enum Failure {
    TooLarge,
    Internal(String),
}
