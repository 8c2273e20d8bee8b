//! Constants, and the ops that work lane by lane on scalars, vectors and tensors.

use std::rc::Rc;

use tightloop_ir::dialect::{arith, math};
use tightloop_ir::internal::scalar::Operation;
use tightloop_ir::{Attr, AttrKind, Op, Traits, Type};

use super::array::Array;
use super::datum::{Contents, Datum, Word};
use super::execution::{Execution, Flow};
use crate::Trap;

impl<'m> Execution<'m> {
    pub(super) fn constant(&mut self, op: Op) -> Result<Flow, Trap> {
        let ty = self.result_type(op);
        let words = self.literal(op, ty, self.module.property(op, "value"))?;
        if let Some(tensor) = self.module.as_tensor(ty) {
            let tensor = self.new_tensor(ty, tensor.shape[..].into())?;
            tensor.fill(words)?;
            return self.give(op, tensor);
        }
        let datum = self.scalar_or_vector(ty, words.cycle())?;
        self.give(op, datum)
    }

    /// The elements of a constant of type `ty`; just one, if all are equal.
    pub(super) fn literal(
        &self,
        op: Op,
        ty: Type,
        attr: Option<Attr>,
    ) -> Result<impl Iterator<Item = Word> + Clone + use<'m>, Trap> {
        self.format(self.module.element_type(ty))?;
        let (bits, packed) = match attr.map(|attr| self.module.attr_kind(attr)) {
            Some(AttrKind::Scalar(_, bits)) => (std::slice::from_ref(bits), None),
            Some(AttrKind::Dense(_, bits)) => (&bits[..], None),
            Some(AttrKind::Packed(ty, bytes)) => (&[][..], self.module.packed_size(*ty).map(|size| bytes.words(size))),
            _ => return Err(self.unsupported(op)),
        };
        Ok(bits.iter().copied().chain(packed.into_iter().flatten()).map(Word::new))
    }

    /// The value of type `ty` that the first of `words` make.
    pub(super) fn scalar_or_vector(&self, ty: Type, words: impl IntoIterator<Item = Word>) -> Result<Datum, Trap> {
        let mut words = words.into_iter().chain(std::iter::repeat(Word::POISON));
        Ok(match self.item(ty)?.lanes {
            Some(lanes) => words.take(lanes).collect(),
            None => words.next().unwrap_or(Word::POISON).into(),
        })
    }

    pub(super) fn elementwise(&mut self, op: Op) -> Result<Flow, Trap> {
        let (module, operands) = (self.module, self.module.operands(op));
        if let (arith::SELECT, Contents::Scalar(condition)) = (module.kind(op), &self.operand(op, 0).0) {
            return self.select_whole(op, *condition);
        }
        let operation = match self.operations[op] {
            Some(operation) => operation,
            None => *{
                let operation = Operation::of(module, op).ok_or_else(|| self.unsupported(op))?;
                self.operations[op].insert(operation)
            },
        };
        let lane = |lane: usize| {
            let mut words = [Word::new(0); 3];
            for (word, &operand) in words.iter_mut().zip(operands) {
                *word = self.values[operand].words()?[lane];
            }
            self.apply(&operation, words)
        };
        Ok(match &self.operand(op, 0).0 {
            Contents::Vector(first) => {
                let lanes = (0..first.len()).map(lane).collect::<Result<Vec<_>, _>>()?;
                self.finish(op, (0..2).map(|result| lanes.iter().map(|words| words[result]).collect()))
            }
            Contents::Array(_) => self.on_tensors(op, &operation)?,
            _ => {
                let words = lane(0)?;
                self.finish(op, words.map(Datum::from))
            }
        })
    }

    fn on_tensors(&mut self, op: Op, operation: &Operation) -> Result<Flow, Trap> {
        let module = self.module;
        let inputs = module.operands(op).iter().map(|&it| self.array(it)).collect::<Result<Vec<Rc<Array>>, _>>()?;
        let shape = &inputs[0].shape;
        inputs.iter().try_for_each(|input| input.expect_shape(shape))?;
        let output = |&result| self.new_tensor(module.ty(result), shape.clone());
        let outputs = module.results(op).iter().map(output).collect::<Result<Vec<_>, _>>()?;
        // Tensors are all row-major, so one position serves them all.
        for position in inputs[0].positions() {
            let mut words = [Word::new(0); 3];
            for (word, input) in words.iter_mut().zip(&inputs) {
                *word = input.load_word(position, 0)?;
            }
            let results = self.apply(operation, words)?;
            outputs.iter().zip(results).try_for_each(|(output, word)| output.store_word(position, 0, word))?;
        }
        Ok(self.finish(op, outputs.into_iter().map(Datum::from)))
    }

    /// An `arith.select` with one condition, which can pick values of any type.
    fn select_whole(&mut self, op: Op, condition: Word) -> Result<Flow, Trap> {
        let mut picked = self.operand(op, if condition.bits != 0 { 1 } else { 2 }).clone();
        if condition.poison {
            picked = match picked.words() {
                Ok(words) => self
                    .scalar_or_vector(self.result_type(op), words.iter().map(|&word| Word { poison: true, ..word }))?,
                Err(_) => self.defined(condition).map(|_| picked)?,
            };
        }
        self.give(op, picked)
    }

    /// The results of one lane.
    pub(super) fn apply(&self, operation: &Operation, [a, b, c]: [Word; 3]) -> Result<[Word; 2], Trap> {
        let mut poison = a.poison || b.poison || c.poison;
        if poison {
            let kind = operation.kind();
            if kind == arith::SELECT {
                poison = a.poison || if a.bits != 0 { b.poison } else { c.poison };
            } else if kind.builtin_def().is_some_and(|def| !def.traits().contains(Traits::SPECULATABLE)) {
                // Poison may be any value, so it must not be able to decide whether the op faults.
                self.defined(b)?;
                let worst = if kind == math::IPOWI { 0 } else { operation.format().sign_bit() };
                if operation.apply([worst, b.bits, 0]).is_err() {
                    self.defined(a)?;
                }
            }
        }
        let lane = operation.apply([a.bits, b.bits, c.bits]).map_err(Trap::from_fault)?;
        let poison = poison || lane.poison;
        Ok([Word { bits: lane.bits, poison }, Word { bits: lane.second, poison }])
    }
}
