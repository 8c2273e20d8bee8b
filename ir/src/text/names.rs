//! The names that the printer gives to values and blocks.

use std::cell::Cell;
use std::fmt::{self, Display};

use hashbrown::HashMap;

use crate::dialect::{arith, builtin};
use crate::entity::SideTable;
use crate::{AttrKind, Block, Definition, Module, Op, Traits, Type, Value};

#[derive(Default)]
pub(super) struct Names {
    values: SideTable<Value, Name>,
    blocks: SideTable<Block, usize>,
}

#[derive(Default)]
enum Name {
    /// A value that is defined nowhere in what is printed.
    #[default]
    Missing,
    Argument(Cell<u32>),
    /// The results of one op share a number.
    Result(u32),
    Constant(Box<str>),
}

/// The next free numbers.
#[derive(Clone, Copy, Default)]
struct Counters {
    arguments: u32,
    results: u32,
}

impl Names {
    /// Names everything in `root`. Each function of a module counts afresh from where the module's own values end.
    pub(super) fn new(module: &Module, root: Op) -> Self {
        let (mut names, mut counters) = (Self::default(), Counters::default());
        names.name_results(module, root, &mut counters, None);
        let mut scopes = vec![(root, counters)];
        while let Some((scope, mut counters)) = scopes.pop() {
            names.name_blocks(module, scope, &mut counters);
            let is_module = module.kind(scope) == builtin::MODULE;
            let (mut constants, mut inner_scopes) = (HashMap::new(), Vec::new());
            for child in module.child_blocks(scope).flat_map(|block| module.ops(block)) {
                if is_module && module.has_traits(child, Traits::ISOLATED) {
                    names.name_results(module, child, &mut counters, None);
                    inner_scopes.push(child);
                    continue;
                }
                for op in module.walk(child) {
                    names.name_results(module, op, &mut counters, (!is_module).then_some(&mut constants));
                    names.name_blocks(module, op, &mut counters);
                }
            }
            scopes.extend(inner_scopes.into_iter().map(|inner| (inner, counters)));
        }
        names
    }

    /// `constants` counts the uses of each name such as `%c0`, where those are wanted.
    fn name_results(
        &mut self,
        module: &Module,
        op: Op,
        counters: &mut Counters,
        constants: Option<&mut HashMap<String, u32>>,
    ) {
        if let Some((constants, name)) = constants.and_then(|constants| Some((constants, constant_name(module, op)?))) {
            let uses = constants.entry_ref(&name).or_insert(0);
            let name = if *uses == 0 { name.clone() } else { format!("{name}_{}", *uses - 1) };
            *uses += 1;
            self.values[module.result(op)] = Name::Constant(name.into());
        } else if !module.results(op).is_empty() {
            module.results(op).iter().for_each(|&result| self.values[result] = Name::Result(counters.results));
            counters.results += 1;
        }
    }

    fn name_blocks(&mut self, module: &Module, op: Op, counters: &mut Counters) {
        for (position, &block) in module.regions(op).iter().flat_map(|&region| module.blocks(region).iter().enumerate())
        {
            self.blocks[block] = position;
            for &argument in module.arguments(block) {
                self.values[argument] = Name::Argument(counters.arguments.into());
                counters.arguments += 1;
            }
        }
    }

    /// Gives `argument` the name of `other`, for a form that names the arguments of two regions at once.
    pub(super) fn share(&self, argument: Value, other: Value) {
        if let (Name::Argument(number), Name::Argument(shared)) = (&self.values[argument], &self.values[other]) {
            number.set(shared.get());
        }
    }

    /// The name that `value` shares with the other results of its op.
    pub(super) fn stem(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| match &self.values[value] {
            Name::Missing => write!(f, "%<undefined {value:?}>"),
            Name::Argument(number) => write!(f, "%arg{}", number.get()),
            Name::Result(number) => write!(f, "%{number}"),
            Name::Constant(name) => write!(f, "%{name}"),
        })
    }

    pub(super) fn value(&self, module: &Module, value: Value) -> impl Display {
        fmt::from_fn(move |f| match module.definition(value) {
            Definition::Result(op, position) if module.results(op).len() > 1 => {
                write!(f, "{}#{position}", self.stem(value))
            }
            _ => self.stem(value).fmt(f),
        })
    }

    pub(super) fn block(&self, block: Block) -> impl Display + use<> {
        let position = self.blocks[block];
        fmt::from_fn(move |f| write!(f, "^bb{position}"))
    }
}

/// `c0`, `c-1_i32`, `true` or `cst`, as MLIR names constants.
fn constant_name(module: &Module, op: Op) -> Option<String> {
    let is_constant = module.kind(op) == arith::CONSTANT && module.results(op).len() == 1;
    let attr = module.property(op, "value").filter(|_| is_constant)?;
    Some(match (module.attr_kind(attr), module.as_integer(attr)) {
        (&AttrKind::Scalar(Type::I1, bits), _) => (bits != 0).to_string(),
        (&AttrKind::Scalar(Type::INDEX, _), Some(value)) => format!("c{value}"),
        (&AttrKind::Scalar(ty, _), Some(value)) => format!("c{value}_{}", module.display_type(ty)),
        _ => "cst".into(),
    })
}
