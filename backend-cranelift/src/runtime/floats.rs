//! The processor's float environment: its rounding mode, its traps, and what it does with subnormals.
//!
//! Calls and compiles run in one that is ours. Where the host's is the same, nothing is written, and the flags that
//! record exceptions gather as they do in any other function.

/// The control bits of the float environment.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct FloatMode(u32);

impl FloatMode {
    /// Rounds to nearest, keeps subnormals and never traps.
    pub(crate) const IEEE: FloatMode = FloatMode(register::IEEE);
    /// The same, but subnormal operands and results count as zeros.
    pub(crate) const FLUSH_TO_ZERO: FloatMode = FloatMode(register::IEEE | register::FLUSH_TO_ZERO);
}

/// Keeps the current thread in one mode until it is dropped.
pub(crate) struct FloatScope {
    mode: FloatMode,
    /// The host's register, if it has been replaced.
    saved: Option<u32>,
}

impl FloatScope {
    #[inline(always)]
    pub(crate) fn enter(mode: FloatMode) -> FloatScope {
        let host = register::read();
        let own = host & register::FLAGS | mode.0;
        if own == host {
            return FloatScope { mode, saved: None };
        }
        register::write(own);
        FloatScope { mode, saved: Some(host) }
    }

    /// Runs code of the host's in the host's environment. What it changes there stays changed for the host alone.
    pub(crate) fn suspend<R>(&mut self, host_code: impl FnOnce() -> R) -> R {
        self.restore();
        let result = host_code();
        *self = FloatScope::enter(self.mode);
        result
    }

    #[inline(always)]
    fn restore(&mut self) {
        if let Some(host) = self.saved.take() {
            register::write(host);
        }
    }
}

impl Drop for FloatScope {
    #[inline(always)]
    fn drop(&mut self) {
        self.restore();
    }
}

/// MXCSR. Neither generated code nor Rust uses the x87.
#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub(super) const FLAGS: u32 = 0x3f;
    pub(super) const IEEE: u32 = 0x1f80;
    /// FTZ, for results, and DAZ, for operands.
    pub(super) const FLUSH_TO_ZERO: u32 = 0x8040;

    #[inline(always)]
    pub(super) fn read() -> u32 {
        let mut bits = 0;
        // SAFETY: this writes only `bits`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut bits, options(nostack, preserves_flags)) };
        bits
    }

    #[inline(always)]
    pub(super) fn write(bits: u32) {
        // SAFETY: the value is one that the host had, or one that masks every trap.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &bits, options(nostack)) };
    }
}

/// FPCR. The flags are in another register.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub(super) const FLAGS: u32 = 0;
    pub(super) const IEEE: u32 = 0;
    /// FZ, for operands and results alike.
    pub(super) const FLUSH_TO_ZERO: u32 = 1 << 24;

    #[inline(always)]
    pub(super) fn read() -> u32 {
        let bits: u64;
        // SAFETY: this only reads the register, whose upper half is reserved.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits as u32
    }

    #[inline(always)]
    pub(super) fn write(bits: u32) {
        // SAFETY: the value is one that the host had, or one that masks every trap.
        unsafe { asm!("msr fpcr, {}", in(reg) u64::from(bits), options(nostack, preserves_flags)) };
    }
}
