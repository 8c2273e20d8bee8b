//! Batches of every length and offset, filters of every density, and values that outgrow what a kernel assumed.

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{
    BooleanArray, Date32Array, Float64Array, Int8Array, Int32Array, Int64Array, IntervalDayTimeArray, StringArray,
};
use arrow_buffer::Buffer;
use arrow_schema::DataType;
use arrow_select::filter::filter_record_batch;
use tightloop_arrow::{call, col, lit};

use super::*;

fn numbered(rows: i64) -> RecordBatch {
    batch([
        ("row", array(Int64Array::from_iter_values(0..rows))),
        ("x", array(Int64Array::from_iter((0..rows).map(|row| (row % 7 != 3).then_some(row * row % 1000))))),
        ("odd", array(BooleanArray::from_iter((0..rows).map(|row| (row % 5 != 1).then_some(row % 2 == 1))))),
        ("name", array(StringArray::from_iter_values((0..rows).map(|row| row.to_string())))),
    ])
}

#[test]
fn any_slice_passes_any_filter() {
    let all = numbered(700);
    for limit in [0, 5, 500, 1000] {
        let (filter, outputs) =
            (col("x").lt(limit).and((col("row") % 3).not_eq(1)), [col("x") * 2 + col("row"), !col("odd"), col("name")]);
        let projector = Projector::new(&all.schema(), Some(filter), outputs).unwrap();
        for (offset, length) in [(0, 0), (1, 1), (0, 64), (8, 63), (64, 65), (3, 128), (13, 687)] {
            let kept =
                || (offset..offset + length).filter(|row| row % 7 != 3 && row * row % 1000 < limit && row % 3 != 1);
            let expected = [
                array(Int64Array::from_iter_values(kept().map(|row| row * row % 1000 * 2 + row))),
                array(BooleanArray::from_iter(kept().map(|row| (row % 5 != 1).then_some(row % 2 == 0)))),
                array(StringArray::from_iter_values(kept().map(|row| row.to_string()))),
            ];
            assert_eq!(projector.evaluate(&all.slice(offset as usize, length as usize)).unwrap().columns(), expected);
        }
    }
}

#[test]
fn columns_of_every_width_keep_their_rows() {
    let of = |rows: Vec<i32>| {
        // One number is skipped, so that the intervals are not aligned to their size.
        let halves = Buffer::from_iter([0].into_iter().chain(rows.iter().flat_map(|&row| [row, -row]))).slice(4);
        batch([
            ("row", array(Int32Array::from(rows.clone()))),
            ("byte", array(Int8Array::from_iter_values(rows.iter().map(|&row| row as i8)))),
            ("half", array(Float64Array::from_iter(rows.iter().map(|&row| (row % 5 > 0).then_some(row as f64 / 2.0))))),
            ("span", array(IntervalDayTimeArray::new(halves.into(), None))),
        ])
    };
    let all = of((0..1000).collect());
    for (limit, offset, length) in [(1, 0, 1000), (8, 3, 990), (15, 64, 640), (16, 1, 129)] {
        let (filter, outputs) = ((col("row") % 16).lt(limit), ["row", "byte", "half", "span"].map(col));
        let found = Projector::new(&all.schema(), Some(filter), outputs).unwrap().evaluate(&all.slice(offset, length));
        let expected = of((offset as i32..(offset + length) as i32).filter(|row| row % 16 < limit).collect());
        assert_eq!(found.unwrap().columns(), expected.columns());
    }
}

#[test]
fn computed_columns_of_every_width_keep_their_rows_and_nulls() {
    let all = numbered(5000);
    let types = [DataType::Int8, DataType::Int16, DataType::Float32, DataType::Int64, DataType::Decimal128(10, 0)];
    let outputs = || types.iter().map(|ty| (col("x") % 100).cast(ty.clone()));
    let unfiltered = Projector::new(&all.schema(), None, outputs()).unwrap();
    for limit in [1, 8, 16] {
        let projector = Projector::new(&all.schema(), Some((col("row") % 16).lt(limit)), outputs()).unwrap();
        for (offset, length) in [(0, 4096), (3, 4990), (70, 20)] {
            let rows = all.slice(offset as usize, length as usize);
            let passes = BooleanArray::from_iter((offset..offset + length).map(|row| Some(row % 16 < limit)));
            let expected = filter_record_batch(&unfiltered.evaluate(&rows).unwrap(), &passes).unwrap();
            assert_eq!(projector.evaluate(&rows).unwrap().columns(), expected.columns());
        }
    }
}

#[test]
fn a_column_that_is_only_named_is_shared() {
    let rows = numbered(100);
    let result = Projector::new(&rows.schema(), None, [col("name").alias("label"), col("x") + 1])
        .unwrap()
        .evaluate(&rows)
        .unwrap();
    assert!(Arc::ptr_eq(result.column(0), &rows["name"]));
    assert_eq!(Vec::from_iter(result.schema().fields().iter().map(|field| field.name().clone())), ["label", "x + 1"]);
}

#[test]
fn later_batches_may_hold_larger_values_and_nulls() {
    let of = |value: i128, other: Option<i64>| {
        batch([("p", decimals(&[value, -value], 38, 2)), ("n", array(Int64Array::from(vec![Some(3), other])))])
    };
    let projector = Projector::new(&of(0, None).schema(), None, [col("p") * col("n")]).unwrap();
    for value in (0..125).step_by(4).map(|bits| 1 << bits) {
        let other = (value != 1 << 40).then_some(-5);
        let expected = Decimal128Array::from(vec![Some(3 * value), other.map(|_| 5 * value)])
            .with_precision_and_scale(38, 2)
            .unwrap();
        assert_eq!(projector.evaluate(&of(value, other)).unwrap().columns(), [array(expected)]);
    }
    assert_eq!(projector.evaluate(&of(1 << 125, Some(-4))).unwrap_err().to_string(), "overflow in `p * n`, row 1");
}

#[test]
fn an_error_names_the_row_of_the_batch() {
    let rows = numbered(5000);
    for filter in [None, Some((col("row") % 2).eq(1)), Some((col("row") % 673).eq(0))] {
        let projector = Projector::new(&rows.schema(), filter, [lit(1) + lit(100) / (col("row") - 4711)]).unwrap();
        assert_eq!(
            projector.evaluate(&rows).unwrap_err().to_string(),
            "division by zero in `100 / (row - 4711)`, row 4711"
        );
    }
    let projector =
        Projector::new(&rows.schema(), Some(col("row").not_eq(4711)), [lit(100) / (col("row") - 4711)]).unwrap();
    assert_eq!(
        projector.evaluate(&rows).unwrap().column(0).as_primitive::<Int64Type>().values()[4710..4712],
        [-100, 100]
    );
}

#[test]
fn threads_share_a_projector() {
    let projector = Projector::new(&numbered(0).schema(), None, [col("row").checked_mul(col("row"))]).unwrap();
    std::thread::scope(|scope| {
        for rows in [10, 1000, 70_000] {
            let projector = &projector;
            let expected = [array(Int64Array::from_iter_values((0..rows).map(|row| row * row)))];
            scope.spawn(move || assert_eq!(projector.evaluate(&numbered(rows)).unwrap().columns(), expected));
        }
    });
}

#[test]
fn dates_have_years_months_and_days() {
    let rows = batch([("date", array(Date32Array::from(vec![0, -1, 11_016, 11_017, -719_528, i32::MAX])))]);
    for (part, expected) in
        [("year", [1970, 1969, 2000, 2000, 0]), ("month", [1, 12, 2, 3, 1]), ("day", [1, 31, 29, 1, 1])]
    {
        check(
            &rows,
            call("date_part", [lit(part), col("date")]),
            Int32Array::from_iter(expected.map(Some).into_iter().chain([None])),
        );
    }
}
