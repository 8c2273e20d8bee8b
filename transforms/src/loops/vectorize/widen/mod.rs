//! Copies a loop's body so that it does several iterations at once. This part holds the values and the arithmetic.

mod bits;
mod control;
mod cursor;
mod memory;
mod records;
pub(super) mod reduction;
mod scan;
mod transpose;

use hashbrown::HashMap;
use tightloop_interfaces::internal::is_integer_division;
use tightloop_interfaces::is_speculatable;
use tightloop_ir::dialect::{arith, cf, math, memref, scf, vector};
use tightloop_ir::{AttrKind, Block, CombiningKind, Mapping, Op, Rewriter, Type, Value};

use super::plan::{Carried, Step, VectorPlan, is_strided};
use crate::analysis::ops::{body_ops, yielded};
use crate::analysis::uniformity::Progression;
use crate::rewrite::compute;
use crate::rewrite::versions::Versions;

pub(super) struct Widener<'a> {
    plan: &'a VectorPlan,
    versions: &'a mut Versions,
    lanes: i64,
    /// The lanes that run the current block, unless all do.
    mask: Option<Value>,
    /// The copies of uniform values, and of the first lane of stepping ones.
    scalars: Mapping,
    vectors: HashMap<Value, Value>,
}

impl<'a> Widener<'a> {
    pub(super) fn new(plan: &'a VectorPlan, versions: &'a mut Versions, lanes: i64, mask: Option<Value>) -> Self {
        Self { plan, versions, lanes, mask, scalars: Mapping::new(), vectors: HashMap::new() }
    }

    /// Makes the iterations from `first` on, and returns the next carried values.
    pub(super) fn iteration(self, rewriter: &mut Rewriter<'_>, first: Value, carried: &[Value]) -> Vec<Value> {
        let skipped = if self.plan.is_mirrored { self.lanes - 1 } else { 0 };
        let counter = compute::add_constant(rewriter, first, skipped * self.plan.looped.step);
        self.iteration_at(rewriter, counter, carried)
    }

    /// [`Self::iteration`], given the induction variable of the first lane.
    pub(super) fn iteration_at(mut self, rewriter: &mut Rewriter<'_>, counter: Value, carried: &[Value]) -> Vec<Value> {
        let (plan, location) = (self.plan, rewriter.current_location());
        let (arguments, mut next) = (plan.looped.iter_args(rewriter).to_vec(), carried.to_vec());
        self.scalars.insert(plan.looped.induction_var(rewriter), counter);
        self.bind(&arguments, carried);
        for (kind, &value) in plan.carried.iter().zip(carried) {
            if let Carried::Cursor(cursor) = kind {
                self.enter_cursor(rewriter, cursor, value);
            }
        }
        for &step in &plan.schedule {
            match step {
                Step::Op(op) => self.op(rewriter, op),
                Step::Recurrence(at) if let Carried::Recurrence(recurrence) = &plan.carried[at] => {
                    next[at] = self.recurrence(rewriter, recurrence, arguments[at], carried[at]);
                }
                Step::Recurrence(_) => {}
            }
        }
        rewriter.set_location(location);
        for (at, kind) in plan.carried.iter().enumerate() {
            next[at] = match kind {
                Carried::Cursor(cursor) => self.advance_cursor(rewriter, cursor),
                Carried::Bits(bits) => self.pack_bits(rewriter, bits, carried[at]),
                Carried::Reduction(_) => self.vector(rewriter, plan.looped.yielded(rewriter)[at]),
                Carried::Recurrence(_) => continue,
            };
        }
        next
    }

    /// Copies the ops of `block`, and returns the originals that it yields.
    fn block(&mut self, rewriter: &mut Rewriter<'_>, block: Block) -> Vec<Value> {
        body_ops(rewriter, block).collect::<Vec<_>>().into_iter().for_each(|op| self.op(rewriter, op));
        yielded(rewriter, block).to_vec()
    }

    fn op(&mut self, rewriter: &mut Rewriter<'_>, op: Op) {
        let VectorPlan { uniformity, idioms, records, .. } = self.plan;
        rewriter.set_location(rewriter.location(op));
        match rewriter.kind(op) {
            _ if idioms.absorbed.contains(&op) => {}
            _ if let Some(test) = idioms.bit_tests.get(&op) => self.test_bits(rewriter, test, rewriter.result(op)),
            scf::IF | scf::FOR | scf::WHILE => self.control(rewriter, op),
            _ if uniformity.are_uniform(rewriter.operands(op)) => _ = rewriter.clone_op(op, &mut self.scalars),
            memref::STORE if idioms.packed.contains(&op) => self.store_packed(rewriter, op),
            memref::LOAD | memref::STORE if let Some(record) = records.get(&op) => self.field(rewriter, record, op),
            memref::LOAD | memref::STORE => self.access(rewriter, op),
            cf::ASSERT => self.assertion(rewriter, op),
            _ if is_strided(rewriter, uniformity, op) => {
                // The first lane may be one that does not run, and must not poison the others.
                let first = rewriter.clone_op(op, &mut self.scalars);
                rewriter.set_property(first, "overflowFlags", None);
            }
            _ => self.elementwise(rewriter, op),
        }
    }

    /// The lanes of the original `value`.
    fn vector(&self, rewriter: &mut Rewriter<'_>, value: Value) -> Value {
        let (scalar, element) = (self.scalars.get(value), rewriter.ty(value));
        match (self.plan.uniformity.of(value), arith::constant_bits(rewriter, scalar)) {
            (Progression::Varying, _) => self.vectors[&value],
            (Progression::Uniform, Some(bits)) => self.splat(rewriter, element, bits),
            (Progression::Uniform, None) => vector::broadcast(rewriter, scalar, &[self.lanes]),
            (Progression::Strided(stride), _) => {
                let first = vector::broadcast(rewriter, scalar, &[self.lanes]);
                let steps =
                    AttrKind::Dense(rewriter.ty(first), (0..self.lanes).map(|lane| (lane * stride) as u64).collect());
                let steps = rewriter.intern_attr(steps);
                let steps = arith::constant(rewriter, steps);
                arith::apply(rewriter, arith::ADDI, &[first, steps])
            }
        }
    }

    fn all_vectors(&self, rewriter: &mut Rewriter<'_>, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.vector(rewriter, value)).collect()
    }

    /// What to pass for each of `values` to the copies of `receivers`: a vector, unless the receiver is uniform.
    fn pass(&self, rewriter: &mut Rewriter<'_>, values: &[Value], receivers: &[Value]) -> Vec<Value> {
        let pass = |(&value, &receiver)| match self.plan.uniformity.is_uniform(receiver) {
            true => self.scalars.get(value),
            false => self.vector(rewriter, value),
        };
        values.iter().zip(receivers).map(pass).collect()
    }

    /// Records the copies of values that are uniform or varying.
    fn bind(&mut self, originals: &[Value], copies: &[Value]) {
        for (&original, &copy) in originals.iter().zip(copies) {
            match self.plan.uniformity.is_uniform(original) {
                true => self.scalars.insert(original, copy),
                false => _ = self.vectors.insert(original, copy),
            }
        }
    }

    /// The types of the copies of `values`.
    fn types(&self, rewriter: &mut Rewriter<'_>, values: &[Value]) -> Vec<Type> {
        let widen = |&value: &Value| match (self.plan.uniformity.is_uniform(value), rewriter.ty(value)) {
            (true, ty) => ty,
            (false, ty) => rewriter.vector_type(&[self.lanes], ty),
        };
        values.iter().map(widen).collect()
    }

    fn splat(&self, rewriter: &mut Rewriter<'_>, element: Type, bits: u64) -> Value {
        let ty = rewriter.vector_type(&[self.lanes], element);
        arith::splat(rewriter, ty, bits)
    }

    /// `vector` in the lanes that run, and `bits` in the others. Unlike `andi`, a choice hides what is poison there.
    fn or_else(&self, rewriter: &mut Rewriter<'_>, vector: Value, bits: u64) -> Value {
        let Some(mask) = self.mask else { return vector };
        let others = arith::splat(rewriter, rewriter.ty(vector), bits);
        arith::select(rewriter, mask, vector, others)
    }

    fn elementwise(&mut self, rewriter: &mut Rewriter<'_>, op: Op) {
        let (originals, results) = (rewriter.operands(op).to_vec(), rewriter.results(op).to_vec());
        let mut operands = self.all_vectors(rewriter, &originals);
        if (is_integer_division(rewriter.kind(op)) || rewriter.kind(op) == math::IPOWI)
            && !is_speculatable(rewriter, op)
        {
            operands[1] = self.or_else(rewriter, operands[1], 1);
            if rewriter.width(rewriter.ty(originals[1])) == Some(1) {
                // As an `i1`, 1 is -1. That is no safe divisor of -1, and no safe power of 0.
                operands[0] = self.or_else(rewriter, operands[0], (rewriter.kind(op) == math::IPOWI).into());
            }
        }
        if matches!(rewriter.kind(op), arith::EXTUI | arith::EXTSI)
            && self.mask.is_none()
            && self.plan.is_summand(rewriter, op)
            && let Some(wide) = reduction::extend_unordered(rewriter, op, operands[0])
        {
            return self.bind(&results, &[wide]);
        }
        if let (arith::SELECT, &[condition, yes, no]) = (rewriter.kind(op), &operands[..]) {
            let chosen = reduction::select(rewriter, self.plan.target, condition, yes, no);
            return self.bind(&results, &[chosen]);
        }
        let types = self.types(rewriter, &results);
        let copy = rewriter.create_like(op, &operands, &types);
        if self.plan.idioms.regrouped.contains(&op) {
            // A partial sum may overflow where the whole does not.
            rewriter.set_property(copy, "overflowFlags", None);
        }
        self.bind(&results, rewriter.results(copy));
    }

    fn assertion(&mut self, rewriter: &mut Rewriter<'_>, op: Op) {
        let holds = self.vector(rewriter, rewriter.operand(op, 0));
        let holds = self.or_else(rewriter, holds, 1);
        let all_hold = vector::reduction(rewriter, CombiningKind::And, holds, None);
        rewriter.create_like(op, &[all_hold], &[]);
    }
}
