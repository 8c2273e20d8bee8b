//! `--inline`: puts the body of a function in place of calls to it, callees first.
//!
//! ```text
//! func.func private @twice(%x) { %r = arith.addi %x, %x; return %r }
//! %y = func.call @twice(%a)                                            =>  %y = arith.addi %a, %a
//! ```
//!
//! A body of several blocks goes into an `scf.execute_region`. A private function goes once its last call has.

use hashbrown::{HashMap, HashSet};
use tightloop_ir::dialect::func::{self, Func};
use tightloop_ir::dialect::{affine, llvm, memref, scf};
use tightloop_ir::{Diagnostic, Mapping, Module, NewOp, Op, Rewriter, SymbolTable};

use crate::analysis::ops::size;
use crate::rewrite::blocks::{MAX_MADE_DEPTH, clone_body};
use crate::simplify::symbol_dce::{erase_unreached, scopes};
use crate::{Pass, PassContext};

/// Puts the body of a function in place of calls to it, unless it is recursive or either is marked `no_inline`.
#[derive(Clone, Copy, Debug)]
pub struct Inline {
    max_ops: usize,
}

impl Default for Inline {
    fn default() -> Self {
        Self { max_ops: 1000 }
    }
}

impl Inline {
    /// Sets the size of the largest function that is inlined. The default is 1,000 ops.
    #[must_use]
    pub fn with_max_ops(self, max_ops: usize) -> Self {
        Self { max_ops }
    }
}

impl Pass for Inline {
    fn name(&self) -> &str {
        "inline"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        if cx.walk(cx.root()).any(|op| cx.kind(op) == func::CALL) {
            scopes(cx).into_iter().for_each(|scope| self.run_in_scope(cx, scope));
        }
        Ok(())
    }
}

impl Inline {
    fn run_in_scope(self, cx: &mut PassContext<'_>, scope: Op) {
        /// Inlining may add this many times the module's size, so that the time to compile stays linear.
        const GROWTH: usize = 8;
        let symbols = SymbolTable::new(cx, scope);
        let mut budget = GROWTH * (size(cx, scope) + self.max_ops);
        let (mut finished, mut inlined) = (HashMap::<Op, Summary>::new(), HashSet::new());
        for (caller, calls) in callees_first(cx, scope, &symbols) {
            let mut is_recursive = false;
            for (call, callee) in calls {
                let Some(summary) = finished.get(&callee.op()).filter(|summary| !summary.is_recursive) else {
                    is_recursive |= !finished.contains_key(&callee.op());
                    cx.remark(call, "not inlined: the function is recursive");
                    continue;
                };
                match summary.obstacle(cx, call, callee, self.max_ops.min(budget)) {
                    Some(obstacle) => cx.remark(call, format_args!("not inlined: {obstacle}")),
                    None => {
                        budget -= summary.ops;
                        inline_call(cx, call, callee);
                        inlined.insert(callee.op());
                    }
                }
            }
            finished.insert(caller.op(), Summary { is_recursive, ..Summary::of(cx, caller) });
        }
        erase_unreached(cx, scope, |op| inlined.contains(&op));
    }
}

/// Each function that has a body with its calls to such functions, after those that it calls unless they call it back.
fn callees_first(module: &Module, scope: Op, symbols: &SymbolTable) -> Vec<(Func, Vec<(Op, Func)>)> {
    let defined = |op| Func::new(module, op).filter(|func| func.entry(module).is_some());
    let calls = |caller: Func| -> Vec<(Op, Func)> {
        let calls =
            module.walk(caller.op()).filter(|&op| module.kind(op) == func::CALL && module.symbol_scope(op) == scope);
        calls.filter_map(|call| Some((call, defined(symbols.get(func::callee(module, call)?)?)?))).collect()
    };
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    let mut pending: Vec<_> = module.ops(module.body(scope, 0)).filter_map(defined).map(|func| (func, None)).collect();
    pending.reverse();
    while let Some((func, found)) = pending.pop() {
        match found {
            Some(calls) => order.push((func, calls)),
            None if seen.insert(func.op()) => {
                let calls = calls(func);
                pending.push((func, Some(calls.clone())));
                pending.extend(calls.into_iter().map(|(_, callee)| (callee, None)));
            }
            None => {}
        }
    }
    order
}

#[derive(Default)]
struct Summary {
    ops: usize,
    depth: usize,
    is_recursive: bool,
    has_alloca: bool,
    has_affine_ops: bool,
}

impl Summary {
    fn of(module: &Module, func: Func) -> Self {
        let mut summary = Self::default();
        for op in module.walk(func.op()) {
            summary.ops += 1;
            summary.has_alloca |= matches!(module.kind(op), memref::ALLOCA | llvm::ALLOCA);
            summary.has_affine_ops |= affine::map_operands(module, op).is_some()
                || matches!(module.kind(op), affine::FOR | affine::PARALLEL | affine::IF);
            if !module.regions(op).is_empty() {
                summary.depth = summary.depth.max(module.ancestors(op).count());
            }
        }
        summary
    }

    fn obstacle(&self, module: &Module, call: Op, callee: Func, max_ops: usize) -> Option<&'static str> {
        let is_marked = |op| module.property(op, "no_inline").or(module.attribute(op, "no_inline")).is_some();
        let is_at_top = module.parent_op(call).is_some_and(|parent| module.kind(parent) == func::FUNC);
        let runs_once =
            is_at_top && module.parent_region(call).and_then(|it| module.entry(it)) == module.parent_block(call);
        let blocks = module.blocks(callee.region(module));
        let returns = |&block| {
            module.last_op(block).is_some_and(|op| module.kind(op) == func::RETURN || !module.successors(op).is_empty())
        };
        [
            (is_marked(call) || is_marked(callee.op()), "it is marked no_inline"),
            (self.ops > max_ops, "the function is too large"),
            (self.depth + module.ancestors(call).count() > MAX_MADE_DEPTH, "regions would nest too deeply"),
            (self.has_alloca && !runs_once, "its stack allocations would outlive the call"),
            (self.has_affine_ops && !(is_at_top && blocks.len() == 1), "its affine symbols would not be symbols here"),
            (!blocks.iter().all(returns), "it does not end in func.return"),
        ]
        .into_iter()
        .find_map(|(holds, obstacle)| holds.then_some(obstacle))
    }
}

fn inline_call(rewriter: &mut Rewriter<'_>, call: Op, callee: Func) {
    let (arguments, region) = (rewriter.operands(call).to_vec(), callee.region(rewriter));
    rewriter.before(call);
    if let &[body] = rewriter.blocks(region) {
        let results = clone_body(rewriter, body, &arguments, &mut Mapping::new());
        return rewriter.replace(call, &results);
    }
    let types = rewriter.types_of(rewriter.results(call));
    let holder = rewriter.create(NewOp::new(scf::EXECUTE_REGION).results(&types).regions(1));
    rewriter.clone_region(region, rewriter.regions(holder)[0], &mut Mapping::new());
    let entry = rewriter.body(holder, 0);
    for (position, &argument) in arguments.iter().enumerate().rev() {
        rewriter.replace_uses(rewriter.arguments(entry)[position], argument);
        rewriter.erase_argument(entry, position);
    }
    let exits = rewriter.child_blocks(holder).map(|block| rewriter.terminator(block));
    for exit in exits.filter(|&exit| rewriter.kind(exit) == func::RETURN).collect::<Vec<_>>() {
        let values = rewriter.operands(exit).to_vec();
        rewriter.before(exit);
        scf::yield_values(rewriter, &values);
        rewriter.erase(exit);
    }
    let results = rewriter.results(holder).to_vec();
    rewriter.replace(call, &results);
}
