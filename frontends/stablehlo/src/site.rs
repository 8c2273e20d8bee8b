//! The parts of one op, checked as they are read. Nothing here assumes that the op, or any in its regions, is valid.

use std::fmt::Display;

use tightloop_ir::internal::text::commas;
use tightloop_ir::{Attr, AttrKind, Block, Diagnostic, DiagnosticKind, Module, Op, Type, Value};

use crate::types::{self, Class, Element, MAX_SIZE, Tensor};

pub(crate) type Checked<T = ()> = Result<T, Diagnostic>;

/// The op that ends every region.
pub(crate) const RETURN: &str = "stablehlo.return";

/// An op in its module.
#[derive(Clone, Copy)]
pub(crate) struct Site<'m> {
    pub(crate) module: &'m Module,
    pub(crate) op: Op,
    /// The entries of one of its structured attributes, which stand in for its properties.
    fields: Option<&'m [(String, Attr)]>,
}

/// Returns an error unless the condition holds. The message follows the op's name.
macro_rules! ensure {
    ($site:expr, $holds:expr, $($message:tt)*) => {{
        let holds: bool = $holds;
        if !holds {
            return $site.fail(format_args!($($message)*));
        }
    }};
}
pub(crate) use ensure;

/// Operands and results.
impl<'m> Site<'m> {
    pub(crate) fn new(module: &'m Module, op: Op) -> Self {
        Self { module, op, fields: None }
    }

    #[cold]
    pub(crate) fn fail<T>(self, message: impl Display) -> Checked<T> {
        Err(self.module.invalid(self.op, message))
    }

    /// The op goes past [`MAX_SIZE`] with `what`.
    #[cold]
    pub(crate) fn too_large<T>(self, what: impl Display) -> Checked<T> {
        let message = format!("'{}' has {what}, more than the limit of 2^48", self.module.name(self.op));
        Err(self.module.diagnostic(DiagnosticKind::Limit, self.module.location(self.op), message))
    }

    /// `ty` must be one that tightloop runs.
    pub(crate) fn supports(self, ty: Type) -> Checked {
        match Tensor::of(self.module, ty) {
            Some(tensor) if tensor.is_too_large() => self.too_large(format_args!("the elements of a {tensor}")),
            Some(_) => Ok(()),
            None => match &types::leaves(self.module, ty)[..] {
                [leaf] if *leaf == ty => {
                    let (shown, reason) = (self.module.display_type(ty), types::why_unsupported(self.module, ty));
                    Err(self.module.unsupported(self.op, format_args!("is unsupported for {shown}: {reason}")))
                }
                leaves => leaves.iter().try_for_each(|&leaf| self.supports(leaf)),
            },
        }
    }

    pub(crate) fn operand_types(self) -> Vec<Type> {
        self.module.types_of(self.module.operands(self.op))
    }

    pub(crate) fn result_types(self) -> Vec<Type> {
        self.module.types_of(self.module.results(self.op))
    }

    pub(crate) fn tensors(self, values: &[Value]) -> Checked<Vec<Tensor<'m>>> {
        let tensor = |&value| {
            let ty = self.module.ty(value);
            self.supports(ty)?;
            let found = self.module.display_type(ty);
            Tensor::of(self.module, ty).map_or_else(|| self.fail(format_args!("needs a tensor, found {found}")), Ok)
        };
        values.iter().map(tensor).collect()
    }

    pub(crate) fn all_operands(self) -> Checked<Vec<Tensor<'m>>> {
        self.tensors(self.module.operands(self.op))
    }

    pub(crate) fn operands<const N: usize>(self) -> Checked<[Tensor<'m>; N]> {
        self.exactly("operands", self.all_operands()?)
    }

    pub(crate) fn result(self) -> Checked<Tensor<'m>> {
        self.exactly("results", self.tensors(self.module.results(self.op))?).map(|[result]| result)
    }

    pub(crate) fn exactly<T, const N: usize>(self, what: &str, items: Vec<T>) -> Checked<[T; N]> {
        items.try_into().or_else(|items: Vec<T>| self.fail(format_args!("needs {N} {what}, found {}", items.len())))
    }

    /// The one result must have this shape and element type.
    pub(crate) fn gives(self, shape: &[i64], element: Element) -> Checked<Tensor<'m>> {
        let result = self.result()?;
        self.same("a result", Tensor { shape, element }, result).map(|()| result)
    }

    /// The results must have this shape, and one of `elements` each.
    pub(crate) fn gives_each(self, shape: &[i64], elements: &[Element]) -> Checked {
        let wanted = Vec::from_iter(elements.iter().map(|&element| Tensor { shape, element }));
        self.all_same("results", &wanted, &self.tensors(self.module.results(self.op))?)
    }

    pub(crate) fn same(self, what: &str, wanted: Tensor<'_>, found: Tensor<'_>) -> Checked {
        ensure!(self, wanted == found, "needs {what} of type {wanted}, found {found}");
        Ok(())
    }

    pub(crate) fn all_same(self, what: &str, wanted: &[Tensor<'_>], found: &[Tensor<'_>]) -> Checked {
        ensure!(self, wanted == found, "needs {what} of types ({}), found ({})", commas(wanted), commas(found));
        Ok(())
    }

    /// [`Self::all_same`] for types that may be tuples.
    pub(crate) fn same_types(self, what: &str, wanted: &[Type], found: &[Type]) -> Checked {
        let show = |types: &[Type]| commas(types.iter().map(|&ty| self.module.display_type(ty))).to_string();
        ensure!(self, wanted == found, "needs {what} of types ({}), found ({})", show(wanted), show(found));
        Ok(())
    }

    /// The shape of `tensors`, of which there must be one at least.
    pub(crate) fn common_shape(self, what: &str, tensors: &[Tensor<'m>]) -> Checked<&'m [i64]> {
        let Some(first) = tensors.first() else { return self.fail(format_args!("needs {what}, found none")) };
        let is_common = tensors.iter().all(|tensor| tensor.shape == first.shape);
        ensure!(self, is_common, "needs {what} of one shape, found ({})", commas(tensors));
        Ok(first.shape)
    }

    pub(crate) fn of_class(self, what: &str, tensor: Tensor<'_>, classes: &[Class]) -> Checked {
        let wanted = || Vec::from_iter(classes.iter().map(Class::to_string)).join(" or ");
        ensure!(self, classes.contains(&tensor.element.class), "needs {what} of {}, found {tensor}", wanted());
        Ok(())
    }
}

/// Regions.
impl<'m> Site<'m> {
    /// The one block of the region at `position`, and the values that it returns.
    pub(crate) fn block(self, position: usize) -> Checked<(Block, &'m [Value])> {
        let module = self.module;
        let blocks = module.blocks(module.regions(self.op)[position]).to_vec();
        let [block] = self.exactly("block in each region", blocks)?;
        match module.last_op(block) {
            Some(last) if module.name(last) == RETURN => Ok((block, module.operands(last))),
            last => {
                let found = last.map_or("no op", |last| module.name(last)).escape_debug();
                self.fail(format_args!("needs region #{position} to end with '{RETURN}', found {found}"))
            }
        }
    }

    /// The block of the region at `position`, which must take and return these types.
    pub(crate) fn body(self, position: usize, takes: &[Type], returns: &[Type]) -> Checked<Block> {
        let (module, (block, returned)) = (self.module, self.block(position)?);
        let taken = module.types_of(module.arguments(block));
        self.same_types(&format!("region #{position} to take arguments"), takes, &taken)?;
        self.same_types(&format!("region #{position} to return values"), returns, &module.types_of(returned))?;
        Ok(block)
    }

    /// [`Self::body`] for a function of single elements.
    pub(crate) fn scalar_body(self, position: usize, takes: &[Element], returns: &[Element]) -> Checked<Block> {
        let (block, returned) = self.block(position)?;
        for (verb, elements, values) in
            [("take arguments", takes, self.module.arguments(block)), ("return values", returns, returned)]
        {
            let wanted = Vec::from_iter(elements.iter().map(|&element| Tensor::scalar(element)));
            self.all_same(&format!("region #{position} to {verb}"), &wanted, &self.tensors(values)?)?;
        }
        Ok(block)
    }
}

/// Properties.
impl<'m> Site<'m> {
    pub(crate) fn find(self, name: &str) -> Option<Attr> {
        match self.fields {
            Some(fields) => fields.iter().find(|field| field.0 == name).map(|field| field.1),
            None => self.module.property(self.op, name),
        }
    }

    /// What `read` makes of the property `name`, which must be `what`.
    pub(crate) fn property<T>(
        self,
        name: &str,
        what: impl Display,
        read: impl FnOnce(Attr) -> Option<T>,
    ) -> Checked<T> {
        let attr = self.find(name);
        attr.and_then(read).map(Ok).unwrap_or_else(|| {
            let found = match attr.map(|attr| (attr, self.module.attr_kind(attr))) {
                Some((_, AttrKind::Packed(ty, _))) => format!("a {}", self.module.display_type(*ty)),
                Some((attr, _)) => self.module.display_attr(attr).to_string(),
                None => "none".into(),
            };
            self.fail(format_args!("needs '{name}' to be {what}, found {found}"))
        })
    }

    /// What `read` gives for the property `name`, or `default` if there is none.
    pub(crate) fn or<T>(self, name: &str, default: T, read: impl FnOnce(Self, &str) -> Checked<T>) -> Checked<T> {
        if self.find(name).is_some() { read(self, name) } else { Ok(default) }
    }

    pub(crate) fn flag(self, name: &str) -> Checked<bool> {
        self.property(name, "true or false", |attr| match *self.module.attr_kind(attr) {
            AttrKind::Scalar(Type::I1, bit) => Some(bit != 0),
            _ => None,
        })
    }

    pub(crate) fn integer(self, name: &str) -> Checked<i64> {
        self.bounded(name, self.property(name, "an integer", |attr| self.module.as_integer(attr))?)
    }

    /// One of the `rank` dimensions.
    pub(crate) fn dim(self, name: &str, rank: usize) -> Checked<usize> {
        let dim = self.integer(name)?;
        ensure!(self, (0..rank as i64).contains(&dim), "needs '{name}' to be a dimension below {rank}, found {dim}");
        Ok(dim as usize)
    }

    pub(crate) fn integers(self, name: &str) -> Checked<Vec<i64>> {
        let integers = self.property(name, "a list of integers", |attr| self.module.integer_list(attr))?;
        integers.into_iter().map(|integer| self.bounded(name, integer)).collect()
    }

    /// An integer of at least `least` for each of `rank` dimensions.
    pub(crate) fn per_dim(self, name: &str, rank: usize, least: i64) -> Checked<Vec<i64>> {
        let integers = self.integers(name)?;
        ensure!(self, integers.len() == rank, "needs {rank} entries in '{name}', found {integers:?}");
        let is_enough = integers.iter().all(|&integer| integer >= least);
        ensure!(self, is_enough, "needs entries of at least {least} in '{name}', found {integers:?}");
        Ok(integers)
    }

    /// Some of the `rank` dimensions, none twice.
    pub(crate) fn dims(self, name: &str, rank: usize) -> Checked<Vec<usize>> {
        let integers = self.integers(name)?;
        let is_valid = |(k, dim): (usize, &i64)| (0..rank as i64).contains(dim) && !integers[..k].contains(dim);
        let are_valid = integers.iter().enumerate().all(is_valid);
        ensure!(self, are_valid, "needs '{name}' to be distinct dimensions below {rank}, found {integers:?}");
        Ok(integers.into_iter().map(|dim| dim as usize).collect())
    }

    /// No dimension may be in both of two named lists.
    pub(crate) fn disjoint(self, (first, a): (&str, &[usize]), (second, b): (&str, &[usize])) -> Checked {
        let is_shared = a.iter().any(|dim| b.contains(dim));
        ensure!(self, !is_shared, "needs '{first}' and '{second}' to share no dimension, found {a:?} and {b:?}");
        Ok(())
    }

    pub(crate) fn bounded(self, name: &str, integer: i64) -> Checked<i64> {
        match (-MAX_SIZE..=MAX_SIZE).contains(&integer) {
            true => Ok(integer),
            false => self.too_large(format_args!("{integer} in '{name}'")),
        }
    }

    /// The same op, with `fields` in place of its properties.
    pub(crate) fn with_fields(self, fields: &'m [(String, Attr)]) -> Self {
        Self { fields: Some(fields), ..self }
    }

    /// The property `padding`: how much goes before and after each dimension.
    pub(crate) fn padding(self) -> Checked<Vec<[i64; 2]>> {
        let module = self.module;
        let pairs: Vec<i64> = self.property("padding", "a tensor of pairs of i64", |attr| {
            let AttrKind::Dense(ty, bits) = module.attr_kind(attr) else { return None };
            let tensor = module.as_tensor(*ty).filter(|it| it.element == Type::I64 && it.encoding.is_none())?;
            let [rank @ 0..=64, 2] = tensor.shape[..] else { return None };
            Some(bits.iter().cycle().take(2 * rank as usize).map(|&bits| bits as i64).collect())
        })?;
        pairs.chunks_exact(2).map(|it| Ok([self.bounded("padding", it[0])?, self.bounded("padding", it[1])?])).collect()
    }
}
