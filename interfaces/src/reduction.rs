//! Which values that a loop carries can be worked out in parts, and the parts combined afterwards.

use std::fmt;

use hashbrown::HashSet;
use tightloop_ir::dialect::{arith, math, scf, vector};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{CombiningKind, FastMath, Module, Op, OpKind, Type, Use, Value};

/// A carried value that reaches its next value only through one operator, choices and inner loops, that takes in only
/// terms which do not depend on it, and that nothing else looks at on the way.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reduction {
    /// The op that combines two parts.
    pub operator: OpKind,
    /// The same, as `vector.reduction` names it.
    pub combining: CombiningKind,
    /// What every one of `steps` allows.
    pub flags: FastMath,
    /// The ops that combine the accumulator with a term.
    pub steps: Vec<Op>,
}

/// Why a carried value is no [`Reduction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoReduction {
    /// It is some other recurrence.
    Recurrence,
    /// It is a sum or product of floats whose order is fixed.
    Ordered,
}

impl NoReduction {
    /// The reason as a clause about the loop.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Recurrence => "it carries a value that is not a reduction",
            Self::Ordered => {
                "regrouping a float reduction would change its result, and fastmath<reassoc> does not allow that"
            }
        }
    }
}

impl fmt::Display for NoReduction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Reduction {
    /// The carried value of `looped` at `position`, as a reduction.
    pub fn of(module: &Module, looped: scf::For, position: usize) -> Result<Self, NoReduction> {
        let (operator, steps) = Chain::follow(module, looped, position).ok_or(NoReduction::Recurrence)?;
        let combining = CombiningKind::from_op_kind(operator).ok_or(NoReduction::Recurrence)?;
        let flags = steps.iter().fold(FastMath::FAST, |flags, &op| flags & arith::fastmath(module, op));
        if matches!(operator, arith::ADDF | arith::MULF) && !flags.contains(FastMath::REASSOC) {
            return Err(NoReduction::Ordered);
        }
        Ok(Self { operator, combining, flags, steps })
    }

    /// Whether combining a value with itself gives that value, so that every part may start from the first value.
    pub fn is_idempotent(&self) -> bool {
        !matches!(self.combining, CombiningKind::Add | CombiningKind::Mul | CombiningKind::Xor)
    }

    /// The bits of the `element` that `operator` leaves every other unchanged by. `None` if no reduction uses that.
    pub fn identity(module: &Module, operator: OpKind, element: Type) -> Option<u64> {
        let format = Format::of(module, element)?;
        let (float, sign_bit) = (|value| Some(format.encode(value)), format.sign_bit());
        match operator {
            arith::ADDI | arith::ORI | arith::XORI | arith::MAXUI => Some(0),
            arith::MULI => Some(1),
            arith::ANDI | arith::MINUI => Some(u64::MAX),
            arith::MAXSI => Some(sign_bit),
            arith::MINSI => Some(sign_bit - 1),
            arith::ADDF => float(-0.0),
            arith::MULF => float(1.0),
            arith::MAXIMUMF => float(f64::NEG_INFINITY),
            arith::MINIMUMF => float(f64::INFINITY),
            arith::MAXNUMF | arith::MINNUMF => float(f64::NAN),
            _ => None,
        }
    }
}

/// The *partial results* of a carried value: the values that are it, combined with some terms.
struct Chain<'m> {
    module: &'m Module,
    partials: HashSet<Value>,
    pending: Vec<Value>,
    /// What has to turn out to be a partial result, since it is chosen or carried in place of one.
    alternatives: Vec<Value>,
    /// The operand by which each step takes a partial result.
    steps: Vec<Use>,
    operator: Option<OpKind>,
}

impl Chain<'_> {
    /// The one operator of the chain, and the ops that apply it.
    fn follow(module: &Module, looped: scf::For, position: usize) -> Option<(OpKind, Vec<Op>)> {
        let end = Use { op: module.terminator(looped.body(module)), index: position };
        let mut chain = Chain {
            module,
            partials: HashSet::new(),
            pending: Vec::new(),
            alternatives: vec![looped.yielded(module)[position]],
            steps: Vec::new(),
            operator: None,
        };
        chain.reach(looped.iter_args(module)[position]);
        while let Some(partial) = chain.pending.pop() {
            for used in module.uses(partial).filter(|&used| used != end) {
                (used.op != end.op).then(|| chain.pass_through(used))??;
            }
        }
        let is_partial = |value: &Value| chain.partials.contains(value);
        let takes_one = |step: &Use| module.operands(step.op).iter().filter(|operand| is_partial(operand)).count() == 1;
        let is_closed = chain.alternatives.iter().all(is_partial) && chain.steps.iter().all(takes_one);
        Some((chain.operator.filter(|_| is_closed)?, chain.steps.iter().map(|step| step.op).collect()))
    }

    fn reach(&mut self, partial: Value) {
        if self.partials.insert(partial) {
            self.pending.push(partial);
        }
    }

    fn pass_through(&mut self, used @ Use { op, index }: Use) -> Option<()> {
        let module = self.module;
        let parent = module.parent_op(op)?;
        match (module.kind(op), module.kind(parent)) {
            (scf::YIELD, scf::IF) => {
                let branches = module.child_blocks(parent);
                self.alternatives.extend(branches.map(|branch| module.operand(module.terminator(branch), index)));
                self.reach(module.results(parent)[index]);
            }
            (scf::YIELD, scf::FOR) => self.carry(scf::For::new(module, parent)?, index),
            (scf::FOR, _) => self.carry(scf::For::new(module, op)?, index.checked_sub(3)?),
            (arith::SELECT, _) if index > 0 => {
                self.alternatives.extend(&module.operands(op)[1..]);
                self.reach(module.result(op));
            }
            _ => {
                let operator = operator_of(module, used)?;
                if *self.operator.get_or_insert(operator) != operator {
                    return None;
                }
                self.steps.push(used);
                self.reach(module.result(op));
            }
        }
        Some(())
    }

    fn carry(&mut self, inner: scf::For, position: usize) {
        let module = self.module;
        self.alternatives.extend([inner.inits(module)[position], inner.yielded(module)[position]]);
        self.reach(inner.iter_args(module)[position]);
        self.reach(module.results(inner.op())[position]);
    }
}

/// How an op combines this operand with what it makes of the others.
fn operator_of(module: &Module, Use { op, index }: Use) -> Option<OpKind> {
    match (module.kind(op), index) {
        (arith::SUBI, 0) => Some(arith::ADDI),
        (arith::SUBF, 0) | (math::FMA | vector::FMA, 2) => Some(arith::ADDF),
        (vector::REDUCTION, 1) => {
            Some(CombiningKind::of(module, op).op_kind(!module.is_integer(module.ty(module.result(op)))))
        }
        (kind, _) => CombiningKind::from_op_kind(kind).map(|_| kind),
    }
}
