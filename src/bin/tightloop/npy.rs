//! NumPy's `.npy` files.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, WriteOptions, WriterBuilder};
use tightloop::{ElementType, OwnedArray};

/// NumPy itself loads no longer header.
const HEADER_BYTES: u64 = 10_240;

/// A type of number as NumPy has it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Number {
    /// `b`, `i`, `u`, `f` or `c`.
    kind: char,
    bytes: usize,
}

impl Number {
    /// How `element` travels. NumPy has no `bf16`, so that goes as an `f32`.
    pub(crate) fn of(element: ElementType, is_unsigned: bool) -> Self {
        let kind = match element {
            ElementType::Bool => 'b',
            ElementType::BF16 => return Self::of(ElementType::F32, false),
            _ if element.format().is_float() => 'f',
            _ if is_unsigned => 'u',
            _ => 'i',
        };
        Self { kind, bytes: element.bytes() }
    }
}

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stem = match self.kind {
            'b' => return f.write_str("bool"),
            'i' => "int",
            'u' => "uint",
            'f' => "float",
            _ => "complex",
        };
        write!(f, "{stem}{}", 8 * self.bytes)
    }
}

/// An array of numbers from a file.
pub(crate) struct Npy {
    pub(crate) number: Number,
    pub(crate) shape: Vec<usize>,
    strides: Vec<usize>,
    is_big_endian: bool,
    data: Vec<u8>,
}

impl Npy {
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        let (mut file, mut start) = (File::open(path)?, Vec::new());
        (&mut file).take(HEADER_BYTES).read_to_end(&mut start)?;
        let mut rest = &start[..];
        let header = read_header(&mut rest)?;
        let ty = match header.dtype() {
            DType::Plain(ty) if "biufc".contains(ty.type_char().to_str()) => ty,
            other => return Err(invalid(format!("expected an array of numbers, found one of {}", other.descr()))),
        };
        let kind = ty.type_char().to_str().chars().next().expect("a type has a letter");
        let (number, sizes) = (Number { kind, bytes: ty.size_field() as usize }, header.shape());
        let wanted = sizes.iter().fold(ty.size_field(), |bytes, &size| bytes.saturating_mul(size));
        let mut data = Vec::new();
        rest.chain(file).take(wanted.saturating_add(1)).read_to_end(&mut data)?;
        if data.len() as u64 != wanted {
            let found = if data.len() as u64 > wanted { "more".into() } else { data.len().to_string() };
            return Err(invalid(format!("expected {wanted} bytes of data for {number}{sizes:?}, found {found}")));
        }
        let [shape, strides] = [sizes, header.strides()].map(|all| all.iter().map(|&it| it as usize).collect());
        Ok(Self { number, shape, strides, is_big_endian: ty.endianness() == Endianness::Big, data })
    }

    /// The bits of each element, in row-major order. The elements must be of at most 64 bits.
    pub(crate) fn bits(&self) -> impl Iterator<Item = u64> {
        let (size, mut index, mut position) = (self.number.bytes, vec![0; self.shape.len()], 0);
        (0..self.data.len() / size).map(move |_| {
            let (bytes, push) =
                (self.data[position * size..][..size].iter(), |bits, &byte| bits << 8 | u64::from(byte));
            for dim in (0..index.len()).rev() {
                (index[dim], position) = (index[dim] + 1, position + self.strides[dim]);
                if index[dim] < self.shape[dim] {
                    break;
                }
                (index[dim], position) = (0, position - self.shape[dim] * self.strides[dim]);
            }
            if self.is_big_endian { bytes.fold(0, push) } else { bytes.rfold(0, push) }
        })
    }
}

fn read_header(start: &mut &[u8]) -> io::Result<NpyHeader> {
    if start.starts_with(b"PK") {
        return Err(invalid("expected a .npy file, found a .npz archive; save each array with numpy.save".into()));
    } else if !start.starts_with(b"\x93NUMPY") {
        return Err(invalid("expected a .npy file, as numpy.save writes it, found something else".into()));
    }
    // The header is a line of Python. That of an array of numbers has two brackets, and deep ones are slow to parse.
    let (length, text) =
        start[8.min(start.len())..].split_at_checked(if start.get(6) == Some(&1) { 2 } else { 4 }).unzip();
    let length = length.unwrap_or_default().iter().rfold(0, |length, &byte| length << 8 | usize::from(byte));
    match text.and_then(|text| text.get(..length)) {
        None => Err(invalid("expected a whole header of at most 10 kB".into())),
        Some(text) if text.iter().filter(|byte| b"([{".contains(byte)).count() > 8 => {
            Err(invalid("expected an array of numbers, found one of records".into()))
        }
        Some(text) if product_of_numbers(text).is_none() => Err(invalid("expected a shape that fits in memory".into())),
        Some(_) => NpyHeader::from_reader(start),
    }
}

/// The product of the numbers in a header other than 0, unless it overflows, which npyz does not test for.
fn product_of_numbers(header: &[u8]) -> Option<u64> {
    let numbers =
        header.split(|byte| !byte.is_ascii_digit()).filter_map(|digits| str::from_utf8(digits).ok()?.parse().ok());
    numbers.filter(|&number| number > 0).try_fold(1, u64::checked_mul)
}

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

/// A scalar is saved as an array of rank 0.
pub(crate) fn write(array: &OwnedArray, mut file: &mut dyn Write) -> io::Result<()> {
    let Number { kind, bytes } = Number::of(array.element_type(), array.is_unsigned());
    let ty = format!("{}{kind}{bytes}", if bytes == 1 { '|' } else { '<' }).parse().expect("NumPy has this type");
    let shape = Vec::from_iter(array.shape().iter().map(|&size| size as u64));
    WriteOptions::new_header_only().dtype(DType::Plain(ty)).shape(&shape).writer(&mut file).write_header_only()?;
    match array.element_type() {
        ElementType::BF16 => {
            array.scalars().try_for_each(|it| file.write_all(&((it.bits() as u32) << 16).to_le_bytes()))
        }
        _ => file.write_all(array.bytes()),
    }
}
