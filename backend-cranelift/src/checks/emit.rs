//! The code of range checks: one branch for all the demands that stand in one place.
//!
//! The cold path only stores the values that the demands are made of. From those, the runtime works out which op
//! would have failed, and at which index.

use smallvec::SmallVec;

use super::bounds::{Anchor, Demand, Source};
use super::rematerialize::{compute, recall};
use super::{Checks, Linear};
use crate::lir::{Binary, Builder, IntCond, Value};
use crate::runtime::{Claim, Context, Formula, Site};

/// The most demands behind one branch.
const BATCH: usize = 32;

impl Checks<'_> {
    /// Emits a check of each group of demands at an earlier place.
    pub(super) fn insert<'d>(&mut self, b: &mut Builder, at: Anchor, groups: impl IntoIterator<Item = &'d [Demand]>) {
        let mut groups = groups.into_iter().filter(|group| !group.is_empty()).peekable();
        if groups.peek().is_none() {
            return;
        }
        let current = b.current_block();
        let block = &mut b.function.blocks[at.block.index()];
        let (rest, exit) = (block.insts.split_off(at.position), std::mem::take(&mut block.exit));
        b.switch_to(at.block);
        groups.for_each(|group| self.emit(b, group, at.age));
        let last = b.current_block();
        let block = &mut b.function.blocks[last.index()];
        block.insts.extend(rest);
        block.exit = exit;
        b.switch_to(if current == at.block { last } else { current });
    }

    /// Emits checks where only the values older than `age` exist.
    pub(super) fn emit(&mut self, b: &mut Builder, mut demands: &[Demand], age: u32) {
        while !demands.is_empty() {
            let (mut evidence, mut claims) = (Vec::new(), Vec::new());
            for demand in demands.iter().take(BATCH) {
                let known = evidence.len();
                let claim = self.claim(b, demand, &mut evidence);
                if evidence.len() > Context::MAX_EVIDENCE {
                    evidence.truncate(known);
                    break;
                }
                claims.push(claim);
            }
            let (batch, rest) = demands.split_at(claims.len());
            let failed = self.any_fails(b, batch, age);
            self.leave_if(b, failed, Site::Bounds(claims), |b| evidence.iter().map(|&it| recall(b, it, age)).collect());
            demands = rest;
        }
    }

    fn any_fails(&mut self, b: &mut Builder, demands: &[Demand], age: u32) -> Value {
        let mut failed = None;
        for guarded in partition(demands.iter(), |a, b| a.guards == b.guards) {
            let mut fails = None;
            for alike in partition(guarded.iter().copied(), |a, b| a.span == b.span) {
                let one = self.leaves_sizes(b, &alike, age);
                fails = Some(fails.map_or(one, |others| b.or(others, one)));
            }
            let fails = guarded[0].guards.iter().fold(fails.expect("no part is empty"), |fails, &guard| {
                let guard = recall(b, guard, age);
                b.and(fails, guard)
            });
            failed = Some(failed.map_or(fails, |others| b.or(others, fails)));
        }
        failed.expect("the evidence of one demand always fits")
    }

    /// Whether the span that these demands share leaves the smallest of their sizes.
    fn leaves_sizes(&mut self, b: &mut Builder, demands: &[&Demand], age: u32) -> Value {
        let (span, mut size) = (&demands[0].span, recall(b, demands[0].size, age));
        for demand in &demands[1..] {
            let other = recall(b, demand.size, age);
            size = b.binary(Binary::UMin, size, other);
        }
        if span.reach == 1 {
            let index = compute(b, &span.start, age);
            return b.icmp(IntCond::Uge, index, size);
        }
        let end = compute(b, &span.end, age);
        let is_too_high = b.icmp(IntCond::Ugt, end, size);
        let highest = self.facts.interval(b, &span.start).max + span.reach;
        if highest <= u64::MAX.into() && self.facts.is_at_most(b, &Linear::default(), &span.start) {
            return is_too_high;
        }
        // A span with a negative index in it wraps around, or else ends above every size.
        let start = compute(b, &span.start, age);
        let wraps = b.icmp(IntCond::Uge, start, end);
        b.or(is_too_high, wraps)
    }

    /// Describes a demand in terms of `evidence`, to which it adds what it needs.
    fn claim(&self, b: &Builder, demand: &Demand, evidence: &mut Vec<Value>) -> Claim {
        let mut formula = |sum: &Linear| {
            let mut formula = Formula { terms: SmallVec::new(), constant: sum.constant };
            for &(value, factor) in &sum.terms {
                if let Some(constant) = b.signed_constant(value) {
                    formula.constant = formula.constant.wrapping_add(constant.wrapping_mul(factor));
                    continue;
                }
                let slot = evidence.iter().position(|&other| other == value).unwrap_or_else(|| {
                    evidence.push(value);
                    evidence.len() - 1
                });
                formula.terms.push((slot, factor));
            }
            formula
        };
        let margins = |source: &Source| [0, 1].map(|side| source.margins[side] + demand.growth[side]);
        Claim {
            start: formula(&demand.span.start),
            end: formula(&demand.span.end),
            size: formula(&Linear::atom(demand.size)),
            guards: demand.guards.iter().map(|&guard| formula(&Linear::atom(guard))).collect(),
            is_dense: demand.is_dense,
            ops: demand
                .sources
                .iter()
                .map(|source| (self.culprit(source.location, source.op), margins(source)))
                .collect(),
        }
    }
}

type Part<'d> = SmallVec<[&'d Demand; 8]>;

/// The classes of an equivalence, in the order of their first members.
fn partition<'d>(demands: impl Iterator<Item = &'d Demand>, is_like: fn(&Demand, &Demand) -> bool) -> Vec<Part<'d>> {
    let mut parts: Vec<Part<'d>> = Vec::new();
    for demand in demands {
        match parts.iter_mut().find(|part| is_like(part[0], demand)) {
            Some(part) => part.push(demand),
            None => parts.push(smallvec::smallvec![demand]),
        }
    }
    parts
}
