//! What is done for each element of a block before its first term, and after its last.

use tightloop_ir::dialect::{arith, memref};
use tightloop_ir::{Mapping, Op, Rewriter, Value};

use super::{ColumnBlock, RowBlock, Tiler};
use crate::loops::contraction::band::Sum;
use crate::rewrite::compute::{self, for_each};

impl Tiler<'_> {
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

    pub(super) fn start_sums(&mut self, rewriter: &mut Rewriter<'_>, block: &ColumnBlock, rows: RowBlock) {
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

    pub(super) fn finish_sums(&mut self, rewriter: &mut Rewriter<'_>, block: &ColumnBlock, rows: RowBlock) {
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
}
