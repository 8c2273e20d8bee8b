//! What the planner does to its loops once no stage is left. It knows that the iterations of a nest that fills arrays
//! are independent, and which memory is temporary; the optimizer would have to prove both.

mod batches;
mod borders;
mod channels;
mod columns;
mod masks;
mod merge;
mod outputs;
mod reductions;
mod strips;
mod swaps;
mod temporaries;

use tightloop_interfaces::is_pure;
use tightloop_ir::Rewriter;
use tightloop_ir::dialect::func::Func;

use super::indices::Indices;
use super::loops::Nests;
use crate::stage::Dialect;

/// What may be done with the elements of a kernel, each level with those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Freedom {
    /// Some have effects.
    None,
    /// They may be computed in another order.
    Reorder,
    /// None can fault, so those that a mask hides need not be computed.
    Skip,
}

pub(super) fn improve(
    rewriter: &mut Rewriter<'_>,
    dialect: Dialect,
    indices: &mut Indices,
    nests: &Nests,
    func: Func,
    freedom: Freedom,
) {
    let mut swaps = Vec::new();
    if freedom >= Freedom::Reorder {
        swaps = swaps::find_all(rewriter, nests);
        merge::merge_all(rewriter, nests, &swaps.iter().map(|swap| swap.store).collect());
        borders::split_all(rewriter, dialect, indices, nests);
    }
    nests.sliding.iter().for_each(|(looped, windows)| strips::cut(rewriter, *looped, windows));
    outputs::adopt_temporaries(rewriter, func);
    remove_unused_arithmetic(rewriter, func);
    temporaries::manage(rewriter, func, nests);
    if freedom == Freedom::Skip {
        reductions::share_loops(rewriter, func);
        batches::cut_all(rewriter, func, nests);
    }
    swaps.into_iter().for_each(|swap| swap.make(rewriter));
    if freedom == Freedom::Skip {
        columns::go_by_rows(rewriter, nests);
        masks::split_all(rewriter, indices, func, nests);
    }
    channels::join_all(rewriter, func);
}

/// Simplifying an index leaves the ops of its old form behind.
fn remove_unused_arithmetic(rewriter: &mut Rewriter<'_>, func: Func) {
    for op in rewriter.post_order(func.op()).into_iter().rev() {
        let results = rewriter.results(op);
        if rewriter.is_erased(op) || results.is_empty() || results.iter().any(|&result| rewriter.is_used(result)) {
            continue;
        }
        if is_pure(rewriter, op) {
            rewriter.erase(op);
        }
    }
}
