//! Arrays that are formulas from an index to an element.
//!
//! The host's closure runs once, into the region of a stage. So no closure is kept, mistakes are found at the line that
//! makes them, and a long chain needs no stack. The planner turns the stages into loops when the kernel is finished.

mod contract;
mod control;
mod elementwise;
mod in_place;
mod kernel;
mod operators;
mod reduce;
mod scope;
mod signature;
mod sort;
mod sources;
mod views;
mod windows;

use std::{fmt, ptr};

pub use control::{Arrays, Variables};
pub use elementwise::Elements;
pub use kernel::KernelBuilder;
use tightloop_ir::dialect::Mixed;
use tightloop_ir::{Builder, Expr, InsertionPoint, NewOp, Outcome, Type, Value};
pub use windows::Edge;

use crate::emitter::FAILED_GENERATOR;
use crate::shape::Order;
use crate::stage::{Placement, Stage};
use crate::{Extent, Index, IntoIndex, Shape};

/// An array in a kernel. It says what its elements are; the planner decides where they are computed and kept.
///
/// The operators work element by element, on two arrays or on an array and a number. Shapes broadcast as in NumPy:
/// they are aligned at their last dimensions, and a missing dimension or a static extent of 1 is stretched.
///
/// Unlike an [`Expr`], an array knows its sign: `Type::I8` to `I64` are signed, `U8` to `U64` are unsigned, and `I1` is
/// a boolean.
#[derive(Clone, Copy)]
pub struct Lazy<'k> {
    kernel: &'k KernelBuilder,
    node: usize,
}

impl fmt::Debug for Lazy<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lazy#{} {}", self.node, self.shape())
    }
}

#[derive(Debug)]
struct Node {
    /// The result of a stage.
    array: Value,
    element: Type,
    extents: Vec<Mixed>,
    order: Order,
    origin: Origin,
}

/// What the builder remembers of how an array was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    Formula,
    /// Memory that nothing else may change.
    Memory,
    /// The product of two arrays that are both stretched, whose sum is a contraction.
    OuterProduct,
    /// This parameter.
    Input(Value),
    /// This temporary, which holds it still, and which the first to change the array may have.
    Temporary(Value),
}

/// Arrays from formulas.
impl KernelBuilder {
    /// The array of `shape` whose element at each index is what `generator` gives for it. The closure runs once, now.
    #[track_caller]
    pub fn map<'k, R: Outcome<'k, Values = Expr<'k>>>(
        &'k self,
        shape: impl Into<Shape<'k>>,
        generator: impl FnOnce(&Index<'k>) -> R,
    ) -> R::Of<Lazy<'k>> {
        let arrays = self.formula(shape.into(), |index| generator(index).into_result().map(|element| vec![element]));
        R::from_result(arrays.map(|arrays| arrays[0]))
    }

    /// [`Self::map`] for several arrays, whose elements are computed together.
    #[track_caller]
    pub fn map_all<'k, R: Outcome<'k, Values = Vec<Expr<'k>>>>(
        &'k self,
        shape: impl Into<Shape<'k>>,
        generator: impl FnOnce(&Index<'k>) -> R,
    ) -> R::Of<Vec<Lazy<'k>>> {
        R::from_result(self.formula(shape.into(), |index| generator(index).into_result()))
    }

    /// The array whose elements are what `combine` gives for the elements of `arrays`, broadcast to one shape. It is
    /// unsigned if the first array is, and has its width.
    #[track_caller]
    pub fn zip<'k, R: Outcome<'k, Values = Expr<'k>>>(
        &'k self,
        arrays: &[Lazy<'k>],
        combine: impl FnOnce(&[Expr<'k>]) -> R,
    ) -> R::Of<Lazy<'k>> {
        let zipped = self.map(self.common_shape(arrays), |index| {
            combine(&Vec::from_iter(arrays.iter().map(|array| array.at_trailing(index)))).into_result()
        });
        R::from_result(zipped.map(|zipped| arrays.first().map_or(zipped, |first| zipped.signed_like(*first))))
    }

    #[track_caller]
    fn formula<'k, E>(
        &'k self,
        shape: Shape<'k>,
        generator: impl FnOnce(&Index<'k>) -> Result<Vec<Expr<'k>>, E>,
    ) -> Result<Vec<Lazy<'k>>, E> {
        let (b, dialect, (extents, order)) = (self.builder(), self.dialect, shape.detach(self.builder()));
        let (stage, body, coordinates) = b.rewrite(|rewriter| {
            let stage = dialect.create_map(rewriter, &extents, &order);
            let body = rewriter.body(stage.op(), 0);
            (stage, body, rewriter.arguments(body).to_vec())
        });
        let outer = b.point();
        b.set_point(InsertionPoint::End(body));
        let elements = generator(&Index::new(b, coordinates.into_iter().map(|at| b.expr(at))));
        match &elements {
            Ok(_) if b.current_block() == body => {}
            Ok(_) => _ = b.fail("expected a generator to end in its first block; give its branches a `region`"),
            Err(_) => _ = b.fail(FAILED_GENERATOR),
        }
        let own = |&element: &Expr<'k>| b.constant(element.ty(), element).value();
        let yielded: Vec<Value> = b.on_behalf_of_caller(|| elements.iter().flatten().map(own).collect());
        let arrays = b.rewrite(|rewriter| {
            rewriter.create(NewOp::new(dialect.yields).operands(&yielded));
            Vec::from_iter(rewriter.types_of(&yielded).into_iter().map(|ty| (stage.add_result(rewriter, ty), ty)))
        });
        b.set_point(outer);
        let lazy = |(array, element)| {
            let (extents, order) = (extents.clone(), shape.order.clone());
            self.add_node(Node { array, element, extents, order, origin: Origin::Formula })
        };
        elements.map(|_| arrays.into_iter().map(lazy).collect())
    }

    /// The array that `memref` holds now.
    #[track_caller]
    fn snapshot<'k>(&'k self, memref: Value, element: Type, shape: &Shape<'k>, origin: Origin) -> Lazy<'k> {
        let (dialect, (extents, order)) = (self.dialect, shape.detach(self.builder()));
        let array = self.builder().rewrite(|rewriter| dialect.create_read(rewriter, memref, &extents, &order));
        self.add_node(Node { array, element, extents, order: shape.order.clone(), origin })
    }

    /// Copies each array into its memref. Those of one shape share a loop nest.
    #[track_caller]
    fn write<'k>(&'k self, pairs: impl IntoIterator<Item = (Lazy<'k>, Value)>) {
        let mut nests: Vec<(Shape<'k>, Vec<Value>, Vec<Value>)> = Vec::new();
        for (array, memref) in pairs {
            let shape = array.shape();
            let position = nests.iter().position(|nest| nest.0.has_same_extents(&shape)).unwrap_or_else(|| {
                nests.push((shape, Vec::new(), Vec::new()));
                nests.len() - 1
            });
            nests[position].1.push(array.with_node(|node| node.array));
            nests[position].2.push(memref);
        }
        let dialect = self.dialect;
        for (_, arrays, memrefs) in nests {
            self.builder().rewrite(|rewriter| {
                arrays.iter().for_each(|&array| scope::bring_into_scope(rewriter, dialect, array));
                dialect.create_write(rewriter, &arrays, &memrefs);
            });
        }
    }

    fn add_node(&self, node: Node) -> Lazy<'_> {
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(node);
        Lazy { kernel: self, node: nodes.len() - 1 }
    }

    /// The shape that all stretch to. It has the layout of the first of the highest rank.
    #[track_caller]
    fn common_shape<'k>(&'k self, arrays: &[Lazy<'k>]) -> Shape<'k> {
        self.builder().on_behalf_of_caller(|| {
            let shapes = arrays.iter().filter(|array| array.check_kernel(self)).map(|array| array.shape());
            shapes.reduce(|x, y| self.broadcast_shapes(x, y)).unwrap_or_else(|| ().into())
        })
    }

    fn broadcast_shapes<'k>(&'k self, x: Shape<'k>, y: Shape<'k>) -> Shape<'k> {
        let (mut wide, narrow) = if y.rank() > x.rank() { (y, x) } else { (x, y) };
        for (dim, &extent) in (wide.rank() - narrow.rank()..).zip(narrow.extents()) {
            if wide.extents()[dim].as_static() == Some(1) {
                wide = wide.resized(dim, extent);
            } else {
                self.require_stretchable(extent, wide.extents()[dim], dim);
            }
        }
        wide
    }

    /// Demands that `extent` be a static 1 or equal to `wanted`.
    fn require_stretchable<'k>(&'k self, extent: Extent<'k>, wanted: Extent<'k>, dim: usize) {
        if extent.as_static() != Some(1) {
            self.require_equal(wanted, extent, dim);
        }
    }

    /// Demands equal sizes in dimension `dim` of two arrays. Sizes under different names were declared to differ.
    fn require_equal<'k>(&'k self, x: Extent<'k>, y: Extent<'k>, dim: usize) {
        let b = self.builder();
        match self.dim_name(x).zip(self.dim_name(y)) {
            _ if x.is_same(y) => {}
            Some((x, y)) => _ = b.fail(format!("expected one size in dimension {dim}, found `{x}` and `{y}`")),
            None => x.require_equal(b, y, &format!("the arrays' sizes in dimension {dim}")),
        }
    }

    /// The shape of `arrays`, if there are some, all of this kernel and of one shape. If not, the build fails.
    #[track_caller]
    fn one_shape<'k>(&'k self, arrays: &[Lazy<'k>]) -> Option<Shape<'k>> {
        let b = self.builder();
        let Some(shape) = arrays.first().map(|first| first.shape()) else {
            b.fail("expected some arrays, found none");
            return None;
        };
        b.on_behalf_of_caller(|| {
            let own = arrays.iter().filter(|array| array.check_kernel(self));
            own.for_each(|array| shape.require_equal(b, &array.shape(), "arrays"));
        });
        (!b.has_failed()).then_some(shape)
    }
}

impl<'k> Lazy<'k> {
    /// The extents and the layout.
    pub fn shape(self) -> Shape<'k> {
        let attach = |&extent: &Mixed| Extent::attach(self.builder(), extent);
        self.with_node(|node| Shape::from_parts(node.extents.iter().map(attach).collect(), node.order.clone()))
    }

    /// A number that no other array of the kernel has.
    #[doc(hidden)]
    pub fn id(self) -> usize {
        self.node
    }

    /// The number of dimensions.
    pub fn rank(self) -> usize {
        self.with_node(|node| node.extents.len())
    }

    /// The size of dimension `dim`, as an `index`.
    #[track_caller]
    pub fn size(self, dim: usize) -> Expr<'k> {
        let (b, shape) = (self.builder(), self.shape());
        if shape.check_dims(b, &[dim]) { shape.extents()[dim].expr(b) } else { b.index(0) }
    }

    /// The type of an element.
    pub fn element_type(self) -> Type {
        self.with_node(|node| node.element)
    }

    /// The element at `index`; an array of rank 0 has the same at any. However often it is asked for, it is computed
    /// once in a block.
    ///
    /// An index outside an input stops the kernel with an error. Outside a computed array it gives what the formula
    /// gives there; [`Self::gather`] checks indices that come from data.
    #[track_caller]
    pub fn at(self, index: impl IntoIndex<'k>) -> Expr<'k> {
        self.element(index, false)
    }

    /// The array of what `function` gives for each element. It is unsigned if this one is, and has its width.
    #[track_caller]
    pub fn map<R: Outcome<'k, Values = Expr<'k>>>(self, function: impl FnOnce(Expr<'k>) -> R) -> R::Of<Self> {
        let mapped = self.kernel.map(self.shape(), |index| function(self.within(index)).into_result());
        R::from_result(mapped.map(|mapped| mapped.signed_like(self)))
    }

    /// The array of what `combine` gives for each pair of elements, broadcast to one shape.
    #[track_caller]
    pub fn zip<R: Outcome<'k, Values = Expr<'k>>>(
        self,
        other: Self,
        combine: impl FnOnce(Expr<'k>, Expr<'k>) -> R,
    ) -> R::Of<Self> {
        self.kernel.zip(&[self, other], |elements| combine(elements[0], elements[1]))
    }

    /// The same array, kept as `placement` says rather than as the planner would. The results are the same: an array
    /// stays inline where storing it could change them.
    #[track_caller]
    #[must_use]
    pub fn placed(self, placement: Placement) -> Self {
        let is_formula = self.with_node(|node| matches!(node.origin, Origin::Formula | Origin::OuterProduct));
        let placed = if is_formula { self } else { self.map(|element| element) };
        let array = placed.with_node(|node| node.array);
        self.builder().rewrite(|rewriter| Stage::of(rewriter, array).set_placement(rewriter, placement));
        placed
    }

    /// The same array, of which every element counts as read. What is made of it can then be stored although this may
    /// fault, as a gather may.
    fn strict(self) -> Self {
        let (b, array) = (self.builder(), self.with_node(|node| node.array));
        let (is_memory, is_here) = b.rewrite(|rewriter| {
            (
                Stage::of(rewriter, array).memref(rewriter).is_some(),
                rewriter.defining_block(array) == Some(rewriter.current_block()),
            )
        });
        if is_memory {
            return self;
        }
        let strict = if is_here { self } else { self.map(|element| element) };
        let array = strict.with_node(|node| node.array);
        b.rewrite(|rewriter| Stage::of(rewriter, array).set_strict(rewriter));
        strict
    }

    /// [`Self::at`] an index that is within this array whenever that of the formula being made is within its own.
    #[track_caller]
    fn within(self, index: impl IntoIndex<'k>) -> Expr<'k> {
        self.element(index, true)
    }

    #[track_caller]
    fn element(self, index: impl IntoIndex<'k>, in_bounds: bool) -> Expr<'k> {
        let (b, dialect, array, rank) =
            (self.builder(), self.kernel.dialect, self.with_node(|it| it.array), self.rank());
        let mut coordinates = Vec::new();
        if rank > 0 {
            let index = index.into_index(b);
            index.check_rank(rank);
            b.on_behalf_of_caller(|| coordinates.extend(index.iter().map(|&at| b.index(at).value())));
        }
        b.expr(b.rewrite(|rewriter| {
            scope::bring_into_scope(rewriter, dialect, array);
            dialect.create_at(rewriter, array, &coordinates, in_bounds)
        }))
    }

    /// The element that is broadcast to `index`.
    fn at_trailing(self, index: &Index<'k>) -> Expr<'k> {
        let shape = self.shape();
        let dims = Vec::from_iter(index.len().saturating_sub(shape.rank())..index.len());
        self.within(index.source_of_broadcast(&shape, &dims))
    }

    /// For an array that was just made: gives it the element type `ty`, if that differs from its own only in sign.
    fn typed(self, ty: Type) -> Self {
        let element = &mut self.kernel.nodes.borrow_mut()[self.node].element;
        if element.signless() == ty.signless() {
            *element = ty;
        }
        self
    }

    fn signed_like(self, other: Self) -> Self {
        self.typed(other.element_type())
    }

    /// The parameter that this is, if it is an input.
    fn input(self) -> Option<Value> {
        self.with_node(|node| if let Origin::Input(memref) = node.origin { Some(memref) } else { None })
    }

    /// Whether this belongs to `kernel`. If not, that one's build fails.
    #[track_caller]
    fn check_kernel(self, kernel: &KernelBuilder) -> bool {
        if !ptr::eq(self.kernel, kernel) {
            kernel.builder().fail("expected an array of this kernel, found one of another");
        }
        ptr::eq(self.kernel, kernel)
    }

    /// Runs `make` on the caller's behalf, if `dims` are distinct dimensions of `shape`.
    #[track_caller]
    fn along(self, shape: &Shape<'k>, dims: &[usize], make: impl FnOnce() -> Self) -> Self {
        let b = self.builder();
        if shape.check_dims(b, dims) { b.on_behalf_of_caller(make) } else { self }
    }

    /// Fails the build, and stands in for the array that could not be made.
    #[track_caller]
    fn refuse(self, message: impl Into<String>) -> Self {
        self.builder().fail(message);
        self
    }

    fn is_float(self) -> bool {
        let ty = self.element_type();
        self.builder().rewrite(|module| module.as_float(ty).is_some())
    }

    /// The bits of an element.
    fn width(self) -> u32 {
        let ty = self.element_type();
        self.builder().rewrite(|module| module.width(ty)).unwrap_or(64).clamp(1, 64)
    }

    fn type_name(self) -> String {
        let ty = self.element_type();
        self.builder().rewrite(|module| module.display_type(ty).to_string())
    }

    fn with_node<T>(self, read: impl FnOnce(&Node) -> T) -> T {
        read(&self.kernel.nodes.borrow()[self.node])
    }

    fn builder(self) -> Builder<'k> {
        self.kernel.builder()
    }
}
