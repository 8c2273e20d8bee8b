//! Rewrites powers and transcendental functions as plain arithmetic, which works on whole vectors.
//!
//! ```mlir
//! %y = math.fpowi %x, %c3 : f32, i32    // becomes    %s = arith.mulf %x, %x : f32
//!                                       //            %y = arith.mulf %x, %s : f32
//! ```
//!
//! A scalar gets the same ops as each lane of a vector, and no lane's result depends on another lane. So an element
//! has the same bits in the body of a loop and in its remainder, at every vector width.

mod coefficients;
mod exponential;
mod lanes;
mod logarithm;
mod powers;
mod trigonometry;

use hashbrown::HashMap;
use tightloop_ir::dialect::{arith, func, math};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{Diagnostic, Module, Op, Type};

use self::lanes::{Emitter, Lanes};
use crate::{Pass, PassContext, Target};

/// `--expand-math`: inlines `ipowi` and `fpowi` exactly, and `exp`, `exp2`, `expm1`, `log`, `log2`, `log10`, `log1p`,
/// `tanh`, `erf`, `sin`, `cos` and `powf` to within 3 units in the last place.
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
            let (formula, operands) = (formula(cx, op, self.target), cx.operands(op).to_vec());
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

/// Whether this pass turns `op` into arithmetic. The backend runs the other functions lane by lane.
pub(crate) fn expands(module: &Module, op: Op, target: Target) -> bool {
    formula(module, op, target).is_some()
}

enum Formula {
    Unary(fn(Lanes<'_>) -> Lanes<'_>),
    Binary(for<'e> fn(Lanes<'e>, Lanes<'e>) -> Lanes<'e>),
    /// Works in the operands' own types.
    Power(for<'e> fn(Lanes<'e>, Lanes<'e>) -> Lanes<'e>),
}

fn formula(module: &Module, op: Op, target: Target) -> Option<Formula> {
    let element = |position| {
        let ty = module.ty(module.operand(op, position));
        let is_fixed = module.as_vector(ty).map_or(!module.is_tensor(ty), |vector| vector.scalable.is_empty());
        Format::of(module, module.element_type(ty)).filter(|_| is_fixed)
    };
    let formula = match module.kind(op) {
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
        // On `f64` this needs exact products, which cost more than the call without a fused multiply-add.
        math::POWF if target.has_fma() || element(0)? != Format::F64 => Formula::Binary(logarithm::powf),
        math::FPOWI if element(1).is_some() => Formula::Power(powers::fpowi),
        math::IPOWI if arith::constant_integer(module, module.operand(op, 1)).is_none_or(|exponent| exponent >= 0) => {
            Some(Formula::Power(powers::ipowi)).filter(|_| element(0) != Some(Format::Int(1)))?
        }
        _ => return None,
    };
    element(0).map(|_| formula)
}

fn in_f32_or_f64<'e>(x: Lanes<'e>, function: impl FnOnce(Lanes<'e>) -> Lanes<'e>) -> Lanes<'e> {
    function(if x.ty() == Type::F64 { x } else { x.to(Type::F32) }).to(x.ty())
}
