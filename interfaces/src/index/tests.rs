//! Forms and intervals against the values that the ops give.

use tightloop_ir::dialect::arith;
use tightloop_ir::dialect::func::Func;
use tightloop_ir::internal::scalar;
use tightloop_ir::{Module, OpKind, Rewriter, Type, Value};

use super::{AffineForm, Interval};

/// Runs `test` in a function of two indices.
fn with_two_indices(test: impl FnOnce(&mut Rewriter<'_>, [Value; 2])) {
    let mut module = Module::new();
    let rewriter = &mut Rewriter::new(&mut module);
    let entry = Func::create(rewriter, "f", &[Type::INDEX; 2], &[]).entry(rewriter).unwrap();
    rewriter.at_end(entry);
    let parameters = [0, 1].map(|position| rewriter.arguments(entry)[position]);
    test(rewriter, parameters);
}

fn with_constant(rewriter: &mut Rewriter<'_>, kind: OpKind, lhs: Value, rhs: i64) -> Value {
    let rhs = arith::index(rewriter, rhs);
    arith::apply(rewriter, kind, &[lhs, rhs])
}

fn evaluate(module: &Module, value: Value, inputs: [(Value, i64); 2]) -> i64 {
    let Some(op) = module.defining_op(value) else { return inputs.iter().find(|input| input.0 == value).unwrap().1 };
    arith::constant_integer(module, value).unwrap_or_else(|| {
        let operands: Vec<u64> = module.operands(op).iter().map(|&it| evaluate(module, it, inputs) as u64).collect();
        scalar::fold(module, op, &operands).unwrap()[0] as i64
    })
}

#[test]
fn a_reshape_and_its_inverse_cancel() {
    with_two_indices(|_, [i, j]| {
        let ranges = &|value| if value == j { Interval::new(0, 7) } else { Interval::new(0, 999) };
        let (row, column) = (AffineForm::from(i), AffineForm::from(j));
        let flat = column.clone().plus(8, &row);
        assert_eq!(flat.floor_div(8, ranges), row);
        assert_eq!(flat.modulo(8, ranges), column);
        assert_eq!(flat.floor_div(24, ranges), row.floor_div(3, ranges));
        assert_eq!(flat.modulo(24, ranges), column.plus(8, &row.modulo(3, ranges)));

        let digits = [row.floor_div(15, ranges), row.floor_div(5, ranges).modulo(3, ranges), row.modulo(5, ranges)];
        assert_eq!(digits[0].times(15).plus(5, &digits[1]).plus(1, &digits[2]), row);
        assert_eq!(digits[2].clone().plus(5, &digits[1]).plus(15, &digits[0]), row);
    });
}

#[test]
fn a_sum_that_may_wrap_stays_under_its_division() {
    with_two_indices(|_, [i, _]| {
        let (form, ranges) = (AffineForm::from(i), &|_| Interval::new(0, i64::MAX));
        assert_eq!(form.times(8).floor_div(8, ranges).stride(i), None);
        assert_eq!(form.times(6).modulo(6, ranges).as_constant(), None);
        assert_eq!(form.times(8).modulo(8, ranges).as_constant(), Some(0));
    });
}

/// Every chain of three of these steps on a few sums, for values at the ends of their ranges and around zero.
#[test]
fn forms_and_intervals_agree_with_the_ops() {
    use arith::{ADDI, ANDI, DIVSI, DIVUI, FLOORDIVSI, MULI, REMSI, REMUI, SHLI, SHRSI, SHRUI};
    const STEPS: [(OpKind, i64); 13] = [
        (ADDI, -5),
        (MULI, -6),
        (SHLI, 2),
        (SHRSI, 1),
        (SHRUI, 2),
        (DIVSI, 4),
        (DIVUI, 6),
        (FLOORDIVSI, 3),
        (FLOORDIVSI, 12),
        (REMSI, 12),
        (REMUI, 3),
        (REMUI, 8),
        (ANDI, 3),
    ];
    let chains = STEPS.iter().flat_map(|&a| STEPS.iter().flat_map(move |&b| STEPS.iter().map(move |&c| [a, b, c])));
    for (chain, (factor, min, max)) in
        chains.flat_map(|it| [(4, 0, 9), (6, -7, 7), (4, 0, i64::MAX)].map(|of| (it, of)))
    {
        with_two_indices(|rewriter, [i, j]| {
            let ranges = &|value| match value {
                _ if value == i => Interval::new(min, max),
                _ if value == j => Interval::new(0, 3),
                _ => Interval::INDEX,
            };
            let row = with_constant(rewriter, MULI, i, factor);
            let flat = arith::apply(rewriter, ADDI, &[row, j]);
            let index = chain.iter().fold(flat, |index, &(kind, by)| with_constant(rewriter, kind, index, by));
            let form = AffineForm::within(rewriter, index, ranges);
            let (again, intervals) =
                (form.emit(rewriter, ranges), [form.interval(ranges), Interval::of(rewriter, index)]);
            for (row, column) in [(min, 0), (min + 1, 3), (2, 1), (5, 2), (max / 3, 3), (max, 3)] {
                let [expected, found] = [index, again].map(|it| evaluate(rewriter, it, [(i, row), (j, column)]));
                assert_eq!(found, expected, "{chain:?} of {factor} * {row} + {column}: {form:?}");
                assert!(
                    intervals.iter().all(|&it| Interval::new(found, found).is_within(it)),
                    "{chain:?}: {intervals:?}"
                );
            }
        });
    }
}
