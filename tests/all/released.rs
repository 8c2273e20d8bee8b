//! Text that the first release has printed goes on opening, and means what it meant. Never edit `tests/released`.

use tightloop::Jit;

use crate::engines::Engine;
use crate::every_op::{assert_prints, read};

macro_rules! released {
    ($name:literal) => {
        include_str!(concat!("../released/", $name))
    };
}

#[test]
fn every_op_opens_in_each_form_and_prints_the_same() {
    let forms = [released!("ops.mlir"), released!("ops.generic.mlir"), released!("ops.located.mlir")].map(read);
    assert!(forms.iter().all(|module| module.to_string() == forms[0].to_string()));
    for engine in Engine::all(&forms[2]) {
        assert_prints(engine.name, &engine.call("main", &mut []).printed, released!("ops.out"));
    }
    [released!("pointers.mlir"), released!("text_only.mlir")].iter().for_each(|text| read(text).verify().unwrap());
}

#[test]
fn optimized_text_still_compiles() {
    let kernel = Jit::new().compile_text(released!("optimized.mlir")).unwrap();
    let x = Vec::from_iter((0..100_u8).map(f32::from));
    let (y, mut sums) = (vec![1.0_f32; 100], vec![0.0_f32; 100]);
    kernel.call((2.0_f32, &x, &y, &mut sums)).unwrap();
    assert!(sums.iter().zip(&x).all(|(sum, x)| *sum == 2.0 * x + 1.0));
}
