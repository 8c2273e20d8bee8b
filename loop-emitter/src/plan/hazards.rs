//! Whether the loops that update part of an array may read that array as they go.
//!
//! They may read the element that they are about to write, and any that they never write. So `x[i, :] += y` and
//! `x[:, j] = f(x[:, j - 1])` need no copy of the old elements.

use tightloop_interfaces::internal::{AffineForm, Term};
use tightloop_ir::dialect::{memref, scf};
use tightloop_ir::{Module, Op, Value};

use super::bounds::form;
use super::loops::{precedes, unit_range};
use crate::stage::{At, Dialect, Stage};

/// The most ops that one question looks at.
const MAX_STEPS: usize = 1000;

/// An index, with `None` for a coordinate that is not known.
type Coordinates = Vec<Option<AffineForm>>;

/// Whether the element that `at` reads, within `statement`, follows from nothing that the statement has changed by then.
pub(super) fn is_harmless(module: &Module, statement: Op, at: At) -> bool {
    if !module.contains(statement, at.0) || module.walk(statement).nth(MAX_STEPS).is_some() {
        return false;
    }
    let (dialect, mut steps) = (Dialect::of(module).expect("it has a stage"), 0);
    let mut pending =
        vec![(at.stage(module), Vec::from_iter(at.index(module).iter().map(|&it| Some(form(module, it)))))];
    while let Some((stage, index)) = pending.pop() {
        if let Some(array) = stage.memref(module) {
            let may_change = |&op: &Op| module.operands(op).contains(&array) && module.kind(op) != memref::LOAD;
            if !module.walk(statement).filter(may_change).all(|op| spares(module, statement, op, at, &index)) {
                return false;
            }
        }
        for op in module.walk(stage.op()) {
            steps += 1;
            if steps > MAX_STEPS {
                return false;
            } else if module.kind(op) == dialect.at {
                pending.push((At(op).stage(module), source(module, stage, &index, At(op))));
            }
        }
    }
    true
}

/// The index of `read`, in the formula of `stage`, when that computes its element at `index`.
fn source(module: &Module, stage: Stage, index: &[Option<AffineForm>], read: At) -> Coordinates {
    let own = stage.body(module).map_or(&[][..], |body| module.arguments(body));
    let add = |sum: AffineForm, (term, factor): &(Term, i64)| {
        let position = own.iter().position(|&coordinate| *term == Term::Value(coordinate));
        let term = position.map_or_else(|| Some(term.clone().into()), |position| index[position].clone())?;
        (!term.any_value(&|value| module.is_defined_inside(stage.op(), value))).then(|| sum.plus(*factor, &term))
    };
    let substitute = |&at: &Value| {
        let at = form(module, at);
        at.terms().iter().try_fold(at.constant().into(), add)
    };
    read.index(module).iter().map(substitute).collect()
}

/// Whether `op`, in `statement`, is a store that has not changed the element at `index` whenever `at` reads it.
fn spares(module: &Module, statement: Op, op: Op, at: At, index: &[Option<AffineForm>]) -> bool {
    if module.kind(op) != memref::STORE {
        return false;
    }
    let written = Vec::from_iter(module.operands(op)[2..].iter().map(|&at| form(module, at)));
    let varies_but_for =
        |at: &AffineForm, counter| at.any_value(&|it| Some(it) != counter && module.is_defined_inside(statement, it));
    let gaps =
        || written.iter().zip(index).map(|(written, read)| (written, read.as_ref().and_then(|it| it.minus(written))));
    let tells_trips_apart = |looped: Op| {
        unit_range(module, looped).is_some_and(|(counter, _)| {
            written.iter().any(|at| matches!(at.stride(counter), Some(1 | -1)) && !varies_but_for(at, Some(counter)))
        })
    };
    let mut around = module.ancestors(op).skip(1).take_while(|&it| module.contains(statement, it));
    gaps().any(|(written, gap)| gap.is_some_and(|gap| gap != 0) && !varies_but_for(written, None))
        || gaps().all(|(_, gap)| gap == Some(0))
            && precedes(module, at.0, op)
            && around.all(|it| module.kind(it) == scf::IF || tells_trips_apart(it))
}
