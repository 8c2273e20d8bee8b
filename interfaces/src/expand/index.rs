//! The ops of the `index` dialect, as those of `arith`.

use tightloop_ir::dialect::{arith, index};
use tightloop_ir::{Diagnostic, Op, OpKind, Rewriter, Value};

use super::Expand;

pub(super) struct AsArith;

pub(super) fn is_index_op(kind: OpKind) -> bool {
    use index::{BOOL_CONSTANT, CASTS, CASTU, CMP, CONSTANT, SIZEOF};
    matches!(kind, CASTS | CASTU | CMP | SIZEOF | CONSTANT | BOOL_CONSTANT) || index::binary_equivalent(kind).is_some()
}

impl Expand for AsArith {
    fn expand(&self, rewriter: &mut Rewriter<'_>, op: Op) -> Result<Vec<Value>, Diagnostic> {
        const VERIFIED: &str = "the op is verified";
        let (operands, ty) = (rewriter.operands(op).to_vec(), rewriter.ty(rewriter.result(op)));
        Ok(vec![match rewriter.kind(op) {
            kind if let Some(equivalent) = index::binary_equivalent(kind) => {
                arith::apply(rewriter, equivalent, &operands)
            }
            index::CASTS => arith::cast(rewriter, arith::INDEX_CAST, operands[0], ty),
            index::CASTU => arith::cast(rewriter, arith::INDEX_CASTUI, operands[0], ty),
            index::CMP => {
                let predicate = rewriter.property(op, "pred").and_then(|pred| index::predicate(rewriter, pred));
                arith::cmpi(rewriter, predicate.expect(VERIFIED), operands[0], operands[1])
            }
            index::SIZEOF => arith::index(rewriter, 64),
            _ => arith::constant(rewriter, rewriter.property(op, "value").expect(VERIFIED)),
        }])
    }
}
