//! The processor that code is generated for: its architecture and the extensions that may be used.

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Arch {
    X86_64,
    Aarch64,
}

/// The microarchitecture levels of the x86-64 psABI.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(crate) enum Level {
    /// SSE2.
    V1,
    /// SSE4.2 and `popcnt`.
    V2,
    /// AVX2, FMA, BMI1, BMI2 and `lzcnt`.
    V3,
    /// AVX-512 F, BW, CD, DQ and VL.
    V4,
}

/// How functions call each other and the host, on x86-64.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Convention {
    SystemV,
    Windows,
}

/// A processor, and how much of its vector width to use.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Cpu {
    arch: Arch,
    /// [`Level::V1`] on other architectures.
    level: Level,
    /// The AVX-512 extensions that came with Ice Lake and Zen 4: VBMI, VBMI2, BITALG and VPOPCNTDQ.
    late_avx512: bool,
    /// Whether loading the lanes one by one beats the instruction. AMD's is microcoded, and Intel's is slowed by the
    /// mitigation of Downfall on the processors before Alder Lake and Sapphire Rapids, which brought AVX-VNNI.
    slow_gather: bool,
    vector_bits: u32,
    convention: Convention,
}

impl Cpu {
    /// The processor that this runs on, if code can be generated for it.
    pub(crate) fn host() -> Option<Cpu> {
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt),*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
            }
            let levels = [
                (Level::V2, has!("sse3", "ssse3", "sse4.1", "sse4.2", "popcnt")),
                (Level::V3, has!("avx", "avx2", "fma", "bmi1", "bmi2", "lzcnt")),
                (Level::V4, has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl")),
            ];
            let level = levels.iter().take_while(|(_, present)| *present).last().map_or(Level::V1, |(level, _)| *level);
            let late_avx512 =
                level == Level::V4 && has!("avx512vbmi", "avx512vbmi2", "avx512bitalg", "avx512vpopcntdq");
            let is_intel = std::arch::x86_64::__cpuid(0).ebx == u32::from_le_bytes(*b"Genu");
            let slow_gather = !(is_intel && has!("avxvnni"));
            Some(Cpu { late_avx512, slow_gather, ..Cpu::x86_64(level) })
        }
        #[cfg(not(target_arch = "x86_64"))]
        cfg!(target_arch = "aarch64").then(Cpu::aarch64)
    }

    /// The host if it has this architecture, else a typical processor that has.
    pub(crate) fn for_arch(arch: Arch) -> Cpu {
        Cpu::host().filter(|host| host.arch == arch).unwrap_or_else(|| match arch {
            Arch::X86_64 => Cpu::x86_64(Level::V3),
            Arch::Aarch64 => Cpu::aarch64(),
        })
    }

    pub(crate) fn x86_64(level: Level) -> Cpu {
        let vector_bits = match level {
            Level::V1 | Level::V2 => 128,
            Level::V3 => 256,
            Level::V4 => 512,
        };
        let convention = if cfg!(windows) { Convention::Windows } else { Convention::SystemV };
        Cpu { arch: Arch::X86_64, level, late_avx512: false, slow_gather: false, vector_bits, convention }
    }

    pub(crate) fn aarch64() -> Cpu {
        Cpu { arch: Arch::Aarch64, ..Cpu::x86_64(Level::V1) }
    }

    /// Caps the width, at no less than 128 bits. Below 512 bits, no AVX-512 instruction is used.
    pub(crate) fn with_max_vector_bits(self, bits: u32) -> Cpu {
        if bits >= self.vector_bits {
            return self;
        }
        let vector_bits = if bits >= 256 { 256 } else { 128 };
        Cpu { level: self.level.min(Level::V3), late_avx512: false, vector_bits, ..self }
    }

    #[cfg(test)]
    pub(crate) fn zen4() -> Cpu {
        Cpu { late_avx512: true, slow_gather: true, ..Cpu::x86_64(Level::V4) }
    }

    #[cfg(test)]
    pub(crate) fn with_convention(self, convention: Convention) -> Cpu {
        Cpu { convention, ..self }
    }

    /// The same instructions, on narrower vectors.
    pub(crate) fn with_registers_of(self, vector_bits: u32) -> Cpu {
        Cpu { vector_bits, ..self }
    }

    pub(crate) fn arch(self) -> Arch {
        self.arch
    }

    pub(crate) fn convention(self) -> Convention {
        self.convention
    }

    /// Whether this is an x86-64 processor of at least that level.
    pub(crate) fn has(self, level: Level) -> bool {
        self.arch == Arch::X86_64 && self.level >= level
    }

    pub(crate) fn has_late_avx512(self) -> bool {
        self.late_avx512
    }

    /// The size of the widest vector: 128, 256 or 512.
    pub(crate) fn vector_bits(self) -> u32 {
        self.vector_bits
    }

    pub(crate) fn vector_registers(self) -> u32 {
        if self.arch == Arch::Aarch64 || self.has(Level::V4) { 32 } else { 16 }
    }

    /// Whether one instruction makes a masked load or store of lanes of this size.
    pub(crate) fn has_masked_access(self, lane_bits: u32) -> bool {
        self.vector_bits == 512 || (self.vector_bits == 256 && lane_bits >= 32)
    }

    /// Whether one instruction moves the chosen lanes of this size together, and another moves them apart.
    pub(crate) fn has_compress(self, lane_bits: u32) -> bool {
        self.has(Level::V4) && (lane_bits >= 32 || self.late_avx512)
    }

    /// Whether one instruction gathers lanes of 32 or 64 bits.
    pub(crate) fn has_gather(self) -> bool {
        self.vector_bits > 128
    }

    pub(crate) fn has_slow_gather(self) -> bool {
        self.slow_gather
    }

    pub(crate) fn has_fma(self) -> bool {
        self.arch == Arch::Aarch64 || self.has(Level::V3)
    }

    /// Whether the host can run code made for this processor.
    pub(crate) fn runs_on_host(self) -> bool {
        Cpu::host().is_some_and(|host| {
            host.arch == self.arch
                && host.level >= self.level
                && host.late_avx512 >= self.late_avx512
                && host.vector_bits >= self.vector_bits
        })
    }
}
