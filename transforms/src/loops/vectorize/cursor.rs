//! Compaction: a carried index that advances by one in the iterations that store at it.
//!
//! ```text
//! %next = scf.if %keep { memref.store %x, %out[%at]       vector.compressstore %out[%at], %keep, %x
//!                        yield %at + 1 }              =>  %next = %at + ctpop(%keep)
//!         else { yield %at }
//! ```

use tightloop_ir::dialect::{Mixed, arith, math, memref, scf, vector};
use tightloop_ir::{Module, NewOp, Op, Rewriter, Type, Use, Value};

use super::widen::Widener;
use crate::analysis::counted::Counted;
use crate::analysis::ops::yielded;
use crate::rewrite::compute;

pub(super) struct Cursor {
    /// The carried value.
    at: Value,
    keeps: Value,
    pub(super) stores: Vec<Op>,
}

impl Cursor {
    pub(super) fn of(module: &Module, looped: Counted, position: usize) -> Option<Self> {
        let (at, next) = (looped.iter_args(module)[position], looped.yielded(module)[position]);
        let choice = scf::If::new(module, module.defining_op(next).filter(|_| module.only_use(next).is_some())?)?;
        let (kept, skipped) = (choice.then_block(module), choice.else_block(module)?);
        let result = module.results(choice.op()).iter().position(|&result| result == next)?;
        let advanced = yielded(module, kept)[result];
        let increment = module.defined_by(advanced, arith::ADDI).filter(|_| module.only_use(advanced).is_some())?;
        let is_cursor = module.ty(at) == Type::INDEX
            && module.parent_op(choice.op()) == Some(looped.op())
            && yielded(module, skipped)[result] == at
            && module.operand(increment, 0) == at
            && arith::constant_integer(module, module.operand(increment, 1)) == Some(1);
        let passed_on = Use { op: module.terminator(skipped), index: result };
        let store = |Use { op, .. }| {
            let is_store = module.kind(op) == memref::STORE && module.parent_block(op) == Some(kept);
            matches!(*module.operands(op), [stored, _, _] if is_store && stored != at).then_some(op)
        };
        let stores = module.uses(at).filter(|&used| used.op != increment && used != passed_on).map(store);
        let stores = stores.collect::<Option<Vec<Op>>>().filter(|stores| is_cursor && !stores.is_empty())?;
        Some(Self { at, keeps: choice.condition(module), stores })
    }
}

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
