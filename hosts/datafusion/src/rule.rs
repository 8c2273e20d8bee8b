//! The rule, which decides what is compiled.

use std::cell::{Cell, LazyCell};
use std::sync::Arc;

use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateInputMode};
use datafusion::physical_plan::execution_plan::{ChildrenPropertiesMode, ReplaceChildrenOptions};
use datafusion::physical_plan::filter::{FilterExec, FilterExecBuilder};
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion::physical_plan::projection::{ProjectionExec, ProjectionExpr};
use datafusion::physical_plan::{ExecutionPlan, StatisticsArgs, StatisticsContext};

use crate::aggregates::{self, States};
use crate::cache::Cache;
use crate::chain::Chain;
use crate::exec::{CompiledExec, unordered};
use crate::subtree::compile_parts;
use crate::work::{WORTH_FUSING, Work};

type Plan = Arc<dyn ExecutionPlan>;

/// Operators below this many others are left as they are, which bounds the stack.
const MAX_DEPTH: usize = 256;

/// Compiles filters, projections and the arguments of aggregates. It has to be the last rule.
///
/// Sessions that share one rule share its kernels.
#[derive(Debug)]
pub struct CompileExpressions {
    min_rows: usize,
    cache: Cache,
}

impl Default for CompileExpressions {
    fn default() -> Self {
        Self { min_rows: 1 << 16, cache: Cache::new(256) }
    }
}

impl CompileExpressions {
    /// The rule with its defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves alone an operator that is expected to get fewer rows, which would be done before a compile is. The default
    /// is 65,536.
    #[must_use]
    pub fn with_min_rows(self, min_rows: usize) -> Self {
        Self { min_rows, ..self }
    }

    /// Keeps the kernels of this many operators and expressions for later queries. The default is 256.
    #[must_use]
    pub fn with_cache(self, capacity: usize) -> Self {
        Self { cache: Cache::new(capacity), ..self }
    }

    fn rewrite(&self, plan: Plan, depth: usize) -> Result<Plan> {
        let plan = match self.fused(&plan)? {
            Some(fused) => fused,
            None => self.with_compiled_parts(&plan)?.unwrap_or(plan),
        };
        let rewrite =
            |&child: &&Plan| if depth < MAX_DEPTH { self.rewrite(child.clone(), depth + 1) } else { Ok(child.clone()) };
        let children = plan.children().iter().map(rewrite).collect::<Result<Vec<Plan>>>()?;
        if children.iter().zip(plan.children()).all(|(new, old)| Arc::ptr_eq(new, old)) {
            return Ok(plan);
        }
        // The rows are the same, so all that was known of them still holds.
        plan.replace_children(children, ReplaceChildrenOptions::new(ChildrenPropertiesMode::Keep))
    }

    /// An unknown number of rows counts as large.
    fn has_many_rows(&self, plan: &Plan) -> bool {
        let statistics = StatisticsContext::new().compute(&**plan, &StatisticsArgs::new());
        statistics
            .ok()
            .and_then(|statistics| statistics.num_rows.get_value().copied())
            .is_none_or(|rows| rows >= self.min_rows)
    }

    /// One operator in place of `plan` and the filters and projections below it.
    fn fused(&self, plan: &Plan) -> Result<Option<Plan>> {
        let aggregate = plan.downcast_ref::<AggregateExec>();
        let mut chain = Chain::ending_in(aggregate.map_or(plan, AggregateExec::input));
        let (work, schema, outputs, operations) = match (aggregate, chain.projector.take()) {
            (Some(aggregate), _) if let Some(states) = States::of(aggregate, &chain) => {
                chain.has_guarded_division = states.has_guarded_division;
                let operations = states.aggregator.operations() + 1;
                (Work::Totals(states.aggregator), Some(states.schema), ("aggr", states.described), operations)
            }
            (None, Some(projector)) => {
                let operations = projector.operations();
                (
                    Work::Rows(projector),
                    None,
                    ("expr", chain.columns.iter().map(ToString::to_string).collect()),
                    operations,
                )
            }
            _ => return Ok(None),
        };
        // Whether a query fails should not depend on the size of its table.
        if operations < WORTH_FUSING || !(chain.has_guarded_division || self.has_many_rows(&chain.source)) {
            return Ok(None);
        }
        let filter = chain.filter.as_ref().map(|filter| ("filter", filter.to_string()));
        let compiled = Arc::new(CompiledExec {
            work: self.cache.intern(work),
            shrinks: filter.is_some() || schema.is_some(),
            properties: schema.map_or_else(|| plan.properties().clone(), |schema| unordered(&chain.source, schema)),
            described: filter.into_iter().chain([(outputs.0, format!("[{}]", outputs.1.join(", ")))]).collect(),
            input: chain.source,
            metrics: ExecutionPlanMetricsSet::new(),
        });
        Ok(Some(if let Some(aggregate) = aggregate { aggregates::merged(aggregate, compiled)? } else { compiled }))
    }

    fn with_compiled_parts(&self, plan: &Plan) -> Result<Option<Plan>> {
        let &[input] = &plan.children()[..] else { return Ok(None) };
        let (schema, has_many_rows, has_changed) =
            (input.schema(), LazyCell::new(|| self.has_many_rows(input)), Cell::new(false));
        let accept = |work, has_guarded_division: bool| {
            (has_guarded_division || *has_many_rows).then(|| self.cache.intern(work))
        };
        let compile = |expr: &PhysicalExprRef| {
            compile_parts(expr, &schema, &accept)
                .inspect(|it| has_changed.set(has_changed.get() || it.transformed))
                .map(|it| it.data)
        };
        Ok(if let Some(filter) = plan.downcast_ref::<FilterExec>().filter(|filter| filter.fetch().is_none()) {
            let builder = FilterExecBuilder::from(filter).with_predicate(compile(filter.predicate())?);
            has_changed.get().then(|| builder.build()).transpose()?.map(|it| Arc::new(it) as Plan)
        } else if let Some(projection) = plan.downcast_ref::<ProjectionExec>() {
            let outputs =
                projection.expr().iter().map(|output| Ok(ProjectionExpr::new(compile(&output.expr)?, &output.alias)));
            let outputs = outputs.collect::<Result<Vec<_>>>()?;
            let rebuilt = || ProjectionExec::try_new_with_schema_metadata(outputs, input.clone(), &plan.schema());
            has_changed.get().then(rebuilt).transpose()?.map(|it| Arc::new(it) as Plan)
        } else if let Some(aggregate) =
            plan.downcast_ref::<AggregateExec>().filter(|it| it.mode().input_mode() == AggregateInputMode::Raw)
        {
            let mut functions = aggregate.aggr_expr().to_vec();
            // New arguments would make a function forget that its order is reversed.
            for function in
                functions.iter_mut().filter(|function| function.order_bys().is_empty() && !function.is_reversed())
            {
                let arguments = function.expressions().iter().map(compile).collect::<Result<Vec<_>>>()?;
                *function = function.with_new_expressions(arguments, Vec::new()).map_or(function.clone(), Arc::new);
            }
            has_changed.get().then(|| Arc::new(aggregate.with_new_aggr_exprs(functions)) as Plan)
        } else {
            None
        })
    }
}

impl PhysicalOptimizerRule for CompileExpressions {
    fn optimize(&self, plan: Plan, _: &ConfigOptions) -> Result<Plan> {
        self.rewrite(plan, 0)
    }

    fn name(&self) -> &str {
        "compile_expressions"
    }

    fn schema_check(&self) -> bool {
        true
    }
}
