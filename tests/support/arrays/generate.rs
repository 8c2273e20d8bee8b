//! Makes a program over arrays of `i32`, each step from the results of earlier ones.

use tightloop::emitter::Extent;
use tightloop::{Edge, Emit, KernelBuilder, Lazy, Placement, Shape, Type};

use crate::support::random::Random;

/// The shape and the elements of an argument.
pub(super) type Input = (Vec<usize>, Vec<i32>);

const SIZES: [usize; 13] = [0, 1, 1, 2, 3, 3, 4, 5, 7, 9, 17, 35, 70];
const MAX_ELEMENTS: usize = 400;
const MAX_RANK: usize = 4;

/// An array, and the sizes that it will have.
#[derive(Clone)]
struct Known<'k>(Lazy<'k>, Vec<usize>);

impl<'k> Known<'k> {
    /// `array`, which has these sizes.
    fn like(&self, array: Lazy<'k>) -> Self {
        Self(array, self.1.clone())
    }

    /// `array`, which has these sizes but for `sizes` in place of dimension `dim`.
    fn with(&self, array: Lazy<'k>, dim: usize, sizes: &[usize]) -> Self {
        Self(array, [&self.1[..dim], sizes, &self.1[dim + 1..]].concat())
    }

    fn extent(&self, dim: usize) -> Extent<'k> {
        self.0.shape().extents()[dim]
    }
}

pub(super) struct Generator<'k, 'p> {
    k: &'k KernelBuilder,
    random: Random,
    /// Is asked for each array, and has its own random numbers, so that it cannot change the program.
    place: &'p mut dyn FnMut() -> Option<Placement>,
    arrays: Vec<Known<'k>>,
    depth: usize,
}

impl<'k, 'p> Generator<'k, 'p> {
    pub(super) fn new(k: &'k KernelBuilder, seed: u64, place: &'p mut dyn FnMut() -> Option<Placement>) -> Self {
        Self { k, random: Random::new(seed), place, arrays: Vec::new(), depth: 0 }
    }

    /// Builds the whole kernel, and gives arguments for it.
    pub(super) fn program(mut self) -> Vec<Input> {
        let (k, mut sizes) = (self.k, Vec::new());
        for _ in 0..self.random.pick(&[1, 2, 2, 2, 3]) {
            let (size, room) = (self.random.pick(&SIZES), MAX_ELEMENTS / sizes.iter().product::<usize>().max(1));
            sizes.push(size.min(room));
        }
        let dynamic_share = self.random.pick(&[0.0, 0.5, 1.0]);
        let inputs = Vec::from_iter((0..1 + self.random.below(2)).map(|number| {
            // Sizes of one value have one name, so that any two that are equal may meet.
            let mut extent = |&size: &usize| match self.random.fraction() < dynamic_share {
                true => Extent::from(k.dim(&format!("n{size}"))),
                false => size.into(),
            };
            let shape = Shape::new(Vec::from_iter(sizes.iter().map(&mut extent)));
            let shape = if self.random.below(2) == 0 { shape.contiguous() } else { shape };
            let input = k.input(&format!("x{number}"), Type::I32, shape);
            self.arrays.push(Known(input, sizes.clone()));
            (sizes.clone(), (0..sizes.iter().product()).map(|_| self.random.below(19) as i32 - 9).collect())
        }));
        let steps = 2 + self.random.below(8);
        let last = self.steps(steps);
        if self.random.below(2) == 0 {
            k.output("y", last.0)
        } else {
            k.dense_output("y", last.0)
        }
        if self.random.below(3) == 0 {
            k.output("z", self.pick().0);
        }
        if self.random.below(4) == 0 {
            let any = self.pick();
            k.returns(any.0.sum(&Vec::from_iter(0..any.1.len())).at(()));
        }
        if self.random.below(4) == 0 {
            let input = self.arrays[0].clone();
            k.update(input.0, self.partner(&input));
        }
        inputs
    }

    fn steps(&mut self, count: usize) -> Known<'k> {
        for _ in 0..count {
            let x = self.pick();
            let made = self
                .step(&x)
                .filter(|made| made.1.len() <= MAX_RANK && made.1.iter().product::<usize>() <= MAX_ELEMENTS);
            let made = made.unwrap_or_else(|| x.like(x.0 * 3 - 1));
            let placed = (self.place)().map_or(made.0, |placement| made.0.placed(placement));
            self.arrays.push(made.like(placed));
        }
        self.arrays[self.arrays.len() - 1].clone()
    }

    /// Mostly the latest array.
    fn pick(&mut self) -> Known<'k> {
        let back = if self.random.below(3) > 0 { 0 } else { self.random.below(self.arrays.len()) };
        self.arrays[self.arrays.len() - 1 - back].clone()
    }

    /// One of the arrays that have the sizes of `x`, with the very extents of `x`.
    fn partner(&mut self, x: &Known<'k>) -> Lazy<'k> {
        let alike = Vec::from_iter(self.arrays.iter().filter(|other| other.1 == x.1).map(|other| other.0));
        let other = if alike.is_empty() { x.0 } else { self.random.pick(&alike) };
        if self.random.below(2) == 0 {
            other.reshape(x.0.shape())
        } else {
            self.k.map(x.0.shape(), |index| other.at(index))
        }
    }

    fn step(&mut self, x: &Known<'k>) -> Option<Known<'k>> {
        if x.1.is_empty() {
            let other = self.random.pick(&self.arrays);
            return Some(other.like(other.0 - x.0));
        }
        let dim = self.random.below(x.1.len());
        match self.random.below(12) {
            0 | 1 => Some(x.like(self.elementwise(x))),
            2..=4 => self.view(x, dim),
            5 | 6 => self.reduction(x, dim),
            7 | 8 => self.window(x, dim),
            9 | 10 => self.change(x, dim),
            _ => self.control(x),
        }
    }

    fn elementwise(&mut self, x: &Known<'k>) -> Lazy<'k> {
        let (k, other, x) = (self.k, self.partner(x), x.0);
        match self.random.below(6) {
            0 => x + other,
            1 => x * other - x,
            2 => x.gt(other).select(x, other ^ 5),
            // Costly, so that it is stored when it is shared.
            3 => x / 3 + other % 5 + x / 7,
            // It would fault on the elements that are never read.
            4 => {
                let quotient = (100 / other).map(|it| it + 1);
                k.map(x.shape(), |i| k.builder().if_else(other.at(i).ne(0), || quotient.at(i), || x.at(i)))
            }
            _ => x.maximum(other).zip(x, |high, x| high - k.ashr(x, 1)),
        }
    }

    fn view(&mut self, x: &Known<'k>, dim: usize) -> Option<Known<'k>> {
        let (k, size, rank) = (self.k, x.1[dim], x.1.len());
        Some(match self.random.below(9) {
            0 => {
                let mut order = Vec::from_iter(0..rank);
                order.swap(dim, self.random.below(rank));
                Known(x.0.transpose(&order), order.iter().map(|&dim| x.1[dim]).collect())
            }
            1 => x.like(x.0.reverse(&[dim])),
            2 => {
                let [start, cut] = [0; 2].map(|_| self.random.below(size.min(5) / 2 + 1));
                let end = if x.extent(dim).as_static().is_some() {
                    Extent::from(size - cut)
                } else {
                    (x.0.size(dim) - cut).into()
                };
                x.with(x.0.slice(dim, start, end), dim, &[size - start - cut])
            }
            3 => x.with(x.0.step_by(dim, 2), dim, &[size.div_ceil(2)]),
            4 => x.with(x.0.pad(dim, 2, 1, 7), dim, &[size + 3]),
            5 if size > 1 && self.random.below(2) == 0 => {
                let (seam, end) = (1 + self.random.below(size - 1), x.extent(dim));
                let parts = [x.0.slice(dim, seam, end), x.0.slice(dim, 0, seam), x.0.slice(dim, 0, 1).reverse(&[0])];
                x.with(k.concatenate(dim, &parts), dim, &[size + 1])
            }
            5 => x.with(k.concatenate(dim, &[self.partner(x), x.0]), dim, &[size * 2]),
            6 if dim + 1 < rank => {
                let mut extents = x.0.shape().extents().to_vec();
                let merged = match [x.extent(dim), x.extent(dim + 1)].map(Extent::as_static) {
                    [Some(rows), Some(columns)] => Extent::from(rows * columns),
                    _ => (x.0.size(dim) * x.0.size(dim + 1)).into(),
                };
                extents.splice(dim..dim + 2, [merged]);
                let flat =
                    Known(x.0.reshape(&extents[..]), [&x.1[..dim], &[size * x.1[dim + 1]], &x.1[dim + 2..]].concat());
                if self.random.below(2) == 0 {
                    flat
                } else {
                    x.like((flat.0.reverse(&[dim]) + flat.0).reshape(x.0.shape()))
                }
            }
            7 => {
                let picks = self.partner(x).abs().sum(&Vec::from_iter(1..rank));
                // Now and then one is out of range.
                let slack = usize::from(self.random.below(8) == 0);
                let picks = picks.map(|pick| pick.urem((x.0.size(dim) + slack).smax(1).cast(Type::I32)));
                x.with(x.0.gather(dim, picks), dim, &[x.1[0]])
            }
            _ => {
                let wide = x.0.insert_dim(dim);
                let mut extents = wide.shape().extents().to_vec();
                extents[dim] = 3.into();
                x.with(wide * k.iota(&extents[..], Type::I32, dim), dim, &[3, size])
            }
        })
    }

    fn reduction(&mut self, x: &Known<'k>, dim: usize) -> Option<Known<'k>> {
        let (rank, other) = (x.1.len(), self.partner(x));
        Some(match self.random.below(8) {
            0 => x.with(x.0.sum(&[dim]), dim, &[]),
            1 => Known(x.0.sum(&Vec::from_iter(0..rank)), Vec::new()),
            2 => x.like(other - x.0.max(&[dim]).insert_dim(dim)),
            3 => x.like(x.0 * x.0.reduce(&[dim], 1, |all, next| all * 3 + next).insert_dim(dim)),
            4 if x.1[dim] > 0 => x.with(x.0.argmax(dim).cast(Type::I32), dim, &[]),
            5 if rank >= 2 => x.with(x.0.matmul(other.t()), rank - 1, &[x.1[rank - 2]]),
            6 if rank >= 2 => x.like(x.0.matmul(other.t().matmul(x.0))),
            _ => x.with(x.0.gt(other).sum(&[dim]).cast(Type::I32), dim, &[]),
        })
    }

    fn window(&mut self, x: &Known<'k>, dim: usize) -> Option<Known<'k>> {
        let edge = self.random.pick(&[Edge::Valid, Edge::Zero, Edge::Clamp, Edge::Reflect, Edge::Wrap]);
        let (length, size, step) = (x.1[dim], 2 + self.random.below(3), 1 + self.random.below(2));
        let starts = if edge == Edge::Valid { length.saturating_sub(size - 1) } else { length };
        let only = |value| Vec::from_iter((0..x.1.len()).map(|it| if it == dim { value } else { 1 }));
        Some(match self.random.below(5) {
            0 | 1 => x.with(x.0.correlate(&[1, -2, 3, 5][..size], dim, edge), dim, &[starts]),
            2 => x.with(x.0.max_pool(&only(size), &only(step), edge), dim, &[starts.div_ceil(step)]),
            3 => x.with(x.0.windows(dim, size, step, edge).sum(&[x.1.len()]), dim, &[starts.div_ceil(step)]),
            _ if length > 0 && edge != Edge::Valid => {
                let (k, wide) = (self.k, x.0.extend(dim, 1, 2, edge));
                x.like(k.map(x.0.shape(), |i| wide.at(i) - wide.at(i.shifted(dim, 3)) * 2))
            }
            _ => return None,
        })
    }

    fn change(&mut self, x: &Known<'k>, dim: usize) -> Option<Known<'k>> {
        let (k, size, other) = (self.k, x.1[dim], self.partner(x));
        Some(x.like(match self.random.below(6) {
            0 => x.0.cumsum(dim),
            1 => x.0.sort(dim) - other,
            2 => x.0.argsort(dim).cast(Type::I32),
            3 if size > 0 => {
                let picks = k.map([x.extent(dim)], |i| (i[0] * 3 + 1).urem(x.0.size(dim)));
                x.0.scatter(dim, picks, other, |old, new| old * 2 + new)
            }
            _ if size > 0 => {
                let count = 1 + self.random.below(size.min(4));
                let [from, to] = [0; 2].map(|_| self.random.below(size - count + 1));
                let starts = Vec::from_iter((0..x.1.len()).map(|it| k.builder().index(if it == dim { to } else { 0 })));
                x.0.update_slice(&starts, other.slice(dim, from, from + count) + 1)
            }
            _ => return None,
        }))
    }

    fn control(&mut self, x: &Known<'k>) -> Option<Known<'k>> {
        if self.depth == 2 {
            return None;
        }
        let (k, other, count) = (self.k, self.partner(x), self.random.below(4));
        let made = match self.random.below(3) {
            0 => k.repeat(count, [x.0, other], |_, [a, b]| {
                let next = self.body(x, &[b, a]);
                if count % 2 == 0 { [next, a] } else { [next, b + next] }
            })[count % 2],
            1 => {
                let step = |(left, a): (Lazy<'k>, Lazy<'k>)| (left - 1, self.body(x, &[a]));
                k.iterate((k.full((), Type::I32, count), x.0), |(left, _)| left.gt(0), step).1
            }
            _ => {
                let holds = other.sum(&Vec::from_iter(0..x.1.len())).gt(0).at(());
                k.choose(holds, || self.body(x, &[x.0]), || other)
            }
        };
        Some(x.like(made))
    }

    /// An array like `x` from a few steps inside a region, where `carried` are like it too.
    fn body(&mut self, x: &Known<'k>, carried: &[Lazy<'k>]) -> Lazy<'k> {
        let (outer, steps) = (self.arrays.len(), 1 + self.random.below(3));
        self.arrays.extend(carried.iter().map(|&array| x.like(array)));
        self.depth += 1;
        let last = self.steps(steps);
        let result = match last.1 == x.1 {
            true => last.0.reshape(x.0.shape()),
            false => self.partner(x) + last.0.sum(&Vec::from_iter(0..last.1.len())),
        };
        self.depth -= 1;
        self.arrays.truncate(outer);
        result
    }
}
