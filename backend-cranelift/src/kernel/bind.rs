//! The checks at a kernel's entry, which put each argument into the frame as its parameter's type describes it.

use std::fmt;
use std::mem::MaybeUninit;

use smallvec::SmallVec;
use tightloop_interfaces::internal::{ArgParts, Axis, Buffer};
use tightloop_interfaces::{Element, ElementType, Scalar, Trap};

use super::overlap::Bytes;
use super::signature::{Form, Param, Signature};
use crate::lower::Field;
use crate::runtime::{MAX_SIZE, Record};

/// A frame that takes its arguments in order. A call goes ahead only if none was refused.
pub struct Frame<'f> {
    signature: &'f Signature,
    words: &'f mut [MaybeUninit<u64>],
    /// The next parameter.
    position: usize,
    /// Whether the arguments include the outputs.
    takes_outputs: bool,
    /// The arguments that no borrow keeps apart from the others.
    raw: SmallVec<[usize; 4]>,
}

impl<'f> Frame<'f> {
    #[inline]
    pub(super) fn new(signature: &'f Signature, words: &'f mut [MaybeUninit<u64>], takes_outputs: bool) -> Self {
        let mut frame = Frame { signature, words, position: 0, takes_outputs, raw: SmallVec::new() };
        frame.move_to(0);
        frame
    }

    #[inline]
    fn move_to(&mut self, position: usize) {
        self.position = position;
        while !self.takes_outputs && self.signature.params.get(self.position).is_some_and(Param::is_output) {
            self.position += 1;
        }
    }

    /// Records that the next argument may overlap any other.
    pub(super) fn expect_raw(&mut self) {
        self.raw.push(self.position);
    }

    /// Binds an output that the arguments have left out.
    pub(super) fn bind_output(&mut self, position: usize, buffer: Buffer<'_>) -> Result<(), Trap> {
        self.position = position;
        self.bind_buffer(buffer)
    }

    pub(super) fn bind(&mut self, argument: ArgParts<'_>) -> Result<(), Trap> {
        match argument {
            ArgParts::Scalar(scalar) => {
                self.signature.check_type(self.position, scalar.ty(), None)?;
                self.bind_scalar(scalar);
            }
            ArgParts::Buffer(buffer) => {
                self.signature.check_type(self.position, buffer.element, Some(buffer.writable))?;
                self.bind_buffer(buffer)?;
            }
        }
        Ok(())
    }

    /// Binds a scalar whose type has been checked.
    #[inline]
    pub(super) fn bind_scalar(&mut self, scalar: Scalar) {
        self.words[self.param().word].write(scalar.bits());
        self.move_to(self.position + 1);
    }

    /// Binds a slice whose type and mutability have been checked.
    pub(super) fn bind_slice<T: Element>(&mut self, slice: *mut [T]) -> Result<(), Trap> {
        let (address, length, writable) = (slice.cast(), slice.len(), self.param().is_written);
        let shape = &[length as i64];
        self.bind_buffer(Buffer { element: T::TYPE, address, length, writable, offset: 0, shape, strides: &[1] })
    }

    #[inline]
    fn param(&self) -> &'f Param {
        &self.signature.params[self.position]
    }

    #[inline(never)]
    fn bind_buffer(&mut self, buffer: Buffer<'_>) -> Result<(), Trap> {
        let Buffer { element, address, length, offset, shape, strides, .. } = buffer;
        let (signature, position, param) = (self.signature, self.position, self.param());
        let rank = match param.form {
            Form::Unranked(room) if shape.len() <= room => {
                self.words[param.word..][..Record::size(room)].fill(MaybeUninit::new(0));
                shape.len()
            }
            // A slice of one element also serves as an array of rank 0.
            Form::Ranked { .. }
                if param.dimensions.len() == shape.len() || param.dimensions.is_empty() && shape == [1] =>
            {
                param.dimensions.len()
            }
            Form::Unranked(room) => {
                return Err(
                    signature.misfit(position, format_args!("has rank {}, but the most is {room}", shape.len()))
                );
            }
            _ => {
                let (found, expected) = (shape.len(), param.dimensions.len());
                return Err(
                    signature.misfit(position, format_args!("has rank {found}, but the kernel takes rank {expected}"))
                );
            }
        };
        for (dimension, (&size, &stride)) in shape.iter().zip(strides).take(rank).enumerate() {
            match param.dimensions.get(dimension).map(|stated| stated.size) {
                Some(Field::Constant(fixed)) if size != fixed => {
                    return Err(self.wrong_size(dimension, size, format_args!("the kernel takes {fixed}")));
                }
                _ if size > MAX_SIZE => {
                    return Err(self.wrong_size(dimension, size, format_args!("the most is {MAX_SIZE}")));
                }
                _ => {}
            }
            self.words[param.word + Record::size(dimension)].write(size as u64);
            self.words[param.word + Record::stride(dimension)].write(stride as u64);
        }
        self.check_strides(shape, strides)?;
        // Where the type fixes the offset, the base moves instead. Before the slice, nothing is the call's to use.
        let stated = if let Form::Ranked { offset: Field::Constant(stated) } = param.form { stated } else { offset };
        let shift = offset.wrapping_sub(stated);
        let base = address.expose_provenance().wrapping_add((shift as usize).wrapping_mul(element.bytes()));
        let head = [base as u64, (length as u64).saturating_sub(shift as u64), stated as u64, rank as u64];
        self.words[param.word..][..Record::size(0)].write_copy_of_slice(&head);
        self.move_to(position + 1);
        Ok(())
    }

    /// Checks the arguments against each other, once all are bound.
    #[inline]
    pub(super) fn check_relations(&self) -> Result<(), Trap> {
        self.check_sizes(self.takes_outputs)?;
        if self.raw.is_empty() { Ok(()) } else { self.check_overlaps() }
    }

    /// Checks that dimensions of one name are of one size, once the inputs are bound, or the outputs too.
    #[inline]
    pub(super) fn check_sizes(&self, with_outputs: bool) -> Result<(), Trap> {
        let outcome = self.signature.prototype.check_sizes(with_outputs, |axis| self.size(axis));
        outcome.map_err(|trap| self.signature.place.mark(trap))
    }

    /// The size of a dimension of a parameter that has been bound.
    #[inline]
    pub(super) fn size(&self, axis: Axis) -> i64 {
        // SAFETY: binding a parameter writes all its sizes.
        unsafe { self.words[self.signature.size_word(axis)].assume_init() as i64 }
    }

    /// Refuses raw arguments that share memory where the code counts on them not to.
    fn check_overlaps(&self) -> Result<(), Trap> {
        let params = &self.signature.params;
        let bytes = |(position, param): (usize, &Param)| {
            let element = param.element.filter(|_| param.is_array() && (self.takes_outputs || !param.is_output()))?;
            // SAFETY: the parameter has been bound, so its words are a record.
            let record = unsafe { Record::read(self.words[param.word..].as_ptr().cast()) };
            Some((position, Bytes::of(&record, element.bytes())?))
        };
        let mut arrays: SmallVec<[_; 4]> = params.iter().enumerate().filter_map(bytes).collect();
        arrays.sort_unstable_by_key(|(_, bytes)| *bytes.range.start());
        for (index, (first, bytes)) in arrays.iter().enumerate() {
            let near = arrays[index + 1..].iter().take_while(|(_, other)| other.range.start() <= bytes.range.end());
            for (second, other) in near {
                let either = |holds: &dyn Fn(usize) -> bool| holds(*first) || holds(*second);
                if either(&|it| params[it].is_written)
                    && either(&|it| params[it].is_exclusive)
                    && either(&|it| self.raw.binary_search(&it).is_ok())
                    && bytes.may_meet(other)
                {
                    let earlier = self.signature.prototype.label(*first.min(second));
                    let is = format_args!(
                        "overlaps {earlier}, but the kernel writes one of them and takes them to be apart"
                    );
                    return Err(self.signature.misfit(*first.max(second), is));
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn wrong_size(&self, dimension: usize, size: i64, but: fmt::Arguments<'_>) -> Trap {
        self.signature.misfit(self.position, format_args!("has {size} elements in dimension {dimension}, but {but}"))
    }

    /// A stride that no access uses may be anything.
    fn check_strides(&self, shape: &[i64], strides: &[i64]) -> Result<(), Trap> {
        let mut compact = 1_i64;
        for (dimension, stated) in self.param().dimensions.iter().enumerate().rev() {
            let (size, found) = (shape[dimension], strides[dimension]);
            let expected = match stated.stride {
                Field::Dynamic => found,
                Field::Constant(stride) => stride,
                Field::RowMajor => compact,
            };
            if found != expected && size != 1 && !shape.contains(&0) {
                let is =
                    format_args!("has the stride {found} in dimension {dimension}, but the kernel takes {expected}");
                return Err(self.signature.misfit(self.position, is));
            }
            compact = expected.wrapping_mul(size);
        }
        Ok(())
    }
}

impl Signature {
    /// Checks the type of an argument. `is_mutable` is `None` for a scalar.
    pub(super) fn check_type(
        &self,
        position: usize,
        element: ElementType,
        is_mutable: Option<bool>,
    ) -> Result<(), Trap> {
        let param = &self.params[position];
        let sort = |is_array| if is_array { "an array of" } else { "a scalar" };
        Err(match param.element {
            None => self.misfit(position, format_args!("has a type that no host can pass")),
            Some(expected) if !expected.accepts(element) || param.is_array() != is_mutable.is_some() => {
                let (found, wanted) = (sort(is_mutable.is_some()), sort(param.is_array()));
                self.misfit(position, format_args!("is {found} {element}, but the kernel takes {wanted} {expected}"))
            }
            _ if param.is_written && is_mutable == Some(false) => {
                self.misfit(position, format_args!("is a shared borrow, but the kernel writes it"))
            }
            _ => return Ok(()),
        })
    }
}
