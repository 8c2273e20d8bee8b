//! A compiled kernel, and its call on Arrow's buffers.

use std::ops::Range;
use std::sync::LazyLock;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, downcast_primitive_array};
use arrow_buffer::{BooleanBuffer, Buffer, MutableBuffer};
use arrow_schema::DataType;
use bytemuck::{cast_slice, cast_slice_mut};
use tightloop::{Arg, Jit, Kernel, Type};

use super::room::Room;
use super::strings;
use crate::emit::interface::{Assumed, Content, Goal, Parameter, Results, VERDICTS, WORD};
use crate::emit::{self, Purpose};
use crate::error::Result;
use crate::program::Program;

static JIT: LazyLock<Jit> = LazyLock::new(|| emit::with_host_functions(Jit::builder()).build());

/// Whether a kernel moves the live values of this type together at next to no cost.
pub(crate) fn can_pack(ty: &DataType) -> bool {
    ty.primitive_width().is_some_and(|bytes| bytes <= 8 && JIT.capabilities().has_compress(8 * bytes as u32))
}

pub(crate) struct Compiled {
    kernel: Kernel,
    pub(super) assumed: Vec<Assumed>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) results: Results,
}

/// The rows that a kernel runs on, of which only the `live` ones count.
pub(super) struct Rows<'a> {
    pub(super) columns: &'a [ArrayRef],
    pub(super) count: usize,
    pub(super) live: Option<&'a BooleanBuffer>,
    pub(super) live_count: usize,
}

pub(super) struct Outcome {
    /// One for each parameter.
    pub(super) buffers: Vec<Buffer>,
    pub(super) has_failed: bool,
    /// Whether a value was larger than assumed, which voids all else.
    pub(super) is_void: bool,
}

enum Memory {
    Read(Buffer),
    Written(Room),
}

macro_rules! arg {
    ($cast:ident($bytes:expr), $element:expr) => {
        match $element {
            Type::I8 => Arg::from($cast::<u8, i8>($bytes)),
            Type::I16 => Arg::from($cast::<u8, i16>($bytes)),
            Type::I32 => Arg::from($cast::<u8, i32>($bytes)),
            Type::F32 => Arg::from($cast::<u8, f32>($bytes)),
            Type::F64 => Arg::from($cast::<u8, f64>($bytes)),
            _ => Arg::from($cast::<u8, i64>($bytes)),
        }
    };
}

impl Parameter {
    fn row_bytes(&self) -> usize {
        self.width
            * match self.element {
                Type::I8 => 1,
                Type::I16 => 2,
                Type::I32 | Type::F32 => 4,
                _ => 8,
            }
    }
}

impl Compiled {
    pub(super) fn new(program: &Program, goal: &Goal, assumed: Vec<Assumed>, purpose: Purpose) -> Result<Self> {
        let (module, parameters, results) = emit::kernel(program, goal, &assumed, purpose, JIT.capabilities())?;
        Ok(Self { kernel: JIT.compile(module)?, assumed, parameters, results })
    }

    /// The whole words are read where they are. The last few rows are copied, to fill one with rows that do not count.
    pub(super) fn run(&self, rows: &Rows<'_>) -> Result<Outcome> {
        let mut memories = Vec::from_iter(self.parameters.iter().map(|parameter| memory(parameter, rows)));
        let whole = rows.count / WORD;
        let live_in_last =
            rows.live.map_or(rows.count % WORD, |live| live.bit_chunks().remainder_bits().count_ones() as usize);
        let live_in_whole = rows.live_count - live_in_last;
        if whole > 0 {
            self.call(&mut memories, 0..whole, 0..live_in_whole)?;
        }
        if whole * WORD < rows.count {
            for (memory, parameter) in memories.iter_mut().zip(&self.parameters) {
                if let (Memory::Read(buffer), None) = (memory, parameter.content.fixed_rows()) {
                    let (left, mut word) =
                        (&buffer[whole * parameter.row_bytes()..], MutableBuffer::new(parameter.row_bytes()));
                    word.extend_from_slice(&left[..left.len().min(parameter.row_bytes())]);
                    word.resize(parameter.row_bytes(), 0);
                    *buffer = word.into();
                }
            }
            self.call(&mut memories, whole..whole + 1, live_in_whole..rows.live_count)?;
        }
        let freeze = |memory| match memory {
            Memory::Read(buffer) => buffer,
            Memory::Written(room) => room.into(),
        };
        let buffers: Vec<Buffer> = memories.into_iter().map(freeze).collect();
        let verdicts = buffers[VERDICTS].typed_data::<u64>();
        Ok(Outcome { has_failed: verdicts[0] != 0, is_void: verdicts[1] != 0, buffers })
    }

    /// Runs `words`, which have the rows `live` of those that count. What is read starts with them.
    fn call(&self, memories: &mut [Memory], words: Range<usize>, live: Range<usize>) -> Result<()> {
        let mut arguments = Vec::with_capacity(memories.len());
        for (memory, parameter) in memories.iter_mut().zip(&self.parameters) {
            let is_packed = matches!(parameter.content, Content::Packed);
            let varying = if is_packed { &live } else { &words };
            let (skipped, rows) =
                parameter.content.fixed_rows().map_or((varying.start, varying.len()), |rows| (0, rows));
            let (start, length) = (skipped * parameter.row_bytes(), rows * parameter.row_bytes());
            let argument = match memory {
                Memory::Read(buffer) => arg!(cast_slice(&buffer[..length]), parameter.element),
                Memory::Written(room) => {
                    arg!(cast_slice_mut(&mut room.as_mut()[start..start + length]), parameter.element)
                }
            };
            arguments.push(if is_packed { argument } else { argument.shaped(&[rows, parameter.width])? });
        }
        self.kernel.call_dyn(&mut arguments)?;
        Ok(())
    }
}

fn memory(parameter: &Parameter, rows: &Rows<'_>) -> Memory {
    let bitmap = |bits: Option<&BooleanBuffer>| bits.map_or_else(|| all_set(rows.count), words);
    Memory::Read(match &parameter.content {
        Content::Live => bitmap(rows.live),
        &Content::Validity(column) => bitmap(rows.columns[column].logical_nulls().as_ref().map(|nulls| nulls.inner())),
        &Content::Values(column) => values(&rows.columns[column]),
        &Content::Keys(column) => Buffer::from_vec(strings::keys(&rows.columns[column])),
        Content::Matches(test) => words(&strings::matches(test, rows.columns, rows.count)),
        Content::Table(numbers) => Buffer::from_slice_ref(numbers),
        Content::Output => {
            return Memory::Written(Room::new(rows.count.div_ceil(WORD) * parameter.row_bytes()));
        }
        Content::Packed => return Memory::Written(Room::at_least(rows.live_count * parameter.row_bytes())),
        &Content::State { rows, first } => return Memory::Written(Room::filled(rows * parameter.width, first)),
    })
}

pub(super) fn values(array: &dyn Array) -> Buffer {
    downcast_primitive_array!(
        array => array.values().inner().clone(),
        _ => array.as_boolean_opt().map_or_else(|| array.as_string_view().views().inner().clone(), |bits| words(bits.values())),
    )
}

/// `bits` as aligned words, of which the last may be cut short.
fn words(bits: &BooleanBuffer) -> Buffer {
    let bytes = bits.sliced();
    if bytes.as_ptr().addr().is_multiple_of(size_of::<u64>()) {
        bytes
    } else {
        Buffer::from_slice_ref(bytes.as_slice())
    }
}

fn all_set(rows: usize) -> Buffer {
    let mut words = vec![u64::MAX; rows / WORD + 1];
    words[rows / WORD] = !(u64::MAX << (rows % WORD));
    Buffer::from_vec(words)
}
