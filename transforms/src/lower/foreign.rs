//! `--expand-ops`: lets each op from another crate rewrite itself, until only ops that cannot are left.

use tightloop_interfaces::internal::expand_all;
use tightloop_ir::Diagnostic;

use crate::{Pass, PassContext};

/// Replaces each op that implements [`Expand`](tightloop_interfaces::Expand) by what it expands to.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ExpandOps;

impl Pass for ExpandOps {
    fn name(&self) -> &str {
        "expand-ops"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        expand_all(cx, |_, _| true)
    }
}
