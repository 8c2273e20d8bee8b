//! Moves a vector whose dimensions run along those of a memref, in the same order: a row at a time where rows are
//! contiguous, and otherwise an element at a time.

use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{Access, Mixed, memref, scf, vector};
use tightloop_ir::{NewOp, Op, OpKind, Rewriter, Type, Value};

use crate::rewrite::compute;

/// One dimension of the vector.
pub(super) struct Axis {
    /// The dimension of the memref that it runs along.
    pub(super) dim: usize,
    pub(super) count: i64,
    /// Whether lanes past the end of the memref are left out, rather than a fault.
    pub(super) is_padded: bool,
}

pub(super) struct Tile {
    kind: OpKind,
    base: Value,
    first: Vec<Value>,
    axes: Vec<Axis>,
    mask: Option<Value>,
    /// One element, or a whole vector, for the lanes that are not read.
    fallback: Option<Value>,
}

/// One row or element.
struct Piece {
    position: Vec<Mixed>,
    indices: Vec<Value>,
    /// Conditions that all hold if it lies in the memref.
    inside: Vec<Value>,
}

impl Tile {
    pub(super) fn new(rewriter: &Rewriter<'_>, op: Op, access: &Access, mut axes: Vec<Axis>) -> Self {
        let first = access.indices(rewriter, op).to_vec();
        let shape = rewriter.shape(rewriter.ty(access.base)).unwrap_or(&[]);
        for axis in &mut axes {
            let end = arith::constant_integer(rewriter, first[axis.dim]).map(|first| first.saturating_add(axis.count));
            axis.is_padded &= end.is_none_or(|end| end > shape[axis.dim]);
        }
        Self { kind: rewriter.kind(op), base: access.base, first, axes, mask: access.mask, fallback: access.fallback }
    }

    /// Writes `stored`, or else reads and returns the vector.
    pub(super) fn transfer(&self, rewriter: &mut Rewriter<'_>, stored: Option<Value>) -> Option<Value> {
        let row = self.axes.last().filter(|axis| self.is_contiguous(rewriter, axis));
        let outer = &self.axes[..self.axes.len() - usize::from(row.is_some())];
        let mut pieces = vec![Piece { position: Vec::new(), indices: self.first.clone(), inside: Vec::new() }];
        for axis in outer {
            pieces = self.split(rewriter, &pieces, axis);
        }
        let mut read = Vec::new();
        for piece in &pieces {
            let stored = stored.map(|stored| self.part(rewriter, stored, piece, row.is_some()));
            read.extend(match row {
                Some(row) => self.move_row(rewriter, piece, row, stored),
                None => self.move_element(rewriter, piece, stored),
            });
        }
        let &any = read.first()?;
        let (inner, element) = (rewriter.shape(rewriter.ty(any)), rewriter.element_type(rewriter.ty(any)));
        let shape: Vec<i64> = outer.iter().map(|axis| axis.count).chain(inner.unwrap_or(&[]).iter().copied()).collect();
        let is_scalar = inner.is_none();
        let ty = rewriter.vector_type(&shape, element);
        Some(match (is_scalar, outer) {
            (true, _) => rewriter.create_value(NewOp::new(vector::FROM_ELEMENTS).operands(&read), ty),
            (false, []) => any,
            (false, _) => {
                let zeros = arith::splat(rewriter, ty, 0);
                let rows = pieces.iter().zip(read);
                rows.fold(zeros, |whole, (piece, row)| vector::insert(rewriter, row, whole, &piece.position))
            }
        })
    }

    fn is_transfer(&self) -> bool {
        matches!(self.kind, vector::TRANSFER_READ | vector::TRANSFER_WRITE)
    }

    fn is_contiguous(&self, rewriter: &Rewriter<'_>, axis: &Axis) -> bool {
        let Some(ty) = rewriter.as_memref(rewriter.ty(self.base)) else { return false };
        !self.is_transfer()
            || axis.dim + 1 == ty.shape.len()
                && rewriter.as_vector(ty.element).is_none()
                && ty.strided().is_some_and(|layout| layout.strides.last() == Some(&1))
    }

    /// Each of `pieces`, cut along `axis`.
    fn split(&self, rewriter: &mut Rewriter<'_>, pieces: &[Piece], axis: &Axis) -> Vec<Piece> {
        let room = self.room(rewriter, axis);
        let step = |step| {
            let inside = room.map(|room| compute::compare_constant(rewriter, IntPredicate::Sgt, room, step));
            (step, compute::add_constant(rewriter, self.first[axis.dim], step), inside)
        };
        let steps: Vec<_> = (0..axis.count).map(step).collect();
        let cut = |piece: &Piece, &(step, index, inside): &(i64, Value, Option<Value>)| {
            let mut indices = piece.indices.clone();
            indices[axis.dim] = index;
            let position = [&piece.position[..], &[step.into()]].concat();
            Piece { position, indices, inside: [&piece.inside[..], inside.as_slice()].concat() }
        };
        pieces.iter().flat_map(|piece| steps.iter().map(move |step| cut(piece, step))).collect()
    }

    /// How many elements there are from the first index to the end of a padded axis.
    fn room(&self, rewriter: &mut Rewriter<'_>, axis: &Axis) -> Option<Value> {
        let size = axis.is_padded.then(|| memref::size(rewriter, self.base, axis.dim).materialize(rewriter))?;
        Some(compute::sub(rewriter, size, self.first[axis.dim]))
    }

    fn part(&self, rewriter: &mut Rewriter<'_>, whole: Value, piece: &Piece, is_row: bool) -> Value {
        let is_whole = is_row || rewriter.ty(whole) == rewriter.element_type(rewriter.ty(self.base));
        if is_whole && piece.position.is_empty() { whole } else { vector::extract(rewriter, whole, &piece.position) }
    }

    fn move_row(&self, rewriter: &mut Rewriter<'_>, piece: &Piece, row: &Axis, stored: Option<Value>) -> Option<Value> {
        let mut masks = Vec::new();
        masks.extend(self.mask.map(|mask| self.part(rewriter, mask, piece, true)));
        masks.extend(self.room(rewriter, row).map(|room| vector::create_mask(rewriter, room, row.count)));
        let inside = compute::combine(rewriter, arith::ANDI, &piece.inside);
        masks.extend(inside.map(|inside| vector::broadcast(rewriter, inside, &[row.count])));
        let mask = compute::combine(rewriter, arith::ANDI, &masks);

        let is_packed = matches!(self.kind, vector::EXPANDLOAD | vector::COMPRESSSTORE);
        let packed = NewOp::new(self.kind).operands(&[self.base]).operands(&piece.indices).operands(mask.as_slice());
        let element = rewriter.element_type(rewriter.ty(self.base));
        let ty = rewriter.vector_type(&[row.count], element);
        let op = match stored {
            Some(stored) if is_packed => rewriter.create(packed.operands(&[stored])),
            Some(stored) => vector::store(rewriter, stored, self.base, &piece.indices, mask),
            None => {
                let masked = mask.zip(self.fallback).map(|(mask, fallback)| match self.kind {
                    vector::TRANSFER_READ => [mask, vector::broadcast(rewriter, fallback, &[row.count])],
                    _ => [mask, self.part(rewriter, fallback, piece, true)],
                });
                let read = match masked {
                    Some([_, fallback]) if is_packed => rewriter.create_value(packed.operands(&[fallback]), ty),
                    _ => vector::load(rewriter, ty, self.base, &piece.indices, masked),
                };
                rewriter.defining_op(read)?
            }
        };
        if self.is_transfer() {
            vector::set_in_row(rewriter, op);
        }
        rewriter.results(op).first().copied()
    }

    fn move_element(&self, rewriter: &mut Rewriter<'_>, piece: &Piece, stored: Option<Value>) -> Option<Value> {
        let mut conditions = piece.inside.clone();
        // With no axis left, as when every dimension is broadcast, the mask has one lane.
        let lane = if piece.position.is_empty() { &[Mixed::Constant(0)] } else { &piece.position[..] };
        conditions.extend(self.mask.map(|mask| vector::extract(rewriter, mask, lane)));
        let access = |rewriter: &mut Rewriter<'_>| match stored {
            Some(stored) => {
                memref::store(rewriter, stored, self.base, &piece.indices);
                Vec::new()
            }
            None => vec![memref::load(rewriter, self.base, &piece.indices)],
        };
        let Some(condition) = compute::combine(rewriter, arith::ANDI, &conditions) else {
            return access(rewriter).pop();
        };
        let types: Vec<Type> = rewriter.types_of(self.fallback.as_slice());
        let choice = scf::If::build(rewriter, condition, &types, access, |_| self.fallback.into_iter().collect());
        rewriter.results(choice.op()).first().copied()
    }
}
