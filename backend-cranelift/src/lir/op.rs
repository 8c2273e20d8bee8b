//! The operations of the low-level IR and what they mean. "Unspecified" is some value of the type, never a trap.

/// What an instruction does. Each comment lists its operands.
///
/// An access to memory starts with `base, index`, and reaches `base + index * scale + imm`. The index may be absent.
/// No address needs alignment, except that of an atomic. Masks cannot be loaded or stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Op {
    /// A parameter of a block.
    Param,
    /// `imm` in every lane, extended by zeros. For a mask, bit `i` of `imm` is lane `i`.
    Const,
    /// A constant vector whose lanes differ.
    Lanes,
    Unary(Unary),
    /// `a, b`, both of the result's type.
    Binary(Binary),
    /// `a, b, c`: `a * b + c`, rounded once.
    Fma,
    /// `a, b`
    IntCompare(IntCond),
    /// `a, b`
    FloatCompare(FloatCond),
    /// `condition, a, b`, of any type. A boolean chooses as a whole and a mask lane by lane.
    Select,
    Cast(Cast),
    /// `scalar` in every lane. A boolean gives a mask.
    Splat,
    /// `vector`: its lane `imm`. A mask gives a boolean.
    Extract,
    /// `vector, scalar`: the vector or mask with lane `imm` replaced.
    Insert,
    /// `vector`: the low half of a vector or mask of four lanes or more if `imm` is 0, else the high half.
    Half,
    /// `low, high`: a vector or mask of twice the lanes.
    Concat,
    /// `a, b`, both vectors of the result's type: each lane picks one from the lanes of `a` followed by those of `b`.
    Shuffle,
    /// `mask`: an `i64` whose bit `i` is lane `i`, and whose other bits are clear.
    MaskToBits,
    /// `bits`, an `i64`: the mask whose lane `i` is bit `i`.
    MaskFromBits,
    /// `count`, a signed `i64` of any size: the mask of the lanes below it.
    FirstLanes,
    /// `mask`: whether some lane is set.
    Any,
    /// `mask`: whether every lane is set.
    All,
    /// `base, index`
    Load {
        scale: u8,
    },
    /// `base, index, value`
    Store {
        scale: u8,
    },
    /// `base, index, fallback, mask`. As in all masked accesses, the memory of a clear lane is not touched.
    MaskedLoad {
        scale: u8,
    },
    /// `base, index, value, mask`
    MaskedStore {
        scale: u8,
    },
    /// `base, indices, fallback, mask`. The indices are a vector of signed `i32` or `i64`.
    Gather {
        scale: u8,
    },
    /// `base, indices, value, mask`, from the lowest lane to the highest.
    Scatter {
        scale: u8,
    },
    /// `base, index, fallback, mask`: consecutive elements go to the set lanes.
    ExpandLoad {
        scale: u8,
    },
    /// `base, index, value, mask`: the set lanes go to consecutive elements.
    CompressStore {
        scale: u8,
    },
    /// `address, expected, new`, on scalar integers and sequentially consistent: gives what was in memory.
    CompareAndSwap,
    /// The address of byte `imm` of the function's stack area. Like a constant, it belongs to no block.
    StackAddress,
    StackPointer,
    /// The address of function `imm`. Like a constant, it belongs to no block.
    FunctionAddress,
    /// `callee`, an address; the arguments lie in the function's pool.
    Call {
        args: u8,
    },
}

/// An operation on one scalar or vector, giving the same type.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Unary {
    Neg,
    /// Every bit flipped. Also for masks, but not the negation of a boolean.
    Not,
    Abs,
    /// Gives the width for zero, as does `Ctz`.
    Clz,
    Ctz,
    Popcnt,
    FNeg,
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
}

/// An operation on two scalars or vectors of one type, giving that type.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    SMulHigh,
    UMulHigh,
    /// On `i64`: the product of the low 32 bits of each, as is `UMulHalves`.
    SMulHalves,
    UMulHalves,
    /// On vectors of `i8` or `i16`: the sum, or else the nearest end of the signed range. So are the next three.
    SAddSaturating,
    UAddSaturating,
    SSubSaturating,
    USubSaturating,
    /// Wraps on overflow. Any division or remainder by zero is unspecified.
    SDiv,
    UDiv,
    SRem,
    URem,
    /// For every type, as are `Or`, `Xor` and `AndNot`.
    And,
    Or,
    Xor,
    /// `!a & b`
    AndNot,
    /// Each lane has its own amount. Any shift by the width or more is unspecified.
    Shl,
    UShr,
    SShr,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FSub,
    FMul,
    FDiv,
    CopySign,
    /// NaN if either operand is, and -0 is below +0.
    Minimum,
    Maximum,
    /// The other operand if one is NaN, and -0 is below +0.
    MinNum,
    MaxNum,
    /// Exactly `if a < b { a } else { b }`: the cheapest minimum, where NaN and the sign of zero do not matter.
    Lesser,
    /// Exactly `if a > b { a } else { b }`.
    Greater,
}

/// A conversion of each lane, between any two widths unless it says otherwise.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Cast {
    /// To a wider integer, as is `ZeroExtend`.
    SignExtend,
    ZeroExtend,
    /// To a narrower integer.
    Truncate,
    /// Between `f32` and `f64`.
    FloatResize,
    SignedToFloat,
    UnsignedToFloat,
    /// Rounds toward zero. NaN and values out of range give an unspecified result, as in `FloatToUnsigned`.
    FloatToSigned,
    FloatToUnsigned,
    /// The same bits as another type of the same total size, with the lowest lane first. Not for masks.
    Bitcast,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum IntCond {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

/// The ordered conditions (`O`) are false if an operand is NaN, and the unordered ones (`U`) are true.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum FloatCond {
    Oeq,
    One,
    Olt,
    Ole,
    Ogt,
    Oge,
    Ord,
    Ueq,
    Une,
    Ult,
    Ule,
    Ugt,
    Uge,
    Uno,
}

impl Op {
    /// Whether the value belongs to no block.
    pub(crate) fn is_constant(self) -> bool {
        matches!(self, Op::Const | Op::Lanes | Op::StackAddress | Op::FunctionAddress)
    }

    /// Whether the instruction has to run even if nothing uses its value.
    pub(crate) fn writes_memory(self) -> bool {
        use Op::*;
        matches!(
            self,
            Store { .. } | MaskedStore { .. } | Scatter { .. } | CompressStore { .. } | CompareAndSwap | Call { .. }
        )
    }

    /// Whether the value depends on the operands alone, so that it may be computed anywhere.
    pub(crate) fn is_pure(self) -> bool {
        self.scale().is_none() && !matches!(self, Op::Param | Op::CompareAndSwap | Op::Call { .. })
    }

    /// What the index of an access to memory is multiplied by.
    pub(crate) fn scale(self) -> Option<u8> {
        use Op::*;
        match self {
            Load { scale } | Store { scale } | MaskedLoad { scale } | MaskedStore { scale } => Some(scale),
            Gather { scale } | Scatter { scale } | ExpandLoad { scale } | CompressStore { scale } => Some(scale),
            _ => None,
        }
    }
}

impl Binary {
    pub(crate) fn is_commutative(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | SMulHigh | UMulHigh | SMulHalves | UMulHalves | And | Or | Xor)
            || matches!(self, SMin | SMax | UMin | UMax | FAdd | FMul | Minimum | Maximum | MinNum | MaxNum)
    }

    pub(crate) fn is_bitwise(self) -> bool {
        matches!(self, Binary::And | Binary::Or | Binary::Xor | Binary::AndNot)
    }

    pub(crate) fn is_division(self) -> bool {
        matches!(self, Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem)
    }

    pub(crate) fn is_shift(self) -> bool {
        matches!(self, Binary::Shl | Binary::UShr | Binary::SShr)
    }

    pub(crate) fn is_float(self) -> bool {
        self as u8 >= Binary::FAdd as u8
    }
}

impl IntCond {
    pub(crate) fn is_unsigned(self) -> bool {
        self as u8 >= IntCond::Ult as u8
    }

    /// The condition that holds exactly when this one does not.
    pub(crate) fn negated(self) -> IntCond {
        use IntCond::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }

    /// The same test of the operands in the other order.
    pub(crate) fn swapped(self) -> IntCond {
        use IntCond::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }
}

impl FloatCond {
    /// The condition that holds exactly when this one does not.
    pub(crate) fn negated(self) -> FloatCond {
        use FloatCond::*;
        [Une, Ueq, Uge, Ugt, Ule, Ult, Uno, One, Oeq, Oge, Ogt, Ole, Olt, Ord][self as usize]
    }

    /// The same test of the operands in the other order.
    pub(crate) fn swapped(self) -> FloatCond {
        use FloatCond::*;
        [Oeq, One, Ogt, Oge, Olt, Ole, Ord, Ueq, Une, Ugt, Uge, Ult, Ule, Uno][self as usize]
    }
}
