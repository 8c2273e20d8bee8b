//! Products whose operands are constant, transposed or scaled: their values, and the memory that they take.

use tightloop::{Arg, Jit, JitBuilder, Trace};

use super::read;

fn numbers(count: usize) -> Vec<i32> {
    (0..count).map(|k| (k * 7919 % 23) as i32 - 11).collect()
}

fn constant(values: &[i32]) -> String {
    let digits = String::from_iter(values.iter().flat_map(|it| it.to_le_bytes()).map(|byte| format!("{byte:02x}")));
    format!("stablehlo.constant dense<\"0x{digits}\">")
}

/// The result of a function of one array, and the remarks on it.
fn run(jit: JitBuilder, text: &str, (x, shape): (&[i32], &[usize])) -> (Vec<i32>, String) {
    let mut trace = Trace::new().with_remarks();
    let program = jit.build().compile_traced(read(text).unwrap(), &mut trace).unwrap();
    let results = program.kernel("main").unwrap().run_dyn(&mut [Arg::from(x).shaped(shape).unwrap()]).unwrap();
    (results[0].as_slice().unwrap().to_vec(), trace.remarks().map(|remark| format!("{remark}\n")).collect())
}

fn product([rows, depth, columns]: [usize; 3], term: impl Fn(usize, usize, usize) -> i32) -> Vec<i32> {
    (0..rows * columns).map(|at| (0..depth).map(|k| term(at / columns, k, at % columns)).sum()).collect()
}

#[test]
fn constant_weights_are_packed_while_compiling() {
    // One panel that is not full, several blocks of columns, and several chunks of terms.
    for (sizes @ [rows, depth, columns], is_transposed) in
        [([70, 40, 7], false), ([9, 20, 601], true), ([9, 1101, 37], false)]
    {
        let (x, w) = (numbers(rows * depth), numbers(depth * columns));
        let (shape, along) =
            if is_transposed { (format!("{columns}x{depth}"), 1) } else { (format!("{depth}x{columns}"), 0) };
        let text = format!(
            "!x = tensor<{rows}x{depth}xi32> !w = tensor<{shape}xi32> !y = tensor<{rows}x{columns}xi32>
            func.func @main(%x: !x) -> !y {{
              %w = {} : !w
              %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [{along}] : (!x, !w) -> !y
              return %y : !y
            }}",
            constant(&w)
        );
        let (found, remarks) = run(Jit::builder(), &text, (&x, &[rows, depth]));
        assert!(remarks.contains("packed while compiling"), "{remarks}");
        let weight = |k, j| if is_transposed { w[j * depth + k] } else { w[k * columns + j] };
        assert_eq!(found, product(sizes, |i, k, j| x[i * depth + k] * weight(k, j)));
    }
}

#[test]
fn each_batch_has_its_own_constant_panels() {
    let (x, w) = (numbers(3 * 30 * 33), numbers(3 * 33 * 21));
    let text = format!(
        "!x = tensor<3x30x33xi32> !w = tensor<3x33x21xi32> !y = tensor<3x30x21xi32>
        func.func @main(%x: !x) -> !y {{
          %w = {} : !w
          %y = stablehlo.dot_general %x, %w, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (!x, !w) -> !y
          return %y : !y
        }}",
        constant(&w)
    );
    let (found, remarks) = run(Jit::builder(), &text, (&x, &[3, 30, 33]));
    assert!(remarks.contains("tiled as a contraction"), "{remarks}");
    assert_eq!(found, product([90, 33, 21], |i, k, j| x[i * 33 + k] * w[(i / 30 * 33 + k) * 21 + j]));
}

#[test]
fn a_scaled_and_transposed_operand_takes_no_memory_of_its_own() {
    let text = "!x = tensor<6001x53xi32> !t = tensor<53x6001xi32> !y = tensor<53x53xi32>
        func.func @main(%x: !x) -> !y {
          %twice = stablehlo.add %x, %x : !x
          %t = stablehlo.transpose %twice, dims = [1, 0] : (!x) -> !t
          %y = stablehlo.dot %t, %x : (!t, !x) -> !y
          return %y : !y
        }";
    let x = numbers(6001 * 53);
    let (found, _) = run(Jit::builder().memory_limit(size_of_val(&x[..]) / 4), text, (&x, &[6001, 53]));
    assert_eq!(found, product([53, 6001, 53], |i, k, j| 2 * x[k * 53 + i] * x[k * 53 + j]));
}

#[test]
#[cfg(feature = "threads")]
fn blocks_of_columns_go_to_threads() {
    let text = "!x = tensor<40x2501xi32> !y = tensor<2501xi32> func.func @main(%x: !x) -> !y {
        %zero = stablehlo.constant dense<0> : tensor<i32>
        %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (!x, tensor<i32>) -> !y
        return %y : !y
    }";
    let x = numbers(40 * 2501);
    for bits in [128, 512] {
        let (found, remarks) = run(Jit::builder().eager_threads(2).max_vector_bits(bits), text, (&x, &[40, 2501]));
        assert!(remarks.contains("threaded") && !remarks.contains("not threaded"), "{remarks}");
        assert_eq!(found, product([1, 40, 2501], |_, k, j| x[k * 2501 + j]));
    }
}

#[test]
fn a_matrix_is_not_transposed_for_its_products_with_vectors() {
    let text = "!x = tensor<300x300xi32> !v = tensor<300xi32> func.func @main(%x: !x) -> !v {
        %t = stablehlo.transpose %x, dims = [1, 0] : (!x) -> !x
        %u = stablehlo.iota dim = 0 : !v
        %v = stablehlo.dot %t, %u : (!x, !v) -> !v
        %w = stablehlo.dot %t, %v : (!x, !v) -> !v
        return %w : !v
    }";
    let x = numbers(300 * 300);
    let (found, _) = run(Jit::builder().memory_limit(size_of_val(&x[..]) / 4), text, (&x, &[300, 300]));
    let v = product([1, 300, 300], |_, k, j| x[k * 300 + j] * k as i32);
    assert_eq!(found, product([1, 300, 300], |_, k, j| x[k * 300 + j] * v[k]));
}
