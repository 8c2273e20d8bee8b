//! Looks at each op of a body: whether it has a vector form, and what that needs and costs.

use hashbrown::{HashMap, HashSet};
use tightloop_ir::dialect::{Access, arith, cf, memref, scf};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{Block, Module, Op, Traits, Type, Value};

use super::bitmaps::{BitSource, BitTest};
use super::carried::{Carried, Recurrence};
use super::cost::{self, Work};
use super::groups::{self, Record};
use super::{Idioms, require};
use crate::Target;
use crate::analysis::counted::Counted;
use crate::analysis::layout::{Assumption, unit_stride};
use crate::analysis::ops::{body_ops, yielded};
use crate::analysis::pattern::AccessPattern;
use crate::analysis::uniformity::{Progression, Uniformity};
use crate::cost::ops;

pub(super) struct Survey<'a> {
    module: &'a Module,
    uniformity: &'a Uniformity,
    idioms: &'a Idioms,
    target: Target,
    pub(super) work: Work,
    /// The sizes of the lanes that hold data, which masks and indices do not.
    pub(super) narrowest: u32,
    pub(super) widest: u32,
    pub(super) most_lanes: u32,
    /// Whether the processor can make every access under a mask.
    pub(super) can_mask: bool,
    pub(super) has_scalar_accesses: bool,
    pub(super) assumptions: Vec<Assumption>,
    pub(super) squares: HashMap<Op, Vec<Op>>,
    pub(super) records: HashMap<Op, Record>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(module: &'a Module, uniformity: &'a Uniformity, idioms: &'a Idioms, target: Target) -> Self {
        Self {
            module,
            uniformity,
            idioms,
            target,
            work: Work::default(),
            narrowest: 64,
            widest: 0,
            most_lanes: u32::MAX,
            can_mask: target.has_masked_access(64),
            has_scalar_accesses: false,
            assumptions: Vec::new(),
            squares: HashMap::new(),
            records: HashMap::new(),
        }
    }

    pub(super) fn carried(&mut self, kind: &Carried, value: Value) -> Result<(), &'static str> {
        let bits = cost::data_bits(self.module, value).unwrap_or(64);
        match kind {
            Carried::Bits(_) => {
                self.most_lanes = self.most_lanes.min(bits);
                self.work.once(4.0);
                return Ok(());
            }
            Carried::Recurrence(Recurrence { step, .. }) => {
                let in_register = self.target.vector_bits() / bits;
                if step.is_some() {
                    // More lanes would only mean more rounds.
                    self.most_lanes = self.most_lanes.min(in_register);
                }
                self.work.on_registers(bits, step.map_or(1, |_| 2 * in_register.ilog2() + 2) as f32);
                self.can_mask = false;
            }
            Carried::Reduction(_) | Carried::Cursor(_) => {}
        }
        self.values(&[value])
    }

    /// The ops of `block` run `weight` times in each iteration, and under a mask if `is_masked`.
    pub(super) fn block(&mut self, block: Block, is_masked: bool, weight: f32) -> Result<(), &'static str> {
        /// A guess at the trips of an inner loop.
        const INNER_TRIPS: f32 = 8.0;
        let (module, uniformity) = (self.module, self.uniformity);
        let squares = if is_masked { Vec::new() } else { groups::squares(module, uniformity, block) };
        let transposed: HashSet<Op> = squares.iter().flatten().copied().collect();
        self.squares.extend(squares.into_iter().map(|square| (square[0], square)));
        for record in if is_masked { Vec::new() } else { groups::records(module, uniformity, block) } {
            self.records.extend(record.fields.iter().map(|&(op, _)| (op, record.clone())));
        }
        for op in body_ops(module, block) {
            let operands = module.operands(op);
            if self.idioms.absorbed.contains(&op) {
                self.work.saved(weight);
                continue;
            }
            self.values(module.results(op))?;
            if let Some(test) = self.idioms.bit_tests.get(&op) {
                self.bit_test(test);
                continue;
            }
            let (diverges, repeats) = match module.kind(op) {
                scf::IF => (!uniformity.are_uniform(operands), 1.0),
                scf::WHILE => (!uniformity.is_uniform(yielded(module, module.body(op, 0))[0]), INNER_TRIPS),
                scf::FOR => {
                    let diverges = !uniformity.are_uniform(&operands[..3]);
                    require(!diverges || Counted::new(module, op).is_some(), "an inner loop has no constant step")?;
                    (diverges, INNER_TRIPS)
                }
                memref::LOAD | memref::STORE => {
                    self.access(op, is_masked, transposed.contains(&op), weight)?;
                    continue;
                }
                _ if Access::of(module, op).is_some() => return Err("it already works on vectors"),
                // An address takes in a sum for nothing.
                arith::ADDI | arith::SUBI if is_strided(module, uniformity, op) => continue,
                _ if uniformity.are_uniform(operands) || is_strided(module, uniformity, op) => {
                    self.work.uniform(weight * ops::weight(module, op, self.target));
                    continue;
                }
                kind => {
                    let is_elementwise = module.has_traits(op, Traits::ELEMENTWISE) && kind.builtin_def().is_some();
                    require(is_elementwise || kind == cf::ASSERT, "it holds an op that has no vector form")?;
                    self.numbers(operands)?;
                    self.work.elementwise(module, op, self.target, weight);
                    continue;
                }
            };
            let trips = Counted::new(module, op).and_then(|inner| inner.trips(module));
            let is_unrolled = trips.is_some_and(|trips| trips as f32 <= INNER_TRIPS);
            self.work.branch(diverges, if is_unrolled { 0.0 } else { weight * repeats });
            let before = self.work;
            for inner in module.child_blocks(op) {
                self.values(module.arguments(inner))?;
                self.block(inner, is_masked || diverges, weight * repeats)?;
            }
            let is_varying = |&bound: &Value| uniformity.of(bound) == Progression::Varying;
            if module.kind(op) == scf::FOR && operands[..2].iter().any(is_varying) {
                self.work.wait_for_longest_lane(before);
            }
        }
        Ok(())
    }

    fn bit_test(&mut self, test: &BitTest) {
        self.most_lanes = self.most_lanes.min(64);
        self.work.saved(1.0);
        self.work.once(4.0);
        if let BitSource::Bitmap(load) = test.source {
            self.can_mask = false;
            self.assumptions.extend(unit_stride(self.module, self.module.operand(load, 0)));
        }
    }

    fn access(&mut self, op: Op, is_masked: bool, is_transposed: bool, weight: f32) -> Result<(), &'static str> {
        let module = self.module;
        let access = Access::of(module, op).ok_or("it holds an op that has no vector form")?;
        let pattern = AccessPattern::of(module, self.uniformity, op);
        if pattern == AccessPattern::Fixed {
            self.work.uniform(weight);
            return require(access.stored.is_none(), "every iteration stores to the same element");
        }
        let bits = match module.width(module.element_type(module.ty(access.base))) {
            Some(1) => 8,
            Some(bits @ (8 | 16 | 32 | 64)) => bits,
            _ => return Err("it accesses elements that are not 1, 8, 16, 32 or 64 bits wide"),
        };
        (self.narrowest, self.widest) = (self.narrowest.min(bits), self.widest.max(bits));
        let pattern = if self.idioms.packed.contains(&op) && pattern == AccessPattern::Indexed {
            AccessPattern::Forward
        } else {
            pattern
        };
        require(
            pattern == AccessPattern::Forward || !self.idioms.packed.contains(&op),
            "it compacts into a buffer with gaps",
        )?;
        let pattern =
            if is_masked { pattern.masked().ok_or("a conditional access strides across rows")? } else { pattern };
        let is_bits = module.element_type(module.ty(access.base)) == Type::I1;
        require(!is_bits || pattern == AccessPattern::Forward, "it accesses booleans that are not next to each other")?;
        let is_native = self.target.has_masked_access(bits);
        self.can_mask &= is_native && pattern.masked() == Some(pattern);
        if let Some(record) = self.records.get(&op) {
            self.assumptions.extend(unit_stride(module, access.base));
            self.work.field(record, bits, self.target, weight);
            return Ok(());
        }
        self.has_scalar_accesses |= pattern.is_scalar();
        if is_transposed || !pattern.is_scalar() {
            self.assumptions.extend(unit_stride(module, access.base));
        }
        let priced_as = if is_transposed { AccessPattern::Spread(3) } else { pattern };
        self.work.access(priced_as, bits, is_masked, self.target, weight);
        Ok(())
    }

    /// Takes note of the values that become vectors.
    fn values(&mut self, values: &[Value]) -> Result<(), &'static str> {
        for &value in values.iter().filter(|&&value| !self.uniformity.is_uniform(value)) {
            self.numbers(&[value])?;
            if let Some(bits) = cost::data_bits(self.module, value) {
                (self.narrowest, self.widest) = (self.narrowest.min(bits), self.widest.max(bits));
            }
        }
        Ok(())
    }

    fn numbers(&self, values: &[Value]) -> Result<(), &'static str> {
        let is_number = |&value| Format::of(self.module, self.module.ty(value)).is_some();
        require(values.iter().all(is_number), "it works on values that are not plain numbers")
    }
}

/// Whether the first lane of the result says all, so that `op` stays scalar.
pub(crate) fn is_strided(module: &Module, uniformity: &Uniformity, op: Op) -> bool {
    matches!(module.results(op), &[result] if matches!(uniformity.of(result), Progression::Strided(_)))
}
