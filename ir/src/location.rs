//! Where an op came from.

use std::fmt;

use crate::intern::Name;
use crate::{Attr, AttrKind, Module, Op};

/// The origin of an op, in its module's compact form. [`Module::position`] spells it out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub(crate) file: Option<Name>,
    pub(crate) line: u32,
    pub(crate) column: u32,
    /// The `loc(...)` written after the op: an [`AttrKind::Location`].
    pub(crate) annotation: Option<Attr>,
}

impl Location {
    /// No known origin.
    pub const UNKNOWN: Self = Self { file: None, line: 0, column: 0, annotation: None };
}

/// A place in a source file. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    file: Box<str>,
    line: u32,
    column: u32,
}

impl Position {
    /// The place at `line` and `column` of `file`.
    pub fn new(file: &str, line: u32, column: u32) -> Self {
        Self { file: file.into(), line, column }
    }

    /// The file's name.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The column, in bytes.
    pub fn column(&self) -> u32 {
        self.column
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Module {
    /// The location at `line` and `column` of `file`.
    pub fn file_location(&mut self, file: &str, line: u32, column: u32) -> Location {
        Location { file: Some(self.names.intern_str(file)), line, column, annotation: None }
    }

    /// Where `op` came from.
    pub fn location(&self, op: Op) -> Location {
        self.ops[op].location
    }

    /// Says that `op` came from elsewhere.
    #[doc(hidden)]
    pub fn relocate(&mut self, op: Op, location: Location) {
        self.ops[op].location = location;
    }

    /// Where the op stands in the text or the host's source that made it.
    pub fn position(&self, location: Location) -> Option<Position> {
        Some(Position::new(&self.names[location.file?], location.line, location.column))
    }

    /// The place in a front end's own source that the op's `loc(...)` names.
    pub fn origin(&self, location: Location) -> Option<Position> {
        match self.attr_kind(location.annotation?) {
            AttrKind::Location(_, position) => position.clone(),
            _ => None,
        }
    }
}
