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
        math::POWF => 80.0,
        math::ERF | math::TANH | math::LOG | math::LOG2 | math::LOG10 | math::LOG1P | math::SIN | math::COS => 30.0,
        _ if expands(module, op, target) || !has_vector_form(module, op, target) => 20.0,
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
    use math::{COS, ERF, EXP, EXP2, EXPM1, LOG, LOG1P, LOG2, LOG10, SIN, TANH};
    let element = |position| {
        let ty = module.ty(module.operand(op, position));
        let is_fixed = module.as_vector(ty).map_or(!module.is_tensor(ty), |vector| vector.scalable.is_empty());
        Format::of(module, module.element_type(ty)).filter(|_| is_fixed)
    };
    let pays = match module.kind(op) {
        EXP | EXP2 | EXPM1 | TANH | ERF | LOG | LOG2 | LOG10 | LOG1P | SIN | COS => true,
        // On `f64` this needs exact products, which cost more than the call without a fused multiply-add.
        math::POWF => target.has_fma() || element(0) != Some(Format::F64),
        math::FPOWI => element(1).is_some(),
        math::IPOWI => {
            let exponent = arith::constant_integer(module, module.operand(op, 1));
            exponent.is_none_or(|exponent| exponent >= 0) && element(0) != Some(Format::Int(1))
        }
        _ => false,
    };
    pays && element(0).is_some()
}
