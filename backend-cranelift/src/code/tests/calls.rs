//! What the model leaves out: calls, frames, atomics, listings and the life of code.

use super::super::{Code, Error, Generator, Listing};
use super::{call_first, cpus, cpus_and_conventions, host_function};
use crate::lir::{Address, Binary, Block, Builder, Cast, Function, FunctionId, IntCond, Lane, Type, Value};
use crate::target::{Cpu, Level};

/// Starts a function. If `bits` exceeds 128, it holds a vector that only the wide generator can compile.
fn start(name: &str, bits: u32, params: &[Type], result: Type) -> (Builder, Vec<Value>) {
    let mut builder = Builder::new(name, params, Some(result));
    let (zeros, slot) = (builder.int(Type::new(Lane::I32, bits / 32), 0), builder.stack_slot(64));
    builder.store(zeros, slot);
    let params = builder.params(Block::ENTRY).to_vec();
    (builder, params)
}

fn finish(mut builder: Builder, result: Value) -> Function {
    builder.ret(Some(result));
    builder.finish()
}

/// Calls the first function, which takes and gives an `i64`.
fn call(cpu: Cpu, code: &Code, argument: i64) -> i64 {
    // SAFETY: every test builds its first function with this signature, and passes only addresses that it owns.
    unsafe { call_first(cpu, code, argument) }
}

fn runnable() -> impl Iterator<Item = Cpu> {
    cpus_and_conventions().into_iter().filter(|cpu| cpu.runs_on_host())
}

fn adder(bits: u32, addend: i64) -> Function {
    let (mut builder, params) = start("add", bits, &[Type::I64], Type::I64);
    let sum = builder.binary_imm(Binary::Add, params[0], addend);
    finish(builder, sum)
}

#[test]
fn the_generators_call_each_other_and_the_host() {
    #[expect(clippy::too_many_arguments, reason = "as many as a call may have")]
    fn weigh(a: i64, x: f64, b: i64, c: i64, y: f32, d: i64, e: i64, f: i64) -> f64 {
        (a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f) as f64 + 7.0 * x + 8.0 * f64::from(y)
    }
    const PARAMS: [Type; 8] = [Type::I64, Type::F64, Type::I64, Type::I64, Type::F32, Type::I64, Type::I64, Type::I64];
    for (cpu, widths) in
        runnable().flat_map(|cpu| [[128, cpu.vector_bits()], [cpu.vector_bits(), 128]].map(|widths| (cpu, widths)))
    {
        let (mut builder, params) = start("outer", widths[0], &[Type::I64], Type::I64);
        let kept = builder.splat(Type::new(Lane::I64, widths[0] / 64), params[0]);
        let kept = builder.mul(kept, kept);
        let args: Vec<Value> = (0..8)
            .map(|i| {
                let int = builder.binary_imm(Binary::Add, params[0], i as i64);
                builder.cast(Cast::SignedToFloat, PARAMS[i], int)
            })
            .collect();
        let (direct, slot) = (builder.function_address(FunctionId(1)), builder.stack_slot(8));
        builder.store(direct, slot);
        let indirect = builder.load(Type::I64, slot);
        let [first, second] = [direct, indirect].map(|callee| builder.call(callee, &args, Type::F64));
        let (both, squares) = (builder.binary(Binary::FAdd, first, second), builder.extract(kept, widths[0] / 64 - 1));
        let both = builder.cast(Cast::FloatToSigned, Type::I64, both);
        let result = builder.add(both, squares);
        let outer = finish(builder, result);

        let (mut builder, mut params) = start("inner", widths[1], &PARAMS, Type::F64);
        params.swap(0, 7);
        let host = builder.bits(Type::I64, host_function!(cpu, fn(a: i64, x: f64, b: i64, c: i64, y: f32, d: i64, e: i64, f: i64) -> f64 { weigh(a, x, b, c, y, d, e, f) }));
        let result = builder.call(host, &params, Type::F64);
        let code = Generator::new(cpu).compile(&[outer, finish(builder, result)]).unwrap();
        assert_eq!(call(cpu, &code, 10), 2 * weigh(17, 11.0, 12, 13, 14.0, 15, 16, 10) as i64 + 100, "{cpu:?}");
    }
}

/// Rust saves what it needs around a call, so only a caller of our own shows whether the callee has kept the rest.
#[cfg(target_arch = "x86_64")]
#[test]
fn a_windows_caller_gets_its_registers_back() {
    let on_windows = |cpu: &Cpu| cpu.convention() == crate::target::Convention::Windows;
    for cpu in runnable().filter(on_windows) {
        let (mut builder, params) = start("crowd", cpu.vector_bits(), &[Type::I64], Type::I64);
        for ty in [Type::I64, Type::new(Lane::I64, cpu.vector_bits() / 64)] {
            let at = |k: i64| Address::new(params[0]).offset(8 * k);
            let all = Vec::from_iter((0..40).map(|k| builder.load(ty, at(k))));
            all.iter().rev().zip(0..).for_each(|(&value, k)| builder.store(value, at(k)));
        }
        let code = Generator::new(cpu).compile(&[finish(builder, params[0])]).unwrap();
        let mut memory = [0_i64; 48];
        let (mut ints, mut floats) = ([1_i64, 2, 3, 4, 5, 6], [1.0_f64, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0]);
        // SAFETY: the function keeps to `memory`, and gets an aligned stack with the room that its convention asks for.
        unsafe {
            std::arch::asm!(
                "sub rsp, 32", "call rax", "add rsp, 32",
                in("rax") code.address(FunctionId(0)), in("rcx") memory.as_mut_ptr(),
                inout("rsi") ints[0], inout("rdi") ints[1], inout("r12") ints[2],
                inout("r13") ints[3], inout("r14") ints[4], inout("r15") ints[5],
                inout("xmm6") floats[0], inout("xmm7") floats[1], inout("xmm8") floats[2], inout("xmm9") floats[3],
                inout("xmm10") floats[4], inout("xmm11") floats[5], inout("xmm12") floats[6],
                inout("xmm13") floats[7], inout("xmm14") floats[8], inout("xmm15") floats[9],
                clobber_abi("win64"),
            );
        }
        assert_eq!((ints, floats), ([1, 2, 3, 4, 5, 6], std::array::from_fn(|k| k as f64 + 1.0)), "{cpu:?}");
    }
}

#[test]
fn the_reported_frame_holds_all_that_a_call_takes() {
    for (cpu, bytes) in runnable().flat_map(|cpu| [0, 5000, 300_000].map(|bytes| (cpu, bytes))) {
        // Calls itself once, and gives the distance between the two stack pointers.
        let (mut builder, params) = start("measure", cpu.vector_bits(), &[Type::I64], Type::I64);
        let (slot, pointer) = (builder.stack_slot(bytes + 8), builder.stack_pointer());
        let last = Address::new(slot).offset(bytes.into());
        builder.store(pointer, last);
        let (outer, inner, is_outer) =
            (builder.new_block(&[]), builder.new_block(&[]), builder.icmp_imm(IntCond::Eq, params[0], 0));
        builder.branch(is_outer, (outer, &[]), (inner, &[]));
        builder.switch_to(inner);
        builder.ret(Some(pointer));
        builder.switch_to(outer);
        let itself = builder.function_address(FunctionId(0));
        let (deeper, own) = (builder.call(itself, &[pointer], Type::I64), builder.load(Type::I64, last));
        let distance = builder.sub(own, deeper);
        let code = Generator::new(cpu).compile(&[finish(builder, distance)]).unwrap();
        let frame = call(cpu, &code, 0) as u64;
        assert!((u64::from(bytes) + 64..=code.max_frame_bytes()).contains(&frame), "{frame} bytes for {cpu:?}");
        assert_eq!(frame % 16, 0);
    }
}

#[test]
fn a_large_frame_is_probed_and_a_huge_one_refused() {
    let with_frame = |bits, bytes| {
        let (mut builder, _) = start("large", bits, &[], Type::I64);
        let slot = builder.stack_slot(bytes);
        [finish(builder, slot)]
    };
    let generator = Generator::new(Cpu::x86_64(Level::V4));
    for bits in [128, 512] {
        let listing = generator.listing(&with_frame(bits, 1 << 20), Listing::Asm).unwrap();
        assert!(listing.contains("rsp, 0x1000\n") && listing.contains("[rsp]"), "{listing}");
        let refusal = generator.listing(&with_frame(bits, 1 << 31), Listing::Asm).unwrap_err().to_string();
        assert!(refusal.ends_with("it needs 2147483712 bytes of stack, and the limit is 268435456"), "{refusal}");
    }
}

#[test]
fn compare_and_swap_gives_what_it_found() {
    for (cpu, ty) in runnable().flat_map(|cpu| [Type::I8, Type::I16, Type::I32, Type::I64].map(|ty| (cpu, ty))) {
        let (mut builder, params) = start("swap", cpu.vector_bits(), &[Type::I64], Type::I64);
        let (expected, new) = (builder.int(ty, -1), builder.int(ty, 5));
        let found = builder.compare_and_swap(params[0], expected, new);
        let found = builder.cast(Cast::SignExtend, Type::I64, found);
        let code = Generator::new(cpu).compile(&[finish(builder, found)]).unwrap();
        let mut cell = u64::MAX;
        let address = (&raw mut cell).expose_provenance() as i64;
        assert_eq!([call(cpu, &code, address), call(cpu, &code, address)], [-1, 5]);
        assert_eq!(cell, !ty.ones() | 5);
    }
}

#[test]
fn code_for_another_processor_is_listed_but_not_run() {
    for cpu in cpus().into_iter().filter(|cpu| !cpu.runs_on_host()) {
        let (generator, functions) = (Generator::new(cpu), [adder(128, 1)]);
        assert!(matches!(generator.compile(&functions), Err(Error::ForeignCpu)));
        assert!(generator.listing(&functions, Listing::Asm).unwrap().contains("ret"));
        assert!(generator.listing(&functions, Listing::Clif).unwrap().contains("iadd"));
    }
}

#[test]
fn an_empty_endless_loop_jumps_to_itself() {
    for bits in [128, 512] {
        let (mut builder, _) = start("spin", bits, &[], Type::I64);
        let [first, second] = [(); 2].map(|()| builder.new_block(&[]));
        for (from, to) in [(Block::ENTRY, first), (first, second), (second, first)] {
            builder.switch_to(from);
            builder.jump(to, &[]);
        }
        let listing = Generator::new(Cpu::x86_64(Level::V4)).listing(&[builder.finish()], Listing::Asm).unwrap();
        assert!(listing.ends_with(".L0:\n    jmp        .L0\n"), "{listing}");
    }
}

#[test]
fn threads_share_a_generator_and_code() {
    let cpu = Cpu::host().unwrap();
    let generator = Generator::new(cpu);
    let shared = generator.compile(&[adder(128, 7)]).unwrap();
    std::thread::scope(|scope| {
        for bits in [128, cpu.vector_bits(), cpu.vector_bits()] {
            let (generator, shared) = (&generator, &shared);
            scope.spawn(move || {
                for addend in 0..50 {
                    assert_eq!(
                        call(cpu, &generator.compile(&[adder(bits, addend)]).unwrap(), call(cpu, shared, 1)),
                        8 + addend
                    );
                }
            });
        }
    });
}
