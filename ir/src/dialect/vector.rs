//! The `vector` dialect. See [`Access`](super::Access) for the operands of the ops that touch memory.

use super::{Mixed, VERIFIED, arith};
use crate::{
    AffineExpr, AffineMap, Attr, AttrKind, CombiningKind, Module, NewOp, Op, OpKind, Rewriter, Type, Value, limits,
};

ops! { 11 "vector";
    BROADCAST = "broadcast", [PURE];
    STEP = "step", [PURE];
    FROM_ELEMENTS = "from_elements", [PURE];
    TO_ELEMENTS = "to_elements", [PURE];
    EXTRACT = "extract", [PURE];
    INSERT = "insert", [PURE];
    EXTRACT_STRIDED_SLICE = "extract_strided_slice", [PURE];
    INSERT_STRIDED_SLICE = "insert_strided_slice", [PURE];
    SHUFFLE = "shuffle", [PURE];
    SHAPE_CAST = "shape_cast", [PURE];
    BITCAST = "bitcast", [PURE];
    TRANSPOSE = "transpose", [PURE];
    FMA = "fma", [PURE, ELEMENTWISE];
    REDUCTION = "reduction", [PURE];
    PRINT = "print", [];
    CREATE_MASK = "create_mask", [PURE];
    CONSTANT_MASK = "constant_mask", [PURE];
    MASK = "mask", [RECURSIVE_EFFECTS];
    YIELD = "yield", [TERMINATOR, PURE];
    LOAD = "load", [];
    STORE = "store", [];
    MASKEDLOAD = "maskedload", [];
    MASKEDSTORE = "maskedstore", [];
    GATHER = "gather", [];
    SCATTER = "scatter", [];
    EXPANDLOAD = "expandload", [];
    COMPRESSSTORE = "compressstore", [];
    TRANSFER_READ = "transfer_read", [];
    TRANSFER_WRITE = "transfer_write", [];
    CONTRACT = "contract", [PURE];
    OUTERPRODUCT = "outerproduct", [PURE];
    MULTI_REDUCTION = "multi_reduction", [PURE];
}

impl CombiningKind {
    /// The kind of a reduction or a contraction. One that names none adds.
    pub fn of(module: &Module, op: Op) -> Self {
        let kind = module.property(op, "kind").map(|attr| module.attr_kind(attr));
        if let Some(AttrKind::CombiningKind(kind)) = kind { *kind } else { Self::Add }
    }

    /// The op that combines two lanes.
    pub fn op_kind(self, of_floats: bool) -> OpKind {
        match self {
            Self::Add if of_floats => arith::ADDF,
            Self::Mul if of_floats => arith::MULF,
            Self::Add => arith::ADDI,
            Self::Mul => arith::MULI,
            Self::MinUi => arith::MINUI,
            Self::MinSi => arith::MINSI,
            Self::MinNumF => arith::MINNUMF,
            Self::MaxUi => arith::MAXUI,
            Self::MaxSi => arith::MAXSI,
            Self::MaxNumF => arith::MAXNUMF,
            Self::And => arith::ANDI,
            Self::Or => arith::ORI,
            Self::Xor => arith::XORI,
            Self::MinimumF => arith::MINIMUMF,
            Self::MaximumF => arith::MAXIMUMF,
        }
    }

    /// The inverse of [`Self::op_kind`].
    pub fn from_op_kind(kind: OpKind) -> Option<Self> {
        Self::ALL.iter().copied().find(|combining| combining.op_kind(false) == kind || combining.op_kind(true) == kind)
    }
}

view! {
    /// A `vector.transfer_read` or `vector.transfer_write`.
    Transfer, TRANSFER_READ | TRANSFER_WRITE
}

impl Transfer {
    /// The vector that is read or written.
    pub fn vector(self, module: &Module) -> Value {
        if module.kind(self.0) == TRANSFER_READ { module.result(self.0) } else { module.operand(self.0, 0) }
    }

    /// For each dimension of the vector, the dimension of the base that it runs along, or 0 for a broadcast.
    pub fn permutation_map(self, module: &Module) -> &AffineMap {
        module.property(self.0, "permutation_map").and_then(|map| module.as_affine_map(map)).expect(VERIFIED)
    }

    /// For each dimension of the vector, whether it is promised to stay inside the base.
    pub fn in_bounds(self, module: &Module) -> Vec<bool> {
        let flags = module.property(self.0, "in_bounds").and_then(|flags| module.integer_list(flags));
        flags.expect(VERIFIED).into_iter().map(|flag| flag != 0).collect()
    }
}

/// The keywords of `#vector.iterator_type<...>`. The second is that of an iterator along which lanes are combined.
pub(crate) const ITERATORS: [&str; 2] = ["parallel", "reduction"];

/// The position in [`ITERATORS`] of each iterator of a `vector.contract`.
pub(crate) fn iterator_types(module: &Module, op: Op) -> Option<Vec<usize>> {
    let AttrKind::Array(items) = module.attr_kind(module.property(op, "iterator_types")?) else { return None };
    let position = |&item: &Attr| {
        let AttrKind::Opaque(text, None) = module.attr_kind(item) else { return None };
        let keyword = text.strip_prefix("#vector.iterator_type<")?.strip_suffix('>')?.trim();
        ITERATORS.iter().position(|&known| known == keyword)
    };
    items.iter().map(position).collect()
}

/// For the two factors and the accumulator of a `vector.contract`, the iterator of each dimension. `None` unless there
/// are three maps, each of which picks different ones of the op's iterators.
#[doc(hidden)]
pub fn contraction_dims(module: &Module, op: Op) -> Option<[Vec<usize>; 3]> {
    let AttrKind::Array(maps) = module.attr_kind(module.property(op, "indexing_maps")?) else { return None };
    let iterators = iterator_types(module, op)?.len();
    let dims = |&map: &Attr| {
        let map = module.as_affine_map(map).filter(|map| map.dims() == iterators && map.symbols() == 0)?;
        let dim = |result: &AffineExpr| if let AffineExpr::Dim(dim) = *result { Some(dim as usize) } else { None };
        let dims: Vec<usize> = map.results().iter().take(limits::RANK + 1).map(dim).collect::<Option<_>>()?;
        dims.iter().enumerate().all(|(at, dim)| !dims[..at].contains(dim)).then_some(dims)
    };
    maps.iter().map(dims).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The dimensions that a `vector.multi_reduction` removes.
#[doc(hidden)]
pub fn reduced_dims(module: &Module, op: Op) -> Vec<i64> {
    integers(module, op, "reduction_dims")
}

/// The position of a `vector.extract` or `vector.insert`. A constant -1 stands for poison.
#[doc(hidden)]
pub fn position(module: &Module, op: Op) -> Vec<Mixed> {
    let first = if module.kind(op) == INSERT { 2 } else { 1 };
    Mixed::list(module, op, "static_position", &module.operands(op)[first..])
}

/// The row of its two operands that each row of a `vector.shuffle` takes; -1 stands for poison.
#[doc(hidden)]
pub fn shuffle_picks(module: &Module, op: Op) -> Vec<i64> {
    integers(module, op, "mask")
}

/// Where the slice of a `vector.extract_strided_slice` or `vector.insert_strided_slice` starts.
#[doc(hidden)]
pub fn slice_offsets(module: &Module, op: Op) -> Vec<i64> {
    integers(module, op, "offsets")
}

/// The dimension of its operand that each dimension of a `vector.transpose` is.
#[doc(hidden)]
pub fn permutation(module: &Module, op: Op) -> Vec<i64> {
    integers(module, op, "permutation")
}

/// How many indices of each dimension a `vector.constant_mask` sets.
#[doc(hidden)]
pub fn mask_sizes(module: &Module, op: Op) -> Vec<i64> {
    integers(module, op, "mask_dim_sizes")
}

fn integers(module: &Module, op: Op, name: &str) -> Vec<i64> {
    module.property(op, name).and_then(|list| module.integer_list(list)).expect(VERIFIED)
}

/// Makes a `vector.broadcast` of a scalar or a smaller vector to `shape`.
#[doc(hidden)]
pub fn broadcast(rewriter: &mut Rewriter<'_>, value: Value, shape: &[i64]) -> Value {
    let element = rewriter.element_type(rewriter.ty(value));
    let ty = rewriter.vector_type(shape, element);
    rewriter.create_value(NewOp::new(BROADCAST).operands(&[value]), ty)
}

/// Makes a `vector.extract`: of a scalar, if `position` covers every dimension. Panics unless `source` is a vector.
#[doc(hidden)]
pub fn extract(rewriter: &mut Rewriter<'_>, source: Value, position: &[Mixed]) -> Value {
    let vector = rewriter.as_vector(rewriter.ty(source)).expect("a vector");
    let (shape, element) = (vector.shape[position.len()..].to_vec(), vector.element);
    let ty = if shape.is_empty() { element } else { rewriter.vector_type(&shape, element) };
    at_position(rewriter, NewOp::new(EXTRACT).operands(&[source]), position, ty)
}

/// Makes a `vector.insert`.
#[doc(hidden)]
pub fn insert(rewriter: &mut Rewriter<'_>, value: Value, into: Value, position: &[Mixed]) -> Value {
    at_position(rewriter, NewOp::new(INSERT).operands(&[value, into]), position, rewriter.ty(into))
}

fn at_position(rewriter: &mut Rewriter<'_>, new: NewOp<'_>, position: &[Mixed], ty: Type) -> Value {
    let (constants, values) = Mixed::split(position);
    let constants = rewriter.i64_array_attr(&constants);
    rewriter.create_value(new.operands(&values).property("static_position", constants), ty)
}

/// Makes a `vector.reduction` of the lanes of `source`, and of `start` before them.
#[doc(hidden)]
pub fn reduction(rewriter: &mut Rewriter<'_>, kind: CombiningKind, source: Value, start: Option<Value>) -> Value {
    let (kind, ty) = (rewriter.intern_attr(AttrKind::CombiningKind(kind)), rewriter.element_type(rewriter.ty(source)));
    rewriter
        .create_value(NewOp::new(REDUCTION).operands(&[source]).operands(start.as_slice()).property("kind", kind), ty)
}

/// Makes a `vector.create_mask` of which the first `active` of `lanes` lanes are set.
#[doc(hidden)]
pub fn create_mask(rewriter: &mut Rewriter<'_>, active: Value, lanes: i64) -> Value {
    let ty = rewriter.vector_type(&[lanes], Type::I1);
    rewriter.create_value(NewOp::new(CREATE_MASK).operands(&[active]), ty)
}

/// Makes a `vector.load` of type `ty` or, given a mask and a pass-through vector, a `vector.maskedload`.
#[doc(hidden)]
pub fn load(
    rewriter: &mut Rewriter<'_>,
    ty: Type,
    base: Value,
    indices: &[Value],
    masked: Option<[Value; 2]>,
) -> Value {
    let new = NewOp::new(if masked.is_some() { MASKEDLOAD } else { LOAD }).operands(&[base]).operands(indices);
    rewriter.create_value(new.operands(masked.as_slice().as_flattened()), ty)
}

/// Makes a `vector.store` or, given a mask, a `vector.maskedstore`.
#[doc(hidden)]
pub fn store(rewriter: &mut Rewriter<'_>, value: Value, base: Value, indices: &[Value], mask: Option<Value>) -> Op {
    rewriter.create(match mask {
        Some(mask) => NewOp::new(MASKEDSTORE).operands(&[base]).operands(indices).operands(&[mask, value]),
        None => NewOp::new(STORE).operands(&[value, base]).operands(indices),
    })
}

/// Makes a `vector.shuffle` of two 1-D vectors. Each of `picks` names a lane of the first or, past those, the second.
#[doc(hidden)]
pub fn shuffle(rewriter: &mut Rewriter<'_>, sources: [Value; 2], picks: impl IntoIterator<Item = i64>) -> Value {
    let picks: Vec<i64> = picks.into_iter().collect();
    let element = rewriter.element_type(rewriter.ty(sources[0]));
    let (ty, mask) = (rewriter.vector_type(&[picks.len() as i64], element), rewriter.i64_array_attr(&picks));
    rewriter.create_value(NewOp::new(SHUFFLE).operands(&sources).property("mask", mask), ty)
}

const IN_ROW: &str = "tightloop.in_row";

/// Whether a lane of this access faults at the end of its row, where in MLIR it would go on into the next.
#[doc(hidden)]
pub fn is_in_row(module: &Module, access: Op) -> bool {
    module.attribute(access, IN_ROW).is_some()
}

/// See [`is_in_row`].
#[doc(hidden)]
pub fn set_in_row(rewriter: &mut Rewriter<'_>, access: Op) {
    let unit = rewriter.unit_attr();
    rewriter.set_attribute(access, IN_ROW, unit);
}
