//! `--fuse-multiply-add`: makes one `math.fma` of a product and a sum that both allow it.
//!
//! ```text
//! %p = arith.mulf %a, %b fastmath<contract>
//! %s = arith.addf %p, %c fastmath<contract>   =>  %s = math.fma %a, %b, %c fastmath<contract>
//! ```
//!
//! It runs before loops are copied, so that every copy of an op rounds alike.

use tightloop_ir::dialect::{arith, math};
use tightloop_ir::{Diagnostic, FastMath, Module, NewOp, Op, Rewriter, Type};

use crate::analysis::ops::is_masked;
use crate::{Pass, PassContext, Target};

/// Makes one `math.fma` of a product and a sum that are both marked `fastmath<contract>`, if the processor has it.
#[derive(Clone, Copy, Debug)]
pub struct FuseMultiplyAdd {
    target: Target,
}

impl FuseMultiplyAdd {
    /// The pass, for this processor.
    pub fn new(target: Target) -> Self {
        Self { target }
    }
}

impl Pass for FuseMultiplyAdd {
    fn name(&self) -> &str {
        "fuse-multiply-add"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let is_sum = |&op: &Op| matches!(cx.kind(op), arith::ADDF | arith::SUBF) && may_fuse(cx, op);
        for sum in cx.walk(cx.root()).filter(|_| self.target.has_fma()).filter(is_sum).collect::<Vec<_>>() {
            fuse(cx, sum);
        }
        Ok(())
    }
}

fn may_fuse(module: &Module, op: Op) -> bool {
    arith::fastmath(module, op).contains(FastMath::CONTRACT)
        && matches!(module.element_type(module.ty(module.result(op))), Type::F32 | Type::F64)
        && !is_masked(module, op)
}

fn fuse(rewriter: &mut Rewriter<'_>, sum: Op) -> Option<()> {
    let product_at = |side| {
        let term = Some(rewriter.operand(sum, side)).filter(|&term| rewriter.only_use(term).is_some())?;
        Some((side, rewriter.defined_by(term, arith::MULF).filter(|&product| may_fuse(rewriter, product))?))
    };
    let (side, product) = product_at(1).or_else(|| product_at(0))?;
    let mut operands = [rewriter.operand(product, 0), rewriter.operand(product, 1), rewriter.operand(sum, 1 - side)];
    rewriter.before(sum);
    if rewriter.kind(sum) == arith::SUBF {
        let subtracted = if side == 1 { 0 } else { 2 };
        operands[subtracted] = arith::apply(rewriter, arith::NEGF, &[operands[subtracted]]);
    }
    let fused = NewOp::new(math::FMA).operands(&operands).property("fastmath", rewriter.property(sum, "fastmath"));
    let fused = rewriter.create_value(fused, rewriter.ty(operands[0]));
    rewriter.replace(sum, &[fused]);
    rewriter.erase(product);
    Some(())
}
