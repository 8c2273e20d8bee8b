//! Functions and calls. Arguments and results travel in a frame, so the host calls a function as any other does.

use tightloop_interfaces::TrapKind;
use tightloop_interfaces::internal::Print;
use tightloop_ir::dialect::func::{self, Func};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{self as ir};

use super::control::Leave;
use super::{Lowerer, Outcome, Parts};
use crate::checks::STATUS;
use crate::lir::{Address, IntCond, Type, Value};
use crate::runtime::Context;
use crate::runtime::helpers::{self, HostCall, HostParam, PrintCall};

impl Lowerer<'_> {
    pub(super) fn function_body(&mut self, function: Func, entry: ir::Block) -> Outcome {
        self.load_from_frame(self.module.arguments(entry), self.frame().into());
        let results = self.frame_bytes(function.signature(self.module).inputs.iter().copied());
        self.region(function.region(self.module), Leave::Return(results))
    }

    /// The body of a declaration whose address is taken.
    pub(super) fn host_thunk(&mut self, declaration: Func) {
        self.call_host(declaration, self.frame());
        self.return_values(&[], 0);
    }

    pub(super) fn return_values(&mut self, values: &[ir::Value], offset: i64) {
        self.store_in_frame(values, Address::new(self.frame()).offset(offset));
        // A block of its own is one that no check is inserted in.
        let last = self.b.new_block(&[]);
        self.b.jump(last, &[]);
        self.b.switch_to(last);
        let success = self.b.int(STATUS, 0);
        self.b.ret(Some(success));
        self.local.returns.push(last);
    }

    pub(super) fn function_constant(&mut self, op: ir::Op) {
        let address = self.b.function_address(self.survey.id(self.survey.symbol(op)));
        self.give(op, &[address]);
    }

    pub(super) fn call(&mut self, op: ir::Op) {
        let (module, is_direct) = (self.module, self.module.kind(op) == func::CALL);
        let (arguments, results) = (&module.operands(op)[usize::from(!is_direct)..], module.results(op));
        let [before, after] = [arguments, results].map(|list| self.frame_bytes(list.iter().map(|&it| module.ty(it))));
        let frame = self.scratch((before + after) as usize);
        self.store_in_frame(arguments, frame.into());
        match is_direct.then(|| self.survey.symbol(op)).and_then(|callee| Func::new(module, callee)) {
            Some(callee) if callee.entry(module).is_none() => self.call_host(callee, frame),
            Some(callee) => {
                let address = self.b.function_address(self.survey.id(callee.op()));
                self.call_function(address, frame);
            }
            None => {
                let address = self.scalar(module.operand(op, 0));
                let is_poison = self.b.icmp_imm(IntCond::Eq, address, 0);
                self.checks.fault_if(&mut self.b, is_poison, TrapKind::Poison, "the function to call is poison", &[]);
                self.call_function(address, frame);
            }
        }
        self.load_from_frame(results, Address::new(frame).offset(before));
    }

    pub(super) fn check_stack(&mut self) {
        let limit = self.b.load(Type::I64, Address::new(self.context()).offset(Context::STACK_LIMIT));
        let top = self.b.stack_pointer();
        let is_full = self.b.icmp(IntCond::Ult, top, limit);
        let message = "calls are nested too deeply for the thread's stack";
        self.checks.fault_if(&mut self.b, is_full, TrapKind::StackOverflow, message, &[]);
    }

    fn call_function(&mut self, address: Value, frame: Value) {
        self.check_stack();
        self.poll_cancellation();
        let status = self.b.call(address, &[self.context(), frame], STATUS);
        self.checks.propagate(&mut self.b, status);
    }

    fn call_host(&mut self, declaration: Func, frame: Value) {
        let (module, signature) = (self.module, declaration.signature(self.module));
        let format = |ty| Format::of(module, module.element_type(ty)).expect("the host's function takes this type");
        let (mut params, mut word) = (Vec::new(), 0);
        for &ty in &signature.inputs {
            params.push(HostParam { word, format: format(ty), is_memref: module.is_memref(ty) });
            word += self.survey.frame_words(ty);
        }
        let function = self.survey.host(declaration.op()).expect("the survey resolves every declaration").clone();
        let call =
            self.pin(HostCall { function, params, result: signature.results.first().map(|&ty| (word, format(ty))) });
        self.try_helper(helpers::call_host as _, &[frame, call]);
    }

    pub(super) fn print(&mut self, op: ir::Op) -> Outcome {
        let print = Print::new(self.settings.host_functions, self.module, op)?;
        let (mut call, mut parts) = (PrintCall { print, lanes: 0, lane_bytes: 0 }, Parts::new());
        if let Some(&operand) = self.module.operands(op).first() {
            (call.lanes, call.lane_bytes) = (self.numbers(operand).lanes, self.numbers(operand).format.bytes());
            parts.extend_from_slice(self.parts(operand));
        }
        let lanes = self.scratch(call.lanes * call.lane_bytes);
        self.store_numbers(&parts, lanes.into());
        let call = self.pin(call);
        self.try_helper(helpers::print as _, &[call, lanes]);
        Ok(())
    }
}
