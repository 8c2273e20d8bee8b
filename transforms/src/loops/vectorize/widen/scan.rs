//! Recurrences. Each carries a vector whose last lane is the value that the scalar loop would carry.
//!
//! ```text
//! terms   a      b       c        d
//!         a     a+b     b+c      c+d        each lane takes in the one before,
//!         a     a+b    a+b+c   a+b+c+d      then the one two before, and so on
//! ```

use tightloop_interfaces::internal::Reduction;
use tightloop_ir::dialect::{arith, vector};
use tightloop_ir::{OpKind, Rewriter, Value};

use super::Widener;
use crate::loops::vectorize::plan::Recurrence;

impl Widener<'_> {
    /// Gives `argument` and the result of the step their lanes, and returns the next vector to carry.
    pub(super) fn recurrence(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        recurrence: &Recurrence,
        argument: Value,
        carried: Value,
    ) -> Value {
        let (lanes, terms) = (self.lanes, self.vector(rewriter, recurrence.term));
        let (after_each, next) = match recurrence.step {
            None => (terms, terms),
            Some(step) => {
                // All lanes of `carried` are equal, so only one op lies between it and the next.
                let operator = rewriter.kind(step);
                let partials = self.scan(rewriter, operator, terms);
                let total = vector::shuffle(rewriter, [partials; 2], (0..lanes).map(|_| lanes - 1));
                let [after_each, next] = [partials, total].map(|it| arith::apply(rewriter, operator, &[carried, it]));
                self.vectors.insert(rewriter.result(step), after_each);
                (after_each, next)
            }
        };
        let before_each = vector::shuffle(rewriter, [carried, after_each], lanes - 1..2 * lanes - 1);
        self.vectors.insert(argument, before_each);
        next
    }

    fn scan(&self, rewriter: &mut Rewriter<'_>, operator: OpKind, terms: Value) -> Value {
        let (lanes, element) = (self.lanes, rewriter.element_type(rewriter.ty(terms)));
        let counts_twice = matches!(operator, arith::ADDI | arith::ADDF | arith::MULI | arith::MULF | arith::XORI);
        let identity = Reduction::identity(rewriter, operator, element).filter(|_| counts_twice);
        let identity = identity.map(|bits| self.splat(rewriter, element, bits));
        (0..lanes.ilog2()).map(|round| 1 << round).fold(terms, |partials, distance| {
            let pick = |lane: i64| if lane < distance { lanes + lane } else { lane - distance };
            let earlier = vector::shuffle(rewriter, [partials, identity.unwrap_or(partials)], (0..lanes).map(pick));
            arith::apply(rewriter, operator, &[earlier, partials])
        })
    }
}
