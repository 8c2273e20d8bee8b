//! `reduce`.

use super::reducer::Reducer;
use crate::converter::{Data, Meaning, several};
use crate::scalar;
use crate::site::{Checked, Site};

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
        match scalar::constant_bits(inits[0]) {
            Some(0) => vec![sum],
            _ => vec![cx.zip(&shape, &[sum], |sum| inits[0] + sum[0])],
        }
    })
}
