//! Lets the state of a loop and a temporary trade places in each step, where one would be copied to the other.
//!
//! ```text
//! for t {                                   for t {
//!   old = a copy of u                         old, u = u, old
//!   for i in 1..n - 1 {              =>       u[0], u[n - 1] = old[0], old[n - 1]
//!     u[i] = old[i - 1] + old[i + 1]          for i in 1..n - 1 { u[i] = old[i - 1] + old[i + 1] }
//!   }                                       }
//! }
//! ```
//!
//! The loop carries a flag that says which is where, and an odd number of steps ends with one copy. Swaps are found while
//! the nests are plain, and made late, so that the rewrites between never see two names for one buffer.

use hashbrown::HashSet;
use tightloop_interfaces::internal::{AffineForm, attribute};
use tightloop_interfaces::is_pure;
use tightloop_ir::dialect::{Mixed, arith, memref, scf};
use tightloop_ir::{Block, Module, NewOp, Op, Rewriter, Type, Value};

use super::temporaries::{is_small, is_temporary};
use crate::plan::bounds::form;
use crate::plan::cost;
use crate::plan::loops::{Nests, open_loop, precedes, unit_range};

/// With less of the state overwritten than this, copying the rest costs as much as a swap saves.
const MIN_OVERWRITTEN: f64 = 0.5;

/// A copy whose source is not needed afterwards, but for its margins.
pub(super) struct Swap {
    /// The store that copies an element.
    pub(super) store: Op,
    /// The loop whose state it is.
    steps: Op,
    temporary: Value,
    /// The size of each dimension, and how many elements at its start and at its end the temporary has to take over.
    sizes: Vec<Mixed>,
    margins: Vec<[i64; 2]>,
}

/// The swaps that could be made, at most one for each array of a loop.
pub(super) fn find_all(rewriter: &mut Rewriter<'_>, nests: &Nests) -> Vec<Swap> {
    let bodies = nests.fills.iter().filter(|&&op| !rewriter.is_erased(op)).map(|&op| rewriter.body(op, 0));
    let stores = bodies.flat_map(|body| rewriter.ops(body)).filter(|&op| rewriter.kind(op) == memref::STORE);
    let (mut swaps, mut taken) = (Vec::new(), HashSet::new());
    for store in Vec::from_iter(stores) {
        let Some(copy) = Copying::of(rewriter, nests, store) else { continue };
        let names = [copy.from, copy.to].map(|memref| (copy.steps, memref));
        if names.iter().any(|name| taken.contains(name)) {
            continue;
        }
        let found = if rewriter.is_defined_inside(copy.steps, copy.to) {
            copy.of_old_state(rewriter).map(|margins| (copy.to, margins))
        } else {
            copy.is_of_new_state(rewriter).then(|| (copy.from, Vec::new()))
        };
        if let Some((temporary, margins)) = found {
            taken.extend(names);
            swaps.push(Swap { store, steps: copy.steps, temporary, sizes: copy.sizes, margins });
        }
    }
    swaps
}

/// A nest in a step of a loop that copies all of the state to a temporary of that step, or back.
struct Copying {
    store: Op,
    nest: Op,
    steps: Op,
    from: Value,
    to: Value,
    sizes: Vec<Mixed>,
}

impl Copying {
    fn of(module: &Module, nests: &Nests, store: Op) -> Option<Self> {
        let [from, to] = copied(module, store)?;
        let [sizes, other_sizes] = [sizes_of(module, from)?, sizes_of(module, to)?];
        let sweep = Sweep::of(module, store, &sizes).filter(Sweep::is_whole)?;
        let steps =
            module.parent_op(sweep.nest).filter(|&op| step_of(module, op) == module.parent_block(sweep.nest))?;
        let is_local = |memref| module.defining_block(memref) == step_of(module, steps);
        let is_plain = |memref: Value| {
            !nests.rows_of.contains_key(&memref)
                && !nests.asked_for.contains(&memref)
                && uses_in(module, steps, memref).all(|op| matches!(module.kind(op), memref::LOAD | memref::STORE))
        };
        let is_fit = module.ty(from) == module.ty(to)
            && !is_small(module, from)
            && sizes.iter().zip(&other_sizes).all(|(&a, &b)| form(module, a) == form(module, b))
            && [[from, to], [to, from]].iter().any(|&[a, b]| is_local(a) && !module.is_defined_inside(steps, b))
            && is_plain(from)
            && is_plain(to);
        is_fit.then_some(Self { store, nest: sweep.nest, steps, from, to, sizes })
    }

    /// Whether this is the last use of the temporary, and its nest reads only old elements of the state.
    fn is_of_new_state(&self, module: &Module) -> bool {
        let is_done = |op| precedes(module, op, self.nest) || module.contains(self.nest, op) && is_load(module, op);
        uses_in(module, self.steps, self.from).all(is_done) && reads_only_old(module, self.nest, self.store)
    }

    /// If the state is next changed by a nest that overwrites most of it: the margins which that leaves. All that reads the
    /// state until then reads the copy instead.
    fn of_old_state(&self, rewriter: &mut Rewriter<'_>) -> Option<Vec<[i64; 2]>> {
        let module: &Module = rewriter;
        let is_later = |op| precedes(module, self.nest, op);
        let is_copy = |op| op == self.store || is_later(op) && is_load(module, op);
        let (loads, stores): (Vec<Op>, Vec<Op>) = uses_in(module, self.steps, self.from)
            .filter(|&op| !precedes(module, op, self.nest))
            .partition(|&op| is_load(module, op));
        let store = stores.into_iter().reduce(|a, b| if precedes(module, b, a) { b } else { a })?;
        let sweep = Sweep::of(module, store, &self.sizes)?;
        let sizes = self.sizes.iter().map(|&size| cost::size(module, size));
        let share: f64 =
            sizes.zip(&sweep.margins).map(|(size, it)| (1.0 - (it[0] + it[1]) as f64 / size).max(0.0)).product();
        let is_fit = module.parent_op(sweep.nest) == Some(self.steps)
            && is_later(store)
            && share >= MIN_OVERWRITTEN
            && reads_only_old(module, sweep.nest, store)
            && uses_in(module, self.steps, self.to).all(is_copy);
        let is_early = |&op: &Op| is_later(op) && !precedes(module, sweep.nest, op);
        let early = is_fit.then(|| Vec::from_iter(loads.into_iter().filter(is_early)))?;
        early.into_iter().for_each(|load| rewriter.set_operand(load, 0, self.to));
        Some(sweep.margins)
    }
}

/// A nest that stores once to each element of an array, but for some margins.
struct Sweep {
    nest: Op,
    margins: Vec<[i64; 2]>,
}

impl Sweep {
    /// The innermost loops around `store`, one for each of its indices that is not constant.
    fn of(module: &Module, store: Op, sizes: &[Mixed]) -> Option<Self> {
        let index = Vec::from_iter(module.operands(store)[2..].iter().map(|&at| form(module, at)));
        let moving = index.iter().filter(|at| at.as_constant().is_none()).count();
        let loops = Vec::from_iter(module.ancestors(store).skip(1).take(moving));
        let mut ranges = loops.iter().map(|&op| unit_range(module, op)).collect::<Option<Vec<_>>>()?;
        let margins = |(at, &size): (&AffineForm, &Mixed)| {
            let offset = |position: usize| Some((position, at.minus(&ranges[position].0.into())?));
            let [first, end] = match (0..ranges.len()).find_map(offset) {
                Some((position, offset)) => ranges.remove(position).1.map(|bound| bound.offset(offset)),
                None => [at.as_constant()?.into(), at.clone().offset(1)],
            };
            Some([first.as_constant()?, form(module, size).minus(&end)?])
                .filter(|margins| margins.iter().all(|&it| u32::try_from(it).is_ok()))
        };
        Some(Self { nest: *loops.last()?, margins: index.iter().zip(sizes).map(margins).collect::<Option<_>>()? })
    }

    fn is_whole(&self) -> bool {
        self.margins.iter().all(|&margins| margins == [0, 0])
    }
}

impl Swap {
    /// Does nothing if the copy is gone, or has been cut into parts since it was found.
    pub(super) fn make(self, rewriter: &mut Rewriter<'_>) {
        let is_intact = |sweep: &Sweep| sweep.is_whole() && rewriter.parent_op(sweep.nest) == Some(self.steps);
        let pair = (!rewriter.is_erased(self.store)).then(|| copied(rewriter, self.store)).flatten();
        let Some([from, to]) = pair.filter(|pair| pair.iter().all(|&it| !rewriter.is_defined_inside(self.steps, it)))
        else {
            return;
        };
        let Some(Sweep { nest, .. }) = Sweep::of(rewriter, self.store, &self.sizes).filter(is_intact) else { return };
        let (state, temporary) = (if from == self.temporary { to } else { from }, self.temporary);
        let element = rewriter.operand(self.store, 0);
        rewriter.erase(self.store);
        if let Some(load) = rewriter.defining_op(element).filter(|_| !rewriter.is_used(element)) {
            rewriter.erase(load);
        }

        let is_inside = |op: Op| op != self.steps && rewriter.contains(self.steps, op);
        let uses = [state, temporary].map(|it| Vec::from_iter(rewriter.uses(it).filter(|used| is_inside(used.op))));
        let (flags, is_odd) = carry_flag(rewriter, self.steps);
        for (block, is_swapped) in flags {
            rewriter.at_start(block);
            let [old, new] =
                [[temporary, state], [state, temporary]].map(|[yes, no]| arith::select(rewriter, is_swapped, yes, no));
            for (uses, names) in uses.iter().zip([[old, new], [new, old]]) {
                for used in uses {
                    if rewriter.ancestors(used.op).any(|op| rewriter.parent_block(op) == Some(block)) {
                        let is_later = rewriter.parent_block(nest) == Some(block) && precedes(rewriter, nest, used.op);
                        rewriter.set_operand(used.op, used.index, names[usize::from(is_later)]);
                    }
                }
            }
            if rewriter.parent_block(nest) == Some(block) {
                rewriter.after(nest);
                self.copy_margins(rewriter, old, new);
            }
        }
        if is_pure(rewriter, nest) {
            rewriter.erase(nest);
        }
        rewriter.after(self.steps);
        let ending = scf::If::create(rewriter, is_odd, &[], false);
        scf::fill(rewriter, ending.then_block(rewriter), |rewriter| {
            rewriter.create(NewOp::new(memref::COPY).operands(&[temporary, state]));
            Vec::new()
        });
        let remark =
            rewriter.string_attr("a loop's state trades places with a temporary in each step, and is not copied");
        rewriter.defining_op(temporary).into_iter().for_each(|op| rewriter.set_attribute(op, attribute::PLAN, remark));
    }

    fn copy_margins(&self, rewriter: &mut Rewriter<'_>, from: Value, to: Value) {
        let (outside, [zero, one]) = (rewriter.point(), [0, 1].map(|constant| arith::index(rewriter, constant)));
        let sizes = Vec::from_iter(self.sizes.iter().map(|size| size.materialize(rewriter)));
        let sides =
            self.margins.iter().enumerate().flat_map(|(dim, &[start, end])| [(dim, true, start), (dim, false, end)]);
        for (dim, is_start, width) in sides.filter(|side| side.2 > 0) {
            let width = arith::index(rewriter, width);
            let width = arith::apply(rewriter, arith::MINSI, &[width, sizes[dim]]);
            let mut ranges = Vec::from_iter(sizes.iter().map(|&size| [zero, size, one]));
            if is_start {
                ranges[dim][1] = width;
            } else {
                ranges[dim][0] = arith::apply(rewriter, arith::SUBI, &[sizes[dim], width]);
            }
            let index = Vec::from_iter(ranges.into_iter().map(|it| open_loop(rewriter, it).induction_var(rewriter)));
            let element = memref::load(rewriter, from, &index);
            memref::store(rewriter, element, to, &index);
            rewriter.set_point(outside);
        }
    }
}

/// Makes `steps` carry whether it has made an odd number of them. Gives that for each of its blocks, and after it.
fn carry_flag(rewriter: &mut Rewriter<'_>, steps: Op) -> (Vec<(Block, Value)>, Value) {
    let append = |rewriter: &mut Rewriter<'_>, op: Op, value: Value| {
        let operands = [rewriter.operands(op), &[value]].concat();
        rewriter.set_operands(op, &operands);
    };
    rewriter.before(steps);
    let [no, yes] = [0, 1].map(|bit| arith::integer(rewriter, Type::I1, bit));
    append(rewriter, steps, no);
    let blocks = Vec::from_iter(rewriter.child_blocks(steps));
    let pass_on = |block: Block| {
        let (flag, end) = (rewriter.add_argument(block, Type::I1), rewriter.terminator(block));
        rewriter.before(end);
        let next =
            if rewriter.kind(end) == scf::YIELD { arith::apply(rewriter, arith::XORI, &[flag, yes]) } else { flag };
        append(rewriter, end, next);
        (block, flag)
    };
    let flags = blocks.into_iter().map(pass_on).collect();
    (flags, rewriter.add_result(steps, Type::I1))
}

/// The block that makes a step, if `op` is a loop.
fn step_of(module: &Module, op: Op) -> Option<Block> {
    match module.kind(op) {
        scf::FOR => Some(module.body(op, 0)),
        scf::WHILE => Some(module.body(op, 1)),
        _ => None,
    }
}

/// The source and the target of `store`, if it copies an element to the same index.
fn copied(module: &Module, store: Op) -> Option<[Value; 2]> {
    let [source, target] =
        [module.operands(module.defined_by(module.operand(store, 0), memref::LOAD)?), &module.operands(store)[1..]];
    (source[1..] == target[1..]).then_some([source[0], target[0]])
}

/// The sizes of `memref`, if it is a temporary.
fn sizes_of(module: &Module, memref: Value) -> Option<Vec<Mixed>> {
    let mut given = module.operands(module.defining_op(memref).filter(|&op| is_temporary(module, op))?).iter();
    let size = |&size: &i64| if size >= 0 { Some(size.into()) } else { given.next().map(|&size| size.into()) };
    module.shape(module.ty(memref))?.iter().map(size).collect()
}

/// Whether all else that `nest` does to the memref of `store` is to load the element which that is about to overwrite.
fn reads_only_old(module: &Module, nest: Op, store: Op) -> bool {
    let place = |operands: &[Value]| Vec::from_iter(operands.iter().map(|&at| form(module, at)));
    uses_in(module, nest, module.operand(store, 1)).filter(|&op| op != store).all(|op| {
        is_load(module, op)
            && precedes(module, op, store)
            && place(&module.operands(op)[1..]) == place(&module.operands(store)[2..])
    })
}

fn uses_in(module: &Module, op: Op, memref: Value) -> impl Iterator<Item = Op> {
    module.uses(memref).map(|used| used.op).filter(move |&user| module.contains(op, user))
}

fn is_load(module: &Module, op: Op) -> bool {
    module.kind(op) == memref::LOAD
}
