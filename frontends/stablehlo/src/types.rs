//! The types that tightloop runs: tensors of static shape, and tuples of them.

use std::fmt::{self, Display};

use tightloop_ir::{DYNAMIC, FloatKind, Module, Signedness, Type, TypeKind};

/// The most elements of a tensor, and the largest size, stride or padding. No index arithmetic overflows below it.
pub(crate) const MAX_SIZE: i64 = 1 << 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Boolean,
    Signed,
    Unsigned,
    Float,
}

/// The type of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element {
    pub(crate) class: Class,
    /// The signless type that holds it.
    pub(crate) ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tensor<'m> {
    pub(crate) shape: &'m [i64],
    pub(crate) element: Element,
}

impl Element {
    pub(crate) const BOOLEAN: Self = Self { class: Class::Boolean, ty: Type::I1 };
    pub(crate) const I32: Self = Self { class: Class::Signed, ty: Type::I32 };
    pub(crate) const I64: Self = Self { class: Class::Signed, ty: Type::I64 };
    pub(crate) const F32: Self = Self { class: Class::Float, ty: Type::F32 };

    fn of(module: &Module, ty: Type) -> Option<Self> {
        let class = match module.type_kind(ty) {
            TypeKind::Float(FloatKind::F16 | FloatKind::BF16 | FloatKind::F32 | FloatKind::F64) => {
                return Some(Self { class: Class::Float, ty });
            }
            TypeKind::Integer(1, Signedness::Signless) => Class::Boolean,
            TypeKind::Integer(8 | 16 | 32 | 64, Signedness::Signless) => Class::Signed,
            TypeKind::Integer(8 | 16 | 32 | 64, Signedness::Unsigned) => Class::Unsigned,
            _ => return None,
        };
        Some(Self { class, ty: integer_type(module.width(ty)?) })
    }

    pub(crate) fn width(self) -> u32 {
        match self.ty {
            Type::I1 => 1,
            Type::I8 => 8,
            Type::I16 | Type::F16 | Type::BF16 => 16,
            Type::I32 | Type::F32 => 32,
            _ => 64,
        }
    }

    /// The integer type of the same width.
    pub(crate) fn bits(self) -> Type {
        integer_type(self.width())
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self.class, Class::Signed | Class::Unsigned)
    }

    /// The type in which to compute a result of this type in several steps: `f32` for the floats of 16 bits.
    pub(crate) fn working(self) -> Self {
        if matches!(self.ty, Type::F16 | Type::BF16) { Self::F32 } else { self }
    }

    /// Whether a reduction may hold elements of this type in a `wider` one.
    pub(crate) fn is_promotable(self, wider: Self) -> bool {
        (self.class == wider.class || self.is_integer() && wider.is_integer()) && self.width() <= wider.width()
    }
}

fn integer_type(width: u32) -> Type {
    match width {
        1 => Type::I1,
        8 => Type::I8,
        16 => Type::I16,
        32 => Type::I32,
        _ => Type::I64,
    }
}

impl<'m> Tensor<'m> {
    /// `ty`, if it is a tensor that tightloop runs.
    pub(crate) fn of(module: &'m Module, ty: Type) -> Option<Self> {
        let tensor = module.as_tensor(ty).filter(|it| it.encoding.is_none() && !it.shape.contains(&DYNAMIC))?;
        Some(Self { shape: &tensor.shape, element: Element::of(module, tensor.element)? })
    }

    pub(crate) const fn scalar(element: Element) -> Self {
        Self { shape: &[], element }
    }

    pub(crate) fn rank(self) -> usize {
        self.shape.len()
    }

    pub(crate) fn count(self) -> i64 {
        self.shape.iter().product()
    }

    /// The sizes of `dims`.
    pub(crate) fn sizes(self, dims: &[usize]) -> Vec<i64> {
        pick(self.shape, dims)
    }

    /// The dimensions that are in none of `lists`.
    pub(crate) fn dims_except(self, lists: &[&[usize]]) -> Vec<usize> {
        (0..self.rank()).filter(|dim| !lists.iter().any(|list| list.contains(dim))).collect()
    }

    /// Whether the sizes other than 0 multiply to more than [`MAX_SIZE`].
    pub(crate) fn is_too_large(self) -> bool {
        self.shape.iter().fold(1i64, |count, &size| count.saturating_mul(size.max(1))) > MAX_SIZE
    }
}

/// The items at `positions`.
pub(crate) fn pick<T: Copy>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| items[position]).collect()
}

/// The list that has each of `items` at its one of `positions`, which are a permutation.
pub(crate) fn placed<T>(positions: &[usize], items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut pairs = Vec::from_iter(positions.iter().zip(items));
    pairs.sort_by_key(|pair| pair.0);
    pairs.into_iter().map(|pair| pair.1).collect()
}

/// The types that make up `ty`, with its tuples taken apart.
pub(crate) fn leaves(module: &Module, ty: Type) -> Vec<Type> {
    match module.type_kind(ty) {
        TypeKind::Tuple(members) => members.iter().flat_map(|&member| leaves(module, member)).collect(),
        _ => vec![ty],
    }
}

/// What tightloop lacks to run a type that is no [`Tensor`].
pub(crate) fn why_unsupported(module: &Module, ty: Type) -> &'static str {
    match (module.as_tensor(ty), module.type_kind(module.element_type(ty))) {
        _ if !module.is_tensor(ty) => "values must be tensors, or tuples of them",
        (_, TypeKind::Complex(_)) => "there are no complex numbers",
        (_, TypeKind::Opaque(text)) if text.starts_with("!quant") => "there are no quantized types",
        (Some(tensor), _) if Element::of(module, tensor.element).is_none() => {
            "elements must be i1, signed or unsigned integers of 8 to 64 bits, f16, bf16, f32 or f64"
        }
        (Some(tensor), _) if !tensor.shape.contains(&DYNAMIC) => "tensors must have no encoding",
        _ => "shapes must be static",
    }
}

impl Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Boolean => "booleans",
            Self::Signed => "signed integers",
            Self::Unsigned => "unsigned integers",
            Self::Float => "floats",
        })
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.class {
            Class::Boolean | Class::Signed => "i",
            Class::Unsigned => "ui",
            Class::Float if self.ty == Type::BF16 => "bf",
            Class::Float => "f",
        };
        write!(f, "{prefix}{}", self.width())
    }
}

impl Display for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("tensor<")?;
        self.shape.iter().try_for_each(|size| write!(f, "{size}x"))?;
        write!(f, "{}>", self.element)
    }
}
