//! Views of memrefs. Each is checked when it is made, so that all its elements are the source's or its buffer's.

use smallvec::SmallVec;
use tightloop_interfaces::TrapKind;
use tightloop_ir::dialect::{Mixed, Slice, memref, output_shape, reassociation};
use tightloop_ir::{self as ir};

use super::{Field, Lowerer, MemrefRepr, Outcome, Parts, Repr};
use crate::checks::Span;
use crate::lir::{Address, Binary, IntCond, Type, Unary, Value};
use crate::runtime::{MAX_SIZE, Record, helpers};

#[derive(Clone, Copy)]
pub(super) struct Dimension {
    pub(super) size: Value,
    pub(super) stride: Value,
}

/// The words of a memref's [`Record`]. An unranked one has all the dimensions that it has room for.
#[derive(Clone)]
pub(super) struct View {
    pub(super) base: Value,
    pub(super) extent: Value,
    pub(super) offset: Value,
    pub(super) dimensions: SmallVec<[Dimension; 4]>,
}

impl<'m> Lowerer<'m> {
    pub(super) fn memref_repr(&self, value: ir::Value) -> &'m MemrefRepr {
        if let Repr::Memref(memref) = self.repr(value) { memref } else { unreachable!("a memref") }
    }

    pub(super) fn view(&self, memref: ir::Value) -> View {
        let words = self.parts(memref);
        let dimensions = words[Record::size(0)..].chunks(2).map(|pair| Dimension { size: pair[0], stride: pair[1] });
        let [base, extent, offset] = [Record::BASE, Record::EXTENT, Record::OFFSET].map(|position| words[position]);
        View { base, extent, offset, dimensions: dimensions.collect() }
    }

    pub(super) fn words(&mut self, view: &View) -> Parts {
        let head = [view.base, view.extent, view.offset, self.int(view.dimensions.len() as i64)];
        head.into_iter().chain(view.dimensions.iter().flat_map(|it| [it.size, it.stride])).collect()
    }

    pub(super) fn memref_op(&mut self, op: ir::Op) -> Outcome {
        let module = self.module;
        let Some(&source) = module.operands(op).first() else { return Err(self.unsupported(op)) };
        let rank = self.parts(source)[Record::RANK];
        let mut view = self.view(source);
        match module.kind(op) {
            memref::RANK => self.give(op, &[rank]),
            memref::EXTRACT_ALIGNED_POINTER_AS_INDEX => self.give(op, &[view.base]),
            memref::EXTRACT_STRIDED_METADATA => self.strided_metadata(op, view),
            memref::DIM => self.dim(op, &view, rank),
            memref::COPY => self.copy(source, module.operand(op, 1)),
            memref::CAST | memref::ASSUME_ALIGNMENT => self.cast(op, view, rank),
            kind => {
                let made = match kind {
                    memref::SUBVIEW => self.subview(op, &mut view),
                    memref::REINTERPRET_CAST => self.reinterpret(op, &mut view),
                    memref::COLLAPSE_SHAPE => self.collapse(op, &mut view),
                    memref::EXPAND_SHAPE => self.expand(op, &mut view),
                    memref::TRANSPOSE => self.transpose(op, &mut view),
                    _ => None,
                };
                made.ok_or_else(|| self.unsupported(op))?;
                self.give_view(op, &view);
            }
        }
        Ok(())
    }

    /// Makes a valid view the result of `op`, having checked that it is what the result's type says.
    pub(super) fn give_view(&mut self, op: ir::Op, view: &View) {
        let memref = self.memref_repr(self.module.result(op));
        let found = self.words(view);
        assert_eq!(found.len(), memref.fields.len(), "the verifier checks ranks");
        let mut stated = found.clone();
        for (word, field) in stated.iter_mut().zip(&memref.fields) {
            if let Field::Constant(constant) = *field {
                *word = self.int(constant);
            }
        }
        self.derive_strides(memref, &mut stated);
        for (position, (&stated, &found)) in stated.iter().zip(&found).enumerate() {
            if self.is_same(stated, found) {
                continue;
            }
            let mut failed = self.b.icmp(IntCond::Ne, stated, found);
            let (dimension, is_size) =
                (position.saturating_sub(Record::size(0)) / 2, position % 2 == Record::size(0) % 2);
            let message = match position {
                Record::OFFSET => "expected the offset {}, found {}".into(),
                _ => format!(
                    "expected the {} {{}} in dimension {dimension}, found {{}}",
                    if is_size { "size" } else { "stride" }
                ),
            };
            // What no access uses may be anything.
            if position == Record::OFFSET || !is_size {
                failed = self.unless_empty(failed, view);
            }
            if !is_size {
                let is_used = self.b.icmp_imm(IntCond::Ne, view.dimensions[dimension].size, 1);
                failed = self.b.and(failed, is_used);
            }
            self.checks.fault_if(&mut self.b, failed, TrapKind::ShapeMismatch, message, &[stated, found]);
        }
        self.give(op, &stated);
    }

    pub(super) fn is_same(&mut self, a: Value, b: Value) -> bool {
        a == b || self.checks.facts.linear(&self.b, a) == self.checks.facts.linear(&self.b, b)
    }

    fn unless_empty(&mut self, failed: Value, view: &View) -> Value {
        view.dimensions.iter().fold(failed, |failed, dimension| {
            let has_elements = self.b.icmp_imm(IntCond::Ne, dimension.size, 0);
            self.b.and(failed, has_elements)
        })
    }

    fn expect_equal(&mut self, expected: Value, found: Value, message: &'static str) {
        if !self.is_same(expected, found) {
            let failed = self.b.icmp(IntCond::Ne, expected, found);
            self.checks.fault_if(&mut self.b, failed, TrapKind::ShapeMismatch, message, &[expected, found]);
        }
    }

    fn check_size(&mut self, size: Value) {
        let range = self.checks.facts.range(&self.b, size);
        if range.min < 0 || range.max > MAX_SIZE.into() {
            let failed = self.b.icmp_imm(IntCond::Ugt, size, MAX_SIZE);
            self.checks.fault_if(
                &mut self.b,
                failed,
                TrapKind::InvalidSize,
                "the size {} is negative or too large",
                &[size],
            );
        }
    }

    /// The product of two unsigned numbers, and whether it is above [`MAX_SIZE`].
    fn bounded_product(&mut self, a: Value, b: Value) -> (Value, Value) {
        let (low, high) = (self.b.mul(a, b), self.b.binary(Binary::UMulHigh, a, b));
        let (is_large, wraps) = (self.b.icmp_imm(IntCond::Ugt, low, MAX_SIZE), self.b.icmp_imm(IntCond::Ne, high, 0));
        (low, self.b.or(is_large, wraps))
    }

    fn size_product(&mut self, a: Value, b: Value) -> Value {
        let [x, y] = [a, b].map(|size| self.checks.facts.range(&self.b, size));
        if x.min < 0 || y.min < 0 || x.max * y.max > MAX_SIZE.into() {
            let failed = self.bounded_product(a, b).1;
            self.checks.fault_if(&mut self.b, failed, TrapKind::InvalidSize, "the sizes {} and {} overflow", &[a, b]);
        }
        self.product(a, b)
    }

    /// How far the last of `size` indices is from the first, and whether that is more than any buffer holds.
    fn distance(&mut self, size: Value, step: Value) -> (Value, Value) {
        let (steps, length) = (self.b.binary_imm(Binary::Sub, size, 1), self.b.unary(Unary::Abs, step));
        (self.b.mul(steps, step), self.bounded_product(steps, length).1)
    }

    fn mixed(&mut self, list: &[Mixed]) -> Parts {
        let value = |item: &Mixed| match *item {
            Mixed::Constant(constant) => self.int(constant),
            Mixed::Value(value) => self.scalar(value),
        };
        list.iter().map(value).collect()
    }

    fn dim(&mut self, op: ir::Op, view: &View, rank: Value) {
        let wanted = self.scalar(self.module.operand(op, 1));
        self.check_index(wanted, rank);
        let size = match self.b.constant(wanted).and_then(|wanted| view.dimensions.get(wanted as usize)) {
            Some(dimension) => dimension.size,
            None => view.dimensions.iter().zip(0..).fold(self.int(0), |others, (dimension, number)| {
                let is_wanted = self.b.icmp_imm(IntCond::Eq, wanted, number);
                self.b.select(is_wanted, dimension.size, others)
            }),
        };
        self.give(op, &[size]);
    }

    fn strided_metadata(&mut self, op: ir::Op, view: View) {
        let (module, results) = (self.module, self.module.results(op));
        // The buffer is a memref of one element, which an empty source does not have.
        let reads_no_element = |user| {
            matches!(
                module.kind(user),
                memref::REINTERPRET_CAST | memref::EXTRACT_ALIGNED_POINTER_AS_INDEX | memref::DEALLOC
            )
        };
        let zero = self.int(0);
        if !module.uses(results[0]).all(|used| reads_no_element(used.op)) {
            self.check_index(zero, view.extent);
        }
        let (sizes, strides) = (view.dimensions.iter().map(|it| it.size), view.dimensions.iter().map(|it| it.stride));
        let integers = [view.offset].into_iter().chain(sizes).chain(strides);
        results[1..].iter().zip(integers).for_each(|(&result, integer)| self.define(result, &[integer]));
        self.give_view(op, &View { offset: zero, dimensions: SmallVec::new(), ..view });
    }

    fn copy(&mut self, source: ir::Value, target: ir::Value) {
        self.note_whole(source, false);
        self.note_whole(target, true);
        let words: Parts = self.parts(source).iter().chain(self.parts(target)).copied().collect();
        let from = self.scratch(8 * words.len());
        self.store_words(&words, Address::new(from));
        let to = self.b.binary_imm(Binary::Add, from, 8 * self.parts(source).len() as i64);
        let element = self.memref_repr(source).element;
        let [bytes, is_boolean] = [element.bytes() as i64, (element.format.width() == 1).into()].map(|it| self.int(it));
        self.try_helper(helpers::copy as _, &[from, to, bytes, is_boolean]);
    }

    fn cast(&mut self, op: ir::Op, mut view: View, rank: Value) {
        let module = self.module;
        let Some(shape) = module.shape(module.ty(module.result(op))) else {
            let mut words = Parts::from_slice(self.parts(module.operand(op, 0)));
            words.resize(Record::size(self.survey.unranked_room), self.int(0));
            return self.give(op, &words);
        };
        let expected = self.int(shape.len() as i64);
        self.expect_equal(expected, rank, "expected the rank {}, found {}");
        view.dimensions.truncate(shape.len());
        self.give_view(op, &view);
    }

    fn transpose(&mut self, op: ir::Op, view: &mut View) -> Option<()> {
        let order = memref::permutation(self.module, op);
        view.dimensions = order.iter().map(|&dimension| view.dimensions[dimension]).collect();
        Some(())
    }

    fn subview(&mut self, op: ir::Op, view: &mut View) -> Option<()> {
        let (module, slice) = (self.module, Slice::of(self.module, op)?);
        let by_shape = || slice.kept_dims(module.shape(module.ty(module.result(op)))?);
        let kept = memref::subview_kept_dims(module, op).or_else(by_shape)?;
        let [firsts, sizes, steps] = [&slice.offsets, &slice.sizes, &slice.strides].map(|list| self.mixed(list));
        self.note_slice(op, [&firsts, &sizes, &steps]);
        for (k, dimension) in view.dimensions.iter_mut().enumerate() {
            self.check_slice([firsts[k], sizes[k], steps[k]], dimension.size);
            let skipped = self.product(firsts[k], dimension.stride);
            view.offset = self.b.add(view.offset, skipped);
            *dimension = Dimension { size: sizes[k], stride: self.product(steps[k], dimension.stride) };
        }
        view.dimensions = kept.iter().map(|&dimension| view.dimensions[dimension]).collect();
        Some(())
    }

    /// Checks `count` indices from `first` on, `step` apart. If there are none, `first` may be the size.
    fn check_slice(&mut self, [first, count, step]: [Value; 3], size: Value) {
        let start = self.checks.facts.linear(&self.b, first);
        if let (Some(count @ 1..=MAX_SIZE), Some(step @ 0..)) =
            (self.b.signed_constant(count), self.b.signed_constant(step))
            && let Some(length) = (count - 1).checked_mul(step).and_then(|distance| distance.checked_add(1))
            && let Some(span) = Span::new(start.clone(), length)
        {
            return self.checks.demand(&mut self.b, span, size, None);
        }
        if start.as_constant() == Some(0) && count == size && self.b.constant(step) == Some(1) {
            return;
        }
        self.check_size(count);
        let (distance, is_far) = self.distance(count, step);
        let b = &mut self.b;
        let last = b.add(first, distance);
        let outermost = b.binary(Binary::UMax, first, last);
        let (is_outside, is_past_end) = (b.icmp(IntCond::Uge, outermost, size), b.icmp(IntCond::Ugt, first, size));
        let (is_empty, leaves) = (b.icmp_imm(IntCond::Eq, count, 0), b.or(is_outside, is_far));
        let failed = b.select(is_empty, is_past_end, leaves);
        self.checks.out_of_bounds_if(b, failed, |b| {
            let starts_inside = b.icmp(IntCond::Ult, first, size);
            [b.select(starts_inside, last, first), size]
        });
    }

    fn reinterpret(&mut self, op: ir::Op, view: &mut View) -> Option<()> {
        let slice = Slice::of(self.module, op)?;
        let [offsets, sizes, strides] = [&slice.offsets, &slice.sizes, &slice.strides].map(|list| self.mixed(list));
        view.offset = *offsets.first()?;
        view.dimensions = sizes.iter().zip(strides).map(|(&size, stride)| Dimension { size, stride }).collect();
        let (mut low, mut high, mut failed) =
            (view.offset, view.offset, self.b.icmp(IntCond::Uge, view.offset, view.extent));
        for dimension in &view.dimensions {
            self.check_size(dimension.size);
            let (distance, is_far) = self.distance(dimension.size, dimension.stride);
            let [down, up] = [Binary::SMin, Binary::SMax].map(|side| self.b.binary_imm(side, distance, 0));
            (low, high, failed) = (self.b.add(low, down), self.b.add(high, up), self.b.or(failed, is_far));
        }
        let outermost = self.b.binary(Binary::UMax, low, high);
        let is_outside = self.b.icmp(IntCond::Uge, outermost, view.extent);
        let failed = self.b.or(failed, is_outside);
        let failed = self.unless_empty(failed, view);
        let message = "a view of elements {} to {} leaves a buffer of {}";
        self.checks.fault_if(&mut self.b, failed, TrapKind::OutOfBounds, message, &[low, high, view.extent]);
        Some(())
    }

    fn collapse(&mut self, op: ir::Op, view: &mut View) -> Option<()> {
        let (module, source) = (self.module, view.clone());
        let is_row_major = module.as_memref(module.ty(module.operand(op, 0)))?.layout == ir::Layout::Identity;
        view.dimensions.clear();
        for group in reassociation(module, op)? {
            let mut whole = source.dimensions[*group.last()?];
            for outer in group.iter().rev().skip(1).map(|&dimension| source.dimensions[dimension]) {
                if !is_row_major {
                    let [is_first, is_unit] =
                        [whole.size, outer.size].map(|size| self.b.icmp_imm(IntCond::Eq, size, 1));
                    let expected = self.product(whole.size, whole.stride);
                    let (differs, is_free) =
                        (self.b.icmp(IntCond::Ne, outer.stride, expected), self.b.or(is_first, is_unit));
                    let failed = self.b.binary(Binary::AndNot, is_free, differs);
                    let failed = self.unless_empty(failed, &source);
                    let message = "dimensions are not contiguous: expected the stride {}, found {}";
                    self.checks.fault_if(
                        &mut self.b,
                        failed,
                        TrapKind::ShapeMismatch,
                        message,
                        &[expected, outer.stride],
                    );
                    whole.stride = self.b.select(is_first, outer.stride, whole.stride);
                }
                whole.size = self.size_product(outer.size, whole.size);
            }
            view.dimensions.push(whole);
        }
        if view.dimensions.is_empty() {
            self.expect_one_element(&source);
        }
        Some(())
    }

    fn expand(&mut self, op: ir::Op, view: &mut View) -> Option<()> {
        let (module, source, one) = (self.module, view.clone(), self.int(1));
        let sizes = self.mixed(&output_shape(module, op));
        sizes.iter().for_each(|&size| self.check_size(size));
        view.dimensions = sizes.iter().map(|&size| Dimension { size, stride: one }).collect();
        for (group, whole) in reassociation(module, op)?.iter().zip(&source.dimensions) {
            let mut inner = one;
            for &part in group.iter().rev() {
                view.dimensions[part].stride = self.product(whole.stride, inner);
                inner = self.size_product(sizes[part], inner);
            }
            self.expect_equal(whole.size, inner, "a dimension of size {} cannot expand to {} elements");
        }
        if source.dimensions.is_empty() {
            self.expect_one_element(view);
        }
        Some(())
    }

    fn expect_one_element(&mut self, view: &View) {
        let one = self.b.int(Type::I64, 1);
        view.dimensions.iter().for_each(|it| self.expect_equal(one, it.size, "expected the size {}, found {}"));
    }
}
