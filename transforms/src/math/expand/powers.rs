//! Powers with an integer exponent, by squaring. The multiplications come in the order of the outlined helpers.

use tightloop_ir::Type;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::math;

use super::lanes::Lanes;

pub(super) fn ipowi<'e>(base: Lanes<'e>, exponent: Lanes<'e>) -> Lanes<'e> {
    if let Some(exponent) = exponent.as_constant() {
        return constant_power(base, exponent);
    }
    // A negative exponent is rare, and the op itself knows when to fault.
    let union = exponent.union();
    let is_negative = union.is_integer(IntPredicate::Slt, 0);
    is_negative.if_any([base], || [base.unexpanded(&[exponent])], || [power(base, exponent, union)])[0]
}

pub(super) fn fpowi<'e>(base: Lanes<'e>, exponent: Lanes<'e>) -> Lanes<'e> {
    // The most negative exponent cannot be negated, so one factor of its power comes last.
    let format = exponent.format();
    let most_negative = format.sign_bit();
    if let Some(bits) = exponent.as_constant() {
        let product = constant_power(base, format.signed(bits).unsigned_abs().min(most_negative - 1));
        let product = if bits == most_negative { product * base } else { product };
        return if format.signed(bits) < 0 { base.like(1.0) / product } else { product };
    }
    let magnitude = exponent.unary(math::ABSI).binary(arith::MINUI, most_negative - 1);
    // Without mask registers, a comparison is cheap to select by only if its lanes are as wide as the values.
    let needs_widening = !base.target().has_mask_registers() || format.width() < 32;
    let is_narrower = format.width() < base.pick(32, 64);
    let lane = if needs_widening && is_narrower { base.pick(Type::I32, Type::I64) } else { magnitude.ty() };
    let union = magnitude.union().to(lane);
    let product = power(base, magnitude.to(lane), union);
    let with_last_factor = || [exponent.is_integer(IntPredicate::Eq, most_negative).select(product * base, product)];
    let may_lack_factor = union.is_integer(IntPredicate::Eq, most_negative - 1);
    let [product] = may_lack_factor.if_any([product], with_last_factor, || [product]);
    exponent.is_integer(IntPredicate::Slt, 0).select(base.like(1.0) / product, product)
}

/// No lane of `exponent` is negative, and `union` has the bits of all. So a scalar tells how many steps there are.
fn power<'e>(base: Lanes<'e>, exponent: Lanes<'e>, union: Lanes<'e>) -> Lanes<'e> {
    let [product, ..] = Lanes::repeat_while(
        [exponent.is_odd().select(base, 1.0), base, union.like(2)],
        |[.., bit]| bit.is_integer(IntPredicate::Ule, union),
        |[product, root, bit]| {
            let (square, is_set) =
                (root * root, (exponent & bit.spread_like(exponent)).is_integer(IntPredicate::Ne, 0));
            [is_set.select(product * square, product), square, bit + bit]
        },
    );
    product
}

fn constant_power(base: Lanes<'_>, exponent: u64) -> Lanes<'_> {
    let (mut product, mut square) = (None, base);
    for bit in 0..u64::BITS - exponent.leading_zeros() {
        if bit > 0 {
            square = square * square;
        }
        if exponent >> bit & 1 == 1 {
            product = Some(product.map_or(square, |product| product * square));
        }
    }
    product.unwrap_or_else(|| base.like(1.0))
}
