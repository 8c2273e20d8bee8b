//! The instructions that Cranelift compiles well. Its verifier accepts many more, which it then refuses, panics on or
//! turns into calls, so this list is all that reaches it. It names every operation, so that a new one cannot be claimed
//! by default.

#![deny(clippy::wildcard_enum_match_arm)]

use crate::lir::{Binary, Cast, FloatCond, Function, Inst, IntCond, Lane, Op, Type, Unary};
use crate::target::{Arch, Cpu, Level};

pub(super) fn covers(cpu: Cpu, function: &Function, inst: &Inst) -> bool {
    let (ty, [a, b, ..]) = (inst.ty, inst.args);
    let is_arm = cpu.arch() == Arch::Aarch64;
    match inst.op {
        _ if ty.is_mask() => false,
        Op::Unary(op) => covers_unary(cpu, op, ty),
        Op::Binary(op) => covers_binary(is_arm, op, ty, function.is_uniform(b)),
        Op::Fma => cpu.has_fma(),
        Op::IntCompare(cond) => {
            use IntCond::*;
            match cond {
                Eq | Sgt | Slt => true,
                Ne => !ty.is_vector(),
                Sle | Sge | Ult | Ule | Ugt | Uge => !ty.is_vector() || is_arm,
            }
        }
        Op::FloatCompare(cond) => {
            use FloatCond::*;
            match cond {
                One | Ueq => !ty.is_vector() && !is_arm,
                Ult | Ule | Ugt | Uge => !is_arm,
                Oeq | Une | Olt | Ole | Ogt | Oge | Ord | Uno => true,
            }
        }
        Op::Cast(op) => covers_cast(is_arm, op, function.ty(a), ty),
        Op::Shuffle if is_arm || cpu.has(Level::V2) => true,
        // Without SSSE3, only `pshufd` and `shufps` are left, which fill each half from one source.
        Op::Shuffle => {
            let source = |pick: &u64| pick / u64::from(ty.lanes());
            let mut halves = function.lanes(inst).chunks(ty.lanes() as usize / 2);
            ty.bits() == 128
                && ty.lane().bits() >= 32
                && halves.all(|half| half.iter().all(|pick| source(pick) == source(&half[0])))
        }
        Op::Any | Op::All => is_arm && function.ty(a).bits() == 128,
        Op::Select | Op::Splat | Op::Extract | Op::Insert | Op::Half | Op::Concat | Op::MaskToBits => true,
        Op::Load { .. } | Op::Store { .. } | Op::CompareAndSwap | Op::StackPointer | Op::Call { .. } => true,
        Op::Param | Op::Const | Op::Lanes | Op::StackAddress | Op::FunctionAddress => true,
        Op::MaskFromBits | Op::FirstLanes | Op::MaskedLoad { .. } | Op::MaskedStore { .. } => false,
        Op::Gather { .. } | Op::Scatter { .. } | Op::ExpandLoad { .. } | Op::CompressStore { .. } => false,
    }
}

fn covers_unary(cpu: Cpu, op: Unary, ty: Type) -> bool {
    let is_arm = cpu.arch() == Arch::Aarch64;
    match op {
        // Cranelift would make the constant anew at each use. It does fold a negation into `fma`.
        Unary::FAbs => is_arm,
        Unary::Clz | Unary::Ctz => !ty.is_vector(),
        Unary::Popcnt => !ty.is_vector() || ty.lane() == Lane::I8,
        Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::RoundEven => is_arm || cpu.has(Level::V2),
        Unary::Neg | Unary::Not | Unary::Abs | Unary::FNeg | Unary::Sqrt => true,
    }
}

fn covers_binary(is_arm: bool, op: Binary, ty: Type, second_is_uniform: bool) -> bool {
    use Binary::*;
    let (is_scalar, width) = (!ty.is_vector(), ty.lane().bits());
    match op {
        Mul => is_scalar || is_arm || width > 8,
        SMulHigh | UMulHigh | SDiv | UDiv | SRem | URem => is_scalar && width >= 32,
        SMulHalves | UMulHalves => !is_scalar,
        SAddSaturating | UAddSaturating | SSubSaturating | USubSaturating => !is_scalar && width <= 16,
        Shl | UShr | SShr => is_scalar || second_is_uniform,
        And | Or | Xor | AndNot => !(is_arm && is_scalar && ty.is_float()),
        CopySign => is_scalar,
        Minimum | Maximum => is_arm,
        MinNum | MaxNum => false,
        Add | Sub | SMin | SMax | UMin | UMax | FAdd | FSub | FMul | FDiv | Lesser | Greater => true,
    }
}

fn covers_cast(is_arm: bool, op: Cast, from: Type, to: Type) -> bool {
    let (from_bits, to_bits) = (from.lane().bits(), to.lane().bits());
    let has_long_lanes = to.is_vector() && (from.lane() == Lane::I64 || to.lane() == Lane::I64);
    let converts = from_bits.min(to_bits) >= 32 && (!has_long_lanes || is_arm && from_bits == to_bits);
    match op {
        Cast::Bitcast | Cast::FloatResize => true,
        Cast::SignExtend | Cast::ZeroExtend => !to.is_vector() || to_bits == 2 * from_bits,
        Cast::Truncate => !to.is_vector() || from_bits == 2 * to_bits,
        Cast::SignedToFloat | Cast::FloatToSigned => converts,
        Cast::UnsignedToFloat | Cast::FloatToUnsigned => is_arm && converts,
    }
}
