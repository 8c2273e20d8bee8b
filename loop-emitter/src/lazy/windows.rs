//! Arrays whose elements come from a neighbourhood: correlation, pooling, and what they find past an edge.

use tightloop_ir::{Expr, Operand};

use super::Lazy;
use super::reduce::at_least_single;
use crate::{Extent, Index, Shape};

/// A window of up to this many elements along a dimension is written out rather than looped over.
const MAX_UNROLLED: usize = 8;

/// What a window finds past the edge of an array `a b c d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edge {
    /// Nothing: only the windows that lie inside count, so the result is smaller.
    Valid,
    /// `0 0 | a b c d | 0 0`
    Zero,
    /// `a a | a b c d | d d`
    Clamp,
    /// `b a | a b c d | d c`
    Reflect,
    /// `c d | a b c d | a b`
    Wrap,
}

/// Windows. Unless the edge is [`Edge::Valid`], a window of `size` elements starts `size / 2` before its own position.
/// Every element of the array counts as read.
impl<'k> Lazy<'k> {
    /// With `before` more elements at the start of dimension `dim` and `after` more at its end, as `edge` says.
    #[track_caller]
    pub fn extend(self, dim: usize, before: usize, after: usize, edge: Edge) -> Self {
        let (b, own) = (self.builder(), self.shape());
        self.along(&own, &[dim], || match edge {
            _ if edge == Edge::Valid || (before, after) == (0, 0) => self,
            Edge::Zero => self.pad(dim, before, after, 0),
            _ => {
                let extent = own.extents()[dim];
                Extent::from(1).require_at_most(b, extent, "at least one element to repeat");
                let shape = own.clone().resized(dim, extent.plus(b, Extent::from(before).plus(b, after.into())));
                self.kernel.map(shape, |index| self.past_edge(index, dim, index[dim] - before, edge)).signed_like(self)
            }
        })
    }

    /// Each run of `size` neighbours along `dim`, starting `step` apart, as a new last dimension. Reduce or contract it
    /// for any filter or pool.
    #[track_caller]
    pub fn windows(self, dim: usize, size: usize, step: usize, edge: Edge) -> Self {
        self.along_windows(dim, size, step, edge, |array, shape| {
            let shape = Shape::from(&[shape.extents(), &[size.into()]].concat()[..]);
            self.kernel.map(shape, |index| {
                let (position, within) = index.split_at(self.rank());
                array.neighbour(
                    &Index::new(self.builder(), position.iter().copied()),
                    dim,
                    [size, step],
                    within[0],
                    edge,
                )
            })
        })
    }

    /// The sum of the neighbours along `dim`, each times its one of `taps`, from the first on.
    #[track_caller]
    pub fn correlate(self, taps: &[impl Operand<'k>], dim: usize, edge: Edge) -> Self {
        let wide = self.cast(at_least_single(self.element_type()));
        let filtered = wide.along_windows(dim, taps.len(), 1, edge, |wide, shape| {
            self.kernel.map(shape, |index| {
                let term = |(at, &tap)| wide.neighbour(index, dim, [taps.len(), 1], at, edge) * tap;
                taps.iter().enumerate().map(term).reduce(|sum, term| sum + term).expect("a window is not empty")
            })
        });
        filtered.cast(self.element_type())
    }

    /// The largest element of each window, which has one of `sizes` and one of `steps` for each dimension.
    #[track_caller]
    pub fn max_pool(self, sizes: &[usize], steps: &[usize], edge: Edge) -> Self {
        let class = self.class();
        self.pool(sizes, steps, edge, |x, y| class.larger(x, y))
    }

    /// The mean of each window of these floats, as [`Self::max_pool`] lays them out.
    #[track_caller]
    pub fn mean_pool(self, sizes: &[usize], steps: &[usize], edge: Edge) -> Self {
        if !self.is_float() {
            return self.refuse(format!("expected floats to take means of, found {}", self.type_name()));
        }
        let (wide, count) =
            (self.cast(at_least_single(self.element_type())), sizes.iter().map(|&it| it as f64).product::<f64>());
        self.builder()
            .on_behalf_of_caller(|| (wide.pool(sizes, steps, edge, |x, y| x + y) / count).cast(self.element_type()))
    }

    /// Pools one dimension after another, the last one first.
    #[track_caller]
    fn pool(
        self,
        sizes: &[usize],
        steps: &[usize],
        edge: Edge,
        combine: impl Fn(Expr<'k>, Expr<'k>) -> Expr<'k>,
    ) -> Self {
        let (b, rank) = (self.builder(), self.rank());
        if [sizes.len(), steps.len()] != [rank; 2] {
            return self.refuse(format!("expected {rank} sizes and steps, found {sizes:?} and {steps:?}"));
        }
        let along = |array: Self, dim: usize| {
            let window @ [size, step] = [sizes[dim], steps[dim]];
            array.along_windows(dim, size, step, edge, |array, shape| {
                self.kernel.map(shape, |index| {
                    let first = array.neighbour(index, dim, window, 0, edge);
                    if size > MAX_UNROLLED {
                        return b
                            .range(1, size)
                            .fold(first, |at, all| combine(all, array.neighbour(index, dim, window, at, edge)));
                    }
                    (1..size).fold(first, |all, at| combine(all, array.neighbour(index, dim, window, at, edge)))
                })
            })
        };
        b.on_behalf_of_caller(|| (0..rank).rev().filter(|&dim| [sizes[dim], steps[dim]] != [1, 1]).fold(self, along))
    }

    /// Runs `make` on this array and the shape that has an element for each window along `dim`.
    #[track_caller]
    fn along_windows(
        self,
        dim: usize,
        size: usize,
        step: usize,
        edge: Edge,
        make: impl FnOnce(Self, Shape<'k>) -> Self,
    ) -> Self {
        let (b, own) = (self.builder(), self.shape());
        if size == 0 || step == 0 {
            return self.refuse(format!("expected a window with a positive size and step, found {size} and {step}"));
        }
        self.along(&own, &[dim], || {
            let (extent, overlap) = (own.extents()[dim], if edge == Edge::Valid { size - 1 } else { 0 });
            let starts = match extent.as_static() {
                _ if overlap == 0 => extent,
                Some(extent) => extent.saturating_sub(overlap).into(),
                None => (extent.expr(b) - overlap).smax(0).into(),
            };
            let count = if step == 1 { starts } else { starts.div_ceil(b, step.into()) };
            make(self.strict(), own.clone().resized(dim, count)).signed_like(self)
        })
    }

    /// The element at position `at` in the window of `index`.
    fn neighbour(
        self,
        index: &Index<'k>,
        dim: usize,
        [size, step]: [usize; 2],
        at: impl Operand<'k>,
        edge: Edge,
    ) -> Expr<'k> {
        let before = if edge == Edge::Valid { 0 } else { size / 2 };
        self.past_edge(index, dim, index[dim] * step + at - before, edge)
    }

    /// The element at `index`, with `at` in dimension `dim`, which is not empty.
    fn past_edge(self, index: &Index<'k>, dim: usize, at: Expr<'k>, edge: Edge) -> Expr<'k> {
        let (b, extent) = (self.builder(), self.size(dim));
        let element = |at| self.within(index.with(dim, at));
        // The maximum only shows the planner that the division cannot fault.
        let modulo = |period: Expr<'k>| (at.srem(period.smax(1)) + period).urem(period.smax(1));
        let unless_inside = |outside: &dyn Fn() -> Expr<'k>| b.if_else(at.ult(extent), || at, outside);
        match edge {
            Edge::Valid => element(at),
            Edge::Zero => b.if_else(at.ult(extent), || element(at), || b.constant(self.element_type(), 0)),
            Edge::Clamp => element(at.smax(0).smin(extent - 1)),
            Edge::Wrap => element(unless_inside(&|| modulo(extent))),
            Edge::Reflect => element(unless_inside(&|| {
                let phase = modulo(extent * 2);
                phase.smin(extent * 2 - 1 - phase)
            })),
        }
    }
}
