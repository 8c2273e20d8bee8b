//! Splits a loop where a test of its counter changes, as at the edge of a mask or the seam of a concatenation.
//!
//! ```text
//! for k in 0..n { s += if k < j { a[k] } else { 0 } }    =>    for k in 0..min(j, n) { s += a[k] }
//! ```
//!
//! Static shapes leave no other way to write a slice of varying length. The parts run in order, and one that does the
//! same in each iteration runs once or not at all.

use hashbrown::HashSet;
use tightloop_interfaces::internal::{AffineForm, Interval};
use tightloop_interfaces::{is_effect_free, is_speculatable};
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::func::Func;
use tightloop_ir::dialect::{LoopHints, memref, scf};
use tightloop_ir::{InsertionPoint, Mapping, Module, Op, Rewriter, Type, Value};

use super::reductions::{Combiner, loads_in, only_reads};
use crate::plan::bounds::form;
use crate::plan::cost;
use crate::plan::indices::Indices;
use crate::plan::loops::{Nests, unit_range};

/// A longer body is not copied.
const MAX_OPS: usize = 160;
/// Each seam that moves doubles the number of parts.
const MAX_MOVING_SEAMS: usize = 2;
const MAX_SEAMS: usize = 8;
/// A fixed seam that is nearer than this to an end marks a border.
const MIN_PART: i64 = 8;
/// Sums of a few numbers in this range do not wrap.
const MODEST: Interval = Interval::new(-(1 << 48), 1 << 48);

pub(super) fn split_all(rewriter: &mut Rewriter<'_>, indices: &mut Indices, func: Func, nests: &Nests) {
    let loops = Vec::from_iter(rewriter.walk(func.op()).filter_map(|op| scf::For::new(rewriter, op)));
    for looped in loops {
        if !is_candidate(rewriter, looped, nests) {
            continue;
        }
        hoist_invariants(rewriter, looped);
        rewriter.before(looped.op());
        let tests = Vec::from_iter(rewriter.walk(looped.op()).filter(|&op| rewriter.kind(op) == arith::CMPI));
        let seams = Vec::from_iter(tests.into_iter().filter_map(|test| Seam::of(rewriter, looped, test)));
        let moving = seams.iter().filter(|seam| seam.at.as_constant().is_none()).count();
        if (1..=MAX_SEAMS).contains(&seams.len()) && moving <= MAX_MOVING_SEAMS {
            split(rewriter, indices, looped, &seams);
        }
    }
}

fn is_candidate(module: &Module, looped: scf::For, nests: &Nests) -> bool {
    let (op, ops) = (looped.op(), || module.walk(looped.op()).skip(1));
    let is_plain = |op| match module.kind(op) {
        memref::LOAD | memref::STORE | scf::IF => true,
        _ => module.regions(op).is_empty() && is_effect_free(module, op),
    };
    // Then vectors run across the loop around it, whose iterations have to keep in step.
    let reads_across = |parent: scf::For| {
        let is_last = |load| module.operands(load).last().is_some_and(|&at| at == parent.induction_var(module));
        nests.fills.contains(&parent.op()) && loads_in(module, op).any(is_last)
    };
    ops().nth(MAX_OPS).is_none()
        && ops().all(is_plain)
        && ops().any(|op| module.kind(op) == arith::CMPI)
        && unit_range(module, op).is_some_and(|(counter, _)| Interval::of(module, counter).is_within(MODEST))
        && cost::trips(module, op) >= cost::MIN_ROW
        && !LoopHints::of(module, op).stays_scalar
        && !module.parent_op(op).and_then(|parent| scf::For::new(module, parent)).is_some_and(reads_across)
}

/// The ops in `looped` that give the same in each iteration, in order. Loads count if every iteration makes them.
fn invariants(module: &Module, looped: scf::For, with_loads: bool) -> Vec<Op> {
    let stores = module.walk(looped.op()).filter(|&op| module.kind(op) == memref::STORE);
    let (has_stores, mut known) = (stores.count() > 0, HashSet::new());
    let mut is_invariant = |op: Op| {
        let can_move = match module.kind(op) {
            memref::LOAD => with_loads && !has_stores && module.parent_op(op) == Some(looped.op()),
            _ => module.results(op).len() == 1 && module.regions(op).is_empty() && is_speculatable(module, op),
        };
        let is_known = |value: &Value| known.contains(value) || !module.is_defined_inside(looped.op(), *value);
        can_move && module.operands(op).iter().all(is_known) && known.insert(module.result(op))
    };
    module.walk(looped.op()).filter(|&op| is_invariant(op)).collect()
}

fn hoist_invariants(rewriter: &mut Rewriter<'_>, looped: scf::For) {
    let surely_runs = looped.bounds(rewriter).iter().all(|&bound| arith::constant_integer(rewriter, bound).is_some());
    for op in invariants(rewriter, looped, surely_runs) {
        rewriter.move_op(op, InsertionPoint::Before(looped.op()));
    }
}

/// A test that goes one way up to some counter, and the other way from there on.
#[derive(Clone)]
struct Seam {
    test: Value,
    at: AffineForm,
    holds_before: bool,
}

impl Seam {
    /// Emits what its position needs at the insertion point, which is before the loop.
    fn of(rewriter: &mut Rewriter<'_>, looped: scf::For, test: Op) -> Option<Self> {
        use IntPredicate::*;
        let (mut predicate, mut sides) =
            (IntPredicate::of(rewriter, test), [0, 1].map(|it| rewriter.operand(test, it)));
        if !rewriter.is_defined_inside(looped.op(), sides[0]) {
            (predicate, sides) = (predicate.swapped(), [sides[1], sides[0]]);
        }
        let ([moving, fixed], ranges) = (sides, sides.map(|side| Interval::of(rewriter, side)));
        let has_order = match predicate {
            Eq | Ne => false,
            Ult | Ule | Ugt | Uge => ranges.iter().all(|range| range.min >= 0),
            _ => true,
        };
        if !has_order || !ranges[0].is_within(MODEST) || rewriter.is_defined_inside(looped.op(), fixed) {
            return None;
        }
        let (counter, [lower, upper]) = unit_range(rewriter, looped.op())?;
        let moving = linear(rewriter, looped, moving)?;
        let slope = moving.stride(counter).filter(|slope| slope.abs() == 1)?;
        let mut fixed = as_index(rewriter, fixed)?;
        if !ranges[1].is_within(MODEST) {
            for (kind, limit) in [(arith::MAXSI, ranges[0].min - 1), (arith::MINSI, ranges[0].max + 1)] {
                let limit = arith::index(rewriter, limit as i64);
                fixed = arith::apply(rewriter, kind, &[fixed, limit]);
            }
        }
        // The counter at which the two sides are equal.
        let equal = form(rewriter, fixed).plus(-1, &moving).times(slope).plus(1, &counter.into());
        let predicate = if slope > 0 { predicate } else { predicate.swapped() };
        let at = equal.offset(matches!(predicate, Sle | Sgt | Ule | Ugt).into());
        let is_border = [at.minus(&lower), upper.minus(&at)].iter().flatten().any(|&part| part < MIN_PART);
        (!is_border).then(|| Self {
            test: rewriter.result(test),
            at,
            holds_before: matches!(predicate, Slt | Sle | Ult | Ule),
        })
    }
}

/// The integer `value` in terms of the counter of `looped` and indices from outside it, if nothing wraps on the way.
fn linear(rewriter: &mut Rewriter<'_>, looped: scf::For, value: Value) -> Option<AffineForm> {
    if value == looped.induction_var(rewriter) || !rewriter.is_defined_inside(looped.op(), value) {
        return as_index(rewriter, value).map(|index| form(rewriter, index));
    }
    Interval::unwrapped(rewriter, value).filter(|it| it.is_within(MODEST) && it.fits(rewriter, rewriter.ty(value)))?;
    let op = rewriter.defining_op(value)?;
    let (kind, operands) = (rewriter.kind(op), rewriter.operands(op).to_vec());
    let mut operand = |position: usize| linear(rewriter, looped, operands[position]);
    match kind {
        arith::INDEX_CAST | arith::EXTSI | arith::TRUNCI => operand(0),
        arith::ADDI => Some(operand(0)?.plus(1, &operand(1)?)),
        arith::SUBI => Some(operand(0)?.plus(-1, &operand(1)?)),
        arith::MULI => Some(operand(0)?.times(operand(1)?.as_constant()?)),
        _ => None,
    }
}

fn as_index(rewriter: &mut Rewriter<'_>, value: Value) -> Option<Value> {
    match (rewriter.ty(value), arith::constant_integer(rewriter, value)) {
        (Type::INDEX, _) => Some(value),
        (Type::I32 | Type::I64, Some(constant)) => Some(arith::index(rewriter, constant)),
        (Type::I32 | Type::I64, None) => Some(arith::cast(rewriter, arith::INDEX_CAST, value, Type::INDEX)),
        _ => None,
    }
}

/// Replaces `looped` by a loop for each way in which the tests of `seams` can go.
fn split(rewriter: &mut Rewriter<'_>, indices: &mut Indices, looped: scf::For, seams: &[Seam]) {
    let Some((seam, others)) = seams.split_first() else {
        fold_choices(rewriter, looped.op());
        return shorten(rewriter, looped);
    };
    rewriter.before(looped.op());
    let [lower, upper, one] = looped.bounds(rewriter);
    let capped = indices.apply(rewriter, arith::MINSI, [&seam.at, &form(rewriter, upper)]);
    let middle = indices.apply(rewriter, arith::MAXSI, [&form(rewriter, capped), &form(rewriter, lower)]);
    let (mut carried, mut parts) = (looped.inits(rewriter).to_vec(), Vec::new());
    for (start, end, holds) in [(lower, middle, seam.holds_before), (middle, upper, !seam.holds_before)] {
        if form(rewriter, start) == form(rewriter, end) {
            continue;
        }
        let (truth, mut mapping) = (arith::splat(rewriter, Type::I1, holds.into()), Mapping::new());
        let part = rewriter.clone_op(looped.op(), &mut mapping);
        rewriter.set_operands(part, &[&[start, end, one], &carried[..]].concat());
        rewriter.replace_uses(mapping.get(seam.test), truth);
        carried = rewriter.results(part).to_vec();
        parts.push((part, Vec::from_iter(others.iter().map(|it| Seam { test: mapping.get(it.test), ..it.clone() }))));
    }
    rewriter.replace(looped.op(), &carried);
    for (part, seams) in parts {
        split(rewriter, indices, scf::For::new(rewriter, part).expect("it is a copy of one"), &seams);
    }
}

/// Takes the choices in `root` whose conditions are constants, and erases what is left unused.
fn fold_choices(rewriter: &mut Rewriter<'_>, root: Op) {
    for op in Vec::from_iter(rewriter.walk(root).skip(1)) {
        if rewriter.is_erased(op) {
            continue;
        }
        let (kind, operands) = (rewriter.kind(op), rewriter.operands(op).to_vec());
        let truth = |position: usize| {
            let operand = *operands.get(position).filter(|&&it| rewriter.ty(it) == Type::I1)?;
            arith::constant_bits(rewriter, operand).map(|bits| bits != 0)
        };
        match (kind, truth(0), truth(1)) {
            (arith::SELECT, Some(holds), _) => rewriter.replace(op, &[operands[if holds { 1 } else { 2 }]]),
            (arith::ANDI | arith::ORI, Some(holds), _) => {
                rewriter.replace(op, &[operands[usize::from(holds != (kind == arith::ORI))]]);
            }
            (arith::ANDI | arith::ORI, _, Some(holds)) => {
                rewriter.replace(op, &[operands[usize::from(holds == (kind == arith::ORI))]]);
            }
            (arith::XORI, Some(a), Some(b)) => {
                rewriter.before(op);
                let truth = arith::splat(rewriter, Type::I1, (a != b).into());
                rewriter.replace(op, &[truth]);
            }
            (scf::IF, Some(holds), _) => take_branch(rewriter, op, holds),
            _ => {}
        }
    }
    for op in rewriter.post_order(root).into_iter().rev().skip(1) {
        let results = rewriter.results(op);
        let is_unused =
            !rewriter.is_erased(op) && !results.is_empty() && !results.iter().any(|&it| rewriter.is_used(it));
        if is_unused && only_reads(rewriter, op) {
            rewriter.erase(op);
        }
    }
}

fn take_branch(rewriter: &mut Rewriter<'_>, op: Op, holds: bool) {
    let Some(taken) = rewriter.entry(rewriter.regions(op)[usize::from(!holds)]) else { return rewriter.erase(op) };
    let end = rewriter.terminator(taken);
    rewriter.before(op);
    rewriter.inline_block(taken, &[]);
    let results = rewriter.operands(end).to_vec();
    rewriter.erase(end);
    rewriter.replace(op, &results);
}

/// Drops `looped` if it changes nothing, and makes one step of it if each iteration adds the same.
fn shorten(rewriter: &mut Rewriter<'_>, looped: scf::For) {
    let op = looped.op();
    let stores_what_is_there = |store: Op| {
        let load =
            rewriter.defined_by(rewriter.operand(store, 0), memref::LOAD).filter(|&load| rewriter.contains(op, load));
        load.is_some_and(|load| rewriter.operands(load) == &rewriter.operands(store)[1..])
    };
    let changes_memory = rewriter.walk(op).any(|op| rewriter.kind(op) == memref::STORE && !stores_what_is_there(op));
    let invariants = invariants(rewriter, looped, true);
    let is_fixed = |term| {
        !rewriter.is_defined_inside(op, term) || rewriter.defining_op(term).is_some_and(|it| invariants.contains(&it))
    };
    let combiner = |position| Combiner::of(rewriter, looped, position).filter(|it| is_fixed(it.term));
    let combiners: Option<Vec<Combiner>> = (0..rewriter.results(op).len()).map(combiner).collect();
    let (Some(combiners), false) = (combiners, changes_memory) else { return };
    let ([lower, upper, _], inits) = (looped.bounds(rewriter), looped.inits(rewriter).to_vec());
    if combiners.iter().all(|it| it.is_sum && is_zero(rewriter, it.term)) {
        return rewriter.replace(op, &inits);
    }
    rewriter.before(op);
    let runs = arith::cmpi(rewriter, IntPredicate::Slt, lower, upper);
    let (body, types) = (looped.body(rewriter), rewriter.types_of(&inits));
    let once = scf::If::create(rewriter, runs, &types, true);
    for sum in combiners.iter().filter(|it| it.is_sum) {
        rewriter.before(sum.op);
        let trips = arith::apply(rewriter, arith::SUBI, &[upper, lower]);
        let total = times(rewriter, sum.term, trips);
        rewriter.set_operand(sum.op, usize::from(rewriter.operand(sum.op, 1) == sum.term), total);
    }
    rewriter.at_end(once.then_block(rewriter));
    rewriter.inline_block(body, &[&[lower], &inits[..]].concat());
    rewriter.at_end(once.else_block(rewriter).expect("it has results"));
    scf::yield_values(rewriter, &inits);
    let results = rewriter.results(once.op()).to_vec();
    rewriter.replace(op, &results);
}

fn is_zero(module: &Module, value: Value) -> bool {
    let of_zeros = |op| {
        matches!(module.kind(op), arith::MULF | arith::MULI | arith::EXTF)
            && module.operands(op).iter().all(|&it| is_zero(module, it))
    };
    arith::constant_bits(module, value) == Some(0) || module.defining_op(value).is_some_and(of_zeros)
}

/// `count`, an `index`, times `term`.
fn times(rewriter: &mut Rewriter<'_>, term: Value, count: Value) -> Value {
    let ty = rewriter.ty(term);
    if rewriter.as_float(ty).is_none() {
        let count = if ty == Type::INDEX { count } else { arith::cast(rewriter, arith::INDEX_CAST, count, ty) };
        return arith::apply(rewriter, arith::MULI, &[term, count]);
    }
    let count = arith::cast(rewriter, arith::INDEX_CAST, count, Type::I64);
    let count = arith::cast(rewriter, arith::SITOFP, count, ty);
    arith::apply(rewriter, arith::MULF, &[term, count])
}
