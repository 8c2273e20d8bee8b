//! Rewrites powers and transcendental functions as plain arithmetic, which works on whole vectors.
//!
//! ```mlir
//! %y = math.fpowi %x, %c3 : f32, i32    // becomes    %s = arith.mulf %x, %x : f32
//!                                       //            %y = arith.mulf %x, %s : f32
//! ```
//!
//! A scalar gets the same ops as each lane of a vector, and no lane's result depends on another lane. So an element
//! has the same bits in the body of a loop and in its remainder, at every vector width.

mod angles;
mod coefficients;
mod exponential;
mod hyperbolic;
mod lanes;
mod logarithm;
mod powers;
mod trigonometry;

use hashbrown::HashMap;
use tightloop_ir::dialect::{func, math};
use tightloop_ir::{Diagnostic, Op, OpKind, Type};

use self::lanes::{Emitter, Lanes};
use crate::cost::ops::expands;
use crate::{Pass, PassContext, Target};

/// `--expand-math`: inlines `ipowi` and `fpowi` exactly, and the transcendental functions and `cbrt` to within 3 units
/// in the last place.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExpandMath {
    target: Target,
}

impl ExpandMath {
    /// The pass for `target`. Results differ, within their bound, between targets with and without fused multiply-add.
    pub fn new(target: Target) -> Self {
        Self { target }
    }
}

impl Pass for ExpandMath {
    fn name(&self) -> &str {
        "expand-math"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let ops: Vec<Op> = cx.walk(cx.root()).filter(|&op| expands(cx, op, self.target)).collect();
        let mut constants = HashMap::new();
        for op in ops {
            let Some(function) = cx.ancestors(op).find(|&outer| cx.kind(outer) == func::FUNC) else { continue };
            let (formula, operands) = (formula(cx.kind(op)), cx.operands(op).to_vec());
            let entry = cx.body(function, 0);
            cx.before(op);
            let emitter = Emitter::new(cx, op, self.target, entry, &mut constants);
            let operand = |position: usize| emitter.lanes(operands[position]);
            let result = match formula {
                Some(Formula::Unary(function)) => in_f32_or_f64(operand(0), function),
                Some(Formula::Binary(function)) => in_f32_or_f64(operand(0), |x| function(x, operand(1).to(x.ty()))),
                Some(Formula::Power(function)) => function(operand(0), operand(1)),
                None => continue,
            };
            let result = result.value();
            cx.replace(op, &[result]);
        }
        Ok(())
    }
}

enum Formula {
    Unary(fn(Lanes<'_>) -> Lanes<'_>),
    Binary(for<'e> fn(Lanes<'e>, Lanes<'e>) -> Lanes<'e>),
    /// Works in the operands' own types.
    Power(for<'e> fn(Lanes<'e>, Lanes<'e>) -> Lanes<'e>),
}

fn formula(kind: OpKind) -> Option<Formula> {
    Some(match kind {
        math::EXP => Formula::Unary(exponential::exp),
        math::EXP2 => Formula::Unary(exponential::exp2),
        math::EXPM1 => Formula::Unary(exponential::expm1),
        math::TANH => Formula::Unary(exponential::tanh),
        math::ERF => Formula::Unary(exponential::erf),
        math::LOG => Formula::Unary(logarithm::log),
        math::LOG2 => Formula::Unary(logarithm::log2),
        math::LOG10 => Formula::Unary(logarithm::log10),
        math::LOG1P => Formula::Unary(logarithm::log1p),
        math::SIN => Formula::Unary(trigonometry::sin),
        math::COS => Formula::Unary(trigonometry::cos),
        math::TAN => Formula::Unary(trigonometry::tan),
        math::ASIN => Formula::Unary(angles::asin),
        math::ACOS => Formula::Unary(angles::acos),
        math::ATAN => Formula::Unary(angles::atan),
        math::SINH => Formula::Unary(hyperbolic::sinh),
        math::COSH => Formula::Unary(hyperbolic::cosh),
        math::ASINH => Formula::Unary(hyperbolic::asinh),
        math::ACOSH => Formula::Unary(hyperbolic::acosh),
        math::ATANH => Formula::Unary(hyperbolic::atanh),
        math::ERFC => Formula::Unary(exponential::erfc),
        math::CBRT => Formula::Unary(logarithm::cbrt),
        math::ATAN2 => Formula::Binary(angles::atan2),
        math::POWF => Formula::Binary(logarithm::powf),
        math::FPOWI => Formula::Power(powers::fpowi),
        math::IPOWI => Formula::Power(powers::ipowi),
        _ => return None,
    })
}

fn in_f32_or_f64<'e>(x: Lanes<'e>, function: impl FnOnce(Lanes<'e>) -> Lanes<'e>) -> Lanes<'e> {
    function(if x.ty() == Type::F64 { x } else { x.to(Type::F32) }).to(x.ty())
}
