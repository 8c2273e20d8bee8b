//! The text of a convolution's dimensions and window.

use tightloop_ir::internal::text::{Draft, Reader, Writer, commas};
use tightloop_ir::{Attr, AttrKind, Module, Type};

use super::attributes::{CONVOLUTION, Record, read_integers};
use super::{BRACKETS, Content, Custom, Form, Piece, expect_all};
use crate::site::{Checked, Site};

/// The letters of the two dimensions that are not spatial: in the input, the kernel and the output.
const LETTERS: [[&str; 2]; 3] = [["b", "f"], ["i", "o"], ["b", "f"]];

const WINDOW_KEYWORDS: [&str; 5] = ["stride", "pad", "lhs_dilate", "rhs_dilate", "reverse"];
const PROPERTIES: [&str; 6] =
    ["window_strides", "padding", "lhs_dilation", "rhs_dilation", "window_reversal", "dimension_numbers"];

/// The fields of `#stablehlo.conv<raw ...>`.
const RAW: Record = Record {
    name: CONVOLUTION.name,
    lists: &["input_spatial_dimensions", "kernel_spatial_dimensions", "output_spatial_dimensions"],
    singles: &[
        "input_batch_dimension",
        "input_feature_dimension",
        "kernel_input_feature_dimension",
        "kernel_output_feature_dimension",
        "output_batch_dimension",
        "output_feature_dimension",
    ],
};

/// `dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], pad = [[1, 1]]}`
pub(crate) const DIMENSIONS_AND_WINDOW: Piece = Piece::Custom(Custom { shows: &PROPERTIES, read, print });

fn read<'a>(reader: &mut Reader<'_, 'a>, draft: &mut Draft<'a>) -> Checked {
    expect_all(reader, "dim_numbers =")?;
    draft.set("dimension_numbers", read_layouts(reader)?);
    expect_all(reader, ", window =")?;
    let mut is_given = [false; WINDOW_KEYWORDS.len()];
    let entry = |reader: &mut Reader<'_, 'a>| {
        let (at, position) = (reader.offset(), reader.keyword(&WINDOW_KEYWORDS)?);
        let keyword = WINDOW_KEYWORDS[position];
        if std::mem::replace(&mut is_given[position], true) {
            return Err(reader.error(at, format!("expected each field once, found '{keyword}' again")));
        }
        reader.expect("=")?;
        let value = match keyword {
            "pad" => read_padding(reader)?,
            "reverse" => {
                let flags = reader.list(BRACKETS, |reader| Ok(-i64::from(reader.integer()? != 0)))?;
                reader.module().intern_attr(AttrKind::DenseArray(Type::I1, flags))
            }
            _ => read_integers(reader)?,
        };
        draft.set(PROPERTIES[position], value);
        Ok(())
    };
    reader.list(["{", "}"], entry).map(drop)
}

fn print(writer: &mut Writer<'_, '_>, _: &Form) -> Option<()> {
    let (module, op) = writer.subject();
    let given =
        WINDOW_KEYWORDS.into_iter().zip(PROPERTIES).filter_map(|(key, it)| Some((key, module.property(op, it)?)));
    let entry = |(keyword, attr)| {
        let value = match (keyword, module.attr_kind(attr)) {
            ("pad", _) => format!("{:?}", Site::new(module, op).padding().ok()?),
            ("reverse", AttrKind::DenseArray(Type::I1, flags)) => {
                format!("[{}]", commas(flags.iter().map(|&it| it != 0)))
            }
            ("reverse", _) => return None,
            _ => Content::Integers.text(module, attr)?,
        };
        Some(format!("{keyword} = {value}"))
    };
    let window: Vec<String> = given.map(entry).collect::<Option<_>>()?;
    let layouts = CONVOLUTION.body(module, module.property(op, "dimension_numbers")?)?;
    writer.put(format_args!(" dim_numbers = {layouts}, window = {{{}}}", commas(&window)));
    Some(())
}

fn read_padding(reader: &mut Reader<'_, '_>) -> Checked<Attr> {
    let pairs = reader.list(BRACKETS, |reader| {
        let low = reader.expect("[").and_then(|()| reader.integer())?;
        let high = reader.expect(",").and_then(|()| reader.integer())?;
        reader.expect("]").map(|()| [low as u64, high as u64])
    })?;
    let ty = reader.module().tensor_type(&[pairs.len() as i64, 2], Type::I64);
    Ok(reader.module().intern_attr(AttrKind::Dense(ty, pairs.into_flattened())))
}

/// What follows `#stablehlo.conv`.
pub(super) fn read_attribute(reader: &mut Reader<'_, '_>) -> Checked<Attr> {
    reader.expect("<")?;
    if !reader.sees("raw") {
        let attr = read_layouts(reader)?;
        return reader.expect(">").map(|()| attr);
    }
    let (at, values) = (reader.offset(), RAW.read_values(reader, ["raw", ">"])?);
    let (module, (spatial, others)) = (reader.module(), values.split_at(RAW.lists.len()));
    let list = |(&spatial, others): (&Attr, &[Attr])| {
        let others: Option<Vec<i64>> = others.iter().map(|&dim| module.as_integer(dim)).collect();
        Some([&others?, module.as_integers(spatial)?].concat())
    };
    let lists: Option<Vec<_>> = spatial.iter().zip(others.chunks(2)).map(list).collect();
    lists.and_then(|lists| make(module, &lists)).ok_or_else(|| reader.error(at, UNLABELLED))
}

const UNLABELLED: &str = "expected the input, the kernel and the output to label each of their dimensions once";

/// `[b, 0, f]x[0, i, o]->[b, 0, f]`
fn read_layouts(reader: &mut Reader<'_, '_>) -> Checked<Attr> {
    let (at, mut lists) = (reader.offset(), Vec::new());
    for (before, letters) in ["", "x", "->"].into_iter().zip(LETTERS) {
        expect_all(reader, before)?;
        // The letters count as -2 and -1, so that sorting by label gives the order of a list.
        let labels = reader.list(BRACKETS, |reader| match reader.sees_number() && !reader.sees("-") {
            true => reader.integer(),
            false => Ok(reader.keyword(&letters)? as i64 - 2),
        })?;
        let mut dims = Vec::from_iter(0..labels.len() as i64);
        dims.sort_by_key(|&dim| labels[dim as usize]);
        if !dims.iter().map(|&dim| labels[dim as usize]).eq(-2..labels.len() as i64 - 2) {
            return Err(reader.error(at, UNLABELLED));
        }
        lists.push(dims);
    }
    make(reader.module(), &lists).ok_or_else(|| reader.error(at, UNLABELLED))
}

/// The attribute of three lists of dimensions, if each is a permutation of two or more.
fn make(module: &mut Module, lists: &[Vec<i64>]) -> Option<Attr> {
    let layout = |(dims, letters): (&Vec<i64>, [&str; 2])| {
        let mut labels = vec![None; dims.len().max(letters.len())];
        let names = letters.map(String::from).into_iter().chain((0..).map(|spatial: usize| spatial.to_string()));
        for (&dim, name) in dims.iter().zip(names) {
            *labels.get_mut(usize::try_from(dim).ok()?)? = Some(name);
        }
        Some(labels.into_iter().collect::<Option<Vec<_>>>()?.join(", "))
    };
    let layouts: Vec<String> = lists.iter().zip(LETTERS).map(layout).collect::<Option<_>>()?;
    let values = Vec::from_iter(lists.iter().map(|dims| module.i64_array_attr(dims)));
    Some(CONVOLUTION.make_as(module, &format!("[{}]x[{}]->[{}]", layouts[0], layouts[1], layouts[2]), &values))
}
