//! `sinh` and `cosh`, by their addition formulas, and the inverse hyperbolic functions, by `log1p`.

use std::f64::consts::LOG2_E;

use tightloop_ir::dialect::arith::FloatPredicate::{Ogt, Olt};

use super::coefficients::{COSH, LN_2_PARTS, SINH};
use super::exponential::Rounded;
use super::lanes::Lanes;
use super::logarithm::{log1p, log1p_of_scaled};

/// From here on, `x² ± 1` rounds to `x²`.
const LARGE: f64 = (1 << 28) as f64;

pub(super) fn sinh(x: Lanes<'_>) -> Lanes<'_> {
    let magnitude = x.abs();
    let result = addition_formula(magnitude, |up, down| [up - down, up + down]);
    // Halving would lose the last bit of a subnormal.
    magnitude.is(Olt, 1e-20).select(x, result.with_sign_of(x))
}

pub(super) fn cosh(x: Lanes<'_>) -> Lanes<'_> {
    addition_formula(x.abs(), |up, down| [up + down, up - down])
}

/// `f(n * ln 2) * cosh r + f'(n * ln 2) * sinh r`, all halved until the end because the first factor may overflow when
/// the result does not. `at_multiple` makes half of `f` and of `f'` from `2^(n - 2)` and `2^(-n - 2)`.
fn addition_formula<'e>(x: Lanes<'e>, at_multiple: fn(Lanes<'e>, Lanes<'e>) -> [Lanes<'e>; 2]) -> Lanes<'e> {
    let x = x.at_most(x.pick(89.5, 710.5));
    let n = Rounded::new(x, LOG2_E, x.bias() - 2);
    let r = n.remainder(x, LN_2_PARTS.of(x).iter().copied());
    let up = n.power_of_two();
    let sum_of_exponents = (2 * (x.bias() - 2)) << x.fraction_bits();
    let bounded = up.at_most(2_f64.powi(60)).bitcast();
    let [value, slope] = at_multiple(up, (bounded.like(sum_of_exponents) - bounded).bitcast());
    let square = r * r;
    let half = slope.mul_add(r.odd_series(SINH.of(x)), value * (square * square.polynomial(COSH.of(x)))) + value;
    half + half
}

pub(super) fn asinh(x: Lanes<'_>) -> Lanes<'_> {
    let (magnitude, square) = (x.abs(), x * x);
    let growth = magnitude + square / ((square + 1.0).sqrt() + 1.0);
    or_log_of_twice(magnitude, growth).with_sign_of(x)
}

pub(super) fn acosh(x: Lanes<'_>) -> Lanes<'_> {
    let excess = x - 1.0;
    let growth = excess + excess.mul_add(excess, excess + excess).sqrt();
    x.is(Olt, 1.0).select(x.like(f64::NAN), or_log_of_twice(x, growth))
}

pub(super) fn atanh(x: Lanes<'_>) -> Lanes<'_> {
    let magnitude = x.abs();
    let twice = magnitude + magnitude;
    let growth = twice.mul_add(magnitude / (x.like(1.0) - magnitude), twice);
    magnitude.is(Ogt, 1.0).select(x.like(f64::NAN), (log1p(growth) * 0.5).with_sign_of(x))
}

/// `log1p(growth)`, or `log 2x` where `x` is large.
fn or_log_of_twice<'e>(x: Lanes<'e>, growth: Lanes<'e>) -> Lanes<'e> {
    let is_large = x.is(Ogt, LARGE);
    log1p_of_scaled(is_large.select(x - 1.0, growth), Some(is_large.select(x.like(1.0), 0.0)))
}
