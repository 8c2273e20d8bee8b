//! Memory that a rewrite makes for its own use.

use tightloop_interfaces::internal::attribute;
use tightloop_ir::dialect::{Mixed, memref};
use tightloop_ir::{Layout, NewOp, Rewriter, Type, Value};

/// No vector in scratch memory straddles two cache lines.
const ALIGNMENT: i64 = 64;

/// Makes a row-major buffer that lasts to the end of the current block. It is not cleared.
pub(crate) fn scratch(rewriter: &mut Rewriter<'_>, element: Type, shape: &[Mixed]) -> Value {
    let shape: Vec<Mixed> = shape.iter().map(|&size| size.as_constant(rewriter).map_or(size, Mixed::from)).collect();
    let (shape, sizes) = Mixed::split(&shape);
    let (ty, alignment) =
        (rewriter.memref_type(&shape, element, Layout::Identity), rewriter.integer_attr(Type::I64, ALIGNMENT));
    let new = NewOp::new(memref::ALLOCA).segment(&sizes).segment(&[]).property("alignment", alignment);
    let (op, unit) = (rewriter.create(new.results(&[ty])), rewriter.unit_attr());
    rewriter.set_attribute(op, attribute::SCRATCH, unit);
    rewriter.result(op)
}
