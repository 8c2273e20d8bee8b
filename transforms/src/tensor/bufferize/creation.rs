//! The ops that make a whole new tensor.

use tightloop_ir::dialect::arith::{self, IntPredicate};
use tightloop_ir::dialect::{Mixed, Slice, bufferization, memref, scf, ub};
use tightloop_ir::{Attr, AttrKind, DYNAMIC, InsertionPoint, Layout, NewOp, Op, Rewriter, Strided, Type, Use, Value};

use super::storage::{Place, Tenure};
use super::{Bufferizer, Outcome};
use crate::analysis::ops::yielded;
use crate::rewrite::blocks::inline_body;
use crate::rewrite::compute;

/// A constant of more equal elements than this is not written out.
const MAX_WRITTEN_SPLAT: i64 = 1 << 20;

impl Bufferizer<'_, '_> {
    pub(super) fn rewrite_constant(&mut self, op: Op) -> Outcome {
        let (result, contents) = (self.cx.result(op), self.cx.property(op, "value"));
        let contents = contents.filter(|_| self.cx.shape(self.cx.ty(result)).is_some());
        let contents = contents.ok_or_else(|| self.cx.unsupported(op, "is a tensor whose rank is unknown"))?;
        let shape = self.cx.shape(self.cx.ty(result)).unwrap_or(&[]).to_vec();
        let is_large = shape.iter().fold(1i64, |count, &size| count.saturating_mul(size)) > MAX_WRITTEN_SPLAT;
        let (element, splat) = match self.cx.attr_kind(contents) {
            AttrKind::Dense(ty, bits) => {
                (self.cx.element_type(*ty), Some(bits.clone()).filter(|bits| is_large && bits.len() == 1))
            }
            _ => (self.cx.ty(result), None),
        };
        let Some(bits) = splat else {
            let ty = self.owned_type(result);
            let memref = self.constant_global(contents, ty);
            let place = self.storage.add_buffer(memref, Tenure::ReadOnly);
            return self.finish(op, place);
        };
        // One element stands for all, in a view whose strides are 0.
        let (single, ty) = (self.cx.tensor_type(&[], element), self.cx.memref_type(&[], element, Layout::Identity));
        let contents = self.cx.intern_attr(AttrKind::Dense(single, bits));
        let (single, zero) = (self.constant_global(contents, ty), Mixed::from(arith::index(self.cx, 0)));
        let layout = Layout::Strided(Strided { strides: vec![DYNAMIC; shape.len()], offset: DYNAMIC });
        let ty = self.cx.memref_type(&shape, element, layout);
        let slice = Slice {
            offsets: vec![zero],
            strides: vec![zero; shape.len()],
            sizes: shape.into_iter().map(Mixed::from).collect(),
        };
        let view = slice.create(self.cx, memref::REINTERPRET_CAST, &[single], &[ty]);
        let place = self.storage.add_buffer(self.cx.result(view), Tenure::ReadOnly);
        self.finish(op, place)
    }

    /// Gets the global of type `ty` that holds `contents`.
    fn constant_global(&mut self, contents: Attr, ty: Type) -> Value {
        let name = match self.globals.get(&contents) {
            Some(&name) => name,
            None => {
                let name = self.symbols.unused_name("__constant");
                let global = NewOp::new(memref::GLOBAL)
                    .property("sym_name", self.cx.string_attr(&name))
                    .property("sym_visibility", self.cx.string_attr("private"))
                    .property("type", self.cx.intern_attr(AttrKind::Type(ty)))
                    .property("initial_value", contents)
                    .property("constant", self.cx.unit_attr());
                let top = self.cx.body(self.scope, 0);
                let global = self.cx.within(top, |rewriter| rewriter.create(global));
                self.symbols.insert(self.cx, global);
                *self.globals.entry(contents).or_insert(self.cx.symbol_attr(&name))
            }
        };
        self.cx.create_value(NewOp::new(memref::GET_GLOBAL).property("name", name), ty)
    }

    /// `tensor.empty`, `bufferization.alloc_tensor` and `ub.poison`.
    pub(super) fn rewrite_empty(&mut self, op: Op) -> Outcome {
        let dynamic = match self.cx.kind(op) {
            bufferization::ALLOC_TENSOR => {
                if let &[copied] = self.cx.segment(op, 1) {
                    let place = self.duplicate(op, copied)?;
                    return self.finish(op, place);
                }
                self.cx.segment(op, 0).to_vec()
            }
            ub::POISON => {
                let rank = self.cx.shape(self.cx.ty(self.cx.result(op))).map_or(0, <[i64]>::len);
                vec![arith::index(self.cx, 0); rank]
            }
            _ => self.cx.operands(op).to_vec(),
        };
        let (place, _) = self.allocate_result(op, &dynamic);
        self.storage.buffer_mut(place).is_blank = true;
        self.finish(op, place)
    }

    pub(super) fn rewrite_splat(&mut self, op: Op) -> Outcome {
        let operands = self.cx.operands(op).to_vec();
        let (place, sizes) = self.allocate_result(op, &operands[1..]);
        let buffer = self.storage.memref(place);
        for_each_index(self.cx, &sizes, |rewriter, indices| {
            memref::store(rewriter, operands[0], buffer, indices);
        });
        self.finish(op, place)
    }

    pub(super) fn rewrite_from_elements(&mut self, op: Op) -> Outcome {
        let (place, sizes) = self.allocate_result(op, &[]);
        let buffer = self.storage.memref(place);
        for (position, element) in self.cx.operands(op).to_vec().into_iter().enumerate() {
            let mut rest = position as i64;
            let digit = |size: &Mixed| {
                let index = rest % size.or_dynamic();
                rest /= size.or_dynamic();
                arith::index(self.cx, index)
            };
            let mut indices: Vec<Value> = sizes.iter().rev().map(digit).collect();
            indices.reverse();
            memref::store(self.cx, element, buffer, &indices);
        }
        self.finish(op, place)
    }

    pub(super) fn rewrite_generate(&mut self, op: Op) -> Outcome {
        let dynamic = self.cx.operands(op).to_vec();
        let (place, sizes) = self.allocate_result(op, &dynamic);
        let (buffer, body) = (self.storage.memref(place), self.cx.body(op, 0));
        let nest = for_each_index(self.cx, &sizes, |rewriter, indices| {
            let element = inline_body(rewriter, body, indices)[0];
            memref::store(rewriter, element, buffer, indices);
        });
        self.finish_after_nest(op, nest, place)
    }

    pub(super) fn rewrite_pad(&mut self, op: Op) -> Outcome {
        let source = self.read(self.cx.operand(op, 0));
        let [low, high] = [("static_low", 1), ("static_high", 2)]
            .map(|(name, group)| Mixed::list(self.cx, op, name, self.cx.segment(op, group)));
        let inner = self.sizes(source);
        let ends: Vec<Mixed> = low.iter().zip(&inner).map(|(&low, &size)| add(self.cx, low, size)).collect();
        let sizes: Vec<Mixed> = ends.iter().zip(high).map(|(&end, high)| add(self.cx, end, high)).collect();
        let place = self.allocate(self.cx.ty(source), &sizes);
        let (buffer, body) = (self.storage.memref(place), self.cx.body(op, 0));

        // Filling everything is simplest, but a region that computes may fault on an index that is no padding.
        let is_uniform = self.cx.first_op(body) == self.cx.last_op(body)
            && !self.cx.is_defined_inside(op, yielded(self.cx, body)[0]);
        let nest = for_each_index(self.cx, &sizes, |rewriter, indices| {
            let fill = |rewriter: &mut Rewriter<'_>| {
                let element = inline_body(rewriter, body, indices)[0];
                memref::store(rewriter, element, buffer, indices);
                Vec::new()
            };
            if is_uniform {
                fill(rewriter);
                return;
            }
            let mut tests = Vec::new();
            for (&index, (low, end)) in indices.iter().zip(low.iter().zip(&ends)) {
                for (predicate, bound) in [(IntPredicate::Sge, low), (IntPredicate::Slt, end)] {
                    let bound = bound.materialize(rewriter);
                    tests.push(arith::cmpi(rewriter, predicate, index, bound));
                }
            }
            let is_inside = compute::all(rewriter, &tests);
            scf::If::build(rewriter, is_inside, &[], |_| Vec::new(), fill);
        });
        self.copy_to(source, buffer, low, inner);
        self.finish_after_nest(op, nest, place)
    }

    pub(super) fn rewrite_concat(&mut self, op: Op) -> Outcome {
        let dim = self.cx.property(op, "dim").and_then(|dim| self.cx.as_integer(dim)).unwrap_or(0) as usize;
        let parts: Vec<Value> = self.cx.operands(op).iter().map(|&part| self.read(part)).collect();
        let shapes: Vec<Vec<Mixed>> = parts.iter().map(|&part| self.sizes(part)).collect();
        let mut starts = vec![Mixed::Constant(0)];
        for (position, shape) in shapes.iter().enumerate() {
            starts.push(add(self.cx, starts[position], shape[dim]));
        }
        let mut sizes = shapes[0].clone();
        sizes[dim] = starts[parts.len()];
        let place = self.allocate(self.cx.ty(parts[0]), &sizes);
        for ((part, shape), start) in parts.into_iter().zip(shapes).zip(starts) {
            let mut offsets = vec![Mixed::Constant(0); shape.len()];
            offsets[dim] = start;
            self.copy_to(part, self.storage.memref(place), offsets, shape);
        }
        self.finish(op, place)
    }

    /// An `arith` or `math` op on tensors. It overwrites an operand that is not needed again.
    pub(super) fn rewrite_elementwise(&mut self, op: Op) -> Outcome {
        let (operands, results) = (self.cx.operands(op).to_vec(), self.cx.results(op).to_vec());
        if self.cx.shape(self.cx.ty(results[0])).is_none() {
            return Err(self.cx.unsupported(op, "works on tensors whose rank is unknown"));
        }
        let sources: Vec<Value> =
            operands.iter().map(|&it| if self.is_tensor(it) { self.read(it) } else { it }).collect();
        let sizes = self.sizes(sources[operands.iter().position(|&operand| self.is_tensor(operand)).unwrap_or(0)]);
        let mut places: Vec<Place> = Vec::new();
        for &result in &results {
            let ty = self.cx.ty(result);
            let alike: Vec<usize> =
                (0..operands.len()).filter(|&k| places.is_empty() && self.cx.ty(operands[k]) == ty).collect();
            let reused = alike.into_iter().find_map(|index| self.claim(Use { op, index }, None, true).ok());
            places.push(reused.unwrap_or_else(|| self.allocate(ty, &sizes)));
        }
        let targets: Vec<Value> = places.iter().map(|&place| self.storage.memref(place)).collect();
        for_each_index(self.cx, &sizes, |rewriter, indices| {
            let load = |&source: &Value| {
                if rewriter.is_memref(rewriter.ty(source)) { memref::load(rewriter, source, indices) } else { source }
            };
            let elements: Vec<Value> = sources.iter().map(load).collect();
            let types: Vec<_> = targets.iter().map(|&target| rewriter.element_type(rewriter.ty(target))).collect();
            let scalar = rewriter.create_like(op, &elements, &types);
            for (element, &target) in rewriter.results(scalar).to_vec().into_iter().zip(&targets) {
                memref::store(rewriter, element, target, indices);
            }
        });
        results.into_iter().zip(places).for_each(|(result, place)| self.settle(result, place));
        self.cx.erase(op);
        Ok(())
    }

    /// A buffer for the result of `op`, given its sizes that the type leaves open; and all its sizes.
    fn allocate_result(&mut self, op: Op, dynamic: &[Value]) -> (Place, Vec<Mixed>) {
        let ty = self.cx.ty(self.cx.result(op));
        let sizes = Mixed::merge(self.cx.shape(ty).unwrap_or(&[]), dynamic);
        (self.allocate(ty, &sizes), sizes)
    }

    fn copy_to(&mut self, source: Value, whole: Value, offsets: Vec<Mixed>, sizes: Vec<Mixed>) {
        if sizes.contains(&Mixed::Constant(0)) {
            return;
        }
        // As values, offsets that are out of range fault where constants would not verify.
        let offsets = offsets.into_iter().map(|offset| offset.materialize(self.cx).into()).collect();
        let all: Vec<usize> = (0..sizes.len()).collect();
        let slice = Slice { offsets, strides: vec![Mixed::Constant(1); sizes.len()], sizes };
        let view = memref::subview(self.cx, whole, &slice, &all);
        self.copy(source, view);
    }

    /// The region of `op` has moved into `nest`, and may use tensors itself.
    fn finish_after_nest(&mut self, op: Op, nest: Op, place: Place) -> Outcome {
        self.rewrite(nest)?;
        self.cx.before(op);
        self.finish(op, place)
    }
}

/// Makes a loop over each of `sizes`, or one that runs once if there are none, and returns the outermost.
fn for_each_index(rewriter: &mut Rewriter<'_>, sizes: &[Mixed], body: impl FnOnce(&mut Rewriter<'_>, &[Value])) -> Op {
    let [zero, one] = [0, 1].map(|constant| arith::index(rewriter, constant));
    let mut ends: Vec<Value> = sizes.iter().map(|size| size.materialize(rewriter)).collect();
    ends.extend(sizes.is_empty().then_some(one));
    let (outside, mut loops) = (rewriter.point(), Vec::new());
    for end in ends {
        let looped = scf::For::create(rewriter, [zero, end, one], &[]);
        rewriter.at_end(looped.body(rewriter));
        let terminator = scf::yield_values(rewriter, &[]);
        rewriter.set_point(InsertionPoint::Before(terminator));
        loops.push(looped);
    }
    let indices: Vec<Value> = loops.iter().take(sizes.len()).map(|looped| looped.induction_var(rewriter)).collect();
    body(rewriter, &indices);
    rewriter.set_point(outside);
    loops[0].op()
}

fn add(rewriter: &mut Rewriter<'_>, a: Mixed, b: Mixed) -> Mixed {
    if let (Mixed::Constant(a), Mixed::Constant(b)) = (a, b)
        && let Some(sum @ 0..) = a.checked_add(b)
    {
        return sum.into();
    }
    let [a, b] = [a, b].map(|term| term.materialize(rewriter));
    compute::add(rewriter, a, b).into()
}
