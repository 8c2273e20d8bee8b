//! The memory that a program allocates: fresh, bounded, reused, and safe to misuse.

use std::sync::{Arc, OnceLock};

use tightloop::{DiagnosticKind, Jit, Kernel, OptLevel, Scalar, TrapKind};

use super::{both_levels, kernel, module};

fn unoptimized() -> tightloop::JitBuilder {
    Jit::builder().opt_level(OptLevel::Lowering)
}

#[test]
fn memory_is_zero_each_time_and_a_loop_that_frees_does_not_grow() {
    for (allocate, free) in [
        ("memref.alloc(%size) : memref<?xindex>", "memref.dealloc %m : memref<?xindex>"),
        ("memref.alloca(%size) : memref<?xindex>", ""),
        ("memref.alloca() : memref<3xindex>", ""),
        ("memref.alloca() {alignment = 64} : memref<100xindex>", ""),
    ] {
        let ty = allocate.split(": ").last().unwrap();
        let body = format!(
            "%r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %c0) -> index {{
              %size = arith.addi %i, %c2 : index
              %m = {allocate}
              %old = memref.load %m[%c1] : {ty}
              memref.store %size, %m[%c1] : {ty}
              {free}
              %t = arith.addi %s, %old : index
              scf.yield %t : index
            }}
            return %r : index"
        );
        // The allocations come to 100 MB in all, and the largest to 40 kB.
        let kernel = kernel(unoptimized().memory_limit(1 << 20), "(%n: index) -> index", &body);
        assert_eq!(kernel.call((5000_i64,)).unwrap(), [Scalar::from(0_i64)], "{allocate}");
    }
}

#[test]
fn the_limit_counts_all_that_a_call_holds() {
    let body = "scf.for %i = %c0 to %n step %c1 {\n%m = memref.alloc() : memref<1000xi8>\n}\nreturn";
    let kernel = kernel(unoptimized().memory_limit(100_000), "(%n: index)", body);
    assert_eq!(kernel.call((101_i64,)).unwrap_err().kind(), TrapKind::OutOfMemory);
    assert_eq!(kernel.call((70_i64,)), Ok(vec![]));

    let global = module(
        "()",
        "%g = memref.get_global @g : memref<2000xi8>\nreturn",
        "memref.global @g : memref<2000xi8> = uninitialized",
    );
    assert_eq!(unoptimized().memory_limit(1000).build().compile(global).unwrap_err().kind(), DiagnosticKind::Limit);
}

#[test]
fn use_after_free_stays_in_the_calls_own_memory() {
    // A block this large would go straight back to the system, and its next use would be a signal.
    let body = "%m = memref.alloc(%n) : memref<?xindex>
        memref.dealloc %m : memref<?xindex>
        %last = arith.subi %n, %c1 : index
        memref.store %n, %m[%last] : memref<?xindex>
        %r = memref.load %m[%last] : memref<?xindex>
        return %r : index";
    let size = 1_i64 << 23;
    assert_eq!(kernel(unoptimized(), "(%n: index) -> index", body).call((size,)).unwrap(), [Scalar::from(size)]);
}

#[test]
fn freeing_twice_or_what_is_not_the_programs_faults() {
    for (first, freed) in [("%m = memref.alloc(%c2) : memref<?xi8> memref.dealloc %m : memref<?xi8>", "%m"), ("", "%x")]
    {
        let body = format!("{first}\nmemref.dealloc {freed} : memref<?xi8>\nreturn");
        let trap = kernel(unoptimized(), "(%x: memref<?xi8>)", &body).call((&mut [0_u8; 2],)).unwrap_err();
        assert_eq!((trap.kind(), trap.position().unwrap().line()), (TrapKind::InvalidMemory, 3));
    }
}

#[test]
fn an_alloca_that_outlives_its_function_is_not_on_the_stack() {
    let leak = "func.func private @leak() -> memref<64xindex> {
          %m = memref.alloca() : memref<64xindex>
          return %m : memref<64xindex>
        }
        func.func private @clobber(%m: memref<64xindex>) {
          affine.for %i = 0 to 64 { affine.store %i, %m[%i] : memref<64xindex> }
          return
        }";
    let body = "scf.for %i = %c0 to %n step %c1 {
          %m = func.call @leak() : () -> memref<64xindex>
          func.call @clobber(%m) : (memref<64xindex>) -> ()
        }
        return %n : index";
    let kernel = unoptimized().memory_limit(4096).build().compile(module("(%n: index) -> index", body, leak)).unwrap();
    assert_eq!(kernel.call((1000_i64,)).unwrap(), [Scalar::from(1000_i64)]);
}

const COUNTER: &str = "memref.global \"private\" @count : memref<index> = dense<0>\nfunc.func private @between()";
const COUNT: &str = "%g = memref.get_global @count : memref<index>
    %old = memref.load %g[] : memref<index>
    func.call @between() : () -> ()
    %new = arith.addi %old, %c1 : index
    memref.store %new, %g[] : memref<index>
    return %new : index";

#[test]
fn calls_that_write_a_global_take_turns() {
    for jit in both_levels() {
        let jit = jit.host_fn("between", std::thread::yield_now).build();
        let kernel = jit.compile(module("() -> index", COUNT, COUNTER)).unwrap();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..50).for_each(|_| drop(kernel.call(()).unwrap())));
            }
        });
        assert_eq!(kernel.call(()).unwrap(), [Scalar::from(201_i64)]);
    }
}

#[test]
fn calling_back_into_such_a_program_is_an_error_and_no_deadlock() {
    let slot = Arc::new(OnceLock::<Kernel>::new());
    let weak = Arc::downgrade(&slot);
    let jit = Jit::builder().host_fn("between", move || weak.upgrade().unwrap().get().unwrap().call(()).map(drop));
    let kernel = slot.get_or_init(|| jit.build().compile(module("() -> index", COUNT, COUNTER)).unwrap());
    assert!(kernel.call(()).unwrap_err().message().contains("is running on this thread"));
}

#[test]
fn a_dangling_memref_puts_no_invalid_bool_into_the_hosts_slice() {
    let body = "%flags = memref.alloc() : memref<1xi1>
        memref.dealloc %flags : memref<1xi1>
        %bytes = memref.alloc() : memref<1xi8>
        %two = arith.constant 2 : i8
        memref.store %two, %bytes[%c0] : memref<1xi8>
        memref.copy %flags, %out : memref<1xi1> to memref<1xi1>
        return";
    let mut out = [true];
    kernel(unoptimized(), "(%out: memref<1xi1>)", body).call((&mut out,)).unwrap();
    assert_eq!(u8::from(out[0]), 0);
}

#[test]
fn a_call_sees_the_data_of_an_earlier_one_only_in_scratch_of_the_same_program() {
    let swapping = |attribute: &str| {
        let body = format!(
            "%m = memref.alloc() {attribute} : memref<5000xindex>
            %old = memref.load %m[%c1] : memref<5000xindex>
            memref.store %new, %m[%c1] : memref<5000xindex>
            return %old : index"
        );
        module("(%new: index) -> index", &body, "")
    };
    let jit = unoptimized().cache(4).build();
    for (attribute, second) in [("", 0), ("{tightloop.scratch}", 7), ("{tightloop.scratch}", 7)] {
        let swap = jit.compile(swapping(attribute)).unwrap().typed::<(i64,), i64>().unwrap();
        assert_eq!([swap.call((7,)), swap.call((8,))], [Ok(0), Ok(second)]);
    }
}
