//! Ops that read or replace a rectangular part of a tensor, and how two such parts relate.

use tightloop_ir::dialect::{Access, Mixed, Slice, tensor, vector};
use tightloop_ir::{AffineExpr, DYNAMIC, Diagnostic, Interface, Module, Op, OpKind};

use crate::index::AffineForm;

/// An op without effects whose one result is a part of a tensor.
pub trait SubsetExtraction: Sync + 'static {
    /// The position of the tensor among the operands.
    fn source(&self, module: &Module, op: Op) -> usize;

    /// The part that is read; `None` if the op cannot say.
    fn subset(&self, module: &Module, op: Op) -> Option<Subset>;
}

/// An op without effects whose one result is a tensor with a part replaced.
pub trait SubsetInsertion: Sync + 'static {
    /// The position of the new contents among the operands.
    fn source(&self, module: &Module, op: Op) -> usize;

    /// The position of the tensor among the operands.
    fn destination(&self, module: &Module, op: Op) -> usize;

    /// The part that is replaced; `None` if the op cannot say.
    fn subset(&self, module: &Module, op: Op) -> Option<Subset>;
}

/// A rectangular part of a tensor, and how the value that is read from it or written to it is arranged.
#[derive(Clone, Debug)]
pub struct Subset {
    spans: Vec<Span>,
    /// For each dimension of the value, the dimension of the tensor that it runs along.
    order: Vec<usize>,
    is_exact: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Span {
    offset: AffineForm,
    size: AffineForm,
    stride: AffineForm,
}

impl Subset {
    /// Exactly the elements of `slice`. `order` gives, for each dimension of the value, the dimension of the tensor
    /// that it runs along; those that it leaves out must have size 1.
    pub fn new(module: &Module, slice: &Slice, order: &[usize]) -> Self {
        let form = |&index| AffineForm::of(module, index);
        let spans = slice.offsets.iter().zip(&slice.sizes).zip(&slice.strides);
        let spans =
            spans.map(|((offset, size), stride)| Span { offset: form(offset), size: form(size), stride: form(stride) });
        Self { spans: spans.collect(), order: order.into(), is_exact: true }
    }

    /// Some of these elements, or not each of them once: for an access that is masked, padded or broadcast.
    #[must_use]
    pub fn inexact(self) -> Self {
        Self { is_exact: false, ..self }
    }

    /// Whether the value and these elements correspond one to one.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// Whether every element of `other` is proven to be one of these.
    pub fn covers(&self, other: &Self) -> bool {
        self.is_exact && self.spans == other.spans
    }

    /// Whether both are the same elements in the same arrangement, so that reading one gives what writing the other put.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        self.covers(other) && other.is_exact && self.order == other.order
    }

    /// Whether the two are proven to have no element in common.
    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.spans.iter().zip(&other.spans).any(|(a, b)| a.ends_before(b) || b.ends_before(a) || a.interleaves(b))
    }

    /// The part that a tensor slice op names.
    #[doc(hidden)]
    pub fn of_slice(module: &Module, op: Op) -> Option<Self> {
        let slice = Slice::of(module, op)?;
        let part = if module.kind(op) == tensor::EXTRACT_SLICE { module.result(op) } else { module.operand(op, 0) };
        Some(Self::new(module, &slice, &slice.kept_dims(module.shape(module.ty(part))?)?))
    }

    /// The part that a transfer, or the extraction or insertion of one element, names.
    fn of_access(module: &Module, op: Op) -> Option<Self> {
        let access = Access::of(module, op)?;
        let shape = &module.as_tensor(module.ty(access.base))?.shape;
        let offsets: Vec<Mixed> = access.indices(module, op).iter().map(|&index| index.into()).collect();
        let ones = vec![Mixed::Constant(1); offsets.len()];
        let (mut slice, mut order) = (Slice { offsets, sizes: ones.clone(), strides: ones }, Vec::new());
        let is_masked = access.mask.is_some() || module.parent_op(op).is_some_and(|op| module.kind(op) == vector::MASK);
        let mut is_exact = !is_masked;
        if let Some(transfer) = vector::Transfer::new(module, op) {
            let lanes = module.as_vector(module.ty(transfer.vector(module))).filter(|ty| ty.scalable.is_empty())?;
            let dims = transfer.permutation_map(module).results().iter().zip(transfer.in_bounds(module));
            for ((expr, promised), &count) in dims.zip(&lanes.shape) {
                let AffineExpr::Dim(dim) = *expr else {
                    is_exact = false;
                    continue;
                };
                let dim = dim as usize;
                let fits = |first: i64| shape[dim] != DYNAMIC && (0..=shape[dim] - count).contains(&first);
                is_exact &= promised || slice.offsets[dim].as_constant(module).is_some_and(fits);
                slice.sizes[dim] = count.into();
                order.push(dim);
            }
        }
        Some(Self { is_exact, ..Self::new(module, &slice, &order) })
    }
}

impl Span {
    fn ends_before(&self, other: &Self) -> bool {
        let (Some(stride @ 1..), Some(1..)) = (self.stride.as_constant(), other.stride.as_constant()) else {
            return false;
        };
        let last = self.offset.clone().plus(stride, &self.size).plus(-stride, &1.into());
        other.offset.minus(&last).is_some_and(|gap| gap > 0)
    }

    /// Whether both take every n-th index, but start at different remainders.
    fn interleaves(&self, other: &Self) -> bool {
        let stride = self.stride.as_constant().filter(|&stride| stride > 1 && self.stride == other.stride);
        stride.zip(self.offset.minus(&other.offset)).is_some_and(|(stride, distance)| distance % stride != 0)
    }
}

/// The built-in ops, which all keep their operands in the same places.
struct Builtin(fn(&Module, Op) -> Option<Subset>);

impl SubsetExtraction for Builtin {
    fn source(&self, _: &Module, _: Op) -> usize {
        0
    }

    fn subset(&self, module: &Module, op: Op) -> Option<Subset> {
        self.0(module, op)
    }
}

impl SubsetInsertion for Builtin {
    fn source(&self, _: &Module, _: Op) -> usize {
        0
    }

    fn destination(&self, _: &Module, _: Op) -> usize {
        1
    }

    fn subset(&self, module: &Module, op: Op) -> Option<Subset> {
        self.0(module, op)
    }
}

impl Interface for dyn SubsetExtraction {
    fn builtin(kind: OpKind) -> Option<&'static Self> {
        match kind {
            tensor::EXTRACT_SLICE => Some(&Builtin(Subset::of_slice)),
            tensor::EXTRACT | vector::TRANSFER_READ => Some(&Builtin(Subset::of_access)),
            _ => None,
        }
    }

    fn verify(&self, module: &Module, op: Op) -> Result<(), Diagnostic> {
        let source = module.operands(op).get(self.source(module, op));
        if module.results(op).len() == 1 && source.is_some_and(|&source| module.is_tensor(module.ty(source))) {
            return Ok(());
        }
        Err(module.invalid(op, "extracts a subset, so it needs one result and a tensor as its source operand"))
    }
}

impl Interface for dyn SubsetInsertion {
    fn builtin(kind: OpKind) -> Option<&'static Self> {
        match kind {
            tensor::INSERT_SLICE => Some(&Builtin(Subset::of_slice)),
            tensor::INSERT | vector::TRANSFER_WRITE => Some(&Builtin(Subset::of_access)),
            _ => None,
        }
    }

    fn verify(&self, module: &Module, op: Op) -> Result<(), Diagnostic> {
        let (operands, source, destination) =
            (module.operands(op), self.source(module, op), self.destination(module, op));
        let ty = operands.get(destination).map(|&tensor| module.ty(tensor)).filter(|&ty| module.is_tensor(ty));
        if source < operands.len()
            && source != destination
            && ty.is_some_and(|ty| module.types_of(module.results(op)) == [ty])
        {
            return Ok(());
        }
        Err(module.invalid(op, "inserts a subset, so it needs a source, a tensor and one result of that tensor's type"))
    }
}
