//! Sums of products: `dot`, `dot_general` and `convolution`. They work at full precision, whatever the op would accept.

use tightloop_ir::{Expr, FastMath};
use tightloop_loop_emitter::LoopEmitter;

use super::padding::{Padding, Window, padded};
use crate::converter::{Converter, Data, Meaning, shape_of, single};
use crate::scalar;
use crate::site::{Checked, Site, ensure};
use crate::text::attributes::{CONVOLUTION, DOT, DOT_ALGORITHM, PRECISION};
use crate::types::{Class, Element, Tensor, placed};

pub(crate) fn dot(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [lhs, rhs] = op.operands()?;
    let are_matrices = [lhs, rhs].iter().all(|side| matches!(side.rank(), 1 | 2));
    ensure!(op, are_matrices, "needs vectors or matrices, found {lhs} and {rhs}");
    contraction(op, [Vec::new(), Vec::new()], [vec![lhs.rank() - 1], vec![0]])
}

pub(crate) fn dot_general(op: Site<'_>) -> Checked<Meaning<'_>> {
    let (sides, numbers) = (op.operands::<2>()?, op.record("dot_dimension_numbers", &DOT)?);
    let list = |field: usize| numbers.dims(DOT.lists[field], sides[field % 2].rank());
    let (batch, summed) = ([list(0)?, list(1)?], [list(2)?, list(3)?]);
    for side in 0..2 {
        op.disjoint((DOT.lists[side], &batch[side]), (DOT.lists[2 + side], &summed[side]))?;
    }
    if op.find("algorithm").is_some() {
        let algorithm = op.record("algorithm", &DOT_ALGORITHM)?;
        for name in ["lhs_component_count", "rhs_component_count", "num_primitive_operations"] {
            let count = algorithm.integer(name)?;
            ensure!(op, count > 0, "needs '{name}' to be positive, found {count}");
        }
    }
    contraction(op, batch, summed)
}

fn contraction(op: Site<'_>, batch: [Vec<usize>; 2], summed: [Vec<usize>; 2]) -> Checked<Meaning<'_>> {
    let [lhs, rhs] = op.operands()?;
    for (role, [left, right]) in [("batching", &batch), ("contracting", &summed)] {
        let (left, right) = (lhs.sizes(left), rhs.sizes(right));
        ensure!(op, left == right, "needs {role} dimensions of the same sizes, found {left:?} and {right:?}");
    }
    let free = |tensor: Tensor<'_>, side: usize| tensor.sizes(&tensor.dims_except(&[&batch[side], &summed[side]]));
    let shape = [lhs.sizes(&batch[0]), free(lhs, 0), free(rhs, 1)].concat();
    sum_of_products(op, &shape, move |cx, [lhs, rhs], _| {
        let pairs = |[left, right]: [Vec<usize>; 2]| Vec::from_iter(left.into_iter().zip(right));
        cx.lazy(lhs).contract(cx.lazy(rhs), &pairs(batch), &pairs(summed)).into()
    })
}

/// The meaning of an op whose result, of `shape`, is what `sum` gives for its operands in the type that is summed in.
fn sum_of_products<'m>(
    op: Site<'m>,
    shape: &[i64],
    sum: impl for<'k> FnOnce(&Converter<'k>, [Data<'k>; 2], Element) -> Data<'k> + 'm,
) -> Checked<Meaning<'m>> {
    let (sides, result) = (op.operands::<2>()?, op.gives(shape, op.result()?.element)?);
    if op.find("precision_config").is_some() {
        op.property("precision_config", "a list of up to two #stablehlo<precision ...>", |attr| {
            let items = op.module.as_array(attr).filter(|items| items.len() <= 2)?;
            items.iter().try_for_each(|&item| PRECISION.keyword(op.module, item).map(drop))
        })?;
    }
    let working = result.element.working();
    single(move |cx, operands| {
        if sides[0].count() == 0 || sides[1].count() == 0 {
            return cx.zeros(result);
        }
        let factors = [0, 1].map(|side| converted(cx, operands[side], sides[side], working));
        converted(cx, sum(cx, factors, working), Tensor { element: working, ..result }, result.element)
    })
}

fn converted<'k>(cx: &Converter<'k>, x: Data<'k>, from: Tensor<'_>, to: Element) -> Data<'k> {
    if from.element == to { x } else { cx.zip(from.shape, &[x], |it| scalar::convert(it[0], from.element, to)) }
}

pub(crate) fn convolution(op: Site<'_>) -> Checked<Meaning<'_>> {
    let ([lhs, rhs], numbers) = (op.operands()?, op.record("dimension_numbers", &CONVOLUTION)?);
    let rank = lhs.rank();
    ensure!(op, rhs.rank() == rank, "needs operands of one rank, found {lhs} and {rhs}");
    let layout = |name| numbers.per_dim(name, rank, 0).and_then(|_| numbers.dims(name, rank));
    // Batch, feature and space for the input and the output; input feature, output feature and space for the kernel.
    let (input, kernel, output) = (layout("input")?, layout("kernel")?, layout("output")?);
    ensure!(op, rank >= 2, "needs operands of rank 2 at least, found {lhs}");
    let (input_sizes, kernel_sizes) = (lhs.sizes(&input), rhs.sizes(&kernel));
    let windows =
        Window::all(op, &input_sizes[2..], &kernel_sizes[2..], ["window_strides", "lhs_dilation", "rhs_dilation"])?;
    let reversed = op.or("window_reversal", vec![0; rank - 2], |op, name| op.per_dim(name, rank - 2, -1))?;
    let groups = Groups::new(op, [input_sizes[0], input_sizes[1]], [kernel_sizes[0], kernel_sizes[1]])?;

    let sizes = [groups.batch_size, kernel_sizes[1]].into_iter().chain(windows.iter().map(|window| window.count()));
    let shape = placed(&output, sizes);
    let unpadded = input_sizes[..2].iter().map(|&size| Padding::none(size));
    let paddings = placed(&input, unpadded.chain(windows.iter().map(|window| window.padding)));
    sum_of_products(op, &shape.clone(), move |cx, [lhs, rhs], working| {
        let (b, zero) = (cx.b, cx.b.constant(working.ty, 0));
        let lhs = padded(cx, lhs, &paddings, zero);
        // The loops follow the kernel's layout.
        let mut summed = Vec::from_iter((0..rank).filter(|&role| role != 1));
        summed.sort_by_key(|&role| kernel[role]);
        cx.tabulate(&shape, |index| {
            let (out_feature, places) = (index[output[1]], output[2..].iter().map(|&dim| index[dim]));
            let extents = Vec::from_iter(summed.iter().map(|&role| kernel_sizes[role]));
            LoopEmitter::new(b, shape_of(&extents)).fold(zero, |steps, sum| {
                let mut tap = vec![out_feature; rank];
                summed.iter().zip(steps.iter()).for_each(|(&role, &step)| tap[role] = step);
                let spatial = places.clone().enumerate().map(|(dim, place)| {
                    let (window, step) = (windows[dim], tap[2 + dim]);
                    window.coordinate(place, if reversed[dim] == 0 { step } else { (window.size - 1) - step })
                });
                let source =
                    placed(&input, groups.source(index[output[0]], tap[0], out_feature).into_iter().chain(spatial));
                let (x, weight) = (lhs.at(&source), rhs.at(&placed(&kernel, tap)));
                match working.class {
                    Class::Boolean => sum | x & weight,
                    _ => b.with_fastmath(FastMath::REASSOC | FastMath::CONTRACT, || sum + x * weight),
                }
            })
        })
    })
}

/// How a convolution splits its output features into groups, each with its own part of the batch or of the features.
struct Groups {
    of_batch: i64,
    of_features: i64,
    /// The sizes of one group.
    batch_size: i64,
    in_features: i64,
    out_features: i64,
}

impl Groups {
    fn new(op: Site<'_>, [batch, features]: [i64; 2], [in_features, out_features]: [i64; 2]) -> Checked<Self> {
        let (of_batch, of_features) = (op.integer("batch_group_count")?, op.integer("feature_group_count")?);
        let count = of_batch.max(of_features);
        ensure!(
            op,
            of_batch.min(of_features) == 1,
            "needs positive group counts of which one is 1, found {of_batch} for the batch and {of_features} for features"
        );
        for (what, size, groups) in [
            ("a batch", batch, of_batch),
            ("input features", features, of_features),
            ("output features", out_features, count),
        ] {
            ensure!(op, size % groups == 0, "needs {what} that {groups} groups can share, found {size}");
        }
        let wanted = features / of_features;
        ensure!(op, in_features == wanted, "needs a kernel with {wanted} input features, found {in_features}");
        Ok(Self {
            of_batch,
            of_features,
            batch_size: batch / of_batch,
            in_features,
            out_features: out_features / count,
        })
    }

    /// The batch and the feature of the input that the group of `out_feature` means by these.
    fn source<'k>(&self, batch: Expr<'k>, in_feature: Expr<'k>, out_feature: Expr<'k>) -> [Expr<'k>; 2] {
        let in_group = |at, groups, size| match (groups, self.out_features) {
            (1, _) => at,
            (_, 1) => out_feature * size + at,
            (_, features) => out_feature.udiv(features) * size + at,
        };
        [in_group(batch, self.of_batch, self.batch_size), in_group(in_feature, self.of_features, self.in_features)]
    }
}
