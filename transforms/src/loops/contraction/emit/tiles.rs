//! The loops over the tiles of a block, and the micro-kernel that adds terms to the sums of one.

use tightloop_ir::dialect::{LoopHints, arith, memref, scf, vector};
use tightloop_ir::{Mapping, Op, Rewriter, Value};

use super::{ColumnBlock, RowBlock, Tiler, trip_number};
use crate::loops::contraction::band::Sum;
use crate::rewrite::compute::{self, for_each};
use crate::rewrite::split::mark_as_remainder;

/// The sums that are in registers.
struct Tile {
    /// Its first row within the block and within its group.
    row: Value,
    row_in_group: Value,
    panel: Value,
    /// See [`Tiler::panel_start`].
    panel_start: Vec<Value>,
    /// The range of the outermost reduction loop.
    terms: [Value; 2],
}

impl Tiler<'_> {
    /// Adds `terms` to all sums of a block.
    pub(super) fn tiles(&self, rewriter: &mut Rewriter<'_>, block: &ColumnBlock, rows: RowBlock, terms: [Value; 2]) {
        let (zero, most) = (arith::index(rewriter, 0), self.plan.tiles.few_rows);
        if !self.plan.stages_groups() {
            return self.group(rewriter, block, rows, zero, terms);
        }
        let by_groups = for_each(rewriter, [zero, rows.height], most, |rewriter, offset| {
            let height = compute::block_length(rewriter, [offset, rows.height], most);
            let group = RowBlock { first: compute::add(rewriter, rows.first, offset), height };
            self.stage_group(rewriter, block, group, terms);
            self.group(rewriter, block, group, offset, terms);
        });
        LoopHints::default().as_remainder().set(rewriter, by_groups);
    }

    /// Adds `terms` to the sums of `rows`, which are `offset` rows into their block.
    fn group(
        &self,
        rewriter: &mut Rewriter<'_>,
        block: &ColumnBlock,
        rows: RowBlock,
        offset: Value,
        terms: [Value; 2],
    ) {
        let (plan, tiles) = (self.plan, self.plan.tiles);
        let [zero, lanes] = [0, tiles.columns].map(|it| arith::index(rewriter, it));
        let by_rows = for_each(rewriter, [zero, rows.height], tiles.rows, |rewriter, row_in_group| {
            let [first, row] = [rows.first, offset].map(|start| compute::add(rewriter, start, row_in_group));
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
            if !block.strips.is_empty() && !plan.stages_groups() {
                self.stage(rewriter, block, (first, &mappings), terms);
            }
            let by_panels = for_each(rewriter, panels, 1, |rewriter, panel| {
                let panel_start = self.panel_start(rewriter, block, panel, terms);
                self.micro_kernel(
                    rewriter,
                    block,
                    &Tile { row, row_in_group, panel, panel_start, terms },
                    &mut mappings,
                );
            });
            mark_as_remainder(rewriter, by_panels);
        });
        LoopHints::default().as_remainder().set(rewriter, by_rows);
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
        let mut place = [&self.tile.panel_start, &self.trips[1..], &[arith::index(rewriter, 0)]].concat();
        let outermost = &mut place[self.tile.panel_start.len() - 1];
        *outermost = compute::add(rewriter, *outermost, self.trips[0]);
        for (&value, &panels) in plan.term.packed.iter().zip(&self.block.panels) {
            vectors.insert(value, load_lanes(rewriter, panels, &place, lanes));
        }
        let next = |((row, &sum), number): ((&mut Mapping, &Value), i64)| {
            for (&value, &strip) in plan.term.staged.iter().zip(&self.block.strips) {
                let place = if plan.stages_groups() {
                    [&self.trips[..], &[compute::add_constant(rewriter, self.tile.row_in_group, number)]].concat()
                } else {
                    [&[arith::index(rewriter, number)], &self.trips[..]].concat()
                };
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
