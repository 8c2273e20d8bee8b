//! The ops that look at whole dimensions: `reduce`, `sort` and `top_k`.

use tightloop_ir::{Expr, Type};

use super::reducer::Reducer;
use crate::converter::{Data, Meaning, several};
use crate::scalar;
use crate::site::{Checked, Site, ensure};
use crate::types::{Class, Element};

pub(crate) fn reduce(op: Site<'_>) -> Checked<Meaning<'_>> {
    let (x, reducer) = Reducer::with_inits(op)?;
    let mut dims = op.dims("dimensions", x.rank())?;
    dims.sort_unstable();
    let shape = x.sizes(&x.dims_except(&[&dims]));
    op.gives_each(&shape, &reducer.elements)?;
    several(move |cx, operands| {
        let (inputs, inits) = reducer.split(cx, operands, x.shape);
        if !reducer.is_sum(op.module) {
            let combine = |earlier: &[_], later: &[_]| reducer.combine(cx, earlier, later);
            return Data::of_all(cx.k.reduce_all(&cx.lazies(&inputs), &dims, &inits, combine));
        }
        let sum = Data::from(cx.lazy(inputs[0]).sum(&dims));
        vec![cx.tabulate(&shape, |index| inits[0] + sum.at(index))]
    })
}

/// It is stable whether or not that is asked for.
pub(crate) fn sort(op: Site<'_>) -> Checked<Meaning<'_>> {
    let inputs = op.all_operands()?;
    let shape = op.common_shape("inputs", &inputs)?;
    let elements = Vec::from_iter(inputs.iter().map(|input| input.element));
    op.gives_each(shape, &elements)?;
    op.or("is_stable", false, Site::flag)?;
    let (dim, rank) = (op.or("dimension", -1, Site::integer)?, shape.len() as i64);
    ensure!(op, (-rank..rank).contains(&dim), "needs 'dimension' to be from -{rank} to below {rank}, found {dim}");
    let pairs = Vec::from_iter(elements.iter().flat_map(|&element| [element; 2]));
    let comparator = op.scalar_body(0, &pairs, &[Element::BOOLEAN])?;
    several(move |cx, operands| {
        Data::of_all(cx.k.sort_all(&cx.lazies(operands), dim.rem_euclid(rank) as usize, |a, b| {
            cx.apply(comparator, &Vec::from_iter(a.iter().zip(b).flat_map(|(&a, &b)| [a, b])))[0]
        }))
    })
}

/// The `k` largest of each row and their positions. Floats have their total order, and of equal elements the first wins.
pub(crate) fn top_k(op: Site<'_>) -> Checked<Meaning<'_>> {
    let ([x], count) = (op.operands()?, op.integer("k")?);
    let Some((&length, rows)) = x.shape.split_last() else { return op.fail(format_args!("needs a row, found {x}")) };
    ensure!(op, (0..=length).contains(&count), "needs 'k' to be from 0 to {length}, found {count}");
    op.gives_each(&[rows, &[count]].concat(), &[x.element, Element::I32])?;
    several(move |cx, operands| {
        let positions = cx.tabulate(x.shape, |index| index[rows.len()].cast(Type::I32));
        let sorted =
            cx.k.sort_all(&cx.lazies(&[operands[0], positions]), rows.len(), |a, b| is_greater(a[0], b[0], x.element));
        sorted.into_iter().map(|all| all.slice(rows.len(), 0, count as usize).into()).collect()
    })
}

fn is_greater<'k>(a: Expr<'k>, b: Expr<'k>, element: Element) -> Expr<'k> {
    match element.class {
        Class::Float => scalar::total_order_key(a, element).sgt(scalar::total_order_key(b, element)),
        class => scalar::compare("GT", a, b, class),
    }
}
