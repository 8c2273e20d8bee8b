//! What stages mean: each element is computed when it is first asked for. Every plan has to agree with this.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;
use tightloop_interfaces::{Datum, Effect, Evaluate, Evaluation, Trap, own_effects};
use tightloop_ir::dialect::Mixed;

use super::{Dialect, Stage, all_indices, written};

/// One result of a stage, while a program runs.
struct Array {
    sizes: Vec<i64>,
    source: Source,
}

enum Source {
    /// The copy of a memref.
    Snapshot(Datum),
    /// One of the values that a formula yields.
    Formula(Rc<Formula>, usize),
}

struct Formula {
    stage: Stage,
    /// What it has yielded so far, if that depends on nothing but the index.
    known: Option<RefCell<HashMap<Vec<i64>, Vec<Datum>>>>,
}

impl Array {
    fn element(&self, cx: &mut Evaluation<'_, '_>, index: &[i64]) -> Result<Datum, Trap> {
        let (formula, position) = match &self.source {
            Source::Snapshot(copy) => return cx.load(copy, index),
            Source::Formula(formula, position) => (formula, *position),
        };
        if let Some(known) = formula.known.as_ref().and_then(|known| Some(known.borrow().get(index)?[position].clone()))
        {
            return Ok(known);
        }
        let yielded = cx.run_region_of(formula.stage.op(), 0, index.iter().map(|&at| at.into()).collect())?;
        let element = yielded[position].clone();
        if let Some(known) = &formula.known {
            known.borrow_mut().insert(index.into(), yielded);
        }
        Ok(element)
    }

    fn is_pure(&self) -> bool {
        !matches!(&self.source, Source::Formula(formula, _) if formula.known.is_none())
    }
}

fn own_stage(cx: &Evaluation<'_, '_>) -> Result<(Stage, Vec<i64>), Trap> {
    let stage = Stage(cx.op());
    let size = |extent: &Mixed| extent.as_value().map_or(Ok(extent.or_dynamic()), |it| cx.value(it).get());
    Ok((stage, stage.extents(cx.module()).iter().map(size).collect::<Result<_, _>>()?))
}

pub(super) struct Map;

impl Evaluate for Map {
    fn evaluate(&self, cx: &mut Evaluation<'_, '_>) -> Result<Vec<Datum>, Trap> {
        let (module, (stage, sizes)) = (cx.module(), own_stage(cx)?);
        let at = Dialect::of(module).map(|dialect| dialect.at);
        let is_pure = module.walk(stage.op()).skip(1).all(|op| {
            if Some(module.kind(op)) == at {
                return cx.value(module.operand(op, 0)).foreign::<Array>().is_ok_and(|array| array.is_pure());
            }
            own_effects(module, op).all(|effect| effect == Effect::Observable)
        });
        let formula = Rc::new(Formula { stage, known: is_pure.then(RefCell::default) });
        let array = |position| Array { sizes: sizes.clone(), source: Source::Formula(formula.clone(), position) };
        if is_pure && stage.is_strict(module) {
            all_indices(&sizes).try_for_each(|index| array(0).element(cx, &index).map(drop))?;
        }
        Ok((0..module.results(stage.op()).len()).map(array).map(Datum::from_foreign).collect())
    }
}

pub(super) struct Read;

impl Evaluate for Read {
    fn evaluate(&self, cx: &mut Evaluation<'_, '_>) -> Result<Vec<Datum>, Trap> {
        let ((_, sizes), memref) = (own_stage(cx)?, cx.operands().swap_remove(0));
        Ok(vec![Datum::from_foreign(Array { sizes, source: Source::Snapshot(cx.duplicate(&memref)?) })])
    }
}

pub(super) struct At;

impl Evaluate for At {
    fn evaluate(&self, cx: &mut Evaluation<'_, '_>) -> Result<Vec<Datum>, Trap> {
        let operands = cx.operands();
        let index: Vec<i64> = operands[1..].iter().map(Datum::get).collect::<Result<_, _>>()?;
        Ok(vec![operands[0].foreign::<Array>()?.element(cx, &index)?])
    }
}

pub(super) struct Write;

impl Evaluate for Write {
    fn evaluate(&self, cx: &mut Evaluation<'_, '_>) -> Result<Vec<Datum>, Trap> {
        let (arrays, memrefs) = written(cx.module(), cx.op());
        for (&array, &memref) in arrays.iter().zip(memrefs) {
            let (array, memref) = (cx.value(array).foreign::<Array>()?, cx.value(memref));
            for index in all_indices(&array.sizes) {
                let element = array.element(cx, &index)?;
                cx.store(&element, &memref, &index)?;
            }
        }
        Ok(Vec::new())
    }
}
