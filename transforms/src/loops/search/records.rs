//! Loops that keep a best value so far, and perhaps where they found it. In data of no particular order, the `n`th
//! element sets a record with a chance of 1 in `n`.

use tightloop_interfaces::internal::Reduction;
use tightloop_ir::dialect::{LoopHints, arith, memref, scf};
use tightloop_ir::{Mapping, Module, Rewriter, Value};

use super::probe::{Changes, STRIP, probe, sources, speculate};
use crate::Target;
use crate::analysis::counted::Counted;
use crate::rewrite::blocks::clone_body;
use crate::rewrite::compute;
use crate::rewrite::split::mark_as_remainder;

/// The first few strips nearly always hold a record.
const FEWEST_STRIPS: u64 = 6;

/// Returns the length of a strip, if the loop is one of these.
pub(super) fn strip_mine(rewriter: &mut Rewriter<'_>, looped: Counted, target: Target) -> Option<i64> {
    let (op, body) = (looped.op(), looped.body(rewriter));
    let (apart, kept): (Vec<usize>, Vec<usize>) =
        (0..rewriter.results(op).len()).partition(|&position| is_own_reduction(rewriter, looped, position));
    let holds = |kinds: &[_]| rewriter.walk(op).any(|inner| kinds.contains(&rewriter.kind(inner)));
    let is_short = looped.trips(rewriter).is_some_and(|trips| trips < FEWEST_STRIPS * STRIP as u64);
    if kept.is_empty() || is_short || holds(&[memref::STORE]) || !holds(&[arith::SELECT, scf::IF]) {
        return None;
    }

    rewriter.before(op);
    let ([lower, upper, step], inits) = (looped.bounds(rewriter), looped.inits(rewriter).to_vec());
    let middle = compute::last_whole_step(rewriter, [lower, upper], STRIP * looped.step);
    let stride = arith::index(rewriter, STRIP * looped.step);
    let strips = scf::For::create(rewriter, [lower, middle, stride], &inits);
    let (first, olds) = (strips.induction_var(rewriter), strips.iter_args(rewriter).to_vec());
    // The reductions are left to a loop of their own.
    let only_kept = |mut next: Vec<Value>, olds: &[Value]| {
        apart.iter().for_each(|&position| next[position] = olds[position]);
        next
    };
    let events = |rewriter: &mut Rewriter<'_>, number| {
        let distance = compute::mul_constant(rewriter, number, looped.step);
        let counter = compute::add(rewriter, first, distance);
        let next = speculate(rewriter, body, &[&[counter], &olds[..]].concat(), &mut Mapping::new());
        let mut changes = Changes::default();
        kept.iter().try_for_each(|&position| changes.add(rewriter, olds[position], next[position]))?;
        // A count of the events alone is no sign that they are rare.
        let is_new = |&source: &Value| {
            let made_of = sources(rewriter, rewriter.current_block(), &[source]);
            !olds.iter().any(|old| made_of.contains(old))
        };
        changes.sources.iter().any(is_new).then_some(changes.events)
    };
    rewriter.at_end(strips.body(rewriter));
    let Some(is_eventful) = probe(rewriter, op, target, events) else {
        rewriter.erase(strips.op());
        return None;
    };
    let replay = |rewriter: &mut Rewriter<'_>| {
        let end = compute::add(rewriter, first, stride);
        let strip = scf::For::build(rewriter, [first, end, step], &olds, |rewriter, counter, carried| {
            only_kept(clone_body(rewriter, body, &[&[counter], carried].concat(), &mut Mapping::new()), carried)
        });
        mark_as_remainder(rewriter, strip.op());
        rewriter.results(strip.op()).to_vec()
    };
    let choice = scf::If::build(rewriter, is_eventful, &rewriter.types_of(&olds), replay, |_| olds.clone());
    let next = rewriter.results(choice.op()).to_vec();
    scf::yield_values(rewriter, &next);
    LoopHints::default().as_remainder().set(rewriter, strips.op());

    rewriter.before(op);
    if !apart.is_empty() {
        let reductions = scf::For::build(rewriter, [lower, upper, step], &inits, |rewriter, counter, carried| {
            let mut next = clone_body(rewriter, body, &[&[counter], carried].concat(), &mut Mapping::new());
            kept.iter().for_each(|&position| next[position] = carried[position]);
            next
        });
        for &position in &apart {
            rewriter.replace_uses(rewriter.results(op)[position], rewriter.results(reductions.op())[position]);
        }
    }
    let next = only_kept(looped.yielded(rewriter).to_vec(), looped.iter_args(rewriter));
    rewriter.set_operands(rewriter.terminator(body), &next);
    rewriter.set_operands(op, &[&[middle, upper, step], rewriter.results(strips.op())].concat());
    mark_as_remainder(rewriter, op);
    Some(STRIP)
}

/// Whether a carried value is a reduction that looks at no other.
fn is_own_reduction(module: &Module, looped: Counted, position: usize) -> bool {
    let (arguments, next) = (looped.iter_args(module), looped.yielded(module)[position]);
    Reduction::of(module, *looped, position).is_ok()
        && (arguments.len() == 1 || {
            let made_of = sources(module, looped.body(module), &[next]);
            arguments.iter().filter(|argument| made_of.contains(*argument)).count() == 1
        })
}
