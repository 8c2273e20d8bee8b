//! The float environment is ours during a call and a compile, and the host gets its own back.

use std::arch::asm;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tightloop::{Jit, JitBuilder, Kernel};

#[cfg(target_arch = "x86_64")]
mod control {
    use super::asm;

    pub(super) const DEFAULT: u32 = 0x1f80;
    pub(super) const FLUSHING: u32 = DEFAULT | 0x8040;
    pub(super) const ROUNDING_UP: u32 = DEFAULT | 0x4000;
    pub(super) const TRAPPING: u32 = 0;

    pub(super) fn get() -> u32 {
        let mut bits = 0_u32;
        // SAFETY: this only writes `bits`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut bits) };
        bits & !0x3f
    }

    pub(super) fn set(bits: u32) {
        // SAFETY: the tests do no float arithmetic of their own until the default is back.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &bits) };
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    use super::asm;

    pub(super) const DEFAULT: u32 = 0;
    pub(super) const FLUSHING: u32 = 1 << 24;
    pub(super) const ROUNDING_UP: u32 = 1 << 22;
    /// Few processors have these traps. The others keep the bits clear.
    pub(super) const TRAPPING: u32 = 0x1f00;

    pub(super) fn get() -> u32 {
        let bits: u64;
        // SAFETY: this only reads the register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits) };
        bits as u32
    }

    pub(super) fn set(bits: u32) {
        // SAFETY: the tests do no float arithmetic of their own until the default is back.
        unsafe { asm!("msr fpcr, {}", in(reg) u64::from(bits)) };
    }
}

const FOREIGN: [u32; 3] = [control::FLUSHING, control::ROUNDING_UP, control::TRAPPING];
const SMALLEST_NORMAL: u32 = 0x0080_0000;

/// Runs `work` in an environment, which it has to leave as it was.
fn under<R>(environment: u32, work: impl FnOnce() -> R) -> R {
    control::set(environment);
    let (before, result, after) = (control::get(), work(), control::get());
    control::set(control::DEFAULT);
    assert_eq!(after, before);
    result
}

fn divide(jit: JitBuilder) -> Kernel {
    let text = "func.func @divide(%x: memref<?xf32>, %by: f32, %y: memref<?xf32>) {
          %c0 = arith.constant 0 : index
          %n = memref.dim %y, %c0 : memref<?xf32>
          affine.for %i = 0 to %n {
            %a = affine.load %x[%i] : memref<?xf32>
            %b = arith.divf %a, %by : f32
            affine.store %b, %y[%i] : memref<?xf32>
          }
          return
        }";
    jit.build().compile_text(text).unwrap()
}

#[test]
fn a_call_neither_flushes_nor_rounds_nor_traps_as_its_host_does() {
    let kernel = divide(Jit::builder());
    let x = [f32::MIN_POSITIVE, 1.0, 0.0];
    for (environment, by) in FOREIGN.into_iter().flat_map(|it| [(it, 25.0_f32), (it, 0.0)]) {
        let mut y = [0.0_f32; 3];
        under(environment, || kernel.call((&x, by, &mut y))).unwrap();
        assert_eq!(format!("{y:?}"), format!("{:?}", x.map(|x| x / by)));
        under(environment, || kernel.call((&x[..1], by, &mut y))).unwrap_err();
    }
}

#[test]
fn a_host_may_ask_for_subnormals_to_be_flushed() {
    let kernel = divide(Jit::builder().flush_to_zero(true));
    for environment in [control::DEFAULT, control::FLUSHING] {
        let (mut halved, mut doubled) = ([1.0_f32], [1.0_f32]);
        under(environment, || kernel.call((&[f32::MIN_POSITIVE], 2.0_f32, &mut halved))).unwrap();
        under(environment, || kernel.call((&[f32::from_bits(1 << 22)], 0.5_f32, &mut doubled))).unwrap();
        assert_eq!([halved[0].to_bits(), doubled[0].to_bits()], [0, 0]);
    }
}

#[test]
fn constants_do_not_depend_on_the_thread_that_compiled_them() {
    let text = "func.func @f() -> (f32, f32, f64) {
          %smallest_normal = arith.constant 0x00800000 : f32
          %divisor = arith.constant 25.0 : f32
          %folded = arith.divf %smallest_normal, %divisor : f32
          %subnormal = arith.constant 1.0e-40 : f32
          %inexact = arith.constant 0.3 : f64
          return %folded, %subnormal, %inexact : f32, f32, f64
        }";
    for environment in FOREIGN {
        let kernel = under(environment, || Jit::builder().cache(1).build().compile_text(text)).unwrap();
        assert_eq!(kernel.call(()).unwrap(), [(f32::MIN_POSITIVE / 25.0).into(), 1e-40_f32.into(), 0.3.into()]);
    }
}

#[test]
fn a_host_function_has_the_hosts_environment_and_cannot_change_the_kernels() {
    let seen = Arc::new(AtomicU32::new(0));
    let record = seen.clone();
    let start_flushing = move || {
        record.store(control::get(), Relaxed);
        control::set(control::FLUSHING);
    };
    let text = "func.func private @start_flushing()
        func.func @f(%x: memref<1xf32>) -> f32 {
          func.call @start_flushing() : () -> ()
          %a = affine.load %x[0] : memref<1xf32>
          %half = arith.constant 0.5 : f32
          %r = arith.mulf %a, %half : f32
          return %r : f32
        }";
    let kernel = Jit::builder().host_fn("start_flushing", start_flushing).build().compile_text(text).unwrap();
    for environment in [control::DEFAULT, control::ROUNDING_UP] {
        control::set(environment);
        let (results, after) = (kernel.call((&[f32::MIN_POSITIVE],)), control::get());
        control::set(control::DEFAULT);
        assert_eq!([seen.load(Relaxed), after], [environment, control::FLUSHING]);
        assert_eq!(results.unwrap()[0].bits(), u64::from(SMALLEST_NORMAL / 2));
    }
}

#[cfg(feature = "threads")]
#[test]
fn the_threads_of_a_pool_compute_as_the_caller_does_and_keep_their_own_environment() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).start_handler(|_| control::set(control::FLUSHING));
    let (flushing, plain) = (Arc::new(pool.build().unwrap()), rayon::ThreadPoolBuilder::new().num_threads(3).build());
    let jits = [
        (Jit::builder().thread_pool(flushing.clone()), SMALLEST_NORMAL / 2),
        (Jit::builder().eager_threads(3), SMALLEST_NORMAL / 2),
        (Jit::builder().thread_pool(plain.unwrap().into()).flush_to_zero(true), 0),
    ];
    let (x, mut y) = (vec![f32::MIN_POSITIVE; 1 << 19], vec![1.0_f32; 1 << 19]);
    for (jit, expected) in jits {
        let kernel = divide(jit);
        for environment in [control::FLUSHING, control::DEFAULT].repeat(4) {
            under(environment, || kernel.call((&x, 2.0_f32, &mut y))).unwrap();
            assert!(y.iter().all(|y| y.to_bits() == expected));
        }
    }
    assert_eq!(flushing.broadcast(|_| control::get()), [control::FLUSHING; 3]);
}
