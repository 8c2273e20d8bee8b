//! Element-wise ops, piece by piece, and among them those on integers. `ir::scalar` says what each one means.

use smallvec::SmallVec;
use tightloop_interfaces::Trap;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::math;
use tightloop_ir::internal::scalar::{Fault, Format, Operation};
use tightloop_ir::{self as ir, OpKind};

use super::types::stored_lane_of;
use super::{Lowerer, Outcome, Parts, Repr};
use crate::lir::{Address, Binary, Cast, IntCond, Type, Unary, Value};
use crate::runtime::helpers::{self, VectorCall};

/// An element-wise op, apart from its operands.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub(super) kind: OpKind,
    /// Of the first operand.
    pub(super) from: Format,
    /// Of the first result.
    pub(super) to: Format,
    /// The op, for its properties. One that has none needs no op.
    pub(super) op: Option<ir::Op>,
}

impl Lowerer<'_> {
    pub(super) fn elementwise(&mut self, op: ir::Op) -> Outcome {
        let (kind, operands, results) = (self.module.kind(op), self.module.operands(op), self.module.results(op));
        let Repr::Numbers(result) = *self.repr(results[0]) else { return self.select_whole(op) };
        let task = Task { kind, from: self.numbers(operands[0]).format, to: result.format, op: Some(op) };
        if result.lanes == 1 {
            let args = std::array::from_fn(|k| operands.get(k).map_or(Value::NONE, |&operand| self.scalar(operand)));
            let made = self.apply(task, args);
            results.iter().zip(made).for_each(|(&result, part)| self.define(result, &[part]));
            return Ok(());
        }
        let most = self.working_lanes(op);
        let operands: SmallVec<[Parts; 3]> = operands.iter().map(|&operand| self.regrouped(operand, most)).collect();
        let mut made = [Parts::new(), Parts::new()];
        for piece in 0..operands[operands.len() - 1].len() {
            // The condition of a select may be a scalar.
            let args = std::array::from_fn(|k| operands.get(k).map_or(Value::NONE, |it| it[piece.min(it.len() - 1)]));
            made.iter_mut().zip(self.apply(task, args)).for_each(|(parts, part)| parts.push(part));
        }
        results.iter().zip(made).for_each(|(&result, parts)| self.define(result, &parts));
        Ok(())
    }

    /// The most lanes with which all operands and results fit a register.
    fn working_lanes(&self, op: ir::Op) -> u32 {
        let (kind, operands) = (self.module.kind(op), self.module.operands(op));
        let formats = operands.iter().chain(self.module.results(op)).map(|&value| self.numbers(value).format);
        let sizes = formats
            .filter(|&format| format != Format::Int(1))
            .map(|format| if kind == arith::SELECT { self.piece_lanes(format) } else { self.computing_lanes(format) });
        sizes.min().unwrap_or_else(|| self.b.ty(self.parts(operands[operands.len() - 1])[0]).lanes())
    }

    /// An `arith.select` between memrefs, functions or aggregates.
    fn select_whole(&mut self, op: ir::Op) -> Outcome {
        let (arith::SELECT, &[condition, yes, no]) = (self.module.kind(op), self.module.operands(op)) else {
            return Err(self.unsupported(op));
        };
        let condition = self.scalar(condition);
        let mut pairs = self.edge_args(&[yes]).into_iter().zip(self.edge_args(&[no]));
        self.receive(self.module.result(op), |this, _| {
            let (yes, no) = pairs.next().expect("all three have one type");
            this.b.select(condition, yes, no)
        });
        Ok(())
    }

    /// Applies an op that takes two pieces and gives one, all of one format.
    pub(super) fn combine(&mut self, kind: OpKind, format: Format, a: Value, b: Value) -> Value {
        self.apply_binary(Task { kind, from: format, to: format, op: None }, a, b)
    }

    pub(super) fn apply_binary(&mut self, task: Task, a: Value, b: Value) -> Value {
        self.apply(task, [a, b, Value::NONE])[0]
    }

    /// The results for one piece of each operand.
    fn apply(&mut self, task: Task, args: [Value; 3]) -> [Value; 2] {
        let ([a, b, c], ty) = (args, self.b.ty(args[0]));
        let result = match task.kind {
            arith::SELECT => self.b.select(a, b, c),
            arith::ANDI => self.b.and(a, b),
            arith::ORI => self.b.or(a, b),
            arith::XORI => self.b.xor(a, b),
            arith::EXTUI | arith::EXTSI | arith::INDEX_CAST | arith::INDEX_CASTUI | arith::UITOFP | arith::SITOFP
                if ty.is_mask() =>
            {
                let is_signed = matches!(task.kind, arith::EXTSI | arith::INDEX_CAST | arith::SITOFP);
                let set = task.to.encode(if is_signed { -1.0 } else { 1.0 });
                let [set, clear] = [set, 0].map(|bits| self.b.bits(ty.with_lane(stored_lane_of(task.to)), bits));
                self.b.select(a, set, clear)
            }
            _ => {
                let args = args.map(|arg| if arg.is_some() { self.unmask(arg) } else { arg });
                if let Some(results) = self.extended_op(task, args) {
                    return results;
                }
                let is_float = task.from.is_float() || task.to.is_float();
                let inline = if is_float { self.float_op(task, args) } else { self.integer_op(task, args) };
                inline.unwrap_or_else(|| self.evaluate_in_runtime(task, args))
            }
        };
        [self.remask(task.to, result), Value::NONE]
    }

    fn integer_op(&mut self, Task { kind, from, to, op }: Task, [a, b, _]: [Value; 3]) -> Option<Value> {
        let spare = i64::from(self.b.ty(a).lane().bits() - from.width());
        let result = match kind {
            arith::ADDI => self.b.add(a, b),
            arith::SUBI => self.b.sub(a, b),
            arith::MULI => self.b.mul(a, b),
            arith::SHLI => self.b.binary(Binary::Shl, a, b),
            arith::SHRUI => self.b.binary(Binary::UShr, a, b),
            arith::MINUI => self.b.binary(Binary::UMin, a, b),
            arith::MAXUI => self.b.binary(Binary::UMax, a, b),
            arith::SHRSI => {
                let a = self.signed(from, a);
                self.b.binary(Binary::SShr, a, b)
            }
            arith::MINSI | arith::MAXSI => {
                let (a, b) = (self.signed(from, a), self.signed(from, b));
                match (self.in_order(a, b), kind == arith::MINSI) {
                    (Some([least, _]), true) => least,
                    (Some([_, greatest]), false) => greatest,
                    (None, is_min) => self.b.binary(if is_min { Binary::SMin } else { Binary::SMax }, a, b),
                }
            }
            arith::DIVUI | arith::REMUI | arith::CEILDIVUI => self.unsigned_division(kind, a, b),
            arith::DIVSI | arith::REMSI | arith::CEILDIVSI | arith::FLOORDIVSI => {
                self.signed_division(kind, from, a, b)
            }
            arith::CMPI => return Some(self.compare_integers(IntPredicate::of(self.module, op?), from, a, b)),
            arith::EXTSI | arith::INDEX_CAST => {
                let a = self.signed(from, a);
                self.resize(Cast::SignExtend, to, a)
            }
            arith::EXTUI | arith::INDEX_CASTUI | arith::TRUNCI | arith::BITCAST => self.resize(Cast::ZeroExtend, to, a),
            math::ABSI => {
                let a = self.signed(from, a);
                self.b.unary(Unary::Abs, a)
            }
            math::CTPOP => self.b.unary(Unary::Popcnt, a),
            math::CTLZ => {
                let zeros = self.b.unary(Unary::Clz, a);
                if spare == 0 { zeros } else { self.b.binary_imm(Binary::Sub, zeros, spare) }
            }
            math::CTTZ => {
                let stopped = if spare == 0 { a } else { self.b.binary_imm(Binary::Or, a, 1 << from.width()) };
                self.b.unary(Unary::Ctz, stopped)
            }
            math::IPOWI => {
                let exponent = self.signed(from, b);
                let (is_zero, is_negative) =
                    (self.b.icmp_imm(IntCond::Eq, a, 0), self.b.icmp_imm(IntCond::Slt, exponent, 0));
                let fails = self.b.and(is_zero, is_negative);
                self.fault_in_any_lane(fails, Fault::ZeroToNegativePower);
                return None;
            }
            _ => return None,
        };
        Some(self.wrap(to, result))
    }

    /// The smaller and then the greater of two signed scalars, if the facts say which is which.
    fn in_order(&mut self, a: Value, b: Value) -> Option<[Value; 2]> {
        let (facts, f) = (&mut self.checks.facts, &self.b);
        let [x, y] = (!f.ty(a).is_vector()).then(|| [a, b].map(|value| facts.exact(f, value)))?;
        if facts.is_at_most(f, &y, &x) { Some([b, a]) } else { facts.is_at_most(f, &x, &y).then_some([a, b]) }
    }

    /// Truncates or extends to the lanes that hold `to`.
    pub(super) fn resize(&mut self, extension: Cast, to: Format, piece: Value) -> Value {
        let from = self.b.ty(piece);
        let to = from.with_lane(stored_lane_of(to));
        self.b.cast(if to.bits() < from.bits() { Cast::Truncate } else { extension }, to, piece)
    }

    fn compare_integers(&mut self, predicate: IntPredicate, format: Format, a: Value, b: Value) -> Value {
        use IntCond::*;
        let condition = [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge][predicate as usize];
        let is_signed = matches!(condition, Slt | Sle | Sgt | Sge);
        let [a, b] = [a, b].map(|side| if is_signed { self.signed(format, side) } else { side });
        self.b.icmp(condition, a, b)
    }

    fn unsigned_division(&mut self, kind: OpKind, a: Value, b: Value) -> Value {
        self.check_divisor(b);
        let result = self.b.binary(if kind == arith::REMUI { Binary::URem } else { Binary::UDiv }, a, b);
        if kind != arith::CEILDIVUI {
            return result;
        }
        let product = self.b.mul(result, b);
        let (is_inexact, next) = (self.b.icmp(IntCond::Ne, product, a), self.b.binary_imm(Binary::Add, result, 1));
        self.b.select(is_inexact, next, result)
    }

    fn signed_division(&mut self, kind: OpKind, format: Format, a: Value, b: Value) -> Value {
        self.check_divisor(b);
        let (a, b) = (self.signed(format, a), self.signed(format, b));
        if kind == arith::REMSI {
            return self.b.binary(Binary::SRem, a, b);
        }
        if self.can_be(b, -1) {
            let is_least = self.b.icmp_imm(IntCond::Eq, a, format.signed(format.sign_bit()));
            let is_minus_one = self.b.icmp_imm(IntCond::Eq, b, -1);
            let overflows = self.b.and(is_least, is_minus_one);
            self.fault_in_any_lane(overflows, Fault::DivisionOverflow);
        }
        let quotient = self.b.binary(Binary::SDiv, a, b);
        let (sign, step) = match kind {
            arith::CEILDIVSI => (IntCond::Sge, 1),
            arith::FLOORDIVSI => (IntCond::Slt, -1),
            _ => return quotient,
        };
        let (product, signs) = (self.b.mul(quotient, b), self.b.xor(a, b));
        let (is_inexact, has_sign) = (self.b.icmp(IntCond::Ne, product, a), self.b.icmp_imm(sign, signs, 0));
        let (moves, moved) = (self.b.and(is_inexact, has_sign), self.b.binary_imm(Binary::Add, quotient, step));
        self.b.select(moves, moved, quotient)
    }

    fn check_divisor(&mut self, divisor: Value) {
        if self.can_be(divisor, 0) {
            let is_zero = self.b.icmp_imm(IntCond::Eq, divisor, 0);
            self.fault_in_any_lane(is_zero, Fault::DivisionByZero);
            self.checks.facts.suppose_not(&self.b, is_zero);
        }
    }

    fn can_be(&mut self, piece: Value, number: i64) -> bool {
        if self.b.ty(piece).is_vector() {
            return self.b.signed_constant(piece).is_none_or(|constant| constant == number);
        }
        let range = self.checks.facts.range(&self.b, piece);
        (range.min..=range.max).contains(&number.into())
    }

    fn fault_in_any_lane(&mut self, fails: Value, fault: Fault) {
        let (failed, trap) = (self.b.any(fails), Trap::from_fault(fault));
        self.checks.fault_if(&mut self.b, failed, trap.kind(), trap.message().to_owned(), &[]);
    }

    /// The ops with two results.
    fn extended_op(&mut self, Task { kind, from: format, .. }: Task, [a, b, _]: [Value; 3]) -> Option<[Value; 2]> {
        let (high, a, b) = match kind {
            arith::ADDUI_EXTENDED => {
                let sum = self.b.add(a, b);
                let sum = self.wrap(format, sum);
                return Some([self.remask(format, sum), self.b.icmp(IntCond::Ult, sum, a)]);
            }
            arith::MULUI_EXTENDED => (Binary::UMulHigh, a, b),
            arith::MULSI_EXTENDED => (Binary::SMulHigh, self.signed(format, a), self.signed(format, b)),
            _ => return None,
        };
        let (low, mut high) = (self.b.mul(a, b), self.b.binary(high, a, b));
        let spare = self.b.ty(a).lane().bits() - format.width();
        if spare > 0 {
            let upper = self.b.binary_imm(Binary::Shl, high, spare.into());
            let lower = self.b.binary_imm(Binary::UShr, low, format.width().into());
            high = self.b.or(upper, lower);
        }
        Some([low, high].map(|half| self.loaded(format, half)))
    }

    fn evaluate_in_runtime(&mut self, task: Task, args: [Value; 3]) -> Value {
        let operation = task.op.and_then(|op| Operation::of(self.module, op));
        let operation = operation.unwrap_or_else(|| Operation::new(task.kind, task.from));
        let ty = self.b.ty(args[0]).with_lane(stored_lane_of(task.to));
        self.local.evaluations += 1;
        if ty.is_vector() {
            let lane_bytes = args.map(|arg| if arg.is_some() { self.b.ty(arg).lane().bytes() as usize } else { 0 });
            let call = self.pin(VectorCall {
                operation,
                lanes: ty.lanes() as usize,
                lane_bytes,
                result_bytes: task.to.bytes(),
            });
            let registers = self.scratch(4 * VectorCall::REGISTER_BYTES);
            let register =
                |position: usize| Address::new(registers).offset((position * VectorCall::REGISTER_BYTES) as i64);
            args.iter()
                .enumerate()
                .filter(|(_, arg)| arg.is_some())
                .for_each(|(k, &arg)| self.b.store(arg, register(k)));
            self.call_helper(helpers::evaluate_vector as _, &[call, registers], Type::VOID);
            return self.b.load(ty, register(3));
        }
        let [a, b, c] = args.map(|arg| {
            let scalar = if arg.is_some() { arg } else { self.int(0) };
            let bits = self.b.cast(Cast::Bitcast, self.b.ty(scalar).as_int(), scalar);
            self.b.cast(Cast::ZeroExtend, Type::I64, bits)
        });
        let operation = self.pin(operation);
        let bits = self.call_helper(helpers::evaluate as _, &[operation, a, b, c], Type::I64);
        let bits = self.b.cast(Cast::Truncate, ty.as_int(), bits);
        self.b.cast(Cast::Bitcast, ty, bits)
    }
}
