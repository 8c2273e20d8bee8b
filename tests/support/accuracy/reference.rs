//! The functions to about 100 bits, by their plain series, for judging `f64` results.

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2, LN_2, LN_10};
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A number held as the sum of an `f64` and a much smaller one.
#[derive(Clone, Copy)]
pub(super) struct Wide(pub(super) f64, pub(super) f64);

const ONE: Wide = Wide(1.0, 0.0);
const WIDE_LN_2: Wide = Wide(LN_2, 2.3190468138462996e-17);
const WIDE_LN_10: Wide = Wide(LN_10, -2.1707562233822494e-16);
const WIDE_2_OVER_SQRT_PI: Wide = Wide(FRAC_2_SQRT_PI, 1.533545961316588e-17);
const HALF_PI_PARTS: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];

/// `name(x)` or `name(x, y)`. The result must be well inside the range of `f64`; `None` for a huge angle.
pub(super) fn evaluate(name: &str, x: f64, y: f64) -> Option<Wide> {
    let wide = Wide::from(x);
    Some(match name {
        "exp" => exp(wide),
        "exp2" => exp(wide * WIDE_LN_2),
        "expm1" => expm1(x.max(-100.0).into()),
        "tanh" => {
            let grown = expm1((2.0 * x.clamp(-50.0, 50.0)).into());
            grown / (grown + 2.0.into())
        }
        "erf" => erf(x.clamp(-7.0, 7.0).into()),
        "log" => log(wide),
        "log2" => log(wide) / WIDE_LN_2,
        "log10" => log(wide) / WIDE_LN_10,
        "log1p" => log(wide + ONE),
        "powf" => exp(log(x.abs().into()) * y.into()) * x.powf(y).signum().into(),
        "erfc" if x < 3.0 => ONE - erf(x.max(-7.0).into()),
        "erfc" => {
            let fraction = (1..400).rev().fold(wide, |rest, k| wide + Wide::from(f64::from(k) / 2.0) / rest);
            exp(-(wide * wide)) * WIDE_2_OVER_SQRT_PI / (fraction + fraction)
        }
        "cbrt" if x.abs() < 1e-290 => return None,
        "cbrt" => {
            let near = Wide::from(x.cbrt());
            near + (wide / (near * near) - near) / 3.0.into()
        }
        "sinh" => (expm1(wide) - expm1(-wide)).scaled(-1),
        "cosh" => (exp(wide) + exp(-wide)).scaled(-1),
        "asinh" if x.abs() < 1e-9 => wide - wide * wide * wide / 6.0.into(),
        "asinh" | "acosh" if x.abs() > 1e100 => (log(x.abs().into()) + WIDE_LN_2) * x.signum().into(),
        "asinh" => log(Wide::from(x.abs()) + sqrt(wide * wide + ONE)) * x.signum().into(),
        "acosh" => log(wide + sqrt(wide * wide - ONE)),
        "atanh" => (log(ONE + wide) - log(ONE - wide)).scaled(-1),
        "asin" => angle(wide, sqrt(ONE - wide * wide)),
        "acos" => angle(sqrt(ONE - wide * wide), wide),
        "atan" => angle(wide, ONE),
        "atan2" => angle(wide, y.into()),
        _ if x.abs() > 2_f64.powi(31) => return None,
        "tan" => sine(x, 0) / sine(x, 1),
        "sin" => sine(x, 0),
        _ => sine(x, 1),
    })
}

/// The sum of `first`, `first * ratio(1)`, that times `ratio(2)`, and so on.
fn series(first: Wide, ratio: impl Fn(f64) -> Wide) -> Wide {
    let (mut sum, mut term, mut k) = (first, first, 1.0);
    while term.0.abs() > sum.0.abs() * 1e-32 {
        term = term * ratio(k);
        (sum, k) = (sum + term, k + 1.0);
    }
    sum
}

fn expm1(x: Wide) -> Wide {
    if x.0.abs() < 0.5 { series(x, |k| x / (k + 1.0).into()) } else { exp(x) - ONE }
}

fn exp(x: Wide) -> Wide {
    let n = (x.0 / LN_2).round();
    (expm1(x - WIDE_LN_2 * n.into()) + ONE).scaled(n as i32)
}

fn log(x: Wide) -> Wide {
    let exponent = x.0.log2().round();
    let near_one = x.scaled(-exponent as i32);
    let s = (near_one - ONE) / (near_one + ONE);
    series(s + s, |k| s * s * (2.0 * k - 1.0).into() / (2.0 * k + 1.0).into()) + WIDE_LN_2 * exponent.into()
}

fn erf(x: Wide) -> Wide {
    series(x, |k| x * x / (k + 0.5).into()) * exp(-(x * x)) * WIDE_2_OVER_SQRT_PI
}

fn sqrt(x: Wide) -> Wide {
    let near = Wide::from(x.0.sqrt());
    if x.0 == 0.0 { near } else { (near + x / near).scaled(-1) }
}

/// `atan2`, by turning the point back through an angle that is nearly right.
fn angle(y: Wide, x: Wide) -> Wide {
    let (near, exponent) = (y.0.atan2(x.0), x.0.abs().max(y.0.abs()).log2() as i32);
    let ([y, x], [sin, cos]) = ([y, x].map(|side| side.scaled(-exponent)), [0, 1].map(|turns| sine(near, turns)));
    Wide::from(near) + (y * cos - x * sin) / (x * cos + y * sin)
}

fn sine(x: f64, quarter_turns: i64) -> Wide {
    let n = (x / FRAC_PI_2).round();
    let r = HALF_PI_PARTS.iter().fold(Wide::from(x), |rest, &part| rest - Wide::from(n) * part.into());
    let quadrant = (n as i64 + quarter_turns).rem_euclid(4);
    let (first, skew) = if quadrant % 2 == 0 { (r, 1.0) } else { (ONE, -1.0) };
    let magnitude = series(first, |k| -(r * r) / (2.0 * k * (2.0 * k + skew)).into());
    if quadrant < 2 { magnitude } else { -magnitude }
}

impl Wide {
    fn sum(a: f64, b: f64) -> Self {
        let sum = a + b;
        let part = sum - a;
        Self(sum, (a - (sum - part)) + (b - part))
    }

    fn scaled(self, exponent: i32) -> Self {
        let (first, second) = (2_f64.powi(exponent / 2), 2_f64.powi(exponent - exponent / 2));
        Self(self.0 * first * second, self.1 * first * second)
    }
}

impl From<f64> for Wide {
    fn from(value: f64) -> Self {
        Self(value, 0.0)
    }
}

impl Neg for Wide {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl Add for Wide {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (high, low) = (Self::sum(self.0, other.0), Self::sum(self.1, other.1));
        let most = Self::sum(high.0, high.1 + low.0);
        Self::sum(most.0, most.1 + low.1)
    }
}

impl Sub for Wide {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(-other)
    }
}

impl Mul for Wide {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = self.0 * other.0;
        Self::sum(product, self.0.mul_add(other.0, -product) + (self.0 * other.1 + self.1 * other.0))
    }
}

impl Div for Wide {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let quotient = self.0 / other.0;
        Self::sum(quotient, (self - other * quotient.into()).0 / other.0)
    }
}
