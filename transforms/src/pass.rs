//! What a pass is, and what it is given.

use std::fmt;
use std::ops::{Deref, DerefMut};

use tightloop_ir::{Diagnostic, Module, Op, Position, Rewriter};

/// A rewrite of a whole module. It keeps no state between runs, so one object serves any number of modules.
pub trait Pass: Send + Sync + 'static {
    /// The name in pipelines, remarks and dumps.
    fn name(&self) -> &str;

    /// Rewrites a verified module into another. After an error, the module may be partly rewritten.
    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic>;
}

/// The module that a pass works on and the place for its remarks. Dereferences to a [`Rewriter`].
#[derive(Debug)]
pub struct PassContext<'m> {
    rewriter: Rewriter<'m>,
    pass: &'m str,
    /// `None` if nobody listens.
    remarks: Option<Vec<Remark>>,
}

impl<'m> PassContext<'m> {
    pub(crate) fn new(module: &'m mut Module, pass: &'m str, wants_remarks: bool) -> Self {
        Self { rewriter: Rewriter::new(module), pass, remarks: wants_remarks.then(Vec::new) }
    }

    /// Whether anybody reads remarks.
    pub fn wants_remarks(&self) -> bool {
        self.remarks.is_some()
    }

    /// Says what became of `op`, or why it was left alone. The message is formatted only if somebody reads it.
    pub fn remark(&mut self, op: Op, message: impl fmt::Display) {
        if let Some(remarks) = &mut self.remarks {
            remarks.push(Remark::about(self.pass, &self.rewriter, op, message.to_string()));
        }
    }

    /// Runs another pass as a part of this one.
    pub(crate) fn without_remarks(&mut self, pass: &dyn Pass) -> Result<(), Diagnostic> {
        let remarks = self.remarks.take();
        let outcome = pass.run(self);
        self.remarks = remarks;
        outcome
    }

    pub(crate) fn into_remarks(self) -> Vec<Remark> {
        self.remarks.unwrap_or_default()
    }
}

impl<'m> Deref for PassContext<'m> {
    type Target = Rewriter<'m>;

    fn deref(&self) -> &Rewriter<'m> {
        &self.rewriter
    }
}

impl DerefMut for PassContext<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.rewriter
    }
}

/// What a pass did to an op, or why it did not. The wording may change between releases.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pass: String,
    position: Option<Position>,
    message: String,
}

impl Remark {
    #[doc(hidden)]
    pub fn new(pass: &str, position: Option<Position>, message: String) -> Self {
        Self { pass: pass.to_owned(), position, message }
    }

    pub(crate) fn about(pass: &str, module: &Module, op: Op, message: String) -> Self {
        let location = module.location(op);
        Self::new(pass, module.origin(location).or_else(|| module.position(location)), message)
    }

    /// The name of the pass that speaks.
    pub fn pass(&self) -> &str {
        &self.pass
    }

    /// Where the op stands, or the line of a front end's own source that its `loc(...)` names.
    pub fn position(&self) -> Option<&Position> {
        self.position.as_ref()
    }

    /// What the pass says.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(position) = &self.position {
            write!(f, "{position}: ")?;
        }
        write!(f, "remark: {} [{}]", self.message, self.pass)
    }
}
