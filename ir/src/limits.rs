//! The limits on input. Past one, the answer is a diagnostic of kind [`Limit`](crate::DiagnosticKind::Limit).
//!
//! They keep the time, memory and stack that any text can cost within bounds. A release may raise them.

/// The bytes of one text, apart from the digits of its constants in hex.
pub const TEXT_BYTES: usize = 64 << 20;

/// The digits of all the constants in hex of one text.
pub const HEX_DIGITS: usize = 3 << 30;

/// The ops of one text. An op takes far more memory than its shortest spelling.
pub const TEXT_OPS: usize = 1 << 19;

/// The bytes by which a text may grow when its aliases are written out, beyond its own length.
pub const EXPANSION_BYTES: usize = 64 << 20;

/// The regions around an op in a text.
pub const REGION_DEPTH: usize = 64;

/// The regions around an op in any module. Passes add loops and guards, so this leaves them room.
pub const VERIFIED_REGION_DEPTH: usize = 2 * REGION_DEPTH;

/// The nesting of types and attributes in each other, through aliases too.
pub const TYPE_DEPTH: usize = 64;

/// The nesting of operators and parentheses in an affine expression. A sum of `n` terms is `n` deep.
pub const AFFINE_DEPTH: usize = 256;

/// The dimensions of a vector, tensor or memref type.
pub const RANK: usize = 64;

/// The lanes of a vector type.
pub const VECTOR_LANES: usize = 1 << 24;
