//! `--lower-parallel`: rewrites `scf.parallel`, and `scf.forall` on buffers, as nests of `scf.for`.
//!
//! ```text
//! scf.parallel (%i) = .. init (%zero) {           scf.for %i = .. iter_args(%sum = %zero) {
//!   scf.reduce(%x) { arith.addf %a, %b }      =>    arith.addf %sum, %x fastmath<reassoc>
//! }                                               } {tightloop.parallel}
//! ```
//!
//! What the parallel form allowed stays on record: the loops are marked as independent, and the arithmetic of a
//! reduction as free to be regrouped.

use tightloop_ir::dialect::{LoopHints, arith, scf};
use tightloop_ir::{AttrKind, Block, Diagnostic, FastMath, Op, Rewriter, Value};

use crate::analysis::ops::yielded;
use crate::rewrite::blocks::inline_body;
use crate::{Pass, PassContext};

/// Rewrites `scf.parallel`, and `scf.forall` on buffers, as nests of `scf.for`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct LowerParallel;

impl Pass for LowerParallel {
    fn name(&self) -> &str {
        "lower-parallel"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        for op in cx.post_order(cx.root()) {
            if let Some(parallel) = scf::Parallel::new(cx, op) {
                let (bounds, inits) = (parallel.bounds(cx).map(<[Value]>::to_vec), parallel.inits(cx).to_vec());
                lower(cx, op, &bounds, &inits);
            } else if let Some(forall) = scf::Forall::new(cx, op).filter(|forall| forall.outputs(cx).is_empty()) {
                cx.before(op);
                let bounds = forall.bounds(cx).map(|list| list.into_iter().map(|it| it.materialize(cx)).collect());
                lower(cx, op, &bounds, &[]);
            }
        }
        Ok(())
    }
}

fn lower(rewriter: &mut Rewriter<'_>, op: Op, [lower, upper, steps]: &[Vec<Value>; 3], inits: &[Value]) {
    let (mut loops, mut indices, mut carried) = (Vec::new(), Vec::new(), inits.to_vec());
    rewriter.before(op);
    for dim in 0..steps.len() {
        let looped = scf::For::create(rewriter, [lower[dim], upper[dim], steps[dim]], &carried);
        LoopHints { is_parallel: true, ..LoopHints::of(rewriter, op).for_part() }.set(rewriter, looped.op());
        indices.push(looped.induction_var(rewriter));
        carried = looped.iter_args(rewriter).to_vec();
        rewriter.at_end(looped.body(rewriter));
        loops.push(looped);
    }
    let terminator = rewriter.terminator(rewriter.body(op, 0));
    rewriter.inline_block(rewriter.body(op, 0), &indices);
    for (position, value) in carried.iter_mut().enumerate() {
        let (combiner, term) = (rewriter.body(terminator, position), rewriter.operand(terminator, position));
        allow_regrouping(rewriter, combiner);
        *value = inline_body(rewriter, combiner, &[*value, term])[0];
    }
    rewriter.erase(terminator);
    for looped in loops.into_iter().rev() {
        rewriter.at_end(looped.body(rewriter));
        scf::yield_values(rewriter, &carried);
        carried = rewriter.results(looped.op()).to_vec();
    }
    rewriter.replace(op, &carried);
}

fn allow_regrouping(rewriter: &mut Rewriter<'_>, combiner: Block) {
    let Some(op) = rewriter.defining_op(yielded(rewriter, combiner)[0]) else { return };
    let takes_both = rewriter.arguments(combiner).iter().all(|side| rewriter.operands(op).contains(side));
    if takes_both && matches!(rewriter.kind(op), arith::ADDF | arith::MULF) {
        let flags = arith::fastmath(rewriter, op) | FastMath::REASSOC;
        let flags = rewriter.intern_attr(AttrKind::FastMath(flags));
        rewriter.set_property(op, "fastmath", flags);
    }
}
