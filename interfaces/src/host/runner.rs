//! The functions of `mlir-runner`'s support libraries and `vector.print`, in their output format.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{AttrKind, Diagnostic, Module, Op, Signedness, TypeKind};

use super::functions::Output;
use super::number::write_number;
use super::{Element, HostFunctions, Positions, Scalar, Trap, TrapKind, UntypedView, View};

/// Long output goes out in pieces of about this many bytes.
const PIECE: usize = 1 << 16;

impl HostFunctions {
    /// Adds `printMemref{F32,F64,I32,I64}`, `print{F32,F64,I64,U64,Newline}` and `rtclock`, and allows `vector.print`.
    /// What they print goes to `output`.
    #[must_use]
    pub fn with_runner(mut self, output: impl Fn(&str) + Send + Sync + 'static) -> Self {
        fn memref<T: Element>(output: &Output) -> impl Fn(View<'_, T>) + Send + Sync + use<T> {
            let output = output.clone();
            move |view| print_memref(&*output, T::TYPE.format(), view.0)
        }
        fn number<T: Element>(output: &Output) -> impl Fn(T) + Send + Sync + use<T> {
            let output = output.clone();
            move |value| output(&Scalar::from(value).to_string())
        }
        let output: Output = Arc::new(output);
        let (for_unsigned, for_newline, start) = (output.clone(), output.clone(), Instant::now());
        self.output = Some(output.clone());
        self.with::<(View<'_, f32>,), _>("printMemrefF32", memref::<f32>(&output))
            .with::<(View<'_, f64>,), _>("printMemrefF64", memref::<f64>(&output))
            .with::<(View<'_, i32>,), _>("printMemrefI32", memref::<i32>(&output))
            .with::<(View<'_, i64>,), _>("printMemrefI64", memref::<i64>(&output))
            .with::<(f32,), _>("printF32", number::<f32>(&output))
            .with::<(f64,), _>("printF64", number::<f64>(&output))
            .with::<(i64,), _>("printI64", number::<i64>(&output))
            .with("printU64", move |value: u64| for_unsigned(&value.to_string()))
            .with("printNewline", move || for_newline("\n"))
            .with("rtclock", move || start.elapsed().as_secs_f64())
    }
}

/// A `vector.print`, ready to run.
pub struct Print {
    output: Output,
    /// The format of the operand's lanes, and whether integers show as signed.
    operand: Option<(Format, bool)>,
    /// Empty for a scalar.
    shape: Vec<i64>,
    ending: String,
}

impl Print {
    /// What `op` prints, if the host allows printing.
    pub fn new(functions: &HostFunctions, module: &Module, op: Op) -> Result<Self, Diagnostic> {
        let no_output = || module.invalid(op, "needs an output, which the host does not provide");
        let output = functions.output.clone().ok_or_else(no_output)?;
        let mut print = Self { output, operand: None, shape: Vec::new(), ending: ending(module, op) };
        if let Some(&operand) = module.operands(op).first() {
            let element = module.element_type(module.ty(operand));
            let format = Format::of(module, element).ok_or_else(|| module.unsupported(op, "cannot print this type"))?;
            let is_signed =
                matches!(*module.type_kind(element), TypeKind::Integer(2.., sign) if sign != Signedness::Unsigned);
            print.operand = Some((format, is_signed));
            if let Some(shape) = module.shape(module.ty(operand)) {
                print.shape = if shape.is_empty() { vec![1] } else { shape.into() };
            }
        }
        Ok(print)
    }

    /// Prints the operand whose lanes, in row-major order, have these bits. Never unwinds.
    pub fn run(&self, lanes: impl IntoIterator<Item = u64>) -> Result<(), Trap> {
        let mut text = String::new();
        if let Some((format, is_signed)) = self.operand {
            text += &"( ".repeat(self.shape.len());
            for (number, bits) in lanes.into_iter().enumerate() {
                if number > 0 {
                    let rows = rows_ended(&self.shape, number);
                    text += &format!("{}, {}", " )".repeat(rows), "( ".repeat(rows));
                }
                write_number(&mut text, format, is_signed, format.wrap(bits));
            }
            text += &" )".repeat(self.shape.len());
        }
        text += &self.ending;
        let printed = catch_unwind(AssertUnwindSafe(|| (self.output)(&text)));
        printed.map_err(|_| Trap::new(TrapKind::Host, "the host's output function panicked"))
    }
}

/// What follows the operand. A string stands in place of the punctuation.
fn ending(module: &Module, op: Op) -> String {
    let property = |name| module.property(op, name).map(|attr| module.attr_kind(attr));
    if let Some(AttrKind::String(bytes)) = property("stringLiteral") {
        return String::from_utf8_lossy(bytes).into();
    }
    let Some(AttrKind::Opaque(punctuation, _)) = property("punctuation") else { return "\n".into() };
    let marks = [("no_punctuation", ""), ("comma", ", "), ("open", "( "), ("close", " )")];
    marks.iter().find(|(keyword, _)| punctuation.contains(keyword)).map_or("\n", |mark| mark.1).into()
}

/// How many dimensions come to their end just before the element with this row-major number.
fn rows_ended(shape: &[i64], number: usize) -> usize {
    let row_lengths = shape.iter().rev().scan(1_usize, |length, &size| {
        *length = length.saturating_mul(size as usize);
        Some(*length)
    });
    row_lengths.take_while(|&length| number.is_multiple_of(length)).count()
}

fn print_memref(output: &dyn Fn(&str), format: Format, view: UntypedView<'_>) {
    let UntypedView { cells, address, offset, shape, strides } = view;
    let rank = shape.len();
    let mut text = format!(
        "Unranked Memref base@ = {address:#x} rank = {rank} offset = {offset} \
         sizes = {shape:?} strides = {strides:?} data = \n{}",
        "[".repeat(rank.max(1)),
    );
    for (number, position) in Positions::new(offset, shape, strides).enumerate() {
        if number > 0 {
            let rows = rows_ended(shape, number);
            let (line_break, indent) = (if rows > 0 { "\n" } else { "" }, " ".repeat(rank - rows));
            text += &format!("{}, {line_break}{indent}{}", "]".repeat(rows), "[".repeat(rows));
        }
        write_number(&mut text, format, true, cells.load(position));
        if text.len() > PIECE {
            output(&std::mem::take(&mut text));
        }
    }
    output(&format!("{text}{}\n", "]".repeat(rank.max(1))));
}
