//! Casts between numbers and times, which round and fail as Arrow's do.

use arrow_schema::DataType;
use tightloop::{Expr, Type};

use super::exact::{Checked, Exact, either};
use crate::expr::op::Arithmetic;
use crate::types::{Range, digits, is_decimal, power_of_ten, scale, ticks_per_second};

pub(super) fn exact_to_exact<'k>(number: Exact<'k>, from: &DataType, to: &DataType) -> Checked<'k> {
    let (gained, divisor) = (scale(to) - scale(from), power_of_ten(scale(to) - scale(from)));
    let (scaled, has_wrapped) = match (ticks_per_day(from), ticks_per_day(to)) {
        (Some(from), Some(to)) if to >= from => number.times(to / from),
        (Some(from), Some(to)) => number.divide(number.like(from / to)).0,
        _ if gained >= 0 => number.times(divisor),
        _ if is_decimal(to) => (rounded_quotient(number, divisor), None),
        _ => number.divide(number.like(divisor)).0,
    };
    // Arrow believes the precision of a decimal, and checks nothing where that leaves room.
    if is_decimal(from) && is_decimal(to) && digits(from).0 + i32::from(gained < 0) <= digits(to).0 {
        return (scaled, None);
    }
    let (scaled, is_outside) = scaled.checked(Range::declared(to));
    (scaled, either(has_wrapped, is_outside))
}

pub(super) fn exact_to_float<'k>(number: Exact<'k>, from: &DataType, to: Type) -> Expr<'k> {
    if is_decimal(from) { (number.to_float(Type::F64) / 10f64.powi(scale(from))).cast(to) } else { number.to_float(to) }
}

pub(super) fn float_to_exact<'k>(float: Expr<'k>, to: &DataType) -> Checked<'k> {
    let whole = if is_decimal(to) { (10f64.powi(scale(to)) * float.cast(Type::F64)).round() } else { float.trunc() };
    Exact::from_float(whole, Range::declared(to))
}

fn ticks_per_day(ty: &DataType) -> Option<i128> {
    const SECONDS: i128 = 24 * 60 * 60;
    match ty {
        DataType::Date32 => Some(1),
        DataType::Date64 => Some(SECONDS * 1000),
        DataType::Timestamp(unit, _) => Some(SECONDS * ticks_per_second(*unit)),
        _ => None,
    }
}

/// Halves go away from zero. The divisor is even.
fn rounded_quotient(number: Exact<'_>, divisor: i128) -> Exact<'_> {
    let ((quotient, _), remainder) = number.divide(number.like(divisor));
    let (carry, _) = remainder.divide(number.like(divisor / 2)).0;
    quotient.apply(Arithmetic::Add, carry).0
}
