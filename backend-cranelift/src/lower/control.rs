//! Conditionals, and regions of several blocks.

use hashbrown::HashMap;
use tightloop_interfaces::TrapKind;
use tightloop_ir::dialect::{cf, func, llvm, scf};
use tightloop_ir::{self as ir, Dominance};

use super::{Lowerer, Outcome};
use crate::checks::Entry;
use crate::lir::{Block, Type, Value};

/// What the terminators that leave a region do.
#[derive(Clone, Copy)]
pub(super) enum Leave {
    /// Store the results this far into the frame, and return.
    Return(i64),
    Yield(Block),
}

impl Lowerer<'_> {
    /// Lowers all of a block but its terminator, with the checks that it needs.
    pub(super) fn block(&mut self, block: ir::Block, entry: Entry) -> Outcome {
        let has_output = self.module.block_owner(block).is_some_and(|owner| self.survey.has_output(owner));
        let temporaries = self.local.temporaries.len();
        let premises = self.checks.facts.premise_count();
        if let Entry::If(condition) = entry {
            self.checks.facts.suppose(&self.b, condition);
        }
        self.checks.open_scope(&self.b, if has_output { Entry::Unknown } else { entry });
        self.ops(block)?;
        self.local.temporaries.split_off(temporaries).into_iter().for_each(|base| self.free(base));
        self.checks.facts.forget_premises(premises);
        self.checks.close_scope(&mut self.b);
        Ok(())
    }

    pub(super) fn conditional(&mut self, op: ir::Op) -> Outcome {
        let module = self.module;
        let condition = self.scalar(module.operand(op, 0));
        let negation = self.b.not(condition);
        let (join, then) = (self.block_defining(module.results(op)), self.b.new_block(&[]));
        let else_block = module.entry(module.regions(op)[1]);
        let otherwise = if else_block.is_some() { self.b.new_block(&[]) } else { join };
        self.b.branch(condition, (then, &[]), (otherwise, &[]));
        if scf::If::new(module, op).is_some_and(|choice| choice.is_unlikely(module)) {
            self.b.set_cold(then);
        }
        self.branch_of(module.body(op, 0), then, Entry::If(condition), join)?;
        if let Some(block) = else_block {
            self.branch_of(block, otherwise, Entry::If(negation), join)?;
        }
        self.b.switch_to(join);
        Ok(())
    }

    pub(super) fn index_switch(&mut self, op: ir::Op) -> Outcome {
        let module = self.module;
        let join = self.block_defining(module.results(op));
        let starts: Vec<Block> = module.regions(op).iter().map(|_| self.b.new_block(&[])).collect();
        self.switch(self.scalar(module.operand(op, 0)), scf::switch_cases(module, op), &starts);
        for (region, &start) in starts.iter().enumerate() {
            self.branch_of(module.body(op, region), start, Entry::Unknown, join)?;
        }
        self.b.switch_to(join);
        Ok(())
    }

    fn branch_of(&mut self, block: ir::Block, start: Block, entry: Entry, join: Block) -> Outcome {
        self.b.switch_to(start);
        let (loops, evaluations) = (self.local.loops, self.local.evaluations);
        self.block(block, entry)?;
        // Calls are slow anyway, and so the registers that they clobber are saved here and not on the other paths.
        if self.local.evaluations > evaluations && self.local.loops == loops {
            self.b.set_cold(start);
            self.local.evaluations = evaluations;
        }
        self.leave(self.module.terminator(block), Leave::Yield(join))
    }

    /// Goes to the target after the first that stands where the selector does among the keys, or else to the first.
    fn switch(&mut self, selector: Value, keys: &[i64], targets: &[Block]) {
        let mut cases: Vec<(i64, Block)> = keys.iter().copied().zip(targets[1..].iter().copied()).collect();
        cases.sort_by_key(|case| case.0);
        cases.dedup_by_key(|case| case.0);
        self.b.switch(selector, &cases, targets[0]);
    }

    pub(super) fn execute_region(&mut self, op: ir::Op) -> Outcome {
        let (module, region) = (self.module, self.module.regions(op)[0]);
        if let &[block] = module.blocks(region)
            && module.kind(module.terminator(block)) == scf::YIELD
        {
            self.ops(block)?;
            self.alias(module.results(op), module.operands(module.terminator(block)));
            return Ok(());
        }
        let join = self.block_defining(module.results(op));
        self.region(region, Leave::Yield(join))?;
        self.b.switch_to(join);
        // The region may never end, or end in a return.
        self.checks.fence(&mut self.b);
        Ok(())
    }

    /// Lowers the blocks that can be reached. The arguments of the first are defined already.
    pub(super) fn region(&mut self, region: ir::Region, leave: Leave) -> Outcome {
        let module = self.module;
        if let &[block] = module.blocks(region) {
            self.block(block, Entry::Unknown)?;
            return self.leave(module.terminator(block), leave);
        }
        let graph = Dominance::new(module, region);
        let order = graph.reverse_post_order();
        let mut starts = HashMap::with_capacity(order.len());
        for (position, &block) in order.iter().enumerate().skip(1) {
            starts.insert(block, (position, self.block_defining(module.arguments(block))));
        }
        for (position, &block) in order.iter().enumerate() {
            if let Some(&(_, start)) = starts.get(&block) {
                self.b.switch_to(start);
            }
            self.block(block, Entry::Unknown)?;
            let end = module.terminator(block);
            let Some(branch) = cf::Branch::new(module, end) else {
                self.leave(end, leave)?;
                continue;
            };
            let targets = module.successors(end).iter().map(|successor| starts[successor]);
            if targets.clone().any(|(target, _)| target <= position) {
                self.poll_cancellation();
            }
            self.branch(branch, &targets.map(|(_, start)| start).collect::<Vec<_>>());
        }
        Ok(())
    }

    fn branch(&mut self, branch: cf::Branch, targets: &[Block]) {
        let (module, op) = (self.module, branch.op());
        let args: Vec<_> = branch.all_arguments(module).map(|passed| self.edge_args(passed)).collect();
        match module.kind(op) {
            cf::BR => self.b.jump(targets[0], &args[0]),
            cf::COND_BR => {
                let condition = self.scalar(module.operand(op, 0));
                self.b.branch(condition, (targets[0], &args[0]), (targets[1], &args[1]));
            }
            _ => {
                let flag = module.operand(op, 0);
                let selector = self.signed(self.numbers(flag).format, self.scalar(flag));
                let edges: Vec<Block> = targets.iter().map(|_| self.b.new_block(&[])).collect();
                self.switch(selector, &branch.case_values(module), &edges);
                for ((&edge, &target), args) in edges.iter().zip(targets).zip(&args) {
                    self.b.switch_to(edge);
                    self.b.jump(target, args);
                }
            }
        }
    }

    fn leave(&mut self, terminator: ir::Op, leave: Leave) -> Outcome {
        let operands = self.module.operands(terminator);
        match (self.module.kind(terminator), leave) {
            (func::RETURN, Leave::Return(offset)) => self.return_values(operands, offset),
            (scf::YIELD, Leave::Yield(join)) => {
                let args = self.edge_args(operands);
                self.b.jump(join, &args);
            }
            (llvm::UNREACHABLE, _) => {
                let always = self.b.int(Type::BOOL, 1);
                self.checks.fault_if(&mut self.b, always, TrapKind::Unreachable, "'llvm.unreachable' was reached", &[]);
                self.return_values(&[], 0);
            }
            _ => return Err(self.unsupported(terminator)),
        }
        Ok(())
    }

    pub(super) fn assertion(&mut self, op: ir::Op) {
        let holds = self.scalar(self.module.operand(op, 0));
        let failed = self.b.not(holds);
        let shown = Vec::from_iter(cf::shown_indices(self.module, op).into_iter().flatten().map(|it| self.scalar(it)));
        let found = if shown.is_empty() { "" } else { ", found {} and {}" };
        let message = format!("assertion failed: {}{found}", cf::assertion_message(self.module, op).escape_debug());
        self.checks.fault_if(&mut self.b, failed, TrapKind::Assertion, message, &shown);
        self.checks.facts.suppose(&self.b, holds);
    }
}
