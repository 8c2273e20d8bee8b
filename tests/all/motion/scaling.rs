//! Inputs so large that a pass which took quadratic time, or a stack frame for each op, would not get through them.

use std::fmt::Write;

use super::{after, depths, parse};

const COUNT: usize = 5000;

/// A loop that carries `%t0`, whose body has `line(k)` for each `k` and yields `yielded`.
fn long_loop(yielded: &str, line: impl Fn(usize) -> String) -> String {
    let mut text = "func.func @f(%n: index, %x0: i32, %t: tensor<?xi32>, %m: memref<?xi32>) -> tensor<?xi32> {
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        %r = scf.for %i = %zero to %n step %one iter_args(%t0 = %t) -> tensor<?xi32> {\n"
        .to_owned();
    (0..COUNT).for_each(|k| writeln!(text, "{}", line(k)).unwrap());
    text + &format!("scf.yield {yielded} : tensor<?xi32>\n}}\nreturn %r : tensor<?xi32>\n}}")
}

#[test]
fn a_long_chain_of_divisions_leaves_under_one_guard() {
    let module = parse(&long_loop("%t0", |k| format!("%x{} = arith.divsi %x{k}, %x0 : i32", k + 1)));
    let module = after("loop-invariant-code-motion", &module);
    assert_eq!((depths(&module, "arith.divsi"), depths(&module, "scf.if")), (vec![0; COUNT], vec![0]));
}

#[test]
fn a_long_chain_of_updates_stays_in_place() {
    let update = |k| {
        format!(
            "%c{k} = arith.constant {k} : index
             %y{k} = memref.load %m[%c{k}] : memref<?xi32>
             %t{} = tensor.insert %y{k} into %t{k}[%c{k}] : tensor<?xi32>",
            k + 1
        )
    };
    let module = parse(&long_loop(&format!("%t{COUNT}"), update));
    let module =
        after("loop-invariant-code-motion,loop-invariant-subset-hoisting,one-shot-bufferize,promote-memory", &module);
    // The host's tensor keeps its value, so it is copied once, before the loop.
    assert_eq!((depths(&module, "memref.store").len(), depths(&module, "memref.alloc")), (COUNT, vec![0]));
}
