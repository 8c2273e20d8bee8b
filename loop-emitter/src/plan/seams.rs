//! A choice between two reads of one array becomes one read, at a chosen index.
//!
//! That is how a front end's padding by the edge, or its roll, arrives: as parts of an array that are joined again. With
//! one read, the array can be fused or kept in a window.
//!
//! ```text
//! if i < 2 { first_row[0] } else { x[i - 2] }    =>    x[select(i < 2, 0, i - 2)]
//! ```

use tightloop_interfaces::is_speculatable_alone;
use tightloop_ir::dialect::{arith, scf};
use tightloop_ir::{Block, InsertionPoint, Mapping, Module, Op, Rewriter, Type, Value};

use super::copy::Copier;
use super::indices::Indices;
use crate::stage::{At, Dialect, Stage};

/// How many views are looked through, and how many ops one may have.
const MAX_VIEWS: usize = 8;
const MAX_OPS: usize = 32;

pub(super) fn join_all(rewriter: &mut Rewriter<'_>, dialect: Dialect, indices: &mut Indices, func: Op) {
    for op in rewriter.post_order(func) {
        if rewriter.kind(op) == scf::IF && rewriter.results(op).len() == 1 {
            join(rewriter, dialect, indices, op);
        }
    }
}

fn join(rewriter: &mut Rewriter<'_>, dialect: Dialect, indices: &mut Indices, branch: Op) -> Option<()> {
    let blocks = [0, 1].map(|side| rewriter.body(branch, side));
    let [first, second] =
        blocks.map(|block| only_read(rewriter, dialect, block).map(|read| sources(rewriter, dialect, read)));
    let (first, second) = (first?, second?);
    let common = *first.iter().find(|array| second.contains(array))?;
    let [yes, no] = blocks.map(|block| {
        let read_of = |module: &Module| {
            At(module.defining_op(module.operand(module.terminator(block), 0)).expect("it is a read"))
        };
        let mut read = read_of(rewriter);
        while rewriter.operand(read.0, 0) != common {
            let (body, index) =
                (read.stage(rewriter).body(rewriter).expect("it is a view"), read.index(rewriter).to_vec());
            let keeps_bounds = read.is_in_bounds(rewriter);
            rewriter.before(read.0);
            let mut copier =
                Copier { dialect, indices, mapping: Mapping::new(), keeps_bounds, unrolls: false, copies: &mut 0 };
            let element = copier.inline(rewriter, body, &index);
            rewriter.replace(read.0, &element);
            read = read_of(rewriter);
        }
        read
    });
    for block in blocks {
        let arithmetic = rewriter.ops(block).filter(|&op| is_index_arithmetic(rewriter, op));
        Vec::from_iter(arithmetic).into_iter().for_each(|op| rewriter.move_op(op, InsertionPoint::Before(branch)));
    }
    rewriter.before(branch);
    let (condition, pairs) = (rewriter.operand(branch, 0), [yes, no].map(|read| read.index(rewriter).to_vec()));
    let choose =
        |(&yes, &no): (&Value, &Value)| if yes == no { yes } else { arith::select(rewriter, condition, yes, no) };
    let index = Vec::from_iter(pairs[0].iter().zip(&pairs[1]).map(choose));
    let in_bounds = yes.is_in_bounds(rewriter) && no.is_in_bounds(rewriter);
    let element = dialect.create_at(rewriter, common, &index, in_bounds);
    rewriter.replace(branch, &[element]);
    Some(())
}

fn is_index_arithmetic(module: &Module, op: Op) -> bool {
    let is_index = |result: &[Value]| matches!(*result, [it] if matches!(module.ty(it), Type::INDEX | Type::I1));
    module.kind(op).builtin_def().is_some_and(|def| def.name().starts_with("arith."))
        && is_index(module.results(op))
        && is_speculatable_alone(module, op)
}

/// The read that `block` yields, if it does nothing else but work out the index.
fn only_read(module: &Module, dialect: Dialect, block: Block) -> Option<At> {
    let end = module.terminator(block);
    let &[element] = module.operands(end) else { return None };
    let read = module.defined_by(element, dialect.at).filter(|&read| module.next_op(read) == Some(end))?;
    let before = module.ops(block).take_while(|&op| op != read);
    before.enumerate().all(|(count, op)| count < MAX_OPS && is_index_arithmetic(module, op)).then_some(At(read))
}

/// The array of `read`, the one that it is a view of, and so on.
fn sources(module: &Module, dialect: Dialect, read: At) -> Vec<Value> {
    let source = |&array: &Value| {
        let stage = Some(Stage::of(module, array)).filter(|it| it.placement(module).is_none())?;
        Some(module.operand(only_read(module, dialect, stage.body(module)?)?.0, 0))
    };
    std::iter::successors(Some(module.operand(read.0, 0)), source).take(MAX_VIEWS).collect()
}
