//! The line of a front end's own source behind an error in its text.
//!
//! An op's `loc(...)` follows the op and its alias is defined at the end of the text, so the parser has read neither
//! when it fails. This finds them by the layout that MLIR prints. A text in another layout just gets no note.

use super::parser::Parser;
use crate::{AttrKind, Position};

/// How many calls to follow outwards. JAX gives the ops of a library function no line, but gives one to the call.
const CALLS: usize = 32;

impl Parser<'_> {
    /// Where the op on the line with this number, counted from 0, comes from. The parser is of no use afterwards.
    pub(super) fn origin_of_line(&mut self, line: usize) -> Option<Position> {
        let text = self.text;
        let mut start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let mut location = trailing_location(text, start)?;
        self.define_remaining_locations();
        for _ in 0..CALLS {
            self.seek(location);
            if let AttrKind::Location(_, Some(position)) = self.location().ok()? {
                return Some(position);
            }
            let function = &text[text[..start].rfind("func.func ")?..];
            let name = function[function.find('@')?..].split_inclusive('(').next()?;
            start = text[..text.find(&format!("call {name}"))?].rfind('\n')? + 1;
            location = trailing_location(text, start)?;
        }
        None
    }

    fn define_remaining_locations(&mut self) {
        let (text, from) = (self.text, self.previous_end);
        self.depth = 0;
        for (at, _) in text[from..].match_indices("\n#loc") {
            self.seek(from + at);
            if self.alias_definition().is_err() {
                return;
            }
        }
    }
}

/// Where the contents of the `loc(...)` that ends the op on the line at `start` begin.
fn trailing_location(text: &str, mut start: usize) -> Option<usize> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let depth = indent(text[start..].lines().next()?);
    for line in text[start..].split_inclusive('\n').take_while(|line| indent(line) >= depth) {
        if let Some(at) = line.rfind(" loc(").filter(|_| indent(line) == depth && line.trim_end().ends_with(')')) {
            return Some(start + at + " loc(".len());
        }
        start += line.len();
    }
    None
}
