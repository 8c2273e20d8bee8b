//! Reductions once they are loops. Those that go through the same array one after another share a loop.

use hashbrown::HashSet;
use tightloop_interfaces::is_effect_free;
use tightloop_ir::dialect::func::Func;
use tightloop_ir::dialect::{arith, memref, scf};
use tightloop_ir::{Block, FastMath, InsertionPoint, Module, Op, Rewriter, Type, Value};

use crate::plan::bounds::form;
use crate::plan::cost;

/// With more running results than this, their vectors no longer fit the registers.
const MAX_SHARED: usize = 4;

/// The op with which a loop adds a term to one of its results, or takes its maximum or the like.
pub(super) struct Combiner {
    pub(super) op: Op,
    pub(super) term: Value,
    /// If not, the same term changes nothing a second time.
    pub(super) is_sum: bool,
}

impl Combiner {
    /// That of the result at `position`, if its terms may be taken in any order.
    pub(super) fn of(module: &Module, looped: scf::For, position: usize) -> Option<Self> {
        let (held, next) = (looped.iter_args(module)[position], looped.yielded(module)[position]);
        let op = module.only_use(held).map(|used| used.op).filter(|&op| module.results(op) == [next])?;
        let is_sum = match module.kind(op) {
            arith::ADDF if arith::fastmath(module, op).contains(FastMath::REASSOC) => true,
            arith::ADDI => true,
            arith::MAXIMUMF | arith::MINIMUMF | arith::ANDI | arith::ORI => false,
            arith::MAXSI | arith::MINSI | arith::MAXUI | arith::MINUI => false,
            _ => return None,
        };
        let term = module.operand(op, usize::from(module.operand(op, 0) == held));
        (module.only_use(next).is_some() && !matches!(module.ty(term), Type::F16 | Type::BF16)).then_some(Self {
            op,
            term,
            is_sum,
        })
    }
}

/// Whether `op` does nothing but to compute and to load.
pub(super) fn only_reads(module: &Module, op: Op) -> bool {
    module.walk(op).all(|op| match module.kind(op) {
        memref::LOAD | scf::FOR | scf::IF => true,
        _ => module.regions(op).is_empty() && is_effect_free(module, op),
    })
}

pub(super) fn loads_in(module: &Module, op: Op) -> impl Iterator<Item = Op> {
    module.walk(op).filter(|&op| module.kind(op) == memref::LOAD)
}

pub(super) fn share_loops(rewriter: &mut Rewriter<'_>, func: Func) {
    let mut blocks = Vec::from_iter(rewriter.child_blocks(func.op()));
    while let Some(block) = blocks.pop() {
        share_in(rewriter, block);
        blocks.extend(rewriter.ops(block).flat_map(|op| rewriter.child_blocks(op)));
    }
}

fn share_in(rewriter: &mut Rewriter<'_>, block: Block) {
    // The last reduction, while nothing has been written since, and the values that follow from it.
    let (mut last, mut dependents) = (None::<scf::For>, HashSet::<Value>::new());
    let mut independent = Vec::new();
    for op in Vec::from_iter(rewriter.ops(block)) {
        let reduction = scf::For::new(rewriter, op).filter(|&looped| is_plain_reduction(rewriter, looped));
        if last.is_none() && reduction.is_none() {
            continue;
        }
        let mut needs = rewriter.operands(op).iter().copied().chain(rewriter.captures(op));
        let is_dependent = needs.any(|value| dependents.contains(&value));
        match (last, reduction) {
            (Some(first), Some(second)) if !is_dependent && are_alike(rewriter, first, second) => {
                independent.drain(..).for_each(|op| rewriter.move_op(op, InsertionPoint::Before(first.op())));
                merge(rewriter, first, second);
                dependents.extend(rewriter.results(first.op()));
            }
            (_, Some(_)) => {
                (last, dependents, independent) =
                    (reduction, rewriter.results(op).iter().copied().collect(), Vec::new())
            }
            _ if !only_reads(rewriter, op) => last = None,
            _ if is_dependent => dependents.extend(rewriter.results(op)),
            _ => independent.push(op),
        }
    }
}

/// Whether `looped` and the loops in it can run on vectors whatever else they carry.
fn is_plain_reduction(module: &Module, looped: scf::For) -> bool {
    let is_plain = |looped: scf::For| {
        let yielded = looped.yielded(module).iter().enumerate();
        yielded.into_iter().all(|(position, &next)| {
            module.defined_by(next, scf::FOR).is_some() || Combiner::of(module, looped, position).is_some()
        })
    };
    let mut loops = module.walk(looped.op()).filter_map(|op| scf::For::new(module, op));
    !module.results(looped.op()).is_empty() && loops.all(is_plain) && only_reads(module, looped.op())
}

/// Whether two loops have one range, and go along the same dimension of some array.
fn are_alike(module: &Module, first: scf::For, second: scf::For) -> bool {
    let walks = |looped: scf::For| {
        let follows = |&at: &Value| form(module, at).stride(looped.induction_var(module)) != Some(0);
        let walk = |load| Some((module.operand(load, 0), module.operands(load)[1..].iter().position(follows)?));
        HashSet::<_>::from_iter(loads_in(module, looped.op()).filter_map(walk))
    };
    let range = |looped: scf::For| looped.bounds(module).map(|bound| form(module, bound));
    module.results(first.op()).len() + module.results(second.op()).len() <= MAX_SHARED
        && [first, second]
            .iter()
            .all(|it| module.ty(it.induction_var(module)) == Type::INDEX && !it.is_unsigned(module))
        && range(first) == range(second)
        && cost::trips(module, first.op()) > cost::SHORT_LOOP
        && !walks(first).is_disjoint(&walks(second))
}

/// Moves the work of `second` to the end of the body of `first`.
fn merge(rewriter: &mut Rewriter<'_>, first: scf::For, second: scf::For) {
    let (body, inits) = (first.body(rewriter), second.inits(rewriter).to_vec());
    let (mut arguments, mut results) = (vec![first.induction_var(rewriter)], Vec::new());
    for ty in rewriter.types_of(&inits) {
        arguments.push(rewriter.add_argument(body, ty));
        results.push(rewriter.add_result(first.op(), ty));
    }
    let operands = [rewriter.operands(first.op()), &inits].concat();
    rewriter.set_operands(first.op(), &operands);
    let [end, other_end] = [first, second].map(|looped| rewriter.terminator(looped.body(rewriter)));
    rewriter.before(end);
    rewriter.inline_block(second.body(rewriter), &arguments);
    let yielded = [rewriter.operands(end), rewriter.operands(other_end)].concat();
    rewriter.set_operands(end, &yielded);
    rewriter.erase(other_end);
    rewriter.replace(second.op(), &results);
}
