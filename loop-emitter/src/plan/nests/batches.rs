//! Takes a few rows at a time through all the steps of a loop, if each row of its state depends only on itself.
//!
//! ```text
//! for t {                               for a block of i {
//!   for i { y[i, t] = f(y[i, t - 1]) }    for t {
//!   for i { z[i] += y[i, t] }       =>      for i in the block { y[i, t] = f(y[i, t - 1]) }
//! }                                         for i in the block { z[i] += y[i, t] } } }
//! ```
//!
//! That is what a batched solver or a recurrence along rows looks like. A block stays in the nearest cache, and blocks
//! can go to threads.

use hashbrown::HashMap;
use tightloop_interfaces::internal::{AffineForm, attribute};
use tightloop_interfaces::is_effect_free;
use tightloop_ir::dialect::func::{self, Func};
use tightloop_ir::dialect::{memref, scf};
use tightloop_ir::{Module, Op, Rewriter, Value};

use crate::plan::bounds::form;
use crate::plan::cost;
use crate::plan::loops::{Nests, cut_into_blocks, unit_range};

/// What one step may touch of a block, and of a state that is left whole.
const BLOCK_BYTES: f64 = 16384.0;
const MAX_WHOLE_BYTES: f64 = 2.0 * BLOCK_BYTES;
const LINE_BYTES: f64 = 64.0;
/// A block of single elements has a multiple of this many, which fills vectors.
const LANES: i64 = 32;

pub(super) fn cut_all(rewriter: &mut Rewriter<'_>, func: Func, nests: &Nests) {
    let is_sequential = |op: &Op| !nests.around_fills.contains(op) && !nests.by_rows.contains(op);
    let loops = rewriter.walk(func.op()).filter(is_sequential).filter_map(|op| scf::For::new(rewriter, op));
    for steps in Vec::from_iter(loops) {
        while !rewriter.is_erased(steps.op())
            && let Some(batch) = Batch::of(rewriter, steps)
        {
            batch.cut(rewriter);
        }
    }
}

struct Batch {
    steps: scf::For,
    /// The loops over its rows that make up a step.
    members: Vec<scf::For>,
    block: i64,
}

/// A load or a store in one of the members.
struct Access {
    op: Op,
    member: scf::For,
    memref: Value,
    index: Vec<AffineForm>,
}

impl Batch {
    fn of(module: &Module, steps: scf::For) -> Option<Self> {
        let (loops, others): (Vec<Op>, Vec<Op>) =
            module.ops(steps.body(module)).partition(|&op| module.kind(op) == scf::FOR);
        let (_, range) = unit_range(module, *loops.first()?)?;
        let rows = range[1].as_constant().filter(|_| range[0].as_constant() == Some(0))?;
        // A long reduction may be a contraction, which needs many rows at once.
        let is_plain = |op: Op| match module.kind(op) {
            scf::FOR => module.results(op).is_empty() || cost::trips(module, op) <= cost::SHORT_LOOP,
            memref::LOAD | memref::STORE | scf::IF => true,
            _ => module.regions(op).is_empty() && is_effect_free(module, op),
        };
        let is_member =
            |&op: &Op| module.results(op).is_empty() && unit_range(module, op).is_some_and(|it| it.1 == range);
        let is_scalar = |&op: &Op| module.regions(op).is_empty() && module.kind(op) != memref::STORE;
        let is_fit = loops.iter().all(is_member)
            && others.iter().all(is_scalar)
            && cost::trips(module, steps.op()) > 1.0
            && !module.results(steps.op()).iter().any(|&result| module.is_used(result))
            && module.walk(steps.op()).skip(1).all(is_plain);
        let members = Vec::from_iter(loops.into_iter().filter(|_| is_fit).filter_map(|op| scf::For::new(module, op)));
        let accesses = Vec::from_iter(members.iter().flat_map(|&member| Access::all_in(module, member)));
        let written = Vec::from_iter(accesses.iter().filter(|it| module.kind(it.op) == memref::STORE));
        let is_shared = |memref: Value| others.iter().any(|&op| module.operands(op).contains(&memref));
        let are_independent =
            written.iter().all(|store| store.owns_its_row(module, &accesses) && !is_shared(store.memref));
        if !are_independent
            || accesses.iter().any(|it| may_be_a_view(module, it.memref))
            || !written.iter().any(|store| store.stays_in_its_line(module, steps))
        {
            return None;
        }
        let mut bytes = HashMap::new();
        accesses.iter().for_each(|it| _ = bytes.entry(it.memref).or_insert_with(|| it.bytes_of_row(module)));
        let row_bytes: f64 = bytes.values().sum();
        let block = (BLOCK_BYTES / row_bytes) as i64;
        let has_vectors = members.iter().any(|it| !module.walk(it.op()).skip(1).any(|op| module.kind(op) == scf::FOR));
        let block = if has_vectors { (block / LANES).max(1) * LANES } else { block.max(1) };
        (row_bytes * rows as f64 > MAX_WHOLE_BYTES && block < rows).then_some(Self { steps, members, block })
    }

    /// With blocks of one row the members give way to what is in them, which may be a batch again.
    fn cut(self, rewriter: &mut Rewriter<'_>) {
        let blocks = cut_into_blocks(rewriter, self.steps.op(), &self.members, self.block);
        let remark = format!(
            "the rows of a loop's state go through all its steps {} at a time, since they are independent",
            self.block
        );
        let remark = rewriter.string_attr(&remark);
        rewriter.set_attribute(blocks.op(), attribute::PLAN, remark);
        let start = blocks.induction_var(rewriter);
        for member in self.members.into_iter().filter(|_| self.block == 1) {
            let body = member.body(rewriter);
            rewriter.erase(rewriter.terminator(body));
            rewriter.before(member.op());
            rewriter.inline_block(body, &[start]);
            rewriter.erase(member.op());
        }
    }
}

/// Whether `memref` may share its memory with another, which only code written by hand can bring about.
fn may_be_a_view(module: &Module, memref: Value) -> bool {
    let owner = module.defining_op(memref).or_else(|| module.block_owner(module.defining_block(memref)?));
    !owner.is_some_and(|op| matches!(module.kind(op), memref::ALLOC | memref::ALLOCA | memref::GET_GLOBAL | func::FUNC))
}

impl Access {
    fn all_in(module: &Module, member: scf::For) -> impl Iterator<Item = Self> {
        module.walk(member.op()).filter(|&op| matches!(module.kind(op), memref::LOAD | memref::STORE)).map(move |op| {
            let operands = &module.operands(op)[usize::from(module.kind(op) == memref::STORE)..];
            Self { op, member, memref: operands[0], index: operands[1..].iter().map(|&at| form(module, at)).collect() }
        })
    }

    /// How far coordinate `dim` is from the row of its member, if that is a constant.
    fn offset(&self, module: &Module, dim: usize) -> Option<i64> {
        self.index[dim].minus(&self.member.induction_var(module).into())
    }

    /// Whether each of `accesses` to its memref has the same offset in some dimension, so that rows never meet there.
    fn owns_its_row(&self, module: &Module, accesses: &[Self]) -> bool {
        let is_shared_by_all = |dim: usize, offset| {
            accesses
                .iter()
                .filter(|other| other.memref == self.memref)
                .all(|other| other.offset(module, dim) == Some(offset))
        };
        (0..self.index.len()).any(|dim| self.offset(module, dim).is_some_and(|offset| is_shared_by_all(dim, offset)))
    }

    /// Whether the next of `steps` comes to the same element or its neighbour.
    fn stays_in_its_line(&self, module: &Module, steps: scf::For) -> bool {
        let step = steps.induction_var(module);
        self.index.split_last().is_some_and(|(_, slower)| slower.iter().all(|at| at.stride(step) == Some(0)))
    }

    /// A guess at the bytes of cache that it takes up for one row in one step.
    fn bytes_of_row(&self, module: &Module) -> f64 {
        let is_inner = |value| module.is_defined_inside(self.member.op(), value);
        if !self.index.iter().any(|at| at.stride(self.member.induction_var(module)).is_some_and(|it| it != 0)) {
            return 0.0;
        }
        let ty = module.ty(self.memref);
        let element = f64::from(module.width(module.element_type(ty)).unwrap_or(64).div_ceil(8));
        let last = module.shape(ty).and_then(|shape| shape.last()).map_or(1.0, |&size| size.max(1) as f64);
        let is_dense = self.index.last().is_some_and(|at| at.any_value(&is_inner));
        let around = module.ancestors(self.op).take_while(|&op| op != self.member.op());
        let trips: f64 = around.filter(|&op| module.kind(op) == scf::FOR).map(|op| cost::trips(module, op)).product();
        trips * if is_dense { element } else { (element * last).min(LINE_BYTES) }
    }
}
