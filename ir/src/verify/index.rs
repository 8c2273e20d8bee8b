//! The rules of the `index` dialect.

use super::{Check, Verified, ensure};
use crate::Type;
use crate::dialect::index::{CASTS, CASTU, CMP, predicate};

pub(super) fn verify(check: Check<'_>) -> Verified {
    match check.kind() {
        CASTS | CASTU => {
            let (from, to) = (check.operand(0), check.result());
            let has_one_index = (from == Type::INDEX) != (to == Type::INDEX);
            ensure!(check, has_one_index, "needs index on one side, found {} and {}", check.show(from), check.show(to));
        }
        CMP => {
            let (module, pred) = (check.module, check.property("pred"));
            ensure!(check, predicate(module, pred).is_some(), "needs a predicate, found {}", module.display_attr(pred));
        }
        _ => {}
    }
    Ok(())
}
