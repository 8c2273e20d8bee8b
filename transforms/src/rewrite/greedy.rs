//! Applies a rewrite to every op, and again to those that an edit touched, until nothing changes.
//! On the way it erases unused ops and gathers equal constants at the start of their function.

use std::collections::VecDeque;

use hashbrown::HashMap;
use tightloop_ir::dialect::arith;
use tightloop_ir::internal::SideTable;
use tightloop_ir::{Attr, Block, InsertionPoint, Op, Rewriter, Traits};

use crate::analysis::ops::{is_closed, is_dead, is_masked};

/// Visits allowed for each op that there is at the start. Only rewrites that undo each other come near it.
const VISITS_PER_OP: usize = 64;

/// `rewrite` is called with the insertion point before its op, and changes nothing if it has nothing to offer.
pub(crate) fn rewrite_greedily(rewriter: &mut Rewriter<'_>, mut rewrite: impl FnMut(&mut Rewriter<'_>, Op)) {
    let mut pending: VecDeque<Op> = rewriter.post_order(rewriter.root()).into();
    pending.pop_back();
    let mut is_pending = SideTable::<Op, bool>::default();
    pending.iter().for_each(|&op| is_pending[op] = true);
    let mut constants = Constants::default();
    rewriter.set_logging(true);
    for _ in 0..pending.len() * VISITS_PER_OP {
        let Some(op) = pending.pop_front() else { break };
        is_pending[op] = false;
        if rewriter.is_erased(op) || is_masked(rewriter, op) {
            continue;
        }
        let parent = rewriter.parent_op(op).filter(|&parent| rewriter.has_traits(parent, Traits::RECURSIVE_EFFECTS));
        if is_dead(rewriter, op) {
            rewriter.erase(op);
        } else if rewriter.kind(op) == arith::CONSTANT {
            constants.gather(rewriter, op);
        } else {
            rewriter.before(op);
            rewrite(rewriter, op);
        }
        // What a loop or branch can become depends on what it holds and yields.
        let parent = parent.filter(|_| rewriter.is_erased(op) || rewriter.has_traits(op, Traits::TERMINATOR));
        for touched in rewriter.drain_touched().chain(parent) {
            if !std::mem::replace(&mut is_pending[touched], true) {
                pending.push_back(touched);
            }
        }
    }
    rewriter.set_logging(false);
}

#[derive(Default)]
struct Constants {
    known: HashMap<(Block, Attr), Op>,
    /// The last constant gathered in each block.
    last: HashMap<Block, Op>,
}

impl Constants {
    fn gather(&mut self, rewriter: &mut Rewriter<'_>, op: Op) {
        let home = rewriter.ancestors(op).find(|&op| rewriter.parent_op(op).is_some_and(|it| is_closed(rewriter, it)));
        let entry = home.and_then(|home| rewriter.entry(rewriter.parent_region(home)?));
        let (Some(entry), Some(value)) = (entry, rewriter.property(op, "value")) else { return };
        match self.known.get(&(entry, value)).copied().filter(|&known| !rewriter.is_erased(known)) {
            Some(known) if known == op => {}
            Some(known) => {
                let result = rewriter.result(known);
                rewriter.replace(op, &[result]);
            }
            None => {
                // Only constants may stand before it, since any other op may come to use it.
                let last = self.last.insert(entry, op).filter(|&last| !rewriter.is_erased(last));
                let next = last.map_or(rewriter.first_op(entry), |last| rewriter.next_op(last));
                rewriter.move_op(op, next.map_or(InsertionPoint::End(entry), InsertionPoint::Before));
                self.known.insert((entry, value), op);
            }
        }
    }
}
