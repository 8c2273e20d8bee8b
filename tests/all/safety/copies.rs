//! `memref.copy` between views of any strides writes each element of its target, and nothing between them.

use tightloop::{Arg, Element, Jit};

use super::kernel;

fn assert_copies<T: Element + PartialEq + std::fmt::Debug>(name: &str, number: impl Fn(usize) -> T) {
    let ty = format!("memref<?x?x{name}, strided<[?, ?], offset: ?>>");
    let body = format!("memref.copy %from, %to : {ty} to {ty}\nreturn");
    let copy = kernel(Jit::builder(), &format!("(%from: {ty}, %to: {ty})"), &body);
    for shape @ [rows, columns] in [[1, 1], [3, 17], [16, 16], [67, 35]] {
        let [down, across] = [rows as isize + 1, columns as isize + 1];
        let targets =
            [([across, 1], 0), ([1, down], 0), ([2 * across, 2], 1), ([2, 2 * down], 0), ([across, -1], columns)];
        let room = 2 * (rows + 1) * (columns + 1);
        let source = Vec::from_iter((0..room).map(|k| number(k % 251 + 1)));
        let sources = targets.into_iter().chain([([1, 0], 0), ([0, 1], 0), ([1, 1], 0)]);
        for (from, to) in sources.flat_map(|from| targets.map(|to| (from, to))) {
            let (mut found, mut expected) = (vec![number(0); room], vec![number(0); room]);
            for [i, j] in (0..rows * columns).map(|at| [at / columns, at % columns].map(|it| it as isize)) {
                let [a, b] = [from, to].map(|([down, across], first)| first.wrapping_add_signed(i * down + j * across));
                expected[b] = source[a];
            }
            let source = Arg::from(&source[..]).strided(&shape, &from.0, from.1).unwrap();
            copy.call_dyn(&mut [source, Arg::from(&mut found[..]).strided(&shape, &to.0, to.1).unwrap()]).unwrap();
            assert_eq!(found, expected, "{shape:?}: {from:?} to {to:?}");
        }
    }
}

#[test]
fn every_layout_is_copied_to_every_other() {
    assert_copies("i8", |k| k as i8);
    assert_copies("i16", |k| k as i16 * 129);
    assert_copies("i32", |k| k as i32 * 0x0001_0203);
    assert_copies("i64", |k| k as i64 * 0x0001_0203_0405_0607);
}
