//! A whole function from its parameters, its arrays and its outputs.

use std::cell::RefCell;
use std::sync::Arc;

use hashbrown::HashMap;
use tightloop_ir::dialect::builtin;
use tightloop_ir::dialect::func::Func;
use tightloop_ir::internal::ModuleBuilder;
use tightloop_ir::{
    Attr, Block, Builder, DYNAMIC, Diagnostic, Emit, Expr, InsertionPoint, Module, NewOp, Registry, Rewriter, Type,
    Value,
};

use super::signature::{Parameter, Signature};
use super::{Lazy, Node, Origin};
use crate::shape::require;
use crate::stage::{Dialect, TOTAL};
use crate::{Array, Extent, Shape, plan};

/// Builds one kernel from [`Lazy`] arrays. Its parameters stand in the order in which they are declared.
///
/// Nobody has to place a temporary: [`Self::finish`] decides for each array whether it is computed where it is read, or
/// stored. The outputs are written last, after any code that was emitted through [`Emit`] or [`Self::builder`], and
/// those of one shape share a loop nest.
///
/// ```
/// use tightloop_ir::Type;
/// use tightloop_loop_emitter::KernelBuilder;
///
/// let k = KernelBuilder::new("softmax");
/// let x = k.input("x", Type::F32, k.dim("n"));
/// let weights = (x - x.max(&[0])).exp();
/// k.output("y", weights / weights.sum(&[0]));
/// let module = k.finish()?;
/// # Ok::<(), tightloop_ir::Diagnostic>(())
/// ```
#[derive(Debug)]
pub struct KernelBuilder {
    module: ModuleBuilder,
    /// The module's own, which it gets back once no stage is left. A cache tells modules apart by it.
    registry: Arc<Registry>,
    pub(super) dialect: Dialect,
    pub(super) func: Func,
    entry: Block,
    pub(super) nodes: RefCell<Vec<Node>>,
    /// The symbol of the global that holds each constant array.
    pub(super) constants: RefCell<HashMap<Attr, Attr>>,
    signature: RefCell<Signature>,
    /// The node of each output, and its memref.
    outputs: RefCell<Vec<(usize, Value)>>,
    /// The same, for the inputs that are overwritten.
    updates: RefCell<Vec<(usize, Value)>>,
}

impl<'k> Emit<'k> for &'k KernelBuilder {
    fn builder(&self) -> Builder<'k> {
        self.module.builder()
    }
}

/// Parameters.
impl KernelBuilder {
    /// Starts a kernel in a module of its own.
    #[track_caller]
    pub fn new(name: &str) -> Self {
        Self::in_module(Module::new(), name)
    }

    /// Starts a kernel in `module`, beside its functions and with the ops of its registry.
    #[track_caller]
    pub fn in_module(mut module: Module, name: &str) -> Self {
        let (caller, registry) = (std::panic::Location::caller(), module.registry().clone());
        let dialect = Dialect::define(&mut module);
        let location = module.file_location(caller.file(), caller.line(), caller.column());
        let mut rewriter = Rewriter::new(&mut module);
        rewriter.set_location(location);
        let func = Func::create(&mut rewriter, name, &[], &[]);
        let entry = module.body(func.op(), 0);
        Self {
            module: ModuleBuilder::new(module, InsertionPoint::End(entry)),
            registry,
            dialect,
            func,
            entry,
            nodes: RefCell::default(),
            constants: RefCell::default(),
            signature: RefCell::default(),
            outputs: RefCell::default(),
            updates: RefCell::default(),
        }
    }

    /// The builder of the kernel's body, for constants, control flow and loops written by hand.
    pub fn builder(&self) -> Builder<'_> {
        self.module.builder()
    }

    /// A size that each call takes from its arguments. All dimensions declared with it must agree, or the call fails.
    #[track_caller]
    pub fn dim(&self, name: &str) -> Expr<'_> {
        let (b, entry) = (self.builder(), self.entry);
        if name.is_empty() {
            return b.fail("expected a name for the dimension, found an empty one");
        }
        if let Some(size) = self.signature.borrow().dim_named(name) {
            return b.expr(size);
        }
        let size = b.rewrite(|rewriter| {
            rewriter.within(entry, |rewriter| {
                rewriter.at_start(entry);
                rewriter.create_value(NewOp::new(builtin::UNREALIZED_CONVERSION_CAST), Type::INDEX)
            })
        });
        self.signature.borrow_mut().dims.push((name.into(), size));
        b.expr(size)
    }

    /// [`Self::dim`] of each name.
    #[track_caller]
    pub fn dims<const N: usize>(&self, names: [&str; N]) -> [Expr<'_>; N] {
        self.builder().on_behalf_of_caller(|| names.map(|name| self.dim(name)))
    }

    /// Declares a number. Unlike a constant, it can change without compiling again.
    #[track_caller]
    pub fn scalar(&self, name: &str, ty: Type) -> Expr<'_> {
        self.parameter(Parameter::new(name, ty), ty.signless())
    }

    /// Declares an array to read.
    #[track_caller]
    pub fn input<'k>(&'k self, name: &str, element: Type, shape: impl Into<Shape<'k>>) -> Lazy<'k> {
        let (b, entry, array) = (self.builder(), self.entry, self.array(name, element, shape));
        let memref = array.base().value();
        // It may be declared in any closure, and is there for all that comes after.
        let point = b.rewrite(|rewriter| {
            let current = rewriter.current_block();
            let around = rewriter.block_owner(current).into_iter().flat_map(|owner| rewriter.ancestors(owner));
            let statement = around.into_iter().find(|&op| rewriter.parent_block(op) == Some(entry));
            let statement = statement.or_else(|| rewriter.last_op(entry)).filter(|_| current != entry);
            statement.map_or(rewriter.point(), InsertionPoint::Before)
        });
        b.on_behalf_of_caller(|| {
            b.at_point(point, || self.snapshot(memref, element, array.shape(), Origin::Input(memref)))
        })
    }

    /// Declares an array for code written by hand to read and write, such as state that lasts between calls.
    #[track_caller]
    pub fn array<'k>(&'k self, name: &str, element: Type, shape: impl Into<Shape<'k>>) -> Array<'k> {
        self.array_parameter(Parameter::new(name, element), element, shape.into())
    }

    /// Declares an array that receives `values`. `Kernel::call` takes it from the host; `Kernel::run` makes it.
    #[track_caller]
    pub fn output<'k>(&'k self, name: &str, values: Lazy<'k>) {
        self.output_of_shape(name, values, values.shape());
    }

    /// [`Self::output`], of an array that has to be row-major and without gaps.
    #[doc(hidden)]
    #[track_caller]
    pub fn dense_output<'k>(&'k self, name: &str, values: Lazy<'k>) {
        self.output_of_shape(name, values, Shape::from(values.shape().extents()).contiguous());
    }

    /// Overwrites `input` with `values`. Every formula sees the old elements; where that takes a copy of them, as it
    /// does for `k.update(x, x.reverse(&[0]))`, one is made.
    #[track_caller]
    pub fn update<'k>(&'k self, input: Lazy<'k>, values: Lazy<'k>) {
        let b = self.builder();
        let is_free = |&memref: &Value| self.updates.borrow().iter().all(|update| update.1 != memref);
        let Some(memref) =
            input.input().filter(is_free).filter(|_| input.check_kernel(self) && values.check_kernel(self))
        else {
            b.fail("expected an input that is not updated yet");
            return;
        };
        b.on_behalf_of_caller(|| {
            input.shape().require_equal(b, &values.shape(), "an input and its update");
            let values = self.map(input.shape(), |index| b.constant(input.element_type(), values.within(index)));
            self.updates.borrow_mut().push((values.node, memref));
        });
    }

    /// Makes the kernel return `value`, after those that it returns already.
    #[track_caller]
    pub fn returns<'k>(&'k self, value: Expr<'k>) {
        let value = self.builder().constant(value.ty(), value).value();
        self.signature.borrow_mut().results.push(value);
    }

    /// Promises that no formula faults, and that each reads only within the arrays that it reads while its own index
    /// is within its shape. The planner can then store any array.
    #[doc(hidden)]
    pub fn assume_total(&self) {
        let func = self.func.op();
        self.builder().rewrite(|rewriter| {
            let unit = rewriter.unit_attr();
            rewriter.set_attribute(func, TOTAL, unit);
        });
    }

    /// The module that holds the kernel as plain loops, or the first mistake with its line in the host's source.
    #[track_caller]
    pub fn finish(self) -> Result<Module, Diagnostic> {
        let registry = self.registry.clone();
        let mut module = self.finish_with(plan::plan)?;
        module.forget_definitions(registry);
        Ok(module)
    }

    /// The module as it is before planning, with an op for each array. The `Interpreter` runs it, computing each
    /// element when it is asked for, which is what every plan agrees with. It cannot be compiled.
    #[track_caller]
    pub fn finish_unplanned(self) -> Result<Module, Diagnostic> {
        self.finish_with(|_, _, _| Ok(()))
    }

    #[track_caller]
    fn finish_with(
        self,
        lower: fn(&mut Rewriter<'_>, Dialect, Func) -> Result<(), Diagnostic>,
    ) -> Result<Module, Diagnostic> {
        let (b, signature) = (self.builder(), self.signature.take());
        b.on_behalf_of_caller(|| {
            // An update comes last, so that the others need no copy of what it overwrites.
            let (outputs, updates) = (self.outputs.take(), self.updates.take());
            let lazy = |(node, memref)| (Lazy { kernel: &self, node }, memref);
            let updates = Vec::from_iter(updates.into_iter().map(lazy));
            let is_like_an_update =
                |output: &(Lazy<'_>, Value)| updates.iter().any(|it| it.0.shape().has_same_extents(&output.0.shape()));
            let (late, early): (Vec<_>, Vec<_>) = outputs.into_iter().map(lazy).partition(is_like_an_update);
            self.write(early.into_iter().chain(late).chain(updates.iter().copied()));
            b.ret(Vec::from_iter(signature.results.iter().map(|&result| b.expr(result))));
        });
        let mut module = self.module.finish()?;
        let rewriter = &mut Rewriter::new(&mut module);
        signature.apply(rewriter, self.func)?;
        rewriter.verify()?;
        lower(rewriter, self.dialect, self.func)?;
        debug_assert_eq!(module.verify().map_err(|error| format!("{error}\n{module}")), Ok(()));
        Ok(module)
    }

    /// The name of `extent`, if [`Self::dim`] made it.
    pub(super) fn dim_name(&self, extent: Extent<'_>) -> Option<String> {
        self.signature.borrow().name_of_dim(extent.as_value()?).map(String::from)
    }

    #[track_caller]
    pub(super) fn output_parameter<'k>(&'k self, name: &str, element: Type, shape: Shape<'k>) -> Array<'k> {
        let b = self.builder();
        let dynamic = shape.extents().iter().filter(|extent| extent.as_static().is_none());
        let sizes = b.on_behalf_of_caller(|| dynamic.map(|extent| extent.expr(b).value()).collect());
        self.array_parameter(Parameter { output_sizes: Some(sizes), ..Parameter::new(name, element) }, element, shape)
    }

    #[track_caller]
    fn output_of_shape<'k>(&'k self, name: &str, values: Lazy<'k>, shape: Shape<'k>) {
        if values.check_kernel(self) {
            let memref = self.output_parameter(name, values.element_type(), shape).base().value();
            self.signature.borrow_mut().parameters.last_mut().into_iter().for_each(|it| it.is_overwritten = true);
            self.outputs.borrow_mut().push((values.node, memref));
        }
    }

    #[track_caller]
    fn array_parameter<'k>(&'k self, parameter: Parameter, element: Type, shape: Shape<'k>) -> Array<'k> {
        let (b, name, element) = (self.builder(), parameter.name.clone(), element.signless());
        if b.rewrite(|module| module.width(element)).is_none() {
            let found = b.rewrite(|module| module.display_type(element).to_string());
            b.fail(format!("expected numbers as the elements of `{name}`, found {found}"));
        }
        let (sizes, layout) = shape.memref_parts();
        let dims: Vec<String> = shape.extents().iter().map(|&it| self.dim_name(it).unwrap_or_default()).collect();
        let ty = b.rewrite(|module| module.memref_type(&sizes, element, layout));
        let memref = self.parameter(Parameter { dims: Some(dims.clone()), ..parameter }, ty);
        // The call checks the sizes that have names or are static. The others are computed, so the kernel checks them.
        for (dim, extent) in shape.extents().iter().enumerate() {
            if dims[dim].is_empty() && sizes[dim] == DYNAMIC {
                let message = format!("expected dimension {dim} of `{name}` to have the size that the kernel computes");
                b.on_behalf_of_caller(|| require(memref.dim(dim).eq(extent.expr(b)), &message));
            }
        }
        Array::from_parts(memref, element, shape)
    }

    #[track_caller]
    fn parameter(&self, parameter: Parameter, ty: Type) -> Expr<'_> {
        let (b, entry) = (self.builder(), self.entry);
        self.signature.borrow_mut().parameters.push(parameter);
        b.expr(b.rewrite(|rewriter| rewriter.add_argument(entry, ty)))
    }
}
