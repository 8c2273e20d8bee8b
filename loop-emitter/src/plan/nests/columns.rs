//! Makes a reduction down the columns of a large matrix go through it by rows, with its running results in a row.
//!
//! ```text
//! for j {                          for a block of j {
//!   s = 0                            for j { sums[j] = 0 }
//!   for i { s += a[i, j] }    =>     for i { for j { sums[j] += a[i, j] } }
//!   y[j] = f(s)                      for j { y[j] = f(sums[j]) }
//! }                                }
//! ```
//!
//! Each column takes its terms in the same order, and the iterations of a nest that fills arrays are independent.

use hashbrown::HashSet;
use tightloop_interfaces::internal::attribute;
use tightloop_interfaces::is_speculatable;
use tightloop_ir::dialect::{arith, memref, scf};
use tightloop_ir::{Layout, Mapping, Module, NewOp, Op, Rewriter, Type, Value};

use super::reductions::{loads_in, only_reads};
use crate::plan::bounds::form;
use crate::plan::cost;
use crate::plan::indices::counters_in;
use crate::plan::loops::{Nests, cut_into_blocks, open_loop, unit_range};

/// A smaller matrix stays in the near caches, where results are best kept in registers.
const MIN_ELEMENTS: f64 = 65536.0;
const MIN_COLUMNS: i64 = 64;
const MIN_ROWS: f64 = 32.0;
/// The results of so many columns stay in the nearest cache, and their rows are long enough to be fetched ahead.
const MAX_BLOCK: i64 = 2048;
/// The block for an unknown number of columns, whose results fit on the stack however small the matrix turns out to be.
const UNKNOWN_BLOCK: i64 = 512;

pub(super) fn go_by_rows(rewriter: &mut Rewriter<'_>, nests: &Nests) {
    for &op in &nests.fills {
        let Some((columns, count)) = wide_loop(rewriter, op).filter(|_| !nests.by_rows.contains(&op)) else { continue };
        let is_large = |reduction: Op| rows(rewriter, reduction) * cost::trips(rewriter, op) >= MIN_ELEMENTS;
        if down_columns(rewriter, columns, nests).is_some_and(is_large) {
            let width = block_width(count);
            if count != Some(width) {
                cut_into_blocks(rewriter, op, &[columns], width);
            }
            distribute(rewriter, nests, columns, width);
        }
    }
}

/// `op` and its number of trips, unless that is known to fill few cache lines.
fn wide_loop(module: &Module, op: Op) -> Option<(scf::For, Option<i64>)> {
    let (_, [lower, upper]) = unit_range(module, Some(op).filter(|&op| !module.is_erased(op))?)?;
    let count = upper.as_constant();
    if count.is_some_and(|count| count < MIN_COLUMNS) || lower.as_constant() != Some(0) {
        return None;
    }
    let is_plain = |op| module.kind(op) == memref::STORE || only_reads(module, op);
    module.ops(module.body(op, 0)).all(is_plain).then_some((scf::For::new(module, op)?, count))
}

/// A guess at how many terms a reduction has.
fn rows(module: &Module, reduction: Op) -> f64 {
    let inner = module.ops(module.body(reduction, 0)).filter(|&op| module.kind(op) == scf::FOR);
    cost::trips(module, reduction) * inner.map(|inner| rows(module, inner)).fold(1.0, f64::max)
}

/// The first loop in `columns` that goes down a column of a matrix, if no other iteration of the nest reads that again.
fn down_columns(module: &Module, columns: scf::For, nests: &Nests) -> Option<Op> {
    let column = columns.induction_var(module);
    let around = module.ancestors(columns.op()).skip(1).filter(|op| nests.contracting.contains(op));
    let around = Vec::from_iter(around.filter_map(|op| scf::For::new(module, op)).map(|it| it.induction_var(module)));
    let is_down = |reduction: Op, load: Op| {
        let (last, others) = module.operands(load)[1..].split_last()?;
        let counters =
            others.iter().map(|&at| counters_in(module, &form(module, at))).collect::<Option<Vec<_>>>()?.concat();
        let is_dense = module.as_memref(module.ty(module.operand(load, 0)))?.layout == Layout::Identity;
        let goes_down =
            counters.iter().any(|&it| module.is_defined_inside(reduction, it)) && !counters.contains(&column);
        let is_reused = !around.iter().all(|it| counters.contains(it));
        Some(is_dense && goes_down && !is_reused && form(module, *last).stride(column) == Some(1))
    };
    module.ops(columns.body(module)).find(|&op| {
        scf::For::new(module, op)
            .is_some_and(|it| it.bounds(module).iter().all(|&it| !module.is_defined_inside(columns.op(), it)))
            && rows(module, op) >= MIN_ROWS
            && loads_in(module, op).any(|load| is_down(op, load) == Some(true))
    })
}

/// The most columns in a block, if there are `count` in all.
fn block_width(count: Option<i64>) -> i64 {
    match count {
        None => UNKNOWN_BLOCK,
        Some(count @ ..=MAX_BLOCK) => count,
        Some(count) => {
            // An even number of equal blocks, so that threads can share them.
            let blocks = count.unsigned_abs().div_ceil(MAX_BLOCK as u64).next_multiple_of(2);
            count.unsigned_abs().div_ceil(blocks).next_multiple_of(MIN_COLUMNS as u64) as i64
        }
    }
}

/// Splits `columns`, of at most `width` trips, around each reduction that goes down columns, and turns those inside out.
fn distribute(rewriter: &mut Rewriter<'_>, nests: &Nests, columns: scf::For, width: i64) {
    let Some(reduction) = down_columns(rewriter, columns, nests).and_then(|op| scf::For::new(rewriter, op)) else {
        return;
    };
    let mut before = Vec::from_iter(rewriter.ops(columns.body(rewriter)));
    before.pop();
    let position = before.iter().position(|&op| op == reduction.op()).expect("it is in the body");
    let after = before.split_off(position).split_off(1);
    let (repeated, kept) = live_across(rewriter, columns, &before, &[&[reduction.op()], &after[..]].concat());
    let inits = reduction.inits(rewriter).to_vec();

    rewriter.before(columns.op());
    let kept = Vec::from_iter(kept.into_iter().map(|value| (value, row_for(rewriter, value, width))));
    let results = Vec::from_iter(inits.iter().map(|&init| row_for(rewriter, init, width)));
    let parts = Parts { columns, repeated, kept, results };
    rewriter.before(reduction.op());
    let place = parts.place(rewriter, columns.induction_var(rewriter));
    for (value, row) in parts.kept.iter().copied().chain(inits.into_iter().zip(parts.results.iter().copied())) {
        memref::store(rewriter, value, row, &[place]);
    }

    rewriter.after(columns.op());
    let (body, mut mapping) = (reduction.body(rewriter), Mapping::new());
    let down = open_loop(rewriter, reduction.bounds(rewriter));
    let remark = rewriter.string_attr("a reduction down columns goes by rows, since its matrix does not stay in cache");
    rewriter.set_attribute(down.op(), attribute::PLAN, remark);
    mapping.insert(reduction.induction_var(rewriter), down.induction_var(rewriter));
    let (of_row, of_element) = by_variance(rewriter, columns, reduction);
    of_row.into_iter().for_each(|op| _ = rewriter.clone_op(op, &mut mapping));
    let running = rewriter.arguments(body)[1..].to_vec();
    let (along, place) = parts.reopen(rewriter, &mut mapping, &running);
    of_element.into_iter().for_each(|op| _ = rewriter.clone_op(op, &mut mapping));
    for (next, &row) in mapping.get_all(reduction.yielded(rewriter)).into_iter().zip(&parts.results) {
        memref::store(rewriter, next, row, &[place]);
    }

    rewriter.after(down.op());
    let mut mapping = Mapping::new();
    let results = rewriter.results(reduction.op()).to_vec();
    let (rest, _) = parts.reopen(rewriter, &mut mapping, &results);
    after.iter().for_each(|&op| _ = rewriter.clone_op(op, &mut mapping));
    after.iter().rev().for_each(|&op| rewriter.erase(op));
    rewriter.erase(reduction.op());
    [along, rest].into_iter().for_each(|columns| distribute(rewriter, nests, columns, width));
}

/// How the later parts of a loop over columns get at what the first has computed.
struct Parts {
    columns: scf::For,
    repeated: Vec<Op>,
    /// Values, and the row that holds each.
    kept: Vec<(Value, Value)>,
    /// The rows that hold the running results.
    results: Vec<Value>,
}

impl Parts {
    fn place(&self, rewriter: &mut Rewriter<'_>, column: Value) -> Value {
        arith::apply(rewriter, arith::SUBI, &[column, self.columns.bounds(rewriter)[0]])
    }

    /// Opens another loop over the columns, in which `running` stand for the results so far. Gives it and its place.
    fn reopen(&self, rewriter: &mut Rewriter<'_>, mapping: &mut Mapping, running: &[Value]) -> (scf::For, Value) {
        let looped = open_loop(rewriter, self.columns.bounds(rewriter));
        let column = looped.induction_var(rewriter);
        mapping.insert(self.columns.induction_var(rewriter), column);
        self.repeated.iter().for_each(|&op| _ = rewriter.clone_op(op, mapping));
        let place = self.place(rewriter, column);
        for (value, row) in self.kept.iter().copied().chain(running.iter().copied().zip(self.results.iter().copied())) {
            mapping.insert(value, memref::load(rewriter, row, &[place]));
        }
        (looped, place)
    }
}

fn is_arithmetic(module: &Module, op: Op) -> bool {
    module.regions(op).is_empty()
        && module.results(op).len() == 1
        && module.kind(op) != memref::LOAD
        && is_speculatable(module, op)
}

/// Of the ops `before`: the constants and the index arithmetic, and the results of the others that `later` ops need.
fn live_across(module: &Module, columns: scf::For, before: &[Op], later: &[Op]) -> (Vec<Op>, Vec<Value>) {
    let needs = later.iter().flat_map(|&op| module.walk(op)).flat_map(|op| module.operands(op));
    let (needs, mut known) =
        (HashSet::<Value>::from_iter(needs.copied()), HashSet::<Value>::from_iter([columns.induction_var(module)]));
    let (mut repeated, mut kept) = (Vec::new(), Vec::new());
    for &op in before {
        let is_known = |value: &Value| known.contains(value) || !module.is_defined_inside(columns.op(), *value);
        let is_cheap = is_arithmetic(module, op)
            && (module.kind(op) == arith::CONSTANT || module.ty(module.result(op)) == Type::INDEX);
        if is_cheap && module.operands(op).iter().all(is_known) {
            known.insert(module.result(op));
            repeated.push(op);
        } else {
            kept.extend(module.results(op).iter().filter(|&result| needs.contains(result)));
        }
    }
    (repeated, kept)
}

/// The ops of `reduction` that are the same for every column, and the others.
fn by_variance(module: &Module, columns: scf::For, reduction: scf::For) -> (Vec<Op>, Vec<Op>) {
    let (body, mut known) = (reduction.body(module), HashSet::<Value>::from_iter([reduction.induction_var(module)]));
    module.ops(body).filter(|&op| op != module.terminator(body)).partition(|&op| {
        let is_known = |value: &Value| known.contains(value) || !module.is_defined_inside(columns.op(), *value);
        is_arithmetic(module, op) && module.operands(op).iter().all(is_known) && known.insert(module.result(op))
    })
}

/// Room on the stack for `width` values like `value`.
fn row_for(rewriter: &mut Rewriter<'_>, value: Value, width: i64) -> Value {
    let (element, unit) = (rewriter.ty(value), rewriter.unit_attr());
    let ty = rewriter.memref_type(&[width], element, Layout::Identity);
    let alloca = rewriter.create(NewOp::new(memref::ALLOCA).segment(&[]).segment(&[]).results(&[ty]));
    rewriter.set_attribute(alloca, attribute::SCRATCH, unit);
    rewriter.result(alloca)
}
