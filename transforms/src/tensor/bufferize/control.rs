//! Loops and conditionals. A tensor that passes through one either stays in its buffer, and then no longer passes
//! through at all, or owns whichever buffer it arrives in.

use tightloop_ir::dialect::{LoopHints, affine, scf, tensor};
use tightloop_ir::{Block, Op, Use, Value};

use super::storage::{Place, Tenure};
use super::{Bufferizer, Outcome};
use crate::analysis::ops::yielded;

/// How one value passes from block to block.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Passing {
    /// It is no tensor.
    AsItIs,
    /// It is always here, and may be written if the flag is set.
    Stays(Place, bool),
    /// As a memref, which whoever receives it must free.
    Owned,
}

/// Loops.
impl Bufferizer<'_, '_> {
    pub(super) fn rewrite_for(&mut self, op: Op) -> Outcome {
        let (body, count) = (self.cx.body(op, 0), self.cx.results(op).len());
        let (first, iter_args) = (self.cx.operands(op).len() - count, self.cx.arguments(body)[1..].to_vec());
        let (mut passing, mut inits) = (Vec::new(), Vec::new());
        for (position, iter_arg) in iter_args.into_iter().enumerate() {
            let (next, init) = (yielded(self.cx, body)[position], Use { op, index: first + position });
            passing.push(if next == iter_arg && self.is_tensor(next) {
                Passing::Stays(self.storage.home(self.cx.operand(op, init.index)).0, false)
            } else {
                self.start_variable(init, self.origin(next) == iter_arg, &mut inits)?
            });
        }
        if passing.iter().any(|&passing| passing != Passing::AsItIs) {
            // What iterations passed on as a value, they now pass on through memory.
            LoopHints { is_parallel: false, ..LoopHints::of(self.cx, op) }.set(self.cx, op);
        }
        if self.cx.kind(op) == affine::FOR {
            self.cx.set_segment(op, 2, &inits);
        } else {
            let operands = [&self.cx.operands(op)[..first], &inits].concat();
            self.cx.set_operands(op, &operands);
        }
        self.rewrite_repeating(body, [1, 0], &passing, &passing)?;
        self.receive_results(op, &passing);
        Ok(())
    }

    pub(super) fn rewrite_while(&mut self, op: Op) -> Outcome {
        let results = self.cx.results(op).to_vec();
        let variable =
            |position: usize| self.is_tensor(results[position]).then(|| self.while_variable(op, position))?;
        let variables: Vec<Option<usize>> = (0..results.len()).map(variable).collect();
        let mut stays = vec![false; self.cx.operands(op).len()];
        variables.iter().flatten().for_each(|&variable| stays[variable] = true);
        let (mut carried, mut inits) = (Vec::new(), Vec::new());
        for (index, stays) in stays.into_iter().enumerate() {
            carried.push(self.start_variable(Use { op, index }, stays, &mut inits)?);
        }
        self.cx.set_operands(op, &inits);
        let mut forwarded = self.owning(&results);
        for (passing, variable) in forwarded.iter_mut().zip(variables) {
            *passing = variable.map_or(*passing, |variable| carried[variable]);
        }
        self.rewrite_repeating(self.cx.body(op, 0), [0, 1], &carried, &forwarded)?;
        self.rewrite_repeating(self.cx.body(op, 1), [0, 0], &forwarded, &carried)?;
        self.receive_results(op, &forwarded);
        Ok(())
    }

    pub(super) fn rewrite_forall(&mut self, op: Op) -> Outcome {
        let (body, outputs) = (self.cx.body(op, 0), self.cx.segment_range(op, 3));
        let passing = outputs.map(|index| self.start_variable(Use { op, index }, true, &mut Vec::new()));
        let passing = passing.collect::<Outcome<Vec<_>>>()?;
        self.cx.set_segment(op, 3, &[]);
        let first = self.cx.arguments(body).len() - passing.len();
        self.storage.open_scope(true);
        for shared in self.receive_arguments(body, first, &passing).into_iter().flatten() {
            self.storage.buffer_mut(shared).is_shared = true;
        }
        self.rewrite_body(body)?;

        let terminator = self.cx.terminator(body);
        let insertions: Vec<Op> = self.cx.ops(self.cx.body(terminator, 0)).collect();
        self.cx.before(terminator);
        let mut copies = Vec::new();
        for &insertion in &insertions {
            if self.cx.kind(insertion) != tensor::PARALLEL_INSERT_SLICE {
                return Err(self.cx.unsupported(insertion, "cannot be bufferized as part of a terminator"));
            }
            let source = self.cx.operand(insertion, 0);
            let (place, memref) = self.storage.home(source);
            if self.is_in_place_already(insertion) {
                continue;
            }
            // All sources are read before any output is written.
            let saved = self.storage.buffer(place).is_shared.then(|| self.duplicate(insertion, source)).transpose()?;
            copies.push((insertion, saved.map_or(memref, |saved| self.storage.memref(saved))));
        }
        for (insertion, source) in copies {
            let location = self.cx.location(insertion);
            self.cx.set_location(location);
            self.copy_into_slice(insertion, source, self.storage.home(self.cx.operand(insertion, 1)).0)?;
        }
        insertions.into_iter().for_each(|insertion| self.cx.erase(insertion));
        let owned = self.storage.close_scope();
        self.free(owned);
        self.receive_results(op, &passing);
        Ok(())
    }

    /// Decides how the variable with this init passes. If it still does, its new init is added to `inits`.
    fn start_variable(&mut self, init: Use, stays: bool, inits: &mut Vec<Value>) -> Outcome<Passing> {
        let tensor = self.cx.operand(init.op, init.index);
        if !self.is_tensor(tensor) {
            inits.push(tensor);
            return Ok(Passing::AsItIs);
        }
        if stays {
            return Ok(Passing::Stays(self.writable(init, None)?, true));
        }
        let place = self.storage.home(tensor).0;
        let is_spare = self.storage.can_give_away(place) && self.claim(init, None, false).is_ok();
        let mut spare = Vec::from_iter(is_spare.then_some(place));
        spare.iter().for_each(|&place| self.storage.disown(place));
        inits.push(self.hand_over(init, &mut spare)?);
        Ok(Passing::Owned)
    }

    /// Rewrites a block of a loop. `skipped` says how many of its arguments, and of the operands of its terminator,
    /// stand before the values that pass.
    fn rewrite_repeating(
        &mut self,
        block: Block,
        skipped: [usize; 2],
        incoming: &[Passing],
        outgoing: &[Passing],
    ) -> Outcome {
        self.storage.open_scope(true);
        self.receive_arguments(block, skipped[0], incoming);
        self.rewrite_body(block)?;
        let owned = self.storage.close_scope();
        self.leave(self.cx.terminator(block), skipped[1], outgoing, owned)
    }
}

/// Conditionals.
impl Bufferizer<'_, '_> {
    /// An op that runs one of its blocks, once.
    pub(super) fn rewrite_choice(&mut self, op: Op) -> Outcome {
        let mut branches = Vec::new();
        for block in self.cx.child_blocks(op).collect::<Vec<_>>() {
            self.storage.open_scope(false);
            self.rewrite_body(block)?;
            branches.push((block, self.storage.close_scope()));
        }
        let mut passing = self.owning(self.cx.results(op));
        for (position, passing) in passing.iter_mut().enumerate().filter(|(_, passing)| **passing == Passing::Owned) {
            let mut places = branches.iter().map(|&(block, _)| self.storage.home(yielded(self.cx, block)[position]).0);
            let common = places.next().filter(|&first| places.all(|other| other == first));
            let common = common.filter(|&place| !self.cx.is_defined_inside(op, self.storage.memref(place)));
            *passing = common.map_or(Passing::Owned, |place| Passing::Stays(place, false));
        }
        for (block, owned) in branches {
            self.leave(self.cx.terminator(block), 0, &passing, owned)?;
        }
        self.receive_results(op, &passing);
        Ok(())
    }

    /// An `arith.select` of whole tensors.
    pub(super) fn rewrite_select(&mut self, op: Op) -> Outcome {
        let [condition, yes, no] = [0, 1, 2].map(|position| self.cx.operand(op, position));
        let ty = self.cx.ty(yes);
        let choice = scf::If::build(self.cx, condition, &[ty], |_| vec![yes], |_| vec![no]).op();
        let chosen = self.cx.result(choice);
        self.cx.replace(op, &[chosen]);
        self.rewrite_choice(choice)
    }

    pub(super) fn rewrite_execute_region(&mut self, op: Op) -> Outcome {
        let region = self.cx.regions(op)[0];
        if self.cx.blocks(region).len() == 1 {
            return self.rewrite_choice(op);
        }
        let passing = self.owning(self.cx.results(op));
        self.storage.open_scope(true);
        self.rewrite_graph(region)?;
        self.receive_results(op, &passing);
        Ok(())
    }
}

/// Passing values.
impl Bufferizer<'_, '_> {
    /// Each tensor among `values` passes as an owned buffer.
    pub(super) fn owning(&self, values: &[Value]) -> Vec<Passing> {
        values.iter().map(|&value| if self.is_tensor(value) { Passing::Owned } else { Passing::AsItIs }).collect()
    }

    /// Rewrites the arguments of `block` from `first` on. Returns the place of each tensor among them.
    pub(super) fn receive_arguments(&mut self, block: Block, first: usize, passing: &[Passing]) -> Vec<Option<Place>> {
        self.cx.at_start(block);
        let arguments = self.cx.arguments(block)[first..].to_vec();
        let receive = |(&argument, &passing)| {
            let place = match passing {
                Passing::AsItIs => return None,
                // To the block it is a buffer of its own, since the loop has made sure that nothing else is in it.
                Passing::Stays(place, true) => self.storage.add_buffer(self.storage.memref(place), Tenure::Writable),
                Passing::Stays(place, false) => place,
                Passing::Owned => {
                    let ty = self.owned_type(argument);
                    return Some(self.retype(argument, ty, Tenure::Owned));
                }
            };
            self.settle(argument, place);
            Some(place)
        };
        let places = arguments.iter().zip(passing).map(receive).collect();
        for position in staying(passing) {
            self.cx.erase_argument(block, first + position);
        }
        places
    }

    fn receive_results(&mut self, op: Op, passing: &[Passing]) {
        self.cx.after(op);
        for (result, &passing) in self.cx.results(op).to_vec().into_iter().zip(passing) {
            match passing {
                Passing::AsItIs => {}
                Passing::Stays(place, _) => self.settle(result, place),
                Passing::Owned => {
                    let ty = self.owned_type(result);
                    self.retype(result, ty, Tenure::Owned);
                }
            }
        }
        staying(passing).for_each(|position| self.cx.erase_result(op, position));
    }

    /// Rewrites the operands of `terminator` from `first` on, and frees what is left of `owned`.
    pub(super) fn leave(
        &mut self,
        terminator: Op,
        first: usize,
        passing: &[Passing],
        mut owned: Vec<Place>,
    ) -> Outcome {
        self.cx.before(terminator);
        let values = self.cx.operands(terminator).to_vec();
        let mut operands = values[..first].to_vec();
        for (index, passing) in (first..).zip(passing) {
            match passing {
                Passing::AsItIs => operands.push(values[index]),
                Passing::Owned => operands.push(self.hand_over(Use { op: terminator, index }, &mut owned)?),
                Passing::Stays(..) => {}
            }
        }
        // An update that had to copy has left its result in a fresh buffer, so these copies cannot disturb each other.
        for (index, passing) in (first..).zip(passing) {
            if let Passing::Stays(place, true) = *passing {
                let [now, wanted] = [self.storage.home(values[index]).0, place].map(|place| self.storage.memref(place));
                if now != wanted {
                    self.explain_copy(
                        Use { op: terminator, index },
                        "it has left the buffer that the loop keeps it in",
                    );
                    self.copy(now, wanted);
                }
            }
        }
        self.free(owned);
        self.cx.set_operands(terminator, &operands);
        Ok(())
    }
}

/// The positions of the values that no longer pass, last first.
fn staying(passing: &[Passing]) -> impl Iterator<Item = usize> {
    (0..passing.len()).rev().filter(|&position| matches!(passing[position], Passing::Stays(..)))
}
