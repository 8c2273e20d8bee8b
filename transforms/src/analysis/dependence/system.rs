//! Linear constraints on integers, solved by eliminating one variable after another (Fourier-Motzkin).
//!
//! Equations are solved exactly. Inequalities are rounded to integers at each step, but a gap between two of them can
//! be missed, and one that overflows is dropped. So a system may seem to have more solutions than it has, never fewer.

use smallvec::{SmallVec, smallvec};
use tightloop_interfaces::internal::Interval;

/// Eliminating a variable can square the number of inequalities. Those past this many are dropped.
const MAX_INEQUALITIES: usize = 96;

/// `constant + factors[0] * x0 + factors[1] * x1 + ...`. Factors that are left off are zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Sum {
    factors: SmallVec<[i64; 16]>,
    constant: i64,
}

impl Sum {
    pub(super) fn variable(number: usize) -> Self {
        let mut factors = smallvec![0; number + 1];
        factors[number] = 1;
        Self { factors, constant: 0 }
    }

    /// `self + factor * other`, unless that overflows.
    pub(super) fn plus(&self, factor: i64, other: &Self) -> Option<Self> {
        let add = |own: i64, other: i64| own.checked_add(other.checked_mul(factor)?).filter(|&sum| sum != i64::MIN);
        let mut sum =
            Self { factors: SmallVec::from_slice(&self.factors), constant: add(self.constant, other.constant)? };
        sum.factors.resize(self.factors.len().max(other.factors.len()), 0);
        for (own, &other) in sum.factors.iter_mut().zip(&other.factors) {
            *own = add(*own, other)?;
        }
        Some(sum)
    }

    pub(super) fn offset(&self, constant: i64) -> Option<Self> {
        self.plus(1, &constant.into())
    }

    /// The numbers that the sum can be if each variable lies in its interval.
    pub(super) fn interval(&self, variables: &[Interval]) -> Interval {
        let terms = self.factors.iter().zip(variables);
        terms.fold(Interval::new(self.constant, self.constant), |sum, (&factor, &range)| sum.plus(factor, range))
    }

    fn factor(&self, variable: usize) -> i64 {
        self.factors.get(variable).copied().unwrap_or(0)
    }

    /// Divides by the greatest common divisor of the factors, and rounds the constant down. Returns that divisor, which
    /// is 0 if no variable is left.
    fn reduce(&mut self) -> i64 {
        let divisor = self.factors.iter().fold(0, |divisor, factor| gcd(divisor, factor.abs()));
        if divisor > 1 {
            self.factors.iter_mut().for_each(|factor| *factor /= divisor);
            self.constant = self.constant.div_euclid(divisor);
        }
        divisor
    }

    /// The sum after `variable` has been replaced by itself plus `change`.
    fn shifted(&self, variable: usize, change: &Self) -> Option<Self> {
        self.plus(self.factor(variable), change)
    }
}

impl From<i64> for Sum {
    fn from(constant: i64) -> Self {
        Self { factors: SmallVec::new(), constant }
    }
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[derive(Clone, Debug, Default)]
pub(super) struct System {
    /// Sums that are zero.
    equations: Vec<Sum>,
    /// Sums that are not negative.
    inequalities: Vec<Sum>,
}

impl System {
    pub(super) fn require_zero(&mut self, sum: Option<Sum>) {
        self.equations.extend(sum);
    }

    /// Requires that `low + gap <= high`.
    pub(super) fn require_order(&mut self, low: &Sum, gap: i64, high: &Sum) {
        self.inequalities.extend(high.plus(-1, low).and_then(|difference| difference.offset(-gap)));
    }

    /// Bounds on `objective` over all solutions; `None` if there is none. An end that is not known is that of
    /// [`Interval::INDEX`].
    pub(super) fn range(&self, objective: &Sum) -> Option<Interval> {
        let mut system = self.clone();
        let all = self.equations.iter().chain(&self.inequalities).chain([objective]);
        let result = all.map(|sum| sum.factors.len()).max().unwrap_or(0);
        // As an equation, this would be solved for the result, which has to stay.
        system.require_order(objective, 0, &Sum::variable(result));
        system.require_order(&Sum::variable(result), 0, objective);
        while let Some(equation) = system.equations.pop() {
            system.solve(equation)?;
        }
        system.tighten()?;
        while let Some(variable) = system.cheapest_below(result) {
            system.eliminate(variable);
            system.tighten()?;
        }
        let mut range = Interval::INDEX;
        for bound in &system.inequalities {
            match bound.factor(result) {
                1 => range.min = -i128::from(bound.constant),
                _ => range.max = bound.constant.into(),
            }
        }
        (range.min <= range.max).then_some(range)
    }

    /// Removes a variable by means of `equation`. Until one has a factor of 1, steps of Euclid's algorithm change the
    /// variables for others that have the same integer solutions.
    fn solve(&mut self, mut equation: Sum) -> Option<()> {
        loop {
            let constant = equation.constant;
            match equation.reduce() {
                0 => return (constant == 0).then_some(()),
                divisor if constant % divisor != 0 => return None,
                _ => {}
            }
            let present = equation.factors.iter().copied().enumerate().filter(|&(_, factor)| factor != 0);
            let (variable, least) = present.min_by_key(|&(_, factor)| factor.abs())?;
            let factors = equation.factors.iter().map(|factor| -(factor / least)).collect();
            let mut change = Sum { factors, constant: equation.constant.saturating_div(least).saturating_neg() };
            if least.abs() > 1 {
                change.factors[variable] = 0;
            }
            for sums in [&mut self.equations, &mut self.inequalities] {
                sums.retain_mut(|sum| {
                    sum.factor(variable) == 0 || sum.shifted(variable, &change).map(|new| *sum = new).is_some()
                });
            }
            let Some(rest) = equation.shifted(variable, &change) else { return Some(()) };
            equation = rest;
        }
    }

    /// Rounds each inequality, and keeps the strictest of those that are parallel. `None` if one is false.
    fn tighten(&mut self) -> Option<()> {
        let mut kept: Vec<Sum> = Vec::with_capacity(self.inequalities.len());
        for mut sum in self.inequalities.drain(..) {
            if sum.reduce() == 0 {
                (sum.constant >= 0).then_some(())?;
                continue;
            }
            while sum.factors.last() == Some(&0) {
                sum.factors.pop();
            }
            match kept.iter_mut().find(|other| other.factors == sum.factors) {
                Some(other) => other.constant = other.constant.min(sum.constant),
                None => kept.push(sum),
            }
        }
        self.inequalities = kept;
        Some(())
    }

    /// The variable before `end` whose elimination makes the fewest inequalities. Those with factors of 1 go first,
    /// since nothing is lost by theirs.
    fn cheapest_below(&self, end: usize) -> Option<usize> {
        let cost = |variable| {
            let factors = self.inequalities.iter().map(|sum| sum.factor(variable));
            let [lower, upper] = [1, -1].map(|sign| factors.clone().filter(|factor| factor.signum() == sign).count());
            (lower + upper > 0).then(|| (factors.clone().any(|factor| factor.abs() > 1), lower * upper, variable))
        };
        (0..end).filter_map(cost).min().map(|(.., variable)| variable)
    }

    fn eliminate(&mut self, variable: usize) {
        let bounds: Vec<Sum> = self.inequalities.extract_if(.., |sum| sum.factor(variable) != 0).collect();
        for lower in bounds.iter().filter(|sum| sum.factor(variable) > 0) {
            for upper in bounds.iter().filter(|sum| sum.factor(variable) < 0) {
                let scaled = Sum::default().plus(-upper.factor(variable), lower);
                self.inequalities.extend(scaled.and_then(|scaled| scaled.plus(lower.factor(variable), upper)));
            }
        }
        self.inequalities.truncate(MAX_INEQUALITIES);
    }
}
