//! Compaction: a carried index that advances by one in the iterations that store at it.
//!
//! ```text
//! %next = scf.if %keep { memref.store %x, %out[%at]       vector.compressstore %out[%at], %keep, %x
//!                        yield %at + 1 }              =>  %next = %at + ctpop(%keep)
//!         else { yield %at }
//! ```

use tightloop_ir::dialect::{Mixed, arith, math, vector};
use tightloop_ir::{NewOp, Op, Rewriter, Type, Value};

use super::Widener;
use crate::loops::vectorize::plan::Cursor;
use crate::rewrite::compute;

impl Widener<'_> {
    /// The cursor stays a scalar. The arithmetic on it is widened like any other, and its lanes go unused.
    pub(super) fn enter_cursor(&mut self, rewriter: &mut Rewriter<'_>, cursor: &Cursor, at: Value) {
        self.scalars.insert(cursor.at, at);
        self.vectors.insert(cursor.at, vector::broadcast(rewriter, at, &[self.lanes]));
    }

    pub(super) fn store_packed(&mut self, rewriter: &mut Rewriter<'_>, store: Op) {
        let [stored, base, at] = [0, 1, 2].map(|position| rewriter.operand(store, position));
        let mask = self.mask.unwrap_or_else(|| self.splat(rewriter, Type::I1, 1));
        let operands =
            [self.versions.contiguous_view(rewriter, base), self.scalars.get(at), mask, self.vector(rewriter, stored)];
        rewriter.create(NewOp::new(vector::COMPRESSSTORE).operands(&operands));
    }

    /// The place that the cursor has reached after all lanes.
    pub(super) fn advance_cursor(&self, rewriter: &mut Rewriter<'_>, cursor: &Cursor) -> Value {
        let keeps = self.vector(rewriter, cursor.keeps);
        let word_bits = self.lanes.min(64);
        let (keeps, word) = (self.or_else(rewriter, keeps, 0), rewriter.integer_type(word_bits as u32));
        let ty = rewriter.vector_type(&[self.lanes / word_bits], word);
        let words = rewriter.create_value(NewOp::new(vector::BITCAST).operands(&[keeps]), ty);
        (0..self.lanes / word_bits).fold(self.scalars.get(cursor.at), |at, word| {
            let bits = vector::extract(rewriter, words, &[Mixed::Constant(word)]);
            let bits = arith::cast(rewriter, arith::INDEX_CASTUI, bits, Type::INDEX);
            let count = arith::apply(rewriter, math::CTPOP, &[bits]);
            compute::add(rewriter, at, count)
        })
    }
}
