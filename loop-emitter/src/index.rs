//! The position of an element, and where that element comes from in the operand of a view.

use std::ops::Deref;

use tightloop_ir::dialect::arith;
use tightloop_ir::{Builder, Expr, Op, Operand};

use crate::shape::check_permutation;
use crate::stage::BY_EXTENT;
use crate::{Extent, Shape};

/// One coordinate of type `index` for each dimension; it dereferences to them.
///
/// An index that was made from a linear position remembers it, and gives it back for any shape laid out the same way.
#[derive(Clone, Debug)]
pub struct Index<'b> {
    builder: Builder<'b>,
    coordinates: Vec<Expr<'b>>,
    linear: Option<(Expr<'b>, Shape<'b>)>,
}

impl<'b> Deref for Index<'b> {
    type Target = [Expr<'b>];

    fn deref(&self) -> &[Expr<'b>] {
        &self.coordinates
    }
}

impl<'b> Index<'b> {
    /// The index with these coordinates.
    #[track_caller]
    pub fn new(b: Builder<'b>, coordinates: impl IntoIterator<Item: Operand<'b>>) -> Self {
        let coordinates: Vec<_> = coordinates.into_iter().collect();
        let coordinates = b.on_behalf_of_caller(|| coordinates.into_iter().map(|at| b.index(at)).collect());
        Self { builder: b, coordinates, linear: None }
    }

    /// The index of the element that stands at `linear` when `shape` is laid out densely.
    #[track_caller]
    pub fn from_linear(linear: Expr<'b>, shape: &Shape<'b>) -> Self {
        let b = linear.builder();
        let mut rest = b.index(linear);
        let mut coordinates = vec![rest; shape.rank()];
        if let [minor @ .., major] = shape.minor_to_major() {
            for &dim in minor {
                let extent = shape.extents()[dim].expr(b);
                (coordinates[dim], rest) = (rest.urem(extent), rest.udiv(extent));
            }
            coordinates[*major] = rest;
        }
        Self { builder: b, coordinates, linear: Some((linear, shape.clone())) }
    }

    /// Where this element stands when `shape` is laid out densely.
    #[track_caller]
    pub fn linear(&self, shape: &Shape<'b>) -> Expr<'b> {
        let b = self.builder;
        let is_alike = |own: &Shape<'b>| own.minor_to_major() == shape.minor_to_major() && own.has_same_extents(shape);
        match (&self.linear, shape.minor_to_major()) {
            (Some((linear, own)), _) if is_alike(own) => *linear,
            (_, [minor @ .., major]) if self.check_rank(shape.rank()) => b.on_behalf_of_caller(|| {
                minor.iter().rev().fold(self[*major], |linear, &dim| linear * shape.extents()[dim].expr(b) + self[dim])
            }),
            _ => b.index(0),
        }
    }

    /// This index with another coordinate in dimension `dim`.
    #[track_caller]
    #[must_use]
    pub fn with(&self, dim: usize, coordinate: impl Operand<'b>) -> Self {
        let coordinate = self.builder.index(coordinate);
        self.edited(&[dim], |_, _| coordinate)
    }

    /// This index moved by `distance` along dimension `dim`.
    #[track_caller]
    #[must_use]
    pub fn shifted(&self, dim: usize, distance: impl Operand<'b>) -> Self {
        self.edited(&[dim], |_, at| at + distance)
    }

    /// The source in an `operand` whose dimension `k` became dimension `dims[k]` of a broadcast. A dimension whose
    /// extent is a static 1 is stretched.
    #[track_caller]
    #[must_use]
    pub fn source_of_broadcast(&self, operand: &Shape<'b>, dims: &[usize]) -> Self {
        let b = self.builder;
        if dims.len() != operand.rank() || dims.iter().any(|&dim| dim >= self.len()) {
            let message = format!("expected {} dimensions below {}, found {dims:?}", operand.rank(), self.len());
            return Self::new(b, vec![b.fail(message); operand.rank()]);
        }
        let source = |(&dim, extent): (&usize, &Extent<'b>)| match extent.as_static() {
            Some(1) => b.index(0),
            _ => self[dim],
        };
        Self::new(b, dims.iter().zip(operand.extents()).map(source))
    }

    /// The source in the operand of a transpose whose dimension `k` is the operand's dimension `permutation[k]`.
    #[track_caller]
    #[must_use]
    pub fn source_of_transpose(&self, permutation: &[usize]) -> Self {
        let mut source = self.coordinates.clone();
        match check_permutation(permutation, self.len()) {
            Ok(()) => permutation.iter().zip(self.iter()).for_each(|(&dim, &at)| source[dim] = at),
            Err(message) => _ = self.builder.fail(message),
        }
        Self::new(self.builder, source)
    }

    /// The source in the operand of a slice that takes every `steps[k]`th element from `starts[k]` on.
    #[track_caller]
    #[must_use]
    pub fn source_of_slice(&self, starts: &[impl Operand<'b>], steps: &[impl Operand<'b>]) -> Self {
        if !(self.check_rank(starts.len()) && self.check_rank(steps.len())) {
            return self.clone();
        }
        self.edited(&Vec::from_iter(0..self.len()), |dim, at| at * steps[dim] + starts[dim])
    }

    /// The source in an array of `shape` that is reversed along `dims`.
    #[track_caller]
    #[must_use]
    pub fn source_of_reverse(&self, shape: &Shape<'b>, dims: &[usize]) -> Self {
        if !self.check_rank(shape.rank()) {
            return self.clone();
        }
        self.edited(dims, |dim, at| shape.extents()[dim].expr(self.builder) - 1 - at)
    }

    /// The source in an `operand` that was reshaped to `result`, which keeps the row-major order of the elements.
    #[track_caller]
    #[must_use]
    pub fn source_of_reshape(&self, result: &Shape<'b>, operand: &Shape<'b>) -> Self {
        let b = self.builder;
        let mut source = vec![b.index(0); operand.rank()];
        if !self.check_rank(result.rank()) {
            return Self::new(b, source);
        }
        // Unit dimensions, and those that the two shapes share at either end, need no division.
        let wide = |shape: &Shape<'b>| {
            Vec::from_iter((0..shape.rank()).filter(|&dim| shape.extents()[dim].as_static() != Some(1)))
        };
        let (from, to) = (wide(result), wide(operand));
        let (mut from, mut to) = (&from[..], &to[..]);
        let is_shared = |x: usize, y: usize| result.extents()[x].is_same(operand.extents()[y]);
        loop {
            match (from, to) {
                ([x, xs @ ..], [y, ys @ ..]) if is_shared(*x, *y) => (source[*y], from, to) = (self[*x], xs, ys),
                ([xs @ .., x], [ys @ .., y]) if is_shared(*x, *y) => (source[*y], from, to) = (self[*x], xs, ys),
                _ => break,
            }
        }
        let part = |shape: &Shape<'b>, dims: &[usize]| Shape::new(dims.iter().map(|&dim| shape.extents()[dim]));
        let mut linear = Self::new(b, from.iter().map(|&dim| self[dim])).linear(&part(result, from));
        if let [major, minor @ ..] = to {
            for &dim in minor.iter().rev() {
                let extent = operand.extents()[dim].expr(b);
                [source[dim], linear] = [linear.urem(extent), linear.udiv(extent)].map(mark_as_by_extent);
            }
            source[*major] = linear;
        }
        Self::new(b, source)
    }

    /// The source in an `operand` whose memory is read as `result`, each shape in its own layout.
    #[track_caller]
    #[must_use]
    pub fn source_of_bitcast(&self, result: &Shape<'b>, operand: &Shape<'b>) -> Self {
        Self::from_linear(self.linear(result), operand)
    }

    /// Whether there are `rank` coordinates. If not, the build fails.
    #[track_caller]
    pub(crate) fn check_rank(&self, rank: usize) -> bool {
        if self.len() != rank {
            self.builder.fail(format!("expected an index of {rank} dimensions, found {}", self.len()));
        }
        self.len() == rank
    }

    #[track_caller]
    fn edited(&self, dims: &[usize], edit: impl Fn(usize, Expr<'b>) -> Expr<'b>) -> Self {
        let (b, mut coordinates) = (self.builder, self.coordinates.clone());
        for &dim in dims {
            match coordinates.get_mut(dim) {
                Some(at) => *at = b.on_behalf_of_caller(|| edit(dim, *at)),
                None => _ = b.fail(format!("expected a dimension below {}, found {dim}", self.len())),
            }
        }
        Self { builder: b, coordinates, linear: None }
    }
}

/// Tells the planner that it may trade this division for a loop over the extent that it divides by.
fn mark_as_by_extent(division: Expr<'_>) -> Expr<'_> {
    let value = division.value();
    division.builder().rewrite(|rewriter| {
        let divides_by_size = |&op: &Op| arith::constant_integer(rewriter, rewriter.operand(op, 1)).is_none();
        if let Some(op) = rewriter.defining_op(value).filter(divides_by_size) {
            let unit = rewriter.unit_attr();
            rewriter.set_attribute(op, BY_EXTENT, unit);
        }
    });
    division
}

/// What can stand for an [`Index`]: a reference to one, `[i, j]`, `(i, 0)`, one coordinate alone, or `()`.
pub trait IntoIndex<'b>: Sealed<'b> {}

impl<'b, T: Sealed<'b>> IntoIndex<'b> for T {}

/// Seals [`IntoIndex`].
pub trait Sealed<'b> {
    #[doc(hidden)]
    #[track_caller]
    fn into_index(self, b: Builder<'b>) -> Index<'b>;
}

macro_rules! into_index {
    ($([$($generics:tt)*] $ty:ty, |$from:pat_param, $b:pat_param| $index:expr;)*) => {$(
        impl<'b, $($generics)*> Sealed<'b> for $ty {
            fn into_index(self, $b: Builder<'b>) -> Index<'b> {
                let $from = self;
                $index
            }
        }
    )*};
}

into_index! {
    [] Index<'b>, |index, _| index;
    [] &Index<'b>, |index, _| index.clone();
    [] (), |(), b| Index::new(b, [0usize; 0]);
    [] usize, |at, b| Index::new(b, [at]);
    [] Expr<'b>, |at, b| Index::new(b, [at]);
    [] &[Expr<'b>], |all, b| Index::new(b, all.iter().copied());
    [T: Operand<'b>, const N: usize] [T; N], |all, b| Index::new(b, all);
    [A: Operand<'b>, B: Operand<'b>] (A, B), |(i, j), b| Index::new(b, [b.index(i), b.index(j)]);
    [A: Operand<'b>, B: Operand<'b>, C: Operand<'b>] (A, B, C), |(i, j, k), b| {
        Index::new(b, [b.index(i), b.index(j), b.index(k)])
    };
}
