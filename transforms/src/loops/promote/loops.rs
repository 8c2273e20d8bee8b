//! Places that a loop accesses at an invariant address become values for as long as it runs.
//!
//! ```mlir
//! scf.for %k = ... {                       %first = memref.load %c[%i]
//!   %old = memref.load %c[%i]              %last = scf.for %k = ... iter_args(%old = %first) {
//!   %new = arith.addf %old, %x               %new = arith.addf %old, %x
//!   memref.store %new, %c[%i]                scf.yield %new
//! }                                        }
//!                                          memref.store %last, %c[%i]
//! ```
//!
//! No other write of the loop may meet the place. If another read may, the stores stay where they are and only the
//! loads go, which still takes memory out of the chain from one iteration to the next.

use tightloop_interfaces::{Loop, is_in_bounds};
use tightloop_ir::dialect::{LoopHints, memref, vector};
use tightloop_ir::{Block, InsertionPoint, Module, NewOp, Op, Rewriter, Traits, Value};

use super::rename::{Variables, can_thread};
use crate::PassContext;
use crate::analysis::accesses::MemoryAccess;
use crate::analysis::alias::Root;
use crate::analysis::dependence::Pair;
use crate::analysis::layout::is_plain;
use crate::analysis::location::{Extent, MemoryEffect, MemoryLocation, address, moved, stored, touches};
use crate::analysis::ops::holds_assertion;
use crate::rewrite::guard;
use crate::rewrite::hoist::hoist_invariants;

/// Each place is compared with every access of the loop, so this bounds the time. More would not fit in registers.
const MOST_PLACES: usize = 64;

/// In a loop with more accesses, only constant differences between subscripts tell two apart.
const MOST_COMPARED: usize = 24;

/// A load that leaves the loop can make the address of another invariant.
const MOST_ROUNDS: usize = 3;

struct Candidate {
    /// All accesses to the place.
    accesses: Vec<Op>,
    /// One whose operands are defined outside the loop.
    model: Op,
    keeps_stores: bool,
    needs_guard: bool,
}

/// `frees` says whether any op of the module frees a buffer.
pub(super) fn promote(cx: &mut PassContext<'_>, op: Op, frees: bool) {
    let Some(looped) = Loop::new(cx, op) else { return };
    for round in 1..=MOST_ROUNDS {
        let (mut candidates, why_not) = find_candidates(cx, op, frees);
        if candidates.iter().any(|candidate| candidate.needs_guard) && !guard::ensure_runs(cx, looped) {
            candidates.retain(|candidate| !candidate.needs_guard);
        }
        if !candidates.is_empty() {
            carry(cx, op, &candidates);
        }
        if candidates.is_empty() || hoist_invariants(cx, looped) == 0 || round == MOST_ROUNDS {
            for (access, reason) in why_not {
                cx.remark(access, format_args!("this access has an invariant address but stays in its loop: {reason}"));
            }
            return;
        }
    }
}

fn find_candidates(module: &Module, looped: Op, frees: bool) -> (Vec<Candidate>, Vec<(Op, &'static str)>) {
    let (mut candidates, mut why_not) = (Vec::new(), Vec::new());
    let body = module.body(looped, 0);
    let is_model = |op: Op| {
        matches!(module.kind(op), memref::LOAD | memref::STORE | vector::LOAD | vector::STORE)
            && address(module, op).iter().rev().all(|&value| !module.is_defined_inside(looped, value))
    };
    let mut places: Vec<(MemoryLocation, Op)> = Vec::new();
    for op in module.walk(looped).filter(|&op| is_model(op)) {
        let place = MemoryLocation::of(module, op).filter(|place| places.iter().all(|known| known.0 != *place));
        places.extend(place.filter(|_| places.len() < MOST_PLACES).map(|place| (place, op)));
    }
    if places.is_empty() {
        return (candidates, why_not);
    }
    let all: Vec<MemoryEffect> = module.walk(looped).flat_map(|op| touches(module, op)).collect();
    let barrier = module.ops(body).find(|&op| holds_assertion(module, op));
    let always_runs = |op| module.parent_block(op) == Some(body) && barrier.is_none_or(|end| module.is_before(op, end));
    for (place, model) in places {
        match inspect(module, body, &all, (&place, model), frees, &always_runs) {
            Ok(candidate) => {
                let kept =
                    candidate.accesses.iter().filter(|&&op| candidate.keeps_stores && stored(module, op).is_some());
                why_not.extend(kept.map(|&store| (store, MAY_BE_READ)));
                candidates.push(candidate);
            }
            Err(reason) => why_not.push((model, reason)),
        }
    }
    (candidates, why_not)
}

const MAY_BE_READ: &str = "another op of the loop may read the same memory";

fn inspect(
    module: &Module,
    body: Block,
    all: &[MemoryEffect],
    (place, model): (&MemoryLocation, Op),
    frees: bool,
    always_runs: &impl Fn(Op) -> bool,
) -> Result<Candidate, &'static str> {
    let (mut accesses, mut is_read_elsewhere) = (Vec::new(), false);
    for touch in all {
        if matches!(&touch.extent, Extent::Exactly(other) if other == place) && can_thread(module, touch.op, body) {
            accesses.push(touch.op);
        } else if place.may_meet(module, &touch.extent)
            && !(all.len() <= MOST_COMPARED && is_apart(module, body, model, touch.op))
        {
            if touch.writes {
                return Err("another op of the loop may write the same memory");
            }
            is_read_elsewhere = true;
        }
    }
    let stores = || accesses.iter().copied().filter(|&op| stored(module, op).is_some());
    // To store where the program may not have is harmless only in memory that is writable and this iteration's alone.
    let is_own = is_private(module, place.root, body);
    let keeps_stores = is_read_elsewhere || !(is_own || stores().any(always_runs));
    if accesses.is_empty() || keeps_stores && stores().count() == accesses.len() {
        return Err(if is_read_elsewhere { MAY_BE_READ } else { "an iteration may not reach it" });
    }
    let is_alive = match place.root {
        Root::Allocation(op) if module.kind(op) == memref::ALLOCA => true,
        Root::Global(_) => true,
        _ => !frees,
    };
    let sinks_store = !keeps_stores && stores().next().is_some();
    let needs_guard = !(is_alive && is_in_bounds(module, model) && (is_own || !sinks_store));
    if needs_guard && !accesses.iter().copied().any(always_runs) {
        return Err("it can fault, and an iteration may not reach it");
    }
    Ok(Candidate { accesses, model, keeps_stores, needs_guard })
}

/// Whether the bounds of the loop of `body` keep the access `other` from the element of `model`, as in `a[i, j]` and
/// `a[i, k]` for `k < j`.
fn is_apart(module: &Module, body: Block, model: Op, other: Op) -> bool {
    let [Some(a), Some(b)] = [model, other].map(|op| MemoryAccess::of(module, op, 0)) else { return false };
    // What the bounds of an inner loop imply need not hold where the element is loaded and stored instead.
    let looped = module.block_owner(body).filter(|_| module.parent_block(model) == Some(body));
    a.base == b.base
        && is_plain(module, a.base)
        && looped.is_some_and(|looped| !Pair::new(module, looped, &a, &b).may_conflict())
}

/// Whether the memory at `root` belongs to this call, and to one iteration of each parallel loop around that of `body`.
fn is_private(module: &Module, root: Root, body: Block) -> bool {
    let is_parallel = |op| module.has_traits(op, Traits::PARALLEL_REGION) || LoopHints::of(module, op).is_parallel;
    let mut around = module.block_owner(body).into_iter().flat_map(|looped| module.ancestors(looped).skip(1));
    match root {
        Root::Allocation(allocation) => around.all(|op| !is_parallel(op) || module.contains(op, allocation)),
        Root::Exclusive(_) => !around.any(is_parallel),
        _ => false,
    }
}

fn carry(rewriter: &mut Rewriter<'_>, looped: Op, candidates: &[Candidate]) {
    let outer = rewriter.parent_block(looped).expect("a loop is in a block");
    let (mut variables, mut values, mut stores) = (Variables::default(), Vec::new(), Vec::new());
    for (variable, candidate) in candidates.iter().enumerate() {
        for &access in &candidate.accesses {
            variables.add(rewriter, outer, access, variable, candidate.keeps_stores);
        }
        let (address, ty) =
            (address(rewriter, candidate.model).to_vec(), rewriter.ty(moved(rewriter, candidate.model)));
        let is_scalar = matches!(rewriter.kind(candidate.model), memref::LOAD | memref::STORE);
        rewriter.before(candidate.model);
        rewriter.set_point(InsertionPoint::Before(looped));
        let load = NewOp::new(if is_scalar { memref::LOAD } else { vector::LOAD }).operands(&address);
        let load = rewriter.create(load.results(&[ty]));
        if vector::is_in_row(rewriter, candidate.model) {
            vector::set_in_row(rewriter, load);
        }
        values.push(rewriter.result(load));
        let store = candidate.accesses.iter().find(|&&op| !candidate.keeps_stores && stored(rewriter, op).is_some());
        stores.extend(store.map(|&store| (store, variable, address)));
    }
    variables.rename_within(rewriter, looped, &mut values);
    rewriter.after(looped);
    for (store, variable, address) in stores {
        let operands: Vec<Value> = [&[values[variable]], &address[..]].concat();
        rewriter.create_like(store, &operands, &[]);
    }
}
