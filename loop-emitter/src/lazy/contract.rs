//! Sums of products: matrix products and their generalization.

use tightloop_ir::{FastMath, Type};

use super::Lazy;
use super::reduce::{at_least_single, interleave, sum_in_blocks};
use crate::Extent;

/// Contractions.
impl<'k> Lazy<'k> {
    /// The matrix product, as NumPy's `matmul`: dimensions before the last two are stacks of matrices, and broadcast,
    /// and an array of rank 1 is a row on the left and a column on the right.
    #[track_caller]
    pub fn matmul(self, other: Self) -> Self {
        let (own, others) = (self.shape(), other.shape());
        let [rank, other_rank] = [own.rank(), others.rank()];
        if rank == 0 || other_rank == 0 {
            return self.refuse(format!("expected vectors or matrices to multiply, found {own} and {others}"));
        }
        self.builder().on_behalf_of_caller(|| {
            if rank == 1 || other_rank <= 2 {
                return self.contract(other, &[], &[(rank - 1, other_rank.saturating_sub(2))]);
            }
            let [(stack, matrix), (other_stack, other_matrix)] =
                [&own, &others].map(|it| it.extents().split_at(it.rank() - 2));
            let stack = self.kernel.broadcast_shapes(stack.into(), other_stack.into());
            let stacked = |array: Self, matrix: &[Extent<'k>]| array.broadcast(&[stack.extents(), matrix].concat()[..]);
            let batch = Vec::from_iter((0..stack.rank()).map(|dim| (dim, dim)));
            stacked(self, matrix).contract(stacked(other, other_matrix), &batch, &[(stack.rank() + 1, stack.rank())])
        })
    }

    /// The sums of products over the pairs of dimensions `summed`, one of this array and one of `other`, for each index
    /// of the pairs `batch`. The result has the dimensions of `batch`, then the rest of this array's, then `other`'s.
    ///
    /// As in a BLAS, floats are added in blocks and in any order, and a product may fuse with its sum. `f16` and `bf16`
    /// are computed in `f32`. Every element of both arrays counts as read.
    #[track_caller]
    pub fn contract(self, other: Self, batch: &[(usize, usize)], summed: &[(usize, usize)]) -> Self {
        let (b, own, others) = (self.builder(), self.shape(), other.shape());
        let (paired, other_paired): (Vec<usize>, Vec<usize>) = batch.iter().chain(summed).copied().unzip();
        if !(other.check_kernel(self.kernel) && own.check_dims(b, &paired) && others.check_dims(b, &other_paired)) {
            return self;
        }
        if self.element_type() != other.element_type() {
            return self.refuse(format!(
                "expected arrays of one type, found {} and {}",
                self.type_name(),
                other.type_name()
            ));
        }
        b.on_behalf_of_caller(|| {
            for (&dim, &other_dim) in paired.iter().zip(&other_paired) {
                self.kernel.require_equal(own.extents()[dim], others.extents()[other_dim], dim);
            }
            let ty = at_least_single(self.element_type());
            // Vectors run along the right side's own dimensions. With those last, the planner sees when a copy pays.
            let other_free = (0..others.rank()).filter(|dim| !other_paired.contains(dim));
            let (lhs, rhs) = (
                self.strict().cast(ty),
                other.strict().transpose(&Vec::from_iter(other_paired.iter().copied().chain(other_free))).cast(ty),
            );

            let extents = Vec::from_iter(paired.iter().map(|&dim| own.extents()[dim]));
            let (stack, terms) = extents.split_at(batch.len());
            let (rows, columns) = (own.without(&paired), others.without(&other_paired));
            let product = self.kernel.map(&[stack, rows.extents(), columns.extents()].concat()[..], |index| {
                let (stack, rest) = index.split_at(batch.len());
                let (row, column) = rest.split_at(rows.rank());
                sum_in_blocks(b, terms, ty, |term, sum| {
                    let x = lhs.within(&interleave(row, &paired, &[stack, term].concat())[..]);
                    let y = rhs.within(&[stack, term, column].concat()[..]);
                    let liberties = FastMath::REASSOC | FastMath::CONTRACT;
                    if ty == Type::I1 { sum | x & y } else { b.with_fastmath(liberties, || sum + x * y) }
                })
            });
            product.typed(ty).cast(self.element_type())
        })
    }
}
