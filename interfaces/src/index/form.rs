//! An index as a sum of multiples of terms, so that two can be compared without knowing the values in them.

use std::sync::Arc;

use smallvec::SmallVec;
use tightloop_ir::Value;

use super::interval::Interval;

/// `constant + factor * term + ...`, modulo 2^64 like `index` itself. Valid indices are below 2^63, so a constant
/// difference between two of them is exact. Equal forms are equal numbers; equal numbers may have different forms.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AffineForm {
    /// Sorted, with no factor of zero.
    pub(super) terms: SmallVec<[(Term, i64); 2]>,
    pub(super) constant: i64,
}

/// What an [`AffineForm`] holds multiples of. A dividend counts as a signed number, and a divisor is at least 2.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Term {
    /// A value that is not taken apart.
    Value(Value),
    /// A quotient that is rounded down.
    Quotient(Arc<AffineForm>, i64),
    /// What that quotient leaves: from 0 to below the divisor.
    Remainder(Arc<AffineForm>, i64),
}

/// The interval that each value of a form is known to lie in, such as `&|value| Interval::of(module, value)`.
pub type Ranges<'a> = &'a dyn Fn(Value) -> Interval;

impl AffineForm {
    /// The number, if it depends on nothing.
    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The value, if the form is just that.
    pub fn as_value(&self) -> Option<Value> {
        if let Some(&Term::Value(value)) = self.as_term() { Some(value) } else { None }
    }

    /// What is added to the terms.
    pub fn constant(&self) -> i64 {
        self.constant
    }

    /// Each term with its factor.
    pub fn terms(&self) -> &[(Term, i64)] {
        &self.terms
    }

    /// Whether `test` holds for any value that the form depends on, in a dividend or not.
    pub fn any_value(&self, test: &impl Fn(Value) -> bool) -> bool {
        self.terms.iter().any(|(term, _)| term.any_value(test))
    }

    /// What the form gains when `value` grows by one: 0 if it does not depend on that, and `None` if it divides it.
    pub fn stride(&self, value: Value) -> Option<i64> {
        let mut holding = self.terms.iter().filter(|(term, _)| term.any_value(&|other| other == value));
        holding.try_fold(0, |_, (term, factor)| matches!(term, Term::Value(_)).then_some(*factor))
    }

    /// `self - other`, if that is a constant.
    pub fn minus(&self, other: &Self) -> Option<i64> {
        (self.terms == other.terms).then(|| self.constant.wrapping_sub(other.constant))
    }

    /// `self + constant`
    #[must_use]
    pub fn offset(self, constant: i64) -> Self {
        Self { constant: self.constant.wrapping_add(constant), ..self }
    }

    /// `self * factor`
    #[must_use]
    pub fn times(&self, factor: i64) -> Self {
        Self::default().plus(factor, self)
    }

    /// `self + factor * other`. A quotient and its remainder become their dividend again where they add up to it.
    #[must_use]
    pub fn plus(mut self, factor: i64, other: &Self) -> Self {
        self.constant = self.constant.wrapping_add(factor.wrapping_mul(other.constant));
        for (term, own) in &other.terms {
            let added = factor.wrapping_mul(*own);
            match self.position(term) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(added),
                Err(at) => self.terms.insert(at, (term.clone(), added)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self.rejoin()
    }

    /// The numbers that the form can be.
    pub fn interval(&self, ranges: Ranges<'_>) -> Interval {
        self.exact_interval(ranges).unwrap_or(Interval::INDEX)
    }

    /// [`Self::interval`], if the sum is proven not to wrap.
    pub(super) fn exact_interval(&self, ranges: Ranges<'_>) -> Option<Interval> {
        let add = |sum: Interval, (term, factor): &(Term, i64)| {
            Some(sum.plus(*factor, term.interval(ranges))).filter(|sum| sum.is_within(Interval::INDEX))
        };
        self.terms.iter().try_fold(Interval::new(self.constant, self.constant), add)
    }

    pub(super) fn as_term(&self) -> Option<&Term> {
        if let ([(term, 1)], 0) = (&self.terms[..], self.constant) { Some(term) } else { None }
    }

    fn position(&self, term: &Term) -> Result<usize, usize> {
        self.terms.binary_search_by(|(own, _)| own.cmp(term))
    }

    /// Applies `d * (x / d) + x % d = x`.
    fn rejoin(mut self) -> Self {
        let pair = self.terms.iter().enumerate().find_map(|(remainder, (term, factor))| {
            let Term::Remainder(dividend, divisor) = term else { return None };
            let quotient = self.position(&Term::quotient(dividend, *divisor)).ok()?;
            (self.terms[quotient].1 == factor.wrapping_mul(*divisor)).then(|| ([quotient, remainder], dividend.clone()))
        });
        let Some(([quotient, remainder], dividend)) = pair else { return self };
        // Remainders sort last.
        let (_, factor) = self.terms.remove(remainder);
        self.terms.remove(quotient);
        self.plus(factor, &dividend)
    }
}

impl Term {
    /// A quotient of a quotient is one by the product of the divisors.
    pub(super) fn quotient(dividend: &AffineForm, divisor: i64) -> Self {
        if let Some(Self::Quotient(inner, first)) = dividend.as_term()
            && let Some(product) = first.checked_mul(divisor)
        {
            return Self::Quotient(inner.clone(), product);
        }
        Self::Quotient(Arc::new(dividend.clone()), divisor)
    }

    fn any_value(&self, test: &impl Fn(Value) -> bool) -> bool {
        match self {
            Self::Value(value) => test(*value),
            Self::Quotient(dividend, _) | Self::Remainder(dividend, _) => dividend.any_value(test),
        }
    }

    fn interval(&self, ranges: Ranges<'_>) -> Interval {
        match self {
            Self::Value(value) => ranges(*value),
            Self::Quotient(dividend, divisor) => dividend.interval(ranges).floor_div(*divisor),
            Self::Remainder(_, divisor) => Interval::new(0, divisor - 1),
        }
    }
}

impl From<i64> for AffineForm {
    fn from(constant: i64) -> Self {
        Self { terms: SmallVec::new(), constant }
    }
}

/// The value as it is. [`AffineForm::of`] takes it apart.
impl From<Value> for AffineForm {
    fn from(value: Value) -> Self {
        Term::Value(value).into()
    }
}

impl From<Term> for AffineForm {
    fn from(term: Term) -> Self {
        Self { terms: smallvec::smallvec![(term, 1)], constant: 0 }
    }
}
