//! Removing the values that loops and conditionals pass around for nothing.

use hashbrown::HashSet;
use tightloop_interfaces::is_removable;
use tightloop_ir::dialect::scf;
use tightloop_ir::{Definition, InsertionPoint, Module, Op, Rewriter, Value};

use crate::analysis::ops::{is_masked, yielded};

/// Removes from the `scf.for`, `scf.while` or `scf.if` `root`, and from those in it, each result and carried value that
/// no statement and no used result of `root` depends on, with the ops that compute it. `root` itself may be replaced.
pub(crate) fn remove_dead_results(rewriter: &mut Rewriter<'_>, root: Op) {
    if rewriter.kind(root) != scf::WHILE && rewriter.results(root).iter().all(|&result| rewriter.is_used(result)) {
        return;
    }
    let live = live_values(rewriter, root);
    for op in rewriter.post_order(root) {
        let is_live = |values: &[Value]| Vec::from_iter(values.iter().map(|value| live.contains(value)));
        let results = is_live(rewriter.results(op));
        if passes_on(rewriter, op) {
            let inits = match rewriter.kind(op) {
                scf::WHILE => is_live(rewriter.arguments(rewriter.body(op, 0))),
                _ => results.clone(),
            };
            if results.contains(&false) || inits.contains(&false) {
                retain(rewriter, op, &inits, &results);
            }
        } else if only_computes(rewriter, op) && !results.contains(&true) {
            rewriter.erase(op);
        }
    }
}

fn passes_on(module: &Module, op: Op) -> bool {
    matches!(module.kind(op), scf::FOR | scf::WHILE | scf::IF)
}

fn only_computes(module: &Module, op: Op) -> bool {
    module.regions(op).is_empty() && is_removable(module, op) && !is_masked(module, op)
}

/// How many operands of a loop, a conditional or one of their terminators steer it. It hands on the rest.
fn control_operands(module: &Module, op: Op) -> usize {
    match module.kind(op) {
        scf::FOR => 3,
        scf::IF | scf::CONDITION => 1,
        _ => 0,
    }
}

/// A result of a loop stands for the argument of its body that gets the same values, too.
fn live_values(module: &Module, root: Op) -> HashSet<Value> {
    let mut pending: Vec<Value> =
        module.results(root).iter().copied().filter(|&result| module.is_used(result)).collect();
    for op in module.walk(root) {
        let ends_region = matches!(module.kind(op), scf::YIELD | scf::CONDITION);
        if passes_on(module, op) || ends_region && module.parent_op(op).is_some_and(|parent| passes_on(module, parent))
        {
            pending.extend(&module.operands(op)[..control_operands(module, op)]);
        } else if !only_computes(module, op) {
            pending.extend(module.operands(op));
        }
    }
    let mut live = HashSet::new();
    while let Some(value) = pending.pop() {
        let is_own = module.defining_op(value) == Some(root) || module.is_defined_inside(root, value);
        let yields = |op, region| yielded(module, module.body(op, region));
        match module.definition(value) {
            _ if !is_own || !live.insert(value) => {}
            Definition::Result(op, position) => match module.kind(op) {
                scf::FOR => pending.extend([module.operand(op, 3 + position), yields(op, 0)[position]]),
                scf::WHILE => pending.push(yields(op, 0)[1 + position]),
                scf::IF => pending.extend([0, 1].map(|branch| yields(op, branch)[position])),
                _ => pending.extend(module.operands(op)),
            },
            Definition::Argument(block, position) => match module.block_owner(block).map(|op| (op, module.kind(op))) {
                Some((op, scf::FOR)) if position > 0 => pending.push(module.results(op)[position - 1]),
                Some((op, scf::WHILE)) if block == module.body(op, 1) => pending.push(module.results(op)[position]),
                Some((op, scf::WHILE)) => pending.extend([module.operand(op, position), yields(op, 1)[position]]),
                _ => {}
            },
        }
    }
    live
}

/// Keeps the first values and the results that are flagged. It makes the op anew, since taking them out one by one would
/// renumber the others each time.
fn retain(rewriter: &mut Rewriter<'_>, op: Op, inits: &[bool], results: &[bool]) {
    let kept = |values: &[Value], skipped: usize, flags: &[bool]| {
        Vec::from_iter(values.iter().enumerate().filter(|&(at, _)| at < skipped || flags[at - skipped]).map(|it| *it.1))
    };
    let (operands, old_results) =
        (kept(rewriter.operands(op), control_operands(rewriter, op), inits), kept(rewriter.results(op), 0, results));
    let (types, counters) = (rewriter.types_of(&old_results), usize::from(rewriter.kind(op) == scf::FOR));
    rewriter.before(op);
    let narrow = rewriter.create_like(op, &operands, &types);
    for (region, old) in rewriter.child_blocks(op).collect::<Vec<_>>().into_iter().enumerate() {
        let [taken, given] = if region == 0 { [inits, results] } else { [results, inits] };
        let (terminator, new) =
            (rewriter.terminator(old), rewriter.create_block(rewriter.regions(narrow)[region], &[]));
        let values = kept(rewriter.operands(terminator), control_operands(rewriter, terminator), given);
        rewriter.set_operands(terminator, &values);
        for argument in kept(rewriter.arguments(old), counters, taken) {
            let successor = rewriter.add_argument(new, rewriter.ty(argument));
            rewriter.replace_uses(argument, successor);
        }
        for inner in rewriter.ops(old).collect::<Vec<_>>() {
            rewriter.move_op(inner, InsertionPoint::End(new));
        }
    }
    for (position, result) in old_results.into_iter().enumerate() {
        rewriter.replace_uses(result, rewriter.results(narrow)[position]);
    }
    rewriter.erase(op);
}
