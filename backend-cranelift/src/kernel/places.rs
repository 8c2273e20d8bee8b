//! Lets modules that differ only in where their ops stand share code: it is compiled with a number in place of each
//! position, and each module turns the numbers back into its own.

use tightloop_ir::{Diagnostic, Module, Op, Position};

use crate::runtime::Place;

/// The file of a position whose line is the number of an op.
const NUMBERED: &str = "<op>";

/// Where each op of a module stands.
#[derive(Default)]
pub struct Places(Vec<Place>);

impl Places {
    /// Takes the places from the ops of `module`, and leaves their numbers instead.
    pub fn take(module: &mut Module) -> Places {
        let ops: Vec<Op> = module.walk(module.root()).collect();
        let take = |(op, number)| {
            let (place, numbered) = (Place::of(module, module.location(op)), module.file_location(NUMBERED, number, 0));
            module.relocate(op, numbered);
            place
        };
        Places(ops.into_iter().zip(0..).map(take).collect())
    }

    /// Moves a problem from the number of an op to its place.
    pub fn restore(&self, problem: Diagnostic) -> Diagnostic {
        let Some(Place { position, origin }) = self.find(problem.position()) else { return problem };
        let notes = origin.iter().map(|origin| format!("this comes from {origin}"));
        notes.fold(problem.at(position.clone()), Diagnostic::with_note)
    }

    /// The place of the op whose number `position` is, if it is one.
    pub(super) fn find(&self, position: Option<&Position>) -> Option<&Place> {
        self.0.get(position.filter(|position| position.file() == NUMBERED)?.line() as usize)
    }
}
