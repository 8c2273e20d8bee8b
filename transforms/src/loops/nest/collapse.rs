//! Replaces loops that walk whole contiguous arrays in order by one loop, so that short rows fill long vectors.
//!
//! ```text
//! for %i = 0 to %r { for %j = 0 to 3 { x[%i, %j] } }  =>  for %k = 0 to %r * 3 { flat_x[%k] }
//! ```
//!
//! Unless the types prove that the bounds are the arrays' sizes, a test picks between the two.

use hashbrown::HashMap;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{Access, LoopHints, Mixed, memref, scf};
use tightloop_ir::{
    AttrKind, DYNAMIC, InsertionPoint, Layout, Mapping, Module, NewOp, Op, Rewriter, Type, TypeKind, Value,
};

use super::reorder::perfectly_around;
use crate::PassContext;
use crate::analysis::counted::Counted;
use crate::analysis::ops::{body_ops, is_at_most, yielded};
use crate::rewrite::blocks::clone_body;
use crate::rewrite::compute;
use crate::rewrite::versions::Versions;

/// Past this many ops, the body hides the cost of starting a row, and a second copy of it is not worth its time.
const MAX_OPS: usize = 24;

pub(super) fn collapse(cx: &mut PassContext<'_>, versions: &Versions, inner: Counted) -> Option<()> {
    let accesses: Vec<(Op, Access)> = cx.walk(inner.op()).filter_map(|op| Some((op, Access::of(cx, op)?))).collect();
    let mut loops = Vec::new();
    let mut next = Some(inner).filter(|_| is_at_most(cx, inner.op(), MAX_OPS) && !inner.hints(cx).stays_scalar);
    while let Some(looped) = next.filter(|&looped| walks_dimension(cx, looped, loops.len(), &accesses)) {
        loops.insert(0, looped);
        let spans_box = |outer: &Counted| loops.iter().all(|it| !cx.is_defined_inside(outer.op(), it.bounds(cx)[1]));
        next = perfectly_around(cx, looped).filter(spans_box).filter(|&outer| only_passes_on(cx, outer, looped));
    }
    if loops.len() < 2 || accesses.is_empty() {
        return None;
    }
    let outermost = loops[0];
    cx.before(outermost.op());
    let is_whole = covers_buffers(cx, &loops, &accesses)?;
    cx.remark(
        outermost.op(),
        format_args!("collapsed with the {} in it", if loops.len() > 2 { "loops" } else { "loop" }),
    );
    let results = cx.results(outermost.op()).to_vec();
    let Some(is_whole) = is_whole else {
        let flat = flat_loop(cx, versions, &loops, &accesses);
        cx.replace(outermost.op(), &flat);
        return Some(());
    };
    let types = cx.types_of(&results);
    let choice = scf::If::create(cx, is_whole, &types, true).op();
    for (position, &result) in results.iter().enumerate() {
        let chosen = cx.results(choice)[position];
        cx.replace_uses(result, chosen);
    }
    let [whole, partial] = [0, 1].map(|branch| cx.body(choice, branch));
    scf::fill(cx, whole, |rewriter| flat_loop(rewriter, versions, &loops, &accesses));
    cx.move_op(outermost.op(), InsertionPoint::End(partial));
    scf::fill(cx, partial, |_| results);
    Some(())
}

/// Whether `looped` counts from 0 by 1, and its counter is no more than an index of every access, `depth` from the end.
fn walks_dimension(module: &Module, looped: Counted, depth: usize, accesses: &[(Op, Access)]) -> bool {
    let counter = looped.induction_var(module);
    let is_indexed = |(op, access): &(Op, Access)| {
        matches!(module.kind(*op), memref::LOAD | memref::STORE)
            && module.as_memref(module.ty(access.base)).is_some_and(|ty| ty.layout == Layout::Identity)
            && access.indices(module, *op).iter().rev().nth(depth) == Some(&counter)
    };
    looped.step == 1
        && arith::constant_integer(module, looped.bounds(module)[0]) == Some(0)
        && accesses.iter().all(is_indexed)
        && module.uses(counter).count() == accesses.len()
}

/// Whether `outer` holds nothing but `inner`, and carries just what that does.
fn only_passes_on(module: &Module, outer: Counted, inner: Counted) -> bool {
    let carried = outer.iter_args(module);
    body_ops(module, outer.body(module)).count() == 1
        && carried == inner.inits(module)
        && carried.iter().all(|&value| module.only_use(value).is_some())
        && yielded(module, outer.body(module)) == module.results(inner.op())
}

/// Makes the test that the inner loops span whole rows and the outermost stays in range. `None` if that is known not
/// to hold, and `Some(None)` if it is known to.
fn covers_buffers(rewriter: &mut Rewriter<'_>, loops: &[Counted], accesses: &[(Op, Access)]) -> Option<Option<Value>> {
    let mut tests = Vec::new();
    for (_, access) in accesses {
        for (position, looped) in loops.iter().enumerate() {
            let (dim, bound) = (access.index_range.len() - loops.len() + position, looped.bounds(rewriter)[1]);
            let size = memref::size(rewriter, access.base, dim);
            match (size, arith::constant_integer(rewriter, bound)) {
                (Mixed::Constant(size), Some(bound)) => {
                    (bound == size || position == 0 && (0..size).contains(&bound)).then_some(())?
                }
                _ => {
                    let size = size.materialize(rewriter);
                    tests.push(arith::cmpi(
                        rewriter,
                        if position == 0 { IntPredicate::Ule } else { IntPredicate::Eq },
                        bound,
                        size,
                    ));
                }
            }
        }
    }
    Some(compute::combine(rewriter, arith::ANDI, &tests))
}

/// Makes the one loop, and returns its results.
fn flat_loop(
    rewriter: &mut Rewriter<'_>,
    versions: &Versions,
    loops: &[Counted],
    accesses: &[(Op, Access)],
) -> Vec<Value> {
    let (point, inner) = (rewriter.point(), loops[loops.len() - 1]);
    rewriter.set_point(InsertionPoint::Before(versions.op()));
    let mut views = HashMap::new();
    for (_, access) in accesses {
        views.entry(access.base).or_insert_with(|| flat_view(rewriter, access.base, loops.len()));
    }
    rewriter.set_point(point);
    let [zero, outermost, one] = loops[0].bounds(rewriter);
    let count =
        loops[1..].iter().fold(outermost, |count, looped| compute::mul(rewriter, count, looped.bounds(rewriter)[1]));
    let inits = loops[0].inits(rewriter).to_vec();
    let flat = scf::For::build(rewriter, [zero, count, one], &inits, |rewriter, counter, carried| {
        clone_body(rewriter, inner.body(rewriter), &[&[counter], carried].concat(), &mut Mapping::new())
    });
    let copies: Vec<_> = rewriter.walk(flat.op()).filter_map(|op| Some((op, Access::of(rewriter, op)?))).collect();
    for (op, access) in copies {
        let mut operands = rewriter.operands(op).to_vec();
        operands[access.base_position] = views[&access.base];
        operands.drain(access.index_range.end - loops.len()..access.index_range.end - 1);
        rewriter.set_operands(op, &operands);
    }
    let is_parallel = loops.iter().all(|looped| looped.hints(rewriter).is_parallel);
    LoopHints { is_parallel, ..LoopHints::default() }.set(rewriter, flat.op());
    rewriter.results(flat.op()).to_vec()
}

/// `buffer` with its last `count` dimensions as one.
fn flat_view(rewriter: &mut Rewriter<'_>, buffer: Value, count: usize) -> Value {
    let mut ty = rewriter.as_memref(rewriter.ty(buffer)).expect("the buffer has a layout").clone();
    let (rank, kept) = (ty.shape.len(), ty.shape.len() - count);
    let size =
        ty.shape.drain(kept..).try_fold(1i64, |product, size| product.checked_mul(size).filter(|_| size != DYNAMIC));
    ty.shape.push(size.unwrap_or(DYNAMIC));
    let group = |dims: std::ops::Range<usize>| {
        let dims = dims.map(|dim| rewriter.integer_attr(Type::I64, dim as i64)).collect();
        rewriter.intern_attr(AttrKind::Array(dims))
    };
    let groups = (0..=kept).map(|dim| dim..if dim < kept { dim + 1 } else { rank }).map(group).collect();
    let (groups, ty) = (rewriter.intern_attr(AttrKind::Array(groups)), rewriter.intern_type(TypeKind::MemRef(ty)));
    rewriter.create_value(NewOp::new(memref::COLLAPSE_SHAPE).operands(&[buffer]).property("reassociation", groups), ty)
}
