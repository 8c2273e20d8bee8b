//! Which values of a block go side by side, whether they may all wait for the last store, and whether that pays.

use hashbrown::{HashMap, HashSet};
use tightloop_interfaces::{is_effect_free, is_speculatable};
use tightloop_ir::dialect::{arith, memref, scf};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{Block, Module, Op, Traits, Value};

use super::place;
use crate::Target;
use crate::analysis::location::{MemoryLocation, touches};
use crate::cost::ops::{has_vector_form, weight};

/// How deep values are followed, how many packs are made, and how far back from the last store their ops may stand.
const MAX_DEPTH: u32 = 32;
const MAX_PACKS: usize = 128;
const MAX_SPAN: usize = 512;
/// Vectors have to cost at most this share of the scalar code that they make dead.
const WORTHWHILE: f32 = 0.75;

pub(super) struct Tree {
    /// From left to right.
    pub(super) stores: Vec<Op>,
    /// The last of them in the block, in whose place all vectors are made.
    pub(super) last: Op,
    /// Each comes after its operands, and the last is stored.
    pub(super) packs: Vec<Pack>,
    /// The scalar ops that are left without a use, from the last to the first.
    pub(super) dead: Vec<Op>,
}

/// The lanes of one vector.
pub(super) struct Pack {
    pub(super) lanes: Vec<Value>,
    pub(super) source: Source,
}

pub(super) enum Source {
    /// The scalars are put together.
    Scalars,
    Load,
    /// The op of the first lane, on these packs.
    Op(Vec<usize>),
    /// The loop around the block carries them at these positions, and gets their next values from this pack.
    Carried(Vec<usize>, usize),
}

struct Planner<'m> {
    module: &'m Module,
    block: Block,
    target: Target,
    packs: Vec<Pack>,
    known: HashMap<Vec<Value>, usize>,
}

impl Tree {
    pub(super) fn plan(module: &Module, stores: &[Op], target: Target) -> Option<Self> {
        let block = module.parent_block(stores[0])?;
        let last = stores.iter().copied().reduce(|a, b| if module.is_before(a, b) { b } else { a })?;
        let mut planner = Planner { module, block, target, packs: Vec::new(), known: HashMap::new() };
        planner.pack(stores.iter().map(|&store| module.operand(store, 0)).collect(), MAX_DEPTH);
        planner.close_cycles();
        let mut tree = Self { stores: stores.to_vec(), last, packs: planner.packs, dead: Vec::new() };
        let span = tree.span(module)?;
        tree.dead = tree.dead_in(module, block, &span);
        let saved: f32 = tree.dead.iter().map(|&op| weight(module, op, target)).sum();
        (tree.time(module, block, target) <= WORTHWHILE * saved && tree.may_wait(module, &span)).then_some(tree)
    }

    fn ops<'a>(&'a self, module: &'a Module, is_wanted: fn(&Source) -> bool) -> impl Iterator<Item = Op> + 'a {
        let lanes = self.packs.iter().filter(move |pack| is_wanted(&pack.source)).flat_map(|pack| &pack.lanes);
        lanes.filter_map(|&lane| module.defining_op(lane))
    }

    fn members(&self, module: &Module) -> HashSet<Op> {
        self.ops(module, |source| matches!(source, Source::Load | Source::Op(_)))
            .chain(self.stores.iter().copied())
            .collect()
    }

    /// The ops from the last store back to the first that the tree stands for.
    fn span(&self, module: &Module) -> Option<Vec<Op>> {
        let (mut missing, mut span) = (self.members(module), Vec::new());
        for op in std::iter::successors(Some(self.last), |&op| module.previous_op(op)).take(MAX_SPAN) {
            span.push(op);
            if missing.remove(&op) && missing.is_empty() {
                return Some(span);
            }
        }
        None
    }

    fn dead_in(&self, module: &Module, block: Block, span: &[Op]) -> Vec<Op> {
        let (members, terminator, mut dead) = (self.members(module), module.terminator(block), HashSet::new());
        let gathered: HashSet<Op> = self.ops(module, |source| matches!(source, Source::Scalars)).collect();
        let is_carried = |position| {
            self.packs.iter().any(|pack| matches!(&pack.source, Source::Carried(all, _) if all.contains(&position)))
        };
        let dies = |&op: &Op| {
            let mut uses = module.results(op).iter().flat_map(|&result| module.uses(result));
            let is_needed = gathered.contains(&op)
                || uses.any(|it| !(dead.contains(&it.op) || it.op == terminator && is_carried(it.index)));
            members.contains(&op) && !is_needed && dead.insert(op)
        };
        span.iter().copied().filter(dies).collect()
    }

    fn time(&self, module: &Module, block: Block, target: Target) -> f32 {
        let is_invariant = |&lane: &Value| {
            let looped = module.block_owner(block).filter(|&owner| module.kind(owner) == scf::FOR);
            arith::constant_bits(module, lane).is_some()
                || looped.is_some_and(|looped| !module.is_defined_inside(looped, lane))
        };
        let time = |Pack { lanes, source }: &Pack| match source {
            Source::Scalars if lanes.iter().all(is_invariant) => 0.0,
            Source::Scalars if lanes.iter().any(|&lane| lane != lanes[0]) => lanes.len() as f32,
            Source::Op(_) => module.defining_op(lanes[0]).map_or(1.0, |op| weight(module, op, target)),
            // Another use of a lane has to take it out.
            Source::Carried(..) => {
                lanes.iter().filter(|&&lane| module.uses(lane).any(|used| !self.dead.contains(&used.op))).count() as f32
            }
            Source::Scalars | Source::Load => 1.0,
        };
        1.0 + self.packs.iter().map(time).sum::<f32>()
    }

    /// Whether the loads and then the stores can be made in place of the last store.
    fn may_wait(&self, module: &Module, span: &[Op]) -> bool {
        let loads: HashSet<Op> = self.ops(module, |source| matches!(source, Source::Load)).collect();
        let mut waiting: Vec<(MemoryLocation, bool)> = Vec::new();
        span.iter().rev().all(|&op| {
            let is_own_store = self.stores.contains(&op);
            let may_pass = match module.kind(op) {
                memref::LOAD | memref::STORE => touches(module, op).all(|touch| {
                    let must_stay_ahead = |is_store: bool| is_store || touch.writes && !is_own_store;
                    !waiting
                        .iter()
                        .any(|(place, is_store)| must_stay_ahead(*is_store) && place.may_meet(module, &touch.extent))
                }),
                _ => module.regions(op).is_empty() && is_effect_free(module, op),
            };
            let own = MemoryLocation::of(module, op).filter(|_| is_own_store || loads.contains(&op));
            waiting.extend(own.map(|place| (place, is_own_store)));
            may_pass
        })
    }
}

impl Planner<'_> {
    fn pack(&mut self, lanes: Vec<Value>, depth: u32) -> usize {
        if let Some(&known) = self.known.get(&lanes) {
            return known;
        }
        let may_grow = depth > 0 && self.packs.len() < MAX_PACKS;
        let source = may_grow.then(|| self.source(&lanes, depth - 1)).flatten().unwrap_or(Source::Scalars);
        self.known.insert(lanes.clone(), self.packs.len());
        self.packs.push(Pack { lanes, source });
        self.packs.len() - 1
    }

    fn source(&mut self, lanes: &[Value], depth: u32) -> Option<Source> {
        let module = self.module;
        let own = |&lane: &Value| module.defining_op(lane).filter(|&op| module.parent_block(op) == Some(self.block));
        let ops: Vec<Op> = lanes.iter().map(own).collect::<Option<_>>().filter(|_| are_distinct(lanes))?;
        let (first, kind) = (ops[0], module.kind(ops[0]));
        ops.iter()
            .all(|&op| module.kind(op) == kind && module.properties(op).eq(module.properties(first)))
            .then_some(())?;
        if kind == memref::LOAD {
            let (row, column) = place(module, first)?;
            return ops
                .iter()
                .zip(column..)
                .all(|(&op, column)| place(module, op) == Some((row.clone(), column)))
                .then_some(Source::Load);
        }
        let types = |op| module.types_of(module.operands(op));
        let is_number = |&ty: &_| Format::of(module, ty).is_some();
        let is_alike = module.has_traits(first, Traits::ELEMENTWISE)
            && kind.builtin_def().is_some()
            && module.results(first).len() == 1
            && types(first).iter().all(is_number)
            && has_vector_form(module, first, self.target)
            && ops.iter().all(|&op| types(op) == types(first) && is_speculatable(module, op));
        let operands = Vec::from_iter(ops.iter().filter(|_| is_alike).map(|&op| self.operands_like(op, first)));
        let positions = 0..operands.first()?.len();
        Some(Source::Op(positions.map(|at| self.pack(operands.iter().map(|all| all[at]).collect(), depth)).collect()))
    }

    /// The operands of `op`, swapped if that is allowed and makes them more like those of `model`.
    fn operands_like(&self, op: Op, model: Op) -> Vec<Value> {
        let (module, mut operands) = (self.module, self.module.operands(op).to_vec());
        let likeness = |a: Value, b: Value| match [a, b].map(|value| module.defining_op(value)) {
            _ if a == b => 3,
            [Some(a), Some(b)] if module.kind(a) == memref::LOAD => {
                2 * u32::from(module.operands(a).first() == module.operands(b).first())
            }
            [a, b] => u32::from(a.map(|op| module.kind(op)) == b.map(|op| module.kind(op))),
        };
        if let (&[a, b], &[x, y]) = (&operands[..], module.operands(model))
            && module.has_traits(op, Traits::COMMUTATIVE)
            && likeness(b, x) + likeness(a, y) > likeness(a, x) + likeness(b, y)
        {
            operands.swap(0, 1);
        }
        operands
    }

    /// Carried values whose next values are a pack too can be carried as one vector, once each.
    fn close_cycles(&mut self) {
        let module = self.module;
        let Some(looped) = module.block_owner(self.block).and_then(|owner| scf::For::new(module, owner)) else {
            return;
        };
        let (carried, mut taken) = (looped.iter_args(module), HashSet::new());
        for pack in &mut self.packs {
            let position = |lane| {
                carried.iter().position(|argument| argument == lane).filter(|position| !taken.contains(position))
            };
            let Some(positions) = pack.lanes.iter().map(position).collect::<Option<Vec<usize>>>() else { continue };
            let nexts = Vec::from_iter(positions.iter().map(|&position| looped.yielded(module)[position]));
            if let Some(&next) = self.known.get(&nexts).filter(|_| are_distinct(&pack.lanes)) {
                taken.extend(positions.iter().copied());
                pack.source = Source::Carried(positions, next);
            }
        }
    }
}

fn are_distinct(lanes: &[Value]) -> bool {
    (1..lanes.len()).all(|at| !lanes[..at].contains(&lanes[at]))
}
