//! Writes the tiled loops in place of a contraction.

use tightloop_interfaces::Loop;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{LoopHints, Mixed, memref, scf, vector};
use tightloop_ir::{Mapping, Op, Rewriter, Type, Value};

use super::band::Sum;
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

/// Returns the new nests that hold what stood beside the contraction.
pub(super) fn rewrite(rewriter: &mut Rewriter<'_>, plan: &Contraction, setting: Setting) -> Vec<(Op, Setting)> {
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
    let mut tiler = Tiler { plan, sizes, batch: Mapping::new(), element_nests: Vec::new() };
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
    /// For each staged value: by the row of a tile, and by the trip of each reduction loop.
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

/// The sums that are in registers.
struct Tile {
    /// Its first row within the block, and its panel.
    row: Value,
    panel: Value,
    /// The range of the outermost reduction loop.
    terms: [Value; 2],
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
        let panels = plan.term.packed.iter().map(|&value| scratch(rewriter, rewriter.ty(value), &shape)).collect();
        let sums = scratch(rewriter, rewriter.ty(plan.band.old), &[height.into(), tiles.block_columns.into()]);
        let shape: Vec<Mixed> = [tiles.rows.into(), chunk.into()]
            .into_iter()
            .chain(self.sizes.depths[1..].iter().map(|&it| it.into()))
            .collect();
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

    /// Makes a nest over the elements of a block. `body` gets their counters, and their place among the sums.
    fn for_each_element(
        &self,
        rewriter: &mut Rewriter<'_>,
        (block, rows): (&ColumnBlock, RowBlock),
        body: impl FnOnce(&mut Rewriter<'_>, &mut Mapping, [Value; 2]),
    ) -> Op {
        let zero = arith::index(rewriter, 0);
        for_each(rewriter, [zero, rows.height], 1, |rewriter, row| {
            let number = compute::add(rewriter, rows.first, row);
            let mut mapping = self.row(rewriter, number);
            let columns = self.columns_of(rewriter, block, &mapping);
            for_each(rewriter, columns, 1, |rewriter, column| {
                mapping.insert(
                    self.plan.roles.column.induction_var(rewriter),
                    compute::add(rewriter, block.first, column),
                );
                body(rewriter, &mut mapping, [row, column]);
            });
        })
    }

    fn start_sums(&mut self, rewriter: &mut Rewriter<'_>, block: &ColumnBlock, rows: RowBlock) {
        let band = &self.plan.band;
        let start = match band.sum {
            Sum::Carried { first, .. } => band.loops[first].inits(rewriter)[0],
            Sum::Stored { .. } => band.old,
        };
        let nest = self.for_each_element(rewriter, (block, rows), |rewriter, mapping, place| {
            self.copy(rewriter, &band.loops, &self.plan.parts.start, mapping);
            memref::store(rewriter, mapping.get(start), block.sums, &place);
        });
        self.element_nests.push(nest);
    }

    fn finish_sums(&mut self, rewriter: &mut Rewriter<'_>, block: &ColumnBlock, rows: RowBlock) {
        let band = &self.plan.band;
        let total = match band.sum {
            Sum::Carried { first, .. } => rewriter.result(band.loops[first].op()),
            Sum::Stored { .. } => band.new,
        };
        let nest = self.for_each_element(rewriter, (block, rows), |rewriter, mapping, place| {
            mapping.insert(total, memref::load(rewriter, block.sums, &place));
            self.copy(rewriter, &band.loops, &self.plan.parts.finish, mapping);
        });
        self.element_nests.push(nest);
    }

    /// Fills the panels: those that are whole, whose loops have constant trips, and then the one that is not.
    fn pack(&self, rewriter: &mut Rewriter<'_>, block: &ColumnBlock, terms: [Value; 2]) {
        let [zero, lanes] = [0, self.plan.tiles.columns].map(|it| arith::index(rewriter, it));
        let whole = compute::div(rewriter, block.width, lanes);
        let width = compute::sub(rewriter, self.sizes.columns[1], self.sizes.columns[0]);
        let known_width = arith::constant_integer(rewriter, width);
        let panel =
            |rewriter: &mut Rewriter<'_>, mapping: &mut Mapping, trips: &[Value], panel: Value, columns: Value| {
                let offset = compute::mul(rewriter, panel, lanes);
                let first = compute::add(rewriter, block.first, offset);
                for_each(rewriter, [zero, columns], 1, |rewriter, column| {
                    mapping
                        .insert(self.plan.roles.column.induction_var(rewriter), compute::add(rewriter, first, column));
                    self.copy(rewriter, &self.plan.band.loops, &self.plan.parts.packed, mapping);
                    for (&value, &buffer) in self.plan.term.packed.iter().zip(&block.panels) {
                        memref::store(rewriter, mapping.get(value), buffer, &[&[panel], trips, &[column]].concat());
                    }
                });
            };
        if known_width.is_some_and(|width| width < self.plan.tiles.columns) {
            // There is no whole panel.
        } else if self.plan.term.reads_along_columns {
            self.for_each_term(rewriter, terms, &mut self.batch.clone(), &[], &|rewriter, mapping, trips| {
                for_each(rewriter, [zero, whole], 1, |rewriter, at| panel(rewriter, mapping, trips, at, lanes));
            });
        } else {
            for_each(rewriter, [zero, whole], 1, |rewriter, at| {
                self.for_each_term(rewriter, terms, &mut self.batch.clone(), &[], &|rewriter, mapping, trips| {
                    panel(rewriter, mapping, trips, at, lanes)
                });
            });
        }
        if known_width.is_none_or(|width| width % self.plan.tiles.columns != 0) {
            let rest = arith::apply(rewriter, arith::REMUI, &[block.width, lanes]);
            let has_rest = compute::compare(rewriter, IntPredicate::Ne, rest, zero);
            let rest = known_width.map_or(rest, |width| arith::index(rewriter, width % self.plan.tiles.columns));
            compute::when(rewriter, has_rest, |rewriter| {
                self.for_each_term(rewriter, terms, &mut self.batch.clone(), &[], &|rewriter, mapping, trips| {
                    panel(rewriter, mapping, trips, whole, rest)
                });
            });
        }
    }

    /// Makes the reduction loops that follow those whose `trips` are given. `body` gets the trip of each.
    fn for_each_term(
        &self,
        rewriter: &mut Rewriter<'_>,
        terms: [Value; 2],
        mapping: &mut Mapping,
        trips: &[Value],
        body: &dyn Fn(&mut Rewriter<'_>, &mut Mapping, &[Value]),
    ) -> Option<Op> {
        let Some(&(looped, _)) = self.plan.roles.reduction.get(trips.len()) else {
            body(rewriter, mapping, trips);
            return None;
        };
        let range = self.range(rewriter, trips.len(), terms, mapping);
        Some(for_each(rewriter, range, looped.step, |rewriter, counter| {
            mapping.insert(looped.induction_var(rewriter), counter);
            let trip = trip_number(rewriter, counter, range[0], looped.step);
            self.for_each_term(rewriter, terms, mapping, &[trips, &[trip]].concat(), body);
        }))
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

    /// Adds `terms` to all sums of a block.
    fn tiles(&self, rewriter: &mut Rewriter<'_>, block: &ColumnBlock, rows: RowBlock, terms: [Value; 2]) {
        let (plan, tiles) = (self.plan, self.plan.tiles);
        let [zero, lanes] = [0, tiles.columns].map(|it| arith::index(rewriter, it));
        let by_rows = for_each(rewriter, [zero, rows.height], tiles.rows, |rewriter, row| {
            let first = compute::add(rewriter, rows.first, row);
            let widens = plan.roles.columns.triangle.is_some_and(|triangle| triangle.widens);
            let widest = compute::add_constant(rewriter, first, if widens { tiles.rows - 1 } else { 0 });
            let widest = self.row_or_last(rewriter, widest);
            let [from, to] = self.columns_of(rewriter, block, &widest);
            let panels = [compute::div(rewriter, from, lanes), compute::ceil_div(rewriter, to, tiles.columns)];
            let mapping = |offset| {
                let number = compute::add_constant(rewriter, first, offset);
                self.readable_row(rewriter, number)
            };
            let mut mappings: Vec<Mapping> = (0..tiles.rows).map(mapping).collect();
            if !block.strips.is_empty() {
                self.stage(rewriter, block, (first, &mappings), terms);
            }
            let by_panels = for_each(rewriter, panels, 1, |rewriter, panel| {
                self.micro_kernel(rewriter, block, &Tile { row, panel, terms }, &mut mappings);
            });
            mark_as_remainder(rewriter, by_panels);
        });
        LoopHints::default().as_remainder().set(rewriter, by_rows);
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

    /// Fills the strips for the tile whose rows start at `first`.
    fn stage(
        &self,
        rewriter: &mut Rewriter<'_>,
        block: &ColumnBlock,
        (first, rows): (Value, &[Mapping]),
        terms: [Value; 2],
    ) {
        let stage_one = |rewriter: &mut Rewriter<'_>, mapping: &mut Mapping, row: Value, trips: &[Value]| {
            self.copy(rewriter, &self.plan.band.loops, &self.plan.parts.staged, mapping);
            for (&value, &strip) in self.plan.term.staged.iter().zip(&block.strips) {
                memref::store(rewriter, mapping.get(value), strip, &[&[row], trips].concat());
            }
        };
        if self.plan.term.reads_along_rows {
            // All rows take their element from a cache line while it is there.
            let nest = self.for_each_term(rewriter, terms, &mut self.batch.clone(), &[], &|rewriter, shared, trips| {
                for (mapping, row) in rows.iter().zip(0..) {
                    let (mut mapping, row) = (mapping.clone(), arith::index(rewriter, row));
                    for (looped, _) in &self.plan.roles.reduction {
                        mapping.insert(looped.induction_var(rewriter), shared.get(looped.induction_var(rewriter)));
                    }
                    stage_one(rewriter, &mut mapping, row, trips);
                }
            });
            return nest.into_iter().for_each(|nest| mark_as_remainder(rewriter, nest));
        }
        let range = [0, self.plan.tiles.rows].map(|it| arith::index(rewriter, it));
        for_each(rewriter, range, 1, |rewriter, row| {
            let number = compute::add(rewriter, first, row);
            let mut mapping = self.readable_row(rewriter, number);
            self.for_each_term(rewriter, terms, &mut mapping, &[], &|rewriter, mapping, trips| {
                stage_one(rewriter, mapping, row, trips)
            });
        });
    }

    fn micro_kernel(&self, rewriter: &mut Rewriter<'_>, block: &ColumnBlock, tile: &Tile, rows: &mut [Mapping]) {
        let (band, lanes) = (&self.plan.band, self.plan.tiles.columns);
        let column = compute::mul_constant(rewriter, tile.panel, lanes);
        let places: Vec<[Value; 2]> =
            (0..rows.len() as i64).map(|row| [compute::add_constant(rewriter, tile.row, row), column]).collect();
        let load = |rewriter: &mut Rewriter<'_>, row: usize| load_lanes(rewriter, block.sums, &places[row], lanes);
        let store = |rewriter: &mut Rewriter<'_>, row: usize, sums: Value| {
            let store = vector::store(rewriter, sums, block.sums, &places[row], None);
            vector::set_in_row(rewriter, store);
        };
        let mut kernel = MicroKernel { tiler: self, block, tile, trips: Vec::new() };
        match band.sum {
            Sum::Carried { first, subtotal: Some(subtotal) } => {
                // The totals stay in memory, since the subtotals take all registers.
                let start = band.loops[subtotal.first].inits(rewriter)[0];
                let total = band.loops[subtotal.first - 1].iter_args(rewriter)[0];
                kernel.loops(rewriter, subtotal.first - first, rows, &[], &|kernel, rewriter, rows, _| {
                    let starts = vec![vector::broadcast(rewriter, start, &[lanes]); rows.len()];
                    for (row, part) in kernel.remaining_loops(rewriter, rows, &starts).into_iter().enumerate() {
                        let old = load(rewriter, row);
                        let operands =
                            [0, 1].map(|at| if rewriter.operand(subtotal.combine, at) == total { old } else { part });
                        let new = widen(rewriter, subtotal.combine, &operands, lanes);
                        store(rewriter, row, new);
                    }
                    Vec::new()
                });
            }
            _ => {
                let starts: Vec<Value> = match block.start {
                    Some(start) => vec![vector::broadcast(rewriter, start, &[lanes]); rows.len()],
                    None => (0..rows.len()).map(|row| load(rewriter, row)).collect(),
                };
                let sums = kernel.remaining_loops(rewriter, rows, &starts);
                sums.into_iter().enumerate().for_each(|(row, sums)| store(rewriter, row, sums));
            }
        }
    }
}

/// The reduction loops of one tile, which carry a vector of sums for each row.
struct MicroKernel<'a> {
    tiler: &'a Tiler<'a>,
    block: &'a ColumnBlock,
    tile: &'a Tile,
    /// The trip of each loop that is open.
    trips: Vec<Value>,
}

type Body<'b, 'a> = &'b dyn Fn(&mut MicroKernel<'a>, &mut Rewriter<'_>, &mut [Mapping], &[Value]) -> Vec<Value>;

impl<'a> MicroKernel<'a> {
    fn remaining_loops(&mut self, rewriter: &mut Rewriter<'_>, rows: &mut [Mapping], sums: &[Value]) -> Vec<Value> {
        self.loops(rewriter, self.tiler.plan.roles.reduction.len(), rows, sums, &Self::term)
    }

    /// Opens loops until `depth` are open, and puts `body` in them.
    fn loops(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        depth: usize,
        rows: &mut [Mapping],
        sums: &[Value],
        body: Body<'_, 'a>,
    ) -> Vec<Value> {
        let position = self.trips.len();
        if position == depth {
            return body(self, rewriter, rows, sums);
        }
        let looped = self.tiler.plan.roles.reduction[position].0;
        let [lower, upper] = self.tiler.range(rewriter, position, self.tile.terms, &mut rows[0]);
        let step = arith::index(rewriter, looped.step);
        let made = scf::For::build(rewriter, [lower, upper, step], sums, |rewriter, counter, sums| {
            rows.iter_mut().for_each(|row| row.insert(looped.induction_var(rewriter), counter));
            self.trips.push(trip_number(rewriter, counter, lower, looped.step));
            self.loops(rewriter, depth, rows, sums, body)
        });
        rewriter.results(made.op()).to_vec()
    }

    fn term(&mut self, rewriter: &mut Rewriter<'_>, rows: &mut [Mapping], sums: &[Value]) -> Vec<Value> {
        let (plan, lanes, mut vectors) = (self.tiler.plan, self.tiler.plan.tiles.columns, Mapping::new());
        let place = [&[self.tile.panel], &self.trips[..], &[arith::index(rewriter, 0)]].concat();
        for (&value, &panels) in plan.term.packed.iter().zip(&self.block.panels) {
            vectors.insert(value, load_lanes(rewriter, panels, &place, lanes));
        }
        let next = |((row, &sum), number): ((&mut Mapping, &Value), i64)| {
            for (&value, &strip) in plan.term.staged.iter().zip(&self.block.strips) {
                let place = [&[arith::index(rewriter, number)], &self.trips[..]].concat();
                row.insert(value, memref::load(rewriter, strip, &place));
            }
            self.tiler.copy(rewriter, &plan.band.loops, &plan.parts.broadcast, row);
            vectors.insert(plan.band.old, sum);
            for &value in &plan.term.broadcast {
                vectors.insert(value, vector::broadcast(rewriter, row.get(value), &[lanes]));
            }
            for &op in &plan.term.ops {
                let operands = vectors.get_all(rewriter.operands(op));
                vectors.insert(rewriter.result(op), widen(rewriter, op, &operands, lanes));
            }
            vectors.get(plan.band.new)
        };
        rows.iter_mut().zip(sums).zip(0..).map(next).collect()
    }
}

fn trip_number(rewriter: &mut Rewriter<'_>, counter: Value, lower: Value, step: i64) -> Value {
    let (gone, step) = (compute::sub(rewriter, counter, lower), arith::index(rewriter, step));
    compute::div(rewriter, gone, step)
}

fn load_lanes(rewriter: &mut Rewriter<'_>, buffer: Value, place: &[Value], lanes: i64) -> Value {
    let element = rewriter.element_type(rewriter.ty(buffer));
    let ty = rewriter.vector_type(&[lanes], element);
    let loaded = vector::load(rewriter, ty, buffer, place, None);
    rewriter.defining_op(loaded).into_iter().for_each(|load| vector::set_in_row(rewriter, load));
    loaded
}

/// The element-wise `op` on vectors.
fn widen(rewriter: &mut Rewriter<'_>, op: Op, operands: &[Value], lanes: i64) -> Value {
    let element = rewriter.ty(rewriter.result(op));
    let ty = rewriter.vector_type(&[lanes], element);
    let copy = rewriter.create_like(op, operands, &[ty]);
    rewriter.result(copy)
}
