//! Lazy arrays against `ndarray`, and what fusion promises about the code.

use ndarray::{ArrayD, Axis, arr0, arr1, concatenate, s};
use tightloop::{Arg, Diagnostic, DiagnosticKind, Emit, Expr, KernelBuilder, Lazy, Module, Scalar, Shape, Type};

use super::{assert_outputs, assert_refused, assert_traps, count, engines, numbered};

fn build(body: impl FnOnce(&KernelBuilder)) -> Result<Module, Diagnostic> {
    let k = KernelBuilder::new("f");
    body(&k);
    k.finish()
}

fn matrix(k: &KernelBuilder) -> Lazy<'_> {
    k.input("x", Type::I32, k.dims(["r", "c"]))
}

fn vector(k: &KernelBuilder) -> Lazy<'_> {
    k.input("x", Type::I32, k.dim("n"))
}

/// Checks a formula of one matrix, with its sizes both known and unknown while it is built.
#[track_caller]
fn assert_like(
    formula: impl for<'k> Fn(&'k KernelBuilder, Lazy<'k>) -> Lazy<'k>,
    model: impl Fn(&ArrayD<i32>) -> ArrayD<i32>,
) -> Module {
    let x = numbered((4, 21));
    let sized = build(|k| k.output("y", formula(k, k.input("x", Type::I32, [4, 21])))).unwrap();
    assert_outputs(&sized, &[&x], &[model(&x)]);
    let module = build(|k| k.output("y", formula(k, matrix(k)))).unwrap();
    assert_outputs(&module, &[&x], &[model(&x)]);
    module
}

fn size<'k>(k: &'k KernelBuilder, array: Lazy<'k>, dim: usize) -> Expr<'k> {
    array.shape().extents()[dim].expr(k.builder())
}

#[test]
fn maps_and_operators() {
    assert_like(|_, x| (2 * x - x.map(Expr::abs)) ^ -x & 12, |x| x.mapv(|x| (2 * x - x.abs()) ^ -x & 12));
    assert_like(|k, x| x + k.map(size(k, x, 1), |i| i[0].cast(Type::I32)), |x| x + ndarray::Array::from_iter(0..21));
}

#[test]
fn views() {
    assert_like(|_, x| x.transpose(&[1, 0]), |x| x.t().to_owned());
    assert_like(|_, x| x.reverse(&[0, 1]), |x| x.slice(s![..;-1, ..;-1]).to_owned().into_dyn());
    assert_like(
        |k, x| x.slice(1, 2, size(k, x, 1) - 1).step_by(1, 4).slice(0, 1, 3),
        |x| x.slice(s![1..3, 2..20;4]).to_owned().into_dyn(),
    );
    assert_like(|k, x| x.reshape((7, size(k, x, 0), 3)), |x| x.to_shape(vec![7, 4, 3]).unwrap().to_owned());
    assert_like(|k, x| x.reshape((size(k, x, 0), 3, 1, 7)), |x| x.to_shape(vec![4, 3, 1, 7]).unwrap().to_owned());
    assert_like(
        |_, x| x.transpose(&[1, 0]).reshape(84),
        |x| x.t().iter().copied().collect::<ndarray::Array1<_>>().into_dyn(),
    );
    assert_like(
        |k, x| x.broadcast((2, size(k, x, 0), size(k, x, 1))),
        |x| x.broadcast(vec![2, 4, 21]).unwrap().to_owned(),
    );
    assert_like(
        |k, x| x.broadcast_in_dims((size(k, x, 1), 2, size(k, x, 0)), &[2, 0]).transpose(&[1, 2, 0]),
        |x| x.broadcast(vec![2, 4, 21]).unwrap().to_owned(),
    );
}

#[test]
fn pad_and_concatenate() {
    assert_like(
        |_, x| x.pad(1, 2, 1, 9).pad(0, 0, 1, -1),
        |x| {
            ArrayD::from_shape_fn(vec![5, 24], |i| {
                if i[0] == 4 { -1 } else { *x.get([i[0], i[1].wrapping_sub(2)]).unwrap_or(&9) }
            })
        },
    );
    assert_like(
        |k, x| k.concatenate(1, &[x, x.slice(1, 3, 3), -x, x.slice(1, 0, 2)]),
        |x| concatenate(Axis(1), &[x.view(), (-x).view(), x.slice(s![.., ..2]).into_dyn()]).unwrap(),
    );
}

#[test]
fn reductions() {
    assert_like(|_, x| x.sum(&[0]), |x| x.sum_axis(Axis(0)));
    assert_like(|_, x| x.sum(&[1, 0]), |x| arr0(x.sum()).into_dyn());
    assert_like(|_, x| x.product(&[0]), |x| x.product_axis(Axis(0)));
    assert_like(|_, x| x.reduce(&[1], 5, |x, y| x - y), |x| 5 - x.sum_axis(Axis(1)));
    assert_like(
        |k, x| k.map(size(k, x, 0), |i| k.map(size(k, x, 1), |j| x.at([i[0], j[0]])).sum(&[0]).at(())),
        |x| x.sum_axis(Axis(1)),
    );
}

#[test]
fn a_reduction_leaves_the_loops_that_it_does_not_vary_with() {
    let depths = |module: &Module| -> Vec<usize> {
        let loops = module.walk(module.root()).filter(|&op| module.name(op) == "scf.for");
        loops.map(|op| module.ancestors(op).count() - 2).collect()
    };
    let rows = assert_like(|_, x| x - x.sum(&[1]).insert_dim(1), |x| x - x.sum_axis(Axis(1)).insert_axis(Axis(1)));
    assert_eq!(depths(&rows), [1, 2, 2]);
    assert_eq!(depths(&assert_like(|_, x| x - x.sum(&[0, 1]), |x| x - x.sum())), [1, 2, 1, 2]);
    // A fixed index may be within the array only if the loop runs.
    let first = build(|k| {
        let x = matrix(k);
        let sums = x.sum(&[1]);
        k.output("y", k.map(sums.shape(), |_| sums.at(0)));
    });
    assert_outputs(&first.unwrap(), &[&numbered((0, 3))], &[numbered(0)]);
}

#[test]
fn softmax_finds_each_maximum_once() {
    let module = build(|k| {
        let x = k.input("x", Type::F64, k.dims(["r", "c"]));
        let weights = (x - x.max(&[1]).insert_dim(1)).map(Expr::exp);
        k.output("y", weights / weights.sum(&[1]).insert_dim(1));
        k.returns(x.min(&[0, 1]).at(()));
    });
    let module = module.unwrap();
    assert_eq!(count(&module, "arith.maximumf"), 1);
    let x = [1000.0, 1000.0 + 3f64.ln(), -2.0, -2.0];
    for (name, engine) in engines(&module) {
        let mut y = [0.0f64; 4];
        let least =
            engine(&mut [Arg::from(&x[..]).shaped(&[2, 2]).unwrap(), Arg::from(&mut y[..]).shaped(&[2, 2]).unwrap()]);
        assert_eq!(least.unwrap(), [Scalar::from(-2.0)]);
        assert!(
            y.iter().zip([0.25, 0.75, 0.5, 0.5]).all(|(y, expected)| (y - expected).abs() < 1e-12),
            "{name}: {y:?}"
        );
    }
}

#[test]
fn gather_checks_its_indices() {
    let gather = |source: fn(Lazy<'_>) -> Lazy<'_>| {
        build(|k| k.output("y", source(matrix(k)).gather(1, k.input("at", Type::I32, k.dim("n"))))).unwrap()
    };
    let (x, picks) = (numbered((2, 5)), |picks: &[i32]| arr1(picks).into_dyn());
    assert_outputs(&gather(|x| x), &[&x, &picks(&[4, 0, 4])], &[x.select(Axis(1), &[4, 0, 4])]);
    assert_traps(&gather(|x| x), &[&x, &picks(&[-1])], &[numbered((2, 1))], "out of bounds");
    assert_traps(&gather(|x| x.slice(1, 0, 3)), &[&x, &picks(&[3])], &[numbered((2, 1))], "indices of a gather");
}

#[test]
fn compaction_computes_only_the_rows_that_it_keeps() {
    let module = build(|k| {
        let x = vector(k);
        let kept = k.compact(x.map(|x| x.ne(0)), [("x kept", x), ("share", x.map(|x| k.sdiv(60, x)))]);
        k.output("count", k.map((), |_| kept.cast(Type::I32)));
    });
    let (module, list) = (module.unwrap(), |list: [i32; 5]| arr1(&list).into_dyn());
    assert_eq!(count(&module, "memref.load"), 1);
    let expected = [list([3, -4, 5, 0, 0]), list([20, -15, 12, 0, 0]), arr0(3).into_dyn()];
    assert_outputs(&module, &[&list([0, 3, -4, 0, 5])], &expected);
}

#[test]
fn outputs_of_one_shape_share_a_nest_and_what_they_have_in_common() {
    let module = build(|k| {
        let x = matrix(k);
        let square = x * x;
        k.output("a", square + 1);
        k.output("b", x.transpose(&[1, 0]));
        k.output("c", square - x);
    });
    let (module, x) = (module.unwrap(), numbered((3, 5)));
    assert_eq!(["scf.for", "arith.muli", "memref.load"].map(|op| count(&module, op)), [4, 1, 2]);
    assert_outputs(&module, &[&x], &[&x * &x + 1, x.t().to_owned(), &x * &x - &x]);
    assert_outputs(&module, &[&numbered((0, 5))], &[numbered((0, 5)), numbered((5, 0)), numbered((0, 5))]);
}

#[test]
fn an_element_from_one_branch_is_not_reused_outside_it() {
    assert_like(
        |k, x| k.map(x.shape(), |i| k.builder().if_else(i[0].eq(1), || x.at(i), || x.at(i) * 2) + x.at(i)),
        |x| ArrayD::from_shape_fn(x.shape(), |i| x[&i] * if i[0] == 1 { 2 } else { 3 }),
    );
}

#[test]
fn long_chains_and_stencils_stay_small_and_need_no_stack() {
    let chain = || build(|k| k.output("y", (0..10_000).fold(vector(k), |x, _| x + x))).unwrap();
    let chain = std::thread::Builder::new().stack_size(256 << 10).spawn(chain).unwrap().join().unwrap();
    assert_eq!((count(&chain, "arith.addi"), count(&chain, "memref.load")), (10_000, 1));
    let stencil = build(|k| {
        let smooth = |x, step: usize| Lazy::slice(x, 0, 0, 63 - step) + x.slice(0, 1, 64 - step);
        k.output("y", (0..30).fold(k.input("x", Type::I32, 64), smooth));
    });
    assert!(count(&stencil.unwrap(), "memref.load") <= 2 * 30);
}

#[test]
fn only_code_that_has_to_stay_inline_can_double_at_each_level() {
    let stored = build(|k| k.output("y", (0..60).fold(vector(k), |x, _| x + x.reverse(&[0]).cumsum(0))));
    assert!(count(&stored.unwrap(), "memref.load") < 600);
    let doubling = build(|k| {
        let step = |x, _| k.map(Lazy::shape(x), |i| x.at(i[0] * 2) + x.at(i[0] * 2 + 1));
        k.output("y", (0..60).fold(vector(k), step));
    });
    assert_eq!(doubling.unwrap_err().kind(), DiagnosticKind::Limit);
}

#[test]
fn an_update_sees_only_old_elements() {
    let module = build(|k| {
        let x = vector(k);
        k.update(x, x * 2 - x.sum(&[0]));
        k.output("first two", x.slice(0, 0, 2));
    });
    for (name, engine) in engines(&module.unwrap()) {
        let (mut x, mut first) = ([1, 2, 3], [0; 2]);
        engine(&mut [Arg::from(&mut x[..]), Arg::from(&mut first[..])]).unwrap();
        assert_eq!((x, first), ([-4, -2, 0], [1, 2]), "{name}");
    }
    let reversal = build(|k| {
        let x = vector(k);
        k.update(x, x.reverse(&[0]));
    });
    for (name, engine) in engines(&reversal.unwrap()) {
        let mut x = [1, 2, 3, 4];
        engine(&mut [Arg::from(&mut x[..])]).unwrap();
        assert_eq!(x, [4, 3, 2, 1], "{name}");
    }
}

#[test]
fn a_contiguous_column_major_kernel_walks_down_the_columns() {
    let module = build(|k| k.output("y", k.input("x", Type::I32, Shape::new([2, 3]).column_major().contiguous()) + 1));
    let module = module.unwrap();
    assert!(module.to_string().contains("memref<2x3xi32, strided<[1, 2], offset: ?>>"), "{module}");
    for (name, engine) in engines(&module) {
        let (x, mut y) = ([1, 2, 3, 4, 5, 6], [0; 6]);
        let args = [Arg::from(&x[..]), Arg::from(&mut y[..])];
        engine(&mut args.map(|arg| arg.strided(&[2, 3], &[1, 2], 0).unwrap())).unwrap();
        assert_eq!(y, [2, 3, 4, 5, 6, 7], "{name}");
    }
}

#[test]
fn computed_sizes_are_checked_when_the_kernel_runs() {
    let x = numbered(5);
    assert_traps(
        &build(|k| k.output("y", vector(k).pad(0, 1, 1, 0))).unwrap(),
        &[&x],
        &[numbered(8)],
        "dimension 0 of `y`",
    );
    assert_traps(&build(|k| k.output("y", vector(k).slice(0, 0, 6))).unwrap(), &[&x], &[numbered(6)], "ends within");
    assert_traps(
        &build(|k| k.output("y", vector(k).reshape([2, 2]))).unwrap(),
        &[&x],
        &[numbered((2, 2))],
        "numbers of elements",
    );
}

#[test]
fn mistakes_are_errors_with_a_position() {
    assert_refused(build(|k| _ = vector(k) + k.input("y", Type::I32, k.dim("m"))), "found `n` and `m`");
    assert_refused(build(|k| _ = k.input("x", Type::I32, 3) + k.input("y", Type::I32, 4)), "found 3 and 4");
    assert_refused(build(|k| _ = vector(k) * k.input("y", Type::F32, ())), "f32");
    assert_refused(build(|k| _ = vector(k) + vector(k).cast(Type::U32)), "of one type");
    assert_refused(build(|k| _ = matrix(k).at(0)), "2 dimensions, found 1");
    assert_refused(build(|k| _ = matrix(k).transpose(&[0, 0])), "each of 2 dimensions once");
    assert_refused(build(|k| _ = matrix(k).sum(&[2])), "below 2");
    assert_refused(build(|k| _ = matrix(k).reduce(&[0, 1], 0, |x, y| x.eq(y))), "i1");
    assert_refused(build(|k| _ = matrix(k).pad(2, 1, 1, 0)), "below 2");
    assert_refused(build(|k| _ = matrix(k).insert_dim(3)), "below 3");
    assert_refused(build(|k| _ = matrix(k).broadcast(3)), "");
    assert_refused(build(|k| _ = vector(k).step_by(0, 0)), "positive step");
    assert_refused(build(|k| _ = vector(k).slice(0, 3, 2)), "starts no later");
    assert_refused(build(|k| _ = vector(k).gather(0, k.input("at", Type::F32, 2))), "expected an integer");
    assert_refused(build(|k| _ = k.concatenate(0, &[])), "some arrays");
    assert_refused(build(|k| _ = k.concatenate(0, &[vector(k), k.input("y", Type::F32, 2)])), "f32");
    assert_refused(build(|k| _ = k.compact(vector(k), [("y", k.map(k.dim("n"), |i| i[0]))])), "expected i1");
    assert_refused(build(|k| _ = k.input("x", Type::PTR, 2)), "expected numbers");
    assert_refused(build(|k| _ = k.input("x", Type::I8, usize::MAX)), "below 2^63");
    assert_refused(build(|k| k.returns(k.dim("n"))), "the dimension `n`");
    assert_refused(build(|k| k.update(vector(k) + 1, vector(k))), "expected an input");
    let other = KernelBuilder::new("g");
    assert_refused(build(|k| k.output("y", vector(&other))), "of another");
}
