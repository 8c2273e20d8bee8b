//! The rules of the `vector` ops that combine lanes along dimensions.

use super::shapes::Dim;
use super::{Check, Verified, ensure};
use crate::dialect::vector::{CONTRACT, MULTI_REDUCTION, OUTERPRODUCT, contraction_dims, iterator_types};
use crate::op_def::Family;
use crate::{CombiningKind, Type};

pub(super) fn verify(check: Check<'_>) -> Verified {
    match check.kind() {
        CONTRACT => contract(check),
        OUTERPRODUCT => outer_product(check),
        MULTI_REDUCTION => multi_reduction(check),
        _ => Ok(()),
    }
}

fn contract(check: Check<'_>) -> Verified {
    let (module, op) = (check.module, check.op);
    let Some((iterators, maps)) = iterator_types(module, op).zip(contraction_dims(module, op)) else {
        return check.fail("needs parallel and reduction iterators, and three maps that each pick different ones");
    };
    check.same("a result", check.operand(2), check.result())?;
    let mut sizes: Vec<Option<Dim>> = vec![None; iterators.len()];
    for (position, map) in maps.iter().enumerate() {
        let dims = check.dims(check.operand(position));
        check.count("results of a map", dims.len(), map.len())?;
        for (&iterator, dim) in map.iter().zip(dims) {
            let first = *sizes[iterator].get_or_insert(dim);
            ensure!(check, first == dim, "needs one size for iterator {iterator}, found {first} and {dim}");
        }
    }
    for (iterator, &ty) in iterators.iter().enumerate() {
        let [lhs, rhs, result] = maps.each_ref().map(|map| map.contains(&iterator));
        let is_reduced = ty == 1;
        ensure!(check, lhs || rhs, "needs iterator {iterator} in one of its factors");
        ensure!(check, result != is_reduced, "needs iterator {iterator} in its result exactly if that is parallel");
    }
    let is_shared = |iterator| iterators[iterator] == 1 && maps[0].contains(&iterator) && maps[1].contains(&iterator);
    ensure!(check, (0..iterators.len()).any(is_shared), "needs a reduction iterator that both factors have");
    check.same_elements(check.operand(0), check.operand(1))?;
    let (narrow, wide) = (check.element(check.operand(0)), check.element(check.result()));
    let are_alike = module.is_integer(narrow) == module.is_integer(wide) && ![narrow, wide].contains(&Type::INDEX);
    let widens = narrow == wide || are_alike && module.width(narrow).is_some_and(|it| Some(it) < module.width(wide));
    ensure!(check, widens, "needs a result with the lanes of its factors or wider ones, found {}", check.show(wide));
    combines(check)
}

fn outer_product(check: Check<'_>) -> Verified {
    let ([lhs, rhs], result) = ([0, 1].map(|position| check.operand(position)), check.result());
    let (rows, columns) = (check.dims(lhs), check.dims(rhs));
    let is_flat = rows.len() == 1 && (columns.len() == 1 || rhs == check.element(lhs));
    ensure!(
        check,
        is_flat,
        "needs a 1-D vector, and another or a lane, found {} and {}",
        check.show(lhs),
        check.show(rhs)
    );
    check.same_elements(lhs, rhs)?;
    check.same_elements(lhs, result)?;
    check.has_dims("a result", &[rows, columns].concat(), result)?;
    check.types(check.group(2)).try_for_each(|accumulator| check.same("an accumulator", result, accumulator))?;
    combines(check)
}

fn multi_reduction(check: Check<'_>) -> Verified {
    let (dims, reduced) = (check.dims(check.operand(0)), check.integers("reduction_dims"));
    let kept = Vec::from_iter(dims.iter().zip(0..).filter(|(_, at)| !reduced.contains(at)).map(|(&dim, _)| dim));
    let are_dims = kept.len() + reduced.len() == dims.len();
    ensure!(check, are_dims, "needs different ones of {} dimensions, found {reduced:?}", dims.len());
    check.same("a result", check.operand(1), check.result())?;
    check.same_elements(check.operand(0), check.result())?;
    check.has_dims("a result", &kept, check.result())?;
    combines(check)
}

/// The result must be a number or a vector of them, which the op's kind can combine.
fn combines(check: Check<'_>) -> Verified {
    let (module, kind, result) = (check.module, CombiningKind::of(check.module, check.op), check.result());
    let lane = module.as_vector(result).map_or(result, |vector| vector.element);
    let is_float = module.as_float(lane).is_some();
    let fits = (kind.op_kind(is_float).family() == Family::FloatBinary) == is_float && module.width(lane).is_some();
    ensure!(check, fits, "needs lanes that '{}' works on, found {}", kind.keyword(), check.show(lane));
    Ok(())
}
