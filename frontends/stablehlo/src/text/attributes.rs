//! StableHLO's own attributes: keywords such as `#stablehlo<precision HIGH>`, and records such as
//! `#stablehlo.gather<offset_dims = [1]>`. Each keeps its text in the one spelling that StableHLO prints.

use tightloop_ir::internal::text::{Reader, commas};
use tightloop_ir::{Attr, AttrKind, Module, Type};

use super::{ANGLES, BRACKETS};
use crate::site::{Checked, Site};

pub(crate) struct Enumeration {
    pub(crate) name: &'static str,
    keywords: &'static [&'static str],
}

pub(crate) const DIRECTION: Enumeration =
    Enumeration { name: "comparison_direction", keywords: &["EQ", "NE", "GE", "GT", "LE", "LT"] };
pub(crate) const COMPARISON: Enumeration =
    Enumeration { name: "comparison_type", keywords: &["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"] };
pub(crate) const PRECISION: Enumeration = Enumeration { name: "precision", keywords: &["DEFAULT", "HIGH", "HIGHEST"] };
pub(crate) const TRANSPOSE: Enumeration =
    Enumeration { name: "transpose", keywords: &["NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"] };

pub(crate) struct Record {
    pub(crate) name: &'static str,
    /// Fields that hold a list of integers. One that is left out is empty.
    pub(crate) lists: &'static [&'static str],
    /// Fields that hold one attribute. One that is left out is 0.
    pub(crate) singles: &'static [&'static str],
}

pub(crate) const GATHER: Record = Record {
    name: "#stablehlo.gather",
    lists: &[
        "offset_dims",
        "collapsed_slice_dims",
        "operand_batching_dims",
        "start_indices_batching_dims",
        "start_index_map",
    ],
    singles: &["index_vector_dim"],
};
pub(crate) const SCATTER: Record = Record {
    name: "#stablehlo.scatter",
    lists: &[
        "update_window_dims",
        "inserted_window_dims",
        "input_batching_dims",
        "scatter_indices_batching_dims",
        "scatter_dims_to_operand_dims",
    ],
    singles: &["index_vector_dim"],
};
pub(crate) const DOT: Record = Record {
    name: "#stablehlo.dot",
    lists: &[
        "lhs_batching_dimensions",
        "rhs_batching_dimensions",
        "lhs_contracting_dimensions",
        "rhs_contracting_dimensions",
    ],
    singles: &[],
};
pub(crate) const DOT_ALGORITHM: Record = Record {
    name: "#stablehlo.dot_algorithm",
    lists: &[],
    singles: &[
        "lhs_precision_type",
        "rhs_precision_type",
        "accumulation_type",
        "lhs_component_count",
        "rhs_component_count",
        "num_primitive_operations",
        "allow_imprecise_accumulation",
    ],
};
/// Its text is in `convolution`. Each list starts with the two dimensions that are not spatial.
pub(crate) const CONVOLUTION: Record =
    Record { name: "#stablehlo.conv", lists: &["input", "kernel", "output"], singles: &[] };

impl Enumeration {
    /// A bare keyword.
    pub(super) fn read(&self, reader: &mut Reader<'_, '_>) -> Checked<Attr> {
        let (keyword, module) = (self.keywords[reader.keyword(self.keywords)?], reader.module());
        let contents = module.string_attr(keyword);
        Ok(module.intern_attr(AttrKind::Structured(format!("#stablehlo<{} {keyword}>", self.name), contents)))
    }

    pub(crate) fn keyword(&self, module: &Module, attr: Attr) -> Option<&'static str> {
        let AttrKind::Structured(_, contents) = module.attr_kind(attr) else { return None };
        // No keyword belongs to two enumerations.
        self.keywords.iter().copied().find(|&keyword| module.as_str(*contents) == Some(keyword))
    }
}

impl Record {
    /// `<name = value, ...>`
    pub(super) fn read(&self, reader: &mut Reader<'_, '_>) -> Checked<Attr> {
        let values = self.read_values(reader, ANGLES)?;
        Ok(self.make(reader.module(), &values))
    }

    /// The value of each list and then of each single field.
    pub(super) fn read_values(&self, reader: &mut Reader<'_, '_>, brackets: [&str; 2]) -> Checked<Vec<Attr>> {
        let names = [self.lists, self.singles].concat();
        let mut values = vec![None; names.len()];
        reader.list(brackets, |reader| {
            let (at, field) = (reader.offset(), reader.keyword(&names)?);
            reader.expect("=")?;
            let value = if field < self.lists.len() { read_integers(reader)? } else { reader.attribute()? };
            match values[field].replace(value) {
                Some(_) => Err(reader.error(at, format!("expected each field once, found '{}' again", names[field]))),
                None => Ok(()),
            }
        })?;
        let (empty, zero) = defaults(reader.module());
        let or_default = |(field, value): (usize, Option<Attr>)| {
            value.unwrap_or(if field < self.lists.len() { empty } else { zero })
        };
        Ok(values.into_iter().enumerate().map(or_default).collect())
    }

    pub(super) fn make(&self, module: &mut Module, values: &[Attr]) -> Attr {
        let (empty, zero) = defaults(module);
        let names = self.lists.iter().chain(self.singles);
        let shown = names.zip(values).filter(|(_, value)| ![empty, zero].contains(value));
        let fields = shown.map(|(name, &value)| match module.attr_kind(value) {
            AttrKind::DenseArray(..) if self.lists.contains(name) => {
                format!("{name} = {:?}", module.as_integers(value).unwrap_or_default())
            }
            &AttrKind::Scalar(Type::I64, bits) => format!("{name} = {}", bits as i64),
            _ => format!("{name} = {}", module.display_attr(value)),
        });
        let body = commas(fields).to_string();
        self.make_as(module, &body, values)
    }

    /// The record whose text between the angle brackets is `body`.
    pub(super) fn make_as(&self, module: &mut Module, body: &str, values: &[Attr]) -> Attr {
        let names = self.lists.iter().chain(self.singles).map(|&name| name.to_owned());
        let contents = module.intern_attr(AttrKind::Dictionary(names.zip(values.iter().copied()).collect()));
        module.intern_attr(AttrKind::Structured(format!("{}<{body}>", self.name), contents))
    }

    /// The text between the angle brackets, if `attr` is such a record.
    pub(super) fn body<'m>(&self, module: &'m Module, attr: Attr) -> Option<&'m str> {
        let AttrKind::Structured(text, _) = module.attr_kind(attr) else { return None };
        text.strip_prefix(self.name)?.strip_prefix('<')?.strip_suffix('>')
    }

    pub(crate) fn fields<'m>(&self, module: &'m Module, attr: Attr) -> Option<&'m [(String, Attr)]> {
        let AttrKind::Structured(_, contents) = module.attr_kind(attr) else { return None };
        let AttrKind::Dictionary(fields) = module.attr_kind(*contents) else { return None };
        self.body(module, attr).map(|_| &fields[..])
    }
}

impl Site<'_> {
    pub(crate) fn keyword(self, name: &str, enumeration: &Enumeration) -> Checked<&'static str> {
        let what = format_args!("a #stablehlo<{} ...>", enumeration.name);
        self.property(name, what, |attr| enumeration.keyword(self.module, attr))
    }

    /// The same op, with the fields of the property `name` in place of its properties.
    pub(crate) fn record(self, name: &str, record: &Record) -> Checked<Self> {
        let fields =
            self.property(name, format_args!("a {}<...>", record.name), |it| record.fields(self.module, it))?;
        Ok(self.with_fields(fields))
    }
}

fn defaults(module: &mut Module) -> (Attr, Attr) {
    (module.i64_array_attr(&[]), module.integer_attr(Type::I64, 0))
}

/// `[1, 2]`
pub(super) fn read_integers(reader: &mut Reader<'_, '_>) -> Checked<Attr> {
    let integers = reader.list(BRACKETS, |reader| reader.integer())?;
    Ok(reader.module().i64_array_attr(&integers))
}
