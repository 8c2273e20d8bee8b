//! Pieces of forms that one op or a few have to themselves.

use tightloop_ir::internal::text::{Draft, Reader, Writer, commas};
use tightloop_ir::{AttrKind, Type, TypeKind};

use super::attributes::{COMPARISON, DOT, read_integers};
use super::{BRACKETS, Content, Custom, Form, Piece, expect_all, read_operands, read_up_to_types};
use crate::site::{Checked, Site};

/// `{attributes} dense<1> : tensor<i32>`
pub(crate) const CONSTANT: Piece = Piece::Custom(Custom {
    shows: &["value"],
    read: |reader, draft| {
        reader.attributes(draft)?;
        let (at, value) = (reader.offset(), reader.attribute()?);
        let ty = reader.module().attr_type(value);
        let ty =
            ty.ok_or_else(|| reader.error(at, "expected elements such as dense<1> : tensor<i32>, found no type"))?;
        draft.set("value", value);
        reader.assign_types(draft, at, &[], &[ty])
    },
    print: |writer, form| {
        let (module, op) = writer.subject();
        form.print_attributes(writer);
        writer.put(format_args!(" {}", module.display_attr(module.property(op, "value")?)));
        Some(())
    },
});

/// `{attributes}`, if there are any, with no types after them.
pub(crate) const DICTIONARY: Piece = Piece::Custom(Custom {
    shows: &[],
    read: |reader, draft| reader.attributes(draft),
    print: |writer, form| {
        form.print_attributes(writer);
        Some(())
    },
});

/// `, FLOAT`, if the comparison has a type.
pub(crate) const COMPARISON_TYPE: Piece = Piece::Custom(Custom {
    shows: &["compare_type"],
    read: |reader, draft| {
        if reader.eat(",") {
            draft.set("compare_type", COMPARISON.read(reader)?);
        }
        Ok(())
    },
    print: |writer, _| {
        let (module, op) = writer.subject();
        if let Some(attr) = module.property(op, "compare_type") {
            writer.put(format_args!(", {}", COMPARISON.keyword(module, attr)?));
        }
        Some(())
    },
});

/// `: predicate, value`
pub(crate) const SELECT_TYPES: Piece = Piece::Custom(Custom {
    shows: &[],
    read: |reader, draft| {
        let at = read_up_to_types(reader, draft)?;
        if reader.sees("(") {
            return reader.op_type(draft);
        }
        let (predicate, value) = (reader.ty()?, reader.expect(",").and_then(|()| reader.ty())?);
        reader.assign_types(draft, at, &[predicate, value, value], &[value])
    },
    print: |writer, form| {
        let (module, op) = writer.subject();
        print_up_to_types(writer, form);
        writer.types(&module.operands(op)[..2]);
        Some(())
    },
});

/// `: operands -> results`, as CHLO writes them.
pub(crate) const ARROW_TYPES: Piece = Piece::Custom(Custom {
    shows: &[],
    read: |reader, draft| {
        let (at, operands) = (read_up_to_types(reader, draft)?, reader.types()?);
        let results = reader.expect("->").and_then(|()| reader.result_types())?;
        reader.assign_types(draft, at, &operands, &results)
    },
    print: |writer, form| {
        let (module, op) = writer.subject();
        let (open, close) = if module.results(op).len() == 1 { ("", "") } else { ("(", ")") };
        print_up_to_types(writer, form);
        writer.types(module.operands(op));
        writer.put(format_args!(" -> {open}"));
        writer.types(module.results(op));
        writer.put(close);
        Some(())
    },
});

/// `: tuple<operands>`
pub(crate) const TUPLE_TYPE: Piece = Piece::Custom(Custom {
    shows: &[],
    read: |reader, draft| {
        let (at, ty) = (read_up_to_types(reader, draft)?, reader.ty()?);
        let TypeKind::Tuple(members) = reader.module().type_kind(ty).clone() else {
            let message = format!("expected a tuple type, found {}", reader.module().display_type(ty));
            return Err(reader.error(at, message));
        };
        reader.assign_types(draft, at, &members, &[ty])
    },
    print: |writer, form| {
        let (module, op) = writer.subject();
        print_up_to_types(writer, form);
        writer.types(module.results(op));
        Some(())
    },
});

/// `[0]`
pub(crate) const TUPLE_INDEX: Piece = Piece::Custom(Custom {
    shows: &["index"],
    read: |reader, draft| {
        reader.expect("[")?;
        let (at, index) = (reader.offset(), reader.integer()?);
        set_i32(reader, draft, at, "index", index)?;
        reader.expect("]")
    },
    print: |writer, _| {
        writer.put(format_args!("[{}]", i32_property(writer, "index")?));
        Some(())
    },
});

/// `, format = e5m10`
pub(crate) const FLOAT_FORMAT: Piece = Piece::Custom(Custom {
    shows: &["exponent_bits", "mantissa_bits"],
    read: |reader, draft| {
        expect_all(reader, ", format =")?;
        let (at, word) = (reader.offset(), reader.word("a format such as e5m10")?);
        let parts = word.strip_prefix('e').and_then(|rest| rest.split_once('m'));
        let (exponent, mantissa) = parts
            .and_then(|(exponent, mantissa)| exponent.parse().ok().zip(mantissa.parse().ok()))
            .ok_or_else(|| reader.error(at, format!("expected a format such as e5m10, found '{word}'")))?;
        set_i32(reader, draft, at, "exponent_bits", exponent)?;
        set_i32(reader, draft, at, "mantissa_bits", mantissa)
    },
    print: |writer, _| {
        let (exponent, mantissa) = (i32_property(writer, "exponent_bits")?, i32_property(writer, "mantissa_bits")?);
        writer.put(format_args!(", format = e{exponent}m{mantissa}"));
        Some(())
    },
});

const RANGE_PARTS: [&str; 3] = ["start_indices", "limit_indices", "strides"];

/// `[0:4, 1:9:2]`
pub(crate) const RANGES: Piece = Piece::Custom(Custom {
    shows: &RANGE_PARTS,
    read: |reader, draft| {
        let ranges = reader.list(BRACKETS, |reader| {
            let (start, limit) = (reader.integer()?, reader.expect(":").and_then(|()| reader.integer())?);
            Ok([start, limit, if reader.eat(":") { reader.integer()? } else { 1 }])
        })?;
        for (part, name) in RANGE_PARTS.into_iter().enumerate() {
            draft.set(name, reader.module().i64_array_attr(&Vec::from_iter(ranges.iter().map(|range| range[part]))));
        }
        Ok(())
    },
    print: |writer, _| {
        let (module, op) = writer.subject();
        let [starts, limits, strides] = RANGE_PARTS.map(|name| match module.attr_kind(module.property(op, name)?) {
            AttrKind::DenseArray(Type::I64, integers) => Some(integers),
            _ => None,
        });
        let ranges = starts?.iter().zip(limits?).zip(strides?).map(|((start, limit), stride)| match stride {
            1 => format!("{start}:{limit}"),
            _ => format!("{start}:{limit}:{stride}"),
        });
        writer.put(format_args!(" [{}]", commas(ranges)));
        Some(())
    },
});

/// `, batching_dims = [0] x [0], contracting_dims = [2] x [1]`, where the first is optional.
pub(crate) const DOT_DIMENSIONS: Piece = Piece::Custom(Custom {
    shows: &["dot_dimension_numbers"],
    read: |reader, draft| {
        let pair = |reader: &mut Reader<'_, '_>, keyword| -> Checked<_> {
            [",", keyword, "="].iter().try_for_each(|token| reader.expect(token))?;
            Ok([read_integers(reader)?, reader.expect("x").and_then(|()| read_integers(reader))?])
        };
        let batching = match reader.sees_all(&[",", "batching_dims"]) {
            true => pair(reader, "batching_dims")?,
            false => [reader.module().i64_array_attr(&[]); 2],
        };
        let lists = [batching, pair(reader, "contracting_dims")?];
        draft.set("dot_dimension_numbers", DOT.make(reader.module(), lists.as_flattened()));
        Ok(())
    },
    print: |writer, _| {
        let (module, op) = writer.subject();
        let numbers = Site::new(module, op).record("dot_dimension_numbers", &DOT).ok()?;
        let list = |field: usize| Content::Integers.text(module, numbers.find(DOT.lists[field])?);
        if list(0)? != "[]" {
            writer.put(format_args!(", batching_dims = {} x {}", list(0)?, list(1)?));
        }
        writer.put(format_args!(", contracting_dims = {} x {}", list(2)?, list(3)?));
        Some(())
    },
});

/// `%a, %b {attributes} : types`
pub(crate) const RETURNED: Piece = Piece::Custom(Custom {
    shows: &[],
    read: |reader, draft| {
        read_operands(reader, draft)?;
        if draft.operand_values().len() == 0 {
            return reader.attributes(draft);
        }
        let (at, types) = (read_up_to_types(reader, draft)?, reader.types()?);
        reader.assign_types(draft, at, &types, &[])
    },
    print: |writer, form| {
        let (module, op) = writer.subject();
        if module.operands(op).is_empty() {
            form.print_attributes(writer);
        } else {
            writer.put(" ");
            writer.values(module.operands(op));
            print_up_to_types(writer, form);
            writer.types(module.operands(op));
        }
        Some(())
    },
});

/// `{attributes} %a, %b : types`, which are those of the results too, or `()`.
pub(crate) const PASSED_THROUGH: Piece = Piece::Custom(Custom {
    shows: &[],
    read: |reader, draft| {
        reader.attributes(draft)?;
        if reader.eat("(") {
            return reader.expect(")");
        }
        read_operands(reader, draft)?;
        reader.expect(":")?;
        let (at, types) = (reader.offset(), reader.types()?);
        reader.assign_types(draft, at, &types, &types)
    },
    print: |writer, form| {
        let (module, op) = writer.subject();
        form.print_attributes(writer);
        if module.operands(op).is_empty() {
            writer.put("()");
        } else {
            writer.put(" ");
            writer.values(module.operands(op));
            writer.put(" : ");
            writer.types(module.operands(op));
        }
        Some(())
    },
});

fn print_up_to_types(writer: &mut Writer<'_, '_>, form: &Form) {
    form.print_attributes(writer);
    writer.put(" : ");
}

fn set_i32(reader: &mut Reader<'_, '_>, draft: &mut Draft<'_>, at: usize, name: &'static str, value: i64) -> Checked {
    i32::try_from(value).map_err(|_| reader.error(at, format!("expected an integer of 32 bits, found {value}")))?;
    draft.set(name, reader.module().integer_attr(Type::I32, value));
    Ok(())
}

fn i32_property(writer: &Writer<'_, '_>, name: &str) -> Option<i64> {
    let (module, op) = writer.subject();
    module.as_integer(module.property(op, name).filter(|&attr| module.attr_type(attr) == Some(Type::I32))?)
}
