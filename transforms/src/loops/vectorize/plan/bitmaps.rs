//! Finds the ops that test one bit after the other, so that a mask can be made of all those bits in one move.
//!
//! ```text
//! bitmap[p >> 3] >> (p & 7) & 1        word >> p & 1        word & 1 << p != 0
//! ```

use tightloop_interfaces::internal::{Arithmetic, Division, Interval};
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::memref;
use tightloop_ir::{Module, Op, OpKind, Type, Value};

use crate::analysis::layout::unit_dim;
use crate::analysis::uniformity::{Progression, Uniformity};

/// An op whose result is 1 if a bit is set, and else 0.
pub(crate) struct BitTest {
    pub(crate) source: BitSource,
    /// The number of the bit, which grows by one in each iteration.
    pub(crate) place: Value,
    /// Whether the result is the opposite.
    pub(crate) is_negated: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum BitSource {
    /// An integer that is the same in all iterations.
    Word(Value),
    /// The row that this op loads from.
    Bitmap(Op),
}

impl BitTest {
    pub(super) fn of(module: &Module, uniformity: &Uniformity, op: Op) -> Option<Self> {
        let &[result] = module.results(op) else { return None };
        let ([word, place], is_negated) = match module.kind(op) {
            arith::ANDI => (lowest_of_shifted(module, result)?, false),
            arith::TRUNCI if module.ty(result) == Type::I1 => (shifted(module, module.operand(op, 0))?, false),
            arith::CMPI => {
                let (tested, number) = (module.operand(op, 0), arith::constant_integer(module, module.operand(op, 1))?);
                let bit =
                    lowest_of_shifted(module, tested).or_else(|| masked(module, tested).filter(|_| number == 0))?;
                match (IntPredicate::of(module, op), number) {
                    (IntPredicate::Ne, 0) | (IntPredicate::Eq, 1) => (bit, false),
                    (IntPredicate::Eq, 0) | (IntPredicate::Ne, 1) => (bit, true),
                    _ => return None,
                }
            }
            _ => return None,
        };
        module.width(module.ty(word)).filter(|width| (8..=64).contains(width))?;
        let (source, place) = match uniformity.is_uniform(word) {
            true => (BitSource::Word(word), place),
            false => in_bitmap(module, uniformity, word, place)?,
        };
        (uniformity.of(place) == Progression::Strided(1)).then_some(Self { source, place, is_negated })
    }

    /// The values whose first lane it takes.
    pub(super) fn inputs(&self, module: &Module) -> Vec<Value> {
        let source = match self.source {
            BitSource::Word(word) => &[word],
            BitSource::Bitmap(load) => module.operands(load).split_last().map_or(&[][..], |(_, row)| row),
        };
        [source, &[self.place]].concat()
    }
}

/// `word >> place`
fn shifted(module: &Module, value: Value) -> Option<[Value; 2]> {
    let shift = module.defined_by(value, arith::SHRUI).or(module.defined_by(value, arith::SHRSI))?;
    module.operands(shift).try_into().ok()
}

/// `word >> place & 1`
fn lowest_of_shifted(module: &Module, value: Value) -> Option<[Value; 2]> {
    let and = module.defined_by(value, arith::ANDI)?;
    shifted(module, module.operand(and, 0))
        .filter(|_| arith::constant_integer(module, module.operand(and, 1)) == Some(1))
}

/// `word & 1 << place`
fn masked(module: &Module, value: Value) -> Option<[Value; 2]> {
    let sides = module.operands(module.defined_by(value, arith::ANDI)?);
    (0..2).find_map(|side| {
        let shift = module.operands(module.defined_by(sides[side], arith::SHLI)?);
        (arith::constant_integer(module, shift[0]) == Some(1)).then_some([sides[1 - side], shift[1]])
    })
}

/// The bitmap and the `p` for which `word` is element `p / bits`, and `place` is `p % bits`.
fn in_bitmap(module: &Module, uniformity: &Uniformity, word: Value, place: Value) -> Option<(BitSource, Value)> {
    let word = source_of_cast(module, word, &[arith::EXTUI, arith::EXTSI]);
    let place = source_of_cast(module, place, &[arith::INDEX_CAST, arith::INDEX_CASTUI]);
    let load = module.defined_by(word, memref::LOAD)?;
    let (&index, row) = module.operands(load).split_last()?;
    let (Arithmetic::Quotient(element), Arithmetic::Remainder(bit)) =
        (Arithmetic::of(module, index)?, Arithmetic::of(module, place)?)
    else {
        return None;
    };
    let bits = module.width(module.ty(word)).filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
    let is_by_bits = |by: Division| by.divisor == i64::from(bits) && by.dividend == element.dividend;
    // Every other division turns a negative number into an index that faults.
    let may_round_to_zero =
        module.defined_by(index, arith::DIVSI).is_some() && Interval::of(module, element.dividend).min < 0;
    let is_bitmap = is_by_bits(element)
        && is_by_bits(bit)
        && !may_round_to_zero
        && module.ty(word) != Type::INDEX
        && uniformity.are_uniform(row)
        && unit_dim(module, row[0]) == Some(row.len() - 1);
    is_bitmap.then_some((BitSource::Bitmap(load), element.dividend))
}

fn source_of_cast(module: &Module, value: Value, casts: &[OpKind]) -> Value {
    let cast = module.defining_op(value).filter(|&op| casts.contains(&module.kind(op)));
    cast.map_or(value, |cast| module.operand(cast, 0))
}
