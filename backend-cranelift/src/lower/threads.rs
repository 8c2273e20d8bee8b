//! Outlines the body of a loop whose iterations are independent, so that the runtime can run chunks of it anywhere.
//!
//! A lowerer of its own makes a function of the body, noting what each op touches. If that proves independence, the loop
//! becomes a call of the runtime and a combination of the chunks' carried values. If not, the function is dropped.

use std::mem::offset_of;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use tightloop_ir::dialect::{Access, arith, scf};
use tightloop_ir::{self as ir, OpKind};

use super::loops::Bounds;
use super::{Lowerer, Numbers, Outcome, Parts};
use crate::checks::{AccessRange, Checks, Entry, Facts, Footprint, Iterations, STATUS, footprint, reduction_kind};
use crate::lir::{self, Address, FunctionId, IntCond, Op, Type, Value};
use crate::runtime::Site;
use crate::runtime::threads::{self, CHUNK_COST, Chunk, Job, Plan, Scratch, Shared, Threads};

/// Each loop that is tried and refused has its body lowered once more.
const MAX_LOOPS_AROUND: usize = 2;
/// A loop that is known to span fewer indices than this is not worth a thread, unless another `scf.for` is in it.
const FEW_INDICES: i64 = 256;

/// What the body of an outlined loop is seen to do.
#[derive(Default)]
pub(super) struct Trial {
    pub(super) accesses: Vec<AccessRange>,
    /// What it has allocated on the heap.
    pub(super) allocations: HashSet<ir::Value>,
    /// Whether it may free what is not its own, or leave its own behind.
    pub(super) shares_memory: bool,
    /// The counter of the outlined loop.
    pub(super) counter: Option<Value>,
}

/// The values of the enclosing function that an outlined body reads from its job.
struct Captures<'o> {
    outer: &'o lir::Function,
    outer_facts: &'o mut Facts,
    /// What stands for each in the body.
    copies: HashMap<Value, Value>,
    layout: JobLayout,
}

struct JobLayout {
    /// Values of the enclosing function, each with its offset.
    stored: Vec<(Value, i64)>,
    /// The offset after the last.
    end: i64,
}

struct Outlined {
    function: lir::Function,
    sites: Vec<Site>,
    layout: JobLayout,
    footprint: Footprint,
    scratch: Scratch,
}

impl Lowerer<'_> {
    /// Lowers the loop for threads, and says whether it has.
    #[inline(never)]
    pub(super) fn threaded_loop(&mut self, looped: scf::For, bounds: Bounds, threads: &Arc<Threads>) -> Outcome<bool> {
        let (module, op) = (self.module, looped.op());
        let is_loop = |&op: &ir::Op| matches!(module.kind(op), scf::FOR | scf::WHILE);
        let around = module.ancestors(op).skip(1).filter(is_loop).count();
        if self.local.trial.is_some() || around > MAX_LOOPS_AROUND {
            return Ok(false);
        }
        let is_nest = module.walk(op).skip(1).any(|op| is_loop(&op));
        // One thread needs the chunks only to add up floats in the order that several would.
        let outermost = module.ancestors(op).filter(is_loop).last().unwrap_or(op);
        if around > 0 && !is_nest || threads.count == 1 && !self.nest_carries_floats(outermost) {
            return Ok(false);
        }
        let outcome = match self.reductions(looped, bounds) {
            Ok(kinds) => self.outline(looped, bounds, &kinds)?.map(|outlined| (outlined, kinds)),
            Err(reason) => Err(reason),
        };
        let remark = match &outcome {
            Ok(_) => "threaded, whenever it is long enough and its memrefs do not overlap".into(),
            Err(reason) => format!("not threaded: {reason}"),
        };
        // The remainder of a loop that a pass has split needs no word of its own.
        let position = module.position(module.location(op));
        if outcome.is_ok() || self.unit.remarks.last().is_none_or(|last| last.0 != position || position.is_none()) {
            self.unit.remarks.push((position, remark));
        }
        let Ok((outlined, kinds)) = outcome else { return Ok(false) };
        let instructions = outlined.function.blocks.iter().filter(|block| !block.cold).map(|block| block.insts.len());
        let cost = (!is_nest).then(|| (instructions.sum::<usize>() as u64 / 4).clamp(1, CHUNK_COST));
        let carried_words = self.frame_bytes(module.types_of(module.results(op))) as usize / 8;
        let (pace, scratch, was_long) = (outlined.footprint.pace, outlined.scratch, false.into());
        let plan = Plan { threads: threads.clone(), cost, carried_words, memrefs: Vec::new(), pace, scratch, was_long };
        self.run_outlined(looped, bounds, &kinds, outlined, plan);
        Ok(true)
    }

    fn nest_carries_floats(&mut self, outermost: ir::Op) -> bool {
        let module = self.module;
        let is_float = |&value: &ir::Value| module.as_float(module.element_type(module.ty(value))).is_some();
        let carries_floats = |op| module.kind(op) == scf::FOR && module.results(op).iter().any(is_float);
        *self.local.float_nests.entry(outermost).or_insert_with(|| module.walk(outermost).any(carries_floats))
    }

    /// How each carried value is reduced, unless something rules threads out at first sight.
    fn reductions(&mut self, looped: scf::For, bounds: Bounds) -> Result<Vec<OpKind>, &'static str> {
        let (module, facts, b) = (self.module, &mut self.checks.facts, &self.b);
        let (limit, upper) = (facts.exact(b, bounds.lower).offset(FEW_INDICES), facts.exact(b, bounds.upper));
        let is_short = !bounds.is_unsigned && limit.is_some_and(|limit| facts.is_at_most(b, &upper, &limit));
        if is_short && !module.walk(looped.op()).skip(1).any(|op| module.kind(op) == scf::FOR) {
            return Err("it is too short");
        }
        if self.survey.has_output(looped.op()) {
            return Err("it calls a function or prints");
        }
        if module.walk(looped.op()).any(|op| module.name(op).starts_with("llvm.")) {
            return Err("it uses pointers");
        }
        let kinds = (0..looped.inits(module).len()).map(|position| reduction_kind(module, looped, position));
        kinds.collect::<Option<_>>().ok_or("it carries a value that is not a reduction which may be regrouped")
    }

    fn outline(
        &mut self,
        looped: scf::For,
        bounds: Bounds,
        kinds: &[OpKind],
    ) -> Outcome<Result<Outlined, &'static str>> {
        let module = self.module;
        let mut captured = module.captures(looped.op());
        captured.extend(looped.inits(module));
        let captured = Vec::from_iter(captured.into_iter().map(|value| (value, Parts::from_slice(self.parts(value)))));
        let name = format!("{}.loop{}", self.b.name, self.unit.outlined.len());
        let checks = Checks::new(module, self.checks.site_count(), self.checks.location);
        let mut body = Lowerer::new(module, self.settings, self.survey, self.unit, &name, checks, self.mask_lanes);
        let layout = JobLayout { stored: Vec::new(), end: size_of::<Job>() as i64 };
        let mut captures =
            Captures { outer: &self.b, outer_facts: &mut self.checks.facts, copies: HashMap::new(), layout };
        let proof = body.chunk(looped, bounds, kinds, &captured, &mut captures)?;
        let allocations = body.local.trial.take().into_iter().flat_map(|trial| trial.allocations);
        let sizes: Option<Vec<usize>> = allocations.map(|memref| body.static_bytes(memref)).collect();
        let scratch =
            sizes.map_or(Scratch::Unknown, |it| Scratch::Bytes(it.into_iter().fold(0, usize::saturating_add)));
        let (function, sites) = body.finish();
        Ok(proof.map(|footprint| Outlined { function, sites, layout: captures.layout, footprint, scratch }))
    }

    /// Makes this function run one chunk of a loop. `bounds` and the parts in `captured` are the enclosing function's.
    fn chunk(
        &mut self,
        looped: scf::For,
        bounds: Bounds,
        kinds: &[OpKind],
        captured: &[(ir::Value, Parts)],
        captures: &mut Captures<'_>,
    ) -> Outcome<Result<Footprint, &'static str>> {
        let module = self.module;
        self.local.trial = Some(Trial::default());
        self.checks.open_scope(&self.b, Entry::Unknown);
        let frame = Address::new(self.frame());
        let fields =
            [offset_of!(Chunk, lower), offset_of!(Chunk, upper), offset_of!(Chunk, job), offset_of!(Chunk, carried)];
        let [lower, upper, job, carried] = fields.map(|offset| self.b.load(Type::I64, frame.offset(offset as i64)));
        if !bounds.is_unsigned {
            let [least, most] = [bounds.lower, bounds.upper].map(|it| captures.outer_facts.range(captures.outer, it));
            for bound in [lower, upper] {
                self.checks.facts.assume(bound, least.min as i64, most.max.max(least.min) as i64);
            }
        }
        let step = self.import(captures, job, bounds.step);
        for (value, parts) in captured {
            let parts = Parts::from_iter(parts.iter().map(|&part| self.import(captures, job, part)));
            self.define(*value, &parts);
        }
        let firsts =
            looped.inits(module).iter().zip(kinds).flat_map(|(&init, &kind)| self.neutral(init, kind)).collect();
        self.counted_loop(looped, Bounds { lower, upper, step, ..bounds }, Some(firsts))?;
        self.store_in_frame(module.results(looped.op()), carried.into());
        self.checks.close_scope(&mut self.b);
        self.return_values(&[], 0);

        let Trial { accesses, shares_memory, counter, .. } = self.local.trial.as_ref().expect("it was set above");
        if *shares_memory {
            return Ok(Err("it allocates or frees memory that outlives an iteration"));
        }
        let least_step = self.b.signed_constant(step).unwrap_or(1).max(1);
        let iterations = Iterations { op: looped.op(), counter: counter.expect("the loop was lowered"), least_step };
        Ok(footprint(module, &mut self.checks.facts, &self.b, &iterations, accesses))
    }

    /// A value of the enclosing function, as the outlined one has it.
    fn import(&mut self, captures: &mut Captures<'_>, job: Value, part: Value) -> Value {
        let Captures { outer, outer_facts, copies, layout } = captures;
        let (inst, ty) = (&outer[part], outer.ty(part));
        *copies.entry(part).or_insert_with(|| {
            match inst.op {
                Op::Const => return self.b.bits(ty, inst.imm as u64),
                Op::Lanes => return self.b.lane_bits(ty, outer.lanes(inst)),
                _ => {}
            }
            let stored = if ty.is_mask() { ty.with_lane(lir::Lane::I8) } else { ty };
            let copy = self.b.load(stored, Address::new(job).offset(layout.end));
            layout.stored.push((part, layout.end));
            layout.end += i64::from(stored.bytes().next_multiple_of(8));
            if ty.is_int() && !ty.is_vector() {
                let range = outer_facts.range(outer, part);
                self.checks.facts.assume(copy, range.min as i64, range.max as i64);
            }
            if ty.is_mask() { self.b.icmp_imm(IntCond::Ne, copy, 0) } else { copy }
        })
    }

    /// What a chunk starts from. To take in the first value twice does no harm to a minimum and its kin.
    fn neutral(&mut self, init: ir::Value, kind: OpKind) -> Parts {
        let numbers @ Numbers { format, .. } = self.numbers(init);
        match kind {
            arith::ADDI | arith::XORI | arith::ADDF => self.constant_lanes(numbers, |_| format.encode(-0.0)),
            arith::MULI | arith::MULF => self.constant_lanes(numbers, |_| format.encode(1.0)),
            _ => self.edge_args(&[init]),
        }
    }

    fn run_outlined(&mut self, looped: scf::For, bounds: Bounds, kinds: &[OpKind], outlined: Outlined, mut plan: Plan) {
        let (module, Outlined { function, sites, layout, footprint, .. }) = (self.module, outlined);
        // The body has numbered its sites as the next of this function.
        self.checks.sites.extend(sites);
        let (results, inits) = (module.results(looped.op()), self.edge_args(looped.inits(module)));
        let (exit, start) = (self.block_defining(results), self.b.new_block(&[]));
        let runs = self.b.icmp(bounds.less(), bounds.lower, bounds.upper);
        self.b.branch(runs, (start, &[]), (exit, &inits));
        self.b.switch_to(start);

        let records: usize = footprint.memrefs.iter().map(|&(memref, _)| self.parts(memref).len()).sum();
        let job = Address::new(self.scratch(layout.end as usize + 8 * (records + plan.carried_words)));
        layout.stored.iter().for_each(|&(part, offset)| self.store_numbers(&[part], job.offset(offset)));
        let mut end = layout.end;
        for (memref, is_written) in footprint.memrefs {
            let element_bytes = self.memref_repr(memref).element.bytes();
            plan.memrefs.push(Shared { word: end as usize / 8, element_bytes, is_written });
            self.store_in_frame(&[memref], job.offset(end));
            end += self.frame_bytes([module.ty(memref)]);
        }
        let body = self.b.function_address(FunctionId((self.survey.functions.len() + self.unit.outlined.len()) as u32));
        self.unit.outlined.push(function);
        let (room, field) = (self.address_value(job.offset(end)), |offset: usize| job.offset(offset as i64));
        self.b.store(body, field(offset_of!(Job, body)));
        self.b.store(bounds.lower, field(offset_of!(Job, lower)));
        self.b.store(bounds.upper, field(offset_of!(Job, upper)));
        self.b.store(bounds.step, field(offset_of!(Job, step)));
        self.b.store(room, field(offset_of!(Job, carried)));
        self.b.store(room, field(offset_of!(Job, carried_end)));
        self.check_stack();
        let (carried_bytes, plan) = (8 * plan.carried_words as i64, self.pin(plan));
        let status = self.call_helper(threads::run as _, &[self.context(), job.base, plan], STATUS);
        self.checks.propagate(&mut self.b, status);
        if results.is_empty() {
            self.b.jump(exit, &[]);
        } else {
            let [first, end] =
                [offset_of!(Job, carried), offset_of!(Job, carried_end)].map(|it| self.b.load(Type::I64, field(it)));
            self.combine_chunks(looped, kinds, inits, [first, end], carried_bytes, exit);
        }
        self.b.switch_to(exit);
    }

    /// Takes the carried values of each chunk, in order, into the loop's first values.
    fn combine_chunks(
        &mut self,
        looped: scf::For,
        kinds: &[OpKind],
        mut inits: Parts,
        [first, end]: [Value; 2],
        bytes: i64,
        exit: lir::Block,
    ) {
        let arguments = looped.iter_args(self.module);
        let header = self.block_defining(arguments);
        let cursor = self.b.add_param(header, Type::I64);
        inits.push(first);
        self.b.jump(header, &inits);
        self.b.switch_to(header);
        let (mut nexts, mut at) = (Parts::new(), Address::new(cursor));
        for (&argument, &kind) in arguments.iter().zip(kinds) {
            let numbers = self.numbers(argument);
            let (lanes, partial) = (self.computing_lanes(numbers.format), self.load_numbers(numbers, at));
            let pairs = self.regrouped(argument, lanes).into_iter().zip(self.regroup(partial, numbers, lanes));
            let combined = pairs.map(|(so_far, partial)| self.combine(kind, numbers.format, so_far, partial)).collect();
            nexts.extend(self.regroup(combined, numbers, self.piece_lanes(numbers.format)));
            at = at.offset(self.frame_bytes([self.module.ty(argument)]));
        }
        let next = self.b.binary_imm(lir::Binary::Add, cursor, bytes);
        let again = self.b.icmp(IntCond::Ne, next, end);
        nexts.push(next);
        self.b.branch(again, (header, &nexts), (exit, &nexts[..nexts.len() - 1]));
    }

    /// Notes what an access reaches, if a loop is on trial. `lanes` is `None` if its last index could be any.
    pub(super) fn note_access(&mut self, access: &Access, indices: &[Value], lanes: Option<usize>, may_leave: bool) {
        if self.local.trial.is_some() {
            let range = |(dimension, &index): (usize, &Value)| {
                let is_last = dimension + 1 == indices.len();
                let span = if is_last { self.masked_span(index, access.mask, lanes?) } else { self.span(index, 1) };
                Some([span.start, span.end])
            };
            let ranges = indices.iter().enumerate().map(range).collect();
            self.note_range(AccessRange { memref: access.base, is_write: access.stored.is_some(), ranges, may_leave });
        }
    }

    /// Notes that any element of `memref` may be reached.
    pub(super) fn note_whole(&mut self, memref: ir::Value, is_write: bool) {
        if self.local.trial.is_some() {
            self.note_range(AccessRange { memref, is_write, ranges: SmallVec::new(), may_leave: false });
        }
    }

    /// Notes that all of a subview, which has these first indices, sizes and steps, may be reached.
    pub(super) fn note_slice(&mut self, op: ir::Op, [firsts, sizes, steps]: [&[Value]; 3]) {
        if self.local.trial.is_some() {
            let range = |k: usize| {
                let (facts, b) = (&mut self.checks.facts, &self.b);
                let start = facts.linear(b, firsts[k]);
                let end = start
                    .clone()
                    .plus(b.signed_constant(steps[k]).filter(|&step| step > 0)?, &facts.exact(b, sizes[k]))?;
                Some([start, end])
            };
            let ranges: SmallVec<_> = (0..firsts.len()).map(range).collect();
            let is_write = self.survey.writes.is_written(self.module.result(op));
            self.note_range(AccessRange { memref: self.module.operand(op, 0), is_write, ranges, may_leave: false });
        }
    }

    fn note_range(&mut self, access: AccessRange) {
        self.local.trial.as_mut().expect("a loop is on trial").accesses.push(access);
    }
}
