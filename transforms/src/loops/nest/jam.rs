//! Unroll and jam: several iterations of an outer loop go through its inner loops together.
//!
//! ```text
//! for %i { for %k { %s += a[%i, %k] * b[%k] } }  =>  for %i step 2 { for %k { %b = b[%k]
//!                                                      %s += a[%i, %k] * %b;  %t += a[%i + 1, %k] * %b } }
//! ```
//!
//! They share what they load and store alike, and their chains of dependent arithmetic overlap.

use std::fmt;

use tightloop_ir::dialect::{Access, LoopHints, scf};
use tightloop_ir::{Block, Mapping, Module, Op, Rewriter, Type, Value};

use super::Step;
use super::skew::skew_and_jam;
use crate::Target;
use crate::analysis::counted::{Counted, holds_loop, loops_in, perfectly_around};
use crate::analysis::dependence::{self, CARRIES_DEPENDENCE, Order, Reason, SafeDistance, independence};
use crate::analysis::layout::Assumption;
use crate::analysis::ops::{body_ops, is_at_most, yielded};
use crate::analysis::slice::Slice;
use crate::analysis::uniformity::Uniformity;
use crate::cost::reuse::{MAX_JAM, MAX_JAMMED_OPS, Reuse, SHORT_CHAIN, jam_factor, streams};
use crate::rewrite::compute;
use crate::rewrite::forward::forward;
use crate::rewrite::versions::Versions;

/// The most iterations by which one copy may trail the one before.
const MAX_SKEW: i64 = 2;

/// How the copies take turns between the inner loops that they share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Interleaving {
    /// Op by op, with one op for what is the same in all. They have to be independent.
    Ops,
    /// Each runs up to the next shared loop before the next does.
    Runs,
    /// In one shared loop, each this many iterations behind the one before.
    Skewed(Counted, i64),
}

pub(super) struct Jam {
    outer: Counted,
    factor: i64,
    interleaving: Interleaving,
    assumptions: Vec<Assumption>,
}

impl Jam {
    /// For a loop whose iterations all update the same row of memory in `inner`, before that is vectorized.
    pub(super) fn for_row_in_memory(module: &Module, versions: &Versions, inner: Counted) -> Option<Self> {
        let factor = MAX_JAM.into();
        let outer = candidates(module, inner, factor, |op| op != versions.op())
            .next()
            .filter(|_| !inner.hints(module).stays_scalar);
        let pays = |outer: &Counted| {
            module.parent_op(inner.op()) == Some(outer.op()) && Reuse::along(module, *outer, inner).accumulates(module)
        };
        // Most such loops are steps in time, of which each needs all of the last. That is not worth a remark.
        Self::legal(module, outer.map(|(outer, _)| outer).filter(pays)?, factor, None).ok()
    }

    /// For a loop whose iterations each reduce a long row of a matrix that no cache holds, before that is vectorized.
    /// Memory delivers several rows at once half again as fast as one.
    pub(super) fn for_streams(module: &Module, versions: &Versions, inner: Counted, target: Target) -> Option<Self> {
        let is_only_loop = |outer: &Counted| loops_in(module, outer.op()) == [outer.op(), inner.op()];
        let outer = Counted::new(module, module.parent_op(inner.op())?);
        let streams = outer
            .filter(|_| inner.inits(module).len() == 1)
            .filter(is_only_loop)
            .map(|it| streams(module, it, inner, target))?;
        let factor = i64::from(MAX_JAM.checked_div(streams).filter(|&factor| factor > 1)?);
        let (outer, _) =
            candidates(module, inner, factor, |op| op != versions.op()).next().filter(|it| Some(it.0) == outer)?;
        let assumptions = independence(module, outer).ok()?;
        Some(Self { outer, factor, interleaving: Interleaving::Ops, assumptions })
    }

    /// For the loop around the accumulating or recurrent loop `inner` that gains most, once that has been vectorized.
    pub(super) fn for_chains(module: &Module, versions: &Versions, inner: Counted, target: Target) -> Option<Self> {
        let carried = module.types_of(inner.inits(module));
        let registers: u32 = carried.iter().map(|&ty| bits(module, ty).div_ceil(target.vector_bits())).sum();
        let factor = jam_factor(target, registers);
        let mut around = candidates(module, inner, factor, |op| op != versions.op()).peekable();
        if factor < 2 || around.peek().is_none() {
            return None;
        }
        let is_recurrent = || matches!(SafeDistance::of(module, inner, Order::Lockstep), Err(CARRIES_DEPENDENCE));
        let waits_for_itself = match carried[..] {
            _ if inner.trips(module).is_some_and(|trips| trips <= SHORT_CHAIN) => false,
            [] => inner.step == 1 && is_recurrent(),
            _ => registers < MAX_JAM && carried.iter().any(|&ty| module.as_float(ty).is_some()),
        };
        let accesses = body_ops(module, inner.body(module)).filter(|&op| Access::of(module, op).is_some());
        let loaded: Vec<Value> = accesses.flat_map(|op| module.results(op)).copied().collect();
        let gain = |(outer, uniformity): (Counted, Uniformity)| {
            let (shared, own): (Vec<Value>, _) = loaded.iter().partition(|&&load| uniformity.is_uniform(load));
            let [shared, own] =
                [shared, own].map(|loads| loads.iter().map(|&load| bits(module, module.ty(load))).sum::<u32>());
            (shared > own && !carried.is_empty() || waits_for_itself).then_some((shared, outer))
        };
        let mut gains: Vec<(u32, Counted)> = around.filter_map(gain).collect();
        gains.sort_by_key(|&(shared, _)| std::cmp::Reverse(shared));
        let skewable = Some(inner).filter(|_| carried.is_empty());
        gains.into_iter().find_map(|(_, outer)| Self::legal(module, outer, factor, skewable).ok())
    }

    fn legal(module: &Module, outer: Counted, factor: i64, skewable: Option<Counted>) -> Result<Self, Reason> {
        let with = |interleaving| move |assumptions| Self { outer, factor, interleaving, assumptions };
        let mut outcome = independence(module, outer).map(with(Interleaving::Ops));
        if outcome.is_err() && !steers_by_memory(module, outer) {
            outcome = dependence::sinking(module, outer, 0).map(with(Interleaving::Runs));
        }
        if let Some(inner) = skewable.filter(|&inner| outer.step == 1 && perfectly_around(module, inner) == Some(outer))
        {
            for lag in 1..=MAX_SKEW {
                outcome = outcome
                    .or_else(|_| dependence::sinking(module, outer, lag).map(with(Interleaving::Skewed(inner, lag))));
            }
        }
        outcome
    }
}

/// The loops around `inner` that `factor` iterations of can go through it together, innermost first.
fn candidates(
    module: &Module,
    inner: Counted,
    factor: i64,
    is_in_nest: impl Fn(Op) -> bool,
) -> impl Iterator<Item = (Counted, Uniformity)> {
    let is_free = move |looped: Counted| looped.hints(module).unroll.is_none();
    let around = module.ancestors(inner.op()).skip(1);
    let around =
        around.take_while(move |&op| is_free(inner) && is_in_nest(op) && is_at_most(module, op, MAX_JAMMED_OPS));
    around.filter_map(|op| Counted::new(module, op)).filter_map(move |outer| {
        let is_fit = is_free(outer)
            && outer.inits(module).is_empty()
            && outer.trips(module).is_none_or(|trips| trips >= factor as u64);
        let uniformity = is_fit.then(|| Uniformity::new(module, outer))?;
        let mut path = module.ancestors(inner.op()).take_while(|&op| op != outer.op());
        path.all(|op| is_shared(module, &uniformity, op)).then_some((outer, uniformity))
    })
}

/// Whether a bound or condition around a loop in `outer` comes from memory, and so may not be as uniform as it looks.
fn steers_by_memory(module: &Module, outer: Counted) -> bool {
    let holders = module.walk(outer.op()).skip(1).filter(|&op| holds_loop(module, op));
    let control = holders.flat_map(|op| module.operands(op).iter().take(3)).copied();
    let is_index_or_condition = |&value: &Value| matches!(module.ty(value), Type::INDEX | Type::I1);
    let control: Vec<Value> = control.filter(is_index_or_condition).collect();
    let is_carried = |&value: &Value| {
        module.defining_op(value).is_none()
            && module.is_defined_inside(outer.op(), value)
            && Counted::of_counter(module, value).is_none()
    };
    control.iter().any(is_carried)
        || Slice::of(module, outer.op(), &[], &control, None).ops().any(|op| {
            Access::of(module, op).is_some()
                || !module.regions(op).is_empty()
                || module.operands(op).iter().any(is_carried)
        })
}

impl Step for Jam {
    const NAME: &str = "jammed";

    fn subject(&self) -> Counted {
        self.outer
    }

    fn assumptions(&self) -> &[Assumption] {
        &self.assumptions
    }

    fn apply(self, rewriter: &mut Rewriter<'_>, versions: &mut Versions) {
        jam(rewriter, self.outer, self.factor, self.interleaving);
        if self.interleaving != Interleaving::Ops {
            forward(rewriter, versions.op());
        }
    }
}

impl fmt::Display for Jam {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unrolled {} times and jammed", self.factor)?;
        if let Interleaving::Skewed(_, lag) = self.interleaving { write!(f, ", with a skew of {lag}") } else { Ok(()) }
    }
}

fn bits(module: &Module, ty: Type) -> u32 {
    let lanes = module.as_vector(ty).map_or(1, |vector| vector.lanes().min(1 << 16));
    module.width(module.element_type(ty)).unwrap_or(64).min(64) * lanes as u32
}

/// Whether `op` is a loop or a branch that all iterations take alike.
fn is_shared(module: &Module, uniformity: &Uniformity, op: Op) -> bool {
    match module.kind(op) {
        scf::FOR => uniformity.are_uniform(&module.operands(op)[..3]),
        scf::IF => uniformity.are_uniform(module.operands(op)),
        _ => false,
    }
}

/// `outer` must carry no value.
pub(super) fn jam(rewriter: &mut Rewriter<'_>, outer: Counted, factor: i64, interleaving: Interleaving) {
    let (uniformity, copies) = (Uniformity::new(rewriter, outer), vec![Mapping::new(); factor as usize]);
    let mut jammer = Jammer { uniformity, copies, is_independent: interleaving == Interleaving::Ops };
    outer.split_off_whole_steps(rewriter, factor, &[], |rewriter, first, _| {
        if let Interleaving::Skewed(inner, lag) = interleaving {
            skew_and_jam(rewriter, [outer, inner], first, factor, lag);
            return Vec::new();
        }
        for (mapping, copy) in jammer.copies.iter_mut().zip(0..) {
            mapping.insert(outer.induction_var(rewriter), compute::add_constant(rewriter, first, copy * outer.step));
        }
        jammer.block(rewriter, outer.body(rewriter))
    });
    outer.keep_as_remainder(rewriter, &[]);
}

struct Jammer {
    uniformity: Uniformity,
    copies: Vec<Mapping>,
    is_independent: bool,
}

impl Jammer {
    /// Returns what each copy yields, one after another.
    fn block(&mut self, rewriter: &mut Rewriter<'_>, block: Block) -> Vec<Value> {
        let mut run = Vec::new();
        for op in body_ops(rewriter, block).collect::<Vec<_>>() {
            if is_shared(rewriter, &self.uniformity, op) && (self.is_independent || holds_loop(rewriter, op)) {
                self.copy_in_turn(rewriter, &std::mem::take(&mut run));
                self.shared_regions(rewriter, op);
            } else if !self.is_independent {
                run.push(op);
            } else if rewriter.regions(op).is_empty() && self.uniformity.are_uniform(rewriter.operands(op)) {
                let copy = rewriter.clone_op(op, &mut self.copies[0]);
                self.copies
                    .iter_mut()
                    .for_each(|mapping| mapping.insert_all(rewriter.results(op), rewriter.results(copy)));
            } else {
                self.copy_in_turn(rewriter, &[op]);
            }
        }
        self.copy_in_turn(rewriter, &run);
        self.of_each(yielded(rewriter, block))
    }

    fn copy_in_turn(&mut self, rewriter: &mut Rewriter<'_>, ops: &[Op]) {
        for mapping in &mut self.copies {
            ops.iter().for_each(|&op| _ = rewriter.clone_op(op, mapping));
        }
    }

    fn shared_regions(&mut self, rewriter: &mut Rewriter<'_>, op: Op) {
        let is_loop = rewriter.kind(op) == scf::FOR;
        let (control, inits) = rewriter.operands(op).split_at(if is_loop { 3 } else { 1 });
        let operands = [self.copies[0].get_all(control), self.of_each(inits)].concat();
        let types = rewriter.types_of(rewriter.results(op)).repeat(self.copies.len());
        let jammed = rewriter.create_like(op, &operands, &types);
        if is_loop && !self.is_independent {
            // One copy may now write what another reads in a later iteration.
            LoopHints { is_parallel: false, ..LoopHints::of(rewriter, op) }.set(rewriter, jammed);
        }
        for (region, old) in rewriter.child_blocks(op).collect::<Vec<_>>().into_iter().enumerate() {
            let new = rewriter.create_block(rewriter.regions(jammed)[region], &[]);
            if is_loop {
                let counter = rewriter.add_argument(new, rewriter.ty(operands[0]));
                let carried: Vec<Value> = types.iter().map(|&ty| rewriter.add_argument(new, ty)).collect();
                self.copies.iter_mut().for_each(|mapping| mapping.insert(rewriter.arguments(old)[0], counter));
                self.assign(&rewriter.arguments(old)[1..], &carried);
            }
            scf::fill(rewriter, new, |rewriter| self.block(rewriter, old));
        }
        self.assign(rewriter.results(op), rewriter.results(jammed));
    }

    fn of_each(&self, values: &[Value]) -> Vec<Value> {
        self.copies.iter().flat_map(|mapping| mapping.get_all(values)).collect()
    }

    /// The inverse of [`Self::of_each`].
    fn assign(&mut self, old: &[Value], new: &[Value]) {
        self.copies
            .iter_mut()
            .enumerate()
            .for_each(|(copy, mapping)| mapping.insert_all(old, &new[copy * old.len()..]));
    }
}
