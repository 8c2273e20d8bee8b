//! Looks at each op of a body: whether it has a vector form, and what that needs and costs.

use hashbrown::{HashMap, HashSet};
use tightloop_ir::dialect::{Access, cf, memref, scf};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{Block, Module, Op, Traits, Value};

use super::cost::{self, Work};
use super::neighbours;
use super::plan::require;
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
    packed: &'a HashSet<Op>,
    target: Target,
    pub(super) work: Work,
    /// The sizes of the lanes that hold data, which masks and indices do not.
    pub(super) narrowest: u32,
    pub(super) widest: u32,
    /// Whether the processor can make every access under a mask.
    pub(super) can_mask: bool,
    pub(super) has_scalar_accesses: bool,
    pub(super) assumptions: Vec<Assumption>,
    pub(super) neighbours: HashMap<Op, Vec<Op>>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(module: &'a Module, uniformity: &'a Uniformity, packed: &'a HashSet<Op>, target: Target) -> Self {
        Self {
            module,
            uniformity,
            packed,
            target,
            work: Work::default(),
            narrowest: 64,
            widest: 0,
            can_mask: target.has_masked_access(64),
            has_scalar_accesses: false,
            assumptions: Vec::new(),
            neighbours: HashMap::new(),
        }
    }

    /// The ops of `block` run `weight` times in each iteration, and under a mask if `is_masked`.
    pub(super) fn block(&mut self, block: Block, is_masked: bool, weight: f32) -> Result<(), &'static str> {
        /// A guess at the trips of an inner loop.
        const INNER_TRIPS: f32 = 8.0;
        let (module, uniformity) = (self.module, self.uniformity);
        let groups = if is_masked { Vec::new() } else { neighbours::groups(module, uniformity, block) };
        let grouped: HashSet<Op> = groups.iter().flatten().copied().collect();
        self.neighbours.extend(groups.into_iter().map(|group| (group[0], group)));
        for op in body_ops(module, block) {
            let operands = module.operands(op);
            self.values(module.results(op))?;
            let (diverges, repeats) = match module.kind(op) {
                scf::IF => (!uniformity.are_uniform(operands), 1.0),
                scf::WHILE => (!uniformity.is_uniform(yielded(module, module.body(op, 0))[0]), INNER_TRIPS),
                scf::FOR => {
                    let diverges = !uniformity.are_uniform(&operands[..3]);
                    require(!diverges || Counted::new(module, op).is_some(), "an inner loop has no constant step")?;
                    (diverges, INNER_TRIPS)
                }
                memref::LOAD | memref::STORE => {
                    self.access(op, is_masked, grouped.contains(&op), weight)?;
                    continue;
                }
                _ if Access::of(module, op).is_some() => return Err("it already works on vectors"),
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
            self.work.branch(diverges, weight * repeats);
            for inner in module.child_blocks(op) {
                self.values(module.arguments(inner))?;
                self.block(inner, is_masked || diverges, weight * repeats)?;
            }
        }
        Ok(())
    }

    fn access(&mut self, op: Op, is_masked: bool, is_grouped: bool, weight: f32) -> Result<(), &'static str> {
        let module = self.module;
        let access = Access::of(module, op).ok_or("it holds an op that has no vector form")?;
        let pattern = AccessPattern::of(module, self.uniformity, op);
        if pattern == AccessPattern::Fixed {
            self.work.uniform(weight);
            return require(access.stored.is_none(), "every iteration stores to the same element");
        }
        let bits =
            module.width(module.element_type(module.ty(access.base))).filter(|bits| matches!(bits, 8 | 16 | 32 | 64));
        let bits = bits.ok_or("it accesses elements that are not 8, 16, 32 or 64 bits wide")?;
        (self.narrowest, self.widest) = (self.narrowest.min(bits), self.widest.max(bits));
        let pattern = if self.packed.contains(&op) && pattern == AccessPattern::Indexed {
            AccessPattern::Forward
        } else {
            pattern
        };
        require(
            pattern == AccessPattern::Forward || !self.packed.contains(&op),
            "it compacts into a buffer with gaps",
        )?;
        let pattern =
            if is_masked { pattern.masked().ok_or("a conditional access strides across rows")? } else { pattern };
        let is_native = self.target.has_masked_access(bits);
        self.can_mask &= is_native && pattern.masked() == Some(pattern);
        self.has_scalar_accesses |= pattern.is_scalar();
        if is_grouped || !pattern.is_scalar() {
            self.assumptions.extend(unit_stride(module, access.base));
        }
        let priced_as = if is_grouped && pattern == AccessPattern::Across { AccessPattern::Spread(3) } else { pattern };
        self.work.access(priced_as, bits, is_masked && !is_native, weight);
        Ok(())
    }

    /// Takes note of the values that become vectors.
    pub(super) fn values(&mut self, values: &[Value]) -> Result<(), &'static str> {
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
pub(super) fn is_strided(module: &Module, uniformity: &Uniformity, op: Op) -> bool {
    matches!(module.results(op), &[result] if matches!(uniformity.of(result), Progression::Strided(_)))
}
