//! Tidies regions of several blocks: drops what nothing reaches, and joins blocks that always follow each other.

use hashbrown::HashMap;
use smallvec::SmallVec;
use tightloop_ir::dialect::cf;
use tightloop_ir::{Block, Dominance, Module, Op, Region, Rewriter};

/// The branches to each block of a region. They are known by their op, so that moving one keeps this right.
pub(crate) struct Edges {
    incoming: HashMap<Block, SmallVec<[Op; 2]>>,
}

impl Edges {
    pub(crate) fn new(module: &Module, region: Region) -> Self {
        let mut edges = Self { incoming: HashMap::new() };
        module.blocks(region).iter().filter_map(|&block| module.last_op(block)).for_each(|op| edges.record(module, op));
        edges
    }

    /// Takes note of a new branch.
    pub(crate) fn record(&mut self, module: &Module, branch: Op) {
        module.successors(branch).iter().for_each(|&to| self.incoming.entry(to).or_default().push(branch));
    }

    /// The branches to `block`, once for each edge.
    pub(crate) fn incoming<'a>(&'a self, module: &'a Module, block: Block) -> impl Iterator<Item = Op> + 'a {
        self.incoming.get(&block).into_iter().flatten().copied().filter(|&branch| !module.is_erased(branch))
    }

    pub(crate) fn has_one_way_in(&self, module: &Module, block: Block) -> bool {
        self.incoming(module, block).take(2).count() == 1
    }

    /// Appends to `block` the block that it jumps to, if nothing else leads there. Returns that block, now erased.
    pub(crate) fn join_successor(&self, rewriter: &mut Rewriter<'_>, block: Block) -> Option<Block> {
        let jump = rewriter.last_op(block).filter(|&op| rewriter.kind(op) == cf::BR)?;
        let next =
            Some(rewriter.successors(jump)[0]).filter(|&next| next != block && self.has_one_way_in(rewriter, next))?;
        let arguments = rewriter.operands(jump).to_vec();
        rewriter.erase(jump);
        rewriter.at_end(block);
        rewriter.inline_block(next, &arguments);
        Some(next)
    }
}

/// The regions of built-in ops that have several blocks, inner ones first.
pub(crate) fn graphs(module: &Module) -> Vec<Region> {
    let ops = module.walk(module.root()).filter(|&op| module.kind(op).builtin_def().is_some());
    let regions = ops.flat_map(|op| module.regions(op)).copied();
    let mut graphs: Vec<Region> = regions.filter(|&region| module.blocks(region).len() > 1).collect();
    graphs.reverse();
    graphs
}

/// Returns whether anything changed.
pub(crate) fn simplify_all(rewriter: &mut Rewriter<'_>) -> bool {
    graphs(rewriter).into_iter().filter(|&region| simplify(rewriter, region)).count() > 0
}

pub(crate) fn simplify(rewriter: &mut Rewriter<'_>, region: Region) -> bool {
    let (dominance, blocks) = (Dominance::new(rewriter, region), rewriter.blocks(region).to_vec());
    blocks.iter().filter(|&&block| !dominance.is_reachable(block)).for_each(|&block| rewriter.erase_block(block));
    let edges = Edges::new(rewriter, region);
    for &block in dominance.reverse_post_order() {
        while edges.join_successor(rewriter, block).is_some() {}
    }
    rewriter.blocks(region).len() < blocks.len()
}
