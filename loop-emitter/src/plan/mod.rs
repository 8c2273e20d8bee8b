//! The planner: turns stages into plain loops, and decides for each where its elements are computed and kept.
//!
//! It goes from the last stage to the first. So when it comes to a stage, all that reads it is loops already, and it
//! has only to look at where the reads stand (`sites`), to weigh what inlining would repeat against what storing would
//! move (`choice`), and to emit the one or the other (`lower`). Then `nests` uses what it knows of the loops that it has
//! made. It knows no target, and leaves tiles and vectors to the optimizer.

mod bounds;
mod choice;
mod copy;
mod cost;
mod hazards;
mod indices;
mod invariants;
mod loops;
mod lower;
mod nests;
mod seams;
mod sites;
mod storage;
mod summary;

use tightloop_ir::dialect::func::Func;
use tightloop_ir::{Diagnostic, DiagnosticKind, Op, Rewriter};

use crate::stage::{Dialect, Stage, TOTAL};
use indices::Indices;
use loops::Nests;
use lower::Lowering;
use nests::Freedom;
use summary::{Purity, Summaries};

/// The ops that inlining may make: this many, and this many more for each op of the program. Only stages that cannot
/// be stored come near it.
const MAX_COPIES: usize = 200_000;
const MAX_GROWTH: usize = 64;

/// Replaces the stages of `func`, which is verified, by loops and temporaries.
pub(crate) fn plan(rewriter: &mut Rewriter<'_>, dialect: Dialect, func: Func) -> Result<(), Diagnostic> {
    let is_total = rewriter.attribute(func.op(), TOTAL).is_some();
    rewriter.set_attribute(func.op(), TOTAL, None);
    let ops: Vec<Op> = rewriter.walk(func.op()).collect();
    let stages: Vec<Stage> = ops.iter().filter_map(|&op| dialect.stage(rewriter, op)).collect();
    if stages.is_empty() {
        return Ok(());
    }

    let (mut indices, mut nests) = (Indices::new(rewriter, func), Nests::default());
    for &op in &ops {
        if rewriter.kind(op) == dialect.write {
            lower::write(rewriter, dialect, &mut indices, &mut nests, op);
        } else {
            indices.simplify(rewriter, op);
        }
    }
    seams::join_all(rewriter, dialect, &mut indices, func.op());
    let summaries = Summaries::of(rewriter, dialect, &indices, func, is_total);
    invariants::hoist_all(rewriter, dialect, &summaries, func.op());
    let are_all_pure = stages.iter().all(|&stage| summaries.get(stage).purity == Purity::Pure);

    let limit = MAX_COPIES + MAX_GROWTH * ops.len();
    let mut lowering = Lowering { dialect, indices, nests, is_total, copies: 0 };
    for &stage in stages.iter().rev() {
        lowering.stage(rewriter, stage, summaries.get(stage));
        if lowering.copies > limit {
            let message = format!("expected a kernel of at most {limit} ops once it is planned, found more");
            let error = rewriter.diagnostic(DiagnosticKind::Limit, rewriter.location(stage.op()), message);
            return Err(error.with_note(
                "an array stays inline if it may be read outside its shape, may fault where it is not read, or has \
                 effects; `edit(|_| ())` computes one whole",
            ));
        }
    }
    let may_fault = stages.iter().any(|&stage| summaries.get(stage).may_fault);
    let freedom = match (are_all_pure, may_fault) {
        (false, _) => Freedom::None,
        (true, true) => Freedom::Reorder,
        (true, false) => Freedom::Skip,
    };
    nests::improve(rewriter, dialect, &mut lowering.indices, &lowering.nests, func, freedom);
    Ok(())
}
