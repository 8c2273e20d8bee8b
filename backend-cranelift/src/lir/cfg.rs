//! The shape of a function's control flow: block order, dominance, natural loops and cold blocks.

use smallvec::SmallVec;

use super::{Block, Exit, Function};

/// What is known of the blocks that the entry reaches.
pub(crate) struct Cfg {
    order: Vec<Block>,
    nodes: Vec<Node>,
    loops: Vec<LoopData>,
}

/// A natural loop. A cycle with several entries is not one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Loop(u32);

#[derive(Clone, Default)]
struct Node {
    /// One entry for each edge.
    predecessors: SmallVec<[Block; 4]>,
    /// The position in the first reverse postorder.
    rank: u32,
    dominator: Option<Block>,
    /// The blocks that this one dominates are numbered `first..first + dominated`.
    first: u32,
    dominated: u32,
    innermost: Option<Loop>,
    cold: bool,
}

struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    /// This loop and those in it are numbered `first..first + nest_size`.
    first: u32,
    nest_size: u32,
}

impl Loop {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl Cfg {
    pub(crate) fn new(function: &Function) -> Cfg {
        let order = reverse_postorder(function, |_| 0);
        let mut nodes = vec![Node::default(); function.blocks.len()];
        for (rank, &block) in order.iter().enumerate() {
            let node = &nodes[block.index()];
            let only_from_cold = rank > 0 && node.predecessors.iter().all(|from| nodes[from.index()].cold);
            nodes[block.index()].cold = rank > 0 && (function[block].cold || only_from_cold);
            nodes[block.index()].rank = rank as u32;
            for edge in function[block].exit.edges() {
                nodes[edge.to.index()].predecessors.push(block);
            }
        }
        let mut cfg = Cfg { order, nodes, loops: Vec::new() };
        cfg.find_dominators();
        cfg.find_loops();
        if !cfg.loops.is_empty() {
            cfg.order = reverse_postorder(function, |block| if cfg.is_cold(block) { 0 } else { 1 + cfg.depth(block) });
        }
        cfg
    }

    /// A reverse postorder in which a loop's blocks come before those that it exits to.
    pub(crate) fn order(&self) -> &[Block] {
        &self.order
    }

    pub(crate) fn predecessors(&self, block: Block) -> &[Block] {
        &self.nodes[block.index()].predecessors
    }

    pub(crate) fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (&self.nodes[a.index()], &self.nodes[b.index()]);
        b.first.wrapping_sub(a.first) < a.dominated
    }

    pub(crate) fn is_cold(&self, block: Block) -> bool {
        self.nodes[block.index()].cold
    }

    /// Each loop comes before those around it.
    pub(crate) fn loops(&self) -> impl ExactSizeIterator<Item = Loop> + use<> {
        (0..self.loops.len() as u32).map(Loop)
    }

    pub(crate) fn innermost_loop(&self, block: Block) -> Option<Loop> {
        self.nodes[block.index()].innermost
    }

    pub(crate) fn parent(&self, looped: Loop) -> Option<Loop> {
        self.loops[looped.index()].parent
    }

    /// Whether the loop holds no other.
    pub(crate) fn is_innermost(&self, looped: Loop) -> bool {
        self.loops[looped.index()].nest_size == 1
    }

    pub(crate) fn header(&self, looped: Loop) -> Block {
        self.loops[looped.index()].header
    }

    /// The last block that every path into the loop passes. In a legalized function, it leads nowhere else.
    pub(crate) fn preheader(&self, looped: Loop) -> Block {
        self.dominator(self.header(looped))
    }

    /// How many loops hold the block.
    pub(crate) fn depth(&self, block: Block) -> u32 {
        self.innermost_loop(block).map_or(0, |looped| self.loops[looped.index()].depth)
    }

    pub(crate) fn contains(&self, looped: Loop, block: Block) -> bool {
        let outer = &self.loops[looped.index()];
        let is_inside = |inner: Loop| self.loops[inner.index()].first.wrapping_sub(outer.first) < outer.nest_size;
        self.innermost_loop(block).is_some_and(is_inside)
    }

    fn dominator(&self, block: Block) -> Block {
        self.nodes[block.index()].dominator.unwrap_or(Block::ENTRY)
    }

    /// The iteration of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self) {
        self.nodes[0].dominator = Some(Block::ENTRY);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                // Latest first, so that a block that a long chain of checks leads to costs linear time.
                let known =
                    self.predecessors(block).iter().rev().filter(|from| self.nodes[from.index()].dominator.is_some());
                let dominator = known.copied().reduce(|a, b| self.common_dominator(a, b));
                changed |= std::mem::replace(&mut self.nodes[block.index()].dominator, dominator) != dominator;
            }
        }
        for &block in self.order.iter().rev() {
            self.nodes[block.index()].dominated += 1;
            if block != Block::ENTRY {
                let dominator = self.dominator(block);
                self.nodes[dominator.index()].dominated += self.nodes[block.index()].dominated;
            }
        }
        let mut numbered = vec![1; self.nodes.len()];
        for &block in &self.order[1..] {
            let dominator = self.dominator(block).index();
            self.nodes[block.index()].first = self.nodes[dominator].first + numbered[dominator];
            numbered[dominator] += self.nodes[block.index()].dominated;
        }
    }

    fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.nodes[a.index()].rank > self.nodes[b.index()].rank {
                a = self.dominator(a);
            } else {
                b = self.dominator(b);
            }
        }
        a
    }

    /// Walks back from each back edge, inner loops first, stepping over the loops already found.
    fn find_loops(&mut self) {
        // For each loop, itself or one around it: a forest of disjoint sets, whose roots are the outermost so far.
        let (mut pending, mut around) = (Vec::new(), Vec::new());
        for &header in self.order.iter().rev() {
            pending.extend(self.predecessors(header).iter().filter(|&&from| self.dominates(header, from)));
            if pending.is_empty() {
                continue;
            }
            let looped = Loop(self.loops.len() as u32);
            self.loops.push(LoopData { header, parent: None, depth: 1, first: 0, nest_size: 1 });
            around.push(looped);
            self.nodes[header.index()].innermost = Some(looped);
            while let Some(block) = pending.pop() {
                match self.innermost_loop(block).map(|inner| root(&mut around, inner)) {
                    None => {
                        self.nodes[block.index()].innermost = Some(looped);
                        pending.extend(self.predecessors(block));
                    }
                    Some(inner) if inner != looped => {
                        self.loops[inner.index()].parent = Some(looped);
                        self.loops[looped.index()].nest_size += self.loops[inner.index()].nest_size;
                        around[inner.index()] = looped;
                        pending.extend(self.predecessors(self.header(inner)));
                    }
                    Some(_) => {}
                }
            }
        }
        let (mut outermost_numbered, mut numbered) = (0, vec![0; self.loops.len()]);
        for index in (0..self.loops.len()).rev() {
            let parent = self.loops[index].parent.map(Loop::index);
            self.loops[index].depth += parent.map_or(0, |parent| self.loops[parent].depth);
            let next = parent.map_or(&mut outermost_numbered, |parent| &mut numbered[parent]);
            self.loops[index].first = std::mem::replace(next, *next + self.loops[index].nest_size);
            numbered[index] = self.loops[index].first + 1;
        }
    }
}

/// Halves the path as it follows it.
fn root(around: &mut [Loop], mut looped: Loop) -> Loop {
    while around[looped.index()] != looped {
        around[looped.index()] = around[around[looped.index()].index()];
        looped = around[looped.index()];
    }
    looped
}

/// Of a branch's two targets, the one of greater `priority` comes first, or else the one taken when true.
fn reverse_postorder(function: &Function, priority: impl Fn(Block) -> u32) -> Vec<Block> {
    let mut seen = vec![false; function.blocks.len()];
    let mut order = Vec::with_capacity(seen.len());
    let mut pending = Vec::with_capacity(2 * seen.len());
    pending.push((Block::ENTRY, false));
    while let Some((block, is_done)) = pending.pop() {
        if is_done {
            order.push(block);
        } else if !std::mem::replace(&mut seen[block.index()], true) {
            pending.push((block, true));
            match &function[block].exit {
                Exit::Branch(_, [a, b]) if priority(b.to) > priority(a.to) => {
                    pending.extend([(b.to, false), (a.to, false)])
                }
                exit => pending.extend(exit.edges().iter().map(|edge| (edge.to, false))),
            }
        }
    }
    order.reverse();
    order
}
