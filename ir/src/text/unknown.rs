//! From the name of an op to its kind, or to advice on a name that is not known.

use super::Parsed;
use super::parser::Parser;
use crate::dialect::{builtin, func};
use crate::{Diagnostic, DiagnosticKind, OpKind};

/// Dialects of whole-array ops, and the flags of `mlir-opt` that turn them into loops.
const ABOVE_LOOPS: [(&str, &str); 2] = [
    ("linalg", "--one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-loops"),
    (
        "tosa",
        "--pass-pipeline='builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor),\
         one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops)'",
    ),
];

impl Parser<'_> {
    /// The name of an op: bare in custom form, or in quotes in generic form.
    pub(super) fn op_kind(&mut self) -> Parsed<OpKind> {
        let (at, is_generic) = (self.at, self.peek() == b'"');
        if !is_generic && self.peek_word().is_empty() {
            return Err(self.error(at, format!("expected an op, found {}", self.found())));
        }
        let name = self.word_or_string("an op")?;
        let known = self.module.registry.lookup(&name).or_else(|| without_dialect(&name).filter(|_| !is_generic));
        match known {
            Some(kind) => Ok(kind),
            None if name.is_empty() => Err(self.error(at, "expected the name of an op, found an empty string")),
            None if is_generic && self.allow_unregistered => Ok(self.module.kind_named(&name)),
            None => Err(self.unknown_op(at, &name, is_generic)),
        }
    }

    fn unknown_op(&self, at: usize, name: &str, is_generic: bool) -> Diagnostic {
        let mut message = format!("'{}' is not an op that tightloop supports", name.escape_debug());
        let dialect = name.split_once('.').map_or("", |(dialect, _)| dialect);
        if let Some((_, flags)) = ABOVE_LOOPS.iter().find(|above| above.0 == dialect) {
            message += &format!("; mlir-opt must lower {dialect} to loops first");
            return self.report(DiagnosticKind::Unsupported, at, message).with_note(format!("try: mlir-opt {flags}"));
        }
        let front_end = self.module.dialect_syntax(name);
        if let Some(reason) = front_end.and_then(|front_end| (front_end.why_unsupported)(name)) {
            let message = format!("'{}' is unsupported: {reason}", name.escape_debug());
            return self.report(DiagnosticKind::Unsupported, at, message);
        } else if front_end.is_some() {
            message = format!("'{}' is unsupported", name.escape_debug());
        } else if matches!(dialect, "stablehlo" | "chlo") {
            let advice = "`Jit::parse` and `Jit::compile_text` read StableHLO, with the feature `stablehlo`";
            return self.report(DiagnosticKind::Unsupported, at, message).with_note(advice);
        }
        if let Some(near) = nearest(name, self.module.registry.defs().map(|def| def.name())) {
            message += &format!("; did you mean '{near}'?");
        }
        self.report(DiagnosticKind::Unsupported, at, message).with_note(match is_generic {
            true => "to read and print it without running it, allow unregistered ops (--allow-unregistered-dialect)",
            false => "other ops can be read only in generic form, with --allow-unregistered-dialect",
        })
    }
}

/// The ops that MLIR lets a function or a module name without their dialect.
fn without_dialect(name: &str) -> Option<OpKind> {
    match name {
        "module" => Some(builtin::MODULE),
        "unrealized_conversion_cast" => Some(builtin::UNREALIZED_CONVERSION_CAST),
        "return" => Some(func::RETURN),
        "call" => Some(func::CALL),
        "call_indirect" => Some(func::CALL_INDIRECT),
        "constant" => Some(func::CONSTANT),
        _ => None,
    }
}

/// The known name that is a slip of the keys away from `name`, or that differs only in its dialect.
fn nearest<'k>(name: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    fn bare(name: &str) -> &str {
        name.split_once('.').map_or(name, |(_, bare)| bare)
    }
    let name = match name {
        // Names that MLIR once had.
        "vector.splat" => "vector.broadcast",
        "vector.extractelement" => "vector.extract",
        "vector.insertelement" => "vector.insert",
        "bufferization.to_memref" => "bufferization.to_buffer",
        "arith.maxf" => "arith.maximumf",
        "arith.minf" => "arith.minimumf",
        _ if name.len() > 100 => return None,
        _ => name,
    };
    let distance = |known: &'k str| {
        let edits = strsim::damerau_levenshtein(name, known);
        let slack = if bare(name).len() > 4 { 2 } else { 1 };
        (edits <= slack || bare(name) == bare(known)).then_some((edits, known))
    };
    known.filter_map(distance).min_by_key(|&(edits, _)| edits).map(|(_, known)| known)
}
