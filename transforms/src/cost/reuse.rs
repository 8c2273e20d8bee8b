//! One model of reuse, which says what order the loops of a nest should have and how many iterations should go together.
//!
//! An access that stands still along a loop is reused from a register, one that moves to a neighbour is reused from its
//! cache line, and any other costs a line each time.

use tightloop_interfaces::internal::{AffineForm, Interval, Term};
use tightloop_ir::dialect::memref;
use tightloop_ir::{Module, Op, Value};

use crate::Target;
use crate::analysis::counted::Counted;
use crate::analysis::ops::is_at_most;
use crate::analysis::pattern::AccessPattern;
use crate::analysis::uniformity::Uniformity;

/// What a number counts as if it is known only at run time.
const LARGE: f64 = 1024.0;
/// How many loops are looked through for the bounds of a counter.
const MAX_GUESS_DEPTH: u32 = 4;

/// A line that is stored to has to be fetched, and also written back.
const STRAY_LOAD: u32 = 2;
const STRAY_STORE: u32 = 3;

/// Four chains of arithmetic keep a unit with a latency of four busy. More gain little, and take long to compile.
pub(crate) const MAX_JAM: u32 = 4;
/// A processor looks far enough ahead to overlap chains of this many steps by itself.
pub(crate) const SHORT_CHAIN: u64 = 8;
/// The most ops of a loop that is jammed.
pub(crate) const MAX_JAMMED_OPS: usize = 128;

/// How each load and store of an innermost loop moves along one of the loops around it.
pub(crate) struct Reuse(pub(crate) Vec<(Op, AccessPattern)>);

impl Reuse {
    pub(crate) fn along(module: &Module, looped: Counted, innermost: Counted) -> Self {
        let uniformity = Uniformity::new(module, looped);
        let accesses =
            module.walk(innermost.op()).filter(|&op| matches!(module.kind(op), memref::LOAD | memref::STORE));
        Self(accesses.map(|op| (op, AccessPattern::of(module, &uniformity, op))).collect())
    }

    /// The traffic with memory that an iteration causes beyond the least, if this loop is the innermost.
    pub(crate) fn misses(&self, module: &Module) -> u32 {
        let strays =
            self.0.iter().filter(|(_, pattern)| matches!(pattern, AccessPattern::Across | AccessPattern::Scattered));
        strays.map(|&(op, _)| if module.kind(op) == memref::STORE { STRAY_STORE } else { STRAY_LOAD }).sum()
    }

    /// Whether every iteration of this loop stores to the same elements, which jammed ones keep in registers.
    pub(crate) fn accumulates(&self, module: &Module) -> bool {
        self.0.iter().any(|&(op, pattern)| module.kind(op) == memref::STORE && pattern == AccessPattern::Fixed)
    }
}

/// How many rows `inner` reads from start to end in an iteration of `outer`, if those are too many and too
/// long for the near caches. It is 0 if `inner` also reads any other way, or has more to do than to wait for them.
pub(crate) fn streams(module: &Module, outer: Counted, inner: Counted, target: Target) -> u32 {
    const MAX_OPS: usize = 12;
    let (min_row, min_elements) = if target.is_miniature() { (8, 64) } else { (512, 1 << 19) };
    let [first, last] = guess(module, &outer.induction_var(module).into());
    let is_large = |row: u64| row >= min_row && row.saturating_mul((last - first + 1.0) as u64) >= min_elements;
    if !inner.trips(module).is_some_and(is_large) || !is_at_most(module, inner.op(), MAX_OPS) {
        return 0;
    }
    let (along, across) = (Reuse::along(module, inner, inner), Reuse::along(module, outer, inner));
    let is_forward =
        along.0.iter().all(|(_, pattern)| matches!(pattern, AccessPattern::Fixed | AccessPattern::Forward));
    across.0.iter().filter(|(_, pattern)| is_forward && *pattern == AccessPattern::Across).count() as u32
}

/// The rows of a tile that is read across its rows. Their lines stay in the first-level cache until each is used up.
pub(crate) fn tile_rows(target: Target) -> i64 {
    if target.is_miniature() { 8 } else { i64::from(target.first_cache_lines() / 2) }
}

/// The shape of a tile that is copied to make its rows contiguous. It takes whole lines from a transposed source, and a
/// few such tiles fit in the second-level cache.
pub(crate) fn copied_tile(target: Target, rank: usize) -> Vec<i64> {
    let last: &[i64] = match (target.is_miniature(), rank) {
        (true, 1) => &[8],
        (true, _) => &[3, 8],
        (false, 1) => &[2048],
        (false, _) => &[32, 1024],
    };
    [&vec![1; rank - last.len()], last].concat()
}

/// The longest row that spends more time starting and ending than in full vectors, and how many such rows are joined, so
/// that they fill whole vectors.
pub(crate) fn short_rows(target: Target) -> [i64; 2] {
    if target.is_miniature() { [4, 2] } else { [15, 64] }
}

/// How many copies of a loop that carries this many registers fit. The other half is left for what is loaded.
pub(crate) fn jam_factor(target: Target, registers: u32) -> i64 {
    1 << (target.vector_registers() / 2 / registers.max(1)).clamp(1, MAX_JAM).ilog2()
}

/// How many iterations of a triangular solve start their sums together: as many as fill four registers with sums of
/// this size. More would lengthen the part that stays serial.
pub(crate) fn solve_block(target: Target, sum_bits: u32) -> i64 {
    if target.is_miniature() { 4 } else { i64::from(4 * target.vector_bits() / sum_bits).min(32) }
}

/// About the least and the greatest that `form` will be.
pub(crate) fn guess(module: &Module, form: &AffineForm) -> [f64; 2] {
    guess_form(module, form, MAX_GUESS_DEPTH)
}

fn guess_form(module: &Module, form: &AffineForm, depth: u32) -> [f64; 2] {
    form.terms().iter().fold([form.constant() as f64; 2], |[least, greatest], (term, factor)| {
        let ends = match term {
            &Term::Value(value) => guess_value(module, value, depth),
            Term::Quotient(dividend, divisor) => guess_form(module, dividend, depth).map(|end| end / *divisor as f64),
            Term::Remainder(_, divisor) => [0.0, (divisor - 1) as f64],
        };
        let [a, b] = ends.map(|end| end * *factor as f64);
        [least + a.min(b), greatest + a.max(b)]
    })
}

fn guess_value(module: &Module, value: Value, depth: u32) -> [f64; 2] {
    if let Some(looped) = Counted::of_counter(module, value).filter(|_| depth > 0) {
        let [lower, upper] =
            [0, 1].map(|side| guess_form(module, &AffineForm::of(module, looped.bounds(module)[side]), depth - 1));
        return [lower[0], upper[1] - 1.0];
    }
    let Interval { min, max } = Interval::of(module, value);
    [LARGE.min(max as f64).max(min as f64); 2]
}
