//! Starts a Ballista scheduler and two executors on loopback, and checks a query's rows against one process's.

use std::error::Error;
use std::fmt::Write;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use ballista::prelude::SessionContextExt;
use ballista_core::JobId;
use ballista_core::config::TaskSchedulingPolicy;
use ballista_executor::execution_engine::{DefaultExecutionEngine, ExecutionEngine, QueryStageExecutor};
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use datafusion::arrow::util::pretty::pretty_format_batches;
use datafusion::physical_plan::{ExecutionPlan, displayable};
use datafusion::prelude::{CsvReadOptions, SessionConfig, SessionContext};
use tightloop_datafusion::{CompileExpressions, CompilingEngine};

const FILES: usize = 8;
const QUERY: &str =
    "SELECT kind, count(*), sum(a * b - a / 7) FROM t WHERE b <> 0 AND a / b > 2 GROUP BY kind ORDER BY kind";

/// Ballista's own engine, which also keeps the text of each plan that it is given.
#[derive(Default)]
struct Witness(Mutex<Vec<String>>);

impl ExecutionEngine for Witness {
    fn create_query_stage_exec(
        &self,
        job: JobId,
        stage: usize,
        task: usize,
        partitions: Vec<usize>,
        plan: Arc<dyn ExecutionPlan>,
        work_dir: &str,
        config: &SessionConfig,
    ) -> datafusion::error::Result<Arc<dyn QueryStageExecutor>> {
        self.0.lock().expect("nothing panics").push(displayable(&*plan).indent(false).to_string());
        DefaultExecutionEngine::new().create_query_stage_exec(job, stage, task, partitions, plan, work_dir, config)
    }
}

fn free_port() -> std::io::Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

async fn answer(ctx: SessionContext, folder: &str) -> Result<String, Box<dyn Error>> {
    ctx.register_csv("t", folder, CsvReadOptions::new()).await?;
    Ok(pretty_format_batches(&ctx.sql(QUERY).await?.collect().await?)?.to_string())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let (table, work) = (tempfile::tempdir()?, tempfile::tempdir()?);
    for file in 0..FILES {
        let mut text = String::from("kind,a,b\n");
        (file..200_000)
            .step_by(FILES)
            .try_for_each(|row| writeln!(text, "{},{},{}", row % 3, row * row % 1009, row % 97 + 1))?;
        std::fs::write(table.path().join(format!("{file}.csv")), text)?;
    }

    let (scheduler, witness) =
        (ballista_scheduler::standalone::new_standalone_scheduler().await?, Arc::new(Witness::default()));
    for _ in 0..2 {
        tokio::spawn(start_executor_process(Arc::new(ExecutorProcessConfig {
            // A cluster needs only this, with `CompilingEngine::default()`.
            override_execution_engine: Some(Arc::new(CompilingEngine::new(CompileExpressions::new(), witness.clone()))),
            // The standalone scheduler cannot tell where a request came from.
            external_host: Some("127.0.0.1".into()),
            scheduler_port: scheduler.port(),
            port: free_port()?,
            grpc_port: free_port()?,
            vcores: 1,
            task_scheduling_policy: TaskSchedulingPolicy::PullStaged,
            work_dir: Some(work.path().display().to_string()),
            ..ExecutorProcessConfig::default()
        })));
    }

    let folder = table.path().display().to_string();
    let rows = answer(SessionContext::remote(&format!("df://localhost:{}", scheduler.port())).await?, &folder).await?;
    assert_eq!(rows, answer(SessionContext::new(), &folder).await?);
    let plans = witness.0.lock().expect("nothing panics");
    let compiled =
        plans.iter().find(|plan| plan.contains("CompiledExec")).ok_or("no executor has compiled anything")?;
    println!("{compiled}\n{rows}");
    Ok(())
}
