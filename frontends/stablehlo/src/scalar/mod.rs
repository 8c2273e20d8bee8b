//! What the element-wise ops do to one element, where that is more than one op of `arith` or `math`.
//!
//! None of them can fault. Where the specification leaves a choice, they do as XLA does on a CPU.

pub(crate) mod special;

use tightloop_ir::dialect::arith;
use tightloop_ir::{Expr, FastMath, Operand, Type};

use crate::types::{Class, Element};

/// `value` in the type of `x`.
pub(crate) fn like<'b>(x: Expr<'b>, value: impl Operand<'b>) -> Expr<'b> {
    x.builder().constant(x.ty(), value)
}

pub(crate) fn constant_bits(x: Expr<'_>) -> Option<u64> {
    let value = x.value();
    x.builder().rewrite(|module| arith::constant_bits(module, value))
}

fn is_positive_constant(x: Expr<'_>, element: Element) -> bool {
    constant_bits(x).is_some_and(|bits| bits != 0 && bits >> (element.width() - 1) == 0)
}

/// A product or a sum in the type of `x`, which may fuse with its neighbour.
pub(crate) fn fusable<'b>(x: Expr<'b>, emit: impl FnOnce() -> Expr<'b>) -> Expr<'b> {
    x.builder().with_fastmath(FastMath::CONTRACT, emit)
}

pub(crate) fn add<'b>(x: Expr<'b>, y: Expr<'b>, element: Element) -> Expr<'b> {
    if element.class == Class::Boolean { x | y } else { fusable(x, || x + y) }
}

/// An integer `x / 0` has all bits set, and the least integer divided by -1 is itself.
pub(crate) fn divide<'b>(x: Expr<'b>, y: Expr<'b>, element: Element) -> Expr<'b> {
    match element.class {
        Class::Float => x / y,
        Class::Signed if is_positive_constant(y, element) => x.sdiv(y),
        Class::Signed => y.eq(0).select(-1, y.eq(-1).select(-x, x.sdiv(safe_signed_divisor(y)))),
        _ => y.eq(0).select(like(x, -1), x.udiv(y.umax(1))),
    }
}

/// An integer `x % 0` is `x`.
pub(crate) fn remainder<'b>(x: Expr<'b>, y: Expr<'b>, element: Element) -> Expr<'b> {
    match element.class {
        Class::Float => x % y,
        Class::Signed if is_positive_constant(y, element) => x.srem(y),
        Class::Signed => y.eq(0).select(x, x.srem(safe_signed_divisor(y))),
        _ => y.eq(0).select(x, x.urem(y.umax(1))),
    }
}

/// `y`, but 1 in place of 0 and -1.
fn safe_signed_divisor(y: Expr<'_>) -> Expr<'_> {
    (y + 1).ule(1).select(1, y)
}

pub(crate) fn maximum<'b>(x: Expr<'b>, y: Expr<'b>, element: Element) -> Expr<'b> {
    match element.class {
        Class::Float => x.max(y),
        Class::Signed => x.smax(y),
        Class::Unsigned => x.umax(y),
        Class::Boolean => x | y,
    }
}

pub(crate) fn minimum<'b>(x: Expr<'b>, y: Expr<'b>, element: Element) -> Expr<'b> {
    match element.class {
        Class::Float => x.min(y),
        Class::Signed => x.smin(y),
        Class::Unsigned => x.umin(y),
        Class::Boolean => x & y,
    }
}

/// An integer to a negative power is rounded towards zero, and 0 to one is 0.
pub(crate) fn power<'b>(x: Expr<'b>, y: Expr<'b>, element: Element) -> Expr<'b> {
    if element.class == Class::Float {
        return by_roots(x, y).unwrap_or_else(|| x.powf(y));
    }
    // Halving the exponent clears its top bit, which `powi` would take for a sign.
    let power = (x * x).powi(y.lshr(1)) * (y & 1).eq(0).select(1, x);
    match element.class {
        Class::Signed => (y.slt(0) & x.abs().ne(1)).select(0, power),
        _ => power,
    }
}

/// `x` to the power of a small constant that is whole or half, within a few last places, from products and a root.
fn by_roots<'b>(x: Expr<'b>, y: Expr<'b>) -> Option<Expr<'b>> {
    let exponent = match (constant_bits(y)?, y.ty()) {
        (bits, Type::F32) => f32::from_bits(bits as u32).into(),
        (bits, Type::F64) => f64::from_bits(bits),
        _ => return None,
    };
    let is_half = [0.5, 1.5].contains(&exponent.abs());
    let factors = (is_half || [1.0, 2.0, 3.0].contains(&exponent.abs()))
        .then(|| exponent.abs() * if is_half { 2.0 } else { 1.0 })?;
    // Unlike a root, a power takes -0 and -∞ for their opposites.
    let base = if is_half { x.eq(f64::NEG_INFINITY).select(f64::INFINITY, x + 0).sqrt() } else { x };
    let base = if exponent < 0.0 { 1.0 / base } else { base };
    Some((1..factors as u32).fold(base, |product, _| product * base))
}

/// Zeros and NaN are their own signs.
pub(crate) fn sign(x: Expr<'_>, element: Element) -> Expr<'_> {
    match element.class {
        Class::Float => x.abs().gt(0).select(like(x, 1).copysign(x), x),
        _ => x.smax(-1).smin(1),
    }
}

/// A float is rounded towards zero to become an integer, saturating, and NaN gives 0.
pub(crate) fn convert(x: Expr<'_>, from: Element, to: Element) -> Expr<'_> {
    match (from.class, to.class) {
        (Class::Boolean | Class::Unsigned, Class::Signed | Class::Unsigned | Class::Float) => x.ucast(to.ty),
        (Class::Boolean, Class::Boolean) => x,
        (_, Class::Boolean) => x.ne(0),
        (Class::Float, Class::Unsigned) => x.ucast(to.ty),
        _ => x.cast(to.ty),
    }
}

/// `direction` is one of StableHLO's keywords.
pub(crate) fn compare<'b>(direction: &str, x: Expr<'b>, y: Expr<'b>, class: Class) -> Expr<'b> {
    match (direction, class) {
        ("EQ", _) => x.eq(y),
        ("NE", _) => x.ne(y),
        ("LT", Class::Float) => x.lt(y),
        ("LE", Class::Float) => x.le(y),
        ("GT", Class::Float) => x.gt(y),
        (_, Class::Float) => x.ge(y),
        ("LT", Class::Signed) => x.slt(y),
        ("LE", Class::Signed) => x.sle(y),
        ("GT", Class::Signed) => x.sgt(y),
        (_, Class::Signed) => x.sge(y),
        ("LT", _) => x.ult(y),
        ("LE", _) => x.ule(y),
        ("GT", _) => x.ugt(y),
        _ => x.uge(y),
    }
}

/// A signed integer whose order is IEEE 754's total order of the float `x`.
pub(crate) fn total_order_key(x: Expr<'_>, element: Element) -> Expr<'_> {
    let bits = x.bitcast(element.bits());
    bits ^ bits.ashr(element.width() - 1).lshr(1)
}

/// The float next to `x` in the direction of `y`.
pub(crate) fn next_after<'b>(x: Expr<'b>, y: Expr<'b>, element: Element) -> Expr<'b> {
    let bits = x.bitcast(element.bits());
    let moves_outwards = x.lt(y).eq(x.gt(0));
    let neighbour = moves_outwards.select(bits + 1, bits - 1).bitcast(element.ty);
    let least = like(bits, 1).bitcast(element.ty).copysign(y);
    (x.is_nan() | y.is_nan()).select(x + y, x.eq(y).select(y, x.eq(0).select(least, neighbour)))
}

/// `x` rounded to a format with these many bits, and back. That format has no subnormals, and without a mantissa no NaN.
pub(crate) fn reduce_precision(x: Expr<'_>, element: Element, exponent_bits: u32, mantissa_bits: u32) -> Expr<'_> {
    let own_mantissa = match element.ty {
        Type::F16 => 10,
        Type::BF16 => 7,
        Type::F32 => 23,
        _ => 52,
    };
    let own_exponent = element.width() - 1 - own_mantissa;
    let mut bits = x.abs().bitcast(element.bits());
    if let dropped @ 1.. = own_mantissa.saturating_sub(mantissa_bits) {
        // Adding just under half of the last place that is kept, and that place's bit, rounds ties to even.
        bits = (bits + ((1i64 << (dropped - 1)) - 1) + (bits.lshr(dropped) & 1)) & (-1i64 << dropped);
    }
    let mut magnitude = bits.bitcast(element.ty);
    if exponent_bits < own_exponent {
        let bias = |exponent_bits: u32| (1i64 << (exponent_bits - 1)) - 1;
        let (exponent, own_bias, reach) = (bits.lshr(own_mantissa), bias(own_exponent), bias(exponent_bits));
        magnitude = exponent.sgt(own_bias + reach).select(f64::INFINITY, magnitude);
        magnitude = exponent.sle(own_bias - reach).select(0, magnitude);
    }
    let nan = if mantissa_bits == 0 { like(x, f64::INFINITY) } else { x };
    x.is_nan().select(nan, magnitude.copysign(x))
}
