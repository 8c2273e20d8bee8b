//! The kernel that moves the rows of a mask together.

use tightloop::emitter::Extent;
use tightloop::{KernelBuilder, Module, Shape, Type};

use super::interface::WORD;
use crate::error::Result;

/// It takes the words of a mask, the elements of each word's rows, and room for those that are set.
pub(crate) fn packer(element: Type) -> Result<Module> {
    let k = KernelBuilder::new("pack");
    let (b, words) = (k.builder(), k.dim("words"));
    let mask = k.array("mask", Type::I64, Shape::new([words]).contiguous());
    let all = k.array("all", element, Shape::new([words.into(), Extent::from(WORD)]).contiguous());
    let kept = k.array("kept", element, Shape::new([k.dim("count")]).contiguous());
    b.range(0, words).fold(b.index(0), |word, cursor| {
        let bits = mask.read(word);
        b.range(0, WORD).fold(cursor, |row, cursor| {
            let (value, is_set) = (all.read((word, row)), (bits.lshr(row.cast(Type::I64)) & 1).ne(0));
            let append = || {
                kept.write(cursor, value);
                cursor + 1
            };
            b.if_else(is_set, append, || cursor)
        })
    });
    Ok(k.finish()?)
}
