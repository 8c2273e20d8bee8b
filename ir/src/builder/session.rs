//! The state that the copies of a builder share, and how a build starts and ends.

use std::cell::{Cell, RefCell};
use std::ops::{Deref, DerefMut};
use std::{fmt, mem, panic, ptr};

use super::blocks::Wiring;
use super::{Builder, Expr};
use crate::entity::Entity;
use crate::{
    Block, Diagnostic, DiagnosticKind, FastMath, InsertionPoint, Location, Module, NewOp, Op, Position, Rewriter,
    SymbolTable, Type, Value,
};

type Caller = &'static panic::Location<'static>;

/// What is wrong with a call. The position is added where it is recorded.
pub(super) type Checked<T> = Result<T, String>;

/// Lends out a rewriter. Being `dyn`, it keeps the rewriter's lifetimes out of [`Builder`], which stays covariant.
pub(super) trait Session {
    fn lend(&self, edit: &mut dyn FnMut(&mut Rewriter<'_>, &mut State));
}

#[derive(Default)]
pub(super) struct State {
    pub(super) fastmath: FastMath,
    pub(super) wiring: Wiring,
    /// The functions by name, once one was asked for.
    pub(super) symbols: Option<SymbolTable>,
    error: Option<Diagnostic>,
    stand_in: Option<Value>,
    /// Whether new ops keep the rewriter's location instead of taking the host's line.
    keeps_location: bool,
    /// The place in a front end's source that stands for the host's line.
    source: Option<Location>,
    /// The line that answers for all calls, while a library emits on its behalf.
    client: Option<Caller>,
}

impl State {
    fn finish(self, rewriter: &mut Rewriter<'_>) -> Result<(), Diagnostic> {
        self.error.map_or_else(|| self.wiring.connect(rewriter), Err)
    }
}

/// A rewriter and the build's state, for the length of one call. No closure of the host's runs meanwhile.
pub(super) struct Context<'a, 'm> {
    rewriter: &'a mut Rewriter<'m>,
    pub(super) state: &'a mut State,
    builder: Builder<'a>,
}

impl<'m> Deref for Context<'_, 'm> {
    type Target = Rewriter<'m>;

    fn deref(&self) -> &Rewriter<'m> {
        self.rewriter
    }
}

impl<'m> DerefMut for Context<'_, 'm> {
    fn deref_mut(&mut self) -> &mut Rewriter<'m> {
        self.rewriter
    }
}

impl Context<'_, '_> {
    /// Gives new ops the position of `caller`.
    pub(super) fn locate(&mut self, caller: Caller) {
        if let Some(location) = self.state.source {
            self.set_location(location);
        } else if !self.state.keeps_location {
            let caller = self.state.client.unwrap_or(caller);
            let location = self.file_location(caller.file(), caller.line(), caller.column());
            self.set_location(location);
        }
    }

    pub(super) fn is_of(&self, builder: Builder<'_>) -> bool {
        self.builder.is_same(builder)
    }

    /// The value of an expression of this build.
    pub(super) fn own(&self, expr: Expr<'_>) -> Checked<Value> {
        let foreign = || "expected a value of this build, found one of another".into();
        self.is_of(expr.builder).then_some(expr.value).ok_or_else(foreign)
    }

    pub(super) fn values(&self, exprs: &[Expr<'_>]) -> Checked<Vec<Value>> {
        exprs.iter().map(|&expr| self.own(expr)).collect()
    }

    /// Holds `op` to the verifier's rule for it.
    pub(super) fn check(&self, op: Op) -> Checked<Op> {
        self.verify_op(op).map(|()| op).map_err(|error| error.message().into())
    }

    pub(super) fn checked(&self, value: Value) -> Checked<Value> {
        self.defining_op(value).map(|op| self.check(op)).transpose().map(|_| value)
    }

    pub(super) fn op(&mut self, new: NewOp<'_>) -> Checked<Op> {
        let op = self.create(new);
        self.check(op)
    }

    pub(super) fn value(&mut self, new: NewOp<'_>, ty: Type) -> Checked<Value> {
        self.op(new.results(&[ty])).map(|op| self.result(op))
    }

    pub(super) fn expect_types(&self, what: &str, expected: &[Type], values: &[Value]) -> Checked<()> {
        let found = self.types_of(values);
        if found == expected {
            return Ok(());
        }
        Err(format!("expected {what} of types ({}), found ({})", self.list(expected), self.list(&found)))
    }

    pub(super) fn list(&self, types: &[Type]) -> String {
        types.iter().map(|&ty| self.display_type(ty).to_string()).collect::<Vec<_>>().join(", ")
    }
}

impl<'b> Builder<'b> {
    pub(super) fn with<T>(self, edit: impl FnOnce(&mut Context<'_, '_>) -> T) -> T {
        let (mut edit, mut result) = (Some(edit), None);
        self.session.lend(&mut |rewriter, state| {
            result = edit.take().map(|edit| edit(&mut Context { rewriter, state, builder: self }));
        });
        result.expect("a session lends its rewriter once")
    }

    /// Runs `edit` unless the build has failed, and records its failure.
    #[track_caller]
    pub(super) fn attempt<T>(self, edit: impl FnOnce(&mut Context<'_, '_>) -> Checked<T>) -> Option<T> {
        let caller = panic::Location::caller();
        self.with(|cx| {
            if cx.state.error.is_some() {
                return None;
            }
            cx.locate(caller);
            let caller = cx.state.client.unwrap_or(caller);
            let message = match edit(cx) {
                Ok(made) => return Some(made),
                Err(message) => message,
            };
            cx.state.error = Some(match cx.state.source {
                Some(location) => cx.diagnostic(DiagnosticKind::Invalid, location, message),
                None => Diagnostic::new(DiagnosticKind::Invalid, message).at(position(caller)),
            });
            None
        })
    }

    #[track_caller]
    pub(super) fn make(self, edit: impl FnOnce(&mut Context<'_, '_>) -> Checked<Value>) -> Expr<'b> {
        self.attempt(edit).map_or_else(|| self.stand_in(), |value| self.expr(value))
    }

    /// The results of the op that `edit` makes, which should number `count`.
    #[track_caller]
    pub(super) fn make_many(
        self,
        count: usize,
        edit: impl FnOnce(&mut Context<'_, '_>) -> Checked<Op>,
    ) -> Vec<Expr<'b>> {
        let results = self.attempt(|cx| edit(cx).map(|op| self.exprs(cx.results(op))));
        results.unwrap_or_else(|| vec![self.stand_in(); count])
    }

    /// What calls return once the build has failed: a value of type `none` that is in no function.
    pub(super) fn stand_in(self) -> Expr<'b> {
        self.expr(self.with(|cx| {
            let module = &mut *cx.rewriter.module;
            *cx.state.stand_in.get_or_insert_with(|| {
                let block = module.new_block(&[]);
                module.push_argument(block, Type::NONE)
            })
        }))
    }

    /// Whether the two belong to one build.
    #[doc(hidden)]
    pub fn is_same(self, other: Builder<'_>) -> bool {
        ptr::addr_eq(self.session, other.session)
    }

    /// Whether a mistake has been recorded.
    #[doc(hidden)]
    pub fn has_failed(self) -> bool {
        self.with(|cx| cx.state.error.is_some())
    }

    /// Runs `emit`, and puts whatever it makes or gets wrong down to the caller's line.
    #[doc(hidden)]
    #[track_caller]
    pub fn on_behalf_of_caller<T>(self, emit: impl FnOnce() -> T) -> T {
        self.on_behalf_of(self.client().or(Some(panic::Location::caller())), emit)
    }

    /// Runs `emit`, and puts whatever it makes or gets wrong down to `location` in the module's source.
    #[doc(hidden)]
    pub fn at_location<T>(self, location: Location, emit: impl FnOnce() -> T) -> T {
        let outer = self.with(|cx| cx.state.source.replace(location));
        let result = emit();
        self.with(|cx| cx.state.source = outer);
        result
    }

    /// The line that answers for all calls now, if there is one.
    #[doc(hidden)]
    pub fn client(self) -> Option<Caller> {
        self.with(|cx| cx.state.client)
    }

    /// Runs `emit` with `client` answering for it. A library goes back to an earlier client to run the host's closure.
    #[doc(hidden)]
    pub fn on_behalf_of<T>(self, client: Option<Caller>, emit: impl FnOnce() -> T) -> T {
        let outer = self.with(|cx| mem::replace(&mut cx.state.client, client));
        let result = emit();
        self.with(|cx| cx.state.client = outer);
        result
    }
}

fn position(caller: Caller) -> Position {
    Position::new(caller.file(), caller.line(), caller.column())
}

/// A session on somebody else's rewriter.
struct Borrowed<'r, 'm>(RefCell<(&'r mut Rewriter<'m>, State)>);

impl Session for Borrowed<'_, '_> {
    fn lend(&self, edit: &mut dyn FnMut(&mut Rewriter<'_>, &mut State)) {
        let (rewriter, state) = &mut *self.0.borrow_mut();
        edit(rewriter, state);
    }
}

impl Rewriter<'_> {
    /// Lends out a builder at the insertion point, as the lowering of an op needs one. New ops get the rewriter's
    /// location, if it has one. After an error, what the builder made is gone.
    pub fn build<T>(&mut self, build: impl FnOnce(Builder<'_>) -> T) -> Result<T, Diagnostic> {
        self.build_and_check(|builder| Ok(build(builder)), |_| Ok(()))
    }

    fn build_and_check<T, E: From<Diagnostic>>(
        &mut self,
        build: impl FnOnce(Builder<'_>) -> Result<T, E>,
        check: fn(&Module) -> Result<(), Diagnostic>,
    ) -> Result<T, E> {
        let (point, location) = (self.point(), self.current_location());
        let (old_ops, old_blocks) = (self.ops.len(), self.blocks.len());
        let state = State { keeps_location: self.position(location).is_some(), ..State::default() };
        let session = Borrowed(RefCell::new((&mut *self, state)));
        let result = build(Builder { session: &session });
        let state = session.0.into_inner().1;
        let result = result.and_then(|value| Ok(state.finish(self).and_then(|()| check(self)).map(|()| value)?));
        if result.is_err() {
            self.set_point(point);
            self.erase_all_from(old_ops, old_blocks);
        }
        self.set_location(location);
        result
    }

    /// Erases the ops and blocks that were made after there were this many.
    fn erase_all_from(&mut self, ops: usize, blocks: usize) {
        for op in (ops..self.ops.len()).map(Op::from_index) {
            if !self.is_erased(op) {
                self.erase(op);
            }
        }
        for block in (blocks..self.blocks.len()).map(Block::from_index) {
            self.erase_block(block);
        }
    }
}

impl Module {
    /// Lends out a builder at the end of the top level, then verifies the module. The error is the first mistake, at
    /// its line in the host's source; after one, what the builder made is gone.
    pub fn build<T>(&mut self, build: impl FnOnce(Builder<'_>) -> T) -> Result<T, Diagnostic> {
        self.try_build(|builder| Ok(build(builder)))
    }

    /// [`Self::build`], for a closure that can fail in ways of its own.
    pub fn try_build<T, E: From<Diagnostic>>(
        &mut self,
        build: impl FnOnce(Builder<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        Rewriter::new(self).build_and_check(build, Module::verify)
    }
}

/// A session that owns its module, for a build that does not fit in one closure.
pub struct ModuleBuilder {
    parts: RefCell<(Module, State)>,
    point: Cell<InsertionPoint>,
}

impl Session for ModuleBuilder {
    fn lend(&self, edit: &mut dyn FnMut(&mut Rewriter<'_>, &mut State)) {
        let (module, state) = &mut *self.parts.borrow_mut();
        let mut rewriter = Rewriter::new(module);
        rewriter.set_point(self.point.get());
        edit(&mut rewriter, state);
        self.point.set(rewriter.point());
    }
}

impl ModuleBuilder {
    /// Builds in `module`, from `point` on.
    pub fn new(module: Module, point: InsertionPoint) -> Self {
        Self { parts: RefCell::new((module, State::default())), point: Cell::new(point) }
    }

    /// The builder.
    pub fn builder(&self) -> Builder<'_> {
        Builder { session: self }
    }

    /// The module, not yet verified as a whole, or the first mistake.
    pub fn finish(self) -> Result<Module, Diagnostic> {
        let (mut module, state) = self.parts.into_inner();
        state.finish(&mut Rewriter::new(&mut module))?;
        Ok(module)
    }
}

impl fmt::Debug for ModuleBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModuleBuilder").finish_non_exhaustive()
    }
}
