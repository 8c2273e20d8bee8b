//! Where tensors meet memrefs, and ops that the pass does not know.

use tightloop_interfaces::{Effect, own_effects};
use tightloop_ir::dialect::{bufferization, func, memref, ub};
use tightloop_ir::{Module, NewOp, Op, Traits, Type, Use, Value};

use super::storage::{Place, Tenure};
use super::{Bufferizer, Outcome, ParameterLayout, touches_tensors};
use crate::analysis::alias::{Alias, Root, alias};

/// Every op is checked against every tensor that is still a view of a memref, so this bounds the time.
const MOST_BORROWED: usize = 64;

impl Bufferizer<'_, '_> {
    /// The tensor is a view of the memref until the program writes that.
    pub(super) fn rewrite_to_tensor(&mut self, op: Op) -> Outcome {
        let (source, result) = (self.cx.operand(op, 0), self.cx.result(op));
        let [is_restrict, is_writable] = ["restrict", "writable"].map(|name| self.cx.property(op, name).is_some());
        let place = self
            .storage
            .add_buffer(source, if is_restrict && is_writable { Tenure::Writable } else { Tenure::ReadOnly });
        let is_plain =
            self.cx.as_memref(self.cx.ty(source)).is_none_or(|ty| ty.memory_space.is_none() && ty.strided().is_some());
        if is_plain && self.storage.borrowed().len() < MOST_BORROWED {
            self.storage.borrowed().push((place, is_restrict));
            return self.finish(op, place);
        }
        self.storage.settle(result, place, source);
        let copy = self.duplicate(op, result)?;
        self.finish(op, copy)
    }

    /// Copies the tensors that are views of memory which `op` may write or free.
    pub(super) fn save_borrowed_tensors(&mut self, op: Op) -> Outcome {
        let mut borrowed = std::mem::take(self.storage.borrowed());
        borrowed.retain(|&(place, _)| !self.storage.is_vacant(self.cx, place));
        if !borrowed.is_empty() && !self.materializes_in_place(op) {
            let (roots, is_open) = written_roots(self.cx, op);
            let is_threatened = |&mut (place, is_restrict): &mut (Place, bool)| {
                let own = Root::of(self.cx, self.storage.memref(place));
                roots.iter().any(|&root| if is_restrict { root == own } else { !root.is_distinct_from(own) })
                    || is_open
                        && (matches!(own, Root::Global(_))
                            || !is_restrict && matches!(own, Root::Parameter(_) | Root::Unknown(_)))
            };
            for (place, _) in borrowed.extract_if(.., is_threatened).collect::<Vec<_>>() {
                self.cx.remark(op, "a tensor is copied here: this may write the memref that it was made from");
                for tensor in self.storage.evict(self.cx, place) {
                    let copy = self.duplicate(op, tensor)?;
                    self.settle(tensor, copy);
                }
            }
        }
        *self.storage.borrowed() = borrowed;
        Ok(())
    }

    pub(super) fn rewrite_materialize(&mut self, op: Op) -> Outcome {
        let (source, destination) = (self.cx.operand(op, 0), self.cx.operand(op, 1));
        if !self.is_tensor(destination) {
            if !self.materializes_in_place(op) {
                self.copy(self.read(source), destination);
            }
            self.cx.erase(op);
            return Ok(());
        }
        let mut place = self.storage.home(destination).0;
        if place != self.storage.home(source).0 {
            place = match self.claim(Use { op, index: 1 }, None, false) {
                Ok(place) => place,
                Err(_) => {
                    let fresh = self.duplicate_unowned(op, destination, false)?;
                    self.storage.add_buffer(fresh, Tenure::Owned)
                }
            };
            let target = self.cast_for(self.storage.memref(place), destination);
            self.copy(self.read(source), target);
        }
        self.finish(op, place)
    }

    pub(super) fn rewrite_to_buffer(&mut self, op: Op) -> Outcome {
        let (tensor, ty) = (self.cx.operand(op, 0), self.cx.ty(self.cx.result(op)));
        let is_read_only = self.cx.property(op, "read_only").is_some();
        let memref = if escapes(self.cx, op, is_read_only) {
            self.cx.remark(op, "this is a copy that the pass does not free: the memref may outlive its block");
            self.duplicate_unowned(op, tensor, true)?
        } else {
            let place = match self.fits(self.read(tensor), ty) {
                true if is_read_only => self.storage.home(tensor).0,
                true => self.writable(Use { op, index: 0 }, None)?,
                false => self.duplicate(op, tensor)?,
            };
            self.storage.buffer_mut(place).is_exposed = true;
            self.cast_for(self.storage.memref(place), tensor)
        };
        if !self.fits(memref, ty) {
            return Err(self.cx.unsupported(op, "needs a layout or a memory space that a fresh buffer does not have"));
        }
        let memref = self.cast(memref, ty);
        self.cx.replace(op, &[memref]);
        Ok(())
    }

    pub(super) fn rewrite_unknown(&mut self, op: Op) -> Outcome {
        let takes_tensors = |block| !self.tensors_among(self.cx.arguments(block)).is_empty();
        let has_tensors = touches_tensors(self.cx, op);
        let is_opaque = self.options.allows_unknown_ops && self.cx.regions(op).is_empty();
        if has_tensors && !is_opaque || self.cx.child_blocks(op).any(takes_tensors) {
            return Err(self.cx.unsupported(op, "takes or gives a tensor, and cannot be bufferized"));
        }
        if self.cx.walk(op).skip(1).any(|inner| touches_tensors(self.cx, inner)) {
            for region in self.cx.regions(op).to_vec() {
                if self.cx.entry(region).is_some() {
                    self.storage.open_scope(true);
                    self.rewrite_graph(region)?;
                }
            }
        }
        if has_tensors {
            self.keep_tensors(op);
        }
        Ok(())
    }

    /// Gives `value`, a tensor, the type `memref`. Its users keep a stand-in of the old type until their turn comes.
    pub(super) fn retype(&mut self, value: Value, memref: Type, tenure: Tenure) -> Place {
        let stand_in = self.stand_in(value);
        self.cx.set_type(value, memref);
        let place = self.storage.add_buffer(value, tenure);
        self.storage.settle(stand_in, place, value);
        place
    }

    fn stand_in(&mut self, tensor: Value) -> Value {
        let ty = self.cx.ty(tensor);
        let op = self.cx.create(NewOp::new(ub::POISON).results(&[ty]));
        let stand_in = self.cx.result(op);
        self.cx.erase(op);
        self.cx.replace_uses(tensor, stand_in);
        stand_in
    }

    fn keep_tensors(&mut self, op: Op) {
        let unit = self.cx.unit_attr();
        for (index, tensor) in self.cx.operands(op).to_vec().into_iter().enumerate() {
            if self.is_tensor(tensor) {
                let ((place, memref), ty) = (self.storage.home(tensor), self.cx.ty(tensor));
                // The results may come to be views of it.
                self.storage.buffer_mut(place).is_exposed = true;
                let tensor = self.cx.create_value(NewOp::new(bufferization::TO_TENSOR).operands(&[memref]), ty);
                self.cx.set_operand(op, index, tensor);
            }
        }
        self.cx.after(op);
        for result in self.tensors_among(self.cx.results(op)) {
            let (stand_in, ty) =
                (self.stand_in(result), self.memref_type(self.cx.ty(result), ParameterLayout::Dynamic));
            let memref = self
                .cx
                .create_value(NewOp::new(bufferization::TO_BUFFER).operands(&[result]).property("read_only", unit), ty);
            let place = self.storage.add_buffer(memref, Tenure::ReadOnly);
            self.settle(stand_in, place);
        }
    }

    fn materializes_in_place(&self, op: Op) -> bool {
        self.cx.kind(op) == bufferization::MATERIALIZE_IN_DESTINATION
            && alias(self.cx, self.read(self.cx.operand(op, 0)), self.cx.operand(op, 1)) == Alias::Same
    }
}

/// The memory that `op` may write or free, and whether it may also write any global.
fn written_roots(module: &Module, op: Op) -> (Vec<Root>, bool) {
    let (mut written, mut is_open) = (Vec::new(), false);
    for inner in module.walk(op) {
        for effect in own_effects(module, inner) {
            match effect {
                Effect::Write(memref) | Effect::Free(memref) => written.push(memref),
                Effect::Read(_) | Effect::Allocate | Effect::Observable => {}
                _ => {
                    is_open = true;
                    written
                        .extend(module.operands(inner).iter().filter(|&&operand| module.is_memref(module.ty(operand))));
                }
            }
        }
    }
    (written.into_iter().map(|memref| Root::of(module, memref)).collect(), is_open)
}

/// Whether the result of `op`, or a view of it, may be freed by the program or be used after the block of `op` ends.
fn escapes(module: &Module, op: Op, is_read_only: bool) -> bool {
    let mut views = vec![module.result(op)];
    while let Some(view) = views.pop() {
        for Use { op: user, .. } in module.uses(view) {
            if memref::view_source(module, user).is_some() {
                views.push(module.result(user));
            } else if module
                .results(user)
                .iter()
                .any(|&result| module.is_tensor(module.ty(result)) || module.is_memref(module.ty(result)))
                || module.has_traits(user, Traits::TERMINATOR)
                || !module.regions(user).is_empty()
                || own_effects(module, user).any(|effect| match effect {
                    Effect::Unknown => !(is_read_only && module.kind(user) == func::CALL),
                    effect => matches!(effect, Effect::Free(_)),
                })
            {
                return true;
            }
            if !module.ancestors(user).any(|user| module.parent_block(user) == module.parent_block(op)) {
                return true;
            }
        }
    }
    false
}
