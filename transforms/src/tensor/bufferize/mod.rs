//! `--one-shot-bufferize`: gives every tensor a buffer, writes in place where nobody can tell, and frees what it
//! allocates.
//!
//! ```mlir
//! %r = scf.for ... iter_args(%t = %init) {          scf.for ... {
//!   %old = tensor.extract_slice %t[%i] [4] [1]        %view = memref.subview %init[%i] [4] [1]
//!   %new = tensor.insert %x into %old[%j]             memref.store %x, %view[%j]
//!   %u = tensor.insert_slice %new into %t[%i]...    }
//!   scf.yield %u
//! }
//! ```
//!
//! One walk rewrites the ops in order, so the uses that a tensor still has are exactly those that lie ahead. Every write
//! copies its destination first, unless `storage` finds that no such use can see the difference. Three rules keep that
//! question local:
//!
//! - A region that may repeat never writes a buffer from outside, other than one that its loop has handed it.
//! - A value that may come from several buffers owns a fresh one, so ownership needs no flag at run time.
//! - A function borrows its arguments. It returns either one of them, updated in place, or a fresh buffer.

mod boundary;
mod branches;
mod buffers;
mod control;
mod creation;
mod functions;
mod origins;
mod storage;
mod updates;

use hashbrown::HashMap;
use tightloop_ir::dialect::{Access, affine, arith, bufferization, builtin, func, scf, tensor, ub, vector};
use tightloop_ir::{Attr, Block, Diagnostic, DiagnosticKind, Module, Op, SymbolTable, Traits, Value};

use self::functions::Convention;
use self::storage::Storage;
use crate::rewrite::mask::unmask;
use crate::{Pass, PassContext};

/// Filling a tensor takes a loop for each dimension, and regions may nest only so deep.
const MOST_DIMENSIONS: usize = 32;

/// `--one-shot-bufferize`, always across function boundaries.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bufferize {
    layout: Option<ParameterLayout>,
    allows_unknown_ops: bool,
    always_copies: bool,
}

/// The layout of the memref that stands for a tensor parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterLayout {
    /// Row-major and contiguous. Callers copy a slice.
    Identity,
    /// Any offset and strides, but that the last stride is 1.
    ContiguousRows,
    /// Any offset and strides.
    Dynamic,
}

impl Bufferize {
    /// The pass.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fixes the layout of parameters. Otherwise it is [`ParameterLayout::ContiguousRows`] in functions that the module
    /// itself calls, and [`ParameterLayout::Identity`] in the others.
    #[must_use]
    pub fn parameter_layout(self, layout: impl Into<Option<ParameterLayout>>) -> Self {
        Self { layout: layout.into(), ..self }
    }

    /// Lets an op that the pass does not know keep its tensors, behind `to_tensor` and `to_buffer`. Otherwise such an
    /// op is an error.
    #[must_use]
    pub fn allow_unknown_ops(self, on: bool) -> Self {
        Self { allows_unknown_ops: on, ..self }
    }

    /// Never writes in place, which is slow and plainly right.
    #[must_use]
    pub fn copy_before_write(self, on: bool) -> Self {
        Self { always_copies: on, ..self }
    }
}

impl Pass for Bufferize {
    fn name(&self) -> &str {
        "one-shot-bufferize"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        if !cx.has_tensor_types() {
            return Ok(());
        }
        let ops: Vec<Op> = cx.walk(cx.root()).collect();
        for &op in &ops {
            // Nothing else may stand in the region of a mask, so there would be no place for a copy.
            if cx.kind(op) == vector::MASK && cx.walk(op).any(|inner| touches_tensors(cx, inner)) {
                unmask(cx, op)?;
            }
        }
        for scope in ops {
            if !cx.is_erased(scope) && cx.kind(scope) == builtin::MODULE {
                let mut bufferizer = Bufferizer {
                    symbols: SymbolTable::new(cx, scope),
                    cx,
                    options: *self,
                    scope,
                    globals: HashMap::new(),
                    conventions: HashMap::new(),
                    origins: HashMap::new(),
                    storage: Storage::default(),
                };
                bufferizer.rewrite_functions()?;
            }
        }
        Ok(())
    }
}

/// The state of the pass in one `builtin.module`.
struct Bufferizer<'a, 'm> {
    cx: &'a mut PassContext<'m>,
    options: Bufferize,
    scope: Op,
    symbols: SymbolTable,
    /// The name of the global that holds each constant.
    globals: HashMap<Attr, Attr>,
    conventions: HashMap<Op, Convention>,
    /// For the current function: the tensor that each tensor is an update of.
    origins: HashMap<Value, Value>,
    storage: Storage,
}

type Outcome<T = ()> = Result<T, Diagnostic>;

impl Bufferizer<'_, '_> {
    /// Rewrites the ops of `block` but its terminator, which is its owner's to rewrite.
    fn rewrite_body(&mut self, block: Block) -> Outcome {
        let mut next = self.cx.first_op(block);
        while let Some(op) = next.filter(|&op| !self.cx.has_traits(op, Traits::TERMINATOR)) {
            next = self.cx.next_op(op);
            self.cx.before(op);
            self.save_borrowed_tensors(op)?;
            if touches_tensors(self.cx, op) || !self.cx.regions(op).is_empty() {
                let mut tensors = self.tensors_among(self.cx.operands(op));
                tensors.extend(self.tensors_among(self.cx.results(op)));
                self.rewrite(op)?;
                if let Some(next) = next {
                    self.cx.before(next);
                    self.free_if_dead(&tensors);
                }
            }
        }
        Ok(())
    }

    fn rewrite(&mut self, op: Op) -> Outcome {
        let tensors = self.tensors_among(self.cx.results(op));
        let ranks = tensors.iter().filter_map(|&tensor| Some(self.cx.shape(self.cx.ty(tensor))?.len()));
        if let Some(rank) = ranks.max().filter(|&rank| rank > MOST_DIMENSIONS) {
            let message = format!("expected a tensor of at most {MOST_DIMENSIONS} dimensions, found {rank}");
            return Err(self.cx.diagnostic(DiagnosticKind::Limit, self.cx.location(op), message));
        }
        match self.cx.kind(op) {
            scf::FOR | affine::FOR => self.rewrite_for(op),
            scf::WHILE => self.rewrite_while(op),
            scf::FORALL => self.rewrite_forall(op),
            scf::IF | scf::INDEX_SWITCH | affine::IF => self.rewrite_choice(op),
            scf::EXECUTE_REGION => self.rewrite_execute_region(op),
            func::CALL | func::CALL_INDIRECT => self.rewrite_call(op),
            arith::CONSTANT => self.rewrite_constant(op),
            arith::SELECT if !self.is_tensor(self.cx.operand(op, 0)) => self.rewrite_select(op),
            tensor::EMPTY | bufferization::ALLOC_TENSOR | ub::POISON => self.rewrite_empty(op),
            tensor::SPLAT => self.rewrite_splat(op),
            tensor::FROM_ELEMENTS => self.rewrite_from_elements(op),
            tensor::GENERATE => self.rewrite_generate(op),
            tensor::PAD => self.rewrite_pad(op),
            tensor::CONCAT => self.rewrite_concat(op),
            tensor::DIM | tensor::RANK => self.rewrite_query(op),
            tensor::CAST => self.rewrite_cast(op),
            tensor::COLLAPSE_SHAPE | tensor::EXPAND_SHAPE => self.rewrite_reshape(op),
            tensor::EXTRACT_SLICE => self.rewrite_extract_slice(op),
            tensor::INSERT_SLICE => self.rewrite_insert_slice(op),
            bufferization::TO_TENSOR => self.rewrite_to_tensor(op),
            bufferization::TO_BUFFER => self.rewrite_to_buffer(op),
            bufferization::MATERIALIZE_IN_DESTINATION => self.rewrite_materialize(op),
            kind => match Access::of(self.cx, op) {
                Some(access) => self.rewrite_access(op, &access),
                None if kind.builtin_def().is_some() && self.cx.has_traits(op, Traits::ELEMENTWISE) => {
                    self.rewrite_elementwise(op)
                }
                None => self.rewrite_unknown(op),
            },
        }
    }

    fn is_tensor(&self, value: Value) -> bool {
        self.cx.is_tensor(self.cx.ty(value))
    }

    fn tensors_among(&self, values: &[Value]) -> Vec<Value> {
        values.iter().copied().filter(|&value| self.is_tensor(value)).collect()
    }
}

fn touches_tensors(module: &Module, op: Op) -> bool {
    module.operands(op).iter().chain(module.results(op)).any(|&value| module.is_tensor(module.ty(value)))
}
