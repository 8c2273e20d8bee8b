//! Sees short rows that are accessed at constant columns as records in one long row, which vectors can load whole.
//!
//! ```text
//! for %i { x[%i, 0] * x[%i, 1] }  =>  for %i { flat_x[2 * %i] * flat_x[2 * %i + 1] }
//! ```
//!
//! A width that is known only at run time is taken to end with the last column that is used. A test picks between the two.

use std::fmt;

use tightloop_interfaces::internal::{AffineForm, Interval, Reduction};
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{Access, memref};
use tightloop_ir::{DYNAMIC, InsertionPoint, Mapping, Module, Rewriter, Value};

use super::Step;
use super::collapse::{flat_view, prefer};
use crate::analysis::accesses::{Buffer, MemoryAccess};
use crate::analysis::alias::without_casts;
use crate::analysis::counted::Counted;
use crate::analysis::dependence::{Order, SafeDistance};
use crate::analysis::layout::{Assumption, is_plain};
use crate::loops::vectorize::MAX_FIELDS;
use crate::rewrite::compute;
use crate::rewrite::split::mark_as_remainder;
use crate::rewrite::versions::Versions;

pub(super) struct Flatten {
    looped: Counted,
    tables: Vec<Table>,
}

/// A buffer whose last two dimensions become one.
struct Table {
    base: Value,
    width: i64,
    /// The different indices of rows.
    rows: Vec<AffineForm>,
}

impl Flatten {
    pub(super) fn plan(module: &Module, versions: &Versions, looped: Counted) -> Option<Self> {
        let is_at_constant_column = |op| {
            let indices = Access::of(module, op).map_or(&[][..], |access| access.indices(module, op));
            matches!(*indices, [.., _, column] if arith::constant_integer(module, column).is_some())
        };
        let is_free = looped.step == 1 && !looped.hints(module).stays_scalar;
        (is_free && module.walk(looped.op()).any(is_at_constant_column)).then_some(())?;
        let buffers = Buffer::all_in(module, looped.op())
            .into_iter()
            .filter(|it| !module.is_defined_inside(versions.op(), it.base));
        let tables = Vec::from_iter(buffers.filter_map(|buffer| Table::of(module, looped, &buffer)));
        let has_lanes = || {
            (0..looped.inits(module).len()).all(|position| Reduction::of(module, *looped, position).is_ok())
                && SafeDistance::of(module, looped, Order::Lockstep).is_ok()
        };
        (!tables.is_empty() && has_lanes()).then_some(Self { looped, tables })
    }
}

impl Table {
    fn of(module: &Module, looped: Counted, buffer: &Buffer) -> Option<Self> {
        let counter = looped.induction_var(module);
        let place = |access: &MemoryAccess| {
            let [.., Some(row), Some(column)] = &access.subscripts[..] else { return None };
            let varies = |value| value != counter && module.is_defined_inside(looped.op(), value);
            let is_in_turn = row.first.stride(counter) == Some(1) && !row.first.any_value(&varies);
            (is_in_turn && matches!(module.kind(access.op), memref::LOAD | memref::STORE)).then_some(())?;
            Some((row.first.clone(), column.first.as_constant().filter(|column| (0..MAX_FIELDS).contains(column))?))
        };
        let (mut rows, columns): (Vec<AffineForm>, Vec<i64>) =
            buffer.accesses.iter().map(place).collect::<Option<_>>()?;
        rows.dedup();
        let (used, stated) = (columns.iter().max()? + 1, *module.shape(module.ty(buffer.base))?.last()?);
        let width = if stated == DYNAMIC && columns.contains(&0) { used } else { stated };
        (is_plain(module, buffer.base) && (used.max(2)..=MAX_FIELDS).contains(&width)).then_some(Self {
            base: buffer.base,
            width,
            rows,
        })
    }

    /// What has to hold for the width to be right, and for no row to be out of range.
    fn tests(&self, rewriter: &mut Rewriter<'_>, looped: Counted) -> Vec<Value> {
        let (rank, counter) =
            (rewriter.shape(rewriter.ty(self.base)).map_or(2, <[i64]>::len), looped.induction_var(rewriter));
        let [height, width] =
            [2, 1].map(|from_end| memref::size(rewriter, self.base, rank - from_end).materialize(rewriter));
        let mut tests = vec![compute::compare_constant(rewriter, IntPredicate::Eq, width, self.width)];
        for row in &self.rows {
            let [first, end] = [0, 1].map(|side| {
                let bound = looped.bounds(rewriter)[side];
                row.clone().plus(-1, &counter.into()).plus(1, &bound.into()).emit(rewriter, &|_| Interval::INDEX)
            });
            tests.extend(
                [(first, end), (end, height)].map(|(low, high)| arith::cmpi(rewriter, IntPredicate::Ule, low, high)),
            );
        }
        tests
    }
}

impl Step for Flatten {
    const NAME: &str = "flattened";

    fn subject(&self) -> Counted {
        self.looped
    }

    fn assumptions(&self) -> &[Assumption] {
        &[]
    }

    fn apply(self, rewriter: &mut Rewriter<'_>, versions: &mut Versions) {
        let original = self.looped.op();
        rewriter.before(original);
        rewriter.set_point(InsertionPoint::Before(versions.op()));
        let views = Vec::from_iter(self.tables.iter().map(|table| flat_view(rewriter, table.base, 2)));
        rewriter.before(original);
        let tests = Vec::from_iter(self.tables.iter().flat_map(|table| table.tests(rewriter, self.looped)));
        prefer(rewriter, &tests, original, |rewriter| {
            let (copy, point) = (rewriter.clone_op(original, &mut Mapping::new()), rewriter.point());
            for (op, access) in
                Vec::from_iter(rewriter.walk(copy).filter_map(|op| Some((op, Access::of(rewriter, op)?))))
            {
                let Some(at) = self.tables.iter().position(|it| it.base == without_casts(rewriter, access.base)) else {
                    continue;
                };
                let mut operands = rewriter.operands(op).to_vec();
                let (column, row) =
                    (operands.remove(access.index_range.end - 1), &mut operands[access.index_range.end - 2]);
                rewriter.before(op);
                let start = compute::mul_constant(rewriter, *row, self.tables[at].width);
                *row = compute::add(rewriter, start, column);
                operands[access.base_position] = views[at];
                rewriter.set_operands(op, &operands);
            }
            rewriter.set_point(point);
            rewriter.results(copy).to_vec()
        });
        mark_as_remainder(rewriter, original);
    }
}

impl fmt::Display for Flatten {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "takes rows of {} elements as records", self.tables[0].width)
    }
}
