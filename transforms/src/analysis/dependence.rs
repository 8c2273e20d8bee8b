//! Whether iterations of a loop may overtake each other: whether one touches memory that another writes.

use hashbrown::HashMap;
use tightloop_interfaces::internal::AffineForm;
use tightloop_ir::dialect::{Access, memref, vector};
use tightloop_ir::{Layout, Module, Op, Value};

use super::layout::Assumption;
use crate::analysis::alias::{Alias, alias, without_casts};
use crate::analysis::counted::{Counted, MAX_STRIDE};

/// The most pairs of accesses that are compared, and of buffers that are tested at run time.
const MAX_COMPARISONS: usize = 1 << 14;
const MAX_TESTS: usize = 32;

/// How iterations are to be mixed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// Each op of a body without loops runs for several iterations, in their order, before the next op does.
    Lockstep,
    Any,
}

/// How many consecutive iterations may be mixed, and what has to hold for that.
pub(crate) struct SafeDistance {
    pub(crate) iterations: u64,
    pub(crate) assumptions: Vec<Assumption>,
}

impl SafeDistance {
    const UNLIMITED: u64 = u64::MAX;

    /// What has to hold for the iterations of `looped` to run in any order, if they can.
    pub(crate) fn total(module: &Module, looped: Counted) -> Option<Vec<Assumption>> {
        let distance = Self::of(module, looped, Order::Any).ok()?;
        (distance.iterations == Self::UNLIMITED && looped.inits(module).is_empty()).then_some(distance.assumptions)
    }

    /// Looks at memory only, not at carried values.
    pub(crate) fn of(module: &Module, looped: Counted, order: Order) -> Result<Self, &'static str> {
        let mut distance = Self { iterations: Self::UNLIMITED, assumptions: Vec::new() };
        if looped.hints(module).is_parallel {
            return Ok(distance);
        }
        let (buffers, comparison) = (buffers(module, looped.op()), Comparison { module, looped, order });
        let accesses = |buffers: &mut dyn Iterator<Item = &Buffer>| buffers.map(|it| it.touches.len()).sum::<usize>();
        if accesses(&mut buffers.iter().filter(|it| it.is_written)) * accesses(&mut buffers.iter()) > MAX_COMPARISONS {
            return Err("it has too many accesses to compare");
        }
        for (position, buffer) in buffers.iter().enumerate().filter(|(_, buffer)| buffer.is_written) {
            distance.iterations = distance.iterations.min(comparison.iterations(buffer, buffer));
            if !is_plain(module, buffer.base) && (order == Order::Any || buffer.touches.len() > 1) {
                distance.assumptions.push(Assumption::Injective(buffer.base));
            }
            let others = buffers.iter().enumerate().filter(|&(at, other)| at > position || !other.is_written);
            for (_, other) in others.filter(|(_, other)| alias(module, buffer.base, other.base) != Alias::Distinct) {
                let transposed =
                    |view: Value| module.defined_by(view, memref::TRANSPOSE).map_or(view, |op| module.operand(op, 0));
                if without_casts(module, transposed(buffer.base)) == without_casts(module, transposed(other.base)) {
                    return Err("it writes a buffer that it also sees transposed");
                }
                let may_coincide = module.ty(buffer.base) == module.ty(other.base)
                    && is_plain(module, buffer.base)
                    && comparison.iterations(buffer, other) == Self::UNLIMITED;
                distance.assumptions.push(Assumption::Apart { buffers: [buffer.base, other.base], may_coincide });
            }
        }
        match distance {
            _ if distance.iterations < 2 => Err("an iteration may depend on the one before through memory"),
            _ if distance.assumptions.len() > MAX_TESTS => Err("too many of its buffers may overlap"),
            _ => Ok(distance),
        }
    }
}

fn is_plain(module: &Module, buffer: Value) -> bool {
    module.as_memref(module.ty(buffer)).is_some_and(|ty| ty.layout == Layout::Identity)
}

/// All accesses through one view.
struct Buffer {
    base: Value,
    is_written: bool,
    touches: Vec<Touch>,
}

struct Touch {
    /// The position in the loop's text.
    position: usize,
    writes: bool,
    /// For each dimension, the first index and how many follow it; `None` if it could be any.
    spans: Vec<Option<(AffineForm, i64)>>,
}

fn buffers(module: &Module, looped: Op) -> Vec<Buffer> {
    let (mut buffers, mut positions) = (Vec::new(), HashMap::new());
    for (position, op) in module.walk(looped).enumerate() {
        let Some(access) = Access::of(module, op) else { continue };
        let mut spans: Vec<_> =
            access.indices(module, op).iter().map(|&it| Some((AffineForm::of(module, it), 1))).collect();
        if !matches!(module.kind(op), memref::LOAD | memref::STORE) {
            let lanes = module.shape(module.ty(access.stored.unwrap_or_else(|| module.result(op)))).unwrap_or(&[]);
            let stays_in_row = vector::is_in_row(module, op) || spans.len() == 1;
            match (spans.last_mut(), lanes) {
                (Some(last), &[lanes]) if stays_in_row => {
                    *last = last.take().filter(|_| access.lane_offsets.is_none()).map(|(first, _)| (first, lanes));
                }
                _ => spans.fill(None),
            }
        }
        let (base, writes) = (without_casts(module, access.base), access.stored.is_some());
        let at = *positions.entry(base).or_insert_with(|| {
            buffers.push(Buffer { base, is_written: false, touches: Vec::new() });
            buffers.len() - 1
        });
        buffers[at].is_written |= writes;
        buffers[at].touches.push(Touch { position, writes, spans });
    }
    buffers
}

struct Comparison<'m> {
    module: &'m Module,
    looped: Counted,
    order: Order,
}

/// When two accesses can reach the same element.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meeting {
    Never,
    /// Only if the second is made this many iterations after the first.
    After(i64),
    Unknown,
}

impl Comparison<'_> {
    /// The window that is left if `a` and `b` are one view, in which different indices name different elements.
    fn iterations(&self, a: &Buffer, b: &Buffer) -> u64 {
        let pairs = a.touches.iter().flat_map(|a| b.touches.iter().map(move |b| (a, b)));
        let iterations = |(a, b): (&Touch, &Touch)| {
            let (first, second) = if a.position <= b.position { (a, b) } else { (b, a) };
            match (self.meeting(first, second), self.order) {
                (Meeting::Never | Meeting::After(0), _) | (Meeting::After(1..), Order::Lockstep) => {
                    SafeDistance::UNLIMITED
                }
                (_, Order::Lockstep) if a.position == b.position => SafeDistance::UNLIMITED,
                (Meeting::After(distance), _) => distance.unsigned_abs(),
                (Meeting::Unknown, _) => 1,
            }
        };
        pairs.filter(|(a, b)| a.writes || b.writes).map(iterations).min().unwrap_or(SafeDistance::UNLIMITED)
    }

    /// The indices have to agree in every dimension, so one dimension can rule out what the others allow.
    fn meeting(&self, first: &Touch, second: &Touch) -> Meeting {
        let known =
            first.spans.iter().zip(&second.spans).filter_map(|(a, b)| self.meeting_along(a.as_ref()?, b.as_ref()?));
        known.reduce(|a, b| if a == b { a } else { Meeting::Never }).unwrap_or(Meeting::Unknown)
    }

    fn meeting_along(&self, (a, a_lanes): &(AffineForm, i64), (b, b_lanes): &(AffineForm, i64)) -> Option<Meeting> {
        let counter = self.looped.induction_var(self.module);
        let varies = |value| value != counter && self.module.is_defined_inside(self.looped.op(), value);
        let lead = a.minus(b).filter(|lead| lead.unsigned_abs() < 1 << 40 && !a.any_value(&varies))?;
        let factor = a.stride(counter)?;
        let stride = factor.checked_mul(self.looped.step).filter(|stride| stride.unsigned_abs() < MAX_STRIDE as u64)?;
        match (stride, *a_lanes.max(b_lanes)) {
            (0, _) => (lead >= *b_lanes || -lead >= *a_lanes).then_some(Meeting::Never),
            (_, 1) => Some(if lead % stride == 0 { Meeting::After(lead / stride) } else { Meeting::Never }),
            (_, lanes) => (lead == 0 && lanes <= stride.abs()).then_some(Meeting::After(0)),
        }
    }
}
