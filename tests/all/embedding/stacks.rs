//! Compiles and calls on stacks that are small, or that the system knows nothing of.

use std::sync::{Arc, OnceLock};
use std::thread;

use tightloop::{Jit, Kernel, Scalar, TrapKind};

const ENDLESS: &str = "func.func @f(%n: i64) -> i64 {
      %inner = func.call @f(%n) : (i64) -> i64
      %sum = arith.addi %inner, %n : i64
      return %sum : i64
    }";

/// Compiles and calls the deepest nests of loops and of affine expressions that a text may have.
fn compile_the_deepest_program() {
    let loops: String = (0..60).map(|depth| format!("scf.for %i{depth} = %c0 to %n step %c1 {{\n")).collect();
    let sum = format!("{}d0{}", "(".repeat(100), " + 1) mod 1000".repeat(100));
    let text = format!(
        "func.func @deep(%m: memref<?xindex>, %n: index) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           {loops}
           %value = affine.apply affine_map<(d0) -> ({sum})>(%i0)
           memref.store %value, %m[%i59] : memref<?xindex>
           {} return
         }}",
        "}\n".repeat(60)
    );
    let mut m = [0_usize];
    Jit::builder().cache(1).build().compile_text(&text).unwrap().call((&mut m, 1_usize)).unwrap();
    assert_eq!(m, [100]);
}

/// A kernel that calls a host function, which calls the kernel.
fn reentrant() -> Arc<OnceLock<Kernel>> {
    let slot = Arc::new(OnceLock::<Kernel>::new());
    let weak = Arc::downgrade(&slot);
    let again = move || weak.upgrade().unwrap().get().unwrap().call(()).map(drop).map_err(|_| "the inner call failed");
    let text = "func.func private @again() func.func @f() { func.call @again() : () -> () return }";
    slot.set(Jit::builder().host_fn("again", again).build().compile_text(text).unwrap()).unwrap();
    slot
}

fn recurse_without_end() {
    assert_eq!(Jit::new().compile_text(ENDLESS).unwrap().call((1_i64,)).unwrap_err().kind(), TrapKind::StackOverflow);
    let kind = reentrant().get().unwrap().call(()).unwrap_err().kind();
    assert!(matches!(kind, TrapKind::Host | TrapKind::StackOverflow));
}

#[test]
fn a_thread_with_any_stack_can_compile_and_is_never_overrun() {
    for kilobytes in [64, 128, 1100, 4200] {
        let work = || {
            compile_the_deepest_program();
            recurse_without_end();
        };
        thread::Builder::new().stack_size(kilobytes << 10).spawn(work).unwrap().join().unwrap();
    }
}

#[cfg(not(all(windows, target_arch = "aarch64")))]
mod coroutines {
    use corosensei::stack::DefaultStack;
    use corosensei::{Coroutine, CoroutineResult, Yielder};

    use super::*;

    #[test]
    fn a_coroutine_can_compile_and_is_never_overrun() {
        corosensei::on_stack(DefaultStack::new(64 << 10).unwrap(), || {
            compile_the_deepest_program();
            recurse_without_end();
        });
    }

    #[test]
    fn a_host_function_may_suspend_its_coroutine_while_others_call() {
        let text = "func.func private @suspend(i64)
            func.func @f(%yielder: i64, %n: i64) -> i64 {
              func.call @suspend(%yielder) : (i64) -> ()
              return %n : i64
            }";
        // SAFETY: each call passes the address of its own coroutine's yielder.
        let suspend = |at: usize| unsafe { &*std::ptr::with_exposed_provenance::<Yielder<(), ()>>(at) }.suspend(());
        let kernel = Jit::builder().host_fn("suspend", suspend).build().compile_text(text).unwrap();
        let start = |n: i64| {
            let kernel = kernel.clone();
            Coroutine::new(move |yielder: &Yielder<(), ()>, ()| {
                kernel.call((std::ptr::from_ref(yielder).expose_provenance(), n)).unwrap()
            })
        };
        let mut calls = [0, 1, 2].map(start);
        calls.iter_mut().for_each(|call| assert_eq!(call.resume(()), CoroutineResult::Yield(())));
        for n in [1, 0, 2] {
            assert_eq!(calls[n].resume(()), CoroutineResult::Return(vec![Scalar::from(n)]));
        }
    }
}
