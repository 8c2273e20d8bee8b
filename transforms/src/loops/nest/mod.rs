//! `--vectorize-loops`: reorders each loop nest, vectorizes it, and interleaves iterations that share their loads.
//!
//! ```text
//! scf.for %i = 0 to %n step 1 {         scf.if %no_overlap {
//!   %x = memref.load %a[%i]               scf.for %i = 0 to %mid step 64 { vector.load .. vector.store }
//!   memref.store %x, %b[%i]         =>    scf.for %i = %mid to %n step 16 { vector.maskedload .. }
//! }                                     } else { the loop as it was }
//! ```
//!
//! The three steps are one pass because they share one test: each may assume what can be checked before the nest
//! starts, such as that two buffers do not overlap. See `versions`.

mod collapse;
mod jam;
mod reorder;

use tightloop_interfaces::is_effect_free;
use tightloop_ir::dialect::{Access, cf, memref, scf, vector};
use tightloop_ir::{Diagnostic, Module, Op};

use crate::analysis::counted::{Counted, is_innermost, is_loop, outer_loops};
use crate::loops::vectorize::{self, VectorPlan};
use crate::rewrite::versions::Versions;
use crate::{Pass, PassContext, Target};

/// Reorders each nest of `scf.for`, vectorizes it, and interleaves iterations that share their loads.
#[derive(Clone, Copy, Debug)]
pub struct VectorizeLoops {
    target: Target,
}

impl VectorizeLoops {
    /// The pass, for vectors of this processor.
    pub fn new(target: Target) -> Self {
        Self { target }
    }
}

impl Pass for VectorizeLoops {
    fn name(&self) -> &str {
        "vectorize-loops"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let mut pending = outer_loops(cx, cx.root());
        pending.reverse();
        while let Some(op) = pending.pop() {
            match obstacle(cx, op) {
                None => self.optimize(cx, op),
                Some(obstacle) => {
                    let name = cx.name(obstacle).to_owned();
                    match Access::of(cx, obstacle) {
                        Some(access) if cx.is_defined_inside(op, access.base) => {
                            cx.remark(op, format_args!("not vectorized: a '{name}' uses a buffer made in the loop"));
                        }
                        _ => cx.remark(op, format_args!("not vectorized: it holds a '{name}'")),
                    }
                    pending.extend(outer_loops(cx, op).into_iter().rev());
                }
            }
        }
        Ok(())
    }
}

impl VectorizeLoops {
    fn optimize(self, cx: &mut PassContext<'_>, root: Op) {
        let mut versions = Versions::around(cx, root);
        for inner in innermost_loops(cx, &versions) {
            if collapse::collapse(cx, &versions, inner).is_none() {
                reorder::reorder(cx, &mut versions, inner, self.target);
            }
        }
        let plans: Vec<VectorPlan> =
            outer_loops_of(cx, &versions).into_iter().flat_map(|op| vectorize::choose(cx, op, self.target)).collect();
        plans.iter().for_each(|plan| versions.assume(cx, &plan.assumptions));
        for plan in &plans {
            cx.remark(plan.looped.op(), plan);
            vectorize::apply(cx, &mut versions, plan);
        }
        for inner in innermost_loops(cx, &versions) {
            if !cx.is_erased(inner.op()) {
                jam::jam_around(cx, &mut versions, inner, self.target);
            }
        }
        versions.finish(cx);
    }
}

fn outer_loops_of(module: &Module, versions: &Versions) -> Vec<Op> {
    let of = |op| if is_loop(module, op) { vec![op] } else { outer_loops(module, op) };
    module.ops(versions.block(module)).flat_map(of).collect()
}

fn innermost_loops(module: &Module, versions: &Versions) -> Vec<Counted> {
    let ops = module.ops(versions.block(module)).flat_map(|op| module.walk(op));
    ops.filter_map(|op| Counted::new(module, op)).filter(|looped| is_innermost(module, looped.op())).collect()
}

/// The first op that keeps `root` from being analysed as one nest: one that does more than to compute, assert, or
/// access a buffer from outside.
fn obstacle(module: &Module, root: Op) -> Option<Op> {
    module.walk(root).find(|&op| match module.kind(op) {
        scf::FOR | scf::WHILE | scf::IF | cf::ASSERT => false,
        memref::ATOMIC_RMW | vector::TRANSFER_READ | vector::TRANSFER_WRITE => true,
        _ => match Access::of(module, op) {
            Some(access) => {
                let layout = module.as_memref(module.ty(access.base)).and_then(|ty| ty.strided());
                layout.is_none() || module.is_defined_inside(root, access.base)
            }
            None => !module.regions(op).is_empty() || !is_effect_free(module, op),
        },
    })
}
