//! `sin`, `cos` and `tan`. They write the argument as `n * π/2 + r`, and `n` picks one of a few functions of `r`.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use tightloop_ir::Type;
use tightloop_ir::dialect::arith::FloatPredicate::Ogt;
use tightloop_ir::dialect::arith::IntPredicate::{Ne, Ult};

use super::coefficients::{COS, HALF_PI_HALVES, HALF_PI_PARTS, HALF_PI_SHORT_PARTS, SIN, TAN, TWO_OVER_PI_BITS};
use super::exponential::Rounded;
use super::lanes::Lanes;

pub(super) fn sin(x: Lanes<'_>) -> Lanes<'_> {
    (shifted_sine(x.abs(), 0) ^ sign_bit(x)).bitcast()
}

pub(super) fn cos(x: Lanes<'_>) -> Lanes<'_> {
    shifted_sine(x.abs(), 1).bitcast()
}

pub(super) fn tan(x: Lanes<'_>) -> Lanes<'_> {
    let [n, r] = reduce(x.abs(), 0);
    let tangent = r.odd_series(TAN.of(x));
    (n.is_odd().select(x.like(-1.0) / tangent, tangent).bitcast() ^ sign_bit(x)).bitcast()
}

fn sign_bit(x: Lanes<'_>) -> Lanes<'_> {
    x.bitcast() & x.format().sign_bit()
}

/// The bits of `sin(x + quarter_turns * π/2)`.
fn shifted_sine(x: Lanes<'_>, quarter_turns: u64) -> Lanes<'_> {
    let [n, r] = reduce(x, quarter_turns);
    let square = r * r;
    let sine = (r * square).mul_add(square.polynomial(SIN.of(x)), r);
    let unsigned = n.is_odd().select(square.polynomial(COS.of(x)), sine);
    unsigned.bitcast() ^ (n >> 1) << u64::from(x.format().width() - 1)
}

/// An integer whose two lowest bits are those of `n + quarter_turns`, and `r`, for an `x` that is not negative.
fn reduce(x: Lanes<'_>, quarter_turns: u64) -> [Lanes<'_>; 2] {
    let n = Rounded::new(x, FRAC_2_PI, quarter_turns);
    let r = if x.target().has_fma() {
        n.remainder(x, HALF_PI_PARTS.of(x).iter().copied())
    } else {
        Rounded { whole: n.whole.to(Type::F64), ..n }.remainder(x.to(Type::F64), HALF_PI_SHORT_PARTS).to(x.ty())
    };
    // Past this limit, three parts of π/2 are too few.
    let limit = if x.target().has_fma() { x.pick(1 << 17, 1 << 30) } else { 1 << LEAST_LARGE_EXPONENT };
    let (usual, is_large) = ([n.low_bits, r], x.is(Ogt, f64::from(limit)));
    let with_large = || {
        let [large_n, large_r] = reduce_large(x);
        [is_large.select(large_n + quarter_turns, n.low_bits), is_large.select(large_r, r)]
    };
    is_large.if_any(usual, with_large, || usual)
}

const LEAST_LARGE_EXPONENT: u64 = 13;

/// Payne and Hanek's reduction. Of `x * 2/π` only the fraction and two more bits matter, and those come from the
/// digits of `x` times a window of the bits of 2/π that its exponent picks.
fn reduce_large(x: Lanes<'_>) -> [Lanes<'_>; 2] {
    let bits = x.to(Type::F64).bitcast();
    let digits = bits & ((1 << 52) - 1) | 1 << 52;
    let [high, middle, low] = window((bits >> 52) - (1023 + LEAST_LARGE_EXPONENT), x.pick(1, 4));
    let [product, carried] = digits.wide_mul(middle);
    let lower = product + digits.wide_mul(low)[1];
    let upper = digits * high + carried + lower.is_integer(Ult, product).to(Type::I64);
    let n = (upper + (1 << 61)) >> 62;

    // The fraction, from -1/2 to 1/2, in three floats that hold 32, 52 and 42 of its bits.
    let first = fixed_point((upper << 2 >> 32) ^ 1 << 31, -32) - 0.5;
    let second = fixed_point(upper << 34 >> 12 | lower >> 42, -84);
    let third = fixed_point(lower & ((1 << 42) - 1), -126);
    let sum = first + second;
    let head = sum.high_half();
    let tail = (sum - head) + (first - sum + second + third);
    let r = head.mul_add(HALF_PI_HALVES[0], head.mul_add(HALF_PI_HALVES[1], tail * FRAC_PI_2));
    // The product is NaN for an infinite `x`.
    [n.to(x.pick(Type::I32, Type::I64)), r.to(x.ty()) + x * 0.0]
}

/// Three words of [`TWO_OVER_PI_BITS`] from bit `start` on, which lies in the first `2^word_bits` words.
fn window(start: Lanes<'_>, word_bits: u64) -> [Lanes<'_>; 3] {
    let mut words = Vec::from_iter(TWO_OVER_PI_BITS[..(1 << word_bits) + 3].iter().map(|&word| start.like(word)));
    for skipped in (0..word_bits).rev().map(|bit| 1 << bit) {
        let skips = (start & (64 * skipped as u64)).is_integer(Ne, 0);
        words = words.iter().zip(&words[skipped..]).map(|(&near, &far)| skips.select(far, near)).collect();
    }
    let shift = start & 63;
    let rest = shift ^ 63;
    [0, 1, 2].map(|word| words[word] << shift | words[word + 1] >> 1 >> rest)
}

/// An integer of at most 52 bits times `2^exponent`, without the conversion that few processors have for `i64`.
fn fixed_point(integer: Lanes<'_>, exponent: i32) -> Lanes<'_> {
    let large = 2_f64.powi(52 + exponent);
    (integer | large.to_bits()).bitcast() - large
}
