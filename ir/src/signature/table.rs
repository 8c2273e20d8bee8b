//! The signature of every built-in op, with the order and the names of MLIR 22's generic form.

use super::Content::{self, *};
use super::{Count, Group, Property, RegionShape, Signature};
use crate::dialect::arith::{AtomicKind, FloatPredicate, IntPredicate};
use crate::dialect::llvm::AtomicOp;
use crate::dialect::{
    affine, arith, bufferization, builtin, cf, func, index, llvm, math, memref, scf, tensor, ub, vector,
};
use crate::op_def::Family;
use crate::{Module, OpKind, Signedness, Type as T, TypeKind};

/// Each row is `kinds => [operands] -> [results]`, followed by calls that add the other parts.
macro_rules! rows {
    ($subject:expr; $($kinds:pat => $operands:tt -> $results:tt $(.$part:ident($($argument:expr),*))*;)*) => {
        match $subject {
            $($kinds => {
                static ROW: Signature = Signature::new(&$operands, &$results)$(.$part($($argument),*))*;
                Some(&ROW)
            })*
            _ => None,
        }
    };
}

impl Signature {
    /// The signature of a built-in kind.
    pub(crate) fn of(kind: OpKind) -> Option<&'static Self> {
        let own = rows! { kind;
            builtin::MODULE => [] -> []
                .with(&[optional("sym_name", Name), VISIBILITY]).regions(&[BLOCK]);
            builtin::UNREALIZED_CONVERSION_CAST => [VALUES] -> [VALUES];

            func::FUNC => [] -> []
                .with(&[NAME, required("function_type", Type), VISIBILITY, ARG_ATTRS, RES_ATTRS, flag("no_inline")])
                .regions(&[BLOCKS]);
            func::CALL => [VALUES] -> [VALUES]
                .with(&[required("callee", Symbol), ARG_ATTRS, RES_ATTRS, flag("no_inline")]);
            func::CALL_INDIRECT => [FUNCTION, VALUES] -> [VALUES].with(&[ARG_ATTRS, RES_ATTRS]);
            func::CONSTANT => [] -> [FUNCTION].with(&[required("value", Symbol)]);
            func::RETURN => [VALUES] -> [].inside(&[func::FUNC]);

            cf::BR => [VALUES] -> [].successors(1, false);
            cf::COND_BR => [BOOL, VALUES, VALUES] -> []
                .with(&[optional("branch_weights", Integers(T::I32))]).successors(2, false);
            cf::SWITCH => [FIXED_WIDTH, VALUES, VALUES] -> []
                .with(&[optional("case_values", Any), required("case_operand_segments", Integers(T::I32))])
                .successors(1, true);
            cf::ASSERT => [BOOL] -> [].with(&[required("msg", String)]);
            ub::POISON => [] -> [ANY].with(&[defaulted("value", Any, "#ub.poison")]);

            arith::CONSTANT => [] -> [ANY].with(&[required("value", Any)]);
            arith::SELECT => [BOOLS, ANY, ANY] -> [ANY];
            arith::CMPI => [INTEGERS; 2] -> [BOOLS]
                .with(&[required("predicate", Keyword(T::I64, IntPredicate::KEYWORDS))]);
            arith::CMPF => [FLOATS; 2] -> [BOOLS]
                .with(&[required("predicate", Keyword(T::I64, FloatPredicate::KEYWORDS)), FASTMATH]);
            arith::ADDI | arith::SUBI | arith::MULI | arith::SHLI => [INTEGERS; 2] -> [INTEGERS].with(&[OVERFLOW]);
            arith::DIVSI | arith::DIVUI | arith::SHRSI | arith::SHRUI => [INTEGERS; 2] -> [INTEGERS]
                .with(&[flag("isExact")]);
            arith::ADDUI_EXTENDED => [INTEGERS; 2] -> [INTEGERS, BOOLS];
            arith::MULSI_EXTENDED | arith::MULUI_EXTENDED => [INTEGERS; 2] -> [INTEGERS; 2];
            arith::EXTSI | arith::EXTUI => [FIXED_WIDTHS] -> [FIXED_WIDTHS];
            arith::TRUNCI => [FIXED_WIDTHS] -> [FIXED_WIDTHS].with(&[OVERFLOW]);
            arith::EXTF => [FLOATS] -> [FLOATS].with(&[FASTMATH]);
            arith::TRUNCF => [FLOATS] -> [FLOATS].with(&[optional("roundingmode", ROUNDING), FASTMATH]);
            arith::SITOFP | arith::UITOFP => [FIXED_WIDTHS] -> [FLOATS];
            arith::FPTOSI | arith::FPTOUI => [FLOATS] -> [FIXED_WIDTHS];
            arith::BITCAST | arith::INDEX_CAST | arith::INDEX_CASTUI => [NUMBERS] -> [NUMBERS];
            math::FPOWI => [FLOATS, INTEGERS] -> [FLOATS].with(&[FASTMATH]);

            scf::FOR => [INTEGER, INTEGER, INTEGER, VALUES] -> [VALUES].with(&[flag("unsignedCmp")]).regions(&[YIELDS]);
            scf::WHILE => [VALUES] -> [VALUES].regions(&[ends_in(scf::CONDITION), YIELDS]);
            scf::CONDITION => [BOOL, VALUES] -> [].inside(&[scf::WHILE]);
            scf::IF => [BOOL] -> [VALUES].regions(&[YIELDS, YIELDS.or_empty()]);
            scf::YIELD => [VALUES] -> []
                .inside(&[scf::FOR, scf::WHILE, scf::IF, scf::INDEX_SWITCH, scf::EXECUTE_REGION]);
            scf::INDEX_SWITCH => [INDEX] -> [VALUES].with(&[integers("cases")]).regions(&[YIELDS, YIELDS.repeated()]);
            scf::EXECUTE_REGION => [] -> [VALUES].with(&[flag("no_inline")]).regions(&[BLOCKS]);
            scf::PARALLEL => [INDICES, INDICES, INDICES, VALUES] -> [VALUES].regions(&[ends_in(scf::REDUCE)]);
            scf::REDUCE => [VALUES] -> [].regions(&[ends_in(scf::REDUCE_RETURN).repeated()]).inside(&[scf::PARALLEL]);
            scf::REDUCE_RETURN => [ANY] -> [].inside(&[scf::REDUCE]);
            scf::FORALL => [INDICES, INDICES, INDICES, TENSOR.many()] -> [VALUES]
                .with(&[
                    integers("staticLowerBound"), integers("staticUpperBound"), integers("staticStep"),
                    optional("mapping", List(&Any)),
                ])
                .regions(&[ends_in(scf::IN_PARALLEL)]);
            scf::IN_PARALLEL => [] -> [].regions(&[BLOCK]).inside(&[scf::FORALL]);

            affine::FOR => [INDICES, INDICES, VALUES] -> [VALUES]
                .with(&[map("lowerBoundMap"), map("upperBoundMap"), required("step", Integer(T::INDEX))])
                .regions(&[AFFINE_BODY]);
            affine::PARALLEL => [INDICES] -> [VALUES]
                .with(&[
                    map("lowerBoundsMap"), required("lowerBoundsGroups", Any),
                    map("upperBoundsMap"), required("upperBoundsGroups", Any),
                    list("steps"), required("reductions", List(&ATOMIC_KIND)),
                ])
                .regions(&[AFFINE_BODY]);
            affine::IF => [INDICES] -> [VALUES]
                .with(&[required("condition", Set)]).regions(&[AFFINE_BODY, AFFINE_BODY.or_empty()]);
            affine::YIELD => [VALUES] -> [].inside(&[affine::FOR, affine::PARALLEL, affine::IF]);
            affine::APPLY | affine::MIN | affine::MAX => [INDICES] -> [INDEX].with(&[map("map")]);
            affine::LOAD => [MEMREF, INDICES] -> [ANY].with(&[map("map")]);
            affine::STORE => [ANY, MEMREF, INDICES] -> [].with(&[map("map")]);
            affine::VECTOR_LOAD => [MEMREF, INDICES] -> [LANES].with(&[map("map")]);
            affine::VECTOR_STORE => [LANES, MEMREF, INDICES] -> [].with(&[map("map")]);
            affine::LINEARIZE_INDEX => [INDICES, INDICES] -> [INDEX]
                .with(&[integers("static_basis"), defaulted("disjoint", Unit, "false")]);
            affine::DELINEARIZE_INDEX => [INDEX, INDICES] -> [INDICES].with(&[integers("static_basis")]);

            memref::ALLOC | memref::ALLOCA => [INDICES, INDICES] -> [MEMREF].with(&[ALIGNMENT]);
            memref::DEALLOC => [ANY_MEMREF] -> [];
            memref::GLOBAL => [] -> [].with(&[
                NAME, VISIBILITY, required("type", Type), optional("initial_value", Any), flag("constant"), ALIGNMENT,
            ]);
            memref::GET_GLOBAL => [] -> [MEMREF].with(&[required("name", Symbol)]);
            memref::LOAD => [MEMREF, INDICES] -> [ANY].with(&[NONTEMPORAL, ALIGNMENT]);
            memref::STORE => [ANY, MEMREF, INDICES] -> [].with(&[NONTEMPORAL, ALIGNMENT]);
            memref::ATOMIC_RMW => [ANY, MEMREF, INDICES] -> [ANY].with(&[required("kind", ATOMIC_KIND)]);
            memref::COPY => [ANY_MEMREF; 2] -> [];
            memref::DIM => [ANY_MEMREF, INDEX] -> [INDEX];
            memref::RANK | memref::EXTRACT_ALIGNED_POINTER_AS_INDEX => [ANY_MEMREF] -> [INDEX];
            memref::ASSUME_ALIGNMENT => [MEMREF] -> [MEMREF].with(&[required("alignment", Integer(T::I32))]);
            memref::CAST => [ANY_MEMREF] -> [ANY_MEMREF];
            memref::SUBVIEW => [STRIDED, INDICES, INDICES, INDICES] -> [STRIDED].with(SLICE);
            memref::REINTERPRET_CAST => [ANY_MEMREF, INDICES, INDICES, INDICES] -> [STRIDED].with(SLICE);
            memref::COLLAPSE_SHAPE => [STRIDED] -> [STRIDED].with(&[REASSOCIATION]);
            memref::EXPAND_SHAPE => [STRIDED, INDICES] -> [STRIDED].with(EXPANSION);
            memref::TRANSPOSE => [STRIDED] -> [STRIDED].with(&[map("permutation")]);
            memref::EXTRACT_STRIDED_METADATA => [STRIDED] -> [MEMREF, INDEX, INDICES];

            tensor::EMPTY => [INDICES] -> [TENSOR];
            tensor::SPLAT => [ANY, INDICES] -> [TENSOR];
            tensor::FROM_ELEMENTS => [VALUES] -> [TENSOR];
            tensor::GENERATE => [INDICES] -> [TENSOR].regions(&[ends_in(tensor::YIELD)]);
            tensor::YIELD => [ANY] -> [].inside(&[tensor::GENERATE, tensor::PAD]);
            tensor::EXTRACT => [TENSOR, INDICES] -> [ANY];
            tensor::INSERT => [ANY, TENSOR, INDICES] -> [TENSOR];
            tensor::EXTRACT_SLICE => [TENSOR, INDICES, INDICES, INDICES] -> [TENSOR].with(SLICE);
            tensor::INSERT_SLICE => [TENSOR, TENSOR, INDICES, INDICES, INDICES] -> [TENSOR].with(SLICE);
            tensor::PARALLEL_INSERT_SLICE => [TENSOR, TENSOR, INDICES, INDICES, INDICES] -> []
                .with(SLICE).inside(&[scf::IN_PARALLEL]);
            tensor::DIM => [ANY_TENSOR, INDEX] -> [INDEX];
            tensor::RANK => [ANY_TENSOR] -> [INDEX];
            tensor::CAST => [ANY_TENSOR] -> [ANY_TENSOR];
            tensor::COLLAPSE_SHAPE => [TENSOR] -> [TENSOR].with(&[REASSOCIATION]);
            tensor::EXPAND_SHAPE => [TENSOR, INDICES] -> [TENSOR].with(EXPANSION);
            tensor::PAD => [TENSOR, INDICES, INDICES] -> [TENSOR]
                .with(&[integers("static_low"), integers("static_high"), flag("nofold")])
                .regions(&[ends_in(tensor::YIELD)]);
            tensor::CONCAT => [TENSOR.many()] -> [TENSOR].with(&[required("dim", Integer(T::I64))]);

            bufferization::TO_TENSOR => [ANY_MEMREF] -> [ANY_TENSOR].with(&[flag("restrict"), flag("writable")]);
            bufferization::TO_BUFFER => [ANY_TENSOR] -> [ANY_MEMREF].with(&[flag("read_only")]);
            bufferization::ALLOC_TENSOR => [INDICES, TENSOR.optional(), INDEX.optional()] -> [TENSOR]
                .with(&[optional("memory_space", Any)]);
            bufferization::MATERIALIZE_IN_DESTINATION => [ANY_TENSOR, ANY_ARRAY] -> [ANY_TENSOR.optional()]
                .with(&[flag("restrict"), flag("writable")]);

            vector::BROADCAST => [ANY] -> [VECTOR];
            vector::STEP => [] -> [LANES];
            vector::FROM_ELEMENTS => [VALUES] -> [VECTOR];
            vector::TO_ELEMENTS => [VECTOR] -> [VALUES];
            vector::EXTRACT => [VECTOR, INDICES] -> [ANY].with(&[integers("static_position")]);
            vector::INSERT => [ANY, VECTOR, INDICES] -> [VECTOR].with(&[integers("static_position")]);
            vector::EXTRACT_STRIDED_SLICE => [LANES] -> [LANES]
                .with(&[list("offsets"), list("sizes"), list("strides")]);
            vector::INSERT_STRIDED_SLICE => [LANES; 2] -> [LANES].with(&[list("offsets"), list("strides")]);
            vector::SHUFFLE => [VECTOR; 2] -> [LANES].with(&[integers("mask")]);
            vector::SHAPE_CAST | vector::BITCAST => [VECTOR] -> [VECTOR];
            vector::TRANSPOSE => [VECTOR] -> [VECTOR].with(&[integers("permutation")]);
            vector::FMA => [VECTOR; 3] -> [FLOATS];
            vector::REDUCTION => [VECTOR, ANY.optional()] -> [ANY].with(&[required("kind", CombiningKind), FASTMATH]);
            vector::PRINT => [PRINTABLE.optional()] -> [].with(&[
                defaulted("punctuation", Punctuation, "#vector.punctuation<newline>"),
                optional("stringLiteral", String),
            ]);
            vector::CREATE_MASK => [INDICES] -> [ANY_MASK];
            vector::CONSTANT_MASK => [] -> [ANY_MASK].with(&[integers("mask_dim_sizes")]);
            vector::MASK => [MASK, ANY.optional()] -> [VALUES].regions(&[ends_in(vector::YIELD)]);
            vector::YIELD => [VALUES] -> [].inside(&[vector::MASK]);
            vector::LOAD => [MEMREF, INDICES] -> [VECTOR].with(&[NONTEMPORAL, ALIGNMENT]);
            vector::STORE => [VECTOR, MEMREF, INDICES] -> [].with(&[NONTEMPORAL, ALIGNMENT]);
            vector::MASKEDLOAD | vector::EXPANDLOAD => [MEMREF, INDICES, MASK, LANES] -> [LANES].with(&[ALIGNMENT]);
            vector::MASKEDSTORE | vector::COMPRESSSTORE => [MEMREF, INDICES, MASK, LANES] -> [].with(&[ALIGNMENT]);
            vector::GATHER => [ARRAY, INDICES, OFFSETS, MASK, LANES] -> [LANES].with(&[ALIGNMENT]);
            vector::SCATTER => [ARRAY, INDICES, OFFSETS, MASK, LANES] -> [TENSOR.optional()].with(&[ALIGNMENT]);
            vector::TRANSFER_READ => [ARRAY, INDICES, ANY, MASK.optional()] -> [VECTOR].with(TRANSFER);
            vector::TRANSFER_WRITE => [VECTOR, ARRAY, INDICES, MASK.optional()] -> [TENSOR.optional()].with(TRANSFER);

            vector::CONTRACT => [LANES, LANES, ANY] -> [ANY]
                .with(&[required("indexing_maps", List(&Map)), required("iterator_types", List(&Any)), SUM]);
            vector::OUTERPRODUCT => [VECTOR, ANY, VECTOR.optional()] -> [VECTOR].with(&[SUM]);
            vector::MULTI_REDUCTION => [LANES, ANY] -> [ANY]
                .with(&[required("kind", CombiningKind), integers("reduction_dims")]);

            index::ADD | index::SUB | index::MUL | index::DIVS | index::DIVU | index::CEILDIVS | index::CEILDIVU
                | index::FLOORDIVS | index::REMS | index::REMU | index::MAXS | index::MAXU | index::MINS | index::MINU
                | index::SHL | index::SHRS | index::SHRU | index::AND | index::OR | index::XOR => [INDEX; 2] -> [INDEX];
            index::CASTS | index::CASTU => [INTEGER] -> [INTEGER];
            index::CMP => [INDEX; 2] -> [BOOL].with(&[required("pred", Any)]);
            index::SIZEOF => [] -> [INDEX];
            index::CONSTANT => [] -> [INDEX].with(&[required("value", Integer(T::INDEX))]);
            index::BOOL_CONSTANT => [] -> [BOOL].with(&[required("value", Bool)]);

            llvm::GETELEMENTPTR => [POINTER, SIGNLESS.many()] -> [POINTER].with(&[
                required("rawConstantIndices", Integers(T::I32)), required("elem_type", Type),
                defaulted("noWrapFlags", Integer(T::I32), "0 : i32"),
            ]);
            llvm::LOAD => [POINTER] -> [LLVM].with(&[
                LLVM_ALIGNMENT, VOLATILE, flag("nontemporal"), flag("invariant"), flag("invariantGroup"),
                defaulted("ordering", ORDERING, "0 : i64"), SYNCSCOPE, ACCESS_GROUPS, SCOPES, OTHER_SCOPES, TBAA,
            ]);
            llvm::STORE => [LLVM, POINTER] -> [].with(&[
                LLVM_ALIGNMENT, VOLATILE, flag("nontemporal"), flag("invariantGroup"),
                defaulted("ordering", ORDERING, "0 : i64"), SYNCSCOPE, ACCESS_GROUPS, SCOPES, OTHER_SCOPES, TBAA,
            ]);
            llvm::ALLOCA => [SIGNLESS] -> [POINTER]
                .with(&[required("elem_type", Type), LLVM_ALIGNMENT, flag("inalloca")]);
            llvm::ATOMICRMW => [POINTER, LLVM] -> [LLVM].with(&[
                required("bin_op", Keyword(T::I64, AtomicOp::KEYWORDS)), required("ordering", ORDERING),
                SYNCSCOPE, LLVM_ALIGNMENT, VOLATILE, ACCESS_GROUPS, SCOPES, OTHER_SCOPES, TBAA,
            ]);
            llvm::CMPXCHG => [POINTER, LLVM, LLVM] -> [LLVM].with(&[
                required("success_ordering", ORDERING), required("failure_ordering", ORDERING),
                SYNCSCOPE, LLVM_ALIGNMENT, flag("weak"), VOLATILE, ACCESS_GROUPS, SCOPES, OTHER_SCOPES, TBAA,
            ]);
            llvm::EXTRACTVALUE => [LLVM] -> [LLVM].with(&[integers("position")]);
            llvm::INSERTVALUE => [LLVM; 2] -> [LLVM].with(&[integers("position")]);
            llvm::INTTOPTR => [SIGNLESS] -> [POINTER];
            llvm::PTRTOINT => [POINTER] -> [SIGNLESS];
            llvm::UNREACHABLE => [] -> [];
            llvm::MEMCPY => [POINTER, POINTER, SIGNLESS] -> [].with(INTRINSIC);
            llvm::MEMSET => [POINTER, BYTE, SIGNLESS] -> [].with(INTRINSIC);
        };
        own.or_else(|| {
            rows! { kind.family();
                Family::IntUnary => [INTEGERS] -> [INTEGERS];
                Family::IntBinary => [INTEGERS; 2] -> [INTEGERS];
                Family::FloatUnary => [FLOATS] -> [FLOATS].with(&[FASTMATH]);
                Family::FloatBinary => [FLOATS; 2] -> [FLOATS].with(&[FASTMATH]);
                Family::FloatTernary => [FLOATS; 3] -> [FLOATS].with(&[FASTMATH]);
                Family::FloatTest => [FLOATS] -> [BOOLS].with(&[FASTMATH]);
            }
        })
    }

    const fn new(operands: &'static [Group], results: &'static [Group]) -> Self {
        Self { operands, results, properties: &[], regions: &[], successors: (0, false), parents: &[] }
    }

    const fn with(self, properties: &'static [Property]) -> Self {
        Self { properties, ..self }
    }

    const fn regions(self, regions: &'static [RegionShape]) -> Self {
        Self { regions, ..self }
    }

    const fn successors(self, count: usize, or_more: bool) -> Self {
        Self { successors: (count, or_more), ..self }
    }

    const fn inside(self, parents: &'static [OpKind]) -> Self {
        Self { parents, ..self }
    }
}

const ANY: Group = one("any type", |_, _| true);
const VALUES: Group = ANY.many();
const INDEX: Group = one("index", |_, ty| ty == T::INDEX);
const INDICES: Group = INDEX.many();
const BOOL: Group = one("i1", |_, ty| ty == T::I1);
const BYTE: Group = one("i8", |_, ty| ty == T::I8);
const SIGNLESS: Group = one("a signless integer", is_signless);
const FIXED_WIDTH: Group = one("an integer", |module, ty| ty != T::INDEX && module.is_integer(ty));
const INTEGER: Group = one("a signless integer or index", |module, ty| ty == T::INDEX || is_signless(module, ty));
const FUNCTION: Group = one("a function", |module, ty| module.as_function(ty).is_some());
const POINTER: Group = one("!llvm.ptr", |module, ty| matches!(module.type_kind(ty), TypeKind::Pointer(_)));
const LLVM: Group = one("a type that LLVM has", Module::is_llvm_type);

// Scalars, or vectors or tensors of them.
const BOOLS: Group = one("i1 elements", |module, ty| lane(module, ty) == T::I1);
const FLOATS: Group = one("floats", |module, ty| module.as_float(lane(module, ty)).is_some());
const FIXED_WIDTHS: Group = one("signless integers", |module, ty| is_signless(module, lane(module, ty)));
const INTEGERS: Group = one("signless integers or indices", |module, ty| (INTEGER.accepts)(module, lane(module, ty)));
/// Casts that keep the bits also take memrefs.
const NUMBERS: Group = one("signless integers, indices or floats", |module, ty| {
    let element = module.element_type(ty);
    (INTEGER.accepts)(module, element) || module.as_float(element).is_some()
});

const MEMREF: Group = one("a ranked memref", |module, ty| module.as_memref(ty).is_some());
const ANY_MEMREF: Group = one("a memref", Module::is_memref);
const STRIDED: Group =
    one("a strided memref", |module, ty| module.as_memref(ty).is_some_and(|memref| memref.strided().is_some()));
const TENSOR: Group = one("a ranked tensor", |module, ty| module.as_tensor(ty).is_some());
const ANY_TENSOR: Group = one("a tensor", Module::is_tensor);
const ARRAY: Group =
    one("a ranked memref or tensor", |module, ty| module.as_memref(ty).is_some() || module.as_tensor(ty).is_some());
const ANY_ARRAY: Group = one("a memref or tensor", |module, ty| module.is_memref(ty) || module.is_tensor(ty));

const VECTOR: Group = one("a vector", |module, ty| module.as_vector(ty).is_some());
const LANES: Group = one("a vector of rank 1 or more", has_lanes);
const MASK: Group =
    one("a vector of i1 of rank 1 or more", |module, ty| has_lanes(module, ty) && lane(module, ty) == T::I1);
const ANY_MASK: Group = one("a vector of i1", |module, ty| module.as_vector(ty).is_some_and(|it| it.element == T::I1));
const OFFSETS: Group =
    one("a vector of integers", |module, ty| has_lanes(module, ty) && module.is_integer(lane(module, ty)));
const PRINTABLE: Group =
    one("a number or a vector", |module, ty| module.width(ty).is_some() || module.as_vector(ty).is_some());

const fn one(description: &'static str, accepts: fn(&Module, T) -> bool) -> Group {
    Group { description, accepts, count: Count::One }
}

impl Group {
    const fn many(self) -> Self {
        Self { count: Count::Many, ..self }
    }

    const fn optional(self) -> Self {
        Self { count: Count::Optional, ..self }
    }
}

/// What an element-wise op works on, given an operand of type `ty`.
fn lane(module: &Module, ty: T) -> T {
    if module.is_memref(ty) { ty } else { module.element_type(ty) }
}

fn is_signless(module: &Module, ty: T) -> bool {
    matches!(module.type_kind(ty), TypeKind::Integer(_, Signedness::Signless))
}

fn has_lanes(module: &Module, ty: T) -> bool {
    module.as_vector(ty).is_some_and(|vector| !vector.shape.is_empty())
}

const NAME: Property = required("sym_name", Name);
const VISIBILITY: Property = optional("sym_visibility", String);
const ARG_ATTRS: Property = optional("arg_attrs", List(&Dictionary));
const RES_ATTRS: Property = optional("res_attrs", List(&Dictionary));
const FASTMATH: Property = optional("fastmath", FastMath);
const SUM: Property = defaulted("kind", CombiningKind, "#vector.kind<add>");
const OVERFLOW: Property = optional("overflowFlags", Overflow);
const ALIGNMENT: Property = optional("alignment", Alignment);
const NONTEMPORAL: Property = optional("nontemporal", Bool);
const REASSOCIATION: Property = required("reassociation", List(&List(&Integer(T::I64))));
const EXPANSION: &[Property] = &[REASSOCIATION, integers("static_output_shape")];
const SLICE: &[Property] = &[integers("static_offsets"), integers("static_sizes"), integers("static_strides")];
const TRANSFER: &[Property] = &[map("permutation_map"), required("in_bounds", List(&Bool))];
const LLVM_ALIGNMENT: Property = optional("alignment", Integer(T::I64));
const VOLATILE: Property = flag("volatile_");
const SYNCSCOPE: Property = optional("syncscope", String);
const ACCESS_GROUPS: Property = optional("access_groups", List(&Any));
const SCOPES: Property = optional("alias_scopes", List(&Any));
const OTHER_SCOPES: Property = optional("noalias_scopes", List(&Any));
const TBAA: Property = optional("tbaa", List(&Any));
const INTRINSIC: &[Property] =
    &[required("isVolatile", Bool), ARG_ATTRS, RES_ATTRS, ACCESS_GROUPS, SCOPES, OTHER_SCOPES, TBAA];

const ATOMIC_KIND: Content = Keyword(T::I64, AtomicKind::KEYWORDS);
const ROUNDING: Content = Keyword(T::I32, &["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]);
const ORDERING: Content =
    Keyword(T::I64, &["not_atomic", "unordered", "monotonic", "", "acquire", "release", "acq_rel", "seq_cst"]);

const fn required(name: &'static str, content: Content) -> Property {
    Property { name, content, required: true, default: None }
}

const fn optional(name: &'static str, content: Content) -> Property {
    Property { required: false, ..required(name, content) }
}

const fn defaulted(name: &'static str, content: Content, default: &'static str) -> Property {
    Property { default: Some(default), ..optional(name, content) }
}

const fn flag(name: &'static str) -> Property {
    optional(name, Unit)
}

const fn map(name: &'static str) -> Property {
    required(name, Map)
}

const fn integers(name: &'static str) -> Property {
    required(name, Integers(T::I64))
}

const fn list(name: &'static str) -> Property {
    required(name, List(&Integer(T::I64)))
}

const BLOCK: RegionShape = RegionShape { blocks: Count::One, terminator: None, repeats: false };
const BLOCKS: RegionShape = RegionShape { blocks: Count::Many, ..BLOCK };
const YIELDS: RegionShape = ends_in(scf::YIELD);
const AFFINE_BODY: RegionShape = ends_in(affine::YIELD);

const fn ends_in(terminator: OpKind) -> RegionShape {
    RegionShape { terminator: Some(terminator), ..BLOCK }
}

impl RegionShape {
    const fn or_empty(self) -> Self {
        Self { blocks: Count::Optional, ..self }
    }

    const fn repeated(self) -> Self {
        Self { repeats: true, ..self }
    }
}
