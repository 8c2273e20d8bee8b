//! Lazy arrays that rearrange others: each maps its index back to that of its operand.

use tightloop_ir::{Emit, Expr, Operand, Type};

use super::{KernelBuilder, Lazy};
use crate::shape::{check_permutation, require};
use crate::{Extent, Index, Shape};

/// Views. Sizes that cannot be checked now are checked when the kernel runs.
impl<'k> Lazy<'k> {
    /// Stretched to `shape`, by NumPy's rule.
    #[track_caller]
    pub fn broadcast(self, shape: impl Into<Shape<'k>>) -> Self {
        let shape: Shape<'k> = shape.into();
        let dims = Vec::from_iter(shape.rank().saturating_sub(self.shape().rank())..shape.rank());
        self.broadcast_in_dims(shape, &dims)
    }

    /// Stretched to `shape`, where dimension `k` of this array becomes dimension `dims[k]`.
    #[track_caller]
    pub fn broadcast_in_dims(self, shape: impl Into<Shape<'k>>, dims: &[usize]) -> Self {
        let (own, shape): (_, Shape<'k>) = (self.shape(), shape.into());
        self.along(&shape, dims, || {
            for (&extent, &dim) in own.extents().iter().zip(dims) {
                self.kernel.require_stretchable(extent, shape.extents()[dim], dim);
            }
            self.view(shape.clone(), |index| index.source_of_broadcast(&own, dims))
        })
    }

    /// With dimension `permutation[k]` as dimension `k`.
    #[track_caller]
    pub fn transpose(self, permutation: &[usize]) -> Self {
        let own = self.shape();
        if let Err(message) = check_permutation(permutation, own.rank()) {
            return self.refuse(message);
        }
        if permutation.is_sorted() && own.major_to_minor().is_sorted() {
            return self;
        }
        let shape = Shape::new(permutation.iter().map(|&dim| own.extents()[dim]));
        self.view(shape, |index| index.source_of_transpose(permutation))
    }

    /// With the last two dimensions swapped: the transpose of a matrix, or of each in a stack.
    #[track_caller]
    pub fn t(self) -> Self {
        let mut permutation = Vec::from_iter(0..self.rank());
        if let [.., rows, columns] = &mut permutation[..] {
            std::mem::swap(rows, columns);
        }
        self.transpose(&permutation)
    }

    /// The same elements in row-major order, under a shape with as many.
    #[track_caller]
    pub fn reshape(self, shape: impl Into<Shape<'k>>) -> Self {
        let (b, own, shape): (_, _, Shape<'k>) = (self.builder(), self.shape(), shape.into());
        b.on_behalf_of_caller(|| {
            own.element_count(b).require_equal(b, shape.element_count(b), "the numbers of elements")
        });
        self.view(shape.clone(), |index| index.source_of_reshape(&shape, &own))
    }

    /// With a new dimension of extent 1 at position `dim`, for broadcasting.
    #[track_caller]
    pub fn insert_dim(self, dim: usize) -> Self {
        let mut extents = self.shape().extents().to_vec();
        extents.insert(dim.min(extents.len()), 1.into());
        let shape = Shape::new(extents);
        self.along(&shape, &[dim], || self.view(shape.clone(), |index| index.source_of_reshape(&shape, &self.shape())))
    }

    /// The part from `start` up to but not including `end` in dimension `dim`.
    #[track_caller]
    pub fn slice(self, dim: usize, start: impl Into<Extent<'k>>, end: impl Into<Extent<'k>>) -> Self {
        let (b, own) = (self.builder(), self.shape());
        let (start, end): (Extent<'k>, Extent<'k>) = (start.into(), end.into());
        self.along(&own, &[dim], || {
            start.require_at_most(b, end, "a slice that starts no later than it ends");
            end.require_at_most(b, own.extents()[dim], "a slice that ends within its array");
            self.view(own.clone().resized(dim, end.minus(b, start)), |index| index.shifted(dim, start.expr(b)))
        })
    }

    /// The first element and every `step`th after it in dimension `dim`.
    #[track_caller]
    pub fn step_by(self, dim: usize, step: impl Into<Extent<'k>>) -> Self {
        let (b, own, step): (_, _, Extent<'k>) = (self.builder(), self.shape(), step.into());
        self.along(&own, &[dim], || {
            Extent::from(1).require_at_most(b, step, "a positive step");
            let shape = own.clone().resized(dim, own.extents()[dim].div_ceil(b, step));
            self.view(shape, |index| index.with(dim, index[dim] * step.expr(b)))
        })
    }

    /// Backwards along each of `dims`.
    #[track_caller]
    pub fn reverse(self, dims: &[usize]) -> Self {
        let own = self.shape();
        self.along(&own, dims, || self.view(own.clone(), |index| index.source_of_reverse(&own, dims)))
    }

    /// With `before` copies of `value` at the start of dimension `dim`, and `after` at its end.
    #[track_caller]
    pub fn pad(self, dim: usize, before: usize, after: usize, value: impl Operand<'k>) -> Self {
        let (b, own) = (self.builder(), self.shape());
        self.along(&own, &[dim], || {
            let extent = own.extents()[dim];
            let shape = own.clone().resized(dim, extent.plus(b, Extent::from(before).plus(b, after.into())));
            let padded = self.kernel.map(shape, |index| {
                let source = index.with(dim, index[dim] - before);
                b.if_else(
                    source[dim].ult(extent.expr(b)),
                    || self.within(&source),
                    || b.constant(self.element_type(), value),
                )
            });
            padded.signed_like(self)
        })
    }

    /// The entries of dimension `dim` that the integers of `indices` pick, as NumPy's `take` does: the dimensions of
    /// `indices` replace that one. A byte counts from 0 to 255. An index that is negative or too large stops the kernel
    /// with an error.
    #[track_caller]
    pub fn gather(self, dim: usize, indices: Self) -> Self {
        let (b, own, picked) = (self.builder(), self.shape(), indices.shape());
        self.along(&own, &[dim], || {
            let shape = Shape::new([&own.extents()[..dim], picked.extents(), &own.extents()[dim + 1..]].concat());
            let extent = own.extents()[dim];
            let always_fits = indices.width() <= 8 && extent.as_static().is_some_and(|size| size >= 256);
            let gathered = self.kernel.map(shape, |index| {
                let (leading, rest) = index.split_at(dim);
                let (picking, trailing) = rest.split_at(picked.rank());
                let at = indices.coordinate(picking);
                let source = [leading, &[at], trailing].concat();
                // An input's own load is checked, and its error names the input.
                if self.input().is_some() {
                    return self.at(&source[..]);
                }
                if !always_fits {
                    require(at.ult(extent.expr(b)), "expected the indices of a gather to be below its array's size");
                }
                self.within(&source[..])
            });
            gathered.signed_like(self)
        })
    }

    /// The array of `shape` whose elements are this one's at `source`.
    #[track_caller]
    pub(super) fn view(self, shape: Shape<'k>, source: impl FnOnce(&Index<'k>) -> Index<'k>) -> Self {
        self.builder()
            .on_behalf_of_caller(|| self.kernel.map(shape, |index| self.within(source(index))))
            .signed_like(self)
    }

    /// The element at `index` of these integers, as a coordinate. A byte counts from 0 to 255, whatever its sign.
    pub(super) fn coordinate(self, index: &[Expr<'k>]) -> Expr<'k> {
        let (b, ty) = (self.builder(), self.element_type());
        b.int_cast(self.within(index), Type::INDEX, !(ty.is_unsigned() || ty == Type::I8))
    }
}

impl KernelBuilder {
    /// `parts` one after another along dimension `dim`. They must agree in the other dimensions.
    #[track_caller]
    pub fn concatenate<'k>(&'k self, dim: usize, parts: &[Lazy<'k>]) -> Lazy<'k> {
        let b = self.builder();
        let first = parts.first().map(|first| (*first, first.shape()));
        let is_alike =
            |shape: &Shape<'k>| parts.iter().all(|it| it.check_kernel(self) && it.shape().rank() == shape.rank());
        let Some((first, shape)) = first.filter(|(_, shape)| is_alike(shape)) else {
            let shapes: Vec<String> = parts.iter().map(|part| part.shape().to_string()).collect();
            let failed = b.fail(format!("expected some arrays of one rank, found ({})", shapes.join(", ")));
            return self.map((), |_| failed);
        };
        first.along(&shape, &[dim], || {
            let (mut placed, mut end) = (Vec::new(), Extent::from(0));
            for &part in parts {
                let own = part.shape();
                first.require_sign_of(part);
                for other in (0..shape.rank()).filter(|&other| other != dim) {
                    self.require_equal(shape.extents()[other], own.extents()[other], other);
                }
                placed.push((part, end));
                end = end.plus(b, own.extents()[dim]);
            }
            self.map(shape.clone().resized(dim, end), |index| element_of_parts(&placed, dim, index)).signed_like(first)
        })
    }
}

/// The element at `index` of parts that start where they are paired with, found by bisection.
fn element_of_parts<'k>(placed: &[(Lazy<'k>, Extent<'k>)], dim: usize, index: &Index<'k>) -> Expr<'k> {
    let (low, high) = placed.split_at(placed.len() / 2);
    let (part, start) = high[0];
    let (b, start) = (part.builder(), start.expr(part.builder()));
    if low.is_empty() {
        return part.within(index.with(dim, index[dim] - start));
    }
    b.if_else(index[dim].ult(start), || element_of_parts(low, dim, index), || element_of_parts(high, dim, index))
}
