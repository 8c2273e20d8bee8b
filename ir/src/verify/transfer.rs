//! The rules of the `vector` ops that read or write a memref or tensor, and of `vector.mask`.

use super::shapes::Dim;
use super::{Check, SIGNED, Verified, ensure};
use crate::dialect::Access;
use crate::dialect::vector::*;
use crate::{AffineExpr, Type};

pub(super) fn verify(check: Check<'_>) -> Verified {
    match check.kind() {
        LOAD | STORE => check.access().and_then(|(_, base, vector)| contiguous(check, base, vector)),
        MASKEDLOAD | MASKEDSTORE | EXPANDLOAD | COMPRESSSTORE | GATHER | SCATTER => {
            let (access, base, vector) = check.access()?;
            check.same_elements(base, vector)?;
            access
                .fallback
                .into_iter()
                .try_for_each(|it| check.same("a pass-through vector", vector, check.module.ty(it)))?;
            [access.mask, access.lane_offsets]
                .into_iter()
                .flatten()
                .try_for_each(|it| check.same_shape(vector, check.module.ty(it)))
        }
        TRANSFER_READ | TRANSFER_WRITE => transfer(check),
        MASK => mask(check),
        _ => Ok(()),
    }
}

impl Check<'_> {
    /// The op must have an index for each dimension of its base. Gives the types of the base and the vector.
    fn access(self) -> Verified<(Access, Type, Type)> {
        let access = Access::of(self.module, self.op).expect(SIGNED);
        let base = self.module.ty(access.base);
        self.count("indices", self.shape(base).len(), access.index_range.len())?;
        let vector = match access.stored {
            Some(stored) => self.updates(base).map(|()| self.module.ty(stored))?,
            None => self.result(),
        };
        Ok((access, base, vector))
    }

    /// The mask of a verified transfer has the vector's dimensions that are no broadcast, in the base's order.
    fn transfer_mask(self, vector: Type) -> Vec<Dim> {
        let along = self.map("permutation_map").results().iter().zip(self.dims(vector));
        let mut dims = Vec::from_iter(
            along.filter_map(|(result, dim)| if let AffineExpr::Dim(k) = result { Some((k, dim)) } else { None }),
        );
        dims.sort_unstable_by_key(|&(k, _)| k);
        if dims.is_empty() { vec![Dim::UNIT] } else { dims.into_iter().map(|(_, dim)| dim).collect() }
    }
}

fn contiguous(check: Check<'_>, base: Type, vector: Type) -> Verified {
    let (module, memref) = (check.module, check.module.as_memref(base).expect(SIGNED));
    let is_single = module.as_vector(vector).is_some_and(|vector| vector.lanes() == 1 && vector.scalable.is_empty());
    let has_unit_stride = || memref.strided().is_some_and(|layout| layout.strides.last().is_none_or(|&last| last == 1));
    ensure!(check, is_single || has_unit_stride(), "needs a memref whose last stride is 1, found {}", check.show(base));
    if module.as_vector(memref.element).is_some() {
        return check.same("a vector", memref.element, vector);
    }
    let rank = check.shape(vector).len();
    ensure!(check, rank <= memref.shape.len(), "needs a memref of rank {rank} or more, found {}", check.show(base));
    check.same_elements(base, vector)
}

fn transfer(check: Check<'_>) -> Verified {
    let (module, (access, base, vector)) = (check.module, check.access()?);
    let (map, element, rank) = (check.map("permutation_map"), check.element(base), check.shape(base).len());
    // A base may hold whole vectors, which then make up the last dimensions of the one that is moved.
    let (lanes, inner) = (check.shape(vector), module.as_vector(element).map(|inner| &inner.shape[..]));
    let row_bits =
        |shape: &[i64], ty| i128::from(shape.last().copied().unwrap_or(1)) * i128::from(check.lane_width(ty));
    let is_data = inner.is_some() || module.width(element).is_some() || element == check.element(vector);
    let divides = row_bits(lanes, vector).checked_rem(row_bits(inner.unwrap_or_default(), element)) == Some(0);
    let moved = lanes.len().checked_sub(inner.map_or(0, <[i64]>::len)).filter(|_| is_data && divides);
    let Some(moved) = moved else {
        return check.fail(format_args!(
            "needs a vector of whole elements of {}, found {}",
            check.show(base),
            check.show(vector)
        ));
    };
    let fits = (map.dims(), map.symbols(), map.results().len()) == (rank, 0, moved);
    ensure!(check, fits, "needs a permutation map from {rank} dimensions to {moved}, found {map}");
    check.count("flags in 'in_bounds'", moved, check.list("in_bounds").len())?;
    let mut is_used = vec![false; rank];
    let projects = map.results().iter().all(|result| match *result {
        AffineExpr::Dim(k) => !std::mem::replace(&mut is_used[k as usize], true),
        _ => *result == AffineExpr::Constant(0) && access.stored.is_none(),
    });
    ensure!(check, projects, "needs a map whose results are distinct dimensions, or 0 in a read, found {map}");
    access.fallback.into_iter().try_for_each(|padding| check.same("padding", element, module.ty(padding)))?;
    let Some(mask) = access.mask else { return Ok(()) };
    ensure!(check, inner.is_none(), "needs a base of scalars to take a mask, found {}", check.show(base));
    check.has_dims("a mask", &check.transfer_mask(vector), module.ty(mask))
}

fn mask(check: Check<'_>) -> Verified {
    let (module, body) = (check.module, check.module.body(check.op, 0));
    check.takes(0, [])?;
    check.yields(0, check.types(check.results()))?;
    let Some(op) = module.previous_op(module.terminator(body)) else { return Ok(()) };
    ensure!(check, module.previous_op(op).is_none(), "needs one op to mask, found {}", module.ops(body).count() - 1);
    let (masked, name) = (Check { module, op }, module.name(op).escape_debug());
    ensure!(check, check.yielded(0) == masked.results(), "needs to yield the results of '{name}', found other values");
    if !matches!(masked.kind(), TRANSFER_READ | TRANSFER_WRITE | GATHER | SCATTER | REDUCTION) {
        ensure!(check, masked.kind().builtin_def().is_none(), "needs an op that can be masked, found '{name}'");
        return Ok(());
    }
    module.verify_op(op)?;
    let wanted = match masked.kind() {
        REDUCTION => check.dims(masked.operand(0)),
        GATHER | SCATTER => check.dims(masked.access()?.2),
        _ => masked.transfer_mask(masked.access()?.2),
    };
    check.has_dims("a mask", &wanted, check.operand(0))?;
    let &[passthru] = check.group(1) else { return Ok(()) };
    ensure!(
        check,
        matches!(masked.kind(), TRANSFER_READ | GATHER),
        "needs a read for its pass-through value, found '{name}'"
    );
    check.same("a pass-through value", masked.result(), module.ty(passthru))
}
