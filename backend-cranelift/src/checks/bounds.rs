//! Range checks: which are needed, and how far ahead of their accesses they can stand.
//!
//! ```text
//! for i in 0..m {                           if 0 < m && 0 < n && (m > rows(x) || n + 1 > columns(x)) { fault }
//!     for j in 0..n {             becomes   for i in 0..m {
//!         x[i, j] + x[i, j + 1]                 for j in 0..n { x[i, j] + x[i, j + 1] }
//! ```
//!
//! Each access makes a [`Demand`] for each dimension. One that the facts prove is dropped. The others wait in the
//! [`Scope`] of their block, and merge there if they differ only by constants. When a block ends, its demands move to
//! the scope around it or are checked at its start. They stay exact on the way: one fails only if the program would
//! go on to make an access that is out of bounds. A demand never moves past output, which would be lost.

use smallvec::{SmallVec, smallvec};
use tightloop_ir::{Location, Op};

use super::rematerialize::compute;
use super::{Checks, Linear};
use crate::lir::{Binary, Block, Builder, Value};
use crate::runtime::MAX_SIZE;

/// The most indices that a demand may span. Below 2^64, the wrapped distance between its ends is the true one.
const MAX_REACH: i128 = 3 << 62;
/// How many earlier demands and scopes a new demand is compared with.
const MERGE_WINDOW: usize = 24;
const SCOPE_WINDOW: usize = 4;
const MAX_GUARDS: usize = 8;

/// The indices from `start` up to `end`, of which there is at least one. Both sums wrap.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: Linear,
    pub(crate) end: Linear,
    /// The most indices that there can be.
    pub(crate) reach: i128,
}

impl Span {
    pub(crate) fn new(start: Linear, length: i64) -> Option<Span> {
        Span::between(start.clone(), start.offset(length)?, length.into())
    }

    pub(crate) fn between(start: Linear, end: Linear, reach: i128) -> Option<Span> {
        (reach <= MAX_REACH).then_some(Span { start, end, reach })
    }

    /// The least span that holds both, if they differ only by constants.
    fn join(&self, other: &Span) -> Option<Span> {
        if self.start.terms != other.start.terms || self.end.terms != other.end.terms {
            return None;
        }
        let mut joined = self.clone();
        joined.start.constant = self.start.constant.min(other.start.constant);
        joined.end.constant = self.end.constant.max(other.end.constant);
        let width = |span: &Span| i128::from(span.end.constant - span.start.constant);
        joined.reach = (self.reach - width(self)).max(other.reach - width(other)) + width(&joined);
        (joined.reach <= MAX_REACH).then_some(joined)
    }

    fn contains(&self, other: &Span) -> bool {
        self.start.constant <= other.start.constant
            && other.end.constant <= self.end.constant
            && self.join(other).is_some()
    }
}

/// If every guard is true, every index of the span has to be below `size`, as an unsigned number.
#[derive(Clone)]
pub(super) struct Demand {
    pub(super) span: Span,
    pub(super) size: Value,
    pub(super) guards: SmallVec<[Value; 4]>,
    pub(super) sources: SmallVec<[Source; 1]>,
    /// How far merging has moved the start and the end outward.
    pub(super) growth: [i64; 2],
    /// Whether the accesses skip no index between their first and their last.
    pub(super) is_dense: bool,
    /// Kept only so that later demands see it.
    is_checked: bool,
}

/// An op that makes a demand.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub(super) location: Location,
    pub(super) op: Option<Op>,
    /// How far inside the demand's span its own starts and ends, less the demand's growth.
    pub(super) margins: [i64; 2],
}

/// A place between two instructions, where checks can be inserted later.
#[derive(Clone, Copy)]
pub(crate) struct Anchor {
    pub(super) block: Block,
    pub(super) position: usize,
    /// The number of instructions that the function had there.
    pub(crate) age: u32,
}

impl Anchor {
    pub(crate) fn here(b: &Builder) -> Anchor {
        let block = b.current_block();
        Anchor { block, position: b.function[block].insts.len(), age: b.insts.len() as u32 }
    }
}

/// A loop that runs to its end unless it faults, and has no output.
#[derive(Clone)]
pub(crate) struct UnbrokenLoop {
    /// Reached just before the first iteration, and only if there is one.
    pub(crate) preheader: Anchor,
    /// Whether there is an iteration; `None` if there always is.
    pub(crate) runs: Option<Value>,
    pub(crate) counter: Value,
    /// The counter's first and last value, which wrap.
    pub(crate) first: Linear,
    pub(crate) last: Linear,
    /// The bound that it stays below, which wraps too.
    pub(crate) upper: Linear,
    /// The most that the first and the last can be apart.
    pub(crate) reach: i128,
    /// The step, if it is constant, and the most that it can be.
    pub(crate) step: Option<i64>,
    pub(crate) longest_step: i128,
}

/// When the ops of a block run.
#[derive(Clone)]
pub(crate) enum Entry {
    /// There is no telling, or demands must not leave for another reason.
    Unknown,
    /// Once, if this boolean is true.
    If(Value),
    Loop(Box<UnbrokenLoop>),
}

/// Ops that all run once the first has, with no output between them.
pub(super) struct Scope {
    entry: Entry,
    start: Anchor,
    demands: Vec<Demand>,
}

impl Checks<'_> {
    pub(crate) fn open_scope(&mut self, b: &Builder, entry: Entry) {
        self.scopes.push(Scope { entry, start: Anchor::here(b), demands: Vec::new() });
    }

    /// Moves the demands of the innermost scope outward, and emits the checks of those that can go no further.
    pub(crate) fn close_scope(&mut self, b: &mut Builder) {
        let Some(Scope { entry, start, demands }) = self.scopes.pop() else { return };
        let (mut inside, mut ahead) = (Vec::new(), Vec::new());
        for mut demand in demands.into_iter().filter(|demand| !demand.is_checked) {
            match &entry {
                Entry::Unknown => inside.push(demand),
                Entry::If(condition) => inside.extend(self.lift(b, demand, Some(*condition))),
                Entry::Loop(looped) if self.widen(b, &mut demand, looped) => {
                    ahead.extend(self.lift(b, demand, looped.runs));
                }
                Entry::Loop(_) => inside.push(demand),
            }
        }
        if let Entry::Loop(looped) = &entry {
            // On every iteration, a branch for each is faster than one for all.
            self.insert(b, start, inside.chunks(1));
            self.insert(b, looped.preheader, [&ahead[..]]);
        } else {
            self.insert(b, start, [&inside[..]]);
        }
    }

    /// Keeps the demands of what follows from moving ahead of this point.
    pub(crate) fn fence(&mut self, b: &mut Builder) {
        self.close_scope(b);
        self.open_scope(b, Entry::Unknown);
    }

    /// The loop whose every iteration runs the current op, if demands can leave it.
    pub(crate) fn enclosing_loop(&self) -> Option<&UnbrokenLoop> {
        match &self.scopes.last()?.entry {
            Entry::Loop(looped) => Some(looped),
            _ => None,
        }
    }

    /// Whether the span lies in `0..size` at this point without a further check.
    pub(crate) fn is_in_bounds(&mut self, b: &Builder, span: &Span, size: Value) -> bool {
        let scopes = self.scopes.iter().rev().take(SCOPE_WINDOW);
        let earlier = scopes.flat_map(|scope| scope.demands.iter().rev().take(MERGE_WINDOW));
        let mut least_size = 0;
        let is_same = |other: Value| other == size || b.constant(size).is_some_and(|it| b.constant(other) == Some(it));
        for Demand { span: checked, .. } in earlier.filter(|demand| is_same(demand.size) && demand.guards.is_empty()) {
            if checked.contains(span) {
                return true;
            }
            least_size = least_size.max(checked.end.as_constant().unwrap_or(0));
        }
        // A table that has been filled up to a constant has room for any index below that.
        let size = self.facts.exact(b, size);
        self.is_proven(b, span, &size)
            || least_size > 0 && Linear::default().offset(least_size).is_some_and(|size| self.is_proven(b, span, &size))
    }

    /// Makes sure that the program faults before it goes on, unless the span lies in `0..size` or `guard` is false.
    pub(crate) fn demand(&mut self, b: &mut Builder, span: Span, size: Value, guard: Option<Value>) {
        if self.is_in_bounds(b, &span, size) {
            return;
        }
        let sources = smallvec![Source { location: self.location, op: self.op, margins: [0, 0] }];
        let guards = guard.into_iter().collect();
        let mut demand = Demand { span, size, guards, sources, growth: [0, 0], is_dense: true, is_checked: false };
        let age = self.age_of(b, &demand, Value::NONE);
        if age <= self.innermost_scope().start.age {
            self.wait(demand);
        } else {
            self.emit(b, std::slice::from_ref(&demand), u32::MAX);
            demand.is_checked = true;
            self.innermost_scope().demands.push(demand);
        }
    }

    fn is_proven(&mut self, b: &Builder, span: &Span, size: &Linear) -> bool {
        // Between these bounds the sums are the indices themselves, and so is the distance between them.
        self.facts.is_at_most_here(b, &span.end, size)
            && self.facts.is_at_most_here(b, &Linear::default(), &span.start)
            && self.facts.is_at_most_here(b, &span.start, &span.end)
    }

    fn innermost_scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("every op is lowered in a scope")
    }

    /// Adds a demand to the innermost scope, at whose start it can be computed.
    fn wait(&mut self, mut demand: Demand) {
        let scope = self.innermost_scope();
        for other in scope.demands.iter_mut().rev().take(MERGE_WINDOW) {
            if other.size == demand.size
                && other.guards == demand.guards
                && !other.is_checked
                && let Some(span) = other.span.join(&demand.span)
            {
                // An op whose indices an earlier op covers is never the first to fault.
                if span.start != other.span.start || span.end != other.span.end {
                    demand.grow_to(&span);
                    other.grow_to(&span);
                    let shift = [0, 1].map(|side| demand.growth[side] - other.growth[side]);
                    let moved =
                        |it: Source| Source { margins: [0, 1].map(|side| it.margins[side] + shift[side]), ..it };
                    other.sources.extend(demand.sources.into_iter().map(moved));
                    other.is_dense &= demand.is_dense;
                }
                other.span = span;
                return;
            }
        }
        scope.demands.push(demand);
    }

    /// Hands a demand to the enclosing scope, or gives it back. One more guard is worth it only to leave a loop.
    fn lift(&mut self, b: &Builder, mut demand: Demand, guard: Option<Value>) -> Option<Demand> {
        let is_worth_it = match guard {
            Some(guard) => self.would_leave_loop(b, &demand, guard),
            None => self.age_of(b, &demand, Value::NONE) <= self.innermost_scope().start.age,
        };
        if !is_worth_it {
            return Some(demand);
        }
        demand.guards.extend(guard);
        self.wait(demand);
        None
    }

    fn would_leave_loop(&mut self, b: &Builder, demand: &Demand, guard: Value) -> bool {
        let mut age = self.facts.age(b, guard);
        for scope in self.scopes.iter().rev().take(MAX_GUARDS.saturating_sub(demand.guards.len())) {
            match &scope.entry {
                Entry::Unknown => break,
                Entry::If(condition) => age = age.max(self.facts.age(b, *condition)),
                Entry::Loop(looped) => {
                    let (counter, limit) = (looped.counter, looped.preheader.age);
                    return age <= limit && self.moves_evenly(b, demand, counter, limit);
                }
            }
        }
        false
    }

    /// Whether the counter shifts the span as a whole, and all else is older than the loop.
    fn moves_evenly(&mut self, b: &Builder, demand: &Demand, counter: Value, limit: u32) -> bool {
        demand.span.start.factor(counter) == demand.span.end.factor(counter) && self.age_of(b, demand, counter) <= limit
    }

    /// The age of the newest value that the demand needs, apart from the terms in `counter`.
    fn age_of(&mut self, b: &Builder, demand: &Demand, counter: Value) -> u32 {
        let atoms = demand.span.start.atoms().chain(demand.span.end.atoms()).filter(|&atom| atom != counter);
        let values = atoms.chain(demand.guards.iter().copied()).chain([demand.size]);
        values.map(|value| self.facts.age(b, value)).max().unwrap_or(0)
    }

    /// Turns the demand of one iteration into that of all iterations, if it can.
    fn widen(&mut self, b: &mut Builder, demand: &mut Demand, looped: &UnbrokenLoop) -> bool {
        if !self.moves_evenly(b, demand, looped.counter, looped.preheader.age) {
            return false;
        }
        let Some(span) = self.sweep(b, &demand.span, looped) else { return false };
        let stride = looped.step.map(|step| i128::from(step) * i128::from(demand.span.start.factor(looped.counter)));
        let width = demand.span.end.minus(&demand.span.start).and_then(|width| width.as_constant()).unwrap_or(1);
        demand.is_dense &= stride.is_some_and(|stride| stride.abs() <= width.into());
        demand.span = span;
        true
    }

    fn sweep(&mut self, b: &mut Builder, span: &Span, looped: &UnbrokenLoop) -> Option<Span> {
        let factor = span.start.factor(looped.counter);
        let mut last = looped.last.clone();
        let mut reach = span.reach + i128::from(factor).abs() * looped.reach;
        if reach > MAX_REACH {
            // A sweep this long leaves every memref, unless one step can wrap back into it. So to cut it short changes no
            // answer, and avoids the overflow.
            (1..=MAX_REACH).contains(&(i128::from(factor).abs() * looped.longest_step)).then_some(())?;
            let longest = MAX_SIZE / factor.abs() + 1;
            let distance = last.minus(&looped.first)?;
            let distance = compute(b, &distance, u32::MAX);
            let distance = b.binary_imm(Binary::UMin, distance, longest);
            last = looped.first.clone().plus(1, &Linear::atom(distance))?;
            reach = span.reach + i128::from(factor).abs() * i128::from(longest);
        }
        let [low, high] = if factor >= 0 { [&looped.first, &last] } else { [&last, &looped.first] };
        Span::between(span.start.substitute(looped.counter, low)?, span.end.substitute(looped.counter, high)?, reach)
    }
}

impl Demand {
    fn grow_to(&mut self, span: &Span) {
        self.growth[0] += self.span.start.constant - span.start.constant;
        self.growth[1] += span.end.constant - self.span.end.constant;
    }
}
