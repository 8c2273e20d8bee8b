//! What kernels are told of strings, whose bytes they do not read.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use arrow_schema::DataType;

use crate::emit::interface::{Text, TextTest, key, key_mask, padded};

/// The key of each string of an array that has offsets.
pub(super) fn keys(array: &dyn Array) -> Vec<u64> {
    array.as_string_opt::<i32>().map_or_else(|| keys_of(array.as_string::<i64>()), keys_of)
}

fn keys_of<O: OffsetSizeTrait>(strings: &GenericStringArray<O>) -> Vec<u64> {
    let (data, offsets) = (strings.value_data(), strings.value_offsets());
    let key = |(start, end): (&O, &O)| {
        let (start, length) = (start.as_usize(), (*end - *start).as_usize());
        // Bytes of the strings after it come along, which saves a branch on the length.
        key(
            data.get(start..start + 8)
                .and_then(|first| first.try_into().ok())
                .unwrap_or_else(|| padded(&data[start..])),
            length,
        )
    };
    offsets.iter().zip(&offsets[1..]).map(key).collect()
}

fn bytes<'a>(text: &'a Text, columns: &'a [ArrayRef]) -> Box<dyn Fn(usize) -> &'a [u8] + 'a> {
    match text {
        Text::Constant(constant) => Box::new(|_| constant.as_bytes()),
        &Text::Column(at) if let Some(strings) = columns[at].as_string_opt::<i32>() => {
            Box::new(|row| strings.value(row).as_bytes())
        }
        &Text::Column(at) if let Some(strings) = columns[at].as_string_opt::<i64>() => {
            Box::new(|row| strings.value(row).as_bytes())
        }
        &Text::Column(at) => {
            let strings = columns[at].as_string_view();
            Box::new(|row| strings.value(row).as_bytes())
        }
    }
}

pub(super) fn matches(test: &TextTest, columns: &[ArrayRef], rows: usize) -> BooleanBuffer {
    let (text, wanted) = (bytes(&test.text, columns), bytes(&test.wanted, columns));
    let mut found = BooleanBufferBuilder::new(rows);
    found.append_n(rows, false);
    for row in candidates(test, columns).unwrap_or_else(|| BooleanBuffer::new_set(rows)).set_indices() {
        found.set_bit(row, if test.is_prefix { text(row).starts_with(wanted(row)) } else { text(row) == wanted(row) });
    }
    found.finish()
}

/// The rows whose first bytes and length allow a match with a constant.
fn candidates(test: &TextTest, columns: &[ArrayRef]) -> Option<BooleanBuffer> {
    let (&Text::Column(column), Text::Constant(wanted)) = (&test.text, &test.wanted) else { return None };
    let (array, length) = (&columns[column], wanted.len());
    let (heads, wanted, prefix) = if *array.data_type() == DataType::Utf8View {
        let heads = array.as_string_view().views().iter().map(|&view| view as u64).collect();
        (heads, u64::from_le_bytes(padded(wanted.as_bytes())) << 32 | length as u64, key_mask(length) << 32)
    } else {
        (keys(array), key(padded(wanted.as_bytes()), length), key_mask(length))
    };
    let mask = if test.is_prefix { prefix } else { u64::MAX };
    Some(BooleanBuffer::collect_bool(heads.len(), |row| (heads[row] ^ wanted) & mask == 0))
}
