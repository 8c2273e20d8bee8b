//! Attributes: the constant data of ops, interned in their module.

use std::ops;

use crate::bytes::Bytes;
use crate::entity::entity;
use crate::{AffineMap, IntegerSet, Module, Position, Strided, Type};

entity! {
    /// An attribute. [`Module::attr_kind`] says what it is.
    pub Attr
}

/// What an [`Attr`] is.
///
/// A number of up to 64 bits is held as its *bits*: two's complement or IEEE 754, zero-extended to a `u64`.
/// That keeps `0.0` apart from `-0.0`, and it is the form that scalar arithmetic works on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AttrKind {
    /// `unit`
    Unit,
    /// `1 : i32`, `true`, `2.5 : f32`: an integer, `index` or float type, and the bits.
    Scalar(Type, u64),
    /// `"text"`. MLIR's strings need not be UTF-8.
    String(Vec<u8>),
    /// A type.
    Type(Type),
    /// `[a, b]`
    Array(Vec<Attr>),
    /// `{a = b}`, sorted by name.
    Dictionary(Vec<(String, Attr)>),
    /// `@outer::@inner`
    Symbol(Vec<String>),
    /// `dense<[1, 2]> : tensor<2xi32>`: the shaped type, and the bits of each element in row-major order.
    /// If all elements are equal there is just one.
    Dense(Type, Vec<u64>),
    /// A large tensor that was written in hex: its type, and its elements in row-major order, each in
    /// [`Module::packed_size`] little-endian bytes.
    #[doc(hidden)]
    Packed(Type, Bytes),
    /// `array<i64: 1, 2>`: the element type, and sign-extended integers or the bits of floats.
    DenseArray(Type, Vec<i64>),
    /// `affine_map<...>`
    AffineMap(AffineMap),
    /// `affine_set<...>`
    IntegerSet(IntegerSet),
    /// `strided<...>`
    Strided(Strided),
    /// `loc(...)`: its text, and the first place in a file that it names.
    Location(String, Option<Position>),
    /// `#arith.fastmath<...>`
    FastMath(FastMath),
    /// `#arith.overflow<...>`
    Overflow(Overflow),
    /// `#vector.kind<...>`
    CombiningKind(CombiningKind),
    /// An attribute that a front end has read: its text, and its contents.
    #[doc(hidden)]
    Structured(String, Attr),
    /// Anything that is only read and printed, such as another dialect's attribute or an integer of 200 bits:
    /// its text, and the type after its colon.
    Opaque(String, Option<Type>),
}

/// A set of named bits.
macro_rules! flags {
    ($(#[$doc:meta])* $name:ident { $($(#[$flag_doc:meta])* $flag:ident = $bits:expr;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name(u32);

        impl $name {
            /// No flag.
            pub const NONE: Self = Self(0);
            $($(#[$flag_doc])* pub const $flag: Self = Self($bits);)*

            /// Whether every flag of `other` is set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// The flags of either.
            #[must_use]
            pub const fn union(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                self.union(other)
            }
        }

        impl ops::BitAnd for $name {
            type Output = Self;

            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }
    };
}
pub(crate) use flags;

flags! {
    /// The liberties that a float op allows.
    FastMath {
        /// `reassoc`: sums and products may be regrouped.
        REASSOC = 1;
        /// `nnan`: no operand or result is NaN.
        NNAN = 2;
        /// `ninf`: no operand or result is infinite.
        NINF = 4;
        /// `nsz`: the sign of a zero does not matter.
        NSZ = 8;
        /// `arcp`: a division may become a product with the reciprocal.
        ARCP = 16;
        /// `contract`: a product and a sum may fuse.
        CONTRACT = 32;
        /// `afn`: functions may be approximated.
        AFN = 64;
        /// `fast`: all of them.
        FAST = 127;
    }
}

flags! {
    /// The kinds of overflow that make an integer op's result poison.
    Overflow {
        /// `nsw`: signed overflow.
        NSW = 1;
        /// `nuw`: unsigned overflow.
        NUW = 2;
    }
}

/// An enum whose variants have a keyword in MLIR's text, and are numbered in order as MLIR numbers them.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`")] $variant,)*
        }

        impl $name {
            /// Every variant, in the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// MLIR's spelling of each variant, in the same order.
            #[doc(hidden)]
            pub const KEYWORDS: &[&str] = &[$($text),*];

            /// The variant that MLIR spells this way.
            pub fn from_keyword(keyword: &str) -> Option<Self> {
                match keyword { $($text => Some(Self::$variant),)* _ => None }
            }

            /// The variant that MLIR numbers this way.
            #[doc(hidden)]
            pub fn from_number(number: i64) -> Option<Self> {
                Self::ALL.get(usize::try_from(number).ok()?).copied()
            }

            /// MLIR's spelling.
            pub fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }
    };
}
pub(crate) use keywords;

keywords! {
    /// How `vector.reduction` combines lanes.
    CombiningKind {
        Add "add", Mul "mul", MinUi "minui", MinSi "minsi", MinNumF "minnumf", MaxUi "maxui", MaxSi "maxsi",
        MaxNumF "maxnumf", And "and", Or "or", Xor "xor", MinimumF "minimumf", MaximumF "maximumf",
    }
}

/// The low `width` bits of `bits`.
#[inline]
pub(crate) fn truncate(bits: u64, width: u32) -> u64 {
    if width >= 64 { bits } else { bits & ((1 << width) - 1) }
}

/// The low `width` bits of `bits`, as a signed number.
#[inline]
pub(crate) fn sign_extend(bits: u64, width: u32) -> i64 {
    let spare = 64 - width.clamp(1, 64);
    (bits << spare) as i64 >> spare
}

/// Making attributes.
impl Module {
    /// The handle for `kind`.
    pub fn intern_attr(&mut self, mut kind: AttrKind) -> Attr {
        match &mut kind {
            AttrKind::Scalar(ty, bits) => *bits = truncate(*bits, self.width(*ty).unwrap_or(64)),
            AttrKind::Dense(ty, elements) => {
                let width = self.width(self.element_type(*ty)).unwrap_or(64);
                elements.iter_mut().for_each(|bits| *bits = truncate(*bits, width));
                if elements.windows(2).all(|pair| pair[0] == pair[1]) {
                    elements.truncate(1);
                }
            }
            AttrKind::Dictionary(entries) => entries.sort(),
            _ => {}
        }
        self.attrs.intern(kind)
    }

    /// `unit`
    pub fn unit_attr(&mut self) -> Attr {
        self.intern_attr(AttrKind::Unit)
    }

    /// `value : ty`, wrapped to the integer type's width.
    pub fn integer_attr(&mut self, ty: Type, value: i64) -> Attr {
        self.intern_attr(AttrKind::Scalar(ty, value as u64))
    }

    /// The scalar with these bits or, if `ty` is shaped, the constant that has them in every element.
    pub fn splat_attr(&mut self, ty: Type, bits: u64) -> Attr {
        let shaped = self.shape(ty).is_some();
        self.intern_attr(if shaped { AttrKind::Dense(ty, vec![bits]) } else { AttrKind::Scalar(ty, bits) })
    }

    /// `"text"`
    pub fn string_attr(&mut self, text: &str) -> Attr {
        self.intern_attr(AttrKind::String(text.into()))
    }

    /// `@name`
    pub fn symbol_attr(&mut self, name: &str) -> Attr {
        self.intern_attr(AttrKind::Symbol(vec![name.into()]))
    }

    /// `array<i64: values>`
    pub fn i64_array_attr(&mut self, values: &[i64]) -> Attr {
        self.intern_attr(AttrKind::DenseArray(Type::I64, values.into()))
    }
}

/// Reading attributes.
impl Module {
    /// What `attr` is.
    #[inline]
    pub fn attr_kind(&self, attr: Attr) -> &AttrKind {
        &self.attrs[attr]
    }

    /// The type of an attribute that has one.
    pub fn attr_type(&self, attr: Attr) -> Option<Type> {
        match self.attr_kind(attr) {
            AttrKind::Scalar(ty, _) | AttrKind::Dense(ty, _) | AttrKind::Packed(ty, _) => Some(*ty),
            AttrKind::Opaque(_, ty) => *ty,
            _ => None,
        }
    }

    /// An integer attribute's value, sign-extended; so `true` is -1.
    pub fn as_integer(&self, attr: Attr) -> Option<i64> {
        match *self.attr_kind(attr) {
            AttrKind::Scalar(ty, bits) if self.is_integer(ty) => Some(sign_extend(bits, self.width(ty)?)),
            _ => None,
        }
    }

    /// The bits of a scalar, or of every element of a constant whose elements are all equal.
    pub fn as_splat(&self, attr: Attr) -> Option<u64> {
        match self.attr_kind(attr) {
            AttrKind::Scalar(_, bits) => Some(*bits),
            AttrKind::Dense(_, elements) if elements.len() == 1 => Some(elements[0]),
            _ => None,
        }
    }

    /// The bytes of one element in an [`AttrKind::Packed`] of type `ty`, if there can be one. An `i1` is a 0 or a 1.
    #[doc(hidden)]
    pub fn packed_size(&self, ty: Type) -> Option<usize> {
        let width = self.width(self.as_tensor(ty)?.element)?;
        matches!(width, 1 | 8 | 16 | 32 | 64).then_some(width.div_ceil(8) as usize)
    }

    /// A string attribute that is UTF-8.
    pub fn as_str(&self, attr: Attr) -> Option<&str> {
        if let AttrKind::String(bytes) = self.attr_kind(attr) { str::from_utf8(bytes).ok() } else { None }
    }

    /// The name in a reference such as `@name`.
    pub fn as_symbol(&self, attr: Attr) -> Option<&str> {
        match self.attr_kind(attr) {
            AttrKind::Symbol(path) if path.len() == 1 => Some(&path[0]),
            _ => None,
        }
    }

    /// The type that a type attribute holds.
    pub fn as_type(&self, attr: Attr) -> Option<Type> {
        if let AttrKind::Type(ty) = self.attr_kind(attr) { Some(*ty) } else { None }
    }

    /// The items of `[a, b]`.
    pub fn as_array(&self, attr: Attr) -> Option<&[Attr]> {
        if let AttrKind::Array(items) = self.attr_kind(attr) { Some(items) } else { None }
    }

    /// The integers of `array<i64: ...>` and its narrower kin.
    pub fn as_integers(&self, attr: Attr) -> Option<&[i64]> {
        match self.attr_kind(attr) {
            AttrKind::DenseArray(ty, values) if self.is_integer(*ty) => Some(values),
            _ => None,
        }
    }

    /// The integers of a list in any of its forms: `array<i64: 1, 2>`, `[1, 2]` or `dense<[1, 2]>`.
    #[doc(hidden)]
    pub fn integer_list(&self, attr: Attr) -> Option<Vec<i64>> {
        match self.attr_kind(attr) {
            AttrKind::Array(items) => items.iter().map(|&item| self.as_integer(item)).collect(),
            AttrKind::Dense(ty, elements) => {
                let (element, &[length]) = (self.element_type(*ty), self.shape(*ty)?) else { return None };
                let width = self.width(element).filter(|_| self.is_integer(element))?;
                // A splat can claim any length without the text to pay for it.
                let length = usize::try_from(length).ok().filter(|&length| length <= elements.len().max(1 << 16))?;
                Some(elements.iter().cycle().take(length).map(|&bits| sign_extend(bits, width)).collect())
            }
            AttrKind::Packed(ty, bytes) => {
                let (element, &[_]) = (self.element_type(*ty), self.shape(*ty)?) else { return None };
                let width = self.width(element).filter(|_| self.is_integer(element))?;
                Some(bytes.words(self.packed_size(*ty)?).map(|bits| sign_extend(bits, width)).collect())
            }
            _ => self.as_integers(attr).map(<[i64]>::to_vec),
        }
    }

    /// An affine map attribute.
    pub fn as_affine_map(&self, attr: Attr) -> Option<&AffineMap> {
        if let AttrKind::AffineMap(map) = self.attr_kind(attr) { Some(map) } else { None }
    }
}
