//! Rough estimates of the time and the registers that a body takes. The unit of time is one simple instruction.

use hashbrown::HashMap;
use tightloop_ir::dialect::scf;
use tightloop_ir::{Module, Op, Type, Value};

use super::groups::Record;
use crate::Target;
use crate::analysis::counted::Counted;
use crate::analysis::pattern::AccessPattern;
use crate::analysis::uniformity::{Progression, Uniformity};
use crate::cost::ops::{expands, has_vector_form, weight};

/// What one iteration does, as scalar code and as part of a vector iteration.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    scalar: f32,
    /// Done once for all lanes.
    shared: f32,
    /// Done for each lane apart.
    per_lane: f32,
    /// Instructions on whole registers, times the size of their lanes.
    lane_bits: f32,
    /// Of what becomes vectors, the accesses less the time of the arithmetic.
    spare_accesses: f32,
}

impl Work {
    pub(super) fn uniform(&mut self, time: f32) {
        self.scalar += time;
        self.shared += time;
    }

    /// What only the scalar code does.
    pub(super) fn saved(&mut self, time: f32) {
        self.scalar += time;
    }

    /// What only the vector code does, once for all lanes.
    pub(super) fn once(&mut self, time: f32) {
        self.shared += time;
    }

    /// What only the vector code does, to each register of lanes of this size.
    pub(super) fn on_registers(&mut self, bits: u32, time: f32) {
        self.lane_bits += time * bits as f32;
    }

    /// All that was added since `before` is in a loop whose trips come from data, where the other lanes idle until the
    /// longest is done.
    pub(super) fn wait_for_longest_lane(&mut self, before: Self) {
        const LONGEST_TO_MEAN: f32 = 2.0;
        self.shared += (LONGEST_TO_MEAN - 1.0) * (self.shared - before.shared);
        self.per_lane += (LONGEST_TO_MEAN - 1.0) * (self.per_lane - before.per_lane);
        self.lane_bits += (LONGEST_TO_MEAN - 1.0) * (self.lane_bits - before.lane_bits);
    }

    /// One access of `record`: its share of the whole vectors, and the shuffles that part it from the other fields.
    pub(super) fn field(&mut self, record: &Record, bits: u32, target: Target, times: f32) {
        // Without AVX-512, lanes this narrow move only within 128 bits.
        let shuffle = if bits < 32 && !target.has_masked_access(bits) { 3.0 } else { 1.0 };
        let length = record.length as f32;
        self.scalar += times;
        self.spare_accesses += times;
        self.on_registers(bits, times * (length / record.fields.len() as f32 + (length - 1.0) * shuffle));
    }

    pub(super) fn branch(&mut self, diverges: bool, times: f32) {
        // A branch on data is mispredicted now and then.
        self.scalar += times * if diverges { 3.0 } else { 1.0 };
        self.shared += times * if diverges { 2.0 } else { 1.0 };
    }

    pub(super) fn elementwise(&mut self, module: &Module, op: Op, target: Target, times: f32) {
        let (time, values) = (times * weight(module, op, target), module.operands(op).iter().chain(module.results(op)));
        self.scalar += time;
        self.spare_accesses -= time;
        if has_vector_form(module, op, target) {
            self.lane_bits += time * values.filter_map(|&value| data_bits(module, value)).max().unwrap_or(32) as f32;
        } else {
            self.per_lane += time + 2.0 * times;
        }
    }

    pub(super) fn access(&mut self, pattern: AccessPattern, bits: u32, is_masked: bool, target: Target, times: f32) {
        // An index that is loaded needs a range check each time.
        self.scalar +=
            times * if matches!(pattern, AccessPattern::Indexed | AccessPattern::Scattered) { 2.5 } else { 1.0 };
        self.spare_accesses += times;
        match pattern {
            _ if is_masked && !target.has_masked_access(bits) => self.per_lane += 4.0 * times,
            // No instruction gathers narrow lanes, so each index is taken out and each element put in.
            AccessPattern::Indexed if bits < 32 => self.per_lane += 6.0 * times,
            AccessPattern::Indexed if target.has_fast_gather(bits) => self.per_lane += 1.5 * times,
            AccessPattern::Indexed if is_masked => self.per_lane += 3.0 * times,
            AccessPattern::Fixed | AccessPattern::Forward => self.lane_bits += times * bits as f32,
            AccessPattern::Backward => self.lane_bits += 2.0 * times * bits as f32,
            AccessPattern::Spread(by) => self.lane_bits += (2 * by - 1) as f32 * times * bits as f32,
            AccessPattern::Indexed | AccessPattern::Striding | AccessPattern::Across => self.per_lane += 2.0 * times,
            AccessPattern::Scattered => self.per_lane += 4.0 * times,
        }
    }

    /// The most lanes that make an innermost loop any faster. More would only take longer to compile.
    pub(super) fn useful_lanes(&self, widest: u32, carries_values: bool) -> u32 {
        /// The loop's own instructions are nothing beside this many copies of scalar code.
        const SEPARATE_LANES: u32 = 16;
        /// Nor beside two cache lines of each array, if no latency has to be hidden.
        const STREAMED_BITS: u32 = 1024;
        if self.per_lane > 0.0 {
            SEPARATE_LANES
        } else if self.spare_accesses >= 0.0 && !carries_values {
            STREAMED_BITS / widest
        } else {
            u32::MAX
        }
    }

    /// The time with vectors of `lanes`, as a share of the time without. Each version also pays for its loop.
    pub(super) fn share(&self, lanes: i64, target: Target) -> f32 {
        let filled_bits = (target.vector_bits() as f32).min(lanes.max(1) as f32 * 64.0);
        ((self.shared + 1.0) / lanes.max(1) as f32 + self.per_lane + self.lane_bits / filled_bits) / (self.scalar + 1.0)
    }
}

/// The size of the lane that holds `value`, unless it is a condition or an index.
pub(super) fn data_bits(module: &Module, value: Value) -> Option<u32> {
    match module.ty(value) {
        Type::I1 | Type::INDEX => None,
        ty => module.width(ty).map(|bits| bits.next_power_of_two().max(8)),
    }
}

/// How many registers each value can have before those that are alive at once no longer fit.
pub(super) fn registers_per_value(module: &Module, looped: Counted, uniformity: &Uniformity, target: Target) -> u32 {
    /// The values that an expanded function keeps besides its operand.
    const TEMPORARIES: i32 = 4;
    /// Each copy of a long body takes time to compile, and its instructions overlap enough as they are.
    const TIME_FOR_ALL_COPIES: f32 = 96.0;
    let ops: Vec<Op> = module.walk(looped.op()).skip(1).collect();
    let positions: HashMap<Op, usize> = ops.iter().copied().zip(0..).collect();
    let (mut changes, mut time) = (vec![0; ops.len() + 1], 0.0);
    let mut live_from = |start: usize, values: &[Value]| {
        for &value in
            values.iter().filter(|&&it| uniformity.of(it) == Progression::Varying && module.ty(it) != Type::I1)
        {
            let needed_until = |user: Op| {
                // A `while` waits for itself, so it has the time to read from memory what it does not change.
                let is_apart = |&op: &Op| module.kind(op) == scf::WHILE && !module.is_defined_inside(op, value);
                let around = module.parent_op(user).filter(is_apart);
                positions.get(&around.unwrap_or(user))
            };
            let end =
                module.uses(value).filter_map(|used| needed_until(used.op)).max().map_or(start, |&end| end.max(start));
            changes[start] += 1;
            changes[end] -= 1;
        }
    };
    live_from(0, looped.iter_args(module));
    for (position, &op) in ops.iter().enumerate() {
        live_from(position, module.results(op));
        for block in module.child_blocks(op) {
            live_from(module.first_op(block).map_or(position, |first| positions[&first]), module.arguments(block));
        }
        time += weight(module, op, target);
    }
    let live = ops.iter().zip(changes).scan(0, |live, (&op, change)| {
        *live += change;
        Some(*live + if expands(module, op, target) { TEMPORARIES } else { 0 })
    });
    // A quarter of the registers is left for what is the same in every iteration.
    let fitting = (target.vector_registers() * 3 / 4 / live.max().unwrap_or(0).max(1) as u32)
        .min((TIME_FOR_ALL_COPIES / time) as u32);
    1 << fitting.max(1).ilog2()
}
