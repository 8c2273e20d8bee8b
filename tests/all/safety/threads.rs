//! Loops on threads: which ones qualify, and that nothing shows the difference but the time.

use tightloop::{Arg, Jit, Kernel, OptLevel, TrapKind};

use super::{both_levels, module};

const LENGTH: usize = 300_007;
const ARRAYS: &str = "(%x: memref<?xf32, strided<[?], offset: ?>>, %y: memref<?xf32, strided<[?], offset: ?>>) -> f32";

/// A loop over `%y` that carries `%s` on as `%t`. `X` is the type of both arrays.
fn looping(step: &str, body: &str) -> tightloop::Module {
    let text = format!(
        "%n = memref.dim %y, %c0 : X
        %first = arith.constant 0.5 : f32
        %r = scf.for %i = %c0 to %n step {step} iter_args(%s = %first) -> f32 {{
          %v = memref.load %x[%i] : X
          {body}
          scf.yield %t : f32
        }}
        return %r : f32"
    );
    module(ARRAYS, &text.replace('X', "memref<?xf32, strided<[?], offset: ?>>"), "")
}

fn inputs() -> Vec<f32> {
    (0..LENGTH).map(|k| (k * 7919 % 1013) as f32 / 97.0).collect()
}

const SUM: &str = "%t = arith.addf %s, %v fastmath<reassoc> : f32";

#[test]
fn remarks_say_which_loops_are_threaded_and_why_not() {
    let remark = |step, body: &str| {
        let jit = Jit::builder().opt_level(OptLevel::Lowering).threads(2).build();
        let program = jit.compile_program(looping(step, body)).unwrap();
        let (position, message) = program.remarks().next().unwrap();
        assert_eq!(position.unwrap().line(), 4);
        message.to_owned()
    };
    let storing =
        |at: &str| format!("{SUM}\n%j = {at} : index\nmemref.store %v, %y[%i] : X\nmemref.store %v, %y[%j] : X");
    let tile = |end: &str| {
        format!(
            "{SUM}\n%e = arith.addi %i, {end} : index\nscf.for %j = %i to %e step %c1 {{ memref.store %v, %y[%j] : X }}"
        )
    };
    let conflict = "not threaded: an iteration may write what another one uses";
    let carried = "not threaded: it carries a value that is not a reduction";
    for (step, body, expected) in [
        ("%c2", storing("arith.addi %i, %c1"), "threaded"),
        ("%c1", storing("arith.addi %i, %c1"), conflict),
        ("%c2", storing("arith.addi %i, %c2"), conflict),
        ("%c1", storing("arith.muli %i, %c2"), conflict),
        ("%c1", storing("arith.remui %i, %c2"), conflict),
        ("%c2", tile("%c2"), "threaded"),
        ("%c1", tile("%c2"), conflict),
        ("%c1", "%t = arith.maximumf %v, %s : f32".into(), "threaded"),
        ("%c1", "%t = arith.addf %s, %v : f32".into(), carried),
        ("%c1", "%t = arith.subf %v, %s fastmath<reassoc> : f32".into(), carried),
        ("%c1", "%t = arith.addf %s, %s fastmath<reassoc> : f32".into(), carried),
        ("%c1", format!("{SUM}\nmemref.store %t, %y[%i] : X"), carried),
        ("%c1", format!("{SUM}\n%m = memref.alloc() : memref<f32>"), "threaded"),
        ("%c1", format!("{SUM}\nmemref.dealloc %x : X"), "not threaded: it allocates or frees"),
    ] {
        let found = remark(step, &body);
        assert!(found.starts_with(expected), "{body}\n{found}");
    }
}

fn with_threads(module: &tightloop::Module) -> impl Iterator<Item = [Kernel; 3]> {
    both_levels()
        .into_iter()
        .map(|jit| [1, 2, 5].map(|count| jit.clone().threads(count).build().compile(module.clone()).unwrap()))
}

#[test]
fn every_count_of_threads_gives_the_same_bits() {
    let module = looping("%c1", &format!("{SUM}\n%root = math.sqrt %v : f32\nmemref.store %root, %y[%i] : X"));
    let x = inputs();
    for (kernels, length) in
        with_threads(&module).flat_map(|all| [0, 1, 3000, LENGTH].map(|length| (all.clone(), length)))
    {
        let sums = kernels.map(|kernel| {
            let mut y = vec![0.0_f32; length];
            let sum = kernel.call((&x, &mut y)).unwrap()[0];
            assert!(y.iter().zip(&x).all(|(y, x)| *y == x.sqrt()));
            sum
        });
        let exact = 0.5 + x[..length].iter().map(|&it| f64::from(it)).sum::<f64>();
        assert_eq!(sums, [sums[0]; 3]);
        assert!((f64::from(sums[0].get::<f32>().unwrap()) / exact - 1.0).abs() < 1e-5, "{sums:?} for {exact}");
    }
}

#[test]
fn an_output_whose_elements_coincide_is_written_in_order() {
    let counting = "%t = arith.maximumf %v, %s : f32
        %old = memref.load %y[%i] : X
        %new = arith.addf %old, %first : f32
        memref.store %new, %y[%i] : X";
    for kernel in with_threads(&looping("%c1", counting)).flatten() {
        let mut y = [0.0_f32];
        kernel.call((&inputs(), Arg::from(&mut y).strided(&[LENGTH], &[0], 0).unwrap())).unwrap();
        assert_eq!(y, [LENGTH as f32 / 2.0]);
    }
}

#[test]
fn views_that_overlap_are_run_in_order() {
    let body = "%n = memref.dim %x, %c0 : memref<?xindex>
        %m = arith.subi %n, %c1 : index
        %later = memref.subview %x[1] [%m] [1] : memref<?xindex> to memref<?xindex, strided<[1], offset: 1>>
        scf.for %i = %c0 to %m step %c1 {
          %v = memref.load %x[%i] : memref<?xindex>
          %w = arith.addi %v, %c1 : index
          memref.store %w, %later[%i] : memref<?xindex, strided<[1], offset: 1>>
        }
        return";
    for kernel in with_threads(&module("(%x: memref<?xindex>)", body, "")).flatten() {
        let mut x = vec![0_usize; LENGTH];
        kernel.call((&mut x,)).unwrap();
        assert!(x.into_iter().eq(0..LENGTH));
    }
}

#[test]
fn the_earliest_fault_of_any_thread_is_the_calls() {
    let gather = "%k = arith.fptosi %v : f32 to i32
        %j = arith.index_cast %k : i32 to index
        %w = memref.load %x[%j] : X
        %t = arith.addf %s, %w fastmath<reassoc> : f32";
    let mut x = inputs();
    (x[LENGTH / 2], x[LENGTH - 100]) = (-5.0, -6.0);
    for kernel in with_threads(&looping("%c1", gather)).flatten() {
        let trap = kernel.call((&x, &x)).unwrap_err();
        assert_eq!((trap.kind(), trap.position().unwrap().line()), (TrapKind::OutOfBounds, 8));
        assert!(trap.message().starts_with("index -5 "), "{trap}");
        assert!(kernel.call((&x, &x[..LENGTH / 2])).is_ok());
    }
}

#[test]
fn a_call_from_inside_the_hosts_own_pool_ends() {
    let pool = std::sync::Arc::new(rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    let module = looping("%c1", &format!("{SUM}\n%root = math.cbrt %v : f32\nmemref.store %root, %y[%i] : X"));
    let [pooled, alone] = [Jit::builder().thread_pool(pool.clone()), Jit::builder().threads(1)]
        .map(|jit| jit.build().compile(module.clone()).unwrap());
    let run = |kernel: &Kernel| {
        let mut y = vec![0.0_f32; 20_000];
        (kernel.call((&inputs(), &mut y)).unwrap(), y)
    };
    // Every thread of the pool is busy calling, so none is free to help.
    assert!(pool.broadcast(|_| run(&pooled)).iter().all(|outcome| *outcome == run(&alone)));
}

#[test]
fn a_threaded_loop_may_use_a_mask_from_outside_and_tiles_of_its_output() {
    const TILE: &str = "memref<4xi32, strided<[1], offset: ?>>";
    let body = format!(
        "%n = memref.dim %y, %c0 : memref<?xi32>
        %c4 = arith.constant 4 : index
        %mask = vector.create_mask %count : vector<4xi1>
        %ones = arith.constant dense<1> : vector<4xi32>
        scf.for %i = %c0 to %n step %c4 {{
          %tile = memref.subview %y[%i] [4] [1] : memref<?xi32> to {TILE}
          vector.maskedstore %tile[%c1], %mask, %ones : {TILE}, vector<4xi1>, vector<4xi32>
        }}
        return"
    );
    let module = module("(%count: index, %y: memref<?xi32>)", &body, "");
    for jit in both_levels() {
        let program = jit.threads(3).build().compile_program(module.clone()).unwrap();
        assert!(program.remarks().next().unwrap().1.starts_with("threaded"));
        let (kernel, mut y) = (program.kernel("f").unwrap(), vec![0; 400_000]);
        kernel.call((2_i64, &mut y)).unwrap();
        assert!(y.chunks(4).all(|tile| tile == [0, 1, 1, 0]));
        assert_eq!(kernel.call((4_i64, &mut y)).unwrap_err().kind(), TrapKind::OutOfBounds);
    }
}

/// Reverses each row of `%x` in place, by way of `%row`, which `allocate` defines and which holds at least a row.
fn reversing_rows(allocate: &str, free: &str) -> tightloop::Module {
    let ty = allocate.rsplit(": ").next().unwrap();
    let body = format!(
        "%rows = memref.dim %x, %c0 : memref<?x?xindex>
        %n = memref.dim %x, %c1 : memref<?x?xindex>
        %last = arith.subi %n, %c1 : index
        scf.for %i = %c0 to %rows step %c1 {{
          %odd = arith.remui %i, %c2 : index
          %varying = arith.addi %n, %odd : index
          %row = {allocate}
          scf.for %j = %c0 to %n step %c1 {{
            %v = memref.load %x[%i, %j] : memref<?x?xindex>
            %k = arith.subi %last, %j : index
            memref.store %v, %row[%k] : {ty}
          }}
          scf.for %j = %c0 to %n step %c1 {{
            %v = memref.load %row[%j] : {ty}
            memref.store %v, %x[%i, %j] : memref<?x?xindex>
          }}
          {free}
        }}
        return"
    );
    module("(%x: memref<?x?xindex>)", &body, "")
}

fn assert_reverses_rows(kernel: &Kernel, [rows, columns]: [usize; 2]) {
    let mut x = Vec::from_iter(0..rows * columns);
    kernel.call((Arg::from(&mut x).shaped(&[rows, columns]).unwrap(),)).unwrap();
    assert!(x.into_iter().eq((0..rows).flat_map(|row| (row * columns..(row + 1) * columns).rev())));
}

#[test]
fn each_thread_has_scratch_of_its_own() {
    for (allocate, free) in [
        ("memref.alloca(%n) {tightloop.scratch} : memref<?xindex>", ""),
        ("memref.alloca(%varying) {tightloop.scratch} : memref<?xindex>", ""),
        ("memref.alloca() {tightloop.scratch} : memref<300xindex>", ""),
        ("memref.alloca() {tightloop.scratch} : memref<3000xindex>", ""),
        ("memref.alloca(%n) : memref<?xindex>", ""),
        ("memref.alloc(%n) : memref<?xindex>", ""),
        ("memref.alloc(%varying) : memref<?xindex>", "memref.dealloc %row : memref<?xindex>"),
    ] {
        for jit in both_levels() {
            // The rows come to far more than the limit.
            let jit = jit.eager_threads(3).memory_limit(200_000).build();
            let program = jit.compile_program(reversing_rows(allocate, free)).unwrap();
            assert!(program.remarks().any(|(_, remark)| remark.starts_with("threaded")), "{allocate}");
            for shape in [[1000, 300], [0, 5], [700, 0], [500, 7]] {
                assert_reverses_rows(&program.kernel("f").unwrap(), shape);
            }
        }
    }
}

#[test]
fn threads_whose_scratch_would_pass_the_limit_stay_out() {
    let module = reversing_rows("memref.alloca(%n) {tightloop.scratch} : memref<?xindex>", "");
    let kernel = Jit::builder().eager_threads(8).memory_limit(100_000).build().compile(module).unwrap();
    [10_000, 3000, 1000].into_iter().for_each(|columns| assert_reverses_rows(&kernel, [64, columns]));
    // A long loop is shared from its first chunk the next time.
    let module = reversing_rows("memref.alloca() {tightloop.scratch} : memref<10000xindex>", "");
    for limit in [100_000, 400_000] {
        let kernel = Jit::builder().eager_threads(8).memory_limit(limit).build().compile(module.clone()).unwrap();
        (0..3).for_each(|_| assert_reverses_rows(&kernel, [64, 10_000]));
    }
}
