//! Cholesky factors and triangular systems, for each matrix of a batch. Both read only one triangle.

use tightloop_ir::{Expr, FastMath};
use tightloop_loop_emitter::{Lazy, LoopEmitter};

use crate::converter::{Converter, Data, Meaning, shape_of, single};
use crate::site::{Checked, Site};
use crate::text::attributes::TRANSPOSE;
use crate::types::{Class, Tensor};

/// The sizes of the batch, and the order of its square matrices.
fn squares<'m>(op: Site<'m>, a: Tensor<'m>) -> Checked<(&'m [i64], i64)> {
    op.of_class("matrices", a, &[Class::Float])?;
    match *a.shape {
        [ref batch @ .., rows, columns] if rows == columns => Ok((batch, rows)),
        _ => op.fail(format_args!("needs square matrices in the last two dimensions, found {a}")),
    }
}

fn transposed_if(matrices: Lazy<'_>, condition: bool) -> Lazy<'_> {
    let rank = matrices.shape().rank();
    if condition { matrices.transpose(&Vec::from_iter((0..rank - 2).chain([rank - 1, rank - 2]))) } else { matrices }
}

fn entry<'k>(matrix: &[Expr<'k>], row: Expr<'k>, column: Expr<'k>) -> Vec<Expr<'k>> {
    [matrix, &[row, column]].concat()
}

/// `from` less the `product` at each index from `start` up to `end`.
fn minus_products<'k>(
    cx: &Converter<'k>,
    from: Expr<'k>,
    [start, end]: [Expr<'k>; 2],
    product: impl FnOnce(Expr<'k>) -> Expr<'k>,
) -> Expr<'k> {
    let (zero, flags) = (cx.b.constant(from.ty(), 0), FastMath::REASSOC | FastMath::CONTRACT);
    from - cx.b.with_fastmath(flags, || cx.b.range(start, end).fold(zero, |k, sum| sum + product(k)))
}

/// The other triangle is zero. A matrix that is not positive definite gives NaN from the first bad pivot on.
pub(crate) fn cholesky(op: Site<'_>) -> Checked<Meaning<'_>> {
    let ([a], is_lower) = (op.operands()?, op.or("lower", false, Site::flag)?);
    let (batch, order) = squares(op, op.gives(a.shape, a.element)?)?;
    single(move |cx, operands| {
        let (b, working) = (cx.b, a.element.working().ty);
        let given = transposed_if(cx.lazy(operands[0]), !is_lower);
        let factor = cx.k.full(shape_of(a.shape), working, 0).edit(|factor| {
            LoopEmitter::new(b, shape_of(batch)).for_each(|matrix| {
                let at = |row, column| factor.read(&entry(matrix, row, column)[..]);
                let remainder = |row, column| {
                    let own = given.at(&entry(matrix, row, column)[..]).cast(working);
                    minus_products(cx, own, [b.index(0), column], |k| at(row, k) * at(column, k))
                };
                b.range(0, order).for_each(|row| {
                    b.range(0, row).for_each(|column| {
                        factor.write(&entry(matrix, row, column)[..], remainder(row, column) / at(column, column));
                    });
                    factor.write(&entry(matrix, row, row)[..], remainder(row, row).sqrt());
                });
            });
        });
        Data::from(transposed_if(factor, !is_lower).map(|x| x.cast(a.element.ty)))
    })
}

pub(crate) fn triangular_solve(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [a, rhs] = op.operands()?;
    let (batch, order) = squares(op, a)?;
    let (is_left, is_lower, is_unit) = (op.flag("left_side")?, op.flag("lower")?, op.flag("unit_diagonal")?);
    let is_transposed = op.keyword("transpose_a", &TRANSPOSE)? != "NO_TRANSPOSE";
    let systems = match *rhs.shape {
        [.., rows, columns] => {
            if is_left {
                columns
            } else {
                rows
            }
        }
        _ => return op.fail(format_args!("needs matrices as its second operand, found {rhs}")),
    };
    let shape = [batch, &if is_left { [order, systems] } else { [systems, order] }].concat();
    op.same("a second operand", Tensor { shape: &shape, ..a }, rhs)?;
    op.gives(rhs.shape, rhs.element)?;
    single(move |cx, operands| {
        // `X A = B` is `Aᵀ Xᵀ = Bᵀ`. Either way each system is laid out as a row, which its sums run along.
        let (b, working, is_flipped) = (cx.b, a.element.working().ty, is_transposed == is_left);
        let coefficients = transposed_if(cx.lazy(operands[0]), is_flipped).map(|x| x.cast(working));
        let solved = transposed_if(cx.lazy(operands[1]), is_left).map(|x| x.cast(working)).edit(|unknowns| {
            LoopEmitter::new(b, shape_of(&[batch, &[systems]].concat())).for_each(|index| {
                let (matrix, system) = (&index[..batch.len()], index[batch.len()]);
                let coefficient = |row, column| coefficients.at(&entry(matrix, row, column)[..]);
                let unknown = |k| unknowns.read(&entry(matrix, system, k)[..]);
                b.range(0, order).for_each(|step| {
                    let (row, known) = match is_lower != is_flipped {
                        true => (step, [b.index(0), step]),
                        false => ((order - 1) - step, [order - step, b.index(order)]),
                    };
                    let rest = minus_products(cx, unknown(row), known, |k| coefficient(row, k) * unknown(k));
                    unknowns.write(
                        &entry(matrix, system, row)[..],
                        if is_unit { rest } else { rest / coefficient(row, row) },
                    );
                });
            });
        });
        Data::from(transposed_if(solved, is_left).map(|x| x.cast(a.element.ty)))
    })
}
