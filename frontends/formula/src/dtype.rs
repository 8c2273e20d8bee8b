//! NumPy's types of numbers, and how two of them promote.

use std::fmt;

use tightloop_interfaces::ElementType;
use tightloop_ir::Type;

/// The kinds of number, in the order in which they promote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

macro_rules! dtypes {
    ($($variant:ident $name:literal $kind:ident $ty:ident $element:ident;)*) => {
        /// A type of NumPy's that formulas compute with. It displays under NumPy's name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DType {$(
            #[doc = concat!("`", $name, "`")]
            $variant,
        )*}

        const TABLE: &[(DType, &str, Kind, Type, ElementType)] =
            &[$((DType::$variant, $name, Kind::$kind, Type::$ty, ElementType::$element)),*];
    };
}

// Each stands before all that it can be cast to safely.
dtypes! {
    Bool "bool" Bool I1 Bool;
    Int8 "int8" Signed I8 I8;
    UInt8 "uint8" Unsigned U8 I8;
    Int16 "int16" Signed I16 I16;
    UInt16 "uint16" Unsigned U16 I16;
    Int32 "int32" Signed I32 I32;
    UInt32 "uint32" Unsigned U32 I32;
    Int64 "int64" Signed I64 I64;
    UInt64 "uint64" Unsigned U64 I64;
    Float16 "float16" Float F16 F16;
    Float32 "float32" Float F32 F32;
    Float64 "float64" Float F64 F64;
}

impl DType {
    /// Every type.
    pub fn all() -> impl Iterator<Item = DType> {
        TABLE.iter().map(|row| row.0)
    }

    /// The type that is held as `element`, if NumPy has one. Only an integer can be unsigned.
    pub fn of(element: ElementType, is_unsigned: bool) -> Option<DType> {
        Self::all().find(|dtype| dtype.element_type() == element && dtype.is_unsigned() == is_unsigned)
    }

    /// How a kernel takes it.
    pub fn element_type(self) -> ElementType {
        TABLE[self as usize].4
    }

    /// Whether it is an unsigned integer.
    pub fn is_unsigned(self) -> bool {
        self.kind() == Kind::Unsigned
    }

    pub(crate) fn kind(self) -> Kind {
        TABLE[self as usize].2
    }

    pub(crate) fn ty(self) -> Type {
        TABLE[self as usize].3
    }

    pub(crate) fn is_float(self) -> bool {
        self.kind() == Kind::Float
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self.kind(), Kind::Signed | Kind::Unsigned)
    }

    pub(crate) fn bits(self) -> u32 {
        self.element_type().format().width()
    }

    /// The least and the greatest value of an integer type.
    pub(crate) fn limits(self) -> [i128; 2] {
        let count = 1_i128 << self.bits();
        if self.kind() == Kind::Signed { [-count / 2, count / 2 - 1] } else { [0, count - 1] }
    }

    /// NumPy's `promote_types`.
    pub(crate) fn promote(self, other: DType) -> DType {
        if self == other {
            return self;
        }
        Self::all().find(|&to| self.casts_safely(to) && other.casts_safely(to)).expect("all cast to float64")
    }

    /// The narrowest float that NumPy takes to hold every value.
    pub(crate) fn as_float(self) -> DType {
        self.promote(DType::Float16)
    }

    fn casts_safely(self, to: DType) -> bool {
        match self.kind() {
            _ if to == DType::Float64 => true,
            kind if kind == to.kind() => self.bits() <= to.bits(),
            kind => kind < to.kind() && self.bits() < to.bits(),
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(TABLE[*self as usize].1)
    }
}
