//! Masks that come from the bits of an integer, and that go into them.

use tightloop_ir::dialect::{Mixed, arith, memref, vector};
use tightloop_ir::{NewOp, Op, Rewriter, Type, Value};

use super::Widener;
use super::memory::Row;
use crate::loops::vectorize::plan::{BitSource, BitTest, Bits};
use crate::rewrite::compute;

impl Widener<'_> {
    /// Gives `result` its lanes.
    pub(super) fn test_bits(&mut self, rewriter: &mut Rewriter<'_>, test: &BitTest, result: Value) {
        let place = self.scalars.get(test.place);
        let mut bits = match test.source {
            BitSource::Word(word) => {
                let shifted = arith::apply(rewriter, arith::SHRUI, &[self.scalars.get(word), place]);
                resize(rewriter, shifted, Type::I64)
            }
            BitSource::Bitmap(load) => self.load_bits(rewriter, load, place),
        };
        if test.is_negated {
            bits = compute::with_constant(rewriter, arith::XORI, bits, -1);
        }
        let word = rewriter.integer_type(self.lanes as u32);
        let bits = resize(rewriter, bits, word);
        let bits = vector::broadcast(rewriter, bits, &[1]);
        let mask = bitcast(rewriter, bits, self.lanes, Type::I1);
        let lanes = resize(rewriter, mask, rewriter.ty(result));
        self.vectors.insert(result, lanes);
    }

    /// An `i64` that starts with one bit for each lane, from bit `place` of the row that `load` reads. Unless that is
    /// the first of its element, the last lanes are in one more element.
    fn load_bits(&mut self, rewriter: &mut Rewriter<'_>, load: Op, place: Value) -> Value {
        rewriter.set_location(rewriter.location(load));
        let (base, mut indices) = (rewriter.operand(load, 0), self.scalars.get_all(&rewriter.operands(load)[1..]));
        let width = i64::from(rewriter.width(rewriter.ty(rewriter.result(load))).expect("a bitmap holds integers"));
        let (view, span) = (self.versions.contiguous_view(rewriter, base), self.lanes.max(width));
        let mut holding = |rewriter: &mut Rewriter<'_>, lane: i64| {
            let bit = compute::add_constant(rewriter, place, lane);
            indices.pop();
            indices.push(compute::with_constant(rewriter, arith::SHRUI, bit, width.ilog2().into()));
            indices.clone()
        };
        let elements = Row { view, indices: holding(rewriter, 0) }.load(rewriter, 0, span / width, None);
        let (first, last) = (as_word(rewriter, elements, span), holding(rewriter, self.lanes - 1));
        let last = memref::load(rewriter, view, &last);
        let [first, last, place] = [first, last, place].map(|value| resize(rewriter, value, Type::I64));

        let skipped = compute::with_constant(rewriter, arith::ANDI, place, width - 1);
        let low = arith::apply(rewriter, arith::SHRUI, &[first, skipped]);
        // In two steps, since a shift by all 64 bits is poison.
        let doubled = compute::with_constant(rewriter, arith::SHLI, last, 1);
        let rest = compute::with_constant(rewriter, arith::XORI, skipped, span - 1);
        let high = arith::apply(rewriter, arith::SHLI, &[doubled, rest]);
        arith::apply(rewriter, arith::ORI, &[low, high])
    }

    /// `word`, after it has taken in the conditions of all lanes.
    pub(super) fn pack_bits(&self, rewriter: &mut Rewriter<'_>, bits: &Bits, word: Value) -> Value {
        let mask = self.vector(rewriter, bits.condition);
        let mask = self.or_else(rewriter, mask, 0);
        let packed = as_word(rewriter, mask, self.lanes);
        let packed = resize(rewriter, packed, rewriter.ty(word));
        let placed = arith::apply(rewriter, arith::SHLI, &[packed, self.scalars.get(bits.place)]);
        arith::apply(rewriter, rewriter.kind(bits.step), &[word, placed])
    }
}

/// All `bits` of a vector as one integer.
fn as_word(rewriter: &mut Rewriter<'_>, lanes: Value, bits: i64) -> Value {
    let word = rewriter.integer_type(bits as u32);
    let words = bitcast(rewriter, lanes, 1, word);
    vector::extract(rewriter, words, &[Mixed::Constant(0)])
}

fn bitcast(rewriter: &mut Rewriter<'_>, source: Value, lanes: i64, element: Type) -> Value {
    let ty = rewriter.vector_type(&[lanes], element);
    rewriter.create_value(NewOp::new(vector::BITCAST).operands(&[source]), ty)
}

/// Truncates integers, or extends them by zeros.
fn resize(rewriter: &mut Rewriter<'_>, value: Value, to: Type) -> Value {
    let from = rewriter.element_type(rewriter.ty(value));
    let kind = match rewriter.width(from) < rewriter.width(to) {
        _ if from == to => return value,
        _ if from == Type::INDEX || to == Type::INDEX => arith::INDEX_CASTUI,
        true => arith::EXTUI,
        false => arith::TRUNCI,
    };
    arith::cast(rewriter, kind, value, to)
}
