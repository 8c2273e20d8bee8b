//! What single ops cost. The unit of time is one simple instruction.

use tightloop_interfaces::internal::is_integer_division;
use tightloop_ir::dialect::{arith, math};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{Module, Op};

use crate::Target;

/// The time of `op` on scalars.
pub(crate) fn weight(module: &Module, op: Op, target: Target) -> f32 {
    match module.kind(op) {
        arith::CONSTANT | arith::INDEX_CAST => 0.25,
        arith::DIVF | math::SQRT | math::RSQRT => 4.0,
        kind if is_integer_division(kind) => 6.0,
        math::POWF | math::ERFC => 80.0,
        // The rare way for large angles is long, and each copy of it takes time to compile.
        math::SIN | math::COS | math::TAN | math::ATAN2 | math::ASINH | math::ACOSH | math::ATANH => 50.0,
        math::EXP | math::EXP2 | math::EXPM1 | math::IPOWI | math::FPOWI => 20.0,
        _ if expands(module, op, target) => 30.0,
        _ if !has_vector_form(module, op, target) => 20.0,
        _ => 1.0,
    }
}

/// Whether the op ends up as instructions on whole vectors.
pub(crate) fn has_vector_form(module: &Module, op: Op, target: Target) -> bool {
    target.is_native(module, op) || expands(module, op, target)
}

/// Whether `op` is worth turning into arithmetic, as `--expand-math` then does. The backend runs the other functions
/// lane by lane.
pub(crate) fn expands(module: &Module, op: Op, target: Target) -> bool {
    use math::*;
    let element = |position| {
        let ty = module.ty(module.operand(op, position));
        let is_fixed = module.as_vector(ty).map_or(!module.is_tensor(ty), |vector| vector.scalable.is_empty());
        Format::of(module, module.element_type(ty)).filter(|_| is_fixed)
    };
    let pays = match module.kind(op) {
        EXP | EXP2 | EXPM1 | ERF | ERFC | LOG | LOG2 | LOG10 | LOG1P | CBRT => true,
        SIN | COS | TAN | ASIN | ACOS | ATAN | ATAN2 | SINH | COSH | TANH | ASINH | ACOSH | ATANH => true,
        // On `f64` this needs exact products, which cost more than the call without a fused multiply-add.
        POWF => target.has_fma() || element(0) != Some(Format::F64),
        FPOWI => element(1).is_some(),
        IPOWI => {
            let exponent = arith::constant_integer(module, module.operand(op, 1));
            exponent.is_none_or(|exponent| exponent >= 0) && element(0) != Some(Format::Int(1))
        }
        _ => false,
    };
    pays && element(0).is_some()
}
