//! `--symbol-dce`: erases the private functions and globals that nothing public reaches.

use hashbrown::HashSet;
use tightloop_ir::dialect::{builtin, func, memref};
use tightloop_ir::{Attr, AttrKind, Diagnostic, Module, Op, Rewriter, SymbolTable};

use crate::{Pass, PassContext};

/// Erases the private functions and globals that nothing public reaches.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SymbolDce;

impl Pass for SymbolDce {
    fn name(&self) -> &str {
        "symbol-dce"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        for scope in scopes(cx) {
            erase_unreached(cx, scope, |_| true);
        }
        Ok(())
    }
}

/// The root and the modules that are nested directly in modules.
pub(crate) fn scopes(module: &Module) -> Vec<Op> {
    let (mut scopes, mut next) = (vec![module.root()], 0);
    while let Some(&scope) = scopes.get(next) {
        scopes.extend(module.ops(module.body(scope, 0)).filter(|&op| module.kind(op) == builtin::MODULE));
        next += 1;
    }
    scopes
}

/// Erases those private symbols of `scope` that `may_go` accepts and that no other op reaches.
pub(crate) fn erase_unreached(rewriter: &mut Rewriter<'_>, scope: Op, may_go: impl Fn(Op) -> bool) {
    let is_private = |op| rewriter.property(op, "sym_visibility").and_then(|it| rewriter.as_str(it)) == Some("private");
    let (candidates, mut pending): (Vec<Op>, Vec<Op>) = rewriter
        .ops(rewriter.body(scope, 0))
        .partition(|&op| matches!(rewriter.kind(op), func::FUNC | memref::GLOBAL) && is_private(op) && may_go(op));
    if candidates.is_empty() {
        return;
    }
    let symbols = SymbolTable::new(rewriter, scope);
    let (mut unreached, mut seen): (HashSet<Op>, _) = (candidates.iter().copied().collect(), HashSet::new());
    let mut attrs: Vec<Attr> = rewriter.attributes(scope).map(|(_, attr)| attr).collect();
    while let Some(reached) = pending.pop() {
        for op in rewriter.walk(reached) {
            attrs.extend(rewriter.properties(op).chain(rewriter.attributes(op)).map(|(_, attr)| attr));
        }
        while let Some(attr) = attrs.pop() {
            match rewriter.attr_kind(attr) {
                AttrKind::Symbol(path) => pending.extend(symbols.get(&path[0]).filter(|op| unreached.remove(op))),
                AttrKind::Array(items) if seen.insert(attr) => attrs.extend(items),
                AttrKind::Dictionary(entries) if seen.insert(attr) => attrs.extend(entries.iter().map(|entry| entry.1)),
                _ => {}
            }
        }
    }
    candidates.into_iter().filter(|op| unreached.contains(op)).for_each(|op| rewriter.erase(op));
}
