//! Arrays that are made of no others.

use tightloop_interfaces::{Element, ElementType, Scalar};
use tightloop_ir::dialect::memref;
use tightloop_ir::{Attr, AttrKind, Expr, Layout, NewOp, Operand, Type};

use super::{KernelBuilder, Lazy, Origin};
use crate::Shape;

/// Constants.
impl KernelBuilder {
    /// The array of `shape` that has `value` everywhere.
    #[track_caller]
    pub fn full<'k>(&'k self, shape: impl Into<Shape<'k>>, element: Type, value: impl Operand<'k>) -> Lazy<'k> {
        let b = self.builder();
        let shape: Shape<'k> = shape.into();
        b.on_behalf_of_caller(|| self.map(shape, |_| b.constant(element, value)).typed(element))
    }

    /// The array of `shape` whose elements count along dimension `dim`, from 0.
    #[track_caller]
    pub fn iota<'k>(&'k self, shape: impl Into<Shape<'k>>, element: Type, dim: usize) -> Lazy<'k> {
        let (b, shape): (_, Shape<'k>) = (self.builder(), shape.into());
        let is_valid = shape.check_dims(b, &[dim]);
        let count = |index: &[Expr<'k>]| if is_valid { index[dim].cast(element) } else { b.index(0) };
        b.on_behalf_of_caller(|| self.map(shape, |index| count(index)).typed(element))
    }

    /// The array of `sizes` that holds `values`, in row-major order. They become part of the kernel.
    #[track_caller]
    pub fn constant<T: Element>(&self, sizes: &[usize], element: Type, values: &[T]) -> Lazy<'_> {
        let b = self.builder();
        let count = sizes.iter().try_fold(1usize, |count, &size| count.checked_mul(size));
        if count != Some(values.len()) || sizes.iter().any(|&size| i64::try_from(size).is_err()) {
            b.fail(format!("expected the elements of an array of {sizes:?}, found {}", values.len()));
        }
        if !b.rewrite(|module| ElementType::of(module, element)).is_some_and(|held| held.accepts(T::TYPE)) {
            let expected = b.rewrite(|module| module.display_type(element).to_string());
            b.fail(format!("expected elements of type {expected}, found {}", T::TYPE));
        }
        if b.has_failed() {
            return self.full((), Type::I1, false);
        }
        let bits = values.iter().map(|&value| Scalar::from(value).bits()).collect();
        let attr = b.rewrite(|module| {
            let ty = module.tensor_type(&signed(sizes), element.signless());
            module.intern_attr(AttrKind::Dense(ty, bits))
        });
        self.of_attr(attr, element, sizes)
    }

    /// The array that `attr` holds, which is of a tensor type with `sizes` and signless elements.
    #[doc(hidden)]
    #[track_caller]
    pub fn of_attr(&self, attr: Attr, element: Type, sizes: &[usize]) -> Lazy<'_> {
        let (func, constants) = (self.func, &mut *self.constants.borrow_mut());
        let memref = self.builder().rewrite(|rewriter| {
            let (ty, count) =
                (rewriter.memref_type(&signed(sizes), element.signless(), Layout::Identity), constants.len());
            let symbol = *constants.entry(attr).or_insert_with(|| {
                let name = format!("{}.constant.{count}", func.name(rewriter));
                let global = NewOp::new(memref::GLOBAL)
                    .property("sym_name", rewriter.string_attr(&name))
                    .property("sym_visibility", rewriter.string_attr("private"))
                    .property("type", rewriter.intern_attr(AttrKind::Type(ty)))
                    .property("initial_value", attr)
                    .property("constant", rewriter.unit_attr());
                rewriter.within(rewriter.top_level(), |rewriter| rewriter.create(global));
                rewriter.symbol_attr(&name)
            });
            rewriter.create_value(NewOp::new(memref::GET_GLOBAL).property("name", symbol), ty)
        });
        self.snapshot(memref, element, &sizes.into(), Origin::Memory)
    }
}

fn signed(sizes: &[usize]) -> Vec<i64> {
    sizes.iter().map(|&size| size as i64).collect()
}
