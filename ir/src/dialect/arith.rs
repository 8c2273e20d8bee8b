//! The `arith` dialect: constants, and arithmetic on scalars and on the elements of vectors and tensors.

use super::VERIFIED;
use crate::attr::{keywords, sign_extend};
use crate::{Attr, AttrKind, FastMath, Module, NewOp, Op, OpKind, Overflow, Rewriter, Type, Value};

ops! { 4 "arith";
    CONSTANT = "constant", [PURE];
    SELECT = "select", [PURE, ELEMENTWISE];
    CMPI = "cmpi", [PURE, ELEMENTWISE];
    CMPF = "cmpf", [PURE, ELEMENTWISE];
    ADDI = "addi", IntBinary, [PURE, COMMUTATIVE];
    SUBI = "subi", IntBinary, [PURE];
    MULI = "muli", IntBinary, [PURE, COMMUTATIVE];
    DIVSI = "divsi", IntBinary, [NO_EFFECT];
    DIVUI = "divui", IntBinary, [NO_EFFECT];
    REMSI = "remsi", IntBinary, [NO_EFFECT];
    REMUI = "remui", IntBinary, [NO_EFFECT];
    CEILDIVSI = "ceildivsi", IntBinary, [NO_EFFECT];
    CEILDIVUI = "ceildivui", IntBinary, [NO_EFFECT];
    FLOORDIVSI = "floordivsi", IntBinary, [NO_EFFECT];
    ANDI = "andi", IntBinary, [PURE, COMMUTATIVE];
    ORI = "ori", IntBinary, [PURE, COMMUTATIVE];
    XORI = "xori", IntBinary, [PURE, COMMUTATIVE];
    SHLI = "shli", IntBinary, [PURE];
    SHRSI = "shrsi", IntBinary, [PURE];
    SHRUI = "shrui", IntBinary, [PURE];
    MINSI = "minsi", IntBinary, [PURE, COMMUTATIVE];
    MINUI = "minui", IntBinary, [PURE, COMMUTATIVE];
    MAXSI = "maxsi", IntBinary, [PURE, COMMUTATIVE];
    MAXUI = "maxui", IntBinary, [PURE, COMMUTATIVE];
    ADDUI_EXTENDED = "addui_extended", [PURE, COMMUTATIVE, ELEMENTWISE];
    MULSI_EXTENDED = "mulsi_extended", [PURE, COMMUTATIVE, ELEMENTWISE];
    MULUI_EXTENDED = "mului_extended", [PURE, COMMUTATIVE, ELEMENTWISE];
    ADDF = "addf", FloatBinary, [PURE, COMMUTATIVE];
    SUBF = "subf", FloatBinary, [PURE];
    MULF = "mulf", FloatBinary, [PURE, COMMUTATIVE];
    DIVF = "divf", FloatBinary, [PURE];
    REMF = "remf", FloatBinary, [PURE];
    NEGF = "negf", FloatUnary, [PURE];
    MINIMUMF = "minimumf", FloatBinary, [PURE, COMMUTATIVE];
    MAXIMUMF = "maximumf", FloatBinary, [PURE, COMMUTATIVE];
    MINNUMF = "minnumf", FloatBinary, [PURE, COMMUTATIVE];
    MAXNUMF = "maxnumf", FloatBinary, [PURE, COMMUTATIVE];
    BITCAST = "bitcast", Cast, [PURE];
    EXTSI = "extsi", Cast, [PURE];
    EXTUI = "extui", Cast, [PURE];
    TRUNCI = "trunci", Cast, [PURE];
    EXTF = "extf", Cast, [PURE];
    TRUNCF = "truncf", Cast, [PURE];
    SITOFP = "sitofp", Cast, [PURE];
    UITOFP = "uitofp", Cast, [PURE];
    FPTOSI = "fptosi", Cast, [PURE];
    FPTOUI = "fptoui", Cast, [PURE];
    INDEX_CAST = "index_cast", Cast, [PURE];
    INDEX_CASTUI = "index_castui", Cast, [PURE];
}

keywords! {
    /// The comparison of an `arith.cmpi`.
    IntPredicate {
        Eq "eq", Ne "ne", Slt "slt", Sle "sle", Sgt "sgt", Sge "sge", Ult "ult", Ule "ule", Ugt "ugt", Uge "uge",
    }
}

keywords! {
    /// The comparison of an `arith.cmpf`. With a NaN, those that start with `o` are false and those with `u` true.
    FloatPredicate {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
        Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", Uno "uno", True "true",
    }
}

keywords! {
    /// How `memref.atomic_rmw` and the reductions of `affine.parallel` combine two values.
    AtomicKind {
        AddF "addf", AddI "addi", AndI "andi", Assign "assign", MaximumF "maximumf", MaxNumF "maxnumf",
        MaxS "maxs", MaxU "maxu", MinimumF "minimumf", MinNumF "minnumf", MinS "mins", MinU "minu",
        MulF "mulf", MulI "muli", OrI "ori", XorI "xori",
    }
}

impl IntPredicate {
    /// The predicate of an `arith.cmpi`.
    pub fn of(module: &Module, op: Op) -> Self {
        predicate_number(module, op).and_then(Self::from_number).expect(VERIFIED)
    }

    /// The predicate that holds exactly when this one does not.
    pub fn negated(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }

    /// The predicate that gives the same answer with the operands swapped.
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }
}

impl FloatPredicate {
    /// The predicate of an `arith.cmpf`.
    pub fn of(module: &Module, op: Op) -> Self {
        predicate_number(module, op).and_then(Self::from_number).expect(VERIFIED)
    }
}

fn predicate_number(module: &Module, op: Op) -> Option<i64> {
    module.as_integer(module.property(op, "predicate")?)
}

impl AtomicKind {
    /// The kind of a `memref.atomic_rmw`.
    #[doc(hidden)]
    pub fn of(module: &Module, op: Op) -> Self {
        module.property(op, "kind").and_then(|kind| Self::from_number(module.as_integer(kind)?)).expect(VERIFIED)
    }

    /// The op that combines the two values; `None` for `assign`.
    pub fn op_kind(self) -> Option<OpKind> {
        Some(match self {
            Self::Assign => return None,
            Self::AddF => ADDF,
            Self::AddI => ADDI,
            Self::AndI => ANDI,
            Self::MaximumF => MAXIMUMF,
            Self::MaxNumF => MAXNUMF,
            Self::MaxS => MAXSI,
            Self::MaxU => MAXUI,
            Self::MinimumF => MINIMUMF,
            Self::MinNumF => MINNUMF,
            Self::MinS => MINSI,
            Self::MinU => MINUI,
            Self::MulF => MULF,
            Self::MulI => MULI,
            Self::OrI => ORI,
            Self::XorI => XORI,
        })
    }
}

/// The `fastmath` flags of `op`.
pub fn fastmath(module: &Module, op: Op) -> FastMath {
    match module.property(op, "fastmath").map(|attr| module.attr_kind(attr)) {
        Some(AttrKind::FastMath(flags)) => *flags,
        _ => FastMath::NONE,
    }
}

/// The `overflow` flags of `op`.
pub fn overflow(module: &Module, op: Op) -> Overflow {
    match module.property(op, "overflowFlags").map(|attr| module.attr_kind(attr)) {
        Some(AttrKind::Overflow(flags)) => *flags,
        _ => Overflow::NONE,
    }
}

/// The attribute of the `arith.constant` that defines `value`.
pub fn constant_attr(module: &Module, value: Value) -> Option<Attr> {
    module.property(module.defined_by(value, CONSTANT)?, "value")
}

/// The bits of a constant scalar, or of every element of a constant whose elements are all equal.
pub fn constant_bits(module: &Module, value: Value) -> Option<u64> {
    module.as_splat(constant_attr(module, value)?)
}

/// [`constant_bits`] of an integer, sign-extended; so `true` is -1.
pub fn constant_integer(module: &Module, value: Value) -> Option<i64> {
    let bits = constant_bits(module, value)?;
    let element = module.element_type(module.ty(value));
    module.width(element).filter(|_| module.is_integer(element)).map(|width| sign_extend(bits, width))
}

/// Makes an `arith.constant`. Panics if `attr` has no type.
#[doc(hidden)]
pub fn constant(rewriter: &mut Rewriter<'_>, attr: Attr) -> Value {
    let ty = rewriter.attr_type(attr).expect("the attribute has a type");
    rewriter.create_value(NewOp::new(CONSTANT).property("value", attr), ty)
}

/// Makes the constant of type `ty` that has these bits in every element.
#[doc(hidden)]
pub fn splat(rewriter: &mut Rewriter<'_>, ty: Type, bits: u64) -> Value {
    let attr = rewriter.splat_attr(ty, bits);
    constant(rewriter, attr)
}

/// Makes the constant of type `ty` that has `value`, wrapped, in every element.
#[doc(hidden)]
pub fn integer(rewriter: &mut Rewriter<'_>, ty: Type, value: i64) -> Value {
    splat(rewriter, ty, value as u64)
}

/// Makes a constant of type `index`.
#[doc(hidden)]
pub fn index(rewriter: &mut Rewriter<'_>, value: i64) -> Value {
    integer(rewriter, Type::INDEX, value)
}

/// Makes an op whose one result has the type of its first operand, such as `arith.addi` or `math.fma`.
#[doc(hidden)]
pub fn apply(rewriter: &mut Rewriter<'_>, kind: OpKind, operands: &[Value]) -> Value {
    let ty = rewriter.ty(operands[0]);
    rewriter.create_value(NewOp::new(kind).operands(operands), ty)
}

/// Makes an op of `kind` that turns each element of `value` into an `element`: a cast, or a test such as `math.isnan`.
#[doc(hidden)]
pub fn cast(rewriter: &mut Rewriter<'_>, kind: OpKind, value: Value, element: Type) -> Value {
    let ty = rewriter.ty(value);
    let ty = rewriter.with_element(ty, element);
    rewriter.create_value(NewOp::new(kind).operands(&[value]), ty)
}

/// Makes an `arith.cmpi`.
#[doc(hidden)]
pub fn cmpi(rewriter: &mut Rewriter<'_>, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
    compare(rewriter, CMPI, predicate as i64, [lhs, rhs])
}

/// Makes an `arith.cmpf`.
#[doc(hidden)]
pub fn cmpf(rewriter: &mut Rewriter<'_>, predicate: FloatPredicate, lhs: Value, rhs: Value) -> Value {
    compare(rewriter, CMPF, predicate as i64, [lhs, rhs])
}

fn compare(rewriter: &mut Rewriter<'_>, kind: OpKind, predicate: i64, operands: [Value; 2]) -> Value {
    let predicate = rewriter.integer_attr(Type::I64, predicate);
    let ty = rewriter.ty(operands[0]);
    let ty = rewriter.with_element(ty, Type::I1);
    rewriter.create_value(NewOp::new(kind).operands(&operands).property("predicate", predicate), ty)
}

/// Makes an `arith.select`.
#[doc(hidden)]
pub fn select(rewriter: &mut Rewriter<'_>, condition: Value, yes: Value, no: Value) -> Value {
    let ty = rewriter.ty(yes);
    rewriter.create_value(NewOp::new(SELECT).operands(&[condition, yes, no]), ty)
}

/// Whether an `arith.truncf` names a way to round.
#[doc(hidden)]
pub fn has_rounding_mode(module: &Module, op: Op) -> bool {
    module.property(op, "roundingmode").is_some()
}
