//! Counted loops.

use super::operand::{IntoRaw, Raw};
use super::sign::Sign;
use super::values::{flatten, regroup};
use super::{Builder, Expr, Operand, Outcome, Values};
use crate::dialect::{LoopHints, scf};
use crate::{InsertionPoint, Op, Type};

/// A counted loop that is not emitted yet; [`Builder::range`] makes one. Its bounds are compared as signed.
#[derive(Clone)]
#[must_use]
pub struct ForLoop<'b> {
    builder: Builder<'b>,
    /// The start, the end and the step.
    bounds: [Raw<'b>; 3],
    counter: Type,
    name: Option<String>,
    unroll: Option<u32>,
    vectorize: bool,
}

/// A loop that is emitted, with a body that is yet to be filled.
#[derive(Clone, Copy, Debug)]
pub struct OpenLoop<'b> {
    index: Expr<'b>,
    points: [InsertionPoint; 3],
}

impl<'b> Builder<'b> {
    /// The loop from `start` up to but not including `end`. It counts in the type of its bounds, or in `index` if
    /// they are all Rust numbers.
    pub fn range(self, start: impl Operand<'b>, end: impl Operand<'b>) -> ForLoop<'b> {
        let bounds = [start.raw(), end.raw(), 1.raw()];
        ForLoop { builder: self, bounds, counter: Type::INDEX, name: None, unroll: None, vectorize: true }
    }
}

/// Settings.
impl<'b> ForLoop<'b> {
    /// Sets the step, which must be positive.
    pub fn step(mut self, step: impl Operand<'b>) -> Self {
        self.bounds[2] = step.raw();
        self
    }

    /// Sets the type to count in when all bounds are Rust numbers.
    pub fn counting_in(mut self, ty: Type) -> Self {
        self.counter = ty;
        self
    }

    /// Names the loop in listings.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Asks the optimizer for this many iterations in each trip; 1 forbids unrolling.
    pub fn unroll(mut self, factor: u32) -> Self {
        self.unroll = Some(factor);
        self
    }

    /// Keeps the vectorizer off this loop.
    pub fn no_vectorize(mut self) -> Self {
        self.vectorize = false;
        self
    }
}

/// Emitting. Each closure may return any [`Outcome`].
impl<'b> ForLoop<'b> {
    /// Runs the code of `body` for each index.
    #[track_caller]
    pub fn for_each<R: Outcome<'b, Values = ()>>(self, body: impl FnOnce(Expr<'b>) -> R) -> R::Of<()> {
        self.fold((), |index, ()| body(index))
    }

    /// Carries values from `init` through each iteration, and gives the last ones.
    #[track_caller]
    pub fn fold<V: Values<'b>, R: Outcome<'b, Values = V>>(
        self,
        mut init: V,
        body: impl FnOnce(Expr<'b>, V) -> R,
    ) -> R::Of<V> {
        let builder = self.builder;
        let op = self.create(&flatten(&mut init));
        let result = builder.fill(op, 0, scf::YIELD, |arguments| match arguments {
            [index, carried @ ..] => body(*index, regroup(init, carried)),
            [] => body(builder.stand_in(), init),
        });
        R::from_result(match result {
            Ok(values) => Ok(builder.close(op, values)),
            Err(error) => Err(error),
        })
    }

    /// [`Self::for_each`], where `body` also gets an `i1` that holds in the first iteration.
    #[track_caller]
    pub fn for_each_flagged<R: Outcome<'b, Values = ()>>(
        self,
        body: impl FnOnce(Expr<'b>, Expr<'b>) -> R,
    ) -> R::Of<()> {
        let start = self.bounds[0];
        self.for_each(|index| body(index, index.eq(start)))
    }

    /// [`Self::for_each`] with the first iteration standing before the loop, under a test that there is one. `body`
    /// is called twice: with `true` for that iteration and with `false` for the rest.
    #[track_caller]
    pub fn for_each_peeled<R: Outcome<'b, Values = ()>>(
        mut self,
        mut body: impl FnMut(Expr<'b>, bool) -> R,
    ) -> R::Of<()> {
        let builder = self.builder;
        let [start, end, step] = self.resolve_bounds();
        // The smaller of the two, so that a step past the end cannot wrap around.
        let second = start + step.umin(end - start);
        self.bounds = [second.raw(), end.raw(), step.raw()];
        R::from_result(builder.if_then(start.slt(end), || {
            body(start, true).into_result()?;
            self.for_each(|index| body(index, false).into_result())
        }))
    }

    /// Emits the loop with an empty body, and leaves the insertion point inside it.
    #[track_caller]
    pub fn open(self) -> OpenLoop<'b> {
        let (builder, mut index) = (self.builder, None);
        let op = self.create(&[]);
        let Ok(()) = builder.fill(op, 0, scf::YIELD, |arguments| index = arguments.first().copied());
        let exit = builder.point();
        let points = builder.with(|cx| {
            let op = op?;
            Some([InsertionPoint::Before(op), InsertionPoint::Before(cx.last_op(cx.body(op, 0))?), exit])
        });
        let points = points.unwrap_or([exit; 3]);
        builder.set_point(points[1]);
        OpenLoop { index: index.unwrap_or_else(|| builder.stand_in()), points }
    }

    #[track_caller]
    fn resolve_bounds(&self) -> [Expr<'b>; 3] {
        let builder = self.builder;
        let given =
            self.bounds.iter().find_map(|bound| if let Raw::Expr(expr) = bound { Some(expr.ty()) } else { None });
        let (ty, [start, end, step]) = (given.unwrap_or(self.counter), self.bounds);
        builder.attempt(|cx| cx.expect_sign(&self.bounds, ty, Some(Sign::Signed)));
        [builder.constant(ty, start), builder.constant(ty, end), builder.constant(ty, step)]
    }

    #[track_caller]
    fn create(self, inits: &[Expr<'b>]) -> Option<Op> {
        let bounds = self.resolve_bounds();
        if let Some(step @ ..=0) = bounds[2].as_constant() {
            self.builder.fail(format!("expected a positive step, found {step}"));
        }
        self.builder.attempt(|cx| {
            let inits = cx.values(inits)?;
            let op = scf::For::create(cx, bounds.map(Expr::value), &inits).op();
            let name = self.name.map(|name| cx.string_attr(&name));
            cx.set_attribute(op, "tightloop.name", name);
            let unroll = self.unroll.map(|factor| factor.max(1).into());
            LoopHints { unroll, stays_scalar: !self.vectorize, ..LoopHints::default() }.set(cx, op);
            Ok(op)
        })
    }
}

impl std::fmt::Debug for ForLoop<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ForLoop").field("name", &self.name).finish_non_exhaustive()
    }
}

impl<'b> OpenLoop<'b> {
    /// The loop's counter.
    pub fn index(self) -> Expr<'b> {
        self.index
    }

    /// The point just before the loop.
    pub fn before(self) -> InsertionPoint {
        self.points[0]
    }

    /// The end of the body.
    pub fn inside(self) -> InsertionPoint {
        self.points[1]
    }

    /// The point after the loop.
    pub fn exit(self) -> InsertionPoint {
        self.points[2]
    }
}
