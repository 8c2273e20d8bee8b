//! Ops that repeat an earlier one. Exporters leave them in: `x.mean()` beside `x.var()` is one sum written twice.

use std::rc::Rc;

use hashbrown::HashMap;
use tightloop_ir::dialect::func;
use tightloop_ir::{Attr, Module, Op, OpKind, Type, Value};

/// Larger regions are not compared, so that nested ones take no quadratic time.
const MAX_OPS: usize = 256;

/// All that the results of an op follow from.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(Vec<Token>);

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Token {
    /// With the number of its regions, each of which ends at its terminator.
    Op(OpKind, usize),
    Property(Box<str>, Attr),
    Type(Type),
    /// What an operand has been converted to.
    Value(Value),
    Array(usize),
    /// A value of the op's regions, by the order of definition.
    Local(usize),
}

impl Key {
    /// `None` for a call, whose ops are looked up one by one, and for an op with very large regions.
    pub(crate) fn of(module: &Module, op: Op, converted: impl Fn(Value) -> Vec<Token>) -> Option<Self> {
        if module.kind(op) == func::CALL || module.walk(op).nth(MAX_OPS).is_some() {
            return None;
        }
        let (mut tokens, mut locals) = (Vec::new(), HashMap::new());
        for inner in module.walk(op) {
            tokens.push(Token::Op(module.kind(inner), module.regions(inner).len()));
            tokens.extend(module.properties(inner).map(|(name, attr)| Token::Property(name.into(), attr)));
            for &operand in module.operands(inner) {
                tokens.push(Token::Type(module.ty(operand)));
                match locals.get(&operand) {
                    Some(&number) => tokens.push(Token::Local(number)),
                    None => tokens.extend(converted(operand)),
                }
            }
            let arguments = module.child_blocks(inner).flat_map(|block| module.arguments(block));
            for &value in module.results(inner).iter().chain(arguments) {
                tokens.push(Token::Type(module.ty(value)));
                locals.extend((!module.regions(op).is_empty()).then_some((value, locals.len())));
            }
        }
        Some(Self(tokens))
    }
}

/// The results of the ops so far, in the regions that are open.
#[derive(Default)]
pub(crate) struct Repeats<T> {
    results: HashMap<Rc<Key>, T>,
    order: Vec<Rc<Key>>,
}

impl<T> Repeats<T> {
    pub(crate) fn get(&self, key: &Key) -> Option<&T> {
        self.results.get(key)
    }

    pub(crate) fn insert(&mut self, key: Key, results: T) {
        let key = Rc::new(key);
        self.results.insert(key.clone(), results);
        self.order.push(key);
    }

    /// What [`Self::leave`] goes back to.
    pub(crate) fn scope(&self) -> usize {
        self.order.len()
    }

    pub(crate) fn leave(&mut self, scope: usize) {
        self.order.drain(scope..).for_each(|key| _ = self.results.remove(&key));
    }
}
