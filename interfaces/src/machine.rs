//! What passes know of the processor. The backend fills it in.

use tightloop_ir::dialect::{arith, math};
use tightloop_ir::internal::Family;
use tightloop_ir::{Module, Op, OpKind};

/// The processor that passes write for. It steers their choices only: their output runs on any processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    vector_bits: u32,
    vector_registers: u32,
    narrowest_masked_lane: Option<u32>,
    has_fma: bool,
    has_fast_gather: bool,
    float_instructions: &'static [OpKind],
    widest_doubled_lane: u32,
    first_cache_bytes: u32,
    cache_line_bytes: u32,
    is_miniature: bool,
}

/// The basic operations of IEEE 754, and what a few of them make.
const BASIC_FLOAT_OPS: &[OpKind] = {
    use arith::{ADDF, DIVF, MAXIMUMF, MAXNUMF, MINIMUMF, MINNUMF, MULF, NEGF, SUBF};
    use math::{ABSF, CEIL, CLAMPF, COPYSIGN, FLOOR, FMA, ROUND, ROUNDEVEN, RSQRT, SQRT, TRUNC};
    &[
        ADDF, SUBF, MULF, DIVF, NEGF, MINIMUMF, MAXIMUMF, MINNUMF, MAXNUMF, ABSF, COPYSIGN, FMA, CLAMPF, SQRT, RSQRT,
        CEIL, FLOOR, ROUND, ROUNDEVEN, TRUNC,
    ]
};

impl Default for Machine {
    /// Sixteen registers of 128 bits, no masked accesses, no gathers and no fused multiply-add.
    fn default() -> Self {
        Self {
            vector_bits: 128,
            vector_registers: 16,
            narrowest_masked_lane: None,
            has_fma: false,
            has_fast_gather: false,
            float_instructions: BASIC_FLOAT_OPS,
            widest_doubled_lane: 32,
            first_cache_bytes: 32 << 10,
            cache_line_bytes: 64,
            is_miniature: false,
        }
    }
}

impl Machine {
    /// Sets the size of a vector register. It is rounded down to 128, 256 or 512.
    #[must_use]
    pub fn with_vector_bits(self, bits: u32) -> Self {
        Self { vector_bits: 1 << bits.clamp(128, 512).ilog2(), ..self }
    }

    /// Sets the number of vector registers.
    #[must_use]
    pub fn with_vector_registers(self, count: u32) -> Self {
        Self { vector_registers: count.clamp(8, 64), ..self }
    }

    /// Sets the fewest bits that a lane of a masked load or store can have; `None` if there are no such instructions.
    #[must_use]
    pub fn with_masked_access(self, narrowest_lane: Option<u32>) -> Self {
        Self { narrowest_masked_lane: narrowest_lane, ..self }
    }

    /// Sets whether `math.fma` is one instruction.
    #[must_use]
    pub fn with_fma(self, has_fma: bool) -> Self {
        Self { has_fma, ..self }
    }
}

/// What only the backend knows.
#[doc(hidden)]
impl Machine {
    /// Sets whether one instruction gathers lanes of 32 or 64 bits faster than a load for each would.
    #[must_use]
    pub fn with_fast_gather(self, has_fast_gather: bool) -> Self {
        Self { has_fast_gather, ..self }
    }

    /// Sets the ops from floats to floats that become instructions. Any other is a call for each lane.
    #[must_use]
    pub fn with_float_instructions(self, float_instructions: &'static [OpKind]) -> Self {
        Self { float_instructions, ..self }
    }

    /// Sets the widest integer lane that can be divided, or multiplied into twice its width, without leaving its vector.
    #[must_use]
    pub fn with_widest_doubled_lane(self, bits: u32) -> Self {
        Self { widest_doubled_lane: bits, ..self }
    }

    /// Makes passes act as if caches held a few elements and starting a loop cost nothing. Tests use this to take small
    /// programs through the rewrites that pay only on large ones.
    #[must_use]
    pub fn with_miniature_sizes(self, is_miniature: bool) -> Self {
        Self { is_miniature, ..self }
    }

    /// Sets the sizes of the first-level data cache and of its lines.
    #[must_use]
    pub fn with_first_cache(self, bytes: u32, line_bytes: u32) -> Self {
        Self { first_cache_bytes: bytes.max(16 << 10), cache_line_bytes: line_bytes.clamp(32, 128), ..self }
    }
}

/// What passes ask.
#[doc(hidden)]
impl Machine {
    /// The size of a vector register.
    pub fn vector_bits(self) -> u32 {
        self.vector_bits
    }

    /// The number of vector registers.
    pub fn vector_registers(self) -> u32 {
        self.vector_registers
    }

    /// Whether one instruction makes a masked load or store of lanes of this size.
    pub fn has_masked_access(self, lane_bits: u32) -> bool {
        self.narrowest_masked_lane.is_some_and(|narrowest| lane_bits >= narrowest)
    }

    /// Whether masks have registers of their own, which any instruction can take.
    pub fn has_mask_registers(self) -> bool {
        self.has_masked_access(8)
    }

    /// Whether `math.fma` is one instruction.
    pub fn has_fma(self) -> bool {
        self.has_fma
    }

    /// Whether gathering lanes of this size beats a load for each.
    pub fn has_fast_gather(self, lane_bits: u32) -> bool {
        self.has_fast_gather && lane_bits >= 32
    }

    /// Whether one instruction mixes two registers only within each of their halves, as with AVX2. Lanes below 32 bits
    /// then never leave their half.
    pub fn shuffles_by_halves(self) -> bool {
        self.vector_bits == 256 && !self.has_mask_registers()
    }

    /// See [`Self::with_miniature_sizes`].
    pub fn is_miniature(self) -> bool {
        self.is_miniature
    }

    /// The size of a cache line.
    pub fn cache_line_bytes(self) -> u32 {
        self.cache_line_bytes
    }

    /// The number of lines in the first-level data cache.
    pub fn first_cache_lines(self) -> u32 {
        self.first_cache_bytes / self.cache_line_bytes
    }

    /// Whether the backend runs the element-wise `op` on whole vectors, rather than lane by lane.
    pub fn is_native(self, module: &Module, op: Op) -> bool {
        let kind = module.kind(op);
        let lane_bits = || module.width(module.element_type(module.ty(module.result(op))));
        if kind == math::FPOWI
            || matches!(kind.family(), Family::FloatUnary | Family::FloatBinary | Family::FloatTernary)
        {
            self.float_instructions.contains(&kind)
        } else if is_integer_division(kind) || matches!(kind, arith::MULSI_EXTENDED | arith::MULUI_EXTENDED) {
            lane_bits().is_some_and(|bits| bits <= self.widest_doubled_lane)
        } else {
            true
        }
    }
}

/// Whether `kind` gives a quotient or a remainder of integers.
pub fn is_integer_division(kind: OpKind) -> bool {
    use arith::{CEILDIVSI, CEILDIVUI, DIVSI, DIVUI, FLOORDIVSI, REMSI, REMUI};
    matches!(kind, DIVSI | DIVUI | REMSI | REMUI | CEILDIVSI | CEILDIVUI | FLOORDIVSI)
}
