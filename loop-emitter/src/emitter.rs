//! A loop for every element of a shape.

use tightloop_ir::internal::flatten;
use tightloop_ir::{Builder, Expr, ForLoop, Outcome, Type, Values};

use crate::{Array, InLayoutOrder, Index, Nest, NestPlan, Nesting, Shape};

/// Emits a loop nest over a shape. A scalar shape needs no loop, and an empty one runs nothing.
///
/// The closures emit the code for one element, and may return any [`Outcome`]: an error of theirs is passed on.
///
/// ```
/// use tightloop_ir::{DYNAMIC, Layout, Module, Type};
/// use tightloop_loop_emitter::{Array, LoopEmitter};
///
/// let mut module = Module::new();
/// let matrix = module.memref_type(&[DYNAMIC, DYNAMIC], Type::F32, Layout::Identity);
/// module.build(|b| {
///     b.function("transpose", &[matrix, matrix], |args| {
///         let (x, y) = (Array::new(args[0]), Array::new(args[1]));
///         LoopEmitter::new(b, y.shape()).fill(&y, |i| x.read([i[1], i[0]]));
///     });
/// })?;
/// # Ok::<(), tightloop_ir::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct LoopEmitter<'b, N = InLayoutOrder> {
    plan: NestPlan<'b>,
    nesting: N,
}

impl<'b> LoopEmitter<'b> {
    /// Loops over all of `shape`, in the order of its layout.
    pub fn new(b: Builder<'b>, shape: impl Into<Shape<'b>>) -> Self {
        let shape: Shape<'b> = shape.into();
        let dims = shape.major_to_minor();
        let plan =
            NestPlan { builder: b, shape, dims, name: None, counter: Type::INDEX, unroll: None, vectorize: true };
        Self { plan, nesting: InLayoutOrder }
    }

    /// Carries values from `init` through every element, and gives the last ones.
    #[track_caller]
    pub fn fold<V: Values<'b>, R: Outcome<'b, Values = V>>(
        &self,
        init: V,
        body: impl FnOnce(&Index<'b>, V) -> R,
    ) -> R::Of<V> {
        let (plan, b) = (&self.plan, self.plan.builder);
        let host = b.client();
        R::from_result(b.on_behalf_of_caller(|| {
            let loops = Vec::from_iter(plan.dims.iter().map(|&dim| plan.whole(dim)));
            fold_nest(&loops, Vec::new(), init, |counters, carried| {
                let index = plan.index(counters);
                b.on_behalf_of(host, || body(&index, carried)).into_result()
            })
        }))
    }
}

fn fold_nest<'b, V: Values<'b>, E>(
    loops: &[ForLoop<'b>],
    mut counters: Vec<Expr<'b>>,
    init: V,
    body: impl FnOnce(&[Expr<'b>], V) -> Result<V, E>,
) -> Result<V, E> {
    let Some((outermost, inner)) = loops.split_first() else { return body(&counters, init) };
    outermost.clone().fold(init, |counter, carried| {
        counters.push(counter);
        fold_nest(inner, counters, carried, body)
    })
}

/// Settings.
impl<'b, N> LoopEmitter<'b, N> {
    /// Names the loops in listings: `name.0` is the one over dimension 0.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.plan.name = Some(name.into());
        self
    }

    /// Loops over `dims` only. The index is 0 in the others, for [`Index::with`] to replace.
    #[track_caller]
    pub fn only(mut self, dims: &[usize]) -> Self {
        self.plan.shape.check_dims(self.plan.builder, dims);
        self.plan.dims.retain(|dim| dims.contains(dim));
        self
    }

    /// Loops over all but `dims`, as the outer loops of a reduction or a dot product do.
    #[track_caller]
    pub fn except(mut self, dims: &[usize]) -> Self {
        self.plan.shape.check_dims(self.plan.builder, dims);
        self.plan.dims.retain(|dim| !dims.contains(dim));
        self
    }

    /// Counts in the integer type `ty`, which every extent must fit as a signed number. Coordinates remain `index`.
    pub fn counting_in(mut self, ty: Type) -> Self {
        self.plan.counter = ty;
        self
    }

    /// Asks the optimizer to unroll the innermost loop this many times; 1 forbids it.
    pub fn unroll(mut self, factor: u32) -> Self {
        self.plan.unroll = Some(factor);
        self
    }

    /// Keeps the vectorizer off these loops.
    pub fn no_vectorize(mut self) -> Self {
        self.plan.vectorize = false;
        self
    }

    /// Lets `nesting` lay out the loops.
    pub fn nested<M: Nesting<'b>>(self, nesting: M) -> LoopEmitter<'b, M> {
        LoopEmitter { plan: self.plan, nesting }
    }
}

/// Emitting.
impl<'b, N: Nesting<'b>> LoopEmitter<'b, N> {
    /// Runs the code of `body` for each element.
    #[track_caller]
    pub fn for_each<R: Outcome<'b, Values = ()>>(&self, mut body: impl FnMut(&Index<'b>) -> R) -> R::Of<()> {
        let (b, nest) = (self.plan.builder, self.open());
        let result = nest.indices().iter().try_for_each(|index| body(index).into_result());
        if result.is_err() {
            b.fail("the body of a loop nest failed, and left its code unfinished");
        }
        b.set_point(nest.exit());
        R::from_result(result)
    }

    /// Sets each element of `target` to what `generator` gives for its index.
    #[track_caller]
    pub fn fill<R: Outcome<'b, Values = Expr<'b>>>(
        &self,
        target: &Array<'b>,
        generator: impl FnMut(&Index<'b>) -> R,
    ) -> R::Of<()> {
        self.fill_all(&[target], generator)
    }

    /// Fills several arrays in one pass, from a `generator` that gives one value for each. It is an error if their
    /// number, shapes or types disagree.
    #[track_caller]
    pub fn fill_all<R: Outcome<'b>>(
        &self,
        targets: &[&Array<'b>],
        mut generator: impl FnMut(&Index<'b>) -> R,
    ) -> R::Of<()> {
        let (b, shape) = (self.plan.builder, &self.plan.shape);
        b.on_behalf_of_caller(|| {
            targets.iter().for_each(|it| shape.require_equal(b, it.shape(), "a nest and its output"))
        });
        let (nest, mut result) = (self.open(), Ok(()));
        for index in nest.indices() {
            match generator(index).into_result().map(|mut values| flatten(&mut values)) {
                Ok(values) if values.len() == targets.len() => {
                    b.on_behalf_of_caller(|| targets.iter().zip(values).for_each(|(it, value)| it.write(index, value)));
                }
                Ok(values) => {
                    b.fail(format!("expected a value for each of {} outputs, found {}", targets.len(), values.len()));
                }
                Err(error) => {
                    b.fail(FAILED_GENERATOR);
                    result = Err(error);
                    break;
                }
            }
        }
        b.set_point(nest.exit());
        R::from_result(result)
    }

    /// Emits the loops with an empty body, and leaves the insertion point inside it. Go on from [`Nest::exit`].
    #[track_caller]
    pub fn open(&self) -> Nest<'b> {
        Nest::open(&self.plan, &self.nesting)
    }
}

pub(crate) const FAILED_GENERATOR: &str = "a generator failed, and left its code unfinished";
