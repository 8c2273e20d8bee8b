//! What other evaluators have got wrong, from their public bug reports.

use arrow_array::{BooleanArray, Float64Array, Int32Array};
use arrow_schema::DataType;
use tightloop_arrow::{ErrorKind, call, case, col, lit};

use super::*;

fn fractions() -> RecordBatch {
    batch([
        ("n", array(Int32Array::from(vec![12, 5, 9]))),
        ("d", array(Int32Array::from(vec![Some(4), Some(0), None]))),
    ])
}

/// The middle row is null, whatever it holds.
fn hiding(values: [i32; 3]) -> ArrayRef {
    array(Int32Array::new(values.to_vec().into(), Some(vec![true, false, true].into())))
}

#[test]
fn slices_have_offsets_of_their_own() {
    let with_nulls = |values: &[i32]| Int32Array::from_iter(values.iter().map(|&value| (value >= 0).then_some(value)));
    let a = with_nulls(&[9, 9, 9, 1, -1, 8, -1, 5, 2, 7]).slice(3, 7);
    let b = with_nulls(&[0, 0, 0, 0, 0, 4, 4, 4, -1, -1, 4, 4]).slice(5, 7);
    check(&batch([("a", array(a)), ("b", array(b))]), col("a") + col("b"), with_nulls(&[5, -1, 12, -1, -1, 6, 11]));
}

#[test]
fn a_null_row_raises_no_error() {
    let rows = batch([
        ("a", hiding([6, i32::MIN, -1])),
        ("n", array(Int32Array::from(vec![8, 8, 9]))),
        ("d", hiding([2, 0, 3])),
    ]);
    check(&rows, col("a").checked_neg(), Int32Array::from(vec![Some(-6), None, Some(1)]));
    check(&rows, col("n") / col("d"), Int32Array::from(vec![Some(4), None, Some(3)]));

    let error = try_evaluate(&batch([("a", array(Int32Array::from(vec![6, i32::MIN, -1])))]), col("a").checked_neg())
        .unwrap_err();
    assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Overflow, "overflow in `-a`, row 1"));
}

#[test]
fn case_guards_a_shared_division() {
    let (rows, quotient) = (fractions(), col("n") / col("d"));
    let outputs =
        [case([(col("d").not_eq(0), quotient.clone())], Some(lit(-1))), case([(col("d").gt(0), quotient + 1)], None)];
    let results = Projector::new(&rows.schema(), None, outputs).unwrap().evaluate(&rows).unwrap();
    assert_eq!(
        results.columns(),
        [array(Int32Array::from(vec![3, -1, -1])), array(Int32Array::from(vec![Some(4), None, None]))]
    );
}

#[test]
fn and_and_coalesce_stop_early() {
    let quotient = col("n") / col("d");
    check(
        &fractions(),
        col("d").not_eq(0).and(quotient.clone().gt(2)),
        BooleanArray::from(vec![Some(true), Some(false), None]),
    );
    check(&fractions(), call("coalesce", [col("n"), quotient]), Int32Array::from(vec![12, 5, 9]));
}

#[test]
fn a_list_with_a_null_never_says_no() {
    let rows = batch([("v", array(Int32Array::from(vec![Some(4), Some(5), None])))]);
    for padding in [0, 97] {
        let is_in = col("v").is_in(
            [lit(4), lit(6), Expr::null()]
                .into_iter()
                .chain((-50..).step_by(57).take(padding).map(|number: i32| lit(number))),
        );
        check(&rows, is_in.clone(), BooleanArray::from(vec![Some(true), None, None]));
        check(&rows, !is_in, BooleanArray::from(vec![Some(false), None, None]));
    }
}

#[test]
fn floats_are_in_total_order_but_for_their_zeros() {
    let rows = batch([("v", array(Float64Array::from(vec![-0.0, f64::NAN, -f64::NAN, 2.0])))]);
    check(&rows, col("v").gt_eq(0), BooleanArray::from(vec![true, true, false, true]));
    check(&rows, col("v").eq(0), BooleanArray::from(vec![true, false, false, false]));
    check(&rows, col("v").lt(0), BooleanArray::from(vec![false, false, true, false]));
}

#[test]
fn decimals_round_away_from_zero_before_they_overflow() {
    let rows = batch([("v", decimals(&[2345, -2345, 2344, 9995], 5, 3))]);
    check(&rows, col("v").cast(DataType::Decimal128(4, 2)), decimals(&[235, -235, 234, 1000], 4, 2));
    let error = try_evaluate(&rows, col("v").cast(DataType::Decimal128(3, 2))).unwrap_err();
    assert_eq!((error.kind(), error.row()), (ErrorKind::OutOfRange, Some(3)));
}
