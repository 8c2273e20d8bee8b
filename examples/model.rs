//! A small model: one transformer block and a classifier, written as in NumPy. Nobody places a temporary.

use std::error::Error;

use ndarray::Array2;
use tightloop::{Jit, KernelBuilder, Lazy, Trace, Type};

const WIDTH: usize = 64;
const HEADS: usize = 4;
const CLASSES: usize = 10;

/// Each row with a mean of 0 and a variance of 1.
fn normalize(x: Lazy<'_>) -> Lazy<'_> {
    let centred = x - x.mean(&[1]).insert_dim(1);
    centred * ((centred * centred).mean(&[1]) + 1e-5).rsqrt().insert_dim(1)
}

fn softmax(scores: Lazy<'_>) -> Lazy<'_> {
    let last = scores.rank() - 1;
    let weights = (scores - scores.max(&[last]).insert_dim(last)).exp();
    weights / weights.sum(&[last]).insert_dim(last)
}

fn attention<'k>(x: Lazy<'k>, weights: [Lazy<'k>; 3]) -> Lazy<'k> {
    let by_head = |weights| x.matmul(weights).reshape((x.size(0), HEADS, WIDTH / HEADS)).transpose(&[1, 0, 2]);
    let [query, key, value] = weights.map(by_head);
    let mixed = softmax(query.matmul(key.t()) / ((WIDTH / HEADS) as f64).sqrt()).matmul(value);
    mixed.transpose(&[1, 0, 2]).reshape(x.shape())
}

fn main() -> Result<(), Box<dyn Error>> {
    let k = KernelBuilder::new("classify");
    let x = k.input("tokens", Type::F32, (k.dim("length"), WIDTH));
    let weights = |seed, rows, columns| k.constant(&[rows, columns], Type::F32, &noise(seed, rows * columns, 0.2));
    let x = x + attention(normalize(x), [1, 2, 3].map(|seed| weights(seed, WIDTH, WIDTH)));
    let x = x + normalize(x).matmul(weights(4, WIDTH, 4 * WIDTH)).maximum(0.0).matmul(weights(5, 4 * WIDTH, WIDTH));
    let chances = softmax(x.mean(&[0]).matmul(weights(6, WIDTH, CLASSES)));
    k.output("chances", chances);
    k.output("class", chances.argmax(0));

    let mut trace = Trace::new().with_remarks();
    let classify =
        Jit::new().compile_traced(k.finish()?, &mut trace)?.kernel("classify").ok_or("the kernel has its name")?;
    trace.remarks().filter(|remark| remark.pass() == "plan").for_each(|remark| println!("{remark}"));

    // One compile serves every length, and the kernel works out the shapes of its results.
    for length in [1, 7, 100] {
        let tokens = Array2::from_shape_vec((length, WIDTH), noise(length as u32, length * WIDTH, 1.0))?;
        let results = classify.run((tokens.view(),))?;
        let (chances, class) = (results[0].as_slice::<f32>()?, results[1].as_slice::<i64>()?[0] as usize);
        assert!((chances.iter().sum::<f32>() - 1.0).abs() < 1e-5 && chances.iter().all(|&it| it <= chances[class]));
        println!("{length} tokens: class {class}, with a chance of {:.2}", chances[class]);
    }
    Ok(())
}

/// Numbers between `-scale` and `scale`, in place of trained ones.
fn noise(seed: u32, count: usize, scale: f32) -> Vec<f32> {
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    std::iter::successors(next(&seed), next)
        .take(count)
        .map(|state| state as i32 as f32 / i32::MAX as f32 * scale)
        .collect()
}
