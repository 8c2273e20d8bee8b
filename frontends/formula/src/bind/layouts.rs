//! How arrays lie in memory, as far as a kernel is specialized for it.

use smallvec::{SmallVec, smallvec};

use crate::operand::Order;
use crate::program::{ArrayType, Layout};

impl Layout {
    pub(super) fn row_major(rank: usize, is_dense: bool) -> Layout {
        Layout { minor_to_major: (0..rank as u8).rev().collect(), is_dense }
    }

    pub(super) fn of(shape: &[usize], strides: &[isize]) -> Layout {
        let mut layout = Layout::row_major(shape.len(), true);
        if layout.describes(shape, strides) {
            return layout;
        }
        // A dimension that moves nowhere keeps its turn, and the others take theirs by their strides.
        let moves = |dim: &u8| shape[usize::from(*dim)] > 1 && strides[usize::from(*dim)] != 0;
        let mut moving: SmallVec<[u8; 8]> = layout.minor_to_major.iter().copied().filter(moves).collect();
        moving.sort_by_key(|&dim| strides[usize::from(dim)].unsigned_abs());
        layout.minor_to_major.iter_mut().filter(|dim| moves(dim)).zip(moving).for_each(|(turn, dim)| *turn = dim);
        Layout { is_dense: layout.describes(shape, strides), ..layout }
    }

    /// That of a new array of this rank, which is computed from `operands`.
    pub(super) fn new<'a>(order: Order, rank: usize, operands: impl Iterator<Item = &'a ArrayType>) -> Layout {
        let mut orders = operands.map(|array| &array.layout.minor_to_major).filter(|order| order.len() == rank);
        match (order, orders.next()) {
            (Order::ColumnMajor, _) => Layout { minor_to_major: (0..rank as u8).collect(), is_dense: true },
            (Order::Keep, Some(first)) if orders.all(|other| other == first) => {
                Layout { minor_to_major: first.clone(), is_dense: true }
            }
            _ => Layout::row_major(rank, true),
        }
    }

    /// Those of an array without gaps in this order.
    pub(super) fn strides(&self, shape: &[usize]) -> SmallVec<[isize; 4]> {
        let (mut strides, mut next) = (smallvec![0; shape.len()], 1_isize);
        for dim in self.minor_to_major.iter().map(|&dim| usize::from(dim)) {
            strides[dim] = next;
            next = next.saturating_mul(shape[dim] as isize);
        }
        strides
    }

    fn describes(&self, shape: &[usize], strides: &[isize]) -> bool {
        let grow = |next: isize, &dim: &u8| {
            let (size, stride) = (shape[usize::from(dim)], strides[usize::from(dim)]);
            (size == 1 || stride == next).then(|| next.saturating_mul(size as isize))
        };
        self.minor_to_major.iter().try_fold(1, grow).is_some() || shape.contains(&0)
    }
}
