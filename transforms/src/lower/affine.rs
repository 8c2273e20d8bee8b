//! `--lower-affine`: rewrites the `affine` dialect as `scf`, `memref`, `vector` and `arith`.
//!
//! ```text
//! affine.for %i = 1 to %n {             scf.for %i = %c1 to %n step %c1 {
//!   affine.load %x[%i - 1]          =>    %j = arith.addi %i, %c-1
//! }                                       memref.load %x[%j]
//! ```

use tightloop_interfaces::internal::Reduction;
use tightloop_ir::dialect::arith::{AtomicKind, IntPredicate};
use tightloop_ir::dialect::{Mixed, affine, arith, memref, scf, vector};
use tightloop_ir::{AffineExpr, AffineOp, Block, Constraint, Diagnostic, NewOp, Op, OpKind, Rewriter, Type, Value};

use crate::rewrite::blocks::inline_body;
use crate::rewrite::compute;
use crate::{Pass, PassContext};

/// Rewrites the `affine` dialect as `scf`, `memref`, `vector` and `arith`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct LowerAffine;

impl Pass for LowerAffine {
    fn name(&self) -> &str {
        "lower-affine"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        for op in cx.post_order(cx.root()) {
            let lower = match cx.kind(op) {
                affine::APPLY | affine::MIN | affine::MAX => lower_value,
                affine::LOAD | affine::STORE | affine::VECTOR_LOAD | affine::VECTOR_STORE => lower_access,
                affine::FOR => lower_for,
                affine::PARALLEL => lower_parallel,
                affine::IF => lower_if,
                affine::LINEARIZE_INDEX => linearize,
                affine::DELINEARIZE_INDEX => delinearize,
                _ => continue,
            };
            cx.before(op);
            let results =
                lower(cx, op).ok_or_else(|| cx.unsupported(op, "has no equivalent outside the affine dialect"))?;
            cx.replace(op, &results);
        }
        Ok(())
    }
}

/// Expressions with the values of their dimensions and symbols.
struct Applied {
    exprs: Vec<AffineExpr>,
    dims: usize,
    operands: Vec<Value>,
}

impl Applied {
    fn new((map, operands): (&tightloop_ir::AffineMap, &[Value])) -> Self {
        Self { exprs: map.results().to_vec(), dims: map.dims(), operands: operands.to_vec() }
    }

    fn values(&self, rewriter: &mut Rewriter<'_>) -> Vec<Value> {
        self.exprs.iter().map(|expr| self.emit(rewriter, expr)).collect()
    }

    /// The least or the greatest of the values.
    fn extreme(&self, rewriter: &mut Rewriter<'_>, kind: OpKind) -> Option<Value> {
        let values = self.values(rewriter);
        compute::combine(rewriter, kind, &values)
    }

    fn emit(&self, rewriter: &mut Rewriter<'_>, expr: &AffineExpr) -> Value {
        let (op, sides) = match expr {
            AffineExpr::Dim(k) => return self.operands[*k as usize],
            AffineExpr::Symbol(k) => return self.operands[self.dims + *k as usize],
            AffineExpr::Constant(constant) => return arith::index(rewriter, *constant),
            AffineExpr::Binary(op, sides) => (*op, sides),
            _ => unreachable!("the layers are of one version"),
        };
        let lhs = self.emit(rewriter, &sides[0]);
        if let AffineExpr::Constant(rhs) = sides[1] {
            match op {
                AffineOp::Add => return compute::add_constant(rewriter, lhs, rhs),
                AffineOp::Mul => return compute::mul_constant(rewriter, lhs, rhs),
                _ => {}
            }
        }
        let rhs = self.emit(rewriter, &sides[1]);
        match op {
            AffineOp::Add => compute::add(rewriter, lhs, rhs),
            AffineOp::Mul => compute::mul(rewriter, lhs, rhs),
            AffineOp::Mod => modulo(rewriter, lhs, rhs),
            AffineOp::FloorDiv => floor_div(rewriter, lhs, rhs),
            AffineOp::CeilDiv => arith::apply(rewriter, arith::CEILDIVSI, &[lhs, rhs]),
        }
    }
}

fn power_of_two(rewriter: &Rewriter<'_>, value: Value) -> Option<i64> {
    arith::constant_integer(rewriter, value).filter(|&value| value > 0 && value.count_ones() == 1)
}

fn floor_div(rewriter: &mut Rewriter<'_>, lhs: Value, rhs: Value) -> Value {
    match power_of_two(rewriter, rhs) {
        Some(power) => compute::with_constant(rewriter, arith::SHRSI, lhs, power.ilog2().into()),
        None => arith::apply(rewriter, arith::FLOORDIVSI, &[lhs, rhs]),
    }
}

fn modulo(rewriter: &mut Rewriter<'_>, lhs: Value, rhs: Value) -> Value {
    if let Some(power) = power_of_two(rewriter, rhs) {
        return compute::with_constant(rewriter, arith::ANDI, lhs, power - 1);
    }
    let rest = arith::apply(rewriter, arith::REMSI, &[lhs, rhs]);
    let is_negative = compute::compare_constant(rewriter, IntPredicate::Slt, rest, 0);
    let wrapped = compute::add(rewriter, rest, rhs);
    arith::select(rewriter, is_negative, wrapped, rest)
}

fn lower_value(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Vec<Value>> {
    let kind = if rewriter.kind(op) == affine::MAX { arith::MAXSI } else { arith::MINSI };
    Some(vec![Applied::new(affine::map_operands(rewriter, op)?).extreme(rewriter, kind)?])
}

fn lower_access(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Vec<Value>> {
    let applied = Applied::new(affine::map_operands(rewriter, op)?);
    let leading = &rewriter.operands(op)[..rewriter.operands(op).len() - applied.operands.len()];
    let kind = match rewriter.kind(op) {
        affine::LOAD => memref::LOAD,
        affine::STORE => memref::STORE,
        affine::VECTOR_LOAD => vector::LOAD,
        _ => vector::STORE,
    };
    let new = NewOp::new(kind).operands(leading).results(&rewriter.types_of(rewriter.results(op)));
    let indices = applied.values(rewriter);
    let access = rewriter.create(new.operands(&indices));
    // The affine forms also take a strided memref, or one of too low a rank, but MLIR gives those no meaning.
    rewriter.verify_op(access).ok().map(|()| rewriter.results(access).to_vec())
}

/// Moves the ops of `from` into the empty block `to`, and returns what `from` yielded.
fn move_body(rewriter: &mut Rewriter<'_>, from: Block, to: Block) -> Vec<Value> {
    let arguments = rewriter.arguments(to).to_vec();
    rewriter.at_end(to);
    inline_body(rewriter, from, &arguments)
}

fn lower_for(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Vec<Value>> {
    let old = affine::For::new(rewriter, op)?;
    let lower = Applied::new(old.lower(rewriter)).extreme(rewriter, arith::MAXSI)?;
    let upper = Applied::new(old.upper(rewriter)).extreme(rewriter, arith::MINSI)?;
    let (step, inits) = (arith::index(rewriter, old.step(rewriter)), old.inits(rewriter).to_vec());
    let new = scf::For::create(rewriter, [lower, upper, step], &inits);
    let next = move_body(rewriter, old.body(rewriter), new.body(rewriter));
    scf::yield_values(rewriter, &next);
    Some(rewriter.results(new.op()).to_vec())
}

fn lower_parallel(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Vec<Value>> {
    let old = affine::Parallel::new(rewriter, op)?;
    let grouped = |map, groups: Vec<&[AffineExpr]>| -> Vec<Applied> {
        groups.into_iter().map(|group| Applied { exprs: group.to_vec(), ..Applied::new(map) }).collect()
    };
    let (lower, upper) = (
        grouped(old.lower(rewriter), old.lower_groups(rewriter)),
        grouped(old.upper(rewriter), old.upper_groups(rewriter)),
    );
    let mut lower: Vec<Value> = lower.iter().map(|it| it.extreme(rewriter, arith::MAXSI)).collect::<Option<_>>()?;
    let mut upper: Vec<Value> = upper.iter().map(|it| it.extreme(rewriter, arith::MINSI)).collect::<Option<_>>()?;
    let mut steps: Vec<Value> = old.steps(rewriter).into_iter().map(|step| arith::index(rewriter, step)).collect();
    if steps.is_empty() {
        // Without dimensions the body runs once, and `scf.parallel` needs one to say so.
        [&mut lower, &mut upper, &mut steps]
            .into_iter()
            .zip([0, 1, 1])
            .for_each(|(list, it)| list.push(arith::index(rewriter, it)));
        rewriter.add_argument(old.body(rewriter), Type::INDEX);
    }
    let reductions: Vec<(AtomicKind, Type)> =
        old.reductions(rewriter).into_iter().zip(rewriter.types_of(rewriter.results(op))).collect();
    let init = |&(kind, ty): &(AtomicKind, Type)| {
        let bits = match kind {
            // MLIR starts a sum at +0.
            AtomicKind::AddF | AtomicKind::Assign => 0,
            _ => Reduction::identity(rewriter, kind.op_kind()?, rewriter.element_type(ty))?,
        };
        Some(arith::splat(rewriter, ty, bits))
    };
    let inits: Vec<Value> = reductions.iter().map(init).collect::<Option<_>>()?;
    let new = scf::Parallel::create(rewriter, [&lower, &upper, &steps], &inits);
    let terms = move_body(rewriter, old.body(rewriter), new.body(rewriter));
    let reduce = rewriter.create(NewOp::new(scf::REDUCE).operands(&terms).regions(terms.len()));
    for (position, (kind, ty)) in reductions.into_iter().enumerate() {
        let block = rewriter.create_block(rewriter.regions(reduce)[position], &[ty, ty]);
        let sides = rewriter.arguments(block).to_vec();
        rewriter.at_end(block);
        let combined = kind.op_kind().map_or(sides[1], |kind| arith::apply(rewriter, kind, &sides));
        rewriter.create(NewOp::new(scf::REDUCE_RETURN).operands(&[combined]));
    }
    Some(rewriter.results(new.op()).to_vec())
}

fn lower_if(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Vec<Value>> {
    let set = affine::condition(rewriter, op)?.clone();
    let applied = Applied { exprs: Vec::new(), dims: set.dims(), operands: rewriter.operands(op).to_vec() };
    let holds = |constraint: &Constraint| {
        let predicate = if matches!(constraint, Constraint::Zero(_)) { IntPredicate::Eq } else { IntPredicate::Sge };
        let value = applied.emit(rewriter, constraint.expr());
        compute::compare_constant(rewriter, predicate, value, 0)
    };
    let conditions: Vec<Value> = set.constraints().iter().map(holds).collect();
    let (condition, types) = (compute::all(rewriter, &conditions), rewriter.types_of(rewriter.results(op)));
    let branches: Vec<Block> = rewriter.child_blocks(op).collect();
    let new = scf::If::create(rewriter, condition, &types, branches.len() == 2).op();
    for (position, branch) in branches.into_iter().enumerate() {
        let values = move_body(rewriter, branch, rewriter.body(new, position));
        scf::yield_values(rewriter, &values);
    }
    Some(rewriter.results(new).to_vec())
}

/// The extent of each of `count` indices but the outermost, which takes no part in the arithmetic.
fn inner_basis(rewriter: &mut Rewriter<'_>, op: Op, dynamic: &[Value], count: usize) -> Vec<Value> {
    let basis = Mixed::list(rewriter, op, "static_basis", dynamic);
    basis[basis.len() + 1 - count..].iter().map(|extent| extent.materialize(rewriter)).collect()
}

fn linearize(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Vec<Value>> {
    let [indices, dynamic] = [0, 1].map(|group| rewriter.segment(op, group).to_vec());
    let Some((&outermost, inner)) = indices.split_first() else { return Some(vec![arith::index(rewriter, 0)]) };
    let basis = inner_basis(rewriter, op, &dynamic, indices.len());
    let linear = inner.iter().zip(basis).fold(outermost, |linear, (&index, extent)| {
        let scaled = compute::mul(rewriter, linear, extent);
        compute::add(rewriter, scaled, index)
    });
    Some(vec![linear])
}

fn delinearize(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Vec<Value>> {
    let (operands, count) = (rewriter.operands(op).to_vec(), rewriter.results(op).len());
    let (mut rest, mut indices) = (operands[0], Vec::new());
    if count > 0 {
        for extent in inner_basis(rewriter, op, &operands[1..], count).into_iter().rev() {
            indices.push(modulo(rewriter, rest, extent));
            rest = floor_div(rewriter, rest, extent);
        }
        indices.push(rest);
        indices.reverse();
    }
    Some(indices)
}
