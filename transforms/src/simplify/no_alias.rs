//! `--mark-noalias`: records which parameters are known to reach memory of their own.

use hashbrown::{HashMap, HashSet};
use tightloop_ir::dialect::func::{self, Func};
use tightloop_ir::{AttrKind, Diagnostic, Module, Op, Rewriter, SymbolTable};

use crate::analysis::alias::{NO_ALIAS, Root};
use crate::{Pass, PassContext};

/// Marks memref parameters `llvm.noalias` where every caller is known to pass separate memory.
///
/// This assumes that whoever calls from outside the module keeps Rust's rule, that a buffer which is written is passed
/// only once. Calls inside the module are checked.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct MarkNoAlias;

impl MarkNoAlias {
    /// The pass.
    pub fn new() -> Self {
        Self
    }
}

impl Pass for MarkNoAlias {
    fn name(&self) -> &str {
        "mark-noalias"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let (mut funcs, mut mentions) = (Vec::new(), Vec::new());
        for op in cx.walk(cx.root()) {
            match cx.kind(op) {
                func::FUNC => funcs.extend(Func::new(cx, op).filter(|func| func.entry(cx).is_some())),
                func::CALL | func::CONSTANT => mentions.push(op),
                _ => {}
            }
        }
        let (mut tables, mut callers) = (HashMap::new(), HashMap::<Op, Vec<Op>>::new());
        for op in mentions {
            let scope = cx.symbol_scope(op);
            let table = tables.entry(scope).or_insert_with(|| SymbolTable::new(cx, scope));
            if let Some(callee) = func::callee(cx, op).and_then(|name| table.get(name)) {
                callers.entry(callee).or_default().push(op);
            }
        }
        // Entry points go first, so that what they pass on counts as separate.
        funcs.sort_by_key(|func| callers.contains_key(&func.op()));
        for func in funcs {
            let calls = callers.get(&func.op()).map_or(&[][..], Vec::as_slice);
            match calls.iter().find(|&&call| !passes_separate_memory(cx, call)) {
                Some(&call) => {
                    cx.remark(call, "the callee's parameters may overlap, as this may pass one buffer twice")
                }
                None => mark(cx, func),
            }
        }
        Ok(())
    }
}

fn passes_separate_memory(module: &Module, call: Op) -> bool {
    let mut seen = HashSet::new();
    let mut buffers = module.operands(call).iter().filter(|&&operand| module.is_memref(module.ty(operand)));
    module.kind(call) == func::CALL
        && buffers.all(|&buffer| {
            let root = Root::of(module, buffer);
            matches!(root, Root::Allocation(_) | Root::Exclusive(_)) && seen.insert(root)
        })
}

fn mark(rewriter: &mut Rewriter<'_>, func: Func) {
    let inputs = func.signature(rewriter).inputs.clone();
    if !inputs.iter().any(|&ty| rewriter.is_memref(ty)) {
        return;
    }
    let unit = rewriter.unit_attr();
    let old = rewriter.property(func.op(), "arg_attrs").and_then(|all| rewriter.as_array(all)).unwrap_or(&[]).to_vec();
    let extend = |(position, ty)| {
        let mut entries = match old.get(position).map(|&attr| rewriter.attr_kind(attr)) {
            Some(AttrKind::Dictionary(entries)) => entries.clone(),
            _ => Vec::new(),
        };
        if rewriter.is_memref(ty) && !entries.iter().any(|entry| entry.0 == NO_ALIAS) {
            entries.push((NO_ALIAS.to_owned(), unit));
        }
        rewriter.intern_attr(AttrKind::Dictionary(entries))
    };
    let all = AttrKind::Array(inputs.into_iter().enumerate().map(extend).collect());
    let all = rewriter.intern_attr(all);
    rewriter.set_property(func.op(), "arg_attrs", all);
}
