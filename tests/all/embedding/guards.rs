//! What only a process of its own can show: the perf map, a forked child, and limits on the process.

use std::process::{self, Command};
use std::sync::{Arc, Barrier};
use std::{env, fs, thread};

use tightloop::{DiagnosticKind, Jit, Scalar, TrapKind};

/// Whether this is a process that runs the current test alone. If not, it starts one after the shell commands in
/// `setup`, and checks that the test passes there.
fn is_alone_after(setup: &str) -> bool {
    const MARK: &str = "TIGHTLOOP_TEST_IS_ALONE";
    if env::var_os(MARK).is_some() {
        return true;
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"{setup} && exec "$0" --exact "$1""#)]).arg(env::current_exe().unwrap());
    let output = shell.arg(thread::current().name().unwrap()).env(MARK, "").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{}\n{report}", output.status);
    false
}

#[test]
fn the_perf_map_is_written_only_on_request_and_has_the_functions_names() {
    // `perf record` sets this for the program that it starts.
    if !is_alone_after("export PERF_BUILDID_DIR=.debug") {
        return;
    }
    let path = format!("/tmp/perf-{}.map", process::id());
    let compile = |on| Jit::builder().perf_map(on).build().compile_text("func.func @my_kernel() { return }");
    _ = fs::remove_file(&path);
    compile(false).unwrap();
    assert!(!fs::exists(&path).unwrap());

    compile(true).unwrap();
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(&path).unwrap();
    assert_eq!(Vec::from_iter(map.lines().map(|line| line.split(' ').nth(2))), [Some("my_kernel")]);

    fs::create_dir(&path).unwrap();
    let outcomes = [false, true].map(|on| compile(on).map(drop).map_err(|problem| problem.kind()));
    fs::remove_dir(&path).unwrap();
    assert_eq!(outcomes, [Ok(()), Err(DiagnosticKind::Limit)]);
}

#[test]
fn the_default_memory_limit_is_half_of_what_the_process_may_use() {
    if !is_alone_after("ulimit -v 1000000") {
        return;
    }
    let text =
        "func.func @f(%n: index) -> memref<?xi8> { %m = memref.alloc(%n) : memref<?xi8> return %m : memref<?xi8> }";
    let trap = Jit::new().compile_text(text).unwrap().run((600_000_000_usize,)).unwrap_err();
    assert!(trap.kind() == TrapKind::OutOfMemory && trap.message().ends_with("limit of 512000000 bytes"), "{trap}");
}

#[cfg(feature = "cli")]
#[test]
fn endless_recursion_faults_on_a_main_stack_of_any_limit() {
    let text =
        "func.func @main() -> i64 { %n = func.call @main() : () -> i64 %m = arith.addi %n, %n : i64 return %m : i64 }";
    // Where the hard limit is lower, the first command fails and the usual one stays.
    let all = ["ulimit -s unlimited; ulimit -v 500000", "ulimit -s 900000; ulimit -v 500000", "ulimit -s 300"];
    // The first frame is at a random place, which with no environment is often in the stack's last page.
    for limits in all.repeat(5) {
        let script = format!(r#"{limits}; echo "$1" | "$0" run -"#);
        let output = Command::new("/bin/sh")
            .env_clear()
            .args(["-c", &script, env!("CARGO_BIN_EXE_tightloop"), text])
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(3), "{limits}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

/// Runs `check` in a forked child, which has a minute for it.
fn holds_in_a_child(check: impl FnOnce() -> bool) -> bool {
    // SAFETY: the child runs nothing but `check`, and leaves without running the parent's destructors.
    unsafe {
        let (child, mut status) = (libc::fork(), 0);
        if child == 0 {
            libc::alarm(60);
            let holds = std::panic::catch_unwind(std::panic::AssertUnwindSafe(check)).unwrap_or(false);
            libc::_exit((!holds).into());
        }
        libc::waitpid(child, &mut status, 0) == child && status == 0
    }
}

#[test]
fn a_forked_child_does_not_wait_for_a_turn_that_another_thread_had() {
    if !is_alone_after("true") {
        return;
    }
    let text = r#"memref.global "private" @last : memref<i1> = dense<false>
        func.func private @pause(i1)
        func.func @f(%pauses: i1) -> i1 {
          %last = memref.get_global @last : memref<i1>
          %old = memref.load %last[] : memref<i1>
          memref.store %pauses, %last[] : memref<i1>
          func.call @pause(%pauses) : (i1) -> ()
          return %old : i1
        }"#;
    let barrier = Arc::new(Barrier::new(2));
    let inside = barrier.clone();
    let pause = move |pauses: bool| (0..2 * u8::from(pauses)).for_each(|_| _ = inside.wait());
    let jit = Jit::builder().host_fn("pause", pause).cache(4).build();
    let kernel = jit.compile_text(text).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| kernel.call((true,)).unwrap());
        barrier.wait();
        let holds = holds_in_a_child(|| {
            kernel.call((false,)) == Ok(vec![Scalar::from(true)]) && jit.compile_text(text).is_ok()
        });
        barrier.wait();
        assert!(holds);
    });
}

#[cfg(feature = "threads")]
#[test]
fn a_forked_child_gets_threads_and_a_timer_of_its_own() {
    use std::time::{Duration, Instant};

    if !is_alone_after("true") {
        return;
    }
    let text = "func.func @fill(%y: memref<1000000xf64>) {
          affine.for %i = 0 to 1000000 {
            %n = arith.index_cast %i : index to i64
            %x = arith.sitofp %n : i64 to f64
            %root = math.sqrt %x : f64
            affine.store %root, %y[%i] : memref<1000000xf64>
          }
          return
        }
        func.func @spin() { cf.br ^again ^again: cf.br ^again }";
    let hosts_pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    for jit in [Jit::builder().threads(3), Jit::builder().thread_pool(hosts_pool)] {
        let jit = jit.cancellable(true).build();
        let program = jit.compile_program(jit.parse(text).unwrap()).unwrap();
        let fills = || {
            let mut y = vec![0.0_f64; 1_000_000];
            program.kernel("fill").unwrap().call((&mut y,)).is_ok() && y[998_001] == 999.0
        };
        let stops = || {
            let soon = tightloop::Cancellation::at(Instant::now() + Duration::from_millis(20));
            program.kernel("spin").unwrap().with_cancellation(soon).unwrap().call(()).is_err()
        };
        assert!(fills() && stops());
        assert!(holds_in_a_child(|| fills() && fs::read_dir("/proc/self/task").unwrap().count() == 3 && stops()));
    }
}
