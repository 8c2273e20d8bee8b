//! Copies the operands to where the tiles read them: panels for the columns, and strips for the rows.

use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::memref;
use tightloop_ir::{Mapping, Op, Rewriter, Value};

use super::{ColumnBlock, RowBlock, Tiler, trip_number};
use crate::rewrite::compute::{self, for_each};
use crate::rewrite::split::mark_as_remainder;

impl Tiler<'_> {
    /// Fills the panels: those that are whole, whose loops have constant trips, and then the one that is not.
    pub(super) fn pack(&self, rewriter: &mut Rewriter<'_>, block: &ColumnBlock, terms: [Value; 2]) {
        if self.constants.is_some() {
            return;
        }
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

    /// Where `terms` of one panel of a block begin: the indices up to the trip of the outermost reduction loop.
    pub(super) fn panel_start(
        &self,
        rewriter: &mut Rewriter<'_>,
        block: &ColumnBlock,
        panel: Value,
        terms: [Value; 2],
    ) -> Vec<Value> {
        if self.constants.is_none() {
            return vec![panel, arith::index(rewriter, 0)];
        }
        let (roles, mut start) = (&self.plan.roles, Vec::new());
        for looped in &roles.batch {
            start.push(compute::sub(
                rewriter,
                self.batch.get(looped.induction_var(rewriter)),
                looped.bounds(rewriter)[0],
            ));
        }
        let earlier = trip_number(rewriter, block.first, self.sizes.columns[0], self.plan.tiles.columns);
        start.push(compute::add(rewriter, earlier, panel));
        let outermost = roles.reduction[0].0;
        start.push(trip_number(rewriter, terms[0], outermost.bounds(rewriter)[0], outermost.step));
        start
    }

    /// Fills the strips for a group of tiles.
    pub(super) fn stage_group(
        &self,
        rewriter: &mut Rewriter<'_>,
        block: &ColumnBlock,
        rows: RowBlock,
        terms: [Value; 2],
    ) {
        let (looped, zero) = (self.plan.roles.rows[0], arith::index(rewriter, 0));
        let first = compute::add(rewriter, looped.bounds(rewriter)[0], rows.first);
        self.for_each_term(rewriter, terms, &mut self.batch.clone(), &[], &|rewriter, mapping, trips| {
            for_each(rewriter, [zero, rows.height], 1, |rewriter, row| {
                mapping.insert(looped.induction_var(rewriter), compute::add(rewriter, first, row));
                self.stage_one(rewriter, block, mapping, &[trips, &[row]].concat());
            });
        });
    }

    fn stage_one(&self, rewriter: &mut Rewriter<'_>, block: &ColumnBlock, mapping: &mut Mapping, place: &[Value]) {
        self.copy(rewriter, &self.plan.band.loops, &self.plan.parts.staged, mapping);
        for (&value, &strip) in self.plan.term.staged.iter().zip(&block.strips) {
            memref::store(rewriter, mapping.get(value), strip, place);
        }
    }

    /// Fills the strips for the tile whose rows start at `first`.
    pub(super) fn stage(
        &self,
        rewriter: &mut Rewriter<'_>,
        block: &ColumnBlock,
        (first, rows): (Value, &[Mapping]),
        terms: [Value; 2],
    ) {
        let stage_one = |rewriter: &mut Rewriter<'_>, mapping: &mut Mapping, row: Value, trips: &[Value]| {
            self.stage_one(rewriter, block, mapping, &[&[row], trips].concat());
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
}
