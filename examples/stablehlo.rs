//! A JAX function, run without Python. `classify.mlir` is what this wrote:
//!
//! ```python
//! def classify(x):
//!     scores = jax.nn.softmax(x @ weights)
//!     return scores, scores.argmax(axis=1)
//!
//! Path("classify.mlir").write_text(jax.jit(classify).lower(jnp.zeros((2, 3))).as_text())
//! ```

use tightloop::{Arg, Jit};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let classify = Jit::new().compile_text(include_str!("classify.mlir"))?;
    let x = [1.0f32, 0.0, -1.0, 0.0, 2.0, 1.0];
    let results = classify.run_dyn(&mut [Arg::from(&x).shaped(&[2, 3])?])?;
    let (scores, classes) = (results[0].as_slice::<f32>()?, results[1].as_slice::<i32>()?);
    println!("scores {scores:.3?}, classes {classes:?}");
    Ok(())
}
