//! Arrays that are made by changing others, one element after another: updates, scatters and scans.
//!
//! Each takes over the temporary that holds its operand, if there is one, so a chain of them copies nothing. Whatever
//! reads the operand later still sees its old elements: the planner keeps those that are needed.

use tightloop_ir::{Expr, InsertionPoint, Outcome, Type, Value};

use super::reduce::{at_least_single, interleave};
use super::{KernelBuilder, Lazy, Origin};
use crate::stage::create_temporary;
use crate::{Array, Index, LoopEmitter, Shape};

impl KernelBuilder {
    /// [`Lazy::edit`] of several arrays at once.
    #[track_caller]
    pub fn edit_all<'k, R: Outcome<'k, Values = ()>>(
        &'k self,
        arrays: &[Lazy<'k>],
        change: impl FnOnce(&[Array<'k>]) -> R,
    ) -> R::Of<Vec<Lazy<'k>>> {
        let b = self.builder();
        let temporaries = b.on_behalf_of_caller(|| self.temporaries_holding(arrays));
        let changed = change(&temporaries).into_result();
        if changed.is_err() {
            b.fail("the code that changes an array failed, and is unfinished");
        }
        let read = |(array, temporary): (&Lazy<'k>, _)| self.contents(temporary, array.element_type());
        R::from_result(changed.map(|()| b.on_behalf_of_caller(|| arrays.iter().zip(&temporaries).map(read).collect())))
    }

    /// A temporary for each array, which holds its elements and may be changed.
    pub(super) fn temporaries_holding<'k>(&'k self, arrays: &[Lazy<'k>]) -> Vec<Array<'k>> {
        let mut copies = Vec::new();
        let hold = |&array: &Lazy<'k>| {
            let (element, shape) = (array.element_type(), array.shape());
            let taken = array.check_kernel(self).then(|| array.take_temporary()).flatten();
            taken
                .map(|memref| Array::from_parts(self.builder().expr(memref), element.signless(), shape.clone()))
                .unwrap_or_else(|| {
                    let fresh = self.temporary(element, &shape);
                    copies.push((array, fresh.base().value()));
                    fresh
                })
        };
        let temporaries = arrays.iter().map(hold).collect();
        if !self.builder().has_failed() {
            self.write(copies);
        }
        temporaries
    }

    /// A row-major temporary whose elements are yet to be written.
    pub(super) fn temporary<'k>(&'k self, element: Type, shape: &Shape<'k>) -> Array<'k> {
        let (b, element) = (self.builder(), element.signless());
        let (extents, _) = shape.detach(b);
        let memref = b.rewrite(|rewriter| create_temporary(rewriter, element, &extents));
        Array::from_parts(b.expr(memref), element, shape.extents().into())
    }

    /// The array that `temporary` holds now, which may take it over.
    pub(super) fn contents<'k>(&'k self, temporary: &Array<'k>, element: Type) -> Lazy<'k> {
        let memref = temporary.base().value();
        self.snapshot(memref, element, temporary.shape(), Origin::Temporary(memref))
    }
}

/// Changes.
impl<'k> Lazy<'k> {
    /// This array as the code of `change` leaves it, which may read and write its elements in any order.
    #[track_caller]
    pub fn edit<R: Outcome<'k, Values = ()>>(self, change: impl FnOnce(&Array<'k>) -> R) -> R::Of<Self> {
        R::from_result(self.kernel.edit_all(&[self], |arrays| change(&arrays[0]).into_result()).map(|edited| edited[0]))
    }

    /// This array with `values` in the part that begins at `starts`. If that part sticks out, the kernel stops with an
    /// error.
    #[track_caller]
    pub fn update_slice(self, starts: &[Expr<'k>], values: Self) -> Self {
        let (b, rank) = (self.builder(), self.rank());
        if [starts.len(), values.rank()] != [rank; 2] {
            let found = format!("{} starts and values of shape {}", starts.len(), values.shape());
            return self.refuse(format!("expected a part of rank {rank}, found {found}"));
        }
        b.on_behalf_of_caller(|| {
            self.require_sign_of(values);
            self.edit(|target| {
                each_element(values, |index, value| {
                    target.write(&Vec::from_iter(index.iter().zip(starts).map(|(&at, &start)| at + start))[..], value);
                });
            })
        })
    }

    /// The reverse of [`Self::gather`]: each of `values` goes to the entry of dimension `dim` that `indices` picks, and
    /// becomes what `combine` makes of the element there and itself. They go in row-major order, and are broadcast to
    /// the shape that the gather would have. An index out of range stops the kernel with an error.
    #[track_caller]
    pub fn scatter(
        self,
        dim: usize,
        indices: Self,
        values: Self,
        combine: impl Fn(Expr<'k>, Expr<'k>) -> Expr<'k>,
    ) -> Self {
        let (b, own, picked) = (self.builder(), self.shape(), indices.shape());
        let host = b.client();
        self.along(&own, &[dim], || {
            self.require_sign_of(values);
            let shape = [&own.extents()[..dim], picked.extents(), &own.extents()[dim + 1..]].concat();
            let values = values.broadcast(&shape[..]);
            self.edit(|target| {
                each_element(values, |index, value| {
                    let (leading, rest) = index.split_at(dim);
                    let (picking, trailing) = rest.split_at(picked.rank());
                    let place = [leading, &[indices.coordinate(picking)], trailing].concat();
                    let old = target.read(&place[..]);
                    target.write(&place[..], b.on_behalf_of(host, || combine(old, value)));
                });
            })
        })
    }

    /// How often each number below `bins` occurs among these integers, as `I64`. Others are not counted.
    #[track_caller]
    pub fn histogram(self, bins: impl Into<crate::Extent<'k>>) -> Self {
        let (b, bins) = (self.builder(), Shape::new([bins]));
        b.on_behalf_of_caller(|| {
            self.kernel.full(&bins, Type::I64, 0).edit(|counts| {
                LoopEmitter::new(b, self.shape()).for_each(|index| {
                    let bin = self.coordinate(index);
                    b.if_then(bin.ult(bins.extents()[0].expr(b)), || counts.write(bin, counts.read(bin) + 1));
                });
            })
        })
    }

    /// The running results along `dim`: the first element, then what `combine` makes of the last result and the next.
    #[track_caller]
    pub fn scan<R: Outcome<'k, Values = Expr<'k>>>(
        self,
        dim: usize,
        combine: impl FnOnce(Expr<'k>, Expr<'k>) -> R,
    ) -> R::Of<Self> {
        let (b, own, host) = (self.builder(), self.shape(), self.builder().client());
        let combine = |last, next| b.on_behalf_of(host, || combine(last, next)).into_result();
        if !own.check_dims(b, &[dim]) {
            return R::from_result(Ok(self));
        }
        let (end, [outer, inner]) =
            (self.size(dim), [&own.extents()[..dim], &own.extents()[dim + 1..]].map(Shape::from));
        let along_rows = |results: &Array<'k>, outer: &Index<'k>| {
            let place = |at| interleave(outer, &[dim], &[at]);
            if inner.rank() > 0 {
                return b.range(1, end).for_each(|at| {
                    LoopEmitter::new(b, inner).fold((), |inner, ()| {
                        let [last, here] = [at - 1, at].map(|at| [&place(at)[..], inner].concat());
                        combine(results.read(&last[..]), results.read(&here[..])).map(|it| results.write(&here[..], it))
                    })
                });
            }
            // Along the last dimension the last result stays in a register.
            b.if_then(end.sgt(0), || {
                let scanned = b.range(1, end).fold(results.read(&place(b.index(0))[..]), |at, last| {
                    combine(last, results.read(&place(at)[..])).inspect(|&it| results.write(&place(at)[..], it))
                });
                scanned.map(drop)
            })
        };
        R::from_result(b.on_behalf_of_caller(|| {
            self.edit(|results| LoopEmitter::new(b, outer).fold((), |outer, ()| along_rows(results, outer)))
        }))
    }

    /// The running sums along `dim`, added in order, of the type that [`Self::sum`] gives.
    #[track_caller]
    pub fn cumsum(self, dim: usize) -> Self {
        let ty = self.total_type();
        self.builder().on_behalf_of_caller(|| self.cast(at_least_single(ty)).scan(dim, |sum, next| sum + next).cast(ty))
    }

    /// The temporary that holds this array, if no other has taken it and no loop lies between there and here.
    fn take_temporary(self) -> Option<Value> {
        let (Origin::Temporary(memref), array) = self.with_node(|node| (node.origin, node.array)) else { return None };
        let is_here = self.builder().rewrite(|rewriter| {
            rewriter.defining_block(array).is_some_and(|block| rewriter.point() == InsertionPoint::End(block))
        });
        is_here.then(|| {
            self.kernel.nodes.borrow_mut()[self.node].origin = Origin::Memory;
            memref
        })
    }
}

/// Runs the code of `body` for each index of `array` and the element there, in row-major order. A few elements are
/// all read first, by constant indices, so that they can stay in registers.
fn each_element<'k>(array: Lazy<'k>, body: impl Fn(&Index<'k>, Expr<'k>)) {
    let (b, shape) = (array.builder(), Shape::from(array.shape().extents()));
    let Some(indices) = crate::stage::few_indices(&shape.detach(b).0) else {
        return LoopEmitter::new(b, &shape).only(&shape.wide_dims()).for_each(|index| body(index, array.within(index)));
    };
    let indices = Vec::from_iter(indices.into_iter().map(|index| Index::new(b, index)));
    let elements = Vec::from_iter(indices.iter().map(|index| array.within(index)));
    indices.iter().zip(elements).for_each(|(index, element)| body(index, element));
}
