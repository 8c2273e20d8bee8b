//! What memrefs and tensors share: element access, sizes, casts and reshapes.

use tightloop_ir::dialect::{Access, Mixed, Slice, reassociation};
use tightloop_ir::{DYNAMIC, Layout, Op, Type};

use super::array::{Array, Dims, check_index, invalid_shape, mismatch, row_major};
use super::datum::Datum;
use super::execution::{Execution, Flow};
use crate::Trap;

impl Execution<'_> {
    pub(super) fn access(&self, op: Op) -> Result<Access, Trap> {
        Access::of(self.module, op).ok_or_else(|| self.unsupported(op))
    }

    pub(super) fn load_element(&mut self, op: Op) -> Result<Flow, Trap> {
        let array = self.operand(op, 0).array()?;
        let element = array.load(array.position(&self.indices(&self.module.operands(op)[1..])?)?)?;
        self.give(op, element)
    }

    /// Stores the first operand of `op` at the indices that follow the second.
    pub(super) fn store_element(&self, op: Op, array: &Array) -> Result<(), Trap> {
        array.store(array.position(&self.indices(&self.module.operands(op)[2..])?)?, self.operand(op, 0))
    }

    pub(super) fn dim(&mut self, op: Op) -> Result<Flow, Trap> {
        let (array, dim) = (self.operand(op, 0).array()?, self.signed(self.module.operand(op, 1))?);
        check_index(dim, array.shape.len() as i64)?;
        self.give(op, Datum::index(array.shape[dim as usize]))
    }

    pub(super) fn rank(&mut self, op: Op) -> Result<Flow, Trap> {
        self.give(op, Datum::index(self.operand(op, 0).array()?.shape.len() as i64))
    }

    pub(super) fn cast(&mut self, op: Op) -> Result<Flow, Trap> {
        let source = self.consume(op, self.module.operand(op, 0));
        self.check_type(source.array()?, self.result_type(op))?;
        self.give(op, source)
    }

    /// Checks that `array` has what `ty` states of its sizes and layout. A stride that no access uses may be anything.
    pub(super) fn check_type(&self, array: &Array, ty: Type) -> Result<(), Trap> {
        let Some(shape) = self.module.shape(ty) else { return Ok(()) };
        let agrees = |stated: i64, found: i64| stated == DYNAMIC || stated == found;
        let mut fits = shape.len() == array.shape.len() && shape.iter().zip(&array.shape).all(|(&a, &b)| agrees(a, b));
        if let Some(memref) = self.module.as_memref(ty).filter(|_| fits && !array.shape.contains(&0)) {
            let layout = memref.strided().ok_or_else(|| self.unsupported_type(ty))?;
            let is_identity = memref.layout == Layout::Identity;
            let strides = if is_identity { row_major(&array.shape) } else { layout.strides[..].into() };
            fits = agrees(layout.offset, array.offset)
                && (0..shape.len()).all(|dim| array.shape[dim] == 1 || agrees(strides[dim], array.strides[dim]));
        }
        if fits {
            return Ok(());
        }
        let (ty, Array { shape, strides, offset, .. }) = (self.module.display_type(ty), array);
        Err(mismatch(format!("expected {ty}, found the sizes {shape:?} with strides {strides:?} and offset {offset}")))
    }

    /// The offsets, sizes and strides of the slice of `op`.
    pub(super) fn slice_of(&self, op: Op) -> Result<(Slice, [Dims; 3]), Trap> {
        let slice = Slice::of(self.module, op).ok_or_else(|| self.unsupported(op))?;
        let lists = [self.mixed(&slice.offsets)?, self.mixed(&slice.sizes)?, self.mixed(&slice.strides)?];
        Ok((slice, lists))
    }

    pub(super) fn collapse_shape(&mut self, op: Op) -> Result<Flow, Trap> {
        let source = self.array(self.module.operand(op, 0))?;
        let (mut shape, mut strides) = (Dims::new(), Dims::new());
        for group in reassociation(self.module, op).unwrap_or_default() {
            let (mut size, mut stride) = (1_i64, group.last().map_or(1, |&dim| source.strides[dim]));
            for &dim in group.iter().rev().filter(|&&dim| source.shape[dim] != 1) {
                if size == 1 {
                    stride = source.strides[dim];
                } else if source.strides[dim] != stride.wrapping_mul(size) && !source.shape.contains(&0) {
                    let Array { shape, strides, .. } = &*source;
                    return Err(mismatch(format!("the sizes {shape:?} with strides {strides:?} are not contiguous")));
                }
                size = size.checked_mul(source.shape[dim]).ok_or_else(|| invalid_shape(&source.shape))?;
            }
            shape.push(size);
            strides.push(stride);
        }
        self.reshape(op, &source, shape, strides)
    }

    pub(super) fn expand_shape(&mut self, op: Op) -> Result<Flow, Trap> {
        let operands = self.module.operands(op);
        let source = self.array(operands[0])?;
        let shape = self.mixed(&Mixed::list(self.module, op, "static_output_shape", &operands[1..]))?;
        let mut strides = Dims::from_elem(1, shape.len());
        for (dim, group) in reassociation(self.module, op).unwrap_or_default().iter().enumerate() {
            let mut size = 1_i64;
            for &part in group.iter().rev() {
                strides[part] = source.strides[dim].wrapping_mul(size);
                size = size.checked_mul(shape[part]).ok_or_else(|| invalid_shape(&shape))?;
            }
            if size != source.shape[dim] {
                return Err(mismatch(format!("the sizes {:?} cannot expand to {shape:?}", source.shape)));
            }
        }
        self.reshape(op, &source, shape, strides)
    }

    fn reshape(&mut self, op: Op, source: &Array, shape: Dims, strides: Dims) -> Result<Flow, Trap> {
        let view = source.view(source.offset, shape, strides)?;
        self.check_type(&view, self.result_type(op))?;
        self.give(op, view)
    }
}
