//! `--strip-mine-searches`: lets a loop that waits for something rare look ahead through a strip of iterations at once.
//!
//! ```text
//! for i in 0..n {                        for strip in 0..n step 32 {
//!   if x[i] > best {                       if any(x[strip + k] > best for k in 0..32) {
//!     best, at = x[i], i          =>         the loop as it was, from strip to strip + 32
//!   }                                      }
//! }                                      }
//! ```
//!
//! The look ahead is a plain reduction, which the vectorizer takes. It supposes that nothing has changed since the
//! strip began, and that holds up to the first iteration in which something does. So it misses no event, whatever the
//! loop makes of ties and NaN. `records` does this for loops that keep a best value so far, and `exits` for those that
//! leave early.

mod exits;
mod probe;
mod records;

use tightloop_interfaces::is_effect_free;
use tightloop_ir::dialect::{LoopHints, memref, scf};
use tightloop_ir::{Diagnostic, Module, Op};

use crate::analysis::counted::{Counted, loops_in};
use crate::analysis::ops::is_at_most;
use crate::{Pass, PassContext, Target};

/// A longer body is no search.
const MAX_OPS: usize = 128;

/// Lets loops that keep a best value so far, or that leave early, skip the strips in which nothing happens.
#[derive(Clone, Copy, Debug)]
pub struct StripMineSearches {
    target: Target,
}

impl StripMineSearches {
    /// The pass, for vectors of this processor.
    pub fn new(target: Target) -> Self {
        Self { target }
    }
}

impl Pass for StripMineSearches {
    fn name(&self) -> &str {
        "strip-mine-searches"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        for op in loops_in(cx, cx.root()) {
            if cx.results(op).is_empty() && cx.kind(op) == scf::FOR || !is_plain(cx, op) {
                continue;
            }
            let length = match (Counted::new(cx, op), scf::While::new(cx, op)) {
                (Some(looped), _) => records::strip_mine(cx, looped, self.target),
                (_, Some(looped)) => exits::strip_mine(cx, looped, self.target),
                _ => None,
            };
            length.into_iter().for_each(|length| cx.remark(op, format_args!("searched {length} iterations at a time")));
        }
        Ok(())
    }
}

/// Whether the loop is short, loads something, and otherwise only computes, chooses and stores.
fn is_plain(module: &Module, looped: Op) -> bool {
    let is_plain = |op| match module.kind(op) {
        scf::IF | memref::LOAD | memref::STORE => true,
        _ => module.regions(op).is_empty() && is_effect_free(module, op),
    };
    is_at_most(module, looped, MAX_OPS)
        && module.walk(looped).skip(1).all(is_plain)
        && module.walk(looped).any(|op| module.kind(op) == memref::LOAD)
        && !LoopHints::of(module, looped).stays_scalar
}
