//! The parts that each built-in op has: its operands, results, properties, regions and successors.
//!
//! The verifier checks them before an op's own rules, which can then index without care. The parser and the printer
//! learn from them how operands are grouped and how each property is spelled.

mod table;

use std::ops::Range;

use crate::{AttrKind, Module, Op, OpKind, Type, Value};

pub(crate) struct Signature {
    pub(crate) operands: &'static [Group],
    pub(crate) results: &'static [Group],
    pub(crate) properties: &'static [Property],
    pub(crate) regions: &'static [RegionShape],
    /// The successors that every such op has, and whether it may have more.
    pub(crate) successors: (usize, bool),
    /// The ops that it must stand directly in; any, if this is empty.
    pub(crate) parents: &'static [OpKind],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Count {
    One,
    Optional,
    Many,
}

/// A run of operands or results that have one role.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub(crate) description: &'static str,
    pub(crate) accepts: fn(&Module, Type) -> bool,
    pub(crate) count: Count,
}

#[derive(Clone, Copy)]
pub(crate) struct RegionShape {
    pub(crate) blocks: Count,
    /// What the block must end in.
    pub(crate) terminator: Option<OpKind>,
    /// Whether this stands for any number of regions at the end of the list.
    pub(crate) repeats: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Property {
    pub(crate) name: &'static str,
    pub(crate) content: Content,
    pub(crate) required: bool,
    /// The text of the value that is left out, so that equal ops have equal properties.
    pub(crate) default: Option<&'static str>,
}

/// What a property holds.
#[derive(Clone, Copy)]
pub(crate) enum Content {
    Any,
    Unit,
    Bool,
    Integer(Type),
    Alignment,
    /// An integer of this type that picks a keyword. An empty keyword is a number that is not used.
    Keyword(Type, &'static [&'static str]),
    String,
    /// A string that the custom form writes as `@name`.
    Name,
    Symbol,
    Type,
    /// `array<i64: ...>` with this element type.
    Integers(Type),
    /// `[...]` of these.
    List(&'static Content),
    Dictionary,
    Map,
    Set,
    FastMath,
    Overflow,
    CombiningKind,
    Punctuation,
}

/// The keywords of `#vector.punctuation<...>`.
pub(crate) const PUNCTUATION: &[&str] = &["no_punctuation", "newline", "comma", "open", "close"];

impl Signature {
    /// Whether the op needs `operandSegmentSizes` to tell its groups of operands apart.
    pub(crate) fn is_segmented(&self) -> bool {
        self.operands.iter().filter(|group| group.count != Count::One).count() > 1
    }

    pub(crate) fn property(&self, name: &str) -> Option<&'static Property> {
        self.properties.iter().find(|property| property.name == name)
    }

    /// One group of the operands of `op`, which has the right number of them.
    pub(crate) fn group<'m>(&self, module: &'m Module, op: Op, group: usize) -> &'m [Value] {
        if self.is_segmented() {
            return module.segment(op, group);
        }
        let operands = module.operands(op);
        &operands[Group::range(self.operands, group, operands.len())]
    }

    pub(crate) fn region(&self, position: usize) -> Option<&'static RegionShape> {
        self.regions.get(position).or(self.regions.last().filter(|last| last.repeats))
    }
}

impl Group {
    /// The positions of `groups[group]` among `total` values, where at most one group varies in length.
    pub(crate) fn range(groups: &[Self], group: usize, total: usize) -> Range<usize> {
        let start = |group: usize| match groups[..group].iter().all(|before| before.count == Count::One) {
            true => group,
            false => total + group - groups.len(),
        };
        start(group)..start(group + 1)
    }
}

impl Content {
    pub(crate) fn accepts(self, module: &Module, attr: crate::Attr) -> bool {
        match (self, module.attr_kind(attr)) {
            (Self::Any, _)
            | (Self::Unit, AttrKind::Unit)
            | (Self::Bool, AttrKind::Scalar(Type::I1, _))
            | (Self::String, AttrKind::String(_))
            | (Self::Type, AttrKind::Type(_))
            | (Self::Dictionary, AttrKind::Dictionary(_))
            | (Self::FastMath, AttrKind::FastMath(_))
            | (Self::Overflow, AttrKind::Overflow(_))
            | (Self::CombiningKind, AttrKind::CombiningKind(_)) => true,
            (Self::Integer(wanted), &AttrKind::Scalar(ty, _)) => ty == wanted,
            (Self::Alignment, &AttrKind::Scalar(Type::I64, bits)) => bits.is_power_of_two() && bits as i64 > 0,
            (Self::Keyword(wanted, keywords), &AttrKind::Scalar(ty, number)) => {
                ty == wanted && keywords.get(number as usize).is_some_and(|keyword| !keyword.is_empty())
            }
            (Self::Name, _) => module.as_str(attr).is_some(),
            (Self::Symbol, _) => module.as_symbol(attr).is_some(),
            (Self::Integers(wanted), &AttrKind::DenseArray(ty, _)) => ty == wanted,
            (Self::List(item), AttrKind::Array(items)) => items.iter().all(|&attr| item.accepts(module, attr)),
            (Self::Map, AttrKind::AffineMap(map)) => {
                map.results().iter().all(|expr| expr.is_over(map.dims(), map.symbols()))
            }
            (Self::Set, AttrKind::IntegerSet(set)) => {
                set.constraints().iter().all(|constraint| constraint.expr().is_over(set.dims(), set.symbols()))
            }
            (Self::Punctuation, _) => punctuation(module, attr).is_some(),
            _ => false,
        }
    }

    pub(crate) fn describe(self, module: &Module) -> String {
        let text = match self {
            Self::Integer(ty) => return format!("an integer of type {}", module.display_type(ty)),
            Self::Keyword(ty, keywords) => {
                return format!("an {} that names one of its {} cases", module.display_type(ty), keywords.len());
            }
            Self::Integers(ty) => return format!("an array<{}>", module.display_type(ty)),
            Self::List(item) => return format!("a list in which each item is {}", item.describe(module)),
            Self::Any => "an attribute",
            Self::Unit => "unit",
            Self::Bool => "true or false",
            Self::Alignment => "an i64 that is a power of two",
            Self::String => "a string",
            Self::Name => "a UTF-8 string",
            Self::Symbol => "a symbol such as @name",
            Self::Type => "a type",
            Self::Dictionary => "a dictionary",
            Self::Map => "an affine map",
            Self::Set => "an affine set",
            Self::FastMath => "an #arith.fastmath",
            Self::Overflow => "an #arith.overflow",
            Self::CombiningKind => "a #vector.kind",
            Self::Punctuation => "a #vector.punctuation",
        };
        text.into()
    }
}

/// The keyword of a `#vector.punctuation<...>`.
pub(crate) fn punctuation(module: &Module, attr: crate::Attr) -> Option<&str> {
    let AttrKind::Opaque(text, None) = module.attr_kind(attr) else { return None };
    text.strip_prefix("#vector.punctuation<")?.strip_suffix('>').filter(|keyword| PUNCTUATION.contains(keyword))
}

/// The operands, results and properties of a built-in `kind`, in words and Markdown, for the reference page.
pub fn describe(kind: OpKind) -> [String; 3] {
    let signature = Signature::of(kind).expect("the kind is built in");
    let group = |group: &Group| match group.count {
        Count::One => group.description.into(),
        Count::Optional => format!("{}?", group.description),
        Count::Many => format!("{}...", group.description),
    };
    let property = |property: &Property| format!("`{}`{}", property.name, if property.required { "" } else { "?" });
    let groups = |groups: &[Group]| Vec::from_iter(groups.iter().map(group)).join("; ");
    [
        groups(signature.operands),
        groups(signature.results),
        Vec::from_iter(signature.properties.iter().map(property)).join(", "),
    ]
}
