//! `--lift-cf-to-scf`: turns branches into `scf.if` and `scf.while`, and counted loops into `scf.for` over `index`.
//!
//! ```text
//! ^head(%i: i32):                                   scf.for %k = %c0 to %wide_n step %c1 {
//!   %more = arith.cmpi slt, %i, %n                    %i = arith.index_cast %k : index to i32
//!   cf.cond_br %more, ^body, ^exit              =>    ...
//! ^body: ... cf.br ^head(%i + 1)                    }
//! ```
//!
//! Control flow that does not nest, such as a loop with two exits, stays as it is.

mod branches;

use tightloop_ir::Diagnostic;
use tightloop_ir::dialect::scf;

use crate::analysis::counter::CountedWhile;
use crate::rewrite::cfg;
use crate::rewrite::counting::widen_induction_var;
use crate::{Pass, PassContext};

/// Turns branches into `scf.if` and `scf.while`, and counted loops into `scf.for` over `index`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct LiftCfToScf;

impl Pass for LiftCfToScf {
    fn name(&self) -> &str {
        "lift-cf-to-scf"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        for region in cfg::graphs(cx) {
            cfg::simplify(cx, region);
            branches::lift(cx, region);
        }
        // Outer loops first, so that the range of their counters is known to the inner ones.
        for op in cx.walk(cx.root()).collect::<Vec<_>>() {
            let counted = scf::While::new(cx, op).and_then(|looped| CountedWhile::of(cx, looped));
            let lifted = counted.filter(|counted| counted.needs.is_empty()).map(|counted| counted.into_for(cx));
            lifted.or_else(|| scf::For::new(cx, op)).into_iter().for_each(|looped| widen_induction_var(cx, looped));
        }
        Ok(())
    }
}
