//! The rules of the `vector` ops that work on values. For those that touch memory see `transfer`.

use super::shapes::Dim;
use super::{Check, SIGNED, Verified, ensure, transfer};
use crate::dialect::vector::*;
use crate::op_def::Family;
use crate::text::commas;
use crate::{CombiningKind, DYNAMIC, Type};

pub(super) fn verify(check: Check<'_>) -> Verified {
    match check.kind() {
        BROADCAST => broadcast(check),
        STEP => {
            check.count("dimension", 1, check.shape(check.result()).len())?;
            check.same("lanes", Type::INDEX, check.element(check.result()))
        }
        FROM_ELEMENTS => {
            check.is_fixed(check.result())?;
            check.each_element("operands", check.result(), check.operands())
        }
        TO_ELEMENTS => check.each_element("results", check.operand(0), check.results()),
        EXTRACT => check.part(check.operand(0), check.result(), check.group(1)),
        INSERT => {
            check.same("a result", check.operand(1), check.result())?;
            check.part(check.result(), check.operand(0), check.group(2))
        }
        EXTRACT_STRIDED_SLICE => extract_slice(check),
        INSERT_STRIDED_SLICE => insert_slice(check),
        SHUFFLE => shuffle(check),
        SHAPE_CAST => {
            let (from, to) = (check.operand(0), check.result());
            let lanes = |ty| check.module.as_vector(ty).map(|vector| (vector.lanes(), vector.scalable.len()));
            ensure!(
                check,
                lanes(from) == lanes(to),
                "needs equally many lanes, found {} and {}",
                check.show(from),
                check.show(to)
            );
            check.same_elements(from, to)
        }
        BITCAST => bitcast(check),
        TRANSPOSE => {
            let (dims, order) = (check.dims(check.operand(0)), check.integers("permutation"));
            let mut sorted = order.to_vec();
            sorted.sort_unstable();
            let holds = sorted.into_iter().eq(0..dims.len() as i64);
            ensure!(check, holds, "needs a permutation of {} dimensions, found {order:?}", dims.len());
            check.gives(check.operand(0), &Vec::from_iter(order.iter().map(|&dim| dims[dim as usize])))
        }
        FMA => check.all_of_one_type(),
        REDUCTION => reduction(check),
        PRINT if check.has("stringLiteral") => {
            let is_alone = check.operands().is_empty() && !check.has("punctuation");
            ensure!(check, is_alone, "needs a string to stand alone, found a value or punctuation beside it");
            Ok(())
        }
        CREATE_MASK => check.count("operands", check.shape(check.result()).len().max(1), check.operands().len()),
        CONSTANT_MASK => constant_mask(check),
        _ => transfer::verify(check),
    }
}

impl Check<'_> {
    /// The dimensions of a vector; any other type has none.
    pub(super) fn dims(self, ty: Type) -> Vec<Dim> {
        let Some(vector) = self.module.as_vector(ty) else { return Vec::new() };
        let dim = |(dim, &size)| Dim { size, is_scalable: vector.scalable.binary_search(&dim).is_ok() };
        vector.shape.iter().enumerate().map(dim).collect()
    }

    /// `what` must be a vector with the dimensions `wanted`.
    pub(super) fn has_dims(self, what: &str, wanted: &[Dim], found: Type) -> Verified {
        ensure!(
            self,
            self.dims(found) == wanted,
            "needs {what} of shape ({}), found {}",
            commas(wanted),
            self.show(found)
        );
        Ok(())
    }

    /// The result must have the elements of `source`, and the dimensions `wanted`.
    fn gives(self, source: Type, wanted: &[Dim]) -> Verified {
        self.same_elements(source, self.result())?;
        self.has_dims("a result", wanted, self.result())
    }

    fn is_fixed(self, ty: Type) -> Verified {
        let is_scalable = self.module.as_vector(ty).is_some_and(|vector| !vector.scalable.is_empty());
        ensure!(self, !is_scalable, "needs a vector of fixed size, found {}", self.show(ty));
        Ok(())
    }

    /// `part` must be a lane of `whole` or a vector of such lanes.
    fn holds(self, whole: Type, part: Type) -> Verified {
        let lane = self.module.as_vector(part).map_or(part, |vector| vector.element);
        self.same("lanes", self.element(whole), lane)
    }

    /// `part` must be what stands in `whole` at the op's position.
    fn part(self, whole: Type, part: Type, dynamic: &[crate::Value]) -> Verified {
        let (dims, position) = (self.dims(whole), self.integers("static_position"));
        self.mixed("static_position", position.len(), dynamic)?;
        ensure!(self, position.len() <= dims.len(), "needs at most {} indices, found {}", dims.len(), position.len());
        for (&index, dim) in position.iter().zip(&dims) {
            let is_inside = index == DYNAMIC || (-1..dim.size).contains(&index);
            ensure!(self, is_inside, "needs an index below {}, or -1 for poison, found {index}", dim.size);
        }
        ensure!(
            self,
            self.module.shape(part) != Some(&[]),
            "needs a scalar in place of a 0-D vector, found {}",
            self.show(part)
        );
        self.holds(whole, part)?;
        self.has_dims("a part", &dims[position.len()..], part)
    }

    /// `size` lanes from `offset` on must lie in `dim`. A scalable dimension can only be taken whole.
    fn spans(self, dim: Dim, offset: i64, size: i64) -> Verified {
        let is_inside = offset >= 0 && size >= 1 && size <= dim.size - offset && (!dim.is_scalable || size == dim.size);
        ensure!(self, is_inside, "needs a slice within a dimension of {dim}, found {size} lanes from {offset} on");
        Ok(())
    }

    fn has_unit_strides(self, count: usize) -> Verified {
        let strides = self.list("strides");
        ensure!(self, strides == vec![1; count], "needs {count} strides of 1, found {strides:?}");
        Ok(())
    }
}

fn broadcast(check: Check<'_>) -> Verified {
    let (source, result) = (check.operand(0), check.result());
    check.holds(result, source)?;
    let (from, to) = (check.dims(source), check.dims(result));
    let stretches =
        from.len() <= to.len() && from.iter().rev().zip(to.iter().rev()).all(|(a, b)| a == b || *a == Dim::UNIT);
    ensure!(
        check,
        stretches,
        "needs a source whose sizes are 1 or the last of {}, found {}",
        check.show(result),
        check.show(source)
    );
    Ok(())
}

fn extract_slice(check: Check<'_>) -> Verified {
    let (mut dims, offsets, sizes) = (check.dims(check.operand(0)), check.list("offsets"), check.list("sizes"));
    ensure!(check, offsets.len() <= dims.len(), "needs at most {} offsets, found {}", dims.len(), offsets.len());
    check.count("sizes", offsets.len(), sizes.len())?;
    check.has_unit_strides(offsets.len())?;
    for (dim, (offset, size)) in dims.iter_mut().zip(offsets.into_iter().zip(sizes)) {
        check.spans(*dim, offset, size)?;
        dim.size = size;
    }
    check.gives(check.operand(0), &dims)
}

fn insert_slice(check: Check<'_>) -> Verified {
    let (part, whole, offsets) = (check.dims(check.operand(0)), check.dims(check.operand(1)), check.list("offsets"));
    check.same("a result", check.operand(1), check.result())?;
    check.same_elements(check.operand(0), check.result())?;
    check.count("offsets", whole.len(), offsets.len())?;
    check.has_unit_strides(part.len())?;
    let Some(leading) = whole.len().checked_sub(part.len()) else {
        return check.fail(format_args!("needs a slice of rank {} at most, found {}", whole.len(), part.len()));
    };
    for (position, (&dim, offset)) in whole.iter().zip(offsets).enumerate() {
        let Some(inner) = position.checked_sub(leading).map(|position| part[position]) else {
            check.spans(Dim { is_scalable: false, ..dim }, offset, 1)?;
            continue;
        };
        ensure!(
            check,
            inner.is_scalable == dim.is_scalable,
            "needs dimensions that scale alike, found {inner} in {dim}"
        );
        check.spans(dim, offset, inner.size)?;
    }
    Ok(())
}

fn shuffle(check: Check<'_>) -> Verified {
    let (first, second, mask) = (check.operand(0), check.operand(1), check.integers("mask"));
    check.is_fixed(first).and_then(|()| check.is_fixed(second))?;
    check.same_elements(first, second)?;
    let (a, b) = (check.dims(first), check.dims(second));
    let are_alike = a.len() == b.len() && a.get(1..) == b.get(1..);
    ensure!(
        check,
        are_alike,
        "needs shapes that differ only in their first size, found {} and {}",
        check.show(first),
        check.show(second)
    );
    let rows = [&a, &b].map(|dims| dims.first().map_or(1, |dim| dim.size));
    let rows = rows[0].saturating_add(rows[1]);
    if let Some(index) = mask.iter().find(|index| !(-1..rows).contains(index)) {
        return check.fail(format_args!("needs indices below {rows}, or -1 for poison, found {index}"));
    }
    check.gives(first, &[&[Dim { size: mask.len() as i64, ..Dim::UNIT }], a.get(1..).unwrap_or_default()].concat())
}

fn bitcast(check: Check<'_>) -> Verified {
    let (from, to) = (check.operand(0), check.result());
    let rows = |ty| {
        let mut dims = check.dims(ty);
        let (rank, last) = (dims.len(), dims.pop().unwrap_or(Dim::UNIT));
        (rank, dims, last.is_scalable, i128::from(last.size) * i128::from(check.lane_width(ty)))
    };
    ensure!(
        check,
        rows(from) == rows(to),
        "needs the same rows, of equally many bits, found {} and {}",
        check.show(from),
        check.show(to)
    );
    Ok(())
}

impl Check<'_> {
    /// The bits of an element of `ty`. Those that are no numbers are taken to be pointers.
    pub(super) fn lane_width(self, ty: Type) -> u32 {
        self.module.width(self.element(ty)).unwrap_or(64)
    }
}

fn reduction(check: Check<'_>) -> Verified {
    let (module, source, kind) = (check.module, check.operand(0), CombiningKind::of(check.module, check.op));
    ensure!(check, check.shape(source).len() <= 1, "needs a vector of rank 0 or 1, found {}", check.show(source));
    let lane = check.element(source);
    check.same("a result", lane, check.result())?;
    check.types(check.group(1)).try_for_each(|start| check.same("a value to start from", lane, start))?;
    let is_float = module.as_float(lane).is_some();
    let fits = (kind.op_kind(is_float).family() == Family::FloatBinary) == is_float && module.width(lane).is_some();
    ensure!(check, fits, "needs lanes that '{}' works on, found {}", kind.keyword(), check.show(lane));
    Ok(())
}

fn constant_mask(check: Check<'_>) -> Verified {
    let (mut dims, sizes) =
        (check.dims(check.result()), check.module.as_integers(check.property("mask_dim_sizes")).expect(SIGNED));
    dims.resize(dims.len().max(1), Dim::UNIT);
    check.count("sizes", dims.len(), sizes.len())?;
    if sizes.iter().all(|&size| size == 0) {
        return Ok(());
    }
    ensure!(check, !sizes.contains(&0), "needs every size to be 0 if one is, found {sizes:?}");
    dims.into_iter().zip(sizes).try_for_each(|(dim, &size)| check.spans(dim, 0, size))
}
