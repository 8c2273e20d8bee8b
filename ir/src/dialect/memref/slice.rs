//! The part of a memref or tensor that a view or a slice takes.

use super::{REINTERPRET_CAST, SUBVIEW};
use crate::dialect::{Mixed, tensor};
use crate::{Module, NewOp, Op, OpKind, Rewriter, Type, Value};

/// The offsets, sizes and strides of a `memref.subview`, a `memref.reinterpret_cast` or a tensor slice op.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    /// The first index in each dimension; `memref.reinterpret_cast` has one offset in all.
    pub offsets: Vec<Mixed>,
    /// The number of indices in each dimension.
    pub sizes: Vec<Mixed>,
    /// The distance between them.
    pub strides: Vec<Mixed>,
}

impl Slice {
    /// The properties that hold the constants of the three lists.
    pub(crate) const PROPERTIES: [&str; 3] = ["static_offsets", "static_sizes", "static_strides"];

    /// The slice of `op`, if it is one of the ops that have one.
    pub fn of(module: &Module, op: Op) -> Option<Self> {
        let first = Self::first_segment(module.kind(op))?;
        let list = |k: usize| Mixed::list(module, op, Self::PROPERTIES[k], module.segment(op, first + k));
        Some(Self { offsets: list(0), sizes: list(1), strides: list(2) })
    }

    /// The number of operands that stand before the offsets.
    pub(crate) fn first_segment(kind: OpKind) -> Option<usize> {
        match kind {
            SUBVIEW | REINTERPRET_CAST | tensor::EXTRACT_SLICE => Some(1),
            tensor::INSERT_SLICE | tensor::PARALLEL_INSERT_SLICE => Some(2),
            _ => None,
        }
    }

    /// Makes an op of `kind` that has this slice after the operands `leading`.
    #[doc(hidden)]
    pub fn create(&self, rewriter: &mut Rewriter<'_>, kind: OpKind, leading: &[Value], results: &[Type]) -> Op {
        let mut new = leading.iter().fold(NewOp::new(kind).results(results), |new, &value| new.segment(&[value]));
        for (name, list) in Self::PROPERTIES.into_iter().zip([&self.offsets, &self.sizes, &self.strides]) {
            let (constants, values) = Mixed::split(list);
            new = new.segment(&values).property(name, rewriter.i64_array_attr(&constants));
        }
        rewriter.create(new)
    }

    /// The sizes as a shape, with [`DYNAMIC`](crate::DYNAMIC) for each value.
    pub fn shape(&self) -> Vec<i64> {
        self.sizes.iter().map(|size| size.or_dynamic()).collect()
    }

    /// The dimensions that are left when unit dimensions are dropped to reach `reduced`, or `None` if that cannot be
    /// done. Of several unit dimensions in a row, the first are kept.
    #[doc(hidden)]
    pub fn kept_dims(&self, reduced: &[i64]) -> Option<Vec<usize>> {
        let mut kept = Vec::with_capacity(reduced.len());
        for (dim, size) in self.sizes.iter().enumerate() {
            if reduced.get(kept.len()) == Some(&size.or_dynamic()) {
                kept.push(dim);
            } else if *size != Mixed::Constant(1) {
                return None;
            }
        }
        (kept.len() == reduced.len()).then_some(kept)
    }
}
