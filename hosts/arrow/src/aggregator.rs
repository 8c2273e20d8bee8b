//! Counts, sums, minima and maxima of the rows that pass a filter.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_buffer::bit_iterator::BitIndexIterator;
use arrow_buffer::{BooleanBuffer, MutableBuffer, NullBuffer};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use tightloop::Type;

use crate::emit::interface::{
    Cell, Goal, Groups, Parameter, Results, SUMMED_ROWS, Stored, Tables, Tallied, Tally, Total,
};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::expr::literal::Constant;
use crate::filter::Filter;
use crate::program::Checker;
use crate::projector::array;
use crate::run::{Ran, Step};
use crate::types::{Class, Range, decimal, is_number};

/// Each call starts with a table of all groups.
const MAX_GROUPS: usize = 1 << 16;

/// One number for many rows. Nulls are left out, and all but a count are null if nothing is left.
#[derive(Clone, Debug)]
pub struct Aggregate {
    total: Total,
    of: Expr,
}

impl Aggregate {
    /// The number of values. That of a constant is the number of rows.
    pub fn count(of: Expr) -> Self {
        Self { total: Total::Count, of }
    }

    /// The sum, which wraps: in 64 bits for integers, and in 128 for decimals. Floats are added as `f64`, in any order.
    pub fn sum(of: Expr) -> Self {
        Self { total: Total::Sum, of }
    }

    /// The least value, of floats in their total order.
    pub fn min(of: Expr) -> Self {
        Self { total: Total::Min, of }
    }

    /// The greatest value, of floats in their total order.
    pub fn max(of: Expr) -> Self {
        Self { total: Total::Max, of }
    }
}

/// Aggregates the rows of a batch for which a condition is true, without storing what it computes for each.
///
/// It compiles, is shared and compares as a [`Projector`](crate::Projector) does.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Aggregator {
    filter: Filter,
    step: Step,
    totals: Vec<Total>,
    groups: usize,
    schema: SchemaRef,
}

/// What is known of one aggregate in one group. A least or greatest float is held as the integer that has its order.
#[derive(Clone, Copy, Default)]
struct Partial {
    count: i64,
    exact: Option<i128>,
    float: f64,
}

impl Aggregator {
    /// One row of aggregates for each batch.
    pub fn new(schema: &Schema, filter: Option<Expr>, aggregates: impl IntoIterator<Item = Aggregate>) -> Result<Self> {
        Self::with_groups(schema, filter, None, aggregates)
    }

    /// A row for each of at most 65,536 `groups`. `key` is the number of a row's group, counted from 0; any other value,
    /// or a null, is an error.
    pub fn grouped(
        schema: &Schema,
        filter: Option<Expr>,
        key: Expr,
        groups: usize,
        aggregates: impl IntoIterator<Item = Aggregate>,
    ) -> Result<Self> {
        if !(1..=MAX_GROUPS).contains(&groups) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                format!("expected from 1 to {MAX_GROUPS} groups, found {groups}"),
            ));
        }
        Self::with_groups(schema, filter, Some((key, groups)), aggregates)
    }

    fn with_groups(
        schema: &Schema,
        filter: Option<Expr>,
        groups: Option<(Expr, usize)>,
        aggregates: impl IntoIterator<Item = Aggregate>,
    ) -> Result<Self> {
        let (filter, mut checker) = (Filter::new(schema, filter)?, Checker::new(schema));
        let key =
            |(key, count)| checker.expr_of(&key, "an integer", DataType::is_integer).map(|key| Groups { key, count });
        let (groups, mut totals, mut fields) = (groups.map(key).transpose()?, Vec::new(), Vec::new());
        for Aggregate { total, of } in aggregates {
            let id = match total {
                Total::Count => checker.expr(&of),
                Total::Sum => checker.expr_of(&of, "a number", is_number),
                Total::Min | Total::Max => {
                    checker.expr_of(&of, "a number, a time or a boolean", |ty| Class::of(ty).is_computed())
                }
            }?;
            let ty = match (total, &checker.program().nodes[id].ty) {
                (Total::Count, _) => DataType::Int64,
                (Total::Sum, &DataType::Decimal128(precision, scale)) => {
                    decimal(i32::from(precision) + 10, scale.into())
                }
                (Total::Sum, ty) if ty.is_floating() => DataType::Float64,
                (Total::Sum, ty) => [DataType::Int64, DataType::UInt64][usize::from(ty.is_unsigned_integer())].clone(),
                (_, ty) => ty.clone(),
            };
            fields.push(Field::new(
                format!("{}({})", format!("{total:?}").to_lowercase(), of.name()),
                ty,
                total != Total::Count,
            ));
            totals.push((total, id));
        }
        Ok(Self {
            filter,
            totals: totals.iter().map(|&(total, _)| total).collect(),
            step: Step::new(checker.finish(), Goal::Totals(totals, groups)),
            groups: groups.map_or(1, |groups| groups.count),
            schema: Arc::new(Schema::new(fields)),
        })
    }

    /// The schema of the batches that it gives.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// How many of Arrow's kernels it stands for, besides those that aggregate.
    pub fn operations(&self) -> usize {
        self.filter.operations() + self.step.program.operations()
    }

    /// The aggregates of `batch`, with a row for each group.
    pub fn evaluate(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let mut partials = vec![vec![Partial::default(); self.groups]; self.totals.len()];
        for skipped in (0..batch.num_rows()).step_by(SUMMED_ROWS) {
            let part = (batch.num_rows() > SUMMED_ROWS)
                .then(|| batch.slice(skipped, SUMMED_ROWS.min(batch.num_rows() - skipped)));
            let part = part.as_ref().unwrap_or(batch);
            self.take_in(&mut partials, part).map_err(|error| error.after(skipped))?;
        }
        let types = self.schema.fields().iter().map(|field| field.data_type());
        let columns =
            partials.iter().zip(&self.totals).zip(types).map(|((partials, &total), ty)| column(partials, total, ty));
        let options = RecordBatchOptions::new().with_row_count(Some(self.groups));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), columns.collect(), &options)?)
    }

    fn take_in(&self, partials: &mut [Vec<Partial>], batch: &RecordBatch) -> Result<()> {
        let selection = self.filter.select(batch)?;
        if self.only_counts_rows() {
            let count = selection.count(batch.num_rows()) as i64;
            partials.iter_mut().flatten().for_each(|partial| partial.count += count);
            return Ok(());
        }
        let ran = self.step.run(batch, selection)?;
        let Results::Totals(tallies, tables) = &ran.compiled.results else { unreachable!("that is its goal") };
        for ((partials, tally), &total) in partials.iter_mut().zip(tallies).zip(&self.totals) {
            take_in_tally(partials, total, &ran, tally, *tables);
        }
        Ok(())
    }

    /// Then the filter has the answer, and no further kernel is needed.
    fn only_counts_rows(&self) -> bool {
        let Step { program, goal: Goal::Totals(totals, None), .. } = &self.step else { return false };
        let is_constant = |id| program.literal(id).is_some_and(|literal| literal.value != Constant::Null);
        totals.iter().all(|&(total, id)| total == Total::Count && is_constant(id))
    }
}

impl Partial {
    fn take_in(&mut self, total: Total, number: i128) {
        self.exact = Some(self.exact.map_or(number, |so_far| match total {
            Total::Min => so_far.min(number),
            Total::Max => so_far.max(number),
            Total::Count | Total::Sum => so_far.wrapping_add(number),
        }));
    }
}

fn take_in_tally(partials: &mut [Partial], total: Total, ran: &Ran, tally: &Tally, tables: Tables) {
    let cells = |Cell { table, column }| {
        let (Parameter { element, width, .. }, all) =
            (&ran.compiled.parameters[table], ran.buffers[table].typed_data::<i64>());
        (*element == Type::F64, move |row: usize| all[row * width + column])
    };
    let (is_count_float, count_in) = cells(tally.count);
    let value = if let Tallied::Cell(cell) = tally.value { Some(cells(cell)) } else { None };
    for (group, partial) in partials.iter_mut().enumerate() {
        for row in group * tables.copies..(group + 1) * tables.copies {
            let count = count_in(row);
            partial.count += if is_count_float { f64::from_bits(count as u64) as i64 } else { count };
            match value {
                Some((true, value_in)) => partial.float += f64::from_bits(value_in(row) as u64),
                Some((false, value_in)) if count != 0 => partial.take_in(total, value_in(row).into()),
                _ => {}
            }
        }
    }
    if let Tallied::Spilled(Stored { values, validity: Some(counted), .. }) = tally.value {
        let (numbers, groups) =
            (ran.buffers[values].typed_data(), tables.groups.map(|at| ran.buffers[at].typed_data::<i32>()));
        for row in BitIndexIterator::new(&ran.buffers[counted], 0, ran.rows) {
            partials[groups.map_or(0, |groups| groups[row] as usize)].take_in(total, numbers[row]);
        }
    }
}

fn column(partials: &[Partial], total: Total, ty: &DataType) -> ArrayRef {
    let width = ty.primitive_width().unwrap_or(0);
    let bits = |partial: &Partial| match (total, partial.exact.unwrap_or(0)) {
        (Total::Count, _) => partial.count.into(),
        (Total::Sum, _) if ty.is_floating() => partial.float.to_bits().into(),
        (_, key @ ..0) if ty.is_floating() => key ^ Range::signed(8 * width as u32).max,
        (_, number) => number,
    };
    let values = if *ty == DataType::Boolean {
        BooleanBuffer::from_iter(partials.iter().map(|partial| bits(partial) != 0)).into_inner()
    } else {
        let mut bytes = MutableBuffer::new(width * partials.len());
        partials.iter().for_each(|partial| bytes.extend_from_slice(&bits(partial).to_le_bytes()[..width]));
        bytes.into()
    };
    let has_nulls = total != Total::Count && partials.iter().any(|partial| partial.count == 0);
    array(ty, values, partials.len(), has_nulls.then(|| NullBuffer::from_iter(partials.iter().map(|it| it.count > 0))))
}
