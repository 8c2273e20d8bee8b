//! `--block-solves`: lets the iterations of a triangular solve or factorization start their sums together.
//!
//! ```text
//! for %j {                         for a block of %j from %first {
//!   for %k = 0 to %j {               for %j { for %k = 0 to %first { x[%j] -= a[%j, %k] * x[%k] } }
//!     x[%j] -= a[%j, %k] * x[%k]  => for %j {
//!   }                                  for %k = %first to %j { x[%j] -= a[%j, %k] * x[%k] }
//!   x[%j] /= a[%j, %j]                 x[%j] /= a[%j, %j]
//! }                                } }
//! ```
//!
//! Each iteration needs the results of all before it, but only its last few terms need those of its own block. So the
//! first nest, which does most of the work, can be vectorized or jammed. Every sum keeps the order of its terms.

use tightloop_interfaces::internal::{AffineForm, Interval};
use tightloop_interfaces::is_effect_free;
use tightloop_ir::dialect::{LoopHints, arith, memref};
use tightloop_ir::{Diagnostic, Mapping, Module, Op, Rewriter, Value};

use crate::analysis::counted::{Counted, is_innermost, loops_in, obstacle};
use crate::analysis::dependence::{self, Dependence, Reason, Side, independence, is_exact};
use crate::analysis::layout::Assumption;
use crate::analysis::ops::{body_ops, is_at_most};
use crate::analysis::slice::{Slice, is_statement};
use crate::cost::reuse::{MAX_JAMMED_OPS, guess, solve_block};
use crate::rewrite::compute::{self, for_each};
use crate::rewrite::extract::copy_ops;
use crate::rewrite::scratch::scratch;
use crate::rewrite::split::mark_as_remainder;
use crate::rewrite::versions::Versions;
use crate::{Pass, PassContext, Target};

/// With fewer blocks than this, most terms would still be added serially.
const MIN_BLOCKS: f64 = 3.0;

/// Lets the iterations of a triangular solve or factorization start their sums together.
#[derive(Clone, Copy, Debug)]
pub struct BlockSolves {
    target: Target,
}

impl BlockSolves {
    /// The pass, for vectors of this processor.
    pub fn new(target: Target) -> Self {
        Self { target }
    }
}

impl Pass for BlockSolves {
    fn name(&self) -> &str {
        "block-solves"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        for op in loops_in(cx, cx.root()) {
            let Some(solve) = (!cx.is_erased(op)).then(|| Solve::around(cx, op, self.target)).flatten() else {
                continue;
            };
            match solve.check(cx) {
                Ok(assumptions) => {
                    cx.remark(
                        solve.outer.op(),
                        format_args!("blocked, so that {} iterations start their sums together", solve.block),
                    );
                    solve.rewrite(cx, &assumptions);
                }
                Err(reason) => cx.remark(solve.outer.op(), format_args!("not blocked: {reason}")),
            }
        }
        Ok(())
    }
}

/// A loop that holds one other, which makes a sum that gets longer from each iteration to the next.
struct Solve {
    outer: Counted,
    inner: Counted,
    /// The upper bound of `inner`, less the counter of `outer`.
    lead: AffineForm,
    block: i64,
    /// What `outer` does before `inner`, and what it does after, each with what that and `inner` need.
    start: Slice,
    finish: Slice,
}

impl Solve {
    fn around(module: &Module, op: Op, target: Target) -> Option<Self> {
        let is_plain = |looped: &Counted| looped.step == 1 && looped.hints(module) == LoopHints::default();
        let inner = Counted::new(module, op).filter(is_plain)?;
        let outer =
            Counted::new(module, module.parent_op(op)?).filter(is_plain).filter(|it| it.inits(module).is_empty())?;
        let ([lower, upper, _], counter) = (inner.bounds(module), outer.induction_var(module));
        let (bound, varies) = (AffineForm::of(module, upper), |value| module.is_defined_inside(outer.op(), value));
        let lead = bound.clone().plus(-1, &counter.into());
        let is_triangle = !varies(lower) && !lead.any_value(&varies) && is_exact(module, &bound);
        (is_triangle && is_at_most(module, outer.op(), MAX_JAMMED_OPS) && is_innermost(module, op)).then_some(())?;
        (loops_in(module, outer.op()).len() == 2 && obstacle(module, outer.op()).is_none()).then_some(())?;

        // The sum is carried, or kept in an element that the loop does not move from.
        let stays = |op| module.operands(op)[1..].iter().all(|&value| !module.is_defined_inside(inner.op(), value));
        let stored = module.ops(inner.body(module)).filter(|&op| module.kind(op) == memref::STORE && stays(op));
        let sum = inner.inits(module).first().copied().or(stored.map(|store| module.operand(store, 0)).next())?;
        let is_number = |&value: &Value| {
            module.as_vector(module.ty(value)).is_none()
                && module.width(module.ty(value)).is_some_and(|bits| (8..=64).contains(&bits))
        };
        inner.inits(module).iter().chain([&sum]).all(is_number).then_some(())?;
        let block = solve_block(target, module.width(module.ty(sum))?);
        let [first, last] = guess(module, &counter.into());
        (last - first >= MIN_BLOCKS * block as f64 && independence(module, outer).is_err()).then_some(())?;

        let statements = body_ops(module, outer.body(module)).filter(|&it| it != op && is_statement(module, it));
        let (before, after): (Vec<Op>, Vec<Op>) = statements.partition(|&it| module.is_before(it, op));
        let captured = module.captures(op);
        let start = Slice::of(module, outer.op(), &before, &[&captured, inner.inits(module)].concat(), None);
        let finish = Slice::of(module, outer.op(), &after, &[&captured[..], &[upper]].concat(), Some(op));
        Some(Self { outer, inner, lead, block, start, finish })
    }

    fn check(&self, module: &Module) -> Result<Vec<Assumption>, Reason> {
        let inner = self.inner.op();
        let is_early = |op: Op| {
            module
                .ancestors(op)
                .any(|op| op != inner && module.parent_op(op) == Some(self.outer.op()) && module.is_before(op, inner))
        };
        if self.finish.ops().any(|op| is_early(op) && !is_effect_free(module, op)) {
            return Err("it reads memory before its sum, and needs the value after");
        }
        let moves_ahead = |op| is_early(op) || module.contains(inner, op);
        dependence::check(module, self.outer, |source, sink| {
            let broken = (!is_early(source.op) && moves_ahead(sink.op))
                .then(|| Dependence::carried(module, self.outer, source, sink));
            broken.flatten().is_none_or(|dependence| {
                // The terms that move ahead are at most those that the source's iteration has too.
                let mut pair = dependence.pair();
                pair.require_below(
                    (self.inner.induction_var(module), Side::Sink),
                    (self.inner.bounds(module)[1], Side::Source),
                );
                !is_early(sink.op) && !pair.may_conflict()
            })
        })
    }

    fn rewrite(&self, rewriter: &mut Rewriter<'_>, assumptions: &[Assumption]) {
        let (root, [lower, upper, _]) = (self.outer.op(), self.outer.bounds(rewriter));
        let mut versions = Versions::around(rewriter, root);
        versions.assume(rewriter, assumptions);
        rewriter.before(root);
        let types = rewriter.types_of(self.inner.inits(rewriter));
        let sums: Vec<Value> = types.iter().map(|&ty| scratch(rewriter, ty, &[self.block.into()])).collect();
        for_each(rewriter, [lower, upper], self.block, |rewriter, first| {
            // What is left may pass the signed maximum.
            let (left, most) = (compute::sub(rewriter, upper, first), arith::index(rewriter, self.block));
            let length = arith::apply(rewriter, arith::MINUI, &[left, most]);
            let block = [first, compute::add(rewriter, first, length)];
            let shared = self.lead.clone().plus(1, &first.into()).emit(rewriter, &|_| Interval::INDEX);
            for_each(rewriter, block, 1, |rewriter, counter| {
                let (mut mapping, slot) = self.iteration(rewriter, first, counter);
                copy_ops(rewriter, self.outer.body(rewriter), &self.start, &mut mapping);
                let copy = rewriter.clone_op(self.inner.op(), &mut mapping);
                rewriter.set_operand(copy, 1, shared);
                for (&sums, position) in sums.iter().zip(0..) {
                    memref::store(rewriter, rewriter.results(copy)[position], sums, &[slot]);
                }
            });
            let rests =
                for_each(rewriter, block, 1, |rewriter, counter| self.rest(rewriter, [first, counter], shared, &sums));
            mark_as_remainder(rewriter, rests);
        });
        rewriter.erase(root);
        versions.finish(rewriter);
    }

    /// The mapping for the iteration `counter`, and its place in the block from `first` on.
    fn iteration(&self, rewriter: &mut Rewriter<'_>, first: Value, counter: Value) -> (Mapping, Value) {
        let mut mapping = Mapping::new();
        mapping.insert(self.outer.induction_var(rewriter), counter);
        (mapping, compute::sub(rewriter, counter, first))
    }

    /// Makes the terms of an iteration from `shared` on, and what follows them.
    fn rest(&self, rewriter: &mut Rewriter<'_>, [first, counter]: [Value; 2], shared: Value, sums: &[Value]) {
        let (mut mapping, slot) = self.iteration(rewriter, first, counter);
        for op in body_ops(rewriter, self.outer.body(rewriter)).collect::<Vec<_>>() {
            if op == self.inner.op() {
                let [lower, upper, step] = self.inner.bounds(rewriter);
                let mut operands = vec![compute::max(rewriter, lower, shared), mapping.get(upper), step];
                operands.extend(sums.iter().map(|&sums| memref::load(rewriter, sums, &[slot])));
                let copy = rewriter.clone_op(op, &mut mapping);
                rewriter.set_operands(copy, &operands);
            } else if self.finish.contains(op) {
                rewriter.clone_op(op, &mut mapping);
            }
        }
    }
}
