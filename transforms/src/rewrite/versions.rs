//! A nest in two versions: one that is optimized under assumptions, and the original for when they do not hold.

use hashbrown::HashMap;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{math, memref, scf};
use tightloop_ir::{
    AffineExpr, AffineMap, AttrKind, Block, DYNAMIC, InsertionPoint, Layout, Mapping, Module, NewOp, Op, Rewriter,
    Type, TypeKind, Value,
};

use crate::analysis::layout::{Assumption, element_bytes, layout, unit_dim};
use crate::rewrite::blocks::replace_with_body;
use crate::rewrite::compute;

/// A loop nest that is being rewritten. It stands in the first branch of an `scf.if` until it is finished.
pub(crate) struct Versions {
    holder: scf::If,
    assumptions: Vec<Assumption>,
    contiguous_views: HashMap<Value, Value>,
}

impl Versions {
    pub(crate) fn around(rewriter: &mut Rewriter<'_>, root: Op) -> Self {
        rewriter.before(root);
        let (results, always) = (rewriter.results(root).to_vec(), arith::integer(rewriter, Type::I1, 1));
        let holder = scf::If::create(rewriter, always, &rewriter.types_of(&results), false);
        for (position, &result) in results.iter().enumerate() {
            rewriter.replace_uses(result, rewriter.results(holder.op())[position]);
        }
        let block = holder.then_block(rewriter);
        rewriter.move_op(root, InsertionPoint::End(block));
        scf::fill(rewriter, block, |_| results);
        Self { holder, assumptions: Vec::new(), contiguous_views: HashMap::new() }
    }

    /// The version that is being rewritten.
    pub(crate) fn block(&self, module: &Module) -> Block {
        self.holder.then_block(module)
    }

    /// The nest as it was, once something has been assumed.
    pub(crate) fn fallback(&self, module: &Module) -> Option<Block> {
        self.holder.else_block(module)
    }

    /// The op before which both versions start.
    pub(crate) fn op(&self) -> Op {
        self.holder.op()
    }

    /// To be called before a rewrite that relies on `assumptions`. The first time, it copies the nest as it is then.
    pub(crate) fn assume(&mut self, rewriter: &mut Rewriter<'_>, assumptions: &[Assumption]) {
        if self.assumptions.is_empty() && !assumptions.is_empty() {
            let [optimized, fallback] = [0, 1].map(|branch| rewriter.regions(self.op())[branch]);
            rewriter.clone_region(optimized, fallback, &mut Mapping::new());
        }
        for assumption in assumptions {
            if !self.assumptions.contains(assumption) {
                self.assumptions.push(*assumption);
            }
        }
    }

    /// A view of `buffer` whose type says that its last dimension is contiguous: the [`unit_dim`], swapped with the last.
    pub(crate) fn contiguous_view(&mut self, rewriter: &mut Rewriter<'_>, buffer: Value) -> Value {
        let (ty, mut layout) = layout(rewriter, buffer);
        let last = ty.shape.len() - 1;
        if layout.strides[last] == 1 {
            return buffer;
        }
        let ty = ty.clone();
        let (point, dim) = (rewriter.point(), unit_dim(rewriter, buffer).unwrap_or(last));
        let view = *self.contiguous_views.entry(buffer).or_insert_with(|| {
            let (mut shape, mut order) = (ty.shape.clone(), Vec::from_iter((0..=last as u32).map(AffineExpr::Dim)));
            shape.swap(dim, last);
            order.swap(dim, last);
            layout.strides.swap(dim, last);
            layout.strides[last] = 1;
            let mut viewed = ty;
            (viewed.shape, viewed.layout) = (shape, Layout::Strided(layout));
            let viewed = rewriter.intern_type(TypeKind::MemRef(viewed));
            let new = if dim == last {
                // The cast is checked, so it may only be reached once the stride has been.
                rewriter.at_start(self.holder.then_block(rewriter));
                NewOp::new(memref::CAST)
            } else {
                rewriter.set_point(InsertionPoint::Before(self.holder.op()));
                let order = rewriter.intern_attr(AttrKind::AffineMap(AffineMap::new(last + 1, 0, order)));
                NewOp::new(memref::TRANSPOSE).property("permutation", order)
            };
            rewriter.create_value(new.operands(&[buffer]), viewed)
        });
        rewriter.set_point(point);
        view
    }

    pub(crate) fn finish(self, rewriter: &mut Rewriter<'_>) {
        if self.assumptions.is_empty() {
            return replace_with_body(rewriter, self.op(), self.block(rewriter), &[]);
        }
        rewriter.before(self.op());
        let mut extents = HashMap::new();
        let mut extent = |rewriter: &mut Rewriter<'_>, buffer| {
            extents.entry(buffer).or_insert_with(|| Extent::of(rewriter, buffer)).clone()
        };
        let test = |&assumption: &Assumption| match assumption {
            Assumption::Apart { buffers, may_coincide } => {
                let [a, b] = buffers.map(|buffer| extent(rewriter, buffer));
                a.is_apart(rewriter, &b, may_coincide)
            }
            Assumption::Injective(buffer) => extent(rewriter, buffer).is_injective(rewriter),
            Assumption::Holds(condition) => condition,
            Assumption::UnitStride(buffer) => {
                let metadata = memref::extract_strided_metadata(rewriter, buffer);
                let stride = rewriter.results(metadata)[rewriter.results(metadata).len() - 1];
                compute::compare_constant(rewriter, IntPredicate::Eq, stride, 1)
            }
        };
        let tests: Vec<Value> = self.assumptions.iter().map(test).collect();
        let all_hold = compute::all(rewriter, &tests);
        rewriter.set_operand(self.op(), 0, all_hold);
    }
}

/// The addresses that a buffer spans. For an empty buffer they are arbitrary, which is harmless: it has no element to share.
#[derive(Clone)]
struct Extent {
    start: Value,
    end: Value,
    sizes: Vec<Value>,
    strides: Vec<Value>,
}

impl Extent {
    fn of(rewriter: &mut Rewriter<'_>, buffer: Value) -> Self {
        let (ty, known) = layout(rewriter, buffer);
        let ty = ty.clone();
        let metadata = memref::extract_strided_metadata(rewriter, buffer);
        let found = rewriter.results(metadata)[1..].to_vec();
        let statics = [known.offset].into_iter().chain(ty.shape.iter().copied()).chain(known.strides.iter().copied());
        let value = |(found, known)| if known == DYNAMIC { found } else { arith::index(rewriter, known) };
        let values: Vec<Value> = found.into_iter().zip(statics).map(value).collect();
        let (offset, (sizes, strides)) = (values[0], values[1..].split_at(ty.shape.len()));

        let (mut low, mut high) = (offset, compute::add_constant(rewriter, offset, 1));
        if ty.layout == Layout::Identity && !sizes.is_empty() {
            high = compute::mul(rewriter, sizes[0], strides[0]);
        } else {
            for (&size, &stride) in sizes.iter().zip(strides) {
                let last = compute::add_constant(rewriter, size, -1);
                let reach = compute::mul(rewriter, last, stride);
                let [down, up] =
                    [arith::MINSI, arith::MAXSI].map(|kind| compute::with_constant(rewriter, kind, reach, 0));
                (low, high) = (compute::add(rewriter, low, down), compute::add(rewriter, high, up));
            }
        }
        let pointer = NewOp::new(memref::EXTRACT_ALIGNED_POINTER_AS_INDEX).operands(&[buffer]);
        let (pointer, bytes) = (rewriter.create_value(pointer, Type::INDEX), element_bytes(rewriter, ty.element));
        let [start, end] = [low, high].map(|position| {
            let distance = compute::mul_constant(rewriter, position, bytes);
            compute::add(rewriter, pointer, distance)
        });
        Self { start, end, sizes: sizes.to_vec(), strides: strides.to_vec() }
    }

    fn is_apart(&self, rewriter: &mut Rewriter<'_>, other: &Self, may_coincide: bool) -> Value {
        let [below, above] =
            [(self, other), (other, self)].map(|(a, b)| arith::cmpi(rewriter, IntPredicate::Ule, a.end, b.start));
        let apart = arith::apply(rewriter, arith::ORI, &[below, above]);
        if !may_coincide {
            return apart;
        }
        // Both are contiguous, so their inner sizes settle their strides.
        let parts = self.sizes.iter().zip(&other.sizes).skip(1).chain([(&self.start, &other.start)]);
        let equal: Vec<Value> = parts.map(|(&a, &b)| arith::cmpi(rewriter, IntPredicate::Eq, a, b)).collect();
        let coincide = compute::all(rewriter, &equal);
        arith::apply(rewriter, arith::ORI, &[apart, coincide])
    }

    /// Whether each dimension steps over all that those with smaller strides span. Equal strides go by position.
    fn is_injective(&self, rewriter: &mut Rewriter<'_>) -> Value {
        let strides: Vec<Value> = self.strides.iter().map(|&it| arith::apply(rewriter, math::ABSI, &[it])).collect();
        let lasts: Vec<Value> = self.sizes.iter().map(|&size| compute::add_constant(rewriter, size, -1)).collect();
        let zero = arith::index(rewriter, 0);
        let steps_over = |dim: usize| {
            let mut span = zero;
            for other in (0..strides.len()).filter(|&other| other != dim) {
                let predicate = if other > dim { IntPredicate::Ule } else { IntPredicate::Ult };
                let is_inner = arith::cmpi(rewriter, predicate, strides[other], strides[dim]);
                let reach = compute::mul(rewriter, lasts[other], strides[other]);
                let reach = arith::select(rewriter, is_inner, reach, zero);
                span = compute::add(rewriter, span, reach);
            }
            let is_past = arith::cmpi(rewriter, IntPredicate::Ugt, strides[dim], span);
            let is_single = arith::cmpi(rewriter, IntPredicate::Sle, lasts[dim], zero);
            arith::apply(rewriter, arith::ORI, &[is_past, is_single])
        };
        let tests: Vec<Value> = (0..strides.len()).map(steps_over).collect();
        compute::all(rewriter, &tests)
    }
}
