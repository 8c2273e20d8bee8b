//! The loops around an accumulation, and which of their counters each value follows.

use hashbrown::HashMap;
use tightloop_ir::dialect::{LoopHints, memref};
use tightloop_ir::{Module, Op, Traits, Value};

use crate::analysis::counted::Counted;
use crate::analysis::ops::body_ops;
use crate::analysis::slice::{inputs, is_statement};

const MAX_LOOPS: usize = 10;
/// A loop with more ops of its own is not looked at.
const MAX_OPS: usize = 256;

/// Loops that each stand in the one before. Their innermost takes one more term into a sum.
#[derive(Clone)]
pub(super) struct Band {
    pub(super) loops: Vec<Counted>,
    pub(super) sum: Sum,
    /// The sum before and after that term.
    pub(super) old: Value,
    pub(super) new: Value,
}

/// Where a sum is kept.
#[derive(Clone, Copy)]
pub(super) enum Sum {
    /// The loops from `first` on carry it.
    Carried { first: usize, subtotal: Option<Subtotal> },
    /// Each term is added to an element in memory.
    Stored { load: Op, store: Op },
}

/// The loops from `first` on make a sum of their own, and `combine` then adds that to the total.
#[derive(Clone, Copy)]
pub(super) struct Subtotal {
    pub(super) first: usize,
    pub(super) combine: Op,
}

impl Band {
    /// The longest band that ends in `innermost`, if it has the three loops that a contraction needs.
    pub(super) fn around(module: &Module, innermost: Op) -> Option<Self> {
        let is_free = |hints: LoopHints| !hints.stays_scalar && hints.unroll.is_none();
        let is_fit =
            |looped: &Counted| is_free(looped.hints(module)) && module.ops(looped.body(module)).nth(MAX_OPS).is_none();
        let around = module.ancestors(innermost).map_while(|op| Counted::new(module, op).filter(is_fit));
        let mut loops: Vec<Counted> = around.take(MAX_LOOPS).collect();
        let inner = *loops.first().filter(|_| loops.len() >= 3)?;
        let carriers = loops.iter().take_while(|looped| looped.inits(module).len() == 1).count();
        let others = loops[carriers..].iter().take_while(|looped| looped.inits(module).is_empty()).count();
        loops.truncate(carriers + others);
        loops.reverse();
        let (sum, old, new) = if carriers == 0 {
            let [load, store] = update_in_memory(module, inner).filter(|_| others >= 3)?;
            (Sum::Stored { load, store }, module.result(load), module.operand(store, 0))
        } else {
            let sum = carried(module, &loops, others).filter(|_| others >= 2)?;
            (sum, inner.iter_args(module)[0], inner.yielded(module)[0])
        };
        Some(Self { loops, sum, old, new })
    }

    /// The band without its outermost loop, if enough are left.
    pub(super) fn narrowed(&self) -> Option<Self> {
        let sum = match self.sum {
            Sum::Carried { first: ..=2, .. } => return None,
            Sum::Carried { first, subtotal } => {
                Sum::Carried { first: first - 1, subtotal: subtotal.map(|it| Subtotal { first: it.first - 1, ..it }) }
            }
            stored => stored,
        };
        (self.loops.len() > 3).then(|| Self { loops: self.loops[1..].to_vec(), sum, ..*self })
    }

    pub(super) fn root(&self) -> Counted {
        self.loops[0]
    }

    pub(super) fn innermost(&self) -> Counted {
        self.loops[self.loops.len() - 1]
    }
}

/// The load and the store by which `looped` updates an element, if that is all that it does.
fn update_in_memory(module: &Module, looped: Counted) -> Option<[Op; 2]> {
    let mut statements = module.ops(looped.body(module)).filter(|&op| is_statement(module, op));
    let store = statements.next().filter(|&op| module.kind(op) == memref::STORE && statements.next().is_none())?;
    let is_same = |&op: &Op| module.kind(op) == memref::LOAD && module.operands(op) == &module.operands(store)[1..];
    Some([module.ops(looped.body(module)).take_while(|&op| op != store).find(is_same)?, store])
}

/// How the loops from `first` on hand their one value to each other, if they do no more than to compute it.
fn carried(module: &Module, loops: &[Counted], first: usize) -> Option<Sum> {
    let mut subtotal = None;
    for (level, pair) in loops.windows(2).enumerate().skip(first) {
        let (total, next) = (pair[0].iter_args(module)[0], pair[0].yielded(module)[0]);
        let (user, part) = (module.only_use(total)?.op, module.result(pair[1].op()));
        module.only_use(part)?;
        if pair[1].inits(module) == [total] && next == part {
            continue;
        }
        let combines = [[total, part], [part, total]].iter().any(|both| module.operands(user) == both)
            && module.results(user) == [next]
            && module.only_use(next).is_some()
            && module.has_traits(user, Traits::ELEMENTWISE);
        subtotal.replace(Subtotal { first: level + 1, combine: user }).is_none().then_some(()).filter(|_| combines)?;
    }
    (!is_statement(module, loops[first].op())).then_some(Sum::Carried { first, subtotal })
}

/// A set of the loops of a band, by their levels, and perhaps the sum.
pub(super) type Levels = u32;

pub(super) const SUM: Levels = 1 << MAX_LOOPS;

/// What each value that is defined in the loops of a band depends on.
pub(super) struct Variance(HashMap<Value, Levels>);

impl Variance {
    pub(super) fn new(module: &Module, band: &Band) -> Self {
        let mut variance = Self(HashMap::new());
        for (level, looped) in band.loops.iter().enumerate() {
            variance.0.extend(looped.iter_args(module).iter().map(|&carried| (carried, SUM)));
            variance.0.insert(looped.induction_var(module), 1 << level);
            let next = band.loops.get(level + 1).map(|inner| inner.op());
            for op in body_ops(module, looped.body(module)).take_while(|&op| Some(op) != next) {
                let levels = if module.results(op) == [band.old] { SUM } else { variance.of_all(inputs(module, op)) };
                variance.0.extend(module.results(op).iter().map(|&result| (result, levels)));
            }
        }
        variance
    }

    pub(super) fn of(&self, value: Value) -> Levels {
        self.0.get(&value).copied().unwrap_or(0)
    }

    pub(super) fn of_all(&self, values: impl IntoIterator<Item = Value>) -> Levels {
        values.into_iter().fold(0, |levels, value| levels | self.of(value))
    }
}
