//! A load of a place whose contents are known gives way to that value, and a store that is overwritten before anything
//! can read it goes.

use smallvec::SmallVec;
use tightloop_ir::dialect::scf;
use tightloop_ir::{Block, Module, Op, Rewriter, Value};

use crate::analysis::location::{Extent, MemoryEffect, MemoryLocation, moved, touches};

/// How many places are remembered at a time, which keeps the time linear.
const WINDOW: usize = 16;

#[derive(Clone)]
struct Known {
    place: MemoryLocation,
    value: Value,
    /// The store of this block that put the value there, while nothing can have read it.
    unread_store: Option<Op>,
}

/// Works on the regions of `root`.
pub(crate) fn forward(rewriter: &mut Rewriter<'_>, root: Op) {
    let mut pending: Vec<(Block, Vec<Known>)> = rewriter.child_blocks(root).map(|block| (block, Vec::new())).collect();
    while let Some((block, mut known)) = pending.pop() {
        let mut next = rewriter.first_op(block);
        while let Some(op) = next {
            next = rewriter.next_op(op);
            if rewriter.regions(op).is_empty() {
                let touched: SmallVec<[MemoryEffect; 1]> = touches(rewriter, op).collect();
                touched.into_iter().for_each(|touch| visit(rewriter, &mut known, touch));
                continue;
            }
            if !known.is_empty() {
                for touch in rewriter.walk(op).flat_map(|inner| touches(rewriter, inner)) {
                    forget(rewriter, &mut known, &touch);
                }
            }
            // What is left holds throughout the op. A load in there that it serves has marked the store as read.
            let sees_outside = matches!(rewriter.kind(op), scf::FOR | scf::WHILE | scf::IF | scf::INDEX_SWITCH);
            let inherited = known.iter().filter(|_| sees_outside).map(|it| Known { unread_store: None, ..it.clone() });
            pending.extend(rewriter.child_blocks(op).map(|block| (block, inherited.clone().collect())));
        }
    }
}

fn visit(rewriter: &mut Rewriter<'_>, known: &mut Vec<Known>, touch: MemoryEffect) {
    if let Extent::Exactly(place) = &touch.extent
        && let Some(same) = known.iter().find(|known| known.place == *place)
    {
        if !touch.writes {
            return rewriter.replace(touch.op, &[same.value]);
        }
        if let Some(overwritten) = same.unread_store {
            rewriter.erase(overwritten);
        }
    }
    forget(rewriter, known, &touch);
    if let Extent::Exactly(place) = touch.extent {
        if known.len() == WINDOW {
            known.remove(0);
        }
        known.push(Known { place, value: moved(rewriter, touch.op), unread_store: touch.writes.then_some(touch.op) });
    }
}

fn forget(module: &Module, known: &mut Vec<Known>, touch: &MemoryEffect) {
    known.retain_mut(|known| {
        let is_met = (touch.writes || known.unread_store.is_some()) && known.place.may_meet(module, &touch.extent);
        known.unread_store.take_if(|_| is_met);
        !(is_met && touch.writes)
    });
}
