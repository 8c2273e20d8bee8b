//! Each of the mixin's 75 methods, called through a type of the host's own.

use std::collections::BTreeSet;

use tightloop::ir::dialect::llvm::AtomicOp;
use tightloop::{Arg, Builder, Emit, Expr, Jit, KernelBuilder, Module, Scalar, Trace, Type};

use super::engines;

struct Host<'b>(Builder<'b>);

impl<'b> Emit<'b> for Host<'b> {
    fn builder(&self) -> Builder<'b> {
        self.0
    }
}

/// The arguments of every case. They are parameters so that nothing is folded.
const I: i32 = -77;
const J: i32 = 5;
const X: f64 = 7.75;
const Y: f64 = -2.5;

#[derive(Clone, Copy)]
struct Args<'b> {
    i: Expr<'b>,
    j: Expr<'b>,
    x: Expr<'b>,
    y: Expr<'b>,
    nan: Expr<'b>,
}

type Body = for<'b> fn(&Host<'b>, Args<'b>) -> Expr<'b>;

/// One bit for each of: less, equal, greater, and unordered or of different signs.
fn outcomes<'b>(h: &Host<'b>, tests: [Expr<'b>; 4]) -> Expr<'b> {
    tests.into_iter().fold(h.0.constant(Type::I32, 0), |bits, test| bits * 2 + test.ucast(Type::I32))
}

macro_rules! icmp {
    ($method:ident, $bits:literal) => {
        (stringify!($method), Scalar::from($bits), |h, Args { i, j, .. }| {
            outcomes(h, [h.$method(j, 9), h.$method(j, j), h.$method(j, 2), h.$method(i, j)])
        })
    };
}

macro_rules! fcmp {
    ($method:ident, $bits:literal) => {
        (stringify!($method), Scalar::from($bits), |h, Args { x, y, nan, .. }| {
            outcomes(h, [h.$method(y, x), h.$method(x, x), h.$method(x, y), h.$method(x, nan)])
        })
    };
}

/// A pointer to four `i32` that hold 10, 11, 12 and 13.
fn table<'b>(h: &Host<'b>) -> Expr<'b> {
    let table = h.alloca(Type::I32, 4);
    (0..4).for_each(|k| h.store(10 + k, h.gep(Type::I32, table, &[k])));
    table
}

fn pair<'b>(h: &Host<'b>) -> Type {
    h.0.rewrite(|module| module.struct_type(&[Type::I32, Type::F64]))
}

/// The sum of 0 to `end - 1`, as a loop of blocks.
fn triangle<'b>(h: &Host<'b>, end: Expr<'b>) -> Expr<'b> {
    let (entry, head, body, exit) = (h.0.current_block(), h.0.new_block(), h.0.new_block(), h.0.new_block());
    h.br(head);
    h.0.switch_to(head);
    let (k, sum) = (h.phi(Type::I32).add_incoming(0, entry), h.phi(Type::I32).add_incoming(0, entry));
    h.cond_br(h.icmp_slt(k, end), body, exit);
    h.0.switch_to(body);
    sum.add_incoming(h.add(sum, k), body);
    k.add_incoming(h.add(k, 1), body);
    h.br(head);
    h.0.switch_to(exit);
    sum.expr()
}

#[rustfmt::skip]
fn cases() -> Vec<(&'static str, Scalar, Body)> {
    vec![
        ("add", (I * J + J).into(), |h, a| h.add(h.mul(a.i, a.j), a.j)),
        ("sub", (I - J).into(), |h, a| h.sub(a.i, a.j)),
        ("mul", I.wrapping_mul(1 << 30).into(), |h, a| h.mul(a.i, 1 << 30)),
        ("nsw_add", (I + J).into(), |h, a| h.nsw_add(a.i, a.j)),
        ("nsw_sub", (J - I).into(), |h, a| h.nsw_sub(a.j, a.i)),
        ("nsw_mul", (I * J).into(), |h, a| h.nsw_mul(a.i, a.j)),
        ("sdiv", (I / J).into(), |h, a| h.sdiv(a.i, a.j)),
        ("udiv", ((I as u32 / 5) as i32).into(), |h, a| h.udiv(a.i, a.j)),
        ("srem", (I % J).into(), |h, a| h.srem(a.i, a.j)),
        ("urem", ((I as u32 % 5) as i32).into(), |h, a| h.urem(a.i, a.j)),
        ("and", (I & J).into(), |h, a| h.and(a.i, a.j)),
        ("or", (I | J).into(), |h, a| h.or(a.i, a.j)),
        ("xor", (I ^ J).into(), |h, a| h.xor(a.i, a.j)),
        ("shl", (I << J).into(), |h, a| h.shl(a.i, a.j)),
        ("ashr", (I >> J).into(), |h, a| h.ashr(a.i, a.j)),
        ("lshr", ((I as u32 >> J) as i32).into(), |h, a| h.lshr(a.i, a.j)),
        ("neg", (-I).into(), |h, a| h.neg(a.i)),
        ("not", (!I).into(), |h, a| h.not(a.i)),
        ("fadd", (X + Y).into(), |h, a| h.fadd(a.x, a.y)),
        ("fsub", (X - Y).into(), |h, a| h.fsub(a.x, a.y)),
        ("fmul", (X * Y).into(), |h, a| h.fmul(a.x, a.y)),
        ("fdiv", (X / Y).into(), |h, a| h.fdiv(a.x, a.y)),
        ("frem", (X % Y).into(), |h, a| h.frem(a.x, a.y)),
        ("fneg", (-X).into(), |h, a| h.fneg(a.x)),
        icmp!(icmp_eq, 0b0100), icmp!(icmp_ne, 0b1011), icmp!(icmp_slt, 0b1001), icmp!(icmp_sge, 0b0110),
        icmp!(icmp_ult, 0b1000), icmp!(icmp_ule, 0b1100),
        fcmp!(fcmp_oeq, 0b0100), fcmp!(fcmp_one, 0b1010), fcmp!(fcmp_olt, 0b1000), fcmp!(fcmp_ole, 0b1100),
        fcmp!(fcmp_ogt, 0b0010), fcmp!(fcmp_oge, 0b0110), fcmp!(fcmp_ult, 0b1001), fcmp!(fcmp_une, 0b1011),
        fcmp!(fcmp_uno, 0b0001),
        ("trunc", ((I * 9) as i8).into(), |h, a| h.trunc(a.i * 9, Type::I8)),
        ("sext_or_trunc", i64::from(I).into(), |h, a| h.sext_or_trunc(h.sext_or_trunc(a.i, Type::I8), Type::I64)),
        ("zext_or_trunc", i64::from(I as u8).into(), |h, a| h.zext_or_trunc(h.zext_or_trunc(a.i, Type::I8), Type::I64)),
        ("int_cast", (1i64 << 32).into(), |h, a| h.int_cast(a.i, Type::I64, false) - h.int_cast(a.i, Type::I64, true)),
        ("fp_trunc", ((X / 3.0) as f32).into(), |h, a| h.fp_trunc(a.x / 3.0, Type::F32)),
        ("fp_cast", f64::from((X / 3.0) as f32).into(), |h, a| h.fp_cast(h.fp_cast(a.x / 3.0, Type::F32), Type::F64)),
        ("fp_to_si", (Y as i32).into(), |h, a| h.fp_to_si(a.y, Type::I32)),
        ("fp_to_ui", ((X * 30.0) as u8 as i8).into(), |h, a| h.fp_to_ui(a.x * 30, Type::I8)),
        ("si_to_fp", f64::from(I).into(), |h, a| h.si_to_fp(a.i, Type::F64)),
        ("ui_to_fp", f64::from(I as u32).into(), |h, a| h.ui_to_fp(a.i, Type::F64)),
        ("bit_cast", (Y.to_bits() as i64).into(), |h, a| h.bit_cast(a.y, Type::I64)),
        ("select", Y.into(), |h, a| h.select(h.icmp_sge(a.i, 0), a.x, a.y)),
        ("vector_splat", i64::from_le_bytes([5, 0, 0, 0, 5, 0, 0, 0]).into(), |h, a| {
            let table = table(h);
            h.aligned_store(h.vector_splat(4, a.j), table, 4);
            h.aligned_load(Type::I64, h.gep(Type::I32, table, &[2]), 4)
        }),
        ("call", (2 * (I + 1)).into(), |h, a| {
            let next = h.0.function("next", &[Type::I32], |n| n[0] + 1);
            let twice = h.0.function("twice", &[Type::I32], |n| n[0] * 2);
            h.call(h.select(a.j.sgt(0), twice, next), &h.call(next, &[a.i]))[0]
        }),
        ("br", 10.into(), |h, a| triangle(h, a.j)),
        ("cond_br", 0.into(), |h, a| triangle(h, a.i)),
        ("phi", 45.into(), |h, a| triangle(h, a.j * 2)),
        ("ret_void", J.into(), |h, a| {
            let set = h.0.function("set", &[Type::PTR, Type::I32], |args| {
                h.store(args[1], args[0]);
                h.ret_void();
            });
            let table = table(h);
            h.call(set, &[table, a.j]);
            h.load(Type::I32, table)
        }),
        ("unreachable", J.into(), |h, a| {
            let (never, always) = (h.0.new_block(), h.0.new_block());
            h.cond_br(a.j.slt(0), never, always);
            h.0.switch_to(never);
            h.unreachable();
            h.0.switch_to(always);
            a.j
        }),
        ("alloca", 10.into(), |h, a| {
            let (first, second) = (table(h), table(h));
            h.store(a.i, second);
            h.load(Type::I32, first)
        }),
        ("load", 10i8.into(), |h, _| h.load(Type::I8, table(h))),
        ("store", X.into(), |h, a| {
            let slot = h.alloca(Type::F64, 1);
            h.store(a.x, slot);
            h.load(Type::F64, slot)
        }),
        ("aligned_load", 10.into(), |h, _| h.aligned_load(Type::I32, table(h), 4)),
        ("aligned_store", I.into(), |h, a| {
            let table = table(h);
            h.aligned_store(a.i, table, 4);
            h.load(Type::I32, table)
        }),
        ("gep", 24i64.into(), |h, a| {
            let pairs = h.alloca(pair(h), 2);
            let field = h.gep(pair(h), pairs, &[a.j - 4, h.0.constant(Type::I32, 1)]);
            h.ptr_to_int(field, Type::I64) - h.ptr_to_int(pairs, Type::I64)
        }),
        ("in_bounds_gep", 12.into(), |h, a| h.load(Type::I32, h.in_bounds_gep(Type::I32, table(h), &[a.j - 3]))),
        ("const_in_bounds_gep1_32", 13.into(), |h, _| h.load(Type::I32, h.const_in_bounds_gep1_32(Type::I32, table(h), 3))),
        ("atomic_rmw", 1015.into(), |h, a| {
            let table = table(h);
            h.atomic_rmw(AtomicOp::Add, table, a.j) * 100 + h.load(Type::I32, table)
        }),
        ("atomic_cmp_xchg", J.into(), |h, a| {
            let table = table(h);
            let (hit, miss) = (h.atomic_cmp_xchg(table, 10, a.j), h.atomic_cmp_xchg(table, 10, a.i));
            let as_expected = h.extract_value(hit, &[1]) & !h.extract_value(miss, &[1]);
            h.select(as_expected, h.extract_value(miss, &[0]), -1)
        }),
        ("mem_cpy", 1113.into(), |h, a| {
            let (source, target) = (table(h), table(h));
            h.mem_cpy(h.gep(Type::I32, target, &[1]), source, a.j + 3);
            h.load(Type::I32, h.gep(Type::I32, target, &[2])) * 100 + h.load(Type::I32, h.gep(Type::I32, target, &[3]))
        }),
        ("mem_set", 0x0005_0505.into(), |h, a| {
            let table = table(h);
            h.mem_set(table, h.trunc(a.j, Type::I8), 3);
            h.load(Type::I32, table)
        }),
        ("int_to_ptr", 11.into(), |h, _| h.load(Type::I32, h.int_to_ptr(h.ptr_to_int(table(h), Type::INDEX) + 4))),
        ("ptr_to_int", 12.into(), |h, _| {
            let table = table(h);
            h.ptr_to_int(h.gep(Type::I32, table, &[3]), Type::I32) - h.ptr_to_int(table, Type::I32)
        }),
        ("pointer_cast", 10i16.into(), |h, _| h.load(Type::I16, h.pointer_cast(table(h), Type::PTR))),
        ("extract_value", I.into(), |h, a| {
            h.extract_value(h.insert_value(h.insert_value(h.0.poison(pair(h)), a.i, &[0]), a.x, &[1]), &[0])
        }),
        ("insert_value", Y.into(), |h, a| {
            h.extract_value(h.insert_value(h.insert_value(h.0.poison(pair(h)), a.x, &[1]), a.y, &[1]), &[1])
        }),
    ]
}

#[test]
fn every_method_gives_its_value() {
    let cases = cases();
    assert_eq!(BTreeSet::from_iter(cases.iter().map(|case| case.0)).len(), 75);
    for (method, expected, body) in cases {
        let mut module = Module::new();
        let built = module.build(|b| {
            b.function("f", &[Type::I32, Type::I32, Type::F64, Type::F64, Type::F64], |args| {
                body(&Host(b), Args { i: args[0], j: args[1], x: args[2], y: args[3], nan: args[4] })
            });
        });
        built.unwrap_or_else(|error| panic!("{method}: {error}"));
        for (name, engine) in engines(&module) {
            let found = engine(&mut [Arg::from(I), Arg::from(J), Arg::from(X), Arg::from(Y), Arg::from(f64::NAN)]);
            assert_eq!(found.unwrap_or_else(|trap| panic!("{method}, {name}: {trap}")), [expected], "{method}, {name}");
        }
    }
}

/// The exit is tested first, the counter is a `phi`, and the sum lies in an `alloca`.
fn sum_as_xla_writes_it<'b>(h: &Host<'b>, x: Expr<'b>) -> Expr<'b> {
    let (sum, end) = (h.alloca(Type::I32, 1), x.dim(0).cast(Type::I64));
    h.store(0, sum);
    let (entry, head, body, exit) = (h.0.current_block(), h.0.new_block(), h.0.new_block(), h.0.new_block());
    h.br(head);
    h.0.switch_to(head);
    let k = h.phi(Type::I64).add_incoming(0, entry);
    h.cond_br(h.icmp_sge(k, end), exit, body);
    h.0.switch_to(body);
    h.store(h.add(h.load(Type::I32, sum), x.load(&[k.expr().cast(Type::INDEX)])), sum);
    k.add_incoming(h.nsw_add(k, 1), body);
    h.br(head);
    h.0.switch_to(exit);
    h.load(Type::I32, sum)
}

#[test]
fn a_loop_as_xla_writes_it_is_safe_and_gets_the_vectors_of_a_fold() {
    let [written, folded] = [true, false].map(|is_written_out| {
        let k = KernelBuilder::new("sum");
        let (b, x) = (k.builder(), k.array("x", Type::I32, k.dim("n")).base());
        let fold = || b.range(0, x.dim(0)).fold(b.constant(Type::I32, 0), |i, sum| sum + x.load(&[i]));
        k.returns(if is_written_out { sum_as_xla_writes_it(&Host(b), x) } else { fold() });
        let mut trace = Trace::new().with_remarks();
        let sum = Jit::new().compile_traced(k.finish().unwrap(), &mut trace).unwrap().kernel("sum").unwrap();
        assert_eq!(sum.call((&Vec::from_iter(0..1001)[..],)).unwrap(), [Scalar::from(500_500)]);
        trace.remarks().map(|remark| remark.message().to_owned()).find(|remark| remark.starts_with("vectorized"))
    });
    assert_eq!(written.expect("it is vectorized"), folded.unwrap());
}
