//! Expressions and batches that are wrong, or very large.

use arrow_array::{BooleanArray, Int32Array, Int64Array, StringArray};
use arrow_schema::DataType;
use tightloop_arrow::{ErrorKind, MAX_DEPTH, MAX_OPERATIONS, call, case, col, lit};

use super::*;

fn rows() -> RecordBatch {
    batch([
        ("a", array(Int32Array::from(vec![1, 2, 700]))),
        ("the\nname", array(StringArray::from(vec!["x", "y", "z"]))),
    ])
}

#[test]
fn a_mistake_says_where_and_what() {
    use ErrorKind::{Invalid, Unsupported};
    let name = || col("the\nname");
    let mistakes = [
        (col("b"), Invalid, r#"expected one column `b`, found 0 among ["a", "the\nname"]"#),
        (lit(1) + col("a").and(true), Invalid, "in `a AND true`: expected a boolean, found Int32"),
        (
            col("a") + name(),
            Unsupported,
            r#"in `a + "the\nname"`: expected numbers, or times of one unit, found Int32 and Utf8"#,
        ),
        (
            name().cast(DataType::Int8),
            Unsupported,
            r#"in `CAST("the\nname" AS Int8)`: expected a cast that is compiled, found Utf8 to Int8"#,
        ),
        (
            call("sine", [col("a")]),
            Unsupported,
            r#"in `sine(a)`: expected a function that is compiled, found "sine" of 1 arguments"#,
        ),
        (lit("it's"), Unsupported, r"in `'it\'s'`: expected a number, a time or a boolean, found Utf8"),
    ];
    for (expr, kind, message) in mistakes {
        let error = try_evaluate(&rows(), expr).unwrap_err();
        assert_eq!((error.kind(), error.to_string().as_str(), error.row()), (kind, message, None));
    }
}

#[test]
fn a_batch_has_to_have_the_types_of_the_schema() {
    for output in [col("a"), col("a") + 1] {
        let projector = Projector::new(&rows().schema(), None, [output]).unwrap();
        let error = projector.evaluate(&batch([("a", array(Int64Array::from(vec![1])))])).unwrap_err();
        assert_eq!(error.to_string(), "in column 0 of the batch: expected Int32, found Int64");
    }
}

#[test]
fn size_and_depth_have_limits() {
    let nested = |depth: usize| (0..depth).fold(col("a"), |sum, _| sum + 1);
    check(&rows(), nested(MAX_DEPTH), Int32Array::from(vec![513, 514, 1212]));
    let error = try_evaluate(&rows(), nested(200_000)).unwrap_err();
    assert_eq!(error.to_string(), "expected at most 512 levels of nesting, found more");

    let table = |branches: usize| case((0..branches as i32).map(|key| (col("a").eq(key), lit(key + 1))), None);
    check(&rows(), table(600), Int32Array::from(vec![Some(2), Some(3), None]));
    assert_eq!(try_evaluate(&rows(), table(MAX_OPERATIONS)).unwrap_err().kind(), ErrorKind::Unsupported);
    check(&rows(), col("a").is_in((0..100_000).map(|number| number * 2)), BooleanArray::from(vec![false, true, true]));
}

#[test]
fn shared_operands_count_once() {
    let doubled = (0..200).fold(col("a"), |sum, _| (sum.clone() + sum) % 1000);
    assert!(doubled.to_string().ends_with("..."));
    check(&rows(), doubled, Int32Array::from(vec![376, 752, 200]));
}
