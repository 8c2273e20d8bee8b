//! The ops that look at a tensor, view it or replace a part of it.

use tightloop_interfaces::{Subset, SubsetInsertion};
use tightloop_ir::dialect::{Access, Slice, memref, tensor};
use tightloop_ir::{DYNAMIC, Layout, NewOp, Op, Use, Value};

use super::storage::Place;
use super::{Bufferizer, Outcome};

impl Bufferizer<'_, '_> {
    pub(super) fn rewrite_query(&mut self, op: Op) -> Outcome {
        let mut operands = self.cx.operands(op).to_vec();
        operands[0] = self.read(operands[0]);
        let (kind, ty) = (self.cx.kind(op), self.cx.ty(self.cx.result(op)));
        let query = NewOp::new(if kind == tensor::DIM { memref::DIM } else { memref::RANK }).operands(&operands);
        let answer = self.cx.create_value(query, ty);
        self.cx.replace(op, &[answer]);
        Ok(())
    }

    pub(super) fn rewrite_cast(&mut self, op: Op) -> Outcome {
        let ((place, source), result) = (self.storage.home(self.cx.operand(op, 0)), self.cx.result(op));
        // The memref of the place may know the layout that an unranked cast has hidden.
        let (whole, ty) = (self.storage.memref(place), self.cx.ty(result));
        let agrees = self.cx.shape(self.cx.ty(whole)).zip(self.cx.shape(ty)).is_none_or(|(known, claimed)| {
            known.len() == claimed.len() && known.iter().zip(claimed).all(|(a, b)| a == b || a.min(b) == &DYNAMIC)
        });
        let memref = self.cast_for(if agrees { whole } else { source }, result);
        // A cast that is sure to fail gets a place of its own, so that every place agrees with its tensors' types.
        let place = if agrees { place } else { self.storage.add_view(memref, place, None) };
        self.storage.settle(result, place, memref);
        self.cx.erase(op);
        Ok(())
    }

    pub(super) fn rewrite_reshape(&mut self, op: Op) -> Outcome {
        let source = self.cx.operand(op, 0);
        let (mut place, mut memref) = self.storage.home(source);
        if self.cx.as_memref(self.cx.ty(memref)).is_some_and(|ty| ty.layout != Layout::Identity) {
            self.explain_copy(Use { op, index: 0 }, "it may not be contiguous");
            place = self.duplicate(op, source)?;
            memref = self.storage.memref(place);
        }
        let kind = if self.cx.kind(op) == tensor::EXPAND_SHAPE { memref::EXPAND_SHAPE } else { memref::COLLAPSE_SHAPE };
        let (mut sizes, mut ty) = (self.cx.operands(op)[1..].to_vec(), self.owned_type(self.cx.result(op)));
        let mut shape = self.cx.property(op, "static_output_shape");
        // Beside a memref of rank 0, every size must be known to be 1.
        let [from, to] = [self.cx.ty(memref), ty].map(|ty| self.cx.shape(ty).map_or(0, <[i64]>::len));
        if from == 0 || to == 0 {
            let (ones, element) = (vec![1; from + to], self.cx.element_type(ty));
            let unit = self.cx.memref_type(&ones, element, Layout::Identity);
            if to == 0 {
                memref = self.cast(memref, unit);
            } else {
                (ty, shape) = (unit, Some(self.cx.i64_array_attr(&ones)));
                sizes.clear();
            }
        }
        let new = NewOp::new(kind).operands(&[memref]).operands(&sizes).property("static_output_shape", shape);
        let new = new.property("reassociation", self.cx.property(op, "reassociation"));
        let view = self.cx.create_value(new, ty);
        let view = self.storage.add_view(view, place, None);
        self.finish(op, view)
    }

    pub(super) fn rewrite_extract_slice(&mut self, op: Op) -> Outcome {
        let (place, whole) = self.storage.home(self.cx.operand(op, 0));
        let view = self.subview(op, whole, self.cx.result(op))?;
        let view = self.storage.add_view(view, place, Subset::of_slice(self.cx, op));
        self.finish(op, view)
    }

    pub(super) fn rewrite_insert_slice(&mut self, op: Op) -> Outcome {
        let (source, destination) = (self.cx.operand(op, 0), self.cx.operand(op, 1));
        if self.is_in_place_already(op) {
            return self.finish(op, self.storage.home(destination).0);
        }
        let place = self.writable(Use { op, index: 1 }, Subset::of_slice(self.cx, op).as_ref())?;
        self.copy_into_slice(op, self.read(source), place)?;
        self.finish(op, place)
    }

    /// Whether the source of the slice insertion `op` is a view of just the part that it replaces.
    pub(super) fn is_in_place_already(&self, op: Op) -> bool {
        let [source, destination] = [0, 1].map(|position| self.storage.home(self.cx.operand(op, position)).0);
        Subset::of_slice(self.cx, op).is_some_and(|part| self.storage.is_part(source, destination, &part))
    }

    /// Copies `source` to the part of `place` that the slice insertion `op` names.
    pub(super) fn copy_into_slice(&mut self, op: Op, source: Value, place: Place) -> Outcome {
        let whole = self.cast_for(self.storage.memref(place), self.cx.operand(op, 1));
        let view = self.subview(op, whole, self.cx.operand(op, 0))?;
        self.copy(source, view);
        Ok(())
    }

    /// Loads, stores, transfers, gathers and scatters.
    pub(super) fn rewrite_access(&mut self, op: Op, access: &Access) -> Outcome {
        let mut operands = self.cx.operands(op).to_vec();
        if access.stored.is_none() {
            operands[access.base_position] = self.read(access.base);
            let types = self.cx.types_of(self.cx.results(op));
            let load = match self.cx.kind(op) {
                tensor::EXTRACT => self.cx.create(NewOp::new(memref::LOAD).operands(&operands).results(&types)),
                _ => self.cx.create_like(op, &operands, &types),
            };
            let loaded = self.cx.result(load);
            self.cx.replace(op, &[loaded]);
            return Ok(());
        }
        let part = self.cx.interface::<dyn SubsetInsertion>(op).and_then(|insertion| insertion.subset(self.cx, op));
        let place = self.writable(Use { op, index: access.base_position }, part.as_ref())?;
        operands[access.base_position] = self.cast_for(self.storage.memref(place), access.base);
        match self.cx.kind(op) {
            tensor::INSERT => self.cx.create(NewOp::new(memref::STORE).operands(&operands)),
            _ => self.cx.create_like(op, &operands, &[]),
        };
        if self.cx.results(op).is_empty() {
            self.cx.erase(op);
            return Ok(());
        }
        self.finish(op, place)
    }

    /// The view of `whole` that the slice op `op` names, with the rank of the tensor `part`.
    fn subview(&mut self, op: Op, whole: Value, part: Value) -> Outcome<Value> {
        let slice = Slice::of(self.cx, op);
        let kept =
            slice.as_ref().zip(self.cx.shape(self.cx.ty(part))).and_then(|(slice, shape)| slice.kept_dims(shape));
        let (slice, kept) =
            slice.zip(kept).ok_or_else(|| self.cx.invalid(op, "needs a slice of the shape of its tensor"))?;
        Ok(memref::subview(self.cx, whole, &slice, &kept))
    }
}
