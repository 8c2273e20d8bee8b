//! What a call allocates, and what stays behind it.

use tightloop::{In, Jit, Kernel, KernelBuilder, OptLevel, Out, Type};

use crate::counting::{alone, live_bytes, requested_bytes};

/// More than the bookkeeping of a call and of the test harness, and far less than any array here.
const SLACK: usize = 32 << 10;
const MEGABYTE: usize = 1 << 20;

#[test]
fn a_typed_call_allocates_nothing() {
    let _alone = alone();
    let k = KernelBuilder::new("scale");
    let scaled = k.scalar("a", Type::F64) * k.input("x", Type::F64, k.dim("n"));
    k.output("y", scaled);
    k.returns(scaled.sum(&[0]).at(()));
    let (module, mut kernel) = (k.finish().unwrap(), None);
    assert!(requested_bytes(|| kernel = Jit::new().compile(module).ok()) > 0, "the counter works");
    let scale = kernel.unwrap().typed::<(f64, In<f64>, Out<f64>), f64>().unwrap();

    let mut y = [0.0; 3];
    let call = |a| assert_eq!(scale.call((a, &[1.0, 2.0, 4.0][..], &mut y[..])).unwrap(), 7.0 * a);
    assert_eq!(requested_bytes(|| [1.0, 2.0, 3.0].into_iter().for_each(call)), 0);
    assert_eq!(y, [3.0, 6.0, 12.0]);
}

/// Takes a number of bytes, and has a temporary and a result of that size.
fn copying() -> Kernel {
    let text = "func.func @f(%n: index) -> memref<?xi8> {
          %temporary = memref.alloc(%n) : memref<?xi8>
          %result = memref.alloc(%n) : memref<?xi8>
          memref.copy %temporary, %result : memref<?xi8> to memref<?xi8>
          return %result : memref<?xi8>
        }";
    Jit::builder().opt_level(OptLevel::Lowering).build().compile_text(text).unwrap()
}

#[test]
fn temporaries_and_dropped_results_are_kept_until_the_kernel_goes() {
    let _alone = alone();
    // The first compile of a process makes tables that stay.
    drop(copying());
    let before = live_bytes();
    let kernel = copying();
    let run = || drop(kernel.run((MEGABYTE,)).unwrap());
    assert!(requested_bytes(run) >= 2 * MEGABYTE);
    assert!(requested_bytes(run) < SLACK);
    drop(kernel);
    assert!(live_bytes() < before + SLACK);
}

#[test]
fn what_calls_no_longer_need_is_freed() {
    let (_alone, kernel) = (alone(), copying());
    let before = live_bytes();
    drop(kernel.run((MEGABYTE,)).unwrap());
    assert!(live_bytes() > before + MEGABYTE);
    (0..20).for_each(|_| drop(kernel.run((100_usize,)).unwrap()));
    assert!(live_bytes() < before + SLACK);
}

#[cfg(feature = "threads")]
#[test]
fn calls_pile_up_no_work_in_a_busy_pool() {
    use std::sync::{Arc, Barrier};

    let _alone = alone();
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    let k = KernelBuilder::new("roots");
    k.output("y", k.input("x", Type::F64, k.dim("n")).map(|x| x.cbrt()));
    let roots = Jit::builder().thread_pool(pool.clone()).build().compile(k.finish().unwrap()).unwrap();

    let barrier = Arc::new(Barrier::new(4));
    let in_pool = barrier.clone();
    pool.spawn_broadcast(move |_| (0..2).for_each(|_| _ = in_pool.wait()));
    barrier.wait();
    let (x, mut y) = (vec![8.0_f64; 20_000], vec![0.0_f64; 20_000]);
    let mut held_after = |calls| {
        (0..calls).for_each(|_| drop(roots.call((&x, &mut y)).unwrap()));
        live_bytes()
    };
    let (early, late) = (held_after(20), held_after(300));
    barrier.wait();
    assert!(late < early + SLACK / 4, "{early} to {late} bytes");
    assert_eq!(y[19_999], 2.0);
}
