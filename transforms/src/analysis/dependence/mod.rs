//! Dependences through memory: which executions of two accesses reach the same element, if one of them writes it.
//!
//! A rewrite that reorders iterations says, in a closure for [`check`], which dependences it would break. Values that
//! loops carry are not looked at here.

mod pair;
mod system;
#[cfg(test)]
mod tests;

use smallvec::SmallVec;
use tightloop_interfaces::internal::Interval;
use tightloop_ir::dialect::{Access, memref};
use tightloop_ir::{Module, Op, Value};

pub(crate) use self::pair::{Pair, Side, is_exact};
use super::accesses::{Buffer, MemoryAccess, Subscript};
use super::alias::{Alias, alias, without_casts};
use super::counted::{Counted, MAX_STRIDE, is_innermost, is_loop};
use super::layout::{Assumption, is_plain};

/// The most pairs of accesses that are compared: of those whose subscripts differ by constants, which is quick, and of
/// others.
const MAX_COMPARISONS: usize = 1 << 18;
const MAX_SYSTEMS: usize = 1 << 9;
/// The most pairs of buffers that are tested at run time.
const MAX_TESTS: usize = 32;

/// Why a rewrite is not made, as a clause about the loop.
pub(crate) type Reason = &'static str;

pub(crate) const CARRIES_DEPENDENCE: Reason = "an iteration may depend on an earlier one through memory";
const TOO_MANY_ACCESSES: Reason = "it has too many accesses to compare";

/// The dependence from an access to another in a later iteration of a loop, which is said to carry it.
pub(crate) struct Dependence<'m> {
    module: &'m Module,
    carrier: Counted,
    /// How many iterations of the carrier later. It is at least 1.
    pub(crate) distance: Interval,
    accesses: [&'m MemoryAccess; 2],
}

impl<'m> Dependence<'m> {
    /// `None` if `carrier` carries none from `source` to `sink`, which are taken to access one view.
    pub(crate) fn carried(
        module: &'m Module,
        carrier: Counted,
        source: &'m MemoryAccess,
        sink: &'m MemoryAccess,
    ) -> Option<Self> {
        let mut dependence = Self { module, carrier, distance: Interval::INDEX, accesses: [source, sink] };
        dependence.distance = match constant_distance(module, carrier, source, sink) {
            Some(known) => known.filter(|&known| known > 0).map(|known| Interval::new(known, known))?,
            None => {
                let apart = dependence.pair().distance(carrier.induction_var(module))?.floor_div(carrier.step);
                Interval { min: apart.min.max(1), ..apart }
            }
        };
        Some(dependence)
    }

    /// The executions that make up this dependence.
    pub(crate) fn pair(&self) -> Pair<'m> {
        let (counter, [source, sink]) = (self.carrier.induction_var(self.module), self.accesses);
        let mut pair = Pair::new(self.module, self.carrier.op(), source, sink);
        pair.require_below((counter, Side::Source), (counter, Side::Sink));
        pair
    }

    /// The rest of the distance vector: for each loop in the carrier that holds both accesses, outermost first, how much
    /// greater its counter is at the sink. The signs are the direction vector. `None` if the bounds rule all out.
    pub(crate) fn inner_distances(&self) -> Option<SmallVec<[(Op, Interval); 2]>> {
        let (module, [source, sink], mut pair) = (self.module, self.accesses, self.pair());
        let around = module.ancestors(source.op).take_while(|&op| op != self.carrier.op());
        let common: SmallVec<[Op; 2]> =
            around.filter(|&op| is_loop(module, op) && module.contains(op, sink.op)).collect();
        let distance = |op| match Counted::new(module, op) {
            Some(looped) => Some((op, pair.distance(looped.induction_var(module))?)),
            None => Some((op, Interval::INDEX)),
        };
        common.into_iter().rev().map(distance).collect()
    }
}

/// The iterations from `source` to `sink`, if in some dimension their subscripts differ only by a constant and follow no
/// other counter. `Some(None)` if they never agree.
fn constant_distance(
    module: &Module,
    carrier: Counted,
    source: &MemoryAccess,
    sink: &MemoryAccess,
) -> Option<Option<i64>> {
    let counter = carrier.induction_var(module);
    let varies = |value| value != counter && module.is_defined_inside(carrier.op(), value);
    let along = |a: &Subscript, b: &Subscript| {
        let lead =
            a.first.minus(&b.first).filter(|lead| lead.unsigned_abs() < 1 << 40 && !a.first.any_value(&varies))?;
        let stride =
            a.first.stride(counter)?.checked_mul(carrier.step).filter(|it| it.unsigned_abs() < MAX_STRIDE as u64)?;
        match (stride, a.lanes.max(b.lanes)) {
            (0, _) => (lead >= b.lanes || -lead >= a.lanes).then_some(None),
            (_, 1) => Some((lead % stride == 0).then(|| lead / stride)),
            (_, lanes) => (lead == 0 && lanes <= stride.abs()).then_some(Some(0)),
        }
    };
    let known = source.subscripts.iter().zip(&sink.subscripts).filter_map(|(a, b)| along(a.as_ref()?, b.as_ref()?));
    // The indices have to agree in every dimension, so one can rule out what the others allow.
    known.reduce(|a, b| a.filter(|_| a == b))
}

/// Whether a rewrite of `looped` is legal, and what has to be tested at run time for that.
///
/// `keeps` says whether the rewrite keeps every dependence from its first access to its second. It is asked about both
/// orders of each two accesses of which one writes. Other views of the same memory are ruled out by the tests.
pub(crate) fn check(
    module: &Module,
    looped: Counted,
    mut keeps: impl FnMut(&MemoryAccess, &MemoryAccess) -> bool,
) -> Result<Vec<Assumption>, Reason> {
    let (buffers, mut assumptions) = (Buffer::all_in(module, looped.op()), Vec::new());
    let (mut comparisons, mut systems) = (0, 0);
    let mut keeps_all = |a: &Buffer, b: &Buffer| {
        let reads = a.accesses.iter().filter(|access| !access.writes && a.base != b.base);
        let from_writes = a.writes().flat_map(|a| b.accesses.iter().map(move |b| (a, b)));
        for (a, b) in from_writes.chain(b.writes().flat_map(|b| reads.clone().map(move |a| (a, b)))) {
            comparisons += 1;
            systems += usize::from(constant_distance(module, looped, a, b).is_none());
            if comparisons > MAX_COMPARISONS || systems > MAX_SYSTEMS {
                return Err(TOO_MANY_ACCESSES);
            }
            let is_mirrored = a.base == b.base && b.writes;
            if !keeps(a, b) || !is_mirrored && !keeps(b, a) {
                return Err(CARRIES_DEPENDENCE);
            }
        }
        Ok(())
    };
    let is_written: Vec<bool> = buffers.iter().map(Buffer::is_written).collect();
    let written = || buffers.iter().enumerate().filter(|&(at, _)| is_written[at]);
    written().try_for_each(|(_, buffer)| keeps_all(buffer, buffer))?;
    for (position, buffer) in written() {
        if !is_plain(module, buffer.base) {
            assumptions.push(Assumption::Injective(buffer.base));
        }
        let others = buffers.iter().enumerate().filter(|&(at, _)| at > position || !is_written[at]);
        for (_, other) in others.filter(|(_, other)| alias(module, buffer.base, other.base) != Alias::Distinct) {
            if untransposed(module, buffer.base) == untransposed(module, other.base) {
                return Err("it writes a buffer that it also sees transposed");
            }
            let may_coincide = module.ty(buffer.base) == module.ty(other.base)
                && is_plain(module, buffer.base)
                && keeps_all(buffer, other).is_ok();
            assumptions.push(Assumption::Apart { buffers: [buffer.base, other.base], may_coincide });
            if assumptions.len() > MAX_TESTS {
                return Err("too many of its buffers may overlap");
            }
        }
    }
    Ok(assumptions)
}

/// What has to hold for the iterations of `looped` to run in any order, as far as memory goes.
pub(crate) fn independence(module: &Module, looped: Counted) -> Result<Vec<Assumption>, Reason> {
    if looped.hints(module).is_parallel {
        return Ok(Vec::new());
    }
    check(module, looped, |source, sink| Dependence::carried(module, looped, source, sink).is_none())
}

/// What has to hold for `looped` to become the innermost of its loops, as interchange and jamming make it. Each of its
/// iterations may trail the one before by `lag` iterations of the next loop in.
pub(crate) fn sinking(module: &Module, looped: Counted, lag: i64) -> Result<Vec<Assumption>, Reason> {
    if looped.hints(module).is_parallel {
        return Ok(Vec::new());
    }
    check(module, looped, |source, sink| {
        let Some(dependence) = Dependence::carried(module, looped, source, sink) else { return true };
        let Some(mut inner) = dependence.inner_distances() else { return true };
        if let Some((_, first)) = inner.first_mut() {
            first.min += i128::from(lag) * dependence.distance.min;
        }
        match inner.iter().find(|(_, distance)| distance.min != 0) {
            Some((_, distance)) => distance.min > 0,
            // The body of an innermost loop runs as a whole for one iteration before the next.
            None => source.position <= sink.position || inner.last().is_some_and(|&(op, _)| is_innermost(module, op)),
        }
    })
}

fn untransposed(module: &Module, view: Value) -> Value {
    without_casts(module, module.defined_by(view, memref::TRANSPOSE).map_or(view, |op| module.operand(op, 0)))
}

/// How iterations are to be mixed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// Each op of a body without loops runs for several iterations, in their order, before the next op does.
    Lockstep,
    Any,
}

/// How many consecutive iterations may be mixed, and what has to hold for that.
pub(crate) struct SafeDistance {
    pub(crate) iterations: u64,
    pub(crate) assumptions: Vec<Assumption>,
}

impl SafeDistance {
    pub(crate) fn of(module: &Module, looped: Counted, order: Order) -> Result<Self, Reason> {
        let mut iterations = u64::MAX;
        if looped.hints(module).is_parallel {
            return Ok(Self { iterations, assumptions: Vec::new() });
        }
        let mut assumptions = check(module, looped, |source, sink| {
            let stays_ahead = order == Order::Lockstep && source.position <= sink.position;
            let broken = (!stays_ahead).then(|| Dependence::carried(module, looped, source, sink)).flatten();
            broken.is_none_or(|dependence| {
                // Two views that may or may not be one are not worth fewer lanes.
                let is_acceptable = source.base == sink.base && dependence.distance.min > 1;
                if is_acceptable {
                    iterations = iterations.min(dependence.distance.min as u64);
                }
                is_acceptable
            })
        })?;
        // The lanes of one store are written in order, so it alone may overlap itself.
        let is_accessed_once = |base| {
            let accesses = module.walk(looped.op()).filter_map(|op| Access::of(module, op));
            accesses.filter(|access| without_casts(module, access.base) == base).count() == 1
        };
        assumptions.retain(
            |&it| !matches!(it, Assumption::Injective(base) if order == Order::Lockstep && is_accessed_once(base)),
        );
        Ok(Self { iterations, assumptions })
    }
}
