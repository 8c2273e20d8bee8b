//! MLIR's text: reading it into a [`Module`] and printing a module as it.
//!
//! Each file holds one part of the grammar, with its reader and its printer side by side. `syntax` has the custom
//! forms of the built-in ops; those of a front end come through `hooks`.

mod affine;
mod aliases;
mod attrs;
mod elements;
mod hex;
mod hooks;
mod lexer;
mod locations;
mod names;
mod numbers;
mod origin;
mod parser;
mod printer;
mod resources;
mod scope;
mod syntax;
mod types;
mod unknown;

use std::fmt::{self, Display};
use std::sync::Arc;

pub use hooks::{DialectSyntax, OpSyntax, Reader, Writer};
pub(crate) use lexer::word_or_string;
pub use parser::{Argument, Draft};
pub(crate) use types::or_unknown;

use crate::{Diagnostic, Module, Op, Registry};

type Parsed<T = ()> = Result<T, Diagnostic>;

/// How [`Module::parse_with`] reads a text.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ParseOptions {
    file: Option<String>,
    registry: Arc<Registry>,
    allow_unregistered: bool,
    lines_before: u32,
}

impl ParseOptions {
    /// The options of [`Module::parse`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the name that positions give the text. It is `<input>` unless set.
    pub fn file(mut self, name: impl Into<String>) -> Self {
        self.file = Some(name.into());
        self
    }

    /// Sets the ops that are known by name.
    pub fn registry(mut self, registry: Arc<Registry>) -> Self {
        self.registry = registry;
        self
    }

    /// Whether to accept, in generic form, ops that the registry does not know.
    pub fn allow_unregistered(mut self, allow: bool) -> Self {
        self.allow_unregistered = allow;
        self
    }

    /// Sets the number of the first line, for a text that is part of a larger file.
    pub fn first_line(mut self, line: u32) -> Self {
        self.lines_before = line.saturating_sub(1);
        self
    }
}

/// How [`Module::display_with`] prints a module.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct PrintOptions {
    generic: bool,
    locations: bool,
}

impl PrintOptions {
    /// Custom form, without locations.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to print every op in generic form.
    pub fn generic(mut self, generic: bool) -> Self {
        self.generic = generic;
        self
    }

    /// Whether to print a `loc(...)` after each op: the one that it was read with, or else where it was made.
    pub fn locations(mut self, locations: bool) -> Self {
        self.locations = locations;
        self
    }
}

impl Module {
    /// Reads and verifies MLIR text.
    ///
    /// ```
    /// let module = tightloop_ir::Module::parse("func.func private @f(f32) -> f32")?;
    /// assert_eq!(module.to_string(), "module {\n  func.func private @f(f32) -> f32\n}\n");
    /// # Ok::<(), tightloop_ir::Diagnostic>(())
    /// ```
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        Self::parse_with(text, &ParseOptions::new())
    }

    /// [`Self::parse`] with options.
    pub fn parse_with(text: &str, options: &ParseOptions) -> Result<Self, Diagnostic> {
        parser::parse(text, options)
    }

    /// The module with every op in generic form.
    pub fn display_generic(&self) -> impl Display {
        self.display_with(PrintOptions::new().generic(true))
    }

    /// The module as text. An op is printed in generic form if it is invalid or its custom form would lose something.
    pub fn display_with(&self, options: PrintOptions) -> impl Display {
        fmt::from_fn(move |f| f.write_str(&printer::print_module(self, options)))
    }

    /// `op` and its regions, with values named as in the text of its function.
    pub fn display_op(&self, op: Op) -> impl Display {
        fmt::from_fn(move |f| f.write_str(&printer::print_op(self, op)))
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display_with(PrintOptions::new()).fmt(f)
    }
}

/// `items` with commas between them.
pub fn commas(items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        let mut items = items.clone().into_iter();
        items.next().map_or(Ok(()), |first| write!(f, "{first}"))?;
        items.try_for_each(|item| write!(f, ", {item}"))
    })
}
