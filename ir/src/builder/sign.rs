//! Signed and unsigned readings of the same bits.

use crate::OpKind;
use crate::dialect::arith::{self, IntPredicate};

/// How an op reads the bits of its integers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    pub(super) fn of_kind(kind: OpKind) -> Option<Self> {
        use arith::*;
        match kind {
            DIVSI | REMSI | CEILDIVSI | FLOORDIVSI | MINSI | MAXSI | SHRSI | crate::dialect::math::IPOWI => {
                Some(Self::Signed)
            }
            DIVUI | REMUI | CEILDIVUI | MINUI | MAXUI | SHRUI => Some(Self::Unsigned),
            _ => None,
        }
    }

    pub(super) fn of_predicate(predicate: IntPredicate) -> Option<Self> {
        use IntPredicate::*;
        match predicate {
            Eq | Ne => None,
            Slt | Sle | Sgt | Sge => Some(Self::Signed),
            Ult | Ule | Ugt | Uge => Some(Self::Unsigned),
        }
    }

    /// The least and the greatest integer of `width` bits.
    pub(super) fn limits(self, width: u32) -> (i128, i128) {
        match self {
            Self::Signed => (-1 << (width - 1), (1 << (width - 1)) - 1),
            Self::Unsigned => (0, (1 << width) - 1),
        }
    }
}
