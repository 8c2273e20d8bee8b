//! The inverse trigonometric functions. Each is a multiple of π/4, plus or minus an odd series in a number up to 1/2.

use tightloop_ir::dialect::arith::FloatPredicate::{Oeq, Ogt, Olt};
use tightloop_ir::dialect::arith::IntPredicate::Slt;

use super::coefficients::{ASIN, ATAN, QUARTER_PI_PARTS};
use super::lanes::Lanes;

pub(super) fn atan(x: Lanes<'_>) -> Lanes<'_> {
    let (magnitude, one) = (x.abs(), x.like(1.0));
    let (is_past_half, is_steep) = (magnitude.is(Ogt, 0.5), magnitude.is(Ogt, 2.0));
    let numerator = is_steep.select(x.like(-1.0), is_past_half.select(magnitude - 1.0, magnitude));
    let denominator = is_steep.select(magnitude, is_past_half.select(magnitude + 1.0, one));
    let eighths = is_steep.select(x.like(2.0), is_past_half.select(one, 0.0));
    angle(eighths, numerator / denominator, ATAN.of(x)).with_sign_of(x)
}

/// Finds the angle below the diagonal of the first quadrant, and mirrors it to where the point is.
pub(super) fn atan2<'e>(y: Lanes<'e>, x: Lanes<'e>) -> Lanes<'e> {
    let (across, up) = (x.abs(), y.abs());
    let is_steep = up.is(Ogt, across);
    let (short, long) = (is_steep.select(across, up), is_steep.select(up, across));
    let is_diagonal = (short + short).is(Ogt, long) | short.is(Oeq, f64::INFINITY);
    // Halving keeps the sum finite, but would lose the last bit of a subnormal.
    let scale = long.is(Ogt, 1.0).select(x.like(0.5), 1.0);
    let (scaled_short, scaled_long) = (short * scale, long * scale);
    let numerator = is_diagonal.select(scaled_short - scaled_long, short);
    let denominator = is_diagonal.select(scaled_short + scaled_long, long);
    let tangent = short.is(Oeq, long).select(x.like(0.0), numerator / denominator);

    let points_left = x.bitcast().is_integer(Slt, 0);
    let eighths = is_diagonal.select(x.like(1.0), is_steep.select(x.like(2.0), 0.0));
    let eighths = points_left.select(x.like(4.0) - eighths, eighths);
    angle(eighths, (is_steep ^ points_left).select(-tangent, tangent), ATAN.of(x)).with_sign_of(y)
}

pub(super) fn asin(x: Lanes<'_>) -> Lanes<'_> {
    let sine = Sine::of(x);
    let eighths = sine.is_halved.select(x.like(2.0), 0.0);
    sine.angle(eighths, sine.is_halved.select(sine.root * -2.0, x.abs())).with_sign_of(x)
}

pub(super) fn acos(x: Lanes<'_>) -> Lanes<'_> {
    let sine = Sine::of(x);
    let eighths = sine.is_halved.select(x.is(Olt, 0.0).select(x.like(4.0), 0.0), 2.0);
    sine.angle(eighths, sine.is_halved.select((sine.root + sine.root).with_sign_of(x), -x))
}

/// A sine of at most 1/2: that of `|x|`, or else that of half of its complement.
#[derive(Clone, Copy)]
struct Sine<'e> {
    is_halved: Lanes<'e>,
    square: Lanes<'e>,
    /// The sine, if it is halved.
    root: Lanes<'e>,
}

impl<'e> Sine<'e> {
    fn of(x: Lanes<'e>) -> Self {
        let (magnitude, half) = (x.abs(), x.like(0.5));
        let (is_halved, of_half) = (magnitude.is(Ogt, half), magnitude.mul_add(-0.5, half));
        Self { is_halved, square: is_halved.select(of_half, x * x), root: of_half.sqrt() }
    }

    /// `eighths * π/4` plus a multiple of the arc, given that `multiple` of the sine.
    fn angle(self, eighths: Lanes<'e>, multiple: Lanes<'e>) -> Lanes<'e> {
        let parts = QUARTER_PI_PARTS.of(multiple);
        let rest = (multiple * self.square).mul_add(self.square.polynomial(ASIN.of(multiple)), eighths * parts[1]);
        eighths.mul_add(parts[0], multiple) + rest
    }
}

/// `eighths * π/4` plus the odd series in `t`.
fn angle<'e>(eighths: Lanes<'e>, t: Lanes<'e>, coefficients: &[f64]) -> Lanes<'e> {
    let (parts, square) = (QUARTER_PI_PARTS.of(t), t * t);
    eighths.mul_add(parts[0], t + (t * square).mul_add(square.polynomial(coefficients), eighths * parts[1]))
}
