//! Carries out the choice for one stage, and says in an attribute what it was.

use hashbrown::HashMap;
use tightloop_interfaces::internal::{AffineForm, attribute};
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{Mixed, memref, scf, ub};
use tightloop_ir::{InsertionPoint, Mapping, NewOp, Op, Rewriter, Value};

use super::bounds::form;
use super::choice::{Choice, choose, choose_for_read};
use super::copy::Copier;
use super::indices::Indices;
use super::loops::{Nests, Scope, open_loop, precedes};
use super::sites::{self, Site, invariant_loops};
use super::storage::{Fill, Finder, Storage, Window};
use super::summary::{Purity, Summary};
use crate::stage::{Dialect, Stage, create_temporary, written};

/// The rows of a window have a multiple of this many elements, so that each starts a cache line.
const ALIGNED_ROW: i64 = 16;

/// Replaces a `stage.write` by a nest that reads each element and stores it.
pub(super) fn write(rewriter: &mut Rewriter<'_>, dialect: Dialect, indices: &mut Indices, nests: &mut Nests, op: Op) {
    let (arrays, memrefs) = written(rewriter, op);
    let (arrays, memrefs, stage) = (arrays.to_vec(), memrefs.to_vec(), Stage::of(rewriter, arrays[0]));
    let (extents, order, previous) = (stage.extents(rewriter), stage.order(rewriter), rewriter.previous_op(op));
    rewriter.before(op);
    rewriter.set_location(rewriter.location(stage.op()));
    let (inside, places) = nests.open(rewriter, indices, &Vec::from_iter(order.iter().map(|&dim| extents[dim])));
    let nest = rewriter.previous_op(op).filter(|&nest| Some(nest) != previous && inside != InsertionPoint::Before(op));
    rewriter.set_point(inside);
    let mut stores = Vec::new();
    for place in places {
        let mut index = place.clone();
        order.iter().zip(place).for_each(|(&dim, at)| index[dim] = at);
        for (&array, &memref) in arrays.iter().zip(&memrefs) {
            stores.push((dialect.create_at(rewriter, array, &index, true), memref, index.clone()));
        }
    }
    let last =
        stores.into_iter().map(|(element, memref, index)| memref::store(rewriter, element, memref, &index)).last();
    nests.writes.extend(nest.zip(last));
    rewriter.erase(op);
}

pub(super) struct Lowering {
    pub(super) dialect: Dialect,
    pub(super) indices: Indices,
    pub(super) nests: Nests,
    pub(super) is_total: bool,
    /// How many ops inlining has made.
    pub(super) copies: usize,
}

/// The temporary of each result of a stage that is read, and how an index finds its place in them.
struct Temporaries<'a> {
    memrefs: Vec<Option<Value>>,
    storage: &'a Storage,
}

impl Lowering {
    /// Answers every read of `stage`, and erases it.
    pub(super) fn stage(&mut self, rewriter: &mut Rewriter<'_>, stage: Stage, summary: Summary) {
        let sites = sites::find(rewriter, &mut self.indices, stage, summary, self.is_total);
        let is_copy = stage.memref(rewriter).is_some();
        let may_be_kept = |site: &Site| match summary.overwrite {
            overwrite if is_copy => overwrite.is_some_and(|it| site.is_stale(rewriter, &self.nests, it.statement)),
            _ => site.is_in_bounds && !site.path.is_empty(),
        };
        let (sites, others): (Vec<Site>, Vec<Site>) = sites.into_iter().partition(may_be_kept);
        let extents = stage.extents(rewriter);
        let finder =
            Finder { module: rewriter, indices: &self.indices, nests: &self.nests, stage, extents, sites: &sites };
        let (choice, reason) = if is_copy { choose_for_read(&finder) } else { choose(&finder, summary) };
        match choice {
            Choice::Inline => {
                sites.iter().for_each(|site| self.inline(rewriter, stage, summary, site, reason.as_deref()))
            }
            Choice::Registers => self.keep_in_registers(rewriter, stage, &sites, reason.as_deref()),
            Choice::Store(storage) => self.store(rewriter, stage, summary, &sites, &storage, reason.as_deref()),
        }
        let reason = (summary.loops && !is_copy).then_some("it may be read outside its shape");
        others.iter().for_each(|site| self.inline(rewriter, stage, summary, site, reason));
        rewriter.erase(stage.op());
    }

    /// Emits the code of the element at `index`, and gives it for each result.
    fn element(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        stage: Stage,
        index: &[Value],
        is_in_bounds: bool,
    ) -> Vec<Value> {
        let Some(body) = stage.body(rewriter) else {
            return Vec::from_iter(stage.memref(rewriter).map(|memref| memref::load(rewriter, memref, index)));
        };
        let mut copier = Copier {
            dialect: self.dialect,
            indices: &mut self.indices,
            mapping: Mapping::new(),
            keeps_bounds: is_in_bounds,
            unrolls: index.iter().all(|&at| arith::constant_bits(rewriter, at).is_some()),
            copies: &mut self.copies,
        };
        copier.inline(rewriter, body, index)
    }

    /// Emits the code of the element that `site` reads, just before it.
    fn element_at(&mut self, rewriter: &mut Rewriter<'_>, stage: Stage, summary: Summary, site: &Site) -> Vec<Value> {
        if let Some(innermost) = site.loops(rewriter).last().filter(|_| summary.loops)
            && !rewriter.walk(innermost).skip(1).any(|op| rewriter.kind(op) == scf::FOR)
        {
            self.nests.contracting.extend(site.loops(rewriter));
        }
        rewriter.before(site.at.0);
        let index = site.at.index(rewriter).to_vec();
        self.element(rewriter, stage, &index, site.is_in_bounds)
    }

    fn inline(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        stage: Stage,
        summary: Summary,
        site: &Site,
        reason: Option<&str>,
    ) {
        let mut invariant = if summary.loops && summary.purity <= Purity::Calls {
            invariant_loops(rewriter, site.at)
        } else {
            Vec::new()
        };
        let is_known_before = |outer: Op, loops: &[Op]| {
            loops
                .iter()
                .all(|&op| !rewriter.operands(op)[..2].iter().any(|&bound| rewriter.is_defined_inside(outer, bound)))
        };
        while invariant.last().is_some_and(|&outermost| !is_known_before(outermost, &invariant)) {
            invariant.pop();
        }
        let elements = match invariant.last() {
            None => self.element_at(rewriter, stage, summary, site),
            // It could not leave these loops as it is, since they may not run.
            Some(&outermost) => {
                rewriter.before(outermost);
                let index = site.at.index(rewriter).to_vec();
                if_all_run(rewriter, &invariant, |rewriter| self.element(rewriter, stage, &index, site.is_in_bounds))
            }
        };
        if let Some(reason) = reason {
            let made =
                rewriter.defining_op(elements[0]).filter(|&op| op > site.at.0 && rewriter.kind(op) != self.dialect.at);
            explain(rewriter, stage, made, &format!("fused into its reader, since {reason}"));
        }
        answer(rewriter, site, &elements);
    }

    fn keep_in_registers(&mut self, rewriter: &mut Rewriter<'_>, stage: Stage, sites: &[Site], reason: Option<&str>) {
        let mut known: HashMap<&[AffineForm], Vec<Value>> = HashMap::new();
        for site in sites {
            let elements = known.entry(&site.index).or_insert_with(|| {
                rewriter.before(stage.op());
                let index = site.at.index(rewriter).to_vec();
                self.element(rewriter, stage, &index, true)
            });
            answer(rewriter, site, elements);
        }
        // A single number in a register is no news.
        if let Some(reason) = reason.filter(|_| stage.rank(rewriter) > 0) {
            let made = rewriter
                .defining_op(known[&sites[0].index[..]][0])
                .filter(|&op| op > stage.op() && rewriter.kind(op) != self.dialect.at);
            explain(rewriter, stage, made, &format!("kept in registers, since {reason}"));
        }
    }

    fn store(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        stage: Stage,
        summary: Summary,
        sites: &[Site],
        storage: &Storage,
        reason: Option<&str>,
    ) {
        let extents = stage.extents(rewriter);
        let row = Vec::from_iter(storage.dims.iter().map(|&dim| extents[dim]));
        let (ring, how) = match storage.fill {
            Fill::Window(window) => {
                (Some(Mixed::Constant(window.rows())), format!("in a sliding window of {} rows", window.rows()))
            }
            _ => (None, if storage.loops.is_empty() { "whole" } else { "a row at a time" }.into()),
        };
        rewriter.before(stage.op());
        let mut sizes = Vec::from_iter(ring.into_iter().chain(row.iter().copied()));
        if let (Some(_), [_, Mixed::Constant(length @ ALIGNED_ROW..)]) = (ring, &mut sizes[..]) {
            *length = length.saturating_add(ALIGNED_ROW - 1) / ALIGNED_ROW * ALIGNED_ROW;
        }
        let is_read = Vec::from_iter(
            rewriter.results(stage.op()).iter().map(|&array| sites.is_empty() || rewriter.is_used(array)),
        );
        let create = |(position, is_read): (usize, bool)| {
            is_read.then(|| create_temporary(rewriter, stage.element(rewriter, position), &sizes))
        };
        let temporaries = Temporaries { memrefs: is_read.into_iter().enumerate().map(create).collect(), storage };
        let alloc = temporaries.memrefs.iter().flatten().find_map(|&memref| rewriter.defining_op(memref));
        explain(rewriter, stage, alloc, &format!("stored {how}, since {}", reason.unwrap_or_default()));
        self.nests.by_rows.extend(&storage.loops);
        self.nests
            .asked_for
            .extend(temporaries.memrefs.iter().flatten().filter(|_| stage.placement(rewriter).is_some()));
        if let Some(&innermost) = storage.loops.last() {
            let scope = if ring.is_some() { Scope::Run(innermost) } else { Scope::Iteration(innermost) };
            self.nests.rows_of.extend(temporaries.memrefs.iter().flatten().map(|&memref| (memref, scope)));
        }

        if !storage.loops.is_empty() {
            let statements = sites.iter().map(|site| site.path[storage.loops.len()]);
            let first = statements.reduce(|a, b| if precedes(rewriter, b, a) { b } else { a });
            rewriter.set_point(first.map_or(rewriter.point(), InsertionPoint::Before));
        }
        match storage.fill {
            Fill::Nest(ref conditions) => {
                if_all_run(rewriter, conditions, |rewriter| {
                    self.fill(rewriter, stage, &temporaries, None);
                    Vec::new()
                });
            }
            Fill::Window(window) => {
                let row = self.slide(rewriter, storage.loops[storage.loops.len() - 1], window, extents[window.dim]);
                self.fill(rewriter, stage, &temporaries, Some((window.dim, row)));
            }
            Fill::Site(_) => {}
        }
        for (position, site) in sites.iter().enumerate() {
            let index = site.at.index(rewriter).to_vec();
            if matches!(storage.fill, Fill::Site(filling) if filling == position) {
                let elements = self.element_at(rewriter, stage, summary, site);
                temporaries.store(rewriter, &index, &elements);
                answer(rewriter, site, &elements);
                continue;
            }
            rewriter.before(site.at.0);
            let place = temporaries.place(rewriter, &index);
            let is_wanted = |position| site.reads().any(|read| read.position(rewriter) == position);
            let wanted = Vec::from_iter(
                temporaries.memrefs.iter().enumerate().map(|(position, memref)| memref.filter(|_| is_wanted(position))),
            );
            let loaded = Vec::from_iter(
                wanted.into_iter().map(|memref| memref.map(|memref| memref::load(rewriter, memref, &place))),
            );
            for read in site.reads() {
                rewriter.replace(read.0, loaded[read.position(rewriter)].as_slice());
            }
        }
    }

    /// Emits the nest that fills `temporaries`, in one `row` if they are a window.
    fn fill(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        stage: Stage,
        temporaries: &Temporaries<'_>,
        row: Option<(usize, Value)>,
    ) {
        let (extents, storage) = (stage.extents(rewriter), temporaries.storage);
        let mut index = vec![self.indices.value(rewriter, &0.into()); extents.len()];
        storage.fixed.iter().for_each(|(dim, at)| index[*dim] = self.indices.value(rewriter, at));
        row.into_iter().for_each(|(dim, at)| index[dim] = at);
        let (outer, row) = (rewriter.point(), Vec::from_iter(storage.dims.iter().map(|&dim| extents[dim])));
        let (inside, places) = self.nests.open(rewriter, &mut self.indices, &row);
        rewriter.set_point(inside);
        for place in places {
            storage.dims.iter().zip(place).for_each(|(&dim, at)| index[dim] = at);
            let elements = self.element(rewriter, stage, &index, true);
            temporaries.store(rewriter, &index, &elements);
        }
        let around = rewriter.block_owner(rewriter.current_block()).filter(|_| inside != outer);
        if let Some(innermost) = around.filter(|&it| rewriter.walk(it).skip(1).any(|op| rewriter.kind(op) == scf::FOR))
        {
            let loops = rewriter.ancestors(innermost).take(storage.dims.len());
            self.nests.contracting.extend(loops.filter(|&op| !rewriter.contains(op, stage.op())));
        }
        rewriter.set_point(outer);
    }

    /// Opens the loop over the rows that an iteration of `looped` adds to `window`: all in the first, and then the new.
    fn slide(&mut self, rewriter: &mut Rewriter<'_>, looped: Op, window: Window, extent: Mixed) -> Value {
        let (counter, extent) = (rewriter.arguments(rewriter.body(looped, 0))[0], form(rewriter, extent));
        let row = |offset| AffineForm::from(counter).times(window.advance).offset(offset);
        let starts = [window.first, window.first.max(window.last + 1 - window.advance)];
        let [all, new] = starts.map(|start| self.indices.apply(rewriter, arith::MAXSI, [&row(start), &0.into()]));
        let is_first = arith::cmpi(rewriter, IntPredicate::Eq, counter, rewriter.operand(looped, 0));
        let windows = self.nests.windows_of(looped);
        windows.first_trips.extend(rewriter.defining_op(is_first));
        windows.overlap = windows.overlap.max(window.last + 1 - window.first - window.advance);
        let start = if all == new { all } else { arith::select(rewriter, is_first, all, new) };
        let end = self.indices.apply(rewriter, arith::MINSI, [&row(window.last + 1), &extent]);
        let one = self.indices.value(rewriter, &1.into());
        let rows = open_loop(rewriter, [start, end, one]);
        let current = rows.induction_var(rewriter);
        self.nests.around_fills.insert(rows.op());
        self.indices.limit(current, vec![row(window.first), 0.into()], vec![row(window.last), extent.offset(-1)]);
        self.nests.slides.insert(rows.op(), window.advance.min(window.last + 1 - window.first) as f64);
        current
    }
}

impl Temporaries<'_> {
    /// Where the element at `index` is kept.
    fn place(&self, rewriter: &mut Rewriter<'_>, index: &[Value]) -> Vec<Value> {
        let mut place = Vec::from_iter(self.storage.dims.iter().map(|&dim| index[dim]));
        if let Fill::Window(window) = self.storage.fill {
            let mask = arith::index(rewriter, window.rows() - 1);
            place.insert(0, arith::apply(rewriter, arith::ANDI, &[index[window.dim], mask]));
        }
        place
    }

    fn store(&self, rewriter: &mut Rewriter<'_>, index: &[Value], elements: &[Value]) {
        let place = self.place(rewriter, index);
        for (memref, &element) in self.memrefs.iter().zip(elements) {
            memref.iter().for_each(|&memref| _ = memref::store(rewriter, element, memref, &place));
        }
    }
}

/// Replaces each read of `site` by its one of `elements`.
fn answer(rewriter: &mut Rewriter<'_>, site: &Site, elements: &[Value]) {
    site.reads().for_each(|read| rewriter.replace(read.0, &[elements[read.position(rewriter)]]));
}

/// Runs the code of `emit` only if each of `loops` has an iteration. Otherwise its values are poison.
fn if_all_run(
    rewriter: &mut Rewriter<'_>,
    loops: &[Op],
    emit: impl FnOnce(&mut Rewriter<'_>) -> Vec<Value>,
) -> Vec<Value> {
    let mut all = None;
    for &looped in loops {
        let is_unsigned = scf::For::new(rewriter, looped).is_some_and(|looped| looped.is_unsigned(rewriter));
        let predicate = if is_unsigned { IntPredicate::Ult } else { IntPredicate::Slt };
        let runs = arith::cmpi(rewriter, predicate, rewriter.operand(looped, 0), rewriter.operand(looped, 1));
        all = Some(all.map_or(runs, |all| arith::apply(rewriter, arith::ANDI, &[all, runs])));
    }
    let Some(all) = all else { return emit(rewriter) };
    let branch = scf::If::create(rewriter, all, &[], true).op();
    let mut types = Vec::new();
    scf::fill(rewriter, rewriter.body(branch, 0), |rewriter| {
        let values = emit(rewriter);
        types = rewriter.types_of(&values);
        values
    });
    scf::fill(rewriter, rewriter.body(branch, 1), |rewriter| {
        types.iter().map(|&ty| rewriter.create_value(NewOp::new(ub::POISON), ty)).collect()
    });
    types.iter().map(|&ty| rewriter.add_result(branch, ty)).collect()
}

/// Leaves `choice` on `op`, to become a remark at the line that made `stage`.
fn explain(rewriter: &mut Rewriter<'_>, stage: Stage, op: Option<Op>, choice: &str) {
    if let Some(op) = op.filter(|&op| rewriter.attribute(op, attribute::PLAN).is_none()) {
        let sizes = stage
            .extents(rewriter)
            .into_iter()
            .map(|it| it.as_value().map_or(it.or_dynamic().to_string(), |_| "?".into()));
        let text = rewriter.string_attr(&format!("an array of [{}] is {choice}", Vec::from_iter(sizes).join(", ")));
        rewriter.set_attribute(op, attribute::PLAN, text);
    }
}
