//! Conditionals, branches and calls whose outcome is known.

use tightloop_ir::dialect::{arith, cf, func, memref, scf};
use tightloop_ir::{Block, Op, Rewriter};

use super::{Rewritten, is_true, replace};
use crate::analysis::ops::yielded;
use crate::rewrite::blocks::replace_with_body;
use crate::rewrite::carried::remove_dead_results;

pub(super) fn simplify_if(rewriter: &mut Rewriter<'_>, op: Op) -> Rewritten {
    let conditional = scf::If::new(rewriter, op)?;
    let (condition, then, otherwise) =
        (conditional.condition(rewriter), conditional.then_block(rewriter), conditional.else_block(rewriter));
    if let Some(holds) = is_true(rewriter, condition) {
        match if holds { Some(then) } else { otherwise } {
            Some(taken) => replace_with_body(rewriter, op, taken, &[]),
            None => rewriter.erase(op),
        }
        return Some(());
    }
    let otherwise = otherwise?;
    while merge_last_stores(rewriter, op, [then, otherwise]).is_some() {}
    rewriter.before(op);
    for position in (0..rewriter.results(op).len()).rev() {
        let result = rewriter.results(op)[position];
        let [yes, no] = [then, otherwise].map(|block| yielded(rewriter, block)[position]);
        let is_outside = |value| !rewriter.is_defined_inside(op, value);
        // A choice between buffers would hide them from bufferization and alias analysis no less than the branch does.
        let is_number = !rewriter.is_tensor(rewriter.ty(result)) && !rewriter.is_memref(rewriter.ty(result));
        if rewriter.is_used(result) && is_outside(yes) && is_outside(no) && (yes == no || is_number) {
            let chosen = if yes == no { yes } else { arith::select(rewriter, condition, yes, no) };
            rewriter.replace_uses(result, chosen);
        }
    }
    if !rewriter.results(op).is_empty() {
        remove_dead_results(rewriter, op);
        return None;
    }
    let is_empty = rewriter.first_op(otherwise) == rewriter.last_op(otherwise);
    is_empty.then(|| rewriter.erase_block(otherwise))
}

/// If both branches end by storing to one element, they yield the value instead and it is stored once, with no mask.
fn merge_last_stores(rewriter: &mut Rewriter<'_>, op: Op, branches: [Block; 2]) -> Rewritten {
    let last_store =
        |block| rewriter.previous_op(rewriter.terminator(block)).filter(|&op| rewriter.kind(op) == memref::STORE);
    let stores = [last_store(branches[0])?, last_store(branches[1])?];
    let [first, second] = stores.map(|store| rewriter.operands(store));
    let ty = Some(rewriter.ty(first[0])).filter(|_| first[1..] == second[1..])?;
    for (block, store) in branches.into_iter().zip(stores) {
        let (terminator, values) =
            (rewriter.terminator(block), [yielded(rewriter, block), &rewriter.operands(store)[..1]].concat());
        rewriter.set_operands(terminator, &values);
    }
    let chosen = rewriter.add_result(op, ty);
    rewriter.after(op);
    rewriter.move_op(stores[0], rewriter.point());
    rewriter.set_operand(stores[0], 0, chosen);
    rewriter.erase(stores[1]);
    Some(())
}

pub(super) fn pick_case(rewriter: &mut Rewriter<'_>, op: Op) -> Rewritten {
    let selector = arith::constant_integer(rewriter, rewriter.operand(op, 0))?;
    let cases = rewriter.as_integers(rewriter.property(op, "cases")?)?;
    // The default is the first region.
    let region = cases.iter().position(|&case| case == selector).map_or(0, |case| case + 1);
    replace_with_body(rewriter, op, rewriter.body(op, region), &[]);
    Some(())
}

pub(super) fn inline_region(rewriter: &mut Rewriter<'_>, op: Op) -> Rewritten {
    let &[block] = rewriter.blocks(rewriter.regions(op)[0]) else { return None };
    let may_inline = rewriter.property(op, "no_inline").is_none();
    (may_inline && rewriter.kind(rewriter.terminator(block)) == scf::YIELD)
        .then(|| replace_with_body(rewriter, op, block, &[]))
}

pub(super) fn pick_successor(rewriter: &mut Rewriter<'_>, op: Op) -> Rewritten {
    let (branch, selector) = (cf::Branch::new(rewriter, op)?, rewriter.operand(op, 0));
    let taken = match rewriter.kind(op) {
        cf::COND_BR => usize::from(!is_true(rewriter, selector)?),
        _ => {
            let selector = arith::constant_integer(rewriter, selector)?;
            branch.case_values(rewriter).iter().position(|&case| case == selector).map_or(0, |case| case + 1)
        }
    };
    let (target, arguments) = (rewriter.successors(op)[taken], branch.arguments(rewriter, taken).to_vec());
    cf::br(rewriter, target, &arguments);
    replace(rewriter, op, &[])
}

pub(super) fn remove_true_assertion(rewriter: &mut Rewriter<'_>, op: Op) -> Rewritten {
    is_true(rewriter, rewriter.operand(op, 0))?.then(|| rewriter.erase(op))
}

pub(super) fn call_directly(rewriter: &mut Rewriter<'_>, op: Op) -> Rewritten {
    let callee = func::callee(rewriter, rewriter.defined_by(rewriter.operand(op, 0), func::CONSTANT)?)?.to_owned();
    let (arguments, types) = (rewriter.operands(op)[1..].to_vec(), rewriter.types_of(rewriter.results(op)));
    let call = func::call(rewriter, &callee, &arguments, &types);
    let results = rewriter.results(call).to_vec();
    replace(rewriter, op, &results)
}
