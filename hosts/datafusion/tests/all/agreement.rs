//! Random plans give, with the rule, what DataFusion gives for each row by itself.
//!
//! `TIGHTLOOP_SEEDS=0..100000` runs more than the first few hundred.

use std::sync::Arc;

use datafusion::arrow::array::{BooleanArray, RecordBatch};
use datafusion::arrow::compute::{concat_batches, filter_record_batch};
use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::error::ArrowError;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::error::{DataFusionError, Result};
use datafusion::functions_aggregate::{count, min_max, sum};
use datafusion::physical_expr::aggregate::AggregateExprBuilder;
use datafusion::physical_expr::expressions::{BinaryExpr, cast};
use datafusion::physical_expr::{PhysicalExprRef, split_conjunction};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy};
use datafusion::physical_plan::filter::{FilterExec, batch_filter};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::{ExecutionPlan, collect, displayable};
use datafusion::prelude::SessionContext;
use tightloop_datafusion::CompileExpressions;

use crate::generate::{Generator, schema};

type Plan = Arc<dyn ExecutionPlan>;

struct Query {
    filter: Option<PhysicalExprRef>,
    output: PhysicalExprRef,
    is_aggregated: bool,
    is_approximate: bool,
}

impl Query {
    /// Also gives a batch for it. `None` if DataFusion refuses what was made.
    fn random(ctx: &SessionContext, seed: u64) -> Option<(Self, RecordBatch)> {
        let (mut generator, is_approximate) = (Generator::new(seed), seed.is_multiple_of(10));
        let ty = generator.computed_type();
        let output = if is_approximate { generator.approximation() } else { generator.expr(&ty, 3) };
        let filter = (seed.is_multiple_of(3)).then(|| generator.expr(&DataType::Boolean, 2));

        let names = Vec::from_iter(
            filter.iter().chain([&output]).flat_map(|expr| expr.column_refs()).map(|column| column.name.clone()),
        );
        let all = schema();
        let read = Arc::new(
            all.project(&Vec::from_iter((0..all.fields().len()).filter(|&at| names.contains(all.field(at).name()))))
                .ok()?,
        );
        let batch = generator.batch(&read);
        let mut plan = |expr| {
            let expr = ctx.create_physical_expr(expr, &DFSchema::try_from(read.clone()).ok()?).ok()?;
            let check =
                |it: PhysicalExprRef| match it.downcast_ref::<BinaryExpr>().filter(|_| generator.random.u8(..3) == 0) {
                    Some(binary) => {
                        Ok(Transformed::yes(Arc::new(binary.clone().with_fail_on_overflow(true)) as PhysicalExprRef))
                    }
                    None => Ok(Transformed::no(it)),
                };
            Some(expr.transform_up(check).ok()?.data)
        };
        let (filter, output) = (filter.map_or(Some(None), |filter| plan(filter).map(Some))?, plan(output)?);
        Some((Self { filter, output, is_aggregated: !is_approximate && seed.is_multiple_of(4), is_approximate }, batch))
    }

    fn on(&self, batch: &RecordBatch) -> Result<Plan> {
        let schema = batch.schema();
        let source: Plan = MemorySourceConfig::try_new_exec(&[vec![batch.clone()]], schema.clone(), None)?;
        let kept = self.filter.iter().try_fold(source, |source, filter| {
            FilterExec::try_new(filter.clone(), source).map(|it| Arc::new(it) as Plan)
        })?;
        Ok(Arc::new(ProjectionExec::try_new([(self.output.clone(), "result".to_owned())], kept)?))
    }

    /// The count, minimum, maximum and, where it is exact, the sum of the results that `plan` gives.
    fn aggregated(&self, plan: Plan) -> Result<Plan> {
        let schema = plan.schema();
        let result = datafusion::physical_expr::expressions::col("result", &schema)?;
        let mut functions =
            Vec::from([count::count_udaf(), min_max::min_udaf(), min_max::max_udaf()].map(|it| (it, result.clone())));
        match schema.field(0).data_type() {
            DataType::Decimal128(..) | DataType::UInt64 => functions.push((sum::sum_udaf(), result)),
            ty if ty.is_integer() => functions.push((sum::sum_udaf(), cast(result, &schema, DataType::Int64)?)),
            _ => {}
        }
        let build = |(function, argument)| {
            AggregateExprBuilder::new(function, vec![argument])
                .schema(schema.clone())
                .alias("total")
                .build()
                .map(Arc::new)
        };
        let functions = functions.into_iter().map(build).collect::<Result<Vec<_>>>()?;
        let filters = vec![None; functions.len()];
        Ok(Arc::new(AggregateExec::try_new(
            AggregateMode::Single,
            PhysicalGroupBy::default(),
            functions,
            filters,
            plan,
            schema,
        )?))
    }

    /// What DataFusion makes of a batch of one row: no result if it does not pass.
    fn of_row(&self, row: &RecordBatch) -> Result<Option<ScalarValue>> {
        for conjunct in self.filter.iter().flat_map(split_conjunction) {
            if batch_filter(row, conjunct)?.num_rows() == 0 {
                return Ok(None);
            }
        }
        ScalarValue::try_from_array(&self.output.evaluate(row)?.into_array(1)?, 0).map(Some)
    }

    /// Whether two NaNs meet in some operation. Which comes out is up to the compiler, DataFusion's too.
    fn is_unspecified(&self, row: &RecordBatch) -> bool {
        let is_nan = |operand: &&&PhysicalExprRef| {
            let value = operand.evaluate(row).and_then(|value| ScalarValue::try_from_array(&value.into_array(1)?, 0));
            value.is_ok_and(|value| as_float(&value).is_some_and(f64::is_nan))
        };
        let has_two = |expr: &PhysicalExprRef| {
            Ok(expr.data_type(&row.schema())?.is_floating() && expr.children().iter().filter(is_nan).count() > 1)
        };
        self.filter.iter().chain([&self.output]).any(|expr| expr.exists(has_two).unwrap_or(false))
    }

    fn agree(&self, ours: &ScalarValue, theirs: &ScalarValue) -> bool {
        let Some((a, b)) = as_float(ours).zip(as_float(theirs)).filter(|_| ours.data_type() == theirs.data_type())
        else {
            return ours == theirs;
        };
        let (epsilon, least) = if ours.data_type() == DataType::Float32 {
            (f32::EPSILON.into(), f32::MIN_POSITIVE.into())
        } else {
            (f64::EPSILON, f64::MIN_POSITIVE)
        };
        let is_near = self.is_approximate && (a - b).abs() <= 6.0 * epsilon * b.abs().max(least);
        is_near || (a == b || a.is_nan() && b.is_nan()) && a.is_sign_negative() == b.is_sign_negative()
    }
}

fn as_float(value: &ScalarValue) -> Option<f64> {
    match *value {
        ScalarValue::Float32(value) => value.map(f64::from),
        ScalarValue::Float64(value) => value,
        _ => None,
    }
}

async fn values(ctx: &SessionContext, plan: Plan) -> Result<Vec<ScalarValue>> {
    let all = concat_batches(&plan.schema(), &collect(plan, ctx.task_ctx()).await?)?;
    all.columns()
        .iter()
        .flat_map(|column| (0..column.len()).map(|row| ScalarValue::try_from_array(column, row)))
        .collect()
}

fn is_division_by_zero(error: &DataFusionError) -> bool {
    matches!(error.find_root(), DataFusionError::ArrowError(error, _) if matches!(**error, ArrowError::DivideByZero))
}

/// Whether the query was compiled, or how it went wrong.
async fn check(ctx: &SessionContext, query: &Query, batch: &RecordBatch) -> Result<bool, Box<dyn std::error::Error>> {
    let rule = CompileExpressions::new().with_min_rows(0);
    let compile = |plan: Plan| rule.optimize(plan, &Default::default());
    let Ok(whole) = query.on(batch) else { return Ok(false) };
    let whole = compile(whole)?;
    if whole.name() != "CompiledExec" || !whole.children()[0].children().is_empty() {
        return Ok(false);
    }
    let rows = Vec::from_iter((0..batch.num_rows()).map(|row| batch.slice(row, 1)));
    let outcomes = Vec::from_iter(rows.iter().map(|row| (!query.is_unspecified(row)).then(|| query.of_row(row))));
    let only = |is_kept: &dyn Fn(&Option<Result<_>>) -> bool| {
        filter_record_batch(batch, &BooleanArray::from_iter(outcomes.iter().map(|it| Some(is_kept(it)))))
    };

    let good = query.on(&only(&|outcome| matches!(outcome, Some(Ok(_))))?)?;
    let mut expected = Vec::from_iter(outcomes.iter().flatten().flatten().flatten().cloned());
    let good = if query.is_aggregated {
        let results = expected
            .iter()
            .map(|value| Ok(RecordBatch::try_new(good.schema(), vec![value.to_array()?])?))
            .collect::<Result<Vec<_>>>()?;
        expected =
            values(ctx, query.aggregated(MemorySourceConfig::try_new_exec(&[results], good.schema(), None)?)?).await?;
        query.aggregated(good)?
    } else {
        good
    };
    let found = values(ctx, compile(good)?).await?;
    let wrong = (0..found.len().max(expected.len()))
        .find(|&at| found.get(at).zip(expected.get(at)).is_none_or(|(a, b)| !query.agree(a, b)));
    if let Some(at) = wrong {
        let row = rows.iter().zip(&outcomes).filter(|(_, outcome)| matches!(outcome, Some(Ok(Some(_))))).nth(at);
        let row = row
            .map(|(row, _)| Vec::from_iter(row.columns().iter().map(|column| ScalarValue::try_from_array(column, 0))));
        return Err(format!("result {at} is {:?}, expected {:?}, for {row:?}", found.get(at), expected.get(at)).into());
    }

    let specified = Vec::from_iter(outcomes.iter().flatten());
    if specified.iter().any(|outcome| outcome.is_err()) {
        let error = values(ctx, compile(query.on(&only(&Option::is_some)?)?)?).await.err();
        let error = error
            .ok_or_else(|| format!("no error, expected {:?}", specified.iter().find(|outcome| outcome.is_err())))?;
        let row: usize = error
            .to_string()
            .split(", row ")
            .nth(1)
            .and_then(|rest| rest.lines().next()?.parse().ok())
            .ok_or("the error names no row")?;
        if !specified[row].as_ref().is_err_and(|expected| is_division_by_zero(expected) == is_division_by_zero(&error))
        {
            return Err(format!("{error}, expected {:?}", specified[row]).into());
        }
    }
    Ok(true)
}

#[tokio::test]
async fn random_queries_agree_with_datafusion() {
    let seeds = std::env::var("TIGHTLOOP_SEEDS").unwrap_or("0..400".into());
    let [first, end] = <[&str; 2]>::from(seeds.split_once("..").unwrap()).map(|seed| seed.parse::<u64>().unwrap());
    let (ctx, mut compiled, mut failures) = (SessionContext::new(), 0, Vec::new());
    for (seed, (query, batch)) in (first..end).filter_map(|seed| Some((seed, Query::random(&ctx, seed)?))) {
        match check(&ctx, &query, &batch).await {
            Ok(is_compiled) => compiled += u64::from(is_compiled),
            Err(failure) => {
                let plan = query.on(&batch).map(|plan| displayable(&*plan).indent(false).to_string());
                failures.push(format!("seed {seed}: {failure}\n{:.900}", plan.unwrap_or_default()));
            }
        }
    }
    println!("{compiled} queries were compiled and agree");
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures[..failures.len().min(12)].join("\n"));
    assert!(2 * compiled > end - first, "only {compiled} were compiled");
}
