//! The custom forms of the ops.
//!
//! A form is a list of [`Piece`]s that serves for both reading and printing. What is irregular is a [`Custom`] piece.

pub(crate) mod attributes;
pub(crate) mod convolution;
pub(crate) mod irregular;
pub(crate) mod regions;
mod unsupported;

use attributes::{
    COMPARISON, CONVOLUTION, DIRECTION, DOT, DOT_ALGORITHM, Enumeration, GATHER, PRECISION, SCATTER, TRANSPOSE,
};
use tightloop_ir::internal::text::{DialectSyntax, Draft, OpSyntax, Reader, Writer, commas};
use tightloop_ir::{Attr, AttrKind, Module, Type};

use crate::site::Checked;

const BRACKETS: [&str; 2] = ["[", "]"];
const ANGLES: [&str; 2] = ["<", ">"];

/// The text of one kind of op, after its name.
pub(crate) struct Form(pub(crate) &'static [Piece]);

pub(crate) enum Piece {
    /// Punctuation and keywords as they are printed, with a space between any two.
    Token(&'static str),
    /// Any number of operands, with commas between them.
    Operands,
    /// A property.
    Bare(&'static str, Content),
    /// `, keyword = value`: the keyword, and the property.
    Keyed(&'static str, &'static str, Content),
    /// The same for a property that may be absent.
    Optional(&'static str, &'static str, Content),
    /// Nothing in the text: properties that only the dictionary shows.
    Unshown(&'static [&'static str]),
    /// The dictionary, a colon and the function type.
    FunctionType,
    /// The same, but if all operands and the result have one type, just that.
    SameType,
    Custom(Custom),
    /// The op has only the generic form, and these properties.
    Generic(&'static [&'static str]),
}

/// How a property is spelled.
#[derive(Clone, Copy)]
pub(crate) enum Content {
    Integer,
    Integers,
    /// As in the generic form.
    Attribute,
    Keyword(&'static Enumeration),
    Precisions,
    Algorithm,
    /// A string, as `@name`.
    Symbol,
    /// An attribute of another dialect without its name, which is this.
    Unnamed(&'static str),
}

pub(crate) struct Custom {
    /// The properties that it shows.
    shows: &'static [&'static str],
    read: for<'a> fn(&mut Reader<'_, 'a>, &mut Draft<'a>) -> Checked,
    print: fn(&mut Writer<'_, '_>, &Form) -> Option<()>,
}

impl OpSyntax for Form {
    fn dialect(&self) -> &'static DialectSyntax {
        &DialectSyntax { attribute: read_attribute, why_unsupported: unsupported::why_unsupported }
    }

    fn has_property(&self, name: &str) -> bool {
        let lists = |piece: &Piece| matches!(piece, Piece::Unshown(all) | Piece::Generic(all) if all.contains(&name));
        self.shows(name) || self.0.iter().any(lists)
    }

    fn is_custom(&self) -> bool {
        !matches!(self.0, [Piece::Generic(_)])
    }

    fn read<'a>(&self, reader: &mut Reader<'_, 'a>, draft: &mut Draft<'a>) -> Checked {
        self.0.iter().try_for_each(|piece| match piece {
            // What can hold a region stays out of `Piece::read`, whose frame would be on the stack at every level.
            Piece::Custom(custom) => (custom.read)(reader, draft),
            _ => piece.read(reader, draft),
        })
    }

    fn print(&self, writer: &mut Writer<'_, '_>) -> Option<()> {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Custom(custom) => (custom.print)(writer, self),
            _ => piece.print(writer, self),
        })
    }
}

impl Form {
    fn shows(&self, property: &str) -> bool {
        self.0.iter().any(|piece| match piece {
            Piece::Bare(name, _) | Piece::Keyed(_, name, _) | Piece::Optional(_, name, _) => *name == property,
            Piece::Custom(custom) => custom.shows.contains(&property),
            _ => false,
        })
    }

    /// The dictionary, if there is anything in it.
    fn print_attributes(&self, writer: &mut Writer<'_, '_>) {
        writer.attributes(" ", |name| self.shows(name));
    }
}

impl Piece {
    fn read<'a>(&self, reader: &mut Reader<'_, 'a>, draft: &mut Draft<'a>) -> Checked {
        match *self {
            Self::Token(tokens) => expect_all(reader, tokens)?,
            Self::Operands => read_operands(reader, draft)?,
            Self::Bare(name, content) => draft.set(name, content.read(reader)?),
            Self::Optional(keyword, ..) if !reader.sees_all(&[",", keyword]) => {}
            Self::Keyed(keyword, name, content) | Self::Optional(keyword, name, content) => {
                [",", keyword, "="].iter().try_for_each(|token| reader.expect(token))?;
                draft.set(name, content.read(reader)?);
            }
            Self::FunctionType | Self::SameType => {
                let at = read_up_to_types(reader, draft)?;
                if matches!(self, Self::FunctionType) || reader.sees("(") {
                    return reader.op_type(draft);
                }
                let (ty, count) = (reader.ty()?, draft.operand_values().len());
                reader.assign_types(draft, at, &vec![ty; count], &[ty])?;
            }
            Self::Unshown(_) | Self::Custom(_) | Self::Generic(_) => {}
        }
        Ok(())
    }

    fn print(&self, writer: &mut Writer<'_, '_>, form: &Form) -> Option<()> {
        let (module, op) = writer.subject();
        match *self {
            Self::Token(tokens) => writer.put(tokens),
            Self::Operands => writer.values(module.operands(op)),
            Self::Bare(name, content) => writer.put(content.text(module, module.property(op, name)?)?),
            Self::Optional(_, name, _) if module.property(op, name).is_none() => {}
            Self::Keyed(keyword, name, content) | Self::Optional(keyword, name, content) => {
                writer.put(format_args!(", {keyword} = {}", content.text(module, module.property(op, name)?)?));
            }
            Self::FunctionType | Self::SameType => {
                form.print_attributes(writer);
                writer.put(" :");
                let is_like_result = |&operand| module.ty(operand) == module.ty(module.result(op));
                if matches!(self, Self::SameType) && module.operands(op).iter().all(is_like_result) {
                    writer.put(" ");
                    writer.types(module.results(op));
                } else {
                    writer.op_type();
                }
            }
            Self::Unshown(_) | Self::Custom(_) | Self::Generic(_) => {}
        }
        Some(())
    }
}

impl Content {
    fn read(self, reader: &mut Reader<'_, '_>) -> Checked<Attr> {
        match self {
            Self::Integer => reader.integer().map(|integer| reader.module().integer_attr(Type::I64, integer)),
            Self::Integers => attributes::read_integers(reader),
            Self::Attribute => reader.attribute(),
            Self::Keyword(enumeration) => enumeration.read(reader),
            Self::Precisions => {
                let precisions = reader.list(BRACKETS, |reader| PRECISION.read(reader))?;
                Ok(reader.module().intern_attr(AttrKind::Array(precisions)))
            }
            Self::Algorithm => DOT_ALGORITHM.read(reader),
            Self::Symbol => {
                let (at, symbol) = (reader.offset(), reader.attribute()?);
                let name = reader.module().as_symbol(symbol).map(String::from);
                let name =
                    name.ok_or_else(|| reader.error(at, "expected a name such as @a, found another attribute"))?;
                Ok(reader.module().string_attr(&name))
            }
            Self::Unnamed(name) => reader.unnamed_attribute(name),
        }
    }

    /// `None` if no text would read back as `attr`.
    fn text(self, module: &Module, attr: Attr) -> Option<String> {
        Some(match (self, module.attr_kind(attr)) {
            (Self::Integer, &AttrKind::Scalar(Type::I64, bits)) => (bits as i64).to_string(),
            (Self::Integers, AttrKind::DenseArray(Type::I64, integers)) => format!("{integers:?}"),
            (Self::Attribute, _) => module.display_attr(attr).to_string(),
            (Self::Keyword(enumeration), _) => enumeration.keyword(module, attr)?.into(),
            (Self::Precisions, AttrKind::Array(items)) => {
                let keywords: Option<Vec<_>> = items.iter().map(|&item| PRECISION.keyword(module, item)).collect();
                format!("[{}]", commas(&keywords?))
            }
            (Self::Algorithm, _) => format!("<{}>", DOT_ALGORITHM.body(module, attr)?),
            (Self::Symbol, _) => {
                let is_plain =
                    |name: &&str| !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphabetic() || it == b'_');
                format!("@{}", module.as_str(attr).filter(is_plain)?)
            }
            (Self::Unnamed(name), AttrKind::Opaque(text, None)) => {
                text.strip_prefix(name).filter(|it| it.starts_with('<'))?.into()
            }
            _ => return None,
        })
    }
}

/// The attribute that is next, if it has a structure.
fn read_attribute(reader: &mut Reader<'_, '_>) -> Checked<Option<AttrKind>> {
    let enumerations = [DIRECTION, COMPARISON, PRECISION, TRANSPOSE];
    let attr = if let Some(found) = enumerations.iter().find(|it| reader.sees_all(&["#stablehlo", "<", it.name])) {
        ["#stablehlo", "<", found.name].iter().try_for_each(|token| reader.expect(token))?;
        let attr = found.read(reader)?;
        reader.expect(">").map(|()| attr)?
    } else if let Some(found) = [GATHER, SCATTER, DOT, DOT_ALGORITHM].iter().find(|it| reader.sees_all(&[it.name, "<"]))
    {
        reader.expect(found.name)?;
        found.read(reader)?
    } else if reader.sees_all(&[CONVOLUTION.name, "<"]) {
        reader.expect(CONVOLUTION.name)?;
        convolution::read_attribute(reader)?
    } else {
        return Ok(None);
    };
    Ok(Some(reader.module().attr_kind(attr).clone()))
}

/// Each of the `tokens` that spaces set apart.
fn expect_all(reader: &mut Reader<'_, '_>, tokens: &str) -> Checked {
    tokens.split_whitespace().try_for_each(|token| reader.expect(token))
}

/// Leaves a comma that no operand follows.
fn read_operands<'a>(reader: &mut Reader<'_, 'a>, draft: &mut Draft<'a>) -> Checked {
    let mut more = reader.sees("%");
    while more {
        reader.operand(draft, 0)?;
        more = reader.sees_all(&[",", "%"]) && reader.eat(",");
    }
    Ok(())
}

/// Any dictionary and the colon after it. Gives where the types start.
fn read_up_to_types<'a>(reader: &mut Reader<'_, 'a>, draft: &mut Draft<'a>) -> Checked<usize> {
    reader.attributes(draft)?;
    reader.expect(":").map(|()| reader.offset())
}
