//! `exp` and the functions made from it. Each writes its argument as `n * ln 2 + r`, with `n` whole and `r` small,
//! takes a polynomial in `r`, and puts `n` into the exponent field of a float.

use std::f64::consts::{LN_2, LOG2_E};

use tightloop_ir::Type;
use tightloop_ir::dialect::arith::FloatPredicate::Olt;

use super::coefficients::{ERF_FAR, ERF_NEAR, ERFC, EXP, EXP2, EXPM1, LN_2_PARTS, TANH};
use super::lanes::Lanes;

/// A number rounded to a whole one by adding a float so large that it has no fraction.
#[derive(Clone, Copy)]
pub(super) struct Rounded<'e> {
    pub(super) whole: Lanes<'e>,
    /// An integer whose low bits are `whole + offset`.
    pub(super) low_bits: Lanes<'e>,
}

impl<'e> Rounded<'e> {
    /// The whole number nearest to `x * scale`.
    pub(super) fn new(x: Lanes<'e>, scale: f64, offset: u64) -> Self {
        let large = ((3 << (x.fraction_bits() - 1)) + offset) as f64;
        let sum = if scale == 1.0 { x + large } else { x.mul_add(scale, large) };
        Self { whole: sum - large, low_bits: sum.bitcast() }
    }

    /// `x - whole * unit`, where `unit` is the sum of `parts`. The first product and difference must be exact.
    pub(super) fn remainder(self, x: Lanes<'e>, parts: impl IntoIterator<Item = f64>) -> Lanes<'e> {
        parts.into_iter().fold(x, |rest, part| self.whole.mul_add(-part, rest))
    }

    /// The float whose exponent field is `whole + offset`.
    pub(super) fn power_of_two(self) -> Lanes<'e> {
        from_exponent_field(self.low_bits)
    }

    /// `x * 2^whole`, for an offset of twice the bias. Two factors reach both infinity and the subnormals.
    fn scale_widely(self, x: Lanes<'e>) -> Lanes<'e> {
        let half = self.low_bits >> 1;
        x * from_exponent_field(half) * from_exponent_field(self.low_bits - half)
    }
}

fn from_exponent_field(low_bits: Lanes<'_>) -> Lanes<'_> {
    (low_bits << low_bits.fraction_bits()).bitcast()
}

pub(super) fn exp(x: Lanes<'_>) -> Lanes<'_> {
    exp_of_sum(x, None)
}

/// `exp(x + tail)`, for a tail that holds what `x` has no bits for.
pub(super) fn exp_of_sum<'e>(x: Lanes<'e>, tail: Option<Lanes<'e>>) -> Lanes<'e> {
    let x = x.at_most(x.pick(89.0, 710.0)).at_least(x.pick(-104.0, -746.0));
    let n = Rounded::new(x, LOG2_E, 2 * x.bias());
    let r = n.remainder(x, LN_2_PARTS.of(x).iter().copied());
    n.scale_widely(tail.map_or(r, |tail| r + tail).polynomial(EXP.of(x)))
}

pub(super) fn exp2(x: Lanes<'_>) -> Lanes<'_> {
    let x = x.at_most(x.pick(129.0, 1025.0)).at_least(x.pick(-151.0, -1076.0));
    let n = Rounded::new(x, 1.0, 2 * x.bias());
    n.scale_widely((x - n.whole).polynomial(EXP2.of(x)))
}

/// `exp2` of an `x` whose result is a normal number.
pub(super) fn moderate_exp2<'e>(x: Lanes<'e>, coefficients: &[f64]) -> Lanes<'e> {
    let n = Rounded::new(x, 1.0, x.bias());
    (x - n.whole).polynomial(coefficients) * n.power_of_two()
}

/// `2^n * expm1(r) + (2^n - 1)`, all halved until the end because `2^n` may overflow when the result does not.
pub(super) fn expm1(x: Lanes<'_>) -> Lanes<'_> {
    let clamped = x.at_most(x.pick(89.0, 710.0)).at_least(x.pick(-18.0, -38.0));
    let n = Rounded::new(clamped, LOG2_E, x.bias() - 1);
    let r = n.remainder(clamped, LN_2_PARTS.of(x).iter().copied());
    let half_scale = n.power_of_two();
    let half = (r * r).mul_add(r.polynomial(EXPM1.of(x)), r).mul_add(half_scale, half_scale - 0.5);
    // Halving would lose the last bit of a subnormal, and the sum the sign of zero.
    x.abs().is(Olt, 1e-20).select(x, half + half)
}

/// With `|x| = n * ln 2 / 2 + r`, this is the addition formula for `tanh r` and `(2^n - 1) / (2^n + 1)`.
pub(super) fn tanh(x: Lanes<'_>) -> Lanes<'_> {
    let magnitude = x.abs().at_most(x.pick(10.0, 20.0));
    let n = Rounded::new(magnitude, 2.0 * LOG2_E, x.bias());
    // `ln 2` is very near to an `f32`, and an error in `r` matters less as `n` grows.
    let parts = if x.target().has_fma() && x.ty() == Type::F32 { &[LN_2] } else { LN_2_PARTS.of(x) };
    let r = n.remainder(magnitude, parts.iter().map(|part| part / 2.0));
    let tanh_r = r.odd_series(TANH.of(x));
    let scale = n.power_of_two();
    let (less, more) = (scale - 1.0, scale + 1.0);
    (more.mul_add(tanh_r, less) / less.mul_add(tanh_r, more)).with_sign_of(x)
}

/// An odd polynomial below 1, and `1 - exp2(polynomial)` from there until the result rounds to 1.
pub(super) fn erf(x: Lanes<'_>) -> Lanes<'_> {
    let magnitude = x.abs().at_most(x.pick(4.0, 6.0));
    let near = magnitude.mul_add((magnitude * magnitude).polynomial(ERF_NEAR.of(x)), magnitude);
    let far = x.like(1.0) - moderate_exp2((magnitude - 1.0).polynomial(ERF_FAR.of(x)), EXP2.of(x));
    magnitude.is(Olt, 1.0).select(near, far).with_sign_of(x)
}

/// `1 - erf x` near zero, and elsewhere `exp(-x²) * (1 + q) / (1 + 2x)` for a small polynomial `q`.
pub(super) fn erfc(x: Lanes<'_>) -> Lanes<'_> {
    let (magnitude, one) = (x.abs().at_most(x.pick(10.1, 27.3)), x.like(1.0));
    let near = (-x).mul_add((x * x).polynomial(ERF_NEAR.of(x)), one - x);
    let centre = x.pick(2.0, 4.0);
    let q = ((magnitude - centre) / (magnitude + centre)).polynomial(ERFC.of(x));

    // Products of halves are exact, so what the square and the reciprocal lose can go into the exponent.
    let (head, reciprocal) = (magnitude.high_half(), (one / magnitude.mul_add(2.0, one)).high_half());
    let (tail, factor) = (magnitude - head, reciprocal * -2.0);
    let shortfall = tail.mul_add(factor, head.mul_add(factor, one - reciprocal));
    let n = Rounded::new(magnitude * magnitude, -LOG2_E, 2 * x.bias());
    let small = (-tail).mul_add(magnitude + head, (shortfall * shortfall).mul_add(0.5, shortfall));
    let parts = LN_2_PARTS.of(x);
    let r = n.remainder(-head * head, [parts[0]]) + n.remainder(small, [parts[1]]);

    let growth = (r * r).mul_add(r.polynomial(EXPM1.of(x)), r);
    let far = n.scale_widely(reciprocal.mul_add(growth.mul_add(q, q) + growth, reciprocal));
    magnitude.is(Olt, 0.75).select(near, x.is(Olt, 0.0).select(x.like(2.0) - far, far))
}
