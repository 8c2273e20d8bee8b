//! Removing the values that loops and conditionals pass around for nothing.

use hashbrown::HashSet;
use tightloop_interfaces::is_removable;
use tightloop_ir::dialect::scf;
use tightloop_ir::{Definition, Module, Op, Rewriter, Value};

use crate::analysis::ops::{is_masked, yielded};

/// Removes from the `scf.for` or `scf.if` `root`, and from those in it, each result and carried value that no statement
/// and no used result of `root` depends on, with the ops that compute it. `root` itself may be replaced.
pub(crate) fn remove_dead_results(rewriter: &mut Rewriter<'_>, root: Op) {
    if rewriter.results(root).iter().all(|&result| rewriter.is_used(result)) {
        return;
    }
    let live = live_values(rewriter, root);
    for op in rewriter.post_order(root) {
        let is_live: Vec<bool> = rewriter.results(op).iter().map(|result| live.contains(result)).collect();
        if passes_on(rewriter, op) && is_live.contains(&false) {
            retain_results(rewriter, op, &is_live);
        } else if only_computes(rewriter, op) && !is_live.contains(&true) {
            rewriter.erase(op);
        }
    }
}

fn passes_on(module: &Module, op: Op) -> bool {
    matches!(module.kind(op), scf::FOR | scf::IF)
}

fn only_computes(module: &Module, op: Op) -> bool {
    module.regions(op).is_empty() && is_removable(module, op) && !is_masked(module, op)
}

/// How many operands of a loop or conditional steer it. The rest are the first values of what it carries.
fn control_operands(module: &Module, op: Op) -> usize {
    if module.kind(op) == scf::FOR { 3 } else { 1 }
}

/// A carried value is live if the result that it becomes is.
fn live_values(module: &Module, root: Op) -> HashSet<Value> {
    let mut pending: Vec<Value> =
        module.results(root).iter().copied().filter(|&result| module.is_used(result)).collect();
    for op in module.walk(root) {
        let hands_on =
            module.kind(op) == scf::YIELD && module.parent_op(op).is_some_and(|parent| passes_on(module, parent));
        if passes_on(module, op) {
            pending.extend(&module.operands(op)[..control_operands(module, op)]);
        } else if !hands_on && !only_computes(module, op) {
            pending.extend(module.operands(op));
        }
    }
    let mut live = HashSet::new();
    while let Some(value) = pending.pop() {
        let is_own = module.defining_op(value) == Some(root) || module.is_defined_inside(root, value);
        match module.definition(value) {
            _ if !is_own || !live.insert(value) => {}
            Definition::Result(op, position) if passes_on(module, op) => {
                pending.extend(module.operands(op).get(control_operands(module, op) + position));
                pending.extend(module.child_blocks(op).map(|block| yielded(module, block)[position]));
            }
            Definition::Result(op, _) => pending.extend(module.operands(op)),
            Definition::Argument(block, position) => {
                let looped = module.block_owner(block).filter(|&op| module.kind(op) == scf::FOR && position > 0);
                pending.extend(looped.map(|op| module.results(op)[position - 1]));
            }
        }
    }
    live
}

/// Makes the op anew, since taking results out one by one would renumber the others each time.
fn retain_results(rewriter: &mut Rewriter<'_>, op: Op, is_live: &[bool]) {
    let kept = |values: &[Value]| Vec::from_iter(values.iter().zip(is_live).filter(|it| *it.1).map(|it| *it.0));
    let (control, inits) = rewriter.operands(op).split_at(control_operands(rewriter, op));
    let (operands, inits, results) = ([control, &kept(inits)].concat(), inits.to_vec(), kept(rewriter.results(op)));
    let types = rewriter.types_of(&results);
    rewriter.before(op);
    let narrow = rewriter.create_like(op, &operands, &types);
    for (region, old) in rewriter.child_blocks(op).collect::<Vec<_>>().into_iter().enumerate() {
        let (new, mut arguments) = (rewriter.create_block(rewriter.regions(narrow)[region], &[]), Vec::new());
        for (position, old) in rewriter.arguments(old).to_vec().into_iter().enumerate() {
            let is_kept = position == 0 || is_live[position - 1];
            arguments.push(if is_kept { rewriter.add_argument(new, rewriter.ty(old)) } else { inits[position - 1] });
        }
        let (terminator, values) = (rewriter.terminator(old), kept(yielded(rewriter, old)));
        rewriter.set_operands(terminator, &values);
        rewriter.at_end(new);
        rewriter.inline_block(old, &arguments);
    }
    for (position, result) in results.into_iter().enumerate() {
        rewriter.replace_uses(result, rewriter.results(narrow)[position]);
    }
    rewriter.erase(op);
}
