//! Loops whose state a stencil reads, which trades places with a temporary.

use ndarray::{ArrayD, s};
use tightloop::{Edge, KernelBuilder, Lazy, Module, Shape, Type};

use super::{assert_outputs, count, numbered};

/// A kernel of one array, of static or unknown sizes, in which so many `swaps` are planned.
#[track_caller]
fn kernel(
    sizes: Option<[usize; 2]>,
    swaps: usize,
    body: impl for<'k> Fn(&'k KernelBuilder, Lazy<'k>) -> Lazy<'k>,
) -> Module {
    let k = KernelBuilder::new("f");
    let shape: Shape<'_> = sizes.map_or_else(|| k.dims(["rows", "columns"]).into(), Shape::new);
    k.dense_output("y", body(&k, k.input("x", Type::I32, shape.contiguous())));
    let module = k.finish().unwrap();
    assert_eq!(count(&module, "memref.copy"), swaps, "{module}");
    module
}

fn mix(x: Lazy<'_>) -> Lazy<'_> {
    x.correlate(&[1, 0, 2], 0, Edge::Wrap) % 101
}

fn mixed(x: ArrayD<i32>) -> ArrayD<i32> {
    let rows = x.shape()[0];
    ArrayD::from_shape_fn(x.shape(), |at| {
        (x[[(at[0] + rows - 1) % rows, at[1]]] + 2 * x[[(at[0] + 1) % rows, at[1]]]) % 101
    })
}

fn after(steps: usize, x: &ArrayD<i32>, step: impl Fn(ArrayD<i32>) -> ArrayD<i32>) -> ArrayD<i32> {
    (0..steps).fold(x.clone(), |x, _| step(x))
}

#[test]
fn a_state_that_is_overwritten_whole_is_swapped() {
    let x = numbered([9, 11]);
    for (sizes, steps) in [(Some([9, 11]), 0), (Some([9, 11]), 3), (Some([9, 11]), 4), (None, 3)] {
        let module = kernel(sizes, 1, |k, x| k.repeat(steps, x, |_, x| mix(x)));
        assert_outputs(&module, &[&x], &[after(steps, &x, mixed)]);
    }
}

#[test]
fn a_state_keeps_the_margins_that_a_step_leaves() {
    let smooth = |mut x: ArrayD<i32>| {
        let [rows, columns] = [x.shape()[0], x.shape()[1]];
        let inner = (&x.slice(s![..rows - 3, 1..]) + &x.slice(s![3.., ..columns - 1])) % 101;
        x.slice_mut(s![1..rows - 2, 1..]).assign(&inner);
        x[[0, 0]] += 1;
        x
    };
    for (sizes, steps, given) in
        [(Some([12, 9]), 3, [12, 9]), (Some([12, 9]), 2, [12, 9]), (None, 3, [7, 5]), (None, 3, [3, 1])]
    {
        let module = kernel(sizes, 1, |k, x| {
            let ([rows, columns], one) = ([0, 1].map(|dim| x.size(dim)), k.builder().index(1));
            k.repeat(steps, x, |_, x| {
                let inner = x.slice(0, 0, rows - 3).slice(1, 1, columns) + x.slice(0, 3, rows).slice(1, 0, columns - 1);
                x.update_slice(&[one, one], inner % 101).edit(|x| x.write([0, 0], x.read([0, 0]) + 1))
            })
        });
        let x = numbered(given);
        assert_outputs(&module, &[&x], &[after(steps, &x, smooth)]);
    }
}

#[test]
fn the_test_of_a_loop_sees_the_state_wherever_it_is() {
    for least in [3, 9, 20, 31] {
        let module = kernel(Some([9, 11]), 1, |k, x| {
            k.iterate(x, |x| x.min(&[0, 1]).lt(least), |x| x.correlate(&[1, 0, 1], 0, Edge::Wrap) / 2 + 1)
        });
        let (x, mut y) = (numbered([9, 11]), numbered([9, 11]));
        while y.iter().any(|&it| it < least) {
            y = ArrayD::from_shape_fn(y.shape(), |at| {
                (y[[(at[0] + 8) % 9, at[1]]] + y[[(at[0] + 1) % 9, at[1]]]) / 2 + 1
            });
        }
        assert_outputs(&module, &[&x], &[y]);
    }
}

#[test]
fn a_new_state_that_is_stored_anyway_is_not_copied_back() {
    let module = kernel(Some([9, 11]), 1, |k, x| {
        let (x, total) = k.repeat(3, (x, k.full((), Type::I32, 0)), |_, (x, total)| {
            let next = x.matmul(x.t().slice(1, 0, 1).broadcast([11, 11])) % 7;
            (next, total + next.max(&[0, 1]))
        });
        x + total
    });
    let (x, mut y, mut total) = (numbered([9, 11]), numbered([9, 11]), 0);
    for _ in 0..3 {
        y = ArrayD::from_shape_fn(y.shape(), |at| (0..11).map(|k| y[[at[0], k]] * y[[0, k]]).sum::<i32>() % 7);
        total += y.iter().max().unwrap();
    }
    assert_outputs(&module, &[&x], &[y + total]);
}

#[test]
fn each_of_two_nested_loops_swaps() {
    let module = kernel(Some([9, 11]), 2, |k, x| k.repeat(3, x, |_, x| mix(x) + k.repeat(3, x + 1, |_, x| mix(x))));
    let x = numbered([9, 11]);
    assert_outputs(&module, &[&x], &[after(3, &x, |x| after(3, &(&x + 1), mixed) + mixed(x))]);
}
