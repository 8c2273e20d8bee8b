//! The prover against brute force: whatever it claims has to hold for every 8-bit input.

use super::{Facts, Linear};
use crate::lir::random::{Random, seeds};
use crate::lir::{Binary, Block, Builder, Cast, IntCond, Op, Type, Value};

const BINARY: [Binary; 18] = {
    use Binary::*;
    [Add, Sub, Mul, SDiv, UDiv, SRem, URem, And, Or, Xor, AndNot, Shl, UShr, SShr, SMin, SMax, UMin, UMax]
};

/// A function of `x`, which is any byte, and of a few bytes `y`. It may hold one loop.
struct Case {
    b: Builder,
    facts: Facts,
    ys: [i64; 2],
    /// The counter, its bounds and its gap.
    looped: Option<(Value, [Value; 2], i64)>,
}

const X: Value = Value(0);
const Y: Value = Value(1);

/// Each value as a signed number, or `None` if it is in a loop that does not run.
type Run = Vec<Option<i64>>;

impl Case {
    fn new(ys: [i64; 2]) -> Case {
        let (b, mut facts) = (Builder::new("", &[Type::I8; 2], None), Facts::default());
        facts.assume(Y, ys[0], ys[1]);
        Case { b, facts, ys, looped: None }
    }

    /// Every run, with the counter at each end of its range and in the middle.
    fn runs(&self) -> Vec<Run> {
        let halves = 0..=if self.looped.is_some() { 2 } else { 0 };
        let inputs = (-128..128).flat_map(|x| (self.ys[0]..=self.ys[1]).map(move |y| (x, y)));
        inputs.flat_map(|(x, y)| halves.clone().map(move |half| self.run(x, y, half))).collect()
    }

    fn run(&self, x: i64, y: i64, half: i128) -> Run {
        let mut run = vec![Some(x), Some(y)];
        for inst in &self.b.insts[2..] {
            let arg = |position: usize| run[inst.args[position].index()];
            let unsigned = |position: usize| Some(arg(position)? as u64 & self.b.ty(inst.args[position]).ones());
            let value = || match inst.op {
                Op::Const => Some(inst.imm),
                Op::Param => {
                    let (_, [lower, upper], gap) = self.looped?;
                    let (first, last) =
                        (i128::from(run[lower.index()]?), i128::from(run[upper.index()]?) - i128::from(gap));
                    (first <= last).then_some((first + (last - first) * half / 2) as i64)
                }
                Op::Cast(Cast::ZeroExtend) => Some(unsigned(0)? as i64),
                Op::Cast(_) => arg(0),
                Op::IntCompare(cond) => {
                    use IntCond::*;
                    let order =
                        if cond.is_unsigned() { unsigned(0)?.cmp(&unsigned(1)?) } else { arg(0)?.cmp(&arg(1)?) };
                    let holds = match cond {
                        Eq => order.is_eq(),
                        Ne => order.is_ne(),
                        Slt | Ult => order.is_lt(),
                        Sle | Ule => order.is_le(),
                        Sgt | Ugt => order.is_gt(),
                        Sge | Uge => order.is_ge(),
                    };
                    Some(holds.into())
                }
                Op::Select => Some([arg(2)?, arg(1)?][usize::from(arg(0)? != 0)]),
                Op::Binary(op) => {
                    // An unspecified result may be anything, so here it is many things.
                    let any = (x * 37 + y * 101).wrapping_mul(0x0123_4567_89ab_cdef);
                    Some(binary(op, inst.ty, [arg(0)?, arg(1)?], [unsigned(0)?, unsigned(1)?]).unwrap_or(any))
                }
                op => unreachable!("{op:?}"),
            };
            run.push(value().map(|bits| inst.ty.lane().sign_extend(bits as u64 & inst.ty.ones())));
        }
        run
    }

    /// Checks all that is claimed of one value. Says whether the range is narrower than the type's.
    fn check_value(&mut self, runs: &[Run], value: Value) -> bool {
        let (f, ty) = (&self.b.function, self.b.ty(value));
        let (range, wrapped, exact) =
            (self.facts.range(f, value), self.facts.linear(f, value), self.facts.exact(f, value));
        let zeros = (1..4).filter(|&bits| self.facts.is_aligned(f, &wrapped, bits)).max().unwrap_or(0);
        for run in runs {
            let Some(found) = run[value.index()] else { continue };
            let holds = (range.min..=range.max).contains(&found.into())
                && evaluate(&exact, run) == found.into()
                && (evaluate(&wrapped, run) as i64 ^ found) as u64 & ty.ones() == 0
                && found.trailing_zeros() >= zeros;
            assert!(holds, "{value:?}: {range:?}, {exact:?}, {wrapped:?}, {zeros} zeros; but {run:?} in\n{f}");
        }
        range.max - range.min < ty.ones().into()
    }

    /// Checks that `a + k <= b` is not claimed for a `k` that is just too large. Says whether it is for one less.
    fn check_order(&mut self, runs: &[Run], a: Value, b: Value) -> bool {
        let distance = |run: &Run| Some(i128::from(run[b.index()]?) - i128::from(run[a.index()]?));
        let Some(Ok(least)) = runs.iter().filter_map(distance).min().map(i32::try_from) else { return false };
        let f = &self.b.function;
        let (low, high) = (self.facts.exact(f, a), self.facts.exact(f, b));
        let mut is_claimed =
            |k: i64| low.clone().offset(k).is_some_and(|low| self.facts.is_at_most_here(f, &low, &high));
        assert!(!is_claimed(i64::from(least) + 1), "{b:?} - {a:?} can be {least}, for y in {:?}, in\n{f}", self.ys);
        is_claimed(least.into())
    }
}

fn evaluate(sum: &Linear, run: &Run) -> i128 {
    let terms = sum.terms.iter().map(|&(value, factor)| i128::from(run[value.index()].unwrap()) * i128::from(factor));
    terms.sum::<i128>() + i128::from(sum.constant)
}

/// `None` where the result is unspecified.
fn binary(op: Binary, ty: Type, [a, b]: [i64; 2], [ua, ub]: [u64; 2]) -> Option<i64> {
    Some(match op {
        _ if op.is_shift() && ub >= ty.bits().into() || op.is_division() && b == 0 => return None,
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::SDiv => a.wrapping_div(b),
        Binary::SRem => a.wrapping_rem(b),
        Binary::UDiv => (ua / ub) as i64,
        Binary::URem => (ua % ub) as i64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::AndNot => !a & b,
        Binary::Shl => a << ub,
        Binary::UShr => (ua >> ub) as i64,
        Binary::SShr => a >> ub,
        Binary::SMin => a.min(b),
        Binary::SMax => a.max(b),
        Binary::UMin => ua.min(ub) as i64,
        Binary::UMax => ua.max(ub) as i64,
        _ => unreachable!("{op:?}"),
    })
}

#[test]
fn each_operation_with_each_constant() {
    let mut narrowed = 0;
    for constant in -128..128 {
        let mut case = Case::new([0, 0]);
        let (constant, positive) = (case.b.int(Type::I8, constant), case.b.binary_imm(Binary::SMax, X, 3));
        let operands = [[X, constant], [constant, X], [positive, constant]];
        let results = BINARY.map(|op| operands.map(|[a, b]| case.b.binary(op, a, b)));
        let runs = case.runs();
        for &result in results.as_flattened() {
            narrowed += usize::from(case.check_value(&runs, result));
            case.check_order(&runs, result, X);
            case.check_order(&runs, X, result);
        }
    }
    assert!(narrowed > 2000, "only {narrowed} ranges say anything");
}

#[test]
fn random_expressions_in_and_around_a_loop() {
    let mut exact_orders = 0;
    for seed in seeds(300) {
        let mut random = Random(seed);
        let least = random.pick(&[-128, -3, -1, 0, 1, 6, 125]);
        let mut case = Case::new([least, least + 2]);
        let mut values = vec![X, Y];
        values.extend([X, Y].map(|byte| case.b.cast(Cast::SignExtend, Type::I64, byte)));
        for _ in 0..9 {
            values.push(grow(&mut case, &mut random, &values));
        }
        let runs = case.runs();
        for &a in &values[4..] {
            case.check_value(&runs, a);
            for b in [(); 3].map(|()| random.pick(&values)).into_iter().filter(|&b| b != a) {
                exact_orders += usize::from(case.check_order(&runs, a, b)) + usize::from(case.check_order(&runs, b, a));
            }
        }
    }
    assert!(exact_orders > 3000, "only {exact_orders} orders are proven exactly");
}

#[test]
fn random_expressions_under_random_conditions() {
    use IntCond::*;
    let mut gained = 0;
    for seed in seeds(300) {
        let mut random = Random(seed);
        let least = random.pick(&[-3, 0, 1, 6]);
        let mut case = Case::new([least, least + 2]);
        let mut values = vec![X, Y];
        values.extend([X, Y].map(|byte| case.b.cast(Cast::SignExtend, Type::I64, byte)));
        for _ in 0..4 {
            values.push(grow(&mut case, &mut random, &values));
        }
        let mut compared = Vec::new();
        let [first, second] = [(); 2].map(|()| {
            let a = random.pick(&values);
            let alike = Vec::from_iter(values.iter().copied().filter(|&value| case.b.ty(value) == case.b.ty(a)));
            let b = random.pick(&alike);
            compared.extend([a, b]);
            let test = case.b.icmp(random.pick(&[Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge]), a, b);
            if random.below(4) == 0 { case.b.not(test) } else { test }
        });
        let condition = case.b.binary(random.pick(&[Binary::And, Binary::Or]), first, second);
        let (holds, mut runs) = (random.below(2) == 0, case.runs());
        runs.retain(|run| run[condition.index()] == Some(holds.into()));
        let count_exact = |case: &mut Case| {
            let pairs = compared.iter().flat_map(|&a| values.iter().flat_map(move |&b| [(a, b), (b, a)]));
            pairs.filter(|&(a, b)| case.check_order(&runs, a, b)).count()
        };
        let without = count_exact(&mut case);
        (if holds { Facts::suppose } else { Facts::suppose_not })(&mut case.facts, &case.b, condition);
        gained += count_exact(&mut case) - without;
    }
    assert!(gained > 200, "premises prove only {gained} more orders exactly");
}

/// One more value, mostly from the newest ones and by the operations that the prover has rules for.
fn grow(case: &mut Case, random: &mut Random, values: &[Value]) -> Value {
    let b = &mut case.b;
    let first = values[values.len() - 1 - random.below(4) as usize];
    let ty = b.ty(first);
    let mut alike = Vec::from_iter(values.iter().copied().filter(|&value| b.ty(value) == ty));
    alike.push(b.int(ty, random.pick(&[-128, -8, -4, -2, -1, 0, 1, 2, 3, 4, 7, 8, 63, 127])));
    let second = if random.below(3) == 0 { alike[alike.len() - 1] } else { random.pick(&alike) };
    match random.below(10) {
        0 if ty == Type::I8 => b.cast(random.pick(&[Cast::SignExtend, Cast::ZeroExtend]), Type::I64, first),
        0 => b.cast(Cast::Truncate, Type::I8, first),
        1 => {
            use IntCond::*;
            let (cond, other) = (random.pick(&[Slt, Sle, Sgt, Sge, Ult, Eq]), random.pick(&alike));
            let condition = b.icmp(cond, random.pick(&[first, other]), random.pick(&[second, other]));
            b.select(condition, first, second)
        }
        2 | 3 if case.looped.is_none() => {
            let (counter, gap) = (b.add_param(Block::ENTRY, ty), random.pick(&[1, 1, 4]));
            case.facts.assume_counter(b, counter, [second, first], gap);
            case.looped = Some((counter, [second, first], gap));
            counter
        }
        4 | 5 => b.binary(random.pick(&BINARY), first, second),
        6 => b.binary_imm(Binary::And, first, random.pick(&[-8, -4, -3, -2])),
        _ => b.binary(random.pick(&[Binary::Add, Binary::Sub, Binary::Mul, Binary::SMin, Binary::SMax]), first, second),
    }
}
