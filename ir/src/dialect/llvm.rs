//! The part of the `llvm` dialect that raw pointers need. It compiles only through the unchecked entry.

use super::{VERIFIED, arith};
use crate::attr::keywords;
use crate::{Module, Op, OpKind, Type};

ops! { 12 "llvm";
    GETELEMENTPTR = "getelementptr", [PURE];
    LOAD = "load", [];
    STORE = "store", [];
    ALLOCA = "alloca", [];
    ATOMICRMW = "atomicrmw", [];
    CMPXCHG = "cmpxchg", [];
    EXTRACTVALUE = "extractvalue", [PURE];
    INSERTVALUE = "insertvalue", [PURE];
    INTTOPTR = "inttoptr", [PURE];
    PTRTOINT = "ptrtoint", [PURE];
    UNREACHABLE = "unreachable", [TERMINATOR];
    MEMCPY = "intr.memcpy", [];
    MEMSET = "intr.memset", [];
}

/// In the `rawConstantIndices` of `llvm.getelementptr`: the index is the next operand.
#[doc(hidden)]
pub const DYNAMIC_INDEX: i64 = i32::MIN as i64;

keywords! {
    /// The `bin_op` of `llvm.atomicrmw`.
    AtomicOp {
        Xchg "xchg", Add "add", Sub "sub", And "_and", Nand "nand", Or "_or", Xor "_xor", Max "max", Min "min",
        UMax "umax", UMin "umin", FAdd "fadd", FSub "fsub", FMax "fmax", FMin "fmin", UIncWrap "uinc_wrap",
        UDecWrap "udec_wrap", USubCond "usub_cond", USubSat "usub_sat", FMaximum "fmaximum", FMinimum "fminimum",
    }
}

/// What an `llvm.alloca` or an `llvm.getelementptr` counts in.
#[doc(hidden)]
pub fn element_type(module: &Module, op: Op) -> Type {
    module.property(op, "elem_type").and_then(|ty| module.as_type(ty)).expect(VERIFIED)
}

/// The indices of an `llvm.getelementptr`, with [`DYNAMIC_INDEX`] for each that is an operand.
#[doc(hidden)]
pub fn constant_indices(module: &Module, op: Op) -> &[i64] {
    module.property(op, "rawConstantIndices").and_then(|list| module.as_integers(list)).expect(VERIFIED)
}

/// The way to the member of an `llvm.extractvalue` or `llvm.insertvalue`.
#[doc(hidden)]
pub fn position(module: &Module, op: Op) -> &[i64] {
    module.property(op, "position").and_then(|list| module.as_integers(list)).expect(VERIFIED)
}

impl AtomicOp {
    /// The `bin_op` of an `llvm.atomicrmw`.
    #[doc(hidden)]
    pub fn of(module: &Module, op: Op) -> Self {
        module.property(op, "bin_op").and_then(|number| Self::from_number(module.as_integer(number)?)).expect(VERIFIED)
    }

    /// The op that makes the new value from the old and the given one, if one does.
    #[doc(hidden)]
    pub fn op_kind(self) -> Option<OpKind> {
        Some(match self {
            Self::Add => arith::ADDI,
            Self::Sub => arith::SUBI,
            Self::And => arith::ANDI,
            Self::Or => arith::ORI,
            Self::Xor => arith::XORI,
            Self::Max => arith::MAXSI,
            Self::Min => arith::MINSI,
            Self::UMax => arith::MAXUI,
            Self::UMin => arith::MINUI,
            Self::FAdd => arith::ADDF,
            Self::FSub => arith::SUBF,
            Self::FMax => arith::MAXNUMF,
            Self::FMin => arith::MINNUMF,
            Self::FMaximum => arith::MAXIMUMF,
            Self::FMinimum => arith::MINIMUMF,
            _ => return None,
        })
    }
}
