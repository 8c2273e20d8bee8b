//! Aliases, and the types and attributes of other dialects, which are kept as text.
//!
//! An alias is replaced by what it stands for. A few lines can so stand for something enormous or very deep, so each
//! alias remembers what it would cost written out, and each use pays that.

use std::fmt::Write;

use super::Parsed;
use super::parser::Parser;
use crate::{Attr, AttrKind, DiagnosticKind, Type, limits};

#[derive(Clone, Copy)]
pub(super) struct Alias {
    /// For an alias of a type, a type attribute.
    pub(super) attr: Attr,
    bytes: usize,
    depth: usize,
}

impl Parser<'_> {
    /// `#name = attribute` or `!name = type`.
    pub(super) fn alias_definition(&mut self) -> Parsed {
        let (at, sigil) = (self.at, self.peek());
        let name = self.name(sigil, "the name of an alias")?;
        if name.contains('.') {
            return Err(self.error(at, format!("expected an alias without '.', which marks a dialect, found {name}")));
        } else if self.aliases.contains_key(name) {
            return Err(self.error(at, format!("expected a new alias, but {name} is already defined")));
        }
        self.expect("=")?;
        let (start, expanded) = (self.at, self.expanded);
        self.deepest = 0;
        let attr = match sigil {
            b'!' => self.ty().map(|ty| self.module.intern_attr(AttrKind::Type(ty)))?,
            _ => self.attribute()?,
        };
        let bytes = self.previous_end - start + (self.expanded - expanded);
        self.aliases.insert(name, Alias { attr, bytes, depth: self.deepest });
        Ok(())
    }

    /// Whether the `#` or `!` that is next starts an alias, rather than something of a dialect.
    pub(super) fn sees_alias(&self) -> bool {
        let end = self.name_end(self.at);
        self.byte(end) != b'<' && !self.text[self.at..end].contains('.')
    }

    pub(super) fn attr_alias(&mut self) -> Parsed<Attr> {
        let (at, sigil) = (self.at, self.peek());
        let name = self.name(sigil, "the name of an alias")?;
        let Some(&alias) = self.aliases.get(name) else {
            return Err(self.error(at, format!("expected an alias that is defined above, found {name}")));
        };
        self.reach_depth(at, self.depth + alias.depth.saturating_sub(1))?;
        self.expand(at, alias.bytes)?;
        Ok(alias.attr)
    }

    pub(super) fn type_alias(&mut self) -> Parsed<Type> {
        let attr = self.attr_alias()?;
        Ok(self.module.as_type(attr).expect("an alias with '!' stands for a type"))
    }

    /// Pays for `bytes` that the text implies but does not hold.
    pub(super) fn expand(&mut self, at: usize, bytes: usize) -> Parsed {
        self.expanded += bytes;
        if self.expanded > limits::EXPANSION_BYTES + self.text.len() {
            let limit = limits::EXPANSION_BYTES >> 20;
            let message = format!("written out in full, the text grows by more than the limit of {limit} MiB");
            return Err(self.report(DiagnosticKind::Limit, at, message));
        }
        Ok(())
    }

    /// Reads a type or attribute one level further in.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth += 1;
        self.reach_depth(self.at, self.depth)?;
        let read = read(self);
        self.depth -= 1;
        read
    }

    fn reach_depth(&mut self, at: usize, depth: usize) -> Parsed {
        self.deepest = self.deepest.max(depth);
        if depth > limits::TYPE_DEPTH {
            return Err(self.too_deep(at, "types and attributes", limits::TYPE_DEPTH));
        }
        Ok(())
    }

    /// `#dialect.name<...>` or `!dialect<...>` as it is written, but for the aliases in it.
    pub(super) fn dialect_text(&mut self) -> Parsed<String> {
        let (start, at) = (self.at, self.name_end(self.at));
        if at == start + 1 {
            return Err(self.expected("the name of a dialect"));
        }
        self.with_angled_text(self.text[start..at].to_owned(), at)
    }

    /// `text`, and then any `<...>` that starts `at` that offset.
    pub(super) fn with_angled_text(&mut self, mut text: String, mut at: usize) -> Parsed<String> {
        let mut closers = Vec::new();
        while !closers.is_empty() || self.byte(at) == b'<' && !text.ends_with('>') {
            let mut end = at + 1;
            match self.byte(at) {
                b'<' => closers.push(b'>'),
                b'[' => closers.push(b']'),
                b'(' => closers.push(b')'),
                b'{' => closers.push(b'}'),
                b'-' if self.byte(end) == b'>' => end += 1,
                closer @ (b'>' | b']' | b')' | b'}') if closers.last() == Some(&closer) => drop(closers.pop()),
                b'>' | b']' | b')' | b'}' | 0 => {
                    self.seek(at);
                    return Err(self.expected(format_args!("'{}'", char::from(closers[closers.len() - 1]))));
                }
                b'"' => end = self.scan_string(at)?.1,
                b'#' | b'!' => {
                    (self.at, end) = (at, self.name_end(at));
                    if self.sees_alias() && self.aliases.contains_key(&self.text[at..end]) {
                        let attr = self.attr_alias()?;
                        write!(text, "{}", self.module.display_attr(attr)).expect("a string takes any text");
                        at = end;
                    }
                }
                b'\r' if self.byte(end) == b'\n' => at = end,
                _ => end = self.text.ceil_char_boundary(end),
            }
            text.push_str(&self.text[at..end]);
            at = end;
        }
        self.seek(at);
        Ok(text)
    }
}
