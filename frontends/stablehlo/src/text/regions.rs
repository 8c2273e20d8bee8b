//! The forms of `reduce` and `while`, which name the arguments of their regions.

use tightloop_ir::internal::text::{Draft, Reader, Writer};
use tightloop_ir::{Module, NewOp, Op, OpKind, Traits, Type};

use super::attributes::read_integers;
use super::{Content, Custom, Form, Piece, expect_all, read_up_to_types};
use crate::site::{Checked, RETURN};

/// `(%x init: %zero) applies stablehlo.add across dimensions = [0] : type`, or without `applies`, and then
/// `reducer(%a: type, %b: type) { ... }`. Several inputs have a pair of parentheses each, in both places.
pub(crate) const REDUCE: Piece =
    Piece::Custom(Custom { shows: &["dimensions"], read: read_reduce, print: print_reduce });

/// `(%i = %start) : types cond { ... } do { ... }`
pub(crate) const WHILE: Piece = Piece::Custom(Custom { shows: &[], read: read_while, print: print_while });

fn read_reduce<'a>(reader: &mut Reader<'_, 'a>, draft: &mut Draft<'a>) -> Checked {
    if let Some(kind) = read_reduce_header(reader, draft)? {
        imply_reducer(reader, draft, kind);
        return Ok(());
    }
    reader.expect("reducer")?;
    let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
    while reader.eat("(") {
        firsts.push(reader.typed_argument()?);
        reader.expect(",")?;
        seconds.push(reader.typed_argument()?);
        reader.expect(")")?;
    }
    firsts.append(&mut seconds);
    reader.region(draft, firsts)
}

/// Gives the op after `applies`, if there is one.
fn read_reduce_header<'a>(reader: &mut Reader<'_, 'a>, draft: &mut Draft<'a>) -> Checked<Option<OpKind>> {
    loop {
        reader.expect("(")?;
        reader.operand(draft, 0)?;
        expect_all(reader, "init :")?;
        reader.operand(draft, 1)?;
        reader.expect(")")?;
        if !reader.eat(",") {
            break;
        }
    }
    let applied = if reader.eat("applies") { Some(reader.op_kind()?) } else { None };
    expect_all(reader, "across dimensions =")?;
    draft.set("dimensions", read_integers(reader)?);
    read_up_to_types(reader, draft)?;
    reader.op_type(draft).map(|()| applied)
}

fn imply_reducer<'a>(reader: &mut Reader<'_, 'a>, draft: &mut Draft<'a>, kind: OpKind) {
    let module = reader.module();
    let element = draft.operand_values().next().map_or(Type::NONE, |input| module.element_type(module.ty(input)));
    let (scalar, end) = (module.tensor_type(&[], element), module.kind_named(RETURN));
    reader.implied_region(draft, &[scalar; 2], |rewriter, arguments| {
        let combined = rewriter.create_value(NewOp::new(kind).operands(arguments), scalar);
        rewriter.create(NewOp::new(end).operands(&[combined]));
    });
}

fn print_reduce(writer: &mut Writer<'_, '_>, form: &Form) -> Option<()> {
    let (module, op) = writer.subject();
    let dimensions = Content::Integers.text(module, module.property(op, "dimensions")?)?;
    let count = module.results(op).len();
    for (k, &input) in module.operands(op)[..count].iter().enumerate() {
        writer.put(if k == 0 { "(" } else { ", (" });
        writer.values(&[input]);
        writer.put(" init: ");
        writer.values(&[module.operand(op, count + k)]);
        writer.put(")");
    }
    let applied = applied_op(module, op).filter(|_| !writer.shows_locations());
    if let Some(applied) = applied {
        writer.put(format_args!(" applies {}", module.name(applied)));
    }
    writer.put(format_args!(" across dimensions = {dimensions}"));
    form.print_attributes(writer);
    writer.put(" :");
    writer.op_type();
    if applied.is_none() {
        writer.new_line();
        writer.put(" reducer");
        let arguments = module.arguments(module.body(op, 0));
        for (&first, &second) in arguments.iter().zip(&arguments[count..]) {
            for (before, argument) in [("(", first), (", ", second)] {
                writer.put(before);
                writer.values(&[argument]);
                writer.put(": ");
                writer.types(&[argument]);
            }
            writer.put(") ");
        }
        writer.region(0);
    }
    Some(())
}

/// The one op of the reducer of `op`, if its name says all that there is to the region.
fn applied_op(module: &Module, op: Op) -> Option<Op> {
    let body = module.body(op, 0);
    let (first, last, arguments) = (module.first_op(body)?, module.last_op(body)?, module.arguments(body));
    let is_plain = |op| module.properties(op).len() + module.attributes(op).len() + module.regions(op).len() == 0;
    let element = |value| module.element_type(module.ty(value));
    let is_implied = module.next_op(first) == Some(last)
        && module.has_traits(first, Traits::COMMUTATIVE)
        && module.operands(first) == arguments
        && module.results(first) == module.operands(last)
        && arguments.len() == 2
        && element(arguments[0]) == element(module.operand(op, 0));
    (is_implied && is_plain(first) && is_plain(last)).then_some(first)
}

fn read_while<'a>(reader: &mut Reader<'_, 'a>, draft: &mut Draft<'a>) -> Checked {
    let names = reader.list(["(", ")"], |reader| {
        let name = reader.argument()?;
        reader.expect("=")?;
        reader.operand(draft, 0).map(|()| name)
    })?;
    let at = reader.offset();
    let types = if names.is_empty() { Vec::new() } else { reader.expect(":").and_then(|()| reader.types())? };
    reader.assign_types(draft, at, &types, &types)?;
    if reader.eat("attributes") {
        reader.attributes(draft)?;
    }
    for keyword in ["cond", "do"] {
        reader.expect(keyword)?;
        reader.region(draft, names.iter().zip(&types).map(|(name, &ty)| name.of_type(ty)).collect())?;
    }
    Ok(())
}

fn print_while(writer: &mut Writer<'_, '_>, _: &Form) -> Option<()> {
    let (module, op) = writer.subject();
    let (operands, arguments) = (module.operands(op), module.arguments(module.body(op, 0)));
    writer.put("(");
    for (k, (&argument, &operand)) in arguments.iter().zip(operands).enumerate() {
        writer.put(if k == 0 { "" } else { ", " });
        writer.values(&[argument]);
        writer.put(" = ");
        writer.values(&[operand]);
    }
    writer.put(if operands.is_empty() { ")" } else { ") : " });
    writer.types(operands);
    writer.attributes(" attributes ", |_| false);
    writer.new_line();
    writer.put("cond ");
    writer.region(0);
    writer.put(" do ");
    writer.share_names(module.arguments(module.body(op, 1)), arguments);
    writer.region(1);
    Some(())
}
