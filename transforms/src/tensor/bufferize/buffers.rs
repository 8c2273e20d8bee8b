//! Making, copying, converting and freeing buffers. Every buffer that the pass allocates has the identity layout.

use tightloop_interfaces::Subset;
use tightloop_ir::dialect::{Mixed, memref};
use tightloop_ir::{DYNAMIC, Layout, MemRefType, NewOp, Op, Strided, Type, TypeKind, Use, Value};

use super::storage::{Place, Tenure};
use super::{Bufferizer, Outcome, ParameterLayout};

/// Types.
impl Bufferizer<'_, '_> {
    /// The memref type with the shape and elements of the tensor or memref type `ty`.
    pub(super) fn memref_type(&mut self, ty: Type, layout: ParameterLayout) -> Type {
        let element = self.cx.element_type(ty);
        let Some(shape) = self.cx.shape(ty).map(<[i64]>::to_vec) else {
            return self.cx.intern_type(TypeKind::UnrankedMemRef(element, None));
        };
        let mut strides = vec![DYNAMIC; shape.len()];
        if let (Some(last), ParameterLayout::ContiguousRows) = (strides.last_mut(), layout) {
            *last = 1;
        }
        let strided = Layout::Strided(Strided { strides, offset: DYNAMIC });
        self.cx.memref_type(
            &shape,
            element,
            if layout == ParameterLayout::Identity { Layout::Identity } else { strided },
        )
    }

    pub(super) fn owned_type(&mut self, tensor: Value) -> Type {
        let ty = self.cx.ty(tensor);
        self.memref_type(ty, ParameterLayout::Identity)
    }

    /// Whether the layout of `memref` is sure to be one that the type `to` describes.
    pub(super) fn fits(&self, memref: Value, to: Type) -> bool {
        let Some(to) = self.cx.as_memref(to) else { return true };
        let Some(from) = self.cx.as_memref(self.cx.ty(memref)) else { return false };
        let agree = |from: i64, to: i64| to == DYNAMIC || from == to;
        let strides_agree = |(from, to): (Strided, Strided)| {
            agree(from.offset, to.offset) && from.strides.iter().zip(to.strides).all(|(&from, to)| agree(from, to))
        };
        // The identity layout of a dynamic shape says more than its strides do.
        let is_implied =
            |to: &MemRefType| to.layout != Layout::Identity || !to.shape.iter().skip(1).any(|&size| size == DYNAMIC);
        from.memory_space == to.memory_space
            && (from.layout == to.layout
                || is_implied(to) && from.strided().zip(to.strided()).is_some_and(strides_agree))
    }

    pub(super) fn cast(&mut self, memref: Value, to: Type) -> Value {
        if self.cx.ty(memref) == to {
            return memref;
        }
        self.cx.create_value(NewOp::new(memref::CAST).operands(&[memref]), to)
    }

    /// `memref` with the shape that the type of `tensor` has, in the layout that it has now.
    pub(super) fn cast_for(&mut self, memref: Value, tensor: Value) -> Value {
        let ty = self.cx.ty(tensor);
        let to = match (self.cx.as_memref(self.cx.ty(memref)), self.cx.shape(ty)) {
            (Some(from), Some(shape)) => {
                let mut to = from.clone();
                to.shape = shape.into();
                self.cx.intern_type(TypeKind::MemRef(to))
            }
            _ => self.memref_type(ty, ParameterLayout::Dynamic),
        };
        self.cast(memref, to)
    }
}

/// Allocation.
impl Bufferizer<'_, '_> {
    /// The memref that holds `tensor`.
    pub(super) fn read(&self, tensor: Value) -> Value {
        self.storage.home(tensor).1
    }

    /// Records that `tensor` is what `place` holds now.
    pub(super) fn settle(&mut self, tensor: Value, place: Place) {
        let memref = self.cast_for(self.storage.memref(place), tensor);
        self.storage.settle(tensor, place, memref);
    }

    /// Replaces `op`, whose one result is what `place` holds now.
    pub(super) fn finish(&mut self, op: Op, place: Place) -> Outcome {
        self.settle(self.cx.result(op), place);
        self.cx.erase(op);
        Ok(())
    }

    pub(super) fn sizes(&mut self, memref: Value) -> Vec<Mixed> {
        let rank = self.cx.shape(self.cx.ty(memref)).map_or(0, <[i64]>::len);
        (0..rank).map(|dim| memref::size(self.cx, memref, dim)).collect()
    }

    /// A buffer that nobody owns yet.
    pub(super) fn allocate_unowned(&mut self, element: Type, sizes: &[Mixed]) -> Value {
        let (shape, dynamic) = Mixed::split(sizes);
        let ty = self.cx.memref_type(&shape, element, Layout::Identity);
        memref::alloc(self.cx, ty, &dynamic)
    }

    /// A buffer for a tensor of the type `ty`, which the current scope owns.
    pub(super) fn allocate(&mut self, ty: Type, sizes: &[Mixed]) -> Place {
        let memref = self.allocate_unowned(self.cx.element_type(ty), sizes);
        self.storage.add_buffer(memref, Tenure::Owned)
    }

    pub(super) fn copy(&mut self, from: Value, to: Value) {
        self.cx.create(NewOp::new(memref::COPY).operands(&[from, to]));
    }

    /// A fresh buffer for `op`, which nobody owns yet, of the shape of `tensor`.
    pub(super) fn duplicate_unowned(&mut self, op: Op, tensor: Value, with_contents: bool) -> Outcome<Value> {
        let (place, mut memref) = self.storage.home(tensor);
        if self.cx.shape(self.cx.ty(memref)).is_none() {
            memref = self.storage.memref(place);
        }
        let Some(element) = self.cx.as_memref(self.cx.ty(memref)).map(|ty| ty.element) else {
            return Err(self.cx.unsupported(op, "needs a copy of a tensor whose rank is unknown"));
        };
        let sizes = self.sizes(memref);
        let fresh = self.allocate_unowned(element, &sizes);
        if with_contents && !self.storage.buffer(place).is_blank {
            self.copy(memref, fresh);
        }
        Ok(fresh)
    }

    /// A copy of `tensor`, which the current scope owns.
    pub(super) fn duplicate(&mut self, op: Op, tensor: Value) -> Outcome<Place> {
        let fresh = self.duplicate_unowned(op, tensor, true)?;
        Ok(self.storage.add_buffer(fresh, Tenure::Owned))
    }

    /// Whether the op of `target` may overwrite that operand, in `part` or else wholly. If so, it is taken to do that.
    pub(super) fn claim(
        &mut self,
        target: Use,
        part: Option<&Subset>,
        reads_first: bool,
    ) -> Result<Place, &'static str> {
        let place = self.storage.home(self.cx.operand(target.op, target.index)).0;
        let conflict = self.storage.conflict(self.cx, target, part, reads_first);
        if let Some(reason) = conflict.or(self.options.always_copies.then_some("every write is to copy first")) {
            return Err(reason);
        }
        let buffer = self.storage.buffer_mut(place);
        (buffer.is_written, buffer.is_blank) = (true, false);
        Ok(place)
    }

    /// The place of the operand `target` if its op may overwrite it, in `part` or else wholly; otherwise a copy.
    pub(super) fn writable(&mut self, target: Use, part: Option<&Subset>) -> Outcome<Place> {
        self.claim(target, part, false).or_else(|reason| {
            self.explain_copy(target, reason);
            self.duplicate(target.op, self.cx.operand(target.op, target.index))
        })
    }

    pub(super) fn explain_copy(&mut self, operand: Use, reason: &str) {
        let place = self.storage.home(self.cx.operand(operand.op, operand.index)).0;
        if self.cx.wants_remarks() && !self.storage.buffer(place).is_blank {
            let message = format!("'{}' copies operand #{}: {reason}", self.cx.name(operand.op), operand.index);
            self.cx.remark(operand.op, message);
        }
    }

    /// A buffer with the contents of the operand `used`, for a new owner. `owned` lists what the scope that ends at this
    /// op still has to free; a buffer that is given away leaves that list.
    pub(super) fn hand_over(&mut self, used: Use, owned: &mut Vec<Place>) -> Outcome<Value> {
        let tensor = self.cx.operand(used.op, used.index);
        let (place, ty) = (self.storage.home(tensor).0, self.owned_type(tensor));
        let position = owned.iter().position(|&own| own == place).filter(|_| !self.storage.buffer(place).is_exposed);
        let memref = match position {
            Some(position) => self.storage.memref(owned.remove(position)),
            None => {
                self.explain_copy(used, "the value that it becomes needs a buffer of its own");
                self.duplicate_unowned(used.op, tensor, true)?
            }
        };
        Ok(self.cast(memref, ty))
    }

    pub(super) fn free(&mut self, places: Vec<Place>) {
        for place in places {
            self.storage.disown(place);
            self.cx.create(NewOp::new(memref::DEALLOC).operands(&[self.storage.memref(place)]));
        }
    }

    /// Frees the buffers of `tensors` that the current scope owns and no longer needs.
    pub(super) fn free_if_dead(&mut self, tensors: &[Value]) {
        for &tensor in tensors {
            let Some(place) = self.storage.has_home(tensor).then(|| self.storage.home(tensor).0) else { continue };
            let whole = self.storage.buffer(place).place;
            if self.storage.can_give_away(whole) && self.storage.is_vacant(self.cx, whole) {
                self.free(vec![whole]);
            }
        }
    }
}
