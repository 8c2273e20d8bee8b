//! Operators, literals, math functions, control flow and the reporting of mistakes.

use tightloop::ir::FastMath;
use tightloop::ir::dialect::arith::AtomicKind;
use tightloop::{Arg, Builder, Diagnostic, Emit, Expr, Module, Scalar, Type};

use super::{assert_refused, count, engines};

/// The module of a function `f` of one parameter.
fn build(ty: Type, body: impl for<'b> FnOnce(Builder<'b>, Expr<'b>) -> Expr<'b>) -> Result<Module, Diagnostic> {
    let mut module = Module::new();
    module.build(|b| _ = b.function("f", &[ty], |args| body(b, args[0])))?;
    Ok(module)
}

#[track_caller]
fn assert_maps(body: impl for<'b> FnOnce(Builder<'b>, Expr<'b>) -> Expr<'b>, model: impl Fn(i64) -> i64) -> Module {
    let module = build(Type::I64, body).unwrap();
    for (name, engine) in engines(&module) {
        for n in [-3, 0, 1, 2, 7, 12] {
            assert_eq!(engine(&mut [Arg::from(n)]).unwrap(), [Scalar::from(model(n))], "{name}: f({n})\n{module}");
        }
    }
    module
}

#[test]
fn integer_operators_and_methods() {
    assert_maps(|_, n| (3 * n - 1) ^ (n << 2) | !n & -n, |n| (3 * n - 1) ^ (n << 2) | !n & -n);
    assert_maps(|_, n| n.sdiv_floor(2) * 100 + n.sdiv_ceil(5), |n| n.div_euclid(2) * 100 - (-n).div_euclid(5));
    assert_maps(
        |_, n| n.abs().powi(3) + n.smin(1) - n.umin(2),
        |n| n.abs().pow(3) + n.min(1) - (n as u64).min(2) as i64,
    );
    assert_maps(
        |_, n| n.leading_zeros() * 10_000 + n.trailing_zeros() * 100 + n.count_ones(),
        |n| (n.leading_zeros() * 10_000 + n.trailing_zeros() * 100 + n.count_ones()).into(),
    );
    assert_maps(
        |_, n| n.sle(1).select(n.ugt(1).ucast(Type::I64), n.sge(7).cast(Type::I64)),
        |n| if n <= 1 { (n < 0).into() } else { (n >= 7).into() },
    );
}

#[test]
fn math_functions_are_the_ones_that_rust_names_so() {
    macro_rules! table {
        ($($name:ident($($extra:literal),*))*) => {
            [$((stringify!($name), (|x| x.$name($($extra),*)) as fn(Expr<'_>) -> Expr<'_>, 0.625f64.$name($($extra),*))),*]
        };
    }
    let table = table! {
        sqrt() cbrt() exp() exp2() exp_m1() ln() ln_1p() log2() log10() sin() cos() tan() asin() acos() atan() sinh()
        cosh() tanh() asinh() atanh() floor() ceil() trunc() round() round_ties_even() abs() powi(-3) powf(1.5) atan2(2.0)
        copysign(-1.0) min(0.5) max(0.5) mul_add(3.0, 4.0) clamp(0.7, 0.9)
    };
    let mut module = Module::new();
    module.build(|b| _ = b.function("f", &[Type::F64], |args| table.map(|row| row.1(args[0])))).unwrap();
    for (name, engine) in engines(&module) {
        for (found, (function, _, expected)) in engine(&mut [Arg::from(0.625)]).unwrap().iter().zip(table) {
            assert!((found.get::<f64>().unwrap() - expected).abs() < 1e-14, "{name}: {function} gives {found}");
        }
    }
}

#[test]
fn casts_reach_every_numeric_type() {
    let route = [Type::INDEX, Type::F32, Type::F16, Type::BF16, Type::F64, Type::INDEX, Type::I8, Type::I64];
    assert_maps(|_, n| route.into_iter().fold(n, Expr::cast), |n| n);
    assert_maps(|_, n| (1.0 - n.cast(Type::F16) / 4).cast(Type::I64), |n| (1.0 - n as f64 / 4.0) as i64);
}

#[test]
fn only_the_chosen_branch_runs() {
    assert_maps(|b, n| b.if_else(n.eq(0), || n, || b.sdiv(84, n)), |n| 84i64.checked_div(n).unwrap_or(0));
}

#[test]
fn loops_carry_values_in_any_grouping() {
    assert_maps(
        |b, n| {
            let (sum, [x, _]) = b.range(1, n).step(2).fold((n, [n, n + 1]), |i, (sum, [x, y])| (sum + i, [y, x + y]));
            sum * 1000 + x
        },
        |n| {
            let (sum, [x, _]) = (1..n).step_by(2).fold((n, [n, n + 1]), |(sum, [x, y]), i| (sum + i, [y, x + y]));
            sum * 1000 + x
        },
    );
    assert_maps(
        |b, n| b.while_loop((n, b.constant(Type::I64, 0)), |(n, _)| n.sgt(0), |(n, bits)| (n.ashr(1), bits + 1)).1,
        |n| if n > 0 { n.ilog2() as i64 + 1 } else { 0 },
    );
}

/// What a loop leaves in a cell that starts at 5.
fn cell<'b>(b: Builder<'b>, emit: impl FnOnce(Expr<'b>)) -> Expr<'b> {
    let cell = b.expr(b.rewrite(|rewriter| {
        let ty = rewriter.memref_type(&[], Type::I64, tightloop::ir::Layout::Identity);
        tightloop::ir::dialect::memref::alloc(rewriter, ty, &[])
    }));
    cell.store(&[], 5);
    emit(cell);
    cell.load(&[])
}

#[test]
fn the_first_iteration_can_be_flagged_or_peeled() {
    let model = |n| (1..n).step_by(3).fold(5, |cell, i| if i == 1 { 100 } else { cell + i });
    assert_maps(
        |b, n| {
            cell(b, |cell| {
                b.range(1, n)
                    .step(3)
                    .for_each_flagged(|i, is_first| cell.store(&[], is_first.select(100, cell.load(&[]) + i)))
            })
        },
        model,
    );
    assert_maps(
        |b, n| {
            cell(b, |cell| {
                b.range(1, n).step(3).for_each_peeled(|i, is_first| match is_first {
                    true => cell.store(&[], 100),
                    false => _ = cell.atomic_rmw(AtomicKind::AddI, &[], i),
                });
            })
        },
        model,
    );
}

#[test]
fn an_outlined_body_is_emitted_once() {
    let module =
        assert_maps(|b, n| (0..3).fold(n, |n, _| b.outline("step", &[n], |args| args[0] * 2 + 1)[0]), |n| n * 8 + 7);
    assert_eq!((count(&module, "arith.muli"), count(&module, "func.call")), (1, 3));
    assert!(!module.is_public(module.lookup("step").unwrap()));
}

#[test]
fn a_declared_function_can_call_itself() {
    assert_maps(
        |b, n| {
            let factorial = b.declare("factorial", &[Type::I64], &[Type::I64]);
            b.function("factorial", &[Type::I64], |n| {
                b.if_else(n[0].sle(1), || b.constant(Type::I64, 1), || n[0] * b.call(factorial, &[n[0] - 1])[0])
            });
            b.call(factorial, &[n])[0]
        },
        |n| (1..=n).product(),
    );
}

#[test]
fn a_region_allows_branches_inside_a_loop() {
    assert_maps(
        |b, n| {
            b.range(0, n).fold(n, |i, sum| {
                b.region(|| {
                    let (start, odd, join) = (b.current_block(), b.new_block(), b.new_block());
                    b.cond_br((i & 1).eq(1), odd, join);
                    b.switch_to(odd);
                    let more = sum + i;
                    b.br(join);
                    b.switch_to(join);
                    b.phi(Type::I64).add_incoming(sum, start).add_incoming(more, odd).expr()
                })
            })
        },
        |n| n + (1..n).step_by(2).sum::<i64>(),
    );
}

#[test]
fn hints_and_flags_reach_the_ir() {
    let module = build(Type::F32, |b, x| {
        let range = b.range(0, 8).named("taps").counting_in(Type::I32).unroll(4).no_vectorize();
        range.fold(x, |_, sum| b.with_fastmath(FastMath::REASSOC, || sum + x) * x)
    });
    let text = module.unwrap().to_string();
    for part in [r#"tightloop.name = "taps""#, "tightloop.unroll = 4", "tightloop.vectorize = false", ": i32"] {
        assert!(text.contains(part), "{part}\n{text}");
    }
    assert_eq!(text.matches("fastmath<reassoc>").count(), 1, "{text}");
}

#[test]
fn a_type_error_names_the_line_of_the_operator() {
    let line = line!() + 3;
    let error = build(Type::F32, |_, x| {
        let wide = x.cast(Type::F64);
        let wrong = x + wide;
        wrong * x.ucast(Type::I8)
    });
    let error = error.unwrap_err();
    assert_eq!(error.position().map(|at| (at.file(), at.line())), Some((file!(), line)));
    assert!(error.message().contains("f32") && error.message().contains("f64"), "{error}");
}

#[test]
fn mistakes_are_errors_with_a_position() {
    assert_refused(build(Type::I32, |_, n| n / 2), "`sdiv` or `udiv`");
    assert_refused(build(Type::I32, |_, n| n.lt(2)), "`slt` or `ult`");
    assert_refused(build(Type::I32, |_, n| n + 0.5), "found the float 0.5");
    assert_refused(build(Type::I8, |_, n| n + 256), "does not fit");
    assert_refused(build(Type::I8, |_, n| n + -129), "does not fit");
    assert_refused(build(Type::I32, |_, n| n.sqrt()), "i32");
    assert_refused(build(Type::I32, |_, n| n.load(&[])), "expected a ranked memref");
    assert_refused(build(Type::I32, |b, n| b.load(Type::I32, n)), "expected !llvm.ptr");
    assert_refused(build(Type::I32, |b, n| b.extract_value(n, &[0])), "member 0");
    assert_refused(build(Type::I32, |b, n| b.fp_cast(n, Type::F32)), "expected a float");
    assert_refused(build(Type::I32, |b, n| b.call(n, &[])[0]), "expected a function");
    assert_refused(build(Type::I32, |b, n| b.call(b.declare("g", &[], &[Type::I8]), &[n])[0]), "arguments");
    assert_refused(build(Type::I32, |b, n| b.function("f", &[], |_| n).address()), "already defined");
    assert_refused(build(Type::I32, |b, n| b.if_else(n, || n, || n)), "expected i1");
    assert_refused(build(Type::I32, |b, n| b.if_else(true, || n, || n.cast(Type::F32))), "f32");
    assert_refused(build(Type::I32, |b, n| b.range(0, 3).fold(n, |i, _| i)), "index");
    assert_refused(build(Type::I32, |b, n| b.range(0, 3).step(0).fold(n, |_, n| n)), "positive step");
    assert_refused(build(Type::I32, |b, n| b.while_loop(n, |n| n, |n| n)), "i1");
    assert_refused(build(Type::I32, |b, _| b.phi(Type::I32).expr()), "branched to");
}

#[test]
fn a_value_is_refused_outside_its_loop_or_its_build() {
    let escaped = build(Type::INDEX, |b, n| {
        let mut last = n;
        b.range(0, n).for_each(|i| last = i);
        last + 1
    });
    assert_refused(escaped, "");
    let mut inner = Ok(());
    build(Type::I32, |_, outer| {
        inner = Module::new().build(|b| _ = b.function("g", &[Type::I32], |args| args[0] + outer));
        outer
    })
    .unwrap();
    assert_refused(inner, "of another");
}

#[test]
fn a_phi_needs_a_value_from_every_predecessor() {
    let incomplete = build(Type::I32, |b, _| {
        let next = b.new_block();
        b.br(next);
        b.switch_to(next);
        b.phi(Type::I32).expr()
    });
    assert_refused(incomplete, "no incoming value");
}

#[test]
fn a_failed_build_leaves_the_module_as_it_was() {
    let mut module = build(Type::I32, |_, n| n).unwrap();
    let before = module.to_string();
    let own_error: Result<(), Box<dyn std::error::Error>> = module.try_build(|b| {
        b.function("g", &[], |_| b.range(0, 9).for_each(|_| Err::<(), _>("no such column")))?;
        Ok(())
    });
    assert_eq!(own_error.unwrap_err().to_string(), "no such column");
    let swallowed = module.build(|b| _ = b.function("g", &[], |_| b.if_then(true, || Err::<(), _>("ignored"))));
    assert_refused(swallowed, "unfinished");
    assert_eq!(module.to_string(), before);
}
