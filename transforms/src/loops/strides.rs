//! `--follow-strides`: fits an element-wise nest to strides that are known only when it runs.
//!
//! First the dimensions of all views are sorted by the strides that most of them have, so that arrays which are all
//! transposed alike are walked in order. If a view then still is not contiguous along its rows, because it is transposed
//! differently, broadcast or stepped, the nest runs tile by tile, and that view's tiles are copied through scratch memory.
//! Either way the loops are vectorized, and there are only two copies of them whatever the layouts.

use tightloop_interfaces::Loop;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{Access, LoopHints, Mixed, Slice, math, memref, scf};
use tightloop_ir::{
    AffineExpr, AffineMap, AttrKind, DYNAMIC, Diagnostic, Layout, Mapping, Module, NewOp, Op, Rewriter, Strided, Type,
    Value,
};

use crate::analysis::alias::without_casts;
use crate::analysis::counted::{Counted, is_innermost, loops_in, obstacle, perfectly_around};
use crate::analysis::dependence::independence;
use crate::analysis::layout::{Assumption, layout};
use crate::analysis::ops::{body_ops, is_at_most};
use crate::cost::reuse::copied_tile;
use crate::rewrite::compute::{self, for_each};
use crate::rewrite::hoist::hoist_speculatable;
use crate::rewrite::scratch::scratch;
use crate::rewrite::split::mark_as_remainder;
use crate::rewrite::versions::Versions;
use crate::{Pass, PassContext, Target};

const MAX_RANK: usize = 4;
const MAX_VIEWS: usize = 12;
const MAX_OPS: usize = 512;

/// Fits element-wise nests to strides that are known only when they run.
#[derive(Clone, Copy, Debug)]
pub struct FollowStrides {
    target: Target,
}

impl FollowStrides {
    /// The pass, for the caches of this processor.
    pub fn new(target: Target) -> Self {
        Self { target }
    }
}

impl Pass for FollowStrides {
    fn name(&self) -> &str {
        "follow-strides"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        for op in loops_in(cx, cx.root()) {
            if let Some(nest) = (!cx.is_erased(op)).then(|| Elementwise::around(cx, op)).flatten() {
                cx.remark(nest.loops[0].op(), "follows the strides that its arrays turn out to have");
                nest.rewrite(cx, self.target);
            }
        }
        Ok(())
    }
}

/// A perfect nest of independent loops from 0.
struct Elementwise {
    loops: Vec<Counted>,
    arrays: Vec<Array>,
    /// The array by whose strides the dimensions are sorted, if they may be.
    leader: Option<usize>,
    assumptions: Vec<Assumption>,
}

/// A buffer that every iteration accesses at just its counters.
struct Array {
    buffer: Value,
    accesses: Vec<Op>,
    is_read: bool,
    is_written: bool,
}

fn has_unknown_layout(module: &Module, buffer: Value) -> bool {
    let strides = module.as_memref(module.ty(buffer)).and_then(|ty| ty.strided()).map(|layout| layout.strides);
    strides.is_some_and(|strides| strides.last() == Some(&DYNAMIC) && !strides.contains(&1))
}

impl Elementwise {
    fn around(module: &Module, op: Op) -> Option<Self> {
        let is_plain = |looped: &Counted| {
            let (hints, lower) = (looped.hints(module), arith::constant_integer(module, looped.bounds(module)[0]));
            looped.step == 1
                && lower == Some(0)
                && looped.inits(module).is_empty()
                && !hints.stays_scalar
                && hints.unroll.is_none()
        };
        let inner = Counted::new(module, op).filter(is_plain).filter(|_| is_at_most(module, op, MAX_OPS))?;
        let is_scalar = |&op: &Op| matches!(module.kind(op), memref::LOAD | memref::STORE);
        let direct =
            module.ops(inner.body(module)).filter(is_scalar).filter_map(|op| Some((op, Access::of(module, op)?)));
        let (_, model) = direct
            .clone()
            .filter(|(_, it)| has_unknown_layout(module, it.base))
            .max_by_key(|(_, it)| it.index_range.len())?;
        let around = std::iter::successors(Some(inner), |&it| perfectly_around(module, it).filter(is_plain));
        let mut loops: Vec<Counted> = around.take(model.index_range.len().min(MAX_RANK)).collect();
        loops.reverse();
        let (root, counters) = (loops[0].op(), Vec::from_iter(loops.iter().map(|looped| looped.induction_var(module))));
        let is_box = loops.iter().all(|looped| !module.is_defined_inside(root, looped.bounds(module)[1]));
        (is_box && is_innermost(module, op) && obstacle(module, root).is_none()).then_some(())?;

        let mut arrays: Vec<Array> = Vec::new();
        let is_number = |buffer| {
            module
                .as_memref(module.ty(buffer))
                .is_some_and(|ty| module.as_vector(ty.element).is_none() && ty.memory_space.is_none())
        };
        for (op, access) in
            direct.filter(|(op, access)| access.indices(module, *op) == counters && is_number(access.base))
        {
            let buffer = without_casts(module, access.base);
            let at = arrays.iter().position(|array| array.buffer == buffer).unwrap_or_else(|| {
                arrays.push(Array { buffer, accesses: Vec::new(), is_read: false, is_written: false });
                arrays.len() - 1
            });
            arrays[at].accesses.push(op);
            *if access.stored.is_some() { &mut arrays[at].is_written } else { &mut arrays[at].is_read } = true;
        }
        // A copy must not hide a store from another access, nor miss one.
        let is_listed = |op| arrays.iter().any(|array| array.accesses.contains(&op));
        let clashes = |access: Access| {
            let same = arrays.iter().find(|array| array.buffer == without_casts(module, access.base));
            same.is_some_and(|array| array.is_written || access.stored.is_some())
        };
        let is_apart =
            !module.walk(op).filter(|&op| !is_listed(op)).filter_map(|op| Access::of(module, op)).any(clashes);
        (is_apart && arrays.len() <= MAX_VIEWS && arrays.iter().any(|array| has_unknown_layout(module, array.buffer)))
            .then_some(())?;

        let only_index = |&counter: &Value| {
            module.uses(counter).all(|used| is_listed(used.op) && module.operand(used.op, 0) != counter)
        };
        let leader = arrays.iter().position(|array| array.is_written && has_unknown_layout(module, array.buffer));
        let leader = leader.filter(|_| counters.iter().all(only_index));
        let mut assumptions = Vec::new();
        for &looped in &loops {
            assumptions.extend(independence(module, looped).ok()?.into_iter().map(|assumption| match assumption {
                Assumption::Apart { buffers, .. } => Assumption::Apart { buffers, may_coincide: false },
                other => other,
            }));
        }
        Some(Self { loops, arrays, leader, assumptions })
    }

    fn rewrite(&self, rewriter: &mut Rewriter<'_>, target: Target) {
        let root = self.loops[0].op();
        let mut versions = Versions::around(rewriter, root);
        versions.assume(rewriter, &self.assumptions);
        if let Some(fallback) = versions.fallback(rewriter).and_then(|block| rewriter.first_op(block)) {
            mark_as_remainder(rewriter, fallback);
        }
        rewriter.before(root);
        let mut views: Vec<Value> = self.arrays.iter().map(|array| array.buffer).collect();
        let mut sizes: Vec<Value> = self.loops.iter().map(|looped| looped.bounds(rewriter)[1]).collect();
        if let Some(leader) = self.leader.filter(|_| sizes.len() > 1) {
            sort_dimensions(rewriter, &mut views, &mut sizes, leader);
        }
        let is_contiguous = |&view: &Value| {
            has_unknown_layout(rewriter, view).then(|| {
                let stride = strides(rewriter, view)[sizes.len() - 1];
                compute::compare_constant(rewriter, IntPredicate::Eq, stride, 1)
            })
        };
        let tests: Vec<Option<Value>> = views.iter().map(is_contiguous).collect();
        let all_are = compute::all(rewriter, &Vec::from_iter(tests.iter().flatten().copied()));
        let choice = scf::If::create(rewriter, all_are, &[], true).op();
        scf::fill(rewriter, rewriter.body(choice, 0), |rewriter| {
            let cast = |(&view, test): (&Value, &Option<Value>)| {
                if test.is_some() { forget_layout(rewriter, view, 1) } else { view }
            };
            let views: Vec<Value> = views.iter().zip(&tests).map(cast).collect();
            self.copy_loops(rewriter, &views, &sizes, None);
            Vec::new()
        });
        scf::fill(rewriter, rewriter.body(choice, 1), |rewriter| {
            let tile = copied_tile(target, sizes.len());
            Tiler { nest: self, views: &views, tests: &tests, sizes: &sizes, tile: &tile }.loops(rewriter, &[], &[]);
            Vec::new()
        });
        rewriter.erase(root);
        versions.finish(rewriter);
    }

    /// Makes the nest over `sizes`, on `views` of the arrays. The counters of the original are `corner` further on.
    fn copy_loops(&self, rewriter: &mut Rewriter<'_>, views: &[Value], sizes: &[Value], corner: Option<&[Value]>) {
        let [zero, one] = [0, 1].map(|it| arith::index(rewriter, it));
        let (outside, mut mapping, mut made) = (rewriter.point(), Mapping::new(), Vec::new());
        for (dim, (looped, &size)) in self.loops.iter().zip(sizes).enumerate() {
            let copy = scf::For::build(rewriter, [zero, size, one], &[], |_, _, _| Vec::new());
            // The views no longer show which buffers they are of.
            LoopHints { is_parallel: true, ..LoopHints::default() }.set(rewriter, copy.op());
            rewriter.at_start(copy.body(rewriter));
            let counter = copy.induction_var(rewriter);
            mapping.insert(
                looped.induction_var(rewriter),
                corner.map_or(counter, |corner| compute::add(rewriter, corner[dim], counter)),
            );
            made.push(copy);
        }
        let counters: Vec<Value> = made.iter().map(|looped| looped.induction_var(rewriter)).collect();
        let ops = self.loops.iter().flat_map(|looped| body_ops(rewriter, looped.body(rewriter)));
        for op in ops.filter(|&op| self.loops.iter().all(|looped| looped.op() != op)).collect::<Vec<_>>() {
            let copy = rewriter.clone_op(op, &mut mapping);
            if let Some(at) = self.arrays.iter().position(|array| array.accesses.contains(&op)) {
                let stored = &rewriter.operands(copy)[..usize::from(rewriter.kind(op) == memref::STORE)];
                let operands = [stored, &[views[at]], &counters].concat();
                rewriter.set_operands(copy, &operands);
            }
        }
        for looped in made.into_iter().rev() {
            Loop::new(rewriter, looped.op()).map(|looped| hoist_speculatable(rewriter, looped));
        }
        rewriter.set_point(outside);
    }
}

struct Tiler<'a> {
    nest: &'a Elementwise,
    views: &'a [Value],
    /// Whether each view has contiguous rows, unless its type says.
    tests: &'a [Option<Value>],
    sizes: &'a [Value],
    tile: &'a [i64],
}

impl Tiler<'_> {
    /// Makes the loops over the dimensions after those that have a `corner` and `lengths` already.
    fn loops(&self, rewriter: &mut Rewriter<'_>, corner: &[Value], lengths: &[Value]) {
        let (dim, zero) = (corner.len(), arith::index(rewriter, 0));
        let Some(&size) = self.sizes.get(dim) else { return self.one_tile(rewriter, corner, lengths) };
        for_each(rewriter, [zero, size], self.tile[dim], |rewriter, first| {
            let length = compute::block_length(rewriter, [first, size], self.tile[dim]);
            self.loops(rewriter, &[corner, &[first]].concat(), &[lengths, &[length]].concat());
        });
    }

    fn one_tile(&self, rewriter: &mut Rewriter<'_>, corner: &[Value], lengths: &[Value]) {
        let (rank, zero) = (corner.len(), arith::index(rewriter, 0));
        let part = |rewriter: &mut Rewriter<'_>, view, corner: &[Value]| {
            let [offsets, sizes] = [corner, lengths].map(|values| values.iter().copied().map(Mixed::from).collect());
            memref::subview(
                rewriter,
                view,
                &Slice { offsets, sizes, strides: vec![1.into(); rank] },
                &Vec::from_iter(0..rank),
            )
        };
        let copy =
            |rewriter: &mut Rewriter<'_>, from, to| _ = rewriter.create(NewOp::new(memref::COPY).operands(&[from, to]));
        let (mut views, mut copies_back) = (Vec::new(), Vec::new());
        for ((array, &view), test) in self.nest.arrays.iter().zip(self.views).zip(self.tests) {
            let direct = part(rewriter, view, corner);
            let Some(is_contiguous) = *test else {
                views.push(direct);
                continue;
            };
            let mut shape: Vec<Mixed> = self.tile.iter().copied().map(Mixed::from).collect();
            // Rows that are a power of two apart would compete for the same sets of the cache.
            shape[rank - 1] = (self.tile[rank - 1] + ROW_PADDING).into();
            let room = scratch(rewriter, rewriter.element_type(rewriter.ty(view)), &shape);
            let (staged, ty) = (part(rewriter, room, &vec![zero; rank]), unknown_layout(rewriter, view, 1));
            let choice = scf::If::create(rewriter, is_contiguous, &[ty], true).op();
            scf::fill(rewriter, rewriter.body(choice, 0), |rewriter| vec![forget_layout(rewriter, direct, 1)]);
            scf::fill(rewriter, rewriter.body(choice, 1), |rewriter| {
                if array.is_read {
                    copy(rewriter, direct, staged);
                }
                vec![forget_layout(rewriter, staged, 1)]
            });
            views.push(rewriter.result(choice));
            copies_back.extend(array.is_written.then_some((is_contiguous, staged, direct)));
        }
        self.nest.copy_loops(rewriter, &views, lengths, Some(corner));
        for (is_contiguous, staged, direct) in copies_back {
            let was_staged = compute::with_constant(rewriter, arith::XORI, is_contiguous, 1);
            compute::when(rewriter, was_staged, |rewriter| copy(rewriter, staged, direct));
        }
    }
}

const ROW_PADDING: i64 = 16;

/// Exchanges neighbouring dimensions of all `views`, until the last is that in which most of them are contiguous, and
/// otherwise the strides of the one at `leader` fall from first to last.
fn sort_dimensions(rewriter: &mut Rewriter<'_>, views: &mut [Value], sizes: &mut [Value], leader: usize) {
    views.iter_mut().for_each(|view| *view = forget_layout(rewriter, *view, DYNAMIC));
    let rank = sizes.len();
    for dim in (1..rank).rev().flat_map(|end| 0..end) {
        let all = strides(rewriter, views[leader]);
        let [outer, inner] = [dim, dim + 1].map(|dim| arith::apply(rewriter, math::ABSI, &[all[dim]]));
        let leader_gains = arith::cmpi(rewriter, IntPredicate::Ult, outer, inner);
        let [outer, inner] = [dim, dim + 1].map(|dim| count_contiguous(rewriter, views, dim));
        let [is_tie, most_gain] =
            [IntPredicate::Eq, IntPredicate::Sgt].map(|it| arith::cmpi(rewriter, it, outer, inner));
        let is_closer = arith::select(rewriter, is_tie, leader_gains, most_gain);
        let is_single = compute::compare_constant(rewriter, IntPredicate::Eq, sizes[dim + 1], 1);
        let gains = arith::apply(rewriter, arith::ORI, &[is_closer, is_single]);
        // An empty loop keeps its place, since one inside it may be vast.
        let [repeats, runs] = [(dim, 1), (dim + 1, 0)]
            .map(|(dim, least)| compute::compare_constant(rewriter, IntPredicate::Sgt, sizes[dim], least));
        let swaps = compute::all(rewriter, &[gains, repeats, runs]);

        let mut order: Vec<AffineExpr> = (0..rank as u32).map(AffineExpr::Dim).collect();
        order.swap(dim, dim + 1);
        let order = rewriter.intern_attr(AttrKind::AffineMap(AffineMap::new(rank, 0, order)));
        for view in views.iter_mut() {
            let transpose = NewOp::new(memref::TRANSPOSE).operands(&[*view]).property("permutation", order);
            let swapped = rewriter.create_value(transpose, rewriter.ty(*view));
            *view = arith::select(rewriter, swaps, swapped, *view);
        }
        let [a, b] = [sizes[dim], sizes[dim + 1]];
        [sizes[dim], sizes[dim + 1]] = [[b, a], [a, b]].map(|[yes, no]| arith::select(rewriter, swaps, yes, no));
    }
}

/// How many of `views` have a stride of 1 in `dim`.
fn count_contiguous(rewriter: &mut Rewriter<'_>, views: &[Value], dim: usize) -> Value {
    views.iter().fold(arith::index(rewriter, 0), |count, &view| {
        let (stride, more) = (strides(rewriter, view)[dim], compute::add_constant(rewriter, count, 1));
        let is_contiguous = compute::compare_constant(rewriter, IntPredicate::Eq, stride, 1);
        arith::select(rewriter, is_contiguous, more, count)
    })
}

fn strides(rewriter: &mut Rewriter<'_>, view: Value) -> Vec<Value> {
    let (rank, metadata) = (layout(rewriter, view).0.shape.len(), memref::extract_strided_metadata(rewriter, view));
    rewriter.results(metadata)[2 + rank..].to_vec()
}

/// The type of `view` with nothing known of its sizes and layout but its last stride.
fn unknown_layout(rewriter: &mut Rewriter<'_>, view: Value, last_stride: i64) -> Type {
    let (ty, _) = layout(rewriter, view);
    let (shape, element) = (vec![DYNAMIC; ty.shape.len()], ty.element);
    let strides = [&shape[1..], &[last_stride]].concat();
    rewriter.memref_type(&shape, element, Layout::Strided(Strided { strides, offset: DYNAMIC }))
}

fn forget_layout(rewriter: &mut Rewriter<'_>, view: Value, last_stride: i64) -> Value {
    let ty = unknown_layout(rewriter, view, last_stride);
    if ty == rewriter.ty(view) { view } else { rewriter.create_value(NewOp::new(memref::CAST).operands(&[view]), ty) }
}
