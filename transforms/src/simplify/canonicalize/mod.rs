//! `--canonicalize`: folds constants, applies identities, and removes dead code and needless control flow.
//!
//! ```text
//! %c = arith.addi %one, %one                    %c2 = arith.constant 2
//! %r = scf.if %true { yield %c } else {..}  =>  return %c2
//! return %r
//! ```
//!
//! Every rule keeps each defined result bit for bit, and none relies on `fastmath` flags.

mod arithmetic;
mod control;
mod loops;
mod shaped;
mod vectors;

use tightloop_ir::dialect::{affine, arith, cf, func, memref, scf, tensor, vector};
use tightloop_ir::{Diagnostic, Op, Rewriter, Traits, Value};

use crate::rewrite::cfg;
use crate::rewrite::greedy::rewrite_greedily;
use crate::{Pass, PassContext};

/// Folds constants, applies identities, and removes dead code and needless control flow.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Canonicalize;

impl Pass for Canonicalize {
    fn name(&self) -> &str {
        "canonicalize"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        /// Folded branches let blocks merge, and merged blocks let more be folded.
        const ROUNDS: usize = 8;
        // First, since in an unreachable block a value may be defined by itself.
        cfg::simplify_all(cx);
        for _ in 0..ROUNDS {
            rewrite_greedily(cx, |rewriter, op| _ = simplify(rewriter, op));
            if !cfg::simplify_all(cx) {
                break;
            }
        }
        Ok(())
    }
}

/// `None` if a rule declined, and so changed nothing.
type Rewritten = Option<()>;

fn simplify(rewriter: &mut Rewriter<'_>, op: Op) -> Rewritten {
    let replacement = match rewriter.kind(op) {
        scf::FOR => return loops::simplify_for(rewriter, op),
        scf::WHILE => return loops::simplify_while(rewriter, op),
        scf::PARALLEL | scf::FORALL | affine::FOR | affine::PARALLEL => return loops::remove_loop(rewriter, op),
        scf::IF => return control::simplify_if(rewriter, op),
        scf::INDEX_SWITCH => return control::pick_case(rewriter, op),
        scf::EXECUTE_REGION => return control::inline_region(rewriter, op),
        cf::COND_BR | cf::SWITCH => return control::pick_successor(rewriter, op),
        cf::ASSERT => return control::remove_true_assertion(rewriter, op),
        func::CALL_INDIRECT => return control::call_directly(rewriter, op),
        memref::LOAD | memref::STORE | vector::LOAD | vector::STORE | tensor::EXTRACT => {
            return shaped::access_source_of_cast(rewriter, op);
        }
        memref::DIM | tensor::DIM => shaped::size(rewriter, op),
        memref::RANK | tensor::RANK => shaped::rank(rewriter, op),
        memref::CAST | tensor::CAST => shaped::cast(rewriter, op),
        affine::APPLY | affine::MIN | affine::MAX => shaped::affine_value(rewriter, op),
        vector::BROADCAST => vectors::broadcast(rewriter, op),
        vector::EXTRACT => vectors::extract(rewriter, op),
        vector::SHAPE_CAST | vector::BITCAST => shaped::same_type(rewriter, op),
        _ if rewriter.has_traits(op, Traits::ELEMENTWISE) && rewriter.kind(op).builtin_def().is_some() => {
            return arithmetic::simplify(rewriter, op);
        }
        _ => return loops::remove_loop(rewriter, op),
    };
    replace(rewriter, op, &[replacement?])
}

fn replace(rewriter: &mut Rewriter<'_>, op: Op, values: &[Value]) -> Rewritten {
    rewriter.replace(op, values);
    Some(())
}

fn is_true(rewriter: &Rewriter<'_>, condition: Value) -> Option<bool> {
    arith::constant_bits(rewriter, condition).map(|bit| bit != 0)
}
