//! How a front end gives its ops a custom form and its attributes a structure.
//!
//! [`Reader`] and [`Writer`] show it as much of the parser and the printer as a form needs, so the limits on nesting,
//! the names of values and the positions of errors stay theirs.

use std::fmt::Display;

use super::Parsed;
use super::parser::{Argument, Draft, Parser};
use super::printer::{Implied, Printer, put};
use crate::{Attr, AttrKind, Diagnostic, Interface, Module, Op, OpKind, Rewriter, Type, Value};

/// The text of one kind of op, as an [`Interface`] that its definition implements.
pub trait OpSyntax: Sync + 'static {
    /// The text of the dialect that the op is in.
    fn dialect(&self) -> &'static DialectSyntax;

    /// Whether `name` is a property, even where the text lists it among the attributes.
    fn has_property(&self, name: &str) -> bool;

    /// Whether there is a form besides the generic one.
    fn is_custom(&self) -> bool;

    /// Reads what follows the op's name.
    fn read<'a>(&self, reader: &mut Reader<'_, 'a>, draft: &mut Draft<'a>) -> Parsed;

    /// Prints what follows the name of a verified op. `None` asks for the generic form, and must come before any
    /// region is printed.
    fn print(&self, writer: &mut Writer<'_, '_>) -> Option<()>;
}

impl Interface for dyn OpSyntax {}

/// The text that belongs to a dialect as a whole.
#[derive(Debug)]
pub struct DialectSyntax {
    /// Reads the attribute that is next if it has a structure. Otherwise it reads nothing, and the text is kept.
    pub attribute: fn(&mut Reader<'_, '_>) -> Parsed<Option<AttrKind>>,
    /// Why the op of this name, which is not defined, is unsupported.
    pub why_unsupported: fn(&str) -> Option<&'static str>,
}

/// The parser, where it stands.
pub struct Reader<'p, 'a>(&'p mut Parser<'a>);

/// Tokens.
impl<'a> Reader<'_, 'a> {
    /// Where the next token starts, for [`Self::error`].
    pub fn offset(&self) -> usize {
        self.0.at
    }

    /// A syntax error at `offset`.
    pub fn error(&self, offset: usize, message: impl Into<String>) -> Diagnostic {
        self.0.error(offset, message)
    }

    /// Whether the punctuation or the keyword `token` is next.
    pub fn sees(&self, token: &str) -> bool {
        self.0.sees(token)
    }

    /// Takes `token` if it is next.
    pub fn eat(&mut self, token: &str) -> bool {
        self.0.eat(token)
    }

    /// Whether all of `tokens` are next.
    pub fn sees_all(&mut self, tokens: &[&str]) -> bool {
        let place = (self.0.previous_end, self.0.at);
        let are_next = tokens.iter().all(|token| self.eat(token));
        (self.0.previous_end, self.0.at) = place;
        are_next
    }

    /// Takes `token`.
    pub fn expect(&mut self, token: &str) -> Parsed {
        self.0.expect(token)
    }

    /// An identifier, which an error calls `what`.
    pub fn word(&mut self, what: &str) -> Parsed<&'a str> {
        self.0.word(what)
    }

    /// The position among `keywords` of the one that is next.
    pub fn keyword(&mut self, keywords: &[&str]) -> Parsed<usize> {
        self.0.keyword(keywords.iter().copied())
    }

    /// Whether a number is next.
    pub fn sees_number(&self) -> bool {
        self.0.sees_number()
    }

    /// An integer; `true` is 1.
    pub fn integer(&mut self) -> Parsed<i64> {
        match self.0.peek_word() {
            word @ ("true" | "false") => self.expect(word).map(|()| (word == "true").into()),
            _ => self.0.integer(),
        }
    }

    /// Any number of items between `open` and `close`, with commas between them.
    pub fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Reader<'_, 'a>) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.0.list(open, close, |parser| item(&mut Reader(parser)))
    }
}

/// Types and attributes.
impl Reader<'_, '_> {
    /// The module that is being filled, to make types and attributes in.
    pub fn module(&mut self) -> &mut Module {
        &mut self.0.module
    }

    /// A type.
    pub fn ty(&mut self) -> Parsed<Type> {
        self.0.ty()
    }

    /// One type or more, with commas between them.
    pub fn types(&mut self) -> Parsed<Vec<Type>> {
        self.0.types()
    }

    /// What follows an arrow: one type, or a list in parentheses.
    pub fn result_types(&mut self) -> Parsed<Vec<Type>> {
        self.0.result_types()
    }

    /// An attribute.
    pub fn attribute(&mut self) -> Parsed<Attr> {
        self.0.attribute()
    }

    /// The `<...>` of an attribute whose `name` the form leaves out. Its text is kept as it is.
    pub fn unnamed_attribute(&mut self, name: &str) -> Parsed<Attr> {
        if !self.sees("<") {
            self.expect("<")?;
        }
        let text = self.0.with_angled_text(name.into(), self.offset())?;
        Ok(self.module().intern_attr(AttrKind::Opaque(text, None)))
    }
}

/// The parts of an op.
impl<'a> Reader<'_, 'a> {
    /// The name of an op, in a form that mentions another.
    pub fn op_kind(&mut self) -> Parsed<OpKind> {
        self.0.op_kind()
    }

    /// An operand. Operands stand in the order of their groups, and within a group in that of the text.
    pub fn operand(&mut self, draft: &mut Draft<'a>, group: usize) -> Parsed {
        self.0.operand().map(|operand| draft.operands.push((group, operand)))
    }

    /// The function type of all operands and results.
    pub fn op_type(&mut self, draft: &mut Draft<'a>) -> Parsed {
        draft.operands.sort_by_key(|operand| operand.0);
        self.0.op_type(draft)
    }

    /// Gives the operands and results the types that were read at `offset`.
    pub fn assign_types(&mut self, draft: &mut Draft<'a>, offset: usize, of: &[Type], results: &[Type]) -> Parsed {
        draft.results = results.into();
        self.0.ascribe_all(draft, offset, of)
    }

    /// Any dictionary of attributes.
    pub fn attributes(&mut self, draft: &mut Draft<'a>) -> Parsed {
        self.0.attributes(draft)
    }

    /// `%name`, an argument of a region whose type comes later.
    pub fn argument(&mut self) -> Parsed<Argument<'a>> {
        self.0.argument(Type::NONE)
    }

    /// `%name: type`, an argument of a region.
    pub fn typed_argument(&mut self) -> Parsed<Argument<'a>> {
        self.0.block_argument()
    }

    /// The op's next region, whose entry block takes `arguments`.
    pub fn region(&mut self, draft: &mut Draft<'a>, arguments: Vec<Argument<'a>>) -> Parsed {
        self.0.region(arguments, false).map(|region| draft.regions.push(region))
    }

    /// Makes the op's next region, which the text only implies. `fill` gets the arguments of its block.
    pub fn implied_region(
        &mut self,
        draft: &mut Draft<'a>,
        arguments: &[Type],
        fill: impl FnOnce(&mut Rewriter<'_>, &[Value]),
    ) {
        let region = self.0.module.new_region();
        let mut rewriter = Rewriter::new(&mut self.0.module);
        let block = rewriter.create_block(region, arguments);
        rewriter.at_end(block);
        rewriter.set_location(draft.location);
        let arguments = rewriter.arguments(block).to_vec();
        fill(&mut rewriter, &arguments);
        draft.regions.push(region);
    }
}

impl Draft<'_> {
    /// The operands that have been read.
    pub fn operand_values(&self) -> impl ExactSizeIterator<Item = Value> {
        self.operands.iter().map(|(_, operand)| operand.value)
    }
}

impl Argument<'_> {
    /// The same argument, of type `ty`.
    #[must_use]
    pub fn of_type(&self, ty: Type) -> Self {
        Self { ty, ..*self }
    }
}

/// The printer, at one op.
pub struct Writer<'p, 'm> {
    printer: &'p mut Printer<'m>,
    op: Op,
}

impl<'m> Writer<'_, 'm> {
    /// The module, and the op that is being printed.
    pub fn subject(&self) -> (&'m Module, Op) {
        (self.printer.module, self.op)
    }

    /// Whether each op is printed with its location, which an implied op would lose.
    pub fn shows_locations(&self) -> bool {
        self.printer.options.locations
    }

    /// Appends `text`.
    pub fn put(&mut self, text: impl Display) {
        put!(self.printer, "{text}");
    }

    /// Starts a line at the op's indentation.
    pub fn new_line(&mut self) {
        self.printer.new_line();
    }

    /// The names of `values`, with commas between them.
    pub fn values(&mut self, values: &[Value]) {
        put!(self.printer, "{}", self.printer.values(values));
    }

    /// The types of `values`, with commas between them.
    pub fn types(&mut self, values: &[Value]) {
        put!(self.printer, "{}", self.printer.types(values));
    }

    /// A space, and the function type of all operands and results.
    pub fn op_type(&mut self) {
        self.printer.op_type(self.op);
    }

    /// `before` and a dictionary of the attributes and of the properties that are not `shown`, if there are any.
    pub fn attributes(&mut self, before: &str, shown: impl Fn(&str) -> bool) {
        let (module, op) = self.subject();
        let unshown = module.properties(op).filter(|(name, _)| !shown(name));
        let mut entries = Vec::from_iter(unshown.chain(module.attributes(op)));
        entries.sort_unstable();
        if !entries.is_empty() {
            put!(self.printer, "{before}{}", module.display_entries(entries.into_iter()));
        }
    }

    /// Prints each of `arguments` from now on under the name of the one of `others` at its position.
    pub fn share_names(&mut self, arguments: &[Value], others: &[Value]) {
        arguments.iter().zip(others).for_each(|(&argument, &other)| self.printer.names.share(argument, other));
    }

    /// The region at `position`, without the label and the arguments of its entry block.
    pub fn region(&mut self, position: usize) {
        let region = self.printer.module.regions(self.op)[position];
        self.printer.region(region, Implied { entry: true, terminator: None });
    }
}

impl Module {
    pub(super) fn syntax(&self, kind: OpKind) -> Option<&'static dyn OpSyntax> {
        self.registry.def(kind)?.implementation()
    }

    /// The dialect of the op or attribute `name`, if a front end has defined it.
    pub(super) fn dialect_syntax(&self, name: &str) -> Option<&'static DialectSyntax> {
        let mut ops = self.registry.added().iter().filter(|def| def.name().split('.').next() == name.split('.').next());
        ops.find_map(|def| def.implementation::<dyn OpSyntax>()).map(OpSyntax::dialect)
    }
}

impl<'a> Parser<'a> {
    /// [`Self::custom_op`] for an op of a front end.
    pub(super) fn hooked_op(&mut self, syntax: &dyn OpSyntax, draft: &mut Draft<'a>) -> Parsed {
        syntax.read(&mut Reader(self), draft)
    }

    /// The attribute that is next and is called `name`, if a front end gives it a structure.
    pub(super) fn hooked_attribute(&mut self, name: &str) -> Parsed<Option<AttrKind>> {
        self.module.dialect_syntax(name).map_or(Ok(None), |dialect| (dialect.attribute)(&mut Reader(self)))
    }
}

impl Printer<'_> {
    /// [`Self::custom_op`] for an op of a front end.
    pub(super) fn hooked_op(&mut self, op: Op, syntax: &dyn OpSyntax) -> Option<()> {
        let module = self.module;
        // The one dictionary of a custom form tells properties from attributes by their names alone.
        let reads_back = module.properties(op).all(|(name, _)| syntax.has_property(name))
            && !module.attributes(op).any(|(name, _)| syntax.has_property(name));
        (syntax.is_custom() && reads_back && module.verify_op(op).is_ok()).then_some(())?;
        self.out.push_str(module.name(op));
        syntax.print(&mut Writer { printer: self, op })
    }
}
