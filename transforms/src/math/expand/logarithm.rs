//! The logarithms, `cbrt` and `powf`. Each writes its argument as `2^e * (1 + f)` with `1 + f` between √½ and √2. With
//! `s = f / (2 + f)`, the logarithm of `1 + f` is `2 * atanh(s)`, whose series is short.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E};

use tightloop_ir::Type;
use tightloop_ir::dialect::arith::FloatPredicate::{Oeq, Ogt, Olt, Ugt, Une};
use tightloop_ir::dialect::math;

use super::coefficients::{CBRT, CBRT_2, EXP2, LN_2_PARTS, LOG, LOG_FOR_F32_POWERS, LOG_TAIL, TWO_THIRDS_PARTS};
use super::exponential::{Rounded, exp_of_sum, moderate_exp2};
use super::lanes::Lanes;

/// A positive finite number as `2^e * (1 + f)`.
#[derive(Clone, Copy)]
struct Split<'e> {
    e: Lanes<'e>,
    f: Lanes<'e>,
}

impl<'e> Split<'e> {
    fn of_normal(x: Lanes<'e>) -> Self {
        let (format, shift) = (x.format(), x.fraction_bits());
        let (root_half, large) = (format.encode(FRAC_1_SQRT_2), (1_u64 << shift) as f64);
        let bits = x.bitcast() + (format.encode(1.0) - root_half);
        // The exponent field becomes the low bits of a large float, as few processors convert vectors of `i64`.
        let e = (bits >> shift | format.encode(large)).bitcast() - (large + x.bias() as f64);
        Self { e, f: ((bits & ((1 << shift) - 1)) + root_half).bitcast() - 1.0 }
    }

    fn of(x: Lanes<'e>) -> Self {
        let (is_subnormal, shift) = (x.is(Olt, x.pick(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE)), x.fraction_bits());
        let Self { e, f } = Self::of_normal(is_subnormal.select(x * (1_u64 << shift) as f64, x));
        Self { e: is_subnormal.select(e - shift as f64, e), f }
    }

    /// Two factors whose product is `log(1 + f) - f`. As `2s = f - s * f`, the error of `s` touches only that part.
    fn correction(self, coefficients: &[f64]) -> (Lanes<'e>, Lanes<'e>) {
        let s = self.f / (self.f + 2.0);
        let square = s * s;
        (s, square.mul_add(square.polynomial(coefficients), -self.f))
    }

    fn natural_log(self, coefficients: &[f64]) -> Lanes<'e> {
        let (s, rest) = self.correction(coefficients);
        self.e.mul_add(LN_2, s.mul_add(rest, self.f))
    }

    /// `log(1 + f) * factor`
    fn scaled_log(self, factor: f64, coefficients: &[f64]) -> Lanes<'e> {
        let (s, rest) = self.correction(coefficients);
        self.f.mul_add(factor, s * rest * factor)
    }
}

/// `log` where `x` is positive and finite, and elsewhere what any logarithm of `x` is.
fn with_special_cases<'e>(x: Lanes<'e>, log: Lanes<'e>) -> Lanes<'e> {
    let not_positive = x.is(Oeq, 0.0).select(x.like(f64::NEG_INFINITY), f64::NAN);
    x.is(Ugt, 0.0).select(x.is(Olt, f64::INFINITY).select(log, x), not_positive)
}

pub(super) fn log(x: Lanes<'_>) -> Lanes<'_> {
    with_special_cases(x, Split::of(x).natural_log(LOG.of(x)))
}

pub(super) fn log2(x: Lanes<'_>) -> Lanes<'_> {
    let split = Split::of(x);
    with_special_cases(x, split.scaled_log(LOG2_E, LOG.of(x)) + split.e)
}

pub(super) fn log10(x: Lanes<'_>) -> Lanes<'_> {
    let split = Split::of(x);
    with_special_cases(x, split.e.mul_add(LOG10_2, split.scaled_log(LOG10_E, LOG.of(x))))
}

pub(super) fn log1p(x: Lanes<'_>) -> Lanes<'_> {
    log1p_of_scaled(x, None)
}

/// `log((1 + x) * 2^exponent)`: the logarithm of the sum as rounded, plus its slope times what the rounding lost.
pub(super) fn log1p_of_scaled<'e>(x: Lanes<'e>, exponent: Option<Lanes<'e>>) -> Lanes<'e> {
    let sum = x + 1.0;
    let mut split = Split::of_normal(sum);
    split.e = exponent.map_or(split.e, |exponent| split.e + exponent);
    let (s, rest) = split.correction(LOG.of(x));
    let log = split.e.mul_add(LN_2, s.mul_add(rest, (x - (sum - 1.0)) / sum) + split.f);
    x.is(Oeq, 0.0).select(x, with_special_cases(sum, log))
}

/// With `e = 3n + k`, Newton's method finds the root of `2^k * (1 + f)`, and `n` goes into its exponent.
pub(super) fn cbrt(x: Lanes<'_>) -> Lanes<'_> {
    let magnitude = x.abs();
    let Split { e, f } = Split::of(magnitude);
    let n = Rounded::new(e, 1.0 / 3.0, x.bias());
    let k = n.remainder(e, [3.0]);
    // `k` is -1, 0 or 1, so a parabola gives any power of it.
    let power = |base: f64| k.polynomial(&[1.0, (base - 1.0 / base) / 2.0, (base + 1.0 / base) / 2.0 - 1.0]);
    let (cube, guess) = ((f + 1.0) * power(2.0), f.polynomial(CBRT) * power(CBRT_2));
    let root = (0..x.pick(1, 2)).fold(guess, |root, _| (cube / (root * root) - root).mul_add(1.0 / 3.0, root));
    let is_ordinary = magnitude.is(Ogt, 0.0) & magnitude.is(Olt, f64::INFINITY);
    is_ordinary.select((root * n.power_of_two()).with_sign_of(x), x)
}

/// `exp(y * log |x|)` in more precision than `x` has, and then C's rules for signs and for the powers that are 1.
pub(super) fn powf<'e>(x: Lanes<'e>, y: Lanes<'e>) -> Lanes<'e> {
    if y.as_constant() == Some(y.format().encode(2.0)) {
        return x * x;
    }
    let magnitude = x.abs();
    let power = if x.ty() == Type::F32 { power_of_f32(magnitude, y) } else { power_of_f64(magnitude, y) };
    let is_one = y.is(Oeq, 0.0) | x.is(Oeq, 1.0) | magnitude.is(Oeq, 1.0) & y.abs().is(Oeq, f64::INFINITY);
    let power = is_one.select(x.like(1.0), power);

    let (whole, half) = (y.unary(math::TRUNC), y * 0.5);
    let is_odd = whole.is(Oeq, y) & half.unary(math::TRUNC).is(Une, half);
    let has_no_root = whole.is(Une, y) & x.is(Olt, 0.0) & magnitude.is(Olt, f64::INFINITY);
    has_no_root.select(x.like(f64::NAN), is_odd.select(power.with_sign_of(x), power))
}

fn power_of_f32<'e>(x: Lanes<'e>, y: Lanes<'e>) -> Lanes<'e> {
    let (x, y) = (x.to(Type::F64), y.to(Type::F64));
    let split = Split::of_normal(x);
    let log2 = with_special_cases(x, split.scaled_log(LOG2_E, LOG_FOR_F32_POWERS) + split.e);
    moderate_exp2((y * log2).at_most(200.0).at_least(-200.0), EXP2.for_f32).to(Type::F32)
}

/// `y * log x` can reach 745, so the logarithm needs ten more bits than an `f64` has. It is kept as two of them.
fn power_of_f64<'e>(x: Lanes<'e>, y: Lanes<'e>) -> Lanes<'e> {
    let Split { e, f } = Split::of(x);
    let (divisor, divisor_tail) = exact_sum(f.like(2.0), f);
    let s = f / divisor;
    let s_tail = (-s).mul_add(divisor_tail, (-s).mul_add(divisor, f)) / divisor;

    // 2 * atanh(s) = 2s + s³ * (2/3 + s² * LOG_TAIL(s²))
    let (square, square_tail) = exact_product(s, s);
    let (cube, cube_tail) = exact_product(square, s);
    let cube_tail = square_tail.mul_add(s, cube_tail);
    let (factor, factor_tail) = exact_sum(s.like(TWO_THIRDS_PARTS[0]), square * square.polynomial(LOG_TAIL));
    let (term, term_tail) = exact_product(cube, factor);
    let term_tail = cube.mul_add(factor_tail + TWO_THIRDS_PARTS[1], cube_tail.mul_add(factor, term_tail));
    let slope = square.polynomial(&[2.0; 3]);

    let (sum, first_tail) = exact_sum(e * LN_2_PARTS.for_f64[0], s + s);
    let (log, second_tail) = exact_sum(sum, term);
    let log_tail = e.mul_add(LN_2_PARTS.for_f64[1], s_tail.mul_add(slope, term_tail) + (first_tail + second_tail));

    let (product, product_tail) = exact_product(y, with_special_cases(x, log));
    // Where the result is 0 or infinite whatever the tail is, the tail can be large or NaN.
    let tail = product.abs().is(Olt, 746.0).select(y.mul_add(log_tail, product_tail), 0.0);
    exp_of_sum(product, Some(tail))
}

/// The rounded sum and its error. `larger` is zero or at least as large as `smaller`.
fn exact_sum<'e>(larger: Lanes<'e>, smaller: Lanes<'e>) -> (Lanes<'e>, Lanes<'e>) {
    let sum = larger + smaller;
    (sum, larger - sum + smaller)
}

/// The rounded product and its error. The target has a fused multiply-add.
fn exact_product<'e>(a: Lanes<'e>, b: Lanes<'e>) -> (Lanes<'e>, Lanes<'e>) {
    let product = a * b;
    (product, a.mul_add(b, -product))
}
