//! What the planner knows of a stage from its formula and those before it, whoever reads it.

use hashbrown::{HashMap, HashSet};
use tightloop_interfaces::internal::AffineForm;
use tightloop_interfaces::{Effect, is_speculatable_alone, own_effects};
use tightloop_ir::dialect::func::Func;
use tightloop_ir::dialect::{Mixed, arith, memref, scf};
use tightloop_ir::{Block, Module, Op, Rewriter, Traits, Value};

use super::bounds::form;
use super::cost;
use super::indices::{Indices, counters_in};
use super::loops::precedes;
use crate::stage::{At, BY_EXTENT, Dialect, Stage};

/// A stage with no more work than this is inlined into each of several readers, so its work counts as theirs.
const CHEAP: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    /// For one element, with that of the stages which are likely to be inlined into it.
    pub(super) work: f64,
    /// The ops of the same.
    pub(super) size: f64,
    /// Whether its own formula has a loop that stays one.
    pub(super) loops: bool,
    /// Whether it is another stage with the dimensions in some order, and whether that is in the end a constant.
    pub(super) is_permutation: bool,
    pub(super) is_constant: bool,
    /// Whether an element within its shape may fault, or never finish.
    pub(super) may_fault: bool,
    pub(super) purity: Purity,
    /// The first statement after it to change memory that it reads through a `stage.read`.
    pub(super) overwrite: Option<Overwrite>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purity {
    /// An element follows from its index alone.
    Pure,
    /// It calls a function, which may count on being called only where it is read.
    Calls,
    /// It reads or writes memory that code written by hand changes.
    Stateful,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Overwrite {
    pub(super) statement: Op,
    /// Those of the array that is changed.
    pub(super) elements: f64,
}

pub(super) struct Summaries(HashMap<Stage, Summary>);

impl Summaries {
    /// Summarizes each stage of `func`, and marks the reads that it proves to be in bounds.
    pub(super) fn of(
        rewriter: &mut Rewriter<'_>,
        dialect: Dialect,
        indices: &Indices,
        func: Func,
        is_total: bool,
    ) -> Self {
        let (overwrites, written) = overwrites(rewriter, dialect, func);
        let mut summaries = Self(HashMap::new());
        let mut ops = rewriter.post_order(func.op());
        ops.retain(|&op| dialect.stage(rewriter, op).is_some());
        for stage in ops.into_iter().filter_map(|op| dialect.stage(rewriter, op)).collect::<Vec<_>>() {
            let plain = Summary {
                work: 0.0,
                size: 0.0,
                loops: false,
                is_permutation: false,
                is_constant: false,
                may_fault: false,
                purity: Purity::Pure,
                overwrite: None,
            };
            let Some(body) = stage.body(rewriter) else {
                let elements = cost::elements(rewriter, stage.extents(rewriter));
                let overwrite = overwrites.get(&stage).map(|&statement| Overwrite { statement, elements });
                let is_constant =
                    stage.memref(rewriter).is_some_and(|it| rewriter.defined_by(it, memref::GET_GLOBAL).is_some());
                summaries.0.insert(stage, Summary { work: cost::LOAD, size: 1.0, is_constant, overwrite, ..plain });
                continue;
            };
            let mut survey = Survey {
                module: rewriter,
                dialect,
                indices,
                is_total,
                written: &written,
                earlier: &summaries,
                stage,
                seen: HashSet::new(),
                proven: Vec::new(),
                summary: plain,
            };
            survey.block(body, 1.0);
            let (mut summary, proven) = survey.finish();
            let source = permuted(rewriter, dialect, body).map(|source| summaries.get(source));
            (summary.is_permutation, summary.is_constant) = (source.is_some(), source.is_some_and(|it| it.is_constant));
            // What holds within its own shape may still rest on the index of a formula around it.
            let is_nested = rewriter.ancestors(stage.op()).skip(1).any(|op| rewriter.kind(op) == dialect.map);
            summary.may_fault = (summary.may_fault || is_nested) && !is_total;
            proven.into_iter().for_each(|at| at.set_in_bounds(rewriter, true));
            summaries.0.insert(stage, summary);
        }
        summaries
    }

    pub(super) fn get(&self, stage: Stage) -> Summary {
        self.0[&stage]
    }
}

/// The stage of which `formula` gives an element, at no other indices than its own coordinates.
fn permuted(module: &Module, dialect: Dialect, formula: Block) -> Option<Stage> {
    let &[element] = module.operands(module.terminator(formula)) else { return None };
    let at = At(module.defined_by(element, dialect.at).filter(|&op| module.parent_block(op) == Some(formula))?);
    at.index(module).iter().all(|it| module.arguments(formula).contains(it)).then(|| at.stage(module))
}

/// For each `stage.read`, the first statement beside it that changes its memref. Also, every memref that is changed.
fn overwrites(module: &Module, dialect: Dialect, func: Func) -> (HashMap<Stage, Op>, HashSet<Value>) {
    let (mut found, mut written) = (HashMap::new(), HashSet::new());
    let mut current: HashMap<Value, Vec<Stage>> = HashMap::new();
    for op in module.walk(func.op()) {
        if let Some((read, memref)) = dialect.stage(module, op).and_then(|it| Some((it, it.memref(module)?))) {
            current.entry(memref).or_default().push(read);
        } else if !matches!(module.kind(op), memref::LOAD | memref::DIM) {
            for &memref in module.operands(op).iter().filter(|&&operand| module.is_memref(module.ty(operand))) {
                written.insert(memref);
                for read in current.remove(&memref).unwrap_or_default() {
                    let beside =
                        module.ancestors(op).find(|&it| module.parent_block(it) == module.parent_block(read.op()));
                    let in_later_block =
                        module.ancestors(op).find(|&it| module.parent_region(it) == module.parent_region(read.op()));
                    found.extend(beside.or(in_later_block).map(|statement| (read, statement)));
                }
            }
        }
    }
    (found, written)
}

/// Goes through the formula of one stage.
struct Survey<'a> {
    module: &'a Module,
    dialect: Dialect,
    indices: &'a Indices,
    is_total: bool,
    written: &'a HashSet<Value>,
    earlier: &'a Summaries,
    stage: Stage,
    seen: HashSet<&'a [Value]>,
    proven: Vec<At>,
    summary: Summary,
}

impl Survey<'_> {
    /// The summary, and the reads that are proven to be in bounds.
    fn finish(self) -> (Summary, Vec<At>) {
        (self.summary, self.proven)
    }

    /// `block` runs this many `times` for each element.
    fn block(&mut self, block: Block, times: f64) {
        let module = self.module;
        for op in module.ops(block) {
            if module.kind(op) == self.dialect.at {
                self.read(At(op), times);
                continue;
            }
            let is_loop = !module.regions(op).is_empty() && !matches!(module.kind(op), scf::IF | scf::EXECUTE_REGION);
            let trips = if is_loop { cost::trips(module, op) } else { 1.0 };
            self.summary.loops |= times * trips > cost::SHORT_LOOP;
            self.summary.work += times * cost::work(module, op);
            self.summary.size += f64::from(u8::from(!module.has_traits(op, Traits::TERMINATOR)));
            if self.dialect.stage(module, op).is_none() {
                self.summary.may_fault |= !self.is_total && !self.cannot_fault(op);
                self.summary.purity =
                    own_effects(module, op).map(|it| self.purity(op, it)).fold(self.summary.purity, Ord::max);
            }
            module.child_blocks(op).for_each(|inner| self.block(inner, times * trips));
        }
    }

    fn read(&mut self, at: At, times: f64) {
        let (module, source) = (self.module, at.stage(self.module));
        let (theirs, index) =
            (self.earlier.get(source), Vec::from_iter(at.index(module).iter().map(|&it| form(module, it))));
        if !at.is_in_bounds(module) && !self.is_total {
            let bounds = self.indices.bounds(module, at.0, Some(self.stage));
            if index.iter().zip(source.extents(module)).all(|(at, extent)| bounds.is_within(at, extent)) {
                self.proven.push(at);
            } else {
                self.summary.may_fault = true;
            }
        }
        let own = &mut self.summary;
        own.may_fault |= theirs.may_fault && !(source.is_strict(module) && theirs.purity == Purity::Pure);
        own.purity = own.purity.max(theirs.purity);
        let is_sooner = |new: &Overwrite| {
            precedes(module, self.stage.op(), new.statement)
                && own.overwrite.is_none_or(|old| precedes(module, new.statement, old.statement))
        };
        own.overwrite = theirs.overwrite.filter(is_sooner).or(own.overwrite);
        if self.seen.insert(module.operands(at.0)) {
            let (is_stretched, is_strided) = self.walk_of(&index);
            let is_shared = module.only_use(module.operand(at.0, 0)).is_none() && theirs.work > CHEAP;
            let (work, size) = if is_stretched || is_shared { (cost::LOAD, 1.0) } else { (theirs.work, theirs.size) };
            self.summary.work += times * (work + if is_strided { cost::STRIDE } else { 0.0 });
            self.summary.size += size;
        }
    }

    /// Whether several elements of the stage read the same one at `index`, and whether neighbours read ones far apart.
    fn walk_of(&self, index: &[AffineForm]) -> (bool, bool) {
        let (module, extents) = (self.module, self.stage.extents(self.module));
        let own = self.stage.body(module).map_or(&[][..], |body| module.arguments(body));
        let wide =
            Vec::from_iter(self.stage.order(module).into_iter().filter(|&dim| extents[dim] != Mixed::Constant(1)));
        let Some(counters) = index.iter().map(|at| counters_in(module, at)).collect::<Option<Vec<_>>>() else {
            return (true, index.last().is_some_and(|last| counters_in(module, last).is_none()));
        };
        let is_stretched = wide.iter().any(|&dim| !counters.iter().any(|it| it.contains(&own[dim])));
        let is_strided = wide.last().zip(counters.split_last()).is_some_and(|(&fastest, (_, slower))| {
            let stride = index[slower.len()].stride(own[fastest]);
            slower.iter().any(|it| it.contains(&own[fastest])) || stride.is_some_and(|stride| stride.abs() > 1)
        });
        (is_stretched, is_strided)
    }

    fn cannot_fault(&self, op: Op) -> bool {
        let module = self.module;
        let bounds = || self.indices.bounds(module, op, Some(self.stage));
        let is_positive = |value| {
            module.ty(value) == tightloop_ir::Type::INDEX && bounds().is_below(&0.into(), 1, &form(module, value))
        };
        is_speculatable_alone(module, op)
            || match module.kind(op) {
                scf::FOR => arith::constant_integer(module, module.operand(op, 2)).is_some_and(|step| step > 0),
                arith::DIVUI | arith::REMUI | arith::DIVSI | arith::REMSI | arith::CEILDIVUI | arith::FLOORDIVSI => {
                    module.attribute(op, BY_EXTENT).is_some() || is_positive(module.operand(op, 1))
                }
                _ => false,
            }
    }

    fn purity(&self, op: Op, effect: Effect) -> Purity {
        let module = self.module;
        let is_constant = |memref| !self.written.contains(&memref) && module.defining_op(memref).is_none();
        match effect {
            Effect::Observable if module.kind(op) == tightloop_ir::dialect::cf::ASSERT => Purity::Pure,
            Effect::Read(memref) if is_constant(memref) => Purity::Pure,
            Effect::Read(memref) | Effect::Write(memref) if module.is_defined_inside(self.stage.op(), memref) => {
                Purity::Pure
            }
            Effect::Allocate => Purity::Pure,
            Effect::Read(_) | Effect::Write(_) | Effect::Free(_) => Purity::Stateful,
            _ => Purity::Calls,
        }
    }
}
