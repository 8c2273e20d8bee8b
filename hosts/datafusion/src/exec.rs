//! The operator that runs compiled work on each batch of its input.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, make_array};
use datafusion::arrow::compute::BatchCoalescer;
use datafusion::arrow::datatypes::{FieldRef, SchemaRef};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExprRef};
use datafusion::physical_plan::metrics::{BaselineMetrics, ExecutionPlanMetricsSet, MetricsSet, RecordOutput};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties,
};
use futures::{TryStreamExt, stream};

use crate::work::Work;

#[derive(Clone, Debug)]
pub(crate) struct CompiledExec {
    pub(crate) input: Arc<dyn ExecutionPlan>,
    pub(crate) work: Arc<Work>,
    pub(crate) properties: Arc<PlanProperties>,
    /// Whether it gives fewer rows than it takes, so that they are worth gathering into full batches.
    pub(crate) shrinks: bool,
    /// What `EXPLAIN` shows, as names and values.
    pub(crate) described: Vec<(&'static str, String)>,
    pub(crate) metrics: ExecutionPlanMetricsSet,
}

/// The properties of rows of which nothing is known but that each partition of `input` gives one.
pub(crate) fn unordered(input: &Arc<dyn ExecutionPlan>, schema: SchemaRef) -> Arc<PlanProperties> {
    let partitioning = Partitioning::UnknownPartitioning(input.output_partitioning().partition_count());
    Arc::new(PlanProperties::new(
        EquivalenceProperties::new(schema),
        partitioning,
        input.pipeline_behavior(),
        input.boundedness(),
    ))
}

impl DisplayAs for CompiledExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = Vec::from_iter(self.described.iter().map(|(name, value)| format!("{name}={value}")));
        match format {
            DisplayFormatType::TreeRender => f.write_str(&parts.join("\n")),
            _ => write!(f, "{}: {}", self.name(), parts.join(", ")),
        }
    }
}

impl ExecutionPlan for CompiledExec {
    fn name(&self) -> &str {
        "CompiledExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn maintains_input_order(&self) -> Vec<bool> {
        vec![matches!(*self.work, Work::Rows(_))]
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    /// What is known of the rows rests on the order and the partitions of the input.
    fn with_new_children(self: Arc<Self>, mut children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        let (old, input) = (&self.input, children.pop().unwrap_or_else(|| self.input.clone()));
        let facts =
            |plan: &Arc<dyn ExecutionPlan>| (plan.output_partitioning().to_string(), plan.output_ordering().cloned());
        let properties =
            if facts(old) == facts(&input) { self.properties.clone() } else { unordered(&input, self.schema()) };
        Ok(Arc::new(Self { input, properties, metrics: ExecutionPlanMetricsSet::new(), ..Self::clone(&self) }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let rows = context.session_config().batch_size();
        let running = Running {
            input: Some(self.input.execute(partition, context)?),
            work: self.work.clone(),
            gathered: BatchCoalescer::new(self.schema(), rows)
                .with_biggest_coalesce_batch_size(Some(if self.shrinks { rows / 2 } else { 0 })),
            metrics: BaselineMetrics::new(&self.metrics, partition),
        };
        let batches = stream::try_unfold(running, |mut running| async {
            Ok(running.next().await?.map(|batch| (batch, running)))
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }
}

struct Running {
    /// It is dropped when it ends, with what it holds.
    input: Option<SendableRecordBatchStream>,
    work: Arc<Work>,
    gathered: BatchCoalescer,
    metrics: BaselineMetrics,
}

impl Running {
    async fn next(&mut self) -> Result<Option<RecordBatch>> {
        while !self.gathered.has_completed_batch()
            && let Some(input) = &mut self.input
        {
            let batch = input.try_next().await?;
            let _timer = self.metrics.elapsed_compute().timer();
            match batch {
                Some(batch) => {
                    self.gathered.push_batch(relabelled(&self.work.evaluate(&batch)?, self.gathered.schema())?)?
                }
                None => {
                    self.input = None;
                    self.gathered.finish_buffered_batch()?;
                }
            }
        }
        Ok(self.gathered.next_completed_batch().map(|batch| batch.record_output(&self.metrics)))
    }
}

/// The same bits under the names and types of `schema`.
fn relabelled(batch: &RecordBatch, schema: SchemaRef) -> Result<RecordBatch> {
    let relabel = |(column, field): (&ArrayRef, &FieldRef)| match field.data_type() {
        ty if ty == column.data_type() => Ok(column.clone()),
        ty => Ok(make_array(column.to_data().into_builder().data_type(ty.clone()).build()?)),
    };
    let columns = batch.columns().iter().zip(schema.fields()).map(relabel).collect::<Result<_>>()?;
    Ok(RecordBatch::try_new_with_options(
        schema,
        columns,
        &RecordBatchOptions::new().with_row_count(Some(batch.num_rows())),
    )?)
}
