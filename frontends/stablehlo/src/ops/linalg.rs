//! Cholesky factors and triangular systems, for each matrix of a batch. Both read only one triangle.

use tightloop_ir::{Builder, Expr, FastMath, ForLoop};
use tightloop_loop_emitter::{Array, Lazy, LoopEmitter};

use crate::converter::{Meaning, shape_of, single};
use crate::site::{Checked, Site};
use crate::text::attributes::TRANSPOSE;
use crate::types::{Class, Tensor};

/// The rows that take their terms from all earlier ones together.
const BLOCK: i64 = 48;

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

/// Forward substitution in one matrix: each row loses multiples of the rows above it, and is then finished.
struct Substitution<'a, 'k> {
    b: Builder<'k>,
    rows: &'a Array<'k>,
    matrix: &'a [Expr<'k>],
}

impl<'k> Substitution<'_, 'k> {
    fn at(&self, row: Expr<'k>, column: Expr<'k>) -> Expr<'k> {
        self.rows.read(&entry(self.matrix, row, column)[..])
    }

    fn set(&self, row: Expr<'k>, column: Expr<'k>, value: Expr<'k>) {
        self.rows.write(&entry(self.matrix, row, column)[..], value);
    }

    /// Goes through `order` rows, in the `columns` that matter from a row on. Most terms come from earlier blocks of
    /// rows, and are a matrix product.
    fn run(
        &self,
        order: i64,
        columns: impl Fn(Expr<'k>) -> ForLoop<'k>,
        multiple: impl Fn(Expr<'k>, Expr<'k>) -> Expr<'k>,
        finish: impl Fn(Expr<'k>),
    ) {
        let b = self.b;
        let subtract = |row, first, [start, end]: [Expr<'k>; 2]| {
            columns(first).for_each(|column| {
                let own = self.at(row, column);
                let add = |k, sum| sum + multiple(row, k) * self.at(k, column);
                let sum = || b.range(start, end).fold(b.constant(own.ty(), 0), add);
                self.set(row, column, own - b.with_fastmath(FastMath::REASSOC | FastMath::CONTRACT, sum));
            });
        };
        b.range(0, order).step(BLOCK).for_each(|first| {
            let block = || b.range(first, (first + BLOCK).smin(order));
            if order > BLOCK {
                block().for_each(|row| subtract(row, first, [b.index(0), first]));
            }
            block().for_each(|row| {
                subtract(row, row, [first, row]);
                finish(row);
            });
        });
    }
}

/// The other triangle is zero. A matrix that is not positive definite gives NaN from the first bad pivot on.
pub(crate) fn cholesky(op: Site<'_>) -> Checked<Meaning<'_>> {
    let ([a], is_lower) = (op.operands()?, op.or("lower", false, Site::flag)?);
    let (batch, order) = squares(op, op.gives(a.shape, a.element)?)?;
    single(move |cx, operands| {
        let (b, working) = (cx.b, a.element.working().ty);
        let upper = transposed_if(cx.lazy(operands[0]), is_lower).map(|x| x.cast(working)).edit(|rows| {
            LoopEmitter::new(b, shape_of(batch)).for_each(|matrix| {
                let factor = Substitution { b, rows, matrix };
                let finish = |row| {
                    let pivot = factor.at(row, row).sqrt();
                    factor.set(row, row, pivot);
                    b.range(row + 1, order).for_each(|column| factor.set(row, column, factor.at(row, column) / pivot));
                };
                factor.run(order, |row| b.range(row, order), |row, k| factor.at(k, row), finish);
            });
        });
        let triangle = cx.tabulate(a.shape, |index| {
            index[batch.len()].sle(index[batch.len() + 1]).select(upper.at(index), 0).cast(a.element.ty)
        });
        transposed_if(cx.lazy(triangle), is_lower).into()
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
        // `X A = B` is `Aᵀ Xᵀ = Bᵀ`, and an upper triangle is a lower one read backwards.
        let (b, working, is_flipped, row) = (cx.b, a.element.working().ty, is_transposed == is_left, batch.len());
        let backwards = |array, dims: &[usize]| if is_lower == is_flipped { Lazy::reverse(array, dims) } else { array };
        let coefficients = backwards(transposed_if(cx.lazy(operands[0]), is_flipped), &[row, row + 1]);
        let given = backwards(transposed_if(cx.lazy(operands[1]), !is_left), &[row]);
        let solved = given.map(|x| x.cast(working)).edit(|rows| {
            LoopEmitter::new(b, shape_of(batch)).for_each(|matrix| {
                let (unknowns, columns) = (Substitution { b, rows, matrix }, || b.range(0, systems));
                let coefficient = |row, k| coefficients.at(&entry(matrix, row, k)[..]).cast(working);
                let divide =
                    |row, by| columns().for_each(|column| unknowns.set(row, column, unknowns.at(row, column) / by));
                let finish = |row| _ = (!is_unit).then(|| divide(row, coefficient(row, row)));
                unknowns.run(order, |_| columns(), coefficient, finish);
            });
        });
        transposed_if(backwards(solved, &[row]), !is_left).map(|x| x.cast(a.element.ty)).into()
    })
}
