//! Runs that take only inputs and give owned arrays, in the interpreter and in compiled code alike.

use tightloop::{Arg, DiagnosticKind, ElementType, Interpreter, Jit, Module, OptLevel, OwnedArray, Trap, TrapKind};

const LIMIT: usize = 1 << 20;

/// Runs `@f` in every engine, which have to agree on the results or on the kind of fault. Gives the last one's.
#[track_caller]
fn run(text: &str, inputs: &mut [Arg<'_>]) -> Result<Vec<OwnedArray>, Trap> {
    let module = Module::parse(text).unwrap();
    let expected = Interpreter::new(&module).memory_limit(LIMIT).run("f", inputs);
    let [_, optimized] = [OptLevel::Lowering, OptLevel::Full].map(|level| {
        let program = Jit::builder().opt_level(level).memory_limit(LIMIT).build().compile_program(module.clone());
        let found = program.unwrap().kernel("f").unwrap().run_dyn(inputs);
        assert_eq!(found.as_ref().map_err(Trap::kind), expected.as_ref().map_err(Trap::kind), "{found:?}");
        found
    });
    optimized
}

/// The message, which the interpreter and compiled code have in common.
#[track_caller]
fn fault(text: &str, inputs: &mut [Arg<'_>]) -> String {
    let found = run(text, inputs).unwrap_err();
    let expected = Interpreter::new(&Module::parse(text).unwrap()).run("f", inputs).unwrap_err();
    assert_eq!((found.message(), found.position()), (expected.message(), expected.position()));
    found.message().into()
}

/// An output that comes before the input which sizes it, one of a static size, and a scalar.
const SUMS: &str = r#"
    func.func @f(%sum: memref<?xi8> {tightloop.name = "sum", tightloop.dims = ["n"], tightloop.output, tightloop.unsigned},
                 %a: memref<?xi8> {tightloop.name = "a", tightloop.dims = ["n"], tightloop.unsigned},
                 %b: memref<?xi8> {tightloop.name = "b", tightloop.dims = ["n"]},
                 %flags: memref<1x2xi1> {tightloop.output}) -> (index {tightloop.name = "count"}) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = memref.dim %a, %c0 : memref<?xi8>
      scf.for %i = %c0 to %n step %c1 {
        %x = memref.load %a[%i] : memref<?xi8>
        %y = memref.load %b[%i] : memref<?xi8>
        %z = arith.addi %x, %y : i8
        memref.store %z, %sum[%i] : memref<?xi8>
      }
      %true = arith.constant true
      memref.store %true, %flags[%c0, %c1] : memref<1x2xi1>
      return %n : index
    }"#;

#[test]
fn outputs_are_sized_by_their_types_and_by_the_names_of_inputs() {
    let results = run(SUMS, &mut [(&[100_u8, 2, 3]).into(), (&[100_i8, 5, -1]).into()]).unwrap();
    assert_eq!(format!("{results:?}"), "[u8[3] [200, 7, 2], i1[1, 2] [0, 1], i64 [3]]");
    let [sum, flags, count] = <[_; 3]>::try_from(results).unwrap();
    assert_eq!((sum.element_type(), sum.is_unsigned(), sum.bytes()), (ElementType::I8, true, &[200, 7, 2][..]));
    assert_eq!((sum.as_slice::<i8>().unwrap(), count.scalar::<usize>()), (&[-56, 7, 2][..], Ok(3)));
    assert_eq!(sum.as_slice::<f32>().unwrap_err().message(), "expected a result of f32, found one of u8");
    assert_eq!(sum.scalar::<u8>().unwrap_err().message(), "expected a scalar, found the shape [3]");
    assert_eq!(flags.into_vec::<bool>().unwrap(), [false, true]);

    let doubled = run(SUMS, &mut [(&sum).into(), (&sum).into()]).unwrap();
    assert_eq!(doubled[0].bytes(), [144, 14, 4]);
    assert_eq!(run(SUMS, &mut [(&[0_u8; 0]).into(), (&[0_u8; 0]).into()]).unwrap()[0].shape(), [0]);
}

#[test]
fn a_call_still_takes_the_outputs_from_the_host() {
    let kernel = Jit::new().compile_text(SUMS).unwrap();
    let signature = kernel.signature();
    assert_eq!(signature.to_string(), "@f(sum: mut u8[n], a: u8[n], b: i8[n], mut i1[1, 2]) -> (count: i64)");
    assert_eq!(Vec::from_iter(signature.inputs().map(|it| it.name())), [Some("a"), Some("b")]);
    assert_eq!(Vec::from_iter(signature.outputs().map(|it| it.name())), [Some("sum"), None, Some("count")]);

    let (mut sum, mut flags) = ([0_u8; 2], [false; 2]);
    let mut call = |sum: &mut [u8]| kernel.call((sum, &[1_u8, 2], &[3_u8, 4], Arg::from(&mut flags).shaped(&[1, 2])?));
    let short = call(&mut sum[..1]).unwrap_err();
    assert_eq!(short.message(), "`sum` has 1 elements in dimension 0, but n = 2 (from `a`, dimension 0)");
    call(&mut sum).unwrap();
    assert_eq!(sum, [4, 6]);
    let too_few = kernel.call((&[1_u8], &[1_u8])).unwrap_err();
    assert_eq!(too_few.message(), "@f takes 4 arguments, found 2; `run` allocates the outputs");
}

#[test]
fn a_mismatch_of_sizes_names_both_arguments_and_both_values() {
    let message = fault(SUMS, &mut [(&[1_u8; 3]).into(), (&[1_u8; 5]).into()]);
    assert_eq!(message, "`b` has 5 elements in dimension 0, but n = 3 (from `a`, dimension 0)");

    let copy = r#"func.func @f(%x: memref<?xi8> {tightloop.name = "x"}, %y: memref<?xi8> {tightloop.name = "y"}) {
          memref.copy %x, %y : memref<?xi8> to memref<?xi8>
          return
        }"#;
    let message = fault(copy, &mut [(&[1_u8; 3]).into(), (&mut [1_u8; 5]).into()]);
    assert_eq!(message, "expected the sizes [5], found [3], in `x` and `y`");
}

#[test]
fn an_index_out_of_range_names_its_array() {
    const TY: &str = "memref<4xi32>";
    let arrays = [
        (format!("%m = memref.cast %x : memref<?xi32> to {TY}"), "`{x}`"),
        (format!("%m = memref.cast %y : memref<?xi32> to {TY}"), "argument 2"),
        (format!("%m = memref.get_global @table : {TY}"), "@table"),
        (format!(r#"%m = memref.alloc() {{tightloop.name = "scratch"}} : {TY}"#), "`scratch`"),
    ];
    for (array, name) in arrays {
        let text = format!(
            r#"memref.global "private" @table : {TY} = dense<[1, 2, 3, 4]>
            func.func @f(%i: index, %x: memref<?xi32> {{tightloop.name = "{{x}}"}}, %y: memref<?xi32>) -> i32 {{
              {array}
              %r = memref.load %m[%i] : {TY}
              return %r : i32
            }}"#
        );
        let message = fault(&text, &mut [9_usize.into(), (&[0; 4]).into(), (&[0; 4]).into()]);
        assert_eq!(message, format!("index 9 is out of bounds for a dimension of size 4, in {name}"));
    }
}

/// Repeats a vector in `rows` rows, and leaves one more row alone.
const TILE: &str = r#"
    func.func private @shapes(%rows: index, %x: memref<?xf32>) -> (index, index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %more = arith.addi %rows, %c1 : index
      %n = memref.dim %x, %c0 : memref<?xf32>
      return %more, %n : index, index
    }
    func.func @f(%rows: index, %x: memref<?xf32> {tightloop.dims = ["n"]},
                 %y: memref<?x?xf32> {tightloop.name = "y", tightloop.dims = ["", "n"], tightloop.output})
        attributes {tightloop.shapes = @shapes} {
      %c0 = arith.constant 0 : index
      %n = memref.dim %x, %c0 : memref<?xf32>
      affine.for %i = 0 to %rows {
        affine.for %j = 0 to %n {
          %v = affine.load %x[%j] : memref<?xf32>
          affine.store %v, %y[%i, %j] : memref<?x?xf32>
        }
      }
      return
    }"#;

#[test]
fn a_shape_function_gives_the_other_sizes() {
    let tile = |rows: i64| run(TILE, &mut [rows.into(), (&[1.5_f32, 2.5]).into()]);
    let y = tile(2).unwrap().remove(0);
    assert_eq!((y.shape(), y.as_slice().unwrap()), (&[3, 2][..], &[1.5_f32, 2.5, 1.5, 2.5, 0.0, 0.0][..]));
    assert_eq!(tile(-1).unwrap()[0].shape(), [0, 2]);
    assert_eq!(tile(-2).unwrap_err().message(), "the sizes [-1, 2] of `y` are negative or too large");
    assert_eq!(tile(1 << 62).unwrap_err().kind(), TrapKind::InvalidSize);
    assert_eq!(tile(LIMIT as i64 / 8).unwrap_err().kind(), TrapKind::OutOfMemory);

    let lying = TILE.replace("return %more, %n", "return %more, %c1");
    let message = fault(&lying, &mut [1_i64.into(), (&[1.5_f32, 2.5]).into()]);
    assert_eq!(message, "`y` has 1 elements in dimension 1, but n = 2 (from argument 1, dimension 0)");
}

#[test]
fn attributes_that_leave_a_size_open_are_refused() {
    for (old, new, need) in [
        ("attributes {tightloop.shapes = @shapes}", "", "needs 'tightloop.shapes', since no input has the name"),
        ("= @shapes}", "= @missing}", "needs a function with a body in 'tightloop.shapes'"),
        ("= @shapes}", "= @f}", "needs a shape function that takes its inputs and returns 2 of type index"),
        ("@f(%rows: index", "@f(%rows: index {tightloop.output}", "needs a ranked memref for 'tightloop.output'"),
    ] {
        let module = Module::parse(&TILE.replace(old, new)).unwrap();
        assert!(Interpreter::new(&module).run("f", &mut []).unwrap_err().message().contains(need), "{need}");
        let problem = Jit::new().compile(module).unwrap_err();
        assert!(problem.kind() == DiagnosticKind::Invalid && problem.message().contains(need), "{problem}");
    }
}

#[test]
fn an_output_is_not_the_programs_to_free() {
    let text = "func.func @f(%y: memref<2xi8> {tightloop.output}) { memref.dealloc %y : memref<2xi8> return }";
    assert_eq!(run(text, &mut []).unwrap_err().kind(), TrapKind::InvalidMemory);
}

#[test]
fn a_function_returns_tensors_and_leaves_the_hosts_alone() {
    let text =
        "func.func @f(%x: tensor<?xi32>, %n: index) -> (tensor<?xi32>, tensor<?x2xindex>, tensor<?xi32>, tensor<f16>) {
          %c0 = arith.constant 0 : index
          %seven = arith.constant 7 : i32
          %changed = tensor.insert %seven into %x[%c0] : tensor<?xi32>
          %grid = tensor.generate %n { ^bb0(%i: index, %j: index):
            %sum = arith.addi %i, %j : index
            tensor.yield %sum : index
          } : tensor<?x2xindex>
          %half = arith.constant dense<0.5> : tensor<f16>
          return %changed, %grid, %changed, %half : tensor<?xi32>, tensor<?x2xindex>, tensor<?xi32>, tensor<f16>
        }";
    let results = run(text, &mut [(&[1, 2]).into(), 2_usize.into()]).unwrap();
    assert_eq!(format!("{results:?}"), "[i32[2] [7, 2], i64[2, 2] [0, 1, 1, 2], i32[2] [7, 2], f16[] [0.5]]");
    let refused = Jit::new().compile_text(text).unwrap().call((&[1, 2], 2_usize)).unwrap_err();
    assert_eq!(refused.message(), "@f returns an array, which only `run` gives");
}

#[test]
fn a_function_returns_any_memref_as_a_dense_array() {
    let returning = |ty: &str, body: &str| {
        let text = format!(
            r#"memref.global "private" constant @table : memref<2xi16> = dense<[8, 9]>
            func.func @f(%x: memref<2x3xi16>, %n: index) -> ({ty}, {ty}) {{
              %own = memref.alloc() : memref<2x3xi16>
              memref.copy %x, %own : memref<2x3xi16> to memref<2x3xi16>
              %r = {body}
              return %r, %r : {ty}, {ty}
            }}"#
        );
        move |n: usize| {
            let results = run(&text, &mut [Arg::from(&[1_i16, 2, 3, 4, 5, 6]).shaped(&[2, 3])?, n.into()])?;
            assert_eq!(results[0], results[1]);
            Ok::<_, Trap>(format!("{:?}", results[0]))
        }
    };
    for source in ["%x", "%own"] {
        let view =
            |op: &str, ty: &str| returning(ty, &format!("{} : memref<2x3xi16> to {ty}", op.replace("%m", source)));
        assert_eq!(view("memref.cast %m", "memref<*xi16>")(0).unwrap(), "i16[2, 3] [1, 2, 3, 4, 5, 6]");
        let transposed = view("memref.transpose %m (i, j) -> (j, i)", "memref<3x2xi16, strided<[1, 3]>>");
        assert_eq!(transposed(0).unwrap(), "i16[3, 2] [1, 4, 2, 5, 3, 6]");
        let row = view("memref.subview %m[%n, 0] [1, 3] [1, 1]", "memref<3xi16, strided<[1], offset: ?>>");
        assert_eq!([0, 1].map(|n| row(n).unwrap()), ["i16[3] [1, 2, 3]", "i16[3] [4, 5, 6]"]);
        let repeat = "memref.reinterpret_cast %m to offset: [0], sizes: [%n], strides: [0]";
        let repeated = view(repeat, "memref<?xi16, strided<[0]>>");
        assert_eq!([0, 4].map(|n| repeated(n).unwrap()), ["i16[0] []", "i16[4] [1, 1, 1, 1]"]);
        assert_eq!(repeated(1 << 40).unwrap_err().kind(), TrapKind::OutOfMemory);
    }
    assert_eq!(returning("memref<2xi16>", "memref.get_global @table : memref<2xi16>")(0).unwrap(), "i16[2] [8, 9]");
}

#[test]
fn results_share_the_memory_limit_and_are_never_copied() {
    let text = "func.func @f(%n: index, %y: memref<400000xi8> {tightloop.output}) -> memref<?xf64> {
          %m = memref.alloc(%n) {alignment = 64} : memref<?xf64>
          return %m : memref<?xf64>
        }";
    // A copy of either would pass the limit.
    let large = run(text, &mut [80_000_usize.into()]).unwrap().remove(1);
    let address = large.bytes().as_ptr().addr();
    let large = large.into_vec::<f64>().unwrap();
    assert_eq!((large.as_ptr().addr(), large.len()), (address, 80_000));
    assert_eq!(run(text, &mut [82_000_usize.into()]).unwrap_err().kind(), TrapKind::OutOfMemory);
}

#[cfg(feature = "ndarray")]
#[test]
fn a_result_becomes_an_ndarray() {
    let x = ndarray::array![1.0_f32, 2.0];
    let y = Jit::new().compile_text(TILE).unwrap().run((1_usize, x.view())).unwrap().remove(0);
    assert_eq!(y.into_ndarray::<f32>().unwrap(), ndarray::array![[1.0, 2.0], [0.0, 0.0]].into_dyn());
}

#[test]
fn the_memory_of_a_dropped_result_serves_the_next_and_is_cleared_unless_it_is_overwritten() {
    for (attribute, left) in [("", 0), (", tightloop.overwritten", 1)] {
        let text = format!(
            "func.func @f(%i: index, %y: memref<9000xi32> {{tightloop.output{attribute}}}) {{
              %one = arith.constant 1 : i32
              memref.store %one, %y[%i] : memref<9000xi32>
              return
            }}"
        );
        let kernel = Jit::new().compile_text(&text).unwrap();
        let run = |position: usize| kernel.run((position,)).unwrap().remove(0);
        let (kept, dropped) = (run(0), run(1).bytes().as_ptr());
        let next = run(2);
        assert_eq!((next.bytes().as_ptr(), &next.as_slice::<i32>().unwrap()[..3]), (dropped, &[0, left, 1][..]));
        drop(kernel);
        assert_eq!(kept.as_slice::<i32>().unwrap()[..3], [1, 0, 0]);
    }
}
