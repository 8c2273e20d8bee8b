//! Makes the vectors of a tree.

use tightloop_ir::dialect::{Mixed, scf, vector};
use tightloop_ir::{NewOp, Rewriter, Value};

use super::plan::{Pack, Source, Tree};

/// Says whether the loop around the tree is left with carried values that are of no use.
pub(super) fn apply(rewriter: &mut Rewriter<'_>, tree: &Tree) -> bool {
    let looped = rewriter.parent_op(tree.last).and_then(|parent| scf::For::new(rewriter, parent));
    let mut vectors: Vec<Value> = Vec::new();
    rewriter.before(tree.last);
    for Pack { lanes, source } in &tree.packs {
        let (element, first) = (rewriter.ty(lanes[0]), rewriter.defining_op(lanes[0]));
        let ty = rewriter.vector_type(&[lanes.len() as i64], element);
        first.into_iter().for_each(|op| rewriter.set_location(rewriter.location(op)));
        vectors.push(match (source, first, looped) {
            (Source::Load, Some(load), _) => {
                let operands = rewriter.operands(load).to_vec();
                let loaded = vector::load(rewriter, ty, operands[0], &operands[1..], None);
                rewriter.defining_op(loaded).into_iter().for_each(|load| vector::set_in_row(rewriter, load));
                loaded
            }
            (Source::Op(operands), Some(op), _) => {
                let op = rewriter.create_like(op, &Vec::from_iter(operands.iter().map(|&pack| vectors[pack])), &[ty]);
                rewriter.result(op)
            }
            (Source::Carried(..), _, Some(looped)) => rewriter.add_argument(looped.body(rewriter), ty),
            _ => together(rewriter, lanes),
        });
    }
    let operands = rewriter.operands(tree.stores[0]).to_vec();
    rewriter.set_location(rewriter.location(tree.stores[0]));
    let store = vector::store(rewriter, vectors[vectors.len() - 1], operands[1], &operands[2..], None);
    vector::set_in_row(rewriter, store);

    let mut carries = false;
    for (pack, &argument) in tree.packs.iter().zip(&vectors) {
        if let (Source::Carried(positions, next), Some(looped)) = (&pack.source, looped) {
            carry(rewriter, looped, positions, [argument, vectors[*next]]);
            carries = true;
        }
    }
    tree.dead.iter().for_each(|&op| rewriter.erase(op));
    carries
}

fn together(rewriter: &mut Rewriter<'_>, lanes: &[Value]) -> Value {
    let (shape, element) = ([lanes.len() as i64], rewriter.ty(lanes[0]));
    if lanes.iter().all(|&lane| lane == lanes[0]) {
        return vector::broadcast(rewriter, lanes[0], &shape);
    }
    let ty = rewriter.vector_type(&shape, element);
    rewriter.create_value(NewOp::new(vector::FROM_ELEMENTS).operands(lanes), ty)
}

/// Has the new `argument` of the loop stand for what it carries at `positions`, which is then only passed on.
fn carry(rewriter: &mut Rewriter<'_>, looped: scf::For, positions: &[usize], [argument, next]: [Value; 2]) {
    let (op, body) = (looped.op(), looped.body(rewriter));
    let (terminator, inits) =
        (rewriter.terminator(body), Vec::from_iter(positions.iter().map(|&at| looped.inits(rewriter)[at])));
    rewriter.before(op);
    let (init, result) = (together(rewriter, &inits), rewriter.add_result(op, rewriter.ty(argument)));
    for (user, value) in [(op, init), (terminator, next)] {
        let operands = [rewriter.operands(user), &[value]].concat();
        rewriter.set_operands(user, &operands);
    }
    for ((&position, init), lane) in positions.iter().zip(inits).zip(0..) {
        rewriter.set_operand(terminator, position, init);
        rewriter.at_start(body);
        let inside = vector::extract(rewriter, argument, &[Mixed::Constant(lane)]);
        rewriter.after(op);
        let outside = vector::extract(rewriter, result, &[Mixed::Constant(lane)]);
        rewriter.replace_uses(looped.iter_args(rewriter)[position], inside);
        rewriter.replace_uses(rewriter.results(op)[position], outside);
    }
}
