//! Printing the structure of a module: its ops in generic form, their regions and their blocks.

use std::fmt::{Display, Write};

use hashbrown::HashMap;

use super::lexer::quoted;
use super::names::Names;
use super::parser::WHOLE_PROPERTIES;
use super::{PrintOptions, commas};
use crate::dialect::{builtin, func};
use crate::{Attr, Block, Module, Op, OpKind, Region, Traits, Value, limits};

pub(super) struct Printer<'m> {
    pub(super) module: &'m Module,
    pub(super) names: &'m Names,
    pub(super) out: String,
    pub(super) options: PrintOptions,
    depth: usize,
    /// The innermost op around, if it is printed in custom form. It decides which dialect goes without saying.
    pub(super) parent: Option<OpKind>,
    /// The number of each location's alias. Many ops share a long one.
    locations: HashMap<Attr, usize>,
}

/// What the text around a region has already said.
#[derive(Clone, Copy, Default)]
pub(super) struct Implied {
    /// The entry block and its arguments.
    pub(super) entry: bool,
    /// A terminator of this kind that has nothing to it.
    pub(super) terminator: Option<OpKind>,
}

/// Appends formatted text.
macro_rules! put {
    ($printer:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        write!($printer.out, $($format)*).expect("a string takes any text")
    }};
}
pub(super) use put;

pub(super) fn print_module(module: &Module, options: PrintOptions) -> String {
    let names = Names::new(module, module.root);
    let mut printer = Printer::new(module, &names, options);
    printer.op(module.root);
    printer.out.push('\n');
    let mut locations = Vec::from_iter(printer.locations.drain().map(|(attr, number)| (number, attr)));
    locations.sort_unstable();
    for (number, attr) in locations {
        put!(printer, "#loc{number} = {}\n", module.display_attr(attr));
    }
    put!(printer, "{}", module.resources);
    printer.out
}

pub(super) fn print_op(module: &Module, op: Op) -> String {
    let scope = module.ancestors(op).find(|&outer| module.has_traits(outer, Traits::ISOLATED));
    let names = Names::new(module, scope.unwrap_or(op));
    let mut printer = Printer::new(module, &names, PrintOptions::new());
    printer.op(op);
    printer.out
}

impl<'m> Printer<'m> {
    fn new(module: &'m Module, names: &'m Names, options: PrintOptions) -> Self {
        let parent = Some(builtin::MODULE);
        Self { module, names, out: String::new(), options, depth: 0, parent, locations: HashMap::new() }
    }

    fn op(&mut self, op: Op) {
        let (module, parent) = (self.module, self.parent);
        match *module.results(op) {
            [] => {}
            [result] => put!(self, "{} = ", self.names.stem(result)),
            ref results => put!(self, "{}:{} = ", self.names.stem(results[0]), results.len()),
        }
        let start = self.out.len();
        let name = match (parent, module.kind(op)) {
            (Some(builtin::MODULE), builtin::MODULE) => "module",
            (Some(func::FUNC), func::RETURN) => "return",
            (Some(func::FUNC), func::CALL) => "call",
            _ => module.name(op),
        };
        self.parent = Some(module.kind(op));
        let custom = match module.syntax(module.kind(op)) {
            _ if self.options.generic => None,
            Some(syntax) => self.hooked_op(op, syntax),
            None => self.custom_op(op, name),
        };
        if custom.is_none() {
            self.out.truncate(start);
            self.parent = None;
            self.generic_op(op);
        }
        self.parent = parent;
        if self.options.locations {
            self.location(op);
        }
    }

    fn generic_op(&mut self, op: Op) {
        let (module, names) = (self.module, self.names);
        put!(self, "{}({})", quoted(module.name(op).as_bytes()), self.values(module.operands(op)));
        if !module.successors(op).is_empty() {
            put!(self, "[{}]", commas(module.successors(op).iter().map(|&block| names.block(block))));
        }
        if let Some(whole) = module.property(op, WHOLE_PROPERTIES) {
            put!(self, " <{}>", module.display_attr(whole));
        } else if module.properties(op).len() > 0 {
            put!(self, " <{}>", module.display_entries(module.properties(op)));
        }
        for (position, &region) in module.regions(op).iter().enumerate() {
            self.out.push_str(if position == 0 { " (" } else { ", " });
            self.region(region, Implied::default());
        }
        if !module.regions(op).is_empty() {
            self.out.push(')');
        }
        if module.attributes(op).len() > 0 {
            put!(self, " {}", module.display_entries(module.attributes(op)));
        }
        self.out.push_str(" :");
        self.op_type(op);
    }

    /// The function type that gives the types of all operands and results.
    pub(super) fn op_type(&mut self, op: Op) {
        let (module, results) = (self.module, self.module.types_of(self.module.results(op)));
        put!(self, " ({}) -> {}", self.types(module.operands(op)), module.display_results(&results));
    }

    fn location(&mut self, op: Op) {
        let (location, next) = (self.module.location(op), self.locations.len());
        match (location.annotation, self.module.position(location)) {
            (Some(attr), _) => put!(self, " loc(#loc{})", self.locations.entry(attr).or_insert(next)),
            (None, Some(at)) => put!(self, " loc({}:{}:{})", quoted(at.file().as_bytes()), at.line(), at.column()),
            (None, None) => self.out.push_str(" loc(unknown)"),
        }
    }

    pub(super) fn region(&mut self, region: Region, implied: Implied) {
        // Only a module that does not verify gets here, and printing the rest could overflow the stack.
        if self.depth > limits::VERIFIED_REGION_DEPTH {
            return self.out.push_str("{ ... }");
        }
        let module = self.module;
        self.out.push('{');
        for (position, &block) in module.blocks(region).iter().enumerate() {
            let is_plain = module.arguments(block).is_empty() && module.first_op(block).is_some();
            if position > 0 || !(implied.entry || is_plain) {
                self.label(block);
            }
            self.depth += 1;
            for op in module.ops(block) {
                if !self.is_implied(op, implied) {
                    self.new_line();
                    self.op(op);
                }
            }
            self.depth -= 1;
        }
        self.new_line();
        self.out.push('}');
    }

    fn is_implied(&self, op: Op, implied: Implied) -> bool {
        let module = self.module;
        implied.terminator == Some(module.kind(op))
            && module.next_op(op).is_none()
            && module.previous_op(op).is_none_or(|previous| !module.has_traits(previous, Traits::TERMINATOR))
            && module.operands(op).is_empty()
            && module.regions(op).is_empty()
            && module.attributes(op).len() == 0
            && !self.options.locations
    }

    fn label(&mut self, block: Block) {
        let (module, names) = (self.module, self.names);
        self.new_line();
        put!(self, "{}", names.block(block));
        if !module.arguments(block).is_empty() {
            let typed = |&value| format!("{}: {}", names.value(module, value), module.display_type(module.ty(value)));
            put!(self, "({})", commas(module.arguments(block).iter().map(typed)));
        }
        self.out.push(':');
    }

    pub(super) fn new_line(&mut self) {
        write!(self.out, "\n{:indent$}", "", indent = 2 * self.depth).expect("a string takes any text");
    }

    pub(super) fn value(&self, value: Value) -> impl Display + use<'m> {
        self.names.value(self.module, value)
    }

    pub(super) fn values<'v>(&self, values: &'v [Value]) -> impl Display + use<'m, 'v> {
        let (module, names) = (self.module, self.names);
        commas(values.iter().map(move |&value| names.value(module, value)))
    }

    /// The types of `values`, with commas between them.
    pub(super) fn types<'v>(&self, values: &'v [Value]) -> impl Display + use<'m, 'v> {
        let module = self.module;
        commas(values.iter().map(move |&value| module.display_type(module.ty(value))))
    }
}
