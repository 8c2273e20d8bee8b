//! What the quick tests share with the long runs of `cargo xtask fuzz` and `cargo xtask ulp`.

pub(crate) mod accuracy;
pub(crate) mod arrays;
pub(crate) mod differential;
pub(crate) mod random;

use std::io::Write;

use tightloop::{Jit, JitBuilder, Target};
use tightloop_backend_cranelift::Backend;

/// `-O2` at each vector width, widest first, and last for the oldest x86-64. Names any that this machine cannot run.
pub(crate) fn optimizing_jits() -> Vec<(String, JitBuilder)> {
    let widest = Backend::new().capabilities().vector_bits();
    let widths = [512, 256, 128]
        .map(|bits| (format!("-O2 at {bits} bits"), Jit::builder().max_vector_bits(bits), bits <= widest));
    let oldest =
        ("-O2 for baseline x86-64".into(), Jit::builder().target(Target::X86_64Baseline), cfg!(target_arch = "x86_64"));
    let runnable = |(name, builder, can_run): (String, _, bool)| {
        if !can_run {
            // Unlike `eprintln!`, this gets past the test harness.
            writeln!(std::io::stderr(), "not tested, as this machine cannot run it: {name}").ok();
        }
        can_run.then_some((name, builder))
    };
    widths.into_iter().chain([oldest]).filter_map(runnable).collect()
}
