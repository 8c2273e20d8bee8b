//! Calls between functions, and back out to the host.

use std::cell::RefCell;
use std::rc::Rc;

use tightloop_ir::Op;
use tightloop_ir::dialect::func::{self, Func};

use super::array::Array;
use super::datum::{Contents, Datum, Word};
use super::execution::{Data, Execution, Flow};
use super::memory::Buffer;
use super::stack::{Calls, Frame, Function};
use crate::host::{Cells, HostValue, UntypedView};
use crate::{Trap, TrapKind};

/// The most calls under way and values set aside for them, together.
const STACK_LIMIT: usize = 1 << 20;

impl Execution<'_> {
    pub(super) fn func(&mut self, op: Op) -> Result<Flow, Trap> {
        let (module, operands) = (self.module, self.module.operands(op));
        let (callee, operands) = match module.kind(op) {
            func::RETURN => return Ok(self.return_from(op)),
            func::CONSTANT => {
                let function = self.symbol(op, func::callee(module, op))?;
                return self.give(op, Datum(Contents::Function(function)));
            }
            func::CALL => (self.symbol(op, func::callee(module, op))?, operands),
            func::CALL_INDIRECT => match self.operand(op, 0) {
                Datum(Contents::Function(function)) => (*function, &operands[1..]),
                other => return Err(other.is_not("a function")),
            },
            _ => return Err(self.unsupported(op)),
        };
        let function = Func::new(module, callee).ok_or_else(|| self.unsupported(op))?;
        let arguments = self.consume_all(op, operands);
        match function.entry(module) {
            Some(_) => self.call(Some(op), function, arguments),
            None => self.call_host(op, function, &arguments),
        }
    }

    pub(super) fn call(&mut self, call: Option<Op>, function: Func, arguments: Data) -> Result<Flow, Trap> {
        let (module, Calls { frames, set_aside, functions }) = (self.module, &mut self.calls);
        if frames.len() + set_aside.len() > STACK_LIMIT {
            return Err(Trap::new(
                TrapKind::StackOverflow,
                format!("the stack is full after {} nested calls", frames.len()),
            ));
        }
        let state = functions.entry(function.op()).or_insert_with(|| {
            let defined_by =
                |op| module.results(op).iter().chain(module.child_blocks(op).flat_map(|it| module.arguments(it)));
            Function { values: module.walk(function.op()).flat_map(defined_by).copied().collect(), calls_under_way: 0 }
        });
        if state.calls_under_way > 0 {
            set_aside.extend(state.values.iter().map(|&value| std::mem::take(&mut self.values[value])));
        }
        state.calls_under_way += 1;
        frames.push(Frame { function: function.op(), call, is_running: Rc::new(true.into()), exposed: Vec::new() });
        Ok(self.enter(module.body(function.op(), 0), arguments))
    }

    fn return_from(&mut self, op: Op) -> Flow {
        let results = self.consume_all(op, self.module.operands(op));
        let call = self.calls.frames.last().and_then(|frame| frame.call);
        self.unwind_to(self.calls.depth() - 1);
        match call {
            Some(call) => self.finish(call, results),
            None => Flow::Leave(results.into_vec()),
        }
    }

    /// Ends all calls but the outermost `depth`.
    pub(super) fn unwind_to(&mut self, depth: usize) {
        let Calls { frames, set_aside, functions } = &mut self.calls;
        for frame in frames.drain(depth..).rev() {
            let state = functions.get_mut(&frame.function).expect("its call made the entry");
            state.calls_under_way -= 1;
            for &value in state.values.iter().rev() {
                let outer = if state.calls_under_way > 0 { set_aside.pop() } else { None };
                self.values[value] = outer.unwrap_or_default();
            }
            frame.is_running.set(false);
            frame.exposed.into_iter().for_each(|address| self.memory.forget(address));
        }
    }

    /// Lets pointers reach `buffer`, for as long as it lives.
    pub(super) fn expose(&mut self, buffer: &Rc<Buffer>) {
        self.memory.expose(buffer);
        if let Some(frame) = self.calls.frames.last_mut().filter(|frame| buffer.is_in_frame(&frame.is_running)) {
            frame.exposed.push(buffer.address);
        }
    }

    fn call_host(&mut self, op: Op, declaration: Func, arguments: &[Datum]) -> Result<Flow, Trap> {
        let function =
            self.options.host_functions.resolve(self.module, declaration).map_err(|it| Trap::unsupported(&it))?;
        let failure = RefCell::new(None);
        let lent: Vec<_> = arguments.iter().map(|datum| Lent { execution: self, datum, failure: &failure }).collect();
        let result = function.call(&lent.iter().map(Lent::value).collect::<Result<Vec<_>, _>>()?);
        let bits = failure.take().map_or(result, Err)?;
        if self.module.results(op).is_empty() {
            return Ok(Flow::Next);
        }
        self.give(op, Word::new(self.format(self.result_type(op))?.wrap(bits)))
    }
}

/// An argument of a host function. A fault in an access waits until that function returns.
struct Lent<'a> {
    execution: &'a Execution<'a>,
    datum: &'a Datum,
    failure: &'a RefCell<Option<Trap>>,
}

impl Lent<'_> {
    fn value(&self) -> Result<HostValue<'_>, Trap> {
        let Contents::Array(array) = &self.datum.0 else {
            return self.execution.defined(self.datum.word()?).map(HostValue::Scalar);
        };
        let Array { buffer, offset, shape, strides, .. } = &**array;
        Ok(HostValue::View(UntypedView { cells: self, address: buffer.address, offset: *offset, shape, strides }))
    }

    fn access<T: Default>(&self, access: impl FnOnce(&Array) -> Result<T, Trap>) -> T {
        self.datum.array().and_then(|array| access(array)).unwrap_or_else(|trap| {
            self.failure.borrow_mut().get_or_insert(trap);
            T::default()
        })
    }
}

impl Cells for Lent<'_> {
    fn load(&self, position: i64) -> u64 {
        self.access(|array| self.execution.defined(array.load_word(position, 0)?))
    }

    fn store(&self, position: i64, bits: u64) {
        self.access(|array| array.store_word(position, 0, Word::new(bits)));
    }
}
