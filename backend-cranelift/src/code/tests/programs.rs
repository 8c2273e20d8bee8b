//! Random programs with loops, branches, calls and more live values than registers, against the model.

use super::operations::{BITWISE, FLOAT_BINARY, FLOAT_UNARY, INT_BINARY, INT_UNARY};
use super::{Probe, cpus_and_conventions, host_function, seeds, types};
use crate::lir::{Address, Binary, Cast, IntCond, Lane, Type, Value};

/// The most iterations of a loop.
const TRIPS: i64 = 3;

struct Program {
    probe: Probe,
    /// Few types, so that results feed each other.
    types: Vec<Type>,
    /// What dominates the current block.
    visible: Vec<Value>,
    /// The induction variables of the loops around it.
    counters: Vec<Value>,
    /// An array of each type, which is both read and written.
    arrays: Vec<Address>,
    /// How many stretches may yet be built.
    stretches: u32,
}

#[test]
fn random_programs() {
    for cpu in cpus_and_conventions() {
        for seed in seeds(30) {
            let mut probe = Probe::new(cpu, seed, seed % 4 != 0);
            let all: Vec<Type> = types(cpu).collect();
            let lanes = probe.random.pick(&all).lanes();
            let alike: Vec<Type> = all.iter().copied().filter(|ty| ty.lanes() == lanes).collect();
            let first = probe.random.pick(&alike);
            let mut types = vec![first, first, probe.random.pick(&alike), first.element(), Type::I64];
            types.push(probe.random.pick(&all).element());
            let arrays = types.iter().map(|&ty| probe.reserve(ty, 64)).collect();
            let stretches = if seed % 5 == 1 { 2 } else { 0 };
            let mut program = Program { probe, types, visible: Vec::new(), counters: Vec::new(), arrays, stretches };
            program.statements(3, 40);
            for value in program.visible.into_iter().step_by(1 + seed as usize % 3) {
                program.probe.output(value);
            }
            program.probe.check(3);
        }
    }
}

/// Each iteration passes its values on in another order, which takes cycles of moves through registers and the frame.
#[test]
fn loops_that_shuffle_more_values_than_there_are_registers() {
    for cpu in cpus_and_conventions() {
        for seed in seeds(12) {
            let mut probe = Probe::new(cpu, seed, true);
            let vector = Type::new(Lane::I32, cpu.vector_bits() / 32);
            let ty = [Type::I64, vector, vector.condition()][seed as usize % 3];
            let types = vec![ty; 2 + probe.random.below(48) as usize];
            let start = |_| if ty.is_mask() { probe.condition(ty.lanes()) } else { probe.input(ty) };
            let mut inits = Vec::from_iter(types.iter().map(start));
            let Probe { builder, random, .. } = &mut probe;
            let (body, after) = (builder.new_block(&types), builder.new_block(&[]));
            let (carried, counter) = (builder.params(body).to_vec(), builder.add_param(body, Type::I64));
            inits.push(builder.int(Type::I64, 0));
            builder.jump(body, &inits);
            builder.switch_to(body);
            let mut next = carried.clone();
            (1..next.len()).for_each(|last| next.swap(last, random.below(last as u32 + 1) as usize));
            next[0] = builder.xor(next[0], random.pick(&carried));
            next.push(builder.binary_imm(Binary::Add, counter, 1));
            let goes_on = builder.icmp_imm(IntCond::Slt, counter, TRIPS);
            builder.branch(goes_on, (body, &next), (after, &[]));
            builder.switch_to(after);
            carried.into_iter().for_each(|value| probe.output(value));
            probe.check(2);
        }
    }
}

impl Program {
    fn statements(&mut self, depth: u32, most: u32) {
        for _ in 0..=self.probe.random.below(most) {
            match self.probe.random.below(14) {
                0 if depth > 0 => self.counted_loop(depth - 1),
                1 if depth > 0 => self.conditional(depth - 1),
                6 if depth > 0 && self.probe.random.below(3) == 0 => self.cycle_with_two_entries(depth - 1),
                7 if self.stretches > 0 => self.stretch(),
                2 => {
                    let (ty, at) = self.element();
                    let value = self.value(ty);
                    self.probe.builder.store(value, at);
                }
                5 if self.probe.random.below(3) == 0 => self.call(),
                3 | 4 => {
                    let (ty, at) = self.element();
                    self.visible.push(self.probe.builder.load(ty, at));
                }
                _ => {
                    let ty = self.some_type();
                    let value = self.expression(ty);
                    self.visible.push(value);
                }
            }
        }
    }

    /// So many blocks, or so long a one, that whatever is live across goes through the frame.
    fn stretch(&mut self) {
        self.stretches -= 1;
        let (mut word, condition) = (self.value(Type::I64), self.condition(1));
        let (at, is_straight) = (self.probe.reserve(Type::I64, 1), self.probe.random.below(4) == 0);
        let builder = &mut self.probe.builder;
        for _ in 0..if is_straight { 4200 } else { 70 } {
            if is_straight {
                word = builder.add(word, word);
                continue;
            }
            let (then, join) = (builder.new_block(&[]), builder.new_block(&[Type::I64]));
            builder.branch(condition, (then, &[]), (join, &[word]));
            builder.switch_to(then);
            let next = builder.binary_imm(Binary::Add, word, 3);
            builder.jump(join, &[next]);
            builder.switch_to(join);
            word = builder.params(join)[0];
        }
        builder.store(word, at);
    }

    fn call(&mut self) {
        /// Overwrites registers of every kind that the host's library uses.
        fn identity<T>(value: T) -> T {
            std::hint::black_box(format!("{:?}", [0.1f64; 9].repeat(9)));
            value
        }
        let cpu = self.probe.cpu;
        let callees = [
            (Type::I64, host_function!(cpu, fn(value: i64) -> i64 { identity(value) })),
            (Type::F64, host_function!(cpu, fn(value: f64) -> f64 { identity(value) })),
        ];
        let (ty, callee) = self.probe.random.pick(&callees);
        let (argument, builder) = (self.value(ty), &mut self.probe.builder);
        let callee = builder.bits(Type::I64, callee);
        self.visible.push(builder.call(callee, &[argument], ty));
    }

    fn some_type(&mut self) -> Type {
        let ty = self.probe.random.pick(&self.types);
        if ty.is_vector() && self.probe.random.below(5) == 0 { ty.condition() } else { ty }
    }

    /// An address that is an affine function of the counters, with a stride that is not a constant.
    fn element(&mut self) -> (Type, Address) {
        let array = self.probe.random.below(self.types.len() as u32) as usize;
        let (ty, Probe { builder, random, base, .. }) = (self.types[array], &mut self.probe);
        let mut index = builder.int(Type::I64, random.below(4).into());
        for &counter in &self.counters {
            let (some, few) =
                (builder.binary_imm(Binary::UShr, *base, 4), builder.int(Type::I64, random.below(4).into()));
            let strides = [builder.binary_imm(Binary::And, some, 3), few];
            let shifted = builder.binary_imm(Binary::Add, counter, random.pick(&[0, 0, 1]));
            let term = builder.mul(shifted, random.pick(&strides));
            index = builder.add(index, term);
        }
        (ty, Address { index, scale: ty.lane().bytes() as u8, ..self.arrays[array] })
    }

    fn value(&mut self, ty: Type) -> Value {
        let found: Vec<Value> =
            self.visible.iter().copied().filter(|&value| self.probe.builder.ty(value) == ty).collect();
        match self.probe.random.below(6) {
            1 | 2 if !found.is_empty() => found[found.len() - 1],
            3.. if !found.is_empty() => self.probe.random.pick(&found),
            _ if ty.is_mask() => self.probe.condition(ty.lanes()),
            _ => self.probe.operand(ty),
        }
    }

    fn condition(&mut self, lanes: u32) -> Value {
        let ty = self.probe.random.pick(&self.types);
        match self.probe.random.below(4) {
            0 | 1 if lanes > 1 => self.value(Type::mask(lanes)),
            0 if ty.is_vector() => {
                let mask = self.value(ty.condition());
                self.probe.builder.any(mask)
            }
            1 => {
                let (a, b) = (self.condition(1), self.condition(1));
                self.probe.builder.binary(self.probe.random.pick(&BITWISE), a, b)
            }
            _ if ty.lanes() == lanes => {
                let (a, b) = (self.value(ty), self.value(ty));
                self.probe.compare(a, b)
            }
            _ => self.probe.condition(lanes),
        }
    }

    /// Nothing here is unspecified, and nothing shows the bits of a NaN.
    fn expression(&mut self, ty: Type) -> Value {
        let [a, b, c] = [(); 3].map(|()| self.value(ty));
        let kind = self.probe.random.below(10);
        if kind < 3 {
            let lanes = self.probe.random.pick(&[1, ty.lanes(), ty.lanes()]);
            let (condition, other) = (self.condition(lanes), self.expression(ty));
            let builder = &mut self.probe.builder;
            return match kind {
                0 if ty.is_mask() && lanes > 1 => builder.and(a, condition),
                0 => builder.select(condition, b, other),
                _ => builder.select(condition, other, a),
            };
        }
        let from = self.probe.random.pick(&self.types);
        let source = self.value(from);
        let Probe { builder, random, .. } = &mut self.probe;
        match kind {
            _ if ty.is_mask() => builder.binary(random.pick(&BITWISE), a, b),
            3 if from == ty.element() => builder.splat(ty, source),
            3 if from.element() == ty => builder.extract(source, random.below(from.lanes())),
            3 if from.is_int() && from.lanes() == ty.lanes() => {
                let widening = random.pick(&[Cast::SignExtend, Cast::ZeroExtend]);
                let resize = if ty.bits() < from.bits() { Cast::Truncate } else { widening };
                builder.cast(if ty.is_float() { Cast::SignedToFloat } else { resize }, ty, source)
            }
            4 if ty.is_float() => builder.unary(random.pick(&FLOAT_UNARY), a),
            5 if ty.is_float() => builder.fma(a, b, c),
            _ if ty.is_float() => builder.binary(random.pick(&FLOAT_BINARY), a, b),
            4 => builder.unary(random.pick(&INT_UNARY), a),
            5 => builder.binary(random.pick(&BITWISE), a, b),
            6 => builder.binary_imm(
                random.pick(&[Binary::Shl, Binary::UShr, Binary::SShr, Binary::SDiv]),
                a,
                1 + i64::from(random.below(7)),
            ),
            _ => builder.binary(random.pick(&INT_BINARY), a, b),
        }
    }

    fn carried_types(&mut self) -> Vec<Type> {
        (0..self.probe.random.below(6)).map(|_| self.some_type()).collect()
    }

    fn values(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    fn conditional(&mut self, depth: u32) {
        let (condition, types) = (self.condition(1), self.carried_types());
        let (skipped, builder) = (self.values(&types), &mut self.probe.builder);
        let (join, mut arms) = (builder.new_block(&types), vec![builder.new_block(&[])]);
        if self.probe.random.below(2) == 0 {
            builder.branch(condition, (arms[0], &[]), (join, &skipped));
        } else {
            arms.push(builder.new_block(&[]));
            builder.branch(condition, (arms[0], &[]), (arms[1], &[]));
        }
        if self.probe.random.below(3) == 0 {
            builder.set_cold(arms[0]);
        }
        for arm in arms {
            let outer = self.visible.len();
            self.probe.builder.switch_to(arm);
            self.statements(depth, 8);
            let results = self.values(&types);
            self.probe.builder.jump(join, &results);
            self.visible.truncate(outer);
        }
        self.probe.builder.switch_to(join);
        self.visible.extend(self.probe.builder.params(join));
    }

    fn cycle_with_two_entries(&mut self, depth: u32) {
        let (condition, types) = (self.condition(1), self.carried_types());
        let (mut inits, builder) = (self.values(&types), &mut self.probe.builder);
        let ([first, second], after) = ([(); 2].map(|()| builder.new_block(&types)), builder.new_block(&[]));
        let counters = [first, second].map(|block| builder.add_param(block, Type::I64));
        inits.push(builder.int(Type::I64, 0));
        builder.branch(condition, (first, &inits), (second, &inits));
        let outer = self.visible.len();
        for (block, other, counter) in [(first, second, counters[0]), (second, first, counters[1])] {
            self.visible.truncate(outer);
            self.visible.extend(self.probe.builder.params(block));
            self.probe.builder.switch_to(block);
            self.statements(depth, 6);
            let (mut next, builder) = (self.values(&types), &mut self.probe.builder);
            next.push(builder.binary_imm(Binary::Add, counter, 1));
            let goes_on = builder.icmp_imm(IntCond::Slt, counter, TRIPS);
            if block == first {
                builder.jump(other, &next)
            } else {
                builder.branch(goes_on, (other, &next), (after, &[]))
            }
        }
        self.probe.builder.switch_to(after);
    }

    /// Tested at the bottom, so that what it defines stays visible.
    fn counted_loop(&mut self, depth: u32) {
        let types = self.carried_types();
        let (mut inits, builder) = (self.values(&types), &mut self.probe.builder);
        let (body, after) = (builder.new_block(&types), builder.new_block(&[]));
        self.visible.extend(builder.params(body));
        let counter = builder.add_param(body, Type::I64);
        inits.push(builder.int(Type::I64, self.probe.random.below(2).into()));
        builder.jump(body, &inits);
        builder.switch_to(body);
        self.counters.push(counter);
        self.visible.push(counter);
        self.statements(depth, 16);
        self.counters.pop();
        let (mut next, builder) = (self.values(&types), &mut self.probe.builder);
        next.push(builder.binary_imm(Binary::Add, counter, 1));
        let goes_on = builder.icmp_imm(IntCond::Slt, next[types.len()], TRIPS);
        builder.branch(goes_on, (body, &next), (after, &[]));
        builder.switch_to(after);
        self.visible.extend(next);
    }
}
