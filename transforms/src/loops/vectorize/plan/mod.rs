//! Decides whether a loop can be vectorized, whether that pays, and with how many lanes.

mod bitmaps;
mod carried;
mod cost;
mod groups;
mod schedule;
mod survey;
mod tail;

use std::fmt;

use hashbrown::{HashMap, HashSet};
use tightloop_interfaces::internal::Reduction;
use tightloop_interfaces::is_removable;
use tightloop_ir::dialect::{LoopHints, arith, memref};
use tightloop_ir::{Module, Op, Value};

pub(super) use self::bitmaps::{BitSource, BitTest};
pub(super) use self::carried::{Bits, Carried, Cursor, Recurrence};
pub(super) use self::groups::Record;
pub(crate) use self::groups::{MAX_FIELDS, transpose_side};
pub(super) use self::schedule::Step;
use self::survey::Survey;
pub(super) use self::survey::is_strided;
pub(super) use self::tail::Tail;
use crate::Target;
use crate::analysis::alias::is_unchanged_by;
use crate::analysis::counted::{Counted, is_innermost, is_loop};
use crate::analysis::dependence::{Order, SafeDistance};
use crate::analysis::layout::Assumption;
use crate::analysis::ops::body_ops;
use crate::analysis::pattern::AccessPattern;
use crate::analysis::uniformity::Uniformity;

/// The most registers that one value of the main loop takes.
const MAX_REGISTERS: u32 = 4;
/// A tail of fewer scalar iterations than this is not worth one more vector loop.
const FEW_ITERATIONS: i64 = 16;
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
    /// Whether the first lane runs the last of its iterations, so that what walks backward needs no reversing.
    pub(super) is_mirrored: bool,
    pub(super) carried: Vec<Carried>,
    pub(super) schedule: Vec<Step>,
    pub(super) idioms: Idioms,
    /// Loads that are transposed together, by the first of each group.
    pub(super) squares: HashMap<Op, Vec<Op>>,
    /// The record of each access that has one.
    pub(super) records: HashMap<Op, Record>,
    pub(crate) lanes: i64,
    pub(super) tail: Tail,
    pub(super) target: Target,
}

/// The ops that do not simply become the same op on vectors.
#[derive(Default)]
pub(super) struct Idioms {
    /// The stores of all cursors.
    pub(super) packed: HashSet<Op>,
    /// The ops of all reductions.
    pub(super) regrouped: HashSet<Op>,
    pub(super) bit_tests: HashMap<Op, BitTest>,
    /// The ops whose work something else does.
    pub(super) absorbed: HashSet<Op>,
}

impl VectorPlan {
    /// The plan for the `scf.for` `op`, or why there is none.
    pub(crate) fn new(module: &Module, op: Op, target: Target) -> Result<Self, &'static str> {
        require(!LoopHints::of(module, op).stays_scalar, "it is marked to stay scalar")?;
        let looped = Counted::new(module, op).ok_or("it does not count in index by a small constant step")?;
        let is_vector = |op| module.results(op).iter().any(|&result| module.as_vector(module.ty(result)).is_some());
        require(!module.walk(op).any(is_vector), "it already works on vectors")?;
        let mut uniformity = Uniformity::new(module, looped);
        let positions = 0..looped.inits(module).len();
        let carried = Vec::from_iter(positions.map(|position| Carried::of(module, looped, &uniformity, position)));
        let schedule = schedule::schedule(module, looped, &carried)?;
        let is_flat = is_innermost(module, op);
        let is_mirrored = is_flat && walks_backward(module, looped, &uniformity, &carried);
        if is_mirrored {
            uniformity.mirror();
        }
        let idioms = Idioms::find(module, looped, &uniformity, &carried);
        let mut survey = Survey::new(module, &uniformity, &idioms, target);
        carried.iter().zip(looped.iter_args(module)).try_for_each(|(kind, &value)| survey.carried(kind, value))?;
        survey.block(looped.body(module), false, 1.0)?;
        let distance = SafeDistance::of(module, looped, if is_flat { Order::Lockstep } else { Order::Any })?;

        let Survey { narrowest, widest, most_lanes, can_mask, has_scalar_accesses, work, .. } = survey;
        let Survey { assumptions, squares, records, .. } = survey;
        let (narrowest, widest) = if widest == 0 { (64, 64) } else { (narrowest, widest) };
        // All fields of a record are in registers at once.
        let fields = records.values().map(|record| record.fields.len() as u32).max().unwrap_or(1);
        let most_registers = MAX_REGISTERS.min(target.vector_registers() / 2 / fields).max(1);
        let unit = (target.vector_bits() / narrowest).min(most_registers * target.vector_bits() / widest);
        let registers = cost::registers_per_value(module, looped, &uniformity, target).min(most_registers);
        // Each shuffle of such lanes has a pattern of its own, and those take the registers.
        let registers = if !records.is_empty() && target.shuffles_by_halves() && widest < 32 { 1 } else { registers };
        let useful = if is_flat { work.useful_lanes(widest, !carried.is_empty()) } else { u32::MAX };
        let unrolled = useful.min(registers * target.vector_bits() / widest);
        // What an inner loop carries waits for itself, which leaves time for the accesses of a second register.
        let waits = module.walk(op).skip(1).any(|inner| is_loop(module, inner) && !module.results(inner).is_empty());
        let wanted = unit.max(if has_scalar_accesses { unrolled.min(if waits { 8 } else { 0 }) } else { unrolled });
        let most_lanes = distance.iterations.min(most_lanes.into());
        let at_most = |lanes: u32, limit: u64| 1 << u64::from(lanes).min(limit).max(1).ilog2();
        let trips = looped.trips(module).unwrap_or(u64::MAX);
        let is_short = trips < at_most(unit, most_lanes) as u64;
        // A narrower register that is full needs no mask, and a load would have to wait for a masked store.
        let fills_register = trips.is_power_of_two() && trips >= u64::from(128 / narrowest);
        let most_lanes = if fills_register { most_lanes.min(trips) } else { most_lanes };
        let unit = at_most(unit, most_lanes);
        let masked_tail = Some(unit).filter(|_| can_mask && looped.step == 1);
        let lanes: i64 = at_most(wanted, most_lanes.min(trips.max(masked_tail.unwrap_or(1) as u64)));

        let cost = work.share(lanes.min(unit).min(trips.min(64) as i64), target);
        require(trips > 1 && cost <= WORTHWHILE, "vectors would be no faster")?;

        // What is made for a certain number of lanes has no place in a tail.
        let can_narrow = looped.step == 1
            && squares.is_empty()
            && idioms.bit_tests.is_empty()
            && carried.iter().all(|kind| matches!(kind, Carried::Reduction(_)));
        let left_over = looped.trips(module).map(|trips| (trips % lanes as u64) as i64);
        let is_long = left_over.unwrap_or(lanes) >= FEW_ITERATIONS;
        let overlap = unit.min(lanes);
        let tail = match (masked_tail, left_over) {
            (Some(_), Some(1..)) if can_narrow && trips >= lanes as u64 && tail::is_repeatable(module, op) => {
                Tail::Overlapping(overlap)
            }
            (Some(_), None) if can_narrow && tail::is_brief_row(module, op, target) && lanes > unit => {
                Tail::Narrower(unit)
            }
            (Some(lanes), _) => Tail::Masked(lanes),
            _ if !can_narrow || left_over == Some(0) => Tail::Scalar,
            _ if (is_long || left_over > Some(2))
                && !tail::is_block(module, looped)
                && tail::is_repeatable(module, op) =>
            {
                Tail::Overlapping(overlap)
            }
            _ if is_long && lanes > FEW_ITERATIONS && is_flat => Tail::Narrower(FEW_ITERATIONS / 2),
            _ => Tail::Scalar,
        };
        Ok(Self {
            looped,
            assumptions: [distance.assumptions, assumptions].concat(),
            cost,
            goes_lane_by_lane: has_scalar_accesses || is_short,
            uniformity,
            is_mirrored,
            carried,
            schedule,
            idioms,
            squares,
            records,
            lanes,
            tail,
            target,
        })
    }

    /// Whether the result of `op` is only ever added to a sum of integers, so that it does not matter which lane has it.
    pub(super) fn is_summand(&self, module: &Module, op: Op) -> bool {
        let only_user = |op| module.only_use(module.result(op)).map(|used| used.op);
        let step =
            only_user(op).filter(|&step| module.kind(step) == arith::ADDI && self.idioms.regrouped.contains(&step));
        step.and_then(only_user) == Some(module.terminator(self.looped.body(module)))
    }

    /// `values`, one for each that is carried, with those of the reductions replaced. `replace` also gets the position.
    pub(super) fn map_reductions(
        &self,
        mut values: Vec<Value>,
        mut replace: impl FnMut(usize, &Reduction, Value) -> Value,
    ) -> Vec<Value> {
        for (position, carried) in self.carried.iter().enumerate() {
            if let Carried::Reduction(reduction) = carried {
                values[position] = replace(position, reduction, values[position]);
            }
        }
        values
    }
}

/// Whether every access that moves goes to the element before, and nothing else cares for the order of the lanes.
fn walks_backward(module: &Module, looped: Counted, uniformity: &Uniformity, carried: &[Carried]) -> bool {
    let accesses = module.walk(looped.op()).filter(|&op| matches!(module.kind(op), memref::LOAD | memref::STORE));
    let mut moving = accesses
        .map(|op| AccessPattern::of(module, uniformity, op))
        .filter(|&it| it != AccessPattern::Fixed)
        .peekable();
    moving.peek().is_some()
        && moving.all(|pattern| pattern == AccessPattern::Backward)
        && carried.iter().all(|kind| matches!(kind, Carried::Reduction(_)))
}

impl Idioms {
    fn find(module: &Module, looped: Counted, uniformity: &Uniformity, carried: &[Carried]) -> Self {
        let (mut idioms, mut inputs) = (Self::default(), HashSet::new());
        for kind in carried {
            match kind {
                Carried::Reduction(reduction) => idioms.regrouped.extend(&reduction.steps),
                Carried::Cursor(cursor) => idioms.packed.extend(&cursor.stores),
                Carried::Bits(bits) => {
                    idioms.absorbed.insert(bits.step);
                    inputs.extend([bits.condition, bits.place]);
                }
                Carried::Recurrence(recurrence) => {
                    idioms.absorbed.extend(recurrence.step);
                    inputs.insert(recurrence.term);
                }
            }
        }
        // A bitmap is read where its bits are tested, which has to be as good as where the loop loads it.
        let is_steady = |test: &BitTest| match test.source {
            BitSource::Word(_) => true,
            BitSource::Bitmap(load) => {
                let mut later = std::iter::successors(Some(load), |&op| module.next_op(op));
                later.all(|op| is_unchanged_by(module, module.operand(load, 0), op))
            }
        };
        for op in body_ops(module, looped.body(module)).collect::<Vec<_>>().into_iter().rev() {
            let is_replaced = |user| idioms.absorbed.contains(&user) || idioms.bit_tests.contains_key(&user);
            let is_spare = |&result: &Value| {
                module.is_used(result) && !inputs.contains(&result) && module.uses(result).all(|it| is_replaced(it.op))
            };
            if matches!(module.results(op), [result] if is_spare(result)) && is_removable(module, op) {
                idioms.absorbed.insert(op);
            } else if !idioms.absorbed.contains(&op)
                && let Some(test) = BitTest::of(module, uniformity, op).filter(is_steady)
            {
                inputs.extend(test.inputs(module));
                idioms.bit_tests.insert(op, test);
            }
        }
        idioms
    }
}

impl fmt::Display for VectorPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let test = if self.assumptions.is_empty() { "" } else { ", after a test of its buffers" };
        write!(f, "vectorized with {} lanes and {}{test}", self.lanes, self.tail)
    }
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}
