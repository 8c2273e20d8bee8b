//! Merges neighbouring nests that fill arrays of one shape, so that what they have in common is loaded once, and what
//! one passes to the other stays in a register.

use hashbrown::{HashMap, HashSet};
use tightloop_interfaces::{is_effect_free, is_pure};
use tightloop_ir::dialect::{arith, memref, scf};
use tightloop_ir::{InsertionPoint, Module, Op, Rewriter, Value};

use super::temporaries::is_temporary;
use crate::plan::loops::Nests;

/// Past these, a loop runs out of registers for its values or for its addresses.
const MAX_OPS: usize = 160;
const MAX_MEMREFS: usize = 10;

/// The nests of the stores in `apart` stay by themselves.
pub(super) fn merge_all(rewriter: &mut Rewriter<'_>, nests: &Nests, apart: &HashSet<Op>) {
    let is_free = |&&op: &&Op| !rewriter.is_erased(op) && !rewriter.walk(op).any(|op| apart.contains(&op));
    let fills = nests.fills.iter().filter(is_free);
    let all = Vec::from_iter(fills.filter_map(|&op| Nest::around(rewriter, nests, op)));
    let by_outermost: HashMap<Op, &Nest> = all.iter().map(|nest| (nest.0[0], nest)).collect();
    for first in &all {
        while !rewriter.is_erased(first.0[0]) {
            let after = std::iter::successors(rewriter.next_op(first.0[0]), |&op| rewriter.next_op(op));
            let mut between = Vec::new();
            let next = after.inspect(|&op| between.push(op)).find(|&op| !can_move_up(rewriter, op));
            let Some(second) = next.and_then(|op| by_outermost.get(&op)) else { break };
            let Some(passed) = first.passed_to(rewriter, second) else { break };
            between.pop();
            between.into_iter().for_each(|op| rewriter.move_op(op, InsertionPoint::Before(first.0[0])));
            first.absorb(rewriter, second, passed);
        }
    }
}

fn can_move_up(module: &Module, op: Op) -> bool {
    is_temporary(module, op) || !module.results(op).is_empty() && is_pure(module, op)
}

/// Loops of which each holds the next, after some arithmetic and loads, and the last only computes elements.
struct Nest(Vec<Op>);

impl Nest {
    fn around(module: &Module, nests: &Nests, innermost: Op) -> Option<Self> {
        let is_plain = |op: Op| {
            matches!(module.kind(op), memref::LOAD | scf::IF | scf::YIELD)
                || module.regions(op).is_empty() && is_effect_free(module, op)
        };
        let is_own_store = |op: Op| {
            module.kind(op) == memref::STORE
                && module.parent_op(op) == Some(innermost)
                && !nests.asked_for.contains(&module.operand(op, 1))
        };
        let mut loops = vec![innermost];
        while let Some(outer) = module.parent_op(loops[0]).filter(|op| nests.around_fills.contains(op)) {
            let (body, inner) = (module.body(outer, 0), loops[0]);
            let is_last = module.next_op(inner) == module.last_op(body);
            if !is_last || !module.ops(body).filter(|&op| op != inner).flat_map(|op| module.walk(op)).all(is_plain) {
                break;
            }
            loops.insert(0, outer);
        }
        let is_elementwise = module.walk(innermost).skip(1).all(|op| is_plain(op) || is_own_store(op));
        (is_elementwise && loops.iter().all(|op| !nests.by_rows.contains(op))).then_some(Self(loops))
    }

    fn accesses<'m>(&self, module: &'m Module, kind: tightloop_ir::OpKind) -> impl Iterator<Item = (Op, &'m [Value])> {
        let place = move |op| (op, &module.operands(op)[usize::from(kind == memref::STORE)..]);
        module.walk(self.0[0]).filter(move |&op| module.kind(op) == kind).map(place)
    }

    /// If `second` may and should run inside this nest: each load of it that a store here answers, and with what.
    fn passed_to(&self, module: &Module, second: &Self) -> Option<Vec<(Op, Op)>> {
        let counter = |&looped: &Op| module.arguments(module.body(looped, 0))[0];
        let alike = Alike { module, counters: self.0.iter().map(counter).zip(second.0.iter().map(counter)).collect() };
        let same_range = |(&a, &b): (&Op, &Op)| alike.all(module.operands(a), module.operands(b));
        if self.0.len() != second.0.len() || !self.0.iter().zip(&second.0).all(same_range) {
            return None;
        }
        let [loads, stores, later_loads, later_stores] =
            [(self, memref::LOAD), (self, memref::STORE), (second, memref::LOAD), (second, memref::STORE)]
                .map(|(nest, kind)| Vec::from_iter(nest.accesses(module, kind)));
        let own: HashSet<Value> = loads.iter().chain(&stores).map(|access| access.1[0]).collect();
        let others: HashSet<Value> = later_loads.iter().chain(&later_stores).map(|access| access.1[0]).collect();
        let is_small = module.walk(self.0[0]).chain(module.walk(second.0[0])).nth(MAX_OPS).is_none();
        let pays = is_small && !own.is_disjoint(&others) && own.union(&others).count() <= MAX_MEMREFS;
        if !pays || later_stores.iter().any(|store| own.contains(&store.1[0])) {
            return None;
        }
        let mut passed = Vec::new();
        for (load, place) in later_loads {
            let mut sources = stores.iter().filter(|store| store.1[0] == place[0]);
            match (sources.next(), sources.next()) {
                (None, _) => {}
                (Some(store), None) if alike.all(store.1, place) && module.contains(*second.0.last()?, load) => {
                    passed.push((load, store.0));
                }
                _ => return None,
            }
        }
        Some(passed)
    }

    fn absorb(&self, rewriter: &mut Rewriter<'_>, second: &Self, passed: Vec<(Op, Op)>) {
        passed.into_iter().for_each(|(load, store)| rewriter.replace(load, &[rewriter.operand(store, 0)]));
        for (level, (&own, &other)) in self.0.iter().zip(&second.0).enumerate() {
            let [body, other_body] = [own, other].map(|looped| rewriter.body(looped, 0));
            let [before, end] = [(self, body), (second, other_body)]
                .map(|(nest, body)| nest.0.get(level + 1).copied().unwrap_or_else(|| rewriter.terminator(body)));
            for op in Vec::from_iter(rewriter.ops(other_body).take_while(|&op| op != end)) {
                rewriter.move_op(op, InsertionPoint::Before(before));
            }
            rewriter.replace_uses(rewriter.arguments(other_body)[0], rewriter.arguments(body)[0]);
        }
        rewriter.erase(second.0[0]);
    }
}

/// Says whether values of two nests are equal in the same iteration.
struct Alike<'m> {
    module: &'m Module,
    counters: Vec<(Value, Value)>,
}

impl Alike<'_> {
    fn all(&self, a: &[Value], b: &[Value]) -> bool {
        self.within(a, b, 4)
    }

    fn within(&self, a: &[Value], b: &[Value], depth: u32) -> bool {
        let module = self.module;
        let by_ops = |a: Op, b: Op| {
            let is_arithmetic = matches!(module.kind(a), arith::CONSTANT | arith::ANDI | arith::CMPI | arith::SELECT);
            is_arithmetic
                && module.kind(a) == module.kind(b)
                && module.properties(a).eq(module.properties(b))
                && self.within(module.operands(a), module.operands(b), depth - 1)
        };
        let is_alike = |(&a, &b): (&Value, &Value)| {
            let ops = module.defining_op(a).zip(module.defining_op(b)).filter(|_| depth > 0);
            a == b || self.counters.contains(&(a, b)) || ops.is_some_and(|(a, b)| by_ops(a, b))
        };
        a.len() == b.len() && a.iter().zip(b).all(is_alike)
    }
}
