//! Addresses, and the accesses that have no mask: of one element, atomic, or of a whole vector.

use smallvec::SmallVec;
use tightloop_interfaces::TrapKind;
use tightloop_ir as ir;
use tightloop_ir::dialect::arith::AtomicKind;
use tightloop_ir::dialect::{Access, memref, vector};
use tightloop_ir::internal::scalar::Format;

use super::types::stored_lane_of;
use super::views::{Dimension, View};
use super::{Lowerer, Outcome, Parts};
use crate::checks::{Linear, Span};
use crate::lir::{Address, Binary, Cast, IntCond, Type, Value};

/// Rows whose distance is known only at run time get a base register each, up to this many. Sixteen rows are then
/// reached from four bases with four indices, which fit the registers.
const MAX_BASES: i64 = 4;

/// The place of a vector's first lane, once all indices but the last are checked.
pub(super) struct Row {
    pub(super) address: Address,
    /// Lane `k` is in bounds if `index + k` is below `size`.
    pub(super) index: Value,
    pub(super) size: Value,
    pub(super) stride: Value,
    /// The same test against the run of elements that the row is part of, if lanes past the end of the row are in the
    /// next one, as in MLIR's lowering. An op can ask for the stricter test.
    pub(super) in_run: Option<[Value; 2]>,
}

impl Lowerer<'_> {
    pub(super) fn element_access(&mut self, op: ir::Op) -> Outcome {
        let module = self.module;
        let access = Access::of(module, op).ok_or_else(|| self.unsupported(op))?;
        let (view, element) = (self.view(access.base), self.memref_repr(access.base).element);
        let indices = self.indices(op, &access, &view);
        indices.iter().zip(&view.dimensions).for_each(|(&index, dimension)| self.check_index(index, dimension.size));
        self.note_access(&access, &indices, Some(1), false);
        let at = self.address(&view, &indices, element.bytes());
        match access.stored {
            None => {
                let parts = self.load_numbers(element, at);
                self.give(op, &parts);
            }
            Some(stored) if module.kind(op) == memref::ATOMIC_RMW => {
                let kind =
                    module.property(op, "kind").and_then(|kind| AtomicKind::from_number(module.as_integer(kind)?));
                let kind = kind.filter(|_| element.lanes == 1).ok_or_else(|| self.unsupported(op))?.op_kind();
                let (address, given) = (self.address_value(at), self.scalar(stored));
                let old = self.update_atomically(address, element.format, |this, old| {
                    kind.map_or(given, |kind| this.combine(kind, element.format, old, given))
                });
                self.give(op, &[old]);
            }
            Some(stored) => self.store_numbers(&Parts::from_slice(self.parts(stored)), at),
        }
        Ok(())
    }

    /// Replaces a scalar in memory by a function of it, and gives the old one.
    pub(super) fn update_atomically(
        &mut self,
        address: Value,
        format: Format,
        update: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let ty = Type::scalar(stored_lane_of(format));
        let first = self.b.load(ty.as_int(), address);
        let (attempt, done) = (self.b.new_block(&[ty.as_int()]), self.b.new_block(&[]));
        self.b.jump(attempt, &[first]);
        self.b.switch_to(attempt);
        let expected = self.b.params(attempt)[0];
        let old = self.b.cast(Cast::Bitcast, ty, expected);
        let old = self.wrap(format, old);
        let new = update(self, old);
        let new = self.b.cast(Cast::Bitcast, ty.as_int(), new);
        let found = self.b.compare_and_swap(address, expected, new);
        let succeeded = self.b.icmp(IntCond::Eq, found, expected);
        self.b.branch(succeeded, (done, &[]), (attempt, &[found]));
        self.b.switch_to(done);
        old
    }

    pub(super) fn check_index(&mut self, index: Value, size: Value) {
        let span = self.span(index, 1);
        self.checks.demand(&mut self.b, span, size, None);
    }

    /// `length` indices from `index` on.
    pub(super) fn span(&mut self, index: Value, length: usize) -> Span {
        let span = Span::new(self.checks.facts.linear(&self.b, index), length as i64);
        span.or_else(|| Span::new(Linear::atom(index), length as i64)).expect("no vector has so many lanes")
    }

    fn indices(&self, op: ir::Op, access: &Access, view: &View) -> Parts {
        assert_eq!(access.index_range.len(), view.dimensions.len(), "the verifier counts indices");
        access.indices(self.module, op).iter().map(|&index| self.scalar(index)).collect()
    }

    /// The terms are added from the oldest index to the newest, so that each loop computes only its own.
    fn address(&mut self, view: &View, indices: &[Value], element_bytes: usize) -> Address {
        let mut terms: SmallVec<[(Value, Value); 4]> =
            indices.iter().zip(&view.dimensions).map(|(&index, dimension)| (index, dimension.stride)).collect();
        terms.sort_by_key(|term| self.checks.facts.age(&self.b, term.0));
        let mut newest = Value::NONE;
        if let Some((index, stride)) = terms.pop() {
            // Accesses that differ by a constant then share a product or a base.
            let sum = self.checks.facts.linear(&self.b, index);
            newest = match sum.terms[..] {
                [(counter, 1)] if self.b.ty(counter) == Type::I64 => {
                    let near = if self.b.constant(stride).is_some() { sum.constant } else { sum.constant % MAX_BASES };
                    terms.push((self.int(near), stride));
                    let far = if near == sum.constant {
                        counter
                    } else {
                        self.b.binary_imm(Binary::Add, counter, sum.constant - near)
                    };
                    self.product(far, stride)
                }
                _ => self.product(index, stride),
            };
        }
        let mut at = Address::new(view.base);
        for (index, stride) in [(view.offset, self.int(1))].into_iter().chain(terms) {
            let elements = self.product(index, stride);
            match self.b.signed_constant(elements) {
                Some(elements) => at = at.offset(elements.wrapping_mul(element_bytes as i64)),
                None => {
                    let bytes = self.b.binary_imm(Binary::Mul, elements, element_bytes as i64);
                    at.base = self.b.add(at.base, bytes);
                }
            }
        }
        match element_bytes {
            _ if !newest.is_some() => at,
            1 | 2 | 4 | 8 => Address { index: newest, scale: element_bytes as u8, ..at },
            _ => Address { index: self.b.binary_imm(Binary::Mul, newest, element_bytes as i64), ..at },
        }
    }

    pub(super) fn address_value(&mut self, at: Address) -> Value {
        let mut sum = at.base;
        if at.index.is_some() {
            let bytes = self.b.binary_imm(Binary::Mul, at.index, at.scale.into());
            sum = self.b.add(sum, bytes);
        }
        self.b.binary_imm(Binary::Add, sum, at.offset)
    }

    pub(super) fn vector_access(&mut self, op: ir::Op, access: &Access) -> Outcome {
        let (module, kind) = (self.module, self.module.kind(op));
        let vector = access.stored.unwrap_or_else(|| module.result(op));
        let (numbers, element) = (self.numbers(vector), self.memref_repr(access.base).element);
        let holds_vectors = module.as_vector(module.element_type(module.ty(access.base))).is_some();
        if matches!(kind, vector::LOAD | vector::STORE) && holds_vectors && element == numbers {
            return self.element_access(op);
        }
        let is_flat = numbers.lanes == 1 || module.shape(module.ty(vector)).is_some_and(|shape| shape.len() <= 1);
        if !(is_flat || access.lane_offsets.is_some()) || element.lanes != 1 || element.format != numbers.format {
            return Err(self.unsupported(op));
        }
        let row = self.row(op, access, numbers.lanes);
        if let Some(offsets) = access.lane_offsets {
            self.gather_or_scatter(op, access, offsets, &row);
            return Ok(());
        }
        if numbers.lanes > 1 && self.b.constant(row.stride) != Some(1) {
            let (is_strided, is_long) =
                (self.b.icmp_imm(IntCond::Ne, row.stride, 1), self.b.icmp_imm(IntCond::Sgt, row.size, 1));
            let failed = self.b.and(is_strided, is_long);
            let message = "expected the stride 1 in the last dimension, found {}";
            self.checks.fault_if(&mut self.b, failed, TrapKind::ShapeMismatch, message, &[row.stride]);
        }
        if let Some(mask) = access.mask {
            self.masked_access(op, access, mask, &row);
            return Ok(());
        }
        if let Some([index, size]) = self.unproven(&row, |this, index| Some(this.span(index, numbers.lanes))) {
            let span = self.span(index, numbers.lanes);
            self.checks.demand(&mut self.b, span, size, None);
        }
        self.note_vector_index(row.index);
        match access.stored {
            Some(stored) => self.store_numbers(&Parts::from_slice(self.parts(stored)), row.address),
            None => {
                let parts = self.load_numbers(numbers, row.address);
                self.give(op, &parts);
            }
        }
        Ok(())
    }

    fn row(&mut self, op: ir::Op, access: &Access, lanes: usize) -> Row {
        let mut view = self.view(access.base);
        let indices = self.indices(op, access, &view);
        let may_leave = indices.len() > 1 && !vector::is_in_row(self.module, op);
        if let Some(last) =
            view.dimensions.last_mut().filter(|last| may_leave && self.b.constant(last.stride) != Some(1))
        {
            // A row of one element has a stride of 1, whatever its record says.
            let (is_single, one) = (self.b.icmp_imm(IntCond::Eq, last.size, 1), self.int(1));
            last.stride = self.b.select(is_single, one, last.stride);
        }
        // The caller sees to it that consecutive lanes have a stride of 1.
        let mut addressed = view.clone();
        if let Some(last) = addressed.dimensions.last_mut().filter(|_| lanes > 1 && access.lane_offsets.is_none()) {
            last.stride = self.int(1);
        }
        let address = self.address(&addressed, &indices, self.memref_repr(access.base).element.bytes());
        let (Some((&index, outer)), Some(&Dimension { size, stride })) = (indices.split_last(), view.dimensions.last())
        else {
            self.note_whole(access.base, access.stored.is_some());
            return Row { address, index: self.int(0), size: self.int(1), stride: self.int(1), in_run: None };
        };
        let guard = access.mask.filter(|_| !outer.is_empty()).and_then(|mask| self.has_lanes(mask));
        for (&index, dimension) in outer.iter().zip(&view.dimensions) {
            let span = self.span(index, 1);
            self.checks.demand(&mut self.b, span, dimension.size, guard);
        }
        let lanes = access.lane_offsets.is_none().then_some(lanes);
        self.note_access(access, &indices, lanes, may_leave);
        let in_run = may_leave.then(|| self.position_in_run(&view, &indices));
        Row { address, index, size, stride, in_run }
    }

    /// The last dimensions of a view that lie one after another with no gap form a run, all of whose elements are the
    /// view's. Gives the position in it and its length. Without a last stride of 1 there is only the row.
    fn position_in_run(&mut self, view: &View, indices: &[Value]) -> [Value; 2] {
        let mut dimensions = indices.iter().zip(&view.dimensions).rev();
        let (&(mut position), &Dimension { size: mut length, stride }) = dimensions.next().expect("there is a row");
        let mut goes_on = (self.b.constant(stride) != Some(1)).then(|| self.b.icmp_imm(IntCond::Eq, stride, 1));
        for (&index, &Dimension { size, stride }) in dimensions {
            if !self.is_same(stride, length) {
                let (adjoins, is_single) =
                    (self.b.icmp(IntCond::Eq, stride, length), self.b.icmp_imm(IntCond::Eq, size, 1));
                let fits = self.b.or(adjoins, is_single);
                goes_on = Some(goes_on.map_or(fits, |so_far| self.b.and(so_far, fits)));
            }
            let (mut step, mut longer) = (length, self.product(size, length));
            if let Some(goes_on) = goes_on {
                let zero = self.int(0);
                (step, longer) = (self.b.select(goes_on, step, zero), self.b.select(goes_on, longer, length));
            }
            let skipped = self.product(index, step);
            (position, length) = (self.b.add(position, skipped), longer);
        }
        [position, length]
    }

    /// The index and the size that an access still has to be checked with. `None` if the span that `cover` gives for
    /// the index, which holds all its lanes, is known to be in the row.
    pub(super) fn unproven(
        &mut self,
        row: &Row,
        cover: impl Fn(&mut Self, Value) -> Option<Span>,
    ) -> Option<[Value; 2]> {
        let is_in_row = cover(self, row.index).is_some_and(|span| self.checks.is_in_bounds(&self.b, &span, row.size));
        (!is_in_row).then(|| row.in_run.unwrap_or([row.index, row.size]))
    }
}
