//! The `tensor` and `bufferization` dialects. A tensor is a row-major array that is copied before it is changed.

use std::rc::Rc;

use tightloop_ir::dialect::{Mixed, bufferization, tensor};
use tightloop_ir::{Op, Type, Value};

use super::array::{Array, Dims, advance, invalid_shape};
use super::datum::{Contents, Datum};
use super::execution::{Execution, Flow};
use super::memory::Owner;
use crate::Trap;

impl Execution<'_> {
    pub(super) fn tensor(&mut self, op: Op) -> Result<Flow, Trap> {
        let operands = self.module.operands(op);
        let result: Datum = match self.module.kind(op) {
            tensor::EXTRACT => return self.load_element(op),
            tensor::DIM => return self.dim(op),
            tensor::RANK => return self.rank(op),
            tensor::CAST => return self.cast(op),
            tensor::COLLAPSE_SHAPE => return self.collapse_shape(op),
            tensor::EXPAND_SHAPE => return self.expand_shape(op),
            tensor::YIELD => return self.yield_element(op),
            tensor::GENERATE | tensor::PAD => return self.start_generating(op),
            tensor::EMPTY => self.empty_result(op, operands)?.into(),
            kind @ (tensor::SPLAT | tensor::FROM_ELEMENTS) => {
                let (elements, sizes) = operands.split_at(if kind == tensor::SPLAT { 1 } else { operands.len() });
                let result = self.empty_result(op, sizes)?;
                for (position, &element) in result.positions().zip(elements.iter().cycle()) {
                    result.store(position, &self.values[element])?;
                }
                result.into()
            }
            tensor::INSERT => {
                let destination = self.consume(op, operands[1]);
                let result = self.writable(destination)?;
                self.store_element(op, result.array()?)?;
                result
            }
            tensor::EXTRACT_SLICE => {
                let slice = self.tensor_slice(op, &*self.array(operands[0])?, self.result_type(op))?;
                slice.duplicate(&mut self.memory)?.into()
            }
            tensor::INSERT_SLICE => {
                let destination = self.consume(op, operands[1]);
                self.insert_slice(op, destination)?
            }
            tensor::CONCAT => self.concat(op)?.into(),
            _ => return Err(self.unsupported(op)),
        };
        self.give(op, result)
    }

    pub(super) fn bufferization(&mut self, op: Op) -> Result<Flow, Trap> {
        let module = self.module;
        let source = match (module.kind(op), module.segment(op, 1)) {
            (bufferization::ALLOC_TENSOR, []) => {
                let result = self.empty_result(op, module.segment(op, 0))?;
                return self.give(op, result);
            }
            (bufferization::ALLOC_TENSOR, &[copied]) => self.array(copied)?,
            _ => self.array(module.operand(op, 0))?,
        };
        if module.kind(op) == bufferization::MATERIALIZE_IN_DESTINATION {
            let destination = self.operand(op, 1).array()?;
            if module.results(op).is_empty() {
                return destination.copy_from(&source).map(|()| Flow::Next);
            }
            source.expect_shape(&destination.shape)?;
        }
        let copy = self.allocate(self.result_type(op), source.shape.clone(), Owner::Values)?;
        copy.copy_from(&source)?;
        self.give(op, copy)
    }

    /// `tensor` itself if nothing else holds it, or else a copy.
    pub(super) fn writable(&mut self, tensor: Datum) -> Result<Datum, Trap> {
        let array = tensor.array()?;
        let is_unique = Rc::strong_count(array) == 1 && Rc::strong_count(&array.buffer) == 1;
        if is_unique { Ok(tensor) } else { array.duplicate(&mut self.memory).map(Datum::from) }
    }

    /// `destination`, with the first operand of `op` in the op's slice.
    pub(super) fn insert_slice(&mut self, op: Op, destination: Datum) -> Result<Datum, Trap> {
        let (source, result) = (self.module.operand(op, 0), self.writable(destination)?);
        self.tensor_slice(op, result.array()?, self.module.ty(source))?.copy_from(&*self.array(source)?)?;
        Ok(result)
    }

    /// The slice of `op` in `whole`, with the rank of `part`.
    fn tensor_slice(&self, op: Op, whole: &Array, part: Type) -> Result<Array, Trap> {
        let (slice, [offsets, sizes, steps]) = self.slice_of(op)?;
        let kept =
            self.module.shape(part).and_then(|shape| slice.kept_dims(shape)).ok_or_else(|| self.unsupported(op))?;
        Ok(whole.slice(&offsets, &sizes, &steps)?.keep_dims(&kept))
    }

    fn empty_result(&mut self, op: Op, sizes: &[Value]) -> Result<Array, Trap> {
        self.new_tensor(self.result_type(op), self.shape_with(self.result_type(op), sizes)?)
    }

    fn concat(&mut self, op: Op) -> Result<Array, Trap> {
        let module = self.module;
        let parts = module.operands(op).iter().map(|&part| self.array(part)).collect::<Result<Vec<_>, _>>()?;
        let dim = module.property(op, "dim").and_then(|dim| module.as_integer(dim)).unwrap_or(0) as usize;
        let mut sizes = parts[0].shape.clone();
        sizes[dim] = parts.iter().fold(0, |sum, part| sum.saturating_add(part.shape[dim]));
        let result = self.new_tensor(self.result_type(op), sizes.clone())?;
        self.check_type(&result, self.result_type(op))?;
        let (mut offsets, steps) = (Dims::from_elem(0, sizes.len()), Dims::from_elem(1, sizes.len()));
        for part in parts {
            sizes[dim] = part.shape[dim];
            result.slice(&offsets, &sizes, &steps)?.copy_from(&part)?;
            offsets[dim] += sizes[dim];
        }
        Ok(result)
    }

    /// Makes the result of a `tensor.generate` or a `tensor.pad`, whose region then fills it in.
    fn start_generating(&mut self, op: Op) -> Result<Flow, Trap> {
        let result = match self.padded(op)? {
            None => self.empty_result(op, self.module.operands(op))?,
            Some((source, low)) => {
                let high = self.mixed(&Mixed::list(self.module, op, "static_high", self.module.segment(op, 2)))?;
                let size = |dim: usize| low[dim].checked_add(high[dim])?.checked_add(source.shape[dim]);
                let shape = (0..low.len()).map(size).collect::<Option<Dims>>().ok_or_else(|| invalid_shape(&high))?;
                let result = self.new_tensor(self.result_type(op), shape)?;
                self.check_type(&result, self.result_type(op))?;
                result.slice(&low, &source.shape, &Dims::from_elem(1, low.len()))?.copy_from(&source)?;
                result
            }
        };
        let first = (!result.shape.contains(&0)).then(|| Dims::from_elem(0, result.shape.len()));
        self.give(op, result)?;
        self.generate_from(op, first)
    }

    fn yield_element(&mut self, op: Op) -> Result<Flow, Trap> {
        let generator = self.parent(op);
        let result = self.array(self.module.result(generator))?;
        let mut index = self.indices(self.module.arguments(self.module.body(generator, 0)))?;
        result.store(result.position(&index)?, self.operand(op, 0))?;
        let next = advance(&mut index, &result.shape).then_some(index);
        self.generate_from(generator, next)
    }

    /// Runs the region for the first element from `index` on that has no value yet.
    fn generate_from(&mut self, op: Op, index: Option<Dims>) -> Result<Flow, Trap> {
        let Some(mut index) = index else { return Ok(Flow::After(op)) };
        if let (Some((source, low)), Contents::Array(result)) =
            (self.padded(op)?, &self.values[self.module.result(op)].0)
        {
            while (0..low.len()).all(|dim| (0..source.shape[dim]).contains(&(index[dim] - low[dim]))) {
                if !advance(&mut index, &result.shape) {
                    return Ok(Flow::After(op));
                }
            }
        }
        Ok(self.enter(self.module.body(op, 0), index.into_iter().map(Datum::index)))
    }

    /// The source of a `tensor.pad`, and where it stands in the result.
    fn padded(&self, op: Op) -> Result<Option<(Rc<Array>, Dims)>, Trap> {
        if self.module.kind(op) != tensor::PAD {
            return Ok(None);
        }
        let low = self.mixed(&Mixed::list(self.module, op, "static_low", self.module.segment(op, 1)))?;
        Ok(Some((self.array(self.module.operand(op, 0))?, low)))
    }
}
