//! What things cost, in units of one addition on a vector's worth of elements, and how large the unknown is.

use tightloop_interfaces::Machine;
use tightloop_ir::dialect::{Mixed, arith, math, scf};
use tightloop_ir::{Definition, Module, Op, Traits, Type, Value};

/// What a size or a number of trips counts as when only the running kernel knows it.
pub(super) const UNKNOWN_SIZE: f64 = 1000.0;

pub(super) const LOAD: f64 = 1.0;
/// What a load costs more when neighbouring elements do not come from neighbouring addresses.
pub(super) const STRIDE: f64 = 3.0;
/// Writing an element to a temporary that stays in the nearest caches.
pub(super) const NEAR_STORE: f64 = 1.5;
/// Writing an element to a temporary that does not, and fetching it again.
pub(super) const FAR_STORE: f64 = 5.0;
/// Setting up a nest and its temporary, in the same unit spread over single elements.
pub(super) const NEST: f64 = 200.0;

/// A temporary of up to this many elements stays in the nearest caches.
pub(super) const NEAR_ELEMENTS: f64 = 8192.0;
/// One of more than this many does not.
pub(super) const FAR_ELEMENTS: f64 = 4.0 * NEAR_ELEMENTS;
/// The optimizer copies the operands of a large product to panels and strips, and does this much work on the way for free.
pub(super) const PACKED: f64 = LOAD + STRIDE + 2.0;
/// A reduction with more work is a contraction, whose code is too large to have twice.
pub(super) const LONG_REDUCTION: f64 = 128.0;
/// A row of fewer elements is too short to be worth a loop of its own.
pub(super) const MIN_ROW: f64 = 32.0;
/// A loop of up to this many trips counts as straight-line code, which the optimizer makes of it.
pub(super) const SHORT_LOOP: f64 = 8.0;

/// A loop with more work than this leaves few registers to spare.
pub(super) const CROWDED: f64 = 24.0;

/// The work of `op` alone.
pub(super) fn work(module: &Module, op: Op) -> f64 {
    let is_addressing = || module.operands(op).iter().all(|&operand| module.ty(operand) == Type::INDEX);
    match module.kind(op) {
        arith::DIVSI | arith::DIVUI | arith::REMSI | arith::REMUI | arith::CEILDIVSI | arith::CEILDIVUI => 8.0,
        // The optimizer multiplies instead.
        arith::DIVF if is_power_of_two(module, module.operand(op, 1)) => 1.0,
        arith::DIVF | math::SQRT | math::RSQRT | math::FPOWI | math::IPOWI => 8.0,
        arith::REMF => 40.0,
        arith::BITCAST => 0.0,
        // What not every machine has an instruction for becomes a polynomial or a call.
        _ if !Machine::default().is_native(module, op) && module.as_float(module.ty(module.result(op))).is_some() => {
            20.0
        }
        _ if is_addressing() || module.has_traits(op, Traits::TERMINATOR) => 0.0,
        _ => 1.0,
    }
}

fn is_power_of_two(module: &Module, float: Value) -> bool {
    let fraction_bits = if module.ty(float) == Type::F64 { 52 } else { 23 };
    arith::constant_bits(module, float).is_some_and(|bits| bits != 0 && bits.trailing_zeros() >= fraction_bits)
}

/// A guess at an `index` that is a size. A counter counts as its first value.
pub(super) fn size(module: &Module, size: Mixed) -> f64 {
    size.as_value().map_or(size.or_dynamic() as f64, |value| guess(module, value, 8))
}

pub(super) fn elements(module: &Module, extents: impl IntoIterator<Item = Mixed>) -> f64 {
    extents.into_iter().map(|extent| size(module, extent).max(extent.as_value().map_or(0.0, |_| 1.0))).product()
}

/// A guess at how often the body of the loop `op` runs.
pub(super) fn trips(module: &Module, op: Op) -> f64 {
    let Some(looped) = scf::For::new(module, op) else { return UNKNOWN_SIZE };
    let bounds = looped.bounds(module);
    let [lower, upper, step] = bounds.map(|bound| guess(module, bound, 8));
    let is_static = bounds.iter().all(|&bound| arith::constant_integer(module, bound).is_some());
    match ((upper - lower) / step).ceil() {
        trips if trips >= 1.0 => trips,
        _ if is_static => 0.0,
        _ => UNKNOWN_SIZE,
    }
}

fn guess(module: &Module, value: Value, depth: u32) -> f64 {
    let derived = || {
        let depth = depth.checked_sub(1)?;
        let op = match module.definition(value) {
            Definition::Result(op, _) => op,
            Definition::Argument(block, position) => {
                let looped = scf::For::new(module, module.block_owner(block)?).filter(|_| position == 0)?;
                return Some(guess(module, looped.bounds(module)[0], depth));
            }
        };
        let operand = |position| guess(module, module.operand(op, position), depth);
        Some(match module.kind(op) {
            arith::ADDI => operand(0) + operand(1),
            arith::SUBI => operand(0) - operand(1),
            arith::MULI => operand(0) * operand(1),
            arith::DIVUI | arith::DIVSI | arith::CEILDIVUI => operand(0) / operand(1).max(1.0),
            arith::MINSI | arith::MINUI => operand(0).min(operand(1)),
            arith::MAXSI | arith::MAXUI => operand(0).max(operand(1)),
            _ => return None,
        })
    };
    arith::constant_integer(module, value).map(|constant| constant as f64).or_else(derived).unwrap_or(UNKNOWN_SIZE)
}
