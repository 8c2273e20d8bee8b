//! Vectors of elements, which change their Rust type without a copy.

/// The elements of an array, by their size.
#[derive(Clone, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Elements {
    Bool(Vec<bool>),
    Bits8(Vec<u8>),
    Bits16(Vec<u16>),
    Bits32(Vec<u32>),
    Bits64(Vec<u64>),
}

/// Takes back the memory of results that the host has dropped.
pub trait Recycler: Send + Sync {
    /// `elements` are as their result was made with.
    fn recycle(&self, elements: Elements);
}

/// How a Rust type sees the [`Elements`] of its size. Both methods panic on any others.
pub trait Stored: Sized {
    fn borrow(elements: &Elements) -> &[Self];
    fn take(elements: Elements) -> Vec<Self>;
}

macro_rules! stored {
    ($($variant:ident, $cast_slice:path, $cast_vec:path: $($rust:ty)*;)*) => {$($(
        impl Stored for $rust {
            fn borrow(elements: &Elements) -> &[Self] {
                if let Elements::$variant(vec) = elements { $cast_slice(vec) } else { unreachable!("another size") }
            }

            fn take(elements: Elements) -> Vec<Self> {
                if let Elements::$variant(vec) = elements { $cast_vec(vec) } else { unreachable!("another size") }
            }
        }
    )*)*};
}

stored! {
    Bool, Vec::as_slice, std::convert::identity: bool;
    Bits8, bytemuck::cast_slice, bytemuck::cast_vec: i8 u8;
    Bits16, bytemuck::cast_slice, bytemuck::cast_vec: i16 u16;
    Bits32, bytemuck::cast_slice, bytemuck::cast_vec: i32 u32 f32;
    Bits64, bytemuck::cast_slice, bytemuck::cast_vec: i64 u64 isize usize f64;
}
