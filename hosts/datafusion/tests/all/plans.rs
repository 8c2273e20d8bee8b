//! What the rule makes of SQL, and that the rows stay the same.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::util::pretty::pretty_format_batches;
use datafusion::common::ScalarValue;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::SessionStateBuilder;
use datafusion::logical_expr::{Volatility, create_udf};
use datafusion::physical_plan::displayable;
use datafusion::prelude::{SessionConfig, SessionContext};
use tightloop_datafusion::install;

const TABLES: [&str; 2] = [
    "CREATE TABLE t AS SELECT value AS id, nullif(value % 11, 3) AS a, CAST(value % 7 AS INT) AS b, value % 100 / 4.0 AS x,
        CAST(value % 1000 / 100.0 AS DECIMAL(15, 2)) AS price, 'n' || (value % 20) AS name FROM range(100000)",
    "CREATE TABLE small AS SELECT * FROM (VALUES (12, 4), (5, 0), (9, NULL)) AS rows(n, d)",
];

async fn session(has_rule: bool, partitions: usize) -> SessionContext {
    let builder = SessionStateBuilder::new_with_default_features()
        .with_config(SessionConfig::new().with_target_partitions(partitions));
    let ctx = SessionContext::new_with_state(if has_rule { install(builder) } else { builder }.build());
    for table in TABLES {
        ctx.sql(table).await.unwrap();
    }
    ctx
}

async fn rows(ctx: &SessionContext, query: &str) -> Result<String> {
    Ok(pretty_format_batches(&ctx.sql(query).await?.collect().await?)?.to_string())
}

async fn plan(ctx: &SessionContext, query: &str) -> String {
    displayable(&*ctx.sql(query).await.unwrap().create_physical_plan().await.unwrap()).indent(false).to_string()
}

#[tokio::test]
async fn what_gains_is_compiled_and_gives_the_same_rows() {
    let queries = [
        ("SELECT sum(a * id), count(*) FROM t WHERE b < 3", "CompiledExec: filter=b < 3, aggr=[sum(a * id), count(1)]"),
        (
            "SELECT avg(price), avg(x), min(a) FILTER (WHERE b = 1), max(x) FROM t WHERE name LIKE 'n1%'",
            "filter=starts_with(name, 'n1'), aggr=[avg(price)",
        ),
        ("SELECT sum(a), avg(x), count(a) FROM t WHERE a * 2 > 50", "aggr=[sum(a), avg(x), count(a)]"),
        (
            "SELECT id, name, a * id + 1 FROM t WHERE id % 9973 = 5 ORDER BY id",
            "CompiledExec: filter=id % 9973 = 5, expr=[id, name, a * id + 1]",
        ),
        ("SELECT b, sum(a * id - 1), median(x * x + x) FROM t GROUP BY b ORDER BY b", "AggregateExec"),
        ("SELECT count(DISTINCT a * 2 + id % 5), count(*) FROM t WHERE length(name) = 2 AND x * x > 9", "compiled(x@"),
        (
            "SELECT id, CASE WHEN a * id > 50 THEN name ELSE upper(name) END FROM t ORDER BY id DESC LIMIT 12",
            "CASE WHEN compiled(a@",
        ),
        (
            "SELECT count(*), sum(l.a + r.a * 2) FROM t l JOIN t r ON l.id = r.id + 1 WHERE l.x > 3 AND l.b <> 2",
            "CompiledExec: filter=x > 3.0 AND b <> 2",
        ),
        ("SELECT id, sum(id * 2 + 1) OVER (ORDER BY id) FROM t WHERE id % 9973 = 5 ORDER BY id", "CompiledExec"),
    ];
    for partitions in [1, 3] {
        let (plain, ctx) = (session(false, partitions).await, session(true, partitions).await);
        for (query, compiled) in queries {
            let plan = plan(&ctx, query).await;
            assert!(plan.contains(compiled), "{plan}");
            assert_eq!(rows(&ctx, query).await.unwrap(), rows(&plain, query).await.unwrap(), "{plan}");
        }
        assert!(rows(&ctx, &format!("EXPLAIN FORMAT TREE {}", queries[0].0)).await.unwrap().contains("CompiledExec"));
    }
}

#[tokio::test]
async fn what_would_not_gain_is_left_alone() {
    let ctx = session(true, 1).await;
    ctx.register_udf(create_udf(
        "exp",
        vec![DataType::Float64],
        DataType::Float64,
        Volatility::Immutable,
        Arc::new(|_| Ok(ScalarValue::from(7.0).into())),
    ));
    let deep = format!("SELECT count(*) FROM t WHERE {} LIMIT 1", vec!["length(name) > 1"; 300].join(" OR "));
    let queries = [
        "SELECT a + id FROM t",
        "SELECT sum(a) FROM t",
        "SELECT n * d + 1 FROM small",
        "SELECT id FROM t WHERE a * id > 9 LIMIT 3",
        "SELECT exp(x * 2) FROM t",
        &deep,
    ];
    for query in queries {
        let plan = plan(&ctx, query).await;
        assert!(!plan.to_lowercase().contains("compiled"), "{plan}");
    }
}

#[tokio::test]
async fn a_guarded_division_is_safe_in_a_table_of_any_size() {
    let ctx = session(true, 1).await;
    let expected = rows(&ctx, "SELECT * FROM (VALUES (true), (false), (NULL)) AS rows(r)").await.unwrap();
    assert_eq!(rows(&ctx, "SELECT d <> 0 AND n / d > 2 AS r FROM small").await.unwrap(), expected);
}

#[tokio::test]
async fn an_error_is_of_datafusions_kind_and_names_its_expression() {
    let error = rows(&session(true, 1).await, "SELECT sum(1 + id / (id - 4711)) FROM t").await.unwrap_err();
    assert!(
        matches!(error.find_root(), DataFusionError::ArrowError(root, _) if matches!(**root, ArrowError::DivideByZero))
    );
    assert!(error.to_string().starts_with("division by zero in `id / (id - 4711)`, row 4711"), "{error}");
}
