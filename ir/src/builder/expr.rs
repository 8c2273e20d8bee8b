//! Values under construction: their operators, comparisons and math functions.

use std::{fmt, ops};

use super::operand::{IntoRaw, Raw};
use super::session::{Checked, Context};
use super::sign::Sign;
use super::{Builder, Emit, Operand};
use crate::dialect::arith::{self, FloatPredicate, IntPredicate};
use crate::dialect::math;
use crate::{AttrKind, FastMath, NewOp, OpKind, Type, Value};

/// A value and the builder that it belongs to. What is computed from it goes to the builder's insertion point.
///
/// Operands must have one type, except that a Rust number takes the type of the other side. Integers have no sign of
/// their own, so what depends on one has a name that says which: [`sdiv`](Self::sdiv) and [`udiv`](Self::udiv),
/// [`slt`](Self::slt) and [`ult`](Self::ult). `/`, `%` and [`lt`](Self::lt) are for floats.
#[derive(Clone, Copy)]
pub struct Expr<'b> {
    pub(super) builder: Builder<'b>,
    pub(super) value: Value,
}

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// What an operation is on integers and on floats, or what to use on integers instead.
struct Overload<T> {
    integer: Result<T, &'static str>,
    float: T,
}

impl<T> Overload<T> {
    const fn both(integer: T, float: T) -> Self {
        Self { integer: Ok(integer), float }
    }

    /// For floats. `instead` names what to use on integers.
    const fn floats(float: T, instead: &'static str) -> Self {
        Self { integer: Err(instead), float }
    }

    fn pick(self, cx: &Context<'_, '_>, value: Value) -> Checked<T> {
        if cx.is_float(value) { Ok(self.float) } else { self.integer }.map_err(|instead| {
            let ty = cx.display_type(cx.ty(value));
            format!("expected floats, found {ty}; integers have no sign of their own, so use {instead}")
        })
    }
}

impl Context<'_, '_> {
    /// Makes an element-wise op, with the current `fastmath` flags if it is on floats.
    pub(super) fn elementwise(&mut self, mut new: NewOp<'_>, operands: &[Value], ty: Type) -> Checked<Value> {
        let flags = self.state.fastmath;
        if flags != FastMath::NONE && self.is_float(operands[0]) {
            new = new.property("fastmath", self.intern_attr(AttrKind::FastMath(flags)));
        }
        self.value(new.operands(operands), ty)
    }

    fn compare(&mut self, (kind, predicate): (OpKind, i64), operands: [Value; 2]) -> Checked<Value> {
        let new = NewOp::new(kind).property("predicate", self.integer_attr(Type::I64, predicate));
        let ty = self.ty(operands[0]);
        let ty = self.with_element(ty, Type::I1);
        self.elementwise(new, &operands, ty)
    }
}

impl<'b> Builder<'b> {
    /// An op whose operands and result share one type.
    #[track_caller]
    pub(super) fn apply<const N: usize>(self, kind: OpKind, operands: [Raw<'b>; N]) -> Expr<'b> {
        self.overloaded(Overload::both(kind, kind), operands)
    }

    /// [`Self::apply`] of the kind that suits the operands.
    #[track_caller]
    pub(super) fn either<const N: usize>(self, integer: OpKind, float: OpKind, operands: [Raw<'b>; N]) -> Expr<'b> {
        self.overloaded(Overload::both(integer, float), operands)
    }

    #[track_caller]
    fn overloaded<const N: usize>(self, kinds: Overload<OpKind>, operands: [Raw<'b>; N]) -> Expr<'b> {
        self.make(|cx| {
            let values = cx.alike(operands)?;
            let (kind, ty) = (kinds.pick(cx, values[0])?, cx.ty(values[0]));
            cx.expect_sign(&operands, ty, Sign::of_kind(kind))?;
            cx.elementwise(NewOp::new(kind), &values, ty)
        })
    }

    #[track_caller]
    fn compare(self, predicates: Overload<(OpKind, i64)>, operands: [Raw<'b>; 2]) -> Expr<'b> {
        self.make(|cx| {
            let values = cx.alike(operands)?;
            let (kind, predicate) = predicates.pick(cx, values[0])?;
            let sign =
                IntPredicate::from_number(predicate).filter(|_| kind == arith::CMPI).and_then(Sign::of_predicate);
            cx.expect_sign(&operands, cx.ty(values[0]), sign)?;
            cx.compare((kind, predicate), values)
        })
    }

    #[track_caller]
    fn order(self, predicate: IntPredicate, operands: [Raw<'b>; 2]) -> Expr<'b> {
        self.compare(Overload::both(integer(predicate), integer(predicate)), operands)
    }

    /// Compares integers.
    #[track_caller]
    pub fn icmp(self, predicate: IntPredicate, lhs: impl Operand<'b>, rhs: impl Operand<'b>) -> Expr<'b> {
        self.order(predicate, [lhs.raw(), rhs.raw()])
    }

    /// Compares floats.
    #[track_caller]
    pub fn fcmp(self, predicate: FloatPredicate, lhs: impl Operand<'b>, rhs: impl Operand<'b>) -> Expr<'b> {
        self.compare(Overload::both(float(predicate), float(predicate)), [lhs.raw(), rhs.raw()])
    }
}

const fn integer(predicate: IntPredicate) -> (OpKind, i64) {
    (arith::CMPI, predicate as i64)
}

const fn float(predicate: FloatPredicate) -> (OpKind, i64) {
    (arith::CMPF, predicate as i64)
}

impl<'b> Expr<'b> {
    /// The builder that this belongs to.
    pub fn builder(self) -> Builder<'b> {
        self.builder
    }

    /// The value in the module.
    pub fn value(self) -> Value {
        self.value
    }

    /// The type; `none` for what a failed build returns.
    pub fn ty(self) -> Type {
        self.builder.with(|cx| cx.ty(self.value))
    }

    /// Whether this is a float, or a vector of floats.
    pub fn is_float(self) -> bool {
        self.builder.with(|cx| cx.is_float(self.value))
    }

    /// The value of an integer constant, sign-extended.
    pub fn as_constant(self) -> Option<i64> {
        self.builder.with(|cx| arith::constant_integer(cx, self.value))
    }

    /// `yes` where this `i1` holds, else `no`. Both are computed; [`Builder::if_else`] computes only one.
    #[track_caller]
    pub fn select(self, yes: impl Operand<'b>, no: impl Operand<'b>) -> Self {
        self.builder.select(self, yes, no)
    }

    /// The absolute value of a float, or of an integer taken as signed.
    #[track_caller]
    pub fn abs(self) -> Self {
        self.builder.either(math::ABSI, math::ABSF, [self.raw()])
    }

    /// A float or a signed integer to an integer power. For a float, the exponent may be of any width.
    #[track_caller]
    pub fn powi(self, exponent: impl Operand<'b>) -> Self {
        if !self.is_float() {
            return self.builder.apply(math::IPOWI, [self.raw(), exponent.raw()]);
        }
        self.builder.make(|cx| {
            let ty = cx.ty(self.value);
            let integers = cx.with_element(ty, Type::I32);
            cx.expect_sign(&[exponent.raw()], integers, Some(Sign::Signed))?;
            let exponent = cx.resolve(exponent.raw(), Some(integers))?;
            cx.elementwise(NewOp::new(math::FPOWI), &[self.value, exponent], ty)
        })
    }

    /// `self * factor + addend` on floats, rounded once.
    #[track_caller]
    pub fn mul_add(self, factor: impl Operand<'b>, addend: impl Operand<'b>) -> Self {
        self.builder.apply(math::FMA, [self.raw(), factor.raw(), addend.raw()])
    }

    /// This float, held between `low` and `high`.
    #[track_caller]
    pub fn clamp(self, low: impl Operand<'b>, high: impl Operand<'b>) -> Self {
        self.builder.apply(math::CLAMPF, [self.raw(), low.raw(), high.raw()])
    }

    #[track_caller]
    fn test(self, kind: OpKind) -> Self {
        self.builder.make(|cx| {
            let answer = arith::cast(cx, kind, self.value, Type::I1);
            cx.checked(answer)
        })
    }
}

/// A table of methods: the name, what it gives, and how.
macro_rules! methods {
    (unary $($name:ident $doc:literal $kind:ident;)*) => {
        impl Expr<'_> {$(
            #[doc = $doc]
            #[track_caller]
            pub fn $name(self) -> Self {
                self.builder.apply(math::$kind, [self.raw()])
            }
        )*}
    };
    (test $($name:ident $doc:literal $kind:ident;)*) => {
        impl Expr<'_> {$(
            #[doc = $doc]
            #[track_caller]
            pub fn $name(self) -> Self {
                self.test(math::$kind)
            }
        )*}
    };
    (binary $($name:ident $doc:literal $how:ident($what:expr);)*) => {
        impl<'b> Expr<'b> {$(
            #[doc = $doc]
            #[track_caller]
            pub fn $name(self, other: impl Operand<'b>) -> Self {
                self.builder.$how($what, [self.raw(), other.raw()])
            }
        )*}
    };
}

methods! { unary
    sqrt "The square root." SQRT;
    rsqrt "One over the square root." RSQRT;
    cbrt "The cube root." CBRT;
    exp "e to this power." EXP;
    exp2 "2 to this power." EXP2;
    exp_m1 "`exp() - 1`, accurate near zero." EXPM1;
    ln "The natural logarithm." LOG;
    ln_1p "`(1 + self).ln()`, accurate near zero." LOG1P;
    log2 "The logarithm to base 2." LOG2;
    log10 "The logarithm to base 10." LOG10;
    sin "The sine." SIN;
    cos "The cosine." COS;
    tan "The tangent." TAN;
    asin "The inverse sine." ASIN;
    acos "The inverse cosine." ACOS;
    atan "The inverse tangent." ATAN;
    sinh "The hyperbolic sine." SINH;
    cosh "The hyperbolic cosine." COSH;
    tanh "The hyperbolic tangent." TANH;
    asinh "The inverse hyperbolic sine." ASINH;
    acosh "The inverse hyperbolic cosine." ACOSH;
    atanh "The inverse hyperbolic tangent." ATANH;
    erf "The error function." ERF;
    erfc "`1 - erf()`, accurate for large arguments." ERFC;
    floor "Rounded down." FLOOR;
    ceil "Rounded up." CEIL;
    trunc "Rounded towards zero." TRUNC;
    round "Rounded to the nearest whole number, halves away from zero." ROUND;
    round_ties_even "Rounded to the nearest whole number, halves to the even one." ROUNDEVEN;
    leading_zeros "The number of zeros above the highest one." CTLZ;
    trailing_zeros "The number of zeros below the lowest one." CTTZ;
    count_ones "The number of ones." CTPOP;
}

methods! { test
    is_nan "Whether this is NaN." ISNAN;
    is_infinite "Whether this is an infinity." ISINF;
    is_finite "Whether this is neither an infinity nor NaN." ISFINITE;
    is_normal "Whether this is finite, and neither zero nor subnormal." ISNORMAL;
}

methods! { binary
    powf "This float to a float power." apply(math::POWF);
    atan2 "The angle of the point (`other`, `self`)." apply(math::ATAN2);
    copysign "This magnitude with the sign of `other`." apply(math::COPYSIGN);
    min "The smaller float; NaN if either is." overloaded(Overload::floats(arith::MINIMUMF, "`smin` or `umin`"));
    max "The larger float; NaN if either is." overloaded(Overload::floats(arith::MAXIMUMF, "`smax` or `umax`"));
    min_num "The smaller float; if one is NaN, the other." apply(arith::MINNUMF);
    max_num "The larger float; if one is NaN, the other." apply(arith::MAXNUMF);
    smin "The smaller signed integer." apply(arith::MINSI);
    smax "The larger signed integer." apply(arith::MAXSI);
    umin "The smaller unsigned integer." apply(arith::MINUI);
    umax "The larger unsigned integer." apply(arith::MAXUI);
    sdiv "The signed quotient, rounded towards zero. Dividing by zero stops the kernel." apply(arith::DIVSI);
    udiv "The unsigned quotient. Dividing by zero stops the kernel." apply(arith::DIVUI);
    sdiv_floor "The signed quotient, rounded down." apply(arith::FLOORDIVSI);
    sdiv_ceil "The signed quotient, rounded up." apply(arith::CEILDIVSI);
    udiv_ceil "The unsigned quotient, rounded up." apply(arith::CEILDIVUI);
    srem "The remainder of [`sdiv`](Self::sdiv)." apply(arith::REMSI);
    urem "The remainder of [`udiv`](Self::udiv)." apply(arith::REMUI);
    ashr "Shifted right, filling with the sign, which is all that is left past the width." shift(arith::SHRSI);
    lshr "Shifted right, filling with zeros. Past the width it gives 0, as `<<` does." shift(arith::SHRUI);

    eq "`==`, as in Rust." compare(Overload::both(integer(IntPredicate::Eq), float(FloatPredicate::Oeq)));
    ne "`!=`, as in Rust." compare(Overload::both(integer(IntPredicate::Ne), float(FloatPredicate::Une)));
    lt "`<` on floats." compare(Overload::floats(float(FloatPredicate::Olt), "`slt` or `ult`"));
    le "`<=` on floats." compare(Overload::floats(float(FloatPredicate::Ole), "`sle` or `ule`"));
    gt "`>` on floats." compare(Overload::floats(float(FloatPredicate::Ogt), "`sgt` or `ugt`"));
    ge "`>=` on floats." compare(Overload::floats(float(FloatPredicate::Oge), "`sge` or `uge`"));
    slt "`<` on signed integers." order(IntPredicate::Slt);
    sle "`<=` on signed integers." order(IntPredicate::Sle);
    sgt "`>` on signed integers." order(IntPredicate::Sgt);
    sge "`>=` on signed integers." order(IntPredicate::Sge);
    ult "`<` on unsigned integers." order(IntPredicate::Ult);
    ule "`<=` on unsigned integers." order(IntPredicate::Ule);
    ugt "`>` on unsigned integers." order(IntPredicate::Ugt);
    uge "`>=` on unsigned integers." order(IntPredicate::Uge);
}

/// An operator with any operand on its right, and with a number on its left. There is one Rust type of each class on
/// the left, so that `(2.0 * x).tanh()` needs no annotation.
macro_rules! operators {
    ($($trait:ident $name:ident, $assign_trait:ident $assign:ident: $how:ident($kinds:expr);)*) => {$(
        impl<'b, T: Operand<'b>> ops::$trait<T> for Expr<'b> {
            type Output = Self;

            #[track_caller]
            fn $name(self, rhs: T) -> Self {
                self.builder.$how($kinds, [self.raw(), rhs.raw()])
            }
        }

        impl<'b, T: Operand<'b>> ops::$assign_trait<T> for Expr<'b> {
            #[track_caller]
            fn $assign(&mut self, rhs: T) {
                *self = ops::$trait::$name(*self, rhs);
            }
        }

        operators!(@left $trait $name $how $kinds; i64 f64);
    )*};
    (@left $trait:ident $name:ident $how:ident $kinds:expr; $($number:ty)*) => {$(
        impl<'b> ops::$trait<Expr<'b>> for $number {
            type Output = Expr<'b>;

            #[track_caller]
            fn $name(self, rhs: Expr<'b>) -> Expr<'b> {
                rhs.builder.$how($kinds, [self.raw(), rhs.raw()])
            }
        }
    )*};
}

operators! {
    Add add, AddAssign add_assign: overloaded(Overload::both(arith::ADDI, arith::ADDF));
    Sub sub, SubAssign sub_assign: overloaded(Overload::both(arith::SUBI, arith::SUBF));
    Mul mul, MulAssign mul_assign: overloaded(Overload::both(arith::MULI, arith::MULF));
    Div div, DivAssign div_assign: overloaded(Overload::floats(arith::DIVF, "`sdiv` or `udiv`"));
    Rem rem, RemAssign rem_assign: overloaded(Overload::floats(arith::REMF, "`srem` or `urem`"));
    BitAnd bitand, BitAndAssign bitand_assign: overloaded(Overload::both(arith::ANDI, arith::ANDI));
    BitOr bitor, BitOrAssign bitor_assign: overloaded(Overload::both(arith::ORI, arith::ORI));
    BitXor bitxor, BitXorAssign bitxor_assign: overloaded(Overload::both(arith::XORI, arith::XORI));
    Shl shl, ShlAssign shl_assign: shift(arith::SHLI);
}

impl ops::Neg for Expr<'_> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        if self.is_float() { self.builder.fneg(self) } else { 0 - self }
    }
}

impl ops::Not for Expr<'_> {
    type Output = Self;

    #[track_caller]
    fn not(self) -> Self {
        self ^ -1
    }
}
