//! Branches and composites, and the ops that only pass values on.

use tightloop_ir::dialect::func::Func;
use tightloop_ir::{Block, Expr, SymbolTable, Type, TypeKind, Value};
use tightloop_loop_emitter::Lazy;
use tightloop_loop_emitter::internal::Variables;

use crate::converter::{Converter, Data, Definition, Meaning, several};
use crate::site::{Checked, Site, ensure};
use crate::types::{self, Element, Tensor};

/// A smaller tensor is as cheap to copy as to update, and may be in registers.
const MIN_IN_PLACE: i64 = 64;

pub(crate) fn if_else(op: Site<'_>) -> Checked<Meaning<'_>> {
    let blocks = branches(op, "a predicate", Element::BOOLEAN)?;
    several(move |cx, operands| {
        let branches = Branches::new(cx, op);
        branches.results(choose(cx, operands[0].scalar(), || branches.run(blocks[0]), || branches.run(blocks[1])))
    })
}

/// An index that is out of range takes the last branch.
pub(crate) fn case(op: Site<'_>) -> Checked<Meaning<'_>> {
    let blocks = branches(op, "an index", Element::I32)?;
    several(move |cx, operands| {
        let branches = Branches::new(cx, op);
        branches.results(branches.bisect(operands[0].scalar(), 0, &blocks))
    })
}

/// The regions of an op whose one operand, `what`, picks one of them.
fn branches(op: Site<'_>, what: &str, element: Element) -> Checked<Vec<Block>> {
    let ([choice], results) = (op.operands()?, op.result_types());
    op.same(what, Tensor::scalar(element), choice)?;
    (0..op.module.regions(op.op).len()).map(|position| op.body(position, &[], &results)).collect()
}

/// The branches of one op. A result that some branch makes of a tensor from outside is made in that tensor's memory.
struct Branches<'a, 'k> {
    cx: &'a Converter<'k>,
    /// The positions of those results, and those tensors.
    in_place: Vec<usize>,
    bases: Vec<Value>,
    variables: Variables<'k, Vec<Lazy<'k>>>,
}

impl<'a, 'k> Branches<'a, 'k> {
    fn new(cx: &'a Converter<'k>, op: Site<'_>) -> Self {
        let (mut in_place, mut bases) = (Vec::new(), Vec::new());
        // With a tuple among them, positions of results are not those of tensors.
        let results = op.tensors(op.module.results(op.op)).unwrap_or_default();
        for position in (0..results.len()).filter(|&position| results[position].count() >= MIN_IN_PLACE) {
            if let Some(base) = cx.flow.base(op.op, position).filter(|base| !bases.contains(base)) {
                in_place.push(position);
                bases.push(base);
            }
        }
        Self { cx, in_place, variables: Variables::new(cx.k, cx.lazies(&cx.data(&bases))), bases }
    }

    /// Runs one, and gives its other results.
    fn run(&self, block: Block) -> Vec<Data<'k>> {
        let (cx, outside) = (self.cx, self.cx.data(&self.bases));
        cx.define(&self.bases, &Data::of_all(self.variables.get()));
        let mut results = cx.run(block, &[]);
        cx.define(&self.bases, &outside);
        self.variables.set(cx.lazies(&types::pick(&results, &self.in_place)));
        self.in_place.iter().rev().for_each(|&position| _ = results.remove(position));
        results
    }

    /// [`Self::run`] of the one of `blocks` that `index` picks. They are numbered from `first`.
    fn bisect(&self, index: Expr<'k>, first: usize, blocks: &[Block]) -> Vec<Data<'k>> {
        let (low, high) = blocks.split_at(blocks.len() / 2);
        if low.is_empty() {
            return self.run(high[0]);
        }
        let (cx, middle) = (self.cx, first + low.len());
        choose(
            cx,
            cx.counts.fold(index.ult(middle)),
            || self.bisect(index, first, low),
            || self.bisect(index, middle, high),
        )
    }

    /// All results, once a branch has run and given `others`.
    fn results(&self, mut others: Vec<Data<'k>>) -> Vec<Data<'k>> {
        self.in_place
            .iter()
            .zip(self.variables.get())
            .for_each(|(&position, array)| others.insert(position, array.into()));
        others
    }
}

fn choose<'k>(
    cx: &Converter<'k>,
    condition: Expr<'k>,
    then: impl FnOnce() -> Vec<Data<'k>>,
    otherwise: impl FnOnce() -> Vec<Data<'k>>,
) -> Vec<Data<'k>> {
    match cx.counts.truth(condition) {
        Some(true) => then(),
        Some(false) => otherwise(),
        None => Data::of_all(cx.k.choose(condition, || cx.lazies(&then()), || cx.lazies(&otherwise()))),
    }
}

/// The op that holds it checks its operands, and reads them.
pub(crate) fn return_values(op: Site<'_>) -> Checked<Meaning<'_>> {
    let (module, parent) = (op.module, op.module.parent_op(op.op));
    let is_held =
        parent.is_some_and(|it| module.interface::<Definition>(it).is_some() || !module.kind(it).is_registered());
    let found = parent.map_or("nothing", |parent| module.name(parent));
    ensure!(op, is_held, "needs to end a region of a StableHLO op, found it in {found}");
    op.same_types("results", &[], &op.result_types())?;
    several(|_, _| Vec::new())
}

/// It is a call of its decomposition.
pub(crate) fn composite(op: Site<'_>) -> Checked<Meaning<'_>> {
    let module = op.module;
    let is_dotted = |name: &&str| name.split_once('.').is_some_and(|(space, op)| !space.is_empty() && !op.is_empty());
    op.property("name", "a name with its namespace, such as \"my.op\"", |attr| module.as_str(attr).filter(is_dotted))?;
    op.or("version", 0, Site::integer)?;
    let callee = op.property("decomposition", "a function such as @f", |attr| module.as_symbol(attr))?;
    several(move |cx, operands| cx.call(callee, operands))
}

/// If `op` is a composite, checks the function that it names, which the rule of one op cannot look for.
pub(crate) fn check_decomposition(op: Site<'_>, symbols: &SymbolTable) -> Checked {
    let module = op.module;
    if module.name(op.op) != "stablehlo.composite" {
        return Ok(());
    }
    let callee = op.property("decomposition", "a function of its module", |attr| {
        Func::new(module, symbols.get(module.as_symbol(attr)?)?)
    })?;
    op.same_types("operands", &callee.signature(module).inputs, &op.operand_types())?;
    op.same_types("results", &callee.signature(module).results, &op.result_types())
}

/// It keeps XLA's algebra from crossing it, and tightloop has none that changes results.
pub(crate) fn optimization_barrier(op: Site<'_>) -> Checked<Meaning<'_>> {
    op.same_types("results", &op.operand_types(), &op.result_types())?;
    several(|_, operands| operands.to_vec())
}

/// The op that names a grid of devices, beside the functions.
pub(crate) const MESH: &str = "sdy.mesh";

pub(crate) fn mesh(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [] = op.operands()?;
    op.same_types("results", &[], &op.result_types())?;
    several(|_, _| Vec::new())
}

/// It says which devices hold a tensor, and there is only one. JAX gives one to each random key.
pub(crate) fn sharding_constraint(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [x] = op.operands()?;
    op.gives(x.shape, x.element)?;
    several(|_, operands| operands.to_vec())
}

pub(crate) fn tuple(op: Site<'_>) -> Checked<Meaning<'_>> {
    op.same_types("operands", members(op, "results", op.result_types())?, &op.operand_types())?;
    several(|_, operands| operands.to_vec())
}

pub(crate) fn get_tuple_element(op: Site<'_>) -> Checked<Meaning<'_>> {
    let (members, index) = (members(op, "operands", op.operand_types())?, op.integer("index")?);
    ensure!(op, (0..members.len() as i64).contains(&index), "needs an index below {}, found {index}", members.len());
    let index = index as usize;
    op.same_types("results", &[members[index]], &op.result_types())?;
    several(move |_, operands| {
        let start = |member| members[..member].iter().map(|&ty| types::leaves(op.module, ty).len()).sum::<usize>();
        operands[start(index)..start(index + 1)].to_vec()
    })
}

/// The members of the one of `types`, which must be a tuple.
fn members<'m>(op: Site<'m>, what: &str, types: Vec<Type>) -> Checked<&'m [Type]> {
    let [ty] = op.exactly(what, types)?;
    match op.module.type_kind(ty) {
        TypeKind::Tuple(members) => Ok(members),
        _ => op.fail(format_args!("needs a tuple, found {}", op.module.display_type(ty))),
    }
}
