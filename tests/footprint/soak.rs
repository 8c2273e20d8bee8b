//! Compiling, calling and dropping leave nothing behind.
//!
//! `TIGHTLOOP_SOAK=100000 cargo test --release --test footprint soak` runs it at full length.

use std::{env, fs, thread};

use tightloop::{DiagnosticKind, Jit, Kernel, Scalar, TrapKind};

use crate::counting::{alone, live_bytes};

const THREADS: usize = 4;

/// Uses all that has to be freed: code, a global, a pinned operation, and memory that it never frees itself.
fn text(number: usize) -> String {
    format!(
        "memref.global \"private\" @table : memref<512xf32> = dense<1.0>
        func.func @f(%i: index) -> f32 {{
          %table = memref.get_global @table : memref<512xf32>
          %copy = memref.alloc() : memref<512xf32>
          memref.copy %table, %copy : memref<512xf32> to memref<512xf32>
          %one = memref.load %copy[%i] : memref<512xf32>
          %root = math.cbrt %one : f32
          %number = arith.constant {number}.0 : f32
          %r = arith.mulf %root, %number : f32
          return %r : f32
        }}"
    )
}

fn use_kernel(kernel: &Kernel, number: usize) {
    assert_eq!(kernel.call((512_usize,)).unwrap_err().kind(), TrapKind::OutOfBounds);
    assert_eq!(kernel.call((3_usize,)).unwrap(), [Scalar::from(number as f32)]);
}

/// The resident kilobytes of the process, and its executable bytes.
fn footprint() -> (usize, usize) {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    let length = |line: &str| {
        let (range, rest) = line.split_once(' ')?;
        let [start, end] = <[_; 2]>::from(range.split_once('-')?).map(|it| usize::from_str_radix(it, 16).unwrap());
        (rest.as_bytes()[2] == b'x').then_some(end - start)
    };
    let executable = fs::read_to_string("/proc/self/maps").unwrap().lines().filter_map(length).sum();
    (resident.trim().trim_end_matches(" kB").parse().unwrap(), executable)
}

fn mappings() -> usize {
    fs::read_to_string("/proc/self/maps").unwrap().lines().count()
}

#[test]
fn memory_and_mappings_stay_flat() {
    let _alone = alone();
    let cycles: usize = env::var("TIGHTLOOP_SOAK").map_or(2000, |cycles| cycles.parse().unwrap());
    let jit = Jit::new();
    let churn = |cycles: usize| {
        let work =
            || (0..cycles / THREADS).for_each(|number| use_kernel(&jit.compile_text(&text(number)).unwrap(), number));
        // Unlike the end of a scope, a join also waits for the thread's own storage to be freed.
        thread::scope(|scope| [(); THREADS].map(|()| scope.spawn(work)).map(|worker| worker.join().unwrap()));
        (live_bytes(), footprint(), mappings())
    };
    let (heap, (resident, executable), mapped) = churn(400);
    let (later_heap, (later_resident, later_executable), later_mapped) = churn(cycles);
    println!("{cycles} cycles: {resident} to {later_resident} kB, {mapped} to {later_mapped} mappings");
    assert_eq!(later_executable, executable);
    // Less than a byte a cycle, which leaves room for the test harness's own thread.
    assert!(later_heap < heap + cycles, "{heap} to {later_heap} bytes");
    assert!(later_mapped < mapped + 32);
    // An emulator's resident memory is its own, and holds its translation of every kernel that has run.
    if !cfg!(target_arch = "aarch64") || env::var_os("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER").is_none() {
        // A leak of one kernel's smallest part would be twice this in the shortest run.
        assert!(later_resident < resident + 2000);
    }

    let mut alive = Vec::new();
    for number in 0..cycles / 2 {
        match jit.compile_text(&text(number)) {
            Ok(kernel) => alive.push(kernel),
            Err(problem) => assert_eq!(problem.kind(), DiagnosticKind::Limit, "{problem}"),
        }
    }
    println!("{} kernels alive in {} mappings", alive.len(), mappings());
    assert!(footprint().1 > executable);
    alive.iter().enumerate().for_each(|(number, kernel)| use_kernel(kernel, number));
    drop(alive);
    assert_eq!(footprint().1, executable);
}
