//! The ops that move vectors to and from memrefs and tensors. Each finds the place of every lane, and then they all
//! read or write alike.

use tightloop_ir::dialect::Access;
use tightloop_ir::dialect::vector::{self, Transfer};
use tightloop_ir::{AffineExpr, Op, Value};

use super::array::{Array, Dims, check_index, indices, row_major};
use super::datum::{Datum, Word};
use super::execution::{Execution, Flow};
use crate::{Trap, TrapKind};

/// The position of each element of a vector, or `None` for one that takes no part.
type Places = Vec<Option<i64>>;

impl Execution<'_> {
    pub(super) fn vector_access(&mut self, op: Op, outer_mask: Option<Value>) -> Result<Flow, Trap> {
        let (module, access) = (self.module, self.access(op)?);
        let (array, start) = (self.array(access.base)?, self.indices(access.indices(module, op))?);
        let mask = match (self.mask_lanes(access.mask)?, self.mask_lanes(outer_mask)?) {
            (Some(own), Some(outer)) => Some(own.iter().zip(outer).map(|(&own, outer)| own && outer).collect()),
            (own, outer) => own.or(outer),
        };
        let places = match Transfer::new(module, op) {
            Some(transfer) => self.transfer_places(transfer, &array, &start, mask.as_deref())?,
            None => self.places(op, Some(&access), &array, &start, mask.as_deref())?,
        };
        let Some(stored) = access.stored else { return self.read(op, &array, &places, access.fallback) };
        if module.results(op).is_empty() {
            return self.write(stored, &array, &places);
        }
        drop(array);
        let tensor = self.consume(op, access.base);
        let tensor = self.writable(tensor)?;
        self.write(stored, tensor.array()?, &places)?;
        self.give(op, tensor)
    }

    /// An `affine.vector_load` or `affine.vector_store`.
    pub(super) fn whole_vector_access(&mut self, op: Op, array: &Array, start: &[i64]) -> Result<Flow, Trap> {
        let places = self.places(op, None, array, start, None)?;
        match self.module.results(op) {
            [] => self.write(self.module.operand(op, 0), array, &places),
            _ => self.read(op, array, &places, None),
        }
    }

    fn read(&mut self, op: Op, array: &Array, places: &Places, fallback: Option<Value>) -> Result<Flow, Trap> {
        let fallback = fallback.map_or(Ok(&[Word::POISON][..]), |fallback| self.values[fallback].words())?;
        let words = array.item.words();
        let lane = |lane: usize| match places[lane / words] {
            Some(position) => array.load_word(position, lane % words),
            None => Ok(fallback[lane % fallback.len()]),
        };
        let lanes = (0..places.len() * words).map(lane).collect::<Result<Datum, _>>()?;
        self.give(op, lanes)
    }

    fn write(&self, stored: Value, array: &Array, places: &Places) -> Result<Flow, Trap> {
        for (element, place) in self.values[stored].words()?.chunks(array.item.words()).zip(places) {
            let Some(position) = *place else { continue };
            element.iter().enumerate().try_for_each(|(lane, &word)| array.store_word(position, lane, word))?;
        }
        Ok(Flow::Next)
    }

    fn places(
        &self,
        op: Op,
        access: Option<&Access>,
        array: &Array,
        start: &[i64],
        mask: Option<&[bool]>,
    ) -> Result<Places, Trap> {
        let module = self.module;
        let stored = || access.and_then(|access| access.stored).unwrap_or(module.operand(op, 0));
        let vector =
            module.results(op).first().copied().filter(|&it| !module.is_tensor(module.ty(it))).unwrap_or_else(stored);
        self.item(module.ty(vector))?;
        if array.item.lanes.is_some() {
            return Ok(vec![Some(array.position(start)?)]);
        }
        let offsets = access.and_then(|access| access.lane_offsets);
        if let (2.., stride) = last_dimension(array)
            && stride != 1
            && offsets.is_none()
            && self.shape_of(vector).last() > Some(&1)
        {
            let message = format!("expected the stride 1 in the last dimension, found {stride}");
            return Err(Trap::new(TrapKind::ShapeMismatch, message));
        }
        let is_packed = matches!(module.kind(op), vector::EXPANDLOAD | vector::COMPRESSSTORE);
        let (mut places, mut packed) = (Places::new(), 0);
        for (lane, mut step) in indices(self.shape_of(vector)).enumerate() {
            if step.last() == Some(&0) {
                packed = 0;
            }
            if mask.is_some_and(|mask| !mask[lane]) {
                places.push(None);
                continue;
            }
            if let Some(offsets) = offsets {
                let offset = self.defined(self.values[offsets].words()?[lane])?;
                step = Dims::from_elem(self.item(module.ty(offsets))?.format.signed(offset), 1);
            } else if let Some(last) = step.last_mut().filter(|_| is_packed) {
                (*last, packed) = (packed, packed + 1);
            }
            let mut index = Dims::from_slice(start);
            index.iter_mut().rev().zip(step.iter().rev()).for_each(|(index, step)| *index = index.wrapping_add(*step));
            places.push(Some(match vector::is_in_row(module, op) {
                true => array.position(&index)?,
                false => position_in_any_row(array, &index, step.last().copied().unwrap_or(0))?,
            }));
        }
        Ok(places)
    }

    fn transfer_places(
        &self,
        transfer: Transfer,
        array: &Array,
        start: &[i64],
        mask: Option<&[bool]>,
    ) -> Result<Places, Trap> {
        let module = self.module;
        self.item(module.ty(transfer.vector(module)))?;
        let along = |expr: &AffineExpr| if let AffineExpr::Dim(dim) = *expr { Some(dim as usize) } else { None };
        let dims: Vec<_> = transfer.permutation_map(module).results().iter().map(along).collect();
        let (shape, in_bounds) = (&self.shape_of(transfer.vector(module))[..dims.len()], transfer.in_bounds(module));

        // The mask is laid out as the memory is: before any permutation or broadcast.
        let mut mask_shape = Dims::from_elem(1, start.len());
        dims.iter()
            .zip(shape)
            .filter_map(|(dim, size)| dim.zip(Some(*size)))
            .for_each(|(dim, size)| mask_shape[dim] = size);
        let mask_strides = row_major(&mask_shape);

        let place = |steps: Dims| {
            let (mut index, mut mask_lane, mut is_padding) = (Dims::from_slice(start), 0, false);
            for ((dim, step), &in_bounds) in dims.iter().zip(steps).zip(&in_bounds) {
                let Some(dim) = *dim else { continue };
                index[dim] = index[dim].saturating_add(step);
                mask_lane += step * mask_strides[dim];
                is_padding |= !in_bounds && index[dim] >= array.shape[dim];
            }
            let is_active = !is_padding && mask.is_none_or(|mask| mask.get(mask_lane as usize) == Some(&true));
            is_active.then(|| array.position(&index)).transpose()
        };
        indices(shape).map(place).collect()
    }
}

/// The position of a lane that is `step` from where its access starts. In MLIR's lowering a lane past the end of a
/// row is in the next one, and programs rely on that. So the last index need only keep it in the run of elements that
/// the last dimensions form, as far as they lie one after another with no gap.
fn position_in_any_row(array: &Array, index: &[i64], step: i64) -> Result<i64, Trap> {
    let Some((&last, outer)) = index.split_last() else { return check_index(step, 1).map(|()| array.offset) };
    outer.iter().zip(&array.shape).try_for_each(|(&index, &size)| check_index(index, size))?;
    let (size, stride) = last_dimension(array);
    let (mut position, mut length) = (i128::from(last), i128::from(size));
    for dim in (0..outer.len()).rev() {
        if stride != 1 || array.shape[dim] != 1 && i128::from(array.strides[dim]) != length {
            break;
        }
        (position, length) = (position + i128::from(outer[dim]) * length, length * i128::from(array.shape[dim]));
    }
    if !(0..length).contains(&position) {
        return Err(Trap::out_of_bounds(last, size));
    }
    Ok(array.unchecked_position(outer).wrapping_add(last.wrapping_mul(stride)))
}

/// The size and the stride of a row. One of a single element has a stride of 1, whatever its view says.
fn last_dimension(array: &Array) -> (i64, i64) {
    match array.shape.last().zip(array.strides.last()) {
        None | Some((1, _)) => (1, 1),
        Some((&size, &stride)) => (size, stride),
    }
}
