//! From text to a tree, in the part of Python's grammar that formulas have.

mod lexer;
mod parser;

use smallvec::SmallVec;

use crate::error::Place;
use crate::number::Number;
use crate::operation::{Operation, Reduction};

pub(crate) use parser::parse;

/// The most bytes in a formula.
pub const MAX_BYTES: usize = 1 << 16;
/// The most parentheses, calls, signs and powers around one operand. Python allows as many parentheses.
pub const MAX_DEPTH: usize = 200;

/// A formula in which what is written twice stands once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tree {
    /// Each uses only earlier ones, and the last is the whole.
    pub(crate) nodes: Vec<(Node, Place)>,
    pub(crate) variables: Vec<Variable>,
    pub(crate) literals: Vec<Number>,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub(crate) name: String,
    /// Of its first use.
    pub(crate) place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Variable(usize),
    Literal(usize),
    Apply(Operation, SmallVec<[usize; 3]>),
    /// `round` with a number of decimals.
    RoundTo(usize, usize),
    /// Without `axes`, along all.
    Reduce {
        reduction: Reduction,
        operand: usize,
        axes: Option<Vec<usize>>,
        keeps_dims: Option<usize>,
    },
}
