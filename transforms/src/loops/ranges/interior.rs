//! The part of a range in which every clamp, wrap and condition on the counter goes the way that it mostly does.

use hashbrown::HashMap;
use tightloop_interfaces::internal::{AffineForm, Arithmetic, Interval, Term};
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::scf;
use tightloop_ir::{Module, Op, Rewriter, Type, Value};

use crate::Target;
use crate::analysis::counted::Counted;
use crate::analysis::ops::is_dead;
use crate::cost::reuse::guess;
use crate::rewrite::blocks::replace_with_body;
use crate::rewrite::compute;
use crate::rewrite::split::mark_as_remainder;

/// The interior is empty unless every value in its limits is nearer to 0 than this. With small factors and few terms,
/// no sum of them wraps.
const MAX_VALUE: i64 = 1 << 44;
const MAX_FACTOR: u64 = 1 << 10;
const MAX_TERMS: usize = 8;
/// Each edge may take one in so many iterations.
const EDGE_SHARE: f64 = 8.0;

pub(super) struct Interior {
    looped: Counted,
    /// Forms in the counter that are not negative in the interior.
    limits: Vec<AffineForm>,
    /// The values from outside the loop that those rest on.
    symbols: Vec<Value>,
    /// What results are there, in the order of their ops. A condition is 0 or 1.
    settled: Vec<(Value, AffineForm)>,
}

impl Interior {
    pub(super) fn of(module: &Module, looped: Counted, target: Target) -> Option<Self> {
        let interior =
            Self { looped, limits: Vec::new(), symbols: looped.bounds(module)[..2].to_vec(), settled: Vec::new() };
        let edge_share = if target.is_miniature() { 3.0 } else { EDGE_SHARE };
        let mut finder = Finder { module, interior, known: HashMap::new(), edge_share };
        for op in module.walk(looped.op()) {
            if let Some(form) = finder.settle(op) {
                finder.known.insert(module.result(op), form.clone());
                finder.interior.settled.push((module.result(op), form));
            }
        }
        // A choice between two data is as cheap in a vector as its operands are.
        let steers = |&(value, _): &(Value, AffineForm)| {
            module.ty(value) == Type::INDEX || module.uses(value).any(|used| module.kind(used.op) == scf::IF)
        };
        Some(finder.interior).filter(|interior| !interior.limits.is_empty() && interior.settled.iter().any(steers))
    }

    pub(super) fn split_off(self, rewriter: &mut Rewriter<'_>) {
        rewriter.before(self.looped.op());
        let ([lower, upper, _], [start, end]) = (self.looped.bounds(rewriter), self.bounds(rewriter));
        let is_short = [0, 1].map(|side| self.has_short_edge(rewriter, side));
        let [(first, _), (middle, mapping), (last, _)] =
            super::split(rewriter, self.looped, [[lower, start], [start, end], [end, upper]]);
        for (edge, _) in [first, last].iter().zip(is_short).filter(|&(_, is_short)| is_short) {
            mark_as_remainder(rewriter, edge.op());
        }
        for (value, form) in self.settled {
            let value = mapping.get(value);
            let Some(op) = rewriter.defining_op(value) else { continue };
            rewriter.before(op);
            let simpler = match rewriter.ty(value) {
                Type::I1 => arith::integer(rewriter, Type::I1, form.constant()),
                _ => substitute(&form, |value| mapping.get(value).into()).emit(rewriter, &|_| Interval::INDEX),
            };
            rewriter.replace(op, &[simpler]);
        }
        fold_choices(rewriter, middle.op());
    }

    /// Whether the edge at the lower (0) or upper (1) bound has a constant length, and not only by a guess a small one.
    fn has_short_edge(&self, module: &Module, side: usize) -> bool {
        let (counter, bound) =
            (self.looped.induction_var(module), AffineForm::of(module, self.looped.bounds(module)[side]));
        let mut limits = self.limits.iter().filter(|limit| (limit.stride(counter) > Some(0)) == (side == 0));
        limits.all(|limit| {
            substitute(limit, |value| if value == counter { bound.clone() } else { value.into() })
                .as_constant()
                .is_some()
        })
    }

    fn bounds(&self, rewriter: &mut Rewriter<'_>) -> [Value; 2] {
        let ([lower, upper, _], counter) = (self.looped.bounds(rewriter), self.looped.induction_var(rewriter));
        let (mut start, mut end) = (lower, upper);
        for limit in &self.limits {
            let slope = limit.stride(counter).unwrap_or(1);
            let room = limit.clone().plus(-slope, &counter.into()).floor_div(slope.abs(), &|_| Interval::INDEX);
            let bound = if slope > 0 { room.times(-1) } else { room.offset(1) }.emit(rewriter, &|_| Interval::INDEX);
            if slope > 0 {
                start = compute::max(rewriter, start, bound);
            } else {
                end = compute::min(rewriter, end, bound);
            }
        }
        let last = compute::max(rewriter, lower, upper);
        let start = compute::min(rewriter, start, last);
        let end = compute::max(rewriter, start, end);
        let is_small = |&symbol: &Value| {
            (!Interval::of(rewriter, symbol).is_within(Interval::new(-MAX_VALUE, MAX_VALUE))).then(|| {
                let shifted = compute::add_constant(rewriter, symbol, MAX_VALUE);
                compute::compare_constant(rewriter, IntPredicate::Ule, shifted, 2 * MAX_VALUE)
            })
        };
        let tests: Vec<Value> = self.symbols.iter().filter_map(is_small).collect();
        let none_wraps = compute::all(rewriter, &tests);
        [start, compute::select(rewriter, none_wraps, end, start)]
    }
}

/// `form` with what `replacement` gives in place of each value that it does not divide.
fn substitute(form: &AffineForm, replacement: impl Fn(Value) -> AffineForm) -> AffineForm {
    form.terms().iter().fold(form.constant().into(), |sum: AffineForm, (term, factor)| match term {
        &Term::Value(value) => sum.plus(*factor, &replacement(value)),
        _ => sum.plus(*factor, &term.clone().into()),
    })
}

/// Takes the branches and choices in `root` whose conditions are now constants, and erases what is left unused.
fn fold_choices(rewriter: &mut Rewriter<'_>, root: Op) {
    for op in rewriter.post_order(root) {
        let is_choice = matches!(rewriter.kind(op), scf::IF | arith::SELECT);
        let condition =
            is_choice.then(|| rewriter.operand(op, 0)).filter(|&condition| rewriter.ty(condition) == Type::I1);
        let Some(holds) = condition.and_then(|condition| arith::constant_bits(rewriter, condition)) else { continue };
        match scf::If::new(rewriter, op)
            .map(|it| if holds != 0 { Some(it.then_block(rewriter)) } else { it.else_block(rewriter) })
        {
            Some(Some(taken)) => replace_with_body(rewriter, op, taken, &[]),
            Some(None) => rewriter.erase(op),
            None => {
                let chosen = rewriter.operand(op, if holds != 0 { 1 } else { 2 });
                rewriter.replace(op, &[chosen]);
            }
        }
    }
    for op in rewriter.post_order(root).into_iter().rev().skip(1) {
        if !rewriter.is_erased(op) && is_dead(rewriter, op) {
            rewriter.erase(op);
        }
    }
}

struct Finder<'m> {
    module: &'m Module,
    interior: Interior,
    known: HashMap<Value, AffineForm>,
    edge_share: f64,
}

impl Finder<'_> {
    /// What the result of `op` is in the interior, which shrinks for that if need be.
    fn settle(&mut self, op: Op) -> Option<AffineForm> {
        let (module, kind) = (self.module, self.module.kind(op));
        let &[result] = module.results(op) else { return None };
        let truth = |position| self.known.get(&module.operand(op, position)).map(AffineForm::constant);
        match (kind, module.ty(result)) {
            (arith::MINSI | arith::MAXSI, Type::INDEX) => {
                let [a, b] = self.operands(op)?;
                let is_ordered = self.decide(&[[&a, &b]]) || !self.decide(&[[&b, &a]]).then_some(true)?;
                Some(if is_ordered == (kind == arith::MINSI) { a } else { b })
            }
            (arith::REMSI | arith::REMUI | arith::ANDI, Type::INDEX) => self.unwrap(op),
            (arith::CMPI, Type::I1) => self.compare(op).map(|holds| i64::from(holds).into()),
            (arith::SELECT, Type::INDEX) => self.form(module.operand(op, if truth(0)? != 0 { 1 } else { 2 })),
            (arith::ANDI | arith::ORI, Type::I1) => {
                let (decisive, both) = (i64::from(kind == arith::ORI), [truth(0), truth(1)]);
                if both.contains(&Some(decisive)) { Some(decisive) } else { both[0].and(both[1]) }.map(AffineForm::from)
            }
            _ => None,
        }
    }

    /// A remainder is its dividend less a fixed multiple of the divisor.
    fn unwrap(&mut self, op: Op) -> Option<AffineForm> {
        let module = self.module;
        let [dividend, mut divisor] = self.operands(op)?;
        if module.kind(op) == arith::ANDI {
            let Arithmetic::Remainder(by) = Arithmetic::of(module, module.result(op))? else { return None };
            divisor = by.divisor.into();
        }
        let middle = |form| guess(module, form).iter().sum::<f64>() / 2.0;
        let turns = Some((middle(&dividend) / middle(&divisor)).floor()).filter(|turns| (0.0..=4.0).contains(turns))?;
        let rest = dividend.plus(-(turns as i64), &divisor);
        self.decide(&[[&0.into(), &rest], [&rest.clone().offset(1), &divisor]]).then_some(rest)
    }

    fn compare(&mut self, op: Op) -> Option<bool> {
        use IntPredicate::*;
        let (predicate, [a, b]) = (IntPredicate::of(self.module, op), self.operands(op)?);
        let (zero, is_unsigned) = (AffineForm::default(), matches!(predicate, Ult | Ule | Ugt | Uge));
        let mut is_below = |low: &AffineForm, gap: i64, high: &AffineForm| {
            let orders = [[&low.clone().offset(gap), high], [&zero, low]];
            self.decide(&orders[..1 + usize::from(is_unsigned)])
        };
        match predicate {
            Eq | Ne => (is_below(&a, 1, &b) || is_below(&b, 1, &a)).then_some(predicate == Ne),
            _ => {
                let (low, high) = if matches!(predicate, Slt | Sle | Ult | Ule) { (&a, &b) } else { (&b, &a) };
                let gap = i64::from(matches!(predicate, Slt | Sgt | Ult | Ugt));
                if is_below(low, gap, high) { Some(true) } else { is_below(high, 1 - gap, low).then_some(false) }
            }
        }
    }

    /// The forms of two indices, of which one follows the counter.
    fn operands(&self, op: Op) -> Option<[AffineForm; 2]> {
        let operands = Some(self.module.operands(op)).filter(|operands| self.module.ty(operands[0]) == Type::INDEX)?;
        let (forms, counter) =
            ([self.form(operands[0])?, self.form(operands[1])?], self.interior.looped.induction_var(self.module));
        (forms[0].stride(counter) != forms[1].stride(counter)).then_some(forms)
    }

    /// The form of `value` in the interior, if it is a small sum of counters and values from outside.
    fn form(&self, value: Value) -> Option<AffineForm> {
        let (module, root) = (self.module, self.interior.looped.op());
        if !module.is_defined_inside(root, value) {
            return Some(AffineForm::of(module, value)).filter(is_small).or(Some(value.into()));
        }
        let form =
            substitute(&AffineForm::of(module, value), |value| self.known.get(&value).cloned().unwrap_or(value.into()));
        let is_fixed =
            |looped: Counted| looped.bounds(module).iter().all(|&bound| !module.is_defined_inside(root, bound));
        let is_plain =
            |value| !module.is_defined_inside(root, value) || Counted::of_counter(module, value).is_some_and(is_fixed);
        (is_small(&form) && !form.any_value(&|value| !is_plain(value))).then_some(form)
    }

    /// Makes the first of each pair at most the second throughout the interior, if that leaves most of the range.
    fn decide(&mut self, orders: &[[&AffineForm; 2]]) -> bool {
        let (module, looped) = (self.module, self.interior.looped);
        let counter = looped.induction_var(module);
        let [first, last] = guess(module, &counter.into());
        let mut limits = Vec::new();
        for [low, high] in orders {
            let limit = self.at_worst((*high).clone().plus(-1, low));
            let slope = limit.stride(counter).unwrap_or(0);
            let [rest, _] = guess(module, &limit.clone().plus(-slope, &counter.into()));
            let edge = (last - first + 1.0) / self.edge_share;
            let is_mostly_true = rest + slope as f64 * if slope > 0 { first + edge } else { last - edge } >= 0.0;
            match limit.as_constant() {
                Some(0..) => {}
                _ if slope != 0 && is_mostly_true && is_small(&limit) => limits.push(limit),
                _ => return false,
            }
        }
        for limit in limits {
            match self.interior.limits.iter_mut().find(|other| other.minus(&limit).is_some()) {
                Some(other) if other.constant() <= limit.constant() => {}
                Some(other) => *other = limit,
                None => self.interior.limits.push(limit),
            }
        }
        for (term, _) in orders.iter().flatten().flat_map(|form| form.terms()) {
            let &Term::Value(value) = term else { continue };
            let inner = Counted::of_counter(module, value).filter(|it| module.contains(looped.op(), it.op()));
            for symbol in inner.map_or([value; 2], |inner| [0, 1].map(|side| inner.bounds(module)[side])) {
                if !self.interior.symbols.contains(&symbol) {
                    self.interior.symbols.push(symbol);
                }
            }
        }
        true
    }

    /// The least that `form` is in any iteration of the inner loops.
    fn at_worst(&self, form: AffineForm) -> AffineForm {
        let (module, looped) = (self.module, self.interior.looped);
        substitute(&form, |value| {
            let inner =
                Counted::of_counter(module, value).filter(|&it| it != looped && module.contains(looped.op(), it.op()));
            let Some([lower, upper, _]) = inner.map(|inner| inner.bounds(module)) else { return value.into() };
            let bound =
                |bound| arith::constant_integer(module, bound).map_or(AffineForm::from(bound), AffineForm::from);
            if form.stride(value) > Some(0) { bound(lower) } else { bound(upper).offset(-1) }
        })
    }
}

fn is_small(form: &AffineForm) -> bool {
    let is_plain = |(term, factor): &(Term, i64)| matches!(term, Term::Value(_)) && factor.unsigned_abs() <= MAX_FACTOR;
    form.terms().len() <= MAX_TERMS
        && form.terms().iter().all(is_plain)
        && form.constant().unsigned_abs() <= MAX_VALUE as u64
}
