//! Links compiled functions into one mapping, so that every call reaches its target.

use std::io::{self, Write};
use std::ops::Range;

use cranelift_codegen::binemit::Reloc;

use super::Error;
use super::memory::Executable;
use crate::lir::{Function, FunctionId};
use crate::object::Object;

/// Functions that can be called for as long as this lives.
pub(crate) struct Code {
    memory: Executable,
    symbols: Vec<Symbol>,
    max_frame_bytes: u64,
}

struct Symbol {
    name: String,
    /// Where the function is in the mapping.
    offsets: Range<usize>,
}

impl Code {
    pub(super) fn link(functions: &[Function], objects: &[Object]) -> Result<Code, Error> {
        let mut size = 0_usize;
        let mut place = |(function, object): (&Function, &Object)| {
            let start = size.next_multiple_of(object.alignment as usize);
            size = start + object.bytes.len();
            Symbol { name: function.name.clone(), offsets: start..size }
        };
        let symbols: Vec<_> = functions.iter().zip(objects).map(&mut place).collect();
        let write = |image: &mut [u8]| {
            let base = image.as_ptr().addr();
            for (symbol, object) in symbols.iter().zip(objects) {
                image[symbol.offsets.clone()].copy_from_slice(&object.bytes);
                for relocation in &object.relocations {
                    let (at, target) =
                        (symbol.offsets.start + relocation.offset as usize, relocation.target.0 as usize);
                    let target = (base + symbols[target].offsets.start) as i64 + relocation.addend;
                    patch(&mut image[at..], relocation.kind, target, (base + at) as i64)?;
                }
            }
            Ok(())
        };
        let memory = Executable::new(size.max(1), write).map_err(|error| Error::Memory(error.to_string()))?;
        let max_frame_bytes = objects.iter().map(|object| object.frame_bytes).max().unwrap_or(0);
        Ok(Code { memory, symbols, max_frame_bytes })
    }

    pub(crate) fn address(&self, function: FunctionId) -> *const u8 {
        self.memory.start().wrapping_add(self.symbols[function.0 as usize].offsets.start)
    }

    /// The most stack that any one of the functions takes, without those that it calls.
    pub(crate) fn max_frame_bytes(&self) -> u64 {
        self.max_frame_bytes
    }

    /// Appends the functions to the file in which `perf` looks for the symbols of this process.
    pub(crate) fn write_perf_map(&self) -> io::Result<()> {
        let mut lines = Vec::new();
        for Symbol { name, offsets } in &self.symbols {
            let start = self.memory.start().addr() + offsets.start;
            writeln!(lines, "{start:x} {:x} {}", offsets.len(), name.escape_debug())?;
        }
        let path = format!("/tmp/perf-{}.map", std::process::id());
        std::fs::OpenOptions::new().create(true).append(true).open(path)?.write_all(&lines)
    }
}

/// Makes the field at the start of `code`, whose address is `at`, refer to `target`.
fn patch(code: &mut [u8], kind: Reloc, target: i64, at: i64) -> io::Result<()> {
    let distance = |bits: u32| {
        let (distance, reach) = (target - at, 1_i64 << (bits - 1));
        let too_far = || io::Error::other(format!("a call spans {distance} bytes, but reaches only {reach}"));
        (-reach..reach).contains(&distance).then_some(distance as u32).ok_or_else(too_far)
    };
    match kind {
        Reloc::Abs8 => code[..8].copy_from_slice(&target.to_le_bytes()),
        Reloc::X86PCRel4 | Reloc::X86CallPCRel4 => code[..4].copy_from_slice(&distance(32)?.to_le_bytes()),
        Reloc::Arm64Call => {
            // The low 26 bits of a `bl` count instructions.
            let field = code.first_chunk_mut().expect("an instruction has four bytes");
            *field = (u32::from_le_bytes(*field) | distance(28)? >> 2 & ((1 << 26) - 1)).to_le_bytes();
        }
        _ => unreachable!("no generator makes the relocation {kind}"),
    }
    Ok(())
}
