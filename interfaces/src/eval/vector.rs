//! The ops of the `vector` dialect that make values from values. Those that touch memory are in `vector_access`.

use tightloop_ir::dialect::vector;
use tightloop_ir::{CombiningKind, Op, Value};

use super::array::{Dims, indices, row_major};
use super::datum::{Datum, Word};
use super::execution::{Execution, Flow};
use super::loops::identity;
use crate::Trap;
use crate::host::{Positions, Print};

impl<'m> Execution<'m> {
    /// Runs `op`, under the mask of the `vector.mask` around it if there is one.
    pub(super) fn vector(&mut self, op: Op, mask: Option<Value>) -> Result<Flow, Trap> {
        let lanes = match self.module.kind(op) {
            vector::PRINT => return self.print(op),
            vector::MASK => return self.masked(op),
            vector::TO_ELEMENTS => {
                let source = self.operand(op, 0).clone();
                return Ok(self.finish(op, source.words()?.iter().map(|&word| word.into())));
            }
            vector::REDUCTION => vec![self.reduction(op, mask)?],
            _ if self.access(op).is_ok() => return self.vector_access(op, mask),
            _ => self.rearrange(op)?,
        };
        self.give(op, self.scalar_or_vector(self.result_type(op), lanes)?)
    }

    /// The lanes of the result. Any that are missing at the end are poison.
    fn rearrange(&self, op: Op) -> Result<Vec<Word>, Trap> {
        let (module, operands) = (self.module, self.module.operands(op));
        let (result, shape) = (self.item(self.result_type(op))?, self.shape_of(module.result(op)));
        let words = |position: usize| self.operand(op, position).words();
        let list = |name| module.property(op, name).and_then(|list| module.integer_list(list)).unwrap_or_default();
        let gather = |source: &[Word], offset, strides: &[i64]| {
            Positions::new(offset, shape, strides).map(|position| source[position as usize]).collect()
        };
        let corner = |offsets: &[i64], strides: &[i64]| offsets.iter().zip(strides).map(|(a, b)| a * b).sum::<i64>();
        Ok(match module.kind(op) {
            vector::SHAPE_CAST => words(0)?.to_vec(),
            vector::STEP => (0..result.words() as u64).map(Word::new).collect(),
            vector::FROM_ELEMENTS => operands.iter().map(|&it| self.values[it].word()).collect::<Result<_, _>>()?,
            vector::BROADCAST => {
                let source = self.shape_of(operands[0]);
                let stretched =
                    source.iter().zip(row_major(source)).map(|(&size, stride)| if size == 1 { 0 } else { stride });
                let strides: Dims = std::iter::repeat_n(0, shape.len() - source.len()).chain(stretched).collect();
                gather(words(0)?, 0, &strides)
            }
            vector::TRANSPOSE => {
                let strides = row_major(self.shape_of(operands[0]));
                gather(words(0)?, 0, &list("permutation").iter().map(|&dim| strides[dim as usize]).collect::<Dims>())
            }
            vector::EXTRACT_STRIDED_SLICE => {
                let strides = row_major(self.shape_of(operands[0]));
                gather(words(0)?, corner(&list("offsets"), &strides), &strides)
            }
            vector::INSERT_STRIDED_SLICE => {
                let (mut lanes, strides, part) = (words(1)?.to_vec(), row_major(shape), self.shape_of(operands[0]));
                let places =
                    Positions::new(corner(&list("offsets"), &strides), part, &strides[shape.len() - part.len()..]);
                places.zip(words(0)?).for_each(|(place, &word)| lanes[place as usize] = word);
                lanes
            }
            vector::EXTRACT => match self.first_lane(op, operands[0])? {
                Some(first) => words(0)?[first..][..result.words()].to_vec(),
                None => Vec::new(),
            },
            vector::INSERT => match self.first_lane(op, operands[1])? {
                Some(first) => [&words(1)?[..first], words(0)?, &words(1)?[first + words(0)?.len()..]].concat(),
                None => Vec::new(),
            },
            vector::SHUFFLE => {
                let (both, row) = ([words(0)?, words(1)?].concat(), result.words() / shape[0] as usize);
                let lane = |pick: i64, lane| usize::try_from(pick).map_or(Word::POISON, |pick| both[pick * row + lane]);
                list("mask").iter().flat_map(|&pick| (0..row).map(move |at| lane(pick, at))).collect()
            }
            vector::BITCAST => {
                bitcast(words(0)?, self.item(module.ty(operands[0]))?.format.width(), result.format.width())
            }
            kind @ (vector::CREATE_MASK | vector::CONSTANT_MASK) => {
                let ends =
                    if kind == vector::CREATE_MASK { self.indices(operands)? } else { list("mask_dim_sizes").into() };
                // A 0-D mask has one end and no index.
                let is_set = |index: Dims| ends.iter().enumerate().all(|(dim, end)| index.get(dim).unwrap_or(&0) < end);
                indices(shape).map(|index| Word::new(is_set(index).into())).collect()
            }
            _ => return Err(self.unsupported(op)),
        })
    }

    /// Empty for a scalar.
    pub(super) fn shape_of(&self, value: Value) -> &'m [i64] {
        self.module.shape(self.module.ty(value)).unwrap_or_default()
    }

    /// Where the position of an extract or insert starts in `whole`; `None` if it is poison or out of bounds.
    fn first_lane(&self, op: Op, whole: Value) -> Result<Option<usize>, Trap> {
        let (position, shape) = (self.mixed(&vector::position(self.module, op))?, self.shape_of(whole));
        let steps = position.iter().zip(shape).zip(row_major(shape));
        Ok(steps.map(|((&at, &size), stride)| (0..size).contains(&at).then(|| (at * stride) as usize)).sum())
    }

    /// Whether each lane of `mask` is set.
    pub(super) fn mask_lanes(&self, mask: Option<Value>) -> Result<Option<Vec<bool>>, Trap> {
        let Some(mask) = mask else { return Ok(None) };
        self.values[mask].words()?.iter().map(|&word| Ok(Some(self.defined(word)? != 0))).collect()
    }

    /// Combines the start value and then each lane, in order.
    fn reduction(&self, op: Op, mask: Option<Value>) -> Result<Word, Trap> {
        let (format, mask) = (self.format(self.result_type(op))?, self.mask_lanes(mask)?);
        let kind = CombiningKind::of(self.module, op).op_kind(format.is_float());
        let start = self.module.operands(op).get(1).map(|&start| self.values[start].word()).transpose()?;
        let lanes = self.operand(op, 0).words()?.iter().enumerate();
        let active = lanes.filter(|&(lane, _)| mask.as_ref().is_none_or(|mask| mask[lane])).map(|(_, &word)| word);
        let mut words = start.into_iter().chain(active);
        let first = words.next().unwrap_or(identity(kind, format));
        words.try_fold(first, |so_far, word| self.combine(Some(kind), format, so_far, word))
    }

    fn masked(&mut self, op: Op) -> Result<Flow, Trap> {
        let (module, operands) = (self.module, self.module.operands(op));
        let end = module.terminator(module.body(op, 0));
        if let Some(inner) = module.previous_op(end) {
            self.vector(inner, Some(operands[0])).map_err(|trap| trap.at_op(module, inner))?;
        }
        let mut results = self.consume_all(end, module.operands(end));
        if let (Some(&others), Some(result), Some(mask)) =
            (operands.get(1), results.first_mut(), self.mask_lanes(Some(operands[0]))?)
        {
            let lanes = mask.iter().zip(result.words()?).zip(self.values[others].words()?);
            *result = lanes.map(|((&is_set, &own), &other)| if is_set { own } else { other }).collect::<Datum>();
        }
        Ok(self.finish(op, results))
    }

    fn print(&self, op: Op) -> Result<Flow, Trap> {
        let print = Print::new(&self.options.host_functions, self.module, op).map_err(|it| Trap::unsupported(&it))?;
        let words = self.module.operands(op).first().map_or(Ok(&[][..]), |&printed| self.values[printed].words())?;
        print.run(words.iter().map(|&word| self.defined(word)).collect::<Result<Vec<_>, _>>()?)?;
        Ok(Flow::Next)
    }
}

/// Cuts the bits of lanes that are `from` wide, lowest first, into lanes that are `to` wide.
fn bitcast(source: &[Word], from: u32, to: u32) -> Vec<Word> {
    let (from, to) = (from as usize, to as usize);
    let lane = |lane: usize| {
        (0..to).fold(Word::new(0), |word, bit| {
            let (whole, at) = (source[(lane * to + bit) / from], (lane * to + bit) % from);
            Word { bits: word.bits | (whole.bits >> at & 1) << bit, poison: word.poison || whole.poison }
        })
    };
    (0..source.len() * from / to).map(lane).collect()
}
