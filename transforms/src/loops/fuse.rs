//! `--fuse-loops`: joins neighbouring nests over the same range, so that each element goes through the cache once.
//!
//! ```text
//! for %i { t[%i] = f(x[%i]) }      =>      for %i { t[%i] = f(x[%i]);  y[%i] = g(t[%i]) }
//! for %i { y[%i] = g(t[%i]) }
//! ```
//!
//! They may meet only in what the same iteration of each accesses, so the joined nest has no new dependence between
//! its iterations.

use hashbrown::HashSet;
use tightloop_interfaces::internal::AffineForm;
use tightloop_interfaces::{is_effect_free, is_speculatable};
use tightloop_ir::dialect::{LoopHints, memref};
use tightloop_ir::{Diagnostic, InsertionPoint, Module, Op, Rewriter, Value};

use crate::analysis::accesses::{Buffer, MemoryAccess};
use crate::analysis::alias::{Alias, alias};
use crate::analysis::counted::{Counted, is_innermost, obstacle, perfectly_around};
use crate::analysis::layout::is_plain;
use crate::analysis::ops::{body_ops, holds_assertion, is_at_most, size};
use crate::loops::vectorize::VectorPlan;
use crate::rewrite::blocks::inline_body;
use crate::{Pass, PassContext, Target};

/// A body that is longer has more to do than to wait for memory, and would run short of registers.
const MAX_OPS: usize = 64;
/// Prefetchers follow only so many streams.
const MAX_BUFFERS: usize = 8;
/// The most ops that may stand between two nests.
const MAX_BETWEEN: usize = 16;

/// Joins neighbouring loop nests that have the same range and share an array.
#[derive(Clone, Copy, Debug)]
pub struct FuseLoops {
    target: Target,
}

impl FuseLoops {
    /// The pass, for vectors of this processor.
    pub fn new(target: Target) -> Self {
        Self { target }
    }
}

impl Pass for FuseLoops {
    fn name(&self) -> &str {
        "fuse-loops"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        for op in Vec::from_iter(cx.walk(cx.root()).filter(|&op| Counted::new(cx, op).is_some())) {
            while !cx.is_erased(op)
                && let Some(fusion) = Fusion::plan(cx, op, self.target)
            {
                cx.remark(fusion.nests[1][0].op(), "fused with the loop before it");
                fusion.apply(cx);
            }
        }
        Ok(())
    }
}

struct Fusion {
    /// The loops of each, from the outermost in.
    nests: [Vec<Counted>; 2],
    /// What has to move ahead of the first.
    between: Vec<Op>,
}

impl Fusion {
    fn plan(module: &Module, first: Op, target: Target) -> Option<Self> {
        let mut later = std::iter::successors(module.next_op(first), |&op| module.next_op(op)).take(MAX_BETWEEN + 1);
        let between = Vec::from_iter(later.clone().take_while(|&op| module.regions(op).is_empty()));
        let second = later.nth(between.len())?;
        let is_small = is_at_most(module, first, MAX_OPS) && is_at_most(module, second, MAX_OPS - size(module, first));
        let nests = [is_small.then(|| perfect_nest(module, first))??, perfect_nest(module, second)?];
        let has_same_range = |(a, b): (&Counted, &Counted)| a.bounds(module) == b.bounds(module);
        (nests[0].len() == nests[1].len() && nests[0].iter().zip(&nests[1]).all(has_same_range)).then_some(())?;

        let mut users = module.results(first).iter().flat_map(|&result| module.uses(result)).map(|used| used.op);
        let is_movable = between.iter().all(|&op| is_effect_free(module, op) && is_speculatable(module, op))
            && !users.any(|user| module.contains(second, user) || between.contains(&user));
        // Joined with a loop that stays scalar, one would lose its vectors.
        let has_vectors = |nest: &Vec<Counted>| {
            VectorPlan::new(module, nest[nest.len() - 1].op(), target).is_ok_and(|plan| !plan.goes_lane_by_lane)
        };
        (is_movable && share_in_step(module, &nests) && nests.iter().all(has_vectors))
            .then_some(Self { nests, between })
    }

    fn apply(self, rewriter: &mut Rewriter<'_>) {
        let [first, second] = self.nests;
        self.between.into_iter().for_each(|op| rewriter.move_op(op, InsertionPoint::Before(first[0].op())));
        for (level, (kept, joined)) in first.iter().zip(&second).enumerate().rev() {
            let (body, inner) = (kept.body(rewriter), first.get(level + 1));
            let (is_parallel, hints) = (joined.hints(rewriter).is_parallel, kept.hints(rewriter));
            LoopHints { is_parallel: is_parallel && hints.is_parallel, ..hints }.set(rewriter, kept.op());

            let (inits, mut arguments) = (joined.inits(rewriter).to_vec(), vec![kept.induction_var(rewriter)]);
            let (types, terminator) = (rewriter.types_of(&inits), rewriter.terminator(body));
            arguments.extend(types.iter().map(|&ty| rewriter.add_argument(body, ty)));
            let results = Vec::from_iter(types.iter().map(|&ty| rewriter.add_result(kept.op(), ty)));
            rewriter.set_point(InsertionPoint::Before(inner.map_or(terminator, |inner| inner.op())));
            let yielded = inline_body(rewriter, joined.body(rewriter), &arguments);
            for (op, more) in [(kept.op(), inits), (terminator, yielded)] {
                let operands = [rewriter.operands(op), &more].concat();
                rewriter.set_operands(op, &operands);
            }
            rewriter.replace(joined.op(), &results);
        }
    }
}

/// The loops of `root`, if each holds only the next and arithmetic. Only a loop by itself may carry values.
fn perfect_nest(module: &Module, root: Op) -> Option<Vec<Counted>> {
    let mut loops = vec![Counted::new(module, root)?];
    while let Some(&outer) = loops.last().filter(|outer| !is_innermost(module, outer.op())) {
        let inner = Counted::new(module, body_ops(module, outer.body(module)).last()?)?;
        let carries_nothing = outer.inits(module).is_empty() && inner.inits(module).is_empty();
        loops.push(Some(inner).filter(|&inner| carries_nothing && perfectly_around(module, inner) == Some(outer))?);
    }
    let is_free = loops.iter().all(|looped| looped.hints(module).unroll.is_none());
    (is_free && obstacle(module, root).is_none() && !holds_assertion(module, root)).then_some(loops)
}

/// Whether the nests share an array, and where one writes it, only the same iteration of the other has that element.
fn share_in_step(module: &Module, nests: &[Vec<Counted>; 2]) -> bool {
    let [first, second] = nests.each_ref().map(|nest| Buffer::all_in(module, nest[0].op()));
    let counters = nests.each_ref().map(|nest| Vec::from_iter(nest.iter().map(|looped| looped.induction_var(module))));
    let is_in_step = |a: &MemoryAccess, b: &MemoryAccess| {
        let steps = |access, side: usize| own_element(module, access, nests[side][0].op(), &counters[side]);
        steps(a, 0).is_some_and(|element| Some(element) == steps(b, 1))
    };
    let is_kept = |a: &Buffer, b: &Buffer| match alias(module, a.base, b.base) {
        _ if !a.is_written() && !b.is_written() => true,
        Alias::Same => {
            is_plain(module, a.base)
                && a.accesses.iter().all(|a| b.accesses.iter().all(|b| !a.writes && !b.writes || is_in_step(a, b)))
        }
        other => other == Alias::Distinct,
    };
    let buffers = HashSet::<Value>::from_iter(first.iter().chain(&second).map(|buffer| buffer.base)).len();
    buffers <= MAX_BUFFERS
        && buffers < first.len() + second.len()
        && first.iter().all(|a| second.iter().all(|b| is_kept(a, b)))
}

/// For each dimension, the level of the counter that it follows and the rest of its index. `None` unless each iteration
/// of the nest has an element of its own.
fn own_element(
    module: &Module,
    access: &MemoryAccess,
    root: Op,
    counters: &[Value],
) -> Option<Vec<(Option<usize>, AffineForm)>> {
    matches!(module.kind(access.op), memref::LOAD | memref::STORE).then_some(())?;
    let mut element = Vec::new();
    for subscript in &access.subscripts {
        let index = subscript.as_ref()?.first.clone();
        let level = counters.iter().position(|&counter| index.stride(counter) == Some(1));
        let rest = level.iter().fold(index, |index, &level| index.plus(-1, &counters[level].into()));
        (!rest.any_value(&|value| module.is_defined_inside(root, value))).then_some(())?;
        element.push((level, rest));
    }
    (0..counters.len()).all(|level| element.iter().any(|dim| dim.0 == Some(level))).then_some(element)
}
