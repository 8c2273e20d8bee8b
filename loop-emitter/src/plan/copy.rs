//! Copies a block, and on the way leaves out what its new arguments decide.

use tightloop_ir::dialect::{arith, scf};
use tightloop_ir::{Block, Mapping, Module, Op, Rewriter, Value};

use super::indices::Indices;
use crate::stage::{At, Dialect};

/// The most ops that unrolling may make of one loop.
const MAX_UNROLLED_OPS: usize = 64;
const MAX_UNROLLED_TRIPS: i64 = 4;

pub(super) struct Copier<'a> {
    pub(super) dialect: Dialect,
    pub(super) indices: &'a mut Indices,
    pub(super) mapping: Mapping,
    /// Whether the reads that are marked as in bounds still are.
    pub(super) keeps_bounds: bool,
    /// Whether to unroll the shortest loops, so that what they read has constant indices.
    pub(super) unrolls: bool,
    /// Counts the ops that are made.
    pub(super) copies: &'a mut usize,
}

impl Copier<'_> {
    /// Emits the ops of `block` on `arguments`, and returns what its terminator would pass on.
    pub(super) fn inline(&mut self, rewriter: &mut Rewriter<'_>, block: Block, arguments: &[Value]) -> Vec<Value> {
        self.mapping.insert_all(rewriter.arguments(block), arguments);
        let end = rewriter.terminator(block);
        for op in Vec::from_iter(rewriter.ops(block).take_while(|&op| op != end)) {
            let results = self.op(rewriter, op);
            self.mapping.insert_all(rewriter.results(op), &results);
        }
        self.mapping.get_all(rewriter.operands(end))
    }

    fn op(&mut self, rewriter: &mut Rewriter<'_>, op: Op) -> Vec<Value> {
        *self.copies += 1;
        let operands = self.mapping.get_all(rewriter.operands(op));
        let constant = |position: usize| arith::constant_integer(rewriter, operands[position]);
        if let Some(holds) = scf::If::new(rewriter, op).and_then(|_| constant(0)) {
            let taken = rewriter.entry(rewriter.regions(op)[usize::from(holds == 0)]);
            return taken.map(|taken| self.inline(rewriter, taken, &[])).unwrap_or_default();
        }
        if let Some(counters) =
            scf::For::new(rewriter, op).filter(|_| self.unrolls).and_then(|it| few_trips(rewriter, it, &operands))
        {
            return counters.fold(operands[3..].to_vec(), |carried, counter| {
                let counter = self.indices.value(rewriter, &counter.into());
                self.inline(rewriter, rewriter.body(op, 0), &[&[counter], &carried[..]].concat())
            });
        }
        let is_structured = matches!(rewriter.kind(op), scf::IF | scf::FOR | scf::WHILE);
        let copy = if is_structured { self.structured(rewriter, op, &operands) } else { self.whole(rewriter, op) };
        self.indices.simplify(rewriter, copy).map_or_else(|| rewriter.results(copy).to_vec(), |simpler| vec![simpler])
    }

    fn structured(&mut self, rewriter: &mut Rewriter<'_>, op: Op, operands: &[Value]) -> Op {
        let copy = rewriter.create_like(op, operands, &rewriter.types_of(rewriter.results(op)));
        for position in 0..rewriter.regions(op).len() {
            let Some(block) = rewriter.entry(rewriter.regions(op)[position]) else { continue };
            let types = rewriter.types_of(rewriter.arguments(block));
            let new = rewriter.create_block(rewriter.regions(copy)[position], &types);
            rewriter.within(new, |rewriter| {
                let arguments = rewriter.arguments(new).to_vec();
                let passed = self.inline(rewriter, block, &arguments);
                rewriter.create_like(rewriter.terminator(block), &passed, &[]);
            });
        }
        copy
    }

    fn whole(&mut self, rewriter: &mut Rewriter<'_>, op: Op) -> Op {
        let copy = rewriter.clone_op(op, &mut self.mapping);
        if !self.keeps_bounds {
            let reads = Vec::from_iter(rewriter.walk(copy).filter(|&op| rewriter.kind(op) == self.dialect.at));
            reads.into_iter().for_each(|read| At(read).set_in_bounds(rewriter, false));
        }
        copy
    }
}

/// The values of the counter of `looped`, if it is worth unrolling with these operands.
fn few_trips(module: &Module, looped: scf::For, operands: &[Value]) -> Option<std::ops::Range<i64>> {
    let [lower, upper, step] = [0, 1, 2].map(|position| arith::constant_integer(module, operands[position]));
    let trips = upper?.checked_sub(lower?).filter(|trips| (0..=MAX_UNROLLED_TRIPS).contains(trips))?;
    let is_plain = step == Some(1) && super::bounds::loop_of(module, looped.induction_var(module)).is_some();
    let is_small = module.walk(looped.op()).nth(MAX_UNROLLED_OPS / trips.max(1) as usize).is_none();
    (is_plain && is_small).then_some(lower?..upper?)
}
