//! Equality and prefixes, on both sides of each length at which the method changes.

use arrow_array::{BooleanArray, LargeStringArray, StringArray, StringViewArray};
use tightloop_arrow::{call, col, lit};

use super::*;

#[test]
fn every_kind_of_string_is_compared_by_its_bytes() {
    let long = "abcdefghijklmnop".repeat(20);
    let mut texts = Vec::from_iter([0, 1, 4, 5, 7, 8, 12, 13, 255, 256, 300].map(|length| &long[..length]));
    texts.extend(["a\0", "abcdefgX", "abcdX", "é", "ab"]);
    let rows = Vec::from_iter([None].into_iter().chain(texts.iter().copied().map(Some)));
    let others = Vec::from_iter(rows.iter().map(|text| text.map(|text| text.get(..5).unwrap_or(text))));
    for column in [
        array(StringArray::from(rows.clone())),
        array(LargeStringArray::from(rows.clone())),
        array(StringViewArray::from(rows.clone())),
    ] {
        let input = batch([("s", column), ("other", array(StringArray::from(others.clone())))]);
        let tests = texts.iter().map(|&text| lit(text)).chain([col("other")]);
        let outputs = tests.flat_map(|wanted| [wanted.clone().eq(col("s")), call("starts_with", [col("s"), wanted])]);
        let found = Projector::new(&input.schema(), None, outputs).unwrap().evaluate(&input).unwrap();
        let wanted = texts.iter().map(|&text| vec![Some(text); rows.len()]).chain([others.clone()]);
        for (wanted, found) in wanted.zip(found.columns().chunks(2)) {
            let expected = [str::eq, |text: &str, wanted: &str| text.starts_with(wanted)].map(|test| {
                array(BooleanArray::from_iter(
                    rows.iter().zip(&wanted).map(|(&text, &wanted)| Some(test(text?, wanted?))),
                ))
            });
            assert_eq!(found, expected, "{:?}", wanted[1]);
        }
    }
}
