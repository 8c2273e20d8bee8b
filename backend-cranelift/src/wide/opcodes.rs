//! The vector instructions that the generator knows, each in its VEX and its EVEX encoding.

use iced_x86::Code;

/// One instruction in all its sizes. `iced_x86` numbers them consecutively, so the smallest of each encoding is named.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Family {
    vex: Code,
    evex: Code,
    /// The bytes of the widest register in the smallest size.
    smallest: u8,
    /// The bytes of the element that EVEX can broadcast from memory, or 0.
    broadcast: u8,
}

impl Family {
    pub(super) fn exists(self, is_evex: bool) -> bool {
        (if is_evex { self.evex } else { self.vex }) != Code::INVALID
    }

    /// The form whose widest register holds `bytes` bytes.
    pub(super) fn code(self, is_evex: bool, bytes: u32) -> Code {
        let first = if is_evex { self.evex } else { self.vex };
        debug_assert!(self.exists(is_evex), "{:?} or {:?} has no such encoding", self.vex, self.evex);
        after(first, (bytes.max(16) / u32::from(self.smallest)).ilog2())
    }

    pub(super) fn broadcast(self) -> u32 {
        self.broadcast.into()
    }
}

/// A larger size of the same instruction.
pub(super) fn after(first: Code, steps: u32) -> Code {
    let code = nth(first, steps);
    debug_assert_eq!(code.mnemonic(), first.mnemonic());
    code
}

/// A later code of a run that differs by size or by condition.
pub(super) fn nth(first: Code, steps: u32) -> Code {
    Code::try_from(first as usize + steps as usize).expect("the run is that long")
}

/// The name of a code lists its operands.
const fn mentions(name: &str, part: &[u8; 3]) -> bool {
    let mut rest = name.as_bytes();
    while let [a, tail @ ..] = rest {
        if matches!(tail, [b, c, ..] if *a == part[0] && *b == part[1] && *c == part[2]) {
            return true;
        }
        rest = tail;
    }
    false
}

macro_rules! families {
    ($($name:ident = $vex:ident, $evex:ident;)*) => {$(
        pub(super) const $name: Family = {
            let names = concat!(stringify!($vex), stringify!($evex));
            let smallest = if mentions(names, b"zmm") { 64 } else if mentions(names, b"ymm") { 32 } else { 16 };
            let broadcast = if mentions(names, b"b32") { 4 } else if mentions(names, b"b64") { 8 } else { 0 };
            Family { vex: Code::$vex, evex: Code::$evex, smallest, broadcast }
        };
    )*};
}

families! {
    // Integer arithmetic.
    VPADDB = VEX_Vpaddb_xmm_xmm_xmmm128, EVEX_Vpaddb_xmm_k1z_xmm_xmmm128;
    VPADDW = VEX_Vpaddw_xmm_xmm_xmmm128, EVEX_Vpaddw_xmm_k1z_xmm_xmmm128;
    VPADDD = VEX_Vpaddd_xmm_xmm_xmmm128, EVEX_Vpaddd_xmm_k1z_xmm_xmmm128b32;
    VPADDQ = VEX_Vpaddq_xmm_xmm_xmmm128, EVEX_Vpaddq_xmm_k1z_xmm_xmmm128b64;
    VPSUBB = VEX_Vpsubb_xmm_xmm_xmmm128, EVEX_Vpsubb_xmm_k1z_xmm_xmmm128;
    VPADDSB = VEX_Vpaddsb_xmm_xmm_xmmm128, EVEX_Vpaddsb_xmm_k1z_xmm_xmmm128;
    VPADDSW = VEX_Vpaddsw_xmm_xmm_xmmm128, EVEX_Vpaddsw_xmm_k1z_xmm_xmmm128;
    VPADDUSB = VEX_Vpaddusb_xmm_xmm_xmmm128, EVEX_Vpaddusb_xmm_k1z_xmm_xmmm128;
    VPADDUSW = VEX_Vpaddusw_xmm_xmm_xmmm128, EVEX_Vpaddusw_xmm_k1z_xmm_xmmm128;
    VPSUBSB = VEX_Vpsubsb_xmm_xmm_xmmm128, EVEX_Vpsubsb_xmm_k1z_xmm_xmmm128;
    VPSUBSW = VEX_Vpsubsw_xmm_xmm_xmmm128, EVEX_Vpsubsw_xmm_k1z_xmm_xmmm128;
    VPSUBUSB = VEX_Vpsubusb_xmm_xmm_xmmm128, EVEX_Vpsubusb_xmm_k1z_xmm_xmmm128;
    VPSUBUSW = VEX_Vpsubusw_xmm_xmm_xmmm128, EVEX_Vpsubusw_xmm_k1z_xmm_xmmm128;
    VPSUBW = VEX_Vpsubw_xmm_xmm_xmmm128, EVEX_Vpsubw_xmm_k1z_xmm_xmmm128;
    VPSUBD = VEX_Vpsubd_xmm_xmm_xmmm128, EVEX_Vpsubd_xmm_k1z_xmm_xmmm128b32;
    VPSUBQ = VEX_Vpsubq_xmm_xmm_xmmm128, EVEX_Vpsubq_xmm_k1z_xmm_xmmm128b64;
    VPMULLW = VEX_Vpmullw_xmm_xmm_xmmm128, EVEX_Vpmullw_xmm_k1z_xmm_xmmm128;
    VPMULLD = VEX_Vpmulld_xmm_xmm_xmmm128, EVEX_Vpmulld_xmm_k1z_xmm_xmmm128b32;
    VPMULLQ = INVALID, EVEX_Vpmullq_xmm_k1z_xmm_xmmm128b64;
    VPMULHW = VEX_Vpmulhw_xmm_xmm_xmmm128, EVEX_Vpmulhw_xmm_k1z_xmm_xmmm128;
    VPMULHUW = VEX_Vpmulhuw_xmm_xmm_xmmm128, EVEX_Vpmulhuw_xmm_k1z_xmm_xmmm128;
    VPMULDQ = VEX_Vpmuldq_xmm_xmm_xmmm128, EVEX_Vpmuldq_xmm_k1z_xmm_xmmm128b64;
    VPMULUDQ = VEX_Vpmuludq_xmm_xmm_xmmm128, EVEX_Vpmuludq_xmm_k1z_xmm_xmmm128b64;
    VPMINSB = VEX_Vpminsb_xmm_xmm_xmmm128, EVEX_Vpminsb_xmm_k1z_xmm_xmmm128;
    VPMINSW = VEX_Vpminsw_xmm_xmm_xmmm128, EVEX_Vpminsw_xmm_k1z_xmm_xmmm128;
    VPMINSD = VEX_Vpminsd_xmm_xmm_xmmm128, EVEX_Vpminsd_xmm_k1z_xmm_xmmm128b32;
    VPMINSQ = INVALID, EVEX_Vpminsq_xmm_k1z_xmm_xmmm128b64;
    VPMAXSB = VEX_Vpmaxsb_xmm_xmm_xmmm128, EVEX_Vpmaxsb_xmm_k1z_xmm_xmmm128;
    VPMAXSW = VEX_Vpmaxsw_xmm_xmm_xmmm128, EVEX_Vpmaxsw_xmm_k1z_xmm_xmmm128;
    VPMAXSD = VEX_Vpmaxsd_xmm_xmm_xmmm128, EVEX_Vpmaxsd_xmm_k1z_xmm_xmmm128b32;
    VPMAXSQ = INVALID, EVEX_Vpmaxsq_xmm_k1z_xmm_xmmm128b64;
    VPMINUB = VEX_Vpminub_xmm_xmm_xmmm128, EVEX_Vpminub_xmm_k1z_xmm_xmmm128;
    VPMINUW = VEX_Vpminuw_xmm_xmm_xmmm128, EVEX_Vpminuw_xmm_k1z_xmm_xmmm128;
    VPMINUD = VEX_Vpminud_xmm_xmm_xmmm128, EVEX_Vpminud_xmm_k1z_xmm_xmmm128b32;
    VPMINUQ = INVALID, EVEX_Vpminuq_xmm_k1z_xmm_xmmm128b64;
    VPMAXUB = VEX_Vpmaxub_xmm_xmm_xmmm128, EVEX_Vpmaxub_xmm_k1z_xmm_xmmm128;
    VPMAXUW = VEX_Vpmaxuw_xmm_xmm_xmmm128, EVEX_Vpmaxuw_xmm_k1z_xmm_xmmm128;
    VPMAXUD = VEX_Vpmaxud_xmm_xmm_xmmm128, EVEX_Vpmaxud_xmm_k1z_xmm_xmmm128b32;
    VPMAXUQ = INVALID, EVEX_Vpmaxuq_xmm_k1z_xmm_xmmm128b64;
    VPABSB = VEX_Vpabsb_xmm_xmmm128, EVEX_Vpabsb_xmm_k1z_xmmm128;
    VPABSW = VEX_Vpabsw_xmm_xmmm128, EVEX_Vpabsw_xmm_k1z_xmmm128;
    VPABSD = VEX_Vpabsd_xmm_xmmm128, EVEX_Vpabsd_xmm_k1z_xmmm128b32;
    VPABSQ = INVALID, EVEX_Vpabsq_xmm_k1z_xmmm128b64;
    VPLZCNTD = INVALID, EVEX_Vplzcntd_xmm_k1z_xmmm128b32;
    VPLZCNTQ = INVALID, EVEX_Vplzcntq_xmm_k1z_xmmm128b64;
    VPOPCNTB = INVALID, EVEX_Vpopcntb_xmm_k1z_xmmm128;
    VPOPCNTW = INVALID, EVEX_Vpopcntw_xmm_k1z_xmmm128;
    VPOPCNTD = INVALID, EVEX_Vpopcntd_xmm_k1z_xmmm128b32;
    VPOPCNTQ = INVALID, EVEX_Vpopcntq_xmm_k1z_xmmm128b64;

    // Bits.
    VPANDD = VEX_Vpand_xmm_xmm_xmmm128, EVEX_Vpandd_xmm_k1z_xmm_xmmm128b32;
    VPANDND = VEX_Vpandn_xmm_xmm_xmmm128, EVEX_Vpandnd_xmm_k1z_xmm_xmmm128b32;
    VPORD = VEX_Vpor_xmm_xmm_xmmm128, EVEX_Vpord_xmm_k1z_xmm_xmmm128b32;
    VPXORD = VEX_Vpxor_xmm_xmm_xmmm128, EVEX_Vpxord_xmm_k1z_xmm_xmmm128b32;
    VPANDQ = VEX_Vpand_xmm_xmm_xmmm128, EVEX_Vpandq_xmm_k1z_xmm_xmmm128b64;
    VPANDNQ = VEX_Vpandn_xmm_xmm_xmmm128, EVEX_Vpandnq_xmm_k1z_xmm_xmmm128b64;
    VPORQ = VEX_Vpor_xmm_xmm_xmmm128, EVEX_Vporq_xmm_k1z_xmm_xmmm128b64;
    VPXORQ = VEX_Vpxor_xmm_xmm_xmmm128, EVEX_Vpxorq_xmm_k1z_xmm_xmmm128b64;
    VANDPS = VEX_Vandps_xmm_xmm_xmmm128, EVEX_Vandps_xmm_k1z_xmm_xmmm128b32;
    VANDPD = VEX_Vandpd_xmm_xmm_xmmm128, EVEX_Vandpd_xmm_k1z_xmm_xmmm128b64;
    VANDNPS = VEX_Vandnps_xmm_xmm_xmmm128, EVEX_Vandnps_xmm_k1z_xmm_xmmm128b32;
    VANDNPD = VEX_Vandnpd_xmm_xmm_xmmm128, EVEX_Vandnpd_xmm_k1z_xmm_xmmm128b64;
    VORPS = VEX_Vorps_xmm_xmm_xmmm128, EVEX_Vorps_xmm_k1z_xmm_xmmm128b32;
    VORPD = VEX_Vorpd_xmm_xmm_xmmm128, EVEX_Vorpd_xmm_k1z_xmm_xmmm128b64;
    VXORPS = VEX_Vxorps_xmm_xmm_xmmm128, EVEX_Vxorps_xmm_k1z_xmm_xmmm128b32;
    VXORPD = VEX_Vxorpd_xmm_xmm_xmmm128, EVEX_Vxorpd_xmm_k1z_xmm_xmmm128b64;
    VPTERNLOGD = INVALID, EVEX_Vpternlogd_xmm_k1z_xmm_xmmm128b32_imm8;
    VPTERNLOGQ = INVALID, EVEX_Vpternlogq_xmm_k1z_xmm_xmmm128b64_imm8;
    VPSLLW = VEX_Vpsllw_xmm_xmm_imm8, EVEX_Vpsllw_xmm_k1z_xmmm128_imm8;
    VPSLLD = VEX_Vpslld_xmm_xmm_imm8, EVEX_Vpslld_xmm_k1z_xmmm128b32_imm8;
    VPSLLQ = VEX_Vpsllq_xmm_xmm_imm8, EVEX_Vpsllq_xmm_k1z_xmmm128b64_imm8;
    VPSRLW = VEX_Vpsrlw_xmm_xmm_imm8, EVEX_Vpsrlw_xmm_k1z_xmmm128_imm8;
    VPSRLD = VEX_Vpsrld_xmm_xmm_imm8, EVEX_Vpsrld_xmm_k1z_xmmm128b32_imm8;
    VPSRLQ = VEX_Vpsrlq_xmm_xmm_imm8, EVEX_Vpsrlq_xmm_k1z_xmmm128b64_imm8;
    VPSRAW = VEX_Vpsraw_xmm_xmm_imm8, EVEX_Vpsraw_xmm_k1z_xmmm128_imm8;
    VPSRAD = VEX_Vpsrad_xmm_xmm_imm8, EVEX_Vpsrad_xmm_k1z_xmmm128b32_imm8;
    VPSRAQ = INVALID, EVEX_Vpsraq_xmm_k1z_xmmm128b64_imm8;
    VPSLLVW = INVALID, EVEX_Vpsllvw_xmm_k1z_xmm_xmmm128;
    VPSLLVD = VEX_Vpsllvd_xmm_xmm_xmmm128, EVEX_Vpsllvd_xmm_k1z_xmm_xmmm128b32;
    VPSLLVQ = VEX_Vpsllvq_xmm_xmm_xmmm128, EVEX_Vpsllvq_xmm_k1z_xmm_xmmm128b64;
    VPSRLVW = INVALID, EVEX_Vpsrlvw_xmm_k1z_xmm_xmmm128;
    VPSRLVD = VEX_Vpsrlvd_xmm_xmm_xmmm128, EVEX_Vpsrlvd_xmm_k1z_xmm_xmmm128b32;
    VPSRLVQ = VEX_Vpsrlvq_xmm_xmm_xmmm128, EVEX_Vpsrlvq_xmm_k1z_xmm_xmmm128b64;
    VPSRAVW = INVALID, EVEX_Vpsravw_xmm_k1z_xmm_xmmm128;
    VPSRAVD = VEX_Vpsravd_xmm_xmm_xmmm128, EVEX_Vpsravd_xmm_k1z_xmm_xmmm128b32;
    VPSRAVQ = INVALID, EVEX_Vpsravq_xmm_k1z_xmm_xmmm128b64;

    // Floating-point arithmetic.
    VADDPS = VEX_Vaddps_xmm_xmm_xmmm128, EVEX_Vaddps_xmm_k1z_xmm_xmmm128b32;
    VADDPD = VEX_Vaddpd_xmm_xmm_xmmm128, EVEX_Vaddpd_xmm_k1z_xmm_xmmm128b64;
    VADDSS = VEX_Vaddss_xmm_xmm_xmmm32, EVEX_Vaddss_xmm_k1z_xmm_xmmm32_er;
    VADDSD = VEX_Vaddsd_xmm_xmm_xmmm64, EVEX_Vaddsd_xmm_k1z_xmm_xmmm64_er;
    VSUBPS = VEX_Vsubps_xmm_xmm_xmmm128, EVEX_Vsubps_xmm_k1z_xmm_xmmm128b32;
    VSUBPD = VEX_Vsubpd_xmm_xmm_xmmm128, EVEX_Vsubpd_xmm_k1z_xmm_xmmm128b64;
    VSUBSS = VEX_Vsubss_xmm_xmm_xmmm32, EVEX_Vsubss_xmm_k1z_xmm_xmmm32_er;
    VSUBSD = VEX_Vsubsd_xmm_xmm_xmmm64, EVEX_Vsubsd_xmm_k1z_xmm_xmmm64_er;
    VMULPS = VEX_Vmulps_xmm_xmm_xmmm128, EVEX_Vmulps_xmm_k1z_xmm_xmmm128b32;
    VMULPD = VEX_Vmulpd_xmm_xmm_xmmm128, EVEX_Vmulpd_xmm_k1z_xmm_xmmm128b64;
    VMULSS = VEX_Vmulss_xmm_xmm_xmmm32, EVEX_Vmulss_xmm_k1z_xmm_xmmm32_er;
    VMULSD = VEX_Vmulsd_xmm_xmm_xmmm64, EVEX_Vmulsd_xmm_k1z_xmm_xmmm64_er;
    VDIVPS = VEX_Vdivps_xmm_xmm_xmmm128, EVEX_Vdivps_xmm_k1z_xmm_xmmm128b32;
    VDIVPD = VEX_Vdivpd_xmm_xmm_xmmm128, EVEX_Vdivpd_xmm_k1z_xmm_xmmm128b64;
    VDIVSS = VEX_Vdivss_xmm_xmm_xmmm32, EVEX_Vdivss_xmm_k1z_xmm_xmmm32_er;
    VDIVSD = VEX_Vdivsd_xmm_xmm_xmmm64, EVEX_Vdivsd_xmm_k1z_xmm_xmmm64_er;
    VMINPS = VEX_Vminps_xmm_xmm_xmmm128, EVEX_Vminps_xmm_k1z_xmm_xmmm128b32;
    VMINPD = VEX_Vminpd_xmm_xmm_xmmm128, EVEX_Vminpd_xmm_k1z_xmm_xmmm128b64;
    VMINSS = VEX_Vminss_xmm_xmm_xmmm32, EVEX_Vminss_xmm_k1z_xmm_xmmm32_sae;
    VMINSD = VEX_Vminsd_xmm_xmm_xmmm64, EVEX_Vminsd_xmm_k1z_xmm_xmmm64_sae;
    VMAXPS = VEX_Vmaxps_xmm_xmm_xmmm128, EVEX_Vmaxps_xmm_k1z_xmm_xmmm128b32;
    VMAXPD = VEX_Vmaxpd_xmm_xmm_xmmm128, EVEX_Vmaxpd_xmm_k1z_xmm_xmmm128b64;
    VMAXSS = VEX_Vmaxss_xmm_xmm_xmmm32, EVEX_Vmaxss_xmm_k1z_xmm_xmmm32_sae;
    VMAXSD = VEX_Vmaxsd_xmm_xmm_xmmm64, EVEX_Vmaxsd_xmm_k1z_xmm_xmmm64_sae;
    VSQRTPS = VEX_Vsqrtps_xmm_xmmm128, EVEX_Vsqrtps_xmm_k1z_xmmm128b32;
    VSQRTPD = VEX_Vsqrtpd_xmm_xmmm128, EVEX_Vsqrtpd_xmm_k1z_xmmm128b64;
    VSQRTSS = VEX_Vsqrtss_xmm_xmm_xmmm32, EVEX_Vsqrtss_xmm_k1z_xmm_xmmm32_er;
    VSQRTSD = VEX_Vsqrtsd_xmm_xmm_xmmm64, EVEX_Vsqrtsd_xmm_k1z_xmm_xmmm64_er;
    VROUNDPS = VEX_Vroundps_xmm_xmmm128_imm8, EVEX_Vrndscaleps_xmm_k1z_xmmm128b32_imm8;
    VROUNDPD = VEX_Vroundpd_xmm_xmmm128_imm8, EVEX_Vrndscalepd_xmm_k1z_xmmm128b64_imm8;
    VROUNDSS = VEX_Vroundss_xmm_xmm_xmmm32_imm8, EVEX_Vrndscaless_xmm_k1z_xmm_xmmm32_imm8_sae;
    VROUNDSD = VEX_Vroundsd_xmm_xmm_xmmm64_imm8, EVEX_Vrndscalesd_xmm_k1z_xmm_xmmm64_imm8_sae;
    VFMADD132PS = VEX_Vfmadd132ps_xmm_xmm_xmmm128, EVEX_Vfmadd132ps_xmm_k1z_xmm_xmmm128b32;
    VFMADD132PD = VEX_Vfmadd132pd_xmm_xmm_xmmm128, EVEX_Vfmadd132pd_xmm_k1z_xmm_xmmm128b64;
    VFMADD132SS = VEX_Vfmadd132ss_xmm_xmm_xmmm32, EVEX_Vfmadd132ss_xmm_k1z_xmm_xmmm32_er;
    VFMADD132SD = VEX_Vfmadd132sd_xmm_xmm_xmmm64, EVEX_Vfmadd132sd_xmm_k1z_xmm_xmmm64_er;
    VFMADD213PS = VEX_Vfmadd213ps_xmm_xmm_xmmm128, EVEX_Vfmadd213ps_xmm_k1z_xmm_xmmm128b32;
    VFMADD213PD = VEX_Vfmadd213pd_xmm_xmm_xmmm128, EVEX_Vfmadd213pd_xmm_k1z_xmm_xmmm128b64;
    VFMADD213SS = VEX_Vfmadd213ss_xmm_xmm_xmmm32, EVEX_Vfmadd213ss_xmm_k1z_xmm_xmmm32_er;
    VFMADD213SD = VEX_Vfmadd213sd_xmm_xmm_xmmm64, EVEX_Vfmadd213sd_xmm_k1z_xmm_xmmm64_er;
    VFMADD231PS = VEX_Vfmadd231ps_xmm_xmm_xmmm128, EVEX_Vfmadd231ps_xmm_k1z_xmm_xmmm128b32;
    VFMADD231PD = VEX_Vfmadd231pd_xmm_xmm_xmmm128, EVEX_Vfmadd231pd_xmm_k1z_xmm_xmmm128b64;
    VFMADD231SS = VEX_Vfmadd231ss_xmm_xmm_xmmm32, EVEX_Vfmadd231ss_xmm_k1z_xmm_xmmm32_er;
    VFMADD231SD = VEX_Vfmadd231sd_xmm_xmm_xmmm64, EVEX_Vfmadd231sd_xmm_k1z_xmm_xmmm64_er;
    VFMSUB132PS = VEX_Vfmsub132ps_xmm_xmm_xmmm128, EVEX_Vfmsub132ps_xmm_k1z_xmm_xmmm128b32;
    VFMSUB132PD = VEX_Vfmsub132pd_xmm_xmm_xmmm128, EVEX_Vfmsub132pd_xmm_k1z_xmm_xmmm128b64;
    VFMSUB132SS = VEX_Vfmsub132ss_xmm_xmm_xmmm32, EVEX_Vfmsub132ss_xmm_k1z_xmm_xmmm32_er;
    VFMSUB132SD = VEX_Vfmsub132sd_xmm_xmm_xmmm64, EVEX_Vfmsub132sd_xmm_k1z_xmm_xmmm64_er;
    VFMSUB213PS = VEX_Vfmsub213ps_xmm_xmm_xmmm128, EVEX_Vfmsub213ps_xmm_k1z_xmm_xmmm128b32;
    VFMSUB213PD = VEX_Vfmsub213pd_xmm_xmm_xmmm128, EVEX_Vfmsub213pd_xmm_k1z_xmm_xmmm128b64;
    VFMSUB213SS = VEX_Vfmsub213ss_xmm_xmm_xmmm32, EVEX_Vfmsub213ss_xmm_k1z_xmm_xmmm32_er;
    VFMSUB213SD = VEX_Vfmsub213sd_xmm_xmm_xmmm64, EVEX_Vfmsub213sd_xmm_k1z_xmm_xmmm64_er;
    VFMSUB231PS = VEX_Vfmsub231ps_xmm_xmm_xmmm128, EVEX_Vfmsub231ps_xmm_k1z_xmm_xmmm128b32;
    VFMSUB231PD = VEX_Vfmsub231pd_xmm_xmm_xmmm128, EVEX_Vfmsub231pd_xmm_k1z_xmm_xmmm128b64;
    VFMSUB231SS = VEX_Vfmsub231ss_xmm_xmm_xmmm32, EVEX_Vfmsub231ss_xmm_k1z_xmm_xmmm32_er;
    VFMSUB231SD = VEX_Vfmsub231sd_xmm_xmm_xmmm64, EVEX_Vfmsub231sd_xmm_k1z_xmm_xmmm64_er;
    VFNMADD132PS = VEX_Vfnmadd132ps_xmm_xmm_xmmm128, EVEX_Vfnmadd132ps_xmm_k1z_xmm_xmmm128b32;
    VFNMADD132PD = VEX_Vfnmadd132pd_xmm_xmm_xmmm128, EVEX_Vfnmadd132pd_xmm_k1z_xmm_xmmm128b64;
    VFNMADD132SS = VEX_Vfnmadd132ss_xmm_xmm_xmmm32, EVEX_Vfnmadd132ss_xmm_k1z_xmm_xmmm32_er;
    VFNMADD132SD = VEX_Vfnmadd132sd_xmm_xmm_xmmm64, EVEX_Vfnmadd132sd_xmm_k1z_xmm_xmmm64_er;
    VFNMADD213PS = VEX_Vfnmadd213ps_xmm_xmm_xmmm128, EVEX_Vfnmadd213ps_xmm_k1z_xmm_xmmm128b32;
    VFNMADD213PD = VEX_Vfnmadd213pd_xmm_xmm_xmmm128, EVEX_Vfnmadd213pd_xmm_k1z_xmm_xmmm128b64;
    VFNMADD213SS = VEX_Vfnmadd213ss_xmm_xmm_xmmm32, EVEX_Vfnmadd213ss_xmm_k1z_xmm_xmmm32_er;
    VFNMADD213SD = VEX_Vfnmadd213sd_xmm_xmm_xmmm64, EVEX_Vfnmadd213sd_xmm_k1z_xmm_xmmm64_er;
    VFNMADD231PS = VEX_Vfnmadd231ps_xmm_xmm_xmmm128, EVEX_Vfnmadd231ps_xmm_k1z_xmm_xmmm128b32;
    VFNMADD231PD = VEX_Vfnmadd231pd_xmm_xmm_xmmm128, EVEX_Vfnmadd231pd_xmm_k1z_xmm_xmmm128b64;
    VFNMADD231SS = VEX_Vfnmadd231ss_xmm_xmm_xmmm32, EVEX_Vfnmadd231ss_xmm_k1z_xmm_xmmm32_er;
    VFNMADD231SD = VEX_Vfnmadd231sd_xmm_xmm_xmmm64, EVEX_Vfnmadd231sd_xmm_k1z_xmm_xmmm64_er;
    VFNMSUB132PS = VEX_Vfnmsub132ps_xmm_xmm_xmmm128, EVEX_Vfnmsub132ps_xmm_k1z_xmm_xmmm128b32;
    VFNMSUB132PD = VEX_Vfnmsub132pd_xmm_xmm_xmmm128, EVEX_Vfnmsub132pd_xmm_k1z_xmm_xmmm128b64;
    VFNMSUB132SS = VEX_Vfnmsub132ss_xmm_xmm_xmmm32, EVEX_Vfnmsub132ss_xmm_k1z_xmm_xmmm32_er;
    VFNMSUB132SD = VEX_Vfnmsub132sd_xmm_xmm_xmmm64, EVEX_Vfnmsub132sd_xmm_k1z_xmm_xmmm64_er;
    VFNMSUB213PS = VEX_Vfnmsub213ps_xmm_xmm_xmmm128, EVEX_Vfnmsub213ps_xmm_k1z_xmm_xmmm128b32;
    VFNMSUB213PD = VEX_Vfnmsub213pd_xmm_xmm_xmmm128, EVEX_Vfnmsub213pd_xmm_k1z_xmm_xmmm128b64;
    VFNMSUB213SS = VEX_Vfnmsub213ss_xmm_xmm_xmmm32, EVEX_Vfnmsub213ss_xmm_k1z_xmm_xmmm32_er;
    VFNMSUB213SD = VEX_Vfnmsub213sd_xmm_xmm_xmmm64, EVEX_Vfnmsub213sd_xmm_k1z_xmm_xmmm64_er;
    VFNMSUB231PS = VEX_Vfnmsub231ps_xmm_xmm_xmmm128, EVEX_Vfnmsub231ps_xmm_k1z_xmm_xmmm128b32;
    VFNMSUB231PD = VEX_Vfnmsub231pd_xmm_xmm_xmmm128, EVEX_Vfnmsub231pd_xmm_k1z_xmm_xmmm128b64;
    VFNMSUB231SS = VEX_Vfnmsub231ss_xmm_xmm_xmmm32, EVEX_Vfnmsub231ss_xmm_k1z_xmm_xmmm32_er;
    VFNMSUB231SD = VEX_Vfnmsub231sd_xmm_xmm_xmmm64, EVEX_Vfnmsub231sd_xmm_k1z_xmm_xmmm64_er;

    // Comparisons and selections.
    VPCMPEQB = VEX_Vpcmpeqb_xmm_xmm_xmmm128, INVALID;
    VPCMPEQW = VEX_Vpcmpeqw_xmm_xmm_xmmm128, INVALID;
    VPCMPEQD = VEX_Vpcmpeqd_xmm_xmm_xmmm128, INVALID;
    VPCMPEQQ = VEX_Vpcmpeqq_xmm_xmm_xmmm128, INVALID;
    VPCMPGTB = VEX_Vpcmpgtb_xmm_xmm_xmmm128, INVALID;
    VPCMPGTW = VEX_Vpcmpgtw_xmm_xmm_xmmm128, INVALID;
    VPCMPGTD = VEX_Vpcmpgtd_xmm_xmm_xmmm128, INVALID;
    VPCMPGTQ = VEX_Vpcmpgtq_xmm_xmm_xmmm128, INVALID;
    VPCMPB = INVALID, EVEX_Vpcmpb_kr_k1_xmm_xmmm128_imm8;
    VPCMPW = INVALID, EVEX_Vpcmpw_kr_k1_xmm_xmmm128_imm8;
    VPCMPD = INVALID, EVEX_Vpcmpd_kr_k1_xmm_xmmm128b32_imm8;
    VPCMPQ = INVALID, EVEX_Vpcmpq_kr_k1_xmm_xmmm128b64_imm8;
    VPCMPUB = INVALID, EVEX_Vpcmpub_kr_k1_xmm_xmmm128_imm8;
    VPCMPUW = INVALID, EVEX_Vpcmpuw_kr_k1_xmm_xmmm128_imm8;
    VPCMPUD = INVALID, EVEX_Vpcmpud_kr_k1_xmm_xmmm128b32_imm8;
    VPCMPUQ = INVALID, EVEX_Vpcmpuq_kr_k1_xmm_xmmm128b64_imm8;
    VPTESTMB = INVALID, EVEX_Vptestmb_kr_k1_xmm_xmmm128;
    VPTESTMW = INVALID, EVEX_Vptestmw_kr_k1_xmm_xmmm128;
    VPTESTMD = INVALID, EVEX_Vptestmd_kr_k1_xmm_xmmm128b32;
    VPTESTMQ = INVALID, EVEX_Vptestmq_kr_k1_xmm_xmmm128b64;
    VPTESTNMB = INVALID, EVEX_Vptestnmb_kr_k1_xmm_xmmm128;
    VPTESTNMW = INVALID, EVEX_Vptestnmw_kr_k1_xmm_xmmm128;
    VPTESTNMD = INVALID, EVEX_Vptestnmd_kr_k1_xmm_xmmm128b32;
    VPTESTNMQ = INVALID, EVEX_Vptestnmq_kr_k1_xmm_xmmm128b64;
    VCMPPS = VEX_Vcmpps_xmm_xmm_xmmm128_imm8, EVEX_Vcmpps_kr_k1_xmm_xmmm128b32_imm8;
    VCMPPD = VEX_Vcmppd_xmm_xmm_xmmm128_imm8, EVEX_Vcmppd_kr_k1_xmm_xmmm128b64_imm8;
    VCMPSS = VEX_Vcmpss_xmm_xmm_xmmm32_imm8, EVEX_Vcmpss_kr_k1_xmm_xmmm32_imm8_sae;
    VCMPSD = VEX_Vcmpsd_xmm_xmm_xmmm64_imm8, EVEX_Vcmpsd_kr_k1_xmm_xmmm64_imm8_sae;
    VUCOMISS = VEX_Vucomiss_xmm_xmmm32, EVEX_Vucomiss_xmm_xmmm32_sae;
    VUCOMISD = VEX_Vucomisd_xmm_xmmm64, EVEX_Vucomisd_xmm_xmmm64_sae;
    VPTEST = VEX_Vptest_xmm_xmmm128, INVALID;
    VPBLENDVB = VEX_Vpblendvb_xmm_xmm_xmmm128_xmm, INVALID;
    VBLENDVPS = VEX_Vblendvps_xmm_xmm_xmmm128_xmm, INVALID;
    VBLENDVPD = VEX_Vblendvpd_xmm_xmm_xmmm128_xmm, INVALID;
    VPBLENDD = VEX_Vpblendd_xmm_xmm_xmmm128_imm8, INVALID;
    VPBLENDMB = INVALID, EVEX_Vpblendmb_xmm_k1z_xmm_xmmm128;
    VPBLENDMW = INVALID, EVEX_Vpblendmw_xmm_k1z_xmm_xmmm128;
    VPBLENDMD = INVALID, EVEX_Vpblendmd_xmm_k1z_xmm_xmmm128b32;
    VPBLENDMQ = INVALID, EVEX_Vpblendmq_xmm_k1z_xmm_xmmm128b64;
    VBLENDMPS = INVALID, EVEX_Vblendmps_xmm_k1z_xmm_xmmm128b32;
    VBLENDMPD = INVALID, EVEX_Vblendmpd_xmm_k1z_xmm_xmmm128b64;

    // Conversions.
    VPMOVSXBW = VEX_Vpmovsxbw_xmm_xmmm64, EVEX_Vpmovsxbw_xmm_k1z_xmmm64;
    VPMOVSXBD = VEX_Vpmovsxbd_xmm_xmmm32, EVEX_Vpmovsxbd_xmm_k1z_xmmm32;
    VPMOVSXBQ = VEX_Vpmovsxbq_xmm_xmmm16, EVEX_Vpmovsxbq_xmm_k1z_xmmm16;
    VPMOVSXWD = VEX_Vpmovsxwd_xmm_xmmm64, EVEX_Vpmovsxwd_xmm_k1z_xmmm64;
    VPMOVSXWQ = VEX_Vpmovsxwq_xmm_xmmm32, EVEX_Vpmovsxwq_xmm_k1z_xmmm32;
    VPMOVSXDQ = VEX_Vpmovsxdq_xmm_xmmm64, EVEX_Vpmovsxdq_xmm_k1z_xmmm64;
    VPMOVZXBW = VEX_Vpmovzxbw_xmm_xmmm64, EVEX_Vpmovzxbw_xmm_k1z_xmmm64;
    VPMOVZXBD = VEX_Vpmovzxbd_xmm_xmmm32, EVEX_Vpmovzxbd_xmm_k1z_xmmm32;
    VPMOVZXBQ = VEX_Vpmovzxbq_xmm_xmmm16, EVEX_Vpmovzxbq_xmm_k1z_xmmm16;
    VPMOVZXWD = VEX_Vpmovzxwd_xmm_xmmm64, EVEX_Vpmovzxwd_xmm_k1z_xmmm64;
    VPMOVZXWQ = VEX_Vpmovzxwq_xmm_xmmm32, EVEX_Vpmovzxwq_xmm_k1z_xmmm32;
    VPMOVZXDQ = VEX_Vpmovzxdq_xmm_xmmm64, EVEX_Vpmovzxdq_xmm_k1z_xmmm64;
    VPMOVWB = INVALID, EVEX_Vpmovwb_xmmm64_k1z_xmm;
    VPMOVDB = INVALID, EVEX_Vpmovdb_xmmm32_k1z_xmm;
    VPMOVQB = INVALID, EVEX_Vpmovqb_xmmm16_k1z_xmm;
    VPMOVDW = INVALID, EVEX_Vpmovdw_xmmm64_k1z_xmm;
    VPMOVQW = INVALID, EVEX_Vpmovqw_xmmm32_k1z_xmm;
    VPMOVQD = INVALID, EVEX_Vpmovqd_xmmm64_k1z_xmm;
    VCVTPS2PD = VEX_Vcvtps2pd_xmm_xmmm64, EVEX_Vcvtps2pd_xmm_k1z_xmmm64b32;
    VCVTPD2PS = VEX_Vcvtpd2ps_xmm_xmmm128, EVEX_Vcvtpd2ps_xmm_k1z_xmmm128b64;
    VCVTSS2SD = VEX_Vcvtss2sd_xmm_xmm_xmmm32, EVEX_Vcvtss2sd_xmm_k1z_xmm_xmmm32_sae;
    VCVTSD2SS = VEX_Vcvtsd2ss_xmm_xmm_xmmm64, EVEX_Vcvtsd2ss_xmm_k1z_xmm_xmmm64_er;
    VCVTDQ2PS = VEX_Vcvtdq2ps_xmm_xmmm128, EVEX_Vcvtdq2ps_xmm_k1z_xmmm128b32;
    VCVTDQ2PD = VEX_Vcvtdq2pd_xmm_xmmm64, EVEX_Vcvtdq2pd_xmm_k1z_xmmm64b32;
    VCVTQQ2PS = INVALID, EVEX_Vcvtqq2ps_xmm_k1z_xmmm128b64;
    VCVTQQ2PD = INVALID, EVEX_Vcvtqq2pd_xmm_k1z_xmmm128b64;
    VCVTUDQ2PS = INVALID, EVEX_Vcvtudq2ps_xmm_k1z_xmmm128b32;
    VCVTUDQ2PD = INVALID, EVEX_Vcvtudq2pd_xmm_k1z_xmmm64b32;
    VCVTUQQ2PS = INVALID, EVEX_Vcvtuqq2ps_xmm_k1z_xmmm128b64;
    VCVTUQQ2PD = INVALID, EVEX_Vcvtuqq2pd_xmm_k1z_xmmm128b64;
    VCVTTPS2DQ = VEX_Vcvttps2dq_xmm_xmmm128, EVEX_Vcvttps2dq_xmm_k1z_xmmm128b32;
    VCVTTPD2DQ = VEX_Vcvttpd2dq_xmm_xmmm128, EVEX_Vcvttpd2dq_xmm_k1z_xmmm128b64;
    VCVTTPS2QQ = INVALID, EVEX_Vcvttps2qq_xmm_k1z_xmmm64b32;
    VCVTTPD2QQ = INVALID, EVEX_Vcvttpd2qq_xmm_k1z_xmmm128b64;
    VCVTTPS2UDQ = INVALID, EVEX_Vcvttps2udq_xmm_k1z_xmmm128b32;
    VCVTTPD2UDQ = INVALID, EVEX_Vcvttpd2udq_xmm_k1z_xmmm128b64;
    VCVTTPS2UQQ = INVALID, EVEX_Vcvttps2uqq_xmm_k1z_xmmm64b32;
    VCVTTPD2UQQ = INVALID, EVEX_Vcvttpd2uqq_xmm_k1z_xmmm128b64;
    VCVTSI2SS_32 = VEX_Vcvtsi2ss_xmm_xmm_rm32, EVEX_Vcvtsi2ss_xmm_xmm_rm32_er;
    VCVTSI2SS_64 = VEX_Vcvtsi2ss_xmm_xmm_rm64, EVEX_Vcvtsi2ss_xmm_xmm_rm64_er;
    VCVTSI2SD_32 = VEX_Vcvtsi2sd_xmm_xmm_rm32, EVEX_Vcvtsi2sd_xmm_xmm_rm32_er;
    VCVTSI2SD_64 = VEX_Vcvtsi2sd_xmm_xmm_rm64, EVEX_Vcvtsi2sd_xmm_xmm_rm64_er;
    VCVTTSS2SI_32 = VEX_Vcvttss2si_r32_xmmm32, EVEX_Vcvttss2si_r32_xmmm32_sae;
    VCVTTSS2SI_64 = VEX_Vcvttss2si_r64_xmmm32, EVEX_Vcvttss2si_r64_xmmm32_sae;
    VCVTTSD2SI_32 = VEX_Vcvttsd2si_r32_xmmm64, EVEX_Vcvttsd2si_r32_xmmm64_sae;
    VCVTTSD2SI_64 = VEX_Vcvttsd2si_r64_xmmm64, EVEX_Vcvttsd2si_r64_xmmm64_sae;

    // Moves between lanes and between registers.
    VMOVAPS = VEX_Vmovaps_xmm_xmmm128, EVEX_Vmovaps_xmm_k1z_xmmm128;
    VMOVD = VEX_Vmovd_xmm_rm32, EVEX_Vmovd_xmm_rm32;
    VMOVQ = VEX_Vmovq_xmm_rm64, EVEX_Vmovq_xmm_rm64;
    VMOVD_TO_GPR = VEX_Vmovd_rm32_xmm, EVEX_Vmovd_rm32_xmm;
    VMOVQ_TO_GPR = VEX_Vmovq_rm64_xmm, EVEX_Vmovq_rm64_xmm;
    VBROADCASTSS = VEX_Vbroadcastss_xmm_m32, EVEX_Vbroadcastss_xmm_k1z_xmmm32;
    VPBROADCASTB = VEX_Vpbroadcastb_xmm_xmmm8, EVEX_Vpbroadcastb_xmm_k1z_xmmm8;
    VPBROADCASTW = VEX_Vpbroadcastw_xmm_xmmm16, EVEX_Vpbroadcastw_xmm_k1z_xmmm16;
    VPBROADCASTD = VEX_Vpbroadcastd_xmm_xmmm32, EVEX_Vpbroadcastd_xmm_k1z_xmmm32;
    VPBROADCASTQ = VEX_Vpbroadcastq_xmm_xmmm64, EVEX_Vpbroadcastq_xmm_k1z_xmmm64;
    VPBROADCASTB_FROM_GPR = INVALID, EVEX_Vpbroadcastb_xmm_k1z_r32;
    VPBROADCASTW_FROM_GPR = INVALID, EVEX_Vpbroadcastw_xmm_k1z_r32;
    VPBROADCASTD_FROM_GPR = INVALID, EVEX_Vpbroadcastd_xmm_k1z_r32;
    VPBROADCASTQ_FROM_GPR = INVALID, EVEX_Vpbroadcastq_xmm_k1z_r64;
    VPINSRB = VEX_Vpinsrb_xmm_xmm_r32m8_imm8, EVEX_Vpinsrb_xmm_xmm_r32m8_imm8;
    VPINSRW = VEX_Vpinsrw_xmm_xmm_r32m16_imm8, EVEX_Vpinsrw_xmm_xmm_r32m16_imm8;
    VPINSRD = VEX_Vpinsrd_xmm_xmm_rm32_imm8, EVEX_Vpinsrd_xmm_xmm_rm32_imm8;
    VPINSRQ = VEX_Vpinsrq_xmm_xmm_rm64_imm8, EVEX_Vpinsrq_xmm_xmm_rm64_imm8;
    VPEXTRB = VEX_Vpextrb_r32m8_xmm_imm8, EVEX_Vpextrb_r32m8_xmm_imm8;
    VPEXTRW = VEX_Vpextrw_r32m16_xmm_imm8, EVEX_Vpextrw_r32m16_xmm_imm8;
    VPEXTRD = VEX_Vpextrd_rm32_xmm_imm8, EVEX_Vpextrd_rm32_xmm_imm8;
    VPEXTRQ = VEX_Vpextrq_rm64_xmm_imm8, EVEX_Vpextrq_rm64_xmm_imm8;
    VINSERTPS = VEX_Vinsertps_xmm_xmm_xmmm32_imm8, EVEX_Vinsertps_xmm_xmm_xmmm32_imm8;
    VINSERTF128 = VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, EVEX_Vinsertf32x4_ymm_k1z_ymm_xmmm128_imm8;
    VINSERTF64X4 = INVALID, EVEX_Vinsertf64x4_zmm_k1z_zmm_ymmm256_imm8;
    VEXTRACTF128 = VEX_Vextractf128_xmmm128_ymm_imm8, EVEX_Vextractf32x4_xmmm128_k1z_ymm_imm8;
    VEXTRACTF64X4 = INVALID, EVEX_Vextractf64x4_ymmm256_k1z_zmm_imm8;
    VPSRLDQ = VEX_Vpsrldq_xmm_xmm_imm8, EVEX_Vpsrldq_xmm_xmmm128_imm8;
    VPSHUFB = VEX_Vpshufb_xmm_xmm_xmmm128, EVEX_Vpshufb_xmm_k1z_xmm_xmmm128;
    VSHUFPS = VEX_Vshufps_xmm_xmm_xmmm128_imm8, EVEX_Vshufps_xmm_k1z_xmm_xmmm128b32_imm8;
    VSHUFF32X4 = INVALID, EVEX_Vshuff32x4_ymm_k1z_ymm_ymmm256b32_imm8;
    VPERM2F128 = VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, INVALID;
    VPUNPCKLBW = VEX_Vpunpcklbw_xmm_xmm_xmmm128, EVEX_Vpunpcklbw_xmm_k1z_xmm_xmmm128;
    VPUNPCKLWD = VEX_Vpunpcklwd_xmm_xmm_xmmm128, EVEX_Vpunpcklwd_xmm_k1z_xmm_xmmm128;
    VPUNPCKHBW = VEX_Vpunpckhbw_xmm_xmm_xmmm128, EVEX_Vpunpckhbw_xmm_k1z_xmm_xmmm128;
    VPUNPCKHWD = VEX_Vpunpckhwd_xmm_xmm_xmmm128, EVEX_Vpunpckhwd_xmm_k1z_xmm_xmmm128;
    VUNPCKLPS = VEX_Vunpcklps_xmm_xmm_xmmm128, EVEX_Vunpcklps_xmm_k1z_xmm_xmmm128b32;
    VUNPCKHPS = VEX_Vunpckhps_xmm_xmm_xmmm128, EVEX_Vunpckhps_xmm_k1z_xmm_xmmm128b32;
    VUNPCKLPD = VEX_Vunpcklpd_xmm_xmm_xmmm128, EVEX_Vunpcklpd_xmm_k1z_xmm_xmmm128b64;
    VPERMB = INVALID, EVEX_Vpermb_xmm_k1z_xmm_xmmm128;
    VPERMW = INVALID, EVEX_Vpermw_xmm_k1z_xmm_xmmm128;
    VPERMD = VEX_Vpermd_ymm_ymm_ymmm256, EVEX_Vpermd_ymm_k1z_ymm_ymmm256b32;
    VPERMQ = VEX_Vpermq_ymm_ymmm256_imm8, EVEX_Vpermq_ymm_k1z_ymmm256b64_imm8;
    VPERMT2B = INVALID, EVEX_Vpermt2b_xmm_k1z_xmm_xmmm128;
    VPERMT2W = INVALID, EVEX_Vpermt2w_xmm_k1z_xmm_xmmm128;
    VALIGND = INVALID, EVEX_Valignd_xmm_k1z_xmm_xmmm128b32_imm8;
    VPERMT2D = INVALID, EVEX_Vpermt2d_xmm_k1z_xmm_xmmm128b32;

    // Memory.
    VMOVUPS = VEX_Vmovups_xmm_xmmm128, EVEX_Vmovups_xmm_k1z_xmmm128;
    VMOVUPS_STORE = VEX_Vmovups_xmmm128_xmm, EVEX_Vmovups_xmmm128_k1z_xmm;
    VMOVSS = VEX_Vmovss_xmm_m32, EVEX_Vmovss_xmm_k1z_m32;
    VMOVSD = VEX_Vmovsd_xmm_m64, EVEX_Vmovsd_xmm_k1z_m64;
    VMOVSS_STORE = VEX_Vmovss_m32_xmm, EVEX_Vmovss_m32_k1_xmm;
    VMOVSD_STORE = VEX_Vmovsd_m64_xmm, EVEX_Vmovsd_m64_k1_xmm;
    VMOVDQU8 = INVALID, EVEX_Vmovdqu8_xmm_k1z_xmmm128;
    VMOVDQU16 = INVALID, EVEX_Vmovdqu16_xmm_k1z_xmmm128;
    VMOVDQU32 = INVALID, EVEX_Vmovdqu32_xmm_k1z_xmmm128;
    VMOVDQU64 = INVALID, EVEX_Vmovdqu64_xmm_k1z_xmmm128;
    VMOVDQU8_STORE = INVALID, EVEX_Vmovdqu8_xmmm128_k1z_xmm;
    VMOVDQU16_STORE = INVALID, EVEX_Vmovdqu16_xmmm128_k1z_xmm;
    VMOVDQU32_STORE = INVALID, EVEX_Vmovdqu32_xmmm128_k1z_xmm;
    VMOVDQU64_STORE = INVALID, EVEX_Vmovdqu64_xmmm128_k1z_xmm;
    VPMASKMOVD = VEX_Vpmaskmovd_xmm_xmm_m128, INVALID;
    VPMASKMOVQ = VEX_Vpmaskmovq_xmm_xmm_m128, INVALID;
    VPMASKMOVD_STORE = VEX_Vpmaskmovd_m128_xmm_xmm, INVALID;
    VPMASKMOVQ_STORE = VEX_Vpmaskmovq_m128_xmm_xmm, INVALID;
    VPGATHERDD = VEX_Vpgatherdd_xmm_vm32x_xmm, EVEX_Vpgatherdd_xmm_k1_vm32x;
    VPGATHERDQ = VEX_Vpgatherdq_xmm_vm32x_xmm, EVEX_Vpgatherdq_xmm_k1_vm32x;
    VPGATHERQD = VEX_Vpgatherqd_xmm_vm64x_xmm, EVEX_Vpgatherqd_xmm_k1_vm64x;
    VPGATHERQQ = VEX_Vpgatherqq_xmm_vm64x_xmm, EVEX_Vpgatherqq_xmm_k1_vm64x;
    VPSCATTERDD = INVALID, EVEX_Vpscatterdd_vm32x_k1_xmm;
    VPSCATTERDQ = INVALID, EVEX_Vpscatterdq_vm32x_k1_xmm;
    VPSCATTERQD = INVALID, EVEX_Vpscatterqd_vm64x_k1_xmm;
    VPSCATTERQQ = INVALID, EVEX_Vpscatterqq_vm64x_k1_xmm;
    VPEXPANDB = INVALID, EVEX_Vpexpandb_xmm_k1z_xmmm128;
    VPEXPANDW = INVALID, EVEX_Vpexpandw_xmm_k1z_xmmm128;
    VPEXPANDD = INVALID, EVEX_Vpexpandd_xmm_k1z_xmmm128;
    VPEXPANDQ = INVALID, EVEX_Vpexpandq_xmm_k1z_xmmm128;
    VPCOMPRESSB = INVALID, EVEX_Vpcompressb_xmmm128_k1z_xmm;
    VPCOMPRESSW = INVALID, EVEX_Vpcompressw_xmmm128_k1z_xmm;
    VPCOMPRESSD = INVALID, EVEX_Vpcompressd_xmmm128_k1z_xmm;
    VPCOMPRESSQ = INVALID, EVEX_Vpcompressq_xmmm128_k1z_xmm;
}
