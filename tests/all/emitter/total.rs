//! The builder makes no poison: casts saturate, shifts go on past the width, and numbers keep their value.

use tightloop::{Arg, Element, Expr, Interpreter, KernelBuilder, Module, Scalar, Type};

use super::{assert_refused, count, engines};

fn mapping(ty: Type, function: impl FnOnce(Expr<'_>) -> Expr<'_>) -> Module {
    let k = KernelBuilder::new("f");
    k.output("y", k.input("x", ty, k.dim("n")).map(function));
    k.finish().unwrap()
}

/// Enough copies of `samples` that each falls in a vector loop and in its remainder.
#[track_caller]
fn assert_maps<T: Element, U: Element + Default + PartialEq + std::fmt::Debug>(
    module: &Module,
    samples: &[T],
    model: fn(T) -> U,
) {
    let x = Vec::from_iter(samples.iter().copied().cycle().take(128 + samples.len()));
    let expected = Vec::from_iter(x.iter().map(|&x| model(x)));
    let strict = Interpreter::new(module).detect_poison(true).run("f", &mut [Arg::from(&x[..])]);
    assert_eq!(strict.unwrap()[0].as_slice::<U>().unwrap(), expected);
    for (name, engine) in engines(module) {
        let mut y = vec![U::default(); x.len()];
        engine(&mut [Arg::from(&x[..]), Arg::from(&mut y[..])]).unwrap();
        assert_eq!(y, expected, "{name}");
    }
}

#[test]
fn a_cast_from_a_float_is_rusts() {
    macro_rules! casts {
        ($from:ty, $ty:expr; $($method:ident $to:ident $integer:ty),*) => {$({
            let edges = [<$integer>::MIN as $from, <$integer>::MAX as $from];
            let near = edges.iter().flat_map(|it| [it.next_down(), *it, it.next_up(), it - 1.0, it + 1.0]);
            let samples = Vec::from_iter(near.chain([<$from>::NAN, <$from>::INFINITY, -<$from>::INFINITY, -0.9, 2.7, 3e9]));
            assert_maps(&mapping($ty, |x| x.$method(Type::$to)), &samples, |x| x as $integer);
        })*};
    }
    casts!(f32, Type::F32; cast I8 i8, ucast I8 u8, cast I32 i32, ucast I32 u32, cast I64 i64, ucast I64 u64);
    casts!(f64, Type::F64; ucast I16 u16, cast I32 i32, cast I64 i64, ucast I64 u64);
}

#[test]
fn a_shift_goes_on_past_the_width() {
    let amounts = [0i32, 1, 31, 32, 33, 64, 255, -1, i32::MIN];
    let shifted = |shift: for<'b> fn(Expr<'b>, Expr<'b>) -> Expr<'b>| {
        mapping(Type::I32, |x| shift(x.builder().constant(Type::I32, -77), x))
    };
    assert_maps(&shifted(|x, by| x << by), &amounts, |by| (-77i32).unbounded_shl(by as u32));
    assert_maps(&shifted(|x, by| x.ashr(by)), &amounts, |by| (-77i32).unbounded_shr(by as u32));
    assert_maps(&shifted(|x, by| x.lshr(by)), &amounts, |by| (-77i32 as u32).unbounded_shr(by as u32) as i32);
}

#[test]
fn a_known_range_needs_no_guard() {
    assert_eq!(count(&mapping(Type::I32, |x| x.lshr(x & 31) << 3), "arith.select"), 0);
    assert_eq!(count(&mapping(Type::I8, |x| (x.ucast(Type::F32) * 0.5).cast(Type::I32)), "arith.select"), 0);
}

#[test]
fn a_number_has_to_fit_the_sign_of_its_op() {
    let build = |function: fn(Expr<'_>) -> Expr<'_>| {
        let k = KernelBuilder::new("f");
        k.returns(function(k.scalar("x", Type::I8)));
        k.finish()
    };
    assert_refused(build(|x| x.slt(200)), "from -128 to 127, found 200");
    assert_refused(build(|x| x.udiv(-1)), "from 0 to 255, found -1");
    assert_refused(build(|x| x.smax(128)), "found 128");
    for (name, engine) in engines(&build(|x| (x + 200).ult(200)).unwrap()) {
        assert_eq!(engine(&mut [Arg::from(56i8)]).unwrap(), [Scalar::from(true)], "{name}");
    }
}
