//! `cargo xtask ulp`: the largest error of each function that `--expand-math` approximates, as compiled code has it.

use tightloop_ir::internal::scalar::Format;

use crate::Result;
use crate::support::accuracy::{self, BOUND, FUNCTIONS, Worst};
use crate::support::optimizing_jits;
use crate::support::random::Random;

const CHUNK: usize = 1 << 14;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The functions to measure; all of them by default
    functions: Vec<String>,
    /// Try one f32 in this many, in place of every one
    #[arg(long, default_value = "1")]
    stride: std::num::NonZeroUsize,
    /// How many random arguments to try for f64, and for functions of two arguments
    #[arg(long, default_value_t = 10_000_000)]
    samples: usize,
}

pub(crate) fn run(options: &Options) -> Result {
    if let Some(unknown) = options.functions.iter().find(|name| !FUNCTIONS.contains(&name.as_str())) {
        return Err(format!("expected one of {FUNCTIONS:?}, found {unknown:?}").into());
    }
    // The widths between these two give the same bits as the first.
    let mut jits = optimizing_jits();
    jits.drain(1..jits.len().max(2) - 1);
    let jits: Vec<_> = jits.into_iter().map(|(name, builder)| (name, builder.build())).collect();
    let mut largest = 0.0_f64;
    for name in
        FUNCTIONS.iter().filter(|name| options.functions.is_empty() || options.functions.contains(&name.to_string()))
    {
        for format in [Format::F32, Format::F64] {
            for (target, jit) in &jits {
                let (kernel, mut worst) = (accuracy::compile(jit, name, format), Worst::default());
                for chunk in arguments(name, format, options) {
                    accuracy::judge(name, format, &chunk, &accuracy::apply(&kernel, format, &chunk), &mut worst);
                }
                println!(
                    "{name:5} {format:?} {target:23} {:.2} ULP at {:?}",
                    worst.ulps,
                    &worst.at[..1 + usize::from(accuracy::is_binary(name))]
                );
                largest = largest.max(worst.ulps);
            }
        }
    }
    if largest <= BOUND {
        Ok(())
    } else {
        Err(format!("an error of {largest:.2} ULP is past the bound of {BOUND}").into())
    }
}

fn arguments<'a>(name: &'a str, format: Format, options: &Options) -> Box<dyn Iterator<Item = Vec<[f64; 2]>> + 'a> {
    if format == Format::F32 && !accuracy::is_binary(name) {
        let mut every = (0..=u32::MAX).step_by(options.stride.get()).map(|bits| [f32::from_bits(bits).into(), 0.0]);
        return Box::new(std::iter::from_fn(move || {
            Some(Vec::from_iter(every.by_ref().take(CHUNK))).filter(|it| !it.is_empty())
        }));
    }
    let mut random = Random::new(0);
    Box::new((0..options.samples.div_ceil(CHUNK)).map(move |_| accuracy::sample(name, format, CHUNK, &mut random)))
}
