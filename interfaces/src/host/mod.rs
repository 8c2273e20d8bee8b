//! What passes between a host and a running program. The interpreter and the JIT share all of it.

mod arg;
mod element;
mod functions;
mod memory;
mod names;
mod number;
mod owned;
mod prototype;
mod runner;
mod storage;
mod trap;
mod view;

pub use arg::{Arg, ArgParts, Buffer};
pub use element::{Element, ElementType, Scalar};
pub use functions::{HostFn, HostFunction, HostFunctions, HostValue, ParamKind};
pub use memory::{ASSUMED_MEMORY, linux_memory};
pub use names::arrays_of;
pub use owned::OwnedArray;
pub use prototype::{Axis, Declaration, Extent, Prototype, attribute};
pub use runner::Print;
pub use storage::{Elements, Recycler};
pub use trap::{Trap, TrapKind};
pub use view::{Cells, UntypedView, View, ViewMut};

/// The position of each element of a strided array, in row-major order.
pub(crate) struct Positions<'a> {
    next: Option<i64>,
    index: smallvec::SmallVec<[i64; 4]>,
    shape: &'a [i64],
    strides: &'a [i64],
}

impl<'a> Positions<'a> {
    pub(crate) fn new(offset: i64, shape: &'a [i64], strides: &'a [i64]) -> Self {
        let next = shape.iter().all(|&size| size > 0).then_some(offset);
        Self { next, index: smallvec::smallvec![0; shape.len()], shape, strides }
    }
}

impl Iterator for Positions<'_> {
    type Item = i64;

    fn next(&mut self) -> Option<i64> {
        let current = self.next.take()?;
        let mut position = current;
        for ((index, &size), &stride) in self.index.iter_mut().zip(self.shape).zip(self.strides).rev() {
            if *index + 1 < size {
                *index += 1;
                self.next = Some(position.wrapping_add(stride));
                break;
            }
            position = position.wrapping_sub(std::mem::take(index).wrapping_mul(stride));
        }
        Some(current)
    }
}
