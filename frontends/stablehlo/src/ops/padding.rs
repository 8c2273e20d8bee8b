//! Padding, and the windows that slide over a padded tensor. Pooling and convolution share them.

use tightloop_ir::Expr;

use crate::converter::{Converter, Data};
use crate::site::{Checked, Site, ensure};
use crate::types::MAX_SIZE;

/// How one dimension is padded. A negative amount crops it.
#[derive(Clone, Copy)]
pub(super) struct Padding {
    /// The size before padding.
    pub(super) size: i64,
    pub(super) low: i64,
    pub(super) high: i64,
    /// How far apart neighbours end up.
    pub(super) dilation: i64,
}

/// How a window slides along one dimension.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub(super) padding: Padding,
    pub(super) size: i64,
    pub(super) stride: i64,
    pub(super) dilation: i64,
}

/// What `size` elements span if neighbours are `dilation` apart, saturating far past the limit.
fn dilated(size: i64, dilation: i64) -> i64 {
    if size == 0 { 0 } else { (size - 1).saturating_mul(dilation).min(8 * MAX_SIZE) + 1 }
}

impl Padding {
    pub(super) const fn none(size: i64) -> Self {
        Self { size, low: 0, high: 0, dilation: 1 }
    }

    pub(super) fn is_none(self) -> bool {
        (self.low, self.high) == (0, 0) && (self.dilation == 1 || self.size <= 1)
    }

    pub(super) fn padded_size(self) -> i64 {
        self.low + dilated(self.size, self.dilation) + self.high
    }

    /// The coordinate that ends up at `at`, and the conditions on which there is one.
    pub(super) fn source<'k>(self, at: Expr<'k>, conditions: &mut Vec<Expr<'k>>) -> Expr<'k> {
        let shifted = if self.low == 0 { at } else { at - self.low };
        if self.low > 0 || self.high > 0 {
            conditions.push(shifted.ult(dilated(self.size, self.dilation)));
        }
        if self.dilation == 1 {
            return shifted;
        }
        conditions.push(shifted.urem(self.dilation).eq(0));
        shifted.udiv(self.dilation)
    }
}

impl Window {
    /// The windows over dimensions of these sizes. `names` are those of the strides and of the two dilations.
    pub(super) fn all(op: Site<'_>, bases: &[i64], sizes: &[i64], names: [&str; 3]) -> Checked<Vec<Self>> {
        let rank = bases.len();
        let positive = |name| op.or(name, vec![1; rank], |op, name| op.per_dim(name, rank, 1));
        let (strides, base_dilations, dilations) = (positive(names[0])?, positive(names[1])?, positive(names[2])?);
        let pairs = op.or("padding", vec![[0; 2]; rank], |op, _| op.padding())?;
        ensure!(op, pairs.len() == rank, "needs {rank} pairs in 'padding', found {pairs:?}");
        let window = |dim: usize| {
            let [low, high] = pairs[dim];
            let padding = Padding { size: bases[dim], low, high, dilation: base_dilations[dim] };
            match padding.padded_size() <= MAX_SIZE {
                true => Ok(Self { padding, size: sizes[dim], stride: strides[dim], dilation: dilations[dim] }),
                false => op.too_large("a padded size"),
            }
        };
        (0..rank).map(window).collect()
    }

    /// The number of places that the window takes.
    pub(super) fn count(self) -> i64 {
        let (room, span) = (self.padding.padded_size(), dilated(self.size, self.dilation));
        if room <= 0 || span > room { 0 } else { (room - span) / self.stride + 1 }
    }

    /// The padded coordinate that is `offset` into the window at `place`.
    pub(super) fn coordinate<'k>(self, place: Expr<'k>, offset: Expr<'k>) -> Expr<'k> {
        let times = |x: Expr<'k>, factor| if factor == 1 { x } else { x * factor };
        if self.size == 1 {
            times(place, self.stride)
        } else {
            times(place, self.stride) + times(offset, self.dilation)
        }
    }
}

/// `x` among copies of `value`.
pub(super) fn padded<'k>(cx: &Converter<'k>, x: Data<'k>, paddings: &[Padding], value: Expr<'k>) -> Data<'k> {
    if paddings.iter().all(|padding| padding.is_none()) {
        return x;
    }
    cx.tabulate(&Vec::from_iter(paddings.iter().map(|padding| padding.padded_size().max(0))), |index| {
        if paddings.iter().any(|padding| padding.size == 0) {
            return value;
        }
        let mut conditions = Vec::new();
        let source =
            Vec::from_iter(paddings.iter().zip(index).map(|(padding, &at)| padding.source(at, &mut conditions)));
        match conditions.into_iter().reduce(|all, condition| all & condition) {
            Some(is_inside) => cx.b.if_else(is_inside, || x.at(&source), || value),
            None => x.at(&source),
        }
    })
}
