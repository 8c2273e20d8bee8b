//! Conditionals and inner loops in a vectorized body. Those that all lanes take alike stay as they are; the others
//! run under a mask. An op that is the same in all lanes is only ever reached if some lane runs it.

use tightloop_interfaces::is_speculatable_alone;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{scf, vector};
use tightloop_ir::{Block, CombiningKind, Module, Op, Rewriter, Type, Value};

use super::{Widener, reduction};
use crate::analysis::counted::is_loop;
use crate::analysis::ops::yielded;
use crate::rewrite::compute;

impl Widener<'_> {
    pub(super) fn control(&mut self, rewriter: &mut Rewriter<'_>, op: Op) {
        let deciders = match rewriter.kind(op) {
            scf::FOR => &rewriter.operands(op)[..3],
            scf::WHILE => &yielded(rewriter, rewriter.body(op, 0))[..1],
            _ => rewriter.operands(op),
        };
        let copies = match (self.plan.uniformity.are_uniform(deciders), rewriter.kind(op)) {
            (true, _) => self.shared(rewriter, op),
            (false, scf::FOR) => self.divergent_for(rewriter, op),
            (false, scf::WHILE) => self.divergent_while(rewriter, op),
            (false, _) => self.divergent_if(rewriter, op),
        };
        self.bind(rewriter.results(op), &copies);
    }

    fn shared(&mut self, rewriter: &mut Rewriter<'_>, op: Op) -> Vec<Value> {
        let (operands, results) = (rewriter.operands(op).to_vec(), rewriter.results(op).to_vec());
        let is_while = rewriter.kind(op) == scf::WHILE;
        let carried = if is_while { rewriter.arguments(rewriter.body(op, 0)).to_vec() } else { results.clone() };
        // The operands that steer an op are their own receivers, since they stay scalar.
        let steering = operands.len().saturating_sub(if is_loop(rewriter, op) { carried.len() } else { 0 });
        let copies = self.pass(rewriter, &operands, &[&operands[..steering], &carried].concat());
        let types = self.types(rewriter, &results);
        let copy = rewriter.create_like(op, &copies, &types);
        for (region, old) in rewriter.child_blocks(op).collect::<Vec<_>>().into_iter().enumerate() {
            let arguments = rewriter.arguments(old).to_vec();
            let types = self.types(rewriter, &arguments);
            let new = rewriter.create_block(rewriter.regions(copy)[region], &types);
            self.bind(&arguments, rewriter.arguments(new));
            rewriter.within(new, |rewriter| {
                let next = self.block(rewriter, old);
                let receivers = if is_while && region == 0 { [&next[..1], &results].concat() } else { carried.clone() };
                let next = self.pass(rewriter, &next, &receivers);
                rewriter.create_like(rewriter.terminator(old), &next, &[]);
            });
        }
        rewriter.results(copy).to_vec()
    }

    fn under<T>(&mut self, mask: Value, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.mask.replace(mask);
        let result = emit(self);
        self.mask = outer;
        result
    }

    fn divergent_if(&mut self, rewriter: &mut Rewriter<'_>, op: Op) -> Vec<Value> {
        let condition = self.vector(rewriter, rewriter.operand(op, 0));
        let yes = self.branch(rewriter, rewriter.body(op, 0), condition);
        let Some(otherwise) = rewriter.entry(rewriter.regions(op)[1]) else { return Vec::new() };
        let negated = compute::with_constant(rewriter, arith::XORI, condition, 1);
        let no = self.branch(rewriter, otherwise, negated);
        yes.into_iter()
            .zip(no)
            .map(|(yes, no)| reduction::select(rewriter, self.plan.target, condition, yes, no))
            .collect()
    }

    fn branch(&mut self, rewriter: &mut Rewriter<'_>, block: Block, condition: Value) -> Vec<Value> {
        let (mask, uniformity) = (self.or_else(rewriter, condition, 0), &self.plan.uniformity);
        let needs_a_lane = rewriter.ops(block).any(|op| match rewriter.regions(op) {
            [] => uniformity.are_uniform(rewriter.operands(op)) && !is_speculatable_alone(rewriter, op),
            _ => is_loop(rewriter, op) || uniformity.are_uniform(rewriter.operands(op)),
        });
        let elements = rewriter.types_of(yielded(rewriter, block));
        let skipped: Vec<Value> =
            if needs_a_lane { elements.iter().map(|&it| self.splat(rewriter, it, 0)).collect() } else { Vec::new() };
        let mut run = |rewriter: &mut Rewriter<'_>| {
            let results = self.under(mask, |this| this.block(rewriter, block));
            self.all_vectors(rewriter, &results)
        };
        if !needs_a_lane {
            return run(rewriter);
        }
        let (is_taken, types) =
            (vector::reduction(rewriter, CombiningKind::Or, mask, None), rewriter.types_of(&skipped));
        let guard = scf::If::build(rewriter, is_taken, &types, run, |_| skipped);
        rewriter.results(guard.op()).to_vec()
    }

    /// Runs for as long as the longest lane does, counting the distance from each lane's own start.
    fn divergent_for(&mut self, rewriter: &mut Rewriter<'_>, op: Op) -> Vec<Value> {
        let (operands, body) = (rewriter.operands(op).to_vec(), rewriter.body(op, 0));
        let [lower, upper] = [0, 1].map(|position| self.vector(rewriter, operands[position]));
        let end = arith::apply(rewriter, arith::MAXSI, &[upper, lower]);
        let span = arith::apply(rewriter, arith::SUBI, &[end, lower]);
        let span = self.or_else(rewriter, span, 0);
        let longest = vector::reduction(rewriter, CombiningKind::MaxUi, span, None);
        let (zero, inits) = (arith::index(rewriter, 0), self.all_vectors(rewriter, &operands[3..]));
        let copy = scf::For::build(
            rewriter,
            [zero, longest, self.scalars.get(operands[2])],
            &inits,
            |rewriter, gone, carried| {
                let gone_in_each = vector::broadcast(rewriter, gone, &[self.lanes]);
                let mask = arith::cmpi(rewriter, IntPredicate::Ult, gone_in_each, span);
                let counter = match self.plan.uniformity.is_uniform(operands[0]) {
                    true => compute::add(rewriter, self.scalars.get(operands[0]), gone),
                    false => compute::add(rewriter, lower, gone_in_each),
                };
                self.bind(rewriter.arguments(body), &[&[counter], carried].concat());
                let next = self.under(mask, |this| this.block(rewriter, body));
                let next = self.all_vectors(rewriter, &next);
                next.into_iter().zip(carried).map(|(next, &old)| arith::select(rewriter, mask, next, old)).collect()
            },
        );
        let unit = rewriter.unit_attr();
        rewriter.set_property(copy.op(), "unsignedCmp", unit);
        rewriter.results(copy.op()).to_vec()
    }

    /// What each lane decides of `condition`, and the copy of what decides for all, such as a limit on the trips.
    fn part_condition(&self, module: &Module, condition: Value) -> (Value, Option<Value>) {
        let parts = module.defined_by(condition, arith::ANDI).map(|op| [0, 1].map(|at| module.operand(op, at)));
        let mut orders = parts.into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
        orders
            .find(|&(_, for_all)| self.plan.uniformity.is_uniform(for_all))
            .map_or((condition, None), |(own, for_all)| (own, Some(self.scalars.get(for_all))))
    }

    /// Runs until the last lane has left. Lanes that have left go on computing, unseen: only the results that are used
    /// are kept from the time that they left, so that the mask is not on the path from one iteration to the next.
    fn divergent_while(&mut self, rewriter: &mut Rewriter<'_>, op: Op) -> Vec<Value> {
        let (operands, results) = (rewriter.operands(op).to_vec(), rewriter.results(op).to_vec());
        let [before, after] = [0, 1].map(|region| rewriter.body(op, region));
        let [carried, forwarded] = [before, after].map(|block| rewriter.arguments(block).to_vec());
        let used: Vec<usize> = (0..results.len()).filter(|&position| rewriter.is_used(results[position])).collect();
        let mut copies: Vec<Value> =
            results.iter().map(|&result| self.splat(rewriter, rewriter.ty(result), 0)).collect();

        // Both blocks take their own arguments, then the results so far, then the mask.
        let mask = self.mask.unwrap_or_else(|| self.splat(rewriter, Type::I1, 1));
        let state: Vec<Value> = used.iter().map(|&position| copies[position]).chain([mask]).collect();
        let inits = [self.pass(rewriter, &operands, &carried), state.clone()].concat();
        let types = [self.types(rewriter, &forwarded), rewriter.types_of(&state)].concat();
        let copy = scf::While::create(rewriter, &inits, &types);
        let enter = |this: &mut Self, rewriter: &Rewriter<'_>, originals: &[Value], block| {
            let (own, state) = rewriter.arguments(block).split_at(originals.len());
            this.bind(originals, own);
            (state[..used.len()].to_vec(), state[used.len()])
        };
        rewriter.within(copy.before(rewriter), |rewriter| {
            let (mut state, mask) = enter(self, rewriter, &carried, copy.before(rewriter));
            let (next, (staying, for_all)) = self.under(mask, |this| {
                let next = this.block(rewriter, before);
                let (own, for_all) = this.part_condition(rewriter, next[0]);
                let own = this.vector(rewriter, own);
                (next, (this.or_else(rewriter, own, 0), for_all))
            });
            for (kept, &position) in state.iter_mut().zip(&used) {
                let latest = self.vector(rewriter, next[1 + position]);
                *kept = arith::select(rewriter, mask, latest, *kept);
            }
            let some_stay = vector::reduction(rewriter, CombiningKind::Or, staying, None);
            let go_on = for_all.map_or(some_stay, |for_all| arith::apply(rewriter, arith::ANDI, &[some_stay, for_all]));
            let passed = [self.pass(rewriter, &next[1..], &forwarded), state, vec![staying]].concat();
            scf::condition(rewriter, go_on, &passed);
        });
        scf::fill(rewriter, copy.after(rewriter), |rewriter| {
            let (state, mask) = enter(self, rewriter, &forwarded, copy.after(rewriter));
            let next = self.under(mask, |this| this.block(rewriter, after));
            [self.pass(rewriter, &next, &carried), state, vec![mask]].concat()
        });
        used.iter()
            .zip(&rewriter.results(copy.op())[forwarded.len()..])
            .for_each(|(&position, &kept)| copies[position] = kept);
        copies
    }
}
