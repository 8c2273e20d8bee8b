//! Sorting: a stable merge sort of each row, with the comparison inline and no branch on its outcome.

use tightloop_ir::{Builder, Expr, Type};

use super::elementwise::Class;
use super::reduce::interleave;
use super::{KernelBuilder, Lazy};
use crate::{Array, LoopEmitter, Shape};

/// Sorting.
impl<'k> Lazy<'k> {
    /// In ascending order along `dim`, with NaN last.
    #[track_caller]
    pub fn sort(self, dim: usize) -> Self {
        self.builder().on_behalf_of_caller(|| self.kernel.sort_all(&[self], dim, |x, y| self.precedes(x[0], y[0]))[0])
    }

    /// The positions along `dim` in the order that [`Self::sort`] gives, as `I64`. Equal elements keep theirs.
    #[track_caller]
    pub fn argsort(self, dim: usize) -> Self {
        self.along(&self.shape(), &[dim], || {
            let positions = self.kernel.iota(self.shape(), Type::I64, dim);
            self.kernel.sort_all(&[self, positions], dim, |x, y| self.precedes(x[0], y[0]))[1]
        })
    }

    fn precedes(self, x: Expr<'k>, y: Expr<'k>) -> Expr<'k> {
        match self.class() {
            Class::Float => !x.ge(y) & x.eq(x),
            Class::Signed => x.slt(y),
            Class::Unsigned => x.ult(y),
        }
    }
}

impl KernelBuilder {
    /// Arrays of one shape, sorted together along `dim`. `precedes` gets an element of each array at two positions, and
    /// says whether the first has to come before the second. Where neither has to, the order stays.
    #[track_caller]
    pub fn sort_all<'k>(
        &'k self,
        arrays: &[Lazy<'k>],
        dim: usize,
        precedes: impl FnOnce(&[Expr<'k>], &[Expr<'k>]) -> Expr<'k>,
    ) -> Vec<Lazy<'k>> {
        let (b, host) = (self.builder(), self.builder().client());
        let Some(shape) = self.one_shape(arrays).filter(|shape| shape.check_dims(b, &[dim])) else {
            return arrays.into();
        };
        let precedes = |x: &[Expr<'k>], y: &[Expr<'k>]| b.on_behalf_of(host, || precedes(x, y));
        b.on_behalf_of_caller(|| {
            let extent = shape.extents()[dim];
            let (count, two_rows) = (extent.expr(b), Shape::from((2, extent)));
            let scratch = Vec::from_iter(arrays.iter().map(|array| self.temporary(array.element_type(), &two_rows)));
            self.edit_all(arrays, |sorted| {
                LoopEmitter::new(b, shape.without(&[dim])).fold((), |row, ()| {
                    let pairs = || sorted.iter().zip(&scratch);
                    let place = |at| interleave(row, &[dim], &[at]);
                    b.range(0, count)
                        .for_each(|at| pairs().for_each(|(from, to)| to.write((0, at), from.read(&place(at)[..]))));
                    let side = merge_sort(b, &scratch, count, precedes);
                    b.range(0, count)
                        .for_each(|at| pairs().for_each(|(to, from)| to.write(&place(at)[..], from.read((side, at)))));
                });
            })
        })
    }
}

/// Sorts the first of the two rows of each of `arrays`, and gives the row that the result ends up in.
fn merge_sort<'k>(
    b: Builder<'k>,
    arrays: &[Array<'k>],
    count: Expr<'k>,
    precedes: impl FnOnce(&[Expr<'k>], &[Expr<'k>]) -> Expr<'k>,
) -> Expr<'k> {
    let merge_runs = |(width, side): (Expr<'k>, Expr<'k>)| {
        b.range(0, count).step(width * 2).for_each(|start| {
            let [middle, end] = [width, width * 2].map(|length| (start + length).smin(count));
            b.range(start, end).no_vectorize().fold(start, |out, left| {
                // As many have been taken as have been written.
                let right = middle + out - left;
                let heads =
                    |at: Expr<'k>| Vec::from_iter(arrays.iter().map(|it| it.read((side & 1, at.umin(end - 1)))));
                let (lefts, rights) = (heads(left), heads(right));
                let takes_right = left.eq(middle) | right.ult(end) & precedes(&rights, &lefts);
                for (array, (&left, &right)) in arrays.iter().zip(lefts.iter().zip(&rights)) {
                    array.write((!side & 1, out), takes_right.select(right, left));
                }
                left + (!takes_right).cast(Type::INDEX)
            });
        });
        (width * 2, side + 1)
    };
    b.while_loop((b.index(1), b.index(0)), |(width, _)| width.slt(count), merge_runs).1 & 1
}
