//! What makes fewer elements of more: reductions along dimensions, and compaction by a predicate.

use tightloop_ir::{Builder, Expr, FastMath, Operand, Outcome, Type};

use super::elementwise::Class;
use super::{KernelBuilder, Lazy, Origin};
use crate::{Extent, Index, LoopEmitter, Shape};

/// So few terms lose too little in `f32` to be worth adding in `f64`.
const SHORT_SUM: usize = 256;

/// How many products in a row are added in `f32` before their sum joins the total, which keeps the terms of a long sum
/// from drowning in it. A sum that is known to have no more than [`UNBLOCKED`] terms does without.
const BLOCK: usize = 256;
const UNBLOCKED: usize = 1024;

/// Reductions. Each drops the dimensions `dims`; [`Lazy::insert_dim`] puts one back for broadcasting.
impl<'k> Lazy<'k> {
    /// What `combine` makes of `init` and each element in turn, in layout order.
    #[track_caller]
    pub fn reduce<R: Outcome<'k, Values = Expr<'k>>>(
        self,
        dims: &[usize],
        init: impl Operand<'k>,
        combine: impl FnOnce(Expr<'k>, Expr<'k>) -> R,
    ) -> R::Of<Self> {
        let init = self.builder().constant(self.element_type(), init);
        let combine =
            |carried: &[Expr<'k>], next: &[Expr<'k>]| combine(carried[0], next[0]).into_result().map(|it| vec![it]);
        R::from_result(self.kernel.reduce_all(&[self], dims, &[init], combine).map(|reduced| reduced[0]))
    }

    /// The sum. Booleans are counted in `I64` and unsigned integers add up in `U64`; any other type stays, and a signed
    /// one wraps. Floats are added in any order, and those below `f64` in `f64`, so a long sum is as accurate as a
    /// short one. A sum of products of two stretched arrays is a contraction, and rounds as [`Self::contract`] does.
    #[track_caller]
    pub fn sum(self, dims: &[usize]) -> Self {
        self.builder().on_behalf_of_caller(|| self.wide_sum(dims).cast(self.total_type()))
    }

    /// The mean, which for integers and booleans is an `f64`. It is NaN if there is no element.
    #[track_caller]
    pub fn mean(self, dims: &[usize]) -> Self {
        let (b, own) = (self.builder(), self.shape());
        self.along(&own, dims, || {
            let floats = if self.is_float() { self } else { self.cast(Type::F64) };
            let (sum, counted) = (floats.wide_sum(dims), Shape::new(dims.iter().map(|&dim| own.extents()[dim])));
            (sum / counted.element_count(b).expr(b).cast(sum.element_type())).cast(floats.element_type())
        })
    }

    /// The product, of the type that [`Self::sum`] gives. Floats may be multiplied in any order.
    #[track_caller]
    pub fn product(self, dims: &[usize]) -> Self {
        let (b, ty) = (self.builder(), self.total_type());
        let multiply = |x, y| b.with_fastmath(FastMath::REASSOC, || x * y);
        b.on_behalf_of_caller(|| self.cast(at_least_single(ty)).reduce(dims, 1, multiply).cast(ty))
    }

    /// The smallest element: NaN if any is, and the type's largest if there is none.
    #[track_caller]
    pub fn min(self, dims: &[usize]) -> Self {
        let (b, class) = (self.builder(), self.class());
        b.on_behalf_of_caller(|| self.reduce(dims, self.extremes()[1], |x, y| class.smaller(x, y)))
    }

    /// The largest element: NaN if any is, and the type's smallest if there is none.
    #[track_caller]
    pub fn max(self, dims: &[usize]) -> Self {
        let (b, class) = (self.builder(), self.class());
        b.on_behalf_of_caller(|| self.reduce(dims, self.extremes()[0], |x, y| class.larger(x, y)))
    }

    /// Whether any element is not zero.
    #[track_caller]
    pub fn any(self, dims: &[usize]) -> Self {
        self.builder().on_behalf_of_caller(|| self.cast(Type::I1).reduce(dims, false, |x, y| x | y))
    }

    /// Whether no element is zero.
    #[track_caller]
    pub fn all(self, dims: &[usize]) -> Self {
        self.builder().on_behalf_of_caller(|| self.cast(Type::I1).reduce(dims, true, |x, y| x & y))
    }

    /// Where along `dim` the first smallest element is, or the first NaN, as an `I64`. It is an error if there is none.
    #[track_caller]
    pub fn argmin(self, dim: usize) -> Self {
        self.along(&self.shape(), &[dim], || self.position_of(self.min(&[dim]), dim))
    }

    /// Where along `dim` the first largest element is, or the first NaN, as an `I64`. It is an error if there is none.
    #[track_caller]
    pub fn argmax(self, dim: usize) -> Self {
        self.along(&self.shape(), &[dim], || self.position_of(self.max(&[dim]), dim))
    }

    /// Two plain reductions run on vectors, and one that carries a value with its position does not.
    fn position_of(self, wanted: Self, dim: usize) -> Self {
        let (b, own, is_float) = (self.builder(), self.shape(), self.is_float());
        let extent = own.extents()[dim];
        Extent::from(1).require_at_most(b, extent, "at least one element to choose from");
        let counter =
            if extent.as_static().is_some_and(|size| i32::try_from(size).is_ok()) { Type::I32 } else { Type::I64 };
        let (wanted, none) = (wanted.insert_dim(dim), extent.expr(b).cast(counter));
        let positions = self.kernel.map(own, |index| {
            let element = self.within(index);
            let is_equal = element.eq(wanted.at_trailing(index));
            if is_float { is_equal | element.is_nan() } else { is_equal }.select(index[dim].cast(counter), none)
        });
        positions.min(&[dim]).cast(Type::I64)
    }

    /// The type of a sum or a product.
    pub(super) fn total_type(self) -> Type {
        match self.element_type() {
            Type::I1 => Type::I64,
            ty if ty.is_unsigned() => Type::U64,
            ty => ty,
        }
    }

    /// The sum, in the type that it is added in.
    fn wide_sum(self, dims: &[usize]) -> Self {
        let (b, own, ty) = (self.builder(), self.shape(), at_least_single(self.total_type()));
        if !own.check_dims(b, dims) {
            return self;
        }
        let add = |x, y| b.with_fastmath(FastMath::REASSOC, || x + y);
        if ty == Type::F32 && self.with_node(|node| node.origin) == Origin::OuterProduct {
            let summed = Vec::from_iter(own.major_to_minor().into_iter().filter(|dim| dims.contains(dim)));
            let extents = Vec::from_iter(summed.iter().map(|&dim| own.extents()[dim]));
            return self.kernel.map(own.without(dims), |outer| {
                sum_in_blocks(b, &extents, ty, |inner, sum| {
                    add(sum, self.within(&interleave(outer, &summed, inner)[..]).cast(ty))
                })
            });
        }
        let terms = dims.iter().try_fold(1usize, |terms, &dim| terms.checked_mul(own.extents()[dim].as_static()?));
        let is_long = terms.is_none_or(|terms| terms > SHORT_SUM);
        let wide = if ty == Type::F32 && is_long { Type::F64 } else { ty };
        // The conversion stands in the loop, so that the planner never stores the wider elements.
        let combine = |sum: &[Expr<'k>], next: &[Expr<'k>]| vec![add(sum[0], self.convert(next[0], wide))];
        self.kernel.reduce_all(&[self], dims, &[b.constant(wide, 0)], combine)[0].typed(wide)
    }

    /// The least and the greatest that an element can be.
    pub(super) fn extremes(self) -> [Expr<'k>; 2] {
        let (b, ty, (least, most)) = (self.builder(), self.element_type(), self.limits());
        match self.class() {
            Class::Float => [f64::NEG_INFINITY, f64::INFINITY].map(|end| b.constant(ty, end)),
            _ => [b.constant(ty, least as i64), b.constant(ty, most as u64)],
        }
    }
}

/// A sum of type `ty` over every index of `extents`. `add_term` gets an index and the sum so far, and gives the next.
pub(super) fn sum_in_blocks<'k>(
    b: Builder<'k>,
    extents: &[Extent<'k>],
    ty: Type,
    add_term: impl FnOnce(&[Expr<'k>], Expr<'k>) -> Expr<'k>,
) -> Expr<'k> {
    let zero = b.constant(ty, 0);
    let count = extents.iter().try_fold(1usize, |count, extent| count.checked_mul(extent.as_static()?));
    let is_long = ty == Type::F32 && count.is_none_or(|count| count > UNBLOCKED);
    let Some((last, outer)) = extents.split_last().filter(|_| is_long) else {
        return LoopEmitter::new(b, Shape::from(extents)).fold(zero, |index, sum| add_term(index, sum));
    };
    let end = last.expr(b);
    LoopEmitter::new(b, Shape::from(outer)).fold(zero, |outer, total| {
        b.range(0, end).step(BLOCK).fold(total, |start, total| {
            let terms = b.range(start, (start + BLOCK).smin(end));
            total + terms.fold(zero, |last, sum| add_term(&[outer, &[last][..]].concat(), sum))
        })
    })
}

/// `f32` for the floats that are narrower, and any other type as it is.
pub(super) fn at_least_single(ty: Type) -> Type {
    if matches!(ty, Type::F16 | Type::BF16) { Type::F32 } else { ty }
}

/// The index that has `inner` in the dimensions `dims`, and `outer` in the others.
pub(super) fn interleave<'k>(outer: &[Expr<'k>], dims: &[usize], inner: &[Expr<'k>]) -> Vec<Expr<'k>> {
    let mut others = outer.iter();
    let coordinate = |dim| dims.iter().position(|&it| it == dim).map(|at| &inner[at]).or_else(|| others.next());
    (0..outer.len() + dims.len()).filter_map(coordinate).copied().collect()
}

impl KernelBuilder {
    /// [`Lazy::reduce`] of several arrays of one shape together. `combine` gets the values so far, which start as
    /// `inits`, and the next element of each array. There is a result for each of `inits`.
    #[track_caller]
    pub fn reduce_all<'k, R: Outcome<'k, Values = Vec<Expr<'k>>>>(
        &'k self,
        arrays: &[Lazy<'k>],
        dims: &[usize],
        inits: &[Expr<'k>],
        combine: impl FnOnce(&[Expr<'k>], &[Expr<'k>]) -> R,
    ) -> R::Of<Vec<Lazy<'k>>> {
        let (b, own) = (self.builder(), self.one_shape(arrays).unwrap_or_else(|| ().into()));
        let (host, loops) = (b.client(), LoopEmitter::new(b, &own).only(dims));
        let kept = Vec::from_iter((0..own.rank()).filter(|dim| !dims.contains(dim)));
        let element = |outer: &Index<'k>| {
            let reduced = loops.fold(inits.to_vec(), |inner, carried| {
                let mut coordinates = inner.to_vec();
                kept.iter().zip(outer.iter()).for_each(|(&dim, &at)| coordinates[dim] = at);
                let next = Vec::from_iter(arrays.iter().map(|array| array.within(&coordinates[..])));
                b.on_behalf_of(host, || combine(&carried, &next)).into_result()
            });
            reduced.map(|reduced| if b.has_failed() { inits.to_vec() } else { reduced })
        };
        let reduced = b.on_behalf_of_caller(|| self.formula(own.without(dims), element));
        reduced.iter().flatten().zip(arrays).for_each(|(result, &array)| _ = result.signed_like(array));
        R::from_result(reduced)
    }

    /// Declares an output for each of `columns`, as long as `keep`, and fills its start with the rows where `keep`
    /// holds. Gives their number. A column cannot fault on the other rows.
    #[track_caller]
    pub fn compact<'k>(
        &'k self,
        keep: Lazy<'k>,
        columns: impl IntoIterator<Item = (impl AsRef<str>, Lazy<'k>)>,
    ) -> Expr<'k> {
        let (b, rows, columns) = (self.builder(), keep.shape(), Vec::from_iter(columns));
        if rows.rank() != 1 {
            return b.fail(format!("expected a predicate of rank 1, found one of shape {rows}"));
        }
        b.on_behalf_of_caller(|| {
            let declare = |name: &str, column: Lazy<'k>| {
                rows.require_equal(b, &column.shape(), "a predicate and its column");
                (self.output_parameter(name, column.element_type(), rows.clone()), column)
            };
            let columns = Vec::from_iter(columns.iter().map(|(name, column)| declare(name.as_ref(), *column)));
            LoopEmitter::new(b, &rows).fold(b.constant(Type::INDEX, 0), |row, cursor| {
                let append = || {
                    columns.iter().for_each(|(output, column)| output.write(cursor, column.within(row)));
                    cursor + 1
                };
                b.if_else(keep.within(row), append, || cursor)
            })
        })
    }
}
