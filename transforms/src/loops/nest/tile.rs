//! Tiles two loops whose accesses disagree on the layout, as in `x[i, j] + y[j, i]`.
//!
//! That is legal if the iterations of the outer loop are independent, since those of the inner keep their order.

use std::fmt;

use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{LoopHints, memref};
use tightloop_ir::{InsertionPoint, Mapping, Module, Rewriter};

use super::jam::{Interleaving, jam};
use super::order::bounds_outside;
use super::{Planned, Step};
use crate::Target;
use crate::analysis::counted::{Counted, loops_in, perfectly_around};
use crate::analysis::dependence::independence;
use crate::analysis::layout::Assumption;
use crate::analysis::pattern::AccessPattern;
use crate::cost::reuse::{Reuse, tile_rows};
use crate::loops::vectorize::{VectorPlan, transpose_side};
use crate::rewrite::compute;
use crate::rewrite::versions::Versions;

pub(super) struct Tiling {
    outer: Counted,
    inner: Counted,
    /// The iterations of `inner` in a tile, unless all fit.
    length: Option<i64>,
    /// If `inner` becomes vectors, the sides of the squares that are transposed in registers, and its lanes.
    registers: Option<[i64; 2]>,
    assumptions: Vec<Assumption>,
}

impl Tiling {
    pub(super) fn plan(module: &Module, inner: Counted, target: Target) -> Planned<Self> {
        let is_free = inner.inits(module).is_empty() && !inner.hints(module).stays_scalar;
        let outer = perfectly_around(module, inner).filter(|outer| is_free && outer.inits(module).is_empty());
        let Some(outer) = outer else { return Ok(None) };
        let along_inner = Reuse::along(module, inner, inner);
        if along_inner.misses(module) == 0 {
            return Ok(None);
        }
        let crossing =
            Reuse::along(module, outer, inner).0.into_iter().zip(along_inner.0).filter(|&((op, outer), (_, inner))| {
                module.kind(op) == memref::LOAD && (outer, inner) == (AccessPattern::Forward, AccessPattern::Across)
            });
        let Some(side) = crossing.filter_map(|((load, _), _)| transpose_side(module, module.operand(load, 0))).max()
        else {
            return Ok(None);
        };
        let assumptions = independence(module, outer)?;
        let length =
            Some(tile_rows(target)).filter(|&rows| inner.trips(module).is_none_or(|trips| trips > rows as u64));
        let registers = VectorPlan::new(module, inner.op(), target).ok().map(|plan| [side, plan.lanes]);
        Ok((length.is_some() || registers.is_some()).then_some(Self { outer, inner, length, registers, assumptions }))
    }

    /// Leaves each of the two loops a multiple of its count of trips, and has one scalar nest after them do the rest.
    /// That is far less code than a remainder for each copy that tiling, jamming and vectorizing make.
    fn split_off_edges(&self, rewriter: &mut Rewriter<'_>, [side, lanes]: [i64; 2]) {
        let (outer, inner, mut mapping) = (self.outer, self.inner, Mapping::new());
        let [first_column, end_column, _] = inner.bounds(rewriter);
        rewriter.after(outer.op());
        let edges = rewriter.clone_op(outer.op(), &mut mapping);
        rewriter.before(outer.op());
        let [rows, columns] = [(outer, side), (inner, lanes)].map(|(looped, count)| {
            let [lower, upper, _] = looped.bounds(rewriter);
            let end = compute::last_whole_step(rewriter, [lower, upper], looped.step * count);
            rewriter.set_operand(looped.op(), 1, end);
            LoopHints { trip_multiple: Some(count), ..looped.hints(rewriter) }.set(rewriter, looped.op());
            end
        });
        let copies = loops_in(rewriter, edges);
        copies.iter().for_each(|&copy| LoopHints::default().as_remainder().set(rewriter, copy));
        let has_side = arith::cmpi(rewriter, IntPredicate::Slt, columns, end_column);
        let first_row = arith::select(rewriter, has_side, outer.bounds(rewriter)[0], rows);
        rewriter.set_operand(copies[0], 0, first_row);
        rewriter.before(copies[1]);
        let is_begun = arith::cmpi(rewriter, IntPredicate::Slt, mapping.get(outer.induction_var(rewriter)), rows);
        let start = arith::select(rewriter, is_begun, columns, first_column);
        rewriter.set_operand(copies[1], 0, start);
    }

    /// Cuts the range of `inner` into pieces, and runs all of `outer` for one piece before the next.
    fn tile(&self, rewriter: &mut Rewriter<'_>, length: i64) {
        let (inner, [lower, upper, _]) = (self.inner, bounds_outside(rewriter, self.outer, self.inner));
        let step = arith::index(rewriter, length * inner.step);
        compute::for_each(rewriter, [lower, upper], step, |rewriter, start| {
            let left = compute::sub(rewriter, upper, start);
            let taken = arith::apply(rewriter, arith::MINUI, &[left, step]);
            let end = compute::add(rewriter, start, taken);
            rewriter.set_operand(inner.op(), 0, start);
            rewriter.set_operand(inner.op(), 1, end);
            let hints = inner.hints(rewriter);
            LoopHints { trip_multiple: hints.trip_multiple.filter(|count| length % count == 0), ..hints }
                .set(rewriter, inner.op());
            rewriter.move_op(self.outer.op(), InsertionPoint::End(rewriter.current_block()));
        });
    }
}

impl Step for Tiling {
    const NAME: &str = "tiled";

    fn subject(&self) -> Counted {
        self.inner
    }

    fn assumptions(&self) -> &[Assumption] {
        &self.assumptions
    }

    fn apply(self, rewriter: &mut Rewriter<'_>, _: &mut Versions) {
        self.registers.inspect(|&counts| self.split_off_edges(rewriter, counts));
        self.length.inspect(|&length| self.tile(rewriter, length));
        // Neighbours in the outer loop load neighbours in memory, which the vectorizer transposes in registers.
        self.registers.inspect(|&[side, _]| jam(rewriter, self.outer, side, Interleaving::Ops));
    }
}

impl fmt::Display for Tiling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.length {
            Some(length) => write!(f, "tiled by {length}, since its accesses disagree on the layout"),
            None => write!(f, "tiled in registers, since its accesses disagree on the layout"),
        }
    }
}
