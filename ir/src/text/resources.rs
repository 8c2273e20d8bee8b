//! The `{-# ... #-}` at the end of a file, and the constants whose elements it holds.

use std::fmt::{self, Display};

use hashbrown::HashMap;

use super::lexer::{Lexer, quoted, word_or_string};
use super::parser::Parser;
use super::{Parsed, commas, hex};
use crate::dialect::{arith, memref};
use crate::module::{ResourceGroup, Resources};
use crate::{Attr, AttrKind, Module};

const SECTIONS: [&str; 2] = ["dialect_resources", "external_resources"];

impl Resources {
    pub(super) fn source(&self, elements: Attr) -> Option<Attr> {
        self.sources.get(&elements).copied()
    }
}

impl ResourceGroup {
    fn has_blobs(&self) -> bool {
        self.section == SECTIONS[0]
    }
}

impl Parser<'_> {
    pub(super) fn metadata(&mut self) -> Parsed {
        let sections = self.list("{-#", "#-}", |parser| {
            let section = SECTIONS[parser.keyword(SECTIONS.into_iter())?];
            parser.expect(":")?;
            parser.list("{", "}", |parser| parser.resource_group(section))
        })?;
        self.module.resources.groups.extend(sections.into_iter().flatten());
        Ok(())
    }

    fn resource_group(&mut self, section: &'static str) -> Parsed<ResourceGroup> {
        let mut group =
            ResourceGroup { section, owner: self.word("the name of a dialect or tool")?.into(), entries: Vec::new() };
        self.expect(":")?;
        group.entries = self.list("{", "}", |parser| {
            let key = parser.word_or_string("the name of a resource")?.into_owned();
            parser.expect(":")?;
            if !group.has_blobs() && parser.peek() != b'"' {
                return Ok((key, parser.literal()?.to_string().into()));
            }
            let (at, value) = (parser.at, parser.string()?);
            if !group.has_blobs() {
                return Ok((key, quoted(&value).to_string().into()));
            } else if blob_digits(&value).is_none() {
                return Err(parser.error(at, "expected a blob: \"0x\", four bytes of alignment and the data, in hex"));
            }
            Ok((key, ["\"", &String::from_utf8_lossy(&value), "\""].concat().into()))
        })?;
        Ok(group)
    }
}

/// The digits of a blob's data, which follow those of its alignment.
fn blob_digits(text: &[u8]) -> Option<&[u8]> {
    let (alignment, data) = text.split_at_checked("0x00000000".len())?;
    let is_aligned = hex::decode(alignment)?.iter().map(|byte| byte.count_ones()).sum::<u32>() <= 1;
    (is_aligned && data.len().is_multiple_of(2) && hex::leading_digits(data) == data.len()).then_some(data)
}

impl Parser<'_> {
    /// Gives constants and globals the elements of the resources that they name, so that they can run.
    pub(super) fn load_resources(&mut self) -> Parsed {
        let groups = std::mem::take(&mut self.module.resources.groups);
        let entries = groups
            .iter()
            .filter(|group| group.has_blobs() && group.owner == "builtin")
            .flat_map(|group| &group.entries);
        let blobs: HashMap<&str, &str> = entries.map(|(key, value)| (&**key, value.trim_matches('"'))).collect();
        let ops = if blobs.is_empty() { Vec::new() } else { self.module.walk(self.module.root).collect() };
        let mut loaded = HashMap::new();
        for op in ops {
            let name = match self.module.kind(op) {
                arith::CONSTANT => "value",
                memref::GLOBAL => "initial_value",
                kind if self.module.syntax(kind).is_some() => "value",
                _ => continue,
            };
            let Some(source) = self.module.property(op, name) else { continue };
            if !loaded.contains_key(&source) {
                let Some(text) = resource_name(&self.module, source).and_then(|name| blobs.get(&*name)) else {
                    continue;
                };
                self.expand(self.at, text.len())?;
                loaded.insert(source, self.module.load_resource(source, text).unwrap_or(source));
            }
            self.module.assign_property(op, name, Some(loaded[&source]));
        }
        drop(blobs);
        self.module.resources.groups = groups;
        Ok(())
    }
}

fn resource_name(module: &Module, attr: Attr) -> Option<String> {
    let AttrKind::Opaque(text, _) = module.attr_kind(attr) else { return None };
    let mut lexer = Lexer::new(text, "", 1);
    (lexer.eat("dense_resource") && lexer.eat("<")).then(|| lexer.word_or_string("a name").ok())?.map(Into::into)
}

impl Module {
    fn load_resource(&mut self, source: Attr, text: &str) -> Option<Attr> {
        let ty = self.attr_type(source)?;
        let (element, count) = (self.element_type(ty), self.element_count(ty)?);
        // Unlike `dense`, a resource gives each `i1` a byte.
        let width = self.width(element).filter(|_| self.has_bits(element))?.max(8);
        let mut bytes = hex::decode_digits(blob_digits(text.as_bytes())?)?;
        (bytes.len() as u64 == count.saturating_mul(width.div_ceil(8).into())).then_some(())?;
        if self.width(element) == Some(1) {
            bytes.iter_mut().for_each(|byte| *byte &= 1);
        }
        let elements = self.intern_attr(self.elements_of_bytes(ty, width, count, bytes)?);
        // A handle of its own keeps it from lending its name to an equal constant that was written out.
        let elements = self.attrs.duplicate(elements);
        self.resources.sources.insert(elements, source);
        Some(elements)
    }
}

impl Display for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.groups.is_empty() {
            return Ok(());
        }
        let groups = self.groups.iter().map(|ResourceGroup { section, owner, entries }| {
            let entries = entries.iter().map(|(key, value)| format!("\n    {}: {value}", word_or_string(key)));
            format!("\n  {section}: {{ {owner}: {{{}\n  }} }}", commas(entries))
        });
        writeln!(f, "\n{{-#{}\n#-}}", commas(groups))
    }
}
