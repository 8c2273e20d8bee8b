//! The look ahead: a loop over a strip that says whether something may happen in it, and that cannot fault.

use hashbrown::HashSet;
use tightloop_interfaces::is_speculatable;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{Mixed, memref, scf};
use tightloop_ir::{Block, Mapping, Module, Op, Rewriter, Traits, Type, Value};

use crate::Target;
use crate::analysis::alias::is_unchanged_by;
use crate::analysis::counted::Counted;
use crate::analysis::ops::{body_ops, yielded};
use crate::analysis::pattern::AccessPattern;
use crate::analysis::uniformity::{Progression, Uniformity};
use crate::cost::ops::has_vector_form;
use crate::rewrite::compute;

/// The iterations of a strip. One with an event runs as scalar code, so it is no longer than a few registers.
pub(super) const STRIP: i64 = 32;

/// Emits whether something may happen in the next strip of `original`. `events` is given the number of an iteration
/// in it, and emits the conditions under which something does. `None` if vectors could not compute them; what was
/// emitted is then the caller's to erase.
pub(super) fn probe(
    rewriter: &mut Rewriter<'_>,
    original: Op,
    target: Target,
    events: impl FnOnce(&mut Rewriter<'_>, Value) -> Option<Vec<Value>>,
) -> Option<Value> {
    let bounds = [0, STRIP, 1].map(|bound| arith::index(rewriter, bound));
    let [no, yes] = [0, 1].map(|bit| arith::integer(rewriter, Type::I1, bit));
    let guard = scf::If::create(rewriter, yes, &[Type::I1], true);
    let [ahead, otherwise] = [0, 1].map(|branch| rewriter.body(guard.op(), branch));
    let looped = rewriter.within(ahead, |rewriter| scf::For::create(rewriter, bounds, &[no]));
    scf::fill(rewriter, ahead, |rewriter| rewriter.results(looped.op()).to_vec());
    scf::fill(rewriter, otherwise, |_| vec![yes]);

    let (body, number) = (looped.body(rewriter), looped.induction_var(rewriter));
    let mut conditions = rewriter.within(body, |rewriter| events(rewriter, number))?;
    conditions.extend(looped.iter_args(rewriter));
    scf::fill(rewriter, body, |rewriter| compute::combine(rewriter, arith::ORI, &conditions).into_iter().collect());
    for op in body_ops(rewriter, body).collect::<Vec<_>>().into_iter().rev() {
        if !rewriter.results(op).iter().any(|&result| rewriter.is_used(result)) {
            rewriter.erase(op);
        }
    }
    let looped = Counted::new(rewriter, looped.op())?;
    let uniformity = Uniformity::new(rewriter, looped);
    suits_vectors(rewriter, looped, &uniformity, original, target).then(|| rewriter.before(guard.op()))?;
    let is_safe = test_strip(rewriter, looped, &uniformity)?;
    rewriter.set_operand(guard.op(), 0, is_safe);
    rewriter.after(guard.op());
    Some(rewriter.result(guard.op()))
}

fn suits_vectors(module: &Module, looped: Counted, uniformity: &Uniformity, original: Op, target: Target) -> bool {
    let mut streams = false;
    let is_cheap = |op| {
        if module.kind(op) != memref::LOAD {
            let is_arithmetic = module.kind(op) == arith::CONSTANT
                || module.has_traits(op, Traits::ELEMENTWISE) && module.kind(op).builtin_def().is_some();
            let is_scalar = |&value: &Value| module.width(module.ty(value)).is_some_and(|width| width <= 64);
            return is_arithmetic
                && module.operands(op).iter().chain(module.results(op)).all(is_scalar)
                && is_speculatable(module, op)
                && has_vector_form(module, op, target);
        }
        let base = module.operand(op, 0);
        let is_plain = module.as_memref(module.ty(base)).is_some_and(|ty| ty.strided().is_some())
            && matches!(module.width(module.ty(module.result(op))), Some(1 | 8 | 16 | 32 | 64))
            && is_unchanged_by(module, base, original);
        let pattern = is_plain.then(|| AccessPattern::of(module, uniformity, op));
        streams |= pattern != Some(AccessPattern::Fixed);
        pattern.is_some_and(|it| !it.is_scalar() && it != AccessPattern::Indexed)
    };
    body_ops(module, looped.body(module)).all(is_cheap) && streams
}

/// Emits whether every load of the strip is in range. It also takes each comparison of a counter out of the loop, and
/// tests that it has one answer throughout.
fn test_strip(rewriter: &mut Rewriter<'_>, looped: Counted, uniformity: &Uniformity) -> Option<Value> {
    use IntPredicate::*;
    let (mut firsts, mut tests) = (Mapping::new(), Vec::new());
    firsts.insert(looped.induction_var(rewriter), looped.bounds(rewriter)[0]);
    let stride = |value| if let Progression::Strided(stride) = uniformity.of(value) { stride } else { 0 };
    for op in body_ops(rewriter, looped.body(rewriter)).collect::<Vec<_>>() {
        let (operands, result) = (rewriter.operands(op).to_vec(), rewriter.results(op)[0]);
        let is_known = operands.iter().all(|&value| !rewriter.is_defined_inside(looped.op(), firsts.get(value)));
        match (rewriter.kind(op), &operands[..]) {
            (memref::LOAD, _) if !is_known => return None,
            (memref::LOAD, &[base, ref indices @ ..]) => {
                for (dim, &index) in indices.iter().enumerate() {
                    let size = match memref::size(rewriter, base, dim) {
                        Mixed::Constant(size) => arith::index(rewriter, size),
                        Mixed::Value(size) => size,
                    };
                    for distance in [0, stride(index) * (STRIP - 1)] {
                        let end = compute::add_constant(rewriter, firsts.get(index), distance);
                        tests.push(arith::cmpi(rewriter, Ult, end, size));
                    }
                }
            }
            _ if !is_known => {}
            (arith::CMPI, &[a, b]) if uniformity.is_uniform(a) != uniformity.is_uniform(b) => {
                let (counter, other) = if uniformity.is_uniform(b) { (a, b) } else { (b, a) };
                if rewriter.width(rewriter.ty(a)) < Some(32) {
                    continue;
                }
                let reach = stride(counter) * (STRIP - 1);
                let [low, high] =
                    [reach.min(0), reach.max(0)].map(|by| compute::add_constant(rewriter, firsts.get(counter), by));
                let is_unsigned = matches!(IntPredicate::of(rewriter, op), Ult | Ule | Ugt | Uge);
                let distance = compute::sub(rewriter, firsts.get(other), low);
                tests.push(arith::cmpi(rewriter, if is_unsigned { Ule } else { Sle }, low, high));
                tests.push(compute::compare_constant(rewriter, Ugt, distance, reach.abs()));
                rewriter.clone_op(op, &mut firsts);
                rewriter.replace(op, &[firsts.get(result)]);
            }
            _ if uniformity.of(result) != Progression::Varying => {
                let first = rewriter.clone_op(op, &mut firsts);
                // What the original would not have computed must not poison the test.
                rewriter.set_property(first, "overflowFlags", None);
                rewriter.set_property(op, "overflowFlags", None);
            }
            _ => {}
        }
    }
    Some(compute::all(rewriter, &tests))
}

/// Copies `block` without its stores, and with both branches of each conditional. Returns what the copy yields.
pub(super) fn speculate(
    rewriter: &mut Rewriter<'_>,
    block: Block,
    arguments: &[Value],
    mapping: &mut Mapping,
) -> Vec<Value> {
    mapping.insert_all(rewriter.arguments(block), arguments);
    for op in body_ops(rewriter, block).collect::<Vec<_>>() {
        match rewriter.kind(op) {
            memref::STORE => {}
            scf::IF if rewriter.results(op).is_empty() => {}
            scf::IF => {
                let [yes, no] = [0, 1].map(|branch| speculate(rewriter, rewriter.body(op, branch), &[], mapping));
                let condition = mapping.get(rewriter.operand(op, 0));
                for (position, (yes, no)) in yes.into_iter().zip(no).enumerate() {
                    let chosen = arith::select(rewriter, condition, yes, no);
                    mapping.insert(rewriter.results(op)[position], chosen);
                }
            }
            _ => _ = rewriter.clone_op(op, mapping),
        }
    }
    mapping.get_all(yielded(rewriter, block))
}

/// How a carried value that mostly stays as it is can change.
#[derive(Default)]
pub(super) struct Changes {
    /// One of these holds if it does.
    pub(super) events: Vec<Value>,
    /// What it may become, or is combined with.
    pub(super) sources: Vec<Value>,
}

impl Changes {
    /// Adds how `next` comes from `old`, if that is by choices, a minimum or a maximum. Emits the events.
    pub(super) fn add(&mut self, rewriter: &mut Rewriter<'_>, old: Value, next: Value) -> Option<()> {
        use arith::{MAXIMUMF, MAXNUMF, MAXSI, MAXUI, MINIMUMF, MINNUMF, MINSI, MINUI};
        if next == old {
            return Some(());
        }
        let op = rewriter.defining_op(next)?;
        let (event, source) = match (rewriter.kind(op), rewriter.operands(op)) {
            (arith::SELECT, &[keeps, yes, no]) if yes == old => {
                (compute::with_constant(rewriter, arith::XORI, keeps, 1), no)
            }
            (arith::SELECT, &[takes, yes, no]) => self.add(rewriter, old, no).map(|()| (takes, yes))?,
            (MINSI | MAXSI | MINUI | MAXUI | MINIMUMF | MAXIMUMF | MINNUMF | MAXNUMF, &[a, b])
                if a == old || b == old =>
            {
                (differs(rewriter, old, next)?, if a == old { b } else { a })
            }
            _ => return None,
        };
        self.events.push(event);
        self.sources.push(source);
        Some(())
    }
}

/// Emits whether two numbers have different bits.
pub(super) fn differs(rewriter: &mut Rewriter<'_>, a: Value, b: Value) -> Option<Value> {
    let (is_integer, width) = (rewriter.is_integer(rewriter.ty(a)), rewriter.width(rewriter.ty(a))?);
    let bits = rewriter.integer_type(width);
    let [a, b] = [a, b].map(|it| if is_integer { it } else { arith::cast(rewriter, arith::BITCAST, it, bits) });
    Some(arith::cmpi(rewriter, IntPredicate::Ne, a, b))
}

/// `values` and all that they are computed from, as far back as the start of `block`.
pub(super) fn sources(module: &Module, block: Block, values: &[Value]) -> HashSet<Value> {
    let (mut found, mut pending) = (HashSet::new(), values.to_vec());
    while let Some(value) = pending.pop() {
        let op = module.defining_op(value).filter(|&op| module.parent_block(op) == Some(block));
        if let (true, Some(op)) = (found.insert(value), op) {
            pending.extend(module.walk(op).flat_map(|inner| module.operands(inner)));
        }
    }
    found
}
