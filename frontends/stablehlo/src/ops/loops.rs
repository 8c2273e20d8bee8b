//! `while`. One that counts up to a bound, as those of `scan` and `fori_loop` do, becomes a counted loop.

use hashbrown::HashSet;
use tightloop_interfaces::internal::AffineForm;
use tightloop_ir::{Block, Module, Value};
use tightloop_loop_emitter::Lazy;

use crate::converter::{Converter, Data, Meaning, several};
use crate::site::{Checked, Site};
use crate::text::attributes::DIRECTION;
use crate::types::{self, Class, Element, Tensor};

pub(crate) fn while_loop(op: Site<'_>) -> Checked<Meaning<'_>> {
    let (module, types) = (op.module, op.operand_types());
    op.same_types("results", &types, &op.result_types())?;
    let decided = op.block(0)?.1;
    op.all_same("region #0 to return values", &[Tensor::scalar(Element::BOOLEAN)], &op.tensors(decided)?)?;
    let (condition, body) = (op.body(0, &types, &module.types_of(decided))?, op.body(1, &types, &types)?);
    several(move |cx, operands| {
        let step = |(position, &ty)| vec![cx.flow.step(body, position); types::leaves(module, ty).len()];
        let looped = Loop { cx, condition, body, operands, steps: types.iter().enumerate().flat_map(step).collect() };
        let has_tuples = types.iter().any(|&ty| !module.is_tensor(ty));
        match looped.bound(module).filter(|_| !has_tuples) {
            Some((counter, bound)) => looped.counted(counter, bound),
            None => looped.open(),
        }
    })
}

struct Loop<'a, 'k> {
    cx: &'a Converter<'k>,
    condition: Block,
    body: Block,
    operands: &'a [Data<'k>],
    /// What a trip adds to each operand, if that is all it does. Exporters pass all that a loop reads through its
    /// state, so many have 0.
    steps: Vec<Option<i64>>,
}

impl<'k> Loop<'_, 'k> {
    /// The position of a counter and the value that it has to stay below, if the condition is just that.
    fn bound(&self, module: &Module) -> Option<(usize, Value)> {
        let (end, arguments) = (module.terminator(self.condition), module.arguments(self.condition));
        let test = module.defining_op(module.operand(end, 0)).filter(|&op| module.name(op) == "stablehlo.compare")?;
        let &[counter, bound] = module.operands(test) else { return None };
        let position = arguments.iter().position(|&argument| argument == counter)?;
        let changing = arguments.iter().zip(&self.steps).filter(|(_, step)| **step != Some(0));
        let mut changing: HashSet<Value> = changing.map(|(&argument, _)| argument).collect();
        for op in module.ops(self.condition) {
            if !module.regions(op).is_empty() || module.operands(op).iter().any(|it| changing.contains(it)) {
                changing.extend(module.results(op));
            }
        }
        let counts = DIRECTION.keyword(module, module.property(test, "comparison_direction")?) == Some("LT")
            && Tensor::of(module, module.ty(counter))?.element.class == Class::Signed
            && self.steps.get(position) == Some(&Some(1));
        (counts && !changing.contains(&bound)).then_some((position, bound))
    }

    /// Every operand that has a step follows from the counter, and is not carried.
    fn counted(&self, counter: usize, bound: Value) -> Vec<Data<'k>> {
        let (cx, counts) = (self.cx, &self.cx.counts);
        cx.run(self.condition, self.operands);
        if cx.has_failed() {
            return self.operands.to_vec();
        }
        let first = |(data, step): (&Data<'k>, &Option<i64>)| {
            step.filter(|&it| it != 0).map(|it| (counts.signed(data.scalar()), it))
        };
        let firsts = Vec::from_iter(self.operands.iter().zip(&self.steps).map(first));
        let (start, _) = firsts[counter].as_ref().expect("the counter has a step");
        let end = counts.signed(cx.data(&[bound])[0].scalar());
        let carried = self.positions(|step| step.is_none());
        let state = |count: AffineForm, arrays| {
            let (mut state, trips) = (self.with(&carried, arrays), count.plus(-1, start));
            for (data, (first, step)) in
                state.iter_mut().zip(&firsts).filter_map(|(data, it)| Some((data, it.as_ref()?)))
            {
                *data = Data::Scalar(counts.integer(first.clone().plus(*step, &trips), data.scalar().ty()));
            }
            state
        };
        let part = |whole: &[_]| cx.lazies(&types::pick(whole, &carried));
        let last = cx.k.repeat_between(counts.expr(start), counts.expr(&end), part(self.operands), |count, arrays| {
            part(&cx.run(self.body, &state(counts.counter(count, start, &end), arrays)))
        });
        state(counts.max(start, &end), last)
    }

    fn open(&self) -> Vec<Data<'k>> {
        let (cx, carried) = (self.cx, self.positions(|step| step != Some(0)));
        let part = |whole: &[_]| cx.lazies(&types::pick(whole, &carried));
        let last = cx.k.iterate(
            part(self.operands),
            |arrays| cx.lazy(cx.run(self.condition, &self.with(&carried, arrays))[0]),
            |arrays| part(&cx.run(self.body, &self.with(&carried, arrays))),
        );
        self.with(&carried, last)
    }

    fn positions(&self, has_step: impl Fn(Option<i64>) -> bool) -> Vec<usize> {
        (0..self.steps.len()).filter(|&position| has_step(self.steps[position])).collect()
    }

    /// The operands, with `arrays` at `positions`.
    fn with(&self, positions: &[usize], arrays: Vec<Lazy<'k>>) -> Vec<Data<'k>> {
        let mut whole = self.operands.to_vec();
        positions.iter().zip(Data::of_all(arrays)).for_each(|(&position, data)| whole[position] = data);
        whole
    }
}
