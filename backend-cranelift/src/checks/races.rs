//! Whether the iterations of a loop keep to their own elements of each memref that the loop writes.
//!
//! They do if in one dimension every access falls in a window that moves on by its whole width with each step. What
//! only shows at run time is left to the runtime: that different memrefs do not overlap, nor the elements of one.

use smallvec::SmallVec;
use tightloop_ir::dialect::memref;
use tightloop_ir::{self as ir, Module};

use super::{Facts, Linear};
use crate::lir::{Function, Value};

/// What one op in the loop reaches of a memref.
pub(crate) struct AccessRange {
    pub(crate) memref: ir::Value,
    pub(crate) is_write: bool,
    /// For each dimension, the first index and the one after the last, which wrap. `None` where they could be any.
    pub(crate) ranges: SmallVec<[Option<[Linear; 2]>; 2]>,
    /// Whether it may reach other elements of the buffer than the memref's.
    pub(crate) may_leave: bool,
}

/// The memrefs from outside that a loop uses.
pub(crate) struct Footprint {
    /// Each with whether it is written.
    pub(crate) memrefs: Vec<(ir::Value, bool)>,
    /// The most that an index moves when the counter grows by one.
    pub(crate) pace: u64,
}

pub(crate) struct Iterations {
    pub(crate) op: ir::Op,
    pub(crate) counter: Value,
    pub(crate) least_step: i64,
}

/// The footprint of a loop whose iterations are independent, or else the reason why they may not be.
pub(crate) fn footprint(
    module: &Module,
    facts: &mut Facts,
    f: &Function,
    looped: &Iterations,
    accesses: &[AccessRange],
) -> Result<Footprint, &'static str> {
    let mut by_memref = std::collections::BTreeMap::<ir::Value, Vec<&AccessRange>>::new();
    for access in accesses {
        let memref = without_casts(module, access.memref);
        if is_private(module, looped.op, memref) {
            continue;
        } else if access.may_leave {
            return Err("a vector access may run on into the next row");
        } else if !module.is_defined_inside(looped.op, memref) {
            by_memref.entry(memref).or_default().push(access);
        } else if module.defining_op(memref).is_none_or(|op| module.kind(op) != memref::SUBVIEW) {
            // A subview is itself an access of its source.
            return Err("it uses a memref whose source is not known");
        }
    }
    let mut footprint = Footprint { memrefs: Vec::new(), pace: 1 };
    for (memref, accesses) in by_memref {
        let is_written = accesses.iter().any(|access| access.is_write);
        if is_written {
            let pace = (0..accesses[0].ranges.len()).find_map(|dimension| {
                let ranges: Option<Vec<_>> =
                    accesses.iter().map(|access| access.ranges.get(dimension)?.as_ref()).collect();
                window_pace(facts, f, looped, &ranges?)
            });
            footprint.pace = footprint.pace.max(pace.ok_or("an iteration may write what another one uses")?);
        }
        footprint.memrefs.push((memref, is_written));
    }
    Ok(footprint)
}

/// Whether `value` is memory that an iteration has allocated, or a view of it.
fn is_private(module: &Module, looped: ir::Op, mut value: ir::Value) -> bool {
    while let Some(source) = module.defining_op(value).and_then(|op| memref::view_source(module, op)) {
        value = source;
    }
    let is_allocation = |op| matches!(module.kind(op), memref::ALLOC | memref::ALLOCA);
    module.defining_op(value).is_some_and(is_allocation) && module.is_defined_inside(looped, value)
}

fn without_casts(module: &Module, mut value: ir::Value) -> ir::Value {
    while let Some(op) = module.defining_op(value)
        && matches!(module.kind(op), memref::CAST | memref::ASSUME_ALIGNMENT)
        && module.as_memref(module.ty(module.operand(op, 0))).is_some()
    {
        value = module.operand(op, 0);
    }
    value
}

/// Guesses the window from the lowest start, proves that it holds every range, and gives its factor of the counter.
fn window_pace(facts: &mut Facts, f: &Function, looped: &Iterations, ranges: &[&[Linear; 2]]) -> Option<u64> {
    let starts = ranges.iter().map(|[start, _]| facts.at_first_iterations(f, start, looped.counter));
    let start = starts.collect::<Option<Vec<_>>>()?.into_iter().min_by_key(|start| start.constant)?;
    let pace = start.factor(looped.counter).abs();
    let end = start.clone().offset(pace.checked_mul(looped.least_step).filter(|&width| width > 0)?)?;
    let is_inside =
        |[first, last]: &&[Linear; 2]| facts.is_at_most(f, &start, first) && facts.is_at_most(f, last, &end);
    ranges.iter().all(is_inside).then_some(pace as u64)
}
