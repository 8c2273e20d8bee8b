//! `sin` and `cos`. They write the argument as `n * π/2 + r`, and `n` picks one of `±sin r` and `±cos r`.

use std::f64::consts::FRAC_2_PI;

use tightloop_ir::Type;
use tightloop_ir::dialect::arith::FloatPredicate::Ogt;

use super::coefficients::{COS, HALF_PI_PARTS, HALF_PI_SHORT_PARTS, SIN};
use super::exponential::Rounded;
use super::lanes::Lanes;

pub(super) fn sin(x: Lanes<'_>) -> Lanes<'_> {
    with_large_arguments(x, |magnitude| {
        let sign = x.bitcast() & x.format().sign_bit();
        (shifted_sine(magnitude, 0) ^ sign).bitcast()
    })
}

pub(super) fn cos(x: Lanes<'_>) -> Lanes<'_> {
    with_large_arguments(x, |magnitude| shifted_sine(magnitude, 1).bitcast())
}

/// Leaves to the op itself the lanes for which three parts of π/2 are too few. `usual` gets `|x|`.
fn with_large_arguments<'e>(x: Lanes<'e>, usual: impl FnOnce(Lanes<'e>) -> Lanes<'e>) -> Lanes<'e> {
    let (magnitude, limit) = (x.abs(), if x.target().has_fma() { x.pick(1 << 17, 1 << 30) } else { 1 << 13 });
    let (usual, is_large) = (usual(magnitude), magnitude.is(Ogt, f64::from(limit)));
    is_large.if_any(x, || is_large.select(x.unexpanded(&[]), usual), || usual)
}

/// The bits of `sin(x + quarter_turns * π/2)`.
fn shifted_sine(x: Lanes<'_>, quarter_turns: u64) -> Lanes<'_> {
    let n = Rounded::new(x, FRAC_2_PI, quarter_turns);
    let r = if x.target().has_fma() {
        n.remainder(x, HALF_PI_PARTS.of(x).iter().copied())
    } else {
        Rounded { whole: n.whole.to(Type::F64), ..n }.remainder(x.to(Type::F64), HALF_PI_SHORT_PARTS).to(x.ty())
    };
    let square = r * r;
    let sine = (r * square).mul_add(square.polynomial(SIN.of(x)), r);
    let unsigned = n.low_bits.is_odd().select(square.polynomial(COS.of(x)), sine);
    unsigned.bitcast() ^ (n.low_bits >> 1) << u64::from(x.format().width() - 1)
}
