//! Floats as SQL sees them. They are compared in their total order, so even the sign of a NaN decides which rows pass.

use std::hint::black_box;

use tightloop::{Expr, Type};

use super::exact::Exact;
use crate::program::functions::{Library, Unary};
use crate::types::Range;

/// How the bits of a float become an integer that compares as it does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    /// As they are, which tells which floats are identical, and how any float compares to a positive one.
    Bits,
    Total,
    /// Total, but with -0 equal to 0.
    Numeric,
}

fn bits(float: Expr<'_>) -> (Expr<'_>, Range) {
    let (ty, bits) = if float.ty() == Type::F32 { (Type::I32, 32) } else { (Type::I64, 64) };
    (float.bitcast(ty), Range::signed(bits))
}

pub(super) fn key(float: Expr<'_>, order: Order) -> Exact<'_> {
    let (bits, range) = bits(float);
    let key = match order {
        Order::Bits => bits,
        Order::Total => bits.slt(0).select(bits ^ range.max as i64, bits),
        Order::Numeric => bits.slt(0).select(range.min as i64 - bits, bits),
    };
    Exact::new(key, range)
}

fn is_negative(float: Expr<'_>) -> Expr<'_> {
    bits(float).0.slt(0)
}

/// A NaN of the type of `like`. It is made of bits, which no folding changes.
fn nan(like: Expr<'_>, is_negative: bool) -> Expr<'_> {
    let (b, sign) = (like.builder(), u64::from(is_negative));
    match like.ty() {
        Type::F32 => b.constant(Type::I32, (sign << 31) as u32 | f32::NAN.to_bits()).bitcast(Type::F32),
        _ => b.constant(Type::I64, sign << 63 | f64::NAN.to_bits()).bitcast(Type::F64),
    }
}

/// `function` of `x`. A NaN gets the sign that this system's library gives it.
pub(super) fn unary<'k>(function: &Unary, x: Expr<'k>) -> Expr<'k> {
    let result = (function.emit)(x);
    let Some(Library { single, double }) = function.library else { return result };
    let sign_at = |argument: f64| match x.ty() {
        Type::F32 => Some(single(black_box(argument as f32))).filter(|it| it.is_nan()).map(f32::is_sign_negative),
        _ => Some(double(black_box(argument))).filter(|it| it.is_nan()).map(f64::is_sign_negative),
    };
    let by_sign = |[positive, negative]: [Option<bool>; 2]| match (positive, negative) {
        (Some(a), Some(b)) if a != b => Some(is_negative(x).select(nan(x, b), nan(x, a))),
        _ => positive.or(negative).map(|sign| nan(x, sign)),
    };
    // One of these lies outside any domain that has an outside on that side.
    let outside = [1.0, -1.0].map(|side| [0.5, 2.0, f64::INFINITY].into_iter().find_map(|it| sign_at(side * it)));
    let passed_on = by_sign([f64::NAN, -f64::NAN].map(sign_at)).unwrap_or(x);
    let result = by_sign(outside).map_or(result, |undefined| result.is_nan().select(undefined, result));
    x.is_nan().select(passed_on, result)
}

/// `result` of `a` and `b`. A NaN is the one that came in, or else has the sign of that of a negative number's root.
pub(super) fn binary<'k>(result: Expr<'k>, a: Expr<'k>, b: Expr<'k>) -> Expr<'k> {
    let undefined = nan(result, black_box(-2f64).powf(black_box(0.75)).is_sign_negative());
    result.is_nan().select(a.is_nan().select(a, b.is_nan().select(b, undefined)), result)
}

/// `x` to the power of `y`. The library may change the sign of a negative NaN that has an odd exponent.
pub(super) fn power<'k>(x: Expr<'k>, y: Expr<'k>) -> Expr<'k> {
    let is_odd = (y - (y * 0.5).trunc() * 2.0).abs().eq(1.0);
    let of_negative_nan = nan(x, black_box(-f64::NAN).powf(black_box(3.0)).is_sign_negative());
    binary(x.powf(y), (is_odd & is_negative(x) & x.is_nan()).select(of_negative_nan, x), y)
}
