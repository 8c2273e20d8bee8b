//! Float ops. Each is worked out in `f64` and then rounded, which for `+ - * /` and `sqrt` is the same as rounding
//! once. `f16` and `bf16` round to `f32` on the way, as compiled code does.

use super::Format;
use crate::OpKind;
use crate::dialect::arith::{self, FloatPredicate};
use crate::dialect::math;

/// The function behind a float op of one operand. On `f32`, the op is this function, rounded.
pub fn unary_function(kind: OpKind) -> Option<fn(f64) -> f64> {
    Some(match kind {
        math::CEIL => libm::ceil,
        math::FLOOR => libm::floor,
        math::ROUND => libm::round,
        math::ROUNDEVEN => libm::roundeven,
        math::TRUNC => libm::trunc,
        math::SQRT => f64::sqrt,
        math::CBRT => libm::cbrt,
        math::EXP => libm::exp,
        math::EXP2 => libm::exp2,
        math::EXPM1 => libm::expm1,
        math::LOG => libm::log,
        math::LOG2 => libm::log2,
        math::LOG10 => libm::log10,
        math::LOG1P => libm::log1p,
        math::SIN => libm::sin,
        math::COS => libm::cos,
        math::TAN => libm::tan,
        math::ASIN => libm::asin,
        math::ACOS => libm::acos,
        math::ATAN => libm::atan,
        math::SINH => libm::sinh,
        math::COSH => libm::cosh,
        math::TANH => libm::tanh,
        math::ASINH => libm::asinh,
        // For some large negative numbers, `libm` gives a result.
        math::ACOSH => |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) },
        math::ATANH => libm::atanh,
        math::ERF => libm::erf,
        math::ERFC => libm::erfc,
        _ => return None,
    })
}

/// The function behind a float op of two operands. On `f32`, the op is this function, rounded.
pub fn binary_function(kind: OpKind) -> Option<fn(f64, f64) -> f64> {
    Some(match kind {
        arith::REMF => libm::fmod,
        arith::MINIMUMF => minimum,
        arith::MAXIMUMF => maximum,
        arith::MINNUMF => |a, b| ignoring_nan(a, b, minimum),
        arith::MAXNUMF => |a, b| ignoring_nan(a, b, maximum),
        math::POWF => pow,
        math::ATAN2 => libm::atan2,
        _ => return None,
    })
}

pub(super) fn unary(kind: OpKind, format: Format, a: u64) -> u64 {
    match kind {
        arith::NEGF => a ^ format.sign_bit(),
        math::ABSF => a & !format.sign_bit(),
        math::RSQRT => binary(arith::DIVF, format, format.encode(1.0), unary(math::SQRT, format, a)),
        _ => round(format, unary_function(kind).expect("each op of the family has a function")(format.decode(a))),
    }
}

#[inline]
pub(super) fn binary(kind: OpKind, format: Format, a: u64, b: u64) -> u64 {
    let (x, y) = (format.decode(a), format.decode(b));
    let result = match kind {
        arith::ADDF => x + y,
        arith::SUBF => x - y,
        arith::MULF => x * y,
        arith::DIVF => x / y,
        math::COPYSIGN => return a & !format.sign_bit() | b & format.sign_bit(),
        _ => binary_function(kind).expect("each op of the family has a function")(x, y),
    };
    round(format, result)
}

pub(super) fn ternary(kind: OpKind, format: Format, operands: [u64; 3]) -> u64 {
    let [a, b, c] = operands.map(|bits| format.decode(bits));
    format.encode(match kind {
        math::CLAMPF => maximum(minimum(a, c), b),
        _ if format == Format::F32 => libm::fmaf(a as f32, b as f32, c as f32).into(),
        _ => libm::fma(a, b, c),
    })
}

pub(super) fn test(kind: OpKind, format: Format, a: u64) -> bool {
    let x = format.decode(a);
    match (kind, format) {
        (math::ISFINITE, _) => x.is_finite(),
        (math::ISINF, _) => x.is_infinite(),
        (math::ISNAN, _) => x.is_nan(),
        (_, Format::F64) => x.is_normal(),
        (_, Format::F16) => x.is_finite() && x.abs() >= 1.0 / 16384.0,
        _ => (x as f32).is_normal(),
    }
}

pub(super) fn compare(predicate: FloatPredicate, format: Format, a: u64, b: u64) -> bool {
    use FloatPredicate::*;
    let Some(order) = format.decode(a).partial_cmp(&format.decode(b)) else { return predicate as u8 >= Ueq as u8 };
    match predicate {
        False | Uno => false,
        True | Ord => true,
        Oeq | Ueq => order.is_eq(),
        One | Une => order.is_ne(),
        Ogt | Ugt => order.is_gt(),
        Oge | Uge => order.is_ge(),
        Olt | Ult => order.is_lt(),
        Ole | Ule => order.is_le(),
    }
}

/// `math.fpowi`, with the multiplications in the order of the helper that `--convert-math-to-funcs` makes.
pub(super) fn power(format: Format, base: u64, exponent_format: Format, exponent: u64) -> u64 {
    let multiply = |a, b| binary(arith::MULF, format, a, b);
    let (one, signed) = (format.encode(1.0), exponent_format.signed(exponent));
    // The helper cannot negate the most negative exponent, so it takes one factor out.
    let is_most_negative = exponent == exponent_format.sign_bit();
    let (mut result, mut square, mut bits) = (one, base, signed.unsigned_abs() - u64::from(is_most_negative));
    while bits != 0 {
        if bits & 1 == 1 {
            result = multiply(result, square);
        }
        (square, bits) = (multiply(square, square), bits >> 1);
    }
    if is_most_negative {
        result = multiply(result, base);
    }
    if signed < 0 { binary(arith::DIVF, format, one, result) } else { result }
}

/// `libm::pow` is off by hundreds of units in the last place for a base near 1 and an exponent past 2³¹.
fn pow(x: f64, y: f64) -> f64 {
    let (rough, t) = (libm::pow(x, y), x.abs() - 1.0);
    if y.abs() <= 2147483648.0 || t == 0.0 || rough == 0.0 || !rough.is_finite() {
        return rough;
    }
    // Here `|t| < 2⁻²¹`, so `y * log(1 + t)` is `y * t` and a small correction.
    let product = y * t;
    let correction = libm::fma(y, t, -product) - product * t * (0.5 - t * (1.0 / 3.0 - t / 4.0));
    let exponent = product + correction;
    let power = libm::exp(exponent).min(f64::MAX);
    libm::fma(power, product - exponent + correction, power).copysign(rough)
}

#[inline]
fn round(format: Format, value: f64) -> u64 {
    match format {
        Format::F64 => value.to_bits(),
        Format::F32 => (value as f32).to_bits().into(),
        _ => format.encode((value as f32).into()),
    }
}

fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || !b.is_nan() && a.total_cmp(&b).is_le() { a } else { b }
}

fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() || !b.is_nan() && a.total_cmp(&b).is_ge() { a } else { b }
}

fn ignoring_nan(a: f64, b: f64, pick: fn(f64, f64) -> f64) -> f64 {
    pick(if a.is_nan() { b } else { a }, if b.is_nan() { a } else { b })
}
