//! Loops that count through a buffer until they find something. The strips in which no iteration leaves run as a
//! counted loop, if they do anything at all, and the original loop takes over at the first strip in which one may.

use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{LoopHints, scf};
use tightloop_ir::{Mapping, Op, Rewriter, Type, Value};

use super::probe::{Changes, STRIP, differs, probe, sources, speculate};
use crate::Target;
use crate::analysis::counter::Counter;
use crate::rewrite::blocks::clone_body;
use crate::rewrite::compute;
use crate::rewrite::split::mark_as_remainder;

/// Returns the length of a strip, if the loop is one of these.
pub(super) fn strip_mine(rewriter: &mut Rewriter<'_>, looped: scf::While, target: Target) -> Option<i64> {
    let (op, before, after) = (looped.op(), looped.before(rewriter), looped.after(rewriter));
    let inits = rewriter.operands(op).to_vec();
    let is_wide =
        |counter: &Counter| matches!(rewriter.ty(inits[counter.position]), Type::I32 | Type::I64 | Type::INDEX);
    let counters = Vec::from_iter((0..inits.len()).filter_map(|at| Counter::of(rewriter, looped, at)).filter(is_wide));
    if counters.is_empty() {
        return None;
    }

    rewriter.before(op);
    let strips = scf::While::create(rewriter, &inits, &rewriter.types_of(&inits));
    let (olds, mut steady) = (rewriter.arguments(strips.before(rewriter)).to_vec(), Vec::new());
    let events = |rewriter: &mut Rewriter<'_>, number| {
        let (arguments, mut mapping) = (advanced(rewriter, &counters, &olds, number), Mapping::new());
        let forwarded = speculate(rewriter, before, &arguments, &mut mapping);
        let next = speculate(rewriter, after, &forwarded[1..], &mut mapping);
        let mut changes = Changes {
            events: vec![compute::with_constant(rewriter, arith::XORI, forwarded[0], 1)],
            ..Changes::default()
        };
        // Whatever else the test looks at has to stay as it is, like a flag that is set on a hit.
        let mut others = Vec::from_iter((0..olds.len()).filter(|&at| counters.iter().all(|it| it.position != at)));
        loop {
            let made_of = sources(rewriter, rewriter.current_block(), &changes.events);
            let Some(position) = others.extract_if(.., |&mut at| made_of.contains(&olds[at])).next() else { break };
            match rewriter.ty(olds[position]) {
                Type::I1 => changes.events.push(differs(rewriter, olds[position], next[position])?),
                _ => changes.add(rewriter, olds[position], next[position])?,
            }
            steady.push(position);
        }
        counters.iter().for_each(|&counter| widen_casts(rewriter, counter, &olds, &arguments, number));
        Some(changes.events)
    };
    rewriter.at_end(strips.before(rewriter));
    let mut stops = Vec::from_iter(counters.iter().filter_map(|&it| wraps(rewriter, it, olds[it.position])));
    let Some(is_eventful) = probe(rewriter, op, target, events) else {
        rewriter.erase(strips.op());
        return None;
    };
    stops.push(is_eventful);
    let stops = compute::combine(rewriter, arith::ORI, &stops)?;
    let goes_on = compute::with_constant(rewriter, arith::XORI, stops, 1);
    scf::condition(rewriter, goes_on, &olds);

    scf::fill(rewriter, strips.after(rewriter), |rewriter| {
        let olds = rewriter.arguments(strips.after(rewriter)).to_vec();
        let bounds = [0, STRIP, 1].map(|bound| arith::index(rewriter, bound));
        let strip = scf::For::build(rewriter, bounds, &olds, |rewriter, number, carried| {
            let (arguments, mut mapping) = (advanced(rewriter, &counters, carried, number), Mapping::new());
            let forwarded = clone_body(rewriter, before, &arguments, &mut mapping);
            let mut next = clone_body(rewriter, after, &forwarded[1..], &mut mapping);
            counters.iter().for_each(|&counter| widen_casts(rewriter, counter, &olds, &arguments, number));
            counters.iter().map(|it| &it.position).chain(&steady).for_each(|&at| next[at] = carried[at]);
            next
        });
        let results = rewriter.results(strip.op()).to_vec();
        advanced(rewriter, &counters, &results, bounds[1])
    });
    let reached = rewriter.results(strips.op()).to_vec();
    rewriter.set_operands(op, &reached);
    mark_as_remainder(rewriter, op);
    LoopHints::default().as_remainder().set(rewriter, strips.op());
    Some(STRIP)
}

/// `carried`, with each counter as it is `number` iterations later.
fn advanced(rewriter: &mut Rewriter<'_>, counters: &[Counter], carried: &[Value], number: Value) -> Vec<Value> {
    let mut later = carried.to_vec();
    for &Counter { position, step } in counters {
        let (ty, mut distance) = (rewriter.ty(carried[position]), compute::mul_constant(rewriter, number, step));
        if ty != Type::INDEX {
            distance = arith::cast(rewriter, arith::INDEX_CAST, distance, ty);
        }
        later[position] = arith::apply(rewriter, arith::ADDI, &[carried[position], distance]);
    }
    later
}

/// Emits whether an `i32` counter wraps in the strip that starts at `first`.
fn wraps(rewriter: &mut Rewriter<'_>, counter: Counter, first: Value) -> Option<Value> {
    let last =
        (rewriter.ty(first) == Type::I32).then(|| compute::add_constant(rewriter, first, counter.step * STRIP))?;
    Some(arith::cmpi(rewriter, if counter.step > 0 { IntPredicate::Slt } else { IntPredicate::Sgt }, last, first))
}

/// An `i32` counter that does not wrap in a strip can be extended before it advances, which keeps its stride plain.
fn widen_casts(rewriter: &mut Rewriter<'_>, counter: Counter, firsts: &[Value], currents: &[Value], number: Value) {
    let (first, current, point) = (firsts[counter.position], currents[counter.position], rewriter.point());
    let is_extension = |&op: &Op| rewriter.kind(op) == arith::INDEX_CAST && rewriter.ty(current) == Type::I32;
    for cast in rewriter.uses(current).map(|used| used.op).filter(is_extension).collect::<Vec<_>>() {
        rewriter.before(cast);
        let start = arith::cast(rewriter, arith::INDEX_CAST, first, Type::INDEX);
        let distance = compute::mul_constant(rewriter, number, counter.step);
        let index = compute::add(rewriter, start, distance);
        rewriter.replace_uses(rewriter.result(cast), index);
    }
    rewriter.set_point(point);
}
