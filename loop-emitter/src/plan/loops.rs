//! The loops that the planner makes, and what it has to remember of them.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use tightloop_interfaces::internal::{AffineForm, Term};
use tightloop_ir::dialect::{LoopHints, Mixed, arith, scf};
use tightloop_ir::{InsertionPoint, Module, Op, Rewriter, Type, Value};

use super::bounds::{form, loop_of};
use super::cost;
use super::indices::Indices;
use crate::stage::{BY_EXTENT, few_indices};

#[derive(Default)]
pub(super) struct Nests {
    /// The innermost loop of each nest that fills arrays. Its iterations may run in any order.
    pub(super) fills: BTreeSet<Op>,
    /// The other loops of those nests, and those that add rows to a window.
    pub(super) around_fills: HashSet<Op>,
    /// For the nest of each `stage.write`, one of its stores. It reads an element's inputs before it writes that element.
    pub(super) writes: HashMap<Op, Op>,
    /// The loops that add rows to a sliding window, and how many they add once it is full.
    pub(super) slides: HashMap<Op, f64>,
    /// The loops that slide windows, in the order in which they began to.
    pub(super) sliding: Vec<(Op, Sliding)>,
    /// For each temporary that holds a few rows, how long what it holds is needed.
    pub(super) rows_of: HashMap<Value, Scope>,
    /// The temporaries that a user has asked for.
    pub(super) asked_for: HashSet<Value>,
    /// The loops whose iterations share a temporary.
    pub(super) by_rows: HashSet<Op>,
    /// The loops around a reduction for each element. The optimizer runs their iterations together, unless they share a
    /// temporary.
    pub(super) contracting: HashSet<Op>,
}

/// The windows that one loop slides.
#[derive(Default)]
pub(super) struct Sliding {
    /// Each test of whether the counter has its first value.
    pub(super) first_trips: Vec<Op>,
    /// The most rows that an iteration takes over from the one before.
    pub(super) overlap: i64,
}

#[derive(Clone, Copy)]
pub(super) enum Scope {
    /// One iteration of this loop.
    Iteration(Op),
    /// One run of this loop.
    Run(Op),
}

impl Nests {
    pub(super) fn is_in_fill(&self, module: &Module, op: Op) -> bool {
        module.parent_op(op).is_some_and(|looped| self.fills.contains(&looped))
    }

    pub(super) fn windows_of(&mut self, looped: Op) -> &mut Sliding {
        let position = self.sliding.iter().rposition(|it| it.0 == looped).unwrap_or_else(|| {
            self.sliding.push((looped, Sliding::default()));
            self.sliding.len() - 1
        });
        &mut self.sliding[position].1
    }

    pub(super) fn trips(&self, module: &Module, looped: Op) -> f64 {
        self.slides.get(&looped).copied().unwrap_or_else(|| cost::trips(module, looped))
    }

    /// Makes the place for the code of each element of `extents`, the slowest first: one point inside a nest, or a point
    /// for each of a few elements. Gives each point with its index.
    pub(super) fn open(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        indices: &mut Indices,
        extents: &[Mixed],
    ) -> (InsertionPoint, Vec<Vec<Value>>) {
        let outer = rewriter.point();
        if let Some(few) = few_indices(extents) {
            let mut index = |index: Vec<i64>| index.into_iter().map(|at| indices.value(rewriter, &at.into())).collect();
            return (outer, few.into_iter().map(&mut index).collect());
        }
        let [zero, one] = [0, 1].map(|constant| indices.value(rewriter, &constant.into()));
        let (mut index, mut innermost) = (Vec::new(), None);
        for &extent in extents {
            if extent == Mixed::Constant(1) {
                index.push(zero);
                continue;
            }
            let end = indices.value(rewriter, &form(rewriter, extent));
            let looped = open_loop(rewriter, [zero, end, one]);
            index.push(looped.induction_var(rewriter));
            self.around_fills.extend(innermost.replace(looped.op()));
        }
        self.fills.extend(innermost);
        let inside = rewriter.point();
        rewriter.set_point(outer);
        (inside, vec![index])
    }
}

/// Makes a loop that carries nothing, and moves into it.
pub(super) fn open_loop(rewriter: &mut Rewriter<'_>, bounds: [Value; 3]) -> scf::For {
    let looped = scf::For::build(rewriter, bounds, &[], |_, _, _| Vec::new());
    rewriter.set_point(InsertionPoint::Before(rewriter.terminator(looped.body(rewriter))));
    looped
}

/// Makes a loop over blocks of `length` iterations of `members`, which have one range, and moves `statement` into it.
/// The members, which are `statement` or lie in it, then run over one block.
pub(super) fn cut_into_blocks(
    rewriter: &mut Rewriter<'_>,
    statement: Op,
    members: &[scf::For],
    length: i64,
) -> scf::For {
    rewriter.before(statement);
    let range = [0, 1].map(|side| members[0].bounds(rewriter)[side]);
    let known = range.map(|bound| form(rewriter, bound).as_constant());
    let [lower, upper] = [0, 1].map(|side| known[side].map_or(range[side], |bound| arith::index(rewriter, bound)));
    let step = arith::index(rewriter, length);
    let blocks = open_loop(rewriter, [lower, upper, step]);
    let start = blocks.induction_var(rewriter);
    let next = arith::apply(rewriter, arith::ADDI, &[start, step]);
    let are_whole = known[0].zip(known[1]).is_some_and(|(lower, upper)| upper % length == lower % length);
    let end = if are_whole { next } else { arith::apply(rewriter, arith::MINSI, &[next, upper]) };
    rewriter.move_op(statement, rewriter.point());
    for member in members {
        rewriter.set_operand(member.op(), 0, start);
        rewriter.set_operand(member.op(), 1, end);
    }
    blocks
}

/// The bounds of `looped`, if it counts in `index` by 1.
pub(super) fn unit_range(module: &Module, looped: Op) -> Option<(Value, [AffineForm; 2])> {
    let counter = scf::For::new(module, looped)?.induction_var(module);
    let [lower, upper, step] = loop_of(module, counter)?.bounds(module);
    (arith::constant_integer(module, step) == Some(1)).then(|| (counter, [form(module, lower), form(module, upper)]))
}

/// Whether `a` ends before `b` begins, whenever both run in one iteration of the loops around them.
pub(super) fn precedes(module: &Module, a: Op, b: Op) -> bool {
    let beside =
        |a: Op| module.ancestors(b).find(|&b| module.parent_block(b) == module.parent_block(a)).map(|b| (a, b));
    module.ancestors(a).find_map(beside).is_some_and(|(a, b)| a != b && module.is_before(a, b))
}

/// If `index` divides a counter as a reshape does, makes two loops of its one, so that the quotient and the remainder
/// are counters. Says whether it did.
///
/// ```text
/// for p in 0..n * m { x[p / m, p % m] }    =>    for i in 0..n { for j in 0..m { x[i, j] } }
/// ```
pub(super) fn split_at_division(rewriter: &mut Rewriter<'_>, indices: &mut Indices, index: &AffineForm) -> bool {
    let found = index.terms().iter().find_map(|(term, _)| divided_counter(rewriter, term));
    let Some((looped, divisor)) = found else { return false };
    let (op, old, [zero, end, one]) = (looped.op(), looped.body(rewriter), looped.bounds(rewriter));
    let (counter, total) = (looped.induction_var(rewriter), form(rewriter, end));
    rewriter.before(op);
    let exact = exact_quotient(rewriter, &total, &divisor);
    let rows = exact.clone().map(|rows| indices.value(rewriter, &rows)).unwrap_or_else(|| {
        let [total, divisor] =
            [(&total, 0), (&divisor, 1)].map(|(it, least)| indices.apply(rewriter, arith::MAXSI, [it, &least.into()]));
        arith::apply(rewriter, arith::CEILDIVUI, &[total, divisor])
    });
    rewriter.set_operand(op, 1, rows);
    let types = rewriter.types_of(rewriter.arguments(old));
    let outer = rewriter.create_block(rewriter.regions(op)[0], &types);
    let (row, carried) = (rewriter.arguments(outer)[0], rewriter.arguments(outer)[1..].to_vec());
    // Until the old block has moved, the region has two.
    let detached = scf::For::create(rewriter, [zero, end, one], &carried);
    let placeholder = detached.body(rewriter);
    rewriter.move_block(old, rewriter.regions(detached.op())[0]);
    rewriter.move_op(detached.op(), InsertionPoint::End(outer));
    let (inner_arguments, results) =
        (rewriter.arguments(placeholder).to_vec(), rewriter.results(detached.op()).to_vec());
    rewriter.within(outer, |rewriter| scf::yield_values(rewriter, &results));

    rewriter.before(detached.op());
    let start = indices.apply(rewriter, arith::MULI, [&row.into(), &divisor]);
    let left = total.plus(-1, &form(rewriter, start));
    let columns = if exact.is_some() {
        indices.value(rewriter, &divisor)
    } else {
        indices.apply(rewriter, arith::MINSI, [&divisor, &left])
    };
    rewriter.set_operand(detached.op(), 1, columns);
    let column = inner_arguments[0];
    for division in Vec::from_iter(rewriter.uses(counter).map(|used| used.op)) {
        let is_ours = rewriter.attribute(division, BY_EXTENT).is_some() && rewriter.operand(division, 0) == counter;
        if is_ours && form(rewriter, rewriter.operand(division, 1)) == divisor {
            rewriter.replace(division, &[if rewriter.kind(division) == arith::DIVUI { row } else { column }]);
        }
    }
    rewriter.at_end(placeholder);
    let position = arith::apply(rewriter, arith::ADDI, &[start, column]);
    rewriter.inline_block(old, &[&[position], &inner_arguments[1..]].concat());
    true
}

/// The loop whose counter `term` divides, and the divisor.
fn divided_counter(module: &Module, term: &Term) -> Option<(scf::For, AffineForm)> {
    let (dividend, divisor) = match term {
        Term::Quotient(dividend, divisor) | Term::Remainder(dividend, divisor) => {
            (dividend.as_ref().clone(), (*divisor).into())
        }
        Term::Value(value) => {
            let op = module.defining_op(*value).filter(|&op| module.attribute(op, BY_EXTENT).is_some())?;
            (form(module, module.operand(op, 0)), form(module, module.operand(op, 1)))
        }
    };
    let Some(counter) = dividend.as_value().filter(|&it| module.ty(it) == Type::INDEX && loop_of(module, it).is_some())
    else {
        return dividend.terms().iter().find_map(|(term, _)| divided_counter(module, term));
    };
    let looped = loop_of(module, counter)?;
    let (_, [lower, upper]) = unit_range(module, looped.op())?;
    let is_outside = !divisor.any_value(&|value| module.is_defined_inside(looped.op(), value));
    // Any constant may be a divisor, but only one that fits the loop is a reshape's.
    let is_reshape = matches!(term, Term::Value(_)) || exact_quotient(module, &upper, &divisor).is_some();
    let has_hints = LoopHints::of(module, looped.op()) != LoopHints::default();
    (lower.as_constant() == Some(0) && is_outside && is_reshape && !has_hints).then_some((looped, divisor))
}

/// `total / divisor`, if it is plain from their forms that nothing remains.
fn exact_quotient(module: &Module, total: &AffineForm, divisor: &AffineForm) -> Option<AffineForm> {
    if let Some(divisor) = divisor.as_constant().filter(|&divisor| divisor > 0) {
        let part = |number: i64| (number % divisor == 0).then_some(number / divisor);
        let add = |sum: AffineForm, (term, factor): &(Term, i64)| Some(sum.plus(part(*factor)?, &term.clone().into()));
        return total.terms().iter().try_fold(part(total.constant())?.into(), add);
    }
    if let ([(term, factor)], 0) = (total.terms(), total.constant())
        && AffineForm::from(term.clone()) == *divisor
    {
        return Some((*factor).into());
    }
    let factors = module.operands(module.defined_by(total.as_value()?, arith::MULI)?);
    let position = factors.iter().position(|&factor| form(module, factor) == *divisor)?;
    Some(form(module, factors[1 - position]))
}
