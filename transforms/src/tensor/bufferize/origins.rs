//! Which tensors are updates of which. A loop must know that before its body is rewritten: a variable that each
//! iteration only updates keeps its shape, so it can stay in one buffer.

use tightloop_ir::dialect::{Access, affine, bufferization, func, scf, tensor};
use tightloop_ir::{Block, Definition, Op, Value};

use super::Bufferizer;
use crate::analysis::ops::yielded;

impl Bufferizer<'_, '_> {
    /// The tensor that `tensor` comes from by updates alone; itself if there is none.
    pub(super) fn origin(&self, tensor: Value) -> Value {
        self.origins.get(&tensor).copied().unwrap_or(tensor)
    }

    pub(super) fn find_origins(&mut self, func: Op) {
        self.origins.clear();
        for op in self.cx.post_order(func) {
            for position in 0..self.cx.results(op).len() {
                let result = self.cx.results(op)[position];
                if let Some(updated) = self.is_tensor(result).then(|| self.updated_by(op, position)).flatten() {
                    self.origins.insert(result, self.origin(updated));
                }
            }
        }
    }

    /// The carried variable of an `scf.while` that its result at `position` is an update of, round after round.
    pub(super) fn while_variable(&self, op: Op, position: usize) -> Option<usize> {
        let (before, after) = (self.cx.body(op, 0), self.cx.body(op, 1));
        let variable = self.argument_position(before, yielded(self.cx, before)[position + 1])?;
        (self.argument_position(after, yielded(self.cx, after)[variable]) == Some(position)).then_some(variable)
    }

    fn argument_position(&self, block: Block, tensor: Value) -> Option<usize> {
        match self.cx.definition(self.origin(tensor)) {
            Definition::Argument(own, position) if own == block => Some(position),
            _ => None,
        }
    }

    /// The tensor that the result of `op` at `position` is an update of.
    fn updated_by(&self, op: Op, position: usize) -> Option<Value> {
        let operands = self.cx.operands(op);
        let init = || operands[operands.len() - self.cx.results(op).len() + position];
        match self.cx.kind(op) {
            tensor::CAST => Some(operands[0]),
            tensor::INSERT_SLICE | bufferization::MATERIALIZE_IN_DESTINATION => Some(operands[1]),
            scf::FORALL => Some(init()),
            scf::FOR | affine::FOR => {
                let body = self.cx.body(op, 0);
                (self.argument_position(body, yielded(self.cx, body)[position]) == Some(position + 1)).then(init)
            }
            scf::WHILE => self.while_variable(op, position).map(|variable| operands[variable]),
            scf::IF | scf::INDEX_SWITCH | affine::IF | scf::EXECUTE_REGION => {
                let is_plain = self.cx.regions(op).iter().all(|&region| self.cx.blocks(region).len() == 1);
                let blocks = self.cx.child_blocks(op).filter(|_| is_plain);
                let mut origins = blocks.map(|block| self.origin(yielded(self.cx, block)[position]));
                origins
                    .next()
                    .filter(|&first| origins.all(|other| other == first) && !self.cx.is_defined_inside(op, first))
            }
            func::CALL => self.convention_of_call(op)?.returned[position].map(|parameter| operands[parameter]),
            _ => Access::of(self.cx, op).map(|access| access.base),
        }
    }
}
