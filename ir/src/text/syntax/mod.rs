//! The custom forms of the built-in ops.
//!
//! A form is a list of [`Piece`]s that serves for both reading and printing, so the two cannot disagree. What is
//! irregular is a [`Custom`] piece: a pair of functions, in the file of their dialect.

mod affine;
mod arith;
mod cf;
mod func;
mod index;
mod llvm;
mod memref;
mod print;
mod read;
mod scf;
mod tensor;
mod vector;

use smallvec::SmallVec;

use super::Parsed;
use super::parser::{Draft, Parser};
use super::printer::Printer;
use crate::dialect::{self, builtin};
use crate::signature::Signature;
use crate::{Attr, Module, Op, OpKind, Type, Value};

type Form = &'static [Piece];

/// A number in a piece is that of a group of operands in the op's [`Signature`], unless it says otherwise.
#[derive(Clone, Copy)]
enum Piece {
    /// Punctuation or a keyword, after the space that is printed before it.
    Token(&'static str),
    Operands(usize),
    /// The type of each operand of the group.
    TypeOf(usize),
    /// The types of the results, with commas between them.
    Results,
    /// `-> (types)`, if there are results.
    ArrowResults,
    /// The function type of all operands and results.
    OpType,
    /// A property, spelled as its content suggests.
    Property(&'static str),
    /// A keyword that is there if the unit property is.
    Flag(&'static str, &'static str),
    /// The integers of a property, with the group's operands in place of the dynamic ones.
    Mixed(usize, &'static str),
    /// `^bb1(operands : types)`
    Successor(usize),
    /// The attributes, and the properties that no other piece shows.
    Attributes,
    /// The same after the keyword `attributes`.
    KeywordAttributes,
    /// The region with this number. Its entry block has no label, and a bare terminator may be left out.
    Body(usize),
    /// The region with this number, in full.
    Region(usize),
    /// Pieces that are read if the first is there, and printed if the first that is no token has something to show.
    Optional(Form),
    /// Pieces that several forms share.
    All(Form),
    /// Nothing in the text: there is a result of this type.
    Gives(Type),
    /// Nothing in the text: there is a result of the type of this operand.
    SameAs(usize),
    /// Likewise, of the operand's element type.
    ElementOf(usize),
    /// Likewise, of the operand's shape with `i1` elements.
    BoolsLike(usize),
    /// Nothing in the text: this function works out the results.
    Infer(Read),
    Custom(Read, Print),
}

type Read = for<'a> fn(&mut Parser<'a>, &mut Draft<'a>) -> Parsed;

/// `None` asks for the generic form, as the custom one would not read back as the same op. It must come before any
/// region is printed, or nested ops would be printed again at every level.
type Print = for<'m> fn(&mut Printer<'m>, &mut Subject<'m>) -> Option<()>;

/// The verified op that is being printed.
struct Subject<'m> {
    module: &'m Module,
    op: Op,
    signature: &'static Signature,
    /// The properties that pieces have shown.
    shown: SmallVec<[&'static str; 8]>,
    successors_shown: usize,
    /// Where in the output the dictionary goes once every piece is printed, and the text before it.
    dictionary: Option<(usize, &'static str)>,
}

impl<'m> Subject<'m> {
    fn group(&self, group: usize) -> &'m [Value] {
        self.signature.group(self.module, self.op, group)
    }

    /// A property that the caller is about to print.
    fn show(&mut self, name: &'static str) -> Option<Attr> {
        self.shown.push(name);
        self.module.property(self.op, name)
    }
}

use Piece::*;

const COMMA: Piece = Token(",");
const COLON: Piece = Token(" :");
const TO: Piece = Token(" to");
const INTO: Piece = Token(" into");

/// `%a, %b : i32, f32`, if there are any.
const fn typed(group: usize) -> [Piece; 3] {
    [Operands(group), COLON, TypeOf(group)]
}

/// `%base[%i, %j]`
const fn indexed(base: usize) -> [Piece; 4] {
    [Operands(base), Token("["), Operands(base + 1), Token("]")]
}

/// `[1, %n]`
const fn bracketed(group: usize, name: &'static str) -> [Piece; 3] {
    [Token("["), Mixed(group, name), Token("]")]
}

const TWO: Piece = All(&[Operands(0), COMMA, Operands(1)]);
const RESULT: Piece = All(&[Attributes, COLON, Results]);
const YIELD: Form = &[Attributes, Optional(&typed(0))];
/// `: source to result`
const FROM_TO: Piece = All(&[Attributes, COLON, TypeOf(0), TO, Results]);
const CAST: Form = &[Operands(0), FROM_TO];

/// The custom form of `kind`, if it has one.
fn form(kind: OpKind) -> Option<Form> {
    const MODULE: Form = &[Optional(&[Property("sym_name")]), KeywordAttributes, Body(0)];
    const CONVERSION: Form = &[Optional(&typed(0)), TO, Results, Attributes];
    const POISON: Form = &[Attributes, Optional(&[Token(" <"), Property("value"), Token(">")]), COLON, Results];
    match kind {
        builtin::MODULE => Some(MODULE),
        builtin::UNREALIZED_CONVERSION_CAST => Some(CONVERSION),
        dialect::ub::POISON => Some(POISON),
        _ => [
            arith::form,
            memref::form,
            scf::form,
            func::form,
            affine::form,
            vector::form,
            tensor::form,
            cf::form,
            llvm::form,
            index::form,
        ]
        .into_iter()
        .find_map(|form| form(kind)),
    }
}

/// A function from a dialect's kinds to their forms, with one row for each.
macro_rules! forms {
    ($($kinds:pat $(if $family:pat)? => $pieces:expr;)*) => {
        pub(super) fn form(kind: $crate::OpKind) -> Option<Form> {
            match kind {
                $($kinds $(if matches!(kind.family(), $family))? => {
                    const FORM: Form = &$pieces;
                    Some(FORM)
                })*
                _ => None,
            }
        }
    };
}
use forms;
