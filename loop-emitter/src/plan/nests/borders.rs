//! Splits the borders off a row, so that its interior has no clamp and no test of an edge.
//!
//! ```text
//! for j in 0..n { y[j] = x[max(j - 1, 0)] }    =>    for j in 1..n { y[j] = x[j - 1] }
//!                                                    for j in the rest { y[j] = x[max(j - 1, 0)] }
//! ```
//!
//! `--split-ranges` does the like for any loop, but cannot stand in for this. It keeps the order of the iterations, which
//! takes a copy of the body for each border, and with it alone wide windows and filters over interleaved channels take
//! half as long again.

use hashbrown::HashMap;
use tightloop_interfaces::internal::{AffineForm, Term};
use tightloop_ir::dialect::LoopHints;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::{Mapping, Module, Op, Rewriter, Type, Value};

use crate::plan::bounds::form;
use crate::plan::copy::Copier;
use crate::plan::cost;
use crate::plan::indices::{Indices, counters_in};
use crate::plan::loops::{Nests, open_loop, unit_range};
use crate::stage::Dialect;

/// The borders run on scalars, so they may be no more than this share of a row.
const MAX_BORDER_SHARE: f64 = 0.125;

pub(super) fn split_all(rewriter: &mut Rewriter<'_>, dialect: Dialect, indices: &mut Indices, nests: &Nests) {
    for &innermost in &nests.fills {
        // A window has to slide in order.
        let row = row_of(rewriter, nests, innermost).filter(|looped| !nests.by_rows.contains(looped));
        if let Some((looped, interior)) = row.and_then(|looped| Some((looped, Interior::of(rewriter, looped)?))) {
            interior.split(rewriter, dialect, indices, looped);
        }
    }
}

/// The loop along a row: `innermost`, or the one around it if that only goes through the channels of a pixel.
fn row_of(module: &Module, nests: &Nests, innermost: Op) -> Option<Op> {
    if module.is_erased(innermost) {
        return None;
    }
    let is_row = |outer: &Op| nests.around_fills.contains(outer) && !nests.slides.contains_key(outer);
    let outer = module.parent_op(innermost).filter(is_row);
    Some(outer.filter(|_| cost::trips(module, innermost) <= cost::SHORT_LOOP).unwrap_or(innermost))
}

/// The counters of a loop at which each of its tests goes the way that it goes in the middle.
struct Interior {
    counter: Value,
    /// The counter is at least each of the first, and below each of the second. No two differ by just a constant.
    ends: [Vec<AffineForm>; 2],
    /// What each minimum, maximum and choice of an index is there.
    picked: HashMap<Value, AffineForm>,
}

impl Interior {
    fn of(module: &Module, looped: Op) -> Option<Self> {
        let (counter, [lower, upper]) = unit_range(module, looped)?;
        let whole = [guess(module, &lower), guess(module, &upper)];
        let (middle, margin) = ((whole[0] + whole[1]) / 2.0, (whole[1] - whole[0]) * MAX_BORDER_SHARE / 2.0);
        let original = [vec![lower], vec![upper]];
        let mut interior = Self { counter, ends: original.clone(), picked: HashMap::new() };
        for op in module.walk(looped).filter(|&op| matches!(module.kind(op), arith::MINSI | arith::MAXSI | arith::CMPI))
        {
            if module.ty(module.operand(op, 0)) != Type::INDEX {
                continue;
            }
            let [a, b] = [0, 1].map(|position| interior.resolve(&form(module, module.operand(op, position))));
            let mut settle = |difference: AffineForm, is_strict: [bool; 2]| {
                interior.settle(module, looped, difference, is_strict, [whole[0] + margin, middle, whole[1] - margin])
            };
            let difference = b.clone().plus(-1, &a);
            if module.kind(op) != arith::CMPI {
                if let Some(is_first_smaller) = settle(difference, [false; 2]) {
                    let picked = if is_first_smaller == (module.kind(op) == arith::MINSI) { a } else { b };
                    interior.picked.insert(module.result(op), picked);
                }
                continue;
            }
            use IntPredicate::*;
            let predicate = IntPredicate::of(module, op);
            if matches!(predicate, Ult | Ule | Ugt | Uge) {
                [a, b].into_iter().for_each(|side| _ = settle(side, [true, false]));
            }
            let is_strict = [!matches!(predicate, Slt | Sge | Ult | Uge), !matches!(predicate, Sle | Sgt | Ule | Ugt)];
            let Some(is_first_smaller) = settle(difference, is_strict) else { continue };
            let holds = match predicate {
                Eq | Ne => predicate == Ne,
                _ => is_first_smaller == matches!(predicate, Slt | Sle | Ult | Ule),
            };
            for choice in module.uses(module.result(op)).map(|used| used.op) {
                if module.kind(choice) == arith::SELECT && module.ty(module.result(choice)) == Type::INDEX {
                    let picked = interior.resolve(&form(module, module.operand(choice, if holds { 1 } else { 2 })));
                    interior.picked.insert(module.result(choice), picked);
                }
            }
        }
        (interior.ends != original).then_some(interior)
    }

    /// `form` with the minima, maxima and choices in it as they are in the interior.
    fn resolve(&self, form: &AffineForm) -> AffineForm {
        form.terms().iter().fold(form.constant().into(), |sum: AffineForm, (term, factor)| {
            let picked = if let Term::Value(value) = term { self.picked.get(value).cloned() } else { None };
            sum.plus(*factor, &picked.unwrap_or_else(|| term.clone().into()))
        })
    }

    /// Narrows the interior to where `difference` has the sign that it has in the middle, and says whether that is
    /// positive. Zero is left out on the negative or the positive side if `is_strict` says so. The three `marks` are the
    /// end of the first border, the middle and the start of the second.
    fn settle(
        &mut self,
        module: &Module,
        looped: Op,
        difference: AffineForm,
        is_strict: [bool; 2],
        marks: [f64; 3],
    ) -> Option<bool> {
        let stride = difference.stride(self.counter).filter(|stride| stride.abs() == 1)?;
        // The counter at which the difference is zero.
        let zero = difference.plus(-stride, &self.counter.into()).times(-stride);
        let is_of_sizes = !zero.any_value(&|value| module.is_defined_inside(looped, value))
            && counters_in(module, &zero).is_some_and(|counters| counters.is_empty());
        let at = is_of_sizes.then(|| guess(module, &zero)).filter(|at| !(marks[0]..marks[2]).contains(at))?;
        let (is_start, is_positive) = (at < marks[1], (at < marks[1]) == (stride > 0));
        let gap = i64::from(is_strict[usize::from(is_positive)]);
        let (ends, end) = (&mut self.ends[usize::from(!is_start)], zero.offset(if is_start { gap } else { 1 - gap }));
        match ends.iter_mut().find_map(|old| Some((end.minus(old)?, old))) {
            Some((further, old)) if (further > 0) == is_start => *old = end,
            Some(_) => {}
            None => ends.push(end),
        }
        Some(is_positive)
    }

    fn split(self, rewriter: &mut Rewriter<'_>, dialect: Dialect, indices: &mut Indices, looped: Op) {
        let [lower, upper, one] = [0, 1, 2].map(|position| rewriter.operand(looped, position));
        let [starts, ends] = self.ends;
        rewriter.before(looped);
        let mut extreme = |rewriter: &mut Rewriter<'_>, kind, first: Value, others: &[AffineForm]| {
            others.iter().fold(first, |all, other| indices.apply(rewriter, kind, [&form(rewriter, all), other]))
        };
        let start = extreme(rewriter, arith::MAXSI, lower, &starts);
        let end = extreme(rewriter, arith::MINSI, upper, &ends);
        let first_border = extreme(rewriter, arith::MINSI, start, &[form(rewriter, upper)]);
        let second_border = extreme(rewriter, arith::MAXSI, end, &[form(rewriter, first_border)]);
        let counter = open_loop(rewriter, [start, end, one]).induction_var(rewriter);
        indices.limit(counter, starts, ends.into_iter().map(|end| end.offset(-1)).collect());
        let mut copier =
            Copier { dialect, indices, mapping: Mapping::new(), keeps_bounds: true, unrolls: false, copies: &mut 0 };
        copier.inline(rewriter, rewriter.body(looped, 0), &[counter]);

        // The loop as it was runs both borders, by jumping over the interior.
        rewriter.before(looped);
        let gap = form(rewriter, second_border).plus(-1, &form(rewriter, first_border));
        let [skipped, shortened] =
            [gap.clone(), form(rewriter, upper).plus(-1, &gap)].map(|it| indices.value(rewriter, &it));
        rewriter.set_operand(looped, 1, shortened);
        let (uses, body) = (Vec::from_iter(rewriter.uses(self.counter)), rewriter.body(looped, 0));
        rewriter.at_start(body);
        let is_first = arith::cmpi(rewriter, IntPredicate::Slt, self.counter, first_border);
        let beyond = arith::apply(rewriter, arith::ADDI, &[self.counter, skipped]);
        let position = arith::select(rewriter, is_first, self.counter, beyond);
        uses.into_iter().for_each(|used| rewriter.set_operand(used.op, used.index, position));
        LoopHints { stays_scalar: true, unroll: Some(1), ..LoopHints::default() }.set(rewriter, looped);
    }
}

fn guess(module: &Module, form: &AffineForm) -> f64 {
    let term = |term: &Term| match term {
        Term::Value(value) => cost::size(module, (*value).into()),
        Term::Quotient(dividend, divisor) => guess(module, dividend) / *divisor as f64,
        Term::Remainder(..) => 0.0,
    };
    form.constant() as f64 + form.terms().iter().map(|(it, factor)| term(it) * *factor as f64).sum::<f64>()
}
