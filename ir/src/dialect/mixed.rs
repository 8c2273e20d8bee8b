//! Lists of indices that are partly constants and partly operands, and the groups of a reshape.

use super::{VERIFIED, arith};
use crate::{DYNAMIC, Module, Op, Rewriter, Value};

/// An integer that is either known now or computed at run time: MLIR's `OpFoldResult`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mixed {
    /// Known now.
    Constant(i64),
    /// Computed at run time.
    Value(Value),
}

impl From<Value> for Mixed {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<i64> for Mixed {
    fn from(constant: i64) -> Self {
        Self::Constant(constant)
    }
}

impl Mixed {
    /// The list that the property `name` of `op` holds, with the next of `values` in place of each [`DYNAMIC`].
    #[doc(hidden)]
    pub fn list(module: &Module, op: Op, name: &str, values: &[Value]) -> Vec<Self> {
        let constants = module.property(op, name).and_then(|attr| module.as_integers(attr)).expect(VERIFIED);
        Self::merge(constants, values)
    }

    /// `constants`, with the next of `values` in place of each [`DYNAMIC`]. Panics if there are too few.
    #[doc(hidden)]
    pub fn merge(constants: &[i64], values: &[Value]) -> Vec<Self> {
        let mut values = values.iter();
        let item = |&constant| match constant {
            DYNAMIC => Self::Value(*values.next().expect(VERIFIED)),
            _ => Self::Constant(constant),
        };
        constants.iter().map(item).collect()
    }

    /// The inverse of [`Self::merge`].
    #[doc(hidden)]
    pub fn split(list: &[Self]) -> (Vec<i64>, Vec<Value>) {
        let values = list.iter().filter_map(|item| item.as_value());
        (list.iter().map(|item| item.or_dynamic()).collect(), values.collect())
    }

    /// The constant, or [`DYNAMIC`] for any value.
    #[doc(hidden)]
    pub fn or_dynamic(self) -> i64 {
        if let Self::Constant(constant) = self { constant } else { DYNAMIC }
    }

    /// The value, unless this is a constant.
    pub fn as_value(self) -> Option<Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }

    /// The integer, if this is a constant or the result of an `arith.constant`.
    pub fn as_constant(self, module: &Module) -> Option<i64> {
        match self {
            Self::Constant(constant) => Some(constant),
            Self::Value(value) => arith::constant_integer(module, value),
        }
    }

    /// The value, or a new constant of type `index`.
    pub fn materialize(self, rewriter: &mut Rewriter<'_>) -> Value {
        match self {
            Self::Constant(constant) => arith::index(rewriter, constant),
            Self::Value(value) => value,
        }
    }
}

/// For each collapsed dimension of a `collapse_shape` or `expand_shape`, the expanded dimensions that make it up.
#[doc(hidden)]
pub fn reassociation(module: &Module, op: Op) -> Option<Vec<Vec<usize>>> {
    let group = |&group| module.integer_list(group)?.into_iter().map(|dim| usize::try_from(dim).ok()).collect();
    module.as_array(module.property(op, "reassociation")?)?.iter().map(group).collect()
}

/// The sizes of the result of an `expand_shape`.
#[doc(hidden)]
pub fn output_shape(module: &Module, op: Op) -> Vec<Mixed> {
    Mixed::list(module, op, "static_output_shape", &module.operands(op)[1..])
}
