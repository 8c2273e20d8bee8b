//! What a host pays for a call, and what it gains by fusion: `cargo bench --features ndarray --bench calls`.

use std::hint::black_box;

use criterion::Criterion;
use ndarray::Array1;
use tightloop::{Arg, In, Jit, Kernel, KernelBuilder, Module, Out, Shape, Type};

/// `y = a * x + 1`, on three contiguous elements or on a view of any size and stride.
fn small_kernel(is_static: bool) -> Kernel {
    let k = KernelBuilder::new("small");
    let shape = if is_static { Shape::from(3).contiguous() } else { k.dim("n").into() };
    k.output("y", k.scalar("a", Type::F64) * k.input("x", Type::F64, shape) + 1.0);
    Jit::new().compile(k.finish().unwrap()).unwrap()
}

fn calls(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("three elements");
    let (x, mut y) = ([1.0, 2.0, 3.0], [0.0; 3]);
    for (name, is_static) in [("typed, static size", true), ("typed, any size", false)] {
        let kernel = small_kernel(is_static).typed::<(f64, In<f64>, Out<f64>), ()>().unwrap();
        kernel.call((2.0, &x, &mut y)).unwrap();
        assert_eq!(std::mem::take(&mut y), [3.0, 5.0, 7.0]);
        group.bench_function(name, |bencher| {
            bencher.iter(|| kernel.call((black_box(2.0), black_box(&x[..]), black_box(&mut y[..]))).unwrap());
        });
    }
    let kernel = small_kernel(false);
    group.bench_function("dynamic", |bencher| {
        bencher.iter(|| kernel.call_dyn(&mut [Arg::from(2.0), Arg::from(&x[..]), Arg::from(&mut y[..])]).unwrap());
    });
}

/// Five operations, for `ndarray` and tightloop alike.
macro_rules! formula {
    ($a:expr, $b:expr, $c:expr) => {
        ($a + $b) * ($a - $c) + $b * $c
    };
}

fn fused_module() -> Module {
    let k = KernelBuilder::new("formula");
    let [a, b, c] = ["a", "b", "c"].map(|name| k.input(name, Type::F32, k.dim("n")));
    k.output("y", formula!(a, b, c));
    k.finish().unwrap()
}

fn fusion(criterion: &mut Criterion) {
    const ELEMENTS: usize = 1_000_000;
    let mut group = criterion.benchmark_group("five operations");
    let jit = Jit::new();
    let kernel = jit.compile(fused_module()).unwrap();
    let [a, b, c] = [1.0, 2.0, 3.0].map(|end| Array1::<f32>::linspace(0.0, end, ELEMENTS));
    let run = |y: &mut Array1<f32>| kernel.call((a.view(), b.view(), c.view(), y.view_mut())).unwrap();
    let mut y = Array1::zeros(ELEMENTS);
    run(&mut y);
    assert_eq!(y, formula!(&a, &b, &c));

    group.bench_function("ndarray", |bencher| bencher.iter(|| formula!(&a, &b, &c)));
    group.bench_function("tightloop", |bencher| bencher.iter(|| run(&mut y)));
    group.bench_function("tightloop, into a new array", |bencher| bencher.iter(|| run(&mut Array1::zeros(ELEMENTS))));
    group.bench_function("build", |bencher| bencher.iter(fused_module));
    group.bench_function("build and compile", |bencher| bencher.iter(|| jit.compile(fused_module()).unwrap()));
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    calls(&mut criterion);
    fusion(&mut criterion);
    criterion.final_summary();
}
