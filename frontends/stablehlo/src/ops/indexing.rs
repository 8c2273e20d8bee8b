//! The ops that take indices from data. Reads and slices clamp them, and `scatter` drops what falls outside.

use tightloop_interfaces::internal::{AffineForm, Interval};
use tightloop_ir::internal::text::commas;
use tightloop_ir::{Builder, Expr, Module, Value};
use tightloop_loop_emitter::{Extent, LoopEmitter, Shape};

use super::reducer::Reducer;
use crate::converter::{Converter, Data, Meaning, formula, several, shape_of, single};
use crate::site::{Checked, Site, ensure};
use crate::text::attributes::{GATHER, Record, SCATTER};
use crate::types::{Class, Element, Tensor, pick, placed};

const INTEGERS: &[Class] = &[Class::Signed, Class::Unsigned];

pub(crate) fn dynamic_slice(op: Site<'_>) -> Checked<Meaning<'_>> {
    let operands = op.all_operands()?;
    let Some((&x, starts)) = operands.split_first() else { return op.fail("needs an operand, found none") };
    let sizes = op.per_dim("slice_sizes", x.rank(), 0)?;
    let slice = DynamicSlice::new(op, x, op.gives(&sizes, x.element)?, starts)?;
    single(move |cx, operands| {
        let starts = slice.starts(cx, &operands[1..]);
        cx.tabulate(&sizes, |index| {
            operands[0].at(&Vec::from_iter(index.iter().zip(&starts).map(|(&at, start)| shifted(cx, at, start))))
        })
    })
}

pub(crate) fn dynamic_update_slice(op: Site<'_>) -> Checked<Meaning<'_>> {
    let operands = op.all_operands()?;
    let [x, update, ref starts @ ..] = operands[..] else {
        return op.fail(format_args!("needs an operand and an update, found ({})", commas(&operands)));
    };
    let slice = DynamicSlice::new(op, op.gives(x.shape, x.element)?, update, starts)?;
    single(move |cx, operands| match update.count() {
        0 => operands[0],
        _ if update == x => operands[1],
        _ => overwrite(cx, operands[0], &slice.starts(cx, &operands[2..]), operands[1]),
    })
}

fn shifted<'k>(cx: &Converter<'k>, at: Expr<'k>, by: &AffineForm) -> Expr<'k> {
    if by.as_constant() == Some(0) { at } else { at + cx.counts.expr(by) }
}

/// `whole` with `part` in it from `starts` on, where it fits.
fn overwrite<'k>(cx: &Converter<'k>, whole: Data<'k>, starts: &[AffineForm], part: Data<'k>) -> Data<'k> {
    let starts = Vec::from_iter(starts.iter().map(|start| cx.counts.expr(start)));
    cx.lazy(whole).update_slice(&starts, cx.lazy(part)).into()
}

struct DynamicSlice {
    /// The last start in each dimension at which the slice fits.
    lasts: Vec<i64>,
    start: Element,
}

impl DynamicSlice {
    fn new(op: Site<'_>, whole: Tensor<'_>, part: Tensor<'_>, starts: &[Tensor<'_>]) -> Checked<Self> {
        let lasts = Vec::from_iter(whole.shape.iter().zip(part.shape).map(|(whole, part)| whole - part));
        let fits = part.element == whole.element && part.rank() == whole.rank() && lasts.iter().all(|&last| last >= 0);
        ensure!(op, fits, "needs a slice that fits in its {whole}, found {part}");
        let start = Tensor::scalar(starts.first().map_or(Element::I64, |first| first.element));
        op.of_class("start indices", start, INTEGERS)?;
        op.all_same("start indices", &vec![start; whole.rank()], starts)?;
        Ok(Self { lasts, start: start.element })
    }

    fn starts<'k>(&self, cx: &Converter<'k>, given: &[Data<'k>]) -> Vec<AffineForm> {
        given
            .iter()
            .zip(&self.lasts)
            .map(|(start, &last)| cx.counts.clamped(start.scalar(), self.start, last))
            .collect()
    }
}

/// What a gather and a scatter share: how a tensor of *slices* (the result, or the updates) lies in the operand.
struct Slices<'m> {
    indices: Tensor<'m>,
    /// The entries of `indices`, if it is one vector and they are given one by one.
    listed: Option<&'m [Value]>,
    /// The dimension of `indices` along which one start lies. If it is their rank, each element is a start.
    vector_dim: usize,
    /// The dimensions of the slices that run within one slice, and those of the operand that they run along.
    window_dims: Vec<usize>,
    spanned_dims: Vec<usize>,
    /// The other dimensions of the slices, which say which slice it is.
    batch_dims: Vec<usize>,
    /// What starts a slice in each dimension of the operand.
    starts: Vec<Start>,
}

#[derive(Clone, Copy)]
enum Start {
    Zero,
    /// This entry of the slice's vector in `indices`.
    Indexed(usize),
    /// This one of the coordinates that say which slice it is.
    Batched(usize),
}

impl<'m> Slices<'m> {
    /// `property` is a `record`, whose lists have the same roles in both ops.
    fn new(op: Site<'m>, property: &str, record: &Record, [x, indices, slices]: [Tensor<'m>; 3]) -> Checked<Self> {
        op.of_class("indices", indices, INTEGERS)?;
        op.or("indices_are_sorted", false, Site::flag)?;
        let numbers = op.record(property, record)?;
        let list = |field: usize, rank| Ok((record.lists[field], numbers.dims(record.lists[field], rank)?));
        let lists =
            [list(0, slices.rank()), list(1, x.rank()), list(2, x.rank()), list(3, indices.rank()), list(4, x.rank())];
        let lists: Vec<(&str, Vec<usize>)> = lists.into_iter().collect::<Checked<_>>()?;
        let [window, collapsed, batching, paired, mapped] = std::array::from_fn(|k| (lists[k].0, &lists[k].1[..]));
        for (name, dims) in [window, collapsed, batching] {
            ensure!(op, dims.is_sorted(), "needs '{name}' to be sorted, found {dims:?}");
        }
        let vector_dim = numbers.dim("index_vector_dim", indices.rank() + 1)?;
        op.disjoint(collapsed, batching)?;
        op.disjoint(mapped, batching)?;
        op.disjoint(paired, ("index_vector_dim", &[vector_dim]))?;

        let spanned_dims = x.dims_except(&[collapsed.1, batching.1]);
        let length = indices.shape.get(vector_dim).map_or(1, |&length| length as usize);
        for ((name, dims), wanted) in [(window, spanned_dims.len()), (mapped, length)] {
            ensure!(op, dims.len() == wanted, "needs {wanted} entries in '{name}', found {dims:?}");
        }
        let (own, others) = (x.sizes(batching.1), indices.sizes(paired.1));
        ensure!(op, own == others, "needs batching dimensions of the same sizes, found {own:?} and {others:?}");
        let batch_dims = slices.dims_except(&[window.1]);
        let (wanted, found) = (indices.sizes(&indices.dims_except(&[&[vector_dim]])), slices.sizes(&batch_dims));
        ensure!(op, wanted == found, "needs the sizes {wanted:?} outside '{}', found {slices}", window.0);

        let mut starts = vec![Start::Zero; x.rank()];
        mapped.1.iter().enumerate().for_each(|(entry, &dim)| starts[dim] = Start::Indexed(entry));
        for (&dim, &other) in batching.1.iter().zip(paired.1) {
            starts[dim] = Start::Batched(other - usize::from(other > vector_dim));
        }
        let given = op.module.operands(op.op);
        let listed = listed_entries(op.module, given[given.len() / 2]).filter(|_| vector_dim == 0);
        Ok(Self { indices, listed, vector_dim, window_dims: window.1.to_vec(), spanned_dims, batch_dims, starts })
    }

    /// Where the slice at `batch` starts in each dimension of the operand, for those that `indices` decides. If there are
    /// `lasts`, it is clamped to those.
    fn start<'k>(
        &self,
        cx: &Converter<'k>,
        indices: Data<'k>,
        batch: &[Expr<'k>],
        lasts: Option<&[i64]>,
    ) -> Vec<AffineForm> {
        let entry = |entry: usize| {
            if let Some(listed) = self.listed.and_then(|parts| cx.data(&parts[entry..=entry])[0].as_splat()) {
                return listed;
            }
            let mut index = batch.to_vec();
            if self.vector_dim < self.indices.rank() {
                index.insert(self.vector_dim, cx.b.index(entry));
            }
            indices.at(&index)
        };
        let coordinate = |(dim, start): (usize, &Start)| match (*start, lasts) {
            (Start::Indexed(position), Some(lasts)) => {
                cx.counts.clamped(entry(position), self.indices.element, lasts[dim])
            }
            (Start::Indexed(position), None) => cx.counts.position(entry(position), self.indices.element),
            _ => 0.into(),
        };
        self.starts.iter().enumerate().map(coordinate).collect()
    }

    /// The index in the operand that is `offsets` into the slice at `batch`, which has this `start`.
    fn within<'k>(
        &self,
        cx: &Converter<'k>,
        batch: &[Expr<'k>],
        start: &[AffineForm],
        offsets: &[Expr<'k>],
    ) -> Vec<Expr<'k>> {
        let coordinate = |(dim, start)| match (self.starts[dim], self.spanned_dims.binary_search(&dim)) {
            (Start::Batched(position), _) => batch[position],
            (_, Ok(position)) => shifted(cx, offsets[position], start),
            (_, Err(_)) => cx.counts.expr(start),
        };
        start.iter().enumerate().map(coordinate).collect()
    }

    /// The index in the slices that is `offsets` into the one at `batch`.
    fn among<'k>(&self, batch: &[Expr<'k>], offsets: &[Expr<'k>]) -> Vec<Expr<'k>> {
        placed(&[&self.batch_dims[..], &self.window_dims].concat(), [batch, offsets].concat())
    }
}

/// The operands of the concatenation that `vector` is, if each has one element. That is how JAX indexes with scalars.
fn listed_entries(module: &Module, vector: Value) -> Option<&[Value]> {
    let parts = module.operands(module.defining_op(vector).filter(|&op| module.name(op) == "stablehlo.concatenate")?);
    parts.iter().all(|&part| module.shape(module.ty(part)) == Some(&[1])).then_some(parts)
}

pub(crate) fn gather(op: Site<'_>) -> Checked<Meaning<'_>> {
    let ([x, indices], result) = (op.operands()?, op.result()?);
    let slices = Slices::new(op, "dimension_numbers", &GATHER, [x, indices, op.gives(result.shape, x.element)?])?;
    let sizes = op.per_dim("slice_sizes", x.rank(), 0)?;
    let most = |dim| if slices.spanned_dims.contains(&dim) { x.shape[dim] } else { x.shape[dim].min(1) };
    let limits = Vec::from_iter((0..x.rank()).map(most));
    let fits = sizes.iter().zip(&limits).all(|(size, limit)| size <= limit);
    ensure!(op, fits, "needs 'slice_sizes' of at most {limits:?}, found {sizes:?}");
    let (wanted, found) = (pick(&sizes, &slices.spanned_dims), result.sizes(&slices.window_dims));
    ensure!(op, wanted == found, "needs the sizes {wanted:?} in the 'offset_dims' of its result, found {result}");
    if x.count() == 0 {
        return single(move |cx, _| cx.zeros(result));
    }
    formula(result, move |cx, operands, index| {
        let batch = pick(index, &slices.batch_dims);
        let lasts = Vec::from_iter(x.shape.iter().zip(&sizes).map(|(whole, &part)| whole - part.max(1)));
        let start = slices.start(cx, operands[1], &batch, Some(&lasts));
        operands[0].at(&slices.within(cx, &batch, &start, &pick(index, &slices.window_dims)))
    })
}

/// The slices are applied in row-major order. Of one that is partly outside, the rest is applied.
pub(crate) fn scatter(op: Site<'_>) -> Checked<Meaning<'_>> {
    let operands = op.all_operands()?;
    let count = operands.len() / 2;
    let is_whole = count > 0 && operands.len() == 2 * count + 1;
    ensure!(op, is_whole, "needs inputs, indices and an update for each input, found ({})", commas(&operands));
    let (inputs, indices, updates) = (&operands[..count], operands[count], &operands[count + 1..]);
    let (shape, update_shape) = (op.common_shape("inputs", inputs)?, op.common_shape("updates", updates)?);
    op.all_same(
        "updates",
        &Vec::from_iter(inputs.iter().map(|&input| Tensor { shape: update_shape, ..input })),
        updates,
    )?;
    let slices = Slices::new(op, "scatter_dimension_numbers", &SCATTER, [inputs[0], indices, updates[0]])?;
    let (limits, sizes) = (pick(shape, &slices.spanned_dims), pick(update_shape, &slices.window_dims));
    let fits = sizes.iter().zip(&limits).all(|(size, limit)| size <= limit);
    ensure!(op, fits, "needs sizes of at most {limits:?} in the 'update_window_dims', found {sizes:?}");
    op.or("unique_indices", false, Site::flag)?;
    let reducer = Reducer::new(op, 0, inputs)?;
    op.gives_each(shape, &reducer.elements)?;
    several(move |cx, operands| {
        let inputs = reducer.widen(cx, &operands[..count], shape);
        if update_shape.contains(&0) {
            return inputs;
        }
        let updates = reducer.widen(cx, &operands[count + 1..], update_shape);
        let scatter = Scatter { cx, slices: &slices, indices: operands[count], shape, update_shape };
        if let Some(results) = scatter.as_one_part(&inputs, &updates, &reducer, op.module) {
            return results;
        }
        Data::of_all(cx.k.edit_all(&cx.lazies(&inputs), |results| {
            scatter.for_each_update(|target, update| {
                let old = Vec::from_iter(results.iter().map(|result| result.read(target)));
                let new = reducer.combine(cx, &old, &Vec::from_iter(updates.iter().map(|values| values.at(update))));
                results.iter().zip(new).for_each(|(result, value)| result.write(target, value));
            });
        }))
    })
}

/// Emits loops over `shape`, but none of one trip.
fn for_each_index<'k>(b: Builder<'k>, shape: Shape<'k>, body: impl FnOnce(&[Expr<'k>])) {
    LoopEmitter::new(b, &shape).only(&shape.wide_dims()).fold((), |index, ()| body(index));
}

/// Where a scatter puts its updates.
#[derive(Clone, Copy)]
struct Scatter<'a, 'k> {
    cx: &'a Converter<'k>,
    slices: &'a Slices<'a>,
    indices: Data<'k>,
    shape: &'a [i64],
    update_shape: &'a [i64],
}

impl<'k> Scatter<'_, 'k> {
    /// The size of a slice in each dimension of the operand.
    fn part(&self) -> Vec<i64> {
        let (slices, mut part) = (self.slices, vec![1; self.shape.len()]);
        slices.spanned_dims.iter().zip(&slices.window_dims).for_each(|(&dim, &own)| part[dim] = self.update_shape[own]);
        part
    }

    /// Whether a slice that has this `start` in `dim` is known to lie inside the operand there.
    fn fits(&self, dim: usize, start: &AffineForm) -> bool {
        self.cx.counts.range(start).is_within(Interval::new(0, self.shape[dim] - self.part()[dim]))
    }

    /// The results, if there is one slice, which fits and replaces a part or covers the whole: `x.at[1:-1].set(y)`.
    fn as_one_part(
        &self,
        inputs: &[Data<'k>],
        updates: &[Data<'k>],
        reducer: &Reducer,
        module: &Module,
    ) -> Option<Vec<Data<'k>>> {
        let (Self { cx, slices, .. }, part) = (*self, self.part());
        let (is_whole, replaces) = (part == self.shape, reducer.is_replacement(module));
        if !slices.batch_dims.is_empty() || !(is_whole || replaces) {
            return None;
        }
        let start = slices.start(cx, self.indices, &[], None);
        let as_part = |update: &Data<'k>| match self.update_shape == part {
            true => *update,
            false => cx.tabulate(&part, |index| update.at(&pick(index, &slices.spanned_dims))),
        };
        start.iter().enumerate().all(|(dim, start)| self.fits(dim, start)).then(|| {
            let updates = Vec::from_iter(updates.iter().map(as_part));
            match (is_whole, replaces) {
                (false, _) => {
                    inputs.iter().zip(updates).map(|(&input, update)| overwrite(cx, input, &start, update)).collect()
                }
                (true, true) => updates,
                (true, false) => cx.tabulate_all(&part, |index| {
                    let [old, new] = [inputs, &updates].map(|all| Vec::from_iter(all.iter().map(|it| it.at(index))));
                    reducer.combine(cx, &old, &new)
                }),
            }
        })
    }

    /// Emits loops that give `body` each index in the operand that an update goes to, and the index of that update.
    ///
    /// A slice is clipped before the loops over it, so that they test nothing.
    fn for_each_update(&self, mut body: impl FnMut(&[Expr<'k>], &[Expr<'k>])) {
        let (Self { cx, slices, shape, .. }, part) = (*self, self.part());
        let (b, counts) = (cx.b, &cx.counts);
        for_each_index(b, shape_of(&pick(self.update_shape, &slices.batch_dims)), |batch| {
            let start = slices.start(cx, self.indices, batch, None);
            // The first offset that is inside, and how many are.
            let clip = |&dim: &usize| {
                // Further out than this, a start drops the whole slice just the same.
                let start = counts.clamp(start[dim].clone(), -part[dim], shape[dim]);
                let [first, end] = [0, shape[dim]].map(|edge| counts.clamp(start.times(-1).offset(edge), 0, part[dim]));
                let length = end.plus(-1, &first);
                (
                    first,
                    length.as_constant().map_or_else(|| counts.expr(&length).into(), |it| Extent::from(it as usize)),
                )
            };
            let mut apply_slice = || {
                let (firsts, lengths): (Vec<_>, Vec<_>) = slices.spanned_dims.iter().map(clip).unzip();
                for_each_index(b, Shape::new(lengths), |steps| {
                    let offsets =
                        Vec::from_iter(steps.iter().zip(&firsts).map(|(&step, first)| shifted(cx, step, first)));
                    body(&slices.within(cx, batch, &start, &offsets), &slices.among(batch, &offsets));
                });
            };
            let doubtful =
                (0..shape.len()).filter(|&dim| !slices.spanned_dims.contains(&dim) && !self.fits(dim, &start[dim]));
            match doubtful.map(|dim| counts.expr(&start[dim]).ult(shape[dim])).reduce(|all, is_inside| all & is_inside)
            {
                Some(is_inside) => b.if_then(is_inside, apply_slice),
                None => apply_slice(),
            }
        });
    }
}
