//! Reading the structure of a text: its ops in generic form, their regions and their blocks.

use std::borrow::Cow;
use std::mem;
use std::ops::{Deref, DerefMut};

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::aliases::Alias;
use super::attrs::Entries;
use super::lexer::Lexer;
use super::locations::Deferred;
use super::scope::{Blocks, Operand, Values};
use super::{ParseOptions, Parsed, hex};
use crate::dialect::builtin;
use crate::module::SEGMENTS;
use crate::signature::Signature;
use crate::{
    Attr, AttrKind, Block, Diagnostic, DiagnosticKind, Location, Module, NewOp, Op, OpKind, Region, Type, Value, limits,
};

/// The name under which an op from elsewhere keeps properties that are not a dictionary with entries.
pub(super) const WHOLE_PROPERTIES: &str = "";

/// How [`Module::diagnostic`] starts its note on the source of a front end.
const ORIGIN: &str = "this comes from";

pub(super) struct Parser<'a> {
    pub(super) lexer: Lexer<'a>,
    pub(super) module: Module,
    pub(super) allow_unregistered: bool,
    file: Location,
    pub(super) values: Values<'a>,
    pub(super) blocks: Blocks<'a>,
    /// The stand-ins for values yet to be defined whose type no use has stated.
    pub(super) untyped: HashSet<Value>,
    pub(super) aliases: HashMap<&'a str, Alias>,
    pub(super) deferred: Vec<Deferred<'a>>,
    /// The bytes that aliases have stood for so far.
    pub(super) expanded: usize,
    /// The types and attributes around the one being read, and the most that there have been.
    pub(super) depth: usize,
    pub(super) deepest: usize,
    region_depth: usize,
}

/// The parts of the op that is being read.
pub struct Draft<'a> {
    pub(super) kind: OpKind,
    pub(super) location: Location,
    /// Each operand, after the number of its group in the op's signature.
    pub(super) operands: SmallVec<[(usize, Operand); 6]>,
    pub(super) results: SmallVec<[Type; 4]>,
    pub(super) successors: Vec<Block>,
    pub(super) regions: SmallVec<[Region; 4]>,
    pub(super) properties: SmallVec<[(Cow<'a, str>, Attr); 2]>,
    pub(super) attributes: Entries<'a>,
    /// The arguments that a custom form has named for its next region.
    pub(super) arguments: Vec<Argument<'a>>,
}

/// An argument of a block that is yet to be made.
pub struct Argument<'a> {
    pub(super) name: &'a str,
    pub(super) at: usize,
    pub(super) ty: Type,
}

/// A name for `count` results.
struct ResultName<'a> {
    name: &'a str,
    at: usize,
    count: u32,
}

/// Reads and verifies `text`.
pub(super) fn parse(text: &str, options: &ParseOptions) -> Parsed<Module> {
    let (text, file) = (text.strip_prefix('\u{feff}').unwrap_or(text), options.file.as_deref().unwrap_or("<input>"));
    let (mut module, first_line) = (Module::with_registry(options.registry.clone()), options.lines_before + 1);
    let location = module.file_location(file, first_line, 1);
    if let Some(message) = excess(text) {
        return Err(module.diagnostic(DiagnosticKind::Limit, location, message));
    }
    module.ops[module.root].location = location;
    let mut parser = Parser {
        lexer: Lexer::new(text, file, first_line),
        module,
        allow_unregistered: options.allow_unregistered,
        file: location,
        values: Values::default(),
        blocks: Blocks::new(),
        untyped: HashSet::new(),
        aliases: HashMap::new(),
        deferred: Vec::new(),
        expanded: 0,
        depth: 0,
        deepest: 0,
        region_depth: 0,
    };
    let Err(error) = parser.top_level().and_then(|()| parser.module.verify()) else { return Ok(parser.module) };
    let lacks_origin = error.kind() != DiagnosticKind::Limit && !error.notes().any(|note| note.starts_with(ORIGIN));
    let line = error.position().filter(|_| lacks_origin).map(|at| at.line().saturating_sub(first_line));
    Err(match line.and_then(|line| parser.origin_of_line(line as usize)) {
        Some(origin) => error.with_note(format!("{ORIGIN} {origin}")),
        None => error,
    })
}

/// How `text` is longer than the limits allow, if it is.
fn excess(text: &str) -> Option<String> {
    let digits = if text.len() > limits::TEXT_BYTES { hex::digits_in(text) } else { 0 };
    let (rest, [most, most_digits]) = (text.len() - digits, [limits::TEXT_BYTES >> 20, limits::HEX_DIGITS >> 20]);
    if digits > limits::HEX_DIGITS {
        return Some(format!(
            "the text has {digits} bytes of constants in hex, more than the limit of {most_digits} MiB"
        ));
    }
    (rest > limits::TEXT_BYTES)
        .then(|| format!("the text has {rest} bytes besides its constants in hex, more than the limit of {most} MiB"))
}

impl<'a> Deref for Parser<'a> {
    type Target = Lexer<'a>;

    fn deref(&self) -> &Lexer<'a> {
        &self.lexer
    }
}

impl DerefMut for Parser<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.lexer
    }
}

impl<'a> Parser<'a> {
    fn top_level(&mut self) -> Parsed {
        let block = self.module.top_level();
        while !self.is_done() {
            match self.peek() {
                b'#' | b'!' => self.alias_definition()?,
                b'{' if self.sees("{-#") => self.metadata()?,
                _ => self.op(block)?,
            }
        }
        self.close_values(&self.values)?;
        self.close_blocks(&self.blocks)?;
        // A text that is one module is not wrapped in another.
        let only = self.module.first_op(block).filter(|&op| self.module.next_op(op).is_none());
        if let Some(op) = only.filter(|&op| self.module.kind(op) == builtin::MODULE) {
            self.module.unlink_op(op);
            self.module.root = op;
        }
        self.resolve_locations()?;
        self.load_resources()
    }

    fn op(&mut self, block: Block) -> Parsed {
        if self.module.ops.len() > limits::TEXT_OPS {
            return Err(self.too_many_ops());
        }
        let names = self.result_names()?;
        let (at, (line, column)) = (self.at, self.line_and_column());
        let is_generic = self.peek() == b'"';
        let mut draft = Draft::new(self.op_kind()?, Location { line, column, ..self.file });
        match self.module.syntax(draft.kind) {
            _ if is_generic => self.generic_op(&mut draft),
            Some(syntax) if syntax.is_custom() => self.hooked_op(syntax, &mut draft),
            _ => self.custom_op(at, &mut draft),
        }?;
        let op = self.create(&mut draft, block);
        self.trailing_location(Some(op))?;
        self.name_results(op, &names)
    }

    /// `%a, %b:2 =`
    fn result_names(&mut self) -> Parsed<SmallVec<[ResultName<'a>; 2]>> {
        let mut names = SmallVec::new();
        while if names.is_empty() { self.peek() == b'%' } else { self.eat(",") } {
            let (at, name) = (self.at, self.name(b'%', "a value such as %0")?);
            match if self.eat(":") { self.integer()? } else { 1 } {
                0 => return Err(self.error(at, format!("expected {name} to name at least one result, found 0"))),
                count => names.push(ResultName { name, at, count }),
            }
        }
        if !names.is_empty() {
            self.expect("=")?;
        }
        Ok(names)
    }

    fn name_results(&mut self, op: Op, names: &[ResultName<'a>]) -> Parsed {
        let (named, results) =
            (names.iter().map(|name| name.count as usize).sum::<usize>(), self.module.results(op).len());
        if !names.is_empty() && named != results {
            let op = self.module.name(op).escape_debug();
            return Err(
                self.error(names[0].at, format!("expected names for the {results} results of '{op}', found {named}"))
            );
        }
        let mut position = 0;
        for &ResultName { name, at, count } in names {
            self.define(name, at, self.module.results(op)[position], count)?;
            position += count as usize;
        }
        Ok(())
    }

    /// `(operands)[successors] <properties> (regions) {attributes} : type`
    fn generic_op(&mut self, draft: &mut Draft<'a>) -> Parsed {
        self.between("(", ")", |parser| parser.operands(draft, 0))?;
        if self.sees("[") {
            draft.successors = self.list("[", "]", Self::successor)?;
        }
        if self.eat("<") {
            self.generic_properties(draft)?;
            self.expect(">")?;
        }
        if self.sees("(") {
            draft.regions = self.list("(", ")", |parser| parser.region(Vec::new(), false))?.into();
        }
        self.attributes(draft)?;
        self.expect(":")?;
        self.op_type(draft)
    }

    fn generic_properties(&mut self, draft: &mut Draft<'a>) -> Parsed {
        let (at, attr, is_builtin) = (self.at, self.attribute()?, draft.kind.builtin_def().is_some());
        match self.module.attr_kind(attr) {
            AttrKind::Dictionary(entries) if is_builtin || !entries.is_empty() => {
                draft.properties.extend(entries.iter().map(|(name, attr)| (name.clone().into(), *attr)));
            }
            _ if is_builtin => {
                let found = self.module.display_attr(attr);
                return Err(self.error(at, format!("expected a dictionary of properties, found {found}")));
            }
            _ => draft.set(WHOLE_PROPERTIES, attr),
        }
        Ok(())
    }

    /// Any dictionary of attributes.
    pub(super) fn attributes(&mut self, draft: &mut Draft<'a>) -> Parsed {
        if self.sees_brace() {
            draft.attributes = self.dictionary()?;
        }
        Ok(())
    }

    /// Any number of operands, with commas between them.
    pub(super) fn operands(&mut self, draft: &mut Draft<'a>, group: usize) -> Parsed {
        let mut more = self.peek() == b'%';
        while more {
            draft.operands.push((group, self.operand()?));
            more = self.eat(",");
        }
        Ok(())
    }

    /// The function type that gives the types of all operands and results.
    pub(super) fn op_type(&mut self, draft: &mut Draft<'a>) -> Parsed {
        let (at, function) = (self.at, self.function_type()?);
        draft.results = function.results.into();
        self.ascribe_all(draft, at, &function.inputs)
    }

    /// Gives the operands the `types` that stand at `at`.
    pub(super) fn ascribe_all(&mut self, draft: &Draft<'a>, at: usize, types: &[Type]) -> Parsed {
        let (wanted, found) = (draft.operands.len(), types.len());
        if wanted != found {
            return Err(self.error(at, format!("expected types for {wanted} operands, found {found}")));
        }
        draft.operands.iter().zip(types).try_for_each(|(&(_, operand), &ty)| self.ascribe(operand, ty))
    }

    fn create(&mut self, draft: &mut Draft<'a>, block: Block) -> Op {
        let operands: SmallVec<[Value; 8]> = draft.operands.iter().map(|(_, operand)| operand.value).collect();
        let new = NewOp::new(draft.kind).operands(&operands).results(&draft.results).successors(&draft.successors);
        let op = self.module.new_op(new, draft.location);
        self.module.link_op(op, block, None);
        draft.regions.iter().for_each(|&region| self.module.push_region(op, region));
        // A dictionary of attributes may hold properties too, as it did before MLIR had them.
        for (name, attr) in &draft.attributes {
            if !self.set_property(op, name, *attr) {
                self.module.assign_attribute(op, name, Some(*attr));
            }
        }
        for (name, attr) in &draft.properties {
            // Like MLIR, this ignores a property that a built-in op does not have.
            if !self.set_property(op, name, *attr) && draft.kind.builtin_def().is_none() {
                self.module.assign_property(op, name, Some(*attr));
            }
        }
        op
    }

    /// Sets the property `name`, if `op` is known to have it.
    fn set_property(&mut self, op: Op, name: &str, attr: Attr) -> bool {
        if self.module.syntax(self.module.kind(op)).is_some_and(|syntax| syntax.has_property(name)) {
            self.module.assign_property(op, name, Some(attr));
            return true;
        }
        let Some(signature) = Signature::of(self.module.kind(op)) else { return false };
        if let Some(property) = signature.property(name) {
            let is_default = property.default.is_some_and(|text| self.module.display_attr(attr).to_string() == text);
            self.module.assign_property(op, name, (!is_default).then_some(attr));
        } else if matches!(name, SEGMENTS | "operand_segment_sizes") && signature.is_segmented() {
            self.module.assign_property(op, SEGMENTS, Some(attr));
        } else {
            return false;
        }
        true
    }

    /// `{ blocks }`. The entry block takes `arguments`, or declares its own if there are none.
    /// In an `isolated` region, the names of outer values are free again.
    pub(super) fn region(&mut self, arguments: Vec<Argument<'a>>, isolated: bool) -> Parsed<Region> {
        self.region_depth += 1;
        if self.region_depth > limits::REGION_DEPTH {
            return Err(self.too_deep(self.at, "regions", limits::REGION_DEPTH));
        }
        self.expect("{")?;
        let (outer_values, outer_blocks) = (isolated.then(|| mem::take(&mut self.values)), mem::take(&mut self.blocks));
        let (region, mark) = (self.module.new_region(), self.values.mark());
        if !arguments.is_empty() && self.peek() == b'^' {
            return Err(self.expected("an op, as the entry block's arguments are already named"));
        } else if !arguments.is_empty() || !matches!(self.peek(), b'^' | b'}') {
            let entry = self.module.new_block(&[]);
            self.block(region, entry, arguments)?;
        }
        while self.peek() == b'^' {
            let block = self.label()?;
            let arguments = if self.sees("(") { self.list("(", ")", Self::block_argument)? } else { Vec::new() };
            self.expect(":")?;
            self.block(region, block, arguments)?;
        }
        self.expect("}")?;
        self.close_blocks(&self.blocks)?;
        self.blocks = outer_blocks;
        match outer_values {
            Some(outer) => self.close_values(&self.values).map(|()| self.values = outer)?,
            None => self.values.forget(mark),
        }
        self.region_depth -= 1;
        Ok(region)
    }

    fn block(&mut self, region: Region, block: Block, arguments: Vec<Argument<'a>>) -> Parsed {
        self.module.append_block(region, block);
        for Argument { name, at, ty } in arguments {
            let value = self.module.push_argument(block, ty);
            self.define(name, at, value, 1)?;
        }
        while !matches!(self.peek(), b'^' | b'}') && !self.is_done() {
            self.op(block)?;
        }
        Ok(())
    }

    /// `%name`, with any location.
    pub(super) fn argument(&mut self, ty: Type) -> Parsed<Argument<'a>> {
        let argument = Argument { at: self.at, name: self.name(b'%', "an argument such as %arg0")?, ty };
        self.trailing_location(None).map(|()| argument)
    }

    /// `%name: type`
    pub(super) fn parameter(&mut self) -> Parsed<Argument<'a>> {
        let (at, name) = (self.at, self.name(b'%', "an argument such as %arg0")?);
        self.expect(":")?;
        Ok(Argument { name, at, ty: self.ty()? })
    }

    pub(super) fn block_argument(&mut self) -> Parsed<Argument<'a>> {
        let argument = self.parameter()?;
        self.trailing_location(None).map(|()| argument)
    }

    pub(super) fn between<T>(
        &mut self,
        open: &str,
        close: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect(open)?;
        let inner = read(self)?;
        self.expect(close).map(|()| inner)
    }

    /// Any number of items between `open` and `close`, with commas between them.
    pub(super) fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(format_args!("',' or '{close}'")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn too_many_ops(&self) -> Diagnostic {
        self.report(
            DiagnosticKind::Limit,
            self.at,
            format!("the text has more than the limit of {} ops", limits::TEXT_OPS),
        )
    }

    pub(super) fn too_deep(&self, at: usize, what: &str, limit: usize) -> Diagnostic {
        self.report(DiagnosticKind::Limit, at, format!("{what} nest deeper than the limit of {limit}"))
    }
}

impl<'a> Draft<'a> {
    fn new(kind: OpKind, location: Location) -> Self {
        Self {
            kind,
            location,
            operands: SmallVec::new(),
            results: SmallVec::new(),
            successors: Vec::new(),
            regions: SmallVec::new(),
            properties: SmallVec::new(),
            attributes: Vec::new(),
            arguments: Vec::new(),
        }
    }

    /// Sets a property.
    pub fn set(&mut self, name: &'static str, attr: Attr) {
        self.properties.push((name.into(), attr));
    }

    /// A property, whether the op's own syntax or its dictionary gave it.
    pub(super) fn property(&self, name: &str) -> Option<Attr> {
        self.properties.iter().chain(&self.attributes).find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub(super) fn group(&self, group: usize) -> impl Iterator<Item = Operand> {
        self.operands.iter().filter(move |operand| operand.0 == group).map(|operand| operand.1)
    }
}
