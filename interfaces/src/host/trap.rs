//! The error value for anything that goes wrong in a call.

use std::fmt;

use tightloop_ir::internal::scalar::Fault;
use tightloop_ir::{Diagnostic, Module, Op, Position};

/// Why a call ended early, and at which op. Outputs may be partly written. The wording may change between releases.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trap(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: TrapKind,
    message: String,
    position: Option<Position>,
    origin: Option<Position>,
}

/// The sort of fault that a [`Trap`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TrapKind {
    /// The arguments do not fit the function's parameters, or there is no such function.
    Argument,
    /// An index, view or transfer is out of range.
    OutOfBounds,
    /// A cast, reshape or copy meets sizes or strides other than those it needs.
    ShapeMismatch,
    /// A division or remainder by zero, or an affine one by a number that is not positive.
    DivisionByZero,
    /// The most negative integer divided by -1.
    DivisionOverflow,
    /// `math.ipowi` of zero and a negative exponent.
    ZeroToNegativePower,
    /// A `cf.assert` failed.
    Assertion,
    /// A loop's step is not positive.
    LoopStep,
    /// A size is negative, or sizes overflow.
    InvalidSize,
    /// An allocation failed or would pass the host's limit.
    OutOfMemory,
    /// Calls are nested too deeply.
    StackOverflow,
    /// Memory is used or freed after its end, freed though not from `memref.alloc`, or written though constant.
    InvalidMemory,
    /// `llvm.unreachable` was reached.
    Unreachable,
    /// A host function panicked or returned an error.
    Host,
    /// The host cancelled the call, or its budget of steps ran out.
    Cancelled,
    /// The interpreter saw poison decide something or leave the program.
    Poison,
    /// The interpreter met something that it cannot run.
    Unsupported,
}

impl Trap {
    /// A fault with no position yet.
    #[cold]
    pub fn new(kind: TrapKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), position: None, origin: None }))
    }

    /// The sort of fault.
    pub fn kind(&self) -> TrapKind {
        self.0.kind
    }

    /// What happened.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the op stands in the text or the host's source that made it.
    pub fn position(&self) -> Option<&Position> {
        self.0.position.as_ref()
    }

    /// The place in a front end's own source that the op's `loc(...)` names.
    pub fn origin(&self) -> Option<&Position> {
        self.0.origin.as_ref()
    }

    #[doc(hidden)]
    #[cold]
    pub fn out_of_bounds(index: i64, size: i64) -> Self {
        Self::new(TrapKind::OutOfBounds, format!("index {index} is out of bounds for a dimension of size {size}"))
    }

    /// Sets the position and the origin, unless there is a position already.
    #[doc(hidden)]
    #[must_use]
    pub fn at(mut self, position: Option<Position>, origin: Option<Position>) -> Self {
        if self.0.position.is_none() {
            (self.0.position, self.0.origin) = (position, origin);
        }
        self
    }

    /// Adds the names of the arrays that the op takes to a fault of their indices or sizes that has no position yet.
    #[doc(hidden)]
    #[must_use]
    pub fn about(mut self, arrays: impl FnOnce() -> Option<String>) -> Self {
        if matches!(self.kind(), TrapKind::OutOfBounds | TrapKind::ShapeMismatch)
            && self.0.position.is_none()
            && let Some(arrays) = arrays()
        {
            self.0.message += &format!(", in {arrays}");
        }
        self
    }

    /// Moves the fault to another place.
    #[doc(hidden)]
    #[must_use]
    pub fn moved_to(mut self, position: Option<Position>, origin: Option<Position>) -> Self {
        (self.0.position, self.0.origin) = (position, origin);
        self
    }

    #[doc(hidden)]
    #[must_use]
    pub fn at_op(self, module: &Module, op: Op) -> Self {
        self.at(module.position(module.location(op)), module.origin(module.location(op)))
    }

    #[doc(hidden)]
    pub fn from_fault(fault: Fault) -> Self {
        match fault {
            Fault::DivisionByZero => Self::new(TrapKind::DivisionByZero, "division by zero"),
            Fault::DivisionOverflow => Self::new(TrapKind::DivisionOverflow, "signed division overflows"),
            Fault::ZeroToNegativePower => Self::new(TrapKind::ZeroToNegativePower, "zero to a negative power"),
        }
    }

    pub(crate) fn unsupported(diagnostic: &Diagnostic) -> Self {
        Self::new(TrapKind::Unsupported, diagnostic.message()).at(diagnostic.position().cloned(), None)
    }
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(position) = self.position() {
            write!(f, "{position}: ")?;
        }
        write!(f, "error: {}", self.message())?;
        self.origin().map_or(Ok(()), |origin| write!(f, "\nnote: this comes from {origin}"))
    }
}

impl std::error::Error for Trap {}
