//! Checks a formula for its operands, and gives the program that computes it.
//!
//! A host does this on every call, in one pass over the tree. So whatever depends on the value of a Python number, such
//! as whether it fits a type, is settled here as NumPy would settle it, and yet the number stays out of the program.

mod layouts;
mod operations;
mod promotion;
mod shapes;

use smallvec::SmallVec;
use tightloop_interfaces::Scalar;

use crate::dtype::DType;
use crate::error::{Error, ErrorKind, Place, Refusal};
use crate::number::Number;
use crate::operand::{Contents, Operand, Target};
use crate::program::{Action, ArrayType, Dim, Dims, Layout, Output, Program, Step};
use crate::syntax::{Node, Tree};
use promotion::Typing;
use shapes::{MAX_RANK, Sizes};

/// A formula with operands: the program that computes it, and what one call of that needs.
#[derive(Clone, Debug)]
pub struct Binding {
    program: Program,
    numbers: SmallVec<[Scalar; 4]>,
    dtype: DType,
    shape: SmallVec<[usize; 4]>,
    most_elements: usize,
}

impl Binding {
    /// What [`Formula::build_program`](crate::Formula::build_program) makes a kernel of.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The arguments that the kernel takes for the operands that are Python numbers.
    pub fn numbers(&self) -> &[Scalar] {
        &self.numbers
    }

    /// The type of the formula, before any cast to that of a given target.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The shape of the array that is written. A size that is only declared is 0.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The strides, in elements, that the kernel expects of a [new](Target::New) array. A given one has its own.
    pub fn strides(&self) -> impl Iterator<Item = isize> {
        let layout = if let Output::New(array) = &self.program.output { Some(&array.layout) } else { None };
        layout.into_iter().flat_map(|layout| layout.strides(&self.shape))
    }

    /// The most elements that any part of the formula has, as a measure of how long a call takes.
    pub fn most_elements(&self) -> usize {
        self.most_elements
    }

    /// The program with the numbers of this call as constants.
    pub(crate) fn into_specialized(mut self) -> Program {
        let steps = self.program.steps.iter_mut().filter(|step| step.action == Action::Number);
        steps.zip(self.numbers).for_each(|(step, number)| step.action = Action::Constant(number.bits()));
        self.program
    }
}

/// The value of a node.
#[derive(Clone)]
enum Term {
    /// `is_literal` if no variable has a part in it.
    Number {
        value: Number,
        is_literal: bool,
    },
    Array {
        step: usize,
        dims: Dims,
    },
}

struct Binder {
    steps: Vec<Step>,
    numbers: SmallVec<[Scalar; 4]>,
    sizes: Sizes,
    /// Of the largest operand of a reduction.
    most_reduced: usize,
    /// Of the node that is being bound.
    place: Place,
}

pub(crate) fn bind(tree: &Tree, operands: &[Operand<'_>], target: Target<'_>) -> Result<Binding, Error> {
    let steps = Vec::with_capacity(tree.nodes.len() + 4);
    let mut binder =
        Binder { steps, numbers: SmallVec::new(), sizes: Sizes::new(), most_reduced: 0, place: Place::START };
    binder.formula(tree, operands, target).map_err(|(kind, message)| Error::new(kind, binder.place, message))
}

impl Binder {
    fn formula(&mut self, tree: &Tree, operands: &[Operand<'_>], target: Target<'_>) -> Result<Binding, Refusal> {
        if operands.len() != tree.variables.len() {
            let message = format!("expected {} operands, found {}", tree.variables.len(), operands.len());
            return Err((ErrorKind::Type, message));
        }
        let (mut variables, mut terms) = (Vec::with_capacity(operands.len()), SmallVec::<[Term; 16]>::new());
        for (node, place) in &tree.nodes {
            self.place = *place;
            terms.push(match *node {
                Node::Variable(position) => {
                    let (term, array) = self.variable(position, &operands[position])?;
                    variables.push(array);
                    term
                }
                Node::Literal(position) => Term::Number { value: tree.literals[position].clone(), is_literal: true },
                Node::Apply(operation, ref operands) => {
                    self.apply(operation, &SmallVec::<[_; 3]>::from_iter(operands.iter().map(|&node| &terms[node])))?
                }
                Node::RoundTo(operand, decimals) => self.round_to(&terms[operand], &terms[decimals])?,
                Node::Reduce { reduction, operand, ref axes, keeps_dims } => {
                    let axes = axes.as_ref().map(|axes| axes.iter().map(|&node| &terms[node]));
                    self.reduce(reduction, &terms[operand], axes, keeps_dims.map(|node| &terms[node]))?
                }
            });
        }
        self.finish(terms.last().expect("a formula has a node"), variables, target)
    }

    fn variable(&mut self, position: usize, operand: &Operand<'_>) -> Result<(Term, Option<ArrayType>), Refusal> {
        let array = match operand.0 {
            Contents::Number(Number::Big(ref value)) if let Err(refusal) = Number::integer(value.clone()) => {
                return Err(refusal);
            }
            Contents::Number(ref value) => return Ok((Term::Number { value: value.clone(), is_literal: false }, None)),
            Contents::Array(dtype, shape, strides) => self.array(dtype, shape, strides)?,
            Contents::Declared(dtype, rank) => {
                let dims = (0..check_rank(rank)?).map(|_| self.sizes.add(None)).collect();
                ArrayType { dtype, dims, layout: Layout::row_major(rank, false) }
            }
        };
        let step = self.step(Action::Variable(position), array.dtype);
        Ok((Term::Array { step, dims: array.dims.clone() }, Some(array)))
    }

    fn array(&mut self, dtype: DType, shape: &[usize], strides: &[isize]) -> Result<ArrayType, Refusal> {
        if check_rank(shape.len())? != strides.len() {
            return Err((ErrorKind::Value, format!("the shape {shape:?} needs as many strides, found {strides:?}")));
        }
        let dims = shape.iter().map(|&size| self.sizes.add(Some(size))).collect();
        Ok(ArrayType { dtype, dims, layout: Layout::of(shape, strides) })
    }

    fn finish(
        &mut self,
        whole: &Term,
        mut variables: Vec<Option<ArrayType>>,
        target: Target<'_>,
    ) -> Result<Binding, Refusal> {
        let (dtype, dims) = (self.typing(whole, true).dtype(), whole.dims());
        let mut array = match target {
            Target::New(order) => {
                let layout = Layout::new(order, dims.len(), variables.iter().flatten());
                ArrayType { dtype, dims: dims.into(), layout }
            }
            Target::Given(dtype, shape, strides) => self.array(dtype, shape, strides)?,
            Target::Operand(position) => {
                let array = variables.get(position).cloned().flatten().filter(|array| !array.dims.is_empty());
                array.ok_or_else(|| (ErrorKind::Value, format!("operand {position} is no array to write to")))?
            }
        };
        self.sizes.fit(dims, &array.dims)?;
        let step = self.cast(whole, dtype)?;
        let result = self.cast_step(step, array.dtype);
        let shape = array.dims.iter().map(|&dim| self.sizes.size(dim).unwrap_or(0)).collect();
        let most_elements = self.most_reduced.max(self.sizes.count(&array.dims));
        let all_dims = variables.iter_mut().flatten().chain([&mut array]).flat_map(|array| &mut array.dims);
        all_dims.for_each(|dim| *dim = self.sizes.root(*dim));
        let output = match target {
            Target::New(_) => Output::New(array),
            Target::Given(..) => Output::Given(array),
            Target::Operand(position) => Output::Variable(position),
        };
        let program = Program { variables, steps: std::mem::take(&mut self.steps), result, output };
        Ok(Binding { program, numbers: std::mem::take(&mut self.numbers), dtype, shape, most_elements })
    }

    fn step(&mut self, action: Action, dtype: DType) -> usize {
        self.steps.push(Step { action, dtype, place: self.place });
        self.steps.len() - 1
    }

    fn typing(&self, term: &Term, is_alone: bool) -> Typing {
        match *term {
            Term::Number { ref value, .. } => Typing::of(value, is_alone),
            Term::Array { step, .. } => Typing::Strong(self.steps[step].dtype),
        }
    }

    /// The step that has `term` as a `dtype`.
    fn cast(&mut self, term: &Term, dtype: DType) -> Result<usize, Refusal> {
        self.convert(term, dtype, false)
    }

    fn convert(&mut self, term: &Term, dtype: DType, wraps: bool) -> Result<usize, Refusal> {
        let (bits, is_literal) = match *term {
            Term::Number { ref value, is_literal } => (promotion::encode(value, dtype, wraps)?, is_literal),
            Term::Array { step, .. } => return Ok(self.cast_step(step, dtype)),
        };
        if !is_literal {
            self.numbers.push(Scalar::from_bits(dtype.element_type(), bits));
        }
        Ok(self.step(if is_literal { Action::Constant(bits) } else { Action::Number }, dtype))
    }

    fn cast_step(&mut self, step: usize, dtype: DType) -> usize {
        if self.steps[step].dtype == dtype { step } else { self.step(Action::Cast(step), dtype) }
    }
}

impl Term {
    fn dims(&self) -> &[Dim] {
        if let Term::Array { dims, .. } = self { dims } else { &[] }
    }

    fn number(&self) -> Option<&Number> {
        if let Term::Number { value, .. } = self { Some(value) } else { None }
    }
}

fn check_rank(rank: usize) -> Result<usize, Refusal> {
    let too_high = || (ErrorKind::Limit, format!("expected at most {MAX_RANK} dimensions, found {rank}"));
    (rank <= MAX_RANK).then_some(rank).ok_or_else(too_high)
}
