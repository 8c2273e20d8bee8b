//! Pooling, and its gradient.

use tightloop_ir::{Expr, Type};
use tightloop_loop_emitter::LoopEmitter;

use super::padding::{Window, padded};
use super::reducer::Reducer;
use crate::converter::{Converter, Data, Meaning, several, shape_of, single};
use crate::site::{Checked, Site};
use crate::types::{Element, Tensor};

fn windows(op: Site<'_>, x: Tensor<'_>) -> Checked<Vec<Window>> {
    let sizes = op.per_dim("window_dimensions", x.rank(), 1)?;
    Window::all(op, x.shape, &sizes, ["window_strides", "base_dilations", "window_dilations"])
}

fn places(windows: &[Window]) -> Vec<i64> {
    windows.iter().map(|window| window.count()).collect()
}

/// Folds `body` over the padded indices of the window at `place`, in row-major order.
fn fold_window<'k>(
    cx: &Converter<'k>,
    windows: &[Window],
    place: &[Expr<'k>],
    inits: Vec<Expr<'k>>,
    mut body: impl FnMut(&[Expr<'k>], Vec<Expr<'k>>) -> Vec<Expr<'k>>,
) -> Vec<Expr<'k>> {
    let sizes = Vec::from_iter(windows.iter().map(|window| window.size));
    LoopEmitter::new(cx.b, shape_of(&sizes)).fold(inits, |offsets, held| {
        let coordinate = |dim: usize| windows[dim].coordinate(place[dim], offsets[dim]);
        body(&Vec::from_iter((0..windows.len()).map(coordinate)), held)
    })
}

pub(crate) fn reduce_window(op: Site<'_>) -> Checked<Meaning<'_>> {
    let (x, reducer) = Reducer::with_inits(op)?;
    let windows = windows(op, x)?;
    op.gives_each(&places(&windows), &reducer.elements)?;
    let is_separable = reducer.is_commutative(op.module);
    several(move |cx, operands| {
        let (inputs, inits) = reducer.split(cx, operands, x.shape);
        if let ([input], Some(scan)) = (&inputs[..], Scan::of(&windows)) {
            let scanned = scan.run(cx, *input, &reducer);
            return vec![cx.tabulate(x.shape, |index| reducer.combine(cx, &inits, &[scanned.at(index)])[0])];
        }
        let paddings = Vec::from_iter(windows.iter().map(|window| window.padding));
        let inputs =
            Vec::from_iter(inputs.iter().zip(&inits).map(|(&input, &init)| padded(cx, input, &paddings, init)));
        if let ([input], true) = (&inputs[..], is_separable) {
            let (mut shape, mut pooled) = (Vec::from_iter(windows.iter().map(|it| it.padding.padded_size())), *input);
            for (dim, &window) in windows.iter().enumerate().rev() {
                shape[dim] = window.count();
                pooled = pool_along(cx, pooled, &shape, dim, window, &reducer);
            }
            return vec![cx.tabulate(&shape, |place| reducer.combine(cx, &inits, &[pooled.at(place)])[0])];
        }
        cx.tabulate_all(&places(&windows), |place| {
            fold_window(cx, &windows, place, inits, |index, held| {
                reducer.combine(cx, &held, &Vec::from_iter(inputs.iter().map(|input| input.at(index))))
            })
        })
    })
}

/// The array of `shape` that combines each window of `input` along one dimension. One after another, the dimensions cost
/// the sum of a window's sizes rather than their product.
fn pool_along<'k>(
    cx: &Converter<'k>,
    input: Data<'k>,
    shape: &[i64],
    dim: usize,
    window: Window,
    reducer: &Reducer,
) -> Data<'k> {
    /// A longer window is a loop.
    const MAX_WRITTEN_OUT: i64 = 8;
    cx.tabulate(shape, |place| {
        let element =
            |offset| input.at(&[&place[..dim], &[window.coordinate(place[dim], offset)], &place[dim + 1..]].concat());
        let with = |held, offset| reducer.combine(cx, &[held], &[element(offset)])[0];
        let first = element(cx.b.index(0));
        match window.size {
            ..=MAX_WRITTEN_OUT => (1..window.size).fold(first, |held, offset| with(held, cx.b.index(offset))),
            size => cx.b.range(1, size).fold(first, |offset, held| with(held, offset)),
        }
    })
}

/// Windows that each hold all the elements up to their own, or from it on. That is how JAX writes `cumsum` and its kin,
/// and taken literally it costs quadratic time.
struct Scan {
    dim: usize,
    is_backwards: bool,
}

impl Scan {
    fn of(windows: &[Window]) -> Option<Self> {
        let is_dense = |window: &Window| (window.stride, window.dilation, window.padding.dilation) == (1, 1, 1);
        let mut sliding = windows.iter().enumerate().filter(|(_, window)| window.size > 1 || !window.padding.is_none());
        let (Some((dim, &Window { size, padding, .. })), None) = (sliding.next(), sliding.next()) else { return None };
        let is_one_sided = [(size - 1, 0), (0, size - 1)].contains(&(padding.low, padding.high));
        (windows.iter().all(is_dense) && size >= padding.size && is_one_sided)
            .then_some(Self { dim, is_backwards: padding.high > 0 })
    }

    fn run<'k>(&self, cx: &Converter<'k>, input: Data<'k>, reducer: &Reducer) -> Data<'k> {
        let (input, dim) = (cx.lazy(input), self.dim);
        Data::from(match self.is_backwards {
            false => input.scan(dim, |held, next| reducer.combine(cx, &[held], &[next])[0]),
            true => {
                input.reverse(&[dim]).scan(dim, |held, next| reducer.combine(cx, &[next], &[held])[0]).reverse(&[dim])
            }
        })
    }
}

/// Padding is never selected, so a window that holds nothing else scatters nothing.
pub(crate) fn select_and_scatter(op: Site<'_>) -> Checked<Meaning<'_>> {
    let [x, source, init] = op.operands()?;
    let windows = windows(op, x)?;
    op.same("a source", Tensor { shape: &places(&windows), ..x }, source)?;
    op.same("an initial value", Tensor::scalar(x.element), init)?;
    let (select, reducer) = (op.scalar_body(0, &[x.element; 2], &[Element::BOOLEAN])?, Reducer::new(op, 1, &[x])?);
    op.gives(x.shape, reducer.elements[0])?;
    single(move |cx, operands| {
        let b = cx.b;
        // Whether any element is selected, its value, and its coordinates.
        let mut nothing = vec![b.constant(Type::I1, false), b.constant(x.element.ty, 0)];
        nothing.extend(vec![b.index(0); x.rank()]);
        let selected = cx.tabulate_all(source.shape, |place| {
            fold_window(cx, &windows, place, nothing, |index, held| {
                let mut conditions = Vec::new();
                let coordinates =
                    windows.iter().zip(index).map(|(window, &at)| window.padding.source(at, &mut conditions));
                let (coordinates, yes) = (Vec::from_iter(coordinates), b.constant(Type::I1, true));
                let challenge = || {
                    let value = operands[0].at(&coordinates);
                    let stays = held[0] & cx.apply(select, &[held[1], value])[0];
                    let challenger = [yes, value].into_iter().chain(coordinates.iter().copied());
                    Vec::from_iter(held.iter().zip(challenger).map(|(&old, new)| stays.select(old, new)))
                };
                b.if_else(conditions.into_iter().fold(yes, |all, condition| all & condition), challenge, || {
                    held.clone()
                })
            })
        });
        let (values, init) =
            (reducer.widen(cx, &operands[1..2], source.shape)[0], reducer.widen(cx, &operands[2..], &[])[0]);
        Data::from(cx.lazy(cx.splat(x.shape, init.scalar())).edit(|result| {
            LoopEmitter::new(b, shape_of(source.shape)).for_each(|place| {
                let (is_any, target) =
                    (selected[0].at(place), Vec::from_iter(selected[2..].iter().map(|it| it.at(place))));
                b.if_then(is_any, || {
                    result.write(&target[..], reducer.combine(cx, &[result.read(&target[..])], &[values.at(place)])[0]);
                });
            });
        }))
    })
}
