//! Expressions with their types, as a list of simple operations in which each comes after its operands, and only once.

mod calls;
mod check;
pub(crate) mod functions;

use std::hash::{Hash, Hasher};

use arrow_schema::DataType;

pub(crate) use self::check::Checker;
use crate::expr::Expr;
use crate::expr::literal::Literal;
use crate::expr::op::{Arithmetic, Bitwise, Comparison, Misfit, Overflow};
use crate::types::{Class, is_decimal};

/// The most operations of a filter's condition, or of all outputs together. One that is repeated counts once, and so
/// does a list of numbers.
pub const MAX_OPERATIONS: usize = 2048;

/// The position of a node in its program.
pub(crate) type Id = usize;

#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    pub(crate) nodes: Vec<Node>,
    /// The position in the batch of each column that is read.
    pub(crate) columns: Vec<usize>,
    /// What the user wrote for each node.
    pub(crate) sources: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub(crate) operation: Operation,
    pub(crate) operands: Vec<Id>,
    pub(crate) ty: DataType,
    pub(crate) is_nullable: bool,
}

/// But for arithmetic on decimals and times, the operands that meet have one type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    /// By its position in [`Program::columns`].
    Column(usize),
    Literal(Literal),
    Arithmetic(Arithmetic, Overflow),
    Negate(Overflow),
    Abs,
    Bitwise(Bitwise),
    Compare(Comparison),
    IsDistinctFrom,
    And,
    Or,
    Not,
    IsNull,
    /// The second operand where the first is true, and else the third.
    If,
    /// Of two, or the one that is not null.
    Greatest,
    Least,
    /// Whether the operand is identical to one of these numbers, which ascend.
    In(Vec<i128>),
    StartsWith,
    Cast(Misfit),
    /// By its position in [`functions::UNARY`].
    Unary(usize),
    Power,
    Atan2,
    IsNan,
    DatePart(DatePart),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum DatePart {
    Year,
    Month,
    Day,
}

impl Program {
    pub(crate) fn literal(&self, id: Id) -> Option<&Literal> {
        if let Operation::Literal(literal) = &self.nodes[id].operation { Some(literal) } else { None }
    }

    /// For each column, whether a kernel gains by knowing how large its values are.
    pub(crate) fn sized_columns(&self) -> Vec<bool> {
        let (mut matters, mut columns) = (vec![false; self.nodes.len()], vec![false; self.columns.len()]);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            let is_exact = matches!(Class::of(&node.ty), Class::Exact(_));
            let passes_on = match node.operation {
                Operation::Column(column) => {
                    columns[column] = matters[id] || is_decimal(&node.ty) || node.ty == DataType::UInt64;
                    continue;
                }
                Operation::Arithmetic(_, Overflow::Fails) | Operation::Negate(Overflow::Fails) | Operation::Abs => true,
                Operation::Cast(_) => matters[id] || !self.is_widening(node),
                _ => matters[id] && is_exact,
            };
            node.operands.iter().for_each(|&operand| matters[operand] |= passes_on);
        }
        columns
    }

    fn is_widening(&self, cast: &Node) -> bool {
        let from = &self.nodes[cast.operands[0]].ty;
        from.is_integer() && !is_decimal(&cast.ty) && from.primitive_width() < cast.ty.primitive_width()
    }

    /// About the nanoseconds that a row takes, if its columns come from memory.
    pub(crate) fn time_per_row(&self) -> f32 {
        let time = |node: &Node| match &node.operation {
            Operation::Column(_) => node.ty.primitive_width().map_or(1.0, |bytes| 0.07 * bytes as f32),
            Operation::Literal(_) => 0.0,
            Operation::Arithmetic(Arithmetic::Divide | Arithmetic::Remainder, _) => 0.6,
            Operation::In(list) => (0.05 * list.len() as f32).min(5.0),
            Operation::Unary(function) if functions::UNARY[*function].library.is_some() => 2.0,
            Operation::Power | Operation::Atan2 => 4.0,
            _ => 0.1,
        };
        self.nodes.iter().map(time).sum()
    }

    /// How many of the nodes are neither columns nor constants.
    pub(crate) fn operations(&self) -> usize {
        self.nodes.iter().filter(|node| !node.operands.is_empty()).count()
    }
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        (&self.nodes, &self.columns) == (&other.nodes, &other.columns)
    }
}

impl Eq for Program {}

impl Hash for Program {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.nodes, &self.columns).hash(state);
    }
}
