//! Which instruction does each operation on each type, and so what the generator covers on each processor.
//!
//! Every match here names every operation, so that a new one cannot be claimed by default.

#![deny(clippy::wildcard_enum_match_arm)]

use super::opcodes::*;
use crate::lir::{Binary, Cast, FloatCond, Function, Inst, IntCond, Lane, Op, Type, Unary};
use crate::target::{Cpu, Level};

pub(super) fn covers(cpu: Cpu, function: &Function, inst: &Inst) -> bool {
    let (ty, [a, b, data, mask]) = (inst.ty, inst.args);
    let is_evex = cpu.has(Level::V4);
    let exists = |family: Option<Family>| family.is_some_and(|family| family.exists(is_evex));
    let is_gpr = ty.is_int() && !ty.is_vector();
    match inst.op {
        _ if ty.is_mask() && !is_evex => false,
        Op::Splat | Op::Select if ty.is_mask() => false,
        Op::Select => !ty.is_vector() || function.ty(a).is_vector(),
        Op::Unary(op) if is_gpr => matches!(op, Unary::Clz | Unary::Ctz | Unary::Popcnt) && ty.bits() >= 32,
        Op::Unary(Unary::Popcnt) => cpu.has_late_avx512(),
        Op::Unary(op) => exists(unary(op, ty)),
        Op::Binary(op) if ty.is_mask() => op.is_bitwise(),
        Op::Binary(op) if is_gpr => covers_in_gpr(op, ty),
        Op::Binary(op) if op.is_shift() && function.constant(b).is_some() => exists(shift_by_constant(op, ty)),
        Op::Binary(op) => exists(binary(op, ty)),
        Op::IntCompare(_) if is_gpr => function.ty(a).bits() >= 32,
        Op::IntCompare(cond) => is_evex || matches!(cond, IntCond::Eq | IntCond::Sgt),
        Op::FloatCompare(cond) => !is_gpr || !matches!(cond, FloatCond::Oeq | FloatCond::Une),
        Op::Cast(op) => {
            let from = function.ty(a);
            match op {
                Cast::Bitcast | Cast::Truncate | Cast::SignExtend | Cast::ZeroExtend | Cast::FloatResize => true,
                Cast::SignedToFloat | Cast::UnsignedToFloat | Cast::FloatToSigned | Cast::FloatToUnsigned => {
                    from.lane().bits().min(ty.lane().bits()) >= 32 && exists(cast(op, from, ty))
                }
            }
        }
        Op::Extract | Op::Insert => function.ty(a).bits() <= 128,
        Op::MaskToBits => is_evex || function.ty(a).lane() != Lane::I16,
        Op::Any | Op::All if is_evex => function.ty(a).lanes() >= 8,
        Op::Any | Op::All => function.ty(a).bits() >= 128,
        Op::MaskedLoad { .. } | Op::MaskedStore { .. } => {
            is_evex || (function.ty(data).lane().bits() >= 32 && function.ty(data).bits() >= 128)
        }
        Op::ExpandLoad { .. } | Op::CompressStore { .. } => cpu.has_compress(function.ty(data).lane().bits()),
        Op::Gather { .. } if cpu.has_slow_gather() && function.is_all_ones(mask) => false,
        Op::Gather { .. } | Op::Scatter { .. } => {
            let (data, indices) = (function.ty(data), function.ty(b));
            data.bits().max(indices.bits()) >= 128 && exists(indexed_access(inst.op, data, indices))
        }
        Op::MaskFromBits | Op::FirstLanes => ty.is_mask(),
        Op::Fma | Op::Splat | Op::Half | Op::Concat | Op::Shuffle => true,
        Op::Load { .. } | Op::Store { .. } | Op::CompareAndSwap | Op::StackPointer | Op::Call { .. } => true,
        Op::Param | Op::Const | Op::Lanes | Op::StackAddress | Op::FunctionAddress => true,
    }
}

fn covers_in_gpr(op: Binary, ty: Type) -> bool {
    use Binary::*;
    match op {
        Add | Sub | Mul | Shl | And | Or | Xor | AndNot => true,
        UShr | SShr | SMulHigh | UMulHigh | SDiv | UDiv | SRem | URem => ty.bits() >= 32,
        SAddSaturating | UAddSaturating | SSubSaturating | USubSaturating => false,
        SMulHalves | UMulHalves | SMin | SMax | UMin | UMax => false,
        FAdd | FSub | FMul | FDiv | CopySign | Minimum | Maximum | MinNum | MaxNum | Lesser | Greater => false,
    }
}

/// The entry for lanes of 8, 16, 32 or 64 bits.
pub(super) fn by_width<T: Copy>(ty: Type, row: [T; 4]) -> T {
    row[ty.lane().bytes().ilog2() as usize]
}

/// The entry for a vector of `f32`, a vector of `f64`, one `f32` or one `f64`.
pub(super) fn by_format(ty: Type, row: [Family; 4]) -> Family {
    row[usize::from(ty.lane() == Lane::F64) + if ty.is_vector() { 0 } else { 2 }]
}

pub(super) fn unary(op: Unary, ty: Type) -> Option<Family> {
    Some(match op {
        Unary::Abs => by_width(ty, [VPABSB, VPABSW, VPABSD, VPABSQ]),
        Unary::Clz => by_width(ty, [None, None, Some(VPLZCNTD), Some(VPLZCNTQ)])?,
        Unary::Popcnt => by_width(ty, [VPOPCNTB, VPOPCNTW, VPOPCNTD, VPOPCNTQ]),
        Unary::Sqrt => by_format(ty, [VSQRTPS, VSQRTPD, VSQRTSS, VSQRTSD]),
        Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::RoundEven => {
            by_format(ty, [VROUNDPS, VROUNDPD, VROUNDSS, VROUNDSD])
        }
        Unary::Neg | Unary::Not | Unary::Ctz | Unary::FNeg | Unary::FAbs => return None,
    })
}

/// The immediate of `vround`, with the precision exception suppressed.
pub(super) fn rounding_mode(op: Unary) -> Option<u8> {
    [Unary::RoundEven, Unary::Floor, Unary::Ceil, Unary::Trunc]
        .iter()
        .position(|&mode| mode == op)
        .map(|mode| 8 | mode as u8)
}

pub(super) fn binary(op: Binary, ty: Type) -> Option<Family> {
    let bitwise = |row: [Family; 4]| row[usize::from(ty.lane().bits() == 64) + if ty.is_float() { 2 } else { 0 }];
    Some(match op {
        Binary::Add => by_width(ty, [VPADDB, VPADDW, VPADDD, VPADDQ]),
        Binary::Sub => by_width(ty, [VPSUBB, VPSUBW, VPSUBD, VPSUBQ]),
        Binary::Mul => without_bytes(ty, [VPMULLW, VPMULLD, VPMULLQ])?,
        Binary::SMulHigh if ty.lane() == Lane::I16 => VPMULHW,
        Binary::UMulHigh if ty.lane() == Lane::I16 => VPMULHUW,
        Binary::SMulHalves => VPMULDQ,
        Binary::UMulHalves => VPMULUDQ,
        Binary::SAddSaturating => by_width(ty, [Some(VPADDSB), Some(VPADDSW), None, None])?,
        Binary::UAddSaturating => by_width(ty, [Some(VPADDUSB), Some(VPADDUSW), None, None])?,
        Binary::SSubSaturating => by_width(ty, [Some(VPSUBSB), Some(VPSUBSW), None, None])?,
        Binary::USubSaturating => by_width(ty, [Some(VPSUBUSB), Some(VPSUBUSW), None, None])?,
        Binary::And => bitwise([VPANDD, VPANDQ, VANDPS, VANDPD]),
        Binary::Or => bitwise([VPORD, VPORQ, VORPS, VORPD]),
        Binary::Xor => bitwise([VPXORD, VPXORQ, VXORPS, VXORPD]),
        Binary::AndNot => bitwise([VPANDND, VPANDNQ, VANDNPS, VANDNPD]),
        Binary::Shl => without_bytes(ty, [VPSLLVW, VPSLLVD, VPSLLVQ])?,
        Binary::UShr => without_bytes(ty, [VPSRLVW, VPSRLVD, VPSRLVQ])?,
        Binary::SShr => without_bytes(ty, [VPSRAVW, VPSRAVD, VPSRAVQ])?,
        Binary::SMin => by_width(ty, [VPMINSB, VPMINSW, VPMINSD, VPMINSQ]),
        Binary::SMax => by_width(ty, [VPMAXSB, VPMAXSW, VPMAXSD, VPMAXSQ]),
        Binary::UMin => by_width(ty, [VPMINUB, VPMINUW, VPMINUD, VPMINUQ]),
        Binary::UMax => by_width(ty, [VPMAXUB, VPMAXUW, VPMAXUD, VPMAXUQ]),
        Binary::FAdd => by_format(ty, [VADDPS, VADDPD, VADDSS, VADDSD]),
        Binary::FSub => by_format(ty, [VSUBPS, VSUBPD, VSUBSS, VSUBSD]),
        Binary::FMul => by_format(ty, [VMULPS, VMULPD, VMULSS, VMULSD]),
        Binary::FDiv => by_format(ty, [VDIVPS, VDIVPD, VDIVSS, VDIVSD]),
        Binary::Lesser => by_format(ty, [VMINPS, VMINPD, VMINSS, VMINSD]),
        Binary::Greater => by_format(ty, [VMAXPS, VMAXPD, VMAXSS, VMAXSD]),
        Binary::SMulHigh | Binary::UMulHigh | Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem => return None,
        Binary::CopySign | Binary::Minimum | Binary::Maximum | Binary::MinNum | Binary::MaxNum => return None,
    })
}

pub(super) fn shift_by_constant(op: Binary, ty: Type) -> Option<Family> {
    let rows = [
        (Binary::Shl, [VPSLLW, VPSLLD, VPSLLQ]),
        (Binary::UShr, [VPSRLW, VPSRLD, VPSRLQ]),
        (Binary::SShr, [VPSRAW, VPSRAD, VPSRAQ]),
    ];
    without_bytes(ty, rows.into_iter().find(|row| row.0 == op)?.1)
}

fn without_bytes(ty: Type, [words, doublewords, quadwords]: [Family; 3]) -> Option<Family> {
    by_width(ty, [None, Some(words), Some(doublewords), Some(quadwords)])
}

/// Which operand of a fused multiply-add is overwritten, and which may lie in memory.
#[derive(Clone, Copy)]
pub(super) enum FmaForm {
    /// `first = first * third + second`
    F132,
    /// `first = second * first + third`
    F213,
    /// `first = second * third + first`
    F231,
}

pub(super) fn fma(form: FmaForm, negates_product: bool, negates_addend: bool, ty: Type) -> Family {
    const FORMS: [[Family; 4]; 12] = [
        [VFMADD132PS, VFMADD132PD, VFMADD132SS, VFMADD132SD],
        [VFMADD213PS, VFMADD213PD, VFMADD213SS, VFMADD213SD],
        [VFMADD231PS, VFMADD231PD, VFMADD231SS, VFMADD231SD],
        [VFMSUB132PS, VFMSUB132PD, VFMSUB132SS, VFMSUB132SD],
        [VFMSUB213PS, VFMSUB213PD, VFMSUB213SS, VFMSUB213SD],
        [VFMSUB231PS, VFMSUB231PD, VFMSUB231SS, VFMSUB231SD],
        [VFNMADD132PS, VFNMADD132PD, VFNMADD132SS, VFNMADD132SD],
        [VFNMADD213PS, VFNMADD213PD, VFNMADD213SS, VFNMADD213SD],
        [VFNMADD231PS, VFNMADD231PD, VFNMADD231SS, VFNMADD231SD],
        [VFNMSUB132PS, VFNMSUB132PD, VFNMSUB132SS, VFNMSUB132SD],
        [VFNMSUB213PS, VFNMSUB213PD, VFNMSUB213SS, VFNMSUB213SD],
        [VFNMSUB231PS, VFNMSUB231PD, VFNMSUB231SS, VFNMSUB231SD],
    ];
    by_format(ty, FORMS[6 * usize::from(negates_product) + 3 * usize::from(negates_addend) + form as usize])
}

/// Conversions in vector registers, and those between a scalar float and an integer of 32 or 64 bits.
pub(super) fn cast(op: Cast, from: Type, to: Type) -> Option<Family> {
    let (narrow, wide) = (from.lane().bits().min(to.lane().bits()), from.lane().bits().max(to.lane().bits()));
    let by_ratio = |row: [Family; 6]| {
        [(8, 16), (8, 32), (8, 64), (16, 32), (16, 64), (32, 64)]
            .iter()
            .position(|&pair| pair == (narrow, wide))
            .map(|i| row[i])
    };
    let by_ends =
        |row: [Family; 4]| Some(row[2 * usize::from(from.lane().bits() == 64) + usize::from(to.lane().bits() == 64)]);
    match (op, to.is_vector()) {
        (Cast::SignExtend, true) => by_ratio([VPMOVSXBW, VPMOVSXBD, VPMOVSXBQ, VPMOVSXWD, VPMOVSXWQ, VPMOVSXDQ]),
        (Cast::ZeroExtend, true) => by_ratio([VPMOVZXBW, VPMOVZXBD, VPMOVZXBQ, VPMOVZXWD, VPMOVZXWQ, VPMOVZXDQ]),
        (Cast::Truncate, true) => by_ratio([VPMOVWB, VPMOVDB, VPMOVQB, VPMOVDW, VPMOVQW, VPMOVQD]),
        (Cast::FloatResize, _) => Some(by_format(from, [VCVTPS2PD, VCVTPD2PS, VCVTSS2SD, VCVTSD2SS])),
        (Cast::SignedToFloat, true) => by_ends([VCVTDQ2PS, VCVTDQ2PD, VCVTQQ2PS, VCVTQQ2PD]),
        (Cast::UnsignedToFloat, true) => by_ends([VCVTUDQ2PS, VCVTUDQ2PD, VCVTUQQ2PS, VCVTUQQ2PD]),
        (Cast::FloatToSigned, true) => by_ends([VCVTTPS2DQ, VCVTTPS2QQ, VCVTTPD2DQ, VCVTTPD2QQ]),
        (Cast::FloatToUnsigned, true) => by_ends([VCVTTPS2UDQ, VCVTTPS2UQQ, VCVTTPD2UDQ, VCVTTPD2UQQ]),
        (Cast::SignedToFloat, false) => by_ends([VCVTSI2SS_32, VCVTSI2SD_32, VCVTSI2SS_64, VCVTSI2SD_64]),
        (Cast::FloatToSigned, false) => by_ends([VCVTTSS2SI_32, VCVTTSS2SI_64, VCVTTSD2SI_32, VCVTTSD2SI_64]),
        (Cast::SignExtend | Cast::ZeroExtend | Cast::Truncate, false) | (Cast::Bitcast, _) => None,
        (Cast::UnsignedToFloat | Cast::FloatToUnsigned, false) => None,
    }
}

pub(super) fn indexed_access(op: Op, data: Type, indices: Type) -> Option<Family> {
    let row = match op.writes_memory() {
        false => [VPGATHERDD, VPGATHERDQ, VPGATHERQD, VPGATHERQQ],
        true => [VPSCATTERDD, VPSCATTERDQ, VPSCATTERQD, VPSCATTERQQ],
    };
    let column = by_width(data, [None, None, Some(0), Some(1)])?;
    Some(row[2 * usize::from(indices.lane() == Lane::I64) + column])
}

/// The immediate of `vpcmp` and `vpcmpu`.
pub(super) fn int_predicate(cond: IntCond) -> u8 {
    match cond {
        IntCond::Eq => 0,
        IntCond::Slt | IntCond::Ult => 1,
        IntCond::Sle | IntCond::Ule => 2,
        IntCond::Ne => 4,
        IntCond::Sge | IntCond::Uge => 5,
        IntCond::Sgt | IntCond::Ugt => 6,
    }
}

/// The immediate of `vcmpps` and its kin.
pub(super) fn float_predicate(cond: FloatCond) -> u8 {
    match cond {
        FloatCond::Oeq => 0,
        FloatCond::Olt => 1,
        FloatCond::Ole => 2,
        FloatCond::Uno => 3,
        FloatCond::Une => 4,
        FloatCond::Uge => 5,
        FloatCond::Ugt => 6,
        FloatCond::Ord => 7,
        FloatCond::Ueq => 8,
        FloatCond::Ult => 9,
        FloatCond::Ule => 10,
        FloatCond::One => 12,
        FloatCond::Oge => 13,
        FloatCond::Ogt => 14,
    }
}
