//! Writes the tiled loops in place of a contraction: here those over its batches and its blocks.

mod operands;
mod sums;
mod tiles;

use tightloop_interfaces::Loop;
use tightloop_ir::dialect::Mixed;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::{Mapping, Op, Rewriter, Type, Value};

use super::plan::Contraction;
use super::sizes::{Extent, Tests};
use crate::analysis::counted::{Counted, is_loop, loops_in};
use crate::analysis::layout::Assumption;
use crate::analysis::slice::Slice;
use crate::rewrite::compute::{self, for_each};
use crate::rewrite::extract::{copy_nest, copy_ops};
use crate::rewrite::hoist::hoist_speculatable;
use crate::rewrite::scratch::scratch;
use crate::rewrite::split::mark_as_remainder;
use crate::rewrite::versions::Versions;

/// Where a nest stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Setting {
    Alone,
    /// It runs over a block of another contraction, which is known to be large enough.
    InBlock,
}

/// Returns the new nests that hold what stood beside the contraction. `constants` are its panels, if those are packed
/// already.
pub(super) fn rewrite(
    rewriter: &mut Rewriter<'_>,
    plan: &Contraction,
    constants: Option<Vec<Value>>,
    setting: Setting,
) -> Vec<(Op, Setting)> {
    let (root, mut tests) = (plan.band.root().op(), Tests::default());
    rewriter.before(root);
    let sizes = Sizes::new(rewriter, plan, setting, &mut tests);
    let mut versions = Versions::around(rewriter, root);
    versions.assume(rewriter, &Vec::from_iter(tests.0.into_iter().map(Assumption::Holds)));
    versions.assume(rewriter, &plan.assumptions);
    let has_own_sizes = sizes.depths.iter().any(|&depth| arith::constant_integer(rewriter, depth).is_none());
    if let Some(fallback) = versions.fallback(rewriter).filter(|_| setting == Setting::InBlock && !has_own_sizes) {
        rewriter.first_op(fallback).into_iter().for_each(|nest| mark_as_remainder(rewriter, nest));
    }

    rewriter.before(root);
    let distribute = |rewriter: &mut Rewriter<'_>, (slice, depth): &(Slice, usize)| {
        (*depth > 0).then(|| copy_nest(rewriter, &plan.band.loops[..*depth], slice, &mut Mapping::new()))
    };
    let before = distribute(rewriter, &plan.parts.before);
    let mut tiler = Tiler { plan, sizes, constants, batch: Mapping::new(), element_nests: Vec::new() };
    let tiled = tiler.batches(rewriter, &plan.roles.batch);
    let after = distribute(rewriter, &plan.parts.after);
    rewriter.erase(root);
    for op in loops_in(rewriter, tiled).into_iter().rev() {
        Loop::new(rewriter, op).map(|looped| hoist_speculatable(rewriter, looped));
    }
    versions.finish(rewriter);
    let beside = before.into_iter().chain(after).map(|nest| (nest, Setting::Alone));
    tiler.element_nests.into_iter().map(|nest| (nest, Setting::InBlock)).chain(beside).collect()
}

/// What is worked out once, before the nest.
struct Sizes {
    /// The trips of each row loop, and of all together.
    row_trips: Vec<Value>,
    rows: Value,
    /// The row that has all columns, and their bounds.
    widest_row: Value,
    columns: [Value; 2],
    /// The most trips of each reduction loop.
    depths: Vec<Value>,
}

impl Sizes {
    fn new(rewriter: &mut Rewriter<'_>, plan: &Contraction, setting: Setting, tests: &mut Tests) -> Self {
        let roles = &plan.roles;
        let row_trips: Vec<Value> =
            roles.rows.iter().map(|&looped| Extent::Fixed(looped).trips(rewriter, tests)).collect();
        let depths: Vec<Value> = roles.reduction.iter().map(|(_, extent)| extent.trips(rewriter, tests)).collect();
        let [first, end, _] = roles.rows[0].bounds(rewriter);
        let widens = roles.columns.triangle.is_some_and(|triangle| triangle.widens);
        let widest_row = if widens { compute::add_constant(rewriter, end, -1) } else { first };
        let columns = roles.columns.in_row(rewriter, widest_row);
        let [rows, depth, inner_depth] =
            [&row_trips[..], &depths, &depths[1..]].map(|it| compute::product(rewriter, it));
        let width = tests.length(rewriter, columns);
        tests.has_room(rewriter, inner_depth);
        if setting == Setting::Alone {
            tests.pays(rewriter, [rows, width, depth], &plan.scale);
        }
        Self { row_trips, rows, widest_row, columns, depths }
    }
}

struct Tiler<'p> {
    plan: &'p Contraction,
    sizes: Sizes,
    constants: Option<Vec<Value>>,
    /// The counters of the batch loops.
    batch: Mapping,
    /// The nests that start and finish elements.
    element_nests: Vec<Op>,
}

/// A block of columns, and its scratch memory.
struct ColumnBlock {
    first: Value,
    width: Value,
    /// For each packed value: by panel, by the trip of each reduction loop, and by the column within the panel.
    panels: Vec<Value>,
    /// For each staged value: by the row of a tile and by the trip of each reduction loop, or by those trips and by the
    /// row of a group.
    strips: Vec<Value>,
    /// The sums of one block of rows.
    sums: Value,
    /// What all sums start from, if tiles need not load them.
    start: Option<Value>,
}

/// A block of rows, which are numbered from 0 through all row loops.
#[derive(Clone, Copy)]
struct RowBlock {
    first: Value,
    height: Value,
}

impl Tiler<'_> {
    fn batches(&mut self, rewriter: &mut Rewriter<'_>, loops: &[Counted]) -> Op {
        let Some((looped, inner)) = loops.split_first() else {
            let ([first, end], length) = (self.sizes.columns, self.plan.tiles.block_columns);
            return for_each(rewriter, [first, end], length, |rewriter, first| {
                let width = compute::block_length(rewriter, [first, end], length);
                self.column_block(rewriter, first, width);
            });
        };
        let [lower, upper, _] = looped.bounds(rewriter);
        for_each(rewriter, [lower, upper], 1, |rewriter, counter| {
            self.batch.insert(looped.induction_var(rewriter), counter);
            self.batches(rewriter, inner);
        })
    }

    fn column_block(&mut self, rewriter: &mut Rewriter<'_>, first: Value, width: Value) {
        let (plan, tiles, outermost) = (self.plan, self.plan.tiles, self.plan.roles.reduction[0].0);
        let [zero, one, depth, few, many] =
            [0, 1, tiles.depth, tiles.few_rows, tiles.many_rows].map(|it| arith::index(rewriter, it));
        let inner_depth = compute::product(rewriter, &self.sizes.depths[1..]);
        let fitting = compute::div(rewriter, depth, inner_depth);
        let fitting = compute::max(rewriter, fitting, one);
        let packs_once = compute::compare(rewriter, IntPredicate::Sle, self.sizes.depths[0], fitting);
        let chunk = compute::min(rewriter, self.sizes.depths[0], fitting);
        // Another contraction among the statements for each element packs anew for each block of rows.
        let has_loops = plan.parts.start.ops().chain(plan.parts.finish.ops()).any(|op| is_loop(rewriter, op));
        let height = if has_loops { many } else { compute::select(rewriter, packs_once, few, many) };

        let panel_count = arith::index(rewriter, tiles.block_columns / tiles.columns);
        let shape = [&[panel_count, chunk], &self.sizes.depths[1..]].concat();
        let shape: Vec<Mixed> = shape.into_iter().map(Mixed::from).chain([tiles.columns.into()]).collect();
        let room = |&value: &Value| scratch(rewriter, rewriter.ty(value), &shape);
        let panels = self.constants.clone().unwrap_or_else(|| plan.term.packed.iter().map(room).collect());
        let sums = scratch(rewriter, rewriter.ty(plan.band.old), &[height.into(), tiles.block_columns.into()]);
        let mut shape = Vec::from_iter([chunk].iter().chain(&self.sizes.depths[1..]).map(|&it| Mixed::from(it)));
        if plan.stages_groups() {
            shape.push(tiles.few_rows.into())
        } else {
            shape.insert(0, tiles.rows.into())
        }
        let strips = plan.term.staged.iter().map(|&value| scratch(rewriter, rewriter.ty(value), &shape)).collect();
        let always_packs_once = arith::constant_bits(rewriter, packs_once) == Some(1);
        let start = plan.common_start(rewriter).filter(|_| always_packs_once);
        let block = ColumnBlock { first, width, panels, strips, sums, start };

        let ([lower, upper, _], rows) = (outermost.bounds(rewriter), self.sizes.rows);
        if always_packs_once {
            self.pack(rewriter, &block, [lower, upper]);
        }
        for_each(rewriter, [zero, rows], height, |rewriter, first| {
            let rows = RowBlock { first, height: compute::block_length(rewriter, [first, rows], height) };
            if block.start.is_none() {
                self.start_sums(rewriter, &block, rows);
            }
            if always_packs_once {
                self.tiles(rewriter, &block, rows, [lower, upper]);
            } else {
                let length = compute::mul_constant(rewriter, chunk, outermost.step);
                for_each(rewriter, [lower, upper], length, |rewriter, start| {
                    let length = compute::block_length(rewriter, [start, upper], length);
                    let terms = [start, compute::add(rewriter, start, length)];
                    let (is_first, always) = (
                        compute::compare(rewriter, IntPredicate::Eq, first, zero),
                        arith::integer(rewriter, Type::I1, 1),
                    );
                    let must_pack = compute::select(rewriter, packs_once, is_first, always);
                    compute::when(rewriter, must_pack, |rewriter| self.pack(rewriter, &block, terms));
                    self.tiles(rewriter, &block, rows, terms);
                });
            }
            self.finish_sums(rewriter, &block, rows);
        });
    }

    /// The counters of the row with this number, and of the batch.
    fn row(&self, rewriter: &mut Rewriter<'_>, mut number: Value) -> Mapping {
        let mut mapping = self.batch.clone();
        for (position, (looped, &trips)) in self.plan.roles.rows.iter().zip(&self.sizes.row_trips).enumerate().rev() {
            let mut own = number;
            if position > 0 {
                [own, number] = [arith::REMUI, arith::DIVUI].map(|kind| arith::apply(rewriter, kind, &[number, trips]));
            }
            mapping.insert(looped.induction_var(rewriter), compute::add(rewriter, looped.bounds(rewriter)[0], own));
        }
        mapping
    }

    /// The columns that a row has in `block`, counted from the block's first.
    fn columns_of(&self, rewriter: &mut Rewriter<'_>, block: &ColumnBlock, row: &Mapping) -> [Value; 2] {
        let (columns, zero) = (&self.plan.roles.columns, arith::index(rewriter, 0));
        let Some(triangle) = columns.triangle else { return [zero, block.width] };
        let end = compute::add(rewriter, block.first, block.width);
        columns.in_row(rewriter, row.get(triangle.rows.induction_var(rewriter))).map(|bound| {
            let bound = compute::max(rewriter, bound, block.first);
            let bound = compute::min(rewriter, bound, end);
            compute::sub(rewriter, bound, block.first)
        })
    }

    fn copy(&self, rewriter: &mut Rewriter<'_>, loops: &[Counted], slice: &Slice, mapping: &mut Mapping) {
        loops.iter().for_each(|looped| copy_ops(rewriter, looped.body(rewriter), slice, mapping));
    }

    /// The bounds of the reduction loop at `position`, given the counters of those around it.
    fn range(
        &self,
        rewriter: &mut Rewriter<'_>,
        position: usize,
        terms: [Value; 2],
        mapping: &mut Mapping,
    ) -> [Value; 2] {
        let (looped, extent) = self.plan.roles.reduction[position];
        if let Extent::Block { .. } = extent {
            let around = self.plan.band.loops.iter().take_while(|&&outer| outer != looped).count();
            self.copy(rewriter, &self.plan.band.loops[..around], &self.plan.parts.bounds, mapping);
        }
        if position == 0 { terms } else { [0, 1].map(|side| mapping.get(looped.bounds(rewriter)[side])) }
    }

    /// Past the last row a tile works on that one again, and nobody looks at those sums.
    fn row_or_last(&self, rewriter: &mut Rewriter<'_>, number: Value) -> Mapping {
        if arith::constant_integer(rewriter, self.sizes.rows).is_some_and(|rows| rows % self.plan.tiles.rows == 0) {
            return self.row(rewriter, number);
        }
        let last = compute::add_constant(rewriter, self.sizes.rows, -1);
        let number = compute::min(rewriter, number, last);
        self.row(rewriter, number)
    }

    /// [`Self::row_or_last`], unless that has no columns. It would read nothing then, so its operand may be out of range.
    fn readable_row(&self, rewriter: &mut Rewriter<'_>, number: Value) -> Mapping {
        let (mut mapping, columns) = (self.row_or_last(rewriter, number), &self.plan.roles.columns);
        if let Some(triangle) = columns.triangle {
            let counter = triangle.rows.induction_var(rewriter);
            let [lower, upper] = columns.in_row(rewriter, mapping.get(counter));
            let has_columns = compute::compare(rewriter, IntPredicate::Slt, lower, upper);
            mapping
                .insert(counter, compute::select(rewriter, has_columns, mapping.get(counter), self.sizes.widest_row));
        }
        mapping
    }
}

fn trip_number(rewriter: &mut Rewriter<'_>, counter: Value, lower: Value, step: i64) -> Value {
    let (gone, step) = (compute::sub(rewriter, counter, lower), arith::index(rewriter, step));
    compute::div(rewriter, gone, step)
}
