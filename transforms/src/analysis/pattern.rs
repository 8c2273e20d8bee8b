//! How a load or store moves through its buffer from one iteration to the next.

use tightloop_ir::dialect::{Access, memref};
use tightloop_ir::{Module, Op};

use crate::analysis::layout::unit_dim;
use crate::analysis::uniformity::{Progression, Uniformity};

/// The widest stride at which loading everything and picking the lanes beats loading each.
const MAX_SPREAD: i64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum AccessPattern {
    Fixed,
    /// To the next element.
    Forward,
    /// To the element before.
    Backward,
    /// A load of every few elements.
    Spread(i64),
    /// Along the contiguous dimension, by any other constant.
    Striding,
    /// Anywhere along the contiguous dimension.
    Indexed,
    /// By constants along other dimensions only.
    Across,
    Scattered,
}

impl AccessPattern {
    /// `op` is a `memref.load` or `memref.store`.
    pub(crate) fn of(module: &Module, uniformity: &Uniformity, op: Op) -> Self {
        let Some(access) = Access::of(module, op) else { return Self::Scattered };
        let (indices, unit) = (access.indices(module, op), unit_dim(module, access.base));
        let others =
            || indices.iter().enumerate().filter(|&(dim, _)| Some(dim) != unit).map(|(_, &it)| uniformity.of(it));
        let along = unit.map(|unit| uniformity.of(indices[unit]));
        match (along, others().all(|lanes| lanes == Progression::Uniform)) {
            (None | Some(Progression::Uniform), true) => Self::Fixed,
            (Some(Progression::Strided(1)), true) => Self::Forward,
            (Some(Progression::Strided(-1)), true) => Self::Backward,
            (Some(Progression::Strided(by @ 2..=MAX_SPREAD)), true) if module.kind(op) == memref::LOAD => {
                Self::Spread(by)
            }
            (Some(Progression::Strided(_)), true) => Self::Striding,
            (Some(Progression::Varying), true) => Self::Indexed,
            (Some(Progression::Uniform), false) if others().all(|lanes| lanes != Progression::Varying) => Self::Across,
            _ => Self::Scattered,
        }
    }

    /// How the access is made if some lanes have to be left out. `None` if it cannot be.
    pub(crate) fn masked(self) -> Option<Self> {
        match self {
            Self::Fixed | Self::Forward => Some(self),
            Self::Backward | Self::Spread(_) | Self::Striding | Self::Indexed => Some(Self::Indexed),
            Self::Across | Self::Scattered => None,
        }
    }

    /// Whether each lane is a scalar access of its own.
    pub(crate) fn is_scalar(self) -> bool {
        matches!(self, Self::Striding | Self::Across | Self::Scattered)
    }
}
