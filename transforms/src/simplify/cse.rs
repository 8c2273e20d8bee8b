//! `--cse`: reuses the result of an equal op that dominates, and erases what is unused.
//!
//! ```text
//! %a = arith.addi %x, %y                %a = arith.addi %x, %y
//! %b = arith.addi %y, %x            =>  %c = arith.muli %a, %a
//! %c = arith.muli %a, %b
//! ```
//!
//! An op that can fault is merged too, since the first of the two would have faulted. Loads are merged within a block
//! while nothing between them has an effect.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::{DefaultHashBuilder, HashTable};
use tightloop_interfaces::is_effect_free;
use tightloop_ir::dialect::{affine, memref, tensor, vector};
use tightloop_ir::{Block, Diagnostic, Dominance, Module, Op, Region, Rewriter, Traits, Value};

use crate::analysis::ops::{is_closed, is_dead};
use crate::{Pass, PassContext};

/// Reuses the result of an equal op that dominates, and erases what is unused.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Cse;

impl Pass for Cse {
    fn name(&self) -> &str {
        "cse"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let root = cx.root();
        Known::default().visit_regions(cx, root);
        // Users first, so that a whole chain goes in one sweep.
        for op in cx.post_order(root).into_iter().rev().skip(1) {
            if !cx.is_erased(op) && is_dead(cx, op) {
                cx.erase(op);
            }
        }
        Ok(())
    }
}

/// The ops that dominate the one being visited.
#[derive(Default)]
struct Known {
    table: HashTable<Entry>,
    hasher: DefaultHashBuilder,
    /// The table's contents in the order of insertion.
    stack: Vec<Entry>,
    /// Changes whenever memory may have.
    epoch: u64,
}

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    hash: u64,
    op: Op,
    /// For a load, the state of memory that it saw.
    epoch: Option<u64>,
}

impl Known {
    fn new() -> Self {
        const TYPICAL_OPS: usize = 112;
        Self { table: HashTable::with_capacity(TYPICAL_OPS), stack: Vec::with_capacity(TYPICAL_OPS), ..Self::default() }
    }

    fn visit_regions(&mut self, rewriter: &mut Rewriter<'_>, op: Op) {
        let outer = is_closed(rewriter, op).then(|| std::mem::replace(self, Known::new()));
        for position in 0..rewriter.regions(op).len() {
            self.visit_region(rewriter, rewriter.regions(op)[position]);
        }
        if let Some(outer) = outer {
            *self = outer;
        }
        self.epoch += 1;
    }

    fn visit_region(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        let height = self.stack.len();
        match *rewriter.blocks(region) {
            [] => {}
            [block] => self.visit_block(rewriter, block),
            _ => {
                let dominance = Dominance::new(rewriter, region);
                let mut path: Vec<(Block, usize)> = Vec::new();
                for block in dominance.pre_order() {
                    while let Some((_, height)) = path.pop_if(|(above, _)| !dominance.dominates(*above, block)) {
                        self.forget(height);
                    }
                    path.push((block, self.stack.len()));
                    self.visit_block(rewriter, block);
                }
            }
        }
        self.forget(height);
    }

    fn visit_block(&mut self, rewriter: &mut Rewriter<'_>, block: Block) {
        self.epoch += 1;
        let mut next = rewriter.first_op(block);
        while let Some(op) = next {
            next = rewriter.next_op(op);
            match rewriter.kind(op) {
                vector::MASK => self.epoch += 1,
                _ if !rewriter.regions(op).is_empty() => self.visit_regions(rewriter, op),
                memref::LOAD | affine::LOAD | vector::LOAD => self.merge(rewriter, op, Some(self.epoch)),
                // Two destinations that became one would need a copy to be told apart again.
                tensor::EMPTY => {}
                _ if !is_effect_free(rewriter, op) => self.epoch += 1,
                _ if !rewriter.results(op).is_empty() => self.merge(rewriter, op, None),
                _ => {}
            }
        }
    }

    fn merge(&mut self, rewriter: &mut Rewriter<'_>, op: Op, epoch: Option<u64>) {
        let mut hasher = self.hasher.build_hasher();
        (rewriter.kind(op), rewriter.ty(rewriter.result(op)), epoch).hash(&mut hasher);
        match sorted_pair(rewriter, op) {
            Some(pair) => pair.hash(&mut hasher),
            None => rewriter.operands(op).hash(&mut hasher),
        }
        rewriter.properties(op).for_each(|(_, attr)| attr.hash(&mut hasher));
        let entry = Entry { hash: hasher.finish(), op, epoch };
        match self.table.find(entry.hash, |known| known.epoch == epoch && are_equal(rewriter, known.op, op)) {
            Some(known) => {
                let results = rewriter.results(known.op).to_vec();
                rewriter.replace(op, &results);
            }
            None => {
                self.table.insert_unique(entry.hash, entry, |entry| entry.hash);
                self.stack.push(entry);
            }
        }
    }

    fn forget(&mut self, height: usize) {
        for entry in self.stack.drain(height..) {
            if let Ok(found) = self.table.find_entry(entry.hash, |known| *known == entry) {
                found.remove();
            }
        }
    }
}

fn sorted_pair(module: &Module, op: Op) -> Option<[Value; 2]> {
    let &[a, b] = module.operands(op) else { return None };
    module.has_traits(op, Traits::COMMUTATIVE).then_some([a.min(b), a.max(b)])
}

fn are_equal(module: &Module, a: Op, b: Op) -> bool {
    let types = |op| module.results(op).iter().map(|&result| module.ty(result));
    module.kind(a) == module.kind(b)
        && (module.operands(a) == module.operands(b)
            || sorted_pair(module, a).is_some_and(|it| Some(it) == sorted_pair(module, b)))
        && types(a).eq(types(b))
        && module.properties(a).eq(module.properties(b))
        && module.attributes(a).eq(module.attributes(b))
}
