//! Regions of several blocks. Each block first gets the tensors that it needs from others as arguments; then it owns
//! them, and frees or hands on each one on every way out.

use hashbrown::{HashMap, HashSet};
use tightloop_ir::dialect::cf::{self, Branch};
use tightloop_ir::dialect::{arith, func, scf};
use tightloop_ir::{Block, Dominance, Op, Region, Traits, Value};

use super::storage::Place;
use super::{Bufferizer, Outcome, touches_tensors};

impl Bufferizer<'_, '_> {
    /// Rewrites `region`, whose tensors leave it as owned buffers. The scope of its entry is open, and gets closed.
    pub(super) fn rewrite_graph(&mut self, region: Region) -> Outcome {
        let dominance = Dominance::new(self.cx, region);
        for block in self.cx.blocks(region).to_vec() {
            if dominance.is_reachable(block) {
                self.check_terminator(block)?;
            } else {
                self.cx.erase_block(block);
            }
        }
        self.pass_tensors_as_arguments(region, &dominance);
        for (position, &block) in dominance.reverse_post_order().iter().enumerate() {
            if position > 0 {
                self.storage.open_scope(true);
                let passing = self.owning(self.cx.arguments(block));
                self.receive_arguments(block, 0, &passing);
            }
            self.rewrite_body(block)?;
            let owned = self.storage.close_scope();
            self.leave_by_every_edge(self.cx.terminator(block), owned)?;
        }
        Ok(())
    }

    fn check_terminator(&self, block: Block) -> Outcome {
        let is_known = |op: Op| {
            matches!(self.cx.kind(op), func::RETURN | scf::YIELD | cf::BR | cf::COND_BR | cf::SWITCH)
                || self.cx.has_traits(op, Traits::TERMINATOR)
                    && self.cx.successors(op).is_empty()
                    && !self.cx.walk(op).any(|inner| touches_tensors(self.cx, inner))
        };
        match self.cx.last_op(block) {
            Some(last) if is_known(last) => Ok(()),
            last => {
                let op = last.or(self.cx.block_owner(block)).unwrap_or(self.scope);
                Err(self.cx.unsupported(op, "ends a block of tensor ops in a way that cannot be bufferized"))
            }
        }
    }

    fn leave_by_every_edge(&mut self, terminator: Op, owned: Vec<Place>) -> Outcome {
        let branch = Branch::new(self.cx, terminator).filter(|_| self.cx.kind(terminator) != cf::BR);
        let Some(branch) = branch.filter(|_| !owned.is_empty() || touches_tensors(self.cx, terminator)) else {
            return self.leave(terminator, 0, &self.owning(self.cx.operands(terminator)), owned);
        };
        let region = self.cx.parent_region(terminator).expect("a terminator is in a region");
        for (successor, target) in self.cx.successors(terminator).to_vec().into_iter().enumerate() {
            let (edge, arguments) = (self.cx.create_block(region, &[]), branch.arguments(self.cx, successor).to_vec());
            self.cx.before(terminator);
            let jump = self.cx.within(edge, |rewriter| cf::br(rewriter, target, &arguments));
            branch.set_arguments(self.cx, successor, &[]);
            self.cx.set_successor(terminator, successor, edge);
            self.leave(jump, 0, &self.owning(&arguments), owned.clone())?;
        }
        Ok(())
    }

    /// Leaves no tensor of `region` in use outside its own block, but for those that nobody writes or frees.
    fn pass_tensors_as_arguments(&mut self, region: Region, dominance: &Dominance) {
        let blocks = dominance.reverse_post_order();
        let mut tensors = Vec::new();
        for (position, &block) in blocks.iter().enumerate().filter(|_| blocks.len() > 1) {
            let arguments = self.cx.arguments(block).iter().filter(|_| position > 0);
            let results =
                self.cx.ops(block).filter(|&op| self.cx.kind(op) != arith::CONSTANT).flat_map(|op| self.cx.results(op));
            tensors
                .extend(arguments.chain(results).filter(|&&value| self.is_tensor(value)).map(|&value| (value, block)));
        }
        for (tensor, home) in tensors {
            let block_of = |op| {
                self.cx
                    .ancestors(op)
                    .find(|&op| self.cx.parent_region(op) == Some(region))
                    .and_then(|op| self.cx.parent_block(op))
            };
            let uses: Vec<_> = self.cx.uses(tensor).filter_map(|used| Some((used, block_of(used.op)?))).collect();
            let (mut pending, mut live): (Vec<Block>, Vec<Block>) =
                (uses.iter().map(|used| used.1).collect(), Vec::new());
            let (mut names, ty) = (HashMap::<Block, Value>::from([(home, tensor)]), self.cx.ty(tensor));
            while let Some(block) = pending.pop() {
                names.entry(block).or_insert_with(|| {
                    live.push(block);
                    pending.extend(dominance.predecessors(block));
                    self.cx.add_argument(block, ty)
                });
            }
            uses.into_iter().for_each(|(used, block)| self.cx.set_operand(used.op, used.index, names[&block]));
            for block in live {
                let mut seen = HashSet::new();
                for &from in dominance.predecessors(block).iter().filter(|&&from| seen.insert(from)) {
                    self.pass_to(self.cx.terminator(from), block, names[&from]);
                }
            }
        }
    }

    fn pass_to(&mut self, terminator: Op, target: Block, value: Value) {
        let Some(branch) = Branch::new(self.cx, terminator) else { return };
        for successor in 0..self.cx.successors(terminator).len() {
            if self.cx.successors(terminator)[successor] == target {
                let arguments = [branch.arguments(self.cx, successor), &[value]].concat();
                branch.set_arguments(self.cx, successor, &arguments);
            }
        }
    }
}
