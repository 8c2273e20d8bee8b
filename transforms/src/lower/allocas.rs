//! `--lower-allocas`: the local variables of an emitter in LLVM's manner become memrefs, which are checked, and which
//! memory promotion can keep in values.
//!
//! ```text
//! %p = llvm.alloca %one x f32            %m = memref.alloca() : memref<1xf32>
//! llvm.store %x, %p                 =>   memref.store %x, %m[%c0]
//! ```

use tightloop_ir::dialect::{Mixed, arith, llvm, memref};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{Diagnostic, Layout, Module, NewOp, Op, Rewriter, Type};

use crate::{Pass, PassContext};

/// Rewrites each `llvm.alloca` of numbers that is only indexed, loaded and stored as a `memref.alloca`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct LowerAllocas;

impl Pass for LowerAllocas {
    fn name(&self) -> &str {
        "lower-allocas"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        for op in cx.walk(cx.root()).filter(|&op| cx.kind(op) == llvm::ALLOCA).collect::<Vec<_>>() {
            if let Some(variable) = Variable::of(cx, op) {
                variable.lower(cx);
            }
        }
        Ok(())
    }
}

struct Variable {
    alloca: Op,
    element: Type,
    length: i64,
    /// Each load and store, with its index.
    accesses: Vec<(Op, Mixed)>,
    /// The ops that compute the addresses of elements.
    addresses: Vec<Op>,
}

impl Variable {
    fn of(module: &Module, alloca: Op) -> Option<Self> {
        let element = Some(llvm::element_type(module, alloca)).filter(|&ty| Format::of(module, ty).is_some())?;
        let length = arith::constant_integer(module, module.operand(alloca, 0)).filter(|&length| length > 0)?;
        let mut variable = Self { alloca, element, length, accesses: Vec::new(), addresses: Vec::new() };
        for used in module.uses(module.result(alloca)) {
            if module.kind(used.op) != llvm::GETELEMENTPTR {
                variable.add_access(module, used.op, Mixed::Constant(0))?;
                continue;
            }
            let index = match *llvm::constant_indices(module, used.op) {
                _ if llvm::element_type(module, used.op) != element => return None,
                [llvm::DYNAMIC_INDEX] => Mixed::Value(module.operand(used.op, 1)),
                [index] => Mixed::Constant(index),
                _ => return None,
            };
            module.uses(module.result(used.op)).try_for_each(|access| variable.add_access(module, access.op, index))?;
            variable.addresses.push(used.op);
        }
        Some(variable)
    }

    fn add_access(&mut self, module: &Module, op: Op, index: Mixed) -> Option<()> {
        let moved = match module.kind(op) {
            llvm::LOAD => module.result(op),
            llvm::STORE => module.operand(op, 0),
            _ => return None,
        };
        (module.ty(moved) == self.element).then(|| self.accesses.push((op, index)))
    }

    fn lower(self, rewriter: &mut Rewriter<'_>) {
        rewriter.before(self.alloca);
        let ty = rewriter.memref_type(&[self.length], self.element, Layout::Identity);
        let buffer = rewriter.create_value(NewOp::new(memref::ALLOCA).segment(&[]).segment(&[]), ty);
        for (op, index) in self.accesses {
            rewriter.before(op);
            let index = match index {
                Mixed::Constant(index) => arith::index(rewriter, index),
                Mixed::Value(index) => arith::cast(rewriter, arith::INDEX_CAST, index, Type::INDEX),
            };
            if rewriter.kind(op) == llvm::LOAD {
                let loaded = memref::load(rewriter, buffer, &[index]);
                rewriter.replace(op, &[loaded]);
            } else {
                memref::store(rewriter, rewriter.operand(op, 0), buffer, &[index]);
                rewriter.erase(op);
            }
        }
        self.addresses.into_iter().chain([self.alloca]).for_each(|op| rewriter.erase(op));
    }
}
