//! Dividing a form by a constant, and leaving as little under the division as the ranges of its values allow.

use std::sync::Arc;

use super::form::{AffineForm, Ranges, Term};

impl AffineForm {
    /// The quotient by `divisor`, rounded down. Panics unless that is positive.
    ///
    /// `(i * 8 + j) / 8` is `i` if `ranges` keeps `j` from 0 to 7, and the sum from wrapping.
    #[must_use]
    pub fn floor_div(&self, divisor: i64, ranges: Ranges<'_>) -> Self {
        let (whole, rest) = self.split(divisor);
        if divisor == 1 {
            return whole;
        }
        let Some(interval) = self.exact_interval(ranges).and_then(|_| rest.exact_interval(ranges)) else {
            return Term::quotient(self, divisor).into();
        };
        let quotients = interval.floor_div(divisor);
        if quotients.min == quotients.max {
            return whole.offset(quotients.min as i64);
        }
        let quotient = match rest.split_low_part(divisor, ranges) {
            Some((unit, high, _)) => high.floor_div(divisor / unit, ranges),
            None => Term::quotient(&rest, divisor).into(),
        };
        whole.plus(1, &quotient)
    }

    /// What [`Self::floor_div`] leaves: from 0 to below `divisor`. Panics unless that is positive.
    #[must_use]
    pub fn modulo(&self, divisor: i64, ranges: Ranges<'_>) -> Self {
        let (_, rest) = self.split(divisor);
        let interval = rest.exact_interval(ranges);
        // Wrapping changes a sum by a multiple of every power of two.
        let may_wrap = || interval.is_none() || self.exact_interval(ranges).is_none();
        if divisor.count_ones() != 1 && may_wrap() {
            return Term::Remainder(Arc::new(self.clone()), divisor).into();
        }
        if let Some(quotients) = interval.map(|it| it.floor_div(divisor)).filter(|it| it.min == it.max) {
            return rest.offset((quotients.min as i64).wrapping_mul(-divisor));
        }
        if let Some((unit, high, low)) = interval.and_then(|_| rest.split_low_part(divisor, ranges)) {
            return low.plus(unit, &high.modulo(divisor / unit, ranges));
        }
        match rest.as_term() {
            Some(Term::Remainder(dividend, first)) if first % divisor == 0 => dividend.modulo(divisor, ranges),
            _ => Term::Remainder(Arc::new(rest), divisor).into(),
        }
    }

    /// `(whole, rest)` such that the form is `whole * divisor + rest`, and `divisor` divides no factor of `rest`.
    fn split(&self, divisor: i64) -> (Self, Self) {
        assert!(divisor > 0, "expected a positive divisor, found {divisor}");
        let (mut whole, mut rest) =
            (Self::from(self.constant.div_euclid(divisor)), Self::from(self.constant.rem_euclid(divisor)));
        for (term, factor) in self.terms.iter().cloned() {
            match factor % divisor {
                0 => whole.terms.push((term, factor / divisor)),
                _ => rest.terms.push((term, factor)),
            }
        }
        (whole, rest)
    }

    /// `(unit, high, low)` such that the form is `high * unit + low`, where `unit` divides `divisor` and `low` is from
    /// 0 to below `unit`, so that it never carries into a quotient.
    fn split_low_part(&self, divisor: i64, ranges: Ranges<'_>) -> Option<(i64, Self, Self)> {
        let units = self.terms.iter().map(|&(_, factor)| gcd(factor, divisor)).filter(|&unit| unit > 1);
        units.into_iter().find_map(|unit| {
            let (high, low) = self.split(unit);
            let interval = low.exact_interval(ranges)?;
            (interval.min >= 0 && interval.max < unit.into()).then_some((unit, high, low))
        })
    }
}

/// The greatest common divisor of `a` and a positive `b`.
fn gcd(a: i64, b: i64) -> i64 {
    match a.rem_euclid(b) {
        0 => b,
        rest => gcd(b, rest),
    }
}
