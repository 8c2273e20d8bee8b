//! Sums of multiples of integer values, such as `2 * i + n - 1`.

use smallvec::{SmallVec, smallvec};

use crate::lir::Value;

/// Keeps every sum, and its value at any integers of 64 bits, far inside an `i128`.
const MAX_FACTOR: i128 = 1 << 40;
const MAX_TERMS: usize = 6;

/// A sum over the integers, in which each value stands for itself as a signed number. Nothing here wraps: what would
/// grow too large gives `None`.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub(crate) struct Linear {
    /// Sorted by value. No factor is zero.
    pub(crate) terms: SmallVec<[(Value, i64); 2]>,
    pub(crate) constant: i64,
}

impl Linear {
    pub(crate) fn constant(constant: i64) -> Option<Linear> {
        Linear::default().offset(constant)
    }

    pub(crate) fn atom(value: Value) -> Linear {
        Linear { terms: smallvec![(value, 1)], constant: 0 }
    }

    pub(crate) fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub(crate) fn atoms(&self) -> impl Iterator<Item = Value> {
        self.terms.iter().map(|term| term.0)
    }

    /// What `value` is multiplied by.
    pub(crate) fn factor(&self, value: Value) -> i64 {
        self.terms.iter().find(|term| term.0 == value).map_or(0, |term| term.1)
    }

    pub(crate) fn is_multiple_of(&self, divisor: i64) -> bool {
        self.constant % divisor == 0 && self.terms.iter().all(|term| term.1 % divisor == 0)
    }

    pub(crate) fn offset(mut self, by: i64) -> Option<Linear> {
        self.constant = add_product(self.constant, by, 1)?;
        Some(self)
    }

    /// `self + factor * other`
    pub(crate) fn plus(mut self, factor: i64, other: &Linear) -> Option<Linear> {
        self.constant = add_product(self.constant, factor, other.constant)?;
        for &(value, own) in &other.terms {
            let at = self.terms.binary_search_by_key(&value, |term| term.0).unwrap_or_else(|at| {
                self.terms.insert(at, (value, 0));
                at
            });
            self.terms[at].1 = add_product(self.terms[at].1, factor, own)?;
            if self.terms[at].1 == 0 {
                self.terms.remove(at);
            }
        }
        (self.terms.len() <= MAX_TERMS).then_some(self)
    }

    pub(crate) fn minus(&self, other: &Linear) -> Option<Linear> {
        self.clone().plus(-1, other)
    }

    /// The sum with `replacement` in place of `value`.
    pub(crate) fn substitute(&self, value: Value, replacement: &Linear) -> Option<Linear> {
        let mut rest = Linear { terms: SmallVec::from_slice(&self.terms), ..*self };
        rest.terms.retain(|term| term.0 != value);
        rest.plus(self.factor(value), replacement)
    }
}

fn add_product(sum: i64, a: i64, b: i64) -> Option<i64> {
    let sum = i128::from(sum) + i128::from(a) * i128::from(b);
    (sum.abs() <= MAX_FACTOR).then_some(sum as i64)
}
