//! Whether two memrefs can refer to the same memory.

use tightloop_interfaces::{Effect, effects};
use tightloop_ir::dialect::func::Func;
use tightloop_ir::dialect::{arith, memref};
use tightloop_ir::{Attr, Definition, Module, Op, Value};

/// On a parameter: while the call lasts, no memory that is written is reached both through it and in another way.
pub(crate) const NO_ALIAS: &str = "llvm.noalias";

/// How many views of views are looked through, which keeps the time linear in a long chain of them.
const MAX_VIEWS: usize = 64;

/// How two memrefs relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Alias {
    /// Equal indices name the same element. Unless the layout rules it out, unequal ones may too: a stride can be 0.
    Same,
    /// What is written through one is never read or written through the other.
    Distinct,
    Unknown,
}

pub(crate) fn alias(module: &Module, a: Value, b: Value) -> Alias {
    if without_casts(module, a) == without_casts(module, b) {
        Alias::Same
    } else if Root::of(module, a).is_distinct_from(Root::of(module, b)) {
        Alias::Distinct
    } else {
        Alias::Unknown
    }
}

/// Whether `op` and the ops in it surely leave the elements of `buffer` as they are.
pub(crate) fn is_unchanged_by(module: &Module, buffer: Value, op: Op) -> bool {
    effects(module, op).all(|effect| match effect {
        Effect::Read(_) | Effect::Allocate | Effect::Observable => true,
        Effect::Write(other) | Effect::Free(other) => alias(module, buffer, other) == Alias::Distinct,
        _ => false,
    })
}

/// The ranked memref that `value` is, with only its type changed.
pub(crate) fn without_casts(module: &Module, mut value: Value) -> Value {
    while let Some(op) = module.defining_op(value)
        && matches!(module.kind(op), memref::CAST | memref::ASSUME_ALIGNMENT)
        && module.as_memref(module.ty(module.operand(op, 0))).is_some()
    {
        value = module.operand(op, 0);
    }
    value
}

/// Where the memory behind a memref comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Root {
    /// A `memref.alloc` or `memref.alloca` of this function.
    Allocation(Op),
    /// The global with this name.
    Global(Attr),
    /// A parameter marked `llvm.noalias`.
    Exclusive(Value),
    /// Any other parameter.
    Parameter(Value),
    /// One of two, as an `arith.select` with this condition picks them.
    Choice(Value, [Owner; 2]),
    /// What a call, a loop or another choice gives, which may be any of the above.
    Unknown(Value),
}

/// A root that is distinct from every other but an unknown one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    Allocation(Op),
    Exclusive(Value),
}

impl Owner {
    fn of(module: &Module, value: Value) -> Option<Self> {
        match module.defining_op(value) {
            Some(op) => matches!(module.kind(op), memref::ALLOC | memref::ALLOCA).then_some(Self::Allocation(op)),
            None => (Root::of(module, value) == Root::Exclusive(value)).then_some(Self::Exclusive(value)),
        }
    }

    fn root(self) -> Root {
        match self {
            Self::Allocation(op) => Root::Allocation(op),
            Self::Exclusive(parameter) => Root::Exclusive(parameter),
        }
    }
}

impl Root {
    pub(crate) fn of(module: &Module, mut value: Value) -> Self {
        for _ in 0..MAX_VIEWS {
            match module.definition(value) {
                Definition::Result(op, _) => match (module.kind(op), memref::view_source(module, op)) {
                    (_, Some(source)) => value = source,
                    (memref::ALLOC | memref::ALLOCA, _) => return Self::Allocation(op),
                    (memref::GET_GLOBAL, _) => {
                        return module.property(op, "name").map_or(Self::Unknown(value), Self::Global);
                    }
                    (arith::SELECT, _) => {
                        let [yes, no] = [1, 2].map(|side| Owner::of(module, module.operand(op, side)));
                        let choice = yes.zip(no).map(|sides| Self::Choice(module.operand(op, 0), sides.into()));
                        return choice.unwrap_or(Self::Unknown(value));
                    }
                    _ => return Self::Unknown(value),
                },
                Definition::Argument(block, position) => {
                    let owner = module.block_owner(block).and_then(|owner| Func::new(module, owner));
                    return match owner.filter(|func| func.entry(module) == Some(block)) {
                        Some(func) if func.argument_attribute(module, position, NO_ALIAS).is_some() => {
                            Self::Exclusive(value)
                        }
                        Some(_) => Self::Parameter(value),
                        None => Self::Unknown(value),
                    };
                }
            }
        }
        Self::Unknown(value)
    }

    pub(crate) fn is_distinct_from(self, other: Self) -> bool {
        match (self, other) {
            (Self::Unknown(_), _) | (_, Self::Unknown(_)) => false,
            // Two buffers that trade places. This holds while the condition keeps its value, as within one iteration.
            (Self::Choice(a, [a_yes, a_no]), Self::Choice(b, [b_yes, b_no])) if a == b => {
                a_yes != b_yes && a_no != b_no
            }
            (Self::Choice(_, sides), other) | (other, Self::Choice(_, sides)) => {
                sides.iter().all(|side| side.root().is_distinct_from(other))
            }
            (Self::Parameter(_), Self::Parameter(_) | Self::Global(_)) | (Self::Global(_), Self::Parameter(_)) => false,
            _ => self != other,
        }
    }
}
