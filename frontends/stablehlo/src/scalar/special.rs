//! The special functions that the `math` dialect lacks. None has a branch, so that loops over them vectorize.

use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};
use std::iter::successors;

use tightloop_ir::{Expr, Type};

use super::{fusable, like};
use crate::types::Element;

/// Lanczos's approximation with `g = 7`: `Γ(z + 1) = √(2π) t^(z + ½) e^-t A(z)`, where `t = z + g + ½` and `A(z)` is
/// [`LANCZOS_BASE`] plus each of these over `z + 1`, `z + 2` and so on.
#[rustfmt::skip]
const LANCZOS: [f64; 8] = [
    676.5203681218851, -1259.1392167224028, 771.3234287776531, -176.6150291621406, 12.507343278686905,
    -0.13857109526572012, 9.984369578019572e-6, 1.5056327351493116e-7,
];
const LANCZOS_BASE: f64 = 0.9999999999998099;
const LANCZOS_G: f64 = 7.0;

/// `1 / (1 + exp(-x))`
pub(crate) fn logistic(x: Expr<'_>, element: Element) -> Expr<'_> {
    let x = x.cast(element.working().ty);
    // With an exponent that is never positive nothing overflows, and small results keep their precision.
    let small = (-x.abs()).exp();
    (x.lt(0).select(small, 1) / (small + 1)).cast(element.ty)
}

/// `ln |Γ(x)|`. It takes the steps that XLA takes, so that near its zeros the two round alike.
pub(crate) fn lgamma(x: Expr<'_>, element: Element) -> Expr<'_> {
    let x = x.cast(element.working().ty);
    let Lanczos { z, t, log_t, series } = Lanczos::at(x);
    let direct = (z + 0.5 - t / log_t).mul_add(log_t, 0.5 * TAU.ln()) + rounded(series, Expr::ln);
    // Γ(x) Γ(1 - x) = π / sin(πx)
    let reflected = PI.ln() - (PI * (x - x.round_ties_even())).sin().abs().ln() - direct;
    let finite = x.lt(0.5).select(reflected, (x.eq(1) | x.eq(2)).select(0, direct));
    x.is_infinite().select(f64::INFINITY, finite).cast(element.ty)
}

/// `Γ'(x) / Γ(x)`, by the derivatives of the formulas of [`lgamma`]. It is NaN at the poles.
pub(crate) fn digamma(x: Expr<'_>, element: Element) -> Expr<'_> {
    let x = x.cast(element.working().ty);
    let Lanczos { z, t, log_t, series } = Lanczos::at(x);
    let slope = LANCZOS.iter().zip(1..).fold(like(x, 0), |sum, (&term, k)| sum - term / ((z + k) * (z + k)));
    let (direct, fraction) = (log_t + slope / series - LANCZOS_G / t, x - x.round_ties_even());
    let value = x.lt(0.5).select(direct - PI / (PI * fraction).tan(), direct);
    (x.le(0) & fraction.eq(0)).select(f64::NAN, value).cast(element.ty)
}

/// `function` of `x`, computed in `f64`. The terms of [`lgamma`] cancel, so the last place of each shows.
fn rounded<'b>(x: Expr<'b>, function: fn(Expr<'b>) -> Expr<'b>) -> Expr<'b> {
    function(x.cast(Type::F64)).cast(x.ty())
}

/// The parts of [`LANCZOS`]'s formula.
struct Lanczos<'b> {
    z: Expr<'b>,
    t: Expr<'b>,
    log_t: Expr<'b>,
    series: Expr<'b>,
}

impl<'b> Lanczos<'b> {
    /// For `Γ(x)`, or below ½ for `Γ(1 - x)`.
    fn at(x: Expr<'b>) -> Self {
        let (z, shift) = (x.lt(0.5).select(-x, x - 1), LANCZOS_G + 0.5);
        let series = LANCZOS.iter().zip(1..).fold(like(x, LANCZOS_BASE), |sum, (&term, k)| sum + term / (z + k));
        Self { z, t: z + shift, log_t: rounded(z * shift.recip(), Expr::ln_1p) + shift.ln(), series }
    }
}

/// `exp(-|x|) I1(x)`, by the power series of `I1` near zero and by its asymptotic series further out.
pub(crate) fn bessel_i1e(x: Expr<'_>, element: Element) -> Expr<'_> {
    // At this point, the terms that each series leaves out are below an `f64`'s precision.
    const SWITCH: f64 = 20.0;
    let x = x.cast(Type::F64);
    let size = x.abs();
    let power = series(36, |k| 1.0 / (k * (k + 1.0)));
    let near = 0.5 * size * polynomial(0.25 * size * size, power) * (-size).exp();
    let asymptotic = series(26, |k| ((2.0 * k - 1.0) * (2.0 * k - 1.0) - 4.0) / (8.0 * k));
    let far = polynomial(1.0 / size, asymptotic) / (size.sqrt() * TAU.sqrt());
    size.le(SWITCH).select(near, far).copysign(x).cast(element.ty)
}

/// `count` coefficients, of which the first is 1, and number `k` is `ratio(k)` times the one before.
fn series(count: usize, ratio: impl Fn(f64) -> f64) -> Vec<f64> {
    let terms = successors(Some((1.0, 1.0)), |&(k, term)| Some((k + 1.0, term * ratio(k))));
    terms.map(|(_, term)| term).take(count).collect()
}

/// The inverse of the error function.
pub(crate) fn erf_inv(x: Expr<'_>, element: Element) -> Expr<'_> {
    let x = x.cast(element.working().ty);
    let inside = if element.ty == Type::F64 { double_erf_inv(x) } else { single_erf_inv(x) };
    x.abs().eq(1).select(x * f64::INFINITY, inside).cast(element.ty)
}

/// The polynomials of M. Giles, "Approximating the erfinv function" (2011).
fn single_erf_inv(x: Expr<'_>) -> Expr<'_> {
    #[rustfmt::skip]
    const CENTRE: [f64; 9] = [
        1.50140941, 0.246640727, -0.00417768164, -0.00125372503, 0.00021858087, -4.39150654e-6, -3.5233877e-6,
        3.43273939e-7, 2.81022636e-8,
    ];
    #[rustfmt::skip]
    const TAIL: [f64; 9] = [
        2.83297682, 1.00167406, 0.00943887047, -0.0076224613, 0.00573950773, -0.00367342844, 0.00134934322,
        0.000100950558, -0.000200214257,
    ];
    let w = -((1.0 - x) * (1.0 + x)).ln();
    x * w.lt(5).select(polynomial(w - 2.5, CENTRE), polynomial(w.sqrt() - 3, TAIL))
}

/// The normal quantile of `(1 + x) / 2` over `√2`, by the rational functions of M. J. Wichura, "Algorithm AS 241" (1988).
fn double_erf_inv(x: Expr<'_>) -> Expr<'_> {
    #[rustfmt::skip]
    const CENTRE: [[f64; 8]; 2] = [
        [3.3871328727963665, 133.14166789178438, 1971.5909503065513, 13731.69376550946, 45921.95393154987,
         67265.7709270087, 33430.57558358813, 2509.0809287301227],
        [1.0, 42.31333070160091, 687.1870074920579, 5394.196021424751, 21213.794301586597, 39307.89580009271,
         28729.085735721943, 5226.495278852854],
    ];
    #[rustfmt::skip]
    const MIDDLE: [[f64; 8]; 2] = [
        [1.4234371107496835, 4.630337846156546, 5.769497221460691, 3.6478483247632045, 1.2704582524523684,
         0.2417807251774506, 0.022723844989269184, 0.0007745450142783414],
        [1.0, 2.053191626637759, 1.6763848301838038, 0.6897673349851, 0.14810397642748008, 0.015198666563616457,
         0.0005475938084995345, 1.0507500716444169e-9],
    ];
    #[rustfmt::skip]
    const TAIL: [[f64; 8]; 2] = [
        [6.657904643501103, 5.463784911164114, 1.7848265399172913, 0.29656057182850487, 0.026532189526576124,
         0.0012426609473880784, 2.7115555687434876e-5, 2.0103343992922881e-7],
        [1.0, 0.599832206555888, 0.1369298809227358, 0.014875361290850615, 0.0007868691311456133,
         1.8463183175100548e-5, 1.421511758316446e-7, 2.0442631033899397e-15],
    ];
    let (is_central, r) = (x.abs().le(0.85), (-(0.5 * (1.0 - x.abs())).ln()).sqrt());
    let [above, below] = [0, 1].map(|part| {
        let outer = r.le(5).select(polynomial(r - 1.6, MIDDLE[part]), polynomial(r - 5, TAIL[part]));
        is_central.select(polynomial(0.180625 - 0.25 * x * x, CENTRE[part]), outer)
    });
    is_central.select(x, like(x, 2).copysign(x)) * (0.5 * FRAC_1_SQRT_2 * above / below)
}

/// By Horner's rule. The constant term comes first.
fn polynomial(x: Expr<'_>, coefficients: impl IntoIterator<Item = f64>) -> Expr<'_> {
    let mut lower = Vec::from_iter(coefficients);
    let highest = like(x, lower.pop().unwrap_or(0.0));
    fusable(x, || lower.into_iter().rev().fold(highest, |sum, coefficient| sum * x + coefficient))
}
