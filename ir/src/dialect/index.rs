//! The `index` dialect. Since `index` has 64 bits, each op is one of `arith` under another name.

use super::arith::{self, IntPredicate};
use crate::{Attr, AttrKind, Module, OpKind};

ops! { 13 "index";
    ADD = "add", [PURE, COMMUTATIVE];
    SUB = "sub", [PURE];
    MUL = "mul", [PURE, COMMUTATIVE];
    DIVS = "divs", [NO_EFFECT];
    DIVU = "divu", [NO_EFFECT];
    CEILDIVS = "ceildivs", [NO_EFFECT];
    CEILDIVU = "ceildivu", [NO_EFFECT];
    FLOORDIVS = "floordivs", [NO_EFFECT];
    REMS = "rems", [NO_EFFECT];
    REMU = "remu", [NO_EFFECT];
    MAXS = "maxs", [PURE, COMMUTATIVE];
    MAXU = "maxu", [PURE, COMMUTATIVE];
    MINS = "mins", [PURE, COMMUTATIVE];
    MINU = "minu", [PURE, COMMUTATIVE];
    SHL = "shl", [PURE];
    SHRS = "shrs", [PURE];
    SHRU = "shru", [PURE];
    AND = "and", [PURE, COMMUTATIVE];
    OR = "or", [PURE, COMMUTATIVE];
    XOR = "xor", [PURE, COMMUTATIVE];
    CASTS = "casts", [PURE];
    CASTU = "castu", [PURE];
    CMP = "cmp", [PURE];
    SIZEOF = "sizeof", [PURE];
    CONSTANT = "constant", [PURE];
    BOOL_CONSTANT = "bool.constant", [PURE];
}

/// The `arith` op that does what an op of this dialect does to two indices.
#[doc(hidden)]
pub fn binary_equivalent(kind: OpKind) -> Option<OpKind> {
    Some(match kind {
        ADD => arith::ADDI,
        SUB => arith::SUBI,
        MUL => arith::MULI,
        DIVS => arith::DIVSI,
        DIVU => arith::DIVUI,
        CEILDIVS => arith::CEILDIVSI,
        CEILDIVU => arith::CEILDIVUI,
        FLOORDIVS => arith::FLOORDIVSI,
        REMS => arith::REMSI,
        REMU => arith::REMUI,
        MAXS => arith::MAXSI,
        MAXU => arith::MAXUI,
        MINS => arith::MINSI,
        MINU => arith::MINUI,
        SHL => arith::SHLI,
        SHRS => arith::SHRSI,
        SHRU => arith::SHRUI,
        AND => arith::ANDI,
        OR => arith::ORI,
        XOR => arith::XORI,
        _ => return None,
    })
}

/// The predicate that the `pred` of an `index.cmp` names.
#[doc(hidden)]
pub fn predicate(module: &Module, pred: Attr) -> Option<IntPredicate> {
    let AttrKind::Opaque(text, None) = module.attr_kind(pred) else { return None };
    let keyword = text.strip_prefix("#index<cmp_predicate")?.strip_suffix('>')?.trim();
    IntPredicate::ALL.iter().copied().find(|predicate| predicate.keyword() == keyword)
}
