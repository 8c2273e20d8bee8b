//! The forms of the `vector` dialect.

use super::arith::FASTMATH;
use super::*;
use crate::dialect::vector::{self, *};
use crate::{AffineMap, AttrKind, NewOp};

const INSERTED: Piece = All(&[Attributes, COLON, TypeOf(0), INTO, TypeOf(1), SameAs(1)]);
const MASKED: Piece = All(&[
    All(&indexed(0)),
    COMMA,
    Operands(2),
    COMMA,
    Operands(3),
    Attributes,
    COLON,
    TypeOf(0),
    COMMA,
    TypeOf(2),
    COMMA,
    TypeOf(3),
]);
const SCATTERED: Piece = All(&[
    All(&indexed(0)),
    Token(" ["),
    Operands(2),
    Token("]"),
    COMMA,
    Operands(3),
    COMMA,
    Operands(4),
    Attributes,
    COLON,
    TypeOf(0),
    COMMA,
    TypeOf(2),
    COMMA,
    TypeOf(3),
    COMMA,
    TypeOf(4),
]);
const TRANSFER: Piece = All(&[Optional(&[COMMA, Operands(3)]), Attributes, COLON, TypeOf(0), COMMA]);
const DEFAULTS: Piece = Custom(add_transfer_defaults, hide_transfer_defaults);

forms! {
    BROADCAST | SHAPE_CAST | BITCAST | EXTRACT_STRIDED_SLICE => [All(CAST)];
    STEP => [RESULT];
    FROM_ELEMENTS | CREATE_MASK => [Operands(0), RESULT];
    TO_ELEMENTS => [Operands(0), Attributes, COLON, TypeOf(0), Infer(each_lane)];
    EXTRACT => [Operands(0), All(&bracketed(1, "static_position")), RESULT, Token(" from"), TypeOf(0)];
    INSERT => [TWO, Token(" ["), Mixed(2, "static_position"), Token("]"), INSERTED];
    INSERT_STRIDED_SLICE => [TWO, INSERTED];
    SHUFFLE => [TWO, Property("mask"), Attributes, COLON, TypeOf(0), COMMA, TypeOf(1), Infer(shuffled)];
    TRANSPOSE => [Operands(0), COMMA, Property("permutation"), FROM_TO];
    FMA => [TWO, COMMA, Operands(2), Attributes, COLON, TypeOf(0), SameAs(0)];
    REDUCTION => [
        Property("kind"), COMMA, Operands(0), Optional(&[COMMA, Operands(1)]), FASTMATH,
        Attributes, COLON, TypeOf(0), INTO, Results,
    ];
    PRINT => [
        Optional(&typed(0)), Optional(&[Token(" str"), Property("stringLiteral")]),
        Optional(&[Token(" punctuation"), Property("punctuation")]), Attributes,
    ];
    CONSTANT_MASK => [Property("mask_dim_sizes"), RESULT];
    MASK => [
        Operands(0), Optional(&[COMMA, Operands(1)]), Region(0), Infer(yield_masked_results),
        Attributes, COLON, TypeOf(0), ArrowResults,
    ];
    vector::YIELD => [All(super::YIELD)];
    LOAD => [All(&indexed(0)), Attributes, COLON, TypeOf(0), COMMA, Results];
    STORE => [Operands(0), COMMA, All(&indexed(1)), Attributes, COLON, TypeOf(1), COMMA, TypeOf(0)];
    MASKEDLOAD | EXPANDLOAD => [MASKED, INTO, Results];
    MASKEDSTORE | COMPRESSSTORE => [MASKED];
    GATHER => [SCATTERED, INTO, Results];
    SCATTER => [SCATTERED, Optional(&[Token(" ->"), Results])];
    TRANSFER_READ => [All(&indexed(0)), COMMA, Operands(2), TRANSFER, Results, DEFAULTS];
    TRANSFER_WRITE => [Operands(0), COMMA, All(&indexed(1)), TRANSFER, TypeOf(1), DEFAULTS];
    CONTRACT => [
        Custom(read_iterators, print_iterators), TWO, COMMA, Operands(2),
        Attributes, COLON, TypeOf(0), COMMA, TypeOf(1), INTO, TypeOf(2), SameAs(2),
    ];
    OUTERPRODUCT => [TWO, Optional(&[COMMA, Operands(2)]), Attributes, COLON, TypeOf(0), COMMA, TypeOf(1), Infer(outer)];
    MULTI_REDUCTION => [
        Property("kind"), COMMA, TWO, Attributes, Property("reduction_dims"), COLON, TypeOf(0), TO, TypeOf(1), SameAs(1),
    ];
}

fn each_lane<'a>(parser: &mut Parser<'a>, draft: &mut Draft<'a>) -> Parsed {
    let Some(vector) = parser.module.as_vector(parser.type_of(draft, 0)) else { return Ok(()) };
    let (element, lanes) = (vector.element, vector.lanes());
    parser.expand(draft.operands[0].1.at, lanes * "index, ".len())?;
    draft.results.resize(lanes, element);
    Ok(())
}

fn shuffled<'a>(parser: &mut Parser<'a>, draft: &mut Draft<'a>) -> Parsed {
    let (source, module) = (parser.type_of(draft, 0), &mut parser.module);
    let length = draft.property("mask").and_then(|mask| module.as_integers(mask)).map_or(0, <[i64]>::len);
    let rest = module.shape(source).and_then(|shape| shape.get(1..)).unwrap_or_default();
    let shape = [&[length as i64], rest].concat();
    draft.results.push(module.vector_type(&shape, module.element_type(source)));
    Ok(())
}

fn outer<'a>(parser: &mut Parser<'a>, draft: &mut Draft<'a>) -> Parsed {
    let ([lhs, rhs], module) = ([0, 1].map(|group| parser.type_of(draft, group)), &mut parser.module);
    let shape = [lhs, rhs].map(|side| module.shape(side).unwrap_or_default()).concat();
    let result = module.vector_type(&shape, module.element_type(lhs));
    draft.results.push(result);
    draft.group(2).try_for_each(|accumulator| parser.ascribe(accumulator, result))
}

/// The properties of a contraction stand before its operands, with each type of iterator as a string.
fn read_iterators<'a>(parser: &mut Parser<'a>, draft: &mut Draft<'a>) -> Parsed {
    let (at, traits) = (parser.at, parser.attribute()?);
    let AttrKind::Dictionary(entries) = parser.module.attr_kind(traits).clone() else {
        return Err(parser.error(at, "expected a dictionary with indexing_maps and iterator_types"));
    };
    let module = &mut parser.module;
    for name in ["indexing_maps", "iterator_types", "kind"] {
        let Some(&(_, mut value)) = entries.iter().find(|entry| entry.0 == name) else { continue };
        if let AttrKind::Array(items) = module.attr_kind(value).clone() {
            let as_iterator = |item| match module.as_str(item).filter(|keyword| ITERATORS.contains(keyword)) {
                Some(keyword) => {
                    module.intern_attr(AttrKind::Opaque(format!("#vector.iterator_type<{keyword}>"), None))
                }
                None => item,
            };
            let items = items.into_iter().map(as_iterator).collect();
            value = module.intern_attr(AttrKind::Array(items));
        }
        draft.set(name, value);
    }
    Ok(())
}

fn print_iterators<'m>(printer: &mut Printer<'m>, subject: &mut Subject<'m>) -> Option<()> {
    let module = subject.module;
    let types =
        Vec::from_iter(iterator_types(module, subject.op)?.into_iter().map(|it| format!("{:?}", ITERATORS[it])));
    let (maps, _) = (module.display_attr(subject.show("indexing_maps")?), subject.show("iterator_types"));
    let kind = subject.show("kind").map(|kind| format!(", kind = {}", module.display_attr(kind))).unwrap_or_default();
    printer.word(format_args!("{{indexing_maps = {maps}, iterator_types = [{}]{kind}}}", types.join(", ")));
    Some(())
}

/// The region of a mask may leave out the yield of its op's results.
fn yield_masked_results<'a>(parser: &mut Parser<'a>, draft: &mut Draft<'a>) -> Parsed {
    let (module, region) = (&mut parser.module, draft.regions[0]);
    let block = module.last_block_or_new(region);
    let last = module.last_op(block);
    if last.is_none_or(|last| module.kind(last) != vector::YIELD) {
        let results = last.map_or(&[][..], |last| module.results(last));
        let op = module.new_op(NewOp::new(vector::YIELD).operands(results), draft.location);
        module.link_op(op, block, None);
    }
    Ok(())
}

/// The map of a transfer that names none: the vector runs along the last dimensions of the base.
fn default_map(module: &Module, base: Type, vector: Type) -> Option<AffineMap> {
    let (rank, lanes) = (module.shape(base)?.len(), module.shape(vector)?);
    let element_rank = module.as_vector(module.element_type(base)).map_or(0, |element| element.shape.len());
    lanes
        .len()
        .checked_sub(element_rank)
        .filter(|&results| results <= rank)
        .map(|results| AffineMap::minor_identity(rank, results))
}

fn add_transfer_defaults<'a>(parser: &mut Parser<'a>, draft: &mut Draft<'a>) -> Parsed {
    let (base, vector) = match draft.kind {
        TRANSFER_READ => (parser.type_of(draft, 0), draft.results[0]),
        _ => (parser.type_of(draft, 1), parser.type_of(draft, 0)),
    };
    let module = &mut parser.module;
    if draft.kind == TRANSFER_WRITE && module.is_tensor(base) {
        draft.results.push(base);
    }
    if let (None, Some(map)) = (draft.property("permutation_map"), default_map(module, base, vector)) {
        draft.set("permutation_map", module.intern_attr(AttrKind::AffineMap(map)));
    }
    let map = draft.property("permutation_map").and_then(|map| module.as_affine_map(map));
    if let (None, Some(rank)) = (draft.property("in_bounds"), map.map(|map| map.results().len())) {
        let flags = vec![module.integer_attr(Type::I1, 0); rank];
        draft.set("in_bounds", module.intern_attr(AttrKind::Array(flags)));
    }
    Ok(())
}

fn hide_transfer_defaults<'m>(_: &mut Printer<'m>, subject: &mut Subject<'m>) -> Option<()> {
    let (module, transfer) = (subject.module, Transfer::new(subject.module, subject.op)?);
    let (base, vector) = (module.ty(transfer.access(module).base), module.ty(transfer.vector(module)));
    let map = transfer.permutation_map(module);
    if default_map(module, base, vector).as_ref() == Some(map) {
        subject.show("permutation_map");
    }
    if !transfer.in_bounds(module).contains(&true) {
        subject.show("in_bounds");
    }
    Some(())
}
