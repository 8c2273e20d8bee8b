//! A record of one compilation: the time of each stage, the IR after it, and the remarks.

use std::time::{Duration, Instant};

use tightloop_backend_cranelift::Program;
use tightloop_ir::Module;
use tightloop_transforms::{Observer, Remark};

/// What [`Jit::compile_traced`](crate::Jit::compile_traced) saw, up to the error if there was one.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    wants_ir: bool,
    wants_remarks: bool,
    stages: Vec<Stage>,
    remarks: Vec<Remark>,
}

/// One pass, or the backend.
#[derive(Clone, Debug)]
pub struct Stage {
    name: String,
    time: Duration,
    ir: Option<String>,
}

impl Trace {
    /// Records only the time of each stage.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also records the IR after each pass.
    #[must_use]
    pub fn with_ir(self) -> Self {
        Self { wants_ir: true, ..self }
    }

    /// Also records what was hoisted, vectorized or threaded, and why the rest was not.
    #[must_use]
    pub fn with_remarks(self) -> Self {
        Self { wants_remarks: true, ..self }
    }

    /// The passes in order, and last the stage called `backend`. The first includes verifying the input.
    pub fn stages(&self) -> impl ExactSizeIterator<Item = &Stage> {
        self.stages.iter()
    }

    /// The remarks, in order.
    pub fn remarks(&self) -> impl ExactSizeIterator<Item = &Remark> {
        self.remarks.iter()
    }

    /// Forgets any earlier compilation, and starts the clock.
    pub(crate) fn start(&mut self) -> Recorder<'_> {
        self.stages.clear();
        self.remarks.clear();
        Recorder { trace: self, since: Instant::now() }
    }
}

impl Stage {
    /// The name of the pass.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How long it took.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// The module as a pass left it, if [`Trace::with_ir`] asked for that.
    pub fn ir(&self) -> Option<&str> {
        self.ir.as_deref()
    }
}

/// The stage that makes loops of StableHLO.
pub(crate) const CONVERSION: &str = "convert-stablehlo-to-loops";

pub(crate) struct Recorder<'t> {
    trace: &'t mut Trace,
    since: Instant,
}

impl Recorder<'_> {
    pub(crate) fn finish(mut self, program: &Program) {
        self.end_stage("backend", None);
        if self.trace.wants_remarks {
            let remark = |(position, message): (_, &str)| Remark::new("backend", position, message.into());
            self.trace.remarks.extend(program.remarks().map(remark));
        }
    }

    fn end_stage(&mut self, name: &str, module: Option<&Module>) {
        let time = self.since.elapsed();
        let ir = module.filter(|_| self.trace.wants_ir).map(Module::to_string);
        self.trace.stages.push(Stage { name: name.into(), time, ir });
        self.since = Instant::now();
    }
}

impl Observer for Recorder<'_> {
    fn wants_remarks(&self) -> bool {
        self.trace.wants_remarks
    }

    fn remark(&mut self, remark: Remark) {
        // The loops of a converted program are nobody's own, so what moved in them, or was said before, is only noise.
        let is_converted = self.trace.stages.first().is_some_and(|first| first.name == CONVERSION);
        let is_detail = ["loop-invariant-code-motion", "promote-memory", "unroll-loops"].contains(&remark.pass());
        if !(is_converted && (is_detail || self.trace.remarks.last() == Some(&remark))) {
            self.trace.remarks.push(remark);
        }
    }

    fn after_pass(&mut self, pass: &str, module: &Module) {
        self.end_stage(pass, Some(module));
    }
}
