//! Unroll and jam: several iterations of an outer loop go through its inner loops together.
//!
//! ```text
//! for %i { for %k { %s += a[%i, %k] * b[%k] } }  =>  for %i step 2 { for %k { %b = b[%k]
//!                                                      %s += a[%i, %k] * %b;  %t += a[%i + 1, %k] * %b } }
//! ```
//!
//! They share what they load alike, and their chains of dependent arithmetic overlap.

use tightloop_ir::dialect::{Access, scf};
use tightloop_ir::{Block, Mapping, Module, Op, Rewriter, Type, Value};

use crate::analysis::counted::Counted;
use crate::analysis::dependence::SafeDistance;
use crate::analysis::ops::{body_ops, is_at_most, yielded};
use crate::analysis::uniformity::Uniformity;
use crate::rewrite::compute;
use crate::rewrite::versions::Versions;
use crate::{PassContext, Target};

const MAX_FACTOR: u32 = 4;
/// The most ops of a loop that is jammed.
const MAX_OPS: usize = 96;

/// Jams the loop around the accumulating loop `inner` that gains most by it, if any does.
pub(super) fn jam_around(
    cx: &mut PassContext<'_>,
    versions: &mut Versions,
    inner: Counted,
    target: Target,
) -> Option<()> {
    let carried = cx.types_of(inner.inits(cx));
    let registers: u32 = carried.iter().map(|&ty| bits(cx, ty).div_ceil(target.vector_bits())).sum();
    // The other half of the registers is left for what is loaded.
    let factor = 1 << (target.vector_registers() / 2).checked_div(registers)?.min(MAX_FACTOR).checked_ilog2()?;
    if factor < 2 || inner.hints(cx).unroll.is_some() {
        return None;
    }
    let waits_for_itself = registers < MAX_FACTOR && carried.iter().any(|&ty| cx.as_float(ty).is_some());
    let accesses = body_ops(cx, inner.body(cx)).filter(|&op| Access::of(cx, op).is_some());
    let loaded: Vec<Value> = accesses.flat_map(|op| cx.results(op)).copied().collect();
    let around = cx.ancestors(inner.op()).skip(1).take_while(|&op| op != versions.op() && is_at_most(cx, op, MAX_OPS));
    let candidates = around.filter_map(|op| Counted::new(cx, op)).filter_map(|outer| {
        let uniformity = Uniformity::new(cx, outer);
        let mut path = cx.ancestors(inner.op()).take_while(|&op| op != outer.op());
        let (shared, own): (Vec<Value>, _) = loaded.iter().partition(|&&load| uniformity.is_uniform(load));
        let [shared, own] = [shared, own].map(|loads| loads.iter().map(|&load| bits(cx, cx.ty(load))).sum::<u32>());
        let is_worthwhile = (shared > own || waits_for_itself)
            && path.all(|op| is_shared(cx, &uniformity, op))
            && outer.hints(cx).unroll.is_none()
            && outer.trips(cx).is_none_or(|trips| trips >= factor as u64);
        is_worthwhile.then(|| Some((shared, outer, SafeDistance::total(cx, outer)?)))?
    });
    let (_, outer, assumptions) = candidates.min_by_key(|&(shared, ..)| std::cmp::Reverse(shared))?;
    versions.assume(cx, &assumptions);
    cx.remark(outer.op(), format_args!("unrolled {factor} times and jammed"));
    jam(cx, outer, factor);
    Some(())
}

fn bits(module: &Module, ty: Type) -> u32 {
    let lanes = module.as_vector(ty).map_or(1, |vector| vector.lanes().min(1 << 16));
    module.width(module.element_type(ty)).unwrap_or(64).min(64) * lanes as u32
}

/// Whether `op` is a loop or a branch that all iterations take alike.
fn is_shared(module: &Module, uniformity: &Uniformity, op: Op) -> bool {
    match module.kind(op) {
        scf::FOR => uniformity.are_uniform(&module.operands(op)[..3]),
        scf::IF => uniformity.are_uniform(module.operands(op)),
        _ => false,
    }
}

/// The iterations of `outer` have to be independent, and carry nothing.
pub(super) fn jam(rewriter: &mut Rewriter<'_>, outer: Counted, factor: i64) {
    let mut jammer =
        Jammer { uniformity: Uniformity::new(rewriter, outer), copies: vec![Mapping::new(); factor as usize] };
    outer.split_off_whole_steps(rewriter, factor, &[], |rewriter, first, _| {
        for (mapping, copy) in jammer.copies.iter_mut().zip(0..) {
            mapping.insert(outer.induction_var(rewriter), compute::add_constant(rewriter, first, copy * outer.step));
        }
        jammer.block(rewriter, outer.body(rewriter))
    });
    outer.keep_as_remainder(rewriter, &[]);
}

struct Jammer {
    uniformity: Uniformity,
    copies: Vec<Mapping>,
}

impl Jammer {
    /// Returns what each copy yields, one after another.
    fn block(&mut self, rewriter: &mut Rewriter<'_>, block: Block) -> Vec<Value> {
        for op in body_ops(rewriter, block).collect::<Vec<_>>() {
            if is_shared(rewriter, &self.uniformity, op) {
                self.shared_regions(rewriter, op);
            } else if rewriter.regions(op).is_empty() && self.uniformity.are_uniform(rewriter.operands(op)) {
                let copy = rewriter.clone_op(op, &mut self.copies[0]);
                self.copies
                    .iter_mut()
                    .for_each(|mapping| mapping.insert_all(rewriter.results(op), rewriter.results(copy)));
            } else {
                self.copies.iter_mut().for_each(|mapping| _ = rewriter.clone_op(op, mapping));
            }
        }
        self.of_each(yielded(rewriter, block))
    }

    fn shared_regions(&mut self, rewriter: &mut Rewriter<'_>, op: Op) {
        let is_loop = rewriter.kind(op) == scf::FOR;
        let (control, inits) = rewriter.operands(op).split_at(if is_loop { 3 } else { 1 });
        let operands = [self.copies[0].get_all(control), self.of_each(inits)].concat();
        let types = rewriter.types_of(rewriter.results(op)).repeat(self.copies.len());
        let jammed = rewriter.create_like(op, &operands, &types);
        for (region, old) in rewriter.child_blocks(op).collect::<Vec<_>>().into_iter().enumerate() {
            let new = rewriter.create_block(rewriter.regions(jammed)[region], &[]);
            if is_loop {
                let counter = rewriter.add_argument(new, rewriter.ty(operands[0]));
                let carried: Vec<Value> = types.iter().map(|&ty| rewriter.add_argument(new, ty)).collect();
                self.copies.iter_mut().for_each(|mapping| mapping.insert(rewriter.arguments(old)[0], counter));
                self.assign(&rewriter.arguments(old)[1..], &carried);
            }
            scf::fill(rewriter, new, |rewriter| self.block(rewriter, old));
        }
        self.assign(rewriter.results(op), rewriter.results(jammed));
    }

    fn of_each(&self, values: &[Value]) -> Vec<Value> {
        self.copies.iter().flat_map(|mapping| mapping.get_all(values)).collect()
    }

    /// The inverse of [`Self::of_each`].
    fn assign(&mut self, old: &[Value], new: &[Value]) {
        self.copies
            .iter_mut()
            .enumerate()
            .for_each(|(copy, mapping)| mapping.insert_all(old, &new[copy * old.len()..]));
    }
}
