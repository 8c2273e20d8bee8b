//! Every loop that may run long can be stopped, and one call can be stopped alone.

use std::sync::{Arc, Barrier};
use std::thread;
use std::time::{Duration, Instant};

use tightloop::{Cancellation, Jit, JitBuilder, Kernel, OptLevel, TrapKind};

const SPIN: &str = "func.func @f() { cf.br ^again ^again: cf.br ^again }";

fn soon() -> Cancellation {
    Cancellation::at(Instant::now() + Duration::from_millis(20))
}

/// A kernel of a memref, a mask of all ones and a huge number.
fn kernel(jit: JitBuilder, body: &str) -> Kernel {
    let text = format!(
        "func.func @f(%m: memref<?xf32>, %ones: index, %huge: index) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %c4 = arith.constant 4 : index
           {body}
           return
         }}"
    );
    jit.build().compile_text(&text).unwrap()
}

fn double_at(index: &str) -> String {
    format!(
        "%v = vector.load %m[{index}] : memref<?xf32>, vector<4xf32>
        %twice = arith.addf %v, %v : vector<4xf32>
        vector.store %twice, %m[{index}] : memref<?xf32>, vector<4xf32>"
    )
}

#[test]
fn whatever_may_run_long_polls() {
    let at = double_at("%at");
    let bodies = [
        // The index stands still, as another term cancels the counter or as it wraps.
        format!("scf.for %i = %c0 to %huge step %c1 {{ %same = arith.andi %i, %ones : index %at = arith.subi %i, %same : index {at} }}"),
        format!(
            "%step = arith.constant 0x200000 : index %factor = arith.constant 0x80000000000 : index
            scf.for %i = %c0 to %huge step %step {{ %at = arith.muli %i, %factor : index {at} }}"
        ),
        // Each of two loops streams, but together they take the square of the time.
        format!(
            "%n = memref.dim %m, %c0 : memref<?xf32>
            scf.for %at = %c0 to %n step %c4 {{ scf.for %j = %c0 to %n step %c4 {{ {} }} {at} }}",
            double_at("%j")
        ),
        "%long = arith.constant 0x10000000000000 : index
        %view = memref.reinterpret_cast %m to offset: [0], sizes: [%long], strides: [0] : memref<?xf32> to memref<?xf32, strided<[0]>>
        %next = memref.reinterpret_cast %m to offset: [1], sizes: [%long], strides: [0] : memref<?xf32> to memref<?xf32, strided<[0], offset: 1>>
        memref.copy %view, %next : memref<?xf32, strided<[0]>> to memref<?xf32, strided<[0], offset: 1>>"
            .into(),
    ];
    let mut m = vec![0.0_f32; 1 << 22];
    for (body, level) in bodies.iter().flat_map(|body| [(body, OptLevel::Lowering), (body, OptLevel::Full)]) {
        let jit = || Jit::builder().opt_level(level);
        let of_the_call = kernel(jit().cancellable(true), body).with_cancellation(soon()).unwrap();
        let trap = of_the_call.call((&mut m, usize::MAX, 1_usize << 62)).unwrap_err();
        assert_eq!(trap.kind(), TrapKind::Cancelled, "{body}");
        let trap = kernel(jit().cancellation(soon()), body).call((&mut m, usize::MAX, 1_usize << 62)).unwrap_err();
        assert_eq!(trap.kind(), TrapKind::Cancelled, "{body}");
    }
}

#[test]
fn one_call_stops_and_the_others_of_its_kernel_go_on() {
    let barrier = Arc::new(Barrier::new(3));
    let (inside, of_all) = (barrier.clone(), Cancellation::new());
    let jit = Jit::builder().cancellation(of_all.clone()).host_fn("started", move || _ = inside.wait()).build();
    let text = "func.func private @started()
        func.func @f() { func.call @started() : () -> () cf.br ^again ^again: cf.br ^again }";
    let (spin, switches) = (jit.compile_text(text).unwrap(), [Cancellation::new(), Cancellation::new()]);
    let [first, second] = switches.clone().map(|switch| {
        let typed = spin.with_cancellation(switch).unwrap().typed::<(), ()>().unwrap();
        thread::spawn(move || typed.call(()).unwrap_err().kind())
    });
    barrier.wait();
    switches[0].cancel();
    assert_eq!(first.join().unwrap(), TrapKind::Cancelled);
    assert!(!second.is_finished() && !of_all.is_cancelled());
    of_all.cancel();
    assert_eq!(second.join().unwrap(), TrapKind::Cancelled);
}

#[test]
fn a_call_ends_at_its_own_deadline_and_no_sooner() {
    let spin = Jit::builder().cancellable(true).build().compile_text(SPIN).unwrap();
    let later = Cancellation::at(Instant::now() + Duration::from_secs(3600));
    thread::scope(|scope| {
        let patient = scope.spawn(|| spin.with_cancellation(later.clone()).unwrap().run(()));
        for milliseconds in [30, 0, 10] {
            let deadline = Instant::now() + Duration::from_millis(milliseconds);
            let trap = spin.with_cancellation(Cancellation::at(deadline)).unwrap().call(()).unwrap_err();
            assert!(trap.kind() == TrapKind::Cancelled && Instant::now() >= deadline);
        }
        assert!(!patient.is_finished());
        later.cancel();
    });
    let past = Cancellation::at(Instant::now());
    past.reset();
    assert!(past.is_cancelled());
}

#[test]
fn a_kernel_that_never_polls_refuses_a_cancellation() {
    let refusal = Jit::new().compile_text(SPIN).unwrap().with_cancellation(soon()).unwrap_err();
    assert!(refusal.kind() == TrapKind::Unsupported && refusal.message().contains("cancellable(true)"));
}

#[test]
fn a_call_that_waits_for_its_turn_can_be_stopped() {
    let text = r#"memref.global "private" @g : memref<i8> = dense<0>
        func.func private @pause()
        func.func @f(%v: i8) {
          %g = memref.get_global @g : memref<i8>
          memref.store %v, %g[] : memref<i8>
          func.call @pause() : () -> ()
          return
        }"#;
    let barrier = Arc::new(Barrier::new(2));
    let inside = barrier.clone();
    let jit = Jit::builder().cancellable(true).host_fn("pause", move || (0..2).for_each(|_| _ = inside.wait()));
    let kernel = jit.build().compile_text(text).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| kernel.call((1_u8,)).unwrap());
        barrier.wait();
        let outcome = kernel.with_cancellation(soon()).unwrap().call((2_u8,));
        barrier.wait();
        assert_eq!(outcome.unwrap_err().kind(), TrapKind::Cancelled);
    });
}

#[cfg(feature = "threads")]
#[test]
fn the_threads_of_a_call_stop_with_it() {
    // The first chunk is empty, so the others are shared.
    let body = "scf.for %i = %c0 to %c4 step %c1 {
          %trips = arith.muli %i, %huge : index
          %zero = arith.constant 0.0 : f32
          %r = scf.for %j = %c0 to %trips step %c1 iter_args(%x = %zero) -> f32 {
            %y = math.cos %x : f32
            scf.yield %y : f32
          }
          memref.store %r, %m[%i] : memref<?xf32>
        }";
    let kernel = kernel(Jit::builder().eager_threads(3).cancellable(true), body).with_cancellation(soon()).unwrap();
    assert_eq!(kernel.call((&mut [0.0_f32; 4], 0_usize, 1_usize << 60)).unwrap_err().kind(), TrapKind::Cancelled);
}
