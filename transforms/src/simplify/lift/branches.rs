//! Shrinks a graph of blocks by replacing its innermost diamonds and cycles with structured ops.

use hashbrown::HashMap;
use tightloop_ir::dialect::{arith, cf, scf};
use tightloop_ir::{Block, Dominance, InsertionPoint, Module, Op, Region, Rewriter, Value};

use crate::analysis::ops::body_ops;
use crate::rewrite::blocks::{MAX_MADE_DEPTH, inline_body};
use crate::rewrite::cfg::Edges;
use crate::rewrite::compute;

pub(super) fn lift(rewriter: &mut Rewriter<'_>, region: Region) {
    let ops = || rewriter.blocks(region).iter().flat_map(|&block| rewriter.ops(block)).flat_map(|op| rewriter.walk(op));
    // Moving an affine op into a region could rob its operands of their standing as symbols.
    if ops().any(|op| rewriter.name(op).starts_with("affine.")) {
        return;
    }
    let depth = ops().map(|op| rewriter.ancestors(op).count()).max().unwrap_or(0);
    let (edges, room) = (Edges::new(rewriter, region), MAX_MADE_DEPTH.saturating_sub(depth));
    let mut lifter = Lifter { edges, heights: HashMap::new(), room };
    let mut pending = Dominance::new(rewriter, region).reverse_post_order().to_vec();
    pending.reverse();
    while let Some(block) = pending.pop() {
        if rewriter.block_region(block) == Some(region) && lifter.shrink(rewriter, block) {
            // Those that lead here come first, so that a chain grows at its end and no op is moved twice for it.
            pending.push(block);
            pending.extend(lifter.edges.incoming(rewriter, block).take(2).filter_map(|op| rewriter.parent_block(op)));
        }
    }
}

struct Lifter {
    edges: Edges,
    /// How deeply the structured ops that were made in each block nest.
    heights: HashMap<Block, usize>,
    room: usize,
}

/// One way out of a `cf.cond_br`: a block of its own, or straight to where the ways meet.
struct Arm {
    block: Option<Block>,
    arguments: Vec<Value>,
    /// Where it leads in the end.
    target: Block,
}

impl Arm {
    /// Moves the arm to the insertion point, and returns the values that it passes to its target.
    fn inline(&self, rewriter: &mut Rewriter<'_>) -> Vec<Value> {
        self.block.map_or_else(|| self.arguments.clone(), |block| inline_body(rewriter, block, &self.arguments))
    }
}

impl Lifter {
    fn shrink(&mut self, rewriter: &mut Rewriter<'_>, block: Block) -> bool {
        if let Some(joined) = self.edges.join_successor(rewriter, block) {
            self.heights.insert(block, self.height(Some(block)).max(self.height(Some(joined))));
            return true;
        }
        let Some(branch) = rewriter.last_op(block).filter(|&op| rewriter.kind(op) == cf::COND_BR) else { return false };
        let [yes, no] = [0, 1].map(|way| self.arm(rewriter, branch, way));
        let inner = self.height(yes.block).max(self.height(no.block));
        let (height, jump) = match [&yes, &no].iter().position(|arm| arm.target == block) {
            _ if yes.target == no.target && inner < self.room => {
                (self.height(Some(block)).max(inner + 1), lift_diamond(rewriter, branch, [yes, no]))
            }
            Some(way) if inner.max(self.height(Some(block))) < self.room => {
                (inner.max(self.height(Some(block))) + 1, lift_cycle(rewriter, block, way, [yes, no][way].block))
            }
            _ => return false,
        };
        self.heights.insert(block, height);
        self.edges.record(rewriter, jump);
        true
    }

    fn height(&self, block: Option<Block>) -> usize {
        block.and_then(|block| self.heights.get(&block)).copied().unwrap_or(0)
    }

    fn arm(&self, module: &Module, branch: Op, way: usize) -> Arm {
        let first = module.successors(branch)[way];
        let jump =
            module.last_op(first).filter(|&op| module.kind(op) == cf::BR && self.edges.has_one_way_in(module, first));
        Arm {
            block: jump.map(|_| first),
            arguments: arguments(module, branch, way),
            target: jump.map_or(first, |op| module.successors(op)[0]),
        }
    }
}

fn arguments(module: &Module, branch: Op, way: usize) -> Vec<Value> {
    cf::Branch::new(module, branch).map_or_else(Vec::new, |branch| branch.arguments(module, way).to_vec())
}

/// Returns the jump that replaces `branch`.
fn lift_diamond(rewriter: &mut Rewriter<'_>, branch: Op, [yes, no]: [Arm; 2]) -> Op {
    let (condition, types) = (rewriter.operand(branch, 0), rewriter.types_of(rewriter.arguments(yes.target)));
    rewriter.before(branch);
    let conditional = scf::If::build(rewriter, condition, &types, |it| yes.inline(it), |it| no.inline(it));
    let results = rewriter.results(conditional.op()).to_vec();
    rewriter.erase(branch);
    cf::br(rewriter, yes.target, &results)
}

/// `header` comes back to itself by the successor at `way`, through `latch` if there is one. Returns the jump out.
fn lift_cycle(rewriter: &mut Rewriter<'_>, header: Block, way: usize, latch: Option<Block>) -> Op {
    let (branch, inits) = (rewriter.terminator(header), rewriter.arguments(header).to_vec());
    let ops: Vec<Op> = body_ops(rewriter, header).collect();
    let condition = rewriter.operand(branch, 0);
    let needed_later = |&value: &Value| {
        rewriter.uses(value).any(|used| match used.op == branch {
            true => used.index > 0,
            false => !rewriter.ancestors(used.op).any(|op| rewriter.parent_block(op) == Some(header)),
        })
    };
    let defined = inits.iter().chain(ops.iter().flat_map(|&op| rewriter.results(op))).copied();
    let forwarded: Vec<Value> = defined.filter(needed_later).collect();

    rewriter.before(branch);
    let looped = scf::While::create(rewriter, &inits, &rewriter.types_of(&forwarded));
    let (op, before, after) = (looped.op(), looped.before(rewriter), looped.after(rewriter));
    let [back, out] = [way, 1 - way].map(|way| arguments(rewriter, branch, way));
    let jump = cf::br(rewriter, rewriter.successors(branch)[1 - way], &out);
    rewriter.erase(branch);
    scf::fill(rewriter, after, |rewriter| Arm { block: latch, arguments: back, target: header }.inline(rewriter));
    ops.into_iter().for_each(|inner| rewriter.move_op(inner, InsertionPoint::End(before)));
    rewriter.at_end(before);
    let go_on = if way == 0 { condition } else { compute::with_constant(rewriter, arith::XORI, condition, 1) };
    scf::condition(rewriter, go_on, &forwarded);

    let is_in =
        |module: &Module, user: Op, block| module.ancestors(user).any(|op| module.parent_block(op) == Some(block));
    for (position, &value) in forwarded.iter().enumerate() {
        let (inside, result) = (rewriter.arguments(after)[position], rewriter.results(op)[position]);
        rewriter.replace_uses_if(value, inside, |module, used| is_in(module, used.op, after));
        rewriter.replace_uses_if(value, result, |module, used| !module.contains(op, used.op));
    }
    for (position, &init) in inits.iter().enumerate() {
        rewriter.replace_uses_if(init, rewriter.arguments(before)[position], |_, used| used.op != op);
    }
    jump
}
