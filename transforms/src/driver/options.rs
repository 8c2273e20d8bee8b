//! The options of a pass, in MLIR's syntax: `convert-ctlz min-width-of-fpowi-exponent=33`.

use tightloop_ir::{Diagnostic, DiagnosticKind};

/// Options whose names are known to belong to one pass.
pub(crate) struct Options<'t> {
    pass: &'static str,
    entries: Vec<(&'t str, Option<&'t str>)>,
}

impl<'t> Options<'t> {
    pub(crate) fn parse(pass: &'static str, known: &[(&str, &str)], text: &'t str) -> Result<Self, Diagnostic> {
        let entry = |word: &'t str| {
            let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            if known.iter().any(|&(known, _)| known == name) {
                return Ok((name, value.map(|value| value.trim_matches(['"', '\'']))));
            }
            let known: Vec<&str> = known.iter().map(|&(known, _)| known).collect();
            let expected = if known.is_empty() { "no options".to_owned() } else { known.join(", ") };
            Err(invalid(format!("the pass '{pass}' takes {expected}; found {name:?}")))
        };
        let words = split_outside_brackets(text, char::is_whitespace)?;
        Ok(Self { pass, entries: words.into_iter().map(entry).collect::<Result<_, _>>()? })
    }

    /// An option that is off unless it is named.
    pub(crate) fn flag(&self, name: &str) -> Result<bool, Diagnostic> {
        match self.text(name) {
            None | Some("false" | "False" | "FALSE" | "0") => Ok(false),
            Some("" | "true" | "True" | "TRUE" | "1") => Ok(true),
            Some(found) => Err(self.mismatch(name, "true or false", found)),
        }
    }

    pub(crate) fn number(&self, name: &str) -> Result<Option<u32>, Diagnostic> {
        self.text(name).map(|text| text.parse().map_err(|_| self.mismatch(name, "a whole number", text))).transpose()
    }

    /// The last value given for `name`; empty if it is named without one.
    pub(crate) fn text(&self, name: &str) -> Option<&'t str> {
        self.entries.iter().rfind(|entry| entry.0 == name).map(|entry| entry.1.unwrap_or(""))
    }

    pub(crate) fn mismatch(&self, name: &str, expected: &str, found: &str) -> Diagnostic {
        invalid(format!("expected {expected} for the option '{name}' of '{}', found {found:?}", self.pass))
    }
}

pub(crate) fn invalid(message: String) -> Diagnostic {
    Diagnostic::new(DiagnosticKind::Invalid, message)
}

/// The pieces of `text` between separators that stand in no brackets, trimmed, without the empty ones.
pub(crate) fn split_outside_brackets(text: &str, is_separator: fn(char) -> bool) -> Result<Vec<&str>, Diagnostic> {
    let (mut depth, mut is_balanced) = (0, true);
    let pieces = text.split(|c| {
        depth += i64::from(matches!(c, '(' | '{')) - i64::from(matches!(c, ')' | '}'));
        is_balanced &= depth >= 0;
        depth == 0 && is_separator(c)
    });
    let pieces = pieces.map(str::trim).filter(|piece| !piece.is_empty()).collect();
    if is_balanced && depth == 0 {
        Ok(pieces)
    } else {
        Err(invalid(format!("expected matching brackets, found {text:?}")))
    }
}
