//! Formulas from Rust. The answers are NumPy's; `hosts/python/tests` compares with NumPy itself.

use tightloop::formula::{DType, ErrorKind, Formula, MAX_BYTES, MAX_DEPTH, Operand, Order, Target};
use tightloop::{Arg, Interpreter, Jit};

/// The variables that every case may use.
fn variable(name: &str) -> (Operand<'static>, Option<Arg<'static>>) {
    let array = |dtype, shape: &'static [usize], strides, all: Arg<'static>| {
        (Operand::array(dtype, shape, strides), Some(all.strided(shape, strides, 0).unwrap()))
    };
    match name {
        "flags" => array(DType::Bool, &[3], &[1], Arg::from(&[true, false, true])),
        "bytes" => array(DType::UInt8, &[3], &[1], Arg::from(&[0_u8, 7, 200])),
        "small" => array(DType::Int8, &[3], &[1], Arg::from(&[-128_i8, -7, 5])),
        "huge" => array(DType::UInt64, &[3], &[1], Arg::from(&[0, 1 << 63, u64::MAX])),
        "x" => array(DType::Float32, &[3], &[1], Arg::from(&[-1.5_f32, 0.0, 4.0])),
        "grid" => array(DType::Float64, &[2, 3], &[1, 2], Arg::from(&[1.0, 4.0, 2.0, 5.0, 3.0, 6.0])),
        "column" => array(DType::Int32, &[2, 1], &[1, 1], Arg::from(&[10, 20])),
        "empty" => array(DType::Float32, &[0], &[1], Arg::from(&[0.0_f32; 0])),
        "n" => (3_i128.into(), None),
        _ => (0.5.into(), None),
    }
}

fn evaluate(text: &str) -> Result<String, (Option<ErrorKind>, String)> {
    let refused = |error: tightloop::formula::Error| (Some(error.kind()), error.to_string());
    let formula = Formula::parse(text).map_err(refused)?;
    let (operands, arguments): (Vec<_>, Vec<_>) = formula.variables().map(variable).unzip();
    let binding = formula.bind(&operands, Target::New(Order::RowMajor)).map_err(refused)?;
    let module = formula.build_program(binding.program()).unwrap();
    let mut arguments =
        Vec::from_iter(arguments.into_iter().flatten().chain(binding.numbers().iter().map(|&it| it.into())));
    let interpreted = Interpreter::new(&module).run("formula", &mut arguments);
    let results = Jit::new().compile(module).unwrap().run(&mut arguments);
    assert_eq!(format!("{results:?}"), format!("{interpreted:?}"), "{text}");
    let result = results.map_err(|trap| (None, trap.to_string()))?.remove(0);
    assert_eq!((result.element_type(), result.shape()), (binding.dtype().element_type(), binding.shape()));
    Ok(format!("{result:?}"))
}

#[test]
fn a_formula_gives_numpys_types_and_values() {
    for (text, expected) in [
        ("-2 ** 2 + 2 ** 3 ** 2 - 7 // -2 * 3 % 5", "i64[] [505]"),
        ("1 | 6 ^ 3 & 1 << 1 == 0b101", "i1[] [1]"),
        ("(0x_f +\n 1_0.5e-1  # a comment\n)\n", "f64[] [16.05]"),
        ("10 ** 40 + 1 - 10 ** 40", "i64[] [1]"),
        ("bytes + 100", "u8[3] [100, 107, 44]"),
        ("bytes + small", "i16[3] [-128, 0, 205]"),
        ("flags + flags", "i1[3] [1, 0, 1]"),
        ("flags * n", "i64[3] [3, 0, 3]"),
        ("x * half * n", "f32[3] [-2.25, 0.0, 6.0]"),
        ("small / 1000", "f64[3] [-0.128, -0.007, 0.005]"),
        ("small // -1", "i8[3] [-128, 7, -5]"),
        ("small % n", "i8[3] [1, 2, 2]"),
        ("100 // bytes", "u8[3] [0, 14, 0]"),
        ("x // 2 + x % -2", "f32[3] [-2.5, 0.0, 2.0]"),
        ("3 ** bytes", "u8[3] [1, 139, 161]"),
        ("huge > small", "i1[3] [1, 1, 1]"),
        ("bytes < 1000", "i1[3] [1, 1, 1]"),
        ("sqrt(bytes * 0 + 4)", "f16[3] [2.0, 2.0, 2.0]"),
        ("hypot(3 * 2.0 ** 1000, 4 * 2.0 ** 1000) / 2.0 ** 1000", "f64[] [5.0]"),
        ("where(x, grid, column)", "f64[2, 3] [1.0, 10.0, 3.0, 4.0, 20.0, 6.0]"),
        ("grid - mean(grid, axis=-1, keepdims=True)", "f64[2, 3] [-1.0, 0.0, 1.0, -1.0, 0.0, 1.0]"),
        ("sum(grid > 2, (0, 1)) + max((grid) ** 2 + 1, 0)", "f64[3] [21.0, 30.0, 41.0]"),
        ("sum(small)", "i64[] [-130]"),
        ("round(grid / 8, 1)", "f64[2, 3] [0.1, 0.2, 0.4, 0.5, 0.6, 0.8]"),
    ] {
        assert_eq!(evaluate(text), Ok(expected.into()), "{text}");
    }
}

#[test]
fn a_mistake_is_named_at_its_column() {
    use ErrorKind::*;
    for (text, kind, words) in [
        ("", Some(Syntax), "1:1: error: expected a number, a name or `(`, found the end"),
        ("(x + 1", Some(Syntax), "1:7: error: expected an operator or `)`"),
        ("2x", Some(Syntax), "1:1: error: expected a number, found `2x`"),
        ("x +\n1", Some(Syntax), "a line break outside parentheses"),
        ("x \u{2212} 1", Some(Syntax), "U+2212\nnote: write the minus sign as `-`"),
        ("x > 0 and flags", Some(Syntax), "1:7: error: expected an operator, found `and`\nnote: write `&`"),
        ("0 < x < 1", Some(Syntax), "1:7: error: comparisons cannot be chained"),
        ("x.__class__", Some(Syntax), "a formula has no attributes"),
        ("1 + sqr(x)", Some(Name), "1:5: error: there is no function `sqr`\nnote: did you mean `sqrt`?"),
        ("atan2(x, x)", Some(Name), "did you mean `arctan2`?"),
        ("sum(x, axes=0)", Some(Type), "1:8: error: `sum` has no parameter `axes`\nnote: did you mean `axis`?"),
        ("where(x, 1)", Some(Type), "takes 3 arguments by position, found 2"),
        ("max(x, x)", Some(Type), "use `minimum` or `maximum`"),
        ("x & 1", Some(Type), "1:3: error: `&` takes integers"),
        ("-flags", Some(Type), "`-` takes numbers, found bool"),
        ("bytes + 256", Some(Overflow), "256 is out of bounds for uint8"),
        ("x + 1 / (n - 3)", Some(ZeroDivision), "1:7:"),
        ("grid + sum(grid, 1)", Some(Value), "1:6: error: the shapes (2, 3) and (2,) cannot be broadcast"),
        ("sum(grid, 2)", Some(Value), "axis 2 is out of bounds"),
        ("9 ** 9 ** 9", Some(Limit), "at most 4096 bits"),
        ("1 + max(empty)", None, "1:5: "),
        ("small ** small", None, "negative integer powers"),
    ] {
        let (found, message) = evaluate(text).unwrap_err();
        assert!(found == kind && message.contains(words), "{text}: {found:?}, {message}");
    }
}

#[test]
fn length_and_nesting_have_limits() {
    for (open, close) in [("(", ")"), ("-", ""), ("abs(", ")"), ("1 ** ", "")] {
        let nested = |depth: usize| Formula::parse(&format!("{}1{}", open.repeat(depth), close.repeat(depth)));
        assert!(nested(MAX_DEPTH).is_ok());
        assert_eq!(nested(MAX_DEPTH + 1).unwrap_err().kind(), ErrorKind::Limit);
    }
    assert_eq!(evaluate(&format!("{}1", "n+".repeat(MAX_BYTES / 2 - 1))), Ok("i64[] [98302]".into()));
    assert_eq!(evaluate(&"1".repeat(MAX_BYTES + 1)).unwrap_err().0, Some(ErrorKind::Limit));
}

#[test]
fn a_program_depends_on_types_and_layouts_but_not_on_sizes_or_values() {
    let formula = Formula::parse("a * k + b").unwrap();
    let program = |shape: [usize; 2], strides: [isize; 2], row: usize, k: Operand<'_>| {
        let row = [row];
        let operands = [Operand::array(DType::Int32, &shape, &strides), k, Operand::array(DType::Int32, &row, &[1])];
        formula.bind(&operands, Target::New(Order::Keep)).unwrap().program().clone()
    };
    let usual = program([4, 5], [5, 1], 5, 2_i128.into());
    assert_eq!(usual, program([1, 1], [7, 9], 1, (-9_i128).into()));
    assert_eq!(usual, program([0, 70], [70, 1], 70, 0_i128.into()));
    assert_ne!(usual, program([4, 5], [1, 4], 5, 2_i128.into()));
    assert_ne!(usual, program([4, 5], [5, 1], 1, 2_i128.into()));
    assert_ne!(usual, program([4, 5], [5, 1], 5, 2.0.into()));
}
