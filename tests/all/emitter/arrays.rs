//! The operations of an array library, each against values worked out by other means.

use ndarray::{Array2, ArrayD, Axis, arr0, arr1, arr2};
use tightloop::{Arg, Edge, Element, Interpreter, Jit, KernelBuilder, Lazy, OwnedArray, Type};

use super::{assert_is_mlir, numbered};

/// The result of `formula` on `x`, on which its stages and its compiled code agree, with known and unknown sizes.
#[track_caller]
fn apply<T: Element, U: Element + PartialEq + std::fmt::Debug>(
    ty: Type,
    x: &ArrayD<T>,
    formula: impl for<'k> Fn(&'k KernelBuilder, Lazy<'k>) -> Lazy<'k>,
) -> ArrayD<U> {
    let build = |is_static: bool| {
        let k = KernelBuilder::new("f");
        let dims = Vec::from_iter(x.shape().iter().map(|size| k.dim(&format!("n{size}"))));
        k.output("y", formula(&k, if is_static { k.input("x", ty, x.shape()) } else { k.input("x", ty, &dims[..]) }));
        k
    };
    let args = || [Arg::from(x.as_slice().unwrap()).shaped(x.shape()).unwrap()];
    let only = |mut outputs: Vec<OwnedArray>| outputs.remove(0).into_ndarray::<U>().unwrap();
    let stages = build(false).finish_unplanned().unwrap();
    let expected = only(Interpreter::new(&stages).nesting_limit(64).run("f", &mut args()).unwrap());
    for module in [true, false].map(|is_static| build(is_static).finish().unwrap()) {
        assert_is_mlir(&module);
        assert_eq!(
            only(Jit::new().compile(module.clone()).unwrap().run_dyn(&mut args()).unwrap()),
            expected,
            "{module}"
        );
    }
    expected
}

#[track_caller]
fn of_list<T: Element, U: Element + PartialEq + std::fmt::Debug>(
    ty: Type,
    x: &[T],
    formula: impl for<'k> Fn(&'k KernelBuilder, Lazy<'k>) -> Lazy<'k>,
) -> Vec<U> {
    apply(ty, &arr1(x).into_dyn(), formula).into_iter().collect()
}

#[test]
fn elements_know_their_sign() {
    let bytes = [0u8, 7, 200, 255];
    assert_eq!(of_list::<_, f32>(Type::U8, &bytes, |_, x| x.cast(Type::F32)), [0.0, 7.0, 200.0, 255.0]);
    assert_eq!(of_list::<_, u8>(Type::U8, &bytes, |_, x| (x / 3).maximum(x >> 1)), [0, 3, 100, 127]);
    assert_eq!(of_list::<_, f32>(Type::U8, &bytes, |_, x| x.gt(100).cast(Type::F32)), [0.0, 0.0, 1.0, 1.0]);
    assert_eq!(of_list::<_, u64>(Type::U8, &bytes, |_, x| x.sum(&[0])), [462]);
    assert_eq!(of_list::<_, i32>(Type::U8, &bytes, |k, x| k.iota(256, Type::I32, 0).gather(0, x)), [0, 7, 200, 255]);
    assert_eq!(of_list::<_, u8>(Type::I32, &[-5, 9, 300], |_, x| x.saturate(Type::U8)), [0, 9, 255]);
    assert_eq!(of_list::<_, i8>(Type::U32, &[5, u32::MAX], |_, x| x.saturate(Type::I8)), [5, 127]);
    assert_eq!(
        of_list::<_, u8>(Type::F32, &[-1.0f32, 2.9, 1e9, f32::NAN], |_, x| x.saturate(Type::U8)),
        [0, 2, 255, 0]
    );
}

#[test]
fn booleans_are_counted_and_combined() {
    let x = [3, -1, 4, 1, -5, 9];
    assert_eq!(of_list::<_, i64>(Type::I32, &x, |_, x| x.gt(0).sum(&[0])), [4]);
    assert_eq!(of_list::<_, i64>(Type::I32, &x, |_, x| x.gt(0).cumsum(0)), [1, 1, 2, 3, 3, 4]);
    assert_eq!(of_list::<_, bool>(Type::I32, &x, |_, x| x.gt(8).any(&[0]) & !x.gt(0).all(&[0])), [true]);
    assert_eq!(of_list::<_, i32>(Type::I32, &x, |_, x| x.lt(0).select(0, x * 2)), [6, 0, 8, 2, 0, 18]);
    assert_eq!(of_list::<_, f64>(Type::I32, &x[..4], |_, x| x.mean(&[0])), [1.75]);
}

#[test]
fn a_long_sum_is_as_accurate_along_any_axis_and_for_any_strides() {
    const COUNT: usize = 20_000_000;
    for (dim, sizes) in [(0, [COUNT, 1]), (1, [1, COUNT])] {
        let k = KernelBuilder::new("f");
        let x = k.input("x", Type::F32, k.dims(["rows", "columns"]));
        k.output("sum", x.sum(&[dim]));
        k.output("narrow", x.slice(dim, 0, 4096).cast(Type::BF16).sum(&[dim]).cast(Type::F32));
        let ones = Arg::from(&[1.0f32][..]).strided(&sizes, &[0, 0], 0).unwrap();
        let sums = Jit::new().compile(k.finish().unwrap()).unwrap().run_dyn(&mut [ones]).unwrap();
        assert_eq!([0, 1].map(|it| sums[it].as_slice::<f32>().unwrap()[0]), [COUNT as f32, 4096.0]);
    }
}

#[test]
fn the_first_extreme_or_nan_is_found() {
    let x = arr2(&[[1.0f32, 7.0, 7.0, -2.0], [3.0, f32::NAN, 9.0, f32::NAN]]).into_dyn();
    assert_eq!(apply::<_, i64>(Type::F32, &x, |_, x| x.argmax(1)), arr1(&[1, 1]).into_dyn());
    assert_eq!(apply::<_, i64>(Type::F32, &x, |_, x| x.argmin(0)), arr1(&[0, 1, 0, 1]).into_dyn());
}

#[test]
fn products_of_matrices_stacks_and_vectors() {
    let x = numbered((5, 7));
    let matrix: Array2<i32> = x.clone().into_dimensionality().unwrap();
    assert_eq!(apply::<_, i32>(Type::I32, &x, |_, x| x.matmul(x.t())), matrix.dot(&matrix.t()).into_dyn());
    assert_eq!(
        apply::<_, i32>(Type::I32, &x, |_, x| x.matmul(x.sum(&[0]))),
        matrix.dot(&matrix.sum_axis(Axis(0))).into_dyn()
    );
    assert_eq!(
        apply::<_, i32>(Type::I32, &x, |_, x| x.contract(x, &[], &[(0, 0), (1, 1)])),
        arr0((&x * &x).sum()).into_dyn()
    );
    let stack = numbered((2, 3, 4)).mapv(|it| it as f32);
    let grams =
        ArrayD::from_shape_fn(vec![2, 4, 4], |i| (0..3).map(|k| stack[[i[0], k, i[1]]] * stack[[i[0], k, i[2]]]).sum());
    assert_eq!(apply::<_, f32>(Type::F32, &stack, |_, x| x.t().matmul(x)), grams);
}

#[test]
fn each_edge_rule() {
    let x = [1, 2, 3, 4];
    let extended = |edge| of_list::<_, i32>(Type::I32, &x, |_, x| x.extend(0, 2, 5, edge));
    assert_eq!(extended(Edge::Zero), [0, 0, 1, 2, 3, 4, 0, 0, 0, 0, 0]);
    assert_eq!(extended(Edge::Clamp), [1, 1, 1, 2, 3, 4, 4, 4, 4, 4, 4]);
    assert_eq!(extended(Edge::Reflect), [2, 1, 1, 2, 3, 4, 4, 3, 2, 1, 1]);
    assert_eq!(extended(Edge::Wrap), [3, 4, 1, 2, 3, 4, 1, 2, 3, 4, 1]);
    let filtered = |edge| of_list::<_, i32>(Type::I32, &x, |_, x| x.correlate(&[100, 10, 1], 0, edge));
    assert_eq!(filtered(Edge::Valid), [123, 234]);
    assert_eq!(filtered(Edge::Zero), [12, 123, 234, 340]);
    assert_eq!(filtered(Edge::Clamp), [112, 123, 234, 344]);
}

#[test]
fn pools() {
    let x = arr2(&[[1.0f32, 2.0, 9.0, 4.0, 0.0], [5.0, 0.0, 7.0, 8.0, 0.0], [3.0; 5]]).into_dyn();
    assert_eq!(
        apply::<_, f32>(Type::F32, &x, |_, x| x.max_pool(&[2, 2], &[2, 2], Edge::Valid)),
        arr2(&[[5.0f32, 9.0]]).into_dyn()
    );
    assert_eq!(
        apply::<_, f32>(Type::F32, &x, |_, x| x.mean_pool(&[2, 2], &[2, 2], Edge::Valid)),
        arr2(&[[2.0f32, 7.0]]).into_dyn()
    );
}

#[test]
fn scans_run_along_either_dimension() {
    let x = arr2(&[[3, 1, 4], [1, 5, 9]]).into_dyn();
    assert_eq!(apply::<_, i32>(Type::I32, &x, |_, x| x.cumsum(0)), arr2(&[[3, 1, 4], [4, 6, 13]]).into_dyn());
    let digits = apply::<_, i32>(Type::I32, &x, |_, x| x.scan(1, |number, digit| number * 10 + digit));
    assert_eq!(digits, arr2(&[[3, 31, 314], [1, 15, 159]]).into_dyn());
}

#[test]
fn sorting_is_stable_and_puts_nan_last() {
    let x = [2.0f32, f32::NAN, -1.0, 2.0, 0.5, -1.0, 7.0];
    assert_eq!(of_list::<_, i64>(Type::F32, &x, |_, x| x.argsort(0)), [2, 5, 4, 0, 3, 6, 1]);
    let mut long = Vec::from_iter((0..300u32).map(|it| it.wrapping_mul(2_654_435_761)));
    let sorted = of_list::<_, u32>(Type::U32, &long, |_, x| x.sort(0));
    long.sort_unstable();
    assert_eq!(sorted, long);
}

#[test]
fn scatters_and_histograms() {
    let x = [2, 0, 2, 3, 2];
    assert_eq!(of_list::<_, i64>(Type::I32, &x, |_, x| (x - 1).histogram(2)), [0, 3]);
    let added =
        of_list::<_, i32>(Type::I32, &x, |k, x| k.full(4, Type::I32, 100).scatter(0, x, x * 2, |old, new| old + new));
    assert_eq!(added, [100, 100, 112, 106]);
}

#[test]
fn a_loop_carries_arrays_until_they_settle() {
    let roots = of_list::<_, f64>(Type::F64, &[4.0, 81.0, 0.25], |k, x| {
        k.iterate(x, |root| (root * root - x).abs().max(&[0]).gt(0.0), |root| (root + x / root) / 2.0)
    });
    assert_eq!(roots, [2.0, 9.0, 0.5]);
    let fibonacci = of_list::<_, i32>(Type::I32, &[1, 2], |k, x| k.repeat(5, (x, x), |_, (a, b)| (b, a + b)).1);
    assert_eq!(fibonacci, [13, 26]);
}

#[test]
fn an_update_is_accepted_with_a_unit_dimension() {
    let k = KernelBuilder::new("f");
    let x = k.input("x", Type::I32, (1, k.dim("n")));
    k.update(x, x * 2 + x);
    let (module, mut x) = (k.finish().unwrap(), [1, 2, 3]);
    assert_eq!(super::count(&module, "memref.alloc"), 0);
    Jit::new().compile(module).unwrap().call_dyn(&mut [Arg::from(&mut x[..]).shaped(&[1, 3]).unwrap()]).unwrap();
    assert_eq!(x, [3, 6, 9]);
}

#[test]
fn a_size_that_does_not_fit_is_shown() {
    let k = KernelBuilder::new("f");
    k.output("y", k.input("x", Type::I32, k.dim("n")).slice(0, 0, 6));
    let trap = Jit::new().compile(k.finish().unwrap()).unwrap().run((&[1, 2, 3][..],)).unwrap_err();
    assert!(trap.to_string().contains("ends within its array, found 6 and 3"), "{trap}");
}
