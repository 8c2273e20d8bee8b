//! Programs that break a constraint, are out of scope or are too large.

use tightloop::ir::limits;
use tightloop::{Diagnostic, DiagnosticKind, Jit, Module, Trace, TrapKind, stablehlo};

use super::read;

const TYPES: &str = "\
!p = tensor<i1> !i = tensor<i32> !f = tensor<f32> !k = tensor<2xi32> !v = tensor<3xf32> !m = tensor<2x3xf32>
!c = tensor<1x4x2xf32> func.func @main(%p: !p, %i: !i, %f: !f, %k: !k, %v: !v, %m: !m, %c: !c) {";

const ADD: &str = "({ ^bb0(%x: !f, %y: !f): %z = stablehlo.add %x, %y : !f  stablehlo.return %z : !f })";

#[track_caller]
fn refusal(op: &str) -> Diagnostic {
    let text = format!("{TYPES}\n{}\nreturn }}", op.replace("ADD", ADD));
    let error = read(&text).and_then(stablehlo::convert).expect_err(op);
    assert_eq!(error.position().map(|position| position.line()), Some(3), "{error}");
    error
}

/// Each line of `cases` is an op, ` => ` and a part of the message.
#[track_caller]
fn assert_refused(kind: DiagnosticKind, cases: &str) {
    for (op, wanted) in cases.trim().lines().map(|line| line.split_once(" => ").unwrap()) {
        let error = refusal(op);
        assert!(error.kind() == kind && error.message().contains(wanted), "{op}\n{:?}: {error}", error.kind());
    }
}

#[test]
fn broken_constraints_say_what_was_expected_and_found() {
    assert_refused(
        DiagnosticKind::Invalid,
        r#"
stablehlo.add %v, %m : (!v, !m) -> !v => operands of one type, found tensor<3xf32> and tensor<2x3xf32>
stablehlo.add %v : !v => 2 operands, found 1
stablehlo.sqrt %k : !k => an operand of floats, found tensor<2xi32>
stablehlo.abs %v : (!v) -> !m => a result of type tensor<3xf32>, found tensor<2x3xf32>
"stablehlo.abs"(%v) ADD : (!v) -> !v => 0 regions, found 1
stablehlo.compare LT, %f, %f, SIGNED : (!f, !f) -> !p => FLOAT or TOTALORDER for tensor<f32>, found SIGNED
"stablehlo.compare"(%f, %f) : (!f, !f) -> !p => 'comparison_direction' to be a #stablehlo<comparison_direction ...>, found none
stablehlo.select %i, %v, %v : !i, !v => a predicate of type tensor<3xi1> or tensor<i1>
stablehlo.clamp %m, %v, %f : (!m, !v, !f) -> !v => a minimum of type
stablehlo.bitcast_convert %v : (!v) -> tensor<3xi16> => tensor<3x2xi16>, found tensor<3xi16>
stablehlo.reduce_precision %v, format = e0m3 : !v => found e0m3
"stablehlo.constant"() {value = dense<1> : !i} : () -> !f => the elements of a tensor<f32>
stablehlo.iota dim = 1 : !v => a dimension below 1, found 1
stablehlo.broadcast_in_dim %v, dims = [0] : (!v) -> !m => sizes that are 1 or those of dimensions [0]
stablehlo.reshape %v : (!v) -> !m => 3 elements
stablehlo.transpose %m, dims = [1, 1] : (!m) -> !m => distinct dimensions below 2, found [1, 1]
stablehlo.slice %v [1:4] : (!v) -> !v => ranges inside its tensor<3xf32>, found [1] to [4]
stablehlo.slice %v [0:3:0] : (!v) -> !v => at least 1 in 'strides'
stablehlo.concatenate %v, %m, dim = 0 : (!v, !m) -> !m => differ only in dimension 0
stablehlo.pad %v, %f, low = [-4], high = [0], interior = [0] : (!v, !f) -> !v => tensor<-1xf32>
stablehlo.dynamic_slice %v, %i, sizes = [4] : (!v, !i) -> tensor<4xf32> => a slice that fits
stablehlo.dynamic_update_slice %m, %m, %i : (!m, !m, !i) -> !m => start indices of types (tensor<i32>, tensor<i32>)
"stablehlo.gather"(%m, %k) {dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 1, 3>} : (!m, !k) -> !v => 2 entries in 'start_index_map'
"stablehlo.gather"(%m, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 2, 3>} : (!m, !i) -> !v => at most [1, 3]
"stablehlo.scatter"(%v, %k, %v) ADD {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (!v, !k, !v) -> !v => the sizes [2] outside 'update_window_dims'
stablehlo.reduce(%v init: %i) applies stablehlo.add across dimensions = [0] : (!v, !i) -> !f => initial values of types (tensor<f32>)
"stablehlo.reduce"(%k, %i) ADD {dimensions = array<i64: 0>} : (!k, !i) -> !f => to work in i32 or a wider type
"stablehlo.reduce_window"(%v, %f) ADD {window_dimensions = array<i64: 2>} : (!v, !f) -> !v => (tensor<2xf32>), found
"stablehlo.sort"(%v) ADD : (!v) -> !v => to return values of types (tensor<i1>)
chlo.top_k(%v, k = 4) : !v -> (!v, !k) => from 0 to 3, found 4
stablehlo.dot %m, %m : (!m, !m) -> !m => contracting dimensions of the same sizes, found [3] and [2]
stablehlo.dot_general %v, %v, batching_dims = [0] x [0], contracting_dims = [0] x [0] : (!v, !v) -> !v => share no dimension
stablehlo.convolution(%c, %c) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1, feature_group_count = 1} : (!c, !c) -> !c => 2 input features, found 4
stablehlo.cholesky %m : !m => square matrices
"stablehlo.case"(%i) : (!i) -> () => 1 regions, found 0
"stablehlo.if"(%p) ({ stablehlo.return %f : !f }, { stablehlo.return %i : !i }) : (!p) -> !f => region #1 to return
stablehlo.while(%x = %f) : !f cond { stablehlo.return %x : !f } do { stablehlo.return %x : !f } => (tensor<i1>)
stablehlo.composite "my.op" %f {decomposition = @absent} : (!f) -> !f => a function of its module, found @absent
stablehlo.get_tuple_element %f[0] : (!f) -> !f => a tuple, found tensor<f32>"#,
    );
}

#[test]
fn bad_syntax_has_its_place() {
    assert_refused(
        DiagnosticKind::Syntax,
        r#"
stablehlo.compare LESS, %f, %f : (!f, !f) -> !p => one of EQ, NE, GE, GT, LE, LT; found 'LESS'
stablehlo.transpose %m, [1, 0] : (!m) -> !m => expected 'dims'
stablehlo.gather %m : !m => only the generic form
stablehlo.abs %f {a = #stablehlo.gather<offsets = [0]>} : !f => found 'offsets'
stablehlo.abs %f {a = #stablehlo.conv<[b, 1, f]x[0, i, o]->[b, 0, f]>} : !f => each of their dimensions once
stablehlo.constant dense<"0x00"> : !v => 1 or 3 elements of 32 bits, found 1 bytes"#,
    );
}

#[test]
fn what_is_out_of_scope_is_named() {
    assert_refused(
        DiagnosticKind::Unsupported,
        r#"
stablehlo.fft %v, type = RFFT, length = [3] : (!v) -> tensor<2xcomplex<f32>> => 'stablehlo.fft' is unsupported
stablehlo.custom_call @lapack(%m) : (!m) -> !m => 'stablehlo.custom_call' is unsupported
"stablehlo.all_reduce"(%v) ADD : (!v) -> !v => no collectives
stablehlo.ad %v, %v : !v => did you mean 'stablehlo.add'
stablehlo.convert %v : (!v) -> tensor<3xcomplex<f32>> => 'stablehlo.convert' is unsupported for tensor<3xcomplex<f32>>
stablehlo.convert %v : (!v) -> tensor<3xf8E4M3FN> => unsupported for tensor<3xf8E4M3FN>
stablehlo.convert %v : (!v) -> tensor<3x!quant.uniform<i8:f32, 0.5>> => no quantized types
stablehlo.convert %v : (!v) -> tensor<?xf32> => shapes must be static
stablehlo.constant dense_resource<elided> : !v => a resource that the text does not hold
%x = stablehlo.abs %v : !v  arith.negf %x : !v => 'arith.negf' is unsupported in a module of StableHLO"#,
    );
    let advice = Module::parse("%0 = stablehlo.iota dim = 0 : tensor<2xi32>").unwrap_err();
    assert!(advice.to_string().contains("Jit::parse"), "{advice}");
}

#[test]
fn sizes_have_a_limit() {
    assert_refused(
        DiagnosticKind::Limit,
        "
stablehlo.iota dim = 0 : tensor<0x4294967296x4294967296xf32> => limit of 2^48
stablehlo.pad %v, %f, low = [9223372036854775807], high = [0], interior = [0] : (!v, !f) -> !v => limit of 2^48",
    );
}

/// `@main` calls a chain of `depth` functions, each of which calls the next `fanout` times.
fn calls(depth: usize, fanout: usize) -> String {
    let function = |level| {
        let call = |k| format!("%{} = call @f{}(%{k}) : (!f) -> !f\n", k + 1, level + 1);
        let visibility = if level == 0 { "public" } else { "private" };
        format!(
            "func.func {visibility} @f{level}(%0: !f) -> !f {{ {} return %{fanout} : !f }}\n",
            String::from_iter((0..fanout).map(call))
        )
    };
    let last = "(%0: !f) -> !f { %1 = stablehlo.optimization_barrier %0 : !f  return %1 : !f }";
    format!("!f = tensor<f32>\n{} func.func private @f{depth}{last}", String::from_iter((0..depth).map(function)))
}

#[test]
fn inlining_has_limits() {
    let kind = |text: &str| Jit::new().compile_text(text).map(drop).map_err(|error| error.kind());
    assert_eq!(kind(&calls(127, 1)), Ok(()));
    assert_eq!(kind(&calls(128, 1)), Err(DiagnosticKind::Limit));
    assert_eq!(kind(&calls(60, 2)), Err(DiagnosticKind::Limit));
    assert_eq!(kind(&calls(3, 1).replace("call @f3", "call @f1")), Err(DiagnosticKind::Unsupported));
}

#[test]
fn regions_nest_to_the_limit_of_a_text() {
    let depth = limits::REGION_DEPTH - 1;
    let open = |level| {
        format!(
            "%r{level} = stablehlo.while(%x{} = %x{level}) : !p cond {{ stablehlo.return %x{0} : !p }} do {{\n",
            level + 1
        )
    };
    let close = |level| format!("stablehlo.return %r{} : !p }}\n", level + 1);
    let (opened, closed) = (String::from_iter((0..depth).map(open)), String::from_iter((0..depth).rev().map(close)));
    let text = format!(
        "!p = tensor<i1> func.func @main(%x0: !p) -> !p {{ {opened} %r{depth} = stablehlo.not %x{depth} : !p {closed} return %r0 : !p }}"
    );
    assert!(read(&text).unwrap().to_string().contains("stablehlo.not"));
    let mut arguments = [tightloop::Arg::from(&[true]).shaped(&[]).unwrap()];
    assert_eq!(Jit::new().compile_text(&text).unwrap().run_dyn(&mut arguments).unwrap()[0].scalar(), Ok(false));
}

/// As JAX prints it: the op in the library function has no line, and the call of that function has one.
const WITH_LOCATIONS: &str = r#"#loc1 = loc("x")
module @jit_f {
  func.func public @main(%arg0: tensor<4096xf32> loc("x")) -> tensor<f32> {
    %0 = call @cumsum(%arg0) : (tensor<4096xf32>) -> tensor<4096xf32> loc(#loc5)
    %1 = stablehlo.slice %0 [0:1] : (tensor<4096xf32>) -> tensor<1xf32> loc(#loc3)
    %2 = stablehlo.reshape %1 : (tensor<1xf32>) -> tensor<f32> loc(#loc3)
    return %2 : tensor<f32> loc(#loc1)
  } loc(#loc1)
  func.func private @cumsum(%arg0: tensor<4096xf32> loc(unknown)) -> tensor<4096xf32> {
    %0 = "stablehlo.sort"(%arg0) ({
    ^bb0(%a: tensor<f32> loc("a"), %b: tensor<f32> loc("b")):
      %1 = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1> loc(#loc1)
      stablehlo.return %1 : tensor<i1> loc(#loc1)
    }) : (tensor<4096xf32>) -> tensor<4096xf32> loc(#loc6)
    return %0 : tensor<4096xf32> loc(#loc1)
  } loc(#loc1)
} loc(#loc1)
#loc2 = loc("model.py":12:8 to :20)
#loc3 = loc("model.py":13:4 to :9)
#loc4 = loc("f"(#loc2))
#loc5 = loc("jit(f)"(#loc4))
#loc6 = loc("sort")
"#;

#[test]
fn errors_remarks_and_faults_name_the_line_of_python() {
    for (old, new, origin) in [
        ("[0:1]", "[0:2]", "model.py:13:4"),
        ("stablehlo.reshape", "stablehlo.fft", "model.py:13:4"),
        ("stablehlo.sort", "stablehlo.all_reduce", "model.py:12:8"),
        ("compare LT,", "add", "model.py:12:8"),
    ] {
        let error = read(&WITH_LOCATIONS.replace(old, new)).unwrap_err();
        assert!(error.notes().any(|note| note == format!("this comes from {origin}")), "{error}");
    }
    let mut trace = Trace::new().with_remarks();
    Jit::new().compile_traced(read(WITH_LOCATIONS).unwrap(), &mut trace).unwrap();
    assert!(trace.remarks().any(|remark| remark.to_string().starts_with("model.py:12:8")), "{trace:?}");
    let kernel = Jit::builder().memory_limit(1000).build().compile_text(WITH_LOCATIONS).unwrap();
    let trap = kernel.run((&[0.0f32; 4096],)).unwrap_err();
    assert_eq!(trap.kind(), TrapKind::OutOfMemory);
    assert_eq!(trap.origin().map(ToString::to_string).as_deref(), Some("model.py:12:8"), "{trap}");
}
