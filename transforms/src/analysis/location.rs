//! The memory that a load or store touches, and whether two accesses can meet.

use smallvec::SmallVec;
use tightloop_interfaces::internal::AffineForm;
use tightloop_interfaces::{Effect, own_effects};
use tightloop_ir::dialect::{memref, vector};
use tightloop_ir::{Layout, Module, Op, Type, Value};

use crate::analysis::alias::{Root, without_casts};

/// One element of a memref, or a run of them along its last dimension.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MemoryLocation {
    pub(crate) root: Root,
    base: Value,
    ty: Type,
    indices: SmallVec<[AffineForm; 2]>,
}

/// What one op does to one buffer.
pub(crate) struct MemoryEffect {
    pub(crate) op: Op,
    pub(crate) writes: bool,
    pub(crate) extent: Extent,
}

pub(crate) enum Extent {
    /// A plain load or store.
    Exactly(MemoryLocation),
    Within(Root),
    Anywhere,
}

/// The value that a plain store writes; `None` for a plain load.
pub(crate) fn stored(module: &Module, op: Op) -> Option<Value> {
    matches!(module.kind(op), memref::STORE | vector::STORE).then(|| module.operand(op, 0))
}

/// The memref and indices of a plain load or store.
pub(crate) fn address(module: &Module, op: Op) -> &[Value] {
    &module.operands(op)[usize::from(stored(module, op).is_some())..]
}

/// The value that a plain load or store moves.
pub(crate) fn moved(module: &Module, op: Op) -> Value {
    stored(module, op).unwrap_or_else(|| module.result(op))
}

impl MemoryLocation {
    pub(crate) fn of(module: &Module, op: Op) -> Option<Self> {
        let is_plain = match module.kind(op) {
            memref::LOAD | memref::STORE => true,
            vector::LOAD | vector::STORE => module
                .as_vector(module.ty(moved(module, op)))
                .is_some_and(|ty| ty.shape.len() == 1 && ty.scalable.is_empty()),
            _ => false,
        };
        let (&base, indices) = is_plain.then(|| address(module, op))?.split_first()?;
        Some(Self {
            root: Root::of(module, base),
            base: without_casts(module, base),
            ty: module.ty(moved(module, op)),
            indices: indices.iter().map(|&index| AffineForm::of(module, index)).collect(),
        })
    }

    pub(crate) fn may_meet(&self, module: &Module, extent: &Extent) -> bool {
        match extent {
            Extent::Exactly(other) => !self.root.is_distinct_from(other.root) && !self.is_beside(module, other),
            Extent::Within(root) => !self.root.is_distinct_from(*root),
            Extent::Anywhere => true,
        }
    }

    /// Whether both are in one memref, at indices that differ by enough.
    fn is_beside(&self, module: &Module, other: &Self) -> bool {
        let Some(ty) = module.as_memref(module.ty(self.base)).filter(|_| self.base == other.base) else { return false };
        let lanes =
            |place: &Self| module.shape(place.ty).filter(|_| place.ty != ty.element).map_or(1, |shape| shape[0]);
        let (own, others) = (lanes(self), lanes(other));
        let mut distances = self.indices.iter().zip(&other.indices).map(|(a, b)| b.minus(a));
        let last_is_apart = distances.next_back().flatten().is_some_and(|gap| gap >= own || gap <= -others);
        // A vector, even of one lane, may run on into the next row, and other layouts may give two rows the same memory.
        if ty.layout == Layout::Identity && self.ty == ty.element && other.ty == ty.element {
            return last_is_apart || distances.any(|distance| distance.is_some_and(|distance| distance != 0));
        }
        last_is_apart
            && distances.all(|distance| distance == Some(0))
            && ty.strided().is_some_and(|layout| layout.strides.last() == Some(&1))
    }
}

/// What `op` itself does to memory.
pub(crate) fn touches(module: &Module, op: Op) -> impl Iterator<Item = MemoryEffect> {
    own_effects(module, op).filter_map(move |effect| {
        let within = |base| {
            MemoryLocation::of(module, op).map_or_else(|| Extent::Within(Root::of(module, base)), Extent::Exactly)
        };
        let (writes, extent) = match effect {
            Effect::Allocate | Effect::Observable => return None,
            Effect::Read(base) => (false, within(base)),
            Effect::Write(base) | Effect::Free(base) => (true, within(base)),
            _ => (true, Extent::Anywhere),
        };
        Some(MemoryEffect { op, writes, extent })
    })
}
