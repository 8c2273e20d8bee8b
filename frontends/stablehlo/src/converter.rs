//! Running through the ops of a function, with a map from its values to stages. Calls are inlined on the way.

use std::cell::{Cell, RefCell};

use hashbrown::HashMap;
use tightloop_ir::dialect::func;
use tightloop_ir::{
    Block, Builder, Diagnostic, DiagnosticKind, Expr, Interface, Location, Module, Op, SymbolTable, Value, limits,
};
use tightloop_loop_emitter::{KernelBuilder, Lazy, Shape};

use crate::counts::Counts;
use crate::flow::{Flow, live_ops};
use crate::repeats::{Key, Repeats, Token};
use crate::site::{Checked, Site, ensure};
use crate::types::{self, Tensor};

/// The most regions and calls around an op.
const MAX_DEPTH: usize = 2 * limits::REGION_DEPTH;

/// Checks the constraints of an op, and gives its meaning. The verifier calls it too, and drops the meaning.
pub(crate) type Rule = for<'m> fn(Site<'m>) -> Checked<Meaning<'m>>;

/// The results of an op, from its operands. In both lists a tuple stands as its tensors.
pub(crate) type Meaning<'m> = Box<dyn for<'k> FnOnce(&Converter<'k>, &[Data<'k>]) -> Vec<Data<'k>> + 'm>;

/// What every op of this front end answers.
pub(crate) struct Definition {
    pub(crate) rule: Rule,
    /// The number of regions; `None` for one or more.
    pub(crate) regions: Option<usize>,
}

impl Interface for Definition {
    fn verify(&self, module: &Module, op: Op) -> Checked {
        let site = Site::new(module, op);
        module.operands(op).iter().chain(module.results(op)).try_for_each(|&value| site.supports(module.ty(value)))?;
        ensure!(site, module.successors(op).is_empty(), "needs no successors, found {}", module.successors(op).len());
        let found = module.regions(op).len();
        let wanted = self.regions.unwrap_or(found.max(1));
        ensure!(site, found == wanted, "needs {wanted} regions, found {found}");
        (self.rule)(site).map(drop)
    }
}

/// The meaning of an op with any number of results.
pub(crate) fn several<'m>(
    results: impl for<'k> FnOnce(&Converter<'k>, &[Data<'k>]) -> Vec<Data<'k>> + 'm,
) -> Checked<Meaning<'m>> {
    Ok(Box::new(results))
}

/// The meaning of an op with one result.
pub(crate) fn single<'m>(
    result: impl for<'k> FnOnce(&Converter<'k>, &[Data<'k>]) -> Data<'k> + 'm,
) -> Checked<Meaning<'m>> {
    several(|cx, operands| vec![result(cx, operands)])
}

/// The meaning of an op whose `result` has, at each index, what `element` makes of the operands.
pub(crate) fn formula<'m>(
    result: Tensor<'m>,
    element: impl for<'k> FnOnce(&Converter<'k>, &[Data<'k>], &[Expr<'k>]) -> Expr<'k> + 'm,
) -> Checked<Meaning<'m>> {
    single(move |cx, operands| cx.tabulate(result.shape, |index| element(cx, operands, index)))
}

/// The meaning of an op whose `result` has, at each index, what `element` makes of the operands' elements there.
pub(crate) fn pointwise<'m>(
    result: Tensor<'m>,
    element: impl for<'k> FnOnce(&Converter<'k>, &[Expr<'k>]) -> Expr<'k> + 'm,
) -> Checked<Meaning<'m>> {
    single(move |cx, operands| cx.zip(result.shape, operands, |elements| element(cx, elements)))
}

/// A tensor under conversion. Its elements are signless: the op that reads it knows their class.
#[derive(Clone, Copy)]
pub(crate) enum Data<'k> {
    /// Rank 0 is computed where it stands, so that counters, indices and the regions of reductions are plain arithmetic.
    Scalar(Expr<'k>),
    /// The same element everywhere, and the position of its shape in the converter's list.
    Splat(Expr<'k>, usize),
    Array(Lazy<'k>),
}

impl<'k> From<Lazy<'k>> for Data<'k> {
    fn from(array: Lazy<'k>) -> Self {
        if array.shape().rank() == 0 { Self::Scalar(array.at(&[] as &[Expr<'k>])) } else { Self::Array(array) }
    }
}

impl<'k> Data<'k> {
    /// The element at `index`, which has to be inside the tensor. Rank 0 has the same at any.
    pub(crate) fn at(self, index: &[Expr<'k>]) -> Expr<'k> {
        match self {
            Self::Scalar(scalar) | Self::Splat(scalar, _) => scalar,
            Self::Array(array) => array.at(index),
        }
    }

    /// The element, if it is known to be the same everywhere.
    pub(crate) fn as_splat(self) -> Option<Expr<'k>> {
        (!matches!(self, Self::Array(_))).then(|| self.scalar())
    }

    /// The one element of a tensor of rank 0.
    pub(crate) fn scalar(self) -> Expr<'k> {
        self.at(&[])
    }

    fn identity(self) -> Token {
        match self {
            Self::Scalar(scalar) | Self::Splat(scalar, _) => Token::Value(scalar.value()),
            Self::Array(array) => Token::Array(array.id()),
        }
    }

    pub(crate) fn of_all(arrays: Vec<Lazy<'k>>) -> Vec<Self> {
        arrays.into_iter().map(Self::from).collect()
    }
}

pub(crate) fn shape_of<'k>(sizes: &[i64]) -> Shape<'k> {
    Shape::new(sizes.iter().map(|&size| size as usize))
}

pub(crate) struct Converter<'k> {
    pub(crate) k: &'k KernelBuilder,
    pub(crate) b: Builder<'k>,
    pub(crate) counts: Counts<'k>,
    pub(crate) flow: Flow<'k>,
    module: &'k Module,
    symbols: &'k SymbolTable,
    /// Those of the splats.
    shapes: RefCell<Vec<Shape<'k>>>,
    values: RefCell<HashMap<Value, Vec<Data<'k>>>>,
    repeats: RefCell<Repeats<Vec<Data<'k>>>>,
    /// The blocks that are being converted, outermost first.
    open: RefCell<Vec<Block>>,
    /// What the innermost op that is being converted answers to.
    location: Cell<Location>,
    converted: Cell<usize>,
    error: RefCell<Option<Diagnostic>>,
}

/// Stages.
impl<'k> Converter<'k> {
    /// The tensor of `shape` that has what `element` gives at each index.
    pub(crate) fn tabulate(&self, shape: &[i64], element: impl FnOnce(&[Expr<'k>]) -> Expr<'k>) -> Data<'k> {
        match shape.iter().all(|&size| size == 1) {
            true => self.splat(shape, element(&Vec::from_iter(shape.iter().map(|_| self.b.index(0))))),
            false => Data::Array(self.k.map(shape_of(shape), |index| element(index))),
        }
    }

    /// The tensor of `shape` that has `element` everywhere.
    pub(crate) fn splat(&self, shape: &[i64], element: Expr<'k>) -> Data<'k> {
        if shape.is_empty() {
            return Data::Scalar(element);
        }
        let shapes = &mut *self.shapes.borrow_mut();
        shapes.push(shape_of(shape));
        Data::Splat(element, shapes.len() - 1)
    }

    /// The tensor of `shape` that has what `combine` makes of the elements of `operands` at each index.
    pub(crate) fn zip(
        &self,
        shape: &[i64],
        operands: &[Data<'k>],
        combine: impl FnOnce(&[Expr<'k>]) -> Expr<'k>,
    ) -> Data<'k> {
        match operands.iter().map(|operand| operand.as_splat()).collect::<Option<Vec<_>>>() {
            Some(elements) => self.splat(shape, self.counts.fold(combine(&elements))),
            None => self.tabulate(shape, |index| combine(&Vec::from_iter(operands.iter().map(|it| it.at(index))))),
        }
    }

    /// [`Self::tabulate`] for several tensors at once.
    pub(crate) fn tabulate_all(
        &self,
        shape: &[i64],
        elements: impl FnOnce(&[Expr<'k>]) -> Vec<Expr<'k>>,
    ) -> Vec<Data<'k>> {
        Data::of_all(self.k.map_all(shape_of(shape), |index| elements(index)))
    }

    pub(crate) fn zeros(&self, tensor: Tensor<'_>) -> Data<'k> {
        self.splat(tensor.shape, self.b.constant(tensor.element.ty, 0))
    }

    pub(crate) fn lazy(&self, data: Data<'k>) -> Lazy<'k> {
        match data {
            Data::Scalar(scalar) => self.k.map((), |_| scalar),
            Data::Splat(scalar, shape) => self.k.map(&self.shapes.borrow()[shape], |_| scalar),
            Data::Array(array) => array,
        }
    }

    pub(crate) fn lazies(&self, all: &[Data<'k>]) -> Vec<Lazy<'k>> {
        all.iter().map(|&data| self.lazy(data)).collect()
    }
}

/// Blocks and ops.
impl<'k> Converter<'k> {
    /// `k` builds in a clone of `module`, which is verified and has only ops that are defined here or are calls.
    pub(crate) fn new(k: &'k KernelBuilder, module: &'k Module, symbols: &'k SymbolTable, location: Location) -> Self {
        Self {
            k,
            b: k.builder(),
            counts: Counts::new(k.builder()),
            flow: Flow::new(module, symbols),
            module,
            symbols,
            shapes: RefCell::default(),
            values: RefCell::default(),
            repeats: RefCell::default(),
            open: RefCell::default(),
            location: location.into(),
            converted: 0.into(),
            error: None.into(),
        }
    }

    /// The first limit that the conversion ran into.
    pub(crate) fn finish(self) -> Checked {
        self.error.into_inner().map_or(Ok(()), Err)
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.error.borrow().is_some()
    }

    /// What `block` returns for `arguments`.
    pub(crate) fn run(&self, block: Block, arguments: &[Data<'k>]) -> Vec<Data<'k>> {
        let scope = self.repeats.borrow().scope();
        let results = self.inline(block, arguments);
        self.repeats.borrow_mut().leave(scope);
        results
    }

    /// [`Self::run`] for a block whose code is not in a region of its own, so that later ops can share it.
    fn inline(&self, block: Block, arguments: &[Data<'k>]) -> Vec<Data<'k>> {
        let (module, terminator) = (self.module, self.module.terminator(block));
        if self.open.borrow().contains(&block) {
            self.fail(DiagnosticKind::Unsupported, "a function that calls itself is unsupported".into());
        } else if self.open.borrow().len() == MAX_DEPTH {
            self.fail(DiagnosticKind::Limit, format!("calls and regions nest deeper than the limit of {MAX_DEPTH}"));
        }
        self.open.borrow_mut().push(block);
        self.define(module.arguments(block), arguments);
        for op in live_ops(module, block).into_iter().take_while(|_| !self.has_failed()) {
            self.convert(op);
        }
        self.open.borrow_mut().pop();
        match self.has_failed() {
            true => self.tensors(module.operands(terminator)).map(|tensor| self.zeros(tensor)).collect(),
            false => self.data(module.operands(terminator)),
        }
    }

    /// [`Self::run`] of a function of single elements.
    pub(crate) fn apply(&self, block: Block, arguments: &[Expr<'k>]) -> Vec<Expr<'k>> {
        let arguments = Vec::from_iter(arguments.iter().copied().map(Data::Scalar));
        self.run(block, &arguments).into_iter().map(Data::scalar).collect()
    }

    /// What the function `name` returns for `arguments`.
    pub(crate) fn call(&self, name: &str, arguments: &[Data<'k>]) -> Vec<Data<'k>> {
        self.inline(self.module.body(self.symbols.get(name).expect("callees are checked"), 0), arguments)
    }

    fn convert(&self, op: Op) {
        let (module, outer) = (self.module, self.location.get());
        // JAX gives the ops of a library function no line of Python, but gives one to the call.
        let is_nameless = module.origin(module.location(op)).is_none() && module.origin(outer).is_some();
        self.location.set(if is_nameless { outer } else { module.location(op) });
        let operands = self.data(module.operands(op));
        if self.converted.replace(self.converted.get() + 1 + operands.len() / 4) > limits::TEXT_OPS {
            let message =
                format!("with its calls inlined, the function has more than the limit of {} ops", limits::TEXT_OPS);
            self.fail(DiagnosticKind::Limit, message);
        }
        let key = Key::of(module, op, |value| self.data(&[value]).into_iter().map(Data::identity).collect());
        let known = key.as_ref().and_then(|key| self.repeats.borrow().get(key).cloned());
        let results = known.unwrap_or_else(|| {
            let results = self.b.at_location(self.location.get(), || self.meaning(op, &operands));
            key.into_iter().for_each(|key| self.repeats.borrow_mut().insert(key, results.clone()));
            results
        });
        self.define(module.results(op), &results);
        self.location.set(outer);
    }

    fn meaning(&self, op: Op, operands: &[Data<'k>]) -> Vec<Data<'k>> {
        let module = self.module;
        match module.interface::<Definition>(op) {
            // So no meaning has to reckon with a result that has no elements.
            _ if self.tensors(module.results(op)).all(|tensor| tensor.count() == 0) => {
                self.tensors(module.results(op)).map(|tensor| self.zeros(tensor)).collect()
            }
            Some(definition) => (definition.rule)(Site::new(module, op)).expect("the op is verified")(self, operands),
            None => self.call(func::callee(module, op).expect("any other op is a call"), operands),
        }
    }

    fn fail(&self, kind: DiagnosticKind, message: String) {
        self.error.borrow_mut().get_or_insert_with(|| self.module.diagnostic(kind, self.location.get(), message));
    }

    /// Makes `values` stand for `data` from now on.
    pub(crate) fn define(&self, values: &[Value], mut data: &[Data<'k>]) {
        for &value in values {
            let own = data.split_off(..self.tensors(&[value]).count()).expect("each tensor has its data");
            self.values.borrow_mut().insert(value, own.to_vec());
        }
    }

    /// What `values` were converted to last.
    pub(crate) fn data(&self, values: &[Value]) -> Vec<Data<'k>> {
        let known = self.values.borrow();
        values.iter().flat_map(|value| &known[value]).copied().collect()
    }

    fn tensors(&self, values: &[Value]) -> impl Iterator<Item = Tensor<'k>> {
        let leaves = values.iter().flat_map(|&value| types::leaves(self.module, self.module.ty(value)));
        leaves.map(|ty| Tensor::of(self.module, ty).expect("types are checked"))
    }
}
