//! The Rust types that stand for a program's scalars.

use std::fmt;

use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{Module, Type};

use super::number::write_number;
use super::storage::Stored;

/// How a scalar is held on the host's side. Integers are signless, so `i8` and `u8` are both [`Self::I8`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ElementType {
    /// `i1`, held as a `bool`.
    Bool,
    /// `i2` to `i8`.
    I8,
    /// `i9` to `i16`.
    I16,
    /// `i17` to `i32`.
    I32,
    /// `i33` to `i64`, and `index`.
    I64,
    /// `f16`. A host passes its bits as a `u16`.
    F16,
    /// `bf16`. A host passes its bits as a `u16`.
    BF16,
    /// `f32`
    F32,
    /// `f64`
    F64,
}

impl ElementType {
    /// How the scalar type `ty` is held, if it executes. An integer of an odd width is zero-extended.
    pub fn of(module: &Module, ty: Type) -> Option<Self> {
        Some(match Format::of(module, ty)? {
            Format::Int(1) => Self::Bool,
            Format::Int(..=8) => Self::I8,
            Format::Int(..=16) => Self::I16,
            Format::Int(..=32) => Self::I32,
            Format::Int(_) => Self::I64,
            Format::F16 => Self::F16,
            Format::BF16 => Self::BF16,
            Format::F32 => Self::F32,
            Format::F64 => Self::F64,
        })
    }

    /// Whether a parameter of this type takes an argument of type `given`.
    #[inline]
    #[doc(hidden)]
    pub fn accepts(self, given: Self) -> bool {
        self == given || matches!((self, given), (Self::F16 | Self::BF16, Self::I16))
    }

    /// The size in memory.
    pub fn bytes(self) -> usize {
        self.format().bytes()
    }

    /// As it displays, but as in `u8` if it is an integer that `is_unsigned`.
    #[doc(hidden)]
    pub fn name(self, is_unsigned: bool) -> String {
        match self.format() {
            Format::Int(width @ 2..) if is_unsigned => format!("u{width}"),
            _ => self.to_string(),
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn format(self) -> Format {
        match self {
            Self::Bool => Format::Int(1),
            Self::I8 => Format::Int(8),
            Self::I16 => Format::Int(16),
            Self::I32 => Format::Int(32),
            Self::I64 => Format::Int(64),
            Self::F16 => Format::F16,
            Self::BF16 => Format::BF16,
            Self::F32 => Format::F32,
            Self::F64 => Format::F64,
        }
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.format() {
            Format::BF16 => f.write_str("bf16"),
            format => write!(f, "{}{}", if format.is_float() { 'f' } else { 'i' }, format.width()),
        }
    }
}

/// A Rust type that a program can take, return and hold in arrays: `bool`, the integers up to 64 bits, `f32`, `f64`.
pub trait Element: Copy + Send + Sync + 'static + Sealed + Stored {
    /// What the program sees.
    const TYPE: ElementType;
}

pub(super) use sealed::{Data, Sealed};

macro_rules! elements {
    ($($rust:ident $variant:ident $mutable:ident: $ty:ident, $to_bits:expr, $from_bits:expr;)*) => {
        // The module keeps its items out of other crates' reach.
        mod sealed {
            pub trait Sealed: Sized {
                fn into_raw_bits(self) -> u64;
                fn from_raw_bits(bits: u64) -> Self;
                fn shared(slice: &[Self]) -> Data<'_>;
                fn mutable(slice: &mut [Self]) -> Data<'_>;
            }

            /// A borrowed slice of any element.
            #[derive(Debug)]
            pub enum Data<'a> {
                $($variant(&'a [$rust]), $mutable(&'a mut [$rust]),)*
            }
        }

        $(
            impl Element for $rust {
                const TYPE: ElementType = ElementType::$ty;
            }

            impl Sealed for $rust {
                #[inline]
                fn into_raw_bits(self) -> u64 {
                    Self::TYPE.format().wrap($to_bits(self))
                }

                #[inline]
                fn from_raw_bits(bits: u64) -> Self {
                    $from_bits(bits)
                }

                #[inline]
                fn shared(slice: &[Self]) -> Data<'_> {
                    Data::$variant(slice)
                }

                #[inline]
                fn mutable(slice: &mut [Self]) -> Data<'_> {
                    Data::$mutable(slice)
                }
            }
        )*

        impl Data<'_> {
            /// The element type, the address, and whether the slice may be written.
            #[inline]
            pub(super) fn raw(&mut self) -> (ElementType, *mut u8, bool) {
                match self {
                    $(
                        Self::$variant(slice) => ($rust::TYPE, slice.as_ptr().cast_mut().cast(), false),
                        Self::$mutable(slice) => ($rust::TYPE, slice.as_mut_ptr().cast(), true),
                    )*
                }
            }

            pub(super) fn read(&self) -> Vec<u64> {
                match self {
                    $(
                        Self::$variant(slice) => slice.iter().map(|item| item.into_raw_bits()).collect(),
                        Self::$mutable(slice) => slice.iter().map(|item| item.into_raw_bits()).collect(),
                    )*
                }
            }

            pub(super) fn write<E>(&mut self, mut bits_at: impl FnMut(usize) -> Result<u64, E>) -> Result<(), E> {
                match self {
                    $(Self::$mutable(slice) => {
                        for (position, item) in slice.iter_mut().enumerate() {
                            *item = Sealed::from_raw_bits(bits_at(position)?);
                        }
                    })*
                    _ => {}
                }
                Ok(())
            }
        }
    };
}

elements! {
    bool Bool BoolMut: Bool, u64::from, |bits| bits & 1 == 1;
    i8 I8 I8Mut: I8, |x| x as u64, |bits| bits as i8;
    u8 U8 U8Mut: I8, u64::from, |bits| bits as u8;
    i16 I16 I16Mut: I16, |x| x as u64, |bits| bits as i16;
    u16 U16 U16Mut: I16, u64::from, |bits| bits as u16;
    i32 I32 I32Mut: I32, |x| x as u64, |bits| bits as i32;
    u32 U32 U32Mut: I32, u64::from, |bits| bits as u32;
    i64 I64 I64Mut: I64, |x| x as u64, |bits| bits as i64;
    u64 U64 U64Mut: I64, u64::from, u64::from;
    isize Isize IsizeMut: I64, |x| x as u64, |bits| bits as isize;
    usize Usize UsizeMut: I64, |x| x as u64, |bits| bits as usize;
    f32 F32 F32Mut: F32, |x: f32| x.to_bits().into(), |bits| f32::from_bits(bits as u32);
    f64 F64 F64Mut: F64, f64::to_bits, f64::from_bits;
}

const _: () = assert!(size_of::<usize>() == 8, "`usize` stands for `index`, which is 64 bits wide");

/// A number whose type is known only at run time. Two are equal if their types and bits are.
///
/// It displays as MLIR's runner prints it: integers signed, floats with six digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scalar {
    ty: ElementType,
    bits: u64,
}

impl Scalar {
    /// The scalar that the low bits of `bits` encode.
    #[inline]
    pub fn from_bits(ty: ElementType, bits: u64) -> Self {
        Self { ty, bits: ty.format().wrap(bits) }
    }

    /// The type.
    #[inline]
    pub fn ty(self) -> ElementType {
        self.ty
    }

    /// The encoding, zero-extended.
    #[inline]
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The number as a `T`, if that is its type.
    #[inline]
    pub fn get<T: Element>(self) -> Option<T> {
        self.ty.accepts(T::TYPE).then(|| T::from_raw_bits(self.bits))
    }
}

impl<T: Element> From<T> for Scalar {
    #[inline]
    fn from(value: T) -> Self {
        Self { ty: T::TYPE, bits: value.into_raw_bits() }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        write_number(&mut text, self.ty.format(), self.ty != ElementType::Bool, self.bits);
        f.pad(&text)
    }
}

impl fmt::Debug for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty.format() {
            format if format.is_float() => write!(f, "{:?} : {}", format.decode(self.bits), self.ty),
            _ => write!(f, "{self} : {}", self.ty),
        }
    }
}
