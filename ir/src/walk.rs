//! Traversals of the op tree. They follow the links, so deep nesting costs no stack.

use std::iter;

use hashbrown::HashSet;
use smallvec::SmallVec;

use crate::{Block, Module, Op, Value};

impl Module {
    /// `root` and every op nested in it, each before its own contents. Collect it to edit on the way.
    pub fn walk(&self, root: Op) -> impl Iterator<Item = Op> {
        let (mut pending, mut next) = (SmallVec::<[Op; 8]>::new(), Some(root));
        iter::from_fn(move || {
            let op = next.or_else(|| pending.pop())?;
            next = self.next_op(op).filter(|_| op != root);
            if !self.regions(op).is_empty() {
                pending.extend(next.take());
                pending.extend(self.child_blocks(op).rev().filter_map(|block| self.first_op(block)));
            }
            Some(op)
        })
    }

    /// `root` and every op nested in it, each after its own contents: inner loops before outer ones.
    pub fn post_order(&self, root: Op) -> Vec<Op> {
        let (mut order, mut pending) = (Vec::with_capacity(256), SmallVec::<[Op; 8]>::new());
        let mut next = Some(root);
        while let Some(op) = next {
            order.push(op);
            next = self.previous_op(op).filter(|_| op != root);
            if !self.regions(op).is_empty() {
                pending.extend(next.take());
                pending.extend(self.child_blocks(op).filter_map(|block| self.last_op(block)));
            }
            next = next.or_else(|| pending.pop());
        }
        order.reverse();
        order
    }

    /// The blocks of the regions of `op`, in order.
    #[inline]
    pub fn child_blocks(&self, op: Op) -> impl DoubleEndedIterator<Item = Block> {
        self.regions(op).iter().flat_map(|&region| self.blocks(region)).copied()
    }

    /// The values that the regions of `op` use but do not define, each once, in order of first use.
    pub fn captures(&self, op: Op) -> Vec<Value> {
        let mut seen = HashSet::new();
        let used = self.walk(op).skip(1).flat_map(|inner| self.operands(inner)).copied();
        used.filter(|&value| !self.is_defined_inside(op, value) && seen.insert(value)).collect()
    }
}
