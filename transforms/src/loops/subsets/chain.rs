//! Follows a carried tensor through the body of its loop, and lists every access to any version of it.
//!
//! That works only if the versions form one unforked chain from the iter arg to its own place in the yield, and if
//! every op that uses one says which part it touches.

use tightloop_interfaces::{Loop, Subset, SubsetExtraction, SubsetInsertion};
use tightloop_ir::dialect::{scf, tensor};
use tightloop_ir::{Block, Module, Op, Traits, Use, Value};

/// An extraction from a version of the tensor, or an insertion into one.
pub(super) struct Link {
    pub(super) op: Op,
    /// The position of the tensor among the operands.
    pub(super) tensor: usize,
    /// For an insertion, the position of the new contents.
    pub(super) inserted: Option<usize>,
    pub(super) subset: Subset,
}

/// An op that hides what becomes of the tensor, and how.
pub(super) type Obstacle = (Op, &'static str);

/// The accesses to `iter_arg`, whose last version must be the operand `end`. The extractions from each version come
/// before the insertion that makes the next.
pub(super) fn links(module: &Module, iter_arg: Value, end: Use) -> Result<Vec<Link>, Obstacle> {
    let mut chain = Chain { module, links: Vec::new() };
    chain.follow_to(iter_arg, end)?;
    Ok(chain.links)
}

struct Chain<'m> {
    module: &'m Module,
    links: Vec<Link>,
}

impl Chain<'_> {
    fn follow_to(&mut self, first: Value, end: Use) -> Result<(), Obstacle> {
        let block = self.module.parent_block(end.op).expect("a terminator is in a block");
        if self.follow(first, block)? == end {
            return Ok(());
        }
        Err((end.op, "it yields the tensor at another position"))
    }

    /// Follows the uses in `block` of `version` and of the versions after it, up to an operand of the terminator.
    fn follow(&mut self, mut version: Value, block: Block) -> Result<Use, Obstacle> {
        let module = self.module;
        loop {
            // Each use, with the op of `block` that it is in.
            let in_block = |used: Use| module.ancestors(used.op).find(|&op| module.parent_block(op) == Some(block));
            let uses: Vec<(Use, Op)> = module.uses(version).filter_map(|used| Some((used, in_block(used)?))).collect();
            let mut onward = uses.iter().filter(|(used, _)| !only_looks(module, *used));
            let Some(&(used, holder)) = onward.next() else {
                return Err((module.terminator(block), "it does not yield the last version of the tensor"));
            };
            let branches = module.kind(holder) == scf::IF;
            if let Some(&(fork, _)) = onward.find(|other| !branches || other.1 != holder) {
                let culprit = [used, fork].into_iter().find(|&used| !continues(module, used));
                return Err(culprit.map_or((fork.op, "the tensor forks there"), |used| (used.op, OPAQUE)));
            }
            for &(look, _) in uses.iter().filter(|other| other.0 != used && !(branches && other.1 == holder)) {
                self.record_extraction(look)?;
            }
            version = if branches {
                self.through_branches(version, holder)?
            } else if used.op != holder {
                return Err((used.op, "it takes the tensor inside another op's region"));
            } else if module.has_traits(used.op, Traits::TERMINATOR) {
                return Ok(used);
            } else if let Some(inner) = Loop::new(module, used.op) {
                self.through_loop(inner, used)?
            } else {
                self.through_insertion(used)?
            };
        }
    }

    fn record_extraction(&mut self, used: Use) -> Result<(), Obstacle> {
        if let Some(extraction) = self.module.interface::<dyn SubsetExtraction>(used.op) {
            let subset = extraction.subset(self.module, used.op).ok_or((used.op, OPAQUE))?;
            self.links.push(Link { op: used.op, tensor: used.index, inserted: None, subset });
        }
        Ok(())
    }

    fn through_insertion(&mut self, used: Use) -> Result<Value, Obstacle> {
        let (module, op) = (self.module, used.op);
        let insertion = module.interface::<dyn SubsetInsertion>(op).filter(|_| continues(module, used));
        let (insertion, subset) = insertion.and_then(|it| Some((it, it.subset(module, op)?))).ok_or((op, OPAQUE))?;
        self.links.push(Link { op, tensor: used.index, inserted: Some(insertion.source(module, op)), subset });
        Ok(module.result(op))
    }

    fn through_loop(&mut self, inner: Loop, init: Use) -> Result<Value, Obstacle> {
        let module = self.module;
        let parts = inner.iter_arg_of_init(module, init).and_then(|iter_arg| {
            Some((iter_arg, inner.yield_of_iter_arg(module, iter_arg)?, inner.result_of_init(module, init)?))
        });
        let parts = parts.filter(|_| module.child_blocks(init.op).count() == 1);
        let (iter_arg, end, result) = parts.ok_or((init.op, OPAQUE))?;
        self.follow_to(iter_arg, end)?;
        Ok(result)
    }

    fn through_branches(&mut self, version: Value, conditional: Op) -> Result<Value, Obstacle> {
        let module = self.module;
        let index = self.follow(version, module.body(conditional, 0))?.index;
        self.follow_to(version, Use { op: module.terminator(module.body(conditional, 1)), index })?;
        Ok(module.results(conditional)[index])
    }
}

const OPAQUE: &str = "it does not say which part of the tensor it uses";

fn only_looks(module: &Module, used: Use) -> bool {
    matches!(module.kind(used.op), tensor::DIM | tensor::RANK)
        || module.interface::<dyn SubsetExtraction>(used.op).is_some_and(|it| it.source(module, used.op) == used.index)
}

/// Whether `used` hands the tensor on.
fn continues(module: &Module, used: Use) -> bool {
    module.has_traits(used.op, Traits::TERMINATOR)
        || Loop::new(module, used.op).is_some()
        || module
            .interface::<dyn SubsetInsertion>(used.op)
            .is_some_and(|it| it.destination(module, used.op) == used.index)
}
