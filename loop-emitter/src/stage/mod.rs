//! The `stage` dialect: what a kernel computes, before anybody has decided where to keep it.
//!
//! ```text
//! %x = stage.read %memref                     the elements that a memref holds now, whatever happens to it later
//! %y = stage.map [%n] { ^bb(%i):              a formula from an index to an element
//!        %e = stage.at %x[%i]                 one element of a stage
//!        stage.yield %e }
//! stage.write %y into %output                 all of a stage, into a memref
//! ```
//!
//! A stage is a value of a function type, `(index, index) -> f32`. A formula is defined outside its shape too, and an
//! element that nobody asks for cannot fault. A reduction is a loop in a formula. What has to run in order, as a sort
//! or a scatter does, is plain code on a memref between a `write` and a `read`.

mod evaluate;
mod verify;

use tightloop_interfaces::Evaluate;
use tightloop_interfaces::internal::Interval;
use tightloop_ir::dialect::{Mixed, arith, memref};
use tightloop_ir::{Block, Layout, Module, NewOp, Op, OpDef, OpKind, Rewriter, Traits, Type, Value};

const NAMES: [&str; 5] = ["stage.map", "stage.read", "stage.at", "stage.write", "stage.yield"];

/// The extents of a stage, where each dynamic one stands for the next of its last operands.
const SHAPE: &str = "shape";
/// The dimensions of a stage, the slowest first. Absent if that is row-major.
const ORDER: &str = "order";
/// What the user has asked for in place of the planner's choice.
const PLACEMENT: &str = "placement";
/// On a `stage.map`: a fault of any element stops the kernel where the stage is defined, whether it is read or not.
const STRICT: &str = "strict";
/// On a `stage.at`: the index is within the shape, provided that the index of the formula around it is.
const IN_BOUNDS: &str = "in_bounds";
/// On a `memref.alloc`: the planner moves it out of loops and frees it.
pub(crate) const TEMPORARY: &str = "stage.temporary";
/// On a division of a reshape: the divisor is positive whenever it runs.
pub(crate) const BY_EXTENT: &str = "tightloop.by_extent";
/// On a function: no formula faults, and every `stage.at` is in bounds.
pub(crate) const TOTAL: &str = "stage.total";

/// Where the elements of an array are kept. The planner picks one for each array; [`Lazy::placed`](crate::Lazy::placed)
/// overrules it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// Nowhere: an element is computed wherever it is read.
    Inline,
    /// In a temporary array, all at once.
    Whole,
    /// A row at a time, or a few rows in a sliding window, if the readers go by rows. Otherwise whole.
    Rows,
    /// In variables, if the readers name each element by constants. Otherwise whole.
    Registers,
}

impl Placement {
    const NAMED: [(Self, &str); 4] =
        [(Self::Inline, "inline"), (Self::Whole, "whole"), (Self::Rows, "rows"), (Self::Registers, "registers")];
}

/// The kinds of the dialect in one module.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub(crate) map: OpKind,
    pub(crate) read: OpKind,
    pub(crate) at: OpKind,
    pub(crate) write: OpKind,
    pub(crate) yields: OpKind,
}

impl Dialect {
    /// Makes `module` know the dialect.
    pub(crate) fn define(module: &mut Module) -> Self {
        Self::of(module).unwrap_or_else(|| {
            let [map, read, at, write, yields] = NAMES.map(OpDef::new);
            let defs = [
                map.with_verifier(verify::map).implements::<dyn Evaluate>(&evaluate::Map),
                read.with_verifier(verify::read).implements::<dyn Evaluate>(&evaluate::Read),
                at.with_verifier(verify::at).implements::<dyn Evaluate>(&evaluate::At),
                write.with_verifier(verify::write).implements::<dyn Evaluate>(&evaluate::Write),
                yields.with_verifier(verify::yields).with_traits(Traits::TERMINATOR | Traits::PURE),
            ];
            // A name is refused only if a host has taken it, and then the verifier speaks of that op.
            defs.into_iter().for_each(|def| _ = module.define(def));
            Self::from_kinds(NAMES.map(|name| module.kind_named(name)))
        })
    }

    pub(crate) fn of(module: &Module) -> Option<Self> {
        let [map, read, at, write, yields] = NAMES.map(|name| module.registry().lookup(name));
        Some(Self::from_kinds([map?, read?, at?, write?, yields?]))
    }

    fn from_kinds([map, read, at, write, yields]: [OpKind; 5]) -> Self {
        Self { map, read, at, write, yields }
    }

    /// `op`, if it defines stages.
    pub(crate) fn stage(self, module: &Module, op: Op) -> Option<Stage> {
        [self.map, self.read].contains(&module.kind(op)).then_some(Stage(op))
    }

    /// Makes a `stage.map` with an empty body and no results yet.
    pub(crate) fn create_map(self, rewriter: &mut Rewriter<'_>, extents: &[Mixed], order: &[usize]) -> Stage {
        let stage = Stage::create(rewriter, NewOp::new(self.map).regions(1), extents, order);
        rewriter.create_block(rewriter.regions(stage.0)[0], &vec![Type::INDEX; extents.len()]);
        stage
    }

    /// Makes a `stage.read`, and returns its result.
    pub(crate) fn create_read(
        self,
        rewriter: &mut Rewriter<'_>,
        memref: Value,
        extents: &[Mixed],
        order: &[usize],
    ) -> Value {
        let stage = Stage::create(rewriter, NewOp::new(self.read).operands(&[memref]), extents, order);
        stage.add_result(rewriter, rewriter.element_type(rewriter.ty(memref)))
    }

    /// Makes a `stage.at`, and returns the element.
    pub(crate) fn create_at(
        self,
        rewriter: &mut Rewriter<'_>,
        array: Value,
        index: &[Value],
        in_bounds: bool,
    ) -> Value {
        let element = rewriter.as_function(rewriter.ty(array)).map_or(Type::NONE, |function| function.results[0]);
        let op = rewriter.create(NewOp::new(self.at).operands(&[array]).operands(index).results(&[element]));
        if in_bounds {
            At(op).set_in_bounds(rewriter, true);
        }
        rewriter.result(op)
    }

    /// Makes a `stage.write` of stages of one shape. It reads all of them before it changes any memref.
    pub(crate) fn create_write(self, rewriter: &mut Rewriter<'_>, arrays: &[Value], memrefs: &[Value]) {
        rewriter.create(NewOp::new(self.write).operands(arrays).operands(memrefs));
    }
}

/// A `stage.map` or a `stage.read`. Each of its results is an array of its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stage(Op);

impl Stage {
    /// The stage behind `array`, in a module that is verified.
    pub(crate) fn of(module: &Module, array: Value) -> Self {
        Self(module.defining_op(array).expect("an array is the result of a stage"))
    }

    fn create(rewriter: &mut Rewriter<'_>, new: NewOp<'_>, extents: &[Mixed], order: &[usize]) -> Self {
        let (constants, values) = Mixed::split(extents);
        let shape = rewriter.i64_array_attr(&constants);
        let order = (!order.is_sorted()).then(|| Vec::from_iter(order.iter().map(|&dim| dim as i64)));
        let order = order.map(|order| rewriter.i64_array_attr(&order));
        Self(rewriter.create(new.operands(&values).property(SHAPE, shape).property(ORDER, order)))
    }

    pub(crate) fn add_result(self, rewriter: &mut Rewriter<'_>, element: Type) -> Value {
        let index = vec![Type::INDEX; self.rank(rewriter)];
        let ty = rewriter.function_type(&index, &[element]);
        rewriter.add_result(self.0, ty)
    }

    pub(crate) fn op(self) -> Op {
        self.0
    }

    /// The formula of a `stage.map`.
    pub(crate) fn body(self, module: &Module) -> Option<Block> {
        module.child_blocks(self.0).next()
    }

    /// What a `stage.read` reads.
    pub(crate) fn memref(self, module: &Module) -> Option<Value> {
        module.regions(self.0).is_empty().then(|| module.operand(self.0, 0))
    }

    pub(crate) fn rank(self, module: &Module) -> usize {
        self.list(module, SHAPE).map_or(0, <[i64]>::len)
    }

    pub(crate) fn extents(self, module: &Module) -> Vec<Mixed> {
        let dynamic = &module.operands(self.0)[usize::from(self.memref(module).is_some())..];
        Mixed::merge(self.list(module, SHAPE).unwrap_or_default(), dynamic)
    }

    /// The dimensions, the slowest first.
    pub(crate) fn order(self, module: &Module) -> Vec<usize> {
        match self.list(module, ORDER) {
            Some(order) => order.iter().map(|&dim| dim as usize).collect(),
            None => (0..self.rank(module)).collect(),
        }
    }

    /// The type of an element of the result at `position`.
    pub(crate) fn element(self, module: &Module, position: usize) -> Type {
        module.as_function(module.ty(module.results(self.0)[position])).map_or(Type::NONE, |it| it.results[0])
    }

    pub(crate) fn is_strict(self, module: &Module) -> bool {
        module.property(self.0, STRICT).is_some()
    }

    pub(crate) fn set_strict(self, rewriter: &mut Rewriter<'_>) {
        let unit = rewriter.unit_attr();
        rewriter.set_property(self.0, STRICT, unit);
    }

    pub(crate) fn placement(self, module: &Module) -> Option<Placement> {
        let name = module.as_str(module.property(self.0, PLACEMENT)?)?;
        Placement::NAMED.iter().find(|named| named.1 == name).map(|named| named.0)
    }

    pub(crate) fn set_placement(self, rewriter: &mut Rewriter<'_>, placement: Placement) {
        let name = Placement::NAMED.iter().find(|named| named.0 == placement).map(|named| named.1);
        let name = name.map(|name| rewriter.string_attr(name));
        rewriter.set_property(self.0, PLACEMENT, name);
    }

    fn list<'m>(self, module: &'m Module, name: &str) -> Option<&'m [i64]> {
        module.as_integers(module.property(self.0, name)?)
    }
}

/// A `stage.at`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct At(pub(crate) Op);

impl At {
    pub(crate) fn stage(self, module: &Module) -> Stage {
        Stage::of(module, module.operand(self.0, 0))
    }

    /// Which result of its stage it reads.
    pub(crate) fn position(self, module: &Module) -> usize {
        match module.definition(module.operand(self.0, 0)) {
            tightloop_ir::Definition::Result(_, position) | tightloop_ir::Definition::Argument(_, position) => position,
        }
    }

    pub(crate) fn index(self, module: &Module) -> &[Value] {
        &module.operands(self.0)[1..]
    }

    pub(crate) fn is_in_bounds(self, module: &Module) -> bool {
        module.property(self.0, IN_BOUNDS).is_some()
    }

    pub(crate) fn set_in_bounds(self, rewriter: &mut Rewriter<'_>, is_in_bounds: bool) {
        let unit = is_in_bounds.then(|| rewriter.unit_attr());
        rewriter.set_property(self.0, IN_BOUNDS, unit);
    }
}

/// The arrays of a `stage.write`, and the memref of each.
pub(crate) fn written(module: &Module, write: Op) -> (&[Value], &[Value]) {
    let operands = module.operands(write);
    operands.split_at(operands.len() / 2)
}

/// Makes the `memref.alloc` of a row-major temporary. A size that is negative counts as 0, as it does for a loop.
pub(crate) fn create_temporary(rewriter: &mut Rewriter<'_>, element: Type, extents: &[Mixed]) -> Value {
    let (shape, mut sizes) = Mixed::split(extents);
    for size in &mut sizes {
        if Interval::of(rewriter, *size).min < 0 {
            let zero = arith::index(rewriter, 0);
            *size = arith::apply(rewriter, arith::MAXSI, &[*size, zero]);
        }
    }
    let (ty, unit) = (rewriter.memref_type(&shape, element, Layout::Identity), rewriter.unit_attr());
    let memref = memref::alloc(rewriter, ty, &sizes);
    rewriter.defining_op(memref).into_iter().for_each(|alloc| rewriter.set_attribute(alloc, TEMPORARY, unit));
    memref
}

/// Every index of a shape that is better written out than looped over: its rows are too short for a vector, and there
/// are few enough for registers.
pub(crate) fn few_indices(extents: &[Mixed]) -> Option<Vec<Vec<i64>>> {
    const MAX_ROW: i64 = 4;
    const MAX_ELEMENTS: i64 = 16;
    let (sizes, dynamic) = Mixed::split(extents);
    let count = sizes.iter().try_fold(1i64, |count, &size| count.checked_mul(size))?;
    let is_few = count == 0 || count <= MAX_ELEMENTS && sizes.iter().all(|&size| size <= MAX_ROW);
    (dynamic.is_empty() && is_few).then(|| all_indices(&sizes).collect())
}

/// Every index of a shape, in row-major order.
pub(crate) fn all_indices(sizes: &[i64]) -> impl Iterator<Item = Vec<i64>> {
    let first = sizes.iter().all(|&size| size > 0).then(|| vec![0; sizes.len()]);
    std::iter::successors(first, move |index| {
        let dim = (0..sizes.len()).rfind(|&dim| index[dim] + 1 < sizes[dim])?;
        let mut next = index.clone();
        next[dim] += 1;
        next[dim + 1..].fill(0);
        Some(next)
    })
}
