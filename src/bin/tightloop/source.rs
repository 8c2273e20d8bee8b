//! The input file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use tightloop::ir::{Diagnostic, DiagnosticKind, Module, ParseOptions, Position, limits};

use crate::report::{self, Status};

const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

/// The most bytes of a line that an error shows. A line of weights has millions.
const SHOWN_BYTES: usize = 1 << 14;

pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Source {
    pub(crate) fn read(path: &Path) -> Result<Self, Status> {
        let is_stdin = path == "-";
        let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let bytes = if is_stdin { read_text(io::stdin()) } else { File::open(path).and_then(read_text) };
        let bytes = bytes.map_err(|error| report::plain(&format!("cannot read {name}: {error}")))?;
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Self { name, text }),
            // What `jax.export` serializes holds bytecode further in.
            Err(error) if contains(error.as_bytes(), BYTECODE_MAGIC) => {
                let problem = Diagnostic::new(DiagnosticKind::Unsupported, "expected MLIR text, found MLIR bytecode")
                    .at(Position::new(&name, 1, 1))
                    .with_note("JAX gives text with `jax.jit(f).lower(x).as_text()`, or `exported.mlir_module()`")
                    .with_note("to convert a file: `stablehlo-translate --deserialize FILE`, or `mlir-opt FILE`");
                Err(Self { name, text: String::new() }.reject(&problem))
            }
            Err(error) => {
                let (good, bad) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
                let lines: Vec<&[u8]> = good.split(|&byte| byte == b'\n').collect();
                let (line, column) = (lines.len(), lines.last().map_or(0, |line| line.len()) + 1);
                let problem = Diagnostic::new(
                    DiagnosticKind::Syntax,
                    format!("expected UTF-8 text, found the byte {:#04x}", bad[0]),
                )
                .at(Position::new(&name, line as u32, column as u32))
                .with_note("save the file as UTF-8");
                Err(Self { name, text: String::from_utf8_lossy(error.as_bytes()).into_owned() }.reject(&problem))
            }
        }
    }

    pub(crate) fn parse(&self) -> Result<Module, Diagnostic> {
        Module::parse_with(&self.text, &self.parse_options())
    }

    pub(crate) fn parse_options(&self) -> ParseOptions {
        ParseOptions::new().file(&self.name).registry(tightloop::stablehlo::registry())
    }

    /// Reports a problem with this input.
    pub(crate) fn reject(&self, problem: &Diagnostic) -> Status {
        self.report(problem.position(), problem.message(), problem.notes());
        Status::BadInput
    }

    /// Reports a problem with its line and a caret.
    pub(crate) fn report<'a>(
        &'a self,
        position: Option<&'a Position>,
        message: &'a str,
        notes: impl Iterator<Item = &'a str>,
    ) {
        let mut group = Group::with_title(Level::ERROR.primary_title(message));
        if let Some(position) = position {
            let (number, column) = (position.line() as usize, position.column() as usize);
            let line = self.text.trim_start_matches('\u{feff}').lines().nth(number.saturating_sub(1));
            group = match line.filter(|_| position.file() == self.name && column <= SHOWN_BYTES) {
                Some(line) => {
                    let start = line.floor_char_boundary(column.saturating_sub(1));
                    let line = &line[..line.floor_char_boundary(SHOWN_BYTES)];
                    let caret = AnnotationKind::Primary.span(start..start);
                    group.element(Snippet::source(line).path(&self.name).line_start(number).annotation(caret))
                }
                None => group.element(Origin::path(position.file()).line(number).char_column(column)),
            };
        }
        report::say(Renderer::plain().render(&[group.elements(notes.map(|note| Level::NOTE.message(note)))]));
    }
}

/// One byte past the limits is enough for the parser to refuse, even if the stream is endless.
fn read_text(mut input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    (&mut input).take(limits::TEXT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limits::TEXT_BYTES && contains(&bytes, b"\"0x") {
        input.take(limits::HEX_DIGITS as u64).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}
