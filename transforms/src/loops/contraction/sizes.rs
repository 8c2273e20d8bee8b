//! The ranges of the loops of a contraction: as forms while it is planned, and as values once it is rewritten.

use tightloop_interfaces::internal::{AffineForm, Interval};
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::{Module, Op, Rewriter, Value};

use crate::analysis::counted::Counted;
use crate::analysis::dependence::is_exact;
use crate::cost::tiles::{self, Scale};
use crate::rewrite::compute;

/// No loop of a tiled contraction is longer, so that arithmetic on their lengths does not overflow.
const MAX_LENGTH: i64 = 1 << 31;

/// How far a counter can get from its first value, whichever iteration of the loops around it is running.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    /// The bounds are known before the nest starts.
    Fixed(Counted),
    /// A loop over one block of a longer range, which ends at `end` if that is given.
    Block { length: i64, end: Option<Value>, step: i64 },
}

impl Extent {
    pub(super) fn of(module: &Module, root: Op, looped: Counted) -> Option<Self> {
        let ([lower, upper, _], is_outside) = (looped.bounds(module), |value| !module.is_defined_inside(root, value));
        if is_outside(lower) && is_outside(upper) {
            return Some(Self::Fixed(looped));
        }
        let ends =
            module.defined_by(upper, arith::MINSI).map_or([upper; 2], |op| [0, 1].map(|at| module.operand(op, at)));
        [ends, [ends[1], ends[0]]].into_iter().find_map(|[near, far]| {
            let length = AffineForm::of(module, near).minus(&AffineForm::of(module, lower));
            let end = Some(far).filter(|&far| is_outside(far) && Interval::of(module, lower).min >= 0);
            Some(Self::Block {
                length: length.filter(|length| (1..MAX_LENGTH).contains(length))?,
                end,
                step: looped.step,
            })
        })
    }

    pub(super) fn known_trips(self, module: &Module) -> Option<i64> {
        match self {
            Self::Fixed(looped) => looped.trips(module).map(|trips| trips.min(MAX_LENGTH as u64) as i64),
            Self::Block { length, end, step } => {
                let end = end.and_then(|end| arith::constant_integer(module, end));
                Some((length.min(end.unwrap_or(length)).max(0) + step - 1) / step)
            }
        }
    }

    /// Makes the most trips. They are valid, and at least 1, if `tests` hold.
    pub(super) fn trips(self, rewriter: &mut Rewriter<'_>, tests: &mut Tests) -> Value {
        let (length, step) = match self {
            Self::Fixed(looped) => {
                let [lower, upper, _] = looped.bounds(rewriter);
                (tests.length(rewriter, [lower, upper]), looped.step)
            }
            Self::Block { length, end, step } => {
                let length = arith::index(rewriter, length);
                let length = end.map_or(length, |end| compute::min(rewriter, end, length));
                tests.at_least(rewriter, length, 1);
                (length, step)
            }
        };
        compute::ceil_div(rewriter, length, step)
    }
}

/// The bounds of the columns, of which one may follow the counter of the rows.
#[derive(Clone)]
pub(super) struct Columns {
    bounds: [AffineForm; 2],
    pub(super) triangle: Option<Triangle>,
}

/// The columns of each row lie within those of the first row, or of the last.
#[derive(Clone, Copy)]
pub(super) struct Triangle {
    pub(super) rows: Counted,
    pub(super) widens: bool,
}

impl Columns {
    pub(super) fn of(module: &Module, root: Op, looped: Counted) -> Option<Self> {
        let [lower, upper, _] = looped.bounds(module);
        let (mut columns, varies) = (Self { bounds: [lower.into(), upper.into()], triangle: None }, |value| {
            module.is_defined_inside(root, value)
        });
        for (side, bound) in [lower, upper].into_iter().enumerate().filter(|&(_, bound)| varies(bound)) {
            let form = AffineForm::of(module, bound);
            let rows = module.ancestors(looped.op()).filter_map(|op| Counted::new(module, op));
            let (rows, slope) =
                rows.filter_map(|it| Some((it, form.stride(it.induction_var(module))?))).find(|it| it.1 != 0)?;
            let is_plain = is_exact(module, &form)
                && !form.any_value(&|value| varies(value) && value != rows.induction_var(module));
            let triangle = Triangle { rows, widens: (slope > 0) == (side == 1) };
            (is_plain && columns.triangle.replace(triangle).is_none()).then_some(())?;
            columns.bounds[side] = form;
        }
        Some(columns)
    }

    /// The bounds in the row whose counter is `row`, which only a triangle looks at.
    pub(super) fn in_row(&self, rewriter: &mut Rewriter<'_>, row: Value) -> [Value; 2] {
        let counter = self.triangle.map(|triangle| triangle.rows.induction_var(rewriter));
        self.bounds.clone().map(|form| {
            let slope = counter.and_then(|counter| Some((counter, form.stride(counter)?)));
            let form = slope.iter().fold(form, |form, &(counter, slope)| {
                form.plus(-slope, &counter.into()).plus(slope, &AffineForm::of(rewriter, row))
            });
            form.emit(rewriter, &|_| Interval::INDEX)
        })
    }
}

/// What has to hold of sizes that are known only at run time.
#[derive(Default)]
pub(super) struct Tests(pub(super) Vec<Value>);

impl Tests {
    /// Makes the length of a range that is neither empty nor vast.
    pub(super) fn length(&mut self, rewriter: &mut Rewriter<'_>, [lower, upper]: [Value; 2]) -> Value {
        let length = compute::sub(rewriter, upper, lower);
        self.compare(rewriter, IntPredicate::Slt, lower, upper);
        let most = arith::index(rewriter, MAX_LENGTH);
        self.compare(rewriter, IntPredicate::Ult, length, most);
        length
    }

    /// That tiling pays for these rows, columns and terms of each sum.
    pub(super) fn pays(&mut self, rewriter: &mut Rewriter<'_>, [rows, columns, depth]: [Value; 3], scale: &Scale) {
        let terms = compute::product(rewriter, &[rows, columns, depth]);
        let least = [scale.min_rows, scale.min_columns, scale.min_depth, scale.min_terms];
        for (size, least) in [rows, columns, depth, terms].into_iter().zip(least) {
            self.at_least(rewriter, size, least);
        }
    }

    /// That the scratch memory is bounded.
    pub(super) fn has_room(&mut self, rewriter: &mut Rewriter<'_>, inner_depth: Value) {
        self.at_least(rewriter, inner_depth, 1);
        let most = arith::index(rewriter, tiles::MAX_INNER_DEPTH);
        self.compare(rewriter, IntPredicate::Sle, inner_depth, most);
    }

    fn at_least(&mut self, rewriter: &mut Rewriter<'_>, size: Value, least: i64) {
        let least = arith::index(rewriter, least);
        self.compare(rewriter, IntPredicate::Sle, least, size);
    }

    fn compare(&mut self, rewriter: &mut Rewriter<'_>, predicate: IntPredicate, lhs: Value, rhs: Value) {
        let holds = compute::compare(rewriter, predicate, lhs, rhs);
        self.0.extend(Some(holds).filter(|&holds| arith::constant_bits(rewriter, holds) != Some(1)));
    }
}
