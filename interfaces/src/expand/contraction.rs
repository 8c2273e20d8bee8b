//! `vector.contract`, `vector.outerproduct` and `vector.multi_reduction`, as shuffles and element-wise ops.
//!
//! All three combine, into each lane of an accumulator, the terms at every index of the reduced iterators, in row-major
//! order. A term is a lane of one source or the product of lanes of two. The longer side goes along the vectors.

use tightloop_ir::dialect::{Mixed, arith, vector};
use tightloop_ir::{CombiningKind, Diagnostic, DiagnosticKind, NewOp, Op, Rewriter, Strided, Type, Value};

use super::Expand;

/// Each term is an entry of some shuffle, so a short text could otherwise ask for any amount of code.
const MAX_TERMS: usize = 1 << 20;

pub(super) struct Contraction;

/// An operand, and the iterator of each of its dimensions.
type Source = (Value, Vec<usize>);

impl Expand for Contraction {
    fn expand(&self, rewriter: &mut Rewriter<'_>, op: Op) -> Result<Vec<Value>, Diagnostic> {
        let is_scalable =
            |&value: &Value| rewriter.as_vector(rewriter.ty(value)).is_some_and(|it| !it.scalable.is_empty());
        if rewriter.operands(op).iter().any(is_scalable) {
            return Err(rewriter.unsupported(op, "works on a scalable vector, which cannot be run"));
        }
        if rewriter.parent_op(op).is_some_and(|parent| rewriter.kind(parent) == vector::MASK) {
            return Err(rewriter.unsupported(op, "cannot be run under a mask"));
        }
        let (sources, kept) = describe(rewriter, op);
        let (result, kind) = (rewriter.ty(rewriter.result(op)), CombiningKind::of(rewriter, op));
        let mut sizes = vec![1; sources.iter().flat_map(|source| &source.1).max().map_or(0, |last| last + 1)];
        for (value, iterators) in &sources {
            iterators.iter().zip(shape(rewriter, *value)).for_each(|(&iterator, size)| sizes[iterator] = size);
        }
        let terms = sizes.iter().fold(1, |terms: usize, &size| terms.saturating_mul(size as usize));
        if terms > MAX_TERMS {
            let message = format!("expected a contraction of at most {MAX_TERMS} terms, found {terms}");
            return Err(rewriter.diagnostic(DiagnosticKind::Limit, rewriter.location(op), message));
        }
        let reduced = Vec::from_iter((0..sizes.len()).filter(|iterator| !kept.contains(iterator)));
        let element = rewriter.element_type(result);
        let factors = Vec::from_iter(sources.iter().map(|(value, iterators)| Factor {
            places: [&kept, &reduced].map(|along| places(&shape(rewriter, *value), iterators, along, &sizes)),
            lanes: flattened(rewriter, *value, element),
        }));
        let start = rewriter.operands(op).get(sources.len()).copied().map(|start| flattened(rewriter, start, element));
        let [outputs, steps] = factors[0].places.each_ref().map(Vec::len);
        let flat = match start {
            None => product(rewriter, &factors, KEPT, 0),
            Some(start) if steps > outputs => by_outputs(rewriter, &factors, kind, start),
            Some(start) => (0..steps).fold(start, |sum, step| accumulate(rewriter, &factors, kind, step, sum)),
        };
        Ok(vec![match rewriter.as_vector(result) {
            Some(_) => rewriter.create_value(NewOp::new(vector::SHAPE_CAST).operands(&[flat]), result),
            None => vector::extract(rewriter, flat, &[Mixed::Constant(0)]),
        }])
    }
}

/// The sources of the terms, and the iterator of each dimension of the result.
fn describe(rewriter: &Rewriter<'_>, op: Op) -> (Vec<Source>, Vec<usize>) {
    let operands = rewriter.operands(op);
    let rank = |position: usize| shape(rewriter, operands[position]).len();
    match rewriter.kind(op) {
        vector::CONTRACT => {
            let [lhs, rhs, result] = vector::contraction_dims(rewriter, op).expect("the op is verified");
            (vec![(operands[0], lhs), (operands[1], rhs)], result)
        }
        vector::OUTERPRODUCT => {
            (vec![(operands[0], vec![0]), (operands[1], vec![1; rank(1)])], (0..=rank(1)).collect())
        }
        _ => {
            let reduced = vector::reduced_dims(rewriter, op);
            let kept = (0..rank(0)).filter(|&dim| !reduced.contains(&(dim as i64))).collect();
            (vec![(operands[0], (0..rank(0)).collect())], kept)
        }
    }
}

/// A source as a 1-D vector.
struct Factor {
    lanes: Value,
    /// How far each index of the kept iterators, and each of the reduced ones, leads into it.
    places: [Vec<i64>; 2],
}

const KEPT: usize = 0;
const REDUCED: usize = 1;

impl Factor {
    /// Its lanes at every index of one side, and at index `at` of the other.
    fn along(&self, rewriter: &mut Rewriter<'_>, side: usize, at: usize) -> Value {
        let start = self.places[1 - side][at];
        vector::shuffle(rewriter, [self.lanes; 2], self.places[side].iter().map(|place| start + place))
    }
}

fn product(rewriter: &mut Rewriter<'_>, factors: &[Factor], side: usize, at: usize) -> Value {
    let vectors = Vec::from_iter(factors.iter().map(|factor| factor.along(rewriter, side, at)));
    let multiply = CombiningKind::Mul.op_kind(is_float(rewriter, vectors[0]));
    if let [only] = vectors[..] { only } else { arith::apply(rewriter, multiply, &vectors) }
}

/// `sum`, with one more term in every lane. A sum of products of floats is fused, as in MLIR's outer products.
fn accumulate(rewriter: &mut Rewriter<'_>, factors: &[Factor], kind: CombiningKind, step: usize, sum: Value) -> Value {
    let operator = kind.op_kind(is_float(rewriter, sum));
    if let ([lhs, rhs], arith::ADDF) = (factors, operator) {
        let operands = [lhs.along(rewriter, KEPT, step), rhs.along(rewriter, KEPT, step), sum];
        return arith::apply(rewriter, vector::FMA, &operands);
    }
    let term = product(rewriter, factors, KEPT, step);
    arith::apply(rewriter, operator, &[sum, term])
}

/// One `vector.reduction` for each lane of the result.
fn by_outputs(rewriter: &mut Rewriter<'_>, factors: &[Factor], kind: CombiningKind, start: Value) -> Value {
    let reduce = |output: usize| {
        let terms = product(rewriter, factors, REDUCED, output);
        let first = vector::extract(rewriter, start, &[Mixed::Constant(output as i64)]);
        vector::reduction(rewriter, kind, terms, Some(first))
    };
    let (totals, ty) = (Vec::from_iter((0..factors[0].places[KEPT].len()).map(reduce)), rewriter.ty(start));
    rewriter.create_value(NewOp::new(vector::FROM_ELEMENTS).operands(&totals), ty)
}

/// For each index of the iterators `along`, in row-major order, how far it leads into a vector of this shape.
fn places(shape: &[i64], iterators: &[usize], along: &[usize], sizes: &[i64]) -> Vec<i64> {
    let strides = Strided::row_major(shape).strides;
    along.iter().fold(vec![0], |outer, iterator| {
        let stride = iterators.iter().position(|own| own == iterator).map_or(0, |dim| strides[dim]);
        outer.into_iter().flat_map(|start| (0..sizes[*iterator]).map(move |index| start + index * stride)).collect()
    })
}

/// A scalar or a vector as a 1-D vector of `element`, which is no narrower than its own.
fn flattened(rewriter: &mut Rewriter<'_>, value: Value, element: Type) -> Value {
    let (own, lanes) = (rewriter.element_type(rewriter.ty(value)), shape(rewriter, value).iter().product());
    let kind = if rewriter.as_vector(rewriter.ty(value)).is_some() { vector::SHAPE_CAST } else { vector::BROADCAST };
    let ty = rewriter.vector_type(&[lanes], own);
    let flat = rewriter.create_value(NewOp::new(kind).operands(&[value]), ty);
    let extend = if is_float(rewriter, flat) { arith::EXTF } else { arith::EXTSI };
    if own == element { flat } else { arith::cast(rewriter, extend, flat, element) }
}

fn shape(rewriter: &Rewriter<'_>, value: Value) -> Vec<i64> {
    rewriter.shape(rewriter.ty(value)).unwrap_or_default().to_vec()
}

fn is_float(rewriter: &Rewriter<'_>, value: Value) -> bool {
    rewriter.as_float(rewriter.element_type(rewriter.ty(value))).is_some()
}
