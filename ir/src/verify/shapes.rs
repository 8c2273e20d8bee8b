//! The rules that shaped types share: indices, dynamic sizes, slices and reshapes.

use std::fmt;

use super::{Check, SIGNED, Verified, ensure};
use crate::dialect::{Slice, reassociation};
use crate::text::{commas, or_unknown};
use crate::types::static_product;
use crate::{DYNAMIC, Type, Value};

/// One dimension of a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Dim {
    pub(super) size: i64,
    pub(super) is_scalable: bool,
}

impl Dim {
    pub(super) const UNIT: Self = Self { size: 1, is_scalable: false };
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_scalable { write!(f, "[{}]", self.size) } else { self.size.fmt(f) }
    }
}

/// Whether two sizes, strides or offsets can be equal at run time.
pub(super) fn may_equal(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

/// `[1, ?]`
pub(super) fn sizes(values: &[i64]) -> String {
    format!("[{}]", commas(values.iter().map(|&value| or_unknown(value))))
}

fn dynamic_count(values: &[i64]) -> usize {
    values.iter().filter(|&&value| value == DYNAMIC).count()
}

impl Check<'_> {
    /// The property `name` must have `length` entries, with one of `values` for each that is dynamic.
    pub(super) fn mixed(self, name: &str, length: usize, values: &[Value]) -> Verified {
        let list = self.integers(name);
        ensure!(self, list.len() == length, "needs {length} entries in '{name}', found {}", list.len());
        let wanted = dynamic_count(list);
        ensure!(self, wanted == values.len(), "needs {wanted} operands for '{name}', found {}", values.len());
        Ok(())
    }

    /// There must be one of `values` for each dynamic size of the result.
    pub(super) fn dynamic_sizes(self, values: &[Value]) -> Verified {
        self.count(
            "operands for the dynamic sizes of its result",
            dynamic_count(self.shape(self.result())),
            values.len(),
        )
    }

    /// The operand at `base` must be followed by its indices and nothing else, and hold elements of type `element`.
    pub(super) fn accesses(self, base: usize, element: Type) -> Verified {
        let ty = self.operand(base);
        self.count("indices", self.shape(ty).len(), self.operands().len() - base - 1)?;
        self.same("a value", self.element(ty), element)
    }

    pub(super) fn same_elements(self, a: Type, b: Type) -> Verified {
        let holds = self.element(a) == self.element(b);
        ensure!(self, holds, "needs one element type, found {} and {}", self.show(a), self.show(b));
        Ok(())
    }

    /// `a` and `b` must hold the same elements, in shapes that can be equal at run time.
    pub(super) fn compatible(self, a: Type, b: Type) -> Verified {
        let holds = match (self.module.shape(a), self.module.shape(b)) {
            (Some(a), Some(b)) => a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| may_equal(a, b)),
            _ => true,
        };
        ensure!(self, holds, "needs shapes that can be equal, found {} and {}", self.show(a), self.show(b));
        self.same_elements(a, b)
    }

    /// The rule of `memref.dim` and `tensor.dim`.
    pub(super) fn has_dimensions(self) -> Verified {
        let ty = self.operand(0);
        ensure!(self, self.module.shape(ty) != Some(&[]), "needs a source with dimensions, found {}", self.show(ty));
        Ok(())
    }

    /// The op must have this many offsets, sizes and strides.
    pub(super) fn slice(self, lengths: [usize; 3]) -> Verified<Slice> {
        let first = Slice::first_segment(self.kind()).expect(SIGNED);
        for (position, name) in Slice::PROPERTIES.into_iter().enumerate() {
            self.mixed(name, lengths[position], self.group(first + position))?;
            let list = self.integers(name);
            let is_allowed = |&value: &i64| value >= 0 || value == DYNAMIC || name == "static_strides";
            ensure!(self, list.iter().all(is_allowed), "needs '{name}' not to be negative, found {}", sizes(list));
        }
        Ok(Slice::of(self.module, self.op).expect(SIGNED))
    }

    /// The op's slice must lie in `whole` as far as constants tell, and be a `part` once some unit sizes are dropped.
    pub(super) fn slices(self, whole: Type, part: Type) -> Verified<Slice> {
        let shape = self.shape(whole);
        let slice = self.slice([shape.len(); 3])?;
        self.same_elements(whole, part)?;
        let fits = slice.kept_dims(self.shape(part)).is_some();
        ensure!(
            self,
            fits,
            "needs a slice of shape {}, less any unit sizes, found {}",
            sizes(&slice.shape()),
            self.show(part)
        );
        for (dim, &bound) in shape.iter().enumerate().filter(|&(_, &bound)| bound != DYNAMIC) {
            let [offset, size, stride] =
                [&slice.offsets, &slice.sizes, &slice.strides].map(|list| list[dim].or_dynamic());
            let is_known = ![offset, size, stride].contains(&DYNAMIC);
            let last = if is_known { offset as i128 + (size as i128 - 1) * stride as i128 } else { 0 };
            let reached = last.max(offset.into());
            let holds = offset == DYNAMIC || reached < bound.into();
            ensure!(self, holds, "needs its slice to stay below {bound} in dimension {dim}, found index {reached}");
        }
        Ok(slice)
    }

    /// The op's groups must join the dimensions of `expanded`, in order, into those of `collapsed`.
    pub(super) fn reshapes(self, expanded: Type, collapsed: Type) -> Verified<Vec<Vec<usize>>> {
        self.same_elements(expanded, collapsed)?;
        let (fine, coarse) = (self.shape(expanded), self.shape(collapsed));
        let covers = |groups: &Vec<Vec<usize>>| {
            let are_in_order = groups.iter().flatten().copied().eq(0..fine.len()) && !groups.contains(&Vec::new());
            groups.len() == coarse.len() && (are_in_order || groups.is_empty())
        };
        let Some(groups) = reassociation(self.module, self.op).filter(covers) else {
            let found = self.module.display_attr(self.property("reassociation"));
            return self.fail(format_args!(
                "needs {} dimensions, in order, in {} groups, found {found}",
                fine.len(),
                coarse.len()
            ));
        };
        let is_single = fine.iter().all(|&size| size == 1 || size == DYNAMIC && self.module.is_tensor(expanded));
        ensure!(
            self,
            !groups.is_empty() || is_single,
            "needs only unit sizes beside rank 0, found {}",
            self.show(expanded)
        );
        let joined =
            Vec::from_iter(groups.iter().map(|group| group.iter().map(|&dim| fine[dim]).fold(1, static_product)));
        ensure!(self, joined == coarse, "needs the collapsed shape {}, found {}", sizes(&joined), self.show(collapsed));
        Ok(groups)
    }

    /// The `output_shape` of an `expand_shape` must agree with its result.
    pub(super) fn output_shape(self) -> Verified {
        let (shape, stated) = (self.shape(self.result()), self.integers("static_output_shape"));
        self.mixed("static_output_shape", shape.len(), self.group(1))?;
        let agrees = shape.iter().zip(stated).all(|(&size, &stated)| size == stated || size == DYNAMIC);
        ensure!(self, agrees, "needs the output shape {} of its result, found {}", sizes(shape), sizes(stated));
        let is_negative = stated.iter().any(|&size| size < 0 && size != DYNAMIC);
        ensure!(self, !is_negative, "needs an output shape that is not negative, found {}", sizes(stated));
        Ok(())
    }
}
