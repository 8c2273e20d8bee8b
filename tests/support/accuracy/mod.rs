//! Measures the error of the functions that `--expand-math` approximates. The tests and `cargo xtask ulp` share it.

mod reference;

use tightloop::{Arg, Element, Jit, Kernel, Module};
use tightloop_ir::internal::scalar::{self, Format};

use self::reference::Wide;
use crate::support::random::Random;

/// The bound that the documentation states.
pub(crate) const BOUND: f64 = 3.0;

pub(crate) const FUNCTIONS: [&str; 24] = [
    "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "powf", "erf", "erfc", "sin", "cos", "tan",
    "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
];

/// Whether the function takes two arguments.
pub(crate) fn is_binary(name: &str) -> bool {
    matches!(name, "powf" | "atan2")
}

/// The largest error so far, in units in the last place, and the arguments that gave it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Worst {
    pub(crate) ulps: f64,
    pub(crate) at: [f64; 2],
}

/// `@kernel(x, y, out)`, which applies the function to each element. Only a binary one reads `y`.
pub(crate) fn compile(jit: &Jit, name: &str, format: Format) -> Kernel {
    let (ty, second) = (if format == Format::F32 { "f32" } else { "f64" }, if is_binary(name) { ", %b" } else { "" });
    let text = format!(
        "func.func @kernel(%x: memref<?x{ty}>, %y: memref<?x{ty}>, %out: memref<?x{ty}>) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %n = memref.dim %out, %c0 : memref<?x{ty}>
           scf.for %i = %c0 to %n step %c1 {{
             %a = memref.load %x[%i] : memref<?x{ty}>
             %b = memref.load %y[%i] : memref<?x{ty}>
             %r = math.{name} %a{second} : {ty}
             memref.store %r, %out[%i] : memref<?x{ty}>
           }}
           return
         }}"
    );
    jit.compile_text(&text).expect("the kernel compiles")
}

/// What a kernel from [`compile`] gives for each of `arguments`.
pub(crate) fn apply(kernel: &Kernel, format: Format, arguments: &[[f64; 2]]) -> Vec<f64> {
    fn call<T: Element + Into<f64>>(kernel: &Kernel, arguments: &[[f64; 2]], narrow: impl Fn(f64) -> T) -> Vec<f64> {
        let [x, y] = [0, 1].map(|position| Vec::from_iter(arguments.iter().map(|pair| narrow(pair[position]))));
        let mut out = x.clone();
        kernel.call_dyn(&mut [Arg::from(&x), Arg::from(&y), Arg::from(&mut out)]).expect("the kernel cannot fault");
        out.into_iter().map(Into::into).collect()
    }
    if format == Format::F32 { call(kernel, arguments, |x| x as f32) } else { call(kernel, arguments, |x| x) }
}

/// Special values in every pairing, and then `count` random arguments from where errors hide.
pub(crate) fn sample(name: &str, format: Format, count: usize, random: &mut Random) -> Vec<[f64; 2]> {
    let round = |value| format.decode(format.encode(value));
    let (smallest, largest) = (format.decode(1), format.decode(format.encode(f64::INFINITY) - 1));
    let special = [0.0, smallest, 0.5, 1.0, 2.0, 3.0, 2.5, 16777215.0, largest, f64::INFINITY, f64::NAN];
    let special = special.iter().flat_map(|&value| [value, -value]);
    let mut arguments: Vec<_> = special.clone().flat_map(|x| special.clone().map(move |y| [x, y])).collect();
    arguments.retain(|pair| is_binary(name) || pair[1].to_bits() == 0);
    arguments.extend((0..count).map(|_| {
        let (sign, fraction) = (random.pick(&[1.0, 1.0, -1.0]), random.fraction());
        let x = round(match random.below(6) {
            0 => format.decode(format.wrap(random.bits())),
            1 => sign * fraction * random.pick(&[1.0, 2.0, 7.0, 25.0]),
            2 => sign * fraction * largest.log2() * 1.1,
            3 => 1.0 + sign * (-fraction * 40.0).exp2(),
            4 => (fraction * 31.0).exp2().round() * std::f64::consts::FRAC_PI_2,
            _ => sign * (fraction * 80.0 - 50.0).exp2(),
        });
        // An exponent that keeps the power in or near the range of the format.
        let y = (random.fraction() * 2.3 - 1.2) * largest.ln() / x.abs().ln() * random.pick(&[1.0, 1.0, 0.01]);
        let y = match name {
            "powf" if x < 0.0 => y.round(),
            "powf" => y,
            "atan2" => x * (random.fraction() * 6.0 - 3.0).powi(random.pick(&[1, 1, 5, 41])),
            _ => 0.0,
        };
        [x, round(y)]
    }));
    arguments
}

/// Folds into `worst` the error of each of `results`, which are for `arguments`.
pub(crate) fn judge(name: &str, format: Format, arguments: &[[f64; 2]], results: &[f64], worst: &mut Worst) {
    let kind = Module::new().kind_named(&format!("math.{name}"));
    let (unary, binary) = (scalar::unary_function(kind), scalar::binary_function(kind));
    for (&[x, y], &found) in arguments.iter().zip(results) {
        let near = unary.map(|function| function(x)).or(binary.map(|function| function(x, y))).expect("a math op");
        let is_special = near.is_nan() || found.is_nan() || x == 0.0 || !x.is_finite() || !y.is_finite();
        let ulps = if is_special || near.is_sign_negative() != found.is_sign_negative() {
            let is_right = format.encode(near) == format.encode(found) || near.is_nan() && found.is_nan();
            if is_right { 0.0 } else { f64::INFINITY }
        } else {
            // `near` has 29 bits to spare for an `f32`, but for an `f64` it has an error of its own.
            let is_refined = format == Format::F64 && y.abs() < 1e290 && (1e-290..1e305).contains(&near.abs());
            distance(
                format,
                found,
                is_refined.then(|| reference::evaluate(name, x, y)).flatten().unwrap_or(near.into()),
            )
        };
        if ulps > worst.ulps || ulps.is_nan() {
            *worst = Worst { ulps: ulps.min(f64::INFINITY), at: [x, y] };
        }
    }
}

/// In units of the gap between the two floats around `exact`. Infinity counts as the float after the largest.
fn distance(format: Format, found: f64, Wide(exact, tail): Wide) -> f64 {
    let largest = format.encode(f64::INFINITY) - 1;
    let nearest = format.encode(exact.abs()).min(largest);
    let below = nearest - u64::from(format.decode(nearest) > exact.abs() || nearest == largest);
    let unit = format.decode(below + 1) - format.decode(below);
    let place = |value: f64| match value.abs() - format.decode(largest) > unit {
        true => (format.decode(largest), 1.0),
        false => (value.abs(), 0.0),
    };
    let ((found, found_is_past), (magnitude, exact_is_past)) = (place(found), place(exact));
    ((found - magnitude - tail * exact.signum()) / unit + found_is_past - exact_is_past).abs()
}
