//! Decides whether a loop can be vectorized, whether that pays, and with how many lanes.

use std::fmt;

use hashbrown::{HashMap, HashSet};
use tightloop_ir::dialect::LoopHints;
use tightloop_ir::{Module, Op, Value};

use super::cost;
use super::cursor::Cursor;
use super::reduction::Accumulator;
use super::survey::Survey;
use crate::Target;
use crate::analysis::counted::{Counted, is_innermost};
use crate::analysis::dependence::{Order, SafeDistance};
use crate::analysis::layout::Assumption;
use crate::analysis::uniformity::Uniformity;
use tightloop_interfaces::internal::{NoReduction, Reduction};

/// The most registers that one value of the main loop takes.
const MAX_REGISTERS: u32 = 4;
/// Vectors have to cost at most this share of what scalars do.
const WORTHWHILE: f32 = 0.85;

pub(crate) struct VectorPlan {
    pub(crate) looped: Counted,
    pub(crate) assumptions: Vec<Assumption>,
    /// The time that vectors take, as a share of what scalars take.
    pub(crate) cost: f32,
    /// Whether some access is made for each lane apart, which another order of the loops might avoid.
    pub(crate) goes_lane_by_lane: bool,
    pub(super) uniformity: Uniformity,
    pub(super) carried: Vec<Carried>,
    /// The stores of all cursors.
    pub(super) packed: HashSet<Op>,
    /// The ops of all reductions.
    pub(super) regrouped: HashSet<Op>,
    /// Loads of neighbours that are made together, by the first of each group.
    pub(super) neighbours: HashMap<Op, Vec<Op>>,
    pub(crate) lanes: i64,
    /// The lanes of the tail, if it is a masked loop.
    pub(super) masked_tail: Option<i64>,
}

/// What a carried value may be.
pub(super) enum Carried {
    Reduction(Accumulator),
    Cursor(Cursor),
}

impl VectorPlan {
    /// The plan for the `scf.for` `op`, or why there is none.
    pub(crate) fn new(module: &Module, op: Op, target: Target) -> Result<Self, &'static str> {
        require(!LoopHints::of(module, op).stays_scalar, "it is marked to stay scalar")?;
        let looped = Counted::new(module, op).ok_or("it does not count in index by a small constant step")?;
        let uniformity = Uniformity::new(module, looped);
        let is_vector = |op| module.results(op).iter().any(|&result| module.as_vector(module.ty(result)).is_some());
        require(!module.walk(op).any(is_vector), "it already works on vectors")?;
        let (mut carried, mut packed, mut regrouped) = (Vec::new(), HashSet::new(), HashSet::new());
        for position in 0..looped.inits(module).len() {
            carried.push(if let Some(cursor) = Cursor::of(module, looped, position) {
                packed.extend(&cursor.stores);
                Carried::Cursor(cursor)
            } else {
                let reduction = Reduction::of(module, *looped, position).map_err(NoReduction::as_str)?;
                regrouped.extend(&reduction.steps);
                Carried::Reduction(Accumulator(reduction))
            });
        }
        let mut survey = Survey::new(module, &uniformity, &packed, target);
        survey.values(looped.iter_args(module))?;
        survey.block(looped.body(module), false, 1.0)?;
        let is_flat = is_innermost(module, op);
        let distance = SafeDistance::of(module, looped, if is_flat { Order::Lockstep } else { Order::Any })?;

        let Survey { narrowest, widest, can_mask, has_scalar_accesses, work, assumptions, neighbours, .. } = survey;
        let (narrowest, widest) = if widest == 0 { (64, 64) } else { (narrowest, widest) };
        let unit = (target.vector_bits() / narrowest).min(MAX_REGISTERS * target.vector_bits() / widest);
        let registers = cost::registers_per_value(module, looped, &uniformity, target).min(MAX_REGISTERS);
        let useful = if is_flat { work.useful_lanes(widest, !carried.is_empty()) } else { u32::MAX };
        let unrolled = useful.min(registers * target.vector_bits() / widest);
        let wanted = if has_scalar_accesses { unit } else { unit.max(unrolled) };
        let at_most = |lanes: u32, limit: u64| 1 << u64::from(lanes).min(limit).max(1).ilog2();
        let unit = at_most(unit, distance.iterations);
        let masked_tail = Some(unit).filter(|_| can_mask && looped.step == 1);
        let trips = looped.trips(module).unwrap_or(u64::MAX);
        let lanes: i64 = at_most(wanted, distance.iterations.min(trips.max(masked_tail.unwrap_or(1) as u64)));

        let cost = work.share(lanes.min(unit).min(trips.min(64) as i64), target);
        require(trips > 1 && cost <= WORTHWHILE, "vectors would be no faster")?;
        let assumptions = [distance.assumptions, assumptions].concat();
        Ok(Self {
            looped,
            assumptions,
            cost,
            goes_lane_by_lane: has_scalar_accesses || trips < unit as u64,
            regrouped,
            carried,
            packed,
            neighbours,
            lanes,
            masked_tail,
            uniformity,
        })
    }

    /// `values`, one for each that is carried, with those of the reductions replaced. `replace` also gets the position.
    pub(super) fn map_reductions(
        &self,
        mut values: Vec<Value>,
        mut replace: impl FnMut(usize, &Accumulator, Value) -> Value,
    ) -> Vec<Value> {
        for (position, carried) in self.carried.iter().enumerate() {
            if let Carried::Reduction(reduction) = carried {
                values[position] = replace(position, reduction, values[position]);
            }
        }
        values
    }
}

impl fmt::Display for VectorPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tail = if self.masked_tail.is_some() { "masked" } else { "scalar" };
        let test = if self.assumptions.is_empty() { "" } else { ", after a test of its buffers" };
        write!(f, "vectorized with {} lanes and a {tail} tail{test}", self.lanes)
    }
}

pub(super) fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}
