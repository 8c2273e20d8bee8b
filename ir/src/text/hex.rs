//! Constants in hex, such as `dense<"0x0000803F">`. They hold the weights of models, so they are read at the speed of
//! memory and kept as bytes.

use std::fmt;

use crate::bytes::little_endian;
use crate::{AttrKind, Module, Type};

/// The bytes from which a tensor's elements are [`AttrKind::Packed`]. Passes look into smaller constants.
const PACKED_BYTES: usize = 4096;

/// The bytes that `0x0A1B...` spells.
pub(super) fn decode(text: &[u8]) -> Option<Vec<u8>> {
    decode_digits(text.strip_prefix(b"0x")?)
}

pub(super) fn decode_digits(digits: &[u8]) -> Option<Vec<u8>> {
    let (pairs, []) = digits.as_chunks() else { return None };
    let value = |digit: u8| (digit & 15) + 9 * (digit >> 6);
    (leading_digits(digits) == digits.len())
        .then(|| pairs.iter().map(|&[high, low]| value(high) << 4 | value(low)).collect())
}

/// The number of hex digits that `text` starts with.
pub(super) fn leading_digits(text: &[u8]) -> usize {
    // A block is tested without an early exit, so that the test is vectorized.
    let is_hex = |block: &&[u8; 64]| block.iter().fold(true, |all, byte| all & byte.is_ascii_hexdigit());
    let whole = 64 * text.as_chunks().0.iter().take_while(is_hex).count();
    whole + text[whole..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count()
}

/// The number of digits in all the hex strings of `text`.
pub(super) fn digits_in(text: &str) -> usize {
    let after_quotes = text.match_indices('"').map(|(at, _)| &text.as_bytes()[at + 1..]);
    after_quotes.filter_map(|rest| rest.strip_prefix(b"0x")).map(leading_digits).sum()
}

/// The low 64 bits of each little-endian element, if `bytes` holds one or `count` of them.
pub(super) fn unpack(bytes: &[u8], width: u32, count: u64) -> Option<Vec<u64>> {
    if width == 1 {
        return booleans(bytes, count).map(|all| all.into_iter().map(u64::from).collect());
    }
    let size = width.div_ceil(8).max(1) as usize;
    (bytes.len() == size || bytes.len() as u64 == count.saturating_mul(size as u64))
        .then(|| bytes.chunks(size).map(little_endian).collect())
}

/// A 0 or a 1 for each element, or one for all. MLIR 22 writes eight to a byte, and later releases one.
fn booleans(bytes: &[u8], count: u64) -> Option<Vec<u8>> {
    let count = if matches!(bytes, [0 | 0xff]) { 1 } else { count };
    if bytes.len() as u64 == count.div_ceil(8) {
        return Some((0..count as usize).map(|k| bytes[k / 8] >> (k % 8) & 1).collect());
    }
    (bytes.len() as u64 == count).then(|| bytes.iter().map(|&byte| u8::from(byte != 0)).collect())
}

impl Module {
    /// The constant of type `ty` that `bytes` holds, if they are one element or `count` of `width` bits.
    pub(super) fn elements_of_bytes(&self, ty: Type, width: u32, count: u64, bytes: Vec<u8>) -> Option<AttrKind> {
        let size = self.packed_size(ty).filter(|&size| count.saturating_mul(size as u64) >= PACKED_BYTES as u64);
        let Some(size) = size else { return unpack(&bytes, width, count).map(|bits| AttrKind::Dense(ty, bits)) };
        let bytes = if width == 1 { booleans(&bytes, count)? } else { bytes };
        if bytes.len() != size && bytes.len() as u64 != count.saturating_mul(size as u64) {
            return None;
        }
        Some(match bytes[size..] == bytes[..bytes.len() - size] {
            true => AttrKind::Dense(ty, vec![little_endian(&bytes[..size])]),
            false => AttrKind::Packed(ty, bytes.into()),
        })
    }

    pub(super) fn write_packed(&self, f: &mut fmt::Formatter<'_>, ty: Type, bytes: &[u8]) -> fmt::Result {
        f.write_str("dense<\"0x")?;
        if self.width(self.element_type(ty)) == Some(1) {
            let eight = |bits: &[u8]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit & 1);
            write_digits(f, &Vec::from_iter(bytes.chunks(8).map(eight)))?;
        } else {
            write_digits(f, bytes)?;
        }
        f.write_str("\">")
    }
}

fn write_digits(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    let digit = |value: u8| value + if value < 10 { b'0' } else { b'A' - 10 };
    bytes.chunks(1 << 16).try_for_each(|block| {
        let digits = Vec::from_iter(block.iter().map(|byte| [digit(byte >> 4), digit(byte & 15)]));
        f.write_str(str::from_utf8(digits.as_flattened()).expect("hex digits are ASCII"))
    })
}
