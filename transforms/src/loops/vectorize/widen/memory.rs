//! Loads and stores in a vectorized body. None touches an element outside the range that the scalar loop touches.

use tightloop_ir::dialect::{Access, Mixed, arith, memref, vector};
use tightloop_ir::{NewOp, Op, Rewriter, Type, Value};

use super::Widener;
use crate::analysis::layout::unit_dim;
use crate::analysis::pattern::AccessPattern;
use crate::analysis::uniformity::Progression;
use crate::rewrite::compute;

/// A place in a view whose last dimension is contiguous.
pub(super) struct Row {
    pub(super) view: Value,
    pub(super) indices: Vec<Value>,
}

impl Row {
    fn shifted(&self, rewriter: &mut Rewriter<'_>, by: i64) -> Vec<Value> {
        let mut indices = self.indices.clone();
        indices.last_mut().into_iter().for_each(|last| *last = compute::add_constant(rewriter, *last, by));
        indices
    }

    /// Loads `lanes` elements from `by` further on.
    pub(super) fn load(&self, rewriter: &mut Rewriter<'_>, by: i64, lanes: i64, masked: Option<[Value; 2]>) -> Value {
        let (indices, element) = (self.shifted(rewriter, by), rewriter.element_type(rewriter.ty(self.view)));
        let ty = rewriter.vector_type(&[lanes], element);
        let loaded = vector::load(rewriter, ty, self.view, &indices, masked);
        checked_as_scalars(rewriter, loaded)
    }

    pub(super) fn store(&self, rewriter: &mut Rewriter<'_>, by: i64, stored: Value, mask: Option<Value>) {
        let indices = self.shifted(rewriter, by);
        let store = vector::store(rewriter, stored, self.view, &indices, mask);
        vector::set_in_row(rewriter, store);
    }
}

/// Makes the load of `loaded` fault at the end of a row, as a scalar load does, rather than go on into the next.
fn checked_as_scalars(rewriter: &mut Rewriter<'_>, loaded: Value) -> Value {
    rewriter.defining_op(loaded).into_iter().for_each(|load| vector::set_in_row(rewriter, load));
    loaded
}

impl Widener<'_> {
    pub(super) fn access(&mut self, rewriter: &mut Rewriter<'_>, op: Op) {
        let access = Access::of(rewriter, op).expect("the op is a load or a store");
        let pattern = AccessPattern::of(rewriter, &self.plan.uniformity, op);
        let pattern = if self.mask.is_some() { pattern.masked().expect("the plan allows a mask") } else { pattern };
        let indices = access.indices(rewriter, op).to_vec();
        if let Some(stored) = access.stored {
            let stored = self.vector(rewriter, stored);
            return self.store(rewriter, pattern, stored, access.base, &indices);
        }
        match self.plan.squares.get(&op) {
            _ if self.vectors.contains_key(&rewriter.result(op)) => {}
            Some(square) if square.len() as i64 <= self.lanes => {
                self.load_transposed(rewriter, square, access.base, &indices);
            }
            _ => {
                let loaded = self.load(rewriter, pattern, access.base, &indices);
                self.vectors.insert(rewriter.result(op), loaded);
            }
        }
    }

    fn load(&mut self, rewriter: &mut Rewriter<'_>, pattern: AccessPattern, base: Value, indices: &[Value]) -> Value {
        let (lanes, element) = (self.lanes, rewriter.element_type(rewriter.ty(base)));
        let ty = rewriter.vector_type(&[lanes], element);
        if pattern.is_scalar() {
            let load = |lane| {
                let indices = self.indices_of_lane(rewriter, indices, lane);
                memref::load(rewriter, base, &indices)
            };
            let elements: Vec<Value> = (0..lanes).map(load).collect();
            return rewriter.create_value(NewOp::new(vector::FROM_ELEMENTS).operands(&elements), ty);
        }
        if pattern == AccessPattern::Indexed {
            let (operands, zeros) = (self.indexed(rewriter, base, indices), self.splat(rewriter, element, 0));
            let gathered = rewriter.create_value(NewOp::new(vector::GATHER).operands(&operands).operands(&[zeros]), ty);
            return checked_as_scalars(rewriter, gathered);
        }
        let row = self.row(rewriter, base, indices, 0);
        if pattern == AccessPattern::Backward {
            let loaded = row.load(rewriter, 1 - lanes, lanes, None);
            return vector::shuffle(rewriter, [loaded; 2], (0..lanes).rev());
        }
        let masked = self.mask.map(|mask| [mask, self.splat(rewriter, element, 0)]);
        row.load(rewriter, 0, lanes, masked)
    }

    fn store(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        pattern: AccessPattern,
        stored: Value,
        base: Value,
        indices: &[Value],
    ) {
        match pattern {
            _ if pattern.is_scalar() => {
                for lane in 0..self.lanes {
                    let indices = self.indices_of_lane(rewriter, indices, lane);
                    let element = vector::extract(rewriter, stored, &[Mixed::Constant(lane)]);
                    memref::store(rewriter, element, base, &indices);
                }
            }
            AccessPattern::Indexed => {
                let operands = self.indexed(rewriter, base, indices);
                let scatter = rewriter.create(NewOp::new(vector::SCATTER).operands(&operands).operands(&[stored]));
                vector::set_in_row(rewriter, scatter);
            }
            AccessPattern::Backward => {
                let row = self.row(rewriter, base, indices, 0);
                let reversed = vector::shuffle(rewriter, [stored; 2], (0..self.lanes).rev());
                row.store(rewriter, 1 - self.lanes, reversed, None);
            }
            _ => {
                let row = self.row(rewriter, base, indices, 0);
                row.store(rewriter, 0, stored, self.mask);
            }
        }
    }

    fn indices_of_lane(&self, rewriter: &mut Rewriter<'_>, indices: &[Value], lane: i64) -> Vec<Value> {
        let index = |&index: &Value| match self.plan.uniformity.of(index) {
            Progression::Uniform => self.scalars.get(index),
            Progression::Strided(stride) => compute::add_constant(rewriter, self.scalars.get(index), lane * stride),
            Progression::Varying => vector::extract(rewriter, self.vectors[&index], &[Mixed::Constant(lane)]),
        };
        indices.iter().map(index).collect()
    }

    /// The place that `lane` accesses.
    pub(super) fn row(&mut self, rewriter: &mut Rewriter<'_>, base: Value, indices: &[Value], lane: i64) -> Row {
        let (mut indices, last) = (self.indices_of_lane(rewriter, indices, lane), indices.len() - 1);
        indices.swap(unit_dim(rewriter, base).unwrap_or(last), last);
        Row { view: self.versions.contiguous_view(rewriter, base), indices }
    }

    /// The operands of a gather or scatter, but for the last.
    fn indexed(&mut self, rewriter: &mut Rewriter<'_>, base: Value, indices: &[Value]) -> Vec<Value> {
        let (mut start, unit) = (indices.to_vec(), unit_dim(rewriter, base).unwrap_or(indices.len() - 1));
        start[unit] = arith::index(rewriter, 0);
        let (row, offsets) = (self.row(rewriter, base, &start, 0), self.offsets(rewriter, indices[unit]));
        let mask = self.mask.unwrap_or_else(|| self.splat(rewriter, Type::I1, 1));
        [&[row.view], &row.indices[..], &[offsets, mask]].concat()
    }

    /// The lanes of `index`, as `i32` if they were widened from no more than that.
    fn offsets(&self, rewriter: &mut Rewriter<'_>, index: Value) -> Value {
        let cast = rewriter
            .defining_op(index)
            .filter(|&op| matches!(rewriter.kind(op), arith::INDEX_CAST | arith::INDEX_CASTUI));
        let narrow = cast.map(|op| (rewriter.kind(op), rewriter.operand(op, 0)));
        match narrow.map(|(kind, source)| (kind, source, rewriter.width(rewriter.ty(source)))) {
            Some((arith::INDEX_CAST, source, Some(32))) => self.vector(rewriter, source),
            Some((kind, source, Some(..32))) => {
                let (extend, source) = (
                    if kind == arith::INDEX_CAST { arith::EXTSI } else { arith::EXTUI },
                    self.vector(rewriter, source),
                );
                arith::cast(rewriter, extend, source, Type::I32)
            }
            _ => self.vector(rewriter, index),
        }
    }
}
