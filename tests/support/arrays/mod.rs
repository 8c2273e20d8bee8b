//! Generated array programs. What the interpreter makes of their stages is what every plan has to give.

mod generate;

use generate::{Generator, Input};
use tightloop::{Arg, Interpreter, Jit, KernelBuilder, Module, OwnedArray, Placement, Trap, TrapKind};

use super::random::Random;

/// Who says where each array is kept.
#[derive(Clone, Copy, Debug)]
enum Plan {
    Planner,
    Always(Placement),
    /// A seed.
    Random(u64),
}

const PLACEMENTS: [Placement; 4] = [Placement::Inline, Placement::Whole, Placement::Rows, Placement::Registers];

/// Enough for any program whose arrays are all stored. One that is all inline may take far more.
const MAX_STEPS: u64 = 2_000_000;

/// The shape and the elements of each output, and of each input afterwards.
type Outcome = Result<Vec<(Vec<usize>, Vec<i32>)>, Trap>;

fn build(seed: u64, plan: Plan) -> (KernelBuilder, Vec<Input>) {
    let k = KernelBuilder::new("f");
    let mut random = Random::new(if let Plan::Random(seed) = plan { seed } else { 0 });
    let mut place = move || match plan {
        Plan::Planner => None,
        Plan::Always(placement) => Some(placement),
        Plan::Random(_) => PLACEMENTS.get(random.below(6)).copied(),
    };
    let inputs = Generator::new(&k, seed, &mut place).program();
    (k, inputs)
}

fn outcome(inputs: &[Input], run: impl FnOnce(&mut [Arg<'_>]) -> Result<Vec<OwnedArray>, Trap>) -> Outcome {
    let mut inputs = inputs.to_vec();
    let args = inputs.iter_mut().map(|(shape, elements)| Arg::from(&mut elements[..]).shaped(shape));
    let outputs = run(&mut args.collect::<Result<Vec<_>, _>>()?)?;
    outputs.into_iter().map(|it| Ok((it.shape().to_vec(), it.into_vec()?))).chain(inputs.into_iter().map(Ok)).collect()
}

fn interpret(module: &Module, inputs: &[Input]) -> Outcome {
    let interpreter = Interpreter::new(module).nesting_limit(200).step_limit(MAX_STEPS).detect_poison(true);
    outcome(inputs, |args| interpreter.run("f", args))
}

/// Checks the program of `seed` under each plan. Says whether it has a result, or else how a plan differs.
pub(crate) fn check(seed: u64) -> Result<bool, String> {
    let (k, inputs) = build(seed, Plan::Planner);
    let stages = k.finish_unplanned().map_err(|error| format!("// {error}"))?;
    let expected = interpret(&stages, &inputs);
    let is_cut_short = |outcome: &Outcome| outcome.as_ref().is_err_and(|trap| trap.kind() == TrapKind::Cancelled);
    if is_cut_short(&expected) {
        return Ok(false);
    }
    let plans = [Plan::Planner, Plan::Random(seed), Plan::Always(PLACEMENTS[seed as usize % PLACEMENTS.len()])];
    for plan in plans {
        let module = build(seed, plan).0.finish().map_err(|error| format!("// {plan:?}: {error}\n{stages}"))?;
        let differ =
            |engine, found| format!("// {plan:?}, {engine}: {found:?}\n// expected {expected:?}\n{stages}\n{module}");
        let found = interpret(&module, &inputs);
        if is_cut_short(&found) {
            continue;
        }
        // Which of two faults comes first is the plan's to say.
        if found.as_ref().ok() != expected.as_ref().ok() {
            return Err(differ("interpreted", found));
        }
        if expected.is_ok() && !matches!(plan, Plan::Always(_)) {
            let kernel =
                Jit::new().compile(module.clone()).map_err(|error| format!("// {plan:?}: {error}\n{module}"))?;
            let found = outcome(&inputs, |args| kernel.run_dyn(args));
            if found.as_ref().ok() != expected.as_ref().ok() {
                return Err(differ("compiled", found));
            }
        }
    }
    Ok(expected.is_ok())
}
