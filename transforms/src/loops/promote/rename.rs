//! Replaces the loads and stores of some variables by values, which it threads through loops and conditionals.

use hashbrown::HashMap;
use smallvec::SmallVec;
use tightloop_ir::dialect::scf;
use tightloop_ir::{Block, Module, Op, Rewriter, Value};

use crate::analysis::location::stored;

/// Variables, numbered from 0, with all their accesses.
#[derive(Default)]
pub(super) struct Variables {
    /// The variable of each access, and whether the access stays.
    accesses: HashMap<Op, (usize, bool)>,
    /// For each op that has accesses in it, the variables that they store to.
    holders: HashMap<Op, Vec<usize>>,
}

/// Whether a value can be threaded from `access` out to `block`, or for a load, in from there.
pub(super) fn can_thread(module: &Module, access: Op, block: Block) -> bool {
    for op in module.ancestors(access) {
        let is_structured = matches!(module.kind(op), scf::FOR | scf::WHILE | scf::IF | scf::INDEX_SWITCH);
        if op != access && !is_structured {
            return false;
        }
        if module.parent_block(op) == Some(block) {
            return true;
        }
    }
    false
}

impl Variables {
    /// Adds an access that [`can_thread`] accepts for `block`. A store that `stays` keeps the memory up to date.
    pub(super) fn add(&mut self, module: &Module, block: Block, access: Op, variable: usize, stays: bool) {
        self.accesses.insert(access, (variable, stays));
        let inner = module.ancestors(access).take_while(|&op| module.parent_block(op) != Some(block));
        for holder in inner.filter_map(|op| module.parent_op(op)) {
            self.holders.entry(holder).or_default().extend(stored(module, access).map(|_| variable));
        }
    }

    /// Rewrites `block`. `values` holds each variable's value at its start, and is left with those at its end.
    pub(super) fn rename_block(&mut self, rewriter: &mut Rewriter<'_>, block: Block, values: &mut [Value]) {
        let mut next = rewriter.first_op(block);
        while let Some(op) = next {
            next = rewriter.next_op(op);
            if !rewriter.regions(op).is_empty() {
                self.rename_within(rewriter, op, values);
            } else if let Some(&(variable, stays)) = self.accesses.get(&op) {
                match stored(rewriter, op) {
                    Some(value) => {
                        values[variable] = value;
                        if !stays {
                            rewriter.erase(op);
                        }
                    }
                    None => rewriter.replace(op, &[values[variable]]),
                }
            }
        }
    }

    /// Rewrites the regions of `op`, which gets a result for each variable that they store to.
    pub(super) fn rename_within(&mut self, rewriter: &mut Rewriter<'_>, op: Op, values: &mut [Value]) {
        let Some(mut changed) = self.holders.remove(&op) else { return };
        changed.sort_unstable();
        changed.dedup();
        let current = |values: &[Value]| -> Vec<Value> { changed.iter().map(|&variable| values[variable]).collect() };
        let before = current(values);
        let is_loop = matches!(rewriter.kind(op), scf::FOR | scf::WHILE);
        if is_loop {
            append_operands(rewriter, op, &before);
        } else if let Some(&empty) = rewriter.regions(op).iter().find(|&&region| rewriter.entry(region).is_none())
            && !changed.is_empty()
        {
            let otherwise = rewriter.create_block(empty, &[]);
            scf::fill(rewriter, otherwise, |_| Vec::new());
        }
        let types = rewriter.types_of(&before);
        for block in rewriter.child_blocks(op).collect::<SmallVec<[Block; 2]>>() {
            for ((&variable, &first), &ty) in changed.iter().zip(&before).zip(&types) {
                values[variable] = if is_loop { rewriter.add_argument(block, ty) } else { first };
            }
            self.rename_block(rewriter, block, values);
            append_operands(rewriter, rewriter.terminator(block), &current(values));
        }
        for (&variable, ty) in changed.iter().zip(types) {
            values[variable] = rewriter.add_result(op, ty);
        }
    }
}

fn append_operands(rewriter: &mut Rewriter<'_>, op: Op, values: &[Value]) {
    let operands = [rewriter.operands(op), values].concat();
    rewriter.set_operands(op, &operands);
}
