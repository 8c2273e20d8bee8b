//! `--slide-loads`: loads each element of a stencil's row once, and shuffles its neighbours out of registers.
//!
//! ```text
//! for %i step 8 {                     for %i step 8 iter_args(%before = ...) {
//!   x[%i - 1], x[%i], x[%i + 1]  =>     %last = x[%i + 1];  shuffle(%before, %last), shuffle(%before, %last), %last
//! }                                   }
//! ```
//!
//! Where a register is as long as a cache line, nearly all such loads straddle two lines, and each takes two turns.

use std::collections::BTreeMap;

use tightloop_interfaces::internal::AffineForm;
use tightloop_ir::dialect::vector;
use tightloop_ir::{Diagnostic, Module, Op, Rewriter, Value};

use crate::analysis::accesses::{Buffer, MemoryAccess};
use crate::analysis::alias::is_unchanged_by;
use crate::analysis::counted::{Counted, is_innermost};
use crate::analysis::ops::is_at_most;
use crate::rewrite::compute::add_constant;
use crate::{Pass, PassContext, Target};

/// A body that is longer does not wait for its loads.
const MAX_OPS: usize = 512;
/// With fewer, the load ahead of the loop takes what is saved in it.
const MIN_TRIPS: u64 = 3;
/// A loop that carries values cannot go to threads. That matters only beyond this many elements, or in no row.
const MAX_ELEMENTS: u64 = 1 << 15;

/// The loads of one row, by where they start.
type ByStart<'a> = BTreeMap<i64, Vec<&'a MemoryAccess>>;

/// Replaces the overlapping vector loads of a loop with one load and shuffles.
#[derive(Clone, Copy, Debug)]
pub struct SlideLoads {
    target: Target,
}

impl SlideLoads {
    /// The pass, for vectors of this processor.
    pub fn new(target: Target) -> Self {
        Self { target }
    }
}

impl Pass for SlideLoads {
    fn name(&self) -> &str {
        "slide-loads"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        if self.target.vector_bits() < 8 * self.target.cache_line_bytes() {
            return Ok(());
        }
        for looped in Vec::from_iter(cx.walk(cx.root()).filter_map(|op| Counted::new(cx, op))) {
            let windows = Window::all_in(cx, looped, self.target);
            if !windows.is_empty() {
                cx.remark(looped.op(), "takes neighbouring elements from registers");
            }
            windows.into_iter().for_each(|window| window.apply(cx, looped));
        }
        Ok(())
    }
}

/// Loads of whole steps from one row, which start within one register of each other.
struct Window {
    /// The indices of the load that starts lowest.
    lowest: Vec<AffineForm>,
    /// In the order of the text, each with how far it starts past the lowest.
    loads: Vec<(Op, i64)>,
    /// The lanes of one register.
    register: i64,
}

impl Window {
    fn all_in(module: &Module, looped: Counted, target: Target) -> Vec<Self> {
        let (op, trips) = (looped.op(), looped.trips(module));
        let is_fit = looped.step > 1
            && trips.is_none_or(|trips| trips >= MIN_TRIPS)
            && !looped.hints(module).is_remainder()
            && is_at_most(module, op, MAX_OPS)
            && is_innermost(module, op);
        if !is_fit {
            return Vec::new();
        }
        let is_short = trips.is_some_and(|trips| trips <= MAX_ELEMENTS / looped.step as u64);
        let mut windows = Vec::new();
        for buffer in Buffer::all_in(module, op).iter().filter(|buffer| buffer.accesses.len() > 1) {
            let is_row = buffer.accesses[0].subscripts.len() > 1;
            if (is_short || is_row) && is_unchanged_by(module, buffer.base, op) {
                windows.extend(Self::of(module, looped, buffer, target));
            }
        }
        windows.truncate(target.vector_registers() as usize / 2);
        windows
    }

    fn of(module: &Module, looped: Counted, buffer: &Buffer, target: Target) -> Vec<Self> {
        let bits = module.width(module.element_type(module.ty(buffer.base)));
        // One instruction slides lanes of these widths across a register.
        let Some(bits @ (32 | 64)) = bits else { return Vec::new() };
        let register = i64::from(target.vector_bits() / bits);
        let mut rows: Vec<(Vec<AffineForm>, ByStart<'_>)> = Vec::new();
        for access in buffer.accesses.iter().filter(|_| looped.step % register == 0) {
            let Some((row, start)) = row_and_start(module, looped, access) else { continue };
            let position = rows.iter().position(|(known, _)| *known == row).unwrap_or(rows.len());
            if position == rows.len() {
                rows.push((row, BTreeMap::new()));
            }
            rows[position].1.entry(start).or_default().push(access);
        }
        let mut windows = Vec::new();
        for (row, mut starts) in rows {
            while let Some(&first) = starts.keys().next() {
                let further = starts.split_off(&(first + register + 1));
                let near = std::mem::replace(&mut starts, further);
                if near.len() > 1 {
                    let mut loads =
                        Vec::from_iter(near.iter().flat_map(|(at, all)| all.iter().map(move |it| (it, at))));
                    loads.sort_by_key(|(access, _)| access.position);
                    let mut lowest = row.clone();
                    let last = lowest.pop().map(|column| column.offset(first));
                    lowest.extend(last);
                    let loads = loads.into_iter().map(|(access, start)| (access.op, start - first)).collect();
                    windows.push(Self { lowest, loads, register });
                }
            }
        }
        windows
    }

    fn apply(self, rewriter: &mut Rewriter<'_>, looped: Counted) {
        let Self { lowest, loads, register } = self;
        let ((first, start), lanes) = (loads[0], looped.step);
        let span = loads.iter().map(|&(_, start)| start).max().unwrap_or(0);
        let (ty, operands) = (rewriter.ty(rewriter.result(first)), rewriter.operands(first).to_vec());
        let (buffer, element) = (operands[0], rewriter.element_type(ty));
        let kept_ty = rewriter.vector_type(&[register], element);
        let load = |rewriter: &mut Rewriter<'_>, ty, indices: &[Value]| {
            let loaded = vector::load(rewriter, ty, buffer, indices, None);
            vector::set_in_row(rewriter, rewriter.defining_op(loaded).expect("it was just made"));
            loaded
        };

        rewriter.before(first);
        let mut indices = operands[1..].to_vec();
        let column = indices.pop().map(|column| add_constant(rewriter, column, span - start));
        indices.extend(column);
        let highest = load(rewriter, ty, &indices);
        let kept = vector::shuffle(rewriter, [highest; 2], lanes - register..lanes);
        // What the first iteration needs from below `highest` goes to the last lanes, as if one had run before it.
        let initial = looped.ahead_of_first_trip(rewriter, &lowest, kept_ty, |rewriter, indices| {
            let loaded = load(rewriter, kept_ty, indices);
            vector::shuffle(rewriter, [loaded; 2], (0..register).map(|lane| (lane + span) % register))
        });
        let before = looped.carry(rewriter, initial, kept);
        for (op, start) in loads {
            rewriter.before(op);
            let from = register - (span - start);
            let slid =
                if start == span { highest } else { vector::shuffle(rewriter, [before, highest], from..from + lanes) };
            rewriter.replace(op, &[slid]);
        }
    }
}

/// If each iteration loads the vector that follows that of the one before: the indices without the constant of the last,
/// and that constant.
fn row_and_start(module: &Module, looped: Counted, access: &MemoryAccess) -> Option<(Vec<AffineForm>, i64)> {
    let is_plain = module.kind(access.op) == vector::LOAD && module.parent_op(access.op) == Some(looped.op());
    (is_plain && !module.is_defined_inside(looped.op(), module.operand(access.op, 0))).then_some(())?;
    let (column, leading) = access.subscripts.split_last()?;
    let column = column.as_ref().filter(|column| column.lanes == looped.step)?;
    let start = i64::from(i32::try_from(column.first.constant()).ok()?);
    let (column, counter) = (column.first.clone().offset(-start), looped.induction_var(module).into());
    let mut row = leading.iter().map(|index| Some(index.as_ref()?.first.clone())).collect::<Option<Vec<_>>>()?;
    let is_fixed = |index: &AffineForm| !index.any_value(&|value| module.is_defined_inside(looped.op(), value));
    (row.iter().all(is_fixed) && is_fixed(&column.clone().plus(-1, &counter))).then_some(())?;
    row.push(column);
    Some((row, start))
}
