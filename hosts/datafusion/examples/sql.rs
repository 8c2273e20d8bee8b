//! Runs the SQL statements of files, and prints each query's rows as CSV and its best time, planning included.

use std::error::Error;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::csv::WriterBuilder;
use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::SessionContext;
use datafusion::sql::parser::{DFParser, Statement};
use datafusion::sql::sqlparser::ast;

#[derive(Parser)]
struct Options {
    /// Leave out tightloop's rule
    #[arg(long)]
    plain: bool,
    /// Run each query this many times
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

#[tokio::main]
async fn main() -> ExitCode {
    let options = Options::parse();
    let builder = SessionStateBuilder::new_with_default_features();
    let ctx = SessionContext::new_with_state(
        if options.plain { builder } else { tightloop_datafusion::install(builder) }.build(),
    );
    for file in &options.files {
        if let Err(error) = run_file(&ctx, file, options.repeat).await {
            eprintln!("{}: error: {error}", file.display());
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

async fn run_file(ctx: &SessionContext, file: &Path, repeat: u32) -> Result<(), Box<dyn Error>> {
    let text = std::fs::read_to_string(file)?;
    for statement in DFParser::parse_sql(text.trim_start_matches('\u{feff}'))? {
        let is_query = matches!(&statement, Statement::Statement(it) if matches!(**it, ast::Statement::Query(_)));
        let (mut rows, mut best) = (Vec::new(), Duration::MAX);
        for _ in 0..if is_query { repeat } else { 1 } {
            let start = Instant::now();
            rows = run(ctx, statement.clone()).await?;
            best = best.min(start.elapsed());
        }
        let mut writer = WriterBuilder::new().with_header(false).build(stdout().lock());
        rows.iter().filter(|batch| batch.num_columns() > 0).try_for_each(|batch| writer.write(batch))?;
        if is_query {
            writeln!(writer.into_inner(), "best {:.3} ms", best.as_secs_f64() * 1e3)?;
        }
    }
    Ok(())
}

async fn run(ctx: &SessionContext, statement: Statement) -> datafusion::error::Result<Vec<RecordBatch>> {
    let plan = ctx.state().statement_to_plan(statement).await?;
    ctx.execute_logical_plan(plan).await?.collect().await
}
