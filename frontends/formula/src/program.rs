//! A formula whose types and broadcasting are settled.

use smallvec::SmallVec;

use crate::dtype::DType;
use crate::error::Place;
use crate::operation::{Operation, Reduction};

/// All that the kernel of a formula depends on. Operands that differ only in their sizes and values give equal
/// programs, so it is the key for a cache of kernels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    /// `None` for each variable that is a Python number.
    pub(crate) variables: Vec<Option<ArrayType>>,
    /// Each uses only earlier ones.
    pub(crate) steps: Vec<Step>,
    /// The step that gives the result, in the type of the output.
    pub(crate) result: usize,
    pub(crate) output: Output,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Output {
    New(ArrayType),
    Given(ArrayType),
    Variable(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ArrayType {
    pub(crate) dtype: DType,
    pub(crate) dims: Dims,
    pub(crate) layout: Layout,
}

/// A size that is known only when the kernel runs. Dimensions of one number are of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Dim(pub(crate) u32);

pub(crate) type Dims = SmallVec<[Dim; 4]>;

impl Dim {
    /// A size of 1 that is stretched.
    pub(crate) const UNIT: Dim = Dim(0);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// The dimensions, the fastest first.
    pub(crate) minor_to_major: SmallVec<[u8; 8]>,
    /// Whether the elements follow each other in that order.
    pub(crate) is_dense: bool,
}

/// An array of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Step {
    pub(crate) action: Action,
    pub(crate) dtype: DType,
    pub(crate) place: Place,
}

/// How a step is computed. Each `usize` but the first variant's is an earlier step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    Variable(usize),
    /// The next of the Python numbers that each call passes.
    Number,
    /// The bits of a scalar.
    Constant(u64),
    /// One answer, in the shape of a step.
    Fill(usize, bool),
    Cast(usize),
    /// The operands have one type, but for a condition, and for a comparison of `int64` with `uint64`.
    Apply(Operation, [usize; 3]),
    /// A float to a small power.
    Power(usize, i8),
    /// Bit `k` of `axes` stands for dimension `k`.
    Reduce {
        reduction: Reduction,
        operand: usize,
        axes: u64,
        keeps_dims: bool,
    },
}
