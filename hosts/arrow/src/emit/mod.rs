//! From a program to a module of one kernel.

mod calendar;
mod casts;
mod columns;
mod compare;
mod exact;
mod flags;
mod floats;
pub(crate) mod interface;
mod loops;
mod nodes;
mod tables;
mod totals;
mod wide;

use tightloop::{Capabilities, Expr, KernelBuilder, Module, Type};

use self::columns::{Emitter, Fault};
use self::flags::{Flag, Flags};
use self::interface::{Assumed, Content, Goal, Parameter, Results};
use self::loops::{Loops, Parameters};
pub(crate) use self::wide::with_host_functions;
use crate::error::Result;
use crate::program::Program;

/// Whether a kernel reaches its goal, and only tells if some row has failed, or finds out which check each row fails.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Evaluate,
    Diagnose,
}

pub(crate) fn kernel(
    program: &Program,
    goal: &Goal,
    assumed: &[Assumed],
    purpose: Purpose,
    capabilities: Capabilities,
) -> Result<(Module, Vec<Parameter>, Results)> {
    let k = KernelBuilder::new("columns");
    let loops = Loops::open(&k);
    let mut parameters = Parameters::new(&k, loops);
    let (_, verdicts) = parameters.declare(Content::State { rows: 1, first: 0 }, Type::I64, 2);
    let mut emitter = Emitter {
        program,
        assumed,
        capabilities,
        loops,
        parameters,
        flags: Flags::new(loops),
        columns: Vec::new(),
        excesses: Vec::new(),
        checks: (purpose == Purpose::Diagnose).then(Vec::new),
        heads: vec![None; program.columns.len()],
    };
    let live = emitter.bitmap(Content::Live);
    for id in 0..program.nodes.len() {
        let column = emitter.node(id);
        emitter.columns.push(column);
    }
    let (results, fault) = emitter.goal(goal, live);
    let found = [emitter.flags.word(fault.fails), emitter.excess()];
    loops.after(|| {
        found.into_iter().enumerate().for_each(|(at, word)| verdicts.write((0, at), verdicts.read((0, at)) | word))
    });
    let results = match emitter.checks.take() {
        Some(checks) => {
            let culprit =
                emitter.flags.lane(fault.fails).select(fault.culprit.unwrap_or(loops.integer(Type::I32, -1)), -1);
            Results::Culprits(emitter.parameters.write(&[culprit]), checks)
        }
        None => results,
    };
    loops.close();
    let parameters = emitter.parameters.declared;
    Ok((k.finish()?, parameters, results))
}

impl<'k> Emitter<'k> {
    fn goal(&mut self, goal: &Goal, live: Flag) -> (Results, Fault<'k>) {
        let mut fault = Fault::NONE;
        let mut evaluate = |this: &mut Self, rows: Flag, own: Fault<'k>| {
            let own = this.only_if(rows, own);
            fault = this.either(fault, own);
        };
        let results = match goal {
            Goal::Keep(conditions) => {
                let kept = conditions.iter().fold(Flag::TRUE, |kept, &id| {
                    evaluate(self, kept, self.columns[id].fault);
                    self.flags.and(kept, self.columns[id].truth()[0])
                });
                let kept = self.flags.and(live, kept);
                Results::Kept(self.write_bitmap(kept))
            }
            Goal::Columns(outputs) => {
                let stored = Vec::from_iter(outputs.iter().map(|&(id, packing)| {
                    let (column, program) = (self.columns[id].clone(), self.program);
                    evaluate(self, Flag::TRUE, column.fault);
                    self.write(&column.value, &program.nodes[id].ty, column.is_valid, packing)
                }));
                self.parameters.append_packed(|| self.flags.lane(live));
                Results::Columns(stored)
            }
            Goal::Totals(totals, groups) => {
                let key = groups.map_or(Fault::NONE, |groups| self.check_group(groups));
                evaluate(self, Flag::TRUE, key);
                totals.iter().for_each(|&(_, id)| evaluate(self, Flag::TRUE, self.columns[id].fault));
                self.totals(totals, *groups, live)
            }
        };
        (results, self.only_if(live, fault))
    }

    /// A word that is 0 if all values of its rows are as small as assumed.
    fn excess(&self) -> Expr<'k> {
        let loops = self.loops;
        [Type::I32, Type::I64].into_iter().fold(loops.integer(Type::I64, 0), |found, ty| {
            let all = self.excesses.iter().copied().filter(|excess| excess.ty() == ty).reduce(|a, b| a | b);
            all.map_or(found, |all| {
                let word = loops.fold(loops.integer(ty, 0), |so_far| so_far | all);
                loops.after(|| found | word.ucast(Type::I64))
            })
        })
    }
}
