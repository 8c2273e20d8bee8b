//! Carried values that each lane can accumulate apart from the others, to be combined at the end.

use tightloop_interfaces::internal::Reduction;
use tightloop_ir::dialect::{arith, vector};
use tightloop_ir::{AttrKind, FastMath, Rewriter, Value};

/// A reduction with a partial result in each lane.
pub(crate) struct Accumulator<'r>(pub(crate) &'r Reduction);

impl Accumulator<'_> {
    /// The first value of the lanes. An infinity or a NaN as the identity could be what `fastmath` rules out.
    pub(crate) fn start(&self, rewriter: &mut Rewriter<'_>, init: Value, lanes: i64) -> Value {
        let element = rewriter.ty(init);
        match Reduction::identity(rewriter, self.0.operator, element).filter(|_| !self.0.is_idempotent()) {
            Some(identity) => {
                let ty = rewriter.vector_type(&[lanes], element);
                arith::splat(rewriter, ty, identity)
            }
            None => vector::broadcast(rewriter, init, &[lanes]),
        }
    }

    /// Combines the halves of `partials` until `lanes` are left.
    pub(crate) fn narrow(&self, rewriter: &mut Rewriter<'_>, mut partials: Value, lanes: i64) -> Value {
        while let Some(&[count]) = rewriter.shape(rewriter.ty(partials)).filter(|shape| shape[0] > lanes) {
            let halves = [0..count / 2, count / 2..count].map(|half| vector::shuffle(rewriter, [partials; 2], half));
            partials = arith::apply(rewriter, self.0.operator, &halves);
            self.set_flags(rewriter, partials);
        }
        partials
    }

    /// The result of the loop.
    pub(crate) fn finish(&self, rewriter: &mut Rewriter<'_>, partials: Value, init: Value) -> Value {
        let total =
            vector::reduction(rewriter, self.0.combining, partials, Some(init).filter(|_| !self.0.is_idempotent()));
        self.set_flags(rewriter, total);
        total
    }

    fn set_flags(&self, rewriter: &mut Rewriter<'_>, result: Value) {
        if let Some(op) = rewriter.defining_op(result).filter(|_| self.0.flags != FastMath::NONE) {
            let flags = rewriter.intern_attr(AttrKind::FastMath(self.0.flags));
            rewriter.set_property(op, "fastmath", flags);
        }
    }
}
