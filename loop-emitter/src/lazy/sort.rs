//! Stable sorts of each row: a radix sort where the order is that of integer keys and the rows are long, and else a merge
//! sort with the comparison inline and no branch on its outcome.

use tightloop_ir::{Builder, Expr, Type};

use super::elementwise::Class;
use super::reduce::interleave;
use super::{KernelBuilder, Lazy};
use crate::{Array, Extent, LoopEmitter, Shape};

/// A radix sort takes so many bits of its keys in each pass.
const DIGIT_BITS: u32 = 8;
/// For a shorter row, counting digits costs more than it saves.
const MIN_RADIX_ROW: usize = 96;

/// Sorting.
impl<'k> Lazy<'k> {
    /// In ascending order along `dim`, with NaN last.
    #[track_caller]
    pub fn sort(self, dim: usize) -> Self {
        self.builder().on_behalf_of_caller(|| self.kernel.sort_by_keys(self.keys(), &[self], dim)[0])
    }

    /// The positions along `dim` in the order that [`Self::sort`] gives, as `I64`. Equal elements keep theirs.
    #[track_caller]
    pub fn argsort(self, dim: usize) -> Self {
        self.along(&self.shape(), &[dim], || {
            let positions = self.kernel.iota(self.shape(), Type::I64, dim);
            self.kernel.sort_by_keys(self.keys(), &[positions], dim)[0]
        })
    }

    /// Integers whose order, taken as unsigned, is that of the elements.
    fn keys(self) -> Self {
        let (float, ty, top) = if self.width() <= 32 { (Type::F32, Type::I32, 31) } else { (Type::F64, Type::I64, 63) };
        let sign = self.builder().constant(ty, -1i64 << top);
        self.map(|x| match self.class() {
            Class::Float => {
                // Adding zero makes both zeros the same.
                let bits = (x.cast(float) + 0).bitcast(ty);
                x.is_nan().select(-1, bits ^ (bits.ashr(top) | sign))
            }
            Class::Signed => x.cast(ty) ^ sign,
            Class::Unsigned => x.ucast(ty),
        })
    }
}

impl KernelBuilder {
    /// Arrays of one shape, sorted together along `dim`. `precedes` gets an element of each array at two positions, and
    /// says whether the first has to come before the second. Where neither has to, the order stays.
    #[track_caller]
    pub fn sort_all<'k>(
        &'k self,
        arrays: &[Lazy<'k>],
        dim: usize,
        precedes: impl FnOnce(&[Expr<'k>], &[Expr<'k>]) -> Expr<'k>,
    ) -> Vec<Lazy<'k>> {
        let (b, host) = (self.builder(), self.builder().client());
        let precedes = |x: &[Expr<'k>], y: &[Expr<'k>]| b.on_behalf_of(host, || precedes(x, y));
        b.on_behalf_of_caller(|| {
            self.sort_rows(arrays, 0, dim, |rows, count| merge_sort(b, rows, count.expr(b), precedes))
        })
    }

    /// `arrays`, sorted along `dim` by `keys`, which are integers of whole bytes and count as unsigned.
    #[doc(hidden)]
    #[track_caller]
    pub fn sort_by_keys<'k>(&'k self, keys: Lazy<'k>, arrays: &[Lazy<'k>], dim: usize) -> Vec<Lazy<'k>> {
        let b = self.builder();
        b.on_behalf_of_caller(|| {
            self.sort_rows(&[&[keys], arrays].concat(), 1, dim, |rows, extent| {
                let count = extent.expr(b);
                let by_merging = || merge_sort(b, rows, count, |x, y| x[0].ult(y[0]));
                let by_digits = || radix_sort(self, rows, count, keys.width());
                match extent.as_static() {
                    Some(..MIN_RADIX_ROW) => by_merging(),
                    Some(_) => by_digits(),
                    None => b.if_else(count.slt(MIN_RADIX_ROW), by_merging, by_digits),
                }
            })
        })
    }

    /// `arrays` from the one at `first` on, with each row as `sort` leaves it. That gets two rows of each array, of which
    /// the first is filled, and gives the one that the result ends up in.
    fn sort_rows<'k>(
        &'k self,
        arrays: &[Lazy<'k>],
        first: usize,
        dim: usize,
        sort: impl FnOnce(&[Array<'k>], Extent<'k>) -> Expr<'k>,
    ) -> Vec<Lazy<'k>> {
        let b = self.builder();
        let Some(shape) = self.one_shape(arrays).filter(|shape| shape.check_dims(b, &[dim])) else {
            return arrays[first..].into();
        };
        let (extent, temporary) =
            (shape.extents()[dim], |array: &Lazy<'k>, shape| self.temporary(array.element_type(), shape));
        let (count, two_rows) = (extent.expr(b), Shape::from((2, extent)));
        let rows = Vec::from_iter(arrays.iter().map(|array| temporary(array, &two_rows)));
        let sorted = Vec::from_iter(arrays[first..].iter().map(|array| temporary(array, &shape)));
        LoopEmitter::new(b, shape.without(&[dim])).fold((), |row, ()| {
            let place = |at| interleave(row, &[dim], &[at]);
            b.range(0, count).for_each(|at| {
                arrays.iter().zip(&rows).for_each(|(from, to)| to.write((0, at), from.within(&place(at)[..])));
            });
            let side = sort(&rows, extent);
            b.range(0, count).for_each(|at| {
                rows[first..]
                    .iter()
                    .zip(&sorted)
                    .for_each(|(from, to)| to.write(&place(at)[..], from.read((side, at))));
            });
        });
        sorted.iter().zip(&arrays[first..]).map(|(sorted, array)| self.contents(sorted, array.element_type())).collect()
    }
}

/// Sorts the first of the two rows of each of `arrays` by the first array, from its lowest digit up. Gives the row that
/// the result ends up in. There has to be an element.
fn radix_sort<'k>(k: &'k KernelBuilder, arrays: &[Array<'k>], count: Expr<'k>, key_bits: u32) -> Expr<'k> {
    const DIGITS: usize = 1 << DIGIT_BITS;
    let (b, keys, cursors) = (k.builder(), &arrays[0], k.temporary(Type::INDEX, &DIGITS.into()));
    let first = keys.read((0, 0));
    let differences = b.range(0, count).fold(b.constant(first.ty(), 0), |at, bits| bits | keys.read((0, at)) ^ first);
    let passes = b.range(0, key_bits).step(DIGIT_BITS).fold(b.index(0), |shift, passes| {
        let (from, to) = (passes & 1, !passes & 1);
        let digit = |key: Expr<'k>| key.ucast(Type::INDEX).lshr(shift) & (DIGITS - 1);
        let pass = || {
            b.range(0, DIGITS).for_each(|digit| cursors.write(digit, 0));
            b.range(0, count).no_vectorize().for_each(|at| {
                let digit = digit(keys.read((from, at)));
                cursors.write(digit, cursors.read(digit) + 1);
            });
            b.range(0, DIGITS).no_vectorize().fold(b.index(0), |digit, start| {
                let next = start + cursors.read(digit);
                cursors.write(digit, start);
                next
            });
            b.range(0, count).no_vectorize().for_each(|at| {
                let elements = Vec::from_iter(arrays.iter().map(|array| array.read((from, at))));
                let digit = digit(elements[0]);
                let place = cursors.read(digit);
                cursors.write(digit, place + 1);
                arrays.iter().zip(elements).for_each(|(array, element)| array.write((to, place), element));
            });
            passes + 1
        };
        b.if_else(digit(differences).eq(0), || passes, pass)
    });
    passes & 1
}

/// Sorts the first of the two rows of each of `arrays`, and gives the row that the result ends up in.
fn merge_sort<'k>(
    b: Builder<'k>,
    arrays: &[Array<'k>],
    count: Expr<'k>,
    precedes: impl FnOnce(&[Expr<'k>], &[Expr<'k>]) -> Expr<'k>,
) -> Expr<'k> {
    let merge_runs = |(width, side): (Expr<'k>, Expr<'k>)| {
        b.range(0, count).step(width * 2).for_each(|start| {
            let [middle, end] = [width, width * 2].map(|length| (start + length).smin(count));
            b.range(start, end).no_vectorize().fold(start, |out, left| {
                // As many have been taken as have been written.
                let right = middle + out - left;
                let heads =
                    |at: Expr<'k>| Vec::from_iter(arrays.iter().map(|it| it.read((side & 1, at.umin(end - 1)))));
                let (lefts, rights) = (heads(left), heads(right));
                let takes_right = left.eq(middle) | right.ult(end) & precedes(&rights, &lefts);
                for (array, (&left, &right)) in arrays.iter().zip(lefts.iter().zip(&rights)) {
                    array.write((!side & 1, out), takes_right.select(right, left));
                }
                left + (!takes_right).cast(Type::INDEX)
            });
        });
        (width * 2, side + 1)
    };
    b.while_loop((b.index(1), b.index(0)), |(width, _)| width.slt(count), merge_runs).1 & 1
}
