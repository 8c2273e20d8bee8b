//! Runs many short rows as one long one, when they all take the same row from another array.
//!
//! ```text
//! for %i { for %j = 0 to 3 { x[%i, %j] + bias[%j] } }  =>  repeated = bias, bias, bias, ...
//!                                                          for 64 rows { for %k = 0 to 192 { flat_x[..] + repeated[%k] } }
//! ```
//!
//! The nest stays for the rows that are left over, which are all of them unless a test finds them short and many.

use std::fmt;

use hashbrown::HashMap;
use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{Access, LoopHints, memref};
use tightloop_ir::{InsertionPoint, Layout, Mapping, Module, Op, Rewriter, Value};

use super::Step;
use super::collapse::{MAX_OPS, flat_view};
use crate::Target;
use crate::analysis::counted::{Counted, perfectly_around};
use crate::analysis::dependence;
use crate::analysis::layout::Assumption;
use crate::analysis::ops::{body_ops, is_at_most};
use crate::cost::reuse::short_rows;
use crate::rewrite::compute::{self, for_each};
use crate::rewrite::scratch::scratch;
use crate::rewrite::split::mark_as_remainder;
use crate::rewrite::versions::Versions;

/// It takes this many groups of rows to make up for repeating the row that they share.
const LEAST_GROUPS: i64 = 4;

pub(super) struct ShortRows {
    outer: Counted,
    inner: Counted,
    /// The accesses to whole contiguous arrays, and the loads that are the same in every row.
    whole: Vec<Op>,
    repeated: Vec<Op>,
    /// The longest row that counts as short, and how many are joined.
    longest: i64,
    group: i64,
    assumptions: Vec<Assumption>,
}

impl ShortRows {
    pub(super) fn plan(module: &Module, versions: &Versions, inner: Counted, target: Target) -> Option<Self> {
        let is_plain = |looped: &Counted| {
            let starts_at_zero = arith::constant_integer(module, looped.bounds(module)[0]) == Some(0);
            starts_at_zero && looped.step == 1 && looped.inits(module).is_empty() && !looped.hints(module).stays_scalar
        };
        let [longest, group] = short_rows(target);
        let may_be_short = inner.trips(module).is_none_or(|trips| (1..=longest as u64).contains(&trips));
        (may_be_short && is_plain(&inner) && is_at_most(module, inner.op(), MAX_OPS)).then_some(())?;
        let outer = perfectly_around(module, inner)
            .filter(is_plain)
            .filter(|it| body_ops(module, it.body(module)).count() == 1)?;
        // The iterations of a loop around these would share the scratch memory, and so depend on each other.
        (module.parent_op(outer.op()) == Some(versions.op())).then_some(())?;
        let counters @ [row, column] = [outer, inner].map(|looped| looped.induction_var(module));
        let (mut whole, mut repeated) = (Vec::new(), Vec::new());
        for op in module.walk(inner.op()) {
            let Some(access) = Access::of(module, op) else { continue };
            let (indices, ty) = (access.indices(module, op), module.as_memref(module.ty(access.base))?);
            let moving = indices.iter().filter(|&&index| module.is_defined_inside(outer.op(), index)).count();
            match (module.kind(op), moving) {
                (memref::LOAD | memref::STORE, 2) if indices.ends_with(&counters) && ty.layout == Layout::Identity => {
                    whole.push(op)
                }
                (memref::LOAD, 1) if indices.contains(&column) && module.parent_op(op) == Some(inner.op()) => {
                    repeated.push(op)
                }
                _ => return None,
            }
        }
        let only_index =
            module.uses(row).count() == whole.len() && module.uses(column).count() == whole.len() + repeated.len();
        (only_index && !whole.is_empty() && !repeated.is_empty()).then_some(())?;
        let assumptions =
            dependence::check(module, outer, |a, b| !repeated.contains(&a.op) && !repeated.contains(&b.op)).ok()?;
        Some(Self { outer, inner, whole, repeated, longest, group, assumptions })
    }

    fn test(&self, rewriter: &mut Rewriter<'_>) -> Value {
        let [rows, length] = [self.outer, self.inner].map(|looped| looped.bounds(rewriter)[1]);
        let last = compute::add_constant(rewriter, length, -1);
        let mut tests = vec![
            compute::compare_constant(rewriter, IntPredicate::Ult, last, self.longest),
            compute::compare_constant(rewriter, IntPredicate::Sge, rows, LEAST_GROUPS * self.group),
        ];
        for access in self.whole.iter().filter_map(|&op| Access::of(rewriter, op)).collect::<Vec<_>>() {
            for (from_end, bound, predicate) in [(2, rows, IntPredicate::Ule), (1, length, IntPredicate::Eq)] {
                let size =
                    memref::size(rewriter, access.base, access.index_range.len() - from_end).materialize(rewriter);
                tests.push(arith::cmpi(rewriter, predicate, bound, size));
            }
        }
        compute::all(rewriter, &tests)
    }

    /// Does the first `rows`. `views` are the flat ones of `whole`, and `rooms` the scratch memory of `repeated`.
    fn joined(&self, rewriter: &mut Rewriter<'_>, rows: Value, views: &[Value], rooms: &[Value]) {
        let ([zero, length, _], column) = (self.inner.bounds(rewriter), self.inner.induction_var(rewriter));
        let (group, all) = (compute::mul_constant(rewriter, length, self.group), compute::mul(rewriter, rows, length));
        let fill = for_each(rewriter, [zero, length], 1, |rewriter, first| {
            for (&load, &room) in self.repeated.iter().zip(rooms) {
                let mut mapping = Mapping::new();
                mapping.insert(column, first);
                let element = rewriter.clone_op(load, &mut mapping);
                for_each(rewriter, [first, group], length, |rewriter, at| {
                    _ = memref::store(rewriter, rewriter.result(element), room, &[at])
                });
            }
        });
        mark_as_remainder(rewriter, fill);
        for_each(rewriter, [zero, all], group, |rewriter, first| {
            let joined = for_each(rewriter, [zero, group], 1, |rewriter, at| {
                let (flat, mut mapping) = (compute::add(rewriter, first, at), Mapping::new());
                mapping.insert(self.outer.induction_var(rewriter), flat);
                mapping.insert(column, at);
                for op in body_ops(rewriter, self.inner.body(rewriter)).collect::<Vec<_>>() {
                    let copy = rewriter.clone_op(op, &mut mapping);
                    for (op, copy) in rewriter.walk(op).zip(rewriter.walk(copy)).collect::<Vec<_>>() {
                        let mut operands = rewriter.operands(copy).to_vec();
                        if let Some(position) = self.whole.iter().position(|&it| it == op) {
                            operands[usize::from(rewriter.kind(op) == memref::STORE)] = views[position];
                            operands.pop();
                        } else if let Some(position) = self.repeated.iter().position(|&it| it == op) {
                            operands = vec![rooms[position], at];
                        }
                        rewriter.set_operands(copy, &operands);
                    }
                }
            });
            LoopHints { trip_multiple: Some(self.group), ..LoopHints::default() }.set(rewriter, joined);
        });
    }
}

impl Step for ShortRows {
    const NAME: &str = "joined";

    fn subject(&self) -> Counted {
        self.outer
    }

    fn assumptions(&self) -> &[Assumption] {
        &self.assumptions
    }

    fn apply(self, rewriter: &mut Rewriter<'_>, versions: &mut Versions) {
        rewriter.before(self.outer.op());
        rewriter.set_point(InsertionPoint::Before(versions.op()));
        let mut flat = HashMap::new();
        let bases: Vec<Value> = self.whole.iter().filter_map(|&op| Some(Access::of(rewriter, op)?.base)).collect();
        let views: Vec<Value> =
            bases.into_iter().map(|base| *flat.entry(base).or_insert_with(|| flat_view(rewriter, base, 2))).collect();
        let room =
            |&load: &Op| scratch(rewriter, rewriter.ty(rewriter.result(load)), &[(self.longest * self.group).into()]);
        let rooms: Vec<Value> = self.repeated.iter().map(room).collect();

        rewriter.before(self.outer.op());
        let (are_short, [zero, rows, _]) = (self.test(rewriter), self.outer.bounds(rewriter));
        let in_groups = compute::with_constant(rewriter, arith::ANDI, rows, -self.group);
        compute::when(rewriter, are_short, |rewriter| self.joined(rewriter, in_groups, &views, &rooms));
        let done = arith::select(rewriter, are_short, in_groups, zero);
        rewriter.set_operand(self.outer.op(), 0, done);
        self.outer.hints(rewriter).for_part().set(rewriter, self.outer.op());
    }
}

impl fmt::Display for ShortRows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "its rows are joined if they have at most {} elements", self.longest)
    }
}
