//! The places where compiled code can fault, and how each becomes a [`Trap`].

use std::borrow::Cow;

use smallvec::SmallVec;
use tightloop_interfaces::{Trap, TrapKind};
use tightloop_ir::{Location, Module, Position};

use super::Context;

/// Where an op stands, and where it came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) position: Option<Position>,
    pub(crate) origin: Option<Position>,
}

impl Place {
    /// The place of an op that has this location.
    pub(crate) fn of(module: &Module, location: Location) -> Place {
        Place { position: module.position(location), origin: module.origin(location) }
    }

    pub(crate) fn mark(&self, trap: Trap) -> Trap {
        trap.at(self.position.clone(), self.origin.clone())
    }
}

/// An op that can fault.
pub(crate) struct Culprit {
    pub(crate) place: Place,
    /// The names of the arrays that it takes.
    pub(crate) arrays: Option<String>,
}

impl Culprit {
    fn mark(&self, trap: Trap) -> Trap {
        self.place.mark(trap.about(|| self.arrays.clone()))
    }
}

pub(crate) enum Site {
    /// The evidence replaces the last `{}`s of the message. Any before those are a user's text.
    Fault { culprit: Culprit, kind: TrapKind, message: Cow<'static, str> },
    /// The evidence is an index and a size.
    OutOfBounds(Culprit),
    /// One of these does not hold.
    Bounds(Vec<Claim>),
    /// A helper has left a trap in the context.
    Helper(Culprit),
}

/// If no guard is zero, the indices from `start` up to `end` are below `size`.
pub(crate) struct Claim {
    pub(crate) start: Formula,
    pub(crate) end: Formula,
    pub(crate) size: Formula,
    pub(crate) guards: Vec<Formula>,
    /// Whether the accesses skip no index.
    pub(crate) is_dense: bool,
    /// The ops that rely on it, each with how much later its indices start and how much earlier they end.
    pub(crate) ops: Vec<(Culprit, [i64; 2])>,
}

/// A constant plus multiples of the evidence at some positions.
pub(crate) struct Formula {
    pub(crate) terms: SmallVec<[(usize, i64); 2]>,
    pub(crate) constant: i64,
}

const COUNTS: usize = Context::MAX_EVIDENCE + 1;

impl Site {
    /// The most sites that a status can number.
    pub(crate) const MAX_COUNT: usize = u32::MAX as usize / COUNTS - 1;

    /// What a function returns from the site that is `number`th, counting from 1, with this much evidence.
    pub(crate) fn status(number: usize, evidence: usize) -> u32 {
        (number * COUNTS + evidence) as u32
    }

    /// The error behind a status other than zero.
    ///
    /// # Safety
    /// A function whose sites these are has just returned `status`, given this context.
    #[cold]
    pub(crate) unsafe fn trap(sites: &[Site], status: u32, context: &mut Context) -> Trap {
        let (site, count) = (&sites[status as usize / COUNTS - 1], status as usize % COUNTS);
        // SAFETY: the code that returns a status first stores as many values as the status says.
        let evidence = unsafe { context.evidence[..count].assume_init_ref() };
        site.explain(evidence, context.trap.take())
    }

    fn explain(&self, evidence: &[i64], left_by_helper: Option<Trap>) -> Trap {
        match self {
            Site::Fault { culprit, kind, message } => {
                let fill = |text: String, value: &i64| match text.rsplit_once("{}") {
                    Some((before, after)) => format!("{before}{value}{after}"),
                    None => text,
                };
                culprit.mark(Trap::new(*kind, evidence.iter().rev().fold(message.to_string(), fill)))
            }
            Site::OutOfBounds(culprit) => culprit.mark(Trap::out_of_bounds(evidence[0], evidence[1])),
            Site::Bounds(claims) => claims.iter().find_map(|claim| claim.refute(evidence)).unwrap_or_else(|| {
                claims[0].ops[0].0.mark(Trap::new(TrapKind::OutOfBounds, "an index is out of bounds"))
            }),
            Site::Helper(culprit) => culprit.mark(left_by_helper.expect("a helper that fails leaves a trap")),
        }
    }
}

impl Claim {
    fn refute(&self, evidence: &[i64]) -> Option<Trap> {
        if self.guards.iter().any(|guard| guard.evaluate(evidence) == 0) {
            return None;
        }
        let [start, end, size] = [&self.start, &self.end, &self.size].map(|formula| formula.evaluate(evidence));
        self.ops.iter().find_map(|(culprit, margins)| {
            let (first, last) = (start.wrapping_add(margins[0]), end.wrapping_sub(margins[1] + 1));
            let index = if !(0..size).contains(&first) {
                first
            } else if (first..size).contains(&last) {
                return None;
            } else if self.is_dense {
                size
            } else {
                last
            };
            Some(culprit.mark(Trap::out_of_bounds(index, size)))
        })
    }
}

impl Formula {
    fn evaluate(&self, evidence: &[i64]) -> i64 {
        let terms = self.terms.iter().map(|&(slot, factor)| evidence[slot].wrapping_mul(factor));
        terms.fold(self.constant, i64::wrapping_add)
    }
}
