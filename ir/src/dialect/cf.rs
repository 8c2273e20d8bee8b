//! The `cf` dialect: branches between blocks.

use std::borrow::Cow;
use std::ops::Range;

use super::VERIFIED;
use super::arith::{self, IntPredicate};
use crate::{AttrKind, Block, Module, NewOp, Op, Rewriter, Type, Value};

ops! { 2 "cf";
    BR = "br", [TERMINATOR, PURE];
    COND_BR = "cond_br", [TERMINATOR, PURE];
    SWITCH = "switch", [TERMINATOR, PURE];
    ASSERT = "assert", [];
}

/// On a `cf.assert` of a comparison of indices: the message goes on to say what they were.
const SHOWS_OPERANDS: &str = "tightloop.shows_operands";
const CASE_SEGMENTS: &str = "case_operand_segments";

view! {
    /// A `cf.br`, `cf.cond_br` or `cf.switch`. The first successor of a switch is its default.
    Branch, BR | COND_BR | SWITCH
}

impl Branch {
    /// The positions of the operands that go to the successor at position `successor`.
    pub fn argument_range(self, module: &Module, successor: usize) -> Range<usize> {
        match module.kind(self.0) {
            BR => 0..module.operands(self.0).len(),
            SWITCH if successor > 0 => {
                let sizes = self.case_sizes(module);
                let start = module.segment_range(self.0, 2).start + sizes[..successor - 1].iter().sum::<i64>() as usize;
                start..start + sizes[successor - 1] as usize
            }
            _ => module.segment_range(self.0, successor + 1),
        }
    }

    /// The values that go to the successor at position `successor`.
    pub fn arguments(self, module: &Module, successor: usize) -> &[Value] {
        &module.operands(self.0)[self.argument_range(module, successor)]
    }

    /// The values that go to each successor in turn. Asking for each by its position would take quadratic time.
    #[doc(hidden)]
    pub fn all_arguments(self, module: &Module) -> impl Iterator<Item = &[Value]> {
        let is_switch = module.kind(self.0) == SWITCH;
        let mut rest = &module.operands(self.0)[self.argument_range(module, 0).start..];
        (0..module.successors(self.0).len()).map(move |successor| {
            let count = match successor.checked_sub(1) {
                Some(case) if is_switch => self.case_sizes(module)[case] as usize,
                _ => self.argument_range(module, successor).len(),
            };
            rest.split_off(..count).expect(VERIFIED)
        })
    }

    /// Changes the values that go to the successor at position `successor`.
    #[doc(hidden)]
    pub fn set_arguments(self, rewriter: &mut Rewriter<'_>, successor: usize, values: &[Value]) {
        match rewriter.kind(self.0) {
            BR => rewriter.set_operands(self.0, values),
            SWITCH if successor > 0 => {
                let mut operands = rewriter.operands(self.0).to_vec();
                operands.splice(self.argument_range(rewriter, successor), values.iter().copied());
                rewriter.set_segment(self.0, 2, &operands[rewriter.segment_range(self.0, 2).start..]);
                let mut sizes = self.case_sizes(rewriter).to_vec();
                sizes[successor - 1] = values.len() as i64;
                let sizes = rewriter.intern_attr(AttrKind::DenseArray(Type::I32, sizes));
                rewriter.set_property(self.0, CASE_SEGMENTS, sizes);
            }
            _ => rewriter.set_segment(self.0, successor + 1, values),
        }
    }

    /// The sign-extended value that leads a switch to each successor after the first.
    pub fn case_values(self, module: &Module) -> Vec<i64> {
        module.property(self.0, "case_values").and_then(|values| module.integer_list(values)).unwrap_or_default()
    }

    fn case_sizes(self, module: &Module) -> &[i64] {
        module.property(self.0, CASE_SEGMENTS).and_then(|sizes| module.as_integers(sizes)).expect(VERIFIED)
    }
}

/// What a `cf.assert` says when it fails.
#[doc(hidden)]
pub fn assertion_message(module: &Module, op: Op) -> Cow<'_, str> {
    match module.property(op, "msg").map(|text| module.attr_kind(text)) {
        Some(AttrKind::String(bytes)) => String::from_utf8_lossy(bytes),
        _ => panic!("{VERIFIED}"),
    }
}

/// Makes a `cf.br`.
#[doc(hidden)]
pub fn br(rewriter: &mut Rewriter<'_>, target: Block, arguments: &[Value]) -> Op {
    rewriter.create(NewOp::new(BR).operands(arguments).successors(&[target]))
}

/// Makes a `cf.cond_br`.
#[doc(hidden)]
pub fn cond_br(rewriter: &mut Rewriter<'_>, condition: Value, yes: (Block, &[Value]), no: (Block, &[Value])) -> Op {
    rewriter.create(NewOp::new(COND_BR).segment(&[condition]).segment(yes.1).segment(no.1).successors(&[yes.0, no.0]))
}

/// Makes a `cf.assert`, which faults with `message` unless `condition` holds.
#[doc(hidden)]
pub fn assert(rewriter: &mut Rewriter<'_>, condition: Value, message: &str) -> Op {
    let message = rewriter.string_attr(message);
    rewriter.create(NewOp::new(ASSERT).operands(&[condition]).property("msg", message))
}

/// [`assert`] of an `arith.cmpi` of two indices, which the fault then shows.
#[doc(hidden)]
pub fn assert_comparison(rewriter: &mut Rewriter<'_>, comparison: Value, message: &str) -> Op {
    let (op, unit) = (assert(rewriter, comparison, message), rewriter.unit_attr());
    rewriter.set_attribute(op, SHOWS_OPERANDS, unit);
    op
}

/// The indices that the fault of a `cf.assert` shows after its message, the one that should be smaller first.
#[doc(hidden)]
pub fn shown_indices(module: &Module, op: Op) -> Option<[Value; 2]> {
    let comparison = module.attribute(op, SHOWS_OPERANDS).and(module.defined_by(module.operand(op, 0), arith::CMPI))?;
    // Canonicalizing may have turned the comparison around.
    let is_descending = matches!(IntPredicate::of(module, comparison), IntPredicate::Ugt | IntPredicate::Uge);
    Some([is_descending, !is_descending].map(|side| module.operand(comparison, side.into())))
        .filter(|sides| module.ty(sides[0]) == Type::INDEX)
}
