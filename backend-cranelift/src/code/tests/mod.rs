//! Tests of the contract of the low-level IR. Code for every processor is compiled, and run where the host can.
//!
//! `TIGHTLOOP_SEEDS=n` repeats the tests that draw operands or programs with `n` times as many seeds.

mod calls;
mod model;
mod operations;
mod programs;

use std::mem::transmute;

use super::{Code, Generator, Listing};
use crate::lir::random::{Random, seeds};
use crate::lir::{Address, Block, Builder, Function, FunctionId, Lane, Type, Value};
use crate::target::{Convention, Cpu, Level};
use model::{Model, float, float_bits, little_endian};

const LANES: [Lane; 6] = [Lane::I8, Lane::I16, Lane::I32, Lane::I64, Lane::F32, Lane::F64];

/// Every processor for which the generators differ.
fn cpus() -> Vec<Cpu> {
    let mut cpus = [Level::V1, Level::V2, Level::V3, Level::V4].map(Cpu::x86_64).to_vec();
    cpus.extend([Cpu::x86_64(Level::V3).with_max_vector_bits(128), Cpu::zen4(), Cpu::aarch64()]);
    cpus
}

/// Those, and some with the calling convention that the host does not use.
fn cpus_and_conventions() -> Vec<Cpu> {
    let other = if cfg!(windows) { Convention::SystemV } else { Convention::Windows };
    let wide = [Level::V3, Level::V4].map(|level| Cpu::x86_64(level).with_convention(other));
    cpus().into_iter().chain(wide).collect()
}

/// The address of a function that is defined in the calling convention of a processor.
macro_rules! host_function {
    ($cpu:expr, fn $params:tt -> $result:ty $body:block) => {{
        #[cfg(target_arch = "x86_64")]
        let function = {
            extern "sysv64" fn system_v $params -> $result $body
            extern "win64" fn windows $params -> $result $body
            if $cpu.convention() == crate::target::Convention::Windows { windows as *const () } else { system_v as _ }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let function = {
            extern "C" fn native $params -> $result $body
            (native as *const (), $cpu).0
        };
        function.expose_provenance() as u64
    }};
}
use host_function;

/// Calls the first function.
///
/// # Safety
/// It takes one `i64`, and does nothing with it that is not allowed. The result means something if it gives one.
unsafe fn call_first(cpu: Cpu, code: &Code, argument: i64) -> i64 {
    let address = code.address(FunctionId(0));
    // SAFETY: the caller vouches for the signature, and the code was made for this convention.
    unsafe {
        match cpu.convention() {
            #[cfg(target_arch = "x86_64")]
            Convention::SystemV => transmute::<*const u8, extern "sysv64" fn(i64) -> i64>(address)(argument),
            #[cfg(target_arch = "x86_64")]
            Convention::Windows => transmute::<*const u8, extern "win64" fn(i64) -> i64>(address)(argument),
            #[cfg(not(target_arch = "x86_64"))]
            _ => transmute::<*const u8, extern "C" fn(i64) -> i64>(address)(argument),
        }
    }
}

/// Every scalar and vector type of the processor.
fn types(cpu: Cpu) -> impl Iterator<Item = Type> + Clone {
    let all = LANES.into_iter().flat_map(|lane| (0..=6).map(move |log| Type::new(lane, 1 << log)));
    all.filter(move |ty| ty.bits() <= cpu.vector_bits())
}

impl Random {
    /// The bits of a lane, more often than not an awkward one.
    fn lane(&mut self, lane: Lane) -> u64 {
        let (any, amount) = (self.next(), self.below(lane.bits()));
        if !Type::scalar(lane).is_float() {
            let sign = lane.sign_bit();
            return self.pick(&[
                0,
                1,
                !0,
                sign,
                sign - 1,
                1 << amount,
                amount.into(),
                amount.into(),
                any >> amount,
                any,
                any,
            ]) & lane.ones();
        }
        let power = 2f64.powi(self.pick(&[7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64]));
        let magnitude = self.pick(&[
            0.0,
            0.0,
            1.0,
            0.5,
            f64::from(amount) + 0.5,
            power,
            power - 1.0,
            power * 0.77,
            f64::INFINITY,
            f64::NAN,
        ]);
        let bits =
            self.pick(&[float_bits(lane, magnitude), float_bits(lane, magnitude), float_bits(lane, magnitude), any, 1]);
        (bits ^ self.pick(&[0, lane.sign_bit()])) & lane.ones()
    }
}

/// Builds a function that reads operands from, and writes results to, the memory that its parameter points to.
struct Probe {
    builder: Builder,
    cpu: Cpu,
    random: Random,
    base: Value,
    /// Where each operand lies.
    inputs: Vec<(usize, Type)>,
    size: usize,
    /// Whether every operand has to come from memory, so that nothing is folded.
    is_opaque: bool,
}

impl Probe {
    /// With `is_wide`, the function goes to the wide generator, if the processor has one, whatever else it holds.
    fn new(cpu: Cpu, seed: u64, is_wide: bool) -> Probe {
        let builder = Builder::new(format!("seed {seed}"), &[Type::I64], None);
        let base = builder.params(Block::ENTRY)[0];
        let mut probe =
            Probe { builder, cpu, random: Random(seed), base, inputs: Vec::new(), size: 0, is_opaque: false };
        if is_wide {
            let full = probe.input(Type::new(Lane::I64, cpu.vector_bits() / 64));
            probe.output(full);
        }
        probe
    }

    /// Memory for `count` values, one byte after the last, so that nothing is aligned and an overrun shows.
    fn reserve(&mut self, ty: Type, count: usize) -> Address {
        let start = self.size + 1;
        self.inputs.extend((0..count).map(|i| (start + i * ty.bytes() as usize, ty)));
        self.size = start + count * ty.bytes() as usize;
        Address::new(self.base).offset(start as i64)
    }

    fn input(&mut self, ty: Type) -> Value {
        let at = self.reserve(ty, 1);
        self.builder.load(ty, at)
    }

    fn output(&mut self, value: Value) {
        let value = if self.builder.ty(value).is_mask() { self.builder.mask_to_bits(value) } else { value };
        let at = self.reserve(self.builder.ty(value), 1);
        self.builder.store(value, at);
    }

    /// Compares the code with the model, on several sets of operands.
    fn check(mut self, rounds: u32) {
        self.builder.ret(None);
        let (function, generator) = (self.builder.finish(), Generator::new(self.cpu));
        let functions = std::slice::from_ref(&function);
        let context = format!("{} for {:?}", function.name, self.cpu);
        if !self.cpu.runs_on_host() {
            generator.listing(functions, Listing::Asm).unwrap_or_else(|error| panic!("{context}: {error}"));
            return;
        }
        let code = generator.compile(functions).unwrap_or_else(|error| panic!("{context}: {error}"));
        for _ in 0..rounds {
            let mut memory = vec![0xa5; self.size + 64];
            for &(at, ty) in &self.inputs {
                for lane in memory[at..][..ty.bytes() as usize].chunks_mut(ty.lane().bytes() as usize) {
                    lane.copy_from_slice(&self.random.lane(ty.lane()).to_le_bytes()[..lane.len()]);
                }
            }
            let model = Model::run(&function, &memory);
            // SAFETY: the model has just made the same accesses, all within the memory.
            unsafe { call_first(self.cpu, &code, memory.as_mut_ptr().expose_provenance() as i64) };
            if let Err(difference) = compare(&function, model, &memory) {
                panic!("{context}: {difference}\n{function}\n{}", generator.listing(functions, Listing::Asm).unwrap());
            }
        }
    }
}

/// Any NaN may stand for another.
fn compare(function: &Function, mut model: Model<'_>, memory: &[u8]) -> Result<(), String> {
    for (at, value) in std::mem::take(&mut model.stores) {
        let ty = function.ty(value);
        let range = at..at + ty.lane().bytes() as usize;
        let found = little_endian(memory[range.clone()].iter().copied().map(Some)).unwrap();
        match little_endian(model.memory[range.clone()].iter().copied()) {
            Some(bits) if ty.is_float() && [bits, found].iter().all(|&bits| float(ty.lane(), bits).is_nan()) => {
                model.memory[range].fill(None)
            }
            Some(bits) if bits != found => {
                return Err(format!("found {found:x}, not {bits:x}, in {}", model.explain(value)));
            }
            _ => {}
        }
    }
    let stray =
        model.memory.iter().zip(memory).position(|(expected, found)| expected.is_some_and(|byte| byte != *found));
    stray.map_or(Ok(()), |at| Err(format!("byte {at} was overwritten")))
}
