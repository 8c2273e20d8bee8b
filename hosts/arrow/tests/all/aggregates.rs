//! Counts, sums, minima and maxima.

use arrow_array::{Float32Array, Float64Array, Int64Array};
use tightloop_arrow::{Aggregate, Aggregator, ErrorKind, col, lit};

use super::*;

fn all_of(expr: Expr) -> [Aggregate; 4] {
    [Aggregate::count, Aggregate::sum, Aggregate::min, Aggregate::max].map(|aggregate| aggregate(expr.clone()))
}

#[test]
fn groups_get_the_totals_of_their_rows() {
    // More rows than one call takes, groups for each way to find them, and numbers for one lane and for two.
    for (rows, groups, factor) in
        [(70_001, 3, 1), (1000, 7, -7), (1000, 21, 1), (1000, 100, 1 << 50), (1000, 3, -1 << 100)]
    {
        let values = Vec::from_iter((0..rows).map(|row| i128::from(row * 37 % 101 - 50) * factor));
        let input = batch([("row", array(Int64Array::from_iter_values(0..rows))), ("v", decimals(&values, 38, 0))]);
        let (filter, key) = (Some((col("row") % 4).not_eq(1)), col("row") % groups);
        let grouped = Aggregator::grouped(&input.schema(), filter.clone(), key, groups as usize, all_of(col("v")));
        for (aggregator, groups) in [(grouped, groups), (Aggregator::new(&input.schema(), filter, all_of(col("v"))), 1)]
        {
            let of = |group| {
                Vec::from_iter(
                    (0..rows).filter(|row| row % 4 != 1 && row % groups == group).map(|row| values[row as usize]),
                )
            };
            let column = |total: fn(Vec<i128>) -> Option<i128>| {
                array(
                    Decimal128Array::from_iter((0..groups).map(of).map(total)).with_precision_and_scale(38, 0).unwrap(),
                )
            };
            let expected = [
                array(Int64Array::from_iter_values((0..groups).map(|group| of(group).len() as i64))),
                column(|values| values.into_iter().reduce(|a, b| a + b)),
                column(|values| values.into_iter().min()),
                column(|values| values.into_iter().max()),
            ];
            assert_eq!(aggregator.unwrap().evaluate(&input).unwrap().columns(), expected);
        }
    }
}

#[test]
fn nulls_are_left_out() {
    let input = batch([("v", array(Float32Array::from(vec![Some(-1.5), None, Some(-0.25), Some(-4.0)])))]);
    let aggregator =
        Aggregator::new(&input.schema(), None, all_of(col("v")).into_iter().chain([Aggregate::count(lit(1))])).unwrap();
    let row = |count: i64, sum: Option<f64>, min: Option<f32>, max: Option<f32>, rows: i64| {
        let [count, rows] = [count, rows].map(|it| array(Int64Array::from(vec![it])));
        let [min, max] = [min, max].map(|it| array(Float32Array::from(vec![it])));
        [count, array(Float64Array::from(vec![sum])), min, max, rows]
    };
    assert_eq!(aggregator.evaluate(&input).unwrap().columns(), row(3, Some(-5.75), Some(-4.0), Some(-0.25), 4));
    assert_eq!(aggregator.evaluate(&input.slice(1, 1)).unwrap().columns(), row(0, None, None, None, 1));
    assert_eq!(aggregator.evaluate(&input.slice(0, 0)).unwrap().columns(), row(0, None, None, None, 0));
}

#[test]
fn a_key_has_to_name_a_group() {
    for key in [Some(2), Some(-1), Some(1 << 32), None] {
        let input = batch([("key", array(Int64Array::from(vec![Some(0), Some(1), key])))]);
        let aggregator = Aggregator::grouped(&input.schema(), None, col("key"), 2, [Aggregate::count(lit(1))]).unwrap();
        let error = aggregator.evaluate(&input).unwrap_err();
        assert_eq!((error.kind(), error.row()), (ErrorKind::OutOfRange, Some(2)));
    }
}

#[test]
fn a_constant_counts_the_rows_that_pass_and_a_null_none() {
    let input = batch([("row", array(Int64Array::from_iter_values(0..70_001)))]);
    let count = |filter: Option<Expr>, of: Expr| {
        Aggregator::new(&input.schema(), filter, [Aggregate::count(of)]).unwrap().evaluate(&input).unwrap()
    };
    let thirds = || Some((col("row") % 3).eq(0));
    for (found, expected) in
        [(count(None, lit(1)), 70_001), (count(thirds(), lit("")), 23_334), (count(thirds(), Expr::null()), 0)]
    {
        assert_eq!(found.columns(), [array(Int64Array::from(vec![expected]))]);
    }
}
