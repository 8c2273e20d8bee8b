//! Replaces loops that walk whole contiguous arrays in order by one loop, so that short rows fill long vectors.
//!
//! ```text
//! for %i = 0 to %r { for %j = 0 to 3 { x[%i, %j] } }  =>  for %k = 0 to %r * 3 { flat_x[%k] }
//! ```
//!
//! Unless the types prove that the bounds are the arrays' sizes, a test picks between the two.

use std::fmt;

use hashbrown::HashMap;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{Access, LoopHints, memref, scf};
use tightloop_ir::{
    AttrKind, DYNAMIC, InsertionPoint, Layout, Mapping, Module, NewOp, Op, Rewriter, Type, TypeKind, Value,
};

use super::Step;
use crate::analysis::counted::{Counted, perfectly_around};
use crate::analysis::layout::Assumption;
use crate::analysis::ops::{body_ops, is_at_most, yielded};
use crate::rewrite::blocks::clone_body;
use crate::rewrite::compute;
use crate::rewrite::versions::Versions;

/// Past this many ops, the body hides the cost of starting a row, and a second copy of it is not worth its time.
pub(super) const MAX_OPS: usize = 24;

pub(super) struct Collapse {
    /// From the outermost in.
    loops: Vec<Counted>,
    accesses: Vec<(Op, Access)>,
}

impl Collapse {
    pub(super) fn plan(module: &Module, inner: Counted) -> Option<Self> {
        let mut next =
            Some(inner).filter(|_| is_at_most(module, inner.op(), MAX_OPS) && !inner.hints(module).stays_scalar);
        let accesses: Vec<(Op, Access)> =
            module.walk(next?.op()).filter_map(|op| Some((op, Access::of(module, op)?))).collect();
        let mut loops = Vec::new();
        while let Some(looped) = next.filter(|&looped| walks_dimension(module, looped, loops.len(), &accesses)) {
            loops.insert(0, looped);
            let spans_box =
                |outer: &Counted| loops.iter().all(|it| !module.is_defined_inside(outer.op(), it.bounds(module)[1]));
            next = perfectly_around(module, looped)
                .filter(spans_box)
                .filter(|&outer| only_passes_on(module, outer, looped));
        }
        let collapse = Self { loops, accesses };
        let may_cover = collapse.extents(module).iter().all(|extent| extent.is_covered(module) != Some(false));
        (collapse.loops.len() > 1 && !collapse.accesses.is_empty() && may_cover).then_some(collapse)
    }

    fn extents(&self, module: &Module) -> Vec<Extent> {
        let of_access = |(_, access): &(Op, Access)| {
            let (buffer, first) = (access.base, access.index_range.len() - self.loops.len());
            self.loops.iter().enumerate().map(move |(level, looped)| Extent {
                buffer,
                dim: first + level,
                bound: looped.bounds(module)[1],
                is_outermost: level == 0,
            })
        };
        self.accesses.iter().flat_map(of_access).collect()
    }
}

impl Step for Collapse {
    const NAME: &str = "collapsed";

    fn subject(&self) -> Counted {
        self.loops[0]
    }

    /// Its own test keeps the loops as they are beside the flat one, so that both are vectorized.
    fn assumptions(&self) -> &[Assumption] {
        &[]
    }

    fn apply(self, rewriter: &mut Rewriter<'_>, versions: &mut Versions) {
        let outermost = self.loops[0].op();
        rewriter.before(outermost);
        let tests: Vec<Value> = self.extents(rewriter).iter().filter_map(|extent| extent.test(rewriter)).collect();
        prefer(rewriter, &tests, outermost, |rewriter| flat_loop(rewriter, versions, &self.loops, &self.accesses));
    }
}

/// Runs what `better` makes in place of the loop `original`, where all `tests` hold.
pub(super) fn prefer(
    rewriter: &mut Rewriter<'_>,
    tests: &[Value],
    original: Op,
    better: impl FnOnce(&mut Rewriter<'_>) -> Vec<Value>,
) {
    let Some(holds) = compute::combine(rewriter, arith::ANDI, tests) else {
        let results = better(rewriter);
        return rewriter.replace(original, &results);
    };
    let results = rewriter.results(original).to_vec();
    let choice = scf::If::create(rewriter, holds, &rewriter.types_of(&results), true).op();
    for (position, &result) in results.iter().enumerate() {
        rewriter.replace_uses(result, rewriter.results(choice)[position]);
    }
    let [then, otherwise] = [0, 1].map(|branch| rewriter.body(choice, branch));
    scf::fill(rewriter, then, better);
    rewriter.move_op(original, InsertionPoint::End(otherwise));
    scf::fill(rewriter, otherwise, |_| results);
}

impl fmt::Display for Collapse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "collapsed with the {} in it", if self.loops.len() > 2 { "loops" } else { "loop" })
    }
}

/// A dimension of a buffer, and the bound of the loop along it. An inner loop has to span all of it, and the outermost
/// has to stay in range.
struct Extent {
    buffer: Value,
    dim: usize,
    bound: Value,
    is_outermost: bool,
}

impl Extent {
    /// `None` if it shows only at run time.
    fn is_covered(&self, module: &Module) -> Option<bool> {
        let size = Some(module.shape(module.ty(self.buffer))?[self.dim]).filter(|&size| size != DYNAMIC)?;
        let bound = arith::constant_integer(module, self.bound)?;
        Some(bound == size || self.is_outermost && (0..size).contains(&bound))
    }

    fn test(&self, rewriter: &mut Rewriter<'_>) -> Option<Value> {
        self.is_covered(rewriter).is_none().then(|| {
            let size = memref::size(rewriter, self.buffer, self.dim).materialize(rewriter);
            arith::cmpi(
                rewriter,
                if self.is_outermost { IntPredicate::Ule } else { IntPredicate::Eq },
                self.bound,
                size,
            )
        })
    }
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
pub(super) fn flat_view(rewriter: &mut Rewriter<'_>, buffer: Value, count: usize) -> Value {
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
