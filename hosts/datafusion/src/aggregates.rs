//! An aggregation without groups, as the states of its accumulators for each batch. DataFusion merges those.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Schema, SchemaRef};
use datafusion::error::Result;
use datafusion::functions_aggregate::{average, count, min_max, sum};
use datafusion::physical_expr::aggregate::AggregateFunctionExpr;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use tightloop_arrow::{Aggregate, Aggregator, Expr, case};

use crate::chain::Chain;
use crate::translate::Translator;

pub(crate) struct States {
    pub(crate) aggregator: Aggregator,
    pub(crate) schema: SchemaRef,
    /// What `EXPLAIN` shows of each aggregate.
    pub(crate) described: Vec<String>,
    pub(crate) has_guarded_division: bool,
}

impl States {
    /// `chain` gives the input of `plan`.
    pub(crate) fn of(plan: &AggregateExec, chain: &Chain) -> Option<Self> {
        // A dynamic filter lets a scan skip what cannot hold a new minimum, and only DataFusion's own code updates it.
        let is_plain = plan.group_expr().is_true_no_grouping() && plan.dynamic_expressions_produced().is_empty();
        (is_plain && matches!(plan.mode(), AggregateMode::Partial | AggregateMode::Single)).then_some(())?;
        let input = plan.input().schema();
        let mut translator = Translator::new(&input, &chain.columns);
        let (mut aggregates, mut fields, mut described) = (Vec::new(), Vec::new(), Vec::new());
        for (function, filter) in plan.aggr_expr().iter().zip(plan.filter_expr()) {
            let [argument] = &function.expressions()[..] else { return None };
            let argument = match filter {
                Some(filter) => case([(translator.expr(filter)?, translator.expr(argument)?)], None),
                None => translator.expr(argument)?,
            };
            aggregates.extend(parts(function)?.iter().map(|part| part(argument.clone())));
            fields.extend(function.state_fields().ok()?);
            described.push(format!("{}({argument})", function.fun().name()));
        }
        let aggregator = Aggregator::new(&chain.source.schema(), chain.filter.clone(), aggregates).ok()?;
        let ours = aggregator.schema().fields();
        let fits = ours.len() == fields.len()
            && ours.iter().zip(&fields).all(|(ours, its)| has_same_bits(ours.data_type(), its.data_type()));
        let schema = Arc::new(Schema::new_with_metadata(fields, input.metadata().clone()));
        let has_guarded_division = chain.has_guarded_division || translator.has_guarded_division;
        fits.then_some(Self { aggregator, schema, described, has_guarded_division })
    }
}

/// What stands for `plan`, given what makes its states.
pub(crate) fn merged(plan: &AggregateExec, states: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    let mode = if *plan.mode() == AggregateMode::Single { AggregateMode::Final } else { AggregateMode::PartialReduce };
    let (functions, filters) = (plan.aggr_expr().to_vec(), vec![None; plan.aggr_expr().len()]);
    Ok(Arc::new(AggregateExec::try_new(
        mode,
        plan.group_expr().as_final(),
        functions,
        filters,
        states,
        plan.input_schema(),
    )?))
}

type Part = fn(Expr) -> Aggregate;

/// The aggregates that make the state of `function`.
fn parts(function: &AggregateFunctionExpr) -> Option<&'static [Part]> {
    (!function.is_distinct() && function.order_bys().is_empty()).then_some(())?;
    let inner = function.fun().inner();
    Some(match () {
        _ if inner.is::<count::Count>() => &[Aggregate::count],
        _ if inner.is::<sum::Sum>() => &[Aggregate::sum],
        _ if inner.is::<min_max::Min>() => &[Aggregate::min],
        _ if inner.is::<min_max::Max>() => &[Aggregate::max],
        _ if inner.is::<average::Avg>() => &[Aggregate::count, Aggregate::sum],
        _ => return None,
    })
}

/// An average counts without a sign, and has a precision of its own for its sum.
fn has_same_bits(ours: &DataType, its: &DataType) -> bool {
    match (ours, its) {
        (DataType::Int64, DataType::UInt64) => true,
        (DataType::Decimal128(_, scale), DataType::Decimal128(_, other)) => scale == other,
        _ => ours == its,
    }
}
