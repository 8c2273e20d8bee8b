//! The executions of two accesses that reach the same element, as a system of constraints on the counters around them.
//!
//! Indices wrap at 64 bits and the system's integers do not. So a value is taken apart only where intervals show that
//! nothing wraps, and is otherwise a variable of its own.

use hashbrown::HashMap;
use tightloop_interfaces::internal::{AffineForm, Arithmetic, Interval, Term};
use tightloop_ir::dialect::{arith, scf};
use tightloop_ir::{Module, Op, Value};

use super::system::{Sum, System};
use crate::analysis::accesses::{MemoryAccess, Subscript};
use crate::analysis::counted::Counted;

/// No loop lasts for this many iterations. That keeps a small multiple of a counter from wrapping.
const MAX_TRIPS: i128 = 1 << 43;
/// With this many variables, no more values are taken apart.
const MAX_VARIABLES: usize = 24;

/// Which of the two executions a value belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Source,
    Sink,
}

/// Two accesses to one view, in one execution of the op `scope`. Different indices are taken to name different elements.
pub(crate) struct Pair<'m> {
    module: &'m Module,
    scope: Op,
    system: System,
    variables: Vec<Interval>,
    /// What is defined outside the scope is the same on both sides, and stands under `Source`.
    terms: HashMap<(Term, Side), Sum>,
}

impl<'m> Pair<'m> {
    pub(crate) fn new(module: &'m Module, scope: Op, source: &MemoryAccess, sink: &MemoryAccess) -> Self {
        let mut pair = Self { module, scope, system: System::default(), variables: Vec::new(), terms: HashMap::new() };
        for (access, side) in [(source, Side::Source), (sink, Side::Sink)] {
            for looped in loops_around(module, access.op, scope) {
                pair.value(looped.induction_var(module), side);
            }
        }
        let is_conditional = |op| ancestors_within(module, op, scope).any(|op| module.kind(op) == scf::IF);
        for (a, b) in source.subscripts.iter().zip(&sink.subscripts) {
            let Some((a, b)) = a.as_ref().zip(b.as_ref()) else { continue };
            pair.equate(a, b);
            if let Some(flat) = FlatIndex::of(module, scope, a).zip(FlatIndex::of(module, scope, b))
                && !is_conditional(source.op)
                && !is_conditional(sink.op)
            {
                pair.equate_flat(flat.0, flat.1);
            }
        }
        pair
    }

    /// Whether the two may reach the same element at all.
    pub(crate) fn may_conflict(&self) -> bool {
        self.system.range(&Sum::default()).is_some()
    }

    /// Keeps only the executions in which the first index is below the second.
    pub(crate) fn require_below(&mut self, low: (Value, Side), high: (Value, Side)) {
        let (low, high) = (self.value(low.0, low.1), self.value(high.0, high.1));
        self.system.require_order(&low, 1, &high);
    }

    /// Bounds on how much greater `index` is at the sink than at the source; `None` if they never conflict.
    pub(crate) fn distance(&mut self, index: Value) -> Option<Interval> {
        let (source, sink) = (self.value(index, Side::Source), self.value(index, Side::Sink));
        sink.plus(-1, &source).map_or(Some(Interval::INDEX), |distance| self.system.range(&distance))
    }

    fn equate(&mut self, a: &Subscript, b: &Subscript) {
        let [a, b] = [(a, Side::Source), (b, Side::Sink)].map(|(subscript, side)| {
            let first = self.form(&subscript.first, side)?;
            let is_exact = subscript.lanes == 1 && is_exact(self.module, &subscript.first);
            let lane = (subscript.lanes > 1).then(|| self.variable(Interval::new(0, subscript.lanes - 1)));
            Some((first.plus(1, &lane.unwrap_or_default())?, is_exact))
        });
        let Some(((a, a_is_exact), (b, b_is_exact))) = a.zip(b) else { return };
        // Numbers that agree in 64 bits are equal if they are less than 2^64 apart.
        let is_small =
            |gap: &Sum| gap.interval(&self.variables).is_within(Interval { min: 1 - (1 << 64), max: (1 << 64) - 1 });
        let gap = a.plus(-1, &b).filter(|gap| a_is_exact && b_is_exact || is_small(gap));
        self.system.require_zero(gap);
    }

    /// Equal flat indices have equal rows and equal columns, if no two columns are a whole row apart. A row number
    /// cannot wrap unseen, since the accesses to the rows before it would be out of range.
    fn equate_flat(&mut self, a: FlatIndex, b: FlatIndex) -> Option<()> {
        let width = self.value(Some(a.width).filter(|&width| width == b.width)?, Side::Source);
        let columns = [self.form(&a.column, Side::Source)?, self.form(&b.column, Side::Sink)?];
        for [near, far] in [[0, 1], [1, 0]] {
            let mut apart = self.system.clone();
            apart.require_order(&columns[near].plus(1, &width)?, 0, &columns[far]);
            apart.range(&Sum::default()).is_none().then_some(())?;
        }
        let rows = [self.form(&a.row, Side::Source)?, self.form(&b.row, Side::Sink)?];
        [rows, columns].iter().for_each(|[a, b]| self.system.require_zero(a.plus(-1, b)));
        Some(())
    }

    /// The sum that is exactly `value`.
    fn value(&mut self, value: Value, side: Side) -> Sum {
        let form = Some(AffineForm::of(self.module, value)).filter(|form| is_exact(self.module, form));
        form.and_then(|form| self.form(&form, side)).unwrap_or_else(|| self.term(&Term::Value(value), side))
    }

    fn form(&mut self, form: &AffineForm, side: Side) -> Option<Sum> {
        let constant = Sum::default().offset(form.constant())?;
        form.terms().iter().try_fold(constant, |sum, (term, factor)| sum.plus(*factor, &self.term(term, side)))
    }

    fn term(&mut self, term: &Term, side: Side) -> Sum {
        let (module, alone) = (self.module, AffineForm::from(term.clone()));
        let varies = alone.any_value(&|value| module.is_defined_inside(self.scope, value));
        let key = (term.clone(), if varies { side } else { Side::Source });
        if let Some(known) = self.terms.get(&key) {
            return known.clone();
        }
        let range = alone.interval(&|value| Interval::of(module, value));
        let parts = (self.variables.len() < MAX_VARIABLES).then(|| self.take_apart(term, range, side)).flatten();
        let sum = parts.unwrap_or_else(|| self.variable(range));
        self.terms.insert(key, sum.clone());
        sum
    }

    fn take_apart(&mut self, term: &Term, range: Interval, side: Side) -> Option<Sum> {
        let module = self.module;
        match term {
            &Term::Value(value) => match Counted::of_counter(module, value) {
                Some(looped) => self.counter(looped, range, side),
                None => self.extreme(module.defining_op(value)?, range, side),
            },
            Term::Quotient(dividend, _) | Term::Remainder(dividend, _) if !is_exact(module, dividend) => None,
            Term::Quotient(dividend, divisor) => {
                let (quotient, dividend) = (self.variable(range), self.form(dividend, side)?);
                let whole = Sum::default().plus(*divisor, &quotient)?;
                self.system.require_order(&whole, 0, &dividend);
                self.system.require_order(&dividend, 1 - divisor, &whole);
                Some(quotient)
            }
            Term::Remainder(dividend, divisor) => {
                let quotient = self.term(&Term::Quotient(dividend.clone(), *divisor), side);
                self.form(dividend, side)?.plus(-divisor, &quotient)
            }
        }
    }

    /// The variable is the number of the iteration, so that the step shows in the counter's factor.
    fn counter(&mut self, looped: Counted, range: Interval, side: Side) -> Option<Sum> {
        let last = ((range.max - range.min) / i128::from(looped.step)).min(MAX_TRIPS);
        let ([lower, upper, _], iteration) =
            (looped.bounds(self.module), self.variable(Interval { min: 0, max: last }));
        let (counter, upper) = (self.value(lower, side).plus(looped.step, &iteration)?, self.value(upper, side));
        self.system.require_order(&counter, 1, &upper);
        Some(counter)
    }

    /// A minimum is at most, and a maximum at least, each of its operands.
    fn extreme(&mut self, op: Op, range: Interval, side: Side) -> Option<Sum> {
        let kind = Some(self.module.kind(op)).filter(|&kind| matches!(kind, arith::MINSI | arith::MAXSI))?;
        let extreme = self.variable(range);
        for &operand in self.module.operands(op) {
            let operand = self.value(operand, side);
            let [low, high] = if kind == arith::MINSI { [&extreme, &operand] } else { [&operand, &extreme] };
            self.system.require_order(low, 0, high);
        }
        Some(extreme)
    }

    fn variable(&mut self, range: Interval) -> Sum {
        let variable = Sum::variable(self.variables.len());
        self.variables.push(range);
        // A vast bound says little, and would overflow.
        let [min, max] = [range.min, range.max].map(|end| i32::try_from(end).ok().map(|end| Sum::from(i64::from(end))));
        min.inspect(|min| self.system.require_order(min, 0, &variable));
        max.inspect(|max| self.system.require_order(&variable, 0, max));
        variable
    }
}

/// `row * width + column`, for a `width` that is known only at run time.
struct FlatIndex {
    row: AffineForm,
    width: Value,
    column: AffineForm,
}

impl FlatIndex {
    fn of(module: &Module, scope: Op, subscript: &Subscript) -> Option<Self> {
        let varies = |value| module.is_defined_inside(scope, value);
        let split = |(term, factor): &(Term, i64)| {
            let Term::Value(product) = *term else { return None };
            let Arithmetic::Product(a, b) = Arithmetic::of(module, product)? else { return None };
            let (row, width) = if varies(a) { (a, b) } else { (b, a) };
            let (row, column) = (AffineForm::of(module, row), subscript.first.clone().plus(-1, &product.into()));
            let mut moving = row.terms().iter().filter(|(term, _)| AffineForm::from(term.clone()).any_value(&varies));
            let (&(Term::Value(counter), -1 | 1), None) = (moving.next()?, moving.next()) else { return None };
            let is_plain = *factor == 1 && !varies(width) && Counted::of_counter(module, counter)?.step == 1;
            is_plain.then_some(Self { row, width, column })
        };
        subscript.first.terms().iter().filter(|_| subscript.lanes == 1).find_map(split)
    }
}

/// Whether `form` is known not to wrap.
pub(crate) fn is_exact(module: &Module, form: &AffineForm) -> bool {
    form.as_value().is_some() || form.interval(&|value| Interval::of(module, value)) != Interval::INDEX
}

/// The ops that hold `op`, from the innermost up to and including `scope`.
fn ancestors_within(module: &Module, op: Op, scope: Op) -> impl Iterator<Item = Op> {
    let beyond = module.parent_op(scope);
    module.ancestors(op).skip(1).take_while(move |&op| Some(op) != beyond)
}

fn loops_around(module: &Module, op: Op, scope: Op) -> impl Iterator<Item = Counted> {
    ancestors_within(module, op, scope).filter_map(|op| Counted::new(module, op))
}
