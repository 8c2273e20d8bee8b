//! Predictive commoning: what one iteration stores and the next loads is carried instead, so that the chain through all
//! iterations does not wait for memory.
//!
//! ```text
//! for %i { x[%i] = f(x[%i - 1]) }  =>  for %i iter_args(%last = x[lower - 1]) { x[%i] = f(%last); yield x[%i] }
//! ```

use std::fmt;

use tightloop_interfaces::internal::AffineForm;
use tightloop_ir::dialect::memref;
use tightloop_ir::{Module, Op, Rewriter, Value};

use super::Step;
use crate::analysis::accesses::{Buffer, MemoryAccess, Subscript};
use crate::analysis::counted::{Counted, perfectly_around};
use crate::analysis::dependence::{self, independence};
use crate::analysis::layout::Assumption;
use crate::analysis::ops::is_at_most;
use crate::cost::reuse::MAX_JAMMED_OPS;
use crate::rewrite::versions::Versions;

pub(super) struct Recurrences {
    looped: Counted,
    /// Each load, with its indices and the store that feeds it.
    loads: Vec<(Op, Vec<AffineForm>, Op)>,
    assumptions: Vec<Assumption>,
}

impl Recurrences {
    pub(super) fn plan(module: &Module, looped: Counted) -> Option<Self> {
        (is_at_most(module, looped.op(), MAX_JAMMED_OPS) && !looped.hints(module).is_remainder()).then_some(())?;
        let is_plain = |access: &&MemoryAccess| {
            module.parent_op(access.op) == Some(looped.op())
                && matches!(module.kind(access.op), memref::LOAD | memref::STORE)
        };
        let mut loads = Vec::new();
        for buffer in Buffer::all_in(module, looped.op()) {
            let mut stores = buffer.writes();
            let Some(store) = stores.next().filter(is_plain).filter(|_| stores.next().is_none()) else { continue };
            let reads = buffer.accesses.iter().filter(|access| !access.writes).filter(is_plain);
            loads.extend(
                reads.filter_map(|load| Some((load.op, trailing_indices(module, looped, load, store)?, store.op))),
            );
        }
        // Rows that depend on each other gain more from being jammed with a skew, which takes no carried values.
        let may_skew = || perfectly_around(module, looped).is_some_and(|outer| independence(module, outer).is_err());
        (!loads.is_empty() && !may_skew()).then_some(())?;
        let assumptions = dependence::check(module, looped, |a, b| a.base == b.base).ok()?;
        Some(Self { looped, loads, assumptions })
    }
}

/// The indices of `load`, if in each iteration they are those that `store` had in the one before.
fn trailing_indices(
    module: &Module,
    looped: Counted,
    load: &MemoryAccess,
    store: &MemoryAccess,
) -> Option<Vec<AffineForm>> {
    let counter = looped.induction_var(module);
    let varies = |value| value != counter && module.is_defined_inside(looped.op(), value);
    let trails = |(loaded, stored): (&Option<Subscript>, &Option<Subscript>)| {
        let (loaded, stored) = (&loaded.as_ref()?.first, &stored.as_ref()?.first);
        let step = loaded.stride(counter)?.checked_mul(looped.step)?;
        (stored.minus(loaded) == Some(step) && !loaded.any_value(&varies)).then(|| loaded.clone())
    };
    load.subscripts
        .iter()
        .zip(&store.subscripts)
        .map(trails)
        .collect::<Option<_>>()
        .filter(|_| load.subscripts != store.subscripts)
}

impl Step for Recurrences {
    const NAME: &str = "carried";

    fn subject(&self) -> Counted {
        self.looped
    }

    fn assumptions(&self) -> &[Assumption] {
        &self.assumptions
    }

    fn apply(self, rewriter: &mut Rewriter<'_>, _: &mut Versions) {
        for (load, indices, store) in self.loads {
            let (buffer, ty) = (rewriter.operand(load, 0), rewriter.ty(rewriter.result(load)));
            let load_first = |rewriter: &mut Rewriter<'_>, indices: &[Value]| memref::load(rewriter, buffer, indices);
            let first = self.looped.ahead_of_first_trip(rewriter, &indices, ty, load_first);
            let carried = self.looped.carry(rewriter, first, rewriter.operand(store, 0));
            rewriter.replace(load, &[carried]);
        }
    }
}

impl fmt::Display for Recurrences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("keeps in a register what one iteration stores for the next")
    }
}
