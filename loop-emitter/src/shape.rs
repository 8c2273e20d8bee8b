//! The extents of an array and the order of its dimensions in memory.

use std::fmt;

use tightloop_ir::dialect::{Mixed, arith, cf, memref};
use tightloop_ir::{Builder, DYNAMIC, Diagnostic, DiagnosticKind, Expr, Layout, Module, Strided, Value};

/// The size of one dimension: a Rust `usize`, or an [`Expr`] of type `index`.
#[derive(Clone, Copy, Debug)]
pub struct Extent<'b>(Size<'b>);

#[derive(Clone, Copy, Debug)]
enum Size<'b> {
    Static(usize),
    Dynamic(Expr<'b>),
}

impl From<usize> for Extent<'_> {
    fn from(size: usize) -> Self {
        Self(Size::Static(size))
    }
}

impl<'b> From<Expr<'b>> for Extent<'b> {
    fn from(size: Expr<'b>) -> Self {
        let constant = size.as_constant().and_then(|size| usize::try_from(size).ok());
        Self(constant.map_or(Size::Dynamic(size), Size::Static))
    }
}

impl<'b> Extent<'b> {
    /// The size, if it is known now.
    pub fn as_static(self) -> Option<usize> {
        if let Size::Static(size) = self.0 { Some(size) } else { None }
    }

    /// The size as a value of type `index`.
    #[track_caller]
    pub fn expr(self, b: Builder<'b>) -> Expr<'b> {
        match self.0 {
            Size::Static(size) if i64::try_from(size).is_err() => {
                b.fail(format!("expected a size below 2^63, found {size}"))
            }
            Size::Static(size) => b.index(size),
            Size::Dynamic(size) => b.index(size),
        }
    }

    pub(crate) fn as_value(self) -> Option<Value> {
        if let Size::Dynamic(size) = self.0 { Some(size.value()) } else { None }
    }

    /// The form that outlives a borrow of the builder.
    #[track_caller]
    pub(crate) fn detach(self, b: Builder<'b>) -> Mixed {
        let constant = self.as_static().and_then(|size| i64::try_from(size).ok());
        match constant {
            Some(size) => Mixed::Constant(size),
            None => Mixed::Value(self.expr(b).value()),
        }
    }

    pub(crate) fn attach(b: Builder<'b>, size: Mixed) -> Self {
        Self(size.as_value().map_or(Size::Static(size.or_dynamic() as usize), |size| Size::Dynamic(b.expr(size))))
    }

    /// Whether the two are equal whatever the kernel's arguments are.
    pub(crate) fn is_same(self, other: Self) -> bool {
        match (self.0, other.0) {
            (Size::Static(a), Size::Static(b)) => a == b,
            (Size::Dynamic(a), Size::Dynamic(b)) => {
                let is_ours = a.builder().is_same(b.builder());
                let values = [a.value(), b.value()];
                is_ours && a.builder().rewrite(|module| is_same_formula(module, values, 6))
            }
            _ => false,
        }
    }

    /// Applies `now` if both are static and it does not overflow, else emits `later`.
    fn combine(
        self,
        b: Builder<'b>,
        other: Self,
        now: fn(usize, usize) -> Option<usize>,
        later: fn(Expr<'b>, Expr<'b>) -> Expr<'b>,
    ) -> Self {
        match self.as_static().zip(other.as_static()).map(|(x, y)| now(x, y)) {
            Some(Some(size)) => size.into(),
            Some(None) => b.fail(format!("expected a size below 2^63 from {self} and {other}")).into(),
            None => later(self.expr(b), other.expr(b)).into(),
        }
    }

    pub(crate) fn plus(self, b: Builder<'b>, other: Self) -> Self {
        match (self.as_static(), other.as_static()) {
            (Some(0), _) => other,
            (_, Some(0)) => self,
            _ => self.combine(b, other, usize::checked_add, |x, y| x + y),
        }
    }

    pub(crate) fn minus(self, b: Builder<'b>, other: Self) -> Self {
        if other.as_static() == Some(0) { self } else { self.combine(b, other, usize::checked_sub, |x, y| x - y) }
    }

    pub(crate) fn times(self, b: Builder<'b>, other: Self) -> Self {
        self.combine(b, other, usize::checked_mul, |x, y| x * y)
    }

    pub(crate) fn div_ceil(self, b: Builder<'b>, other: Self) -> Self {
        self.combine(b, other, |x, y| (y > 0).then(|| x.div_ceil(y)), Expr::udiv_ceil)
    }

    /// Demands that this equal `other`: now if both are static, else when the kernel runs.
    pub(crate) fn require_equal(self, b: Builder<'b>, other: Self, what: &str) {
        match self.as_static().zip(other.as_static()) {
            _ if self.is_same(other) => {}
            Some((x, y)) => _ = b.fail(format!("expected {what} to be equal, found {x} and {y}")),
            None => require(self.expr(b).eq(other.expr(b)), &format!("expected {what} to be equal")),
        }
    }

    /// Demands that this be no more than `limit`: now if both are static, else when the kernel runs.
    pub(crate) fn require_at_most(self, b: Builder<'b>, limit: Self, rule: &str) {
        match (self.as_static(), limit.as_static()) {
            (Some(x), Some(y)) if x > y => _ = b.fail(format!("expected {rule}, found {x} and {y}")),
            (Some(_), Some(_)) | (Some(0), _) => {}
            _ if self.is_same(limit) => {}
            _ => require(self.expr(b).ule(limit.expr(b)), &format!("expected {rule}")),
        }
    }
}

/// Makes the kernel stop unless `comparison` holds, with `message` and the two numbers that it compares.
pub(crate) fn require(comparison: Expr<'_>, message: &str) {
    let (b, condition) = (comparison.builder(), comparison.value());
    if !b.has_failed() {
        b.rewrite(|rewriter| cf::assert_comparison(rewriter, condition, message));
    }
}

impl fmt::Display for Extent<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Size::Static(size) => size.fmt(f),
            Size::Dynamic(_) => f.write_str("?"),
        }
    }
}

/// Whether the two values are the same arithmetic on the same inputs, looking `depth` ops deep.
fn is_same_formula(module: &Module, [a, b]: [Value; 2], depth: u32) -> bool {
    let (Some(x), Some(y)) = (module.defining_op(a), module.defining_op(b)) else { return a == b };
    let is_arithmetic = |kind| {
        matches!(kind, arith::CONSTANT | arith::ADDI | arith::SUBI | arith::MULI | arith::CEILDIVUI | memref::DIM)
    };
    let mut operands = module.operands(x).iter().zip(module.operands(y));
    a == b
        || depth > 0
            && module.kind(x) == module.kind(y)
            && is_arithmetic(module.kind(x))
            && module.properties(x).eq(module.properties(y))
            && operands.all(|(&a, &b)| is_same_formula(module, [a, b], depth - 1))
}

/// Extents, and the order of the dimensions in memory, which is row-major unless set.
///
/// `[rows, columns]`, `(rows, 3)`, one extent alone, and `()` for a scalar all convert to a shape.
#[derive(Clone, Debug)]
pub struct Shape<'b> {
    extents: Vec<Extent<'b>>,
    pub(crate) order: Order,
}

/// The part of a shape that says nothing of sizes.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    minor_to_major: Vec<usize>,
    contiguous: bool,
}

impl<'b> Shape<'b> {
    /// A row-major shape.
    pub fn new(extents: impl IntoIterator<Item: Into<Extent<'b>>>) -> Self {
        let extents: Vec<Extent<'b>> = extents.into_iter().map(Into::into).collect();
        Self { order: Order { minor_to_major: (0..extents.len()).rev().collect(), contiguous: false }, extents }
    }

    /// Makes the first dimension the fastest, as in Fortran.
    #[must_use]
    pub fn column_major(mut self) -> Self {
        self.order.minor_to_major = (0..self.rank()).collect();
        self
    }

    /// Sets the order of the dimensions, the fastest first. It must name each once.
    pub fn with_minor_to_major(mut self, dims: &[usize]) -> Result<Self, Diagnostic> {
        check_permutation(dims, self.rank()).map_err(|message| Diagnostic::new(DiagnosticKind::Invalid, message))?;
        self.order.minor_to_major = dims.into();
        Ok(self)
    }

    /// Makes a kernel's parameter of this shape take only arguments that are laid out in this order with a unit stride.
    /// Without it, any strides are taken, and the kernel picks its vector path when it runs.
    #[must_use]
    pub fn contiguous(mut self) -> Self {
        self.order.contiguous = true;
        self
    }

    /// The dimensions that may have more than one element.
    #[doc(hidden)]
    pub fn wide_dims(&self) -> Vec<usize> {
        (0..self.rank()).filter(|&dim| self.extents()[dim].as_static() != Some(1)).collect()
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.extents.len()
    }

    /// The size of each dimension.
    pub fn extents(&self) -> &[Extent<'b>] {
        &self.extents
    }

    /// The dimensions, the fastest first.
    pub fn minor_to_major(&self) -> &[usize] {
        &self.order.minor_to_major
    }

    /// The number of elements.
    #[track_caller]
    pub fn element_count(&self, b: Builder<'b>) -> Extent<'b> {
        b.on_behalf_of_caller(|| self.extents.iter().copied().reduce(|x, y| x.times(b, y)).unwrap_or(1.into()))
    }

    pub(crate) fn from_parts(extents: Vec<Extent<'b>>, order: Order) -> Self {
        Self { extents, order }
    }

    pub(crate) fn major_to_minor(&self) -> Vec<usize> {
        self.minor_to_major().iter().rev().copied().collect()
    }

    /// The extents in the form that outlives a borrow of the builder, and [`Self::major_to_minor`].
    #[track_caller]
    pub(crate) fn detach(&self, b: Builder<'b>) -> (Vec<Mixed>, Vec<usize>) {
        (b.on_behalf_of_caller(|| self.extents.iter().map(|extent| extent.detach(b)).collect()), self.major_to_minor())
    }

    /// The row-major shape of the dimensions that are not in `dims`.
    pub(crate) fn without(&self, dims: &[usize]) -> Self {
        Self::new((0..self.rank()).filter(|dim| !dims.contains(dim)).map(|dim| self.extents[dim]))
    }

    /// This shape with another size in one dimension.
    pub(crate) fn resized(mut self, dim: usize, extent: Extent<'b>) -> Self {
        self.extents[dim] = extent;
        self
    }

    pub(crate) fn has_same_extents(&self, other: &Self) -> bool {
        self.rank() == other.rank() && self.extents.iter().zip(&other.extents).all(|(x, y)| x.is_same(*y))
    }

    /// Demands the rank and extents of `other`: now where they are static, else when the kernel runs.
    pub(crate) fn require_equal(&self, b: Builder<'b>, other: &Self, what: &str) {
        if self.rank() != other.rank() {
            b.fail(format!("expected {what} of one shape, found {self} and {other}"));
        }
        for (dim, (x, y)) in self.extents.iter().zip(&other.extents).enumerate() {
            x.require_equal(b, *y, &format!("the sizes of {what} in dimension {dim}"));
        }
    }

    /// Whether `dims` are distinct dimensions of this shape. If not, the build fails.
    #[track_caller]
    pub(crate) fn check_dims(&self, b: Builder<'b>, dims: &[usize]) -> bool {
        b.on_behalf_of_caller(|| check_distinct(dims, self.rank()).map_err(|message| b.fail(message)).is_ok())
    }

    /// The sizes and the layout of a memref of this shape.
    pub(crate) fn memref_parts(&self) -> (Vec<i64>, Layout) {
        let size = |extent: &Extent<'_>| extent.as_static().and_then(|size| size.try_into().ok()).unwrap_or(DYNAMIC);
        let sizes: Vec<i64> = self.extents.iter().map(size).collect();
        let mut strides = vec![DYNAMIC; self.rank()];
        if self.order.contiguous {
            if self.minor_to_major().iter().rev().copied().eq(0..self.rank()) {
                return (sizes, Layout::Identity);
            }
            let major_first: Vec<i64> = self.minor_to_major().iter().rev().map(|&dim| sizes[dim]).collect();
            let dense = Strided::row_major(&major_first).strides;
            self.minor_to_major().iter().rev().zip(dense).for_each(|(&dim, stride)| strides[dim] = stride);
        }
        (sizes, Layout::Strided(Strided { strides, offset: DYNAMIC }))
    }
}

fn check_distinct(dims: &[usize], rank: usize) -> Result<(), String> {
    let mut seen = vec![false; rank];
    if dims.iter().all(|&dim| dim < rank && !std::mem::replace(&mut seen[dim], true)) {
        return Ok(());
    }
    Err(format!("expected distinct dimensions below {rank}, found {dims:?}"))
}

pub(crate) fn check_permutation(dims: &[usize], rank: usize) -> Result<(), String> {
    let complete = check_distinct(dims, rank).is_ok() && dims.len() == rank;
    complete.then_some(()).ok_or_else(|| format!("expected each of {rank} dimensions once, found {dims:?}"))
}

impl fmt::Display for Shape<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}]", self.extents.iter().map(Extent::to_string).collect::<Vec<_>>().join(", "))
    }
}

impl<'b, E: Into<Extent<'b>>, const N: usize> From<[E; N]> for Shape<'b> {
    fn from(extents: [E; N]) -> Self {
        Self::new(extents)
    }
}

impl<'b, E: Copy + Into<Extent<'b>>> From<&[E]> for Shape<'b> {
    fn from(extents: &[E]) -> Self {
        Self::new(extents.iter().copied())
    }
}

impl<'b> From<&Shape<'b>> for Shape<'b> {
    fn from(shape: &Self) -> Self {
        shape.clone()
    }
}

impl<'b> From<Expr<'b>> for Shape<'b> {
    fn from(extent: Expr<'b>) -> Self {
        Self::new([extent])
    }
}

impl From<usize> for Shape<'_> {
    fn from(extent: usize) -> Self {
        Self::new([extent])
    }
}

macro_rules! tuples {
    ($(($($name:ident $field:tt),*))*) => {$(
        impl<'b, $($name: Into<Extent<'b>>),*> From<($($name,)*)> for Shape<'b> {
            fn from(_extents: ($($name,)*)) -> Self {
                let extents: [Extent<'b>; _] = [$(_extents.$field.into()),*];
                Self::new(extents)
            }
        }
    )*};
}

tuples! { () (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) }
