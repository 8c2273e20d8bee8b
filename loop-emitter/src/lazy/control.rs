//! Loops and conditionals that carry arrays.
//!
//! Each carried array lives in one temporary, so an iteration allocates nothing, and one of rank 0 in a register.

use tightloop_ir::dialect::Mixed;
use tightloop_ir::{Expr, InsertionPoint, Operand};

use super::{KernelBuilder, Lazy, Origin, scope};
use crate::Array;

/// Arrays in some grouping: a [`Lazy`], arrays, vectors and tuples of those, or a type of your own.
pub trait Arrays<'k>: Clone {
    /// Calls `visit` on each array, in the same order each time.
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Lazy<'k>));
}

impl<'k> Arrays<'k> for Lazy<'k> {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        visit(self);
    }
}

impl<'k, A: Arrays<'k>> Arrays<'k> for Vec<A> {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Lazy<'k>)) {
        self.iter_mut().for_each(|arrays| arrays.visit(visit));
    }
}

impl<'k, A: Arrays<'k>, const N: usize> Arrays<'k> for [A; N] {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Lazy<'k>)) {
        self.iter_mut().for_each(|arrays| arrays.visit(visit));
    }
}

macro_rules! tuples {
    ($(($($name:ident $field:tt),*))*) => {$(
        impl<'k, $($name: Arrays<'k>),*> Arrays<'k> for ($($name,)*) {
            fn visit(&mut self, visit: &mut dyn FnMut(&mut Lazy<'k>)) {
                $(self.$field.visit(visit);)*
            }
        }
    )*};
}

tuples! { (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) }

fn flatten<'k>(arrays: &mut impl Arrays<'k>) -> Vec<Lazy<'k>> {
    let mut all = Vec::new();
    arrays.visit(&mut |array| all.push(*array));
    all
}

/// Control flow. Each closure runs once, now.
impl KernelBuilder {
    /// Starts from `state` and applies `step` for as long as `goes_on`, a boolean of rank 0, holds. Each array keeps its
    /// shape and its type.
    #[track_caller]
    pub fn iterate<'k, A: Arrays<'k>>(
        &'k self,
        state: A,
        goes_on: impl FnOnce(A) -> Lazy<'k>,
        step: impl FnOnce(A) -> A,
    ) -> A {
        let (b, caller) = (self.builder(), self.builder().client().or(Some(std::panic::Location::caller())));
        let (variables, scalars) = b.on_behalf_of(caller, || Variables::holding(self, state));
        let test = |scalars: Vec<Expr<'k>>| {
            let goes_on = goes_on(b.on_behalf_of(caller, || variables.read(&scalars, Access::Shared)));
            b.on_behalf_of(caller, || goes_on.at(()))
        };
        let last = b.while_loop(scalars, test, |scalars| {
            let next = step(b.on_behalf_of(caller, || variables.read(&scalars, Access::Owned)));
            b.on_behalf_of(caller, || variables.assign(next))
        });
        b.on_behalf_of(caller, || variables.read(&last, Access::Owned))
    }

    /// Starts from `state` and applies `step` `count` times. It also gets the number of the step.
    #[track_caller]
    pub fn repeat<'k, A: Arrays<'k>>(
        &'k self,
        count: impl Operand<'k>,
        state: A,
        step: impl FnOnce(Expr<'k>, A) -> A,
    ) -> A {
        self.repeat_between(0, count, state, step)
    }

    /// [`Self::repeat`], with steps that are numbered from `start` up to `end`.
    #[doc(hidden)]
    #[track_caller]
    pub fn repeat_between<'k, A: Arrays<'k>>(
        &'k self,
        start: impl Operand<'k>,
        end: impl Operand<'k>,
        state: A,
        step: impl FnOnce(Expr<'k>, A) -> A,
    ) -> A {
        let (b, caller) = (self.builder(), self.builder().client().or(Some(std::panic::Location::caller())));
        let (variables, scalars) = b.on_behalf_of(caller, || Variables::holding(self, state));
        let last = b.range(start, end).fold(scalars, |number, scalars| {
            let next = step(number, b.on_behalf_of(caller, || variables.read(&scalars, Access::Owned)));
            b.on_behalf_of(caller, || variables.assign(next))
        });
        b.on_behalf_of(caller, || variables.read(&last, Access::Owned))
    }

    /// The arrays of `then` if `condition` holds, else those of `otherwise`, which have the same shapes and types.
    #[track_caller]
    pub fn choose<'k, A: Arrays<'k>>(
        &'k self,
        condition: impl Operand<'k>,
        then: impl FnOnce() -> A,
        otherwise: impl FnOnce() -> A,
    ) -> A {
        let (b, caller) = (self.builder(), self.builder().client().or(Some(std::panic::Location::caller())));
        let (outside, variables) = (b.current_block(), std::cell::OnceCell::new());
        let give = |arrays: A| {
            let declare = || Variables::before_statement(self, outside, arrays.clone());
            b.on_behalf_of(caller, || variables.get_or_init(declare).assign(arrays.clone()))
        };
        let scalars = b.if_else(condition, || give(then()), || give(otherwise()));
        let variables = variables.into_inner().expect("both branches are emitted, even in a failed build");
        b.on_behalf_of(caller, || variables.read(&scalars, Access::Owned))
    }
}

/// Where control flow keeps some arrays.
pub struct Variables<'k, A> {
    kernel: &'k KernelBuilder,
    /// Arrays of the shapes and the types, in the grouping.
    pattern: A,
    /// One for each array that is not of rank 0.
    temporaries: Vec<Array<'k>>,
}

/// For a front end whose branches change arrays in place. None of them may be of rank 0.
impl<'k> Variables<'k, Vec<Lazy<'k>>> {
    /// Variables that hold `arrays`.
    pub fn new(kernel: &'k KernelBuilder, arrays: Vec<Lazy<'k>>) -> Self {
        Self::holding(kernel, arrays).0
    }

    /// The arrays that they hold now.
    pub fn get(&self) -> Vec<Lazy<'k>> {
        self.read(&[], Access::Owned)
    }

    /// Makes them hold `arrays`.
    pub fn set(&self, arrays: Vec<Lazy<'k>>) {
        self.assign(arrays);
    }
}

/// Whether the code that reads a variable is the last to need what is in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Shared,
    Owned,
}

impl<'k, A: Arrays<'k>> Variables<'k, A> {
    /// Variables that hold `pattern`, and the values of the arrays of rank 0.
    fn holding(kernel: &'k KernelBuilder, mut pattern: A) -> (Self, Vec<Expr<'k>>) {
        let (scalars, arrays): (Vec<_>, Vec<_>) = flatten(&mut pattern).into_iter().partition(|it| it.rank() == 0);
        let scalars = scalars.iter().map(|scalar| scalar.at(())).collect();
        (Self { kernel, pattern, temporaries: kernel.temporaries_holding(&arrays) }, scalars)
    }

    /// Variables for arrays like `pattern`, declared in the block `outside`, before the statement that is being built.
    fn before_statement(kernel: &'k KernelBuilder, outside: tightloop_ir::Block, mut pattern: A) -> Self {
        let (b, dialect) = (kernel.builder(), kernel.dialect);
        let arrays = Vec::from_iter(flatten(&mut pattern).into_iter().filter(|array| array.rank() > 0));
        let extents = arrays.iter().flat_map(|array| array.with_node(|node| node.extents.clone()));
        let sizes = Vec::from_iter(extents.filter_map(Mixed::as_value));
        let statement = b.rewrite(|rewriter| {
            let statement = rewriter
                .block_owner(rewriter.current_block())
                .filter(|&op| rewriter.parent_block(op) == Some(outside))?;
            sizes.iter().all(|&size| scope::move_out_of(rewriter, dialect, size, statement)).then_some(statement)
        });
        if statement.is_none() {
            b.fail("expected arrays whose sizes do not depend on what a branch computes");
        }
        let declare = || arrays.iter().map(|array| kernel.temporary(array.element_type(), &array.shape())).collect();
        Self { kernel, pattern, temporaries: b.at_point(statement.map_or(b.point(), InsertionPoint::Before), declare) }
    }

    /// The arrays that the variables hold now, where `scalars` are those of rank 0.
    fn read(&self, scalars: &[Expr<'k>], access: Access) -> A {
        let (mut arrays, mut scalars, mut temporaries) =
            (self.pattern.clone(), scalars.iter(), self.temporaries.iter());
        arrays.visit(&mut |array| {
            let (k, ty) = (self.kernel, array.element_type());
            let held = match (array.rank(), access) {
                (0, _) => scalars.next().map(|&scalar| k.map((), |_| scalar).typed(ty)),
                (_, Access::Owned) => temporaries.next().map(|temporary| k.contents(temporary, ty)),
                _ => temporaries.next().map(|it| k.snapshot(it.base().value(), ty, it.shape(), Origin::Memory)),
            };
            *array = held.unwrap_or(*array);
        });
        arrays
    }

    /// Makes the variables hold `arrays`, and gives the values of those of rank 0.
    fn assign(&self, mut arrays: A) -> Vec<Expr<'k>> {
        let (b, old, new) = (self.kernel.builder(), flatten(&mut self.pattern.clone()), flatten(&mut arrays));
        if old.len() != new.len() {
            b.fail(format!("expected {} arrays, found {}", old.len(), new.len()));
        }
        for (old, new) in old.iter().zip(&new).filter(|(_, new)| new.check_kernel(self.kernel)) {
            if old.element_type() != new.element_type() {
                b.fail(format!("expected an array to keep its type {}, found {}", old.type_name(), new.type_name()));
            }
            old.shape().require_equal(b, &new.shape(), "an array and what takes its place");
        }
        if b.has_failed() {
            return Vec::new();
        }
        let (scalars, arrays): (Vec<_>, Vec<_>) = new.into_iter().partition(|array| array.rank() == 0);
        let scalars = scalars.iter().map(|scalar| scalar.at(())).collect();
        let pairs = arrays.into_iter().zip(self.temporaries.iter().map(|temporary| temporary.base().value()));
        self.kernel
            .write(pairs.filter(|&(array, memref)| array.with_node(|it| it.origin != Origin::Temporary(memref))));
        scalars
    }
}
