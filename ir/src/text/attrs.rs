//! The text of attributes. For lists of numbers see `elements`.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::ops::BitOr;

use super::lexer::{quoted, word_or_string};
use super::numbers::Form;
use super::parser::Parser;
use super::types::or_unknown;
use super::{Parsed, commas};
use crate::signature::PUNCTUATION;
use crate::{Attr, AttrKind, CombiningKind, DYNAMIC, FastMath, Module, Overflow, Strided, Type};

/// The entries of a dictionary.
pub(super) type Entries<'a> = Vec<(Cow<'a, str>, Attr)>;

const FASTMATH: &[(&str, FastMath)] = &[
    ("none", FastMath::NONE),
    ("fast", FastMath::FAST),
    ("reassoc", FastMath::REASSOC),
    ("nnan", FastMath::NNAN),
    ("ninf", FastMath::NINF),
    ("nsz", FastMath::NSZ),
    ("arcp", FastMath::ARCP),
    ("contract", FastMath::CONTRACT),
    ("afn", FastMath::AFN),
];
const OVERFLOW: &[(&str, Overflow)] = &[("none", Overflow::NONE), ("nsw", Overflow::NSW), ("nuw", Overflow::NUW)];

impl<'a> Parser<'a> {
    pub(super) fn attribute(&mut self) -> Parsed<Attr> {
        self.nested(|parser| {
            if parser.peek() == b'#' && parser.sees_alias() {
                return parser.attr_alias();
            }
            let kind = parser.attribute_kind()?;
            Ok(parser.module.intern_attr(kind))
        })
    }

    fn attribute_kind(&mut self) -> Parsed<AttrKind> {
        match (self.peek(), self.peek_word()) {
            (b'0'..=b'9' | b'-', _) | (_, "true" | "false") => self.number(),
            (b'[', _) => self.list("[", "]", Self::attribute).map(AttrKind::Array),
            (b'{', _) => self.dictionary().map(dictionary),
            (b'"', _) => self.string_attr(),
            (b'@', _) => self.symbol_path(),
            (b'#', _) => self.dialect_attr(),
            (_, "unit") => self.expect("unit").map(|()| AttrKind::Unit),
            (_, "affine_map") => self.angled("affine_map", Self::affine_map).map(AttrKind::AffineMap),
            (_, "affine_set") => self.angled("affine_set", Self::integer_set).map(AttrKind::IntegerSet),
            (_, "strided") => self.angled("strided", Self::strided).map(AttrKind::Strided),
            (_, "array") => self.angled("array", Self::dense_array),
            (_, "dense" | "dense_resource" | "sparse") => self.elements(None),
            (_, "distinct") => self.distinct(),
            (_, "loc") => self.expect("loc").and_then(|()| self.between("(", ")", Self::location)),
            (b'(' | b'!' | b'a'..=b'z', _) => self.ty().map(AttrKind::Type),
            _ => Err(self.expected("an attribute")),
        }
    }

    /// `keyword<...>`
    pub(super) fn angled<T>(&mut self, keyword: &str, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(keyword)?;
        self.between("<", ">", read)
    }

    /// `{name = attribute, flag}`, sorted by name.
    pub(super) fn dictionary(&mut self) -> Parsed<Entries<'a>> {
        let mut entries = self.list("{", "}", |parser| {
            let (at, name) = (parser.at, parser.word_or_string("the name of an attribute")?);
            if name.is_empty() {
                return Err(parser.error(at, "expected the name of an attribute, found an empty string"));
            }
            Ok((name, at, if parser.eat("=") { parser.attribute()? } else { parser.module.unit_attr() }))
        })?;
        entries.sort_unstable();
        if let Some([_, (name, at, _)]) = entries.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(self.error(*at, format!("expected each key once, found '{}' again", word_or_string(name))));
        }
        Ok(entries.into_iter().map(|(name, _, attr)| (name, attr)).collect())
    }

    fn type_suffix(&mut self) -> Parsed<Option<Type>> {
        if self.eat(":") { self.ty().map(Some) } else { Ok(None) }
    }

    fn number(&mut self) -> Parsed<AttrKind> {
        let literal = self.literal()?;
        let ty = match literal.form {
            Form::Bool => Type::I1,
            Form::Float => self.type_suffix()?.unwrap_or(Type::F64),
            Form::Decimal | Form::Hex => self.type_suffix()?.unwrap_or(Type::I64),
        };
        let bits = self.bits(literal, ty)?;
        Ok(if self.module.has_bits(ty) {
            AttrKind::Scalar(ty, bits)
        } else {
            AttrKind::Opaque(literal.to_string(), Some(ty))
        })
    }

    fn string_attr(&mut self) -> Parsed<AttrKind> {
        let bytes = self.string()?;
        Ok(match self.type_suffix()? {
            None | Some(Type::NONE) => AttrKind::String(bytes.into()),
            ty => AttrKind::Opaque(quoted(&bytes).to_string(), ty),
        })
    }

    fn symbol_path(&mut self) -> Parsed<AttrKind> {
        let mut path = vec![self.symbol()?.into_owned()];
        while self.eat("::") {
            path.push(self.symbol()?.into_owned());
        }
        Ok(AttrKind::Symbol(path))
    }

    fn strided(&mut self) -> Parsed<Strided> {
        let value = |parser: &mut Self| {
            let at = parser.at;
            match if parser.eat("?") { return Ok(DYNAMIC) } else { parser.integer()? } {
                DYNAMIC => Err(parser.error(at, "expected a stride or offset above -2^63, found -2^63")),
                value => Ok(value),
            }
        };
        let (strides, mut offset) = (self.list("[", "]", value)?, 0);
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            offset = value(self)?;
        }
        Ok(Strided { strides, offset })
    }

    fn distinct(&mut self) -> Parsed<AttrKind> {
        self.expect("distinct")?;
        let number: u64 = self.between("[", "]", |parser| parser.integer())?;
        let inner = self.between("<", ">", |parser| match parser.sees(">") {
            true => Ok(parser.module.unit_attr()),
            false => parser.attribute(),
        })?;
        Ok(AttrKind::Opaque(format!("distinct[{number}]<{}>", self.module.display_attr(inner)), None))
    }

    fn dialect_attr(&mut self) -> Parsed<AttrKind> {
        let end = self.name_end(self.at);
        if let Some(kind) = self.hooked_attribute(&self.lexer.text[self.at + 1..end])? {
            return Ok(kind);
        }
        let read = match &self.text[self.at..end] {
            "#arith.fastmath" => Self::fastmath,
            "#arith.overflow" => Self::overflow,
            "#vector.kind" => Self::combining_kind,
            "#vector.punctuation" => Self::punctuation,
            _ => return Ok(AttrKind::Opaque(self.dialect_text()?, self.type_suffix()?)),
        };
        self.seek(end);
        read(self)
    }

    pub(super) fn fastmath(&mut self) -> Parsed<AttrKind> {
        self.between("<", ">", |parser| parser.flags(FASTMATH, ",")).map(AttrKind::FastMath)
    }

    pub(super) fn overflow(&mut self) -> Parsed<AttrKind> {
        self.between("<", ">", |parser| parser.flags(OVERFLOW, ",")).map(AttrKind::Overflow)
    }

    pub(super) fn combining_kind(&mut self) -> Parsed<AttrKind> {
        let number = self.between("<", ">", |parser| parser.keyword(CombiningKind::KEYWORDS.iter().copied()))?;
        Ok(AttrKind::CombiningKind(CombiningKind::ALL[number]))
    }

    pub(super) fn punctuation(&mut self) -> Parsed<AttrKind> {
        let number = self.between("<", ">", |parser| parser.keyword(PUNCTUATION.iter().copied()))?;
        Ok(AttrKind::Opaque(format!("#vector.punctuation<{}>", PUNCTUATION[number]), None))
    }

    pub(super) fn flags<T: Copy + BitOr<Output = T>>(&mut self, names: &[(&str, T)], separator: &str) -> Parsed<T> {
        let flag = |parser: &mut Self| Ok(names[parser.keyword(names.iter().map(|named| named.0))?].1);
        let mut flags = flag(self)?;
        while self.eat(separator) {
            flags = flags | flag(self)?;
        }
        Ok(flags)
    }

    /// The position among `keywords` of the one that is next, bare or in quotes.
    pub(super) fn keyword<'k>(&mut self, keywords: impl Iterator<Item = &'k str> + Clone) -> Parsed<usize> {
        let (at, word) = (self.at, self.word_or_string("a keyword")?);
        keywords.clone().position(|keyword| keyword == word && !word.is_empty()).ok_or_else(|| {
            let keywords = commas(keywords.filter(|keyword| !keyword.is_empty()));
            self.error(at, format!("expected one of {keywords}; found '{}'", word_or_string(&word)))
        })
    }
}

pub(super) fn dictionary(entries: Entries<'_>) -> AttrKind {
    AttrKind::Dictionary(entries.into_iter().map(|(name, attr)| (name.into_owned(), attr)).collect())
}

impl Module {
    /// `attr` as MLIR writes it.
    pub fn display_attr(&self, attr: Attr) -> impl Display {
        fmt::from_fn(move |f| {
            self.write_untyped(f, attr)?;
            match self.attr_type(attr) {
                Some(Type::I1) if self.as_integer(attr).is_some() => Ok(()),
                Some(ty) => write!(f, " : {}", self.display_type(ty)),
                None => Ok(()),
            }
        })
    }

    /// `attr` without the colon and type that end it.
    pub(super) fn display_untyped(&self, attr: Attr) -> impl Display {
        fmt::from_fn(move |f| self.write_untyped(f, attr))
    }

    /// `attr` as it stands in a list or a type, where an `i64` goes without saying.
    pub(super) fn display_item(&self, attr: Attr) -> impl Display {
        fmt::from_fn(move |f| match self.attr_kind(attr) {
            AttrKind::Scalar(Type::I64, _) => self.write_untyped(f, attr),
            _ => self.display_attr(attr).fmt(f),
        })
    }

    /// `{name = attribute, flag}`
    pub(super) fn display_entries<'e>(&self, entries: impl Iterator<Item = (&'e str, Attr)> + Clone) -> impl Display {
        let entry = move |(name, attr)| {
            fmt::from_fn(move |f| match self.attr_kind(attr) {
                AttrKind::Unit => word_or_string(name).fmt(f),
                _ => write!(f, "{} = {}", word_or_string(name), self.display_attr(attr)),
            })
        };
        fmt::from_fn(move |f| write!(f, "{{{}}}", commas(entries.clone().map(entry))))
    }

    fn write_untyped(&self, f: &mut fmt::Formatter<'_>, attr: Attr) -> fmt::Result {
        match self.attr_kind(attr) {
            AttrKind::Unit => f.write_str("unit"),
            AttrKind::Scalar(ty, bits) => self.display_bits(*ty, *bits).fmt(f),
            AttrKind::String(bytes) => quoted(bytes).fmt(f),
            AttrKind::Type(ty) => self.display_type(*ty).fmt(f),
            AttrKind::Array(items) => write!(f, "[{}]", commas(items.iter().map(|&item| self.display_item(item)))),
            AttrKind::Dictionary(entries) => {
                self.display_entries(entries.iter().map(|(name, attr)| (&**name, *attr))).fmt(f)
            }
            AttrKind::Symbol(path) => path
                .iter()
                .enumerate()
                .try_for_each(|(k, name)| write!(f, "{}@{}", if k > 0 { "::" } else { "" }, word_or_string(name))),
            AttrKind::Dense(..) | AttrKind::Packed(..) if let Some(source) = self.resources.source(attr) => {
                self.write_untyped(f, source)
            }
            AttrKind::Dense(ty, elements) => self.write_dense(f, *ty, elements),
            AttrKind::Packed(ty, bytes) => self.write_packed(f, *ty, bytes),
            AttrKind::DenseArray(ty, values) => {
                let items = commas(values.iter().map(|&value| self.display_bits(*ty, value as u64)));
                write!(f, "array<{}{}{items}>", self.display_type(*ty), if values.is_empty() { "" } else { ": " })
            }
            AttrKind::AffineMap(map) => write!(f, "affine_map<{map}>"),
            AttrKind::IntegerSet(set) => write!(f, "affine_set<{set}>"),
            AttrKind::Strided(strided) => strided.fmt(f),
            AttrKind::Location(text, _) => write!(f, "loc({text})"),
            AttrKind::FastMath(FastMath::FAST) => f.write_str("#arith.fastmath<fast>"),
            AttrKind::FastMath(flags) => write!(f, "#arith.fastmath<{}>", flag_names(FASTMATH, *flags).join(",")),
            AttrKind::Overflow(flags) => write!(f, "#arith.overflow<{}>", flag_names(OVERFLOW, *flags).join(", ")),
            AttrKind::CombiningKind(kind) => write!(f, "#vector.kind<{}>", kind.keyword()),
            AttrKind::Structured(text, _) | AttrKind::Opaque(text, _) => f.write_str(text),
        }
    }
}

/// The names of `flags`, leaving out those that an earlier name covers. The first of `names` is for no flag.
pub(super) fn flag_names<T: Copy + Eq + BitOr<Output = T>>(names: &[(&'static str, T)], flags: T) -> Vec<&'static str> {
    let (mut named, mut found) = (names[0].1, Vec::new());
    for &(name, flag) in names {
        if flags | flag == flags && named | flag != named {
            named = named | flag;
            found.push(name);
        }
    }
    if found.is_empty() { vec![names[0].0] } else { found }
}

impl Display for Strided {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "strided<[{}]", commas(self.strides.iter().map(|&stride| or_unknown(stride))))?;
        if self.offset != 0 {
            write!(f, ", offset: {}", or_unknown(self.offset))?;
        }
        f.write_str(">")
    }
}
