//! Building IR as ordinary Rust expressions.
//!
//! A [`Builder`] and its [`Expr`]s are `Copy` and share one insertion point, so calls nest and operators work. No call
//! returns a `Result`: the first mistake is recorded with its line in the host's source, later calls do nothing, and
//! the build as a whole returns it.

mod blocks;
mod cast;
mod control;
mod emit;
mod expr;
mod function;
mod known;
mod loops;
mod memory;
mod operand;
mod session;
mod sign;
mod total;
mod values;

use std::fmt;

pub use blocks::Phi;
pub use emit::Emit;
pub use expr::Expr;
pub use function::Function;
pub use loops::{ForLoop, OpenLoop};
pub use operand::Operand;
pub use session::ModuleBuilder;
pub use values::{Outcome, Values, flatten};

use crate::dialect::{cf, ub, vector};
use crate::{Block, FastMath, InsertionPoint, Mapping, NewOp, Op, Rewriter, Traits, Type, Value};
use session::Session;

/// Makes ops at an insertion point. [`Module::build`](crate::Module::build) and [`Rewriter::build`] lend one out.
///
/// Arithmetic is on [`Expr`], and LLVM's vocabulary on [`Emit`].
///
/// ```
/// use tightloop_ir::{Module, Type};
///
/// let mut module = Module::new();
/// module.build(|b| {
///     b.function("sum_of_squares", &[Type::INDEX], |args| {
///         b.range(0, args[0]).fold(b.constant(Type::F64, 0), |i, sum| sum + i.ucast(Type::F64).powi(2))
///     });
/// })?;
/// # Ok::<(), tightloop_ir::Diagnostic>(())
/// ```
#[derive(Clone, Copy)]
pub struct Builder<'b> {
    session: &'b dyn Session,
}

impl fmt::Debug for Builder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").finish_non_exhaustive()
    }
}

/// Values.
impl<'b> Builder<'b> {
    /// `value` as an expression of type `ty`. A literal fills every lane of a vector type; an expression must have
    /// that type already.
    #[track_caller]
    pub fn constant(self, ty: Type, value: impl Operand<'b>) -> Expr<'b> {
        self.make(|cx| cx.typed(value.raw(), ty.signless()))
    }

    /// `value` as an expression of type `index`.
    #[track_caller]
    pub fn index(self, value: impl Operand<'b>) -> Expr<'b> {
        self.constant(Type::INDEX, value)
    }

    /// A value of type `ty` that must not be looked at, such as a struct whose fields are yet to be inserted.
    #[track_caller]
    pub fn poison(self, ty: Type) -> Expr<'b> {
        self.make(|cx| cx.value(NewOp::new(ub::POISON), ty))
    }

    /// A value of the module being built, as an expression.
    pub fn expr(self, value: Value) -> Expr<'b> {
        Expr { builder: self, value }
    }

    /// The operands of `op`.
    pub fn operands(self, op: Op) -> Vec<Expr<'b>> {
        self.with(|cx| self.exprs(cx.operands(op)))
    }

    fn exprs(self, values: &[Value]) -> Vec<Expr<'b>> {
        values.iter().map(|&value| self.expr(value)).collect()
    }
}

/// Ops.
impl<'b> Builder<'b> {
    /// Makes and checks any op without regions, a host's own included, and returns its results.
    #[track_caller]
    pub fn op(self, new: NewOp<'_>) -> Vec<Expr<'b>> {
        self.make_many(new.result_count(), |cx| cx.op(new))
    }

    /// [`Self::op`] with regions: one for each list in `arguments`, of one block that takes those types. `body` gets
    /// the position of each region and its arguments, and emits its code, the terminator included.
    #[track_caller]
    pub fn op_with_regions(
        self,
        new: NewOp<'_>,
        arguments: &[&[Type]],
        mut body: impl FnMut(usize, &[Expr<'b>]),
    ) -> Vec<Expr<'b>> {
        let (count, outer) = (new.result_count(), self.point());
        let op = self.attempt(|cx| Ok(cx.create(new.regions(arguments.len()))));
        for (position, types) in arguments.iter().enumerate() {
            let region = op.map(|op| self.with(|cx| cx.regions(op)[position]));
            let block = region.map(|region| self.with(|cx| cx.create_block(region, types)));
            body(position, &block.map_or_else(|| vec![self.stand_in(); types.len()], |block| self.enter(block)));
        }
        self.set_point(outer);
        self.make_many(count, |cx| cx.check(op.ok_or(control::UNFINISHED)?))
    }

    /// Prints a number or a vector on a line of its own when the code runs, where `vector.print` prints.
    #[track_caller]
    pub fn print(self, value: impl Operand<'b>) {
        self.attempt(|cx| {
            let value = cx.resolve(value.raw(), None)?;
            cx.op(NewOp::new(vector::PRINT).operands(&[value]))
        });
    }

    /// Copies the ops of `block`, with `arguments` in place of its own, and returns the operands of its terminator.
    #[track_caller]
    pub fn inline(self, block: Block, arguments: &[Expr<'b>]) -> Vec<Expr<'b>> {
        let (terminator, count) = self.with(|cx| {
            let terminator = cx.last_op(block).filter(|&op| cx.has_traits(op, Traits::TERMINATOR));
            (terminator, terminator.map_or(0, |op| cx.operands(op).len()))
        });
        let yielded = self.attempt(|cx| {
            let (arguments, parameters) = (cx.values(arguments)?, cx.arguments(block).to_vec());
            cx.expect_types("block arguments", &cx.types_of(&parameters), &arguments)?;
            let mut mapping = Mapping::new();
            mapping.insert_all(&parameters, &arguments);
            for op in cx.ops(block).filter(|&op| Some(op) != terminator).collect::<Vec<_>>() {
                cx.clone_op(op, &mut mapping);
            }
            Ok(self.exprs(&mapping.get_all(terminator.map_or(&[], |op| cx.operands(op)))))
        });
        yielded.unwrap_or_else(|| vec![self.stand_in(); count])
    }

    /// Makes the running kernel stop with `message` unless `condition` holds.
    #[track_caller]
    pub fn assert(self, condition: impl Operand<'b>, message: &str) {
        self.attempt(|cx| {
            let condition = cx.typed(condition.raw(), Type::I1)?;
            Ok(cf::assert(cx, condition, message))
        });
    }

    /// Gives the float ops that `emit` makes the liberties of `flags`, in place of the current ones.
    pub fn with_fastmath<T>(self, flags: FastMath, emit: impl FnOnce() -> T) -> T {
        let outer = self.with(|cx| std::mem::replace(&mut cx.state.fastmath, flags));
        let result = emit();
        self.with(|cx| cx.state.fastmath = outer);
        result
    }

    /// Fails the build with `message` and the caller's line, unless it has failed already. Returns a stand-in for the
    /// value that could not be made.
    #[track_caller]
    pub fn fail(self, message: impl Into<String>) -> Expr<'b> {
        self.make(|_| Err(message.into()))
    }

    /// Lends out the rewriter underneath, to make types and attributes or to edit without checks. `edit` is `Send`
    /// so that it cannot capture a builder, which would then be in use twice.
    #[track_caller]
    pub fn rewrite<T>(self, edit: impl FnOnce(&mut Rewriter<'_>) -> T + Send) -> T {
        let caller = std::panic::Location::caller();
        self.with(|cx| {
            cx.locate(caller);
            edit(cx)
        })
    }
}

/// The insertion point.
impl Builder<'_> {
    /// Where new ops go.
    pub fn point(self) -> InsertionPoint {
        self.with(|cx| cx.point())
    }

    /// Sets where new ops go.
    pub fn set_point(self, point: InsertionPoint) {
        self.with(|cx| cx.set_point(point));
    }

    /// Runs `emit` with new ops going to `point`, then puts the insertion point back.
    pub fn at_point<T>(self, point: InsertionPoint, emit: impl FnOnce() -> T) -> T {
        let outer = self.point();
        self.set_point(point);
        let result = emit();
        self.set_point(outer);
        result
    }
}
