//! New columns for the rows that pass a filter.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, PrimitiveArray, RecordBatch, RecordBatchOptions, downcast_primitive};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use crate::emit::interface::{Goal, Packing, Results, Stored};
use crate::error::Result;
use crate::expr::Expr;
use crate::filter::Filter;
use crate::program::Checker;
use crate::run::selection::Span;
use crate::run::{self, Ran, Step};
use crate::types::Class;

/// Keeps the rows for which a condition is true, and evaluates expressions on them.
///
/// It compiles when it meets its first batch, and can be shared between threads. Two are equal if they do the same,
/// so that one can stand in for the other in a cache.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Projector {
    filter: Filter,
    /// `None` if all outputs are columns of the input.
    step: Option<Step>,
    outputs: Vec<Output>,
    schema: SchemaRef,
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Output {
    /// The column of the input at this position, of any type.
    Given(usize),
    /// The next of those that the step makes.
    Computed,
}

impl Projector {
    /// Checks `filter` and `outputs` against `schema`. What `AND` joins at the top of the filter is tested from left to
    /// right, each part only on the rows that are still in.
    pub fn new(schema: &Schema, filter: Option<Expr>, outputs: impl IntoIterator<Item = Expr>) -> Result<Self> {
        let has_filter = filter.is_some();
        let (filter, mut checker) = (Filter::new(schema, filter)?, Checker::new(schema));
        let (mut computed, mut fields) = (Vec::new(), Vec::new());
        let output = |expr: Expr| {
            if let Some(position) = checker.position(&expr)? {
                fields.push(schema.field(position).clone().with_name(expr.name()));
                return Ok(Output::Given(position));
            }
            let id = checker.expr_of(&expr, "a number, a time or a boolean", |ty| Class::of(ty).is_computed())?;
            let node = &checker.program().nodes[id];
            fields.push(Field::new(expr.name(), node.ty.clone(), node.is_nullable));
            let is_packed = has_filter && run::can_pack(&node.ty);
            computed.push((id, if is_packed { Packing::LiveRows } else { Packing::AllRows }));
            Ok(Output::Computed)
        };
        let outputs = outputs.into_iter().map(output).collect::<Result<_>>()?;
        let step = (!computed.is_empty()).then(|| Step::new(checker.finish(), Goal::Columns(computed)));
        Ok(Self { filter, step, outputs, schema: Arc::new(Schema::new(fields)) })
    }

    /// The schema of the batches that it gives.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// How many of Arrow's kernels it stands for. Compiling seldom pays for one.
    pub fn operations(&self) -> usize {
        self.filter.operations() + self.step.as_ref().map_or(0, |step| step.program.operations())
    }

    /// The outputs for the rows of `batch` that pass.
    pub fn evaluate(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let selection = self.filter.select(batch)?;
        let ran = self.step.as_ref().map(|step| step.run(batch, selection.clone())).transpose()?;
        let mut stored = ran.iter().flat_map(|ran| match &ran.compiled.results {
            Results::Columns(columns) => columns.iter().map(move |&stored| (ran, stored)),
            _ => unreachable!("that is its goal"),
        });
        let column = |(output, field): (&Output, &Arc<Field>)| match *output {
            Output::Given(position) => Ok((run::column(batch, position, field.data_type())?.clone(), Span::Batch)),
            Output::Computed => {
                let (ran, stored) = stored.next().expect("the step makes each computed output");
                Ok(stored_array(ran, stored, field.data_type()))
            }
        };
        let columns = self.outputs.iter().zip(self.schema.fields()).map(column);
        let selection = ran.as_ref().map_or(&selection, |ran| &ran.selection);
        let options = RecordBatchOptions::new().with_row_count(Some(selection.count(batch.num_rows())));
        Ok(RecordBatch::try_new_with_options(
            self.schema.clone(),
            selection.apply(columns)?,
            &options.with_match_field_names(false),
        )?)
    }
}

fn stored_array(ran: &Ran, Stored { values, validity, packing }: Stored, ty: &DataType) -> (ArrayRef, Span) {
    let has_any = |nulls: &NullBuffer| nulls.null_count() > 0;
    let bitmap = |validity: usize| NullBuffer::new(BooleanBuffer::new(ran.buffers[validity].clone(), 0, ran.rows));
    let (values, nulls) = (ran.buffers[values].clone(), validity.map(bitmap).filter(has_any));
    match packing {
        Packing::AllRows => (array(ty, values, ran.rows, nulls), Span::Kernel),
        Packing::LiveRows => {
            let nulls = nulls.map(|nulls| ran.selection.nulls(nulls)).filter(has_any);
            (array(ty, values, ran.selection.count(ran.rows), nulls), Span::Selected)
        }
    }
}

/// An array of a type that kernels compute.
pub(crate) fn array(ty: &DataType, values: Buffer, rows: usize, nulls: Option<NullBuffer>) -> ArrayRef {
    macro_rules! primitive {
        ($arrow:ty) => {
            Arc::new(
                PrimitiveArray::<$arrow>::new(ScalarBuffer::new(values, 0, rows), nulls).with_data_type(ty.clone()),
            )
        };
    }
    downcast_primitive! {
        ty => (primitive),
        _ => Arc::new(BooleanArray::new(BooleanBuffer::new(values, 0, rows), nulls)),
    }
}
