//! The `memref` dialect: buffers and views of them.

pub(super) mod slice;

use super::{Mixed, VERIFIED, arith, tensor};
use crate::types::{static_product, static_sum};
use crate::{Attr, DYNAMIC, Layout, MemRefType, Module, NewOp, Op, Rewriter, Strided, Type, TypeKind, Value};
use slice::Slice;

ops! { 8 "memref";
    ALLOC = "alloc", [];
    ALLOCA = "alloca", [];
    DEALLOC = "dealloc", [];
    GLOBAL = "global", [];
    GET_GLOBAL = "get_global", [PURE];
    LOAD = "load", [];
    STORE = "store", [];
    ATOMIC_RMW = "atomic_rmw", [];
    COPY = "copy", [];
    DIM = "dim", [NO_EFFECT];
    RANK = "rank", [PURE];
    ASSUME_ALIGNMENT = "assume_alignment", [PURE];
    CAST = "cast", [NO_EFFECT];
    SUBVIEW = "subview", [NO_EFFECT];
    REINTERPRET_CAST = "reinterpret_cast", [NO_EFFECT];
    COLLAPSE_SHAPE = "collapse_shape", [NO_EFFECT];
    EXPAND_SHAPE = "expand_shape", [NO_EFFECT];
    TRANSPOSE = "transpose", [PURE];
    EXTRACT_ALIGNED_POINTER_AS_INDEX = "extract_aligned_pointer_as_index", [PURE];
    EXTRACT_STRIDED_METADATA = "extract_strided_metadata", [PURE];
}

view! {
    /// A `memref.global`.
    #[doc(hidden)]
    Global, GLOBAL
}

impl Global {
    /// The type of the memref.
    pub fn ty(self, module: &Module) -> Type {
        module.property(self.0, "type").and_then(|ty| module.as_type(ty)).expect(VERIFIED)
    }

    /// The elements, or `unit` if it is uninitialized. A declaration has none.
    pub fn initial_value(self, module: &Module) -> Option<Attr> {
        module.property(self.0, "initial_value")
    }

    /// Whether the program promises not to write it.
    pub fn is_constant(self, module: &Module) -> bool {
        module.property(self.0, "constant").is_some()
    }
}

/// The global that a `memref.get_global` names, unless that is nested in another symbol.
#[doc(hidden)]
pub fn global_name(module: &Module, op: Op) -> Option<&str> {
    module.as_symbol(module.property(op, "name")?)
}

/// The alignment in bytes that an allocation or a global asks for.
#[doc(hidden)]
pub fn alignment(module: &Module, op: Op) -> Option<i64> {
    module.as_integer(module.property(op, "alignment")?)
}

/// The dimension of its operand that each dimension of a `memref.transpose` is.
#[doc(hidden)]
pub fn permutation(module: &Module, op: Op) -> Vec<usize> {
    module.property(op, "permutation").and_then(|map| module.as_affine_map(map)?.as_permutation()).expect(VERIFIED)
}

/// The memref that the first result of `op` is a view of.
pub fn view_source(module: &Module, op: Op) -> Option<Value> {
    let is_view = matches!(
        module.kind(op),
        ASSUME_ALIGNMENT
            | CAST
            | SUBVIEW
            | REINTERPRET_CAST
            | COLLAPSE_SHAPE
            | EXPAND_SHAPE
            | TRANSPOSE
            | EXTRACT_STRIDED_METADATA
    );
    is_view.then(|| module.operand(op, 0))
}

/// Makes a `memref.alloc`, given a size for each dynamic dimension of `ty`.
#[doc(hidden)]
pub fn alloc(rewriter: &mut Rewriter<'_>, ty: Type, sizes: &[Value]) -> Value {
    rewriter.create_value(NewOp::new(ALLOC).segment(sizes).segment(&[]), ty)
}

/// Makes a `memref.load`.
#[doc(hidden)]
pub fn load(rewriter: &mut Rewriter<'_>, base: Value, indices: &[Value]) -> Value {
    let ty = rewriter.element_type(rewriter.ty(base));
    rewriter.create_value(NewOp::new(LOAD).operands(&[base]).operands(indices), ty)
}

/// Makes a `memref.store`.
#[doc(hidden)]
pub fn store(rewriter: &mut Rewriter<'_>, value: Value, base: Value, indices: &[Value]) -> Op {
    rewriter.create(NewOp::new(STORE).operands(&[value, base]).operands(indices))
}

/// The size of a dimension of a memref or tensor: a constant if its type says, else a new `dim` op.
#[doc(hidden)]
pub fn size(rewriter: &mut Rewriter<'_>, shaped: Value, dim: usize) -> Mixed {
    let ty = rewriter.ty(shaped);
    if let Some(&size) = rewriter.shape(ty).and_then(|shape| shape.get(dim)).filter(|&&size| size != DYNAMIC) {
        return Mixed::Constant(size);
    }
    let kind = if rewriter.is_tensor(ty) { tensor::DIM } else { DIM };
    let dim = arith::index(rewriter, dim as i64);
    Mixed::Value(rewriter.create_value(NewOp::new(kind).operands(&[shaped, dim]), Type::INDEX))
}

/// Makes a `memref.extract_strided_metadata`, whose results are the buffer, the offset, the sizes and the strides.
/// Panics unless `source` is a ranked memref.
#[doc(hidden)]
pub fn extract_strided_metadata(rewriter: &mut Rewriter<'_>, source: Value) -> Op {
    let ty = rewriter.as_memref(rewriter.ty(source)).expect("a ranked memref");
    let integers = vec![Type::INDEX; 1 + 2 * ty.shape.len()];
    let buffer = TypeKind::MemRef(MemRefType { shape: Vec::new(), layout: Layout::Identity, ..*ty });
    let buffer = rewriter.intern_type(buffer);
    rewriter.create(NewOp::new(EXTRACT_STRIDED_METADATA).operands(&[source]).results(&[buffer]).results(&integers))
}

/// The layout of `slice` of a memref laid out as `source`, before any dimension is dropped.
#[doc(hidden)]
pub fn subview_layout(source: &Strided, slice: &Slice) -> Strided {
    let scaled = |factor: &Mixed, &stride| match (factor.or_dynamic(), stride) {
        (0, _) | (_, 0) => 0,
        (factor, _) => static_product(factor, stride),
    };
    let offset = slice.offsets.iter().zip(&source.strides).map(|(a, b)| scaled(a, b)).fold(source.offset, static_sum);
    Strided { strides: slice.strides.iter().zip(&source.strides).map(|(a, b)| scaled(a, b)).collect(), offset }
}

/// Makes a `memref.subview` that has only the dimensions `kept`; the others must be of size 1.
/// Panics unless `source` is a strided memref.
#[doc(hidden)]
pub fn subview(rewriter: &mut Rewriter<'_>, source: Value, slice: &Slice, kept: &[usize]) -> Value {
    let ty = rewriter.as_memref(rewriter.ty(source)).expect("a ranked memref");
    let Strided { strides, offset } = subview_layout(&ty.strided().expect("a strided memref"), slice);
    let shape = kept.iter().map(|&dim| slice.sizes[dim].or_dynamic()).collect();
    let layout = Layout::Strided(Strided { strides: kept.iter().map(|&dim| strides[dim]).collect(), offset });
    let ty = TypeKind::MemRef(MemRefType { shape, layout, ..*ty });
    let ty = rewriter.intern_type(ty);
    let op = slice.create(rewriter, SUBVIEW, &[source], &[ty]);
    rewriter.result(op)
}

/// The dimensions of its source that the result of a `memref.subview` keeps, or `None` if its type does not fit.
/// Where several unit dimensions could be the one that is dropped, the strides of the result decide.
#[doc(hidden)]
pub fn subview_kept_dims(module: &Module, op: Op) -> Option<Vec<usize>> {
    let (slice, result) = (Slice::of(module, op)?, module.as_memref(module.ty(module.result(op)))?);
    let full = subview_layout(&module.as_memref(module.ty(module.operand(op, 0)))?.strided()?, &slice);
    let (strides, mut kept) = (result.strided()?.strides, Vec::new());
    for (dim, (size, stride)) in slice.shape().into_iter().zip(full.strides).enumerate() {
        if (result.shape.get(kept.len()), strides.get(kept.len())) == (Some(&size), Some(&stride)) {
            kept.push(dim);
        } else if size != 1 {
            return None;
        }
    }
    (kept.len() == result.shape.len()).then_some(kept)
}
