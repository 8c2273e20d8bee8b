//! One element-wise kernel on views of several layouts, each as a multiple of its time on contiguous arrays.

use std::time::{Duration, Instant};

use tightloop::{Arg, Jit, KernelBuilder, Type};

fn main() {
    let k = KernelBuilder::new("blend");
    let shape = k.dims(["rows", "columns"]);
    let [x, y] = ["x", "y"].map(|name| k.input(name, Type::F32, shape));
    k.output("out", x * 0.25 + y);
    let kernel = Jit::new().compile(k.finish().unwrap()).unwrap();
    for side in [256, 1000, 2048] {
        let (x, y, mut out) = (vec![1.0f32; 2 * side * side], vec![2.0f32; side * side], vec![0.0f32; side * side]);
        let (by_rows, by_columns) = ([side as isize, 1], [1, side as isize]);
        let mut time = |[a, b, c]: [[isize; 2]; 3]| {
            let once = |_| {
                let shape = [side; 2];
                let mut args = [
                    Arg::from(&x[..]).strided(&shape, &a, 0).unwrap(),
                    Arg::from(&y[..]).strided(&shape, &b, 0).unwrap(),
                    Arg::from(&mut out[..]).strided(&shape, &c, 0).unwrap(),
                ];
                let start = Instant::now();
                kernel.call_dyn(&mut args).unwrap();
                start.elapsed()
            };
            (0..30).map(once).min().unwrap_or(Duration::MAX)
        };
        let contiguous = time([by_rows; 3]);
        println!("{side} x {side}: contiguous {contiguous:.1?}");
        for (name, strides) in [
            ("all transposed", [by_columns; 3]),
            ("one input transposed", [by_columns, by_rows, by_rows]),
            ("the output transposed", [by_rows, by_rows, by_columns]),
            ("a row broadcast", [[0, 1], by_rows, by_rows]),
            ("a column broadcast", [[1, 0], by_rows, by_rows]),
            ("every second column", [[2 * side as isize, 2], by_rows, by_rows]),
        ] {
            println!("  {name:24}{:5.2}", time(strides).div_duration_f64(contiguous));
        }
    }
}
