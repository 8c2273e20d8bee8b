//! From a program to a kernel: one array of the loop emitter for each step.

mod elements;

use tightloop_ir::{Diagnostic, Expr, Module};
use tightloop_loop_emitter::{Extent, KernelBuilder, Lazy, Shape};

use crate::dtype::{DType, Kind};
use crate::error::FILE;
use crate::operation::{Operation, Reduction};
use crate::program::{Action, ArrayType, Dim, Output, Program, Step};

/// The name of the output, which is no variable's.
const RESULT: &str = "the result";

struct Emitter<'k> {
    k: &'k KernelBuilder,
    program: &'k Program,
    variables: Vec<Option<Lazy<'k>>>,
    /// One for each step so far.
    arrays: Vec<Lazy<'k>>,
}

pub(crate) fn build(program: &Program, names: &[&str]) -> Result<Module, Diagnostic> {
    let k = KernelBuilder::new("formula");
    // No division is by zero, and what NumPy refuses is asserted before any loop.
    k.assume_total();
    let b = k.builder();
    let location = |step: &Step| b.rewrite(|module| module.file_location(FILE, step.place.line, step.place.column));
    let whole = location(&program.steps[program.result]);
    b.at_location(whole, || {
        let mut emitter = Emitter { k: &k, program, variables: Vec::new(), arrays: Vec::new() };
        for (position, array) in program.variables.iter().enumerate() {
            let name = names.get(position).copied().unwrap_or_default();
            emitter.variables.push(array.as_ref().map(|array| emitter.parameter(name, array)));
        }
        for step in &program.steps {
            emitter.arrays.push(b.at_location(location(step), || emitter.step(step)));
        }
        emitter.output();
    });
    // The function and its loops would otherwise be put down to this file.
    let mut module = k.finish()?;
    for op in Vec::from_iter(module.walk(module.root())) {
        if module.position(module.location(op)).is_some_and(|position| position.file() != FILE) {
            module.relocate(op, whole);
        }
    }
    Ok(module)
}

impl<'k> Emitter<'k> {
    fn shape(&self, array: &ArrayType) -> Shape<'k> {
        let extent =
            |&dim: &Dim| if dim == Dim::UNIT { Extent::from(1) } else { self.k.dim(&format!("n{}", dim.0)).into() };
        let order = Vec::from_iter(array.layout.minor_to_major.iter().map(|&dim| usize::from(dim)));
        let shape = Shape::new(array.dims.iter().map(extent)).with_minor_to_major(&order);
        let shape = shape.expect("a layout names each dimension once");
        if array.layout.is_dense { shape.contiguous() } else { shape }
    }

    fn parameter(&self, name: &str, array: &ArrayType) -> Lazy<'k> {
        match array.dims.len() {
            0 => self.scalar(self.k.scalar(name, array.dtype.ty()), array.dtype),
            _ => self.k.input(name, array.dtype.ty(), self.shape(array)),
        }
    }

    fn scalar(&self, value: Expr<'k>, dtype: DType) -> Lazy<'k> {
        self.k.full((), dtype.ty(), value)
    }

    fn output(&self) {
        let (k, result) = (self.k, self.arrays[self.program.result]);
        let overwrite = |target: Lazy<'k>| k.update(target, result.broadcast(target.shape()));
        match self.program.output {
            Output::New(ref array) => k.output(RESULT, result.broadcast(self.shape(array))),
            Output::Given(ref array) => overwrite(k.input(RESULT, array.dtype.ty(), self.shape(array))),
            Output::Variable(position) => overwrite(self.variable(position)),
        }
    }

    fn variable(&self, position: usize) -> Lazy<'k> {
        self.variables[position].expect("a step reads only a variable that is an array")
    }

    fn step(&self, &Step { action, dtype, .. }: &Step) -> Lazy<'k> {
        let (k, b) = (self.k, self.k.builder());
        match action {
            Action::Variable(position) => self.variable(position),
            Action::Number => self.scalar(k.scalar(&format!("number {}", self.arrays.len()), dtype.ty()), dtype),
            Action::Constant(bits) => self.scalar(elements::constant(b, dtype, bits), dtype),
            Action::Fill(like, answer) => k.full(self.arrays[like].shape(), dtype.ty(), answer),
            Action::Cast(operand) => self.arrays[operand].cast(dtype.ty()),
            Action::Apply(operation, operands) => self.apply(operation, &operands[..operation.arity()], dtype),
            Action::Power(base, exponent) => self.arrays[base].map(|base| elements::small_power(base, exponent)),
            Action::Reduce { reduction, operand, axes, keeps_dims } => {
                let dims = Vec::from_iter((0..self.arrays[operand].rank()).filter(|dim| axes >> dim & 1 == 1));
                let reduced = self.reduce(reduction, operand, &dims, dtype);
                dims.iter().filter(|_| keeps_dims).fold(reduced, |reduced, &dim| reduced.insert_dim(dim))
            }
        }
    }

    fn apply(&self, operation: Operation, operands: &[usize], dtype: DType) -> Lazy<'k> {
        let arrays = Vec::from_iter(operands.iter().map(|&step| self.arrays[step]));
        let kinds = Vec::from_iter(operands.iter().map(|&step| self.program.steps[step].dtype.kind()));
        if operation == Operation::Power && dtype.kind() == Kind::Signed {
            let is_natural = arrays[1].ge(0).all(&Vec::from_iter(0..arrays[1].rank())).at(());
            self.k.builder().assert(is_natural, "integers to negative integer powers are not allowed");
        }
        self.k.zip(&arrays, |operands| elements::apply(operation, operands, &kinds)).reinterpret(dtype.ty())
    }

    fn reduce(&self, reduction: Reduction, operand: usize, dims: &[usize], dtype: DType) -> Lazy<'k> {
        let array = self.arrays[operand];
        if matches!(reduction, Reduction::Min | Reduction::Max) {
            let message = format!("expected elements to take the `{}` of, found none", reduction.name());
            dims.iter().for_each(|&dim| self.k.builder().assert(array.size(dim).ne(0), &message));
        }
        match reduction {
            _ if dims.is_empty() => array.cast(dtype.ty()),
            Reduction::Sum => array.cast(dtype.ty()).sum(dims),
            Reduction::Product => array.cast(dtype.ty()).product(dims),
            Reduction::Mean => array.mean(dims),
            Reduction::Min if dtype != DType::Bool => array.min(dims),
            Reduction::Max if dtype != DType::Bool => array.max(dims),
            Reduction::Min | Reduction::All => array.all(dims),
            Reduction::Max | Reduction::Any => array.any(dims),
        }
    }
}
