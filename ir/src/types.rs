//! Types, interned in their module. The common scalars are constants that mean the same in every module.

use crate::entity::entity;
use crate::{AffineExpr, AffineMap, AffineOp, Attr, Module};

/// A size, stride or offset that is known only at run time: `?` in MLIR's text.
pub const DYNAMIC: i64 = i64::MIN;

entity! {
    /// A type. [`Module::type_kind`] says what it is.
    pub Type
}

macro_rules! constant_types {
    ($($index:literal $name:ident $text:literal = $kind:expr;)*) => {
        impl Type {
            $(#[doc = concat!("`", $text, "`")] pub const $name: Self = Self::at($index);)*
        }

        /// What every module interns first, in the order of the constants.
        pub(crate) const CONSTANT_TYPES: &[TypeKind] = &[$($kind),*];
    };
}

constant_types! {
    0 INDEX "index" = TypeKind::Index;
    1 I1 "i1" = TypeKind::Integer(1, Signedness::Signless);
    2 I8 "i8" = TypeKind::Integer(8, Signedness::Signless);
    3 I16 "i16" = TypeKind::Integer(16, Signedness::Signless);
    4 I32 "i32" = TypeKind::Integer(32, Signedness::Signless);
    5 I64 "i64" = TypeKind::Integer(64, Signedness::Signless);
    6 F16 "f16" = TypeKind::Float(FloatKind::F16);
    7 BF16 "bf16" = TypeKind::Float(FloatKind::BF16);
    8 F32 "f32" = TypeKind::Float(FloatKind::F32);
    9 F64 "f64" = TypeKind::Float(FloatKind::F64);
    10 PTR "!llvm.ptr" = TypeKind::Pointer(0);
    11 NONE "none" = TypeKind::None;
    12 U8 "ui8" = TypeKind::Integer(8, Signedness::Unsigned);
    13 U16 "ui16" = TypeKind::Integer(16, Signedness::Unsigned);
    14 U32 "ui32" = TypeKind::Integer(32, Signedness::Unsigned);
    15 U64 "ui64" = TypeKind::Integer(64, Signedness::Unsigned);
}

impl Type {
    /// The type that values of this one have in arithmetic: `I8` for `U8` and so on, and any other as it is.
    pub fn signless(self) -> Self {
        match self {
            Self::U8 => Self::I8,
            Self::U16 => Self::I16,
            Self::U32 => Self::I32,
            Self::U64 => Self::I64,
            other => other,
        }
    }

    /// Whether this is `U8`, `U16`, `U32`, `U64`, or `I1`, whose `true` counts as 1.
    pub fn is_unsigned(self) -> bool {
        self == Self::I1 || self != self.signless()
    }
}

/// What a [`Type`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TypeKind {
    /// `index`, which is 64 bits wide.
    Index,
    /// `i32`, `si8`, `ui1`: a width and a signedness.
    Integer(u32, Signedness),
    /// `f32` and its kin.
    Float(FloatKind),
    /// `none`
    None,
    /// `complex<f32>`
    Complex(Type),
    /// `tuple<i32, f32>`
    Tuple(Vec<Type>),
    /// `(i32) -> f32`
    Function(FunctionType),
    /// `vector<4xf32>`
    Vector(VectorType),
    /// `tensor<?x4xf32>`
    Tensor(TensorType),
    /// `tensor<*xf32>`: the element type.
    UnrankedTensor(Type),
    /// `memref<?x4xf32>`
    MemRef(MemRefType),
    /// `memref<*xf32>`: the element type and the memory space.
    UnrankedMemRef(Type, Option<Attr>),
    /// `!llvm.ptr`: the address space.
    Pointer(u32),
    /// `!llvm.struct<(i32, f32)>`
    Struct(StructType),
    /// `!llvm.array<4 x i32>`: the length and the element type.
    Array(u64, Type),
    /// Another dialect's type, as its text from the `!` on.
    Opaque(String),
}

/// How an integer type is marked. Arithmetic takes only signless integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    /// `i32`
    Signless,
    /// `si32`
    Signed,
    /// `ui32`
    Unsigned,
}

macro_rules! float_kinds {
    ($($name:ident $text:literal $width:literal,)*) => {
        /// MLIR's floating-point formats. The first four execute; the others are only read and printed.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FloatKind {
            $(#[doc = concat!("`", $text, "`")] $name,)*
        }

        impl FloatKind {
            /// The format that MLIR spells this way.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$name),)* _ => None }
            }

            /// MLIR's spelling.
            pub fn name(self) -> &'static str {
                match self { $(Self::$name => $text,)* }
            }

            /// The number of bits.
            pub fn width(self) -> u32 {
                match self { $(Self::$name => $width,)* }
            }
        }
    };
}

float_kinds! {
    F16 "f16" 16, BF16 "bf16" 16, F32 "f32" 32, F64 "f64" 64, F80 "f80" 80, F128 "f128" 128, TF32 "tf32" 19,
    F8E5M2 "f8E5M2" 8, F8E4M3 "f8E4M3" 8, F8E4M3FN "f8E4M3FN" 8, F8E5M2FNUZ "f8E5M2FNUZ" 8,
    F8E4M3FNUZ "f8E4M3FNUZ" 8, F8E4M3B11FNUZ "f8E4M3B11FNUZ" 8, F8E3M4 "f8E3M4" 8, F8E8M0FNU "f8E8M0FNU" 8,
    F6E2M3FN "f6E2M3FN" 6, F6E3M2FN "f6E3M2FN" 6, F4E2M1FN "f4E2M1FN" 4,
}

/// The contents of [`TypeKind::Function`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FunctionType {
    /// The parameters' types.
    pub inputs: Vec<Type>,
    /// The results' types.
    pub results: Vec<Type>,
}

/// The contents of [`TypeKind::Vector`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VectorType {
    /// The sizes, outermost first. Empty for a 0-D vector.
    pub shape: Vec<i64>,
    /// The type of a lane.
    pub element: Type,
    /// The dimensions written as `[4]`, in ascending order. Such vectors are only read and printed.
    pub scalable: Vec<usize>,
}

impl VectorType {
    /// The number of lanes, saturating.
    pub fn lanes(&self) -> usize {
        self.shape.iter().fold(1, |lanes, &size| lanes.saturating_mul(size as usize))
    }
}

/// The contents of [`TypeKind::Tensor`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TensorType {
    /// The sizes, outermost first; any may be [`DYNAMIC`].
    pub shape: Vec<i64>,
    /// The type of an element.
    pub element: Type,
    /// The attribute after the element type.
    pub encoding: Option<Attr>,
}

/// The contents of [`TypeKind::MemRef`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MemRefType {
    /// The sizes, outermost first; any may be [`DYNAMIC`].
    pub shape: Vec<i64>,
    /// The type of an element.
    pub element: Type,
    /// How indices map to memory.
    pub layout: Layout,
    /// The memory space; `None` is the default one.
    pub memory_space: Option<Attr>,
}

/// How the indices of a memref map to memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Row-major and contiguous.
    Identity,
    /// `strided<[...], offset: ...>`
    Strided(Strided),
    /// Any affine map but the identity.
    Map(AffineMap),
}

/// Element `[i, j]` stands at `offset + i * strides[0] + j * strides[1]`. Any of these may be [`DYNAMIC`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Strided {
    /// The step of each dimension, in elements.
    pub strides: Vec<i64>,
    /// The position of the first element.
    pub offset: i64,
}

/// The contents of [`TypeKind::Struct`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct StructType {
    /// The members' types.
    pub fields: Vec<Type>,
    /// Whether there is no padding between members.
    pub packed: bool,
}

impl Strided {
    /// The layout of a contiguous row-major array of this shape.
    pub fn row_major(shape: &[i64]) -> Self {
        let mut strides = vec![1; shape.len()];
        for k in (1..shape.len()).rev() {
            strides[k - 1] = static_product(strides[k], shape[k]);
        }
        Self { strides, offset: 0 }
    }

    /// Adds `scale * expr`; `None` if that is not a sum of multiples of dimensions.
    fn accumulate(&mut self, expr: &AffineExpr, scale: i64) -> Option<()> {
        let has_dims = |expr: &AffineExpr| expr.any(&|part| matches!(part, AffineExpr::Dim(_)));
        let scaled = |expr: &AffineExpr| static_product(scale, expr.as_constant().unwrap_or(DYNAMIC));
        match expr {
            AffineExpr::Dim(k) => {
                let stride = self.strides.get_mut(*k as usize)?;
                *stride = static_sum(*stride, scale);
            }
            _ if !has_dims(expr) => self.offset = static_sum(self.offset, scaled(expr)),
            AffineExpr::Binary(AffineOp::Add, sides) => sides.iter().try_for_each(|s| self.accumulate(s, scale))?,
            AffineExpr::Binary(AffineOp::Mul, sides) => match &**sides {
                [term, factor] | [factor, term] if !has_dims(factor) => self.accumulate(term, scaled(factor))?,
                _ => return None,
            },
            _ => return None,
        }
        Some(())
    }
}

/// `a * b`, or [`DYNAMIC`] if either is or if the product overflows.
pub(crate) fn static_product(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.checked_mul(b).unwrap_or(DYNAMIC) }
}

/// `a + b`, or [`DYNAMIC`] if either is or if the sum overflows.
pub(crate) fn static_sum(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.checked_add(b).unwrap_or(DYNAMIC) }
}

impl MemRefType {
    /// The layout as strides and an offset, unless it is a map that has no such form.
    pub fn strided(&self) -> Option<Strided> {
        match &self.layout {
            Layout::Identity => Some(Strided::row_major(&self.shape)),
            Layout::Strided(strided) => Some(strided.clone()),
            Layout::Map(map) => {
                let [expr] = map.results() else { return None };
                let mut strided = Strided { strides: vec![0; self.shape.len()], offset: 0 };
                strided.accumulate(expr, 1)?;
                Some(strided)
            }
        }
    }
}

/// Making types.
impl Module {
    /// The handle for `kind`.
    pub fn intern_type(&mut self, kind: TypeKind) -> Type {
        self.types.intern(kind)
    }

    /// The signless integer type of that many bits.
    pub fn integer_type(&mut self, width: u32) -> Type {
        self.intern_type(TypeKind::Integer(width, Signedness::Signless))
    }

    /// `(inputs) -> (results)`
    pub fn function_type(&mut self, inputs: &[Type], results: &[Type]) -> Type {
        self.intern_type(TypeKind::Function(FunctionType { inputs: inputs.into(), results: results.into() }))
    }

    /// `vector<shape x element>`
    pub fn vector_type(&mut self, shape: &[i64], element: Type) -> Type {
        self.intern_type(TypeKind::Vector(VectorType { shape: shape.into(), element, scalable: Vec::new() }))
    }

    /// `tensor<shape x element>`
    pub fn tensor_type(&mut self, shape: &[i64], element: Type) -> Type {
        self.intern_type(TypeKind::Tensor(TensorType { shape: shape.into(), element, encoding: None }))
    }

    /// `memref<shape x element, layout>`
    pub fn memref_type(&mut self, shape: &[i64], element: Type, layout: Layout) -> Type {
        self.intern_type(TypeKind::MemRef(MemRefType { shape: shape.into(), element, layout, memory_space: None }))
    }

    /// `!llvm.struct<(fields)>`
    pub fn struct_type(&mut self, fields: &[Type]) -> Type {
        self.intern_type(TypeKind::Struct(StructType { fields: fields.into(), packed: false }))
    }

    /// The vector, tensor or memref `ty` with another element type; for any other `ty`, `element` itself.
    pub fn with_element(&mut self, ty: Type, element: Type) -> Type {
        let mut kind = self.type_kind(ty).clone();
        match &mut kind {
            TypeKind::Vector(VectorType { element: old, .. })
            | TypeKind::Tensor(TensorType { element: old, .. })
            | TypeKind::MemRef(MemRefType { element: old, .. })
            | TypeKind::UnrankedTensor(old)
            | TypeKind::UnrankedMemRef(old, _) => *old = element,
            _ => return element,
        }
        self.intern_type(kind)
    }
}

/// Reading types.
impl Module {
    /// What `ty` is.
    #[inline]
    pub fn type_kind(&self, ty: Type) -> &TypeKind {
        &self.types[ty]
    }

    /// `ty` as a function type.
    pub fn as_function(&self, ty: Type) -> Option<&FunctionType> {
        if let TypeKind::Function(function) = self.type_kind(ty) { Some(function) } else { None }
    }

    /// `ty` as a vector type.
    pub fn as_vector(&self, ty: Type) -> Option<&VectorType> {
        if let TypeKind::Vector(vector) = self.type_kind(ty) { Some(vector) } else { None }
    }

    /// `ty` as a ranked tensor type.
    pub fn as_tensor(&self, ty: Type) -> Option<&TensorType> {
        if let TypeKind::Tensor(tensor) = self.type_kind(ty) { Some(tensor) } else { None }
    }

    /// `ty` as a ranked memref type.
    pub fn as_memref(&self, ty: Type) -> Option<&MemRefType> {
        if let TypeKind::MemRef(memref) = self.type_kind(ty) { Some(memref) } else { None }
    }

    /// `ty` as a float type.
    pub fn as_float(&self, ty: Type) -> Option<FloatKind> {
        if let TypeKind::Float(kind) = self.type_kind(ty) { Some(*kind) } else { None }
    }

    /// Whether `ty` is a tensor, ranked or not.
    pub fn is_tensor(&self, ty: Type) -> bool {
        matches!(self.type_kind(ty), TypeKind::Tensor(_) | TypeKind::UnrankedTensor(_))
    }

    /// Whether the module has ever mentioned a tensor type. This takes no walk over its ops.
    #[doc(hidden)]
    pub fn has_tensor_types(&self) -> bool {
        self.types.items().any(|kind| matches!(kind, TypeKind::Tensor(_) | TypeKind::UnrankedTensor(_)))
    }

    /// Whether `ty` is a memref, ranked or not.
    #[inline]
    pub fn is_memref(&self, ty: Type) -> bool {
        matches!(self.type_kind(ty), TypeKind::MemRef(_) | TypeKind::UnrankedMemRef(..))
    }

    /// Whether `ty` is an integer type or `index`.
    pub fn is_integer(&self, ty: Type) -> bool {
        matches!(self.type_kind(ty), TypeKind::Index | TypeKind::Integer(..))
    }

    /// The sizes of a vector or of a ranked tensor or memref.
    pub fn shape(&self, ty: Type) -> Option<&[i64]> {
        match self.type_kind(ty) {
            TypeKind::Vector(VectorType { shape, .. })
            | TypeKind::Tensor(TensorType { shape, .. })
            | TypeKind::MemRef(MemRefType { shape, .. }) => Some(shape),
            _ => None,
        }
    }

    /// The element type of a vector, tensor or memref; any other type is its own element.
    pub fn element_type(&self, ty: Type) -> Type {
        match self.type_kind(ty) {
            TypeKind::Vector(VectorType { element, .. })
            | TypeKind::Tensor(TensorType { element, .. })
            | TypeKind::MemRef(MemRefType { element, .. })
            | TypeKind::UnrankedTensor(element)
            | TypeKind::UnrankedMemRef(element, _) => *element,
            _ => ty,
        }
    }

    /// The number of bits of an integer, `index` or float type.
    #[inline]
    pub fn width(&self, ty: Type) -> Option<u32> {
        match self.type_kind(ty) {
            TypeKind::Index => Some(64),
            TypeKind::Integer(width, _) => Some(*width),
            TypeKind::Float(kind) => Some(kind.width()),
            _ => None,
        }
    }
}
