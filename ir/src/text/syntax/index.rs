//! The forms of the `index` dialect.

use super::*;
use crate::AttrKind;
use crate::dialect::arith::IntPredicate;
use crate::dialect::index::*;

const TWO_INDICES: Piece = All(&[Attributes, Infer(take_indices)]);

forms! {
    ADD | SUB | MUL | DIVS | DIVU | CEILDIVS | CEILDIVU | FLOORDIVS | REMS | REMU
        | MAXS | MAXU | MINS | MINU | SHL | SHRS | SHRU | AND | OR | XOR => [TWO, TWO_INDICES, Gives(Type::INDEX)];
    CASTS | CASTU => [All(CAST)];
    CMP => [Custom(read_predicate, print_predicate), Token("("), TWO, Token(")"), TWO_INDICES, Gives(Type::I1)];
    SIZEOF => [Attributes, Gives(Type::INDEX)];
    CONSTANT => [Attributes, Property("value"), Gives(Type::INDEX)];
    BOOL_CONSTANT => [Attributes, Property("value"), Gives(Type::I1)];
}

fn take_indices<'a>(parser: &mut Parser<'a>, draft: &mut Draft<'a>) -> Parsed {
    draft.operands.iter().try_for_each(|&(_, operand)| parser.ascribe(operand, Type::INDEX))
}

fn read_predicate<'a>(parser: &mut Parser<'a>, draft: &mut Draft<'a>) -> Parsed {
    let keyword = IntPredicate::KEYWORDS[parser.keyword(IntPredicate::KEYWORDS.iter().copied())?];
    draft.set("pred", parser.module.intern_attr(AttrKind::Opaque(format!("#index<cmp_predicate {keyword}>"), None)));
    Ok(())
}

fn print_predicate<'m>(printer: &mut Printer<'m>, subject: &mut Subject<'m>) -> Option<()> {
    printer.word(predicate(subject.module, subject.show("pred")?)?.keyword());
    Some(())
}
