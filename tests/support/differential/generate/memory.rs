//! Memrefs: views that overlap, local buffers, loads and stores.

use super::indices::{Index, Role};
use super::types::{Element, Type};
use super::{Writer, list};
use crate::support::differential::inputs::{LENGTH, interesting_bits, literal};

/// A memref in scope.
#[derive(Clone)]
pub(super) struct Array {
    pub(super) name: String,
    pub(super) element: Element,
    pub(super) dims: Vec<Dim>,
    /// `None` if the type does not state it.
    offset: Option<usize>,
    is_contiguous: bool,
    /// The buffer that it is a view of.
    pub(super) root: String,
    pub(super) is_writable: bool,
}

#[derive(Clone)]
pub(super) struct Dim {
    /// The least that the size can be.
    pub(super) size: usize,
    is_static: bool,
    /// A value that equals the size.
    pub(super) equals: Option<String>,
    /// `None` if the type does not state it.
    pub(super) stride: Option<usize>,
}

fn or_dynamic(number: Option<usize>) -> String {
    number.map_or("?".into(), |number| number.to_string())
}

impl Array {
    /// Only the first size may be dynamic.
    pub(super) fn contiguous(name: String, element: Element, shape: &[usize], is_static: bool) -> Self {
        let dim = |at: usize| Dim {
            size: shape[at],
            is_static: is_static || at > 0,
            equals: None,
            stride: Some(shape[at + 1..].iter().product()),
        };
        let dims = (0..shape.len()).map(dim).collect();
        Self { root: name.clone(), name, element, dims, offset: Some(0), is_contiguous: true, is_writable: true }
    }

    pub(super) fn ty(&self) -> String {
        let sizes: String = self.dims.iter().map(|dim| or_dynamic(dim.is_static.then_some(dim.size)) + "x").collect();
        if self.is_contiguous {
            return format!("memref<{sizes}{}>", self.element);
        }
        let strides = list(self.dims.iter().map(|dim| or_dynamic(dim.stride)));
        format!("memref<{sizes}{}, strided<[{strides}], offset: {}>>", self.element, or_dynamic(self.offset))
    }

    fn forget_layout(&mut self) {
        self.dims.iter_mut().for_each(|dim| (dim.is_static, dim.stride) = (false, None));
        (self.offset, self.is_contiguous) = (None, false);
    }

    /// Whether this is a whole parameter or one like it.
    pub(super) fn is_whole(&self) -> bool {
        self.is_contiguous && matches!(&self.dims[..], [dim] if dim.size == LENGTH)
    }
}

impl Writer {
    /// An array that `filter` accepts, of `element` if there is one. It must accept a parameter.
    pub(super) fn array(&mut self, element: Element, filter: impl Fn(&Array) -> bool) -> Array {
        let has_index = |dim: &Dim| {
            dim.size > 0 || self.scope.indices.iter().any(|it| it.below.is_some() && it.below == dim.equals)
        };
        let mut fitting: Vec<_> =
            self.scope.arrays.iter().filter(|it| filter(it) && it.dims.iter().all(has_index)).cloned().collect();
        if fitting.iter().any(|array| array.element == element) {
            fitting.retain(|array| array.element == element);
        }
        if self.features.regular && fitting.iter().any(|array| array.root != self.output) && !self.chance(8) {
            fitting.retain(|array| array.root != self.output);
        }
        if self.chance(3) { self.pick_recent(&fitting) } else { self.random.pick(&fitting) }
    }

    fn destination(&mut self, element: Element) -> Array {
        let output = self.output.clone();
        let has_output =
            self.scope.arrays.iter().any(|array| array.name == output) && self.features.regular && !self.chance(4);
        self.array(element, |array| array.is_writable && (!has_output || array.root == output))
    }

    fn subscript(&mut self, dim: &Dim) -> String {
        match self.scope.indices.iter().rfind(|index| index.below.is_some() && index.below == dim.equals) {
            Some(index) => index.name.clone(),
            None => self.index(dim.size - 1).name,
        }
    }

    /// An element of `array`, as a load or store writes it, and the dialect of that op.
    fn place(&mut self, array: &Array, may_be_affine: bool) -> (&'static str, String) {
        let is_affine =
            may_be_affine && self.features.affine && array.dims.iter().all(|dim| dim.size > 2) && self.chance(2);
        let subscript = |dim: &Dim| match is_affine {
            true => format!("{} + {}", self.known_index(dim.size - 3, Role::Dimension).name, self.random.below(3)),
            false => self.subscript(dim),
        };
        let subscripts = list(array.dims.iter().map(subscript));
        (if is_affine { "affine" } else { "memref" }, format!("{}[{subscripts}] : {}", array.name, array.ty()))
    }

    pub(super) fn load(&mut self, element: Element) -> String {
        let array = self.array(element, |_| true);
        let (dialect, place) = self.place(&array, true);
        let loaded = op!(self, "{dialect}.load {place}");
        self.convert(&loaded, &Type::scalar(array.element), element)
    }

    pub(super) fn store(&mut self) {
        let ty = Type::scalar(self.element());
        let value = self.value(&ty);
        self.keep_scalar(&value, &ty);
    }

    /// Stores `value` somewhere.
    pub(super) fn keep_scalar(&mut self, value: &str, ty: &Type) {
        let array = self.destination(ty.element);
        let (value, (dialect, place)) = (self.convert(value, ty, array.element), self.place(&array, true));
        line!(self, "{dialect}.store {value}, {place}");
    }

    pub(super) fn store_approximation(&mut self) {
        let Some(array) = self.scope.approximate.clone() else { return self.store() };
        let (value, (_, place)) = (self.approximation(&Type::scalar(array.element)), self.place(&array, false));
        line!(self, "memref.store {value}, {place}");
    }

    /// Reads, changes and writes one element.
    pub(super) fn update(&mut self) {
        let ty = Type::scalar(self.element());
        let array = self.destination(ty.element);
        let (ty, (_, place)) = (ty.of(array.element), self.place(&array, false));
        let (name, _, term) = self.reduction_term(&ty);
        if self.chance(4) && ty.format().width() >= 32 && ty.format().width().is_power_of_two() && ty.element != "index"
        {
            let place = place.replacen(" : ", &format!(" : ({ty}, "), 1);
            let old = op!(self, "memref.atomic_rmw {} {term}, {place}) -> {ty}", atomic_kind(name));
            return self.scope.values.push((old, ty));
        }
        let old = op!(self, "memref.load {place}");
        line!(self, "memref.store {}, {place}", op!(self, "arith.{name} {old}, {term} : {ty}"));
    }

    /// Turns each parameter into a matrix, some of them with their rows down the columns.
    pub(super) fn add_matrices(&mut self, [rows, columns]: [usize; 2]) -> Vec<Array> {
        let wholes: Vec<_> = self.scope.arrays.iter().filter(|array| array.is_whole()).cloned().collect();
        let matrix = |whole: Array| {
            let mut view = Array { is_contiguous: false, ..whole.clone() };
            let strides = if self.chance(4) { [1, rows] } else { [columns, 1] };
            view.dims = [(rows, strides[0]), (columns, strides[1])]
                .map(|(size, stride)| Dim { size, is_static: true, equals: None, stride: Some(stride) })
                .into();
            let layout = format!("offset: [0], sizes: [{rows}, {columns}], strides: {strides:?}");
            view.name =
                op!(self, "memref.reinterpret_cast {} to {layout} : {} to {}", whole.name, whole.ty(), view.ty());
            if self.chance(3) {
                let (name, from) = (view.name.clone(), view.ty());
                view.forget_layout();
                view.name = op!(self, "memref.cast {name} : {from} to {}", view.ty());
            }
            view
        };
        wholes.into_iter().map(matrix).collect()
    }

    pub(super) fn add_view(&mut self) {
        let element = self.element();
        let source = self.array(element, |array| array.dims.iter().all(|dim| dim.size >= 8) && !array.dims.is_empty());
        let (name, from, mut view) = (&source.name, source.ty(), source.clone());
        view.name = match self.random.below(13) {
            0..3 if source.is_whole() => {
                let (rows, columns) = self.random.pick(&[(16, 18), (4, 72), (72, 4)]);
                view.dims = Array::contiguous(String::new(), element, &[rows, columns], source.dims[0].is_static).dims;
                let size = if source.dims[0].is_static { rows.to_string() } else { self.index_constant(rows) };
                op!(
                    self,
                    "memref.expand_shape {name} [[0, 1]] output_shape [{size}, {columns}] : {from} into {}",
                    view.ty()
                )
            }
            3 | 4 if source.is_whole() => {
                let (shape, strides) = self.random.pick(&[
                    ([16, 16], [1, 16]),
                    ([16, 72], [8, 1]),
                    ([72, 16], [0, 1]),
                    ([16, 18], [18, 1]),
                ]);
                view.dims = [0, 1]
                    .map(|at| Dim { size: shape[at], is_static: true, equals: None, stride: Some(strides[at]) })
                    .into();
                view.is_contiguous = false;
                op!(
                    self,
                    "memref.reinterpret_cast {name} to offset: [0], sizes: {shape:?}, strides: {strides:?} \
                     : {from} to {}",
                    view.ty()
                )
            }
            0..3 if source.dims.len() == 2 => {
                view.dims.reverse();
                view.is_contiguous = false;
                op!(self, "memref.transpose {name} (i, j) -> (j, i) : {from} to {}", view.ty())
            }
            3..6 if source.dims.len() == 2 && source.is_contiguous => {
                let size = source.dims[0].size * source.dims[1].size;
                view.dims = vec![Dim { size, stride: Some(1), equals: None, ..source.dims[0] }];
                op!(self, "memref.collapse_shape {name} [[0, 1]] : {from} into {}", view.ty())
            }
            5 | 6 => {
                view.forget_layout();
                op!(self, "memref.cast {name} : {from} to {}", view.ty())
            }
            8 if source.is_whole() => {
                view.forget_layout();
                let (last, step) = (self.index_constant(LENGTH - 1), op!(self, "arith.constant -1 : index"));
                let layout = format!("offset: [{last}], sizes: [{}], strides: [{step}]", self.index_constant(LENGTH));
                op!(self, "memref.reinterpret_cast {name} to {layout} : {from} to {}", view.ty())
            }
            7 => {
                self.add_facts(&source);
                op!(self, "memref.assume_alignment {name}, 1 : {from}")
            }
            12 => self.through_unranked(&source),
            _ => self.subview(&source, &mut view),
        };
        self.scope.arrays.push(view);
    }

    /// `source` again, cast from an unranked memref whose origin no pass can tell.
    fn through_unranked(&mut self, source: &Array) -> String {
        let (ty, unranked) = (source.ty(), format!("memref<*x{}>", source.element));
        let same = [source.name.clone(), op!(self, "memref.assume_alignment {}, 1 : {ty}", source.name)];
        let [a, b] = same.map(|name| op!(self, "memref.cast {name} : {ty} to {unranked}"));
        let either = op!(self, "arith.select {}, {a}, {b} : {unranked}", self.condition(&Type::scalar("i1")));
        op!(self, "memref.cast {either} : {unranked} to {ty}")
    }

    fn subview(&mut self, source: &Array, view: &mut Array) -> String {
        let (mut offsets, mut sizes, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        let dropped = self.random.below(3 * source.dims.len());
        (view.dims, view.is_contiguous) = (Vec::new(), false);
        for (at, dim) in source.dims.iter().enumerate() {
            let (step, fixed) = (self.random.pick(&[1, 1, 1, 2]), self.random.below(4));
            let moving = self.chance(2).then(|| self.known_index(dim.size / 2, Role::Nothing));
            let room = (dim.size - moving.as_ref().map_or(fixed, |index| index.max)) / step;
            let skipped = if moving.is_some() {
                None
            } else if fixed == 0 {
                Some(0)
            } else {
                dim.stride.map(|stride| stride * fixed)
            };
            let skipped = if dim.stride == Some(0) { Some(0) } else { skipped };
            view.offset = view.offset.zip(skipped).map(|(offset, skipped)| offset + skipped);
            offsets.push(moving.map_or(fixed.to_string(), |index| index.name));
            steps.push(step);
            let stride = dim.stride.map(|stride| stride * step);
            if at == dropped {
                sizes.push("1".into());
            } else if self.chance(3) {
                sizes.push(self.known_index(room, Role::Symbol).name);
                view.dims.push(Dim { size: 0, is_static: false, equals: sizes.last().cloned(), stride });
            } else {
                sizes.push(room.to_string());
                view.dims.push(Dim { size: room, is_static: true, equals: None, stride });
            }
        }
        op!(
            self,
            "memref.subview {}[{}] [{}] [{}] : {} to {}",
            source.name,
            list(offsets),
            list(sizes),
            list(steps),
            source.ty(),
            view.ty()
        )
    }

    /// Makes what can be asked of a memref part of the result.
    fn add_facts(&mut self, array: &Array) {
        let (name, ty, rank) = (&array.name, array.ty(), array.dims.len());
        let parts = self.names(2 + 2 * rank);
        let types = list(vec!["index"; 1 + 2 * rank]);
        line!(
            self,
            "{} = memref.extract_strided_metadata {name} : {ty} -> memref<{}>, {types}",
            list(&parts),
            array.element
        );
        let mut address = || op!(self, "memref.extract_aligned_pointer_as_index {name} : {ty} -> index");
        let (first, second) = (address(), address());
        let facts = [
            op!(self, "memref.rank {name} : {ty}"),
            op!(self, "arith.subi {first}, {second} : index"),
            self.random.pick(&parts[1..]),
        ];
        let fact = self.random.pick(&facts);
        self.keep_scalar(&fact, &Type::scalar("index"));
    }

    /// Statements that have a buffer of their own, or a constant global.
    pub(super) fn with_local_array(&mut self) {
        let (element, size) = (self.element(), self.random.pick(&[1, 2, 4, 16, 80]).min(1 + 400 / self.trips));
        let mut array = Array::contiguous(self.name(), element, &[size], true);
        let (name, ty, kind) = (array.name.clone(), array.ty(), self.random.pick(&["alloc", "alloca", "get_global"]));
        if kind == "get_global" {
            let format = Type::scalar(element).format();
            let elements = list((0..size).map(|_| literal(format, interesting_bits(format, &mut self.random))));
            self.declarations +=
                &format!("memref.global \"private\" constant @{} : {ty} = dense<[{elements}]>\n", &name[1..]);
            line!(self, "{name} = memref.get_global @{} : {ty}", &name[1..]);
            array.is_writable = false;
        } else {
            line!(self, "{name} = memref.{kind}() : {ty}");
            self.fill(&array);
        }
        self.scoped(|writer| {
            writer.scope.arrays.extend([array.clone(), array.clone()]);
            if writer.chance(2) { writer.loop_statement() } else { writer.statements() }
        });
        if let Some((part, part_ty)) = self.part(element, size, true) {
            line!(self, "memref.copy {name}, {part} : {ty} to {part_ty}");
        }
        if kind == "alloc" {
            line!(self, "memref.dealloc {name} : {ty}");
        }
    }

    /// A view of `size` elements of a parameter, and its type.
    pub(super) fn part(&mut self, element: Element, size: usize, is_written: bool) -> Option<(String, String)> {
        let whole = Some(self.array(element, |it| it.is_whole() && (it.is_writable || !is_written)))
            .filter(|it| it.element == element)?;
        let (offset, ty) =
            (self.index(LENGTH - size).name, format!("memref<{size}x{element}, strided<[1], offset: ?>>"));
        Some((op!(self, "memref.subview {}[{offset}] [{size}] [1] : {} to {ty}", whole.name, whole.ty()), ty))
    }

    /// Sets every element of a fresh array of rank 1.
    pub(super) fn fill(&mut self, array: &Array) {
        let (ty, size) = (Type::scalar(array.element), array.dims[0].size);
        if size <= 4 {
            for at in 0..size {
                line!(
                    self,
                    "memref.store {}, {}[{}] : {}",
                    self.leaf(&ty),
                    array.name,
                    self.index_constant(at),
                    array.ty()
                );
            }
        } else if let Some((part, part_ty)) = self.part(array.element, size, false).filter(|_| self.chance(2)) {
            line!(self, "memref.copy {part}, {} : {part_ty} to {}", array.name, array.ty());
        } else {
            self.for_each(size, |writer, at| {
                line!(writer, "memref.store {}, {}[{at}] : {}", writer.leaf(&ty), array.name, array.ty())
            });
        }
    }

    /// A plain loop from 0 to `count`.
    pub(super) fn for_each(&mut self, count: usize, body: impl FnOnce(&mut Self, &str)) {
        let (at, [zero, end, one]) = (self.name(), [0, count, 1].map(|number| self.index_constant(number)));
        line!(self, "scf.for {at} = {zero} to {end} step {one} {{");
        self.scoped(|writer| {
            writer.trips *= count;
            writer.scope.indices.push(Index::plain(at.clone(), count - 1));
            body(writer, &at);
        });
        line!(self, "}}");
    }
}

/// How `memref.atomic_rmw` and `affine.parallel` spell an op of `arith`.
pub(super) fn atomic_kind(name: &str) -> &str {
    if name.ends_with("si") || name.ends_with("ui") { &name[..4] } else { name }
}
