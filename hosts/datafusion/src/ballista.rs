//! The rule in Ballista's executors. Plans travel as they are, and each executor compiles for its own processor.

use std::sync::Arc;

use ballista_core::JobId;
use ballista_executor::execution_engine::{DefaultExecutionEngine, ExecutionEngine, QueryStageExecutor};
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::SessionConfig;

use crate::rule::CompileExpressions;

/// An engine for `ExecutorProcessConfig::override_execution_engine`, which applies the rule to each stage.
pub struct CompilingEngine {
    rule: CompileExpressions,
    engine: Arc<dyn ExecutionEngine>,
}

impl CompilingEngine {
    /// Hands the plans that `rule` makes to `engine`.
    pub fn new(rule: CompileExpressions, engine: Arc<dyn ExecutionEngine>) -> Self {
        Self { rule, engine }
    }
}

impl Default for CompilingEngine {
    fn default() -> Self {
        Self::new(CompileExpressions::new(), Arc::new(DefaultExecutionEngine::new()))
    }
}

impl ExecutionEngine for CompilingEngine {
    fn create_query_stage_exec(
        &self,
        job: JobId,
        stage: usize,
        task: usize,
        partitions: Vec<usize>,
        plan: Arc<dyn ExecutionPlan>,
        work_dir: &str,
        config: &SessionConfig,
    ) -> Result<Arc<dyn QueryStageExecutor>> {
        let plan = self.rule.optimize(plan, config.options())?;
        self.engine.create_query_stage_exec(job, stage, task, partitions, plan, work_dir, config)
    }
}
