//! Where code looks whether its call is to stop: before each call, and in each iteration of a loop.
//!
//! The exception is an innermost loop that streams through a buffer with vectors. It has no more iterations than the
//! buffer has elements, so it polls once, at its end.

use tightloop_interfaces::TrapKind;
use tightloop_ir::dialect::{memref, scf};

use super::Lowerer;
use crate::lir::{Address, IntCond, Type, Value};
use crate::runtime::Context;
use crate::runtime::cancellation::CANCELLED;

/// An index that moves no further in one step cannot wrap back into its buffer.
const MAX_MOVE: i128 = 1 << 62;

impl Lowerer<'_> {
    pub(super) fn poll_cancellation(&mut self) {
        if !self.settings.is_cancellable {
            return;
        }
        let context = Address::new(self.context());
        let switch = self.b.load(Type::I64, context.offset(Context::SWITCH));
        // A store to any memory keeps a code generator from reusing what an earlier poll has read.
        self.b.store(switch, context.offset(Context::EVIDENCE));
        let mut flags = self.b.load(Type::I8, switch);
        if let Some(shared) = self.settings.cancellation {
            let shared = self.int(shared as i64);
            let shared = self.b.load(Type::I8, shared);
            flags = self.b.or(flags, shared);
        }
        let is_set = self.b.icmp_imm(IntCond::Ne, flags, 0);
        self.checks.fault_if(&mut self.b, is_set, TrapKind::Cancelled, CANCELLED, &[]);
    }

    /// Notes the checked index of a vector access to consecutive elements.
    pub(super) fn note_vector_index(&mut self, index: Value) {
        let Some(looped) = self.checks.enclosing_loop().filter(|_| self.settings.is_cancellable) else { return };
        let (counter, loop_age, longest_step) = (looped.counter, looped.preheader.age, looped.longest_step);
        let (facts, b) = (&mut self.checks.facts, &self.b);
        let sum = facts.linear(b, index);
        let longest_move = i128::from(sum.factor(counter)).abs() * longest_step;
        // Any other term that changes in the loop could undo what the counter does.
        let is_steady = |&(atom, _): &(Value, i64)| atom == counter || facts.age(b, atom) <= loop_age;
        if (1..=MAX_MOVE).contains(&longest_move) && sum.terms.iter().all(is_steady) {
            self.local.streaming = Some(counter);
        }
    }

    /// Whether a loop with no other in it streams through a buffer, and has no allocation, which may take any time.
    pub(super) fn only_streams(&self, looped: scf::For, counter: Value) -> bool {
        let allocates = |op| matches!(self.module.kind(op), memref::ALLOC | memref::ALLOCA);
        self.local.streaming == Some(counter) && !self.module.walk(looped.op()).any(allocates)
    }
}
