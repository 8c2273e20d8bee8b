//! `--normalize-loops`: brings loops into the form that the other loop passes follow, which is an `scf.for` that counts
//! up in `index` by a constant, and whose indices are sums in `index`.
//!
//! ```text
//! scf.for %i = %c0 to %n step %s {       scf.if %s == 1 {
//!   ...                             =>     scf.for %i = %c0 to %n step %c1 { ... }
//! }                                      } else { the loop as it was }
//! ```
//!
//! Where that form is right only for some values, a test before the loop chooses between it and the original.

mod narrow;
mod steps;

use tightloop_ir::dialect::{LoopHints, scf};
use tightloop_ir::{Diagnostic, InsertionPoint, Mapping, Module, Op, Rewriter, Value};

use crate::analysis::counted::{loops_in, outer_loops};
use crate::analysis::counter::CountedWhile;
use crate::rewrite::blocks::MAX_MADE_DEPTH;
use crate::rewrite::counting::widen_induction_var;
use crate::rewrite::split::mark_as_remainder;
use crate::{Pass, PassContext};

/// Makes loops count up in `index` by a constant step, and their indices sums in `index`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct NormalizeLoops;

impl Pass for NormalizeLoops {
    fn name(&self) -> &str {
        "normalize-loops"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let loops = loops_in(cx, cx.root());
        if loops.is_empty() {
            return Ok(());
        }
        for op in loops {
            if let Some(looped) = count(cx, op).or_else(|| scf::For::new(cx, op)) {
                steps::normalize(cx, looped);
            }
        }
        let mut pending = outer_loops(cx, cx.root());
        while let Some(op) = pending.pop() {
            narrow::widen_indices(cx, op);
            pending.extend(outer_loops(cx, op));
        }
        Ok(())
    }
}

/// The `scf.for` that replaces `op`, if that is an `scf.while` which counts.
fn count(cx: &mut PassContext<'_>, op: Op) -> Option<scf::For> {
    let counted = CountedWhile::of(cx, scf::While::new(cx, op)?)?;
    if !counted.needs.is_empty() {
        may_version(cx, op).then(|| cx.before(op))?;
        let counts = counted.test_needs(cx);
        let original = version(cx, op, counts);
        mark_as_remainder(cx, original);
        cx.remark(op, "counted, after a test of its bounds");
    }
    let looped = counted.into_for(cx);
    widen_induction_var(cx, looped);
    Some(looped)
}

/// Whether a second copy of the loop is wanted, and has room.
fn may_version(module: &Module, op: Op) -> bool {
    let is_outer = |outer: &Op| !module.regions(*outer).is_empty();
    let depth = module.walk(op).filter(is_outer).map(|inner| module.ancestors(inner).count()).max();
    !LoopHints::of(module, op).is_remainder() && depth < Some(MAX_MADE_DEPTH)
}

/// Makes `op` run only if `condition` holds, and else a copy of it, which is returned.
fn version(rewriter: &mut Rewriter<'_>, op: Op, condition: Value) -> Op {
    rewriter.before(op);
    let results = rewriter.results(op).to_vec();
    let choice = scf::If::create(rewriter, condition, &rewriter.types_of(&results), true);
    for (position, &result) in results.iter().enumerate() {
        rewriter.replace_uses(result, rewriter.results(choice.op())[position]);
    }
    let [then, otherwise] = [0, 1].map(|branch| rewriter.body(choice.op(), branch));
    let copy = rewriter.within(otherwise, |rewriter| rewriter.clone_op(op, &mut Mapping::new()));
    scf::fill(rewriter, otherwise, |rewriter| rewriter.results(copy).to_vec());
    rewriter.move_op(op, InsertionPoint::End(then));
    scf::fill(rewriter, then, |_| results);
    copy
}
