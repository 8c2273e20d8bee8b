//! What the forms that JAX writes become. Their results are checked with those of the other functions.

use tightloop::{Arg, Jit, Trace, stablehlo};

use super::{files, read};

/// The loops of the function `name` in `tests/stablehlo`, as text.
fn loops_of(name: &str) -> String {
    let start = format!("func.func @{name}(");
    let files = files("stablehlo");
    let mut functions = files.iter().flat_map(|(_, text)| text.split("\n\n"));
    let function = functions.find(|function| function.starts_with(&start)).unwrap();
    stablehlo::convert(read(function).unwrap()).unwrap().to_string()
}

#[test]
fn a_scan_is_a_counted_loop_with_no_clamps() {
    let loops = loops_of("scan");
    assert!(!loops.contains("scf.while") && !loops.contains("arith.minsi"), "{loops}");
}

#[test]
fn a_part_is_updated_without_a_copy_unless_it_reads_what_it_has_changed() {
    assert_eq!(loops_of("recurrence").matches("is stored").count(), 0);
    assert_eq!(loops_of("smoothed_in_place").matches("is stored").count(), 1);
}

#[test]
fn a_branch_in_a_loop_updates_its_state_in_place() {
    let loops = loops_of("guarded_updates");
    assert_eq!(loops.matches("memref.alloc() ").count(), 1, "{loops}");
}

#[test]
fn a_mask_becomes_the_bounds_of_its_loop() {
    let loops = loops_of("triangle");
    assert!(!loops.contains("arith.select"), "{loops}");
}

#[test]
fn independent_rows_go_through_a_loop_in_blocks() {
    assert_eq!(loops_of("batched_steps").matches("since they are independent").count(), 2);
    assert_eq!(loops_of("coupled_steps").matches("since they are independent").count(), 0);
}

#[test]
fn large_columns_are_summed_by_rows() {
    assert!(loops_of("down_columns").contains("goes by rows"));
}

#[test]
fn a_large_matrix_is_read_several_rows_at_a_time() {
    let text = "!m = tensor<999x999xi32> !v = tensor<999xi32> func.func @main(%m: !m, %v: !v) -> !v {
        %0 = stablehlo.dot %m, %v : (!m, !v) -> !v
        return %0 : !v
    }";
    let mut trace = Trace::new().with_remarks();
    let program = Jit::new().compile_traced(read(text).unwrap(), &mut trace).unwrap();
    assert!(trace.remarks().any(|remark| remark.to_string().contains("jammed")));
    let (matrix, vector) = (Vec::from_iter((0..999 * 999).map(|k| k % 1000)), Vec::from_iter(0..999));
    let arguments = &mut [Arg::from(&matrix[..]).shaped(&[999, 999]).unwrap(), Arg::from(&vector[..])];
    let found = program.kernel("main").unwrap().run_dyn(arguments).unwrap();
    let wanted = Vec::from_iter(matrix.chunks(999).map(|row| row.iter().zip(&vector).map(|(x, y)| x * y).sum::<i32>()));
    assert_eq!(found[0].as_slice::<i32>().unwrap(), wanted);
}
