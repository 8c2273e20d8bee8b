//! A store that moves through a row, and passes an element that every iteration loads. Only that one iteration depends
//! on the others, as in the shortest paths of Floyd and Warshall.

use tightloop_interfaces::internal::{AffineForm, Interval};
use tightloop_ir::{Module, Rewriter};

use crate::analysis::accesses::{Buffer, MemoryAccess};
use crate::analysis::counted::{Counted, is_innermost};
use crate::analysis::dependence::Dependence;
use crate::rewrite::compute;
use crate::rewrite::split::mark_as_remainder;

pub(super) struct Crossing {
    looped: Counted,
    /// The counter in that iteration.
    at: AffineForm,
}

impl Crossing {
    pub(super) fn of(module: &Module, looped: Counted) -> Option<Self> {
        if !looped.inits(module).is_empty() || !is_innermost(module, looped.op()) {
            return None;
        }
        Buffer::all_in(module, looped.op()).iter().find_map(|buffer| {
            let mut stores = buffer.writes();
            let store = stores.next().filter(|_| stores.next().is_none())?;
            buffer.accesses.iter().filter(|load| !load.writes).find_map(|load| {
                let at = meeting(module, looped, store, load)?;
                Dependence::carried(module, looped, store, load).map(|_| Self { looped, at })
            })
        })
    }

    pub(super) fn split(self, rewriter: &mut Rewriter<'_>) {
        rewriter.before(self.looped.op());
        let ([lower, upper, _], at) = (self.looped.bounds(rewriter), self.at.emit(rewriter, &|_| Interval::INDEX));
        let next = compute::add_constant(rewriter, at, 1);
        let [to_at, to_next] = [at, next].map(|end| compute::min(rewriter, end, upper));
        let [from_at, from_next] = [at, next].map(|start| compute::max(rewriter, lower, start));
        let [_, (single, _), _] =
            super::split(rewriter, self.looped, [[lower, to_at], [from_at, to_next], [from_next, upper]]);
        mark_as_remainder(rewriter, single.op());
    }
}

/// The counter at which `store` reaches the element of `load`, if that is fixed and their other subscripts agree.
fn meeting(module: &Module, looped: Counted, store: &MemoryAccess, load: &MemoryAccess) -> Option<AffineForm> {
    let is_fixed = |form: &AffineForm| !form.any_value(&|value| module.is_defined_inside(looped.op(), value));
    let mut differing = store.subscripts.iter().zip(&load.subscripts).filter(|(a, b)| a != b);
    let ((Some(moving), Some(fixed)), None) = (differing.next()?, differing.next()) else { return None };
    let at = fixed.first.clone().plus(-1, &moving.first).plus(1, &looped.induction_var(module).into());
    let has_next = at.interval(&|value| Interval::of(module, value)).max < i64::MAX.into();
    (is_fixed(&fixed.first) && is_fixed(&at) && has_next).then_some(at)
}
