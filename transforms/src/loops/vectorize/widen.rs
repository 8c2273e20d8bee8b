//! Copies a loop's body so that it does several iterations at once. This part holds the values and the arithmetic.

use hashbrown::HashMap;
use tightloop_interfaces::internal::is_integer_division;
use tightloop_interfaces::is_speculatable;
use tightloop_ir::dialect::{arith, cf, math, memref, scf, vector};
use tightloop_ir::{AttrKind, Block, CombiningKind, Mapping, Op, Rewriter, Type, Value};

use super::VectorPlan;
use super::plan::Carried;
use super::survey::is_strided;
use crate::analysis::ops::{body_ops, yielded};
use crate::analysis::uniformity::Progression;
use crate::rewrite::versions::Versions;

pub(super) struct Widener<'a> {
    pub(super) plan: &'a VectorPlan,
    pub(super) versions: &'a mut Versions,
    pub(super) lanes: i64,
    /// The lanes that run the current block, unless all do.
    pub(super) mask: Option<Value>,
    /// The copies of uniform values, and of the first lane of stepping ones.
    pub(super) scalars: Mapping,
    pub(super) vectors: HashMap<Value, Value>,
}

impl<'a> Widener<'a> {
    pub(super) fn new(plan: &'a VectorPlan, versions: &'a mut Versions, lanes: i64, mask: Option<Value>) -> Self {
        Self { plan, versions, lanes, mask, scalars: Mapping::new(), vectors: HashMap::new() }
    }

    /// Makes the iterations from `first` on, and returns the next carried values.
    pub(super) fn iteration(mut self, rewriter: &mut Rewriter<'_>, first: Value, carried: &[Value]) -> Vec<Value> {
        let (looped, location) = (self.plan.looped, rewriter.current_location());
        self.scalars.insert(looped.induction_var(rewriter), first);
        self.bind(looped.iter_args(rewriter), carried);
        for (kind, &value) in self.plan.carried.iter().zip(carried) {
            if let Carried::Cursor(cursor) = kind {
                self.enter_cursor(rewriter, cursor, value);
            }
        }
        let yielded = self.block(rewriter, looped.body(rewriter));
        rewriter.set_location(location);
        let next = |(kind, value): (&Carried, _)| match kind {
            Carried::Cursor(cursor) => self.advance_cursor(rewriter, cursor),
            Carried::Reduction(_) => self.vector(rewriter, value),
        };
        self.plan.carried.iter().zip(yielded).map(next).collect()
    }

    /// Copies the ops of `block`, and returns the originals that it yields.
    pub(super) fn block(&mut self, rewriter: &mut Rewriter<'_>, block: Block) -> Vec<Value> {
        let uniformity = &self.plan.uniformity;
        for op in body_ops(rewriter, block).collect::<Vec<_>>() {
            rewriter.set_location(rewriter.location(op));
            match rewriter.kind(op) {
                scf::IF | scf::FOR | scf::WHILE => self.control(rewriter, op),
                _ if uniformity.are_uniform(rewriter.operands(op)) => _ = rewriter.clone_op(op, &mut self.scalars),
                memref::STORE if self.plan.packed.contains(&op) => self.store_packed(rewriter, op),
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
        yielded(rewriter, block).to_vec()
    }

    /// The lanes of the original `value`.
    pub(super) fn vector(&self, rewriter: &mut Rewriter<'_>, value: Value) -> Value {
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

    pub(super) fn all_vectors(&self, rewriter: &mut Rewriter<'_>, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.vector(rewriter, value)).collect()
    }

    /// What to pass for each of `values` to the copies of `receivers`: a vector, unless the receiver is uniform.
    pub(super) fn pass(&self, rewriter: &mut Rewriter<'_>, values: &[Value], receivers: &[Value]) -> Vec<Value> {
        let pass = |(&value, &receiver)| match self.plan.uniformity.is_uniform(receiver) {
            true => self.scalars.get(value),
            false => self.vector(rewriter, value),
        };
        values.iter().zip(receivers).map(pass).collect()
    }

    /// Records the copies of values that are uniform or varying.
    pub(super) fn bind(&mut self, originals: &[Value], copies: &[Value]) {
        for (&original, &copy) in originals.iter().zip(copies) {
            match self.plan.uniformity.is_uniform(original) {
                true => self.scalars.insert(original, copy),
                false => _ = self.vectors.insert(original, copy),
            }
        }
    }

    /// The types of the copies of `values`.
    pub(super) fn types(&self, rewriter: &mut Rewriter<'_>, values: &[Value]) -> Vec<Type> {
        let widen = |&value: &Value| match (self.plan.uniformity.is_uniform(value), rewriter.ty(value)) {
            (true, ty) => ty,
            (false, ty) => rewriter.vector_type(&[self.lanes], ty),
        };
        values.iter().map(widen).collect()
    }

    pub(super) fn splat(&self, rewriter: &mut Rewriter<'_>, element: Type, bits: u64) -> Value {
        let ty = rewriter.vector_type(&[self.lanes], element);
        arith::splat(rewriter, ty, bits)
    }

    /// `vector` in the lanes that run, and `bits` in the others. Unlike `andi`, a choice hides what is poison there.
    pub(super) fn or_else(&self, rewriter: &mut Rewriter<'_>, vector: Value, bits: u64) -> Value {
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
        let types = self.types(rewriter, &results);
        let copy = rewriter.create_like(op, &operands, &types);
        if self.plan.regrouped.contains(&op) {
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
