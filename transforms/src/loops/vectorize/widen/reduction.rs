//! Carried values that each lane can accumulate apart from the others, to be combined at the end.

use tightloop_interfaces::internal::Reduction;
use tightloop_ir::dialect::{arith, vector};
use tightloop_ir::{AttrKind, FastMath, Module, NewOp, Op, Rewriter, Traits, Type, Value};

use crate::Target;
use crate::rewrite::compute;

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

/// `arith.select`. If it chooses whether a term is taken in, the term is chosen instead, before it is widened. That is
/// cheaper, and off the chain from one iteration to the next, unless the step can simply take a mask register.
pub(crate) fn select(rewriter: &mut Rewriter<'_>, target: Target, condition: Value, yes: Value, no: Value) -> Value {
    let sides = [(yes, no), (no, yes)].into_iter();
    let step =
        sides.enumerate().find_map(|(side, (after, before))| Some((side, before, step_from(rewriter, before, after)?)));
    let Some((side, before, (step, term, identity))) = step else { return arith::select(rewriter, condition, yes, no) };
    let extension = rewriter
        .defining_op(term)
        .filter(|&op| identity == 0 && matches!(rewriter.kind(op), arith::EXTSI | arith::EXTUI));
    if extension.is_none() && target.has_mask_registers() {
        return arith::select(rewriter, condition, yes, no);
    }
    let narrow = extension.map_or(term, |extension| rewriter.operand(extension, 0));
    let mut choices = [arith::splat(rewriter, rewriter.ty(narrow), identity); 2];
    choices[side] = narrow;
    let mut chosen = arith::select(rewriter, condition, choices[0], choices[1]);
    if let Some(extension) = extension {
        chosen = arith::cast(rewriter, rewriter.kind(extension), chosen, rewriter.element_type(rewriter.ty(term)));
    }
    let step = rewriter.create_like(step, &[before, chosen], &[rewriter.ty(before)]);
    rewriter.result(step)
}

/// The op that adds a term to `before` or takes one away to make `after`, the term, and the bits of one that would change nothing.
fn step_from(module: &Module, before: Value, after: Value) -> Option<(Op, Value, u64)> {
    let step = module.defining_op(after)?;
    let (kind, element) = (module.kind(step), module.element_type(module.ty(after)));
    let term = match *module.operands(step) {
        [first, term] if first == before => term,
        [term, second] if second == before && module.has_traits(step, Traits::COMMUTATIVE) => term,
        _ => return None,
    };
    let identity = match kind {
        arith::ADDI | arith::SUBI | arith::ORI | arith::XORI if element != Type::I1 => 0,
        arith::ADDF if arith::fastmath(module, step).contains(FastMath::REASSOC) => {
            Reduction::identity(module, kind, element)?
        }
        _ => return None,
    };
    Some((step, term, identity))
}

/// What the scalar `extension` makes of each lane of `narrow`, in some other order. Each lane stays in the word that
/// holds it, which takes shifts and masks in place of shuffles. A load is better off extending as it reads.
pub(super) fn extend_unordered(rewriter: &mut Rewriter<'_>, extension: Op, narrow: Value) -> Option<Value> {
    let (wide, lanes) = (rewriter.ty(rewriter.result(extension)), rewriter.shape(rewriter.ty(narrow))?[0]);
    let [from, to] =
        [rewriter.element_type(rewriter.ty(narrow)), wide].map(|ty| rewriter.width(ty).map_or(0, i64::from));
    let fits = matches!((from, to), (8, 16 | 32) | (16, 32)) && lanes * from >= 128;
    (fits && rewriter.defined_by(narrow, vector::LOAD).is_none()).then_some(())?;
    let (fields, ty) = (to / from, rewriter.vector_type(&[lanes * from / to], wide));
    let words = rewriter.create_value(NewOp::new(vector::BITCAST).operands(&[narrow]), ty);
    let down = if rewriter.kind(extension) == arith::EXTSI { arith::SHRSI } else { arith::SHRUI };
    (0..fields).fold(None, |others, field| {
        let raised = compute::with_constant(rewriter, arith::SHLI, words, field * from);
        let own = compute::with_constant(rewriter, down, raised, to - from);
        Some(others.map_or(own, |others| vector::shuffle(rewriter, [others, own], 0..(field + 1) * lanes / fields)))
    })
}
