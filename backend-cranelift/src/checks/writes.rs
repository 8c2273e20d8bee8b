//! Which memrefs a program may write, through any view, branch or call. A shared slice binds only to the others.
//!
//! The same flows tell which allocations may reach the host as results.

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use tightloop_interfaces::internal::{HostFunction, ParamKind};
use tightloop_ir::dialect::func::Func;
use tightloop_ir::dialect::{Access, arith, cf, func, memref, scf};
use tightloop_ir::{Module, Op, Value};

/// Where a memref can be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Value(Value),
    /// A result of a function, at this position.
    Returned(Op, usize),
}

/// How memrefs flow, and which of them are written.
#[derive(Default)]
pub(crate) struct Writes {
    sources: HashMap<Holder, SmallVec<[Holder; 2]>>,
    pending: Vec<Holder>,
    written: HashSet<Holder>,
    returned: HashSet<Holder>,
}

impl Writes {
    /// Records any op but a direct call. An op that is not known here counts as writing all its operands.
    pub(crate) fn note_op(&mut self, module: &Module, function: Func, op: Op) {
        let operands = module.operands(op);
        let parent = || module.parent_op(op).unwrap_or(op);
        match module.kind(op) {
            memref::DIM | memref::RANK | memref::DEALLOC | memref::EXTRACT_ALIGNED_POINTER_AS_INDEX => {}
            memref::COPY => self.write(module, &operands[1..]),
            arith::SELECT => operands[1..].chunks(1).for_each(|choice| self.flow(module, choice, module.results(op))),
            func::RETURN => {
                for (position, &value) in operands.iter().enumerate() {
                    self.link(Holder::Value(value), Holder::Returned(function.op(), position));
                }
            }
            cf::BR | cf::COND_BR | cf::SWITCH => {
                for (position, &successor) in module.successors(op).iter().enumerate() {
                    let passed = cf::Branch::new(module, op).map(|branch| branch.arguments(module, position));
                    self.flow(module, passed.unwrap_or_default(), module.arguments(successor));
                }
            }
            scf::FOR => self.carry(module, &operands[3..], op),
            scf::WHILE => self.flow(module, operands, module.arguments(module.body(op, 0))),
            scf::CONDITION => {
                self.flow(module, &operands[1..], module.results(parent()));
                self.flow(module, &operands[1..], module.arguments(module.body(parent(), 1)));
            }
            scf::YIELD => match module.kind(parent()) {
                scf::FOR => self.carry(module, operands, parent()),
                scf::WHILE => self.flow(module, operands, module.arguments(module.body(parent(), 0))),
                _ => self.flow(module, operands, module.results(parent())),
            },
            _ if memref::view_source(module, op).is_some() => self.flow(module, &operands[..1], module.results(op)),
            _ if Access::of(module, op).is_some_and(|access| access.stored.is_none()) => {}
            _ => self.write(module, operands),
        }
    }

    /// Records a direct call of a function that has a body.
    pub(crate) fn note_call(&mut self, module: &Module, call: Op, callee: Func) {
        self.flow(module, module.operands(call), module.arguments(module.body(callee.op(), 0)));
        for (position, &result) in module.results(call).iter().enumerate() {
            if module.is_memref(module.ty(result)) {
                self.link(Holder::Returned(callee.op(), position), Holder::Value(result));
            }
        }
    }

    pub(crate) fn note_host_call(&mut self, module: &Module, call: Op, callee: &HostFunction) {
        let arguments = module.operands(call).iter().zip(callee.params());
        let written = arguments.filter(|(_, param)| !matches!(param, ParamKind::View(_) | ParamKind::Scalar(_)));
        self.pending.extend(written.map(|(&value, _)| Holder::Value(value)));
    }

    /// Records that anyone may call `function`, and write what it returns.
    pub(crate) fn note_address_taken(&mut self, module: &Module, function: Func) {
        let results = 0..function.signature(module).results.len();
        self.pending.extend(results.map(|position| Holder::Returned(function.op(), position)));
    }

    /// Follows each write, and each result of the `public` functions, back to all that it may be. Comes after the last
    /// note.
    pub(crate) fn solve(&mut self, module: &Module, public: &[Func]) {
        let writes = std::mem::take(&mut self.pending);
        self.written = self.all_sources(writes);
        let results = |function: &Func| {
            let (op, count) = (function.op(), function.signature(module).results.len());
            (0..count).map(move |position| Holder::Returned(op, position))
        };
        self.returned = self.all_sources(public.iter().flat_map(results).collect());
    }

    fn all_sources(&self, mut pending: Vec<Holder>) -> HashSet<Holder> {
        let mut found = HashSet::new();
        while let Some(holder) = pending.pop() {
            if found.insert(holder) {
                pending.extend(self.sources.get(&holder).into_iter().flatten());
            }
        }
        found
    }

    /// Whether a public function may return it. Only speed depends on the answer.
    pub(crate) fn is_returned(&self, value: Value) -> bool {
        self.returned.contains(&Holder::Value(value))
    }

    pub(crate) fn is_written(&self, value: Value) -> bool {
        self.written.contains(&Holder::Value(value))
    }

    fn write(&mut self, module: &Module, values: &[Value]) {
        let memrefs = values.iter().filter(|&&value| module.is_memref(module.ty(value)));
        self.pending.extend(memrefs.map(|&value| Holder::Value(value)));
    }

    fn carry(&mut self, module: &Module, values: &[Value], looped: Op) {
        self.flow(module, values, &module.arguments(module.body(looped, 0))[1..]);
        self.flow(module, values, module.results(looped));
    }

    fn flow(&mut self, module: &Module, from: &[Value], to: &[Value]) {
        for (&from, &to) in from.iter().zip(to).filter(|(from, _)| module.is_memref(module.ty(**from))) {
            self.link(Holder::Value(from), Holder::Value(to));
        }
    }

    fn link(&mut self, from: Holder, to: Holder) {
        self.sources.entry(to).or_default().push(from);
    }
}
