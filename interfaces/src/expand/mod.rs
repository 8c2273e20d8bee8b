//! How an op that only stands for others gets compiled, as one from another crate does: it rewrites itself into them.

mod contraction;
mod index;

use tightloop_ir::dialect::vector;
use tightloop_ir::{Diagnostic, Interface, Module, Op, OpKind, Rewriter, Value};

/// An expansion may hold ops that expand in turn, this many times over.
const MAX_ROUNDS: usize = 32;

/// The lowering of an op from another crate. The interpreter uses it too, unless the op has an `Evaluate`.
pub trait Expand: Sync + 'static {
    /// Makes ops that do what `op` does, and returns a value for each of its results.
    ///
    /// The rewriter stands just before `op`, at its location. The caller replaces and erases `op` afterwards, so its
    /// regions may be taken apart.
    fn expand(&self, rewriter: &mut Rewriter<'_>, op: Op) -> Result<Vec<Value>, Diagnostic>;
}

impl Interface for dyn Expand {
    fn builtin(kind: OpKind) -> Option<&'static Self> {
        match kind {
            vector::CONTRACT | vector::OUTERPRODUCT | vector::MULTI_REDUCTION => Some(&contraction::Contraction),
            _ => index::is_index_op(kind).then_some(&index::AsArith),
        }
    }
}

/// Replaces each op that implements [`Expand`] and `is_wanted` by what it expands to, inner ops first.
pub fn expand_all(rewriter: &mut Rewriter<'_>, is_wanted: impl Fn(&Module, Op) -> bool) -> Result<(), Diagnostic> {
    let expandable = |module: &Module| {
        let all = module.walk(module.root()).filter_map(|op| Some((op, module.interface::<dyn Expand>(op)?)));
        Vec::from_iter(all.filter(|&(op, _)| is_wanted(module, op)))
    };
    for _ in 0..MAX_ROUNDS {
        let found = expandable(rewriter);
        if found.is_empty() {
            return Ok(());
        }
        for (op, expansion) in found.into_iter().rev() {
            if !rewriter.is_erased(op) {
                rewriter.before(op);
                let values = expansion.expand(rewriter, op)?;
                if rewriter.types_of(&values) != rewriter.types_of(rewriter.results(op)) {
                    let rule = "must expand to one value of the same type for each of its results";
                    return Err(rewriter.invalid(op, rule));
                }
                rewriter.replace(op, &values);
            }
        }
        // What follows takes the module on trust.
        rewriter.verify()?;
    }
    let left = expandable(rewriter).pop().map(|(op, _)| op);
    left.map_or(Ok(()), |op| Err(rewriter.invalid(op, format_args!("is still there after {MAX_ROUNDS} expansions"))))
}
