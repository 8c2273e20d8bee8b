//! The `memref` dialect.

use tightloop_ir::dialect::arith::AtomicKind;
use tightloop_ir::dialect::memref;
use tightloop_ir::{AttrKind, DYNAMIC, Op, Type};

use super::array::{Array, Dims};
use super::datum::{Datum, Word};
use super::execution::{Execution, Flow};
use super::memory::Owner;
use crate::Trap;

impl Execution<'_> {
    pub(super) fn memref(&mut self, op: Op) -> Result<Flow, Trap> {
        let module = self.module;
        match module.kind(op) {
            memref::LOAD => self.load_element(op),
            memref::STORE => self.store_element(op, self.operand(op, 1).array()?).map(|()| Flow::Next),
            memref::ATOMIC_RMW => self.atomic_rmw(op),
            kind @ (memref::ALLOC | memref::ALLOCA) => {
                let shape = self.shape_with(self.result_type(op), module.segment(op, 0))?;
                let owner = if kind == memref::ALLOC { Owner::Heap } else { self.calls.stack() };
                let array = self.allocate(self.result_type(op), shape, owner)?;
                self.give(op, array)
            }
            memref::GET_GLOBAL => self.get_global(op),
            memref::GLOBAL => Err(self.unsupported(op)),
            memref::DIM => self.dim(op),
            memref::RANK => self.rank(op),
            memref::CAST | memref::ASSUME_ALIGNMENT => self.cast(op),
            memref::COLLAPSE_SHAPE => self.collapse_shape(op),
            memref::EXPAND_SHAPE => self.expand_shape(op),
            _ => self.on_whole_memref(op, &*self.array(module.operand(op, 0))?),
        }
    }

    fn on_whole_memref(&mut self, op: Op, source: &Array) -> Result<Flow, Trap> {
        let module = self.module;
        match module.kind(op) {
            memref::DEALLOC => self.memory.free(&source.buffer).map(|()| Flow::Next),
            memref::COPY => self.operand(op, 1).array()?.copy_from(source).map(|()| Flow::Next),
            memref::SUBVIEW => {
                let (slice, [offsets, sizes, steps]) = self.slice_of(op)?;
                let by_shape = || slice.kept_dims(module.shape(self.result_type(op))?);
                let kept =
                    memref::subview_kept_dims(module, op).or_else(by_shape).ok_or_else(|| self.unsupported(op))?;
                self.give(op, source.slice(&offsets, &sizes, &steps)?.keep_dims(&kept))
            }
            memref::REINTERPRET_CAST => {
                let (_, [offsets, sizes, strides]) = self.slice_of(op)?;
                let view = source.view(offsets[0], sizes, strides)?;
                self.check_type(&view, self.result_type(op))?;
                self.give(op, view)
            }
            memref::TRANSPOSE => {
                let order =
                    module.property(op, "permutation").and_then(|map| module.as_affine_map(map)?.as_permutation());
                self.give(op, source.clone().keep_dims(&order.ok_or_else(|| self.unsupported(op))?))
            }
            memref::EXTRACT_ALIGNED_POINTER_AS_INDEX => {
                self.expose(&source.buffer);
                self.give(op, Word::new(source.buffer.address))
            }
            _ => {
                let buffer = Array { offset: 0, ..source.clone().keep_dims(&[]) };
                let integers = std::iter::once(&source.offset).chain(&source.shape).chain(&source.strides);
                Ok(self.finish(op, std::iter::once(buffer.into()).chain(integers.copied().map(Datum::index))))
            }
        }
    }

    /// Memory for a memref of type `ty`. What its layout leaves open is chosen to be compact.
    pub(super) fn allocate(&mut self, ty: Type, shape: Dims, owner: Owner) -> Result<Array, Trap> {
        let item = self.item(self.module.element_type(ty))?;
        let Some(memref) = self.module.as_memref(ty) else { return Array::new(&mut self.memory, item, shape, owner) };
        let layout = memref.strided().ok_or_else(|| self.unsupported_type(ty))?;
        let (mut strides, mut compact) = (Dims::from_slice(&layout.strides), 1_i64);
        for (stride, &size) in strides.iter_mut().zip(&shape).rev() {
            if *stride == DYNAMIC {
                *stride = compact;
            }
            compact = stride.saturating_mul(size);
        }
        let offset = if layout.offset == DYNAMIC { 0 } else { layout.offset };
        Array::with_layout(&mut self.memory, item, shape, strides, offset, owner)
    }

    fn get_global(&mut self, op: Op) -> Result<Flow, Trap> {
        let (module, ty) = (self.module, self.result_type(op));
        let global = self.symbol(op, module.property(op, "name").and_then(|name| module.as_symbol(name)))?;
        if !self.globals.contains_key(&global) {
            let array = self.allocate(ty, self.shape_with(ty, &[])?, Owner::Global)?;
            let initial = module.property(global, "initial_value");
            if initial.is_none_or(|initial| *module.attr_kind(initial) != AttrKind::Unit) {
                array.fill(self.literal(global, ty, initial)?)?;
            }
            array.buffer.is_constant.set(module.property(global, "constant").is_some());
            self.globals.insert(global, array.into());
        }
        self.give(op, self.globals[&global].clone())
    }

    fn atomic_rmw(&mut self, op: Op) -> Result<Flow, Trap> {
        let module = self.module;
        let kind = module.property(op, "kind").and_then(|kind| AtomicKind::from_number(module.as_integer(kind)?));
        let (kind, array) = (kind.ok_or_else(|| self.unsupported(op))?, self.array(module.operand(op, 1))?);
        let position = array.position(&self.indices(&module.operands(op)[2..])?)?;
        let old = array.load_word(position, 0)?;
        array.store_word(
            position,
            0,
            self.combine(kind.op_kind(), array.item.format, old, self.operand(op, 0).word()?)?,
        )?;
        self.give(op, old)
    }
}
