//! The region with which a reduction or a scatter combines elements. It may work in wider types than its inputs have.

use tightloop_ir::{Block, Expr, Module};

use crate::converter::{Converter, Data};
use crate::scalar;
use crate::site::{Checked, Site, ensure};
use crate::types::{Element, Tensor};

pub(super) struct Reducer {
    block: Block,
    /// The element type of each input.
    given: Vec<Element>,
    /// The types in which it combines them, which are those of the op's results.
    pub(super) elements: Vec<Element>,
}

impl Reducer {
    /// The region at `position`, for `inputs`.
    pub(super) fn new(op: Site<'_>, position: usize, inputs: &[Tensor<'_>]) -> Checked<Self> {
        let returned = op.tensors(op.block(position)?.1)?;
        let (wanted, found) = (inputs.len(), returned.len());
        ensure!(op, wanted == found, "needs region #{position} to return {wanted} values, found {found}");
        for (input, wider) in inputs.iter().map(|input| input.element).zip(&returned) {
            let fits = input.is_promotable(wider.element);
            ensure!(op, fits, "needs region #{position} to work in {input} or a wider type of its kind, found {wider}");
        }
        let elements = Vec::from_iter(returned.iter().map(|tensor| tensor.element));
        let block = op.scalar_body(position, &elements.repeat(2), &elements)?;
        Ok(Self { block, given: inputs.iter().map(|input| input.element).collect(), elements })
    }

    /// The inputs of an op whose operands are those and then an initial value for each, and its one region.
    pub(super) fn with_inits(op: Site<'_>) -> Checked<(Tensor<'_>, Self)> {
        let operands = op.all_operands()?;
        let (inputs, inits) = operands.split_at(operands.len().div_ceil(2));
        op.common_shape("inputs", inputs)?;
        op.all_same(
            "initial values",
            &Vec::from_iter(inputs.iter().map(|input| Tensor::scalar(input.element))),
            inits,
        )?;
        Ok((inputs[0], Self::new(op, 0, inputs)?))
    }

    /// The name of the op that it applies to its arguments, if that is all that it does.
    fn only_op<'m>(&self, module: &'m Module) -> Option<&'m str> {
        let op = module.defining_op(module.operand(module.terminator(self.block), 0))?;
        let takes_all = module.arguments(self.block).iter().all(|argument| module.operands(op).contains(argument));
        module.name(op).strip_prefix("stablehlo.").filter(|_| takes_all)
    }

    /// Whether all that it does is to add two numbers.
    pub(super) fn is_sum(&self, module: &Module) -> bool {
        self.only_op(module) == Some("add") && self.elements[0] != Element::BOOLEAN
    }

    /// Whether all that it does is one op that takes its elements in any order.
    pub(super) fn is_commutative(&self, module: &Module) -> bool {
        matches!(self.only_op(module), Some("add" | "multiply" | "minimum" | "maximum" | "and" | "or" | "xor"))
    }

    /// Whether all that it does is to give the later elements.
    pub(super) fn is_replacement(&self, module: &Module) -> bool {
        module.operands(module.terminator(self.block)) == &module.arguments(self.block)[self.elements.len()..]
    }

    /// Each of `inputs`, which are of `shape`, in the type in which it is combined.
    pub(super) fn widen<'k>(&self, cx: &Converter<'k>, inputs: &[Data<'k>], shape: &[i64]) -> Vec<Data<'k>> {
        let widen = |(&input, (&from, &to)): (&Data<'k>, _)| match from == to {
            true => input,
            false => cx.zip(shape, &[input], |it| scalar::convert(it[0], from, to)),
        };
        inputs.iter().zip(self.given.iter().zip(&self.elements)).map(widen).collect()
    }

    /// The widened inputs and initial values among the `operands` of [`Self::with_inits`].
    pub(super) fn split<'k>(
        &self,
        cx: &Converter<'k>,
        operands: &[Data<'k>],
        shape: &[i64],
    ) -> (Vec<Data<'k>>, Vec<Expr<'k>>) {
        let (inputs, inits) = operands.split_at(self.elements.len());
        (self.widen(cx, inputs, shape), self.widen(cx, inits, &[]).into_iter().map(Data::scalar).collect())
    }

    pub(super) fn combine<'k>(&self, cx: &Converter<'k>, earlier: &[Expr<'k>], later: &[Expr<'k>]) -> Vec<Expr<'k>> {
        cx.apply(self.block, &[earlier, later].concat())
    }
}
