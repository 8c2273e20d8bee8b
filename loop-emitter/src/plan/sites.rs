//! Where a stage is read, once all that reads it is loops.

use hashbrown::HashMap;
use tightloop_interfaces::internal::AffineForm;
use tightloop_ir::dialect::{Mixed, arith, scf};
use tightloop_ir::{Block, InsertionPoint, Module, Op, Rewriter};

use super::bounds::form;
use super::cost;
use super::hazards::is_harmless;
use super::indices::{Indices, counters_in};
use super::loops::{Nests, precedes, split_at_division, unit_range};
use super::summary::{Purity, Summary};
use crate::stage::{At, Stage};

/// A read of one element, and the later ones that can have its answer.
pub(super) struct Site {
    pub(super) at: At,
    pub(super) repeats: Vec<At>,
    pub(super) index: Vec<AffineForm>,
    pub(super) is_in_bounds: bool,
    /// The ops around the read, from the one beside the stage inwards, and last the read itself. Empty if the read is in
    /// another block of the stage's region.
    pub(super) path: Vec<Op>,
}

/// The sites of `stage`, each outside the loops that it does not vary with.
pub(super) fn find(
    rewriter: &mut Rewriter<'_>,
    indices: &mut Indices,
    stage: Stage,
    summary: Summary,
    is_total: bool,
) -> Vec<Site> {
    let uses = rewriter.results(stage.op()).iter().flat_map(|&array| rewriter.uses(array));
    let mut reads = Vec::from_iter(uses.map(|used| At(used.op)));
    reads.sort_unstable_by_key(|read| read.0);
    for &read in &reads {
        for dim in 0..read.index(rewriter).len() {
            while split_at_division(rewriter, indices, &form(rewriter, read.index(rewriter)[dim])) {}
        }
    }
    let extents = stage.extents(rewriter);
    let is_proven = |module: &Module, indices: &Indices, op, index: &[AffineForm]| {
        is_total || index.is_empty() || {
            let bounds = indices.bounds(module, op, None);
            index.iter().zip(&extents).all(|(at, &extent)| bounds.is_within(at, extent))
        }
    };
    let may_move = summary.work > cost::LOAD && summary.purity == Purity::Pure && !summary.may_fault;

    let (mut alike, mut order): (HashMap<Vec<AffineForm>, Vec<At>>, _) = (HashMap::new(), Vec::new());
    for read in reads {
        let index = Vec::from_iter(read.index(rewriter).iter().map(|&at| form(rewriter, at)));
        rewriter.before(read.0);
        for (position, at) in (1..).zip(&index) {
            let value = indices.value(rewriter, at);
            rewriter.set_operand(read.0, position, value);
        }
        let outermost = invariant_loops(rewriter, read).pop().filter(|_| may_move);
        if let Some(outermost) = outermost.filter(|&outermost| is_proven(rewriter, indices, outermost, &index)) {
            rewriter.move_op(read.0, InsertionPoint::Before(outermost));
        }
        alike
            .entry(index)
            .or_insert_with_key(|index| {
                order.push(index.clone());
                Vec::new()
            })
            .push(read);
    }

    let mut sites = Vec::new();
    for index in order {
        for (at, repeats) in first_reads(rewriter, &alike[&index]) {
            let needs_proof = stage.body(rewriter).is_some() && !at.is_in_bounds(rewriter);
            let is_in_bounds = !needs_proof || is_proven(rewriter, indices, at.0, &index);
            sites.push(Site { at, repeats, index: index.clone(), is_in_bounds, path: path_to(rewriter, stage, at) });
        }
    }
    sites
}

/// The loops directly around `read` that change nothing in it and may run, the innermost first.
pub(super) fn invariant_loops(module: &Module, read: At) -> Vec<Op> {
    let is_invariant = |&op: &Op| {
        module.kind(op) == scf::FOR
            && !module.operands(read.0).iter().any(|&operand| module.is_defined_inside(op, operand))
            && cost::trips(module, op) > 0.0
    };
    module.ancestors(read.0).skip(1).take_while(is_invariant).collect()
}

/// Of the reads of one element, each that no other comes before on every path, with those that it does come before.
fn first_reads(module: &Module, reads: &[At]) -> Vec<(At, Vec<At>)> {
    if let [only] = reads {
        return vec![(*only, Vec::new())];
    }
    let mut first_in: HashMap<Option<Block>, At> = HashMap::new();
    for &read in reads {
        let first = first_in.entry(module.parent_block(read.0)).or_insert(read);
        if module.is_before(read.0, first.0) {
            *first = read;
        }
    }
    let (mut groups, mut positions) = (Vec::<(At, Vec<At>)>::new(), HashMap::new());
    for &read in reads {
        let before = |op: Op| first_in.get(&module.parent_block(op)).filter(|first| module.is_before(first.0, op));
        let first = module.ancestors(read.0).filter_map(before).last().copied().unwrap_or(read);
        let position = *positions.entry(first.0).or_insert_with(|| {
            groups.push((first, Vec::new()));
            groups.len() - 1
        });
        groups[position].1.extend(Some(read).filter(|&read| read != first));
    }
    groups
}

fn path_to(module: &Module, stage: Stage, at: At) -> Vec<Op> {
    let mut path = Vec::new();
    for op in module.ancestors(at.0) {
        path.push(op);
        if module.parent_block(op) == module.parent_block(stage.op()) {
            path.reverse();
            return path;
        }
    }
    Vec::new()
}

impl Site {
    pub(super) fn reads(&self) -> impl Iterator<Item = At> {
        [self.at].into_iter().chain(self.repeats.iter().copied())
    }

    /// The ops that hold the read, the outermost first.
    pub(super) fn around(&self) -> &[Op] {
        &self.path[..self.path.len().saturating_sub(1)]
    }

    pub(super) fn loops(&self, module: &Module) -> impl Iterator<Item = Op> {
        self.around().iter().copied().filter(|&op| !matches!(module.kind(op), scf::IF | scf::EXECUTE_REGION))
    }

    /// If it stands in a reduction for each element of an array: the loops over that array, the innermost first. Each of
    /// them has `least` trips or more, and so has the reduction.
    pub(super) fn loops_of_product(&self, module: &Module, nests: &Nests, least: f64) -> Vec<Op> {
        let is_reduction = |op: &Op| module.kind(*op) == scf::FOR && module.results(*op).len() == 1;
        let is_long = |op: &Op| module.kind(*op) == scf::FOR && nests.trips(module, *op) >= least;
        let reduces = self.around().last().is_some_and(|op| is_reduction(op) && is_long(op));
        let outer = self.around().iter().copied().rev().skip_while(is_reduction);
        outer.take_while(|op| reduces && is_long(op) && nests.contracting.contains(op)).collect()
    }

    /// Whether that array is a matrix in whose rows or in whose columns it is the same, as an operand of a product is.
    pub(super) fn is_operand_of_product(&self, module: &Module, nests: &Nests, least: f64) -> bool {
        let is_same_in = |&looped: &Op| {
            let counter = module.arguments(module.body(looped, 0))[0];
            self.index.iter().all(|at| counters_in(module, at).is_some_and(|counters| !counters.contains(&counter)))
        };
        self.loops_of_product(module, nests, least).first_chunk::<2>().is_some_and(|both| both.iter().any(is_same_in))
    }

    /// A guess at how often it runs for each time that its stage, of this many `elements`, is defined.
    pub(super) fn executions(&self, module: &Module, nests: &Nests, elements: f64) -> f64 {
        let trips: f64 = self.loops(module).map(|op| nests.trips(module, op)).product();
        let counters = Vec::from_iter(self.index.iter().filter_map(|at| counters_in(module, at)));
        let is_told_apart = |op: Op| {
            let counter = scf::For::new(module, op).map(|looped| looped.induction_var(module));
            self.index
                .iter()
                .any(|at| counter.is_some_and(|it| at.terms().len() == 1 && at.stride(it).is_some_and(|by| by != 0)))
        };
        // Under a condition, as in a concatenation, it may run less often than its loops.
        let reads_each_once = counters.len() == self.index.len() && self.loops(module).all(is_told_apart);
        if reads_each_once { trips.min(elements) } else { trips }
    }

    /// Whether it may run after `statement` has changed the element that it reads.
    pub(super) fn is_stale(&self, module: &Module, nests: &Nests, statement: Op) -> bool {
        let is_written_next = |&store: &Op| {
            let written = module.operands(store)[2..].iter().map(|&at| form(module, at));
            module.contains(statement, self.at.0) && written.eq(self.index.iter().cloned())
        };
        !precedes(module, self.at.0, statement)
            && !nests.writes.get(&statement).is_some_and(is_written_next)
            && !is_harmless(module, statement, self.at)
    }

    /// If the loops of `path[depth..]` run this read on every element in `dims` of `extents`: the loops that do, in that
    /// order, and the others, which only repeat it.
    pub(super) fn sweep(
        &self,
        module: &Module,
        depth: usize,
        dims: &[usize],
        extents: &[Mixed],
    ) -> Option<[Vec<Op>; 2]> {
        let mut others = self.around().get(depth..).filter(|_| !self.path.is_empty())?.to_vec();
        let mut sweeping = Vec::new();
        for &dim in dims {
            let (at, extent) = (&self.index[dim], form(module, extents[dim]));
            if at.as_constant() == Some(0) && extent.as_constant() == Some(1) {
                continue;
            }
            let counts = |&op: &Op| unit_range(module, op).is_some_and(|(counter, _)| at.as_value() == Some(counter));
            let looped = others.remove(others.iter().position(counts)?);
            let (_, mut range) = unit_range(module, looped)?;
            if let Some(position) = others.iter().position(|&blocks| is_block_of(module, looped, blocks)) {
                let blocks = others.remove(position);
                range = [0, 1].map(|bound| form(module, module.operand(blocks, bound)));
                sweeping.push(blocks);
            }
            if range != [0.into(), extent] {
                return None;
            }
            sweeping.push(looped);
        }
        others.iter().all(|&op| unit_range(module, op).is_some()).then_some([sweeping, others])
    }
}

/// Whether `inner` goes through one step of `outer`.
fn is_block_of(module: &Module, inner: Op, outer: Op) -> bool {
    let is_block = || {
        let (outer, end) = (scf::For::new(module, outer)?, module.defined_by(module.operand(inner, 1), arith::MINSI)?);
        let (start, [_, upper, step]) = (outer.induction_var(module), outer.bounds(module));
        let ends = [0, 1].map(|position| form(module, module.operand(end, position)));
        Some(
            module.operand(inner, 0) == start
                && ends == [form(module, step).plus(1, &start.into()), form(module, upper)],
        )
    };
    is_block().unwrap_or(false)
}
