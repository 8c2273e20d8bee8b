//! Lists of passes: building and running them.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use tightloop_interfaces::internal::attribute;
use tightloop_ir::{Diagnostic, DiagnosticKind, Module};

use crate::{Pass, PassContext, Remark};

/// Passes that run one after another.
#[derive(Clone, Default)]
pub struct Pipeline {
    passes: Vec<Arc<dyn Pass>>,
    verifies_each: bool,
}

/// Watches a pipeline run.
pub trait Observer {
    /// Whether passes should explain themselves, which takes a little time.
    fn wants_remarks(&self) -> bool {
        false
    }

    /// Takes each remark of a pass, once that has finished.
    fn remark(&mut self, _remark: Remark) {}

    /// Sees the module as a pass has left it.
    fn after_pass(&mut self, _pass: &str, _module: &Module) {}
}

/// Collects the remarks.
impl Observer for Vec<Remark> {
    fn wants_remarks(&self) -> bool {
        true
    }

    fn remark(&mut self, remark: Remark) {
        self.push(remark);
    }
}

struct Unobserved;

impl Observer for Unobserved {}

impl Pipeline {
    /// No passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `pass` at the end.
    #[must_use]
    pub fn then(mut self, pass: impl Pass) -> Self {
        self.passes.push(Arc::new(pass));
        self
    }

    /// Adds the passes of `other` at the end.
    #[must_use]
    pub fn append(mut self, other: Self) -> Self {
        self.passes.extend(other.passes);
        self
    }

    /// Drops every pass of this name.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.passes.retain(|pass| pass.name() != name);
        self
    }

    /// Whether to verify the module after each pass, so that an error names the pass at fault. Builds with debug
    /// assertions always do.
    #[must_use]
    pub fn verify_each(self, on: bool) -> Self {
        Self { verifies_each: on, ..self }
    }

    /// The names of the passes, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.passes.iter().map(|pass| pass.name())
    }

    /// Verifies `module` and runs the passes on it. A panic in one is an error.
    pub fn run(&self, module: &mut Module) -> Result<(), Diagnostic> {
        self.run_observed(module, &mut Unobserved)
    }

    /// [`Self::run`], watched by `observer`.
    pub fn run_observed(&self, module: &mut Module, observer: &mut dyn Observer) -> Result<(), Diagnostic> {
        module.verify()?;
        if observer.wants_remarks() {
            planned(module).for_each(|remark| observer.remark(remark));
        }
        for pass in &self.passes {
            let mut cx = PassContext::new(module, pass.name(), observer.wants_remarks());
            let outcome = catch_unwind(AssertUnwindSafe(|| pass.run(&mut cx))).unwrap_or_else(|panic| {
                let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                let message = format!("the pass '{}' panicked: {}", pass.name(), reason.unwrap_or("no message"));
                Err(Diagnostic::new(DiagnosticKind::Internal, message))
            });
            cx.into_remarks().into_iter().for_each(|remark| observer.remark(remark));
            outcome?;
            observer.after_pass(pass.name(), module);
            if self.verifies_each || cfg!(debug_assertions) {
                module.verify().map_err(|broken| {
                    let message = format!("the pass '{}' left invalid IR: {}", pass.name(), broken.message());
                    Diagnostic::new(DiagnosticKind::Internal, message).at(broken.position().cloned())
                })?;
            }
        }
        Ok(())
    }
}

/// What the planner of arrays, which runs before any pass, has said of its choices.
fn planned(module: &Module) -> impl Iterator<Item = Remark> {
    module.walk(module.root()).filter_map(|op| {
        let choice = module.as_str(module.attribute(op, attribute::PLAN)?)?;
        Some(Remark::about("plan", module, op, choice.escape_debug().to_string()))
    })
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
