//! The safety checks, and the analyses that allow leaving one out. Memory safety rests on this module, on `lower` and
//! on the verifier's type rules, never on an attribute, an interface or an earlier pass.
//!
//! One invariant carries everything: each index within the sizes of a memref addresses memory that the call may use.
//! The entry, allocations and views establish it, and each access compares its indices with the sizes.
//!
//! A function returns zero, or else the number of the [`Site`] that faulted, which all its callers return in turn.

mod bounds;
mod emit;
mod escapes;
mod facts;
mod linear;
mod races;
mod reductions;
mod rematerialize;
mod writes;

use std::borrow::Cow;

use smallvec::SmallVec;
use tightloop_interfaces::TrapKind;
use tightloop_interfaces::internal::arrays_of;
use tightloop_ir::{Location, Module, Op};

use crate::lir::{Address, Block, Builder, Cast, IntCond, Type, Value};
use crate::runtime::{Context, Culprit, Place, Site};

pub(crate) use bounds::{Anchor, Entry, Span, UnbrokenLoop};
pub(crate) use escapes::is_local;
pub(crate) use facts::Facts;
pub(crate) use linear::Linear;
pub(crate) use races::{AccessRange, Footprint, Iterations, footprint};
pub(crate) use reductions::reduction_kind;
pub(crate) use writes::Writes;

/// The type of a function's result.
pub(crate) const STATUS: Type = Type::I32;

/// Emits the checks of one function.
pub(crate) struct Checks<'m> {
    module: &'m Module,
    /// How many sites of the program are numbered before this function's.
    earlier_sites: usize,
    pub(crate) sites: Vec<Site>,
    /// Of the op that is being lowered.
    pub(crate) location: Location,
    /// The last op that was begun, whose arrays a fault of an index or a size names.
    pub(crate) op: Option<Op>,
    pub(crate) facts: Facts,
    scopes: Vec<bounds::Scope>,
    /// The one cold block that returns a status.
    exit: Option<Block>,
}

impl<'m> Checks<'m> {
    pub(crate) fn new(module: &'m Module, earlier_sites: usize, location: Location) -> Self {
        let (sites, scopes) = (Vec::new(), Vec::new());
        Checks { module, earlier_sites, sites, location, op: None, facts: Facts::default(), scopes, exit: None }
    }

    /// The number of sites in the program so far.
    pub(crate) fn site_count(&self) -> usize {
        self.earlier_sites + self.sites.len()
    }

    /// Faults if `failed` is true. Each `{}` in the message stands for the next value of `evidence`.
    pub(crate) fn fault_if(
        &mut self,
        b: &mut Builder,
        failed: Value,
        kind: TrapKind,
        message: impl Into<Cow<'static, str>>,
        evidence: &[Value],
    ) {
        let site = Site::Fault { culprit: self.culprit(self.location, self.op), kind, message: message.into() };
        self.leave_if(b, failed, site, |_| evidence.into());
    }

    /// Faults with an index out of bounds, which `evidence` computes with its size, off the hot path.
    pub(crate) fn out_of_bounds_if(
        &mut self,
        b: &mut Builder,
        failed: Value,
        evidence: impl FnOnce(&mut Builder) -> [Value; 2],
    ) {
        self.leave_if(b, failed, Site::OutOfBounds(self.culprit(self.location, self.op)), |b| evidence(b)[..].into());
    }

    /// Faults unless `outcome` is zero, with the trap that a helper of the runtime has left in the context.
    pub(crate) fn check_helper(&mut self, b: &mut Builder, outcome: Value) {
        let failed = b.icmp_imm(IntCond::Ne, outcome, 0);
        self.leave_if(b, failed, Site::Helper(self.culprit(self.location, self.op)), |_| SmallVec::new());
    }

    /// Returns the status of a callee, unless it is zero.
    pub(crate) fn propagate(&mut self, b: &mut Builder, status: Value) {
        let failed = b.icmp_imm(IntCond::Ne, status, 0);
        let (exit, next) = (self.exit(b), b.new_block(&[]));
        b.branch(failed, (exit, &[status]), (next, &[]));
        b.switch_to(next);
    }

    fn leave_if(
        &mut self,
        b: &mut Builder,
        failed: Value,
        site: Site,
        evidence: impl FnOnce(&mut Builder) -> SmallVec<[Value; 8]>,
    ) {
        let (exit, cold, next) = (self.exit(b), b.new_block(&[]), b.new_block(&[]));
        b.set_cold(cold);
        b.branch(failed, (cold, &[]), (next, &[]));
        b.switch_to(cold);
        let (context, evidence) = (b.params(Block::ENTRY)[0], evidence(b));
        assert!(evidence.len() <= Context::MAX_EVIDENCE);
        for (&value, slot) in evidence.iter().zip(0..) {
            let value = b.cast(Cast::SignExtend, Type::I64, value);
            b.store(value, Address::new(context).offset(Context::EVIDENCE + 8 * slot));
        }
        self.sites.push(site);
        let status = b.int(STATUS, Site::status(self.site_count(), evidence.len()).into());
        b.jump(exit, &[status]);
        b.switch_to(next);
    }

    fn exit(&mut self, b: &mut Builder) -> Block {
        *self.exit.get_or_insert_with(|| {
            let (current, exit) = (b.current_block(), b.new_block(&[STATUS]));
            b.set_cold(exit);
            b.switch_to(exit);
            b.ret(Some(b.params(exit)[0]));
            b.switch_to(current);
            exit
        })
    }

    fn culprit(&self, location: Location, op: Option<Op>) -> Culprit {
        Culprit { place: Place::of(self.module, location), arrays: op.and_then(|op| arrays_of(self.module, op)) }
    }
}
