//! The attributes by which a front end or a pass steers what happens to a loop.

use crate::{Module, Op, Rewriter, Type};

const PARALLEL: &str = "tightloop.parallel";
const TRIP_MULTIPLE: &str = "tightloop.trip_multiple";
const VECTORIZE: &str = "tightloop.vectorize";
const UNROLL: &str = "tightloop.unroll";

/// All hints of one loop. They are read and written only together, so a rewrite has to say which of them still hold.
///
/// The first two are promises, and a false one changes results. The backend relies on none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoopHints {
    /// No iteration touches memory that another writes.
    pub is_parallel: bool,
    /// A positive number that divides the number of trips.
    pub trip_multiple: Option<i64>,
    /// The loop is not to be vectorized.
    pub stays_scalar: bool,
    /// How many copies of the body are wanted.
    pub unroll: Option<i64>,
}

impl LoopHints {
    /// The hints on `looped`.
    pub fn of(module: &Module, looped: Op) -> Self {
        let number = |name| module.as_integer(module.attribute(looped, name)?);
        Self {
            is_parallel: module.attribute(looped, PARALLEL).is_some(),
            trip_multiple: number(TRIP_MULTIPLE).filter(|&count| count > 0),
            stays_scalar: number(VECTORIZE) == Some(0),
            unroll: number(UNROLL),
        }
    }

    /// Makes these the hints of `looped`, in place of all that it had.
    pub fn set(self, rewriter: &mut Rewriter<'_>, looped: Op) {
        let attributes = [
            (PARALLEL, self.is_parallel.then(|| rewriter.unit_attr())),
            (TRIP_MULTIPLE, self.trip_multiple.map(|count| rewriter.integer_attr(Type::I64, count))),
            (VECTORIZE, self.stays_scalar.then(|| rewriter.integer_attr(Type::I1, 0))),
            (UNROLL, self.unroll.map(|copies| rewriter.integer_attr(Type::I64, copies))),
        ];
        for (name, value) in attributes {
            rewriter.set_attribute(looped, name, value);
        }
    }

    /// What holds for a loop that runs only some of the iterations.
    #[must_use]
    pub fn for_part(self) -> Self {
        Self { trip_multiple: None, ..self }
    }

    /// For a loop that only runs what another has left over, and so is not worth more code.
    #[must_use]
    pub fn as_remainder(self) -> Self {
        Self { stays_scalar: true, unroll: Some(1), ..self.for_part() }
    }

    /// Whether the loop is to be neither vectorized nor unrolled.
    pub fn is_remainder(self) -> bool {
        self.stays_scalar && self.unroll == Some(1)
    }

    /// Whether the number of trips is promised to be a multiple of `factor`.
    pub fn has_trip_multiple(self, factor: i64) -> bool {
        self.trip_multiple.is_some_and(|count| count % factor == 0)
    }
}
