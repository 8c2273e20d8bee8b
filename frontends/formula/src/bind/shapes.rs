//! Broadcasting. It looks at real sizes, and keeps only which are equal and which are stretched.

use smallvec::SmallVec;

use crate::error::{ErrorKind, Refusal};
use crate::program::{Dim, Dims};

/// NumPy's limit.
pub(super) const MAX_RANK: usize = 64;

/// The dimensions of the operands, in sets that broadcasting has made equal.
pub(super) struct Sizes(SmallVec<[Member; 16]>);

struct Member {
    /// An earlier member of its set, or itself.
    parent: Dim,
    /// `None` if it is only declared.
    size: Option<usize>,
}

impl Sizes {
    pub(super) fn new() -> Self {
        Self(SmallVec::from_iter([Member { parent: Dim::UNIT, size: Some(1) }]))
    }

    pub(super) fn add(&mut self, size: Option<usize>) -> Dim {
        let dim = Dim(self.0.len() as u32);
        self.0.push(Member { parent: dim, size });
        dim
    }

    /// The first member of the set.
    pub(super) fn root(&self, mut dim: Dim) -> Dim {
        while self.0[dim.0 as usize].parent != dim {
            dim = self.0[dim.0 as usize].parent;
        }
        dim
    }

    pub(super) fn size(&self, dim: Dim) -> Option<usize> {
        self.0[dim.0 as usize].size
    }

    pub(super) fn count(&self, dims: &[Dim]) -> usize {
        dims.iter().fold(1, |count, &dim| count.saturating_mul(self.size(dim).unwrap_or(0)))
    }

    pub(super) fn broadcast(&mut self, x: &[Dim], y: &[Dim]) -> Result<Dims, Refusal> {
        let (wide, narrow) = if x.len() >= y.len() { (x, y) } else { (y, x) };
        let mut dims = Dims::from_slice(wide);
        for (dim, &other) in dims.iter_mut().rev().zip(narrow.iter().rev()) {
            *dim = self.meet(*dim, other).ok_or_else(|| {
                let [x, y] = [x, y].map(|dims| self.describe(dims));
                (ErrorKind::Value, format!("the shapes {x} and {y} cannot be broadcast together"))
            })?;
        }
        Ok(dims)
    }

    /// Stretches the dimensions of a result to those of the array that receives it.
    pub(super) fn fit(&mut self, result: &[Dim], target: &[Dim]) -> Result<(), Refusal> {
        let is_kept = |sizes: &Self, dims: &[Dim]| {
            dims.iter().map(|&dim| sizes.size(dim)).eq(target.iter().map(|&dim| sizes.size(dim)))
        };
        if self.broadcast(result, target).is_ok_and(|dims| is_kept(self, &dims)) {
            return Ok(());
        }
        let [result, target] = [result, target].map(|dims| self.describe(dims));
        Err((ErrorKind::Value, format!("a result of shape {result} does not fit an output of shape {target}")))
    }

    /// Two sizes of 1 count as equal rather than as stretched, so that one row needs no kernel of its own.
    fn meet(&mut self, x: Dim, y: Dim) -> Option<Dim> {
        let (x, y) = (self.root(x), self.root(y));
        let (joined, parent, result) = match (self.size(x), self.size(y)) {
            _ if x == Dim::UNIT => return Some(y),
            _ if y == Dim::UNIT => return Some(x),
            (own, other) if own == other => (Dim(x.0.max(y.0)), Dim(x.0.min(y.0)), x),
            (Some(1), _) => (x, Dim::UNIT, y),
            (_, Some(1)) => (y, Dim::UNIT, x),
            (None, _) | (_, None) => (Dim(x.0.max(y.0)), Dim(x.0.min(y.0)), x),
            _ => return None,
        };
        self.0[joined.0 as usize].parent = parent;
        Some(result)
    }

    /// As Python prints a tuple.
    fn describe(&self, dims: &[Dim]) -> String {
        let sizes = Vec::from_iter(dims.iter().map(|&dim| self.size(dim).map_or("?".into(), |size| size.to_string())));
        format!("({}{})", sizes.join(", "), if dims.len() == 1 { "," } else { "" })
    }
}
