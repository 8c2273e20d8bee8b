//! `sort` and `top_k`.

use tightloop_ir::{Block, Expr, Module, Type, Value};
use tightloop_loop_emitter::{Array, LoopEmitter};

use crate::converter::{Converter, Data, Meaning, several, shape_of};
use crate::scalar;
use crate::site::{Checked, Site, ensure};
use crate::text::attributes::{COMPARISON, DIRECTION, Enumeration};
use crate::types::{Class, Element, Tensor};

/// Up to so many of the largest are kept in order while the row goes by. For more, the row is sorted.
const MAX_INSERTED: i64 = 64;
/// The most pairs of values that are compared to see whether a comparator treats its two sides alike.
const MAX_MIRRORED: u32 = 256;

/// It is stable whether or not that is asked for.
pub(crate) fn sort(op: Site<'_>) -> Checked<Meaning<'_>> {
    let inputs = op.all_operands()?;
    let shape = op.common_shape("inputs", &inputs)?;
    let elements = Vec::from_iter(inputs.iter().map(|input| input.element));
    op.gives_each(shape, &elements)?;
    op.or("is_stable", false, Site::flag)?;
    let (dim, rank) = (op.or("dimension", -1, Site::integer)?, shape.len() as i64);
    ensure!(op, (-rank..rank).contains(&dim), "needs 'dimension' to be from -{rank} to below {rank}, found {dim}");
    let pairs = Vec::from_iter(elements.iter().flat_map(|&element| [element; 2]));
    let comparator = op.scalar_body(0, &pairs, &[Element::BOOLEAN])?;
    several(move |cx, operands| {
        let (arrays, dim) = (cx.lazies(operands), dim.rem_euclid(rank) as usize);
        let compare =
            |a: &[_], b: &[_]| cx.apply(comparator, &Vec::from_iter(a.iter().zip(b).flat_map(|(&a, &b)| [a, b])))[0];
        let Some((key, order)) = Order::of(op.module, comparator) else {
            return Data::of_all(cx.k.sort_all(&arrays, dim, compare));
        };
        let keys = cx.zip(shape, operands, |elements| {
            let outcome = compare(elements, elements);
            order.key(if cx.has_failed() { outcome } else { cx.data(&[key])[0].scalar() })
        });
        Data::of_all(cx.k.sort_by_keys(cx.lazy(keys), &arrays, dim))
    })
}

/// How to sort single elements.
struct Order {
    element: Element,
    is_total: bool,
    is_descending: bool,
}

impl Order {
    /// If `comparator` computes the same from each side and compares the two: what it computes from the first.
    fn of(module: &Module, comparator: Block) -> Option<(Value, Self)> {
        let test = module.defining_op(module.operand(module.terminator(comparator), 0))?;
        let keyword = |name, all: &Enumeration| all.keyword(module, module.property(test, name)?);
        let (&[left, right], "stablehlo.compare") = (module.operands(test), module.name(test)) else { return None };
        let direction = keyword("comparison_direction", &DIRECTION).filter(|it| ["LT", "GT"].contains(it))?;
        let value = [left, right]
            .into_iter()
            .zip([right, left])
            .find(|&(a, b)| are_mirrored(module, comparator, a, b, &mut { MAX_MIRRORED }))?
            .0;
        Some((
            value,
            Self {
                element: Tensor::of(module, module.ty(value))
                    .filter(|_| module.parent_block(test) == Some(comparator))?
                    .element,
                is_total: keyword("compare_type", &COMPARISON) == Some("TOTALORDER"),
                is_descending: (direction == "GT") == (value == left),
            },
        ))
    }

    /// An integer whose order, taken as unsigned, is the one wanted of `x`.
    fn key<'k>(&self, x: Expr<'k>) -> Expr<'k> {
        let (element, sign) = (self.element, -1i64 << (self.element.width() - 1));
        let ascending = match element.class {
            _ if x.ty() == Type::I1 => x.ucast(Type::I8),
            // Adding zero makes both zeros the same. Without a total order, NaN may go anywhere.
            Class::Float => scalar::total_order_key(if self.is_total { x } else { x + 0 }, element) ^ sign,
            Class::Signed => x ^ sign,
            Class::Unsigned | Class::Boolean => x,
        };
        if self.is_descending { !ascending } else { ascending }
    }
}

/// Whether `a` follows from the first side of `comparator` alone, just as `b` does from the second.
fn are_mirrored(module: &Module, comparator: Block, a: Value, b: Value, budget: &mut u32) -> bool {
    let position = |value| module.arguments(comparator).iter().position(|&argument| argument == value);
    if let Some(first) = position(a) {
        return first % 2 == 0 && position(b) == Some(first + 1);
    } else if module.defining_block(a) != Some(comparator) {
        return a == b;
    }
    let (Some(x), Some(y), 1..) = (module.defining_op(a), module.defining_op(b), *budget) else { return false };
    *budget -= 1;
    let is_plain = |op| module.regions(op).is_empty() && module.results(op).len() == 1;
    (module.kind(x), module.ty(a), module.operands(x).len()) == (module.kind(y), module.ty(b), module.operands(y).len())
        && is_plain(x)
        && module.properties(x).eq(module.properties(y))
        && module
            .operands(x)
            .iter()
            .zip(module.operands(y))
            .all(|(&a, &b)| are_mirrored(module, comparator, a, b, budget))
}

/// The `k` largest of each row and their positions. Floats have their total order, and of equal elements the first wins.
pub(crate) fn top_k(op: Site<'_>) -> Checked<Meaning<'_>> {
    let ([x], count) = (op.operands()?, op.integer("k")?);
    let Some((&length, rows)) = x.shape.split_last() else { return op.fail(format_args!("needs a row, found {x}")) };
    ensure!(op, (0..=length).contains(&count), "needs 'k' to be from 0 to {length}, found {count}");
    let shape = [rows, &[count]].concat();
    op.gives_each(&shape, &[x.element, Element::I32])?;
    several(move |cx, operands| {
        let (b, dim) = (cx.b, rows.len());
        let order = Order { element: x.element, is_total: true, is_descending: true };
        if count > MAX_INSERTED {
            let (keys, positions) =
                (cx.zip(x.shape, operands, |it| order.key(it[0])), cx.tabulate(x.shape, |it| it[dim].cast(Type::I32)));
            let sorted = cx.k.sort_by_keys(cx.lazy(keys), &cx.lazies(&[operands[0], positions]), dim);
            return sorted.into_iter().map(|all| all.slice(dim, 0, count as usize).into()).collect();
        }
        let empty = [x.element, Element::I32].map(|element| cx.zeros(Tensor { shape: &shape, element }));
        Data::of_all(cx.k.edit_all(&cx.lazies(&empty), |best| {
            LoopEmitter::new(b, shape_of(rows)).for_each(|row| {
                b.range(0, length).no_vectorize().for_each(|at| {
                    insert(cx, best, row, count, at, operands[0].at(&[row, &[at][..]].concat()), &order);
                });
            });
        }))
    })
}

/// Puts `element`, which stands `at` that place of its `row`, among the `count` values and positions in `best`.
fn insert<'k>(
    cx: &Converter<'k>,
    best: &[Array<'k>],
    row: &[Expr<'k>],
    count: i64,
    at: Expr<'k>,
    element: Expr<'k>,
    order: &Order,
) {
    let (b, key, place) = (cx.b, order.key(element), |rank| [row, &[rank]].concat());
    let beats = |rank| key.ult(order.key(best[0].read(&place(rank)[..])));
    b.if_then(at.slt(count) | beats(b.index(count - 1)), || {
        let moves_up = |rank: Expr<'k>| rank.sgt(0) & beats((rank - 1).smax(0));
        let rank = b.while_loop(at.smin(count - 1), moves_up, |rank| {
            best.iter().for_each(|array| array.write(&place(rank)[..], array.read(&place(rank - 1)[..])));
            rank - 1
        });
        best.iter().zip([element, at.cast(Type::I32)]).for_each(|(array, it)| array.write(&place(rank)[..], it));
    });
}
