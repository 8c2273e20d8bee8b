//! Ops that repeat an earlier one. Exporters leave them in: `x.mean()` beside `x.var()` is one sum written twice.

use std::rc::Rc;

use hashbrown::HashMap;
use tightloop_ir::dialect::func;
use tightloop_ir::{Attr, Module, Op, OpKind, Type, Value};

/// All that the results of an op follow from.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(Vec<Token>);

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Token {
    Op(OpKind),
    Property(Box<str>, Attr),
    Type(Type),
    /// What an operand has been converted to.
    Value(Value),
    Array(usize),
    /// A value of the op's region, by the order of definition.
    Local(usize),
}

impl Key {
    /// `None` for a call, whose ops are looked up one by one, and for an op whose regions are not one plain block.
    pub(crate) fn of(module: &Module, op: Op, converted: impl Fn(Value) -> Vec<Token>) -> Option<Self> {
        let mut blocks = module.child_blocks(op);
        let (body, mut tokens, mut locals) = (blocks.next(), Vec::new(), Vec::new());
        let inner = || body.into_iter().flat_map(|body| module.ops(body));
        let is_plain = blocks.next().is_none()
            && inner().nth(MAX_INNER_OPS).is_none()
            && inner().all(|op| module.regions(op).is_empty());
        if module.kind(op) == func::CALL || !is_plain {
            return None;
        }
        locals.extend(body.into_iter().flat_map(|body| module.arguments(body)));
        for op in inner().chain([op]) {
            tokens.push(Token::Op(module.kind(op)));
            tokens.extend(module.properties(op).map(|(name, attr)| Token::Property(name.into(), attr)));
            for &operand in module.operands(op) {
                match locals.iter().position(|&local| local == operand) {
                    Some(position) => tokens.push(Token::Local(position)),
                    None => tokens.extend(converted(operand)),
                }
            }
            tokens.extend(module.operands(op).iter().chain(module.results(op)).map(|&it| Token::Type(module.ty(it))));
            locals.extend_from_slice(module.results(op));
        }
        Some(Self(tokens))
    }
}

/// A reducer with more ops is not worth comparing.
const MAX_INNER_OPS: usize = 32;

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
